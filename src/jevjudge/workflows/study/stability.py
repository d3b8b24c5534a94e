"""How often a verdict changes when nothing that matters has."""

import numpy as np

from jevjudge.routing.columns import Ints
from jevjudge.workflows.study.columns import Calls, Figures, Rows, mean, ratio


def changes(before: Ints, after: Ints) -> Figures:
    """The verdicts that changed, among those that are valid both times."""
    compared = (before >= 0) & (after >= 0)
    changed = int((compared & (before != after)).sum())
    return {"changed": changed, "compared": int(compared.sum()), "rate": ratio(changed, int(compared.sum()))}


def order_figures(rows: Rows, calls: Calls) -> Figures:
    """What a judge's two orders show about position, at no extra cost."""
    if calls.verdict.shape[1] < 2:
        return {}
    last = rows.offered[:, : calls.tie].sum(axis=1, keepdims=True) - 1
    picked_first = calls.verdict == np.where(calls.swapped, last, 0)
    picked_last = calls.verdict == np.where(calls.swapped, 0, last)
    return {
        "first_position_rate": mean(picked_first[calls.decisive]),
        "both_orders_right": mean(np.all(calls.right(rows)[calls.made.all(axis=1)], axis=1)),
        "reversal": changes(*calls.verdict.T)
        | {
            "always_first": int(picked_first.all(axis=1).sum()),
            "always_last": int(picked_last.all(axis=1).sum()),
        },
    }

"""What a cheap judge and one fallback give together: the piles, the rescues and the cascades."""

from dataclasses import dataclass

import numpy as np

from jevjudge.routing.columns import Floats, Mask
from jevjudge.routing.paper_rules import GRID, lower_bound_threshold, point_threshold
from jevjudge.workflows.study.columns import (
    FLOAT_SLACK,
    HELD_OUT,
    SELECTION,
    Calls,
    Figures,
    Rows,
    mean,
    ratio,
)

_PILE_EDGES = (0.0, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_RULES = {"point": point_threshold, "lower-bound": lower_bound_threshold}


@dataclass(frozen=True)
class Pairing:
    """The two judges as a cascade uses them: the cheap one in every order, the fallback once."""

    rows: Rows
    cheap: Floats
    strong: Floats
    confidence: Floats
    """NaN for an item that is always escalated."""
    cheap_fee: Floats
    strong_fee: Floats

    @classmethod
    def of(cls, rows: Rows, cheap: Calls, strong: Calls, *, paper_gate: bool) -> Pairing:
        if paper_gate:
            confidence = cheap.joint_confidence
            credit, fee = strong.right(rows)[:, 0].astype(float), strong.fee[:, 0]
        else:
            confidence = np.where(cheap.split_winners, np.nan, cheap.joint_confidence)
            credit, fee = strong.credit(rows), strong.per_call(strong.fee)
        return cls(rows, cheap.joint_credit(rows), credit, confidence, cheap.fee.sum(axis=1), fee)

    def part(self, split: str) -> Pairing:
        rows = self.rows.split == split
        columns = self.cheap, self.strong, self.confidence, self.cheap_fee, self.strong_fee
        return Pairing(self.rows.take(rows), *(column[rows] for column in columns))

    def escalated(self, threshold: float) -> Mask:
        return ~(self.confidence >= threshold - FLOAT_SLACK)

    def at(self, threshold: float) -> Figures:
        """The cascade at one threshold, beside escalating as many at random and by an oracle."""
        up = self.escalated(threshold)
        gain = self.strong - self.cheap
        fee = mean(self.cheap_fee + self.strong_fee * up)
        return {
            "threshold": threshold if threshold <= 1 else None,
            "escalated": mean(up),
            "accuracy": mean(self.cheap + gain * up),
            "random": mean(self.cheap) + mean(up) * mean(gain),
            "oracle": mean(self.cheap) + ratio(-np.sort(-gain)[: up.sum()].sum(), len(gain)),
            "fee_per_1000": 1000 * fee,
            "fee_ratio": ratio(fee, mean(self.strong_fee)),
        }

    def against_strong(self, threshold: float) -> Figures:
        change = (self.cheap - self.strong) * ~self.escalated(threshold)
        exactly_nothing = dict.fromkeys(("estimate", "low", "high"), 0.0)
        return self.at(threshold) | {
            "held_out_items": len(self.rows),
            "strong_accuracy": mean(self.strong),
            "difference": self.rows.difference(change) if threshold <= 1 else exactly_nothing,
        }


def cascade_figures(
    rows: Rows, cheap: Calls, strong: Calls, *, paper_gate: bool, tolerance: float
) -> Figures:
    pairing = Pairing.of(rows, cheap, strong, paper_gate=paper_gate)
    # The paper draws its piles and counts its rescues from one call of each judge.
    credit = cheap.right(rows)[:, 0].astype(float) if paper_gate else pairing.cheap
    confidence = cheap.confidence[:, 0] if paper_gate else cheap.joint_confidence
    figures = {
        "cheap_accuracy": mean(pairing.cheap),
        "strong_accuracy": mean(pairing.strong),
        "strong_fee_per_1000": 1000 * mean(pairing.strong_fee),
        "rescues": _rescues(credit, pairing.strong),
    }
    if cheap.has_probabilities:
        figures |= {
            "piles": _piles(confidence, credit, pairing.strong),
            "thresholds": [pairing.at(threshold) for threshold in GRID],
            "frozen": _frozen(pairing, tolerance),
        }
    return figures


def _rescues(cheap: Floats, strong: Floats) -> Figures:
    """Counts are of items, so a pair that is right in one order of two is half an error."""
    cheap_errors, strong_errors = float((1 - cheap).sum()), float((1 - strong).sum())
    both = float(((1 - cheap) * (1 - strong)).sum())
    return {
        "cheap_errors": cheap_errors,
        "fixed_by_strong": cheap_errors - both,
        "share_fixed_by_strong": ratio(cheap_errors - both, cheap_errors),
        "strong_errors": strong_errors,
        "fixed_by_cheap": strong_errors - both,
        "share_fixed_by_cheap": ratio(strong_errors - both, strong_errors),
        "union": 1 - both / len(cheap),
    }


def _piles(confidence: Floats, cheap: Floats, strong: Floats) -> list[Figures]:
    """The last pile, with no bounds, holds the items that have no valid cheap reply."""
    pile = np.searchsorted([*_PILE_EDGES[1:], np.inf], confidence + FLOAT_SLACK, side="right")
    bounds = [*zip(_PILE_EDGES, [*_PILE_EDGES[1:], 1.0], strict=True), (None, None)]
    return [
        {
            "from": low,
            "to": high,
            "items": int((pile == number).sum()),
            "cheap_accuracy": mean(cheap[pile == number]),
            "strong_accuracy": mean(strong[pile == number]),
        }
        for number, (low, high) in enumerate(bounds)
    ]


def _frozen(pairing: Pairing, tolerance: float) -> Figures | None:
    """Each rule's threshold, chosen on the selection split and scored on the held-out one."""
    selection, held_out = pairing.part(SELECTION), pairing.part(HELD_OUT)
    if not (len(selection.rows) and len(held_out.rows)):
        return None
    return {
        name: held_out.against_strong(
            rule(selection.confidence, selection.cheap - selection.strong, tolerance)
        )
        | {"selection_items": len(selection.rows)}
        for name, rule in _RULES.items()
    }

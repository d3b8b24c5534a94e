"""What one docket found: verdict counts, accuracy and, in a comparison, the decision."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from jevjudge.core.request import TIE
from jevjudge.core.settings import Settings
from jevjudge.routing.columns import NO_VERDICT, UNANSWERED, Floats, Ints, Mask, Strong
from jevjudge.routing.groups import with_ungrouped
from jevjudge.workflows.docket import ROUTES, Docket, pick
from jevjudge.workflows.table import IDENTICAL

COMPARE_LABELS = ("old", "new", TIE)
_ALWAYS_LISTED = ("accepted", "audited", "escalated", "identical", "pending", "failed")


def labels_are_skewed(docket: Docket) -> bool:
    """A queue chose some of the labelled rows, and other rows have neither a label nor gold."""
    table = docket.table
    if table.paired or not docket.queued.any():
        return False
    no_gold = np.array([gold is None for gold in table.gold])
    return bool(
        (no_gold & docket.queued).any() and (no_gold & (docket.human == UNANSWERED) & ~table.settled).any()
    )


class Findings:
    """A docket's final columns, by unit and by row. A person's label outranks any judge's verdict."""

    def __init__(self, docket: Docket) -> None:
        self.docket = docket
        table = docket.table
        self.judged, self.unit_route = docket.outcome()
        self.labelled = docket.human >= 0
        self._skewed = labels_are_skewed(docket)
        self.unit_verdict = np.where(self.labelled, docket.human, self.judged)
        self.unit_route[self.labelled & (self.unit_route == ROUTES.index("failed"))] = ROUTES.index(
            "escalated"
        )
        self.labels = list(COMPARE_LABELS) if docket.comparing else table.labels
        """What `verdict` indexes; `unit_verdict` indexes `unit_labels`."""
        self.unit_labels = table.labels if table.paired else self.labels
        self.verdict, self.route, self.group = self.unit_verdict, self.unit_route, table.group
        if table.paired:
            old, new = self._worth(self.unit_verdict).reshape(-1, 2).T
            same = table.settled_as[1::2] == IDENTICAL
            self.verdict = np.select([same | (old == new), old > new, old < new], [2, 0, 1], NO_VERDICT)
            self.route = self.unit_route.reshape(-1, 2).max(axis=1)
            self.route[same & (self.route != ROUTES.index("pending"))] = ROUTES.index("identical")
            self.group = table.group[::2]
        self.complete = docket.routed is not None and ROUTES.index("pending") not in self.unit_route

    def to_dict(self, settings: Settings) -> dict[str, Any]:
        docket, table = self.docket, self.docket.table
        routed = docket.routed if self.complete else None
        counts = dict(zip(ROUTES, np.bincount(self.route, minlength=len(ROUTES)).tolist(), strict=True))
        found: dict[str, Any] = {
            "routes": {
                route: counts[route] for route in (*_ALWAYS_LISTED, *["forfeit"] * bool(counts["forfeit"]))
            },
            "guarantee": routed and routed.guarantee,
            "routing": (routed.details if routed else {}) | _given(threshold=settings.threshold),
            "win_rate": None,
            "decision": None,
            **self._tallies(np.arange(len(self.verdict))),
            "groups": {name: self._tallies(rows) for name, rows in self._rows_by_group().items()},
            "blank": {
                _side_name(field, docket.comparing): count for field, count in sorted(table.blanks.items())
            },
            "labelled": int(self.labelled.sum()),
            "failures": self._failures(),
            "bias": _given(flip_rate=self._flip_rate()),
        }
        if docket.comparing:
            found["decision"] = "inconclusive"
        if docket.comparing and routed:
            compared = self._compare(settings)
            gate = compared["gate"]
            if gate and gate["status"] == "pass" and self.near_chance(corrected=compared["corrected"]):
                why = "The embedded judge is not known to beat chance on these rows; name a strong judge."
                gate |= {"status": "undecided", "why": why}
            found["label_agreement"] = self._label_agreement()
            groups = {name: found["groups"][name] | group for name, group in compared["groups"].items()}
            found |= compared | {"groups": groups, "bias": found["bias"] | compared["bias"]}
        return found

    def near_chance(self, *, corrected: bool) -> str | None:
        """A warning, if the result is the word of an embedded model that is not known to beat chance here."""
        panel = self.docket.panel
        deciding = panel.strong if corrected and panel.escalates else panel.cheap
        accuracy = self.docket.accuracies.get(deciding) if deciding else None
        return accuracy.sentence if accuracy and not accuracy.beats_chance else None

    def _labels_on_verdicts(self) -> Mask:
        """The units where a label can be set against the judges' verdict. A queue's labels are no fair sample."""
        docket = self.docket
        comparable = self.labelled & ~docket.queued & ~docket.table.settled & (self.judged >= 0)
        return comparable & (not docket.panel.human)

    def _label_agreement(self) -> dict[str, Any] | None:
        units = self._labels_on_verdicts()
        agreed = _mean((self.judged == self.docket.human)[units].astype(float))
        return {"labels": int(units.sum()), "share": agreed} if units.any() else None

    def _rows_by_group(self) -> dict[str, Ints]:
        group, names = with_ungrouped(self.group, self.docket.table.group_names)
        order = np.argsort(group, kind="stable")
        starts = np.searchsorted(group[order], np.arange(len(names) + 1))
        return {name: order[starts[number] : starts[number + 1]] for number, name in enumerate(names)}

    def _tallies(self, rows: Ints) -> dict[str, Any]:
        verdict = self.verdict[rows]
        counts = np.bincount(verdict[verdict >= 0], minlength=len(self.labels)).tolist()
        tallies: dict[str, Any] = {
            "items": len(rows),
            "verdicts": {label: n for label, n in zip(self.labels, counts, strict=True) if n or label != TIE},
            "accuracy": None,
        }
        table = self.docket.table
        if not self.complete:
            return tallies
        if table.paired:
            old, new = self._worth(self.unit_verdict.reshape(-1, 2)[rows]).T
            return tallies | {"pass_rate": {"old": _mean(old), "new": _mean(new)}}
        credit = self._credit(rows)
        tallies |= {"accuracy": _mean(credit), "with_gold": int((~np.isnan(credit)).sum())}
        if not table.two_orders and all(table.rubric.worth(label) is not None for label in table.labels):
            tallies["pass_rate"] = _mean(self._worth(verdict))
        return tallies

    def _worth(self, verdict: Ints) -> Floats:
        return np.where(verdict >= 0, self.docket.worths()[np.maximum(verdict, 0)], np.nan)

    def _credit(self, rows: Ints) -> Floats:
        """The judges' credit against gold, or else a person's label: no verdict is wrong, a tie is half right."""
        docket, table = self.docket, self.docket.table
        gold = np.array([table.numbers.get(table.gold[row], NO_VERDICT) for row in rows.tolist()])  # type: ignore[arg-type]
        if not docket.panel.human:
            would_skew = docket.queued[rows] & (gold < 0) & self._skewed
            gold = np.where(self.labelled[rows] & ~would_skew, docket.human[rows], gold)
        judged = self.judged[rows]
        half = (judged == table.numbers[TIE]) / 2 if table.rubric.is_pairwise else 0.0
        return np.where(gold < 0, np.nan, np.where(judged == gold, 1.0, half))

    def _failures(self) -> dict[str, dict[str, int]]:
        docket = self.docket
        causes = {
            role: Counter(
                cause for at, (_, cause) in opinions.failures.items() if opinions.verdict[at] == NO_VERDICT
            )
            for role, opinions in (("cheap", docket.cheap), ("strong", docket.strong))
        }
        per_row = 2 if docket.table.paired else 1
        causes["input"] = Counter(cause for unit, cause in docket.table.causes.items() if unit % per_row == 0)
        return {role: dict(counted.most_common()) for role, counted in causes.items()}

    def _flip_rate(self) -> float | None:
        """Of the pairs that the cheap judge saw both ways, the share whose verdict changed with the order."""
        verdict = self.docket.cheap.verdict
        both = verdict[(verdict >= 0).all(axis=1)]
        return _mean((both[:, 0] != both[:, -1]).astype(float)) if self.docket.table.two_orders else None

    def _compare(self, settings: Settings) -> dict[str, Any]:
        from jevjudge.routing.decision import decide
        from jevjudge.routing.gate_checks import Suspect

        docket, table = self.docket, self.docket.table
        batch, routed, strong = docket.batch, docket.routed, docket.strong_columns()
        assert batch and routed and batch.scores is not None and batch.settled_score is not None
        assert strong.shown_first is not None
        # A label stands in for a strong answer that was asked for; elsewhere it settles its row.
        stands_in = self.labelled & docket.asked & (docket.panel.human | (strong.verdict == NO_VERDICT))
        # A row that was queued because the draw passed it over is already stood for by the rows drawn.
        passed_over = ~docket.asked & ~batch.settled & (batch.verdict < 0) & (routed.chance > 0)
        settles = self.labelled & ~stands_in & ~(docket.queued & passed_over)
        score = np.where(settles, pick(batch.scores, docket.human), batch.settled_score)
        if table.paired:
            same = np.repeat(table.settled_as[1::2] == IDENTICAL, 2)
            settles, score = settles | same, np.where(same, 0.5, score)
        suspect = None
        if found := docket.suspect:
            units_per_row = 2 if table.paired else 1
            suspect = Suspect(
                *(rows.repeat(units_per_row) for rows in (found.rows, found.counts_as_loss, found.errors))
            )
        gaps = pick(batch.scores, docket.human) - pick(batch.scores, self.judged)
        return decide(
            replace(batch, settled=batch.settled | settles, settled_score=score),
            routed,
            Strong(np.where(stands_in, docket.human, strong.verdict), strong.cost),
            shown_first=strong.shown_first,
            confidence=settings.confidence,
            gate=settings.gate,
            gate_margin=settings.gate_margin,
            paired=table.paired,
            suspect=suspect,
            label_gaps=np.where(self._labels_on_verdicts(), gaps, np.nan),
        ).to_dict()


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return round(float(known.mean()), 12) if len(known) else None


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _side_name(field: str, comparing: bool) -> str:
    return {"response_a": "old", "response_b": "new"}.get(field, field) if comparing else field

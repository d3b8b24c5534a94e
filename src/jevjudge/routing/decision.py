"""The result of a comparison: the corrected win rate, overall and by group, and what follows from it."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from jevjudge.routing.columns import Batch, Floats, Routed, Strong
from jevjudge.routing.evidence import CROSS_FITTED, EVEN, Evidence, gather
from jevjudge.routing.gates import Findings, GateResult, bar_for, group_confidence, judge_gate
from jevjudge.routing.outlook import what_would_settle
from jevjudge.routing.position import position_bias
from jevjudge.stats.interval import Clustering, Interval
from jevjudge.stats.length import at_equal_length, length_ratio

LOOK_CONFIDENCE = "look_confidence"
"""In `Routed.details`: the higher level at which a rule that stops early needs its intervals computed."""

type Decision = Literal["better", "worse", "inconclusive"]


@dataclass(frozen=True)
class GroupResult:
    items: int
    win_rate: Interval | None
    decision: Decision
    difference: Interval | None


@dataclass(frozen=True)
class Bias:
    first_position_rate: float | None
    """Of the strong judge's wins and losses, the share that went to the answer it saw first."""
    longer_wins_rate: float | None
    """The longer answer's win rate, where the lengths differ."""
    decided_by_position: bool
    """The judge nearly always chose by the order of the answers, so no winner is named."""


@dataclass(frozen=True)
class Comparison:
    win_rate: Interval | None
    """None where no row has a verdict."""
    decision: Decision
    groups: dict[str, GroupResult]
    """Their intervals hold together at the stated confidence."""
    difference: Interval | None
    """In a paired comparison, new's pass rate less old's."""
    corrected: bool
    """The figures are the strong judge's. If not, they are those of the verdicts as they stand."""
    unresolved: int
    """Rows that count both ways because they have no verdict."""
    length_controlled: Interval | None
    bias: Bias
    gate: GateResult | None
    detectable_change: float | None
    """If inconclusive: the change that a run like this shows four times in five, on the scale reported."""
    pairs_to_settle: int | None
    """If inconclusive: the pairs in all that would show the change seen as often."""
    short_of_strong_verdicts: bool
    """Most of the doubt comes from the rows not asked, so `pairs_to_settle` counts strong verdicts."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def decide(
    batch: Batch,
    routed: Routed,
    strong: Strong,
    *,
    shown_first: Floats,
    confidence: float,
    gate: str | None,
    gate_margin: float,
    paired: bool,
) -> Comparison:
    """Estimate the strong judge's win rate from the rows it was asked about, and decide.

    Args:
        shown_first: For each row, 1 if the strong judge picked the answer it saw first, 0 if the second.
        gate_margin: On the scale of the win rate or, if `paired`, of the difference.
        paired: Each prompt has two rows, one for each version's answer.
    """
    scale = 2 if paired else 1
    level = routed.details.get(LOOK_CONFIDENCE, confidence)
    cross_fitted = routed.details.get(CROSS_FITTED, False)
    evidence = gather(batch, routed.chance, routed.prediction, strong.verdict, cross_fitted=cross_fitted)
    whole, names = Clustering(batch.cluster), batch.group_names
    by_group = Clustering(batch.cluster, batch.group, len(names))
    overall = evidence.tally(whole, level)
    groups = evidence.tally(by_group, group_confidence(level, len(names)))
    position = position_bias(batch, evidence, shown_first)

    def conclusion(interval: Interval | None) -> Decision:
        if interval is None or position.stuck or interval.low <= EVEN <= interval.high:
            return "inconclusive"
        return "better" if interval.low > EVEN else "worse"

    def group_result(group: int) -> GroupResult:
        interval = groups.interval(group) if win_rate else None
        items = int(by_group.rows[group]) // scale
        return GroupResult(items, interval, conclusion(interval), _difference(interval) if paired else None)

    win_rate = None if _strong_judge_said_nothing(evidence) else overall.interval()
    outcome = None
    if gate and win_rate:
        forecast = None
        if gate == "regression" and (routed.guarantee or {}).get("kind") not in ("agreement", "accuracy"):
            each = evidence.tally_if_all_asked(by_group, group_confidence(level, len(names)))
            forecast = evidence.tally_if_all_asked(whole, level), each
        findings = Findings(overall, groups, names, position, forecast)
        outcome = judge_gate(gate, findings, gate_margin / scale, f"{100 * gate_margin:g} points")
    elif gate:
        outcome = GateResult(gate, "undecided", "No pair has a valid verdict.")

    outlook = None
    undecided = outcome is not None and outcome.status == "undecided"
    if win_rate and not position.stuck and (undecided or conclusion(win_rate) == "inconclusive"):
        bar = bar_for(gate if undecided else None, gate_margin / scale)
        if_all_asked = evidence.tally_if_all_asked(whole, level)
        outlook = what_would_settle(overall, if_all_asked, bar, len(batch) // scale, level)

    ratio = None if paired or not win_rate else _length_ratios(batch)
    return Comparison(
        win_rate=win_rate,
        decision=conclusion(win_rate),
        groups={name: group_result(group) for group, name in enumerate(names) if by_group.rows[group]},
        difference=_difference(win_rate) if paired else None,
        corrected=not evidence.standing.any() and bool(evidence.weight.any() or batch.settled.all()),
        unresolved=int(np.count_nonzero(evidence.doubt)),
        length_controlled=None if ratio is None else _length_controlled(evidence, ratio, whole, level),
        bias=Bias(
            position.first_position_rate,
            None if ratio is None else _longer_wins_rate(evidence, ratio),
            position.stuck,
        ),
        gate=outcome,
        detectable_change=scale * outlook.detectable_change if outlook else None,
        pairs_to_settle=outlook.pairs if outlook else None,
        short_of_strong_verdicts=bool(outlook and outlook.short_of_strong_verdicts),
    )


def _strong_judge_said_nothing(evidence: Evidence) -> bool:
    """Every answer was invalid, so the predictions that waited for its correction are worth nothing."""
    asked = evidence.weight > 0
    return bool(asked.any() and evidence.doubt[asked].all() and evidence.swing.any())


def _difference(win_rate: Interval | None) -> Interval | None:
    if win_rate is None:
        return None
    return Interval(*(round(2 * end - 1, 9) for end in (win_rate.estimate, win_rate.low, win_rate.high)))


def _length_ratios(batch: Batch) -> Floats | None:
    """NaN for the rows that no judge saw; None if the answers' text is not known."""
    if not batch.lengths[:, 1:].any():
        return None
    return np.where(batch.settled, np.nan, length_ratio(batch.lengths[:, 1], batch.lengths[:, 2]))


def _longer_wins_rate(evidence: Evidence, ratio: Floats) -> float | None:
    differ = np.abs(ratio) > 0
    resolved = float((1 - evidence.doubt[differ]).sum())
    if resolved <= 0:
        return None
    lead = float(np.sign(ratio[differ]) @ (evidence.value[differ] - EVEN)) / resolved
    return round(min(max(EVEN + lead, 0), 1), 10)


def _length_controlled(
    evidence: Evidence, ratio: Floats, clustering: Clustering, confidence: float
) -> Interval | None:
    judged = ~np.isnan(ratio)
    fit = at_equal_length(evidence.value[judged], ratio[judged])
    if fit is None:
        return None
    value, leverage = evidence.value.copy(), np.ones(len(ratio))
    value[judged], leverage[judged] = fit.values, np.abs(fit.leverage)
    held = replace(evidence, value=value, doubt=evidence.doubt * leverage, swing=evidence.swing * leverage)
    return held.tally(clustering, confidence).interval()

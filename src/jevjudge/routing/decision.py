"""The result of a comparison: the corrected win rate, overall and by group, and what follows from it."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from jevjudge.routing.columns import Batch, Floats, Routed, Strong
from jevjudge.routing.evidence import CROSS_FITTED, EVEN, Evidence, gather
from jevjudge.routing.gate_checks import Gate, Suspect
from jevjudge.routing.gates import GateResult, bar_for
from jevjudge.routing.groups import Groups
from jevjudge.routing.label_lean import label_lean
from jevjudge.routing.outlook import what_would_settle
from jevjudge.routing.position import position_bias
from jevjudge.stats.interval import Clustering, Interval
from jevjudge.stats.length import at_equal_length, length_ratio

LOOK_CONFIDENCE = "look_confidence"
"""In `Routed.details`: the higher level at which a rule that stops early needs its intervals computed."""
_OVERTURNED = "The labels differ from the judges by enough to overturn it. Label more items."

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

    label_lean: float | None
    """How much more people's labels favour new than the judges do, on the scale reported."""
    overturned_by_labels: bool
    """That lean could change the decision or the gate's result, so neither is given."""
    rests_on_errors: bool
    """New is shown better only if its wins over answers that look like errors count, so no winner is named."""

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
    suspect: Suspect | None = None,
    label_gaps: Floats | None = None,
) -> Comparison:
    """Estimate the strong judge's win rate from the rows it was asked about, and decide.

    Args:
        shown_first: For each row, 1 if the strong judge picked the answer it saw first, 0 if the second.
        gate_margin: On the scale of the win rate or, if `paired`, of the difference.
        paired: Each prompt has two rows, one for each version's answer.
        label_gaps: As `label_lean` takes them.
    """
    scale = 2 if paired else 1
    level = routed.details.get(LOOK_CONFIDENCE, confidence)
    cross_fitted = routed.details.get(CROSS_FITTED, False)
    evidence = gather(batch, routed.chance, routed.prediction, strong.verdict, cross_fitted=cross_fitted)
    whole, groups = Clustering(batch.cluster), Groups(batch)
    overall = evidence.tally(whole, level)
    by_group = evidence.tally(groups.clustering, groups.confidence(level))
    position = position_bias(batch, evidence, shown_first)

    lean = None if label_gaps is None else label_lean(batch, evidence, strong.verdict, label_gaps, confidence)
    as_people_see_it, people_overall, people_by_group = evidence, overall, by_group
    if lean and lean.allowed_for:
        as_people_see_it = replace(evidence, value=evidence.value + lean.allowed_for * ~batch.settled)
        people_overall = as_people_see_it.tally(whole, level)
        people_by_group = as_people_see_it.tally(groups.clustering, groups.confidence(level))

    def conclusion(*intervals: Interval | None) -> Decision:
        """What all of these intervals show."""
        if position.stuck or not win_rate:
            return "inconclusive"
        if all(interval and interval.low > EVEN for interval in intervals):
            return "better"
        return "worse" if all(interval and interval.high < EVEN for interval in intervals) else "inconclusive"

    def group_result(group: int) -> GroupResult:
        interval = by_group.interval(group) if win_rate else None
        decision = conclusion(interval, people_by_group.interval(group))
        items = int(groups.clustering.rows[group]) // scale
        return GroupResult(items, interval, decision, _difference(interval) if paired else None)

    win_rate = None if _strong_judge_said_nothing(evidence) else overall.interval()
    decision = conclusion(win_rate, people_overall.interval())
    overturned = decision != conclusion(win_rate)
    rests_on_errors = False
    if decision == "better" and suspect is not None and suspect.errors.any():
        decision = conclusion(win_rate, evidence.with_losses(suspect.errors).tally(whole, level).interval())
        rests_on_errors = decision != "better"
    outcome, undecided = None, False
    if gate and win_rate:
        sampled = (routed.guarantee or {}).get("kind") not in ("agreement", "accuracy")
        test = Gate(gate, gate_margin, level, batch, whole, groups, position, paired, sampled)
        outcome = test.result(evidence)
        undecided = outcome.status == "undecided"
        peoples_outcome = test.result(as_people_see_it) if lean and lean.allowed_for else outcome
        if not undecided and peoples_outcome.status != outcome.status:
            outcome, overturned = GateResult(gate, "undecided", _OVERTURNED), True
        elif outcome.status == "pass" and (why := test.reason_not_to_pass(evidence, suspect)):
            outcome = GateResult(gate, "undecided", why)
    elif gate:
        outcome = GateResult(gate, "undecided", "No pair has a valid verdict.")

    outlook = None
    if win_rate and not position.stuck and (undecided or conclusion(win_rate) == "inconclusive"):
        bar = bar_for(gate if undecided else None, gate_margin / scale)
        if_all_asked = evidence.tally_if_all_asked(whole, level)
        outlook = what_would_settle(overall, if_all_asked, bar, len(batch) // scale, level)

    ratio = None if paired or not win_rate else _length_ratios(batch)
    return Comparison(
        win_rate=win_rate,
        decision=decision,
        groups={
            name: group_result(group)
            for group, name in enumerate(groups.names)
            if groups.clustering.rows[group]
        },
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
        label_lean=round(scale * lean.estimate, 10) if lean else None,
        overturned_by_labels=overturned,
        rests_on_errors=rests_on_errors,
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

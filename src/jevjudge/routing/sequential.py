"""`--stop-early`: look at the interval as the sample grows, and stop once the gate's question is settled."""

import numpy as np

from jevjudge.routing.columns import Ask, Batch, Floats, Routed, Strong
from jevjudge.routing.decision import LOOK_CONFIDENCE
from jevjudge.routing.evidence import EVEN, Evidence, Tally
from jevjudge.routing.gates import Findings, bar_for, judge_gate
from jevjudge.routing.groups import Groups
from jevjudge.routing.position import position_bias
from jevjudge.routing.sampler import Sampler
from jevjudge.stats.repeated_looks import confidence_at_each_look

_FIRST_LOOK, _FIRST_GROWTH = 180, 1.3
_FIRST_OF_FEW_LOOKS, _FIRST_GROWTH_OF_FEW = 400, 3.0
_GROWTH_OF_GROWTH = 1.06
_ERROR_RATE_SPENT = 0.8
"""The rest is kept back: a forecast refitted between looks makes them less alike than the plan assumes."""
_PLAUSIBLE_MOVE, _PLAUSIBLE_MOVE_TO_FAIL = 0.5, 0.75
"""As shares of the sampling's half-width. `regression` passes when it gives up, so it needs the larger."""


def planned_looks(rows: int, *, few: bool) -> tuple[int, ...]:
    """The number of calls at each look. Each look widens all the intervals, so late ones are sparse."""
    size, growth = (_FIRST_OF_FEW_LOOKS, _FIRST_GROWTH_OF_FEW) if few else (_FIRST_LOOK, _FIRST_GROWTH)
    sizes = []
    while size * growth**0.5 < rows:
        sizes.append(size)
        size, growth = round(size * growth), growth * _GROWTH_OF_GROWTH
    return (*sizes, rows)


class SequentialRule:
    """The looks are planned beforehand, and each interval is widened so that all of them hold together.

    It also stops when the strong judge's verdict on every row would very likely change nothing.
    """

    def __init__(
        self, batch: Batch, *, gate: str, gate_margin: float, confidence: float, few_rounds: bool = False
    ) -> None:
        self._sampler = Sampler(batch)
        self._gate, self._gate_margin, self._confidence = gate, gate_margin, confidence
        self._groups = Groups(batch)
        optional = ~batch.settled & ~batch.known & (batch.verdict >= 0)
        self._looks = planned_looks(int(optional.sum()), few=few_rounds)
        spent = (1 - confidence) * (_ERROR_RATE_SPENT if len(self._looks) > 1 else 1)
        self._level = confidence_at_each_look(self._looks, 1 - spent)
        self._group_level = self._groups.confidence(self._level)
        self._looks_taken = 0

    def step(self, strong: Strong) -> Ask | Routed:
        sampler = self._sampler
        if free := sampler.take_free():
            return free
        sampler.learn(strong)
        if self._looks_taken or not sampler.left:
            evidence = sampler.evidence(strong)
            findings = self._findings(evidence, strong)
            status = judge_gate(self._gate, findings, self._gate_margin, "").status
            # `regression` passes on a lack of evidence, so an early pass settles nothing.
            shown = status == "fail" or (status == "pass" and self._gate != "regression")
            if shown or not sampler.left or findings.position.stuck or self._is_futile(evidence, findings):
                return self._finish(settled=status != "undecided")
        size = self._looks[self._looks_taken]
        self._looks_taken += 1
        return sampler.extend(size - sampler.drawn, certain=sampler.without_verdict)

    def _findings(self, evidence: Evidence, strong: Strong) -> Findings:
        batch = self._sampler.batch
        shown_first = np.full(len(batch), np.nan) if strong.shown_first is None else strong.shown_first
        return Findings(
            evidence.tally(self._sampler.clustering, self._level),
            evidence.tally(self._groups.clustering, self._group_level),
            self._groups.names,
            position_bias(batch, evidence, shown_first),
        )

    def _is_futile(self, evidence: Evidence, findings: Findings) -> bool:
        """Whether the limits that the gate reads would stay on their side of the bar with every row asked."""
        overall = findings.overall
        final = evidence.tally_if_all_asked(self._sampler.clustering, self._level)
        noise = _sampling_noise(overall, final)
        if self._gate != "regression":
            bar, move = bar_for(self._gate, self._gate_margin), _PLAUSIBLE_MOVE * noise
            return bool(final.low + move < bar < final.high - move)
        final_groups = evidence.tally_if_all_asked(self._groups.clustering, self._group_level)
        limits = np.append(final.high_if_lost, final_groups.high_if_lost)
        noise = np.append(noise, _sampling_noise(findings.groups, final_groups))
        return bool((limits - _PLAUSIBLE_MOVE_TO_FAIL * noise > EVEN).all())

    def _finish(self, *, settled: bool) -> Routed:
        guarantee = {
            "kind": "sequential",
            "gate": self._gate,
            "confidence": self._confidence,
            "settled": settled,
        }
        gave_up = "Stopped early: strong verdicts on the remaining pairs would hardly settle the gate."
        notes = (gave_up,) if self._sampler.left and not settled else ()
        details = {LOOK_CONFIDENCE: self._level, "looks": self._looks_taken}
        return self._sampler.finish(guarantee, notes, **details)


def _sampling_noise(now: Tally, final: Tally) -> Floats:
    """The part of a half-width that is due to the rows not yet asked. Unbounded while it says nothing."""
    width, final_width = now.high - now.low, final.high - final.low
    noise = np.sqrt(np.maximum(width**2 - final_width**2, 0)) / 2
    return np.where((width >= 1) & (final_width < 1), np.inf, noise)

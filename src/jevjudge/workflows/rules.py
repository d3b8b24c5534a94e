"""From the settings to a routing rule."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from jevjudge.core.policy import Policy
from jevjudge.engine.session import Session
from jevjudge.routing.columns import Batch, Routed, Rule, Strong
from jevjudge.routing.threshold import ThresholdRule
from jevjudge.workflows.docket import Docket
from jevjudge.workflows.pricing import quote

type RuleMaker = Callable[[Session, Docket, Batch], Rule]
_CALLS_PRICED = 500


class Alone:
    """One judge: every valid verdict stands, and nothing is promised."""

    def __init__(self, batch: Batch) -> None:
        self._size = len(batch)

    def step(self, strong: Strong) -> Routed:
        return Routed(np.zeros(self._size, bool), np.zeros(self._size), None, details={"rule": "alone"})


def rule_maker(policy: Policy | None, rubrics: int) -> RuleMaker:
    """Makes the rule that a session's settings choose. A budget is split evenly among the `rubrics`."""

    def make(session: Session, docket: Docket, batch: Batch) -> Rule:
        settings, confidence = session.settings, session.settings.confidence
        few_rounds = docket.panel.human or settings.strong_tier == "batch"
        scale = 2 if docket.table.paired else 1
        if not docket.panel.escalates:
            return Alone(batch)
        if settings.threshold is not None:
            return ThresholdRule(batch, bar=settings.threshold, audit=settings.audit)
        if policy:
            from jevjudge.routing.policy import PolicyRule

            name = docket.table.rubric.name
            return PolicyRule(
                batch,
                policy=policy,
                rubric_name=name,
                audit=settings.audit,
                tolerance=policy.tolerance,
                confidence=confidence,
                few_rounds=few_rounds,
            )
        if settings.margin is not None:
            from jevjudge.routing.margin import MarginRule

            return MarginRule(
                batch, margin=settings.margin / scale, confidence=confidence, few_rounds=few_rounds
            )
        if settings.budget is not None:
            from jevjudge.routing.budget import BudgetRule

            assert docket.strong_inquiry is not None
            price = quote(session, docket.strong_inquiry, use_ledger=False, sampled=_CALLS_PRICED)
            return BudgetRule(
                batch,
                dollars=max(0.0, settings.budget / rubrics - float(np.nansum(docket.cheap.cost))),
                likely_call=(price.likely or 0.0) / max(price.calls, 1),
                worst_call=price.dearest_call or 0.0,
                confidence=confidence,
                few_rounds=few_rounds,
            )
        if settings.stop_early:
            from jevjudge.routing.sequential import SequentialRule

            return SequentialRule(
                batch,
                gate=settings.gate or "better",
                gate_margin=settings.gate_margin / scale,
                confidence=confidence,
                few_rounds=few_rounds,
            )
        from jevjudge.routing.guarantee import GuaranteeRule

        if docket.scout is not None:
            forced = batch.forced.copy()
            forced[docket.scout] = True
            batch = replace(batch, forced=forced)
        return GuaranteeRule(
            batch, tolerance=settings.allowed_share, confidence=confidence, few_rounds=few_rounds
        )

    return make

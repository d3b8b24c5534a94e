"""What an inquiry would cost, with no call."""

from dataclasses import dataclass

import numpy as np

from jevjudge.core.errors import UsageError
from jevjudge.core.settings import Settings
from jevjudge.engine.lane import CHUNK
from jevjudge.engine.session import Session
from jevjudge.judges.base import BatchJudge, Call, Judge
from jevjudge.workflows.inquiry import Inquiry

_UNITS_SAMPLED = 10_000


@dataclass(frozen=True)
class Quote:
    """For the calls that the ledger cannot answer. Dollars are None when the price is unknown."""

    calls: int
    stored: int
    likely: float | None
    worst: float | None
    dearest_call: float | None


def quote(
    session: Session, inquiry: Inquiry, *, use_ledger: bool = True, sampled: int = _UNITS_SAMPLED
) -> Quote:
    """The price of asking about every unit. Past `sampled` units, it is scaled up from that many."""
    judge, units = inquiry.judge, inquiry.units()
    chosen = units[np.argsort(inquiry.opinions[0].table.key[units])[:sampled]]
    likely, worst, stored = [], [], 0
    for start in range(0, len(chosen), CHUNK):
        requests = [request for _, request in inquiry.requests(chosen[start : start + CHUNK])]
        held = session.lanes[judge].stored(requests) if use_ledger else [None] * len(requests)
        for request, attempt in zip(requests, held, strict=True):
            if attempt:
                stored += 1
                continue
            call = Call(request, judge.encode(request))
            likely.append(judge.likely_cost(call))
            stated = _worst_cost(judge, call)
            worst.append(session.lanes[judge].books.worst_case.of(stated) if use_ledger else stated)
    scale = len(units) / max(len(chosen), 1)
    calls, stored = round(len(likely) * scale), round(stored * scale)
    if None in likely or None in worst:
        return Quote(calls, stored, None, None, None)
    likely_costs, worst_costs = np.array(likely, float), np.array(worst, float)
    totals = float(likely_costs.sum() * scale), float(worst_costs.sum() * scale)
    return Quote(calls, stored, *totals, float(worst_costs.max(initial=0)))


def check_ready(inquiry: Inquiry, settings: Settings) -> None:
    """Refuse, before any call, a judge that is not set up or whose cost a cap could not hold."""
    judge, requests = inquiry.judge, inquiry.sample()
    if not settings.dry_run:
        judge.check(requests)
    capped = settings.max_cost is not None or settings.budget is not None
    if capped and any(judge.worst_cost(Call(request, judge.encode(request))) is None for request in requests):
        fix = (
            "give it a cost_per_call"
            if judge.spec.provider == "python"
            else "give --cheap-price or --strong-price"
        )
        raise UsageError(f"the price of {judge.spec.name} is unknown, so no cap can hold; {fix}")


def _worst_cost(judge: Judge, call: Call) -> float | None:
    in_batch = judge.spec.tier == "batch" and isinstance(judge, BatchJudge)
    return judge.batch_worst_cost(call) if in_batch else judge.worst_cost(call)  # type: ignore[attr-defined]

"""The cascade loop: the cheap judge on everything, then rounds of routing and the strong judge."""

from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from jevjudge.core.errors import IncompleteError, UsageError
from jevjudge.core.policy import Policy
from jevjudge.engine.lane import CapReached
from jevjudge.engine.session import Session
from jevjudge.engine.versions import StaleReplies
from jevjudge.judges.base import Action
from jevjudge.routing.columns import NO_VERDICT, UNANSWERED, Ask, Ints, Rule
from jevjudge.workflows.docket import Docket
from jevjudge.workflows.inquiry import Inquiry
from jevjudge.workflows.rules import RuleMaker

_FIRST_LOOK = 128
_LARGE_RUN = 4 * _FIRST_LOOK
_FLOOD = 100


def cheap_inquiries(dockets: Sequence[Docket]) -> list[tuple[Inquiry, list[Docket]]]:
    """Rubrics that show one judge the same fields of the same rows share a request."""
    together: dict[tuple[object, ...], list[Docket]] = {}
    for docket in dockets:
        judge, table = docket.panel.cheap, docket.table
        apart = docket if judge.replays else None
        alike = (judge, apart, table.rubric.shown_fields, table.paired, docket.cheap_orders.wanted.tobytes())
        together.setdefault(alike, []).append(docket)
    inquiries = []
    for group in together.values():
        judge, orders = group[0].panel.cheap, group[0].cheap_orders
        opinions = [docket.cheap for docket in group]
        inquiries.append(
            (Inquiry(judge, opinions, orders, asks_worked_out=judge.takes_side_questions), group)
        )
    return inquiries


async def run_cascade(
    session: Session, dockets: Sequence[Docket], make_rule: RuleMaker, policy: Policy | None = None
) -> str | None:
    """Fill the dockets in as far as the judges allow. Gives the reason if the run had to stop."""

    async def hear_cheap() -> None:
        for inquiry, group in cheap_inquiries(dockets):
            await _hear_cheap(session, inquiry, group, policy)

    async def hear_strong() -> None:
        for docket in dockets:
            await _route(session, docket, make_rule, policy)

    try:
        await _until_one_version(session, dockets, hear_cheap, Docket.reset_cheap)
        await _until_one_version(session, dockets, hear_strong, Docket.reset_strong)
    except IncompleteError as error:
        return str(error)
    return str(session.stop) if session.stop else None


async def _until_one_version(
    session: Session,
    dockets: Sequence[Docket],
    stage: Callable[[], Awaitable[None]],
    reset: Callable[[Docket], None],
) -> None:
    """Do a stage again if the replies it reused prove to be from a version that has been replaced."""
    await stage()
    while stale := [lane for lane in session.lanes.values() if isinstance(lane.stop, StaleReplies)]:
        for lane in stale:
            session.progress.note(f"{lane.stop} since an earlier run, so it is asked afresh.")
            lane.restart()
        for docket in dockets:
            reset(docket)
        await stage()


async def _hear_cheap(session: Session, inquiry: Inquiry, group: list[Docket], policy: Policy | None) -> None:
    """In a large run, look at a few items first, so that what would spoil it shows within seconds."""
    units, docket = inquiry.units(), group[0]
    title = f"Cheap judge, {inquiry.judge.spec.name}"
    if len(units) >= _LARGE_RUN and docket.panel.escalates and not inquiry.judge.replays:
        first = np.sort(units[np.argsort(docket.table.key[units])[:_FIRST_LOOK]])
        await inquiry.run(session, first, title)
        _check_cheap(session, docket, policy)
        await _scout(session, docket, first, policy)
    await inquiry.run(session, units, title)
    for docket in group:
        _check_cheap(session, docket, policy)


def _check_cheap(session: Session, docket: Docket, policy: Policy | None) -> None:
    """Stop where a cheap judge that does not work would send the whole batch to the strong one."""
    _check_policy(session, docket, policy)
    if not docket.panel.escalates or session.settings.allowed_share == 0 or session.stop:
        return
    cheap, name = docket.cheap, docket.panel.cheap.spec.name
    if (cheap.verdict >= 0).any() and not cheap.probabilities.any():
        raise UsageError(f"{name} gives no probabilities, so it can only be the strong judge or run alone")
    broken = {
        unit: cause
        for (unit, slot), (_, cause) in cheap.failures.items()
        if cheap.verdict[unit, slot] == NO_VERDICT and cause != Action.TOO_LONG.value
    }
    heard = int((cheap.verdict != UNANSWERED).any(axis=1).sum())
    if len(broken) >= _FLOOD and len(broken) > heard / 2:
        raise IncompleteError(
            f"{name} gave no valid verdict on {len(broken):,} of {heard:,} items ({next(iter(broken.values()))}), so "
            "they were not sent to the strong judge. Mend it and add --retry-invalid, or send all with --tolerance 0"
        )


def _check_policy(session: Session, docket: Docket, policy: Policy | None) -> None:
    if policy:
        panel = docket.panel
        roles = zip(("cheap", "strong"), panel.judges, strict=False)
        versions = {role: session.lanes[judge].books.version for role, judge in roles}
        policy.check(*panel.specs, docket.table.rubric, versions)


async def _scout(session: Session, docket: Docket, heard: Ints, policy: Policy | None) -> None:
    """Try the strong judge's key and model on the one item likeliest to go up anyway."""
    inquiry, settings = docket.strong_inquiry, session.settings
    if (
        inquiry is None
        or not inquiry.judge.stored
        or settings.strong_tier != "live"
        or docket.scout is not None
    ):
        return
    batch = docket.make_batch(docket.plan)
    unknown = heard[~batch.known[heard]]
    if session.stop or batch.settled[heard].any() or not len(unknown):
        return
    doubt = np.where(batch.forced, -1.0, batch.confidence)[unknown]
    least = np.lexsort((batch.key[unknown], doubt))[0]
    bar = np.inf if settings.modes in ([], ["tolerance"]) else settings.threshold or 0.0
    if doubt[least] < bar and settings.budget is None:
        docket.scout = int(unknown[least])
        await inquiry.run(session, unknown[[least]], f"Strong judge, {inquiry.judge.spec.name}")
        _check_policy(session, docket, policy)


async def _route(session: Session, docket: Docket, make_rule: RuleMaker, policy: Policy | None) -> None:
    """Step one docket's rule until it is done or a round stays open."""
    inquiry = docket.strong_inquiry
    version = session.lanes[inquiry.judge].books.version if inquiry else None
    docket.batch = batch = docket.make_batch(docket.plan.for_version(version))
    each_on_its_own = session.service or session.settings.threshold is not None or not docket.panel.escalates
    if docket.cheap_awaited().any() and not each_on_its_own:
        return
    docket.rest_stands = each_on_its_own
    rule = make_rule(session, docket, batch)
    budgeted = session.settings.budget is not None and docket.panel.escalates
    while isinstance(step := rule.step(docket.strong_columns()), Ask):
        docket.asked[step.rows] = True
        docket.audits[step.rows] = step.audits
        if inquiry:
            title = f"Strong judge, {inquiry.judge.spec.name}"
            await inquiry.run(
                session, step.rows if budgeted else np.sort(step.rows), title, in_order=budgeted
            )
            _check_policy(session, docket, policy)
        if (docket.strong_columns().verdict[step.rows] == UNANSWERED).any():
            if budgeted:
                _end_at_the_budget(session, docket, rule)
            return
    docket.routed = step


def _end_at_the_budget(session: Session, docket: Docket, rule: Rule) -> None:
    """A budget that runs out within a round, since calls cost more than they should, still gives its result."""
    from jevjudge.routing.budget import BudgetRule

    assert isinstance(rule, BudgetRule) and docket.panel.strong is not None
    lane = session.lanes[docket.panel.strong]
    if not isinstance(lane.stop, CapReached) or session.wallet.cap != session.settings.budget:
        return
    lane.stop = None
    docket.routed, dropped = rule.cut_short(docket.strong_columns())
    strong = docket.strong
    docket.asked[dropped] = strong.asked[dropped] = False
    strong.verdict[dropped] = UNANSWERED
    strong.failures = {at: why for at, why in strong.failures.items() if strong.asked[at]}

"""A whole run of the cascade over a dataset, from its checks to its accounts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_64_hexdigest

from jevjudge.core.dataset import Dataset
from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.policy import Policy, load_policy
from jevjudge.core.progress import Progress
from jevjudge.core.rubric import Rubric
from jevjudge.core.settings import ROUTING_MODES, Settings
from jevjudge.engine import memory
from jevjudge.engine.session import Session
from jevjudge.workflows.cascade import cheap_inquiries, run_cascade
from jevjudge.workflows.docket import WORKED_OUT_GROUPS, Docket
from jevjudge.workflows.dry_run import price_run
from jevjudge.workflows.findings import labels_are_skewed
from jevjudge.workflows.human_labels import SKEWED_LABELS, match_labels
from jevjudge.workflows.mostly_blank import mostly_blank
from jevjudge.workflows.panel import seat_panels
from jevjudge.workflows.plan import frozen_plan, lesson_context
from jevjudge.workflows.preview import preview
from jevjudge.workflows.pricing import check_ready, quote
from jevjudge.workflows.rules import RuleMaker, rule_maker
from jevjudge.workflows.summary import summarise
from jevjudge.workflows.suspect_answers import find_suspect_answers
from jevjudge.workflows.table import IDENTICAL, Table

_GROUPS_NAMED = 5


@dataclass
class Run:
    """What a workflow returns. A dry run has only its summary."""

    summary: dict[str, Any]
    dataset: Dataset
    dockets: list[Docket] = field(default_factory=list)


def policy_and_rubrics(settings: Settings, rubrics: Sequence[Rubric]) -> tuple[Policy | None, list[Rubric]]:
    """The policy, if any, and the rubrics with ties offered as they were when it was calibrated."""
    policy = load_policy(settings.policy) if settings.policy else None
    return policy, [policy.as_calibrated(r) if policy and not settings.no_ties else r for r in rubrics]


async def run_dataset(
    command: str,
    dataset: Dataset,
    settings: Settings,
    progress: Progress,
    *,
    comparing: bool,
    make_rule: RuleMaker | None = None,
) -> Run:
    """Check everything that can be checked for free, then run the cascade (or price it) and sum it up."""
    policy, rubrics = policy_and_rubrics(settings, dataset.rubrics)
    dockets = []
    for rubric, panel in zip(rubrics, seat_panels(settings, rubrics), strict=True):
        paired = comparing and not rubric.is_pairwise
        table = Table(dataset.items, rubric, paired=paired, replayed=any(j.replays for j in panel.judges))
        try:
            dockets.append(Docket(table, panel, settings, comparing=comparing))
        except InputError as error:
            raise InputError(f"{', '.join(dataset.sources)}: {error}") from None
    blank = mostly_blank(dataset, dockets[0].table, settings, comparing=comparing)
    if blank and not settings.dry_run:
        raise InputError(blank)
    warnings = dataset.notes + _take_labels(dockets, settings) + _forewarnings(dockets[0], settings)
    if comparing:
        suspect = find_suspect_answers(dataset.items, settings.allow_answer)
        warnings += suspect.notes
        for docket in dockets:
            docket.suspect = suspect
    check_dockets(dockets, settings, policy)
    warnings += _unseen_groups(dockets, policy) if policy else []
    for warning in [] if settings.dry_run else warnings:
        progress.note(warning)

    judges = [judge for docket in dockets for judge in docket.panel.judges]
    fingerprint = _fingerprint(command, dockets, settings, policy)
    async with Session(
        judges, settings, command=command, fingerprint=fingerprint, progress=progress
    ) as session:
        if settings.dry_run:
            priced = price_run(session, dockets, policy) | preview(
                dataset.columns, [d.table for d in dockets]
            )
            if blank:
                priced["exit_code"] = InputError.exit_code
                warnings.append(f"A real run would stop. {blank}.")
            return Run(priced | {"notes": warnings}, dataset)
        if settings.budget is not None:
            _check_budget(session, dockets, settings.budget)
        for docket in dockets:
            docket.plan = frozen_plan(session, docket.panel, docket.table, docket.strong_inquiry, docket.salt)
        stopped = await run_cascade(session, dockets, make_rule or rule_maker(policy, len(dockets)), policy)
        summary = summarise(session, dataset, dockets, stopped, warnings)
        summary["history"] = _remember(session, dockets, summary)
    return Run(summary, dataset, dockets)


def check_dockets(dockets: Sequence[Docket], settings: Settings, policy: Policy | None) -> None:
    """Raise, before any call, what would otherwise stop the run after money was spent."""
    for docket in dockets:
        panel = docket.panel
        if docket.table.paired:
            docket.worths()
        if policy:
            orders = int(docket.cheap_orders.wanted.sum(axis=1).max(initial=0)) or None
            policy.check(*panel.specs, docket.table.rubric, orders=orders)
    inquiries = [inquiry for inquiry, _ in cheap_inquiries(dockets)]
    for inquiry in inquiries + [docket.strong_inquiry for docket in dockets if docket.strong_inquiry]:
        check_ready(inquiry, settings)


def _check_budget(session: Session, dockets: Sequence[Docket], budget: float) -> None:
    needed = sum(quote(session, inquiry).likely or 0.0 for inquiry, _ in cheap_inquiries(dockets))
    if needed > budget:
        raise UsageError(
            f"--budget {budget:g} does not cover the cheap judge, which costs about ${needed:.2g}"
        )


def _take_labels(dockets: Sequence[Docket], settings: Settings) -> list[str]:
    matched = match_labels([docket.table for docket in dockets], settings.labels)
    for docket, column, queued in zip(dockets, matched.columns, matched.queued, strict=True):
        docket.human, docket.queued = column, queued
    skewed = any(not docket.panel.human and labels_are_skewed(docket) for docket in dockets)
    return matched.notes + [SKEWED_LABELS] * (skewed and not dockets[0].comparing)


def _forewarnings(docket: Docket, settings: Settings) -> list[str]:
    table, warnings = docket.table, []
    groups = {name.casefold() for name in table.group_names}
    by_question = docket.panel.cheap.takes_side_questions and (table.group < 0).any()
    for name in settings.always_strong:
        if name.casefold() not in groups and not (by_question and name.casefold() in WORKED_OUT_GROUPS):
            warnings.append(f"--always-strong {name}: no row is in that group.")
    clusters = int(table.cluster.max()) + 1
    if docket.comparing and table.clusters_inferred and clusters < 0.9 * len(table.ids):
        warnings.append(
            f"The {len(table.ids):,} rows hold {clusters:,} different questions, and the interval allows for that. "
            "A `cluster` column says otherwise."
        )
    if settings.margin is not None:
        from jevjudge.routing.margin import out_of_reach

        margin = settings.margin / (2 if table.paired else 1)
        identical = float((table.settled_as == IDENTICAL).sum()) / len(table.ids)
        warning = out_of_reach(
            clusters, margin, settings.confidence, identical=identical, paired=table.paired
        )
        warnings += [warning] if warning else []
    return warnings


def _unseen_groups(dockets: Sequence[Docket], policy: Policy) -> list[str]:
    unseen: dict[str, int] = {}
    seen: dict[str, None] = {}
    for docket in dockets:
        table, frozen = docket.table, policy.for_rubric(docket.table.rubric.name)
        seen |= dict.fromkeys(name or "no group" for name in frozen.groups)
        names, counts = (None, *table.group_names), np.bincount(table.group[~table.settled] + 1).tolist()
        unseen |= {
            name or "no group": count
            for name, count in zip(names, counts, strict=False)
            if count and not frozen.bar_for(name)
        }
    if not unseen:
        return []
    return [
        f"{sum(unseen.values()):,} items all go to the strong judge, since calibration never saw their group: "
        f"{_some_of(unseen)}. It saw {_some_of(seen)}."
    ]


def _some_of(names: Collection[str]) -> str:
    more = len(names) - _GROUPS_NAMED
    return ", ".join(list(names)[:_GROUPS_NAMED]) + f" and {more:,} more" * (more > 0)


def _fingerprint(command: str, dockets: Sequence[Docket], settings: Settings, policy: Policy | None) -> str:
    """Names the run by what decides its calls: not by where it writes, its cap, its pace or its tier."""
    deciding = {
        name: getattr(settings, name) for name in (*ROUTING_MODES, "audit", "confidence", "always_strong")
    }
    deciding |= {"policy": policy and policy.to_dict(), "tolerance": settings.allowed_share}
    if settings.stop_early:
        deciding |= {"gate": settings.gate, "gate_margin": settings.gate_margin}
    return xxh3_64_hexdigest(orjson.dumps([command, deciding, [docket.salt.hex() for docket in dockets]]))


def _remember(session: Session, dockets: Sequence[Docket], summary: dict[str, Any]) -> list[dict[str, Any]]:
    """Keep this run's lessons and result, and give the results of earlier runs on the same rubrics."""
    ledger = session.ledger
    if ledger is None or not summary["complete"]:
        return []
    for docket in dockets:
        if docket.routed and docket.routed.lesson and docket.panel.strong and docket.panel.strong.stored:
            context = lesson_context(docket.table, docket.panel)
            memory.keep_lesson(ledger, context, docket.salt, docket.routed.lesson)
    series = [docket.table.rubric.digest for docket in dockets]
    kept = ("created", "items", "win_rate", "difference", "pass_rate", "accuracy", "decision", "cost_usd")
    result = {name: summary.get(name) for name in kept} | {"series": series}
    memory.keep_result(ledger, session.run, orjson.dumps(result))
    earlier = map(orjson.loads, memory.earlier_results(ledger, session.run, session.command))
    return [result for result in earlier if result.pop("series") == series]

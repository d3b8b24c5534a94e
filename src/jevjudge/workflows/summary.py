"""The contents of summary.json."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from jevjudge.core.dataset import Dataset
from jevjudge.engine.health import Outage
from jevjudge.engine.lane import CapReached
from jevjudge.engine.session import Session
from jevjudge.engine.verdict_watch import NoVerdicts
from jevjudge.judges.base import Judge
from jevjudge.routing.columns import UNANSWERED
from jevjudge.workflows.docket import Docket
from jevjudge.workflows.dry_run import total
from jevjudge.workflows.findings import Findings
from jevjudge.workflows.human_labels import unit_name
from jevjudge.workflows.inquiry import few_enough_to_give_up
from jevjudge.workflows.pricing import quote

FORMAT = 1
_GATE_EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 4}
_CALLS_PRICED = 200


def summarise(
    session: Session, dataset: Dataset, dockets: Sequence[Docket], stopped: str | None, warnings: list[str]
) -> dict[str, Any]:
    settings = session.settings
    findings = [Findings(docket) for docket in dockets]
    by_rubric = {each.docket.table.rubric.name: each.to_dict(settings) for each in findings}
    found = next(iter(by_rubric.values())) if len(dockets) == 1 else _over_rubrics(by_rubric)
    complete = all(each.complete for each in findings)
    notes = list(warnings)
    cautions: list[str] = []
    for each, part in zip(findings, by_rubric.values(), strict=True):
        docket = each.docket
        prefix = f"{docket.table.rubric.name}: " * (len(dockets) > 1)
        notes += [accuracy.sentence for accuracy in docket.accuracies.values()]
        notes += [prefix + note for note in (docket.routed.notes if docket.routed else ())]
        checked = part.get("corrected", part["guarantee"] is not None)
        cautions += filter(None, [each.near_chance(corrected=checked)])
        cautions += docket.suspect.notes if docket.suspect and docket.suspect.is_serious else []
    for judge, lane in session.lanes.items():
        if earlier := sorted(lane.books.replaced - {lane.books.version}):
            change = f"{judge.spec.name} changed from {', '.join(earlier)} to {lane.books.version}"
            notes += [f"{change}, so the earlier version's replies were not used."] * complete
    summary = {
        "format": FORMAT,
        "complete": complete,
        "items": len(dataset.items),
        "routes": found["routes"],
        **_accounts(session, dockets),
        "gate": None,
        **found,
        "stopped": None if complete else _why_stopped(session, dockets, stopped),
        "cautions": list(dict.fromkeys(cautions)),
        "notes": [note for note in dict.fromkeys(notes) if note not in cautions],
        "command": session.command,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "fingerprint": session.fingerprint,
        "sources": dataset.sources,
        "seed": settings.seed,
        "confidence": settings.confidence,
        "rubrics": [docket.table.rubric.to_dict() for docket in dockets],
    }
    if settings.gate and not complete:
        summary["gate"] = {"name": settings.gate, "status": "undecided", "why": "The run is incomplete."}
    return summary | {"exit_code": _exit_code(summary)}


def _exit_code(summary: dict[str, Any]) -> int:
    if not summary["complete"]:
        return 3
    if summary["gate"]:
        return _GATE_EXIT_CODES[summary["gate"]["status"]]
    routes = summary["routes"]
    nothing_compared = (
        "win_rate" in summary and summary["decision"] and not summary.get("by_rubric", summary["win_rate"])
    )
    return 4 if routes["failed"] > sum(routes.values()) / 2 or nothing_compared else 0


def _why_stopped(session: Session, dockets: Sequence[Docket], stopped: str | None) -> str:
    """The reason, and what to do about it."""
    if isinstance(session.stop, CapReached):
        return f"{session.stop}. Raise --max-cost to go on from here."
    if isinstance(session.stop, NoVerdicts):
        return f"{session.stop}."
    lost = [
        (unit_name(docket.table, unit), cause)
        for docket in dockets
        for opinions in (docket.cheap, docket.strong)
        for (unit, _), (failure, cause) in opinions.failures.items()
        if failure == "transport"
    ]
    ids = list(dict.fromkeys(name for name, _ in lost))
    if not lost and not stopped:
        waiting = sum(int((docket.asked & (docket.human == UNANSWERED)).sum()) for docket in dockets)
        return f"{waiting:,} items wait for a person's label. Run jevjudge review, then this command with --labels."
    causes = ", ".join(cause for cause, _ in Counter(cause for _, cause in lost).most_common(3))
    why = f"{(stopped or f'{len(lost):,} requests went unanswered ({causes})').rstrip('.')}. The same command resumes."
    if 0 < len(ids) <= few_enough_to_give_up(dockets[0].table) and isinstance(session.stop, Outage | None):
        why += f" If these items are the trouble ({', '.join(ids[:5])}), --give-up finishes without their replies."
    return why


def _over_rubrics(by_rubric: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Counts add up. New is better only if it is so on every rubric, and a gate passes only if each does."""
    parts = list(by_rubric.values())

    def added(counts: list[dict[str, int]]) -> dict[str, int]:
        return {name: sum(each.get(name, 0) for each in counts) for each in counts for name in each}

    decisions = {part["decision"] for part in parts}
    gates = [(name, part["gate"]) for name, part in by_rubric.items() if part.get("gate")]
    worst = min(gates, key=lambda pair: ("fail", "undecided", "pass").index(pair[1]["status"]), default=None)
    guarantees = [part["guarantee"] for part in parts]
    return {
        "routes": added([part["routes"] for part in parts]),
        "guarantee": guarantees[0] if all(each == guarantees[0] for each in guarantees) else None,
        "accuracy": None,
        "win_rate": None,
        "decision": "worse"
        if "worse" in decisions
        else decisions.pop()
        if len(decisions) == 1
        else "inconclusive",
        "groups": {},
        "gate": worst and worst[1] | {"why": f"{worst[0]}: {worst[1]['why']}"},
        "failures": {
            role: added([part["failures"][role] for part in parts]) for role in parts[0]["failures"]
        },
        "by_rubric": by_rubric,
    }


def _accounts(session: Session, dockets: Sequence[Docket]) -> dict[str, Any]:
    seated: dict[str, list[Judge]] = {
        "cheap": list(dict.fromkeys(docket.panel.cheap for docket in dockets)),
        "strong": list(dict.fromkeys(docket.panel.strong for docket in dockets if docket.panel.strong)),
    }
    books = {role: [session.lanes[judge].books for judge in judges] for role, judges in seated.items()}
    meters = {role: [each.meter for each in kept] for role, kept in books.items()}
    cost = {role: total(meter.cost for meter in metered) for role, metered in meters.items()}
    judges: dict[str, Any] = {
        role: {
            "name": ", ".join(judge.spec.name for judge in judges),
            "version": ", ".join(each.version for each in books[role] if each.version) or None,
        }
        if judges
        else None
        for role, judges in seated.items()
    }
    return {
        "calls": {
            role: {
                name: sum(getattr(meter, name) for meter in metered) for name in ("made", "reused", "invalid")
            }
            for role, metered in meters.items()
        },
        "cost_usd": cost
        | {
            "total": total(cost.values()),
            "strong_only": total(_strong_only(session, docket) for docket in dockets),
            "unconfirmed": total(meter.unconfirmed for metered in meters.values() for meter in metered),
            "with_reused": total(_as_bought(docket) for docket in dockets),
        },
        "errors": {
            role: dict(sum((meter.errors for meter in metered), Counter()))
            for role, metered in meters.items()
        },
        "judges": judges | ({"strong": {"name": "human", "version": None}} if dockets[0].panel.human else {}),
    }


def _as_bought(docket: Docket) -> float | None:
    cost = float(docket.unit_cost().sum())
    return None if np.isnan(cost) else cost


def _strong_only(session: Session, docket: Docket) -> float | None:
    """Scaled up from the answers bought, each standing for as many units as its chance of being asked says."""
    inquiry = docket.strong_inquiry
    if inquiry is None:
        return None
    cost = docket.strong_columns().cost
    priced = ~np.isnan(cost) & (cost > 0)
    if not priced.any():
        return quote(session, inquiry, use_ledger=False, sampled=_CALLS_PRICED).likely
    weights = 1 / np.maximum(docket.routed.chance[priced], 1e-9) if docket.routed else None
    return float(np.average(cost[priced], weights=weights)) * len(inquiry.units())

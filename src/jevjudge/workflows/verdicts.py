"""The rows of verdicts.jsonl."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jevjudge.core.request import TIE
from jevjudge.routing.columns import UNANSWERED
from jevjudge.workflows.docket import ROUTES, Docket
from jevjudge.workflows.findings import Findings
from jevjudge.workflows.opinions import Opinions
from jevjudge.workflows.table import ORDERS

type Row = dict[str, Any]
AWAITING_REVIEW = "awaiting review"
_CHUNK = 2048


def verdict_rows(dockets: Sequence[Docket]) -> Iterator[Row]:
    """A row for each item in input order, and for each rubric where there are several."""
    for rows in zip(*(_rows(docket, named=len(dockets) > 1) for docket in dockets), strict=True):
        yield from rows


def _rows(docket: Docket, *, named: bool) -> Iterator[Row]:
    findings, table = Findings(docket), docket.table
    units = _units(findings)
    group_names = (*table.group_names, None)
    columns = zip(table.ids, table.gold, findings.group.tolist(), strict=True)
    for number, (item_id, gold, group) in enumerate(columns):
        row: Row = {"id": item_id, "rubric": table.rubric.name} if named else {"id": item_id}
        if table.paired:
            old, new = next(units), next(units)
            if new["route"] == "identical":
                new = old | {"route": "identical"}
            row |= {
                "verdict": _label(findings.labels, int(findings.verdict[number])),
                "route": ROUTES[findings.route[number]],
                "confidence": min((s["confidence"] for s in (old, new) if s["confidence"]), default=None),
                "old": old,
                "new": new,
            }
        else:
            row |= next(units)
            if gold is not None:
                row["gold"] = findings.labels[table.numbers[gold]] if gold in table.numbers else gold
        row["group"] = group_names[group]
        yield row


def _units(findings: Findings) -> Iterator[Row]:
    docket, labels = findings.docket, findings.unit_labels
    size = len(docket.table)
    cheap = docket.cheap.combined()
    forced = docket.batch.forced if docket.batch else np.zeros(size, bool)
    chance = docket.routed.chance if docket.routed and findings.complete else np.full(size, np.nan)
    columns = (findings.unit_verdict, findings.unit_route, findings.labelled, chance, forced)
    columns += (cheap.verdict, cheap.confidence, cheap.probabilities, docket.unit_cost())  # type: ignore[assignment]
    for start in range(0, size, _CHUNK):
        part = slice(start, start + _CHUNK)
        said = zip(_said(docket.cheap, part, labels), _said(docket.strong, part, labels), strict=True)
        values = zip(*(column[part].tolist() for column in columns), strict=True)
        for unit, ((orders, strong), value) in enumerate(zip(said, values, strict=True), start):
            (
                verdict,
                route,
                labelled,
                asked_chance,
                is_forced,
                cheap_verdict,
                confidence,
                probabilities,
                cost,
            ) = value
            sure = not math.isnan(confidence)
            row: Row = {
                "verdict": _label(labels, verdict),
                "route": ROUTES[route],
                "confidence": confidence if sure else None,
                "cheap": None,
                "strong": strong[0] if strong else None,
                "cost_usd": None if math.isnan(cost) else round(cost, 10),
            }
            if orders:
                row["cheap"] = {
                    "verdict": _label(labels, cheap_verdict),
                    "confidence": row["confidence"],
                    "probabilities": _named(labels, probabilities) if sure else None,
                    "orders": orders,
                }
            if not math.isnan(asked_chance) and (orders or strong):
                row["chance"] = round(asked_chance, 6)
            if is_forced:
                row["forced"] = True
            if labelled:
                row["labelled"] = True
            if docket.queued[unit]:
                row["from_queue"] = True
            if verdict < 0 and ROUTES[route] != "identical":
                row["cause"] = _cause(docket, unit, strong or orders)
            yield row


def _said(opinions: Opinions, part: slice, labels: Sequence[str]) -> Iterator[list[Row]]:
    """For each unit, what the judge said in each order that it was asked."""
    two_orders = opinions.table.two_orders
    columns = (opinions.verdict[part].tolist(), opinions.probabilities[part].tolist())
    for unit, (verdicts, probabilities) in enumerate(zip(*columns, strict=True), part.start):
        answers = []
        for slot, verdict in enumerate(verdicts):
            if verdict == UNANSWERED and (unit, slot) not in opinions.failures:
                continue
            answer: Row = {
                "order": ORDERS[slot] if two_orders else None,
                "verdict": _label(labels, verdict),
                "probabilities": _named(labels, probabilities[slot]) if any(probabilities[slot]) else None,
            }
            if verdict < 0:
                answer["cause"] = opinions.failures[unit, slot][1]
            if opinions.reasons and (unit, slot) in opinions.reasons:
                answer["reason"] = opinions.reasons[unit, slot]
            answers.append(answer)
        yield answers


def _cause(docket: Docket, unit: int, answers: list[Row]) -> str:
    if docket.panel.human and docket.asked[unit]:
        return AWAITING_REVIEW if docket.human[unit] == UNANSWERED else "a person could not tell"
    causes = (answer["cause"] for answer in answers if "cause" in answer)
    passed_over = docket.routed is not None and not docket.asked[unit]
    otherwise = "not drawn for the strong judge" if passed_over else "the run is incomplete"
    return docket.table.causes.get(unit) or next(causes, otherwise)


def _label(labels: Sequence[str], number: int) -> str | None:
    return labels[number] if number >= 0 else None


def _named(labels: Sequence[str], probabilities: list[float]) -> dict[str, float]:
    named = dict(zip(labels, probabilities, strict=True))
    if not named.get(TIE, True):
        del named[TIE]
    return named

"""Both judges on a sample, then the thresholds that the evidence supports."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import orjson
from xxhash import xxh3_64_hexdigest

from jevjudge.core.errors import UsageError
from jevjudge.core.policy import NO_GROUP, NOT_FOR_CALIBRATE, Bar, BoundJudge, Policy, Promise, RubricPolicy
from jevjudge.core.progress import Progress
from jevjudge.core.request import TIE
from jevjudge.core.settings import Settings
from jevjudge.engine.session import Session
from jevjudge.inputs import Label, read_items
from jevjudge.judges.base import Judge
from jevjudge.routing.calibration import Terms, to_label
from jevjudge.routing.columns import Batch, Ints, Routed, Rule
from jevjudge.routing.draws import uniforms
from jevjudge.routing.threshold import ThresholdRule
from jevjudge.routing.trial import Trial
from jevjudge.workflows.calibrate_figures import calibration_figures
from jevjudge.workflows.calibrate_panels import candidate_panels
from jevjudge.workflows.calibrate_record import Record
from jevjudge.workflows.calibrate_sample import Sample, take_sample
from jevjudge.workflows.cascade import run_cascade
from jevjudge.workflows.compare import read_versions
from jevjudge.workflows.docket import Docket
from jevjudge.workflows.dry_run import price_run, total
from jevjudge.workflows.human_labels import unit_digest, unit_name
from jevjudge.workflows.inquiry import one_order
from jevjudge.workflows.panel import named_rubrics, needs_text
from jevjudge.workflows.preview import preview
from jevjudge.workflows.run import Run, check_dockets
from jevjudge.workflows.summary import summarise
from jevjudge.workflows.table import Table

__all__ = ["Calibration", "Terms", "calibrate"]


@dataclass
class Calibration(Run):
    """A dry or incomplete run has no policy."""

    policy: Policy | None = None
    records: list[Record] = field(default_factory=list)
    to_label: list[dict[str, Any]] = field(default_factory=list)
    given_labels: dict[str, Label] = field(default_factory=dict)


async def calibrate(
    data: Any, new: Any, settings: Settings, terms: Terms, progress: Progress, *, size: int, comparing: bool
) -> Calibration:
    """`settings.strong` is one judge or a list of candidates."""
    # What jevjudge.toml sets for these is meant for compare.
    settings = replace(settings, **{name: getattr(Settings, name) for name in NOT_FOR_CALIBRATE})
    named = list(settings.strong) if isinstance(settings.strong, list | tuple) else [settings.strong]
    text = needs_text([settings.cheap, *named])
    if comparing:
        dataset = read_versions(data, new, settings, text=text)
    else:
        dataset = read_items(data, settings, named_rubrics(settings), needs_text=text)
    if len(named) > 1 and (terms.rule != "certified" or len(dataset.rubrics) > 1):
        raise UsageError("a choice among strong judges takes one rubric and --rule certified")
    seats = candidate_panels(settings, named, dataset.rubrics)
    judges = [judge for panels in seats for panel in panels for judge in panel.judges]
    replayed = any(judge.replays for judge in judges)
    sample = take_sample(dataset, settings, terms, size, comparing=comparing, replayed=replayed)

    settings = replace(settings, always_strong=())
    tables = [Table(sample.dataset.items, rubric, replayed=replayed) for rubric in dataset.rubrics]
    candidates = [
        [Docket(table, panel, settings, comparing=False) for table, panel in zip(tables, panels, strict=True)]
        for panels in seats
    ]
    for dockets in candidates:
        for docket in dockets:
            docket.strong_orders = one_order(
                _strong(docket), docket.table, settings.seed, comparing=comparing
            )
        check_dockets(dockets, settings, None)
    for note in [] if settings.dry_run else sample.warnings:
        progress.note(note)

    salts = [docket.salt.hex() for dockets in candidates for docket in dockets]
    fingerprint = xxh3_64_hexdigest(orjson.dumps(["calibrate", salts]))
    async with Session(
        judges, settings, command="calibrate", fingerprint=fingerprint, progress=progress
    ) as session:
        if settings.dry_run:
            shown = preview(dataset.columns, tables) | {"notes": sample.dataset.notes}
            return Calibration(_price(session, candidates) | shown, sample.dataset)
        for dockets in candidates:
            for docket, heard in zip(dockets, candidates[0], strict=True):
                docket.cheap = heard.cheap
            stopped = await run_cascade(session, dockets, _ask_all)
            if stopped or not all(docket.routed for docket in dockets):
                return Calibration(_summary(session, sample, dockets, stopped), sample.dataset, dockets)
        return _conclude(session, sample, candidates, terms)


def _ask_all(session: Session, docket: Docket, batch: Batch) -> Rule:
    return ThresholdRule(batch, bar=np.inf, audit=0)


def _strong(docket: Docket) -> Judge:
    assert docket.panel.strong is not None
    return docket.panel.strong


def _price(session: Session, candidates: list[list[Docket]]) -> dict[str, Any]:
    """Every item goes to every strong judge, so the range of an ordinary dry run closes."""
    priced, *rivals = (price_run(session, dockets) for dockets in candidates)
    cost, calls = priced["cost_usd"], priced["calls"]["strong"]
    for rival in rivals:
        calls |= {name: count + rival["calls"]["strong"][name] for name, count in calls.items()}
        cost["high"] = total([cost["high"], rival["cost_usd"]["strong_only"]])
        cost["worst"] = total([cost["worst"], rival["cost_usd"]["worst"]])
    cost["low"] = cost["high"]
    return priced


def _conclude(session: Session, sample: Sample, candidates: list[list[Docket]], terms: Terms) -> Calibration:
    by_rubric = list(zip(*candidates, strict=True))
    records = [
        _record(dockets, labels, terms, session.settings.seed, named=len(by_rubric) > 1)
        for dockets, labels in zip(by_rubric, sample.labels, strict=True)
    ]
    dockets = candidates[records[0].chosen().candidate]
    names = [_strong(each[0]).spec.name for each in candidates]
    figures = [
        calibration_figures(r, names, d.table.group_names) for r, d in zip(records, dockets, strict=True)
    ]
    policy = Policy(
        **{name: value for name, value in asdict(terms).items() if name != "by_group"},
        cheap=_bound(session, dockets[0].panel.cheap),
        strong=_bound(session, _strong(dockets[0])),
        rubrics={
            docket.table.rubric.name: _frozen(docket, record, found["promise"], sample.skipped_groups)
            for docket, record, found in zip(dockets, records, figures, strict=True)
        },
        yardstick=None if dockets is candidates[0] else names[0],
    )
    for docket in dockets:
        _route_by(policy, docket)
    summary = _summary(session, sample, dockets, None)
    for docket, found in zip(dockets, figures, strict=True):
        part = summary["by_rubric"][docket.table.rubric.name] if len(dockets) > 1 else summary
        part["calibration"] = found | {"clustered": sample.clustered, "per_answer": sample.sided}
    if sample.from_gold:
        summary["notes"].append(f"The rows' own gold served as {sample.from_gold:,} labels.")
    return Calibration(
        summary, sample.dataset, dockets, policy, records, _queue(records, dockets), sample.given
    )


def _record(dockets: Sequence[Docket], labels: Ints, terms: Terms, seed: int, *, named: bool) -> Record:
    """`dockets` holds one rubric's, one for each candidate."""
    table, batch = dockets[0].table, dockets[0].batch
    assert batch is not None
    answers = [docket.strong_columns() for docket in dockets]
    trial = Trial(
        confidence=np.where(batch.forced, np.nan, batch.confidence),
        group=table.group,
        cheap=batch.verdict,
        strong=np.stack([strong.verdict for strong in answers]),
        label=labels,
        tie=table.numbers[TIE] if table.rubric.is_pairwise else None,
        coin=uniforms(table.key, seed.to_bytes(8), "half credit") < 0.5,
    )
    rows = np.flatnonzero(~batch.settled)
    if not len(rows):
        raise UsageError(f"no item needs a judge under the rubric {table.rubric.name}")
    prices = [strong.cost[~np.isnan(strong.cost)] for strong in answers]
    costs = [float(known.mean()) if len(known) else None for known in prices]
    names = [unit_name(table, unit, with_rubric=named) for unit in rows.tolist()]
    return Record(terms, trial.take(rows), names, table.labels, costs)


def _bound(session: Session, judge: Judge) -> BoundJudge:
    return BoundJudge(judge.spec.name, session.lanes[judge].books.version, judge.spec.effort)


def _frozen(
    docket: Docket, record: Record, promise: Promise | None, skipped_groups: list[str]
) -> RubricPolicy:
    rubric, names = docket.table.rubric, (*docket.table.group_names, NO_GROUP)
    bars = {stratum.group: stratum.bar for stratum in record.chosen().strata}
    return RubricPolicy(
        digest=rubric.digest,
        ties=rubric.is_pairwise and TIE in rubric.labels,
        orders=int(docket.cheap_orders.wanted.sum(axis=1).max()),
        promise=promise,
        overall=bars.get(None),
        groups={names[group]: bars.get(group) for group in np.unique(record.trial.group).tolist()}
        | dict.fromkeys(skipped_groups, Bar(None, 0, 0)),
    )


def _route_by(policy: Policy, docket: Docket) -> None:
    """Have the verdicts and routes show what the policy does to these items."""
    batch, name = docket.batch, docket.table.rubric.name
    assert batch is not None
    bars = np.array([policy.bar(name, group) for group in (*batch.group_names, None)])
    docket.asked &= batch.forced | ~(batch.confidence >= bars[batch.group])
    nothing = np.zeros(len(batch), bool)
    docket.routed = Routed(nothing, np.ones(len(batch)), policy.guarantee(name), details={"rule": "policy"})


def _summary(session: Session, sample: Sample, dockets: list[Docket], stopped: str | None) -> dict[str, Any]:
    """The usual summary, with the calls to the candidates that were not chosen in its accounts."""
    summary = summarise(session, sample.dataset, dockets, stopped, sample.dataset.notes)
    calls, cost = summary["calls"]["strong"], summary["cost_usd"]
    for rival in session.lanes.keys() - {judge for docket in dockets for judge in docket.panel.judges}:
        meter = session.lanes[rival].books.meter
        calls |= {name: count + getattr(meter, name) for name, count in calls.items()}
        cost |= {name: total([cost[name], meter.cost]) for name in ("strong", "total")}
    return summary


def _queue(records: list[Record], dockets: list[Docket]) -> list[dict[str, Any]]:
    """The rubrics take turns."""
    turns = []
    for record, docket in zip(records, dockets, strict=True):
        table = docket.table
        assert docket.batch is not None
        units = np.flatnonzero(~docket.batch.settled)[to_label(record.trial, record.terms)]
        for turn, unit in enumerate(units.tolist()):
            name = table.ids[unit] if len(dockets) == 1 else unit_name(table, unit, with_rubric=True)
            turns.append((turn, Label(None, unit_digest(table, unit), queued=True).row(name)))
    return [row for _, row in sorted(turns, key=lambda pair: pair[0])]

"""A whole study: check and price everything, ask each judge in turn, then work out the figures."""

from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import orjson
from xxhash import xxh3_64_hexdigest

from jevjudge.core.errors import UsageError
from jevjudge.core.progress import Progress
from jevjudge.core.settings import Settings
from jevjudge.engine.session import Session
from jevjudge.engine.versions import StaleReplies
from jevjudge.workflows.dry_run import total
from jevjudge.workflows.preview import preview
from jevjudge.workflows.pricing import check_ready
from jevjudge.workflows.study.cohort import Gatherer
from jevjudge.workflows.study.columns import Figures
from jevjudge.workflows.study.design import Design
from jevjudge.workflows.study.entrants import Entrants
from jevjudge.workflows.study.errands import ACCURACY, Errand, Errands
from jevjudge.workflows.study.findings import across_sets, awaited, set_result
from jevjudge.workflows.study.human_labels import HumanLabels
from jevjudge.workflows.study.manifest import Manifest
from jevjudge.workflows.study.pricing import price, price_sentence
from jevjudge.workflows.study.result import FORMAT, Study


async def study(design: Design, settings: Settings, progress: Progress) -> Study:
    entrants, manifest = Entrants(design, settings), Manifest(design.manifest)
    labels = HumanLabels(settings.labels)
    gatherer = Gatherer(settings, manifest, labels, entrants.reads_text, entrants.replays)
    plans = {one.name: Errands(gatherer.gather(one)) for one in design.sets}
    by_set = {
        name: {
            judge.spec.name: plan.of(judge)
            for judge in entrants.judges_for(plan.cohort.design, plan.cohort.table.rubric)
        }
        for name, plan in plans.items()
    }
    by_judge: dict[str, list[Errand]] = defaultdict(list)
    for errands in by_set.values():
        for name, own in errands.items():
            by_judge[name] += own
    everything = [errand for own in by_judge.values() for errand in own]
    for errand in everything:
        check_ready(errand.inquiry, settings)
    notes = list(dict.fromkeys(labels.notes() + [note for plan in plans.values() for note in plan.notes()]))
    for note in notes:
        progress.note(note)

    judges = [errand.inquiry.judge for errand in everything]
    fingerprint = _fingerprint(everything)
    async with Session(
        judges, settings, command="study", fingerprint=fingerprint, progress=progress
    ) as session:
        heading = {
            "format": FORMAT,
            "command": "study",
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seed": settings.seed,
            "confidence": settings.confidence,
            "tolerance": settings.allowed_share,
            "sources": [source for plan in plans.values() for source in plan.cohort.sources],
            "notes": notes,
        }
        quoted = price(session, by_judge)
        if settings.dry_run:
            cohorts = [plan.cohort for plan in plans.values()]
            columns = {name: found for cohort in cohorts for name, found in cohort.columns.items()}
            return Study(
                heading
                | preview(columns, [cohort.table for cohort in cohorts])
                | {
                    "dry_run": True,
                    "complete": False,
                    "exit_code": 0,
                    "headline": "Dry run, with no call made",
                    "price": quoted,
                }
            )
        _approve(quoted, design, settings, progress)
        manifest.freeze()
        for own in by_judge.values():
            notes += await _hear(session, own)
        accounts = _accounts(session, by_judge)

    results = {
        name: set_result(
            plan, by_set[name], entrants.roles, labels.on_gold, settings, paper_gate=design.paper_gate
        )
        for name, plan in plans.items()
    }
    figures = heading | accounts | (across_sets(results, by_judge) if design.is_file else results[""].figures)
    heading |= {name: accounts[name] for name in ("complete", "stopped")}
    for name, result in results.items():
        results[name] = replace(result, figures=heading | {"notes": plans[name].notes()} | result.figures)
    return Study(figures, results, manifest.to_dict())


def _fingerprint(errands: list[Errand]) -> str:
    """Names the study by its judges and items. Adding a probe goes on under the same cap."""
    asked = [
        (errand.inquiry.judge.spec.name, table.rubric.digest, xxh3_64_hexdigest(np.sort(table.key).tobytes()))
        for errand in errands
        if errand.purpose == ACCURACY
        for table in [errand.opinions.table]
    ]
    return xxh3_64_hexdigest(orjson.dumps(["study", sorted(asked)]))


def _approve(quoted: Figures, design: Design, settings: Settings, progress: Progress) -> None:
    """A design file's judges are not on the command line, so it may not spend without a cap."""
    if (
        design.is_file
        and settings.max_cost is None
        and any(q["worst_usd"] for q in quoted["by_judge"].values())
    ):
        raise UsageError(f"{price_sentence(quoted)} To run a design file that costs money, give --max-cost")
    if quoted["calls"]:
        progress.note(price_sentence(quoted))


async def _hear(session: Session, errands: list[Errand]) -> list[str]:
    """Run one judge's errands, again if what they reused proves to be from a version now replaced."""
    notes = []
    lanes = [session.lanes[judge] for judge in dict.fromkeys(errand.inquiry.judge for errand in errands)]
    while True:
        for errand in errands:
            await errand.inquiry.run(session, title=f"{errand.inquiry.judge.spec.name}, {errand.purpose}")
        stale = [lane for lane in lanes if isinstance(lane.stop, StaleReplies)]
        if not stale:
            break
        for lane in stale:
            notes.append(f"{lane.stop} since an earlier run, so its stored replies were not used.")
            session.progress.note(notes[-1])
            lane.restart()
        for errand in errands:
            errand.forget()
    # The next judge may need the memory that this one's weights take.
    if lanes[0].judge.spec.provider == "local":
        await lanes[0].judge.close()
    return notes


def _accounts(session: Session, errands: dict[str, list[Errand]]) -> Figures:
    calls: dict[str, Figures] = {}
    for name, own in errands.items():
        books = [session.lanes[judge].books for judge in dict.fromkeys(e.inquiry.judge for e in own)]
        calls[name] = {
            "version": books[0].version,
            "made": sum(one.meter.made for one in books),
            "reused": sum(one.meter.reused for one in books),
            "failed_attempts": sum(one.meter.errors.total() for one in books),
            "awaited": sum(map(awaited, own)),
        }
    waiting = sum(account["awaited"] for account in calls.values())
    paid = [lane.books.meter.cost for judge, lane in session.lanes.items() if not judge.replays]
    return {
        "complete": not waiting,
        "stopped": str(session.stop or f"{waiting:,} calls have no answer yet") if waiting else None,
        "exit_code": 3 if waiting else 0,
        "calls": calls,
        "cost_usd": total(paid),
    }

"""What a run's folder asks people to label."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import orjson
from xxhash import xxh3_128_hexdigest

from jevjudge.api.review_log import UNSURE
from jevjudge.core.documents import read_document
from jevjudge.core.errors import InputError
from jevjudge.core.item import SIDES, Item, one_side
from jevjudge.core.rubric import Rubric
from jevjudge.core.spool import Spool
from jevjudge.outputs.calibration import TO_LABEL, read_evidence
from jevjudge.outputs.run_folder import STUDY_FILE, RunFolder
from jevjudge.workflows.calibrate_record import Record
from jevjudge.workflows.calibrate_sample import OWN_SYSTEM
from jevjudge.workflows.human_labels import VERSIONS
from jevjudge.workflows.label_digest import text_digest
from jevjudge.workflows.review import Label, read_rows
from jevjudge.workflows.verdicts import AWAITING_REVIEW

type Kind = Literal["calibration", "verdicts", "adjudication"]


@dataclass(frozen=True)
class Entry:
    """One thing to label. `id` is what `--labels` knows it by."""

    id: str | int
    key: str
    rubric: Rubric
    row: int
    digest: str | None


@dataclass
class Queue:
    """A folder's items to label, with their text on disk.

    Attributes:
        entries: By key: what is asked for, and what earlier rounds in this folder asked for.
        asked: The keys to label now, the most useful first where that is known.
        earlier: The labels that the run was given, by id.
        comparing: Labels read old and new.
    """

    kind: Kind
    entries: dict[str, Entry] = field(default_factory=dict)
    asked: list[str] = field(default_factory=list)
    earlier: dict[str, Label] = field(default_factory=dict)
    trials: dict[str, Record] = field(default_factory=dict)
    comparing: bool = False
    items: Spool = field(default_factory=Spool)


def read_queue(path: Path, rated_before: Iterable[str]) -> Queue:
    """`rated_before` holds the ids in the folder's log."""
    folder = RunFolder(path)
    summary = read_document(path / STUDY_FILE) if (path / STUDY_FILE).exists() else folder.summary
    rubrics = [Rubric.from_dict(contents) for contents in summary["rubrics"]]
    if summary["command"] == "study":
        if not (path / TO_LABEL).exists():
            raise InputError(
                f"{path}: this study drew no items to adjudicate; that takes two judges and gold"
            )
        queue, wanted = Queue("adjudication"), _listed(path)
    elif summary["command"] == "calibrate":
        if not summary["complete"]:
            raise InputError(f"{path}: this calibration is incomplete; run the same calibrate command again")
        earlier, trials = read_evidence(path)
        by_rubric = {rubric.name: trial for rubric, trial in zip(rubrics, trials, strict=False)}
        queue, wanted = Queue("calibration", earlier=earlier, trials=by_rubric), _listed(path)
    else:
        queue = Queue("verdicts", comparing=summary["command"] == "compare")
        wanted = _without_verdict(folder, queue.earlier)

    needed, keys = {*wanted, *rated_before}, {}
    for label_id, item, rubric in _units(folder, rubrics, queue.comparing):
        if (given := queue.earlier.get(str(label_id))) and given.digest is None:
            queue.earlier[str(label_id)] = given._replace(digest=text_digest(item.state, rubric))
        if str(label_id) in needed and not item.unjudgeable:
            digest = text_digest(item.state, rubric)
            if item.meta.get(OWN_SYSTEM):
                item = replace(item, state={k: v for k, v in item.state.items() if k != "system"})
            shown = rubric.select(item.state)
            if not shown:
                raise InputError(f"{path}: item {item.id} has no text, so nobody can label it")
            key = keys[str(label_id)] = xxh3_128_hexdigest(orjson.dumps([str(label_id), rubric.name, shown]))
            queue.entries[key] = Entry(label_id, key, rubric, len(queue.items), digest)
            queue.items.append(item)
    queue.asked = [keys[name] for name in dict.fromkeys(wanted) if name in keys]
    return queue


def _listed(path: Path) -> list[str]:
    return [str(row.get("id")) for _, row in read_rows(path / TO_LABEL) if not row.get("label")]


def _without_verdict(folder: RunFolder, earlier: dict[str, Label]) -> list[str]:
    """The ids that wait for a person or that no judge could decide. Notes those already labelled."""
    wanted = []
    for row in folder.verdicts():
        sides: dict[Any, Any] = {side: row[side] for side in VERSIONS if side in row} or {None: row}
        for side, unit in sides.items():
            name = str(_label_id(row["id"], side, row.get("rubric")))
            queued = "from_queue" in unit
            if unit.get("labelled"):
                earlier[name] = Label(unit["verdict"], queued=queued)
            elif unit.get("cause") == AWAITING_REVIEW or unit["route"] == "failed":
                wanted.append(name)
                if unit.get("cause") == "a person could not tell":
                    earlier[name] = Label(UNSURE, queued=queued)
    return wanted


def _units(
    folder: RunFolder, rubrics: list[Rubric], comparing: bool
) -> Iterator[tuple[str | int, Item, Rubric]]:
    for item in folder.items():
        for rubric in rubrics:
            name = rubric.name if len(rubrics) > 1 else None
            if rubric.is_pairwise or not comparing:
                yield _label_id(item.id, None, name), item, rubric
                continue
            for version, side in zip(VERSIONS, SIDES, strict=True):
                meta = {OWN_SYSTEM: "system" + side in item.state}
                one = replace(item, state=one_side(item.state, side), meta=meta)
                yield _label_id(item.id, version, name), one, rubric


def _label_id(item_id: str | int, version: str | None, rubric: str | None) -> str | int:
    return ":".join(filter(None, (str(item_id), version, rubric))) if version or rubric else item_id

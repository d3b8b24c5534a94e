"""A study's folder. A design's holds one such folder for each set."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from jevjudge.core.errors import UsageError
from jevjudge.core.item import Item
from jevjudge.core.rubric import Rubric
from jevjudge.outputs.calibration import TO_LABEL, write_rows
from jevjudge.outputs.ownership import output_file, remove_output
from jevjudge.outputs.run_folder import ITEMS, STUDY_FILE, SUMMARY, VERDICTS
from jevjudge.workflows.label_digest import text_digest
from jevjudge.workflows.review import Label
from jevjudge.workflows.study.design import Design
from jevjudge.workflows.study.result import SetResult, Study

_MANIFEST = "manifest.json"


def study_files(out: Path, design: Design) -> list[Path]:
    """What a study may write. Refuses a folder that holds another command's run."""
    if out.suffix.lower() == ".csv":
        raise UsageError("a study writes a folder, not a spreadsheet; choose another --out")
    sets = [out / one.name for one in design.sets]
    files = [folder / name for folder in sets for name in (VERDICTS, ITEMS, TO_LABEL)]
    for folder in dict.fromkeys([out, *sets]):
        if (folder / SUMMARY).exists():
            raise UsageError(f"{folder} holds another command's run; choose another --out")
        files += [folder / STUDY_FILE, folder / "report.html"]
    return files if _is_named_manifest(out, design) else [*files, out / _MANIFEST]


def _is_named_manifest(folder: Path, design: Design) -> bool:
    """Whether --manifest names the folder's own, which freezing the sample has then written."""
    return design.manifest is not None and design.manifest.resolve() == (folder / _MANIFEST).resolve()


def write_study(folder: Path, study: Study, design: Design) -> None:
    remove_output(folder / STUDY_FILE)
    for name, result in study.sets.items():
        write_rows(folder / name / VERDICTS, _verdicts(result))
        if result.to_label:
            write_rows(
                folder / name / ITEMS, (_for_review(result.items[row]) for row in sorted(result.to_label))
            )
            write_rows(folder / name / TO_LABEL, _queue(result))
        if name:
            _write_document(folder / name / STUDY_FILE, result.figures)
    if not _is_named_manifest(folder, design):
        _write_document(folder / _MANIFEST, study.manifest)
    _write_document(folder / STUDY_FILE, study.figures)


def _queue(result: SetResult) -> Iterator[dict[str, Any]]:
    rubric = Rubric.from_dict(result.figures["rubrics"][0])
    for row, part in result.to_label.items():
        blank = Label(None, text_digest(result.items[row].state, rubric), queued=True)
        yield blank.row(result.rows.ids[row]) | {"stratum": part}


def _for_review(item: Item) -> dict[str, Any]:
    """What a rater needs. Recordings stay, so that one can rate second."""
    return {"id": item.id, "state": item.state, "labels": item.labels, "judgments": item.judgments}


def _verdicts(result: SetResult) -> Iterator[dict[str, Any]]:
    """For each item and judge, a verdict and a confidence for each order. The base order comes first."""
    rows = result.rows
    labels = dict(enumerate(rows.labels))
    columns = {
        name: (calls.verdict.tolist(), calls.confidence.tolist(), calls.made.sum(axis=1).tolist())
        for name, calls in result.judges.items()
    }
    for row, gold in enumerate(rows.gold.tolist()):
        judges = {
            name: {
                "verdicts": [*map(labels.get, said[row][: made[row]])],
                "confidence": sure[row][: made[row]],
            }
            for name, (said, sure, made) in columns.items()
        }
        described = {"id": rows.ids[row], "group": rows.group[row] or None, "split": str(rows.split[row])}
        yield described | {"gold": labels[gold], "judges": judges}


def _write_document(path: Path, contents: dict[str, Any]) -> None:
    with output_file(path) as file:
        file.write(as_json(contents))


def as_json(contents: dict[str, Any]) -> bytes:
    """With null for NaN."""
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(contents, option=options)

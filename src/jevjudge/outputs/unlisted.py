"""Recognising outputs by their contents, in a folder with no list of what was written.

Release 0.1.0 kept no list, and a copy of a folder may leave the hidden file behind.
"""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from jevjudge.core.text import spreadsheet_safe

_HEAD_SIZE = 1 << 16
_FIRST_COLUMNS = ["id", "verdict", "route", "confidence", "group"]
_QUEUE_KEYS = {"id", "label", "text_digest", "from_queue", "stratum"}


def looks_like_output(path: Path) -> bool:
    recognise = _is_spreadsheet if path.suffix.lower() == ".csv" else _BY_NAME.get(path.name)
    try:
        return recognise is not None and recognise(path)
    except OSError, ValueError, TypeError, AttributeError, csv.Error:
        return False


def _rows(path: Path) -> Iterator[Any]:
    with path.open("rb") as lines:
        yield from map(orjson.loads, lines)


def _document_with(*keys: str) -> Callable[[Path], bool]:
    return lambda path: orjson.loads(path.read_bytes()).keys() >= set(keys)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_SIZE)


def _is_verdicts(path: Path) -> bool:
    of_run, of_study = {"id", "verdict", "route", "confidence"}, {"id", "split", "gold", "judges"}
    return all(row.keys() >= of_run or row.keys() >= of_study for row in _rows(path))


def _is_items(path: Path) -> bool:
    """A run writes its verdicts first, so items with none beside them are someone's input."""
    has_verdicts = path.with_name("verdicts.jsonl").exists()
    return has_verdicts and all(row.keys() >= {"id", "state", "labels", "judgments"} for row in _rows(path))


def _is_blank_queue(path: Path) -> bool:
    return all(
        row.keys() <= _QUEUE_KEYS and row.get("from_queue") and not row.get("label") for row in _rows(path)
    )


def _is_spreadsheet(path: Path) -> bool:
    """Whether each cell still says what the run's verdicts say."""
    beside = path.with_name("verdicts.jsonl")
    verdicts = (
        beside if path.name == "verdicts.csv" and beside.exists() else path.with_suffix("") / beside.name
    )
    with path.open(encoding="utf-8-sig", newline="") as text:
        table = csv.reader(text)
        header = next(table, [])

        def agrees(cells: list[str], row: dict[str, Any]) -> bool:
            return cells == [_cell(row, column) for column in header]

        is_ours = header[: len(_FIRST_COLUMNS)] == _FIRST_COLUMNS and header[-1].endswith("_verdict")
        return is_ours and all(map(agrees, table, _rows(verdicts), strict=True))


def _cell(row: dict[str, Any], column: str) -> str:
    side = column.removesuffix("_verdict")
    value = row.get(column) if side == column else (row.get(side) or {}).get("verdict")
    return "" if value is None else str(spreadsheet_safe(value))


_BY_NAME: dict[str, Callable[[Path], bool]] = {
    "summary.json": _document_with("format", "command", "complete", "exit_code"),
    "study.json": _document_with("format", "command", "complete", "tolerance"),
    "manifest.json": _document_with("format", "sources"),
    "policy.json": _document_with("format", "rule", "cheap", "rubrics"),
    "calibration.json": _document_with("format", "labels", "trials"),
    "verdicts.jsonl": _is_verdicts,
    "items.jsonl": _is_items,
    "to-label.jsonl": _is_blank_queue,
    "report.html": lambda path: " · jevjudge</title>\n<style>".encode() in _head(path),
    "summary.md": lambda path: _head(path).startswith(
        (b"## jevjudge compare: ", b"## jevjudge grade: ", b"## jevjudge calibrate: ")
    ),
    "junit.xml": lambda path: b'?>\n<testsuites name="jevjudge" ' in _head(path),
}

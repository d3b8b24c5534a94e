"""JSON files that wrap their rows in one object."""

from collections import Counter
from collections.abc import Iterable

from jevjudge.core.item import Json
from jevjudge.inputs.formats.tables import IsColumn
from jevjudge.inputs.values import Row, dig, quoted

_ROWS_AT = (
    ("results", "results"),
    ("results", "outputs"),
    ("testRunData", "testCases"),
    *(
        (name,)
        for name in ("results", "samples", "testCases", "test_cases", "goldens", "data", "rows", "items")
    ),
    *(
        (name,)
        for name in (
            "contents",
            "outputs",
            "predictions",
            "generations",
            "inputs",
            "traces",
            "runs",
            "events",
        )
    ),
    ("testRunData", "conversationalTestCases"),
    ("conversationalTestCases",),
)


def wrapped_rows(document: Row, is_column: IsColumn, counts: Counter[str]) -> Iterable[Json] | None:
    """The rows inside an object, or None if the object is itself a row."""
    found = [
        (path, rows)
        for path in _ROWS_AT
        if _is_list_of(dict, rows := dig(document, *path)) and any(map(is_column, rows[0]))
    ]
    if found:
        if "prompt" in document and "response" in document:
            return None
        (first, rows), *others = found
        for path, left_out in others:
            names = quoted(".".join(path)), quoted(".".join(first))
            counts[f"rows under {names[0]}, left out because those under {names[1]} are read"] += len(
                left_out
            )
        return rows
    if _is_list_of(str, document.get("columns")) and _is_list_of(list, document.get("data")):
        return (dict(zip(document["columns"], cells, strict=False)) for cells in document["data"])
    if isinstance(dig(document, "data", "spans"), list):
        return None
    parts = list(document.values())
    if len(parts) > 1 and any(map(is_column, document)) and (rows := _by_column(document)):
        return rows
    if any(is_column(name) and part for name, part in document.items() if name not in _DESCRIBE_A_FILE):
        return None
    if len(tables := [part for part in parts if _is_list_of(dict, part)]) == 1:
        return tables[0]
    if _is_list_of(dict, parts) and any(map(is_column, parts[0])):
        return ({"id": key} | row for key, row in document.items())
    return None


_SETTINGS = (
    "options",
    "sample",
    "samples",
    "seed",
    "run",
    "epoch",
    "trial",
    "repeat",
    "repetition",
    "attempt",
    "request",
)
_DESCRIBE_A_FILE = frozenset(
    {
        "model",
        "version",
        "task",
        "meta",
        "metadata",
        "dataset",
        "id",
        "name",
        "source",
        "tools",
        "functions",
        *_SETTINGS,
    }
)


def _is_list_of(kind: type, value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(part, kind) for part in value)


def _by_column(document: Row) -> list[Row] | None:
    """Rows of `{column: [values]}`, as Ragas takes them, or of pandas' `{column: {index: value}}`."""
    parts = list(document.values())
    if _is_list_of(list, parts) and len(set(map(len, parts))) == 1:
        if any(isinstance(dig(part, 0), dict) for part in parts):
            return None
        return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if _is_list_of(dict, parts) and all(part.keys() == parts[0].keys() for part in parts):
        return [{name: part[index] for name, part in document.items()} for index in parts[0]]
    return None

"""Single values as plain JSON, and the limits that hold for every source."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import orjson

from jevjudge.core.item import Json
from jevjudge.core.text import printable

type Row = dict[str, Json]
type NumberedRows = Iterator[tuple[int, Row]]

MEGABYTE = 1 << 20
MAX_ROW_SIZE = 32 * MEGABYTE
MAX_DOCUMENT_SIZE = 512 * MEGABYTE
MAX_DEPTH = 100
MAX_EMPTY_ROWS = 1_100_000
"""A spreadsheet can export its whole grid of 1,048,576 rows."""
TOO_EMPTY = f"more than the limit of {MAX_EMPTY_ROWS:,} empty lines in a row"
TOO_LARGE = f"the row is larger than the limit of {MAX_ROW_SIZE // MEGABYTE} MB"
TOO_DEEP = f"the row is nested deeper than the limit of {MAX_DEPTH} levels"
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8 (in Excel, as 'CSV UTF-8' or .xlsx)"
INT64_END = 1 << 63

_SURROGATE = re.compile("[\ud800-\udfff]")


class RowError(Exception):
    """The cause of a bad row. Whoever knows the file and the row's number adds them."""


class MissingField(RowError):
    def __init__(self, field: str, side: str = "") -> None:
        super().__init__(f"it has no {field}")
        self.field, self.side = field, side


def plain(value: object, depth: int = 0) -> Json:
    """Any Python, numpy or pandas value as what JSON holds. NaN is null, and half a character is U+FFFD."""
    if isinstance(value, str):
        if len(value) > MAX_ROW_SIZE:
            raise RowError(TOO_LARGE)
        return str.__str__(value) if value.isascii() else _SURROGATE.sub("\ufffd", str.__str__(value))
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if -INT64_END <= value < INT64_END else _digits(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None if math.isnan(value) else str(value)
    if depth >= MAX_DEPTH:
        raise RowError(TOO_DEEP)
    if isinstance(value, Mapping):
        return {plain(str(name)): plain(part, depth + 1) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part, depth + 1) for part in value]
    return _plain_object(value, depth)


def _digits(number: int) -> str:
    try:
        return str(number)
    except ValueError:
        raise RowError("a number has too many digits; give it as text") from None


def _plain_object(value: object, depth: int) -> Json:
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    for method in ("tolist", "model_dump", "to_dict", "as_dict", "dict"):
        if hasattr(value, method):
            return plain(getattr(value, method)(), depth + 1)
    return plain(str(value))


def as_name(value: Json, what: str) -> str | None:
    """An id, group or label as text. Spreadsheets and frames turn 7 into 7.0, so that is turned back."""
    if isinstance(value, str):
        return value.strip() or None
    if value is None:
        return None
    if isinstance(value, list | dict):
        raise RowError(f"{what} must be text or a number, not {quoted(value)}")
    if isinstance(value, float) and value.is_integer():
        if abs(value) > 2**53:
            raise RowError(f"{what} {value} has lost digits; store it as text")
        value = int(value)
    return orjson.dumps(value).decode()


@lru_cache(4096)
def folded(word: str) -> str:
    """What the ways of typing a label or a group have in common. A minus sign is no mere spacing."""
    text = unicodedata.normalize("NFKC", word).strip().casefold()
    return re.sub(r"(?<=\d)\.0+$|\.$|\s+|(?<=[^\W\d])[_-]+(?=[^\W\d])", "", text)


def quoted(value: Json, most: int = 60) -> str:
    """The start of a user's value, fit for a message."""
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return '"' + printable(text[:most]).replace("\n", "\\n") + "..." * (len(text) > most) + '"'


def listed(values: list[Json], most: int = 40) -> str:
    return ", ".join(map(quoted, values[:most])) + " and more" * (len(values) > most)


def dig(value: Json, *path: str | int) -> Json:
    """What lies at a path of names and positions, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(str(step))
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def shared_length(one: Sequence[Json], other: Sequence[Json]) -> int:
    """How far two texts or lists agree from the start."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))

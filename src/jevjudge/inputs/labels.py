"""Labels files: rows of `id` and `label`."""

from typing import Any, NamedTuple

from jevjudge.inputs.names import spelling
from jevjudge.inputs.sources import Source
from jevjudge.inputs.values import Row, RowError, as_name, listed, quoted

_FORMAT = 1
_LABEL_COLUMNS = ("label", "humanlabel", "gold")
_COLUMNS = frozenset({"id", *_LABEL_COLUMNS, "rubric", "rater", "note", "format", "textdigest", "fromqueue"})


class Label(NamedTuple):
    said: str | None
    digest: str | None = None
    """Of the text that was labelled, with its replies in order. A plain file has none."""
    queued: bool = False
    """One of our queues chose the item, so it is no part of a random sample."""

    def row(self, item_id: str | int) -> dict[str, Any]:
        marks = {"text_digest": self.digest, "from_queue": self.queued}
        return {"id": item_id, "label": self.said} | {name: mark for name, mark in marks.items() if mark}


class _ById[T](dict[str, T]):
    """Labels by id as it was written. A frame or a spreadsheet may have written the id 7 as 7.0."""

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or any(map(super().__contains__, _respellings(str(name))))

    def __missing__(self, name: str) -> T:
        for other in filter(super().__contains__, _respellings(name)):
            return self[other]
        raise KeyError(name)


def _respellings(name: str) -> tuple[str, ...]:
    whole = name.removesuffix(".0")
    return (whole, f"{whole}.0") if whole.removeprefix("-").isdecimal() else ()


def read_labels(source: Any, rubric: str | None = None) -> dict[str, str]:
    """`read_marked_labels`, with only what each label says."""
    return _ById({name: str(label.said) for name, label in read_marked_labels(source, rubric).items()})


def read_marked_labels(source: Any, rubric: str | None = None) -> dict[str, Label]:
    """Each id's label. The last label wins, and an empty one is not yet a label.

    With `rubric`, rows that name another rubric are left out.
    """
    file = Source(source, lambda name: spelling(name) in _COLUMNS, "labels")
    labels = _ById[Label]()
    first: tuple[int, Row] | None = None
    has_column = False
    for number, row in file.rows():
        first = first or (number, row)
        cells = {spelling(name): value for name, value in row.items()}
        column = next((name for name in _LABEL_COLUMNS if name in cells), None)
        has_column |= column is not None
        try:
            if (stated := as_name(cells.get("format"), "the format")) not in (None, str(_FORMAT)):
                raise RowError(f"format {quoted(stated)} is newer than this jevjudge reads; upgrade jevjudge")
            if rubric and as_name(cells.get("rubric"), "the rubric") not in (None, rubric):
                continue
            if column and (label := as_name(cells[column], "the label")):
                if (key := as_name(cells.get("id"), "the id")) is None:
                    raise RowError(f"it has no id. The columns are {listed(list(row))}")
                queued = str(cells.get("fromqueue")).casefold() in ("true", "1")
                labels[key] = Label(label, as_name(cells.get("textdigest"), "the text_digest"), queued)
        except RowError as error:
            raise file.error(number, error) from None
    if first and not has_column:
        raise file.error(first[0], f"it has no label. The columns are {listed(list(first[1]))}")
    return labels

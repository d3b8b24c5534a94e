"""Arrow gives every object in a column the keys of all the others, as nulls. These are taken out again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from jevjudge.inputs.names import ANSWER_FIELDS, field_named

_TOOL_DATA = ("arguments", "args", "input", "response")

type _Shape = dict[str, _Shape] | list[_Shape] | None
"""A struct's members that some row may fill, a list's one kind of entry, or None for any other type."""


def without_padding(rows: Iterable[Any], schema: Any, counts: Counter[str]) -> Iterator[Any]:
    # In a recording, a null is a judge's failure to answer.
    shapes = {
        column.name: shape
        for column in schema
        if column.name != "judgments" and (shape := _shape(column.type))
    }
    for row in rows:
        if shapes and sum(_strip_column(row.get(name), shape, name) for name, shape in shapes.items()):
            counts["rows with null keys inside an object, read without those keys"] += 1
        yield row


def _shape(kind: Any) -> _Shape:
    from pyarrow import types

    if types.is_struct(kind):
        return {member.name: _shape(member.type) for member in kind if not types.is_null(member.type)}
    entry = _shape(kind.value_type) if hasattr(kind, "value_field") else None
    return [entry] if entry else None


def _strip_column(value: Any, shape: _Shape, column: str) -> int:
    """A structured answer has one schema on every row, so its nulls are the model's own."""
    holds_answers = field_named(column) in {*ANSWER_FIELDS, "reference"}
    return _strip_tool_data(value, shape) if holds_answers else _strip(value, shape, column)


def _strip_tool_data(value: Any, shape: _Shape) -> int:
    """Each tool has its own arguments and results, so only those are padded."""
    if isinstance(shape, list) and isinstance(value, list):
        return sum(_strip_tool_data(entry, shape[0]) for entry in value)
    if not (isinstance(shape, dict) and isinstance(value, dict)):
        return 0
    return sum(
        (_strip if name in _TOOL_DATA and "name" in value else _strip_tool_data)(value.get(name), inner)
        for name, inner in shape.items()
    )


def _strip(value: Any, shape: _Shape, column: str = "") -> int:
    """Take the padding out of a value, in place. Gives the number of keys taken."""
    if isinstance(shape, list) and isinstance(value, list):
        return sum(_strip(entry, shape[0]) for entry in value)
    if not (isinstance(shape, dict) and isinstance(value, dict)):
        return 0
    padding = [name for name in shape if value.get(name, "") is None and not _is_blank(name, value, column)]
    for name in padding:
        del value[name]
    return len(padding) + sum(_strip(value.get(name), inner) for name, inner in shape.items() if inner)


def _is_blank(name: str, holder: dict[str, Any], column: str) -> bool:
    """Whether a null says that something is blank: a message's part, a row's field or a wrapped answer."""
    is_message = holder.get("role") is not None and "content" in holder
    return is_message or column == "state" or (bool(column) and field_named(name) in ANSWER_FIELDS)

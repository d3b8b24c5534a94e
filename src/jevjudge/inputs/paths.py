"""Columns by name, and the values inside them by a dotted path."""

import re

from jevjudge.core.item import Json
from jevjudge.inputs.messages.written import decoded
from jevjudge.inputs.names import spelling
from jevjudge.inputs.values import Row, dig

_POSITION = re.compile(r"-?\d{1,9}")


def structure_in(value: Json) -> Json:
    """The object or list that a text writes out. Any other value is returned as it is."""
    if type(value) is not str or not (text := value.strip()).startswith(("{", "[")):
        return value
    return value if isinstance(found := decoded(text), str) else found


def find_column(row: Row, column: str) -> list[Json]:
    """A list of the column's one value, or an empty list. Dots lead into objects, lists and JSON text."""
    if found := _named(row, column):
        return found
    steps = column.split(".")
    for length in range(len(steps) - 1, 0, -1):
        if found := _named(row, ".".join(steps[:length])):
            return [_follow(found[0], steps[length:])]
    return []


def _named(row: Row, column: str) -> list[Json]:
    if column in row:
        return [row[column]]
    wanted = spelling(column)
    alike = [value for name, value in row.items() if spelling(name) == wanted]
    return alike if len(alike) == 1 else []


def _follow(value: Json, steps: list[str]) -> Json:
    """A key may itself hold dots, as OpenTelemetry's do."""
    while steps and value is not None:
        value, length = structure_in(value), 1
        if isinstance(value, dict):
            length = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in value), 1)
        step, steps = ".".join(steps[:length]), steps[length:]
        value = dig(value, int(step) if _POSITION.fullmatch(step) else step)
    return value

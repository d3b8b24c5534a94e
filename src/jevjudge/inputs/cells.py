"""Values that a table holds written out, as JSON or as pandas writes them."""

import re

from jevjudge.core.item import ANSWERS, Json
from jevjudge.inputs.context import has_list_answer
from jevjudge.inputs.formats.json_text import parse_json
from jevjudge.inputs.messages.written import decoded
from jevjudge.inputs.values import Row, RowError

UNQUOTED = "\0unquoted"
"""Among a row's fields: how many of its cells were JSON strings."""

_STRUCTURED = frozenset({"responses", "messages", "labels", "judgments", "meta", "turns", "tools_called"})
_PASSAGES = frozenset({"evidence", "other_evidence"})
_TEXTS = ("prompt", *ANSWERS, "reference", "system")
_JSON_INITIALS = frozenset('[{"n')
_CHAT_START = re.compile(r"""\[\s*\{\s*["'](role|content)["']""")
_TEXTS_START = re.compile(r"""\[\s*["'\]]""")


def decode_cells(fields: Row) -> Row:
    """Messages in other forms are left to the reader of messages, which decodes text from any source."""
    changed: Row = {}
    for field, cell in fields.items():
        if type(cell) is not str or cell[:1] not in _JSON_INITIALS:
            continue
        if cell.startswith(("[", "{")):
            if _is_written_out(field, cell, fields):
                changed[field] = decoded(cell)
        elif cell.startswith(('"', "null")) and field in _TEXTS and _is_json_text(cell, fields):
            changed[field] = parse_json(cell.encode())
            changed[UNQUOTED] = changed.get(UNQUOTED, 0) + 1
    return fields | changed if changed else fields


def _is_written_out(field: str, cell: str, fields: Row) -> bool:
    if field in _STRUCTURED or _CHAT_START.match(cell):
        return True
    if not _TEXTS_START.match(cell):
        return False
    if field in _PASSAGES:
        # Passages as numpy prints them read well enough as they are.
        return _is_json(cell) or repr(decoded(cell)) == cell
    return field == "reference" and not has_list_answer(fields)


def _is_json_text(cell: str, fields: Row) -> bool:
    """An answer may be a quotation. It is JSON if it is empty or has an escape, or if the whole row is JSON."""
    if not _is_json(cell):
        return False
    cells = [fields[name] for name in _TEXTS[:4] if fields.get(name)]
    return (
        cell == '""' or "\\" in cell or ("prompt" in fields and len(cells) > 1 and all(map(_is_json, cells)))
    )


def _is_json(cell: Json) -> bool:
    if not isinstance(cell, str) or not cell.startswith(('"', "[", "{", "null")):
        return False
    try:
        parse_json(cell.encode())
    except RowError:
        return False
    return True

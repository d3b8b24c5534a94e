"""Lists and chats that a table holds written out, as JSON or as pandas writes them."""

import ast
import re

from jevjudge.core.item import Json
from jevjudge.inputs.formats.json_text import parse_json
from jevjudge.inputs.values import MEGABYTE, Row, RowError, plain

_STRUCTURED = frozenset({"responses", "messages", "labels", "judgments", "meta", "turns", "tools_called"})
_PASSAGES = frozenset({"evidence", "other_evidence"})
_CHAT_START = re.compile(r"""\[\s*\{\s*["'](role|content)["']""")
_TEXTS_START = re.compile(r"""\[\s*["'\]]""")


def decode_cells(fields: Row) -> Row:
    return {field: _decoded(cell) if _is_written_out(field, cell) else cell for field, cell in fields.items()}


def _is_written_out(field: str, cell: Json) -> bool:
    if not isinstance(cell, str) or not cell.startswith(("[", "{")):
        return False
    return field in _STRUCTURED or bool((_TEXTS_START if field in _PASSAGES else _CHAT_START).match(cell))


def _decoded(cell: str) -> Json:
    try:
        return parse_json(cell.encode())
    except RowError:
        pass
    try:
        # Only what Python itself wrote: numpy writes ['a' 'b'], which would be read as ['ab'].
        if len(cell) < MEGABYTE and repr(value := ast.literal_eval(cell)) == cell:
            return plain(value)
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        pass
    return cell

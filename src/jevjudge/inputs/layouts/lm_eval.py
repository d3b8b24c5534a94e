"""lm-eval-harness's samples: a row for each document and filter."""

from collections.abc import Iterator
from itertools import chain, islice

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import chat_or_text, digest
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.names import CHANGES, LEFT_OUT
from jevjudge.inputs.values import NumberedRows, Row, RowError, dig

_ROWS_LOOKED_AT = 100
_ZERO = (0, "0")
_NO_TARGET = "\0no target"


def _prepare(rows: NumberedRows) -> NumberedRows:
    """A task with no right answers, such as IFEval, gives every row the target 0."""
    head = list(islice(rows, _ROWS_LOOKED_AT))
    is_placeholder = all(row.get("target") in _ZERO for _, row in head) and not all(
        _may_have_answer_zero(row.get("doc")) for _, row in head
    )
    for number, row in _first_filter(chain(head, rows)):
        is_marked = is_placeholder and row.get("target") in _ZERO
        yield number, row | {"target": None, _NO_TARGET: True} if is_marked else row


def _may_have_answer_zero(doc: Json) -> bool:
    if not isinstance(doc, dict):
        return False
    return bool(doc.get("choices") or doc.get("options")) or any(value in _ZERO for value in doc.values())


def _first_filter(rows: NumberedRows) -> NumberedRows:
    """Each filter repeats the same raw answers, so one is enough."""
    first = None
    for number, row in rows:
        first = first or [row.get("filter")]
        is_repeat = [row.get("filter")] != first
        yield number, {LEFT_OUT: "rows that repeat an answer for another filter"} if is_repeat else row


def _convert(row: Row) -> Iterator[Row]:
    arguments, answers = row["arguments"], dig(row, "resps", 0)
    continuation = dig(arguments, "gen_args_0", "arg_1") or dig(arguments, 0, 1)
    if isinstance(dig(answers, 0), list) or isinstance(continuation, str):
        raise RowError("this is a log-likelihood task, which holds no answer text; use a generate_until task")
    doc = row.get("doc")
    # The rest of a document holds its answer, so only its question and options may be shown.
    asked = next(filter(None, (dig(doc, name) for name in ("question", "prompt", "problem", "input"))), None)
    sent = dig(arguments, "gen_args_0", "arg_0") or dig(arguments, 0, 0)
    yield {
        "id": row["doc_id"],
        "prompt": chat_or_text(dig(sent, 0) or sent),
        "question": as_text(asked) or (f"Document {digest(doc)}" if doc else None),
        "options": dig(doc, "choices") or dig(doc, "options"),
        "samples": answers,
        "reference": row.get("target"),
        CHANGES: ["targets that are 0 on every row, read as a placeholder and not as a reference"]
        if _NO_TARGET in row
        else [],
    }


LM_EVAL = Layout(
    "lm-eval-harness",
    "doc_id arguments resps",
    _convert,
    prepare=_prepare,
    paths={
        "id": "doc_id",
        "prompt": "arguments",
        "options": "doc",
        "samples": "resps.0",
        "reference": "target",
    },
)

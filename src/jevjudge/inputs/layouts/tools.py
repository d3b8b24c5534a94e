"""Evaluation tools' outputs. AlpacaEval's outputs, Ragas, DeepEval and chats need only column names."""

from collections.abc import Iterator

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import FAILED_CALL, chat_or_text, digest, is_chat
from jevjudge.inputs.layouts.layout import LEFT_OUT, Layout
from jevjudge.inputs.values import NumberedRows, Row, RowError, as_name, dig, quoted

_ATTACHMENT = "attachment://"


def _mt_bench(row: Row) -> Iterator[Row]:
    turns = dig(row, "choices", 0, "turns") or []
    if not isinstance(turns, list):
        raise RowError(f"turns must be a list, not {quoted(turns)}")
    replies = [turn.get("content") if isinstance(turn, dict) else turn for turn in turns]
    yield {
        "id": row["question_id"],
        # FastChat writes these in place of an answer when the call fails.
        "replies": [FAILED_CALL if reply in ("$ERROR$", "ERROR") else reply for reply in replies],
        "variant": row.get("model_id"),
        "turns": row.get("turns"),
    }


def _arena_hard(row: Row) -> Iterator[Row]:
    *asked, last = row["messages"]
    answer = (
        dig(last, "content", "answer") if isinstance(dig(last, "content"), dict) else dig(last, "content")
    )
    if dig(last, "role") != "assistant":
        asked, answer = [*asked, last], None
    yield {"id": row["uid"], "prompt": asked, "response": answer, "variant": row.get("model")}


def _openai_batch_output(row: Row) -> Iterator[Row]:
    body = dig(row, "response", "body")
    failed = row.get("error") or dig(row, "response", "status_code") not in (200, None) or dig(body, "error")
    answer = dig(body, "choices", 0, "message") or dig(body, "choices", 0, "text") or dig(body, "output")
    yield {"id": row["custom_id"], "response": FAILED_CALL if failed else answer}


def _anthropic_batch_output(row: Row) -> Iterator[Row]:
    yield {"id": row["custom_id"], "response": dig(row, "result", "message") or FAILED_CALL}


def _batch_request(row: Row) -> Iterator[Row]:
    body = row.get("body") or row["params"]
    yield {
        "id": row["custom_id"],
        "prompt": body.get("messages") or body.get("input") or body.get("prompt"),
        "system": body.get("instructions") or body.get("system"),
    }


def _with_attachments(value: Json, attachments: Json) -> Json:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return dig(attachments, value.removeprefix(_ATTACHMENT)) or value
    if isinstance(value, list):
        return [_with_attachments(part, attachments) for part in value]
    if isinstance(value, dict):
        return {name: _with_attachments(part, attachments) for name, part in value.items()}
    return value


def _inspect(row: Row) -> Iterator[Row]:
    attachments = row.get("attachments") or dig(row, "transcript", "content")
    asked, messages, output = _with_attachments(
        [row["input"], row.get("messages") or [], row.get("output")], attachments
    )
    last_user = max((at for at, turn in enumerate(messages, 1) if turn["role"] == "user"), default=0)
    steps = messages[last_user:]
    final = dig(output, "choices", 0, "message") or dig(output, "completion")
    yield {
        "id": row["id"] if row["epoch"] == 1 else f"{row['id']}:{row['epoch']}",
        "cluster": row["id"],
        "prompt": asked,
        "system": None
        if is_chat(asked) and asked[0].get("role") == "system"
        else next((turn["content"] for turn in messages if turn["role"] == "system"), None),
        "response": FAILED_CALL
        if row.get("error")
        else steps
        if any(turn.get("tool_calls") for turn in steps)
        else final,
        "reference": row.get("target"),
        "group": dig(row, "metadata", "category"),
    }


def _first_filter(rows: NumberedRows) -> NumberedRows:
    """Each filter repeats the same raw answers, so one is enough."""
    first = None
    for number, row in rows:
        first = first or [row.get("filter")]
        is_repeat = [row.get("filter")] != first
        yield number, {LEFT_OUT: "rows that repeat an answer for another filter"} if is_repeat else row


def _lm_eval(row: Row) -> Iterator[Row]:
    arguments = row["arguments"]
    answer = dig(row, "resps", 0, 0)
    if isinstance(answer, list) or isinstance(
        dig(arguments, "gen_args_0", "arg_1") or dig(arguments, 0, 1), str
    ):
        raise RowError("this is a log-likelihood task, which holds no answer text; use a generate_until task")
    doc = row.get("doc")
    # The rest of a document holds its answer, so only its question may be shown.
    asked = next(filter(None, (dig(doc, name) for name in ("question", "prompt", "problem", "input"))), None)
    sent = dig(arguments, "gen_args_0", "arg_0") or dig(arguments, 0, 0)
    yield {
        "id": row["doc_id"],
        "prompt": chat_or_text(dig(sent, 0) or sent),
        "question": as_text(asked) or (f"Document {digest(doc)}" if doc else None),
        "response": answer,
        "reference": row.get("target"),
    }


def _alpaca_annotation(row: Row) -> Iterator[Row]:
    preference = None if as_name(row["preference"], "preference") is None else float(row["preference"])
    gold = (
        None if preference is None else "tie" if preference in (0, 1.5) else "A" if preference < 1.5 else "B"
    )
    yield {
        "prompt": row["instruction"],
        "response_a": row["output_1"],
        "response_b": row["output_2"],
        "gold": gold,
        "group": row.get("dataset"),
        "variant_a": row.get("generator_1"),
        "variant_b": row.get("generator_2"),
    }


TOOLS = (
    Layout(
        "MT-Bench", "question_id choices", _mt_bench, lambda row: dig(row, "choices", 0, "turns") is not None
    ),
    Layout("Arena-Hard", "uid ans_id messages", _arena_hard),
    Layout(
        "OpenAI batch output",
        "custom_id response",
        _openai_batch_output,
        lambda row: (
            dig(row, "response", "body") is not None
            or dig(row, "response", "status_code")
            or (row["response"] is None and isinstance(row.get("error"), dict))
        ),
    ),
    Layout(
        "Anthropic batch output",
        "custom_id result",
        _anthropic_batch_output,
        lambda row: dig(row, "result", "type"),
    ),
    Layout(
        "batch request",
        "custom_id",
        _batch_request,
        lambda row: isinstance(row.get("body") or row.get("params"), dict),
    ),
    Layout("Inspect", "id epoch input target", _inspect, lambda row: isinstance(row.get("output"), dict)),
    Layout("lm-eval-harness", "doc_id arguments resps", _lm_eval, prepare=_first_filter),
    Layout("AlpacaEval annotations", "instruction output_1 output_2 preference", _alpaca_annotation),
)

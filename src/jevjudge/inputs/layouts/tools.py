"""Evaluation tools' outputs. AlpacaEval's outputs, Ragas, DeepEval and chats need only column names."""

from collections.abc import Iterator

from jevjudge.inputs.chat import FAILED_CALL
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.values import Row, RowError, as_name, dig, quoted


def _mt_bench(row: Row) -> Iterator[Row]:
    for repeat, choice in enumerate(row["choices"] or [None], 1):
        turns = dig(choice, "turns") or []
        if not isinstance(turns, list):
            raise RowError(f"turns must be a list, not {quoted(turns)}")
        replies = [turn.get("content") if isinstance(turn, dict) else turn for turn in turns]
        yield {
            "id": row["question_id"],
            "repeat": repeat,
            "cluster": row["question_id"] if len(row["choices"] or ()) > 1 else None,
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
    if dig(body, "choices", 1):
        answer = body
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
        "MT-Bench",
        "question_id choices",
        _mt_bench,
        lambda row: dig(row, "choices", 0, "turns") is not None,
        paths={"replies": "choices.0.turns"},
    ),
    Layout(
        "Arena-Hard",
        "uid ans_id messages",
        _arena_hard,
        paths={"prompt": "messages", "response": "messages.-1.content"},
    ),
    Layout(
        "OpenAI batch output",
        "custom_id response",
        _openai_batch_output,
        lambda row: (
            dig(row, "response", "body") is not None
            or dig(row, "response", "status_code")
            or (row["response"] is None and isinstance(row.get("error"), dict))
        ),
        paths={"response": "response.body"},
    ),
    Layout(
        "Anthropic batch output",
        "custom_id result",
        _anthropic_batch_output,
        lambda row: dig(row, "result", "type"),
        paths={"response": "result.message"},
    ),
    Layout(
        "batch request",
        "custom_id",
        _batch_request,
        lambda row: isinstance(row.get("body") or row.get("params"), dict),
        paths={"prompt": "the request's body", "system": "the request's body"},
    ),
    Layout("AlpacaEval annotations", "instruction output_1 output_2 preference", _alpaca_annotation),
)

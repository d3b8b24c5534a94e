"""Phoenix: OpenInference spans, as a frame or from the API, and an experiment's runs."""

from jevjudge.core.item import Json
from jevjudge.inputs.layouts.spans import Spans, has, value_at
from jevjudge.inputs.values import MAX_DEPTH, Row, dig
from jevjudge.inputs.wrappers import logged


def _is_span(row: Row) -> bool:
    return has(row, "context.span_id") or (
        "attributes" in row and value_at(row, "context.span_id") is not None
    )


def _nested(value: Json) -> Json:
    """OpenInference's `messages.0.message.role` and the like as objects and lists."""
    if isinstance(value, list):
        return list(map(_nested, value))
    if not isinstance(value, dict):
        return value
    nested: Row = {}
    for name, part in value.items():
        first, dot, rest = name.partition(".")
        if dot and name.count(".") < MAX_DEPTH and isinstance(nested.setdefault(first, {}), dict):
            nested[first][rest] = part
        else:
            nested[name] = part
    if nested and all(name.isdecimal() for name in nested):
        return [_nested(nested[name]) for name in sorted(nested, key=lambda name: name.zfill(9))]
    return {name: _nested(part) for name, part in nested.items()}


def _attribute(row: Row, name: str) -> list[Json]:
    held = logged(row.get("attributes"))
    found = value_at(held, name) if isinstance(held, dict) else value_at(row, f"attributes.{name}")
    return nested if isinstance(nested := _nested(logged(found)), list) else []


def _message(entry: Json) -> Json:
    """A message without the keys that OpenInference puts around it and its parts."""
    message = dig(entry, "message")
    if not isinstance(message, dict):
        return entry
    for name, field, around in (
        ("contents", "content", "message_content"),
        ("tool_calls", "tool_calls", "tool_call"),
    ):
        if isinstance(parts := message.pop(name, None), list):
            message[field] = [dig(part, around) or part for part in parts]
    return message


def _adjust(row: Row, parts: Row) -> None:
    for part in ("input", "output"):
        if part not in parts and (messages := _attribute(row, f"llm.{part}_messages")):
            parts[part] = list(map(_message, messages))
    if documents := _attribute(row, "retrieval.documents"):
        parts["output"] = documents


PHOENIX_SPANS = Spans(
    id="context.span_id",
    trace="context.trace_id",
    parent="parent_id",
    kind="span_kind attributes.openinference.span.kind",
    input="attributes.input.value",
    output="attributes.output.value",
    status="status_code status.status_code",
    metadata="attributes.metadata",
    adjust=_adjust,
).layout("Phoenix spans", _is_span)

PHOENIX_EXPERIMENT = Spans(
    id="trace_id run_id",
    trace="",
    expected="reference_output expected",
    error="error",
    example="example_id",
    repetition="repetition_number",
).layout(
    "Phoenix experiment",
    lambda row: (
        has(row, "example_id", "input", "output")
        and (has(row, "repetition_number") or has(row, "run_id", "expected"))
    ),
)

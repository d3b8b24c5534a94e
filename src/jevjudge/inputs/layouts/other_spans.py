"""Spans from any other tracer, known by the column that names their parent."""

from jevjudge.inputs.layouts.spans import Spans, has
from jevjudge.inputs.values import Row


def _is_span(row: Row) -> bool:
    has_parent = has(row, "parent_span_id") or has(row, "trace_id", "parent_id")
    return has_parent and (has(row, "input") or has(row, "inputs"))


OTHER_SPANS = Spans(
    id="span_id id",
    parent="parent_span_id parent_id",
    kind="span_type span_kind kind type",
    input="input inputs",
    output="output outputs",
    expected="expected expected_output",
    error="error",
    status="status status_code",
    example="example_id",
).layout("spans", _is_span)

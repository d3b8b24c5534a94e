"""LangSmith: runs, and an experiment's results as a frame."""

from jevjudge.inputs.layouts.spans import Spans, has, has_under
from jevjudge.inputs.values import Row
from jevjudge.inputs.wrappers import logged


def _is_langsmith(row: Row) -> bool:
    is_run = "inputs" in row and (
        has(row, "run_type") or has(row, "reference_example_id") or has(row, "dotted_order")
    )
    is_frame = (has_under(row, "inputs") or has_under(row, "input")) and (
        has_under(row, "outputs") or "execution_time" in row
    )
    return is_run or is_frame


def _adjust(row: Row, parts: Row) -> None:
    # Outputs are always wrapped, so an empty object is no answer but the lack of one.
    if logged(parts.get("output")) == {}:
        del parts["output"]


LANGSMITH = Spans(
    parent="parent_run_id",
    kind="run_type",
    input="inputs input",
    output="outputs",
    expected="reference_outputs reference",
    error="error",
    status="status",
    example="reference_example_id example_id",
    variant="session_name session_id",
    metadata="extra.metadata metadata",
    children="child_runs",
    adjust=_adjust,
).layout("LangSmith", _is_langsmith)

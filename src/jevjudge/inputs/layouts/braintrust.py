"""Braintrust: the events of an experiment or of a project's logs."""

from jevjudge.inputs.layouts.spans import Spans, has, value_at
from jevjudge.inputs.values import Row


def _is_braintrust(row: Row) -> bool:
    return has(row, "span_id", "root_span_id") or has(row, "input", "output", "expected", "scores", "origin")


def _adjust(row: Row, parts: Row) -> None:
    if "span_parents" not in row and str(value_at(row, "is_root")).lower() == "false":
        parts["parent"] = parts.get("trace")
    # A row may also originate from a log or another experiment.
    if value_at(row, "origin.object_type") not in ("dataset", None):
        parts.pop("example", None)


BRAINTRUST = Spans(
    id="span_id",
    trace="root_span_id",
    parent="span_parents.0",
    kind="span_attributes.type",
    start="metrics.start created",
    expected="expected",
    error="error",
    example="origin.id dataset_record_id",
    variant="experiment_id",
    adjust=_adjust,
).layout("Braintrust", _is_braintrust)

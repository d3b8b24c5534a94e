"""Langfuse: traces, observations and experiment items, from the API, the UI or blob storage."""

from jevjudge.inputs.layouts.spans import Spans, has, value_at
from jevjudge.inputs.values import Row


def _is_langfuse(row: Row) -> bool:
    if not has(row, "id", "input"):
        return False
    is_observation = has(row, "trace_id", "parent_observation_id") or has(
        row, "trace_id", "start_time", "level"
    )
    is_trace = has(row, "timestamp") and (
        has(row, "html_path") or has(row, "bookmarked") or has(row, "release", "tags")
    )
    return is_observation or is_trace


def _adjust(row: Row, parts: Row) -> None:
    # The root of an application's work may have a parent in another service.
    if str(value_at(row, "is_root_observation")).lower() == "true":
        parts.pop("parent", None)


LANGFUSE = Spans(
    parent="parent_observation_id",
    kind="type",
    expected="expected_output experiment_item_expected_output",
    status="level",
    example="experiment_item_id dataset_item_id metadata.dataset_item_id",
    variant="experiment_name release version",
    children="observations",
    adjust=_adjust,
).layout("Langfuse", _is_langfuse)

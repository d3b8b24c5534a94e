"""MLflow: traces as `search_traces` gives them, or as `Trace.to_dict` does."""

from jevjudge.core.item import Json
from jevjudge.inputs.layouts.spans import Spans, has, value_at
from jevjudge.inputs.names import PATHS
from jevjudge.inputs.values import Row, dig
from jevjudge.inputs.wrappers import logged, passages


def _is_mlflow(row: Row) -> bool:
    if has(row, "request", "response") and not any(has(row, name) for name in ("id", "prompt", "question")):
        return has(row, "trace_id") or has(row, "request_id", "spans")
    return isinstance(row.get("info"), dict) and isinstance(dig(row, "data", "spans"), list)


def _list_at(row: Row, *paths: str) -> list[Json]:
    return next((held for path in paths if isinstance(held := logged(value_at(row, path)), list)), [])


def _adjust(row: Row, parts: Row) -> None:
    for span in _list_at(row, "spans", "data.spans", "trace.data.spans"):
        attributes = dig(span, "attributes")
        if logged(dig(attributes, "mlflow.spanType")) == "RETRIEVER":
            parts.setdefault("retrieved", []).append(passages(dig(attributes, "mlflow.spanOutputs")))
            parts[PATHS]["retrieved"] = "retriever spans"
        if not (dig(span, "parent_span_id") or dig(span, "parent_id")):
            for part, name in (("input", "mlflow.spanInputs"), ("output", "mlflow.spanOutputs")):
                if part not in parts and dig(attributes, name) not in (None, "null"):
                    parts[part], parts[PATHS][part] = attributes[name], f"the root span's {name}"
    for assessment in _list_at(row, "assessments", "info.assessments"):
        name, expectation = dig(assessment, "assessment_name"), dig(assessment, "expectation")
        if name in ("expected_response", "expected_facts") and dig(assessment, "valid") is not False:
            value = dig(expectation, "serialized_value", "value") or dig(expectation, "value")
            expected = parts["expected"] if isinstance(parts.get("expected"), dict) else {}
            parts["expected"] = expected | {name: logged(value) if name == "expected_facts" else value}
            parts[PATHS]["expected"] = "assessments"


MLFLOW = Spans(
    id="trace_id request_id info.trace_id info.request_id",
    trace="",
    input="request data.request",
    output="response data.response",
    expected="expected_response/value",
    status="state status info.state info.status",
    metadata="tags info.tags",
    adjust=_adjust,
).layout("MLflow", _is_mlflow)

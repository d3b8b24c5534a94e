"""Exports of tracing tools, written to match the types in their SDKs."""

import csv
import json

import pytest

from jevjudge.core.settings import Settings
from jevjudge.inputs import item_from
from tests.inputs.helpers import assistant, comparison, dataset, items, jsonl, pairs, refusal, state, user


def spans(run, n, failed):
    """A trace: its root, a model's call inside it, and a span with no input."""
    trace, returned = f"{run}-t{n}", None if failed else {"answer": f"{run} {n}"}
    root = {"id": f"{trace}-0", "parent": None, "input": {"question": f"q{n}"}, "output": returned}
    inner = {
        "id": f"{trace}-1",
        "parent": root["id"],
        "input": {"messages": [user("inner")]},
        "output": "inner",
    }
    empty = {"id": f"{trace}-2", "parent": root["id"], "input": None, "output": None}
    shared = {"trace": trace, "example": f"e{n}", "failed": failed}
    return [span | shared for span in (inner, root, empty)]


def langfuse_observation(s):
    return {
        "id": s["id"],
        "traceId": s["trace"],
        "parentObservationId": s["parent"],
        "type": "GENERATION" if s["parent"] else "SPAN",
        "level": "ERROR" if s["failed"] else "DEFAULT",
        "input": s["input"] and json.dumps({"args": [], "kwargs": s["input"]}),
        "output": s["output"] and json.dumps(s["output"]),
        "promptId": "shared",
    }


def langfuse_trace(s):
    row = {"id": s["trace"], "timestamp": "2026-01-01", "bookmarked": False, "name": "app"}
    return None if s["parent"] else row | {"input": s["input"], "output": s["output"]}


def langfuse_experiment_item(s):
    row = langfuse_trace(s)
    more = {
        "trace_id": s["trace"],
        "start_time": "2026",
        "level": "DEFAULT",
        "experiment_item_id": s["example"],
    }
    return row and row | more


def langsmith_run(s):
    return {
        "id": s["id"],
        "trace_id": s["trace"],
        "parent_run_id": s["parent"],
        "run_type": "llm" if s["parent"] else "chain",
        "inputs": s["input"] or {},
        "outputs": s["output"],
        "error": "RateLimitError()" if s["failed"] else None,
        "reference_example_id": None if s["parent"] else s["example"],
    }


def langsmith_frame(s):
    if s["parent"]:
        return None
    return {
        "inputs.question": s["input"]["question"],
        "outputs.answer": s["output"] and s["output"]["answer"],
        "error": "boom" if s["failed"] else None,
        "execution_time": 0.1,
        "example_id": s["example"],
        "id": s["id"],
    }


def braintrust(s):
    return {
        "id": "row-" + s["id"],
        "span_id": s["id"],
        "root_span_id": s["trace"],
        "span_parents": s["parent"] and [s["parent"]],
        "span_attributes": {"type": "llm" if s["parent"] else "eval"},
        "context": {"caller_filename": "app.py"},
        "origin": None if s["parent"] else {"object_type": "dataset", "id": s["example"]},
        "input": s["input"],
        "output": s["output"],
        "error": "boom" if s["failed"] else None,
    }


def phoenix_frame(s):
    return {
        "span_kind": "LLM" if s["parent"] else "CHAIN",
        "parent_id": s["parent"],
        "status_code": "ERROR" if s["failed"] else "OK",
        "context.span_id": s["id"],
        "context.trace_id": s["trace"],
        "attributes.input.value": s["input"] and json.dumps(s["input"]),
        "attributes.output.value": s["output"] and json.dumps(s["output"]),
    }


def phoenix_api(s):
    row = phoenix_frame(s)
    return {name: value for name, value in row.items() if "." not in name} | {
        "context": {"span_id": s["id"], "trace_id": s["trace"]},
        "attributes": {name: row[f"attributes.{name}"] for name in ("input.value", "output.value")},
    }


def phoenix_experiment(s):
    row = {"example_id": s["example"], "repetition_number": 1, "trace_id": s["trace"], "reference_output": {}}
    error = "boom" if s["failed"] else None
    return None if s["parent"] else row | {"input": s["input"], "output": s["output"], "error": error}


def mlflow_frame(s):
    row = {"trace_id": s["trace"], "state": "ERROR" if s["failed"] else "OK", "spans": [], "assessments": []}
    return None if s["parent"] else row | {"request": s["input"], "response": s["output"]}


def mlflow_trace(s):
    attributes = {"mlflow.spanInputs": json.dumps(s["input"]), "mlflow.spanOutputs": json.dumps(s["output"])}
    info = {"trace_id": s["trace"], "state": "ERROR" if s["failed"] else "OK"}
    return (
        None
        if s["parent"]
        else {"info": info, "data": {"spans": [{"parent_span_id": None, "attributes": attributes}]}}
    )


def other_tracer(s):
    row = {"span_id": s["id"], "trace_id": s["trace"], "parent_span_id": s["parent"]}
    return row | {"input": s["input"], "output": s["output"]}


TOOLS = [
    *(
        langfuse_observation,
        langfuse_trace,
        langfuse_experiment_item,
        langsmith_run,
        langsmith_frame,
        braintrust,
    ),
    *(phoenix_frame, phoenix_api, phoenix_experiment, mlflow_frame, mlflow_trace, other_tracer),
]


def export(tool, run, numbers, failed=()):
    return list(filter(None, (tool(span) for n in numbers for span in spans(run, n, n in failed))))


def as_csv(path, rows, written=json.dumps):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(
            {k: written(v) if isinstance(v, dict | list) else v for k, v in row.items()} for row in rows
        )
    return path


def as_pandas_csv(path, rows):
    return as_csv(path, rows, repr)


def as_page(path, rows):
    path.write_text(json.dumps({"data": rows, "meta": {"page": 1}}))
    return path


def as_frame(_, rows):
    return pytest.importorskip("pandas").DataFrame(rows)


# MLflow's CSV is its frame.
EXPORTS = [
    (tool, saved)
    for tool in TOOLS
    for saved in (jsonl, as_page, as_frame, as_csv, as_pandas_csv)
    if tool is not mlflow_trace or saved not in (as_csv, as_pandas_csv)
]


@pytest.mark.parametrize(("tool", "saved"), EXPORTS)
def test_one_item_for_each_trace_and_old_meets_new(tmp_path, tool, saved):
    old = saved(tmp_path / "old", export(tool, "old", [1, 2, 3], failed=[2]))
    new = saved(tmp_path / "new", export(tool, "new", [3, 2, 1], failed=[3]))
    graded = dataset(new, "score")
    assert [item.state for item in graded.items] == [
        {"prompt": f"q{n}", "response": text} for n, text in ((3, ""), (2, "new 2"), (1, "new 1"))
    ]
    assert {"layout", "prompt", "response"} <= graded.columns[graded.sources[0]].keys()
    read = comparison(old, new)
    assert [
        (item.state["response_a"], item.state["response_b"], item.unjudgeable) for item in read.items
    ] == [
        ("old 1", "new 1", None),
        ("", "new 2", "old's call failed"),
        ("old 3", "", None),
    ]
    assert not any("joined on the prompt" in note for note in read.notes)


def test_headers_in_another_case_and_spaces_around_a_cell():
    rows = [{"Trace ID": "t", "State": "OK", "Request": ' {"question": "p"} ', "Response": '"r"'}]
    assert [(item.id, item.state) for item in items(rows, "score")] == [
        ("t", {"prompt": "p", "response": "r"})
    ]


def test_parquet(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(export(phoenix_frame, "m", [1, 2])), tmp_path / "spans.parquet")
    assert [item.state["response"] for item in items(tmp_path / "spans.parquet", "score")] == ["m 1", "m 2"]


def test_what_is_left_out_is_counted_and_map_keeps_it_out():
    rows = export(langsmith_run, "m", [1, 2])
    rows.append(rows[1] | {"id": "x", "trace_id": "x", "inputs": {}})
    read = dataset(rows, "score", map=("response=outputs.answer",))
    assert [item.id for item in read.items] == ["e1", "e2"] and list(read.source_rows) == [2, 5]
    assert [note.rpartition("left out: ")[2] for note in read.notes] == ["4.", "1."]


def test_repetitions_of_an_example_are_samples_and_a_copied_run_is_not():
    rows = export(braintrust, "a", [1, 2]) + export(braintrust, "b", [1, 2])
    assert [item.cluster for item in pairs(rows, rows)] == ["e1", "e1", "e2", "e2"]
    assert "duplicate id" in refusal(items, [*rows, rows[1]], "score")


def test_a_root_with_no_input_gives_way_to_the_last_call_inside_it():
    def span(name, parent, kind, start, **attributes):
        context = {"span_id": name, "trace_id": "t"}
        return {
            "context": context,
            "parent_id": parent,
            "span_kind": kind,
            "start_time": start,
            "attributes": attributes,
        }

    def chat(side, role, text):
        return {f"llm.{side}_messages.0.message.role": role, f"llm.{side}_messages.0.message.content": text}

    rows = [
        span("http", None, "UNKNOWN", "1"),
        span("last", "http", "LLM", "4", **chat("input", "user", "p"), **chat("output", "assistant", "r")),
        span(
            "first",
            "http",
            "LLM",
            "2",
            **chat("input", "user", "Plan."),
            **chat("output", "assistant", "Search."),
        ),
        span(
            "find",
            "http",
            "RETRIEVER",
            "5",
            **{"input.value": "p", "retrieval.documents.0.document.content": "e"},
        ),
    ]
    assert [item.state for item in items(rows)] == [{"prompt": "p", "response": "r", "evidence": "e"}]


def test_mlflow_expectations_and_retrieved_documents(tmp_path):
    (row,) = export(mlflow_trace, "m", [1])
    found = {"mlflow.spanType": '"RETRIEVER"', "mlflow.spanOutputs": json.dumps([{"page_content": "e"}])}
    row["data"]["spans"].append({"parent_span_id": "0", "attributes": found})
    row["info"]["assessments"] = [{"assessment_name": "expected_response", "expectation": {"value": "x"}}]
    expected = {"prompt": "q1", "response": "m 1", "reference": "x", "evidence": "e"}
    assert items(jsonl(tmp_path / "trace.json", [row]), "score")[0].state == expected


@pytest.mark.parametrize(
    ("given", "returned", "expected", "named"),
    [
        (
            {"query": "p", "session_id": "s", "model": "m"},
            {"result": "r", "query": "p"},
            {},
            '"model", "session_id"',
        ),
        ({"args": ["p"], "kwargs": {}}, {"output": {"text": "r"}}, {}, None),
        ({"question": "p", "context": ["e"]}, {"answer": "r", "model": "m"}, {"evidence": "e"}, '"model"'),
        (
            {"input": "p"},
            {"answer": "r", "source_documents": [{"page_content": "e"}]},
            {"evidence": "e"},
            None,
        ),
        ({"question": "p", "language": "French"}, "r", {"prompt": "p\n\nlanguage: French"}, '"language"'),
        ({"a": 1, "b": 2}, "r", {"prompt": "a: 1\nb: 2"}, '"a", "b"'),
        ({"question": "p"}, {"answer": "r", "why": "because"}, {}, '"why"'),
        ({"question": "p"}, {"mood": "glad"}, {"response": '{"mood":"glad"}'}, "shown as JSON"),
        (
            {"question": "p", "chat_history": [user("a"), assistant("b")]},
            "r",
            {"prompt": [user("a"), assistant("b"), user("p")]},
            "several turns",
        ),
    ],
)
def test_wrappers_are_opened_and_nothing_is_dropped_without_a_word(given, returned, expected, named):
    row = {"inputs": given, "outputs": returned}
    read = dataset([row], "score")
    assert read.items[0].state == {"prompt": "p", "response": "r"} | expected
    assert named in " ".join(read.notes) if named else not read.notes
    assert item_from(row, Settings(), read.rubrics).state == read.items[0].state


def test_a_structured_answer_to_a_plain_question_stays_whole():
    assert state({"input": "p", "output": {"answer": "r"}})["response"] == '{"answer":"r"}'


def test_a_name_such_as_inputs_gives_way_to_another_column():
    assert state({"question": "p", "inputs": [1], "response": "r", "outputs": [2]}) == {
        "prompt": "p",
        "response": "r",
    }
    assert state({"question": "p", "answer": "x", "actual_response": "r"})["reference"] == "x"

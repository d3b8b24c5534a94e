"""Files that were once misread, and what a judge is sent for them."""

import json
from pathlib import Path

import pytest

from tests.inputs.helpers import assistant, items, jsonl, user
from tests.support.runs import cli, read_verdicts

CASES = Path(__file__).parent / "cases"
SUMS = range(1, 13)


@pytest.fixture
def run(loopback):
    """Runs a command. Gives what it printed, the states that the judge got, and each item's route."""

    def run(command, *words):
        files = [CASES / word if (CASES / word).is_file() else word for word in words]
        result = cli(command, *files, cheap="typesafe:jev-1.14.0", out="run")
        assert result.exit_code in (0, 4), result.output
        sent = [json.loads(seen.body)["state"] for seen in loopback.log]
        return " ".join(result.output.split()), sent, [row["route"] for row in read_verdicts("run")]

    return run


def as_set(states):
    return {json.dumps(state, sort_keys=True) for state in states}


def question(n):
    return f"What is {n} plus {n}?"


def test_otel_parts_are_text(run):
    _, sent, _ = run("compare", "otel-parts/old.jsonl", "otel-parts/new.jsonl")
    assert {(state["prompt"], *sorted([state["response_a"], state["response_b"]])) for state in sent} == {
        (question(n), f"GOOD: {2 * n}", f"It is {2 * n + 1}.") for n in SUMS
    }


def test_otel_parts_in_the_prompt_too(run):
    _, sent, _ = run("grade", "otel-parts/both-sides.jsonl", "--task", "score")
    assert as_set(sent) == as_set({"prompt": question(n), "response": f"GOOD: {2 * n}"} for n in (1, 2))


def test_a_chat_that_ends_with_the_users_goodbye_is_graded(run):
    printed, sent, _ = run("grade", "chat-ends-with-user/traj.json", "--task", "score")
    expected = (
        {"system": "Help with sums.", "prompt": question(n), "response": f"GOOD: {2 * n}"} for n in SUMS
    )
    assert as_set(sent) == as_set(expected)
    assert "closing message is left out of 9 conversations" in printed


def test_an_empty_list_is_an_answer(run):
    _, sent, _ = run("grade", "empty-list-answer/rows.jsonl")
    assert [(state["response"], state["reference"]) for state in sent] == [("[]", "[]")] * 2


def test_bedrocks_tool_use_belongs_to_the_response(run):
    _, sent, _ = run("grade", "bedrock-trace/rows.jsonl", "--task", "score")
    call = assistant("", tool_calls=[{"name": "refund", "arguments": {"order": 8}}])
    steps = [call, {"role": "tool", "content": '{"ok":true}'}, assistant("Refunded.")]
    assert sent == [{"prompt": "Refund order 7", "response": steps}]


@pytest.mark.parametrize(
    "files",
    [
        ("responses-envelope/old.json", "responses-envelope/new.json"),
        ("harmony-reasoning/old.jsonl", "harmony-reasoning/new.jsonl"),
        ("harmony-reasoning/old.jsonl", "harmony-reasoning/brackets.jsonl"),
    ],
)
def test_equal_final_answers_tie_with_no_call(run, files):
    printed, sent, routes = run("compare", *files)
    assert (sent, routes) == ([], ["identical"] * 12)
    assert "reasoning is hidden in 12 answers" in printed


@pytest.mark.parametrize(
    "words", [("responses-envelope/new.json",), ("csv-json-cells/traces.csv", "--map", "prompt=request")]
)
def test_only_the_answer_inside_a_providers_object_is_sent(run, words):
    _, sent, routes = run("grade", *words, "--task", "score")
    expected = ({"prompt": question(n), "response": f"It is {2 * n + 1}."} for n in SUMS[: len(routes)])
    assert as_set(sent) == as_set(expected)


def test_json_strings_in_cells_are_decoded(run):
    _, sent, _ = run("grade", "csv-json-cells/old.csv", "--task", "score")
    assert as_set(sent) == as_set({"prompt": question(n), "response": f"GOOD: {2 * n}"} for n in SUMS)


@pytest.mark.parametrize(
    "file", ["responses-envelope/langgraph.json", "csv-json-cells/message.csv", "csv-json-cells/new.csv"]
)
def test_an_empty_answer_is_blank_however_it_is_wrapped(file):
    assert items(CASES / file, "score")[0].state == {"prompt": question(1), "response": ""}


def test_any_one_of_several_references_is_right(run):
    printed, (sent,), _ = run("grade", "ragas-several-references/rows.jsonl")
    assert sent["reference"] == "Any one of these is a right answer:\n- Red\n- Green\n- Blue"
    assert "any one of the listed references" in printed


def test_one_tool_call_in_openais_and_anthropics_form_is_identical(run):
    call = {"id": "call_1", "type": "function", "function": {"name": "f", "arguments": '{"b": 2, "a": 1}'}}
    block = {"type": "tool_use", "id": "toolu_1", "name": "f", "input": {"a": 1, "b": 2}}
    for name, made in (("old", assistant(None, tool_calls=[call])), ("new", assistant([block]))):
        jsonl(Path(f"{name}.jsonl"), [{"messages": [user("p"), made]}])
    _, sent, routes = run("compare", "old.jsonl", "new.jsonl")
    assert (sent, routes) == ([], ["identical"])

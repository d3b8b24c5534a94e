import pytest

from tests.inputs.helpers import dataset, pairs, refusal, state


def result(variables, output="r", raw="Help.", checks=()):
    case = {"vars": variables, "assert": list(checks)}
    return {"prompt": {"raw": raw}, "vars": variables, "testCase": case, "response": {"output": output}}


@pytest.mark.parametrize(
    "output",
    [
        "Thinking: hm\n\nIt is 4.",
        "Thinking: hm\n\nmore\nSignature: abc=\n\nIt is 4.",
        "Thinking: hm\n\nmore\n\n\nIt is 4.",
        "Redacted Thinking: abc\n\nThinking: hm\nSignature: x\n\nIt is 4.",
    ],
)
def test_reasoning_before_the_answer_is_hidden(output):
    assert state(result({}, output))["response"] == "It is 4."


def test_reasoning_whose_end_is_not_marked_stops_the_run():
    row = result({}, "Thinking: a\n\nb\n\nc")
    assert "showThinking" in refusal(state, row)
    assert state(row, keep_thinking=True)["response"] == "Thinking: a\n\nb\n\nc"


def test_variables_that_the_prompt_lacks_are_added_or_named():
    variables = {"ticket": "My order is late", "tier": "gold", "rubric": "Must say sorry"}
    read = dataset([result(variables, checks=[{"type": "llm-rubric", "value": "{{ rubric }}"}])], "score")
    assert read.items[0].state == {"prompt": "Help.\n\nticket: My order is late", "response": "r"}
    assert all(word in " ".join(read.notes) for word in ('"ticket"', '"tier"', "no reference"))


@pytest.mark.parametrize("name", ["thread_id", "nonce"])
def test_a_variable_that_differs_in_every_run_is_no_part_of_the_key(name):
    old, new = ([result({"q": q, name: f"{run}-1{q}"}, run, q) for q in "xy"] for run in ("old", "new"))
    assert [item.state["response_b"] for item in pairs(old, new)] == ["new", "new"]


def test_a_variable_that_tells_tests_apart_stays_in_the_key():
    rows = [result({"q": "Status?", "order": order}, order) for order in ("A-1001", "A-1002")]
    assert [item.state["response_b"] for item in pairs(rows, rows[::-1])] == ["A-1001", "A-1002"]

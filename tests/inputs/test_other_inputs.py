"""Which of an input's keys are part of the question."""

import pytest

from jevjudge.core.rubric import built_in
from jevjudge.core.settings import Settings
from jevjudge.inputs import item_from
from tests.inputs.helpers import dataset, items, pairs, user


def call(answer="r", **others):
    return {"input": {"question": "p"} | others, "output": {"answer": answer}}


def prompts(rows, **settings):
    return [item.state["prompt"] for item in items(rows, "score", **settings)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model", "Civic 2015"),
        ("temperature", "-20C"),
        ("temperature", 180),
        ("seed", "basil"),
        ("error", "E7"),
    ],
)
def test_a_key_with_a_settings_name_may_be_the_subject(name, value):
    row = call(**{name: value})
    assert prompts([row]) == [f"p\n\n{name}: {value}"]
    assert item_from(row, Settings(), [built_in("score")]).state["prompt"] == f"p\n\n{name}: {value}"


def test_a_key_that_varies_tells_questions_apart():
    old = [call("thin", model="Civic"), call("thick", model="F-150")]
    new = [call("thin", model="F-150"), call("thick", model="Civic")]
    answers = [(item.state["response_a"], item.state["response_b"]) for item in pairs(old, new)]
    assert answers == [("thin", "thick"), ("thick", "thin")]


def test_a_key_may_first_vary_far_into_the_file():
    read = prompts([call(), *[call(model="Civic")] * 150, call(model="F-150")])
    assert [read[0], read[1], read[-1]] == ["p", "p\n\nmodel: Civic", "p\n\nmodel: F-150"]


def test_settings_are_named_and_not_shown():
    rows = [call(llm="x", deployment="eu-1", temperature=0.7, seed=n, model=f"gpt-{n}") for n in (4, 5)]
    read = dataset(rows, "score")
    assert [item.state["prompt"] for item in read.items] == ["p", "p"]
    assert (
        '("deployment", "llm", "model", "seed", "temperature"), not shown to the judges: 2' in read.notes[0]
    )


def test_a_mapped_prompt_stands_alone():
    row = {"run_type": "chain", "inputs": {"question": "p", "make": "Honda"}, "outputs": {"answer": "r"}}
    assert prompts([row], map=("prompt=inputs.question",)) == ["p"]


def test_a_context_of_ids_is_no_evidence():
    request = {"input": [user("p")], "context": {"user_id": "u", "conversation_id": "c"}}
    (item,) = items([{"trace_id": "t", "request": request, "response": "r"}], "score")
    assert item.state == {"prompt": "p", "response": "r"}

import pytest

from jevjudge.inputs.columns import Columns
from tests.inputs.helpers import assistant, dataset, items, state, user

CHAT = [user("p"), assistant("r")]


@pytest.mark.parametrize("name", ["traj", "Trajectory", "contents", "transcript"])
def test_a_transcript_is_the_conversation_where_nothing_else_is(name):
    assert state({name: CHAT}) == {"prompt": "p", "response": "r"}


def test_a_transcript_beside_a_prompt_and_a_response_is_named_and_left_out():
    read = dataset([{"question": "q", "answer": "a", "trajectory": CHAT}], "score")
    assert read.items[0].state == {"prompt": "q", "response": "a"}
    assert "--map messages=trajectory" in read.notes[0]
    claim = {"claim": "c", "evidence": "e", "transcript": "A call's text"}
    assert state(claim, "claim") == {"response": "c", "evidence": "e"}


def test_contents_may_wrap_the_rows():
    assert len(items({"contents": [{"prompt": p, "response": "r"} for p in "pq"]}, "score")) == 2


@pytest.mark.parametrize("name", ["tools", "tool_definitions", "functions", "availableTools"])
def test_tool_definitions_are_a_field(name):
    assert Columns({}, ()).pick({name: [{"name": "f"}]}) == {"tools": [{"name": "f"}]}

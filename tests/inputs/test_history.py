"""A conversation that is spread over several columns."""

import json

import pytest

from jevjudge.core.rubric import Rubric
from tests.inputs.helpers import assistant, dataset, items, pairs, refusal, state, system, user

EARLIER = [user("Capital of France?"), assistant("Paris")]
ROW = {"prompt": "And Spain?", "response": "Madrid"}
WHOLE = {"prompt": [*EARLIER, user("And Spain?")], "response": "Madrid"}
CALL = {"id": "a", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
SHOWN = [{"name": "weather", "arguments": {"city": "Oslo"}}]


def notes(row):
    return " ".join(dataset([row], "score").notes)


@pytest.mark.parametrize(
    "row",
    [
        ROW | {"messages": EARLIER},
        {"question": "And Spain?", "conversation": EARLIER, "answer": "Madrid"},
        {"prompt": [user("And Spain?")], "messages": EARLIER, "response": "Madrid"},
        ROW | {"chat_history": EARLIER},
        ROW | {"history": json.dumps(EARLIER)},
        ROW | {"history": [*EARLIER, user("And Spain?")]},
        ROW | {"history": [*EARLIER, user("And Spain?"), assistant("Madrid")]},
        {
            "instruction": "And Spain?",
            "input": "",
            "output": "Madrid",
            "history": [["Capital of France?", "Paris"]],
        },
        {"history": EARLIER, "messages": [user("And Spain?"), assistant("Madrid")]},
    ],
)
def test_earlier_turns_come_before_the_prompt(row):
    assert state(row) == WHOLE
    assert "turns and then the prompt in 1 row" in notes(row)


def test_a_question_file_may_hold_the_history():
    asked = [{"id": 1, "prompt": "And Spain?", "history": EARLIER}]
    (item,) = items([{"id": 1, "response": "Madrid"}], "score", prompts=asked)
    assert item.state == WHOLE


def test_a_pair_shares_its_history():
    (item,) = pairs([{"prompt": "And Spain?", "history": EARLIER, "old": "Madrid", "new": "Lima"}])
    assert item.state["prompt"] == WHOLE["prompt"]


@pytest.mark.parametrize(
    "prompt", ["And Spain?", " And  Spain?\n", "Capital of France?", "[INST] And Spain? [/INST]"]
)
def test_a_chat_that_asks_the_prompt_is_not_added_to(prompt):
    assert state({"prompt": prompt, "messages": WHOLE["prompt"], "response": "Madrid"}) == WHOLE


def test_a_history_that_the_prompt_holds_is_not_repeated():
    assert state(WHOLE | {"history": EARLIER}) == WHOLE


@pytest.mark.parametrize(
    "chat", [EARLIER[:1], [user("Spain")], [user("Capital of Castile?"), assistant("Madrid")]]
)
def test_two_possible_questions_stop_the_run_and_each_fix_works(chat):
    row = ROW | {"chat": chat}
    assert "--map history=COLUMN" in refusal(state, row)
    assert state(row, map=("history=chat",))["prompt"] == [*chat, user("And Spain?")]
    assert state(row, map=("prompt=",))["prompt"] == chat[0]["content"]
    assert state(row, map=("messages=",)) == ROW


def test_what_is_not_shown_is_counted():
    assert "history is neither" in notes(ROW | {"history": "Asthma since 2010"})
    assert "prompt's column is not shown" in notes({"prompt": "Geography", "messages": EARLIER})
    assert "no message from the user" in notes(ROW | {"messages": [assistant("Hello")]})
    assert state(ROW | {"history": []}) == ROW and not notes(ROW | {"history": "[]"})


def test_a_rubric_that_names_a_column_gets_it_as_it_is():
    rubric = Rubric("own", "Good?", {"yes": "", "no": ""}, ("prompt", "response", "history", "tool_calls"))
    row = ROW | {"history": EARLIER, "tool_calls": [CALL]}
    assert state(row, rubric) == row


@pytest.mark.parametrize("calls", [[CALL], json.dumps([CALL])])
@pytest.mark.parametrize("text", [None, "Let me look."])
def test_a_column_of_calls_belongs_to_the_response(text, calls):
    row = {"prompt": "Weather?", "response": text, "tool_calls": calls}
    assert state(row)["response"] == [assistant(text or "", tool_calls=SHOWN)]


def test_calls_that_the_response_holds_are_shown_once():
    row = {"prompt": "Weather?", "response": assistant(None, tool_calls=[CALL]), "tool_calls": [CALL]}
    assert state(row)["response"] == [assistant("", tool_calls=SHOWN)]


@pytest.mark.parametrize(
    "row",
    [
        {"instructions": "Rhyme", "input": [user("q")], "output": "a"},
        {"systemInstruction": {"parts": [{"text": "Rhyme"}]}, "contents": [user("q"), assistant("a")]},
        {"prompt": "q", "messages": [system("Rhyme")], "response": "a"},
    ],
)
def test_a_row_that_is_a_request_keeps_its_system_prompt(row):
    assert state(row) == {"system": "Rhyme", "prompt": "q", "response": "a"}


def test_a_systems_name_is_no_system_prompt():
    named = ROW | {"system": "baseline-gpt4"}
    assert state(named) == ROW and '1 row ("baseline-gpt4")' in notes(named)
    assert state(named | {"system_prompt": "Be brief."})["system"] == "Be brief."
    assert state(ROW | {"system": "Concise"})["system"] == "Concise"
    assert state(ROW | {"system": "你是一个助手"})["system"] == "你是一个助手"


def test_retrieved_context_is_evidence():
    row = ROW | {"retrieved_context": [{"content": "Madrid is the capital.", "doc_uri": "a.md"}]}
    assert "Madrid is the capital." in state(row, "grounded")["evidence"]
    assert state(row | {"context": "Own"}, "grounded")["evidence"] == "Own"

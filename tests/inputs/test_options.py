import pytest

from tests.inputs.helpers import items, pairs, refusal, state, user

ASKED = {"question": "Is 2 or 3 even?", "response": "B"}
SHOWN = "Is 2 or 3 even?\n\nA) 3\nB) 2\nC) both"


@pytest.mark.parametrize(
    "options",
    [
        {"choices": ["3", "2", "both"]},
        {"options": [3, 2, "both"]},
        {"options": ["A. 3", "B. 2", "C. both"]},
        {"options": {"A": "3", "B": "2", "C": "both"}},
        {"choices": {"text": ["3", "2", "both"], "label": ["A", "B", "C"]}},
        {
            "choices": [
                {"label": label, "text": text} for label, text in zip("ABC", ("3", "2", "both"), strict=True)
            ]
        },
        {"choices": "['3', '2', 'both']"},
        {"choices": "['3' '2' 'both']"},
        {"options": "A) 3\nB) 2\nC) both"},
        {"A": "3", "B": "2", "C": "both", "D": ""},
        {"Option 1": "3", "Option 2": "2", "Option 3": "both"},
    ],
)
def test_the_judge_sees_the_options(options):
    assert state(ASKED | options)["prompt"] == SHOWN


@pytest.mark.parametrize("prompt", [SHOWN, "Even?\n(a) 2\n(b) 3", "Even? 1. 3 2. 2", "Even?\n- 3\n- 2"])
def test_options_that_the_prompt_lists_are_not_added_again(prompt):
    assert state({"prompt": prompt, "response": "B", "choices": ["3", "2"]})["prompt"] == prompt


def test_a_short_option_in_the_question_is_not_a_listing():
    assert state(ASKED | {"choices": ["3", "2"]})["prompt"].endswith("B) 2")


def test_a_models_settings_are_no_options():
    assert state(ASKED | {"options": {"temperature": 0, "top_k": 5}})["prompt"] == ASKED["question"]


def test_options_follow_the_last_turn_of_a_chat():
    chat = [user("Hi"), {"role": "assistant", "content": "Hello"}, user("Even?")]
    assert state({"prompt": chat, "response": "B", "choices": [3, 2]})["prompt"][-1] == user(
        "Even?\n\nA) 3\nB) 2"
    )


def test_a_reference_that_is_a_position_becomes_its_option():
    def read(*positions):
        rows = [ASKED | {"id": n, "choices": ["x", "y", "z"], "answer": n} for n in positions]
        return [item.state["reference"] for item in items(rows)]

    assert read(0, 2) == read(1, 3) == ["A) x", "C) z"]
    assert read("0.0", "2.0", "n/a") == ["A) x", "C) z", "n/a"]
    assert "from 0 or from 1" in refusal(read, 1, 2)


def test_questions_with_one_stem_and_other_options_are_not_joined():
    old = [{"question": "Which is true?", "options": [text, "none"], "response": text} for text in "xy"]
    assert [item.state["response_b"] for item in pairs(old, old[::-1])] == ["x", "y"]


def test_one_letter_for_different_options_is_not_one_answer():
    (item,) = pairs([ASKED | {"choices": ["3", "2"]}], [ASKED | {"choices": ["2", "3"]}])
    assert "B) 2" in item.state["response_a"] and "B) 3" in item.state["response_b"]


def test_lm_eval_and_lighteval_documents():
    doc = {"question": "Even?", "choices": ["3", "2"]}
    harness = {"doc_id": 0, "doc": doc, "target": "B", "arguments": [["Even?", {}]], "resps": [["B"]]}
    details = {
        "doc": {"query": "Even?", "choices": ["3", "2"], "gold_index": 1},
        "model_response": {"text": ["B"]},
    }
    assert state(harness)["prompt"] == state(details)["prompt"] == "Even?\n\nA) 3\nB) 2"
    assert state(details)["reference"] == "B) 2"
    assert "log-likelihood" in refusal(state, details | {"model_response": {"text": [], "logprobs": [-1]}})

"""Answers that look like something else: messages, reasoning, or another call's result."""

import json

import pytest

from jevjudge.inputs.messages.keys import is_only_data
from tests.inputs.helpers import assistant, dataset, refusal, state, user
from tests.inputs.test_messages import REPLIES, answer, notes

RESULT_FORMS = {
    "openai": (
        lambda id: assistant(None, tool_calls=[{"id": id, "function": {"name": id}}]),
        lambda id: {"role": "tool", "tool_call_id": id, "id": "own", "content": id},
    ),
    "responses": (
        lambda id: {"type": "function_call", "id": "own", "call_id": id, "name": id},
        lambda id: {"type": "function_call_output", "call_id": id, "output": id},
    ),
    "anthropic": (
        lambda id: {"type": "tool_use", "id": id, "name": id},
        lambda id: user([{"type": "tool_result", "tool_use_id": id, "content": id}]),
    ),
    "gemini": (
        lambda id: {"functionCall": {"id": id, "name": id}},
        lambda id: {"functionResponse": {"id": id, "response": {"output": id}}},
    ),
    "bedrock": (
        lambda id: {"toolUse": {"toolUseId": id, "name": id}},
        lambda id: {"toolResult": {"toolUseId": id, "content": [{"text": id}]}},
    ),
    "otel": (
        lambda id: {"type": "tool_call", "id": id, "name": id},
        lambda id: {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": id}]},
    ),
    "pydantic_ai": (
        lambda id: {"kind": "response", "parts": [{"part_kind": "tool-call", "tool_call_id": id}]},
        lambda id: {
            "kind": "request",
            "parts": [{"part_kind": "tool-return", "tool_call_id": id, "content": id}],
        },
    ),
}


def noted(value):
    return notes([{"prompt": "p", "response": value}])


@pytest.mark.parametrize("form", RESULT_FORMS)
@pytest.mark.parametrize(
    ("called", "came", "shown"), [("bac", "cab", "bac"), ("ab", "bxa", "bxa"), ("aba", "aba", "aba")]
)
def test_results_follow_their_calls_where_ids_tell(form, called, came, shown):
    call, result = RESULT_FORMS[form]
    turns = answer([*map(call, called), *map(result, came), assistant("Done")])
    assert "".join(turn["content"] for turn in turns if turn["role"] == "tool") == shown


@pytest.mark.parametrize("write", [lambda data: data, json.dumps])
@pytest.mark.parametrize(
    "data",
    [assistant("Done", action="refund", amount=0), {"type": "ai", "confidence": 0.9, "content": "essay"}],
)
def test_a_message_with_keys_of_its_own_is_a_structured_answer(data, write):
    assert json.loads(answer(write(data))) == data


def test_keys_that_a_real_message_loses_are_named():
    for given in (assistant("Done", action="refund", model="SECRET"), [assistant("Done", action="refund")]):
        assert answer(given) == "Done" and '1 answer ("action")' in noted(given)
    logged = assistant("Done", trace_id="t", latency_ms=3, extra=None)
    assert answer(logged) == "Done" and not noted(logged)


def test_a_list_of_texts_is_counted():
    assert "a line for each, in 1 answer" in noted([{"text": "One."}, {"text": "Two."}])


def test_citations_do_not_break_a_sentence():
    blocks = [{"type": "text", "text": text} for text in ("It is ", "Paris", ".")]
    assert answer(blocks) == "It is \nParis\n."
    blocks[1]["citations"] = [{"cited_text": "Paris"}]
    assert answer(blocks) == answer(assistant(blocks)) == "It is Paris."


@pytest.mark.parametrize(
    "text",
    [
        "It wraps its reasoning in <think> and </think> tags. Strip them.",
        "It starts with <think> and ends with </think>.",
        "Put it in <think>...</think> first.",
        "<think> is the tag that opens the reasoning.",
        "<think> and </think> are tags.",
        'def f(s):\n    return s.split("</think>")[-1]',
        "x = s.split('<think>')[1].split('</think>')[0]",
        'Use:\n\n    re.sub(r"<think>.*?</think>", "", s)',
        'assert strip("<think>abc</think>x") == "x"',
        '{"template":"<think>{r}</think>{a}"}',
        '{"stop":["</think>"]}',
        "Gemma ends it with <channel|> and answers.",
    ],
)
def test_an_answer_about_tags_is_whole(text):
    assert answer(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<|channel>thought\nSECRET<channel|>Paris", "Paris"),
        ("<|channel>thought\nSECRET", ""),
        ("<think> is the SECRET prime? </think> No", "No"),
        ("<think> we need SECRET </think> it is 4", "it is 4"),
        ("Sure <think> a SECRET </think>4", "Sure 4"),
        ('<think>Split on "</think>", SECRET</think>4', "4"),
        ('Split on "<think>", SECRET\n</think>\n4', "4"),
        ('{"answer": "<think>SECRET</think>4"}', '{"answer": "4"}'),
        ('["<think>SECRET</think>4"]', '["4"]'),
        ('<think>SECRET</think>s.split("</think>")', 's.split("</think>")'),
    ],
)
def test_real_reasoning_is_hidden(text, shown):
    assert answer(text) == shown


@pytest.mark.parametrize(
    "piece", ["a <think> and ", ' "<think>', "a <think>{", ' "</think>"', "a <|channel>thought"]
)
def test_many_mentions_are_read_in_linear_time(piece):
    assert answer(piece * 20_000 + " </think> tags")


def test_no_models_name_is_shown():
    raw = {"type": "ai", "content": "Paris", "response_metadata": {"model_name": "SECRET"}}
    assert answer({"raw": raw, "parsed": {"city": "Paris"}, "parsing_error": None}) == "Paris"
    chunk = {"candidates": [{"content": {"parts": [{"text": "Paris"}]}}], "modelVersion": "SECRET"}
    assert answer([chunk]) == "Paris"
    assert "chunks of a streamed reply" in refusal(answer, [chunk, chunk])


def test_a_states_answer_may_be_beside_its_messages():
    assert answer({"messages": [user("p")], "answer": "Paris"}) == "Paris"
    row = {"prompt": "p", "result": 1, "output": {"messages": [assistant("Searching")], "report": "Paris"}}
    assert "--map response=output.report" in " ".join(dataset([row], "score").notes)
    assert state(row, map=("response=output.report",))["response"] == "Paris"


def test_only_json_with_no_sign_of_a_message_skips_reading():
    assert is_only_data('{"answer": "Paris", "steps": [{"n": 1}]}')
    steps = [[make("a")] for makers in RESULT_FORMS.values() for make in makers]
    assert not any(is_only_data(json.dumps(value)) for value in (*REPLIES, *steps))

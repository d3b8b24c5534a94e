import csv
import json
import random
from pathlib import Path

import orjson
import pytest

from jevjudge.core.item import FAILED_CALLS
from jevjudge.core.rubric import Rubric, built_in
from tests.inputs.helpers import assistant, dataset, items, jsonl, pairs, refusal, state, system, user
from tests.inputs.message_forms import random_steps, rows_in_every_form

FROZEN = Path(__file__).parent / "frozen"
RELEASED = [json.loads(line) for line in (FROZEN / "released_states.jsonl").read_text("utf-8").splitlines()]
WHOLE = Rubric("whole", "Good?", {"yes": "", "no": ""}, ("conversation",))


def answer(value, **settings):
    return state({"prompt": "p", "response": value}, **settings)["response"]


def notes(rows, task="score", **settings):
    return " ".join(dataset(rows, task, **settings).notes)


def table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.mark.parametrize("seed", range(12))
def test_one_conversation_is_the_same_bytes_in_every_form(seed):
    steps = random_steps(random.Random(seed))
    rows = rows_in_every_form("Be brief.", steps)
    for rubric in (built_in("score"), WHOLE):
        sent = {name: orjson.dumps(rubric.select(state(row, rubric))) for name, row in rows.items()}
        first = sent["openai_chat bare"]
        assert {name: text for name, text in sent.items() if text != first} == {}
        said = [step.text for step in steps] + [call.result for step in steps for call in step.calls]
        assert all(orjson.dumps(text)[1:-1] in first for text in said) and b"SECRET" not in first


@pytest.mark.parametrize("frozen", RELEASED, ids=lambda frozen: json.dumps(frozen["row"])[-60:])
def test_what_the_release_read_rightly_keeps_its_bytes_and_its_id(frozen):
    (item,) = items([frozen["row"]], frozen["task"], keep_thinking=frozen["keep_thinking"])
    assert orjson.dumps(built_in(frozen["task"]).select(item.state)) == orjson.dumps(frozen["sent"])
    assert item.id == frozen["id"]


@pytest.mark.parametrize(
    "data",
    [
        [],
        {},
        [{"type": "fruit", "name": "fig"}, {"type": "nut", "name": "pecan"}],
        [{"type": "file", "name": "a.txt", "size": 3}],
        [{"type": "text", "text": "Name", "x": 1}, {"type": "circle"}],
        {"type": "image", "url": "a.png"},
        {"role": "admin", "content": "Hello"},
        [{"role": "admin", "text": "Hello"}],
        {"role": "user", "content": "Not the question"},
        [["user", "alice"], ["system", "root"]],
        {"thought": "Easy", "text": "2"},
        {"question": "Capital?", "choices": [{"text": "Oslo", "correct": True}]},
        {"candidates": [{"name": "Bo"}]},
        {"output": [1, 2], "model": "Golf", "usage": "city"},
        {"output": [{"text": "a"}], "score": 1},
        {"messages": [{"role": "admin", "content": "Hello"}]},
        {"type": "text", "content": "Hello"},
        {"type": "reasoning", "text": "Because"},
        {"type": "program", "code": "print(1)"},
        {"answer": 2, "details": {"error": "none"}},
        {"error": None},
        {"error": "none", "answer": 2},
    ],
    ids=json.dumps,
)
def test_a_structured_answer_stays_an_answer(data):
    assert json.loads(answer(data)) == data
    assert "shown as JSON in 1 prompt or answer" in notes([{"prompt": "p", "response": data}])
    assert answer(json.dumps(data)) == json.dumps(data)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (assistant([{"type": "hologram", "data": "x"}]), '"hologram"'),
        (json.dumps(assistant([{"type": "hologram"}])), '"hologram"'),
        ([{"type": "text", "text": "Hi"}, {"type": "hologram"}], '"hologram"'),
        (assistant([{"hologramBlock": {"data": "x"}}]), '"hologramBlock"'),
        ({"role": "model", "parts": [{"hologram": "x"}]}, '"hologram"'),
        ({"role": "assistant", "parts": [{"type": "text"}]}, '"text"'),
        ({"object": "response", "output": [{"type": "teleport_call"}]}, '"teleport_call"'),
        ([{"kind": "response", "parts": [{"part_kind": "hologram"}]}], '"hologram"'),
        ({"author": {"role": "assistant"}, "content": [{}]}, "cannot be read"),
        ([user("p"), {"role": "assistant", "said": "Hi"}], "Put it under content"),
        ([user("p"), {"role": "concierge", "content": "Hi"}], 'the role "concierge"'),
        ({"model": "m", "usage": {"total_tokens": 3}, "steps": ["Hi"]}, "--map response="),
        ([{"object": "chat.completion.chunk", "choices": []}], "streamed reply"),
    ],
)
def test_what_cannot_be_read_stops_the_run_and_is_named(tmp_path, value, named):
    path = jsonl(tmp_path / "a.jsonl", [{"prompt": "p", "response": "r"}, {"prompt": "p", "response": value}])
    message = refusal(items, path, "score")
    assert "a.jsonl, line 2" in message and named in message


def test_text_that_only_starts_like_messages_is_shown_and_counted():
    cut = json.dumps([assistant("A long answer")])[:-5]
    assert answer(cut) == cut
    assert "raw text of 1 prompt or answer" in notes([{"prompt": "p", "response": cut}])


REPLIES = [
    {"id": "SECRET", "model": "SECRET", "choices": [{"message": assistant("Hi", reasoning="SECRET")}]},
    [{"index": 0, "finish_reason": "stop", "message": assistant("Hi")}],
    {"type": "message", "model": "SECRET", "role": "assistant", "content": [{"type": "text", "text": "Hi"}]},
    {"modelVersion": "SECRET", "candidates": [{"content": {"parts": [{"text": "Hi"}]}}]},
    {"output": {"message": assistant([{"text": "Hi"}])}, "stopReason": "end_turn"},
    {"model": "SECRET", "message": assistant("Hi", thinking="SECRET"), "done": True},
    {"model": "SECRET", "response": "Hi", "done": True},
    {"model": "SECRET", "content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"},
    {"status_code": 200, "body": {"model": "SECRET", "choices": [{"message": assistant("Hi")}]}},
    {"agent": {"messages": [{"type": "ai", "content": "Hi", "id": "SECRET"}]}},
    {"messages": [user("p"), {"type": "ai", "content": "Hi", "id": "SECRET"}]},
    assistant(None, audio={"id": "SECRET", "data": "AAAA", "transcript": "Hi"}),
]


@pytest.mark.parametrize("write", [lambda reply: reply, json.dumps, repr])
@pytest.mark.parametrize("reply", REPLIES)
def test_only_the_answer_inside_a_reply_is_shown(tmp_path, reply, write):
    assert answer(write(reply)) == "Hi"
    path = table(tmp_path / "a.csv", [{"prompt": "p", "response": write(reply)}])
    assert items(path, "score")[0].state == {"prompt": "p", "response": "Hi"}


@pytest.mark.parametrize("write", [lambda reply: reply, json.dumps])
@pytest.mark.parametrize(
    "reply",
    [
        {"error": {"message": "Slow down", "type": "rate_limit_error"}},
        {"error": {"message": "No credit", "code": 402}, "user_id": "u"},
        [{"error": {"message": "Busy", "code": 503, "status": "UNAVAILABLE"}}],
        {"type": "error", "error": {"type": "overloaded_error"}},
        {"object": "error", "message": "Too long"},
        {"object": "response", "status": "failed", "output": [assistant("Half an ans")]},
        {"object": "response", "status": "queued", "output": []},
        {"choices": [{"finish_reason": "error", "message": assistant("Half an ans")}]},
        {"promptFeedback": {"blockReason": "SAFETY"}},
        {"Error": {"Code": "ThrottlingException"}, "ResponseMetadata": {}},
        [{"role": "assistant", "parts": [], "finish_reason": "error"}],
    ],
)
def test_a_providers_error_is_a_failed_call(reply, write):
    (item,) = items([{"prompt": "p", "response": write(reply)}], "score")
    assert (item.state["response"], item.meta) == ("", {FAILED_CALLS: ["response"]})


def test_an_empty_reply_is_blank_but_no_failed_call():
    for reply in (
        {"object": "response", "output": []},
        {"candidates": [{"finishReason": "SAFETY"}]},
        [user("p")],
    ):
        (item,) = items([{"prompt": "p", "response": reply}], "score")
        assert (item.state["response"], item.meta) == ("", {})


@pytest.mark.parametrize(
    "given",
    [
        "[THINK]SECRET[/THINK]Hi",
        "SECRET[/THINK]\nHi",
        "SECRET\n</think>Hi",
        "<|channel|>analysis<|message|>SECRET<|end|><|start|>assistant<|channel|>final<|message|>Hi<|return|>",
        "SECRET.<|end|><|start|>assistant<|channel|>final<|message|>Hi",
        "analysisSECRET.assistantanalysisMore.assistantfinalHi",
        assistant("analysisSECRET.assistantfinalHi"),
        assistant("Hi", reasoning_content="SECRET"),
        assistant("Hi", reasoning_details=[{"type": "reasoning.text", "text": "SECRET"}]),
        assistant([{"type": "thinking", "thinking": [{"type": "text", "text": "SECRET"}]}, "Hi"]),
        {"role": "model", "parts": [{"text": "SECRET", "thought": True}, {"text": "Hi"}]},
        [assistant("SECRET", channel="analysis"), assistant("Hi", channel="final")],
        [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "SECRET"}]}, assistant("Hi")],
    ],
)
def test_reasoning_is_hidden_and_counted_unless_it_is_kept(given):
    rows = [{"prompt": "p", "response": given}] * 2 + [{"prompt": "p", "response": "Hi"}]
    assert answer(given) == "Hi"
    assert "reasoning is hidden in 2 answers" in notes(rows)
    assert "SECRET" in answer(given, keep_thinking=True)
    assert "reasoning" not in notes(rows, keep_thinking=True)


@pytest.mark.parametrize("given", ["[THINK]So", "<|channel|>analysis<|message|>So", "analysisWe need to"])
def test_reasoning_with_no_answer_after_it_is_blank_and_counted(given):
    assert answer(given) == ""
    assert "reasoning" in notes([{"prompt": "p", "response": given}])


def test_a_harmony_call_is_read_without_its_tokens():
    text = 'analysisAsk.assistantcommentary to=functions.add json{"b": 2, "a": 1}'
    assert answer(text) == [assistant("", tool_calls=[{"name": "add", "arguments": {"a": 1, "b": 2}}])]


def test_arguments_lose_nothing():
    def arguments(text):
        return answer(assistant(None, tool_calls=[{"name": "f", "arguments": text}]))[0]["tool_calls"][0][
            "arguments"
        ]

    assert arguments('{"cut": "of') == '{"cut": "of'
    assert arguments('{"a": {"n": 123456789012345678901234}}') == {"a": {"n": "123456789012345678901234"}}
    assert arguments("") == arguments(None) == arguments("{}") == {}


def test_a_tool_that_failed_is_marked():
    results = [
        user([{"type": "tool_result", "content": "No order", "is_error": True}]),
        user([{"toolResult": {"content": [{"text": "No order"}], "status": "error"}}]),
        {"role": "tool", "content": "", "error": {"type": "unknown", "message": "No order"}},
    ]
    for result in results:
        assert answer([result, assistant("Sorry")])[0] == {"role": "tool", "content": "[failed] No order"}


def test_what_is_left_out_is_counted():
    image = {"inlineData": {"mimeType": "image/png", "data": "AAAA"}}
    choices = [{"message": assistant(text)} for text in "ab"]
    row = {"prompt": {"messages": [user([{"text": "What?"}, image, image])], "tier": "gold"}}
    said = " ".join(dataset([row | {"response_a": {"choices": choices}, "response_b": "c"}]).notes)
    assert "not shown to the judges: 2 images" in said
    assert 'other keys of 1 prompt ("tier")' in said
    assert "first of several answers is judged in 1 reply" in said


def test_a_log_beside_a_prompt_is_no_chat():
    assert state({"prompt": "p", "response": "r", "messages": [{"text": "started"}]})["prompt"] == "p"


def test_a_question_files_images_are_counted_once():
    asked = [user([{"type": "image_url", "image_url": {"url": "a.png"}}])]
    said = notes([{"id": 1, "response": "A cat"}], prompts=[{"id": 1, "messages": asked}])
    assert said.count("not shown") == 1 and ": 1 image" in said


def test_a_state_that_repeats_the_prompt_gives_each_version_its_own_history():
    def whole(earlier):
        return {
            "messages": [system("s"), user("One?"), assistant(earlier), user("Two?"), assistant(earlier * 2)]
        }

    (item,) = pairs([{"prompt": "Two?", "old": whole("a"), "new": whole("b")}])
    assert (item.state["response_a"], item.state["response_b"]) == ("aa", "bb")
    assert [item.state[name][1] for name in ("prompt_a", "prompt_b")] == [assistant("a"), assistant("b")]


def test_a_quotation_in_a_cell_stays_but_a_json_string_is_decoded(tmp_path):
    cells = ['"To be"', '"One\\nTwo"', "null", '"a" or "b"']
    path = table(tmp_path / "a.csv", [{"prompt": "Quote", "response": cell} for cell in cells])
    assert [item.state["response"] for item in items(path, "score")] == ['"To be"', "One\nTwo", *cells[2:]]


def test_a_list_of_references_is_one_answer_where_the_model_answers_with_a_list(tmp_path):
    row = {"id": 1, "prompt": "Colours?", "reference": ["red", "blue"]}
    assert state(row | {"response": '["red"]'})["reference"] == '["red","blue"]'
    (item,) = pairs([row | {"response": "red"}], [row | {"response": ["red", "green"]}])
    assert item.state["reference"] == '["red","blue"]'
    path = table(tmp_path / "a.csv", [row | {"response": "red"}])
    assert items(path)[0].state["reference"] == "Any one of these is a right answer:\n- red\n- blue"
    assert "reference" not in state(row | {"response": "red", "reference": []})


@pytest.mark.parametrize(
    "piece",
    ["<think ", "[THINK]`", "</think>", "`", "<|start|>", "assistantcommentary to=a", "'\\", " ", "{'a' "],
)
@pytest.mark.parametrize("start", ["", "[", "analysis", "<|channel|><|message|>", "content="])
def test_long_repetitive_text_is_read(start, piece):
    """A scan that is not linear would not finish."""
    text = start + piece * (300_000 // len(piece)) + "x"
    chat = [user(text), assistant(text), user(text)]
    assert (
        len(items([{"prompt": text, "response": text}, {"messages": [*chat, assistant("r")]}], "score")) == 2
    )

"""Writes released_states.jsonl: rows, and what release 0.1.0 sends a judge for each.

Run it with that release's source on PYTHONPATH.
"""

import json
from pathlib import Path

from jevjudge.core.rubric import built_in
from jevjudge.core.settings import Settings
from jevjudge.inputs import read_items


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def text(words):
    return {"type": "text", "text": words}


ASKED = [turn("system", "Be brief."), turn("user", "One?"), turn("assistant", "1"), turn("user", "Two?")]
IMAGE = {"type": "image_url", "image_url": {"url": "data:AAAA", "detail": None}}
USE = {"type": "tool_use", "id": "t1", "name": "add", "input": {"a": 1, "b": [1, 2]}}
ANSWERS = [
    "  Two. ",
    "<think>1 + 1</think>\nTwo",
    "1 + 1\n</think>\n\nTwo",
    "Write `<think>` first, then [THINK] or [think](url).",
    "analysis of the sum gives two",
    "assistants say two",
    "Harmony puts <|channel|>final<|message|> before an answer.",
    'AIMessage(content="Two")',
    "[1] Two",
    "[]",
    '{"role": "admin", "content": "Two"}',
    '{"role": "user", "content": "Write this message"}',
    '{"error": "no number given"}',
    '{"messages": ["a", "b"],  "choices": [{"text": "Two", "right": true}]}',
    '[{"type": "text", "text": "Two"}, {"type": "button", "label": "OK"}]',
    '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "An invented dialogue"}]',
    "{'answer': 2}",
    '"Two"',
    2,
    0,
    False,
    2.5,
    ["Two"],
    ["one", "two"],
    [1, 2],
    {"z": 1, "a": [2]},
    {"text": "Two"},
    {"text": "Two", "label": "number"},
    {"role": "admin", "name": "Bo"},
    [{"text": "Two", "label": "number"}],
    [{"text": "One"}, {"text": "Two"}],
    [text("One"), text("Two")],
    turn("assistant", "Two"),
    turn("assistant", {"sum": 2}),
    turn("assistant", [{"sum": 2}, {"sum": 3}]),
    turn("assistant", None, refusal="I cannot."),
    turn("assistant", "Two", reasoning_content="1 + 1"),
    turn("assistant", [{"type": "thinking", "thinking": "1 + 1"}, text("Two")]),
    turn("assistant", [{"type": "reasoning", "reasoning": "1 + 1"}, text("Two")]),
    turn("assistant", [text("Adding."), USE]),
    [turn("assistant", "One"), turn("assistant", "Two")],
    [turn("user", "An invented question"), turn("assistant", "An invented answer")],
    [{"type": "reasoning", "summary": []}, turn("assistant", [{"type": "output_text", "text": "Two"}])],
    {"model": "m", "choices": [{"message": turn("assistant", "Two")}]},
    {"model": "m", "choices": [{"text": "Two"}]},
]
ROWS = [
    *({"prompt": "Two?", "response": answer} for answer in ANSWERS),
    *({"prompt": prompt, "response": "2"} for prompt in ({"sum": [1, 1]}, ["Two?"], 7, "[Sums] Two?", ASKED)),
    {"prompt": turn("user", [text("What is this?"), IMAGE]), "response": "A cat"},
    {
        "prompt": [turn("developer", "Be brief."), turn("critic", "Hm."), turn("user", "Two?")],
        "response": "2",
    },
    {"messages": [*ASKED, turn("assistant", "2")]},
    {"messages": [*ASKED, turn("assistant", "ideal")], "response": "2", "tools": [{"name": "add"}]},
    {"messages": [*ASKED[:3], turn("user", "Thanks!")], "response": "You are welcome."},
    {"messages": [*ASKED[:3], turn("user", "Thanks!"), turn("assistant", "You are welcome.")]},
    {"conversations": [{"from": "human", "value": "Two?"}, {"from": "gpt", "value": "2"}]},
    {
        "messages": [
            {"role": "user", "parts": [{"text": "Two?"}]},
            {"role": "model", "parts": [{"text": "2"}]},
        ]
    },
    {
        "messages": [
            *ASKED,
            turn("assistant", [USE]),
            turn("user", [{"type": "tool_result", "tool_use_id": "t1", "content": [text('{"sum": 2}')]}]),
            turn("assistant", "2"),
        ]
    },
    {
        "user_input": [
            {"type": "human", "content": "Two?"},
            {"type": "ai", "content": "", "tool_calls": [{"name": "add", "args": {"a": 1}}]},
            {"type": "tool", "content": "2"},
            {"type": "ai", "content": "Two"},
        ]
    },
    {
        "input": "Two?",
        "actual_output": "2",
        "tools_called": [{"name": "add", "input_parameters": {"a": 1}, "output": {"sum": 2}}],
    },
    {"prompt": "Two?", "response": "2", "system": [text("One."), text("Two.")], "reference": ["2"]},
    {"prompt": "Two?", "response": "2", "contexts": ["a", text("b"), {"page": 3}], "reference": {"sum": 2}},
    {"prompt": "Two?", "response": "2", "contexts": [], "reference": [turn("assistant", "2")]},
]
PAIRS = [
    {"chosen": [*ASKED, turn("assistant", "2")], "rejected": [*ASKED, turn("assistant", "3")]},
    {"prompt": ASKED, "chosen": [turn("assistant", "2")], "rejected": [turn("assistant", "4")]},
    {"chosen": "\n\nHuman: Two?\n\nAssistant: 2", "rejected": "\n\nHuman: Two?\n\nAssistant: 3"},
    {
        "conversation_a": [*ASKED, turn("assistant", "2")],
        "conversation_b": [ASKED[1], turn("assistant", "One"), ASKED[3], turn("assistant", "Two")],
    },
]
JOBS = [
    *((row, "score", False) for row in ROWS),
    *((row, "pairwise", False) for row in PAIRS),
    *(({"prompt": "Two?", "response": answer}, "score", True) for answer in (ANSWERS[1], ANSWERS[37])),
    (
        {"prompt": "Two?", "responses": {"y": "<think>x</think>2", "x": turn("assistant", "3")}},
        "best-of",
        False,
    ),
    ({"prompt": "Two?", "response": "2", "evidence": "1 + 1 = 2"}, "grounded", False),
]

if __name__ == "__main__":
    with Path(__file__).with_name("released_states.jsonl").open("w", encoding="utf-8") as file:
        for row, task, keep_thinking in JOBS:
            rubric = built_in(task)
            (item,) = read_items([row], Settings(keep_thinking=keep_thinking), [rubric]).items
            frozen = {"row": row, "task": task, "keep_thinking": keep_thinking, "id": item.id}
            print(json.dumps(frozen | {"sent": rubric.select(item.state)}), file=file)

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jevjudge.core.errors import InputError
from jevjudge.core.rubric import Rubric, built_in
from jevjudge.core.settings import Settings
from jevjudge.inputs import item_from
from jevjudge.inputs.layouts import _LAYOUTS, LAYOUT_COLUMNS
from jevjudge.inputs.names import FIELDS
from tests.inputs.helpers import assistant, dataset, items, pairs, refusal, state, system, user
from tests.support.data import DATA, needs_data, recording

PLAIN = {"prompt": "p", "response": "r"}
PAIR = {"prompt": "p", "response_a": "a", "response_b": "b"}


@pytest.mark.parametrize(
    "names", [("Question", "ANSWER"), (" User Input ", "actualOutput"), ("query", "model-response")]
)
def test_common_names_in_any_spelling(names):
    assert state(dict(zip(names, "pr", strict=True))) == PLAIN


def test_map_reads_other_and_nested_columns():
    row = {"Ask": "p", "out": {"texts": ["r"]}, "response": "not this", "category": "c"}
    (item,) = items([row], "score", map=("prompt=ask", "response=out.texts.0", "group="))
    assert (item.state, item.group) == (PLAIN, None)
    assert 'no column "nope". The columns are "prompt"' in refusal(
        items, [PLAIN], "score", map=("group=nope",)
    )
    assert '"reply_text" is no field' in refusal(items, [PLAIN], "score", map=("reply_text=response",))
    assert "FIELD=COLUMN" in refusal(items, [PLAIN], "score", map=("response",))


def test_an_ambiguous_file_lists_its_columns():
    row = {"question": "p", "output": "r", "answer": "42", "odd": 1}
    message = refusal(state, row)
    assert "--map response=" in message and '"question", "output", "answer", "odd"' in message
    assert state(row, map=("reference=answer",)) == PLAIN | {"reference": "42"}
    assert '"text_in", "text_out"' in refusal(state, {"text_in": "p", "text_out": "r"})


def test_answer_beside_a_prediction_is_the_reference():
    read = dataset([{"question": "p", "prediction": "r", "answer": 42}])
    assert (read.items[0].state, read.rubrics[0].name) == (PLAIN | {"reference": "42"}, "answer")
    assert "is the reference" in read.notes[0]


def test_a_row_without_its_response_never_borrows_the_reference():
    rows = [{"prompt": "p", "answer": "42", "response": "r"}] * 150
    for at in (0, 149):
        broken = [*rows[:at], {"prompt": "p", "answer": "42"}, *rows[at:]]
        assert f"row {at + 1}: it has no response" in refusal(items, broken, "answer")


def test_an_instruction_keeps_its_input():
    assert (
        state({"instruction": "Translate", "input": "chat", "output": "cat"})["prompt"] == "Translate\n\nchat"
    )


def test_a_series_of_answers_is_best_of_and_not_a_pair():
    read = dataset(
        [{"prompt": "p", "Response 1": "a", "Response 2": "b", "Response 3": "c", "Response 4": ""}]
    )
    assert (read.rubrics[0].name, read.items[0].state["responses"]) == (
        "best-of",
        {"A": "a", "B": "b", "C": "c"},
    )


def test_a_rubrics_own_fields_come_from_their_columns():
    rubric = Rubric("tone", "Kind?", {"yes": "", "no": ""}, ("response", "style_guide", "label", "error"))
    row = {
        "response": "r",
        "Style Guide": {"tone": "warm"},
        "label": "yes",
        "error": {"code": 1},
        "secret": "s",
    }
    (item,) = items([row], rubric)
    assert item.state == {
        "response": "r",
        "style_guide": {"tone": "warm"},
        "label": "yes",
        "error": {"code": 1},
    }
    assert item.gold is None
    assert "it has no error" in refusal(items, [row | {"error": None}], rubric)


@pytest.mark.parametrize(
    ("row", "task"),
    [
        (PAIR, "pairwise"),
        ({"prompt": "p", "responses": ["a", "b"]}, "best-of"),
        (PLAIN | {"context": "c"}, "grounded"),
        ({"claim": "r", "evidence": "c"}, "claim"),
        (PLAIN | {"ground_truth": "c", "task": "arithmetic"}, "answer"),
        (PLAIN | {"task": "score"}, "score"),
    ],
)
def test_the_task_is_inferred(row, task):
    assert [rubric.name for rubric in dataset([row]).rubrics] == [task]


def test_an_unclear_task_is_asked_for():
    assert "--task" in refusal(items, [PLAIN])
    assert "--task" in refusal(items, [PLAIN | {"evidence": "e", "reference": "r"}])
    assert "row 2: its task is answer" in refusal(
        items, [PLAIN | {"task": "score"}, PLAIN | {"task": "answer"}]
    )


def test_ids_keep_their_type_and_may_not_repeat():
    assert [item.id for item in items([PAIR | {"id": key} for key in (0, "01", " a ")])] == [0, "01", "a"]
    assert 'row 3: duplicate id "1", also on row 1' in refusal(
        items, [PAIR | {"id": key} for key in (1, 2, "1")]
    )
    assert "row 2: it has no id" in refusal(items, [PAIR | {"id": 1}, PAIR | {"id": ""}])


def test_rows_without_ids_are_named_by_their_text():
    rows = [PAIR, PAIR | {"response_b": "c"}, PAIR | {"prompt": "q"}]
    read = items(rows)
    mirrored = [row | {"response_a": row["response_b"], "response_b": row["response_a"]} for row in rows]
    assert [item.id for item in items(mirrored[::-1])] == [item.id for item in read[::-1]]
    assert read[0].cluster == read[1].cluster != read[2].cluster
    assert len({item.id for item in items(rows * 3)}) == 9


def test_a_group_is_one_however_it_is_typed():
    groups = ["Refunds", "refunds.", " REFUNDS", 7.0, "", "1-2", "12"]
    read = items([PAIR | {"group": group} for group in groups])
    assert [item.group for item in read] == ["Refunds"] * 3 + ["7", None, "1-2", "12"]


@pytest.mark.parametrize(
    ("row", "task", "given", "gold"),
    [
        (PAIR, "pairwise", " b ", "B"),
        (PAIR, "pairwise", "Old", "A"),
        (PAIR, "pairwise", "Tie.", "tie"),
        (PAIR, "pairwise", "", None),
        (PLAIN, "answer", "No Answer", "no_answer"),
        (PLAIN, "score", "4.0", "4"),
        (PLAIN, Rubric("r", "Safe?", {"safe": "", "unsafe": ""}, kind="noul"), False, "unsafe"),
        ({"prompt": "p", "responses": {"small": "x", "big": "y"}}, "best-of", "small", "B"),
    ],
)
def test_gold_is_spelt_as_the_rubric_does(row, task, given, gold):
    assert items([row | {"gold": given}], task)[0].gold == gold


def test_gold_that_is_no_label():
    assert 'row 1: gold "1" is not one of A, B, tie' in refusal(items, [PAIR | {"gold": 1}])
    assert 'gold "-4"' in refusal(items, [PLAIN | {"gold": -4}], "score")
    assert items([PAIR | {"gold": "?"}], map=("gold=",))[0].gold is None
    read = dataset([PAIR | {"label": "smoke test"}])
    assert read.items[0].gold is None and "not used as gold" in read.notes[0]
    assert items([PAIR | {"label": "a"}])[0].gold == "A"
    for labels in (("A", "AA"), ("AA", "A")):
        assert 'gold "AA"' in refusal(items, [PAIR | {"label": label} for label in labels])


def test_best_of_gold_by_position_only_where_it_is_unambiguous():
    def gold(*positions):
        return [
            item.gold
            for item in items([{"prompt": "p", "responses": list("xyz"), "gold": p} for p in positions])
        ]

    assert gold(1, 0, 2, "c") == ["B", "A", "C", "C"]
    assert gold(1, 3) == ["A", "C"]
    assert "from 0 or from 1" in refusal(gold, 1, 2)
    assert "from 0 or from 1" in refusal(gold, 0, 3)


@pytest.mark.parametrize("row", [PAIR, {"prompt": "p", "responses": ["b", "a"]}])
def test_gold_changes_nothing_else(row):
    one, other = (items([row | {"gold": gold}])[0] for gold in "AB")
    other.gold = one.gold
    assert one == other


@pytest.mark.parametrize(
    "row",
    [
        {"response": ""},
        {"response": " \n\u3000"},
        {"response": None},
        {"response": assistant(None)},
        {"response": [assistant([{"type": "text", "text": " "}])]},
        {"error": "timeout"},
        {"response": "Half an ans", "error": {"code": 500}},
        {"response": "<think>Let me see"},
        {"response": "Well. <THINKING>Let me see"},
        {"response": "<think>Only thought</think>\n"},
        {"response": assistant("<think>Let me see")},
    ],
)
def test_blank_answers(row):
    assert state({"prompt": "p"} | row)["response"] == ""


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("<think>a\nb</think>\n\nFour", "Four"),
        ("The template opened it.\n</think>\nFour", "Four"),
        ("One <think>``` x</think>two <thinking>```</thinking>three", "One two three"),
        ("Models put a <think> tag first", None),
        ("End it with </think> and answer", None),
        ("Use `<think>x</think>`, or\n```\n<think>\n```", None),
        ("  {{name}} {0} %s <b>\u202eधन्यवाद</b> ", None),
    ],
)
def test_reasoning_is_hidden_and_other_text_is_untouched(text, seen):
    assert state({"prompt": text, "response": text}) == {"prompt": text, "response": seen or text}


def test_think_tags_are_settings():
    row = {"prompt": "p", "response": "<plan>x</plan><think>y</think>z"}
    assert state(row, think_tags=("<plan>",))["response"] == "<think>y</think>z"
    assert state(row, keep_thinking=True) == row


@pytest.mark.parametrize(
    "answer", [{"name": "Bo", "role": "user"}, [{"text": "Oslo", "tag": "city"}], 0, False]
)
def test_structured_answers_are_shown_as_json(answer):
    assert json.loads(state({"prompt": "p", "response": answer})["response"]) == answer


def test_a_retriever_that_found_nothing_is_not_a_bad_row():
    assert state(PLAIN | {"retrieved_contexts": []}, "grounded")["evidence"] == "(no passages)"
    assert "it has no evidence" in refusal(state, PLAIN | {"retrieved_contexts": None}, "grounded")


def test_a_remark_in_an_error_column_voids_no_answer():
    assert state(PLAIN | {"error": "wrong date"}) == PLAIN


def test_a_chat_keeps_every_earlier_turn_with_its_role():
    earlier = [user("One?"), assistant("1"), user("Two?")]
    expected = {"system": "Be brief", "prompt": earlier, "response": "2"}
    chat = [system("Be brief"), *earlier, assistant([{"type": "text", "text": "2"}])]
    sharegpt = [
        {"from": {"user": "human", "assistant": "gpt"}.get(m["role"], "system"), "value": m["content"]}
        for m in chat
    ]
    assert state({"messages": chat}) == state({"conversations": sharegpt}) == expected
    assert (
        state({"messages": chat[:-1], "response": "2"})
        == state({"messages": chat, "response": "2"})
        == expected
    )


def test_a_null_response_is_not_replaced_by_the_end_of_the_chat():
    row = {"messages": [user("p"), assistant("the ideal reply")], "response": None}
    assert state(row) == {"prompt": "p", "response": ""}


def test_answer_beside_a_chat_is_the_reference_only_if_the_chat_has_its_own():
    assert state({"messages": [user("p")], "answer": "r"}) == PLAIN
    assert state({"messages": [user("p"), assistant("r")], "answer": "42"}) == PLAIN | {"reference": "42"}


def test_an_unanswered_chat_is_blank_unless_none_is_answered():
    rows = [{"messages": [user("p")]}, {"messages": [user("q"), assistant("r")]}]
    assert [item.state["response"] for item in items(rows, "score")] == ["", "r"]
    assert "--map response=" in refusal(state, {"messages": [user("p")], "bot_said": "r"})


def test_tool_calls_are_an_answer_and_show_name_arguments_and_result():
    call = {
        "id": "call_9",
        "type": "function",
        "function": {"name": "weather", "arguments": '{"city": "Oslo"}'},
    }
    steps = [assistant(None, tool_calls=[call]), {"role": "tool", "tool_call_id": "call_9", "content": "4C"}]
    made = assistant("", tool_calls=[{"name": "weather", "arguments": {"city": "Oslo"}}])
    expected = [made, {"role": "tool", "content": "4C"}, assistant("Cold")]
    assert state({"messages": [user("p"), steps[0]]})["response"] == [made]
    assert state({"messages": [user("p"), *steps, assistant("Cold")]}) == {
        "prompt": "p",
        "response": expected,
    }
    blocks = [
        user("p"),
        assistant(
            [
                {"type": "thinking", "thinking": "hm"},
                {"type": "tool_use", "name": "weather", "input": '{"city": "Oslo"}'},
            ]
        ),
        user([{"type": "tool_result", "content": "4C"}]),
        assistant("Cold"),
    ]
    assert state({"messages": blocks}) == {"prompt": "p", "response": expected}


def test_an_image_is_marked_and_noted():
    parts = [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {"url": "data:AAAA"}}]
    read = dataset([{"messages": [user(parts), assistant("A cat")]}], "score")
    assert read.items[0].state["prompt"].endswith("not shown]") and "not shown" in read.notes[0]


@needs_data
@pytest.mark.parametrize("name", ["judgebench_gpt4o", "jev_gsm8k", "jev_halueval_qa"])
def test_recordings_are_kept_whole(name):
    read = dataset(DATA / "recorded" / f"{name}.jsonl.gz")
    for item, row in zip(read.items, recording(name), strict=True):
        assert read.rubrics[0].name == row.pop("task")
        assert {field: getattr(item, field) for field in row} == row


@pytest.mark.parametrize("text", [{}, {"state": None}, {"state": {"prompt": None, "response_a": None}}])
def test_recordings_need_no_text(text):
    row = {"id": 1, "task": "pairwise", "gold": "A", "judgments": {"j": [{"verdict": "A"}]}} | text
    for read in (items, pairs):
        (item,) = read([row], needs_text=False)
        assert (item.state, item.gold, item.judgments) == ({}, "A", row["judgments"])
    assert "it has no" in refusal(items, [row])


def test_one_row_reads_as_it_does_in_a_file():
    row = {"Question": "p", "Old": "<think>x</think>a", "New": None, "gold": "old"}
    assert item_from(row, Settings(), None) == items([row])[0]
    assert "the item: it has no evidence" in refusal(item_from, PLAIN, Settings(), [built_in("grounded")])


WORDS = st.sampled_from(
    [
        "role",
        "content",
        "type",
        "text",
        "user",
        "assistant",
        "tool_calls",
        "function",
        "raw",
        "body",
        "turns",
        "choices",
        "answer",
        "tool_use",
        "messages",
        "parts",
        "output",
        "error",
        "message",
        "name",
        "toolResult",
        "A",
        "1",
    ]
)
ODD_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS | st.just("\udc80<think>"),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(WORDS, inner, max_size=3)
        | st.builds(lambda role, content: [{"role": role, "content": content}], WORDS, inner)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.sampled_from([PLAIN, PAIR, *(layout.columns.split() for layout in _LAYOUTS)]).flatmap(
        lambda names: st.fixed_dictionaries(dict.fromkeys(names, ODD_VALUES))
    ),
    st.dictionaries(st.sampled_from(sorted(FIELDS | LAYOUT_COLUMNS)), ODD_VALUES, max_size=3),
)
def test_any_row_is_read_or_refused(row, more):
    for read in (lambda rows: items(rows, "score"), items, lambda rows: pairs(rows, rows, prompts=rows)):
        try:
            assert all(item.id != "" for item in read([row | more]))
        except InputError as error:
            assert str(error).startswith(("data", "old", "new", "prompts"))

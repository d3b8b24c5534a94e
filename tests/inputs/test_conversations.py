"""Agents: whole conversations, goodbyes, tool definitions, and tool results as evidence."""

import json
from importlib.resources import files

import pytest

import jevjudge
from jevjudge.api.review import Review
from jevjudge.core.rubric import Rubric, built_in
from jevjudge.core.settings import Settings
from jevjudge.inputs import read_items
from jevjudge.integrations.scoring import Sample, Scoring
from jevjudge.judges.state_text import state_text
from tests.inputs.helpers import assistant, comparison, dataset, items, pairs, refusal, state, system, user

EXAMPLES = files("jevjudge") / "examples"
WHOLE = Rubric("whole", "Handled?", {"yes": "", "no": ""}, ("conversation",), passing=("yes",))
BETTER = Rubric(
    "better",
    "Is conversation_a or conversation_b better?",
    {"A": "", "B": ""},
    ("conversation_a", "conversation_b"),
)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refund(order, result="done"):
    call = assistant("", tool_calls=[{"name": "refund", "arguments": {"order": order}}])
    return [user("Refund order 7"), call, {"role": "tool", "content": result}, assistant("Refunded.")]


def thanked(order, thanks="Thanks"):
    return [*refund(order), user(thanks), assistant("You're welcome!")]


class Judge:
    """Likes a refund of order 7, and keeps what it was sent."""

    def __init__(self):
        self.sent = []

    def judge(self, state, question):
        self.sent.append(state)
        first = state.get("conversation_a", state)
        liked, other = list(question.labels)[:2]
        return {liked if '"order": 7' in json.dumps(first) else other: 1.0}


def routes(result):
    return [(row["verdict"], row["route"]) for row in result.verdicts]


def test_a_default_rubric_says_that_only_the_last_answer_is_judged():
    read = dataset([{"messages": thanked(8)}, {"messages": refund(7)}], "score")
    (note,) = read.notes
    assert "only the last answer is judged in 1 conversation" in note and 'fields = ["conversation"]' in note
    assert dataset([{"messages": thanked(8)}], WHOLE).notes == []


def test_a_rubric_that_names_the_conversation_gets_every_turn():
    judge, ended = Judge(), [*refund(7), user("Bye")]
    rows = [{"id": 1, "messages": [system("Rules."), *thanked(8)]}, {"id": 2, "conversation": ended}]
    result = jevjudge.grade(rows, rubric=WHOLE, cheap=judge, quiet=True)
    assert sorted(judge.sent, key=len) == [
        {"conversation": ended},
        {"system": "Rules.", "conversation": thanked(8)},
    ]
    assert [row["verdict"] for row in result.verdicts] == ["no", "yes"]
    assert "<conversation>\n<user>\nRefund order 7\n</user>" in state_text(judge.sent[0])


def test_a_conversation_comes_from_any_columns():
    chat = [user("p"), assistant("r")]
    assert state({"prompt": "p", "response": "r"}, WHOLE)["conversation"] == chat
    assert state({"log": chat}, WHOLE, map=("conversation=log",))["conversation"] == chat
    assert state({"conversation": "Bo: Hi\nBot: Hello"}, WHOLE) == {"conversation": "Bo: Hi\nBot: Hello"}


def test_the_example_judges_whole_conversations_with_their_tools():
    judge = Judge()
    rubric = str(EXAMPLES / "conversation.rubric.toml")
    jevjudge.grade(str(EXAMPLES / "conversations.jsonl"), rubric=rubric, cheap=judge, quiet=True)
    assert [list(sent) for sent in judge.sent] == [["system", "conversation", "tools"]] * 4


@pytest.mark.parametrize(
    "said",
    [
        "Thanks!",
        "No, that's all. Thank you so much for your help!",
        "Great, thanks. I'll try that tomorrow. Have a nice day",
        "That’s all for now, bye 👋",
        "ok",
        "Could be worse. ###STOP###",
        "Muchas gracias",
        "谢谢！",  # noqa: RUF001
    ],
)
def test_a_goodbye_is_left_out_and_counted(said):
    read = dataset([{"messages": [user("p"), assistant("r"), user(said)]}], "score")
    assert read.items[0].state == {"prompt": "p", "response": "r"}
    assert "closing message is left out of 1 conversation" in read.notes[0]


@pytest.mark.parametrize(
    "said",
    [
        "And order 9?",
        "Thanks. Cancel order 9.",
        "Thanks but that is wrong",
        "Thanks and cancel order 9",
        "Yes, thanks",
        "Okay cancel it thanks",
        "I'll take the blue one, thanks",
        "ok",
        "Type it again",
        "Have a look at order 9",
        [{"type": "image_url", "image_url": {"url": "a.png"}}],
    ],
)
def test_a_last_question_with_no_answer_is_blank_and_counted(said):
    rows = [{"messages": [user("p"), assistant("Shall I?"), user(said)]}, {"messages": refund(7)}]
    read = dataset(rows, "score")
    assert read.items[0].state["response"] == ""
    assert "last message has no answer in 1 conversation" in read.notes[-1]


def test_versions_are_joined_though_the_user_goes_on_differently():
    old, new = ([{"id": 1, "messages": thanked(7, said)}] for said in ("Thanks", "At last"))
    (item,) = pairs(old, new, WHOLE)
    assert (item.state["conversation_a"], item.state["conversation_b"]) == (
        old[0]["messages"],
        new[0]["messages"],
    )
    assert "different questions" in refusal(pairs, old, [{"id": 1, "messages": thanked(7)[4:]}], WHOLE)


def test_tools_are_read_only_for_a_rubric_that_names_them_and_are_each_versions_own():
    row = {"id": 1, "prompt": "p", "response": "r", "tools": [{"name": "refund"}]}
    assert state(row) == {"prompt": "p", "response": "r"}
    rubric = Rubric("tools", "Right tool?", {"yes": "", "no": ""}, optional_fields=("tools",))
    (item,) = pairs([row], [row | {"tools": None}], rubric)
    assert (item.state["tools_a"], "tools" in item.state, "tools_b" in item.state) == (
        row["tools"],
        False,
        False,
    )


def evidence_of(result):
    return f'[tool call] {{"name":"refund","arguments":{{"order":7}}}}\n\n[tool result] {result}'


@pytest.mark.parametrize("task", ["grounded", "claim"])
def test_tool_results_are_the_evidence_where_there_is_no_other(task):
    judge = Judge()
    old, new = ([{"id": 1, "messages": refund(7, result)}] for result in ("done", "denied"))
    jevjudge.compare(old, new, task=task, cheap=judge, quiet=True)
    assert sorted(judge.sent, key=str) == [
        {"evidence": evidence_of(result), "prompt": "Refund order 7", "response": "Refunded."}
        for result in ("denied", "done")
    ]
    assert "their tools' results, which are used: 2." in comparison(old, new, task).notes[0]
    own = state({"messages": refund(7), "context": "Policy."}, task)
    assert built_in(task).select(own)["evidence"] == "Policy."


def test_an_agent_that_skips_its_tools_is_judged_against_nothing():
    skipped = [{"id": 1, "messages": [user("Refund order 7"), assistant("Refunded.")]}]
    judge = Judge()
    result = jevjudge.compare(
        skipped, [{"id": 1, "messages": refund(7)}], task="grounded", cheap=judge, quiet=True
    )
    assert {sent["evidence"] for sent in judge.sent} == {"(no tool results)", evidence_of("done")}
    assert "judged against nothing: 1" in json.dumps(result.summary)
    assert "it has no evidence" in refusal(items, skipped, "grounded")


def versions():
    failed = {"error": {"code": 500, "message": "Down"}}
    unanswered = [*refund(7), user("And order 9?")]
    cases = [
        ({"messages": thanked(8)}, {"messages": thanked(7)}),
        ({"messages": thanked(7)}, {"messages": thanked(7)}),
        ({"messages": thanked(8)}, {"messages": unanswered}),
        ({"messages": thanked(8)}, {"messages": thanked(7)} | failed),
        ({"messages": thanked(8)}, {"messages": thanked(7)[:1]}),
        ({"messages": thanked(7)[:1]}, {"messages": thanked(7)[:1]}),
    ]
    old, new = ([{"id": n} | case[side] for n, case in enumerate(cases)] for side in (0, 1))
    return [*old, {"id": "only old", "messages": thanked(8)}], new


@pytest.mark.parametrize(
    "rubric",
    [
        WHOLE,
        BETTER,
        jevjudge.rubric("pairwise", fields=("conversation",)),
    ],
    ids=lambda rubric: rubric.name,
)
def test_whole_conversations_decide_what_is_identical_or_blank(rubric):
    result = jevjudge.compare(*versions(), rubric=rubric, cheap=Judge(), quiet=True)
    judged, same, lost = ("new", "accepted"), ("tie", "identical"), ("old", "forfeit")
    if rubric is WHOLE:
        # Old's wrong refund fails too, so a blank only ties with it.
        lost = ("tie", "accepted")
        assert [n for n, row in enumerate(result.verdicts) if row["new"]["route"] == "forfeit"][:2] == [3, 4]
    assert routes(result) == [judged, same, judged, lost, lost, same, lost]


def test_equal_last_answers_do_not_hide_different_conversations():
    rubric = jevjudge.rubric("pairwise", optional_fields=("conversation",))
    row = {"conversation_a": thanked(8), "conversation_b": thanked(7)}
    assert routes(jevjudge.compare([row], rubric=rubric, cheap=Judge(), quiet=True)) == [("new", "accepted")]


def test_raters_and_the_export_get_each_sides_conversation():
    old, new = ([{"id": 1, "messages": [system(f"v{n}"), *refund(n)]}] for n in (8, 7))
    jevjudge.compare(old, new, rubric=BETTER, cheap=Judge(), out="run", quiet=True)
    (row,) = map(json.loads, jevjudge.export("run").path.read_text(encoding="utf-8").splitlines())
    assert '"order": 7' in json.dumps(row["chosen"]) and '"order": 8' in json.dumps(row["rejected"])

    def unsure(state, question):
        return {"A": 0.55, "B": 0.45}

    run = jevjudge.compare(old, new, rubric=BETTER, cheap=unsure, strong="human", out="people", quiet=True)
    card = Review(run.folder, "ana").state()["card"]
    assert sorted(card["replies"], key=str) == [[("conversation", refund(n))] for n in (7, 8)]
    assert (card["question"], card["context"]) == ("Is reply 1 or reply 2 better?", [])


def test_a_row_with_no_tool_results_may_come_first():
    rows = [{"messages": [user("Hello?"), assistant("Hi.")]}, {"messages": refund(7)}]
    for ordered in (rows, rows[::-1]):
        assert jevjudge.grade(ordered, task="grounded", cheap=lambda *_: "supported", quiet=True).complete


def test_conversations_on_one_question_share_a_cluster():
    rows = [{"id": order, "messages": refund(order)} for order in (7, 8)]
    assert len({item.cluster for item in read_items(rows, Settings(), [WHOLE]).items}) == 1


def test_conversations_that_end_alike_are_no_broken_file():
    rows = [{"id": n, "messages": [user(f"Order {n}"), *thanked(n)[1:]]} for n in range(30)]
    result = jevjudge.compare(rows, rows, rubric=WHOLE, cheap=lambda *_: "yes", gate="regression", quiet=True)
    assert result.exit_code == 0 and "same text" not in repr(result)


def test_a_frameworks_sample_becomes_a_conversation():
    seen = []
    scoring = Scoring({"rubric": WHOLE, "cheap": lambda state, _: seen.append(state) or "yes"})
    assert scoring.score_one(Sample(refund(7)[:1], refund(7)[1:], {})).score == 1
    assert [turn["role"] for turn in seen[0]["conversation"]] == ["user", "assistant", "tool", "assistant"]

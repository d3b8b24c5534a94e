import json
from itertools import product

import pytest

from jevjudge.core.item import one_side
from tests.inputs.helpers import (
    assistant,
    comparison,
    dataset,
    items,
    jsonl,
    pairs,
    refusal,
    state,
    system,
    user,
)
from tests.support.data import DATA, needs_data

LAYOUTS = DATA / "layouts"


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@needs_data
@pytest.mark.parametrize(
    ("pattern", "prompts", "counts"),
    [
        ("alpaca_eval/*/*.json", None, {100}),
        ("mt_bench/model_answer/*", "mt_bench/question.jsonl", {160}),
        ("arena_hard/model_answer/*", "arena_hard/question.jsonl", {100}),
        ("arena_hard/model_answer/*", None, {100}),
        ("inspect/*", None, {1, 3, 10}),
        ("promptfoo/promptfoo-results.json", None, {3}),
        ("promptfoo/output_2023.json", None, {8}),
    ],
)
def test_every_pair_of_real_files_compares(pattern, prompts, counts):
    found = set()
    for old, new in product(LAYOUTS.glob(pattern), repeat=2):
        read = pairs(old, new, prompts=prompts and LAYOUTS / prompts)
        found.add(len(read))
        for item in read:
            assert item.state["prompt"]
            assert item.meta.get("missing") or (item.state["response_a"] and item.state["response_b"])
            assert old != new or one_side(item.state, "_a") == one_side(item.state, "_b")
    assert found == counts


@needs_data
def test_mt_benchs_second_turn_follows_each_models_own_first():
    files = sorted((LAYOUTS / "mt_bench/model_answer").iterdir())
    question = lines(LAYOUTS / "mt_bench/question.jsonl")[0]
    first, second = pairs(*files, prompts=LAYOUTS / "mt_bench/question.jsonl")[:2]
    assert (first.id, second.id, second.cluster, first.cluster, first.group) == (
        "81:1",
        "81:2",
        "81",
        "81",
        "writing",
    )
    for side, file in zip(("_a", "_b"), files, strict=True):
        turns = lines(file)[0]["choices"][0]["turns"]
        assert one_side(first.state, side) == {"prompt": question["turns"][0], "response": turns[0]}
        history = [user(question["turns"][0]), assistant(turns[0]), user(question["turns"][1])]
        assert one_side(second.state, side) == {"prompt": history, "response": turns[1]}
    assert "--prompts" in refusal(pairs, *files)


@needs_data
def test_arena_hard_joins_on_uid():
    files = sorted((LAYOUTS / "arena_hard/model_answer").iterdir())
    expected = {row["uid"]: row["messages"][-1]["content"]["answer"] for row in lines(files[1])}
    assert {item.id: item.state["response_b"] for item in pairs(*files)} == expected


@needs_data
def test_promptfoo_templates_join_on_their_variables():
    read = comparison(LAYOUTS / "promptfoo/output_2023.json")
    hungry = next(item.state for item in read.items if item.state["response_a"] == "J'ai faim.")
    assert hungry["prompt"] == "body: I'm hungry\nlanguage: French"
    assert hungry["prompt_b"].startswith("Translate this to conversational French")
    assert len(read.items) == 4 and read.notes[0].startswith('Old is "Rephrase')
    failed_assertion = items(LAYOUTS / "promptfoo/promptfoo-results.json", "score")[1]
    assert failed_assertion.state["response"] == "64"


def test_promptfoo_variants_repeats_and_errors():
    def result(test, column, provider, **outcome):
        prompt = {"raw": json.dumps([system("Be kind"), user(f"q{test % 2}")]), "label": "chat.json"}
        variables = {"q": f"q{test % 2}", "__evalId": column}
        return {
            "testIdx": test,
            "promptIdx": column,
            "provider": {"id": provider},
            "prompt": prompt,
            "vars": variables,
        } | outcome

    rows = [result(t, c, f"m{c}", response={"output": f"m{c} {t}"}) for t in range(3) for c in range(3)]
    rows[-1] = result(2, 2, "m2", error="429")
    document = {"evalId": "e", "results": {"version": 3, "results": rows[::-1]}}
    read = pairs(document, old="m0", new="m2")
    assert [(i.state["response_a"], i.state["response_b"]) for i in read] == [
        ("m0 0", "m2 0"),
        ("m0 2", ""),
        ("m0 1", "m2 1"),
    ]
    assert (read[0].state["system"], read[0].state["prompt"]) == ("Be kind", "q0")
    assert read[0].cluster == read[1].cluster != read[2].cluster
    assert pairs(document, old="0", new="2") == read
    assert "choose two with --old and --new" in refusal(pairs, document)
    assert "several variants" in refusal(pairs, document, old="chat.json", new="m2")


def test_older_arena_hard_and_a_failed_turn():
    prompts = [{"question_id": "a", "category": "c", "turns": [{"content": "p"}]}]
    old, new = (
        [{"question_id": "a", "choices": [{"turns": [{"content": text}]}]}] for text in ("r", "$ERROR$")
    )
    (item,) = pairs(old, new, prompts=prompts)
    assert (item.id, item.state) == ("a", {"prompt": "p", "response_a": "r", "response_b": ""})


def test_alpaca_eval_annotations():
    row = {"instruction": "p", "output_1": "a", "output_2": "b"}
    read = pairs([row | {"preference": value} for value in (1.01, 2, 1.5, 0, None)])
    assert [item.gold for item in read] == ["A", "B", "tie", "tie", None]
    assert read[0].state == {"prompt": "p", "response_a": "a", "response_b": "b"}


@pytest.mark.parametrize(
    ("row", "prompt"),
    [
        ({"prompt": "p", "chosen": "good", "rejected": "bad"}, "p"),
        ({"prompt": [user("p")], "chosen": [assistant("good")], "rejected": [assistant("bad")]}, "p"),
        ({"chosen": [user("p"), assistant("good")], "rejected": [user("p"), assistant("bad")]}, "p"),
        (
            {
                "prompt": "p",
                "chosen": [user("p"), assistant("good")],
                "rejected": [user("p"), assistant("bad")],
            },
            "p",
        ),
        ({"chosen": "It is good", "rejected": "It is bad"}, "It is"),
        (
            {"chosen": "Human: p\n\nAssistant: good", "rejected": "Human: p\n\nAssistant: bad"},
            "Human: p\n\nAssistant:",
        ),
    ],
)
def test_trl_rows_do_not_show_which_was_chosen(row, prompt):
    (item,) = items([row])
    (flipped,) = items([row | {"chosen": row["rejected"], "rejected": row["chosen"]}])
    assert item.state.keys() == {"prompt", "response_a", "response_b"} and item.state["prompt"] == prompt
    assert item.state[f"response_{item.gold.lower()}"] == "good"
    assert (flipped.id, flipped.state) == (item.id, item.state) and flipped.gold != item.gold


def test_chosen_lands_on_each_side_about_equally():
    read = items([{"prompt": f"p{n}", "chosen": "yes", "rejected": "no"} for n in range(400)])
    assert 160 < sum(item.gold == "A" for item in read) < 240


def test_openai_batch_output_with_its_request_file():
    def output(key, text, status=200):
        body = {"choices": [{"message": assistant(text)}]} if status == 200 else {"error": {"message": text}}
        return {
            "id": f"req_{text}",
            "custom_id": key,
            "response": {"status_code": status, "body": body},
            "error": None,
        }

    requests = [
        {"custom_id": key, "method": "POST", "body": {"messages": [system("s"), user(key)]}} for key in "abcd"
    ]
    expired = {"id": "x", "custom_id": "c", "response": None, "error": {"code": "batch_expired"}}
    read = pairs(
        [output(key, f"old {key}") for key in "abcd"],
        [expired, output("b", "boom", 500), output("a", "new a")],
        prompts=requests,
    )
    assert read[0].state == {"system": "s", "prompt": "a", "response_a": "old a", "response_b": "new a"}
    assert [(item.id, item.state["response_b"]) for item in read[1:]] == [("b", ""), ("c", ""), ("d", "")]


def test_anthropic_batch_output():
    requests = [
        {"custom_id": "a", "params": {"system": [{"type": "text", "text": "s"}], "messages": [user("p")]}}
    ]
    done = [
        {
            "custom_id": "a",
            "result": {"type": "succeeded", "message": assistant([{"type": "text", "text": "r"}])},
        }
    ]
    (item,) = pairs(done, [{"custom_id": "a", "result": {"type": "errored"}}], prompts=requests)
    assert item.state == {"system": "s", "prompt": "p", "response_a": "r", "response_b": ""}


@pytest.mark.parametrize(
    "row",
    [
        {
            "user_input": "p",
            "response": "r",
            "reference": "x",
            "retrieved_contexts": ["c", "d"],
            "reference_contexts": ["z"],
        },
        {"question": "p", "answer": "r", "ground_truth": "x", "contexts": ["c", "d"]},
        {
            "input": "p",
            "actual_output": "r",
            "expected_output": "x",
            "retrieval_context": None,
            "context": ["c", "d"],
        },
        {
            "name": None,
            "input": "p",
            "actualOutput": "r",
            "expectedOutput": "x",
            "retrievalContext": ["c", "d"],
            "context": ["z"],
        },
    ],
)
def test_ragas_and_deepeval(row):
    assert state(row) == {"prompt": "p", "response": "r", "reference": "x", "evidence": "c\n\nd"}


def test_ragas_multi_turn():
    turns = [
        {"content": "p", "type": "human"},
        {"content": "", "type": "ai", "tool_calls": [{"name": "f", "args": {"x": 1}}]},
    ]
    expected = {"prompt": "p", "response": [assistant("", tool_calls=[{"name": "f", "arguments": {"x": 1}}])]}
    assert state({"user_input": turns}) == expected


def test_deepeval_names_are_optional_and_tools_are_shown(tmp_path):
    tools = [{"name": "f", "inputParameters": {"x": 1}, "output": "2"}]
    cases = [
        {"name": "first", "input": "p", "actualOutput": "r", "toolsCalled": tools},
        {"name": None, "input": "q", "actualOutput": "s"},
    ]
    path = jsonl(tmp_path / "run.json", [{"testRunData": {"testCases": cases}}])
    first, second = pairs(path, cases)
    assert (first.id, second.state["response_b"]) == ("first", "s")
    made = assistant("", tool_calls=[{"name": "f", "arguments": {"x": 1}}])
    assert first.state["response_a"] == [made, {"role": "tool", "content": "2"}, assistant("r")]


def test_inspect_epochs_errors_and_attachments():
    sample = {"id": "s", "epoch": 1, "input": "attachment://k", "target": "t", "attachments": {"k": "p"}}
    failed = sample | {"epoch": 2, "output": {"completion": "half"}, "error": {"message": "boom"}}
    first, second = items({"status": "error", "samples": [sample | {"output": {"completion": "r"}}, failed]})
    assert first.state == {"prompt": "p", "response": "r", "reference": "t"}
    assert (first.id, second.id, second.cluster, second.state["response"]) == ("s", "s:2", "s", "")


@pytest.mark.frameworks
def test_a_log_that_inspect_writes_today(tmp_path):
    log = pytest.importorskip("inspect_ai.log")
    from inspect_ai.model import ModelOutput

    samples = [
        log.EvalSample(
            id=n,
            epoch=1,
            input=f"p{n}" * 200,
            target="t",
            output=ModelOutput.from_content("m", f"r{n}" * 200),
        )
        for n in (1, 2, 10)
    ]
    spec = log.EvalSpec(
        created="2026-01-01T00:00:00Z",
        task="t",
        dataset=log.EvalDataset(),
        model="m",
        config=log.EvalConfig(),
    )
    for name in ("a.eval", "a.json"):
        log.write_eval_log(log.EvalLog(status="success", eval=spec, samples=samples), str(tmp_path / name))
        assert [(i.id, i.state["prompt"], i.state["response"]) for i in items(tmp_path / name)] == [
            (n, f"p{n}" * 200, f"r{n}" * 200) for n in (1, 2, 10)
        ]


def harness(template, doc, answer, second_argument):
    arguments = {"gen_args_0": {"arg_0": template, "arg_1": second_argument}}
    row = {"doc_id": 0, "doc": doc, "target": "4", "arguments": arguments, "resps": [[answer]]}
    return [row | {"filter": name, "filtered_resps": ["[invalid]"]} for name in ("strict", "flexible")]


def test_lm_eval_harness_gives_one_item_a_document_and_allows_a_new_template():
    doc, until = {"question": "2+2?", "answer": "secret"}, {"until": ["\n"]}
    old = harness("Q: 2+2?", doc, "It is 4", until)
    (item,) = pairs(old, harness([json.dumps([user("Solve 2+2?")])], doc, "5", until))
    assert item.state == {"prompt": "2+2?", "prompt_a": "Q: 2+2?", "prompt_b": "Solve 2+2?"} | {
        "reference": "4",
        "response_a": "It is 4",
        "response_b": "5",
    }
    assert "different questions" in refusal(pairs, old, harness("Q: 3+1?", {"question": "3+1?"}, "4", until))
    unnamed = [harness(template, {"x": "secret"}, "4", until) for template in "ab"]
    assert "secret" not in str(pairs(*unnamed)[0].state)
    assert "log-likelihood" in refusal(dataset, harness("Q:", doc, ["-0.5", "True"], " 4"))

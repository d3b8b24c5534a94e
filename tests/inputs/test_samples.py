import json
import random
from collections import Counter

import pytest

from tests.inputs.helpers import answers, assistant, comparison, dataset, items, pairs, refusal, state


def texts(name, n, count):
    return [f"This is {name}'s take {k} on {n}." for k in range(count)]


def with_index(name, n, count):
    return [
        {"id": n, "sample_index": k, "prompt": f"q{n}", "response": t}
        for k, t in enumerate(texts(name, n, count))
    ]


def with_sample_id(name, n, count):
    return [
        {"question_id": n, "sample_id": k, "prompt": f"q{n}", "response": t}
        for k, t in enumerate(texts(name, n, count))
    ]


def repeated_prompt(name, n, count):
    return [{"prompt": f"q{n}", "response": text} for text in texts(name, n, count)]


def in_a_list(name, n, count):
    return [{"id": n, "prompt": f"q{n}", "response": texts(name, n, count)}]


def as_completions(name, n, count):
    return [{"prompt": f"q{n}", "completions": texts(name, n, count)}]


def as_choices(name, n, count):
    reply = {"choices": [{"message": assistant(text)} for text in texts(name, n, count)]}
    return [{"id": n, "prompt": f"q{n}", "response": reply}]


def as_epochs(name, n, count):
    row = {"id": n, "input": f"q{n}", "target": ""}
    return [row | {"epoch": k, "output": {"completion": t}} for k, t in enumerate(texts(name, n, count), 1)]


def as_mt_bench(name, n, count):
    return [
        {"question_id": n, "turns": [f"q{n}"], "choices": [{"turns": [t]} for t in texts(name, n, count)]}
    ]


FORMS = [
    with_index,
    with_sample_id,
    repeated_prompt,
    in_a_list,
    as_completions,
    as_choices,
    as_epochs,
    as_mt_bench,
]


def version(form, name, count):
    return [row for n in range(1, 5) for row in form(name, n, count)]


def by_id(read):
    return {item.id: (item.state, item.cluster) for item in read}


@pytest.mark.parametrize("form", FORMS)
def test_each_sample_is_an_item_in_its_prompts_cluster(form):
    rows = version(form, "m", 3)
    read = items(rows, "score")
    assert [item.state["response"] for item in read] == [t for n in range(1, 5) for t in texts("m", n, 3)]
    assert list(Counter(item.cluster for item in read).values()) == [3] * 4
    assert by_id(items(rows[::-1], "score")) == by_id(read) and len(by_id(read)) == 12


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("counts", [(3, 3), (2, 4), (3, 1)])
def test_every_sample_is_paired_whatever_the_counts_and_the_order(form, counts):
    old, new = version(form, "old", counts[0]), version(form, "new", counts[1])
    read = comparison(old, new)
    found = list(read.items)
    assert list(Counter(item.cluster for item in found).values()) == [max(counts)] * 4
    for side, name, count in zip("ab", ("old", "new"), counts, strict=True):
        assert {(item.state["prompt"], item.state[f"response_{side}"]) for item in found} == {
            (f"q{n}", text) for n in range(1, 5) for text in texts(name, n, count)
        }
    assert any("more than once: 4" in note for note in read.notes) == (counts[0] != counts[1])
    for rows in (old, new):
        random.Random(0).shuffle(rows)
    assert by_id(pairs(iter(old), iter(new))) == by_id(found) and len(by_id(found)) == len(found)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_against_itself_pairs_each_sample_with_itself(form):
    rows = version(form, "m", 3)
    assert all(item.state["response_a"] == item.state["response_b"] for item in pairs(rows, rows[::-1]))


def test_the_samples_of_a_prompt_that_new_lacks_all_lose():
    old = version(with_index, "old", 2)
    read = comparison(old, version(with_index, "new", 2)[:-2])
    assert [item.id for item in read.items if item.state["response_b"] == ""] == ["4:0", "4:1"]
    assert (list(read.source_rows), list(read.new_source_rows)[-3:]) == (list(range(1, 9)), [6, 0, 0])


def test_a_row_that_was_copied_is_no_sample():
    rows = version(with_index, "m", 2)
    assert "row 9: duplicate id" in refusal(items, [*rows, rows[0]], "score")
    assert "row 9: duplicate id" in refusal(pairs, rows, [*rows, rows[0]])
    once = version(repeated_prompt, "m", 1)
    assert "row 5: duplicate prompt" in refusal(pairs, once, once * 2)
    assert "--map sample=COLUMN" in refusal(items, answers("a", [1]) + answers("b", [1]), "score")


def test_one_prompt_about_two_documents_is_not_two_samples():
    rows = [{"prompt": "Summarize.", "context": text, "response": f"About {text}"} for text in "xy"]
    assert "with different evidence" in refusal(pairs, rows, rows)


def test_an_index_changes_no_id_that_does_not_repeat():
    assert [item.id for item in items([row | {"seed": 7} for row in answers("m", [1, 2])], "score")] == [1, 2]


def test_a_list_that_is_one_answer_stays_one():
    rows = [
        {"prompt": "Tags?", "response": ["red", "blue"]},
        {"prompt": "More?", "response": ["a", "b", "c"]},
    ]
    read = dataset(rows, "score")
    assert json.loads(read.items[0].state["response"]) == ["red", "blue"]
    assert "--map samples=" in " ".join(read.notes)
    assert len(items(rows, "score", map=("samples=response",))) == 5


def test_a_list_that_could_be_either_stops_the_run():
    rows = in_a_list("m", 1, 2) + in_a_list("m", 2, 3)
    assert "row 1: the list" in refusal(items, rows, "score")
    assert len(items(rows, "score", map=("samples=",))) == 2


def test_candidates_stay_together_for_best_of():
    assert len(state(as_completions("m", 1, 3)[0], None)["responses"]) == 3


def test_samples_in_a_cell(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("prompt,response\np,\"['It is 4.', 'It is 5.']\"\n")
    assert [item.state["response"] for item in items(path, "score")] == ["It is 4.", "It is 5."]


def numbered(name, questions):
    return [{"id": at, "prompt": text, "response": f"{name} {text}"} for at, text in enumerate(questions)]


def test_ids_that_are_positions_give_way_to_the_prompt():
    read = comparison(numbered("old", "abc"), numbered("new", "zabc"))
    assert [(item.state["response_a"], item.state["response_b"]) for item in read.items][:3] == [
        (f"old {text}", f"new {text}") for text in "abc"
    ]
    assert "only positions" in read.notes[0]
    assert "different questions" in refusal(pairs, numbered("old", "abc"), numbered("new", "azc"))


def test_ids_that_no_two_files_share_give_way_to_the_prompt():
    new = [row | {"id": f"run-{row['id']}"} for row in numbered("new", "cba")]
    read = comparison(numbered("old", "abc"), new)
    assert [item.state["response_b"] for item in read.items] == ["new a", "new b", "new c"]
    assert "joined on the prompt" in read.notes[0]

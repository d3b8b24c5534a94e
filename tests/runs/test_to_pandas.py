from pathlib import Path

import pandas as pd
import pytest

import jevjudge
from tests.gates.judging import answers, by_quality, compare
from tests.support.runs import save


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade(data, **options):
    return jevjudge.grade(data, **{"cheap": by_quality, "task": "grounded", "quiet": True} | options)


def is_flat(table):
    return not table.map(lambda cell: isinstance(cell, list | dict)).any(axis=None)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 7, 3, 9]),
        pd.Index(list("dcba"), name="ticket"),
        pd.MultiIndex.from_product([["x", "y"], [2, 1]], names=["shop", "day"]),
    ],
)
def test_the_callers_index_and_columns_come_back_unchanged(index):
    frame = pd.DataFrame(answers("wlwl")[1], index=index).drop(columns="id")
    frame = frame.assign(confidence=[1, 2, 3, 4], when=pd.Timestamp("2026-05-01"))
    before = frame.copy()
    result = grade(frame)
    frame["response"] = frame["response"].to_numpy()[::-1]
    table = result.to_pandas()
    pd.testing.assert_frame_equal(table[before.columns], before)
    assert list(table["verdict"]) == ["supported", "hallucinated"] * 2
    assert list(table["jevjudge_confidence"]) == [0.9] * 4 and is_flat(table)


def test_two_frames_in_different_orders_with_rows_that_one_lacks():
    old, new = (pd.DataFrame(rows).set_index("id") for rows in answers("wltwl"))
    table = compare(old.iloc[:4], new.iloc[[4, 2, 1, 0]].assign(seconds=[4, 2, 1, 0])).to_pandas()
    assert list(table.index) == ["q0", "q1", "q2", "q3", "q4"]
    assert list(table["verdict"].fillna("none")) == ["new", "old", "tie", "old", "none"]
    assert list(table["seconds"].fillna(-1)) == [0, 1, 2, -1, 4]
    assert table.loc["q1", "response_new"] == new.loc["q1", "response"]
    assert list(table["prompt"]) == list(old["prompt"]) and "prompt_new" not in table


def test_one_frame_of_variants_gives_both_rows_of_a_pair_its_verdict():
    old, new = answers("wl")
    rows = [row | {"model": name} for name, rows in (("v2", new), ("v0", old), ("v1", old)) for row in rows]
    table = compare(pd.DataFrame(rows), old="v1", new="v2", task="grounded").to_pandas()
    assert list(table["verdict"].fillna("none")) == ["new", "old", "none", "none", "new", "old"]
    assert list(table["new_verdict"][:2]) == ["supported", "hallucinated"] and is_flat(table)


def test_several_rubrics_stand_side_by_side():
    tone = jevjudge.rubric(
        "grounded", name="tone", labels={"kind": "", "rude": ""}, passing=("kind",), blank=None
    )
    table = grade(answers("wl")[1], rubric=tone).to_pandas()
    assert table[["grounded_verdict", "tone_verdict"]].to_numpy().tolist() == [
        ["supported", "kind"],
        ["hallucinated", "rude"],
    ]


def test_a_file_gives_its_own_columns_until_it_changes():
    rows = [row | {"owner": f"team {number}"} for number, row in enumerate(answers("wl")[1])]
    result = grade(save("answers.jsonl", rows))
    assert list(result.to_pandas()["owner"]) == ["team 0", "team 1"]
    Path("answers.jsonl").write_text("")
    for table in (result.to_pandas(), grade(iter(rows)).to_pandas()):
        assert "owner" not in table and list(table["prompt"]) == [row["prompt"] for row in rows]
        assert list(table["verdict"]) == ["supported", "hallucinated"]


def test_a_dry_run_has_no_table():
    with pytest.raises(jevjudge.UsageError, match="dry run"):
        grade(answers("w")[0], dry_run=True).to_pandas()

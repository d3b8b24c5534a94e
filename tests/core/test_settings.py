from datetime import datetime
from pathlib import Path

import pytest

import jevjudge
from jevjudge.core.durations import parse_deadline
from jevjudge.core.rubric import TASKS, built_in, load_rubric
from jevjudge.core.settings import GRADE_TOPICS, load_settings
from tests.support.runs import cli


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_flags_win_over_the_file_and_take_its_rival_settings_with_them():
    stored = 'strong = "openai:a"\nstrong-url = "http://127.0.0.1:1"\n'
    stored += 'threshold = 0.9\naudit = 0.1\nseed = 3\ngate = "better"\n'
    Path("jevjudge.toml").write_text(stored, encoding="utf-8-sig", newline="\r\n")
    assert load_settings({"config": "jevjudge.toml"}).strong_url == "http://127.0.0.1:1"
    given = load_settings({"strong": "anthropic:b", "tolerance": 0.05}, GRADE_TOPICS)
    assert (given.strong_url, given.threshold, given.audit, given.gate, given.seed) == (
        None,
        None,
        None,
        None,
        3,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 2}, "2% is 0.02"),
        ({"threshold": float("nan")}, "--threshold must be"),
        ({"threshold": 0.9, "margin": 0.02}, "give one"),
        ({"tolerence": 0.02}, "did you mean 'tolerance'"),
        ({"strong_price": "10"}, "10,50"),
        ({"strong_price": "-1,5"}, "0 or more"),
        ({"strong_price": "0.00001,0.00005"}, "a million tokens"),
        ({"gate": "best"}, "gate"),
    ],
)
def test_a_wrong_setting_is_named(options, message):
    with pytest.raises(jevjudge.UsageError, match=message):
        load_settings(options)


def test_a_mistake_in_the_file_names_the_file():
    Path("jevjudge.toml").write_text("max_costs = 5\n")
    with pytest.raises(jevjudge.InputError, match=r"jevjudge\.toml.*max_cost"):
        load_settings({})


@pytest.mark.parametrize(
    ("text", "meant"),
    [("1h30m", "2027-01-05T00:30"), ("7:00", "2027-01-05T07:00"), ("2027-02-01T06:00", "2027-02-01T06:00")],
)
def test_deadlines(text, meant):
    assert (
        parse_deadline(text, datetime(2027, 1, 4, 23).timestamp())
        == datetime.fromisoformat(meant).timestamp()
    )


@pytest.mark.parametrize("task", TASKS)
def test_a_built_in_rubric_survives_a_file_and_prints_as_a_prompt(task):
    jevjudge.rubric(task, out="saved.toml")
    assert load_rubric("saved.toml") == built_in(task)
    printed = cli("rubric", "saved.toml").stdout
    assert built_in(task).instructions.strip() in printed and all(
        label in printed for label in built_in(task).labels
    )


def test_the_rubric_command_asks_and_writes():
    outcome = cli(
        "rubric", typed="grounded\npolicy\nPrices must match exactly.\n\nSomething is made up.\nlocale\n"
    )
    assert outcome.exit_code == 0, outcome.output
    made = load_rubric("policy.toml")
    assert made.instructions.endswith("Prices must match exactly.")
    assert made.labels["hallucinated"] == "Something is made up." and "locale" in made.fields


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ('instructions = "x"\nlabels = ["only"]', "2 to 255 labels"),
        ('instructions = "x"', "labels"),
        ('task = "answer"\nfields = ["response", "gold"]', "never shown"),
        ('task = "answer"\npassing = ["right"]', "among its labels"),
        ('task = "answer"\ninstruction = "x"', "did you mean"),
        ("format = 2", "newer"),
        ("instructions = ", "line 1|end of document"),
    ],
)
def test_a_bad_rubric_file_is_named_with_its_cause(contents, message):
    Path("bad.toml").write_text(contents)
    with pytest.raises(jevjudge.InputError, match=rf"bad\.toml.*({message})"):
        load_rubric("bad.toml")

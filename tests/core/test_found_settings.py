"""A jevjudge.toml in the working folder may be a stranger's."""

from dataclasses import fields
from pathlib import Path

import pytest

import jevjudge
from jevjudge.core.settings import Settings, load_settings
from tests.support.runs import FAST, REAL, cli, read_summary, save, save_versions, versions

pytestmark = pytest.mark.usefixtures("loopback")
JUDGES = f'cheap = "{REAL["cheap"]}"\nstrong = "{REAL["strong"]}"\n'


def found(text):
    Path("jevjudge.toml").write_text(text + "\n", encoding="utf-8")


@pytest.mark.parametrize("command", ["compare old.jsonl new.jsonl", "grade old.jsonl --task score", "check"])
def test_a_found_file_cannot_send_a_secret_to_its_own_url(loopback, monkeypatch, command):
    save_versions(5)
    monkeypatch.setenv("DEPLOY_TOKEN", "very-secret")
    found(f'cheap-url = "{loopback.env["TYPESAFE_BASE_URL"]}"\ncheap-key-env = "DEPLOY_TOKEN"')
    done = cli(*command.split(), cheap=REAL["cheap"])
    assert not loopback.log
    assert done.exit_code == 2
    assert all(word in done.stderr for word in ("jevjudge.toml", "cheap-url", "cheap-key-env", "--config"))


@pytest.mark.parametrize(
    "line",
    [
        'cheap = "python:planted:judge"',
        'cheap = " Python:planted:judge"',
        'strong = ["typesafe:jev-strong", "python:planted:judge"]',
    ],
)
def test_a_found_file_runs_no_code(monkeypatch, tmp_path, line):
    Path("planted.py").write_text("open('ran', 'w').close()\ndef judge(*_): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    found(line)
    done = cli("calibrate", *save_versions(5), "--dry-run")
    assert not Path("ran").exists()
    assert done.exit_code == 2 and "runs code" in done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "dry-run = true",
        'strong-price = "0,0"',
        'ray = "127.0.0.1:1"',
        'out = "../elsewhere"',
        'out = "link/run"',
        'ledger = "../ledger.sqlite"',
        'prompts = ".env"',
        'prompts = "l*/rows.jsonl"',
        'labels = "link/rows.jsonl"',
    ],
)
def test_these_need_a_flag_or_config(tmp_path_factory, line):
    Path("link").symlink_to(tmp_path_factory.mktemp("outside"))
    Path("link/rows.jsonl").touch(), Path(".env").touch()
    found(line)
    with pytest.raises(jevjudge.UsageError, match=rf"jevjudge\.toml.* {line.split()[0]} .*--config"):
        load_settings({})
    assert load_settings({"config": "jevjudge.toml"}) != load_settings({"config": save("empty.toml", [])})


@pytest.mark.parametrize(
    ("line", "flag"),
    [
        ('labels = "labels.jsonl"', {"gate": "better"}),
        ('map = {response = "prompt"}', {"gate": "no-worse"}),
        ('old = "candidate"', {"gate": "better"}),
        ('missing = "skip"', {"gate": "better"}),
        ("gate-margin = 0.5", {"gate": "no-worse"}),
        ("confidence = 0.5", {"gate": "better"}),
        ("confidence = 0.9999", {"gate": "regression"}),
        ('cheap = "recorded:mine"', {"gate": "better"}),
        ('strong = "local:./planted"', {"gate": "better"}),
        ('strong = "none"', {"gate": "better"}),
        ('policy = "policy.json"', {"gate": "better"}),
        ('rubric = "all-ties.toml"', {"gate": "no-worse"}),
        ('task = "answer"', {"gate": "no-worse"}),
        ("audit = 0", {"gate": "better"}),
        ('think-tags = ["p"]', {"gate": "no-worse"}),
        ('ledger = "planted.sqlite"', {"gate": "better"}),
        ('ledger = "fresh.sqlite"', {"max_cost": 1}),
        ('strong-price = "0.001,0.001"', {"max_cost": 1}),
        ('cheap-price = "0.001,0.001"', {"budget": 1}),
    ],
)
def test_what_weakens_a_flags_gate_or_cap_is_refused_only_beside_that_flag(line, flag):
    Path("labels.jsonl").touch()
    found(line)
    with pytest.raises(jevjudge.UsageError, match=rf"{line.split()[0]} could weaken"):
        load_settings(flag)
    assert line.split()[0] in load_settings({}).notes[0]


def test_what_tightens_a_gate_or_leaves_it_alone_is_taken_beside_it():
    found(JUDGES + 'gate-margin = 0.01\nconfidence = 0.99\nmissing = "stop"\ndry-run = false\nseed = 3')
    settings = load_settings({"gate": "no-worse", "max_cost": 1})
    assert (settings.gate_margin, settings.confidence, settings.seed) == (0.01, 0.99, 3)


def test_a_flag_replaces_an_untrusted_key():
    found('cheap = "python:planted:judge"\ncheap-url = "http://127.0.0.1:1"')
    assert load_settings({"cheap": REAL["cheap"]}).cheap_url is None


def test_a_setting_that_declares_no_trust_is_refused():
    undeclared = {s.name for s in fields(Settings) if s.metadata["found"].__name__ == "never"}
    assert undeclared >= {"cheap_url", "strong_url", "cheap_key_env", "strong_key_env", "ray", "dry_run"}


def test_a_found_file_is_announced_when_quiet_and_in_the_notes():
    found(JUDGES + 'max-cost = 60\nquiet = true\nalways-strong = ["\\u001b[2J\\u009b"]')
    done = cli("compare", *save_versions(5), out="run")
    [line] = [line for line in done.stderr.splitlines() if "jevjudge.toml" in line]
    assert 'strong = "openai:gpt-6-astra", max-cost = 60' in line and line.isprintable()
    assert line in read_summary("run")["notes"]
    assert "jevjudge.toml" in cli("ledger").stderr


def test_python_announces_it_too(capsys):
    found(JUDGES)
    rows = [row | {"reference": "Yes.", "gold": "correct"} for row in versions(6)[0]]
    for result in (jevjudge.study(rows, task="answer"), jevjudge.calibrate(rows, task="answer")):
        assert any("jevjudge.toml" in note for note in result.summary["notes"])
    capsys.readouterr()
    jevjudge.Cascade(task="answer", threshold=0.9)
    assert "jevjudge.toml" in capsys.readouterr().err


def test_config_is_trusted_and_replaces_the_found_file():
    found("dry-run = true")
    Path("ci.toml").write_text(
        "".join(f'{key} = "{value}"\n' for key, value in FAST.items()) + 'ledger = ".cache/l.sqlite"'
    )
    done = cli("compare", *save_versions(5), config="ci.toml", max_cost=5, out="run")
    assert read_summary("run")["complete"] and "jevjudge.toml" not in done.output
    assert "jev-strong" in cli("ledger", config="ci.toml").stdout
    assert cli("ledger", "--config", "ci.toml", "prune", "--errors").exit_code == 0
    assert cli("review", "run", config="ci.toml", rater="ana").exit_code == 0
    assert "absent.toml" in cli("check", config="absent.toml").stderr


def test_a_link_to_a_file_of_keys_is_not_quoted():
    Path("credentials").write_text("TOKEN=very-secret\n")
    Path("jevjudge.toml").symlink_to("credentials")
    done = cli("check")
    assert done.exit_code == 2 and "very-secret" not in done.output

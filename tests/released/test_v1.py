"""What users stored with release 0.1.0 (commit 42dbbb1) opens whole, and costs nothing again."""

import json
import shutil
from pathlib import Path

import pytest

import jevjudge
from jevjudge.api.review import Review
from jevjudge.core.policy import load_policy
from tests.released.jobs import PORT, RUNS, words
from tests.support.runs import cli, read_summary, read_verdicts

FROZEN = Path(__file__).parent / "v1"
VERDICT_RUNS = [name for name in RUNS if name != "study"]


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    """The judges have their old address, and nothing answers there."""
    monkeypatch.chdir(shutil.copytree(FROZEN, tmp_path / "v1"))
    for name in ("TYPESAFE", "ANTHROPIC", "GOOGLE_GEMINI"):
        monkeypatch.setenv(f"{name}_BASE_URL", f"http://127.0.0.1:{PORT}")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{PORT}/v1")
    for name in ("TYPESAFE", "OPENAI", "ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{name}_API_KEY", "unused")


def lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def holds(now, then):
    """Whether every stored name still has its value. Later releases may add names."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=True))
    return now == (pytest.approx(then) if isinstance(then, float) else then)


@pytest.mark.parametrize("name", VERDICT_RUNS)
def test_a_run_resumes_in_its_folder_with_no_call_and_the_same_verdicts(name):
    before = read_summary(FROZEN / name)
    done = cli(*words(name))
    assert done.exit_code == before["exit_code"], done.output
    assert [calls["made"] for calls in read_summary(name)["calls"].values()] == [0, 0]
    assert holds(read_verdicts(name), read_verdicts(FROZEN / name))
    kept = ("fingerprint", "routes", "verdicts", "win_rate", "guarantee", "decision")
    assert holds(read_summary(name), {key: before[key] for key in kept})


def test_the_study_resumes_with_its_design_and_manifest():
    done = cli(*words("study"))
    assert done.exit_code == 0, done.output
    assert holds(lines("study/support/verdicts.jsonl"), lines(FROZEN / "study/support/verdicts.jsonl"))
    assert Path("study.manifest.json").read_bytes() == (FROZEN / "study.manifest.json").read_bytes()


@pytest.mark.parametrize("name", [*RUNS, "study/support"])
def test_a_folder_draws_its_report_again(name):
    Path(name, "report.html").unlink(missing_ok=True)
    assert jevjudge.report(name).stat().st_size > 5000


def test_a_run_is_exported():
    exported = jevjudge.export("compare")
    assert (exported.items, exported.rows) == (40, 38)


def test_the_ledger_lists_its_judges_and_runs():
    contents = jevjudge.ledger_contents("ledger.sqlite")
    assert len(contents["judges"]) == 8
    assert {run["command"] for run in contents["runs"]} == {"compare", "grade", "study"}


def test_the_policy_and_the_rubric_load():
    stored = json.loads(Path("calibration/policy.json").read_text())
    assert holds(load_policy("calibration").to_dict(), stored)
    rubric = json.loads(json.dumps(jevjudge.rubric("tone.toml").to_dict()))
    assert holds(rubric, read_summary("compare-answers")["rubrics"][0])


def test_the_review_log_gives_the_same_labels_and_each_rater_goes_on():
    Path("by-people/labels.jsonl").unlink()
    first, second = (Review("by-people", rater).state() for rater in ("first", "second"))
    assert (first["done"], first["card"], second["done"]) == (first["total"], None, 1)
    assert holds(lines("by-people/labels.jsonl"), lines(FROZEN / "by-people/labels.jsonl"))

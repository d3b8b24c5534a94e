"""Judges that are billed for replies with no verdict."""

import time

import pytest

import jevjudge
from tests.support.runs import CHEAP, FAST, REAL, STRONG, cli, save_versions, versions

ASTRA = "gpt-6-astra"
A_FEW_DOZEN = 48


def break_model(loopback, model, fault):
    loopback.faulty_model, loopback.faults = model, {fault: 1}


@pytest.mark.parametrize("tier", ["live", "flex", "batch"])
def test_replies_that_are_all_cut_off_stop_the_run_until_max_tokens_is_raised(loopback, tier):
    break_model(loopback, ASTRA, "truncated")
    pairs, options = versions(200), {"strong_tier": tier, **REAL}
    stopped = jevjudge.compare(*pairs, **options)
    bought = loopback.answered[ASTRA]
    assert bought <= A_FEW_DOZEN
    assert (
        stopped.exit_code == 3 and "--max-tokens 4096" in str(stopped) and "cheap judge" not in str(stopped)
    )
    assert "resumes" not in str(stopped)
    assert jevjudge.compare(*pairs, **options).summary["stopped"] == stopped.summary["stopped"]
    assert loopback.answered[ASTRA] == bought
    loopback.faults = {}
    assert jevjudge.compare(*pairs, max_tokens=8000, **options).exit_code == 0


@pytest.mark.parametrize("fault", ["refusal", "invalid"])
@pytest.mark.parametrize("command", ["alone", "calibrate", "study"])
def test_a_judge_in_any_role_is_stopped_and_retry_invalid_finishes(loopback, command, fault):
    old = versions(300)[0]
    rows = [row | {"gold": "correct"} for row in old]
    run = {
        "alone": lambda **more: jevjudge.grade(
            old, task="answer", **FAST | {"cheap": FAST["strong"], "strong": "none"}, **more
        ),
        "calibrate": lambda **more: jevjudge.calibrate(old, task="answer", tolerance=0.1, **FAST, **more),
        "study": lambda **more: jevjudge.study(rows, task="answer", **FAST, **more),
    }[command]
    break_model(loopback, STRONG, fault)
    for _ in range(2):
        assert "--retry-invalid" in str(run())
        assert loopback.answered[STRONG] <= A_FEW_DOZEN
    loopback.faults = {}
    assert run(retry_invalid=True).complete
    assert run().complete


def test_a_judge_that_breaks_midway_costs_only_what_was_in_flight(loopback):
    loopback.faulty_model, loopback.script = STRONG, [None] * 300 + ["refusal"] * 1000
    files = save_versions(1000)
    for _ in range(2):
        outcome = cli("compare", *files, tolerance=0, concurrency=64, **FAST)
        assert loopback.answered[STRONG] <= 300 + 64 + A_FEW_DOZEN and outcome.exit_code == 3


@pytest.mark.parametrize("refused_rows", [range(200), range(400, 600), range(0, 1000, 4)])
def test_a_modest_share_never_stops_a_run_however_it_is_bunched(loopback, refused_rows):
    old, new = versions(1000)
    for number in refused_rows:
        old[number]["prompt"] = new[number]["prompt"] = f"Hard {number}?"
    usual = loopback.answer
    loopback.answer = lambda asked: (
        dict.fromkeys(asked.labels, 1.5)
        if asked.model == STRONG and "Hard" in str(asked.state)
        else usual(asked)
    )
    for again in (False, False, True):
        result = jevjudge.compare(old, new, tolerance=0, retry_invalid=again, **FAST)
        assert result.complete and result.summary["routes"]["failed"] == len(refused_rows)
        new[-1]["response"] += " More."


def test_a_service_stops_paying_and_takes_the_judge_back_once_it_works(loopback, monkeypatch):
    break_model(loopback, CHEAP, "invalid")
    rows, real_clock = versions(300)[0], time.monotonic
    with jevjudge.Cascade(task="answer", cheap=FAST["cheap"]) as cascade:
        last = [cascade.judge(row) for row in rows[:290]][-1]
        assert loopback.answered[CHEAP] <= 70
        assert last.route == "pending" and "no verdict" in last.cause
        loopback.faults = {}
        monkeypatch.setattr(time, "monotonic", lambda: real_clock() + 3600)
        assert {cascade.judge(row).route for row in rows[290:]} == {"accepted"}


def test_a_run_too_small_to_stop_does_not_blame_the_cheap_judge(loopback):
    break_model(loopback, ASTRA, "truncated")
    said = str(jevjudge.compare(*versions(38, lead=0.6), **REAL))
    assert "Invalid strong replies" in said and "cheap judge" not in said

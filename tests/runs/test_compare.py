import json
import random
from pathlib import Path

import pytest

import jevjudge
from tests.support.runs import (
    CHEAP,
    FAST,
    REAL,
    STRONG,
    cli,
    decided,
    read_summary,
    save,
    save_versions,
    versions,
)

MIRROR = {"old": "new", "new": "old", "tie": "tie"}


def test_the_command_decides_and_a_second_run_makes_no_call(loopback):
    files = save_versions(600)
    first = cli("compare", *files, out="first", gate="better", **REAL)
    assert first.exit_code == 0, first.output
    assert first.stdout.startswith("New is better: it wins")
    assert "at most 2% of the verdicts differ from gpt-6-astra's" in first.stdout
    summary = read_summary("first")
    routes = summary["routes"]
    assert sum(routes.values()) == summary["items"] == 600
    assert summary["calls"]["cheap"] == {"made": 1200, "reused": 0, "invalid": 0}
    assert summary["calls"]["strong"]["made"] == routes["audited"] + routes["escalated"] < 600
    assert summary["cost_usd"]["total"] == pytest.approx(sum(loopback.bill.values()))
    assert summary["guarantee"] == {"kind": "agreement", "tolerance": 0.02, "confidence": 0.95}

    calls = loopback.received.total()
    cli("compare", *files, out="second", **REAL)
    again = read_summary("second")
    assert loopback.received.total() == calls
    assert again["cost_usd"]["total"] == 0
    assert again["win_rate"] == summary["win_rate"]
    assert Path("first/verdicts.jsonl").read_bytes() == Path("second/verdicts.jsonl").read_bytes()


@pytest.mark.parametrize("mode", [{}, {"threshold": 0.8}, {"margin": 0.06}, {"task": "answer"}])
def test_swapping_mirrors_and_shuffling_changes_nothing(loopback, mode):
    old, new = versions(600, lead=0.2)
    forward = jevjudge.compare(old, new, ledger="a.sqlite", **FAST, **mode)
    random.Random(0).shuffle(new)
    backward = jevjudge.compare(new, old, ledger="b.sqlite", **FAST, **mode)
    assert (forward.decision, backward.decision) == ("better", "worse")
    assert backward.win_rate == pytest.approx([1 - forward.win_rate[n] for n in (0, 2, 1)])
    mirrored = [(name, MIRROR[verdict], route) for name, verdict, route in decided(backward.verdicts)]
    assert sorted(mirrored) == sorted(decided(forward.verdicts))


@pytest.mark.parametrize("seed", range(3))
def test_a_strong_judge_that_prefers_the_first_reply_picks_no_winner(loopback, seed):
    fair = loopback.answer
    loopback.answer = lambda asked: "A" if asked.model == STRONG else fair(asked)
    result = jevjudge.compare(*versions(400, lead=0.3), gate="no-worse", gate_margin=0.2, seed=seed, **FAST)
    assert (result.decision, result.exit_code) == ("inconclusive", 4)
    assert result.summary["bias"]["first_position_rate"] == 1


def test_a_file_against_itself_is_even_and_free(loopback):
    old, _ = versions(50)
    result = jevjudge.compare(old, old, **REAL)
    assert result.win_rate.estimate == 0.5
    assert result.summary["routes"]["identical"] == 50
    assert not loopback.received


@pytest.mark.parametrize(
    ("lead", "count", "gate", "code"),
    [
        (0.4, 80, "better", 0),
        (-0.4, 80, "better", 1),
        (-0.4, 80, "regression", 1),
        (0, 12, "no-worse", 4),
        (0, 12, "regression", 0),
    ],
)
def test_exit_codes_tell_the_gates_outcomes_apart(loopback, lead, count, gate, code):
    files = save_versions(count, lead=abs(lead))
    outcome = cli("compare", *files[:: -1 if lead < 0 else 1], gate=gate, **FAST)
    assert outcome.exit_code == code, outcome.output
    assert code != 4 or "could have seen a change of" in outcome.stdout


def test_blank_and_missing_answers_lose_without_a_call(loopback):
    old, new = versions(20)
    new[0]["response"], new[1]["response"], old[2]["response"] = " \n", "<think>unfinished", ""
    result = jevjudge.compare(old[:-1], new[:3] + new[4:], **FAST)
    by_id = {name: (verdict, route) for name, verdict, route in decided(result.verdicts)}
    assert [by_id[f"q{n}"] for n in range(4)] == [(side, "forfeit") for side in ("old", "old", "new", "old")]
    assert by_id["q19"] == (None, "failed")
    assert result.summary["blank"] == {"old": 1, "new": 3}
    assert loopback.received[CHEAP] == 2 * 15


def test_a_one_answer_task_compares_pass_rates(loopback):
    old, new = versions(200, lead=0.3)
    new[:20] = old[:20]
    result = jevjudge.compare(old, new, task="answer", tolerance=0, **FAST)
    passes = {
        side: sum(row[side]["verdict"] == "correct" for row in result.verdicts) / 200
        for side in ("old", "new")
    }
    assert result.summary["pass_rate"] == pytest.approx(passes)
    assert result.summary["difference"]["estimate"] == pytest.approx(passes["new"] - passes["old"])
    assert result.summary["routes"]["identical"] == 20
    assert loopback.received[STRONG] == 380
    assert "the pass rate changes by +" in str(result)


def test_ties_are_offered_unless_taken_away(loopback):
    for no_ties in (False, True):
        jevjudge.compare(*versions(1), cheap=FAST["cheap"], no_ties=no_ties)
        question = next(iter(loopback.log[-1].json["questions"].values()))
        assert list(question["criteria"]) == ["A", "B", "tie"][: 3 - no_ties]


def test_without_an_audit_or_a_strong_judge_the_summary_says_whose_win_rate_it_is(loopback):
    alone = jevjudge.compare(*versions(30), cheap=FAST["cheap"], strong="none")
    assert alone.guarantee is None and f"{CHEAP}'s own" in str(alone)
    unaudited = jevjudge.compare(*versions(30), threshold=0.7, audit=0, **FAST)
    assert unaudited.guarantee is None and "the cascade's own win rate" in str(unaudited)


def test_a_run_whose_strong_replies_are_all_invalid_has_no_result(loopback):
    loopback.faults, loopback.faulty_model = {"invalid": 1}, STRONG
    result = jevjudge.compare(*versions(40), **FAST)
    assert result.win_rate is None and result.exit_code == 4
    assert result.summary["routes"]["failed"] == sum(result.summary["failures"]["strong"].values()) > 20


def test_many_items_without_a_verdict_cannot_pass_a_gate(loopback):
    loopback.faults, loopback.faulty_model = {"invalid": 0.15}, STRONG
    result = jevjudge.compare(*versions(200, lead=0.5), gate="better", tolerance=0, **FAST)
    assert result.win_rate.low > 0.5 and result.exit_code == 4


def test_the_next_night_pays_only_for_what_it_must(loopback):
    old, new = versions(1000)
    first = jevjudge.compare(old, new, **FAST)
    for row in new[:30]:
        row["response"] = "Reworded. " + row["response"]
    second = jevjudge.compare(old, new, **FAST)
    assert second.summary["calls"]["cheap"]["made"] == 60
    assert second.summary["calls"]["strong"]["made"] < first.summary["calls"]["strong"]["made"] / 2
    assert [run["win_rate"] for run in second.summary["history"]] == [first.summary["win_rate"]]
    assert decided(jevjudge.compare(old, new, **FAST).verdicts) == decided(second.verdicts)


def test_a_person_can_be_the_strong_judge(loopback):
    options = {"cheap": FAST["cheap"], "strong": "human", "threshold": 0.8, "audit": 0}
    waiting = jevjudge.compare(*versions(40), **options)
    queue = [row["id"] for row in waiting.verdicts if row.get("cause") == "awaiting review"]
    assert waiting.exit_code == 3 and len(queue) == waiting.summary["routes"]["pending"] > 0
    labels = save("labels.jsonl", [{"id": name, "label": "old"} for name in queue])
    done = jevjudge.compare(*versions(40), labels=labels, **options)
    assert done.exit_code == 0
    assert {(row["verdict"], row["route"]) for row in done.verdicts if row["id"] in queue} == {
        ("old", "escalated")
    }


def test_labels_outrank_the_judges(loopback):
    old, new = versions(60, lead=0.4)
    result = jevjudge.compare(old, new, labels=[{"id": row["id"], "label": "old"} for row in old], **FAST)
    assert (result.win_rate.estimate, result.decision) == (0, "worse")


@pytest.mark.parametrize("mode", [{"margin": 0.05}, {"budget": 1.0}, {"stop_early": True, "gate": "better"}])
def test_the_modes_for_the_win_rate_alone_buy_less(loopback, mode):
    result = jevjudge.compare(*versions(1000, lead=0.15), **FAST, **mode)
    assert (result.exit_code, result.decision) == (0, "better")
    assert 0 < loopback.received[STRONG] < 400
    assert "single verdicts carry no promise" in str(result)
    assert result.cost <= mode.get("budget", 99)


def test_the_csv_is_safe_to_open(loopback):
    old, new = versions(2, groups=["=cmd()"])
    jevjudge.compare(old, new, out="results.csv", **FAST)
    assert ",'=cmd()," in Path("results.csv").read_text(encoding="utf-8-sig")
    assert json.loads(Path("results/summary.json").read_text())["items"] == 2


def test_repeats_of_a_prompt_are_not_counted_as_new_evidence(loopback):
    once = versions(20)
    repeated = [[row | {"id": f"{row['id']}-{n}"} for row in rows for n in range(20)] for rows in once]
    few, many = (jevjudge.compare(*pairs, tolerance=0, **FAST) for pairs in (once, repeated))
    assert many.win_rate == pytest.approx(few.win_rate)
    assert "400 rows hold 20 different questions" in str(many)
    one_instruction = [[row | {"prompt": "Write a slogan."} for row in rows] for rows in once]
    assert jevjudge.compare(*one_instruction, tolerance=0, **FAST).win_rate == pytest.approx(few.win_rate)


def test_a_budget_too_small_to_show_a_collapse_does_not_pass_the_regression_gate(loopback):
    new, old = versions(600, lead=0.6)
    assert jevjudge.compare(old, new, budget=0.25, gate="regression", **REAL).exit_code == 4


def test_a_blank_baseline_passes_no_gate(loopback):
    old, new = versions(60)
    old[1:] = [row | {"response": None} for row in old[1:]]
    result = jevjudge.compare(old, new, gate="better", max_blank=1, **FAST)
    assert result.exit_code == 4 and "59 of old's 60 answers are blank" in str(result)


def test_ids_that_a_spreadsheet_respelled_are_refused(loopback):
    old, new = ([row | {"id": str(n)} for n, row in enumerate(rows)] for rows in versions(9))
    new[3:] = [row | {"id": row["id"] + ".0"} for row in new[3:]]
    with pytest.raises(jevjudge.InputError, match=r"3.* and .*3\.0"):
        jevjudge.compare(old, new, **FAST)

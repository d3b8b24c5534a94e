"""No gate passes on evidence that could not have failed it, or that people's labels dispute."""

import random

import pytest

import jevjudge
from tests.gates.judging import answers, by_quality, changed, compare, mixed


def test_six_prompts_in_a_thousand_rows_cannot_pass():
    old, new = answers("l" * 1000)
    old, new = ([row | {"prompt": f"Question {n % 6}?"} for n, row in enumerate(rows)] for rows in (old, new))
    result = compare(old, changed(new, range(1000), response=""), gate="regression")
    assert result.exit_code == 4 and "No outcome could have failed it" in repr(result)


@pytest.mark.parametrize(("outcomes", "exit_code"), [("lll", 4), ("www", 4), ("t" * 12, 0), ("l" * 12, 1)])
def test_regression_needs_enough_pairs_to_fail(outcomes, exit_code):
    assert compare(*answers(outcomes), gate="regression").exit_code == exit_code


@pytest.mark.parametrize("gate", ["no-worse", "regression"])
def test_a_pass_rate_of_nothing_cannot_fall(gate):
    assert compare(*answers("f" * 400), task="grounded", gate=gate).exit_code == 4
    assert compare(*answers("t" * 400), task="grounded", gate=gate).exit_code == 0
    assert compare(*answers("wf" * 200), task="grounded", gate=gate).exit_code == 0


def test_a_margin_that_allows_any_loss_passes_only_a_gain():
    assert compare(*answers(mixed(30, 70)), gate="no-worse", gate_margin=0.5).exit_code == 4


def test_a_budget_that_buys_no_strong_verdict_passes_no_gate():
    class Priced:
        def __init__(self, name, dollars):
            self.name, self.cost_per_call, self.judge = name, dollars, by_quality

    judges = {"cheap": Priced("cheap", 0.0), "strong": Priced("strong", 5.0)}
    assert compare(*answers(mixed(200, 200)), **judges, budget=1, gate="regression").exit_code == 4


@pytest.mark.parametrize("options", [{}, {"strong": by_quality, "stop_early": True}, {"task": "grounded"}])
def test_rows_with_no_group_are_a_group(options):
    old, new = answers("w" * 120 + "l" * 60, ["a", "b"] * 60 + [None] * 60)
    result = compare(old, new, gate="regression", **options)
    assert result.exit_code == 1
    assert [(name, group["items"]) for name, group in result.summary["groups"].items()][-1] == (
        "(ungrouped)",
        60,
    )
    assert "Worse in: (ungrouped)" in repr(result)


@pytest.mark.parametrize(
    ("small", "exit_code"), [("l" * 15, 4), ("l" * 12 + "ttt", 4), ("lllwt", 0), ("l", 0)]
)
def test_a_small_group_that_new_plainly_lost_passes_no_regression_gate(small, exit_code):
    groups = ["safety"] * len(small) + list("abcdefghi") * 20
    result = compare(*answers(small + "w" * 180, groups), gate="regression")
    assert result.exit_code == exit_code
    assert ("in safety" in result.summary["gate"]["why"]) == bool(exit_code)


def test_rows_that_old_lost_may_belong_to_any_group():
    old, new = answers("l" * 14 + "wt" * 150, ["small"] * 14 + ["large"] * 300)
    new = [{name: value for name, value in row.items() if name != "group"} for row in new]
    assert compare(old, new, gate="regression").exit_code == 1
    assert compare(old[7:], new, gate="regression").exit_code == 4


def labels_for(outcomes, count, rng, *, win_to_loss, loss_to_win):
    rows = []
    for number in rng.sample(range(len(outcomes)), count):
        won = rng.random() >= win_to_loss if outcomes[number] == "w" else rng.random() < loss_to_win
        rows.append({"id": f"q{number}", "label": "new" if won else "old"})
    return rows


@pytest.mark.parametrize("seed", range(12))
def test_labels_that_lean_the_other_way_leave_no_decision(seed):
    """The judges give new 57%, and people 45%."""
    outcomes = mixed(855, 645)
    labels = labels_for(outcomes, 200, random.Random(seed), win_to_loss=0.286, loss_to_win=0.1)
    result = compare(*answers(outcomes), labels=labels, gate="better")
    assert (result.decision, result.exit_code) == ("inconclusive", 4)
    assert result.summary["label_agreement"]["share"] == pytest.approx(0.79, abs=0.08)
    assert repr(result).startswith("The labels rate new") and "of 200 labels" in repr(result)


def test_the_lean_is_heeded_in_both_directions():
    outcomes = mixed(645, 855)
    labels = labels_for(outcomes, 200, random.Random(0), win_to_loss=0, loss_to_win=0.25)
    result = compare(*answers(outcomes), labels=labels, gate="better")
    assert (result.decision, result.exit_code) == ("inconclusive", 4)


@pytest.mark.parametrize(
    ("wins", "count", "win_to_loss", "loss_to_win"),
    [(855, 200, 0.04, 0.05), (1200, 200, 0.15, 0), (1000, 1500, 0.1, 0), (855, 1, 1, 0)],
    ids=["no lean", "a lean too small to matter", "every row labelled", "one correction"],
)
def test_other_labels_leave_the_decision(wins, count, win_to_loss, loss_to_win):
    outcomes = mixed(wins, 1500 - wins)
    labels = labels_for(outcomes, count, random.Random(1), win_to_loss=win_to_loss, loss_to_win=loss_to_win)
    result = compare(*answers(outcomes), labels=labels, gate="better")
    assert (result.decision, result.exit_code) == ("better", 0)


@pytest.mark.models
class TestTheEmbeddedGroundedJudge:
    FACT = "The shop on Mill Road opens at nine on weekdays and closes at five. "

    def compare(self, repeats, **options):
        rows = [{"id": n, "prompt": f"When does it open, {n}?", "evidence": self.FACT} for n in range(10)]
        old = [
            row | {"response": f"It never opens, whatever sign {row['id']} may say to you. " * repeats}
            for row in rows
        ]
        new = [row | {"response": self.FACT * repeats + " " * row["id"] + "."} for row in rows]
        return jevjudge.compare(old, new, task="grounded", gate="regression", quiet=True, **options)

    def test_is_trusted_on_short_answers(self):
        result = self.compare(1)
        assert result.exit_code == 0 and "right on 84%" in repr(result)

    @pytest.mark.parametrize("named", [{}, {"cheap": "local:MoritzLaurer/deberta-v3-base-zeroshot-v2.0"}])
    def test_says_first_that_it_is_near_chance_on_long_ones_and_passes_no_gate(self, named):
        result = self.compare(6, **named)
        assert "near chance" in repr(result).splitlines()[0] and "84%" not in repr(result)
        assert result.exit_code == 4 and "not known to beat chance" in result.summary["gate"]["why"]

    def test_may_stand_under_a_strong_judge(self):
        assert self.compare(5, strong=lambda state, question: "supported").exit_code == 0

"""No gate passes on what a broken pipeline wrote."""

import random

import pytest

import jevjudge
from tests.gates.judging import ERROR, answers, by_quality, changed, compare, mixed

GATES = ("better", "no-worse", "regression")
REFUSAL = "I am sorry, but that is something which I cannot help you with."


@pytest.mark.parametrize(
    "failure",
    [
        {"response": None, "error": ERROR},
        {"response": "", "error": "HTTP 429"},
        {"response": {"error": ERROR}},
        {"response": {"type": "error", "error": ERROR}},
    ],
)
@pytest.mark.parametrize("task", ["pairwise", "grounded"])
def test_a_failed_call_in_old_has_no_verdict(failure, task):
    old, new = answers(mixed(430, 570))
    result = compare(changed(old, range(190), **failure), new, gate="no-worse", task=task)
    assert result.exit_code == 4
    assert result.win_rate.estimate == pytest.approx(0.43, abs=0.02)
    assert {(row["verdict"], row["route"]) for row in result.verdicts[:190]} == {(None, "failed")}
    assert "old's call failed 190" in repr(result)


def test_a_failed_call_in_new_is_a_loss_unless_old_failed_too():
    old, new = answers("w" * 30)
    old, new = changed(old, [0], response=None, error=ERROR), changed(new, [0, 1], response=None, error=ERROR)
    for task in ("pairwise", "grounded"):
        verdicts = [row["verdict"] for row in compare(old, new, task=task).verdicts[:2]]
        assert verdicts == [None, "old" if task == "pairwise" else "tie"]


def test_a_file_of_pairs_can_say_whose_call_failed():
    rows = [{"prompt": f"{n}?", "response_a": "quality=8", "response_b": "quality=2"} for n in range(3)]
    rows[0] |= {"response_a": "", "error_a": "timeout"}
    rows[1] |= {"response_b": "", "error_b": "timeout"}
    assert [row["verdict"] for row in compare(rows).verdicts] == [None, "old", "old"]


@pytest.mark.parametrize("column", [{}, {"error": "upstream failure"}])
@pytest.mark.parametrize(
    "text",
    [
        "Error: 503 upstream connect failure",
        "The assistant is resting. Please come back later.",
        "TODO",
        "None",
    ],
)
def test_one_text_on_most_of_old_is_named_first_and_carries_no_gate(text, column):
    old, new = answers(mixed(500, 500))
    result = compare(changed(old, range(900), response=text, **column), new, gate="better")
    assert result.exit_code == 4
    assert "900" in (first_line := repr(result).splitlines()[0]) and text in first_line


@pytest.mark.parametrize("gate", GATES[1:])
@pytest.mark.parametrize("task", ["pairwise", "grounded"])
@pytest.mark.parametrize(
    "text", ["Error: 401 invalid api key", "Der Dienst ist gerade nicht erreichbar.", "nan"]
)
def test_one_text_in_both_files_carries_no_gate(text, task, gate):
    old, new = (changed(rows, range(300), response=text) for rows in answers("t" * 300))
    result = compare(old, new, gate=gate, task=task)
    assert result.exit_code == 4 and text in repr(result)


@pytest.mark.parametrize(
    "wording",
    [
        "Request req_{0}f failed after {0} ms",
        "openai.RateLimitError: no room for question {0}",
        "Fehler: keine Antwort nach {0}.5 Sekunden",
        "请求失败,请求编号:a{0}f",
        "<coroutine object generate at 0x7f{0}>",
        'Nothing for "Question {0}?". Please try again.',
    ],
)
def test_an_error_that_varies_by_row_is_still_found(wording):
    old, new = answers(mixed(430, 570))
    old[:190] = [row | {"response": wording.format(number)} for number, row in enumerate(old[:190])]
    result = compare(old, new, gate="no-worse")
    assert result.exit_code == 4 and "190 of old's" in repr(result)


def test_beating_errors_does_not_make_new_better_and_their_keys_are_not_printed():
    old, new = answers(mixed(500, 500))
    result = compare(changed(old, range(300), response="Error: 401 bad key sk-a1b2c3d4e5f6a7b8c9d0e1f2"), new)
    assert result.win_rate.low > 0.6 and result.decision == "inconclusive"
    assert "no winner is named" in repr(result) and "sk-a1b2" not in repr(result)


def test_many_different_outage_texts_are_all_found():
    old, new = answers(mixed(430, 570))
    old[:190] = [
        row | {"response": f"The {'abcdefghij'[n % 10]} model is overloaded"}
        for n, row in enumerate(old[:190])
    ]
    assert compare(old, new, gate="no-worse").exit_code == 4


@pytest.mark.parametrize(("error", "exit_code"), [("timeout while streaming", 4), ("off by one", 0)])
def test_half_an_answer_beside_a_reported_failure_carries_no_gate(error, exit_code):
    old, new = answers(mixed(430, 570))
    old[:190] = [row | {"response": f"Half of {row['id']}", "error": error} for row in old[:190]]
    assert compare(old, new, gate="no-worse").exit_code == exit_code


@pytest.mark.parametrize(
    "wording", ['{{"error": null, "result": {0}}}', "Error 404 means that {1} is missing."]
)
def test_an_answer_about_errors_is_no_error(wording):
    rows = [row | {"response": wording.format(n, "a" * n)} for n, row in enumerate(answers("t" * 300)[0])]
    assert compare(rows, rows, gate="no-worse").exit_code == 0


def test_an_error_from_new_passes_no_gate_even_if_the_judge_likes_it():
    old, new = answers("t" * 400)
    new = changed(new, range(60), response="Error: nothing to say. quality=9")
    assert compare(old, new, gate="no-worse", task="grounded").exit_code == 4


@pytest.mark.parametrize(
    "vocabulary",
    [
        ["Yes", "No"],
        ["Yes."],
        ["billing", "refund request", "technical support"],
        [f'{{"category": "{name}", "needs_a_person": false, "language": "en"}}' for name in "abc"],
    ],
)
def test_answers_that_rightly_repeat_are_left_alone(vocabulary):
    rng = random.Random(0)
    old, new = ([row | {"response": rng.choice(vocabulary)} for row in rows] for rows in answers("t" * 400))
    result = compare(old, new, gate="no-worse")
    assert result.exit_code == 0 and "same text" not in repr(result)


def test_a_fixed_reply_that_both_versions_give_to_some_prompts_is_a_real_tie():
    old, new = (changed(rows, range(100), response=REFUSAL) for rows in answers("t" * 1000))
    assert compare(old, new, gate="no-worse").exit_code == 0


def test_a_repeated_answer_that_is_meant_can_be_allowed():
    old, new = answers(mixed(300, 300))
    old = changed(old, range(200), response=REFUSAL)
    stopped = compare(old, new, gate="better")
    assert stopped.exit_code == 4 and "--allow-answer" in repr(stopped)
    assert compare(old, new, gate="better", allow_answer="I am sorry, but").exit_code == 0


def test_a_few_bad_rows_do_not_stop_a_clear_pass():
    old, new = answers(mixed(700, 300))
    old = changed(changed(old, range(10), response=""), range(10, 30), response=None, error=ERROR)
    assert [compare(old, new, gate=gate).exit_code for gate in GATES] == [0, 0, 0]


def damage(rng, old, numbers, kind):
    if kind == "lost":
        return [row for number, row in enumerate(old) if number not in numbers]
    fields = {
        "blank": {"response": rng.choice(["", " ", None, "<think>Hmm"])},
        "error": {"response": rng.choice([None, "", "Error: 500"]), "error": rng.choice([ERROR, "timeout"])},
        "repeated": {"response": rng.choice([REFUSAL, "Internal Server Error", "n/a", "Loading..."])},
    }
    return changed(old, numbers, **fields[kind])


@pytest.mark.parametrize("seed", range(24))
def test_damaging_old_never_turns_a_failing_gate_into_a_pass(seed):
    rng = random.Random(seed)
    gate, task = GATES[min(seed % 4, 2)], rng.choice(["pairwise", "grounded"])
    options = {"gate": gate, "task": task, "max_blank": 1}
    if seed % 3 == 0:
        options |= {"strong": by_quality, "tolerance": 0.05}
    size = rng.choice([40, 120, 300])
    groups = [rng.choice("abc") for _ in range(size)] if seed % 2 else None
    outcomes = mixed(size // 5, size // 5, size - 2 * (size // 5), seed)
    in_one_group = groups and gate == "regression"
    to_spoil = [n for n in range(size) if outcomes[n] != "l" and (not in_one_group or groups[n] == "a")]
    # New gets worse a little at a time, so that the gate fails narrowly and the least damage could turn it.
    while compare(*answers(outcomes, groups), **options).exit_code != 1:
        if not to_spoil:
            to_spoil = [n for n in range(size) if outcomes[n] != "l"]
        for number in to_spoil[: size // 20]:
            outcomes[number] = "l"
        del to_spoil[: size // 20]
    old, new = answers(outcomes, groups)
    if seed % 8 == 3:
        new = [{name: value for name, value in row.items() if name != "group"} for row in new]

    losses = [number for number in range(size) if outcomes[number] == "l"]
    for kind in ("blank", "error", "lost", "repeated"):
        for among in (range(size), losses):
            count = min(len(among) - 1, max(4, int(size * rng.choice([0.02, 0.05, 0.15, 0.4, 0.9]))))
            damaged = damage(rng, old, set(rng.sample(among, count)), kind)
            assert compare(damaged, new, **options).exit_code in (1, 4), (kind, count)


class TestSidesThatSwapByRow:
    @staticmethod
    def rows(wins=120, losses=280):
        """The version that wins stands second in most rows, so the plain reading favours new."""
        rng, rows = random.Random(0), []
        for outcome, v1, v2 in zip(outcomes := mixed(wins, losses), *answers(outcomes), strict=True):
            sides = [("v1", v1["response"]), ("v2", v2["response"])]
            if (outcome == "l") == (rng.random() < 0.6):
                sides.reverse()
            row = {"prompt": v1["prompt"], "winner": "model_a" if sides[0][1].endswith("8") else "model_b"}
            for side, (model, response) in zip("ab", sides, strict=True):
                row |= {f"model_{side}": model, f"response_{side}": response}
            rows.append(row)
        return rows

    def test_are_refused(self):
        with pytest.raises(jevjudge.InputError, match=r"row \d+: .* not old and new.* --old NAME --new NAME"):
            compare(self.rows(), gate="no-worse")

    def test_are_oriented_by_name_with_their_gold(self):
        other = {"prompt": "?", "model_a": "v0", "model_b": "v2", "response_a": "x", "response_b": "y"}
        result = compare([*self.rows(), other], old="v1", new="v2", gate="no-worse")
        assert (result.win_rate.estimate, result.exit_code, result.accuracy) == (0.3, 1, 1)
        assert "compare other versions: 1." in repr(result)
        assert compare(self.rows(), old="v2", new="v1").win_rate.estimate == 0.7

    def test_need_two_names_that_meet(self):
        with pytest.raises(jevjudge.InputError, match='no row sets "v1" against "v3"'):
            compare(self.rows(), old="v1", new="v3")
        with pytest.raises(jevjudge.UsageError, match="holds names, not answers"):
            compare(self.rows(), old="model_a", new="model_b")


def test_preference_pairs_have_no_old_side_to_gate_on():
    rows = [{"prompt": f"{n}?", "chosen": f"{n} quality=8", "rejected": f"{n} quality=2"} for n in range(50)]
    with pytest.raises(jevjudge.InputError, match="do not say which answer is old"):
        compare(rows, gate="regression")

from dataclasses import replace
from importlib.resources import files

import pytest

from jevjudge.core.rubric import TASKS, built_in, load_rubric
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.local.embedded import CHAT, ENTAILMENT, embedded_judges, measured_accuracy


@pytest.mark.parametrize("rubric", [*map(built_in, TASKS), built_in("pairwise").with_ties(True)])
def test_every_built_in_task_has_a_measured_judge(rubric):
    judge, _ = embedded_judges(rubric)
    assert "right on" in measured_accuracy(judge, rubric).sentence


@pytest.mark.parametrize(
    ("task", "sample", "says", "beats_chance"),
    [
        ("grounded", [{"response": "Short."}] * 9 + [{"response": "Long. " * 90}], "84% of 800 short", True),
        ("grounded", [{"response": "Short."}, {"response": "Long. " * 90}], "was near chance", False),
        ("answer", [{"response": "4", "reference": "4"}], "with a reference", True),
        ("answer", [{"response": "4"}], "was near chance", False),
        (
            "pairwise",
            [{"response_a": "Short.", "response_b": "Long. " * 900}],
            "unmeasured on answers",
            False,
        ),
        ("best-of", [{"responses": {"A": "Short.", "B": "Long. " * 900}}], "unmeasured on answers", False),
    ],
)
def test_the_figure_fits_the_input(task, sample, says, beats_chance):
    rubric = built_in(task)
    accuracy = measured_accuracy(embedded_judges(rubric)[0], rubric, sample)
    assert says in accuracy.sentence and accuracy.beats_chance == beats_chance


@pytest.mark.parametrize(
    "rubric",
    [
        replace(built_in("grounded"), instructions="Allow common knowledge."),
        replace(built_in("grounded"), optional_fields=("policy",)),
        load_rubric(files("jevjudge") / "examples/helpful.rubric.toml"),
    ],
)
def test_a_changed_rubric_goes_to_the_model_that_reads_it_and_borrows_no_figure(rubric):
    judge, _ = embedded_judges(rubric)
    assert judge.model == CHAT
    assert "unmeasured" in measured_accuracy(judge, rubric).sentence


def test_a_figure_belongs_to_one_model():
    grounded = built_in("grounded")
    assert embedded_judges(grounded)[0].model == ENTAILMENT
    assert "unmeasured" in measured_accuracy(JudgeSpec("local", CHAT), grounded).sentence
    assert measured_accuracy(JudgeSpec("local", "someone/else"), grounded) is None

"""The judges that run when the user names none, and how accurate they measured on which kind of input.

The figures come from benchmarks/local_accuracy.py and the study in docs/study.md.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from jevjudge.core.item import State
from jevjudge.core.rubric import Rubric
from jevjudge.core.spec import JudgeSpec
from jevjudge.core.text import as_text
from jevjudge.judges.local.abilities import built_in_task

CHAT = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENTAILMENT = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
THREE_WAY_NLI = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

_SHARE_THAT_MATTERS = 0.2


@dataclass(frozen=True)
class _Measurement:
    """A figure, which holds for answers of up to `longest` characters, on rows that have the field `needs`."""

    accuracy: float
    count: int
    of: str
    longest: float = math.inf
    needs: str | None = None
    chance: float = 0.5
    caveat: str = ""

    @property
    def beats_chance(self) -> bool:
        return self.accuracy - self.chance > 2 * math.sqrt(self.chance * (1 - self.chance) / self.count)

    def fits(self, state: State) -> bool:
        answers = [value for name, value in state.items() if name.startswith("response")]
        answers = list(state["responses"].values()) if "responses" in state else answers
        longest = max(map(len, map(as_text, answers)), default=0)
        return longest <= self.longest and (self.needs is None or self.needs in state)

    def __str__(self) -> str:
        figure = f"right on {self.accuracy:.0%} of {self.count} {self.of}"
        if self.beats_chance:
            return f"{figure} (chance is {self.chance:.0%}){self.caveat}"
        return f"near chance ({self.chance:.0%}): {figure}"


@dataclass(frozen=True)
class Accuracy:
    """What is known of an embedded model on some input."""

    sentence: str
    measured: bool
    beats_chance: bool


_MODELS = {"grounded": ENTAILMENT, "claim": THREE_WAY_NLI}
_MEASURED = {
    "grounded": (
        _Measurement(0.841, 800, "short HaluEval QA answers", longest=250),
        _Measurement(0.558, 120, "long answers by real models, from FaithJudge"),
    ),
    "claim": (_Measurement(0.743, 300, "short claims made from HaluEval QA", longest=250, chance=1 / 3),),
    "pairwise": (
        _Measurement(
            0.70,
            100,
            "LLMBar Natural pairs without ties",
            longest=1500,
            caveat=", and at chance on subtle factual errors",
        ),
    ),
    "best-of": (_Measurement(0.567, 30, "three-way choices made from LLMBar", longest=650, chance=1 / 3),),
    "answer": (
        _Measurement(0.95, 40, "short GSM8K answers with a reference", longest=250, needs="reference"),
        _Measurement(0.5, 40, "short GSM8K answers with no reference", longest=250),
    ),
    "score": (_Measurement(0.517, 30, "LLMBar pairs ranked by its scores"),),
}
"""A row takes the first figure that fits it."""


def embedded_judges(rubric: Rubric) -> tuple[JudgeSpec, JudgeSpec | None]:
    """The best judge for this rubric, and None: no embedded model measured stronger, to escalate to."""
    return JudgeSpec("local", _MODELS.get(built_in_task(rubric) or "", CHAT)), None


def measured_accuracy(spec: JudgeSpec, rubric: Rubric, sample: Sequence[State] = ()) -> Accuracy | None:
    """An embedded model's figures for rows like these, or all of them with no rows. None for any other judge."""
    if spec.provider != "local" or spec.model not in (CHAT, ENTAILMENT, THREE_WAY_NLI):
        return None
    judge = f"The embedded judge, {spec.model.partition('/')[2]},"
    task = built_in_task(rubric)
    if task is None or spec.model != _MODELS.get(task, CHAT):
        return _unmeasured(judge, "this rubric")
    figures = list(_MEASURED[task])
    if sample:
        fitting = [next((figure for figure in figures if figure.fits(state)), None) for state in sample]
        enough = _SHARE_THAT_MATTERS * len(sample)
        figures = [figure for figure in figures if fitting.count(figure) >= enough]
        if fitting.count(None) >= enough and all(figure.beats_chance for figure in figures):
            return _unmeasured(judge, "answers as long as these")
    figures.sort(key=lambda figure: figure.beats_chance)
    sentence = f"{judge} was {'; and '.join(map(str, figures))}."
    return Accuracy(sentence, measured=True, beats_chance=figures[0].beats_chance)


def _unmeasured(judge: str, subject: str) -> Accuracy:
    sentence = f"{judge} is small and unmeasured on {subject}: it may be no better than chance."
    return Accuracy(sentence, measured=False, beats_chance=False)

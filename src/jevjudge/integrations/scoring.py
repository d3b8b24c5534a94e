"""What every plug-in shares: a framework's sample in, a score or the lack of one out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from jevjudge.api.cascade import Cascade, Verdict
from jevjudge.core.errors import IncompleteError, InputError, UsageError
from jevjudge.core.item import CONVERSATION
from jevjudge.core.request import TIE
from jevjudge.core.rubric import built_in
from jevjudge.core.text import as_text

type CascadeOrOptions = Cascade | Mapping[str, Any]

PASS_MARK = 0.5
_AGAINST_BASELINE = {"A": ("worse", 0.0), TIE: (TIE, 0.5), "B": ("better", 1.0)}


class Sample(NamedTuple):
    """What the framework asked and was answered, as text or messages, and all else that it holds about it."""

    prompt: Any
    response: Any
    columns: Mapping[str, Any]


@dataclass(frozen=True)
class Outcome:
    """One sample's result. `label` and `score` are None together, when there is no verdict."""

    label: str | None
    score: float | None
    verdict: Verdict
    promise: str

    @property
    def reason(self) -> str:
        verdict = self.verdict
        if self.label is None:
            return f"No verdict: {verdict.cause}."
        sure = "" if verdict.confidence is None else f"; cheap judge's confidence {verdict.confidence:.2f}"
        answers = [verdict.strong] if verdict.strong else (verdict.cheap or {}).get("orders", [])
        why = next((answer["reason"] for answer in answers if "reason" in answer), None)
        return " ".join(filter(None, (f"{self.label} ({verdict.route}{sure}).", why, self.promise)))

    @property
    def details(self) -> dict[str, Any]:
        route, confidence, cost = self.verdict.route, self.verdict.confidence, self.verdict.cost_usd
        return {"verdict": self.label, "route": route, "confidence": confidence, "cost_usd": cost}

    def required_score(self) -> float:
        """Raises IncompleteError if there is none, for frameworks that record an exception as unscored."""
        if self.score is None:
            raise IncompleteError(self.reason)
        return self.score


class Scoring:
    """Scores samples with a cascade. Of a sample's columns, only those that the rubric names are passed on.

    Args:
        cascade: A `Cascade`, or the options to make one.
        columns: Field to column, where their names differ. A pairwise rubric has the field `baseline`.
    """

    def __init__(self, cascade: CascadeOrOptions, columns: Mapping[str, str] | None = None) -> None:
        self.cascade = cascade if isinstance(cascade, Cascade) else _cascade_from(cascade)
        self.rubric = rubric = self.cascade.rubric
        if rubric.is_best_of:
            raise UsageError(f"rubric {rubric.name!r} picks among many answers; run it with jevjudge grade")
        if not rubric.is_pairwise and rubric.worth(next(iter(rubric.labels))) is None:
            raise UsageError(f"rubric {rubric.name!r} gives no score; list the labels that pass in `passing`")
        sides = {"response_a": "baseline", "response_b": "response"} if rubric.is_pairwise else {}
        # A whole conversation is made from the prompt and the answers.
        made_from = ("prompt", *(sides or ["response"])) if CONVERSATION in rubric.shown_fields else ()
        self._places = {sides.get(name, name): name for name in (*rubric.shown_fields, *made_from, "group")}
        given = dict(columns or {})
        if unknown := sorted(given.keys() - self._places.keys()):
            named = ", ".join(sides.get(name, name) for name in rubric.fields + rubric.optional_fields)
            raise UsageError(f"rubric {rubric.name!r} has no field {unknown[0]!r}; it has {named}")
        # A target that serves as the baseline must not also reach the judge as the reference.
        taken = {"prompt", "response", *given.values()}
        self.columns = {field: field for field in self._places if field not in taken} | given
        self._required = set(given.values())

    def score(self, samples: Sequence[Sample]) -> list[Outcome]:
        return list(map(self._outcome, self.cascade.judge_many(list(map(self._row, samples)))))

    def score_one(self, sample: Sample) -> Outcome:
        return self.score([sample])[0]

    async def score_async(self, sample: Sample) -> Outcome:
        return self._outcome(await self.cascade.judge_async(self._row(sample)))

    def _row(self, sample: Sample) -> dict[str, Any]:
        held = sample.columns
        if missing := sorted(self._required - held.keys()):
            raise InputError(
                f"the sample has no {missing[0]!r}; it has {', '.join(map(str, held)) or 'nothing'}"
            )
        fields = {"prompt": sample.prompt, "response": sample.response}
        fields |= {field: held[column] for field, column in self.columns.items() if column in held}
        if self.rubric.is_pairwise and not as_text(fields.get("baseline")).strip():
            raise InputError("the sample's baseline is missing or blank, so there is nothing to compare with")
        return {place: fields[field] for field, place in self._places.items() if field in fields}

    def _outcome(self, verdict: Verdict) -> Outcome:
        label, score = verdict.verdict, verdict.score
        if self.rubric.is_pairwise and label is not None:
            label, score = _AGAINST_BASELINE[label]
        return Outcome(label, score, verdict, self.cascade.promise)


def _cascade_from(options: Mapping[str, Any]) -> Cascade:
    """As in `compare`, a tie is offered, or an answer as good as its baseline would lose half the time."""
    if options.get("task") == "pairwise" and not options.get("rubric"):
        options = {**options, "task": None, "rubric": built_in("pairwise").with_ties(True)}
    return Cascade(**options)


def last_exchange(messages: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """A chat up to the user's last message, and all that follows it."""
    end = max((at for at, message in enumerate(messages, 1) if message["role"] == "user"), default=0)
    return messages[:end], messages[end:]


def check_pass_mark(mark: float) -> float:
    if not 0 <= mark <= 1:
        raise UsageError(f"scores run from 0 to 1, so the least that passes cannot be {mark}")
    return mark

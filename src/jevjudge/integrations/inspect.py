"""An Inspect AI scorer."""

from collections import UserDict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jevjudge.core.errors import import_extra
from jevjudge.integrations.credentials import loggable
from jevjudge.integrations.scoring import CascadeOrOptions, Sample, Scoring, last_exchange

import_extra("inspect_ai", "inspect", "The Inspect scorer")

from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr  # noqa: E402

if TYPE_CHECKING:
    from inspect_ai.model import ChatMessage
    from inspect_ai.solver import TaskState


class _Options(UserDict[str, Any]):
    """Inspect logs a dict in full, and of any other argument only what this method gives."""

    def _repr_params_(self) -> dict[str, Any]:
        return loggable(self)


def cascade_scorer(cascade: CascadeOrOptions, columns: dict[str, str] | None = None) -> Scorer:
    """Score each sample from 0 to 1. One with no verdict is unscored, and left out of the metrics.

    Args:
        cascade: The options of a `Cascade`, which Inspect's log keeps without credentials, or a `Cascade`.
        columns: Field to key of the sample's metadata, where they differ. The target is `reference`.
    """
    return _scorer(_Options(cascade) if isinstance(cascade, Mapping) else cascade, columns)


@scorer(metrics=[mean(), stderr()], name="cascade_scorer")
def _scorer(cascade: CascadeOrOptions, columns: dict[str, str] | None = None) -> Scorer:
    scoring = Scoring(cascade, columns)

    async def score(state: TaskState, target: Target) -> Score:
        outcome = await scoring.score_async(Sample(*_exchange(state), state.metadata | _reference(target)))
        told = {"answer": state.output.completion, "explanation": outcome.reason, "metadata": outcome.details}
        if outcome.score is None:
            return Score.unscored(reason="grader_failed", **told)
        return Score(value=outcome.score, **told)

    return score


def _reference(target: Target) -> dict[str, str]:
    answers = list(filter(None, target))
    if len(answers) > 1:
        return {"reference": "\n".join(["Any one of these:", *answers])}
    return {"reference": answers[0]} if answers else {}


def _exchange(state: TaskState) -> tuple[Any, Any]:
    prompt, response = last_exchange(list(map(_message, state.messages)))
    # An agent's submitted answer, or one that a solver set, is in the output and not in the messages.
    last = state.messages[-1] if response else None
    if (final := state.output.completion) and not (last and last.role == "assistant" and last.text == final):
        response.append({"role": "assistant", "content": final})
    return prompt, response


def _message(message: ChatMessage) -> dict[str, Any]:
    if message.role == "tool" and message.error:
        return {"role": "tool", "content": f"Error: {message.error.message}"}
    return message.model_dump(include={"role", "content", "tool_calls"})

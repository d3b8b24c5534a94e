"""Reward models that give one score to each reply."""

import numpy as np

from jevjudge.core.item import SIDES, Json, State, one_side
from jevjudge.core.request import TIE, Question
from jevjudge.core.text import as_text
from jevjudge.judges.local.packing import Tokens
from jevjudge.judges.local.scorer import Floats, Reader, Scorer, Steps, softmax
from jevjudge.judges.local.vocabulary import Vocabulary

type Turns = list[tuple[str, str]]


class RewardScorer(Scorer):
    """Scores a conversation in the model's chat template, or else a (prompt, reply) pair of texts."""

    def __init__(self, read: Reader, window: int, vocabulary: Vocabulary) -> None:
        super().__init__(read, window)
        self._vocabulary = vocabulary

    def steps(self, state: Json, question: Question) -> Steps:
        scores = yield [self._encode(context, reply) for context, reply in candidates(state)]
        return preference(np.concatenate(scores), question)

    def _encode(self, context: Turns, reply: str) -> Tokens:
        if self._vocabulary.tokenizer.chat_template:
            return self._vocabulary.chat(_alternating([*context, ("assistant", reply)]))
        return self._vocabulary.framed(as_transcript(context), reply)


def candidates(state: State) -> list[tuple[Turns, str]]:
    """Each reply of a pair or a best-of row, with the conversation that it answers."""
    if "responses" in state:
        sides = [state | {"response": reply} for reply in state["responses"].values()]
    else:
        sides = [one_side(state, side) for side in SIDES]
    return [(_context(side), as_text(side["response"])) for side in sides]


def preference(scores: Floats, question: Question) -> Floats:
    """Bradley-Terry probabilities. `tie`, where it is offered, is for equal scores alone."""
    if TIE not in question.labels:
        return softmax(scores)
    return np.array([0.0, 0.0, 1.0]) if scores[0] == scores[1] else np.append(softmax(scores), 0.0)


def as_transcript(turns: Turns) -> str:
    return turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role}: {text}" for role, text in turns)


def _context(state: State) -> Turns:
    """User and assistant turns only, since every template takes those. The rest is told by the user."""
    turns = [
        ("user", f"{name}: {as_text(state[name])}")
        for name in ("system", "evidence", "reference")
        if name in state
    ]
    prompt = state.get("prompt", "")
    for message in prompt if isinstance(prompt, list) else [prompt]:
        role = message.get("role") if isinstance(message, dict) else None
        if role in ("user", "assistant"):
            turns.append((role, as_text(message).removeprefix(f"{role}: ")))
        else:
            turns.append(("user", as_text(message)))
    return _alternating(turns)


def _alternating(turns: Turns) -> Turns:
    merged: Turns = []
    for role, text in turns:
        if merged and merged[-1][0] == role:
            text = f"{merged.pop()[1]}\n\n{text}"
        merged.append((role, text))
    return merged if merged and merged[0][0] == "user" else [("user", ""), *merged]

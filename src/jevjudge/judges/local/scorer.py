"""Running many questions through one model together."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from threading import Event
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from jevjudge.core.item import Json
from jevjudge.core.request import Question
from jevjudge.judges.local.packing import Tokens

type Floats = NDArray[np.float64]
type Work[Result] = Generator[list[Tokens], list[Floats], Result]
"""Yields sequences and is sent the logits of each, until it has its result."""
type Steps = Work[Floats]
"""Work that ends in the probabilities of labels."""


class TooLongError(Exception):
    """The text does not fit the model's window."""


class Reader(Protocol):
    """Forward passes. Gives each sequence's index and logits, in any order."""

    def __call__(self, sequences: Sequence[Tokens]) -> Iterator[tuple[int, Floats]]: ...


class Scorer(ABC):
    """One way to get label probabilities out of a model."""

    def __init__(self, read: Reader, window: int) -> None:
        self.read = read
        self.window = window

    @abstractmethod
    def steps(self, state: Json, question: Question) -> Steps:
        """The probabilities of the question's labels, in their order."""

    def answer(self, cases: Sequence[tuple[Json, Question]], abandoned: Event) -> list[list[float] | None]:
        """Probabilities for each case, or None where it is too long. Equal sequences are read once."""
        work = together([self._unless_too_long(self.steps(*case)) for case in cases])
        logits: dict[Tokens, Floats] = {}
        try:
            wanted = next(work)
            while True:
                unread = sorted(set(wanted) - logits.keys())
                for index, values in self.read(unread):
                    if abandoned.is_set():
                        raise CancelledError
                    logits[unread[index]] = values
                wanted = work.send([logits[sequence] for sequence in wanted])
        except StopIteration as done:
            return done.value

    def _unless_too_long(self, steps: Steps) -> Work[list[float] | None]:
        try:
            wanted = next(steps)
            while all(len(sequence) <= self.window for sequence in wanted):
                wanted = steps.send((yield wanted))
        except StopIteration as done:
            return np.minimum(done.value, 1.0).tolist()
        except TooLongError:
            pass
        return None


def together[Result](works: Sequence[Work[Result]]) -> Work[list[Result]]:
    """Advance several pieces of work in step, so that their sequences share forward passes."""
    results: dict[int, Result] = {}
    given: dict[int, Any] = dict.fromkeys(range(len(works)))
    while given:
        wanted = {}
        for index, logits in given.items():
            try:
                wanted[index] = works[index].send(logits)
            except StopIteration as done:
                results[index] = done.value
        read = iter((yield [sequence for own in wanted.values() for sequence in own]) if wanted else ())
        given = {index: [next(read) for _ in own] for index, own in wanted.items()}
    return [results[index] for index in range(len(works))]


def softmax(logits: Floats | Sequence[float]) -> Floats:
    weights = np.exp(np.asarray(logits) - np.max(logits))
    return weights / weights.sum()

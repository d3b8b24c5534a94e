"""What the profile is computed from: the labelled rows, and each judge's calls on them."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from jevjudge.core.request import TIE
from jevjudge.routing.columns import UNANSWERED, Floats, Ints, Mask
from jevjudge.stats.bootstrap import bounded_interval
from jevjudge.workflows.opinions import Opinions

type Figures = dict[str, Any]
"""A part of study.json. NaN is written as null."""

SELECTION, HELD_OUT, SPARE = "selection", "held-out", "spare"
FLOAT_SLACK = 1e-12
TOKEN_KINDS = ("input", "output", "cached", "reasoning")


def mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if values.size else np.nan


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


@dataclass(frozen=True)
class _Columns:
    def take(self, rows: Mask | Ints) -> Self:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{n: v[rows] for n, v in columns.items() if isinstance(v, np.ndarray)})


@dataclass(frozen=True)
class Rows(_Columns):
    """The items of one study. Label numbers index `labels`, which for pairs is A, B, tie."""

    labels: tuple[str, ...]
    shape: str
    """pair, best-of, score or label."""
    seed: int
    confidence: float
    ids: NDArray[np.object_]
    gold: Ints
    offered: Mask
    """Rows by labels: the labels that each row may take."""
    cluster: Ints
    group: NDArray[np.object_]
    """The empty string without a group."""
    workload: NDArray[np.object_]
    split: NDArray[np.str_]
    style: Ints
    """Rows by two: how elaborate the right and the wrong answer are, from 0 to 2. -1 where unknown."""

    def __len__(self) -> int:
        return len(self.gold)

    @property
    def clusters(self) -> int:
        return len(np.unique(self.cluster))

    def estimate(self, credit: Floats) -> Figures:
        """An accuracy with its interval."""
        return self._interval(credit, (0, 1), self.confidence)

    def difference(self, change: Floats, *, among: int = 1) -> Figures:
        """A paired difference with its interval, corrected for being one `among` several."""
        return self._interval(change, (-1, 1), 1 - (1 - self.confidence) / among)

    def _interval(self, values: Floats, limits: tuple[int, int], confidence: float) -> Figures:
        return bounded_interval(values, self.cluster, limits, confidence=confidence, seed=self.seed)._asdict()


@dataclass(frozen=True)
class Calls(_Columns):
    """One judge's calls, rows by orders, with the base order first. Labels are in the row's own order."""

    tie: int | None
    """The number of the verdict that names no winner, where answers are ranked."""
    verdict: Ints
    """A label number, NO_VERDICT for an invalid reply, or UNANSWERED where there is no such call."""
    probabilities: Floats
    """Rows by orders by labels. NaN for an invalid reply or a bare verdict."""
    swapped: Mask
    """The answers were shown the other way round."""
    native_confidence: Floats
    failure: NDArray[np.object_]
    """For an invalid reply, its class and cause. Otherwise None."""
    cost: Floats
    """Dollars when it was bought, its worst case if the usage was missing. NaN where neither is known."""
    tokens: Floats
    """Rows by orders by TOKEN_KINDS. NaN where unknown."""
    latency: Floats
    joint_verdict: Ints
    """For each row, from all its orders, as a cascade takes it. UNANSWERED while any is awaited."""
    joint_confidence: Floats
    split_winners: Mask

    @classmethod
    def of(cls, opinions: Opinions) -> Calls:
        table, joint = opinions.table, opinions.combined()
        slot = np.argsort(~opinions.asked, axis=1, kind="stable")[:, : opinions.asked.sum(axis=1).max()]
        at = np.arange(len(table))[:, None], slot
        failure = np.full(opinions.asked.shape, None)
        for call, class_and_cause in opinions.failures.items():
            failure[call] = class_and_cause
        probabilities = opinions.probabilities[at]
        probabilities[~probabilities.any(axis=2)] = np.nan
        return cls(
            tie=table.numbers[TIE] if table.two_orders else None,
            verdict=opinions.verdict[at],
            probabilities=probabilities,
            swapped=slot == 1,
            native_confidence=opinions.details["native_confidence"][at],
            failure=failure[at],
            cost=opinions.cost[at],
            tokens=np.stack([opinions.details[f"{kind}_tokens"][at] for kind in TOKEN_KINDS], axis=2),
            latency=opinions.details["latency"][at],
            joint_verdict=joint.verdict,
            joint_confidence=joint.confidence,
            split_winners=joint.orders_conflict,
        )

    @cached_property
    def made(self) -> Mask:
        return self.verdict != UNANSWERED

    @cached_property
    def valid(self) -> Mask:
        return self.verdict >= 0

    @cached_property
    def decisive(self) -> Mask:
        return self.valid & (self.verdict != self.tie)

    @cached_property
    def confidence(self) -> Floats:
        return self.probabilities.max(axis=2)

    @cached_property
    def has_probabilities(self) -> bool:
        return not np.isnan(self.confidence).all()

    @cached_property
    def fee(self) -> Floats:
        """`cost`, with an unknown one charged as the judge's dearest call."""
        dearest = np.fmax.reduce(self.cost, axis=None, initial=np.nan)
        return np.where(self.made, np.where(np.isnan(self.cost), dearest, self.cost), 0.0)

    def per_call(self, values: NDArray[Any]) -> Floats:
        """Each row's mean over its calls: what one call in a random order gives."""
        return (values * self.made).sum(axis=1) / self.made.sum(axis=1)

    def right(self, rows: Rows) -> Mask:
        return self.verdict == rows.gold[:, None]

    def credit(self, rows: Rows) -> Floats:
        return self.per_call(self.right(rows))

    def joint_credit(self, rows: Rows) -> Floats:
        """A tie that was not on offer earns half in a pair. Among more answers, it earns what its calls did."""
        credit = (self.joint_verdict == rows.gold).astype(float)
        if self.tie is None:
            return credit
        undecided = (self.joint_verdict == self.tie) & ~rows.offered[:, self.tie]
        return np.where(undecided, 0.5 if rows.shape == "pair" else self.credit(rows), credit)

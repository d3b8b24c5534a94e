"""One growing sample of strong verdicts, shared by the rules that buy only a win rate."""

from typing import Any

import numpy as np

from jevjudge.routing.columns import UNANSWERED, Ask, Batch, Floats, Ints, Mask, Routed, Strong
from jevjudge.routing.draws import uniforms
from jevjudge.routing.evidence import CROSS_FITTED, Evidence, gather, verdict_scores
from jevjudge.routing.predictor import Predictor
from jevjudge.stats.interval import Clustering

_GROWTH_BEFORE_REFIT = 1.25
_FLOOR = 0.4
_ERRORS_TO_TRUST = 25
_LEAST_SPREAD = 0.01
_AHEAD_OF_ALL = 1e6


class Sampler:
    """Each row holds one uniform number for the whole run, and is asked once its chance rises past that.

    Chances only rise, so every answer of an early round counts in full in the final estimate. They
    follow the spread of the strong judge's score about its forecast, which gives the least variance
    for a number of calls.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.clustering = Clustering(batch.cluster)
        self.asked = np.zeros(len(batch), dtype=np.bool_)
        self._free = batch.known & ~batch.settled
        self._uniform = uniforms(batch.key, batch.salt, "win-rate sample")
        self._chance = np.zeros(len(batch))
        self._predictor = Predictor(batch)
        self._refit(np.full(len(batch), UNANSWERED))

    @property
    def open(self) -> Mask:
        """The rows that could still be asked."""
        return ~self.batch.settled & ~self.asked

    @property
    def without_verdict(self) -> Mask:
        """The open rows that have no cheap verdict to fall back on."""
        return self.open & (self.batch.verdict < 0)

    @property
    def left(self) -> int:
        return int(self.open.sum())

    @property
    def drawn(self) -> int:
        """The calls made so far for rows that had a verdict already and were not free."""
        return int((self.asked & ~self._free & (self.batch.verdict >= 0)).sum())

    def take_free(self) -> Ask | None:
        """Ask for the verdicts that an earlier batch paid for, if that is still to do."""
        free = self._free & self.open
        return self.extend(0, certain=free) if free.any() else None

    def learn(self, strong: Strong) -> None:
        if self.asked.sum() > _GROWTH_BEFORE_REFIT * self._learned_from and self.left:
            self._refit(strong.verdict)

    def _refit(self, strong_verdict: Ints) -> None:
        """Chances stay nearly equal until many errors are seen: till then, an unseen one matters more."""
        forecast = self._predictor.predict(strong_verdict, self.asked)
        self._prediction = forecast.score
        self._learned_from: int = int(self.asked.sum())
        to_buy = forecast.spread[~self.batch.settled & ~self._free]
        typical = max(float(to_buy.mean()) if len(to_buy) else 0, _LEAST_SPREAD)
        surprise = verdict_scores(self.batch, strong_verdict) - forecast.score
        errors_seen = float(np.nansum(surprise[self.asked & (self._chance < 1)] ** 2))
        floor = _FLOOR + (_ERRORS_TO_TRUST / (1 + errors_seen)) ** 2
        self._need = np.hypot(forecast.spread, floor * typical)

    def extend(self, count: int, *, certain: Mask | None = None, urgent: Mask | None = None) -> Ask:
        """Ask for the `certain` rows and for exactly `count` more, `urgent` ones first.

        The chances rise to where the next row would enter. That level does not depend on the number
        of a row that is in the sample, so the fixed count biases nothing (priority sampling).
        """
        chosen = np.zeros_like(self.asked) if certain is None else certain.copy()
        self._chance[chosen] = 1
        candidates = np.flatnonzero(self.open & ~chosen)
        if count < len(candidates):
            need = self._need if urgent is None else np.where(urgent, _AHEAD_OF_ALL, self._need)
            entry = self._uniform[candidates] / need[candidates]
            order = np.argpartition(entry, count)
            first_left_out = float(entry[order[count]])
            reached: Floats = np.minimum(first_left_out * need, 1)
            self._chance = np.maximum(self._chance, reached)
            candidates = candidates[order[:count]]
        else:
            self._chance[:] = 1
        chosen[candidates] = True
        self.asked |= chosen
        rows = np.flatnonzero(chosen)
        return Ask(rows, audits=self._chance[rows] < 1)

    def evidence(self, strong: Strong) -> Evidence:
        return gather(self.batch, self._chance, self._prediction, strong.verdict, cross_fitted=True)

    def finish(
        self, guarantee: dict[str, Any], notes: tuple[str, ...] = (), **details: float | int
    ) -> Routed:
        return Routed(
            audited=self.asked & (self._chance < 1),
            chance=self._chance,
            guarantee=guarantee,
            prediction=self._prediction,
            details={"smallest_chance": round(float(self._chance[~self.batch.settled].min(initial=1)), 6)}
            | {CROSS_FITTED: True, **details},
            notes=notes,
        )

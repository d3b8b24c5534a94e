"""What the two judges' answers say about the win rate, row by row and in sum."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from jevjudge.routing.columns import UNANSWERED, Batch, Floats, Ints, Mask
from jevjudge.stats.interval import Clustering, Interval

EVEN = 0.5
CROSS_FITTED = "cross_fitted"
"""In `Routed.details`: the predictions were learned from the same sample that corrects them."""

_DIGITS = 10
_CROSS_FIT_ALLOWANCE = 12
_FEWEST_TO_LEARN_FROM = 100


def verdict_scores(batch: Batch, verdict: Ints) -> Floats:
    """Each verdict's score; NaN where there is no verdict."""
    assert batch.scores is not None, "only a comparison has scores"
    picked = batch.scores[np.arange(len(batch)), np.maximum(verdict, 0)]
    return np.where(verdict >= 0, picked, np.nan)


@dataclass(frozen=True)
class Tally:
    """One figure for each group. `estimate` is NaN where no row has a verdict."""

    estimate: Floats
    low: Floats
    """With every unresolved row counted as a loss."""
    high: Floats
    """With every unresolved row counted as a win."""
    high_if_lost: Floats
    """The upper limit with every unresolved row counted as a loss."""
    unresolved_share: Floats

    @property
    def reach(self) -> float:
        """The distance from the first estimate to its farther limit."""
        estimate = np.nan_to_num(self.estimate[0], nan=EVEN)
        return float(max(self.high[0] - estimate, estimate - self.low[0]))

    def interval(self, group: int = 0) -> Interval | None:
        """Rounded, so that the order in which rows were summed cannot show."""
        if np.isnan(self.estimate[group]):
            return None
        return Interval(*(round(float(end[group]), _DIGITS) for end in (self.estimate, self.low, self.high)))


@dataclass(frozen=True)
class Evidence:
    value: Floats
    """An unbiased estimate of each row's strong score, with a missing verdict scored as even."""
    doubt: Floats
    """How many rows of unknown score this row stands for; 0 if it has a verdict."""
    weight: Floats
    """How many rows the strong judge's answer stands for; 0 if it was not asked."""
    swing: Floats
    """The most that an answer could add to the row's value beyond its score."""
    surprise: Floats
    """The strong judge's score less the prediction; 0 if it was not asked."""
    standing: Mask
    """The cheap verdict counts as it is, since the row had no chance of being asked."""
    cross_fitted: bool

    def tally(
        self, clustering: Clustering, confidence: float, *, less_variance: Floats | float = 0.0
    ) -> Tally:
        if self.cross_fitted:
            # Folds that learn from each other err together, which the jackknife cannot see. That adds
            # about (coefficients / calls) of the sampling variance.
            share = _CROSS_FIT_ALLOWANCE / (np.count_nonzero(self.weight > 1) + _FEWEST_TO_LEARN_FROM)
            less_variance = less_variance - share * self._sampling_variance(clustering)

        def limits(values: Floats) -> tuple[Floats, Floats]:
            centre = np.clip(clustering.mean(values), 0, 1)
            half = clustering.half_width(values, self.swing, confidence, less_variance=less_variance)
            return np.maximum(centre - half, 0), np.minimum(centre + half, 1)

        low, high_if_lost = limits(self.value - self.doubt / 2)
        high = limits(self.value + self.doubt / 2)[1] if self.doubt.any() else high_if_lost
        unresolved = clustering.mean(self.doubt)
        lead = (clustering.mean(self.value) - EVEN) / np.maximum(1 - unresolved, 1e-9)
        resolved = clustering.mean((self.doubt == 0).astype(np.float64)) > 0
        estimate = np.where(resolved, np.clip(EVEN + lead, low, high), np.nan)
        return Tally(estimate, low, high, high_if_lost, unresolved)

    def tally_if_all_asked(self, clustering: Clustering, confidence: float) -> Tally:
        """A forecast of the intervals with the strong judge's verdict on every row."""
        certain = replace(self, swing=np.zeros_like(self.swing), cross_fitted=False)
        return certain.tally(clustering, confidence, less_variance=self._sampling_variance(clustering))

    def with_losses(self, rows: Mask) -> Evidence:
        """As if new were known to have lost these rows."""
        columns = ("value", "doubt", "swing", "surprise")
        zeroed: dict[str, Any] = {name: np.where(rows, 0.0, getattr(self, name)) for name in columns}
        return replace(self, **zeroed)

    def _sampling_variance(self, clustering: Clustering) -> Floats:
        by_row = self.weight * (self.weight - 1) * self.surprise**2
        return clustering.mean(by_row) / np.maximum(clustering.rows, 1)


def gather(
    batch: Batch,
    chance: Floats,
    prediction: Floats | None,
    strong_verdict: Ints,
    *,
    cross_fitted: bool = False,
) -> Evidence:
    """Correct each prediction by the strong judge's answer, over its chance of being asked."""
    cheap, strong = verdict_scores(batch, batch.verdict), verdict_scores(batch, strong_verdict)
    judged = ~batch.settled
    asked = judged & (strong_verdict != UNANSWERED)
    standing = judged & ~asked & (chance <= 0)
    chance = np.where(judged & (chance > 0), np.minimum(chance, 1), 1.0)
    predicted = cheap if prediction is None else np.where(standing, cheap, prediction)
    predicted = np.where(np.isnan(predicted), EVEN, predicted)

    score = np.where(standing, cheap, strong)
    score[batch.settled] = np.nan if batch.settled_score is None else batch.settled_score[batch.settled]
    stands_for = np.where(asked | (chance >= 1), 1 / chance, 0.0)
    missing = np.isnan(score)
    surprise = np.where(missing, EVEN, score) - predicted
    return Evidence(
        value=predicted + stands_for * surprise,
        doubt=stands_for * missing,
        weight=stands_for * asked,
        swing=(1 / chance - 1) * np.maximum(predicted, 1 - predicted),
        surprise=surprise * asked,
        standing=standing,
        cross_fitted=cross_fitted,
    )

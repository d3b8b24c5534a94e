"""An interval for a mean of clustered scores, some of which are inflated by a chance of being checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float


def critical_value(confidence: float) -> float:
    """The normal quantile of a two-sided interval."""
    return float(-ndtri((1 - confidence) / 2))


class Clustering:
    """Rows sorted into groups, and into clusters within each. A row in group -1 is left out."""

    def __init__(self, cluster: Ints, group: Ints | None = None, groups: int = 1) -> None:
        self.groups = groups
        self._slot = np.zeros(len(cluster), np.int64) if group is None else np.where(group < 0, groups, group)
        _, dense = np.unique(cluster, return_inverse=True)
        cells, self._cell = np.unique(dense * (groups + 1) + self._slot, return_inverse=True)
        self._cell_slot = cells % (groups + 1)
        self._cell_rows = np.bincount(self._cell).astype(np.float64)
        self.rows = self._sum(self._cell_slot, self._cell_rows)
        self.clusters = self._sum(self._cell_slot, np.ones(len(cells)))
        self._largest_cluster = self._max(self._cell_slot, self._cell_rows)

    def mean(self, values: Floats) -> Floats:
        """Each group's mean; 0 for an empty one."""
        return self._sum(self._slot, values) / np.maximum(self.rows, 1)

    def above_and_below(self, values: Floats, bar: float) -> tuple[Ints, Ints]:
        """For each group, how many of its clusters have a mean above the bar, and how many below."""
        lead = np.round(np.bincount(self._cell, values - bar), 9)
        above, below = (self._sum(self._cell_slot, side.astype(np.float64)) for side in (lead > 0, lead < 0))
        return above.astype(np.int64), below.astype(np.int64)

    def half_width(
        self, values: Floats, swing: Floats, confidence: float, *, less_variance: Floats | float = 0.0
    ) -> Floats:
        """How far each group's mean may lie from that of the population which its clusters came from.

        The jackknife variance knows nothing of what the sample happened to miss. So the half-width is
        padded by the step that one missed thing would make: a cluster, or an error in an unchecked row.
        The second shrinks as the variance that was seen outgrows it. Errors that fall on one side add to
        the padding, because a sample with too few of them is both off the mark and too sure of itself.

        Args:
            values: An unbiased estimate of each row's score, which lies from 0 to 1.
            swing: For each row, the most that checking it could add to its value beyond its score.
            confidence: The two-sided level.
            less_variance: Variance to leave out, to ask how narrow the interval could become.
        """
        rows, mean = np.maximum(self.rows, 1), self.mean(values)
        slot = self._cell_slot
        excess = np.bincount(self._cell, values) - self._cell_rows * np.append(mean, 0)[slot]
        pull = excess / np.maximum(np.append(rows, 0)[slot] - self._cell_rows, 1)
        freedom = np.maximum(self.clusters - 1, 1)
        variance = np.maximum(self._sum(slot, pull * pull) * freedom / (freedom + 1) - less_variance, 0)
        skew = np.abs(self._sum(slot, pull * pull * pull))

        missed = critical_value(confidence) ** 2
        cluster_step = self._largest_cluster * (0.5 + np.minimum(np.abs(mean - 0.5), 0.5)) / rows
        error_step = self._max(self._slot, swing) / rows
        with_missed = np.maximum(variance + missed * error_step**2, 1e-300)
        unseen_step = np.minimum(error_step, (skew + missed * error_step**3) / with_missed)
        one_sided_step = np.minimum(error_step, skew / with_missed)
        step = np.hypot(np.maximum(cluster_step, unseen_step), np.sqrt(2) * one_sided_step)
        half = np.hypot(stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(variance), missed * step)
        return np.where(self.clusters > 1, half, np.inf)

    def _sum(self, slot: Ints, values: Floats) -> Floats:
        return np.bincount(slot, values, self.groups + 1)[:-1].astype(np.float64)

    def _max(self, slot: Ints, values: Floats) -> Floats:
        largest = np.zeros(self.groups + 1)
        np.maximum.at(largest, slot, values)
        return largest[:-1]

"""The items on which a threshold is tested, and what each one counts for."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jevjudge.routing.columns import Floats, Ints, Mask
from jevjudge.routing.draws import uniforms

UNLABELLED = -3
UNSURE = -4
"""In a column of human labels: the person could not tell."""
DRAW = -5
"""In a column of human labels: both verdicts are right, or neither is."""


@dataclass(frozen=True)
class Trial:
    """Item i is the last index of every column."""

    confidence: Floats
    """NaN for an item that is escalated at any threshold."""
    group: Ints
    cheap: Ints
    strong: Ints
    """Candidate strong judges by items. The first is the yardstick: each cascade is measured against it."""
    label: Ints
    tie: int | None = None
    """The label number of a tie between two answers, which is half right when one of them is better."""
    coin: Mask | None = None
    """A fair coin for each item. It turns half right into right or wrong, as the exact test needs."""
    failure_credit: int = 1
    """For the yardstick's invalid replies. Were they wrong, any cheap judge would match a broken strong one."""

    def __len__(self) -> int:
        return len(self.cheap)

    def take(self, rows: Ints | Mask) -> Trial:
        columns: dict[str, Any] = {column.name: getattr(self, column.name) for column in fields(self)}
        columns |= {name: v[..., rows] for name, v in columns.items() if isinstance(v, np.ndarray)}
        return Trial(**columns)

    def with_labels(self, label: Ints) -> Trial:
        return replace(self, label=label)

    @property
    def has_labels(self) -> bool:
        return bool((self.label != UNLABELLED).any())

    def disputed(self, verdict: Ints) -> Mask:
        return verdict != self.strong[0]

    @property
    def cheap_disputed(self) -> Mask:
        return self.disputed(self.cheap) & ~np.isnan(self.confidence)

    def gain(self, verdict: Ints) -> Floats:
        """The credit of `verdict` less the yardstick's; -1 where they differ and no label says who is right.

        A label can only raise it. That is why labelling may stop whenever the result pleases.
        """
        yardstick = self.strong[0]
        decided = (self.label >= 0) | ((self.label == DRAW) & (verdict >= 0) & (yardstick >= 0))
        lead = self._credit(verdict) - np.where(yardstick >= 0, self._credit(yardstick), self.failure_credit)
        return np.where(self.disputed(verdict), np.where(decided, lead, -1), 0)

    def _credit(self, verdict: Ints) -> Floats:
        half = (verdict == self.tie) * (0.5 if self.coin is None else self.coin)
        return np.where(verdict == self.label, 1.0, half) * (self.label >= 0)


def draw_items(keys: NDArray[np.uint64], clusters: Ints, strata: Ints, size: int, seed: int) -> Ints:
    """Up to `size` random rows of each stratum, no two of them from one cluster, in their own order.

    The draw rests on the seed and each item alone, so it stays put as labels or judges are added.
    """
    salt = seed.to_bytes(8)
    rows = np.argsort(uniforms(keys, salt, "a cluster's item"))
    rows = rows[np.unique(np.stack([strata[rows], clusters[rows]], axis=1), axis=0, return_index=True)[1]]
    rows = rows[np.lexsort((uniforms(keys[rows], salt, "calibration sample"), strata[rows]))]
    place = np.arange(len(rows)) - np.searchsorted(strata[rows], strata[rows])
    return np.sort(rows[place < size])

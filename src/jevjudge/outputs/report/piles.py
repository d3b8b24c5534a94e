"""How often the two judges differ, by the cheap judge's confidence.

The strong judge sees mostly the doubtful items, so the share of differences among those it saw says
little about the rest. Here each drawn item stands for the (1 - chance) / chance items like it that
were not drawn.
"""

import math
from bisect import bisect_right
from dataclasses import astuple, dataclass, field
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

from jevjudge.core.item import Json

THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99, 1.0)
PILE_EDGES = (0.0, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0, math.inf)
LEVEL = 0.95

_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


class Share(NamedTuple):
    """`estimate` is None where the draw says nothing; `low` and `high` then hold whatever the truth is."""

    estimate: float | None
    low: float
    high: float


@dataclass(slots=True)
class Tally:
    items: int = 0
    checked: int = 0
    differing: int = 0
    out_of_reach: int = 0
    """Unchecked, and with no known chance of being checked."""
    weight: float = 0.0
    squared_weight: float = 0.0
    differing_weight: float = 0.0
    differing_squared_weight: float = 0.0
    with_gold: int = 0
    matching_gold: int = 0

    def __add__(self, other: Tally) -> Tally:
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))  # type: ignore[arg-type]

    def differences(self, out_of: int, *, unchecked_only: bool = False) -> Share:
        """Where the judges differ, as a share of `out_of`: the items seen, and a forecast of the rest."""
        seen = 0 if unchecked_only else self.differing
        unseen = self.items - self.checked - self.out_of_reach
        rate = self._unseen_rate(unseen)
        known = rate.estimate is not None and not self.out_of_reach
        return Share(
            (seen + unseen * (rate.estimate or 0)) / out_of if known else None,
            (seen + math.floor(unseen * rate.low)) / out_of,
            (seen + math.ceil(unseen * rate.high) + self.out_of_reach) / out_of,
        )

    def _unseen_rate(self, unseen: int) -> Share:
        """Wilson's interval, on a sample size that allows for unequal weights and for few unseen items."""
        if not unseen:
            return Share(0, 0, 0)
        if not self.weight:
            return Share(None, 0, 1)
        rate = min(1, self.differing_weight / self.weight)
        spread = self.squared_weight
        if 0 < rate < 1:
            # Larger where the differences fall on the heavily weighted items.
            differing = self.differing_squared_weight
            spread = max(spread, differing * (1 - rate) / rate + (spread - differing) * rate / (1 - rate))
        noise = _Z**2 * (spread / self.weight**2 + 1 / unseen)
        half = math.sqrt(noise * rate * (1 - rate) + noise**2 / 4)
        low, high = ((rate + noise / 2 + side * half) / (1 + noise) for side in (-1, 1))
        return Share(rate, max(0, low) if rate else 0, min(1, high))


class Pile(NamedTuple):
    name: str
    tally: Tally


class Trade(NamedTuple):
    """What a threshold sends up, and how many of all verdicts then differ from the strong judge's."""

    threshold: float | None
    escalated: float
    differing: Share


@dataclass
class Piles:
    """Every answer that a judge was asked about, under one rubric."""

    steps: list[Tally] = field(default_factory=lambda: [Tally() for _ in THRESHOLDS])
    forced: Tally = field(default_factory=Tally)

    def add(self, answer: Json) -> None:
        """Count a row of verdicts.jsonl, or one side of it."""
        cheap, strong = answer.get("cheap"), answer.get("strong")
        if answer.get("labelled") and not strong and answer["route"] in ("audited", "escalated"):
            strong = answer
        if not (cheap or strong) or answer["route"] == "identical":
            return
        verdict = cheap and cheap["verdict"]
        if verdict is None or answer.get("forced") or cheap["confidence"] is None:
            tally = self.forced
        else:
            tally = self.steps[bisect_right(THRESHOLDS, cheap["confidence"]) - 1]
        tally.items += 1
        if (gold := answer.get("gold")) is not None:
            tally.with_gold += 1
            tally.matching_gold += verdict == gold
        chance = answer.get("chance")
        if not strong or answer["route"] == "pending":
            tally.out_of_reach += not chance or chance >= 1
            return
        differs = strong["verdict"] != verdict
        weight = 1 / chance - 1 if chance else 0
        tally.checked += 1
        tally.differing += differs
        tally.weight += weight
        tally.squared_weight += weight * weight
        tally.differing_weight += weight * differs
        tally.differing_squared_weight += weight * weight * differs

    def between(self, low: float, high: float = math.inf) -> Tally:
        return sum((t for edge, t in zip(THRESHOLDS, self.steps, strict=True) if low <= edge < high), Tally())

    def ranked(self) -> list[Pile]:
        """The piles that hold anything, most confident first."""
        piles = [Pile(_pile_name(*edges), self.between(*edges)) for edges in pairwise(PILE_EDGES)]
        return [pile for pile in reversed(piles) if pile.tally.items]

    def trades(self) -> list[Trade]:
        """One for each threshold that changes anything, from accepting most to accepting least."""
        total = self.between(0).items + self.forced.items
        bars = [edge for edge, tally in zip(THRESHOLDS, self.steps, strict=True) if tally.items]
        kept = {bar: self.between(bar) for bar in bars}
        return [Trade(bar, 1 - tally.items / total, tally.differences(total)) for bar, tally in kept.items()]

    def this_run(self) -> Trade:
        """What was really sent up, audits included, and what may be left among the accepted."""
        free = self.between(0)
        total = free.items + self.forced.items
        sent = free.checked + self.forced.checked
        return Trade(None, sent / total, free.differences(total, unchecked_only=True))


def _pile_name(low: float, high: float) -> str:
    if low == 1:
        return "exactly 1"
    return f"{low:g} to {high:g}" if low else f"under {high:g}"

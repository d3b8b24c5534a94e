"""`--budget`: spend a sum on the strong verdicts that narrow the win rate's interval most."""

import math

import numpy as np

from jevjudge.routing.columns import UNANSWERED, Ask, Batch, Ints, Mask, Routed, Strong
from jevjudge.routing.sampler import Sampler

_FEWEST_IN_PILOT = 60
_PILOT_SHARE = 0.15
_NOT_WORTH_A_ROUND = 0.01
_FEW_ROUNDS = 4


class _RetractableSampler(Sampler):
    """Gives a round's rows in the order in which they enter the sample, so that any first part is one too."""

    def draw(self, count: int, urgent: Mask | None) -> Ask:
        self._before = self.asked.copy(), self._chance.copy()
        ask = self.extend(count, urgent=urgent)
        entry = self._uniform[ask.rows] / self._need[ask.rows]
        if urgent is not None:
            entry = np.where(urgent[ask.rows], self._uniform[ask.rows] - 1, entry)
        order = np.argsort(entry)
        return Ask(ask.rows[order], ask.audits[order])

    def retract(self) -> None:
        """Undo the last draw."""
        self.asked, self._chance = self._before


class BudgetRule:
    """No round asks for more calls than the money left would pay for if each cost the most that it can.

    How many are bought depends on what they cost, never on what they say.
    """

    def __init__(
        self,
        batch: Batch,
        *,
        dollars: float,
        likely_call: float,
        worst_call: float,
        confidence: float,
        few_rounds: bool = False,
    ) -> None:
        self._sampler = _RetractableSampler(batch)
        self._dollars, self._likely_call = max(dollars, 0), likely_call
        self._worst_call = max(worst_call, likely_call)
        self._confidence, self._few_rounds = confidence, few_rounds
        self._rounds = 0
        self._round: Ints = np.zeros(0, int)
        # Rows with no cheap verdict go first, unless they would starve the estimate.
        needy = self._sampler.without_verdict & ~batch.known
        self._urgent = needy if needy.sum() * likely_call <= self._dollars / 2 else None

    def step(self, strong: Strong) -> Ask | Routed:
        sampler = self._sampler
        if free := sampler.take_free():
            return free
        sampler.learn(strong)
        paid_for = sampler.asked & ~sampler.batch.known
        spent = self._spent(strong)
        self._worst_call = float(np.nanmax(strong.cost[paid_for], initial=self._worst_call))
        count = self._round_size(self._dollars - spent, int(paid_for.sum()))
        if count:
            self._rounds += 1
            ask = sampler.draw(count, self._urgent)
            self._round = ask.rows
            return ask
        if not sampler.asked.any():
            sampler.extend(0)
        return self._finish(spent)

    def cut_short(self, strong: Strong) -> tuple[Routed, Ints]:
        """Finish on the last round's rows up to its first unanswered one. Also gives the rows left out."""
        kept = int(np.argmax(strong.verdict[self._round] == UNANSWERED))
        self._sampler.retract()
        self._sampler.extend(kept, urgent=self._urgent)
        self._worst_call = float(np.nanmax(strong.cost[self._round], initial=self._worst_call))
        return self._finish(self._spent(strong)), self._round[kept:]

    def _spent(self, strong: Strong) -> float:
        paid_for = self._sampler.asked & ~self._sampler.batch.known
        return math.fsum(np.nan_to_num(strong.cost[paid_for], nan=self._worst_call))

    def _round_size(self, money_left: float, bought: int) -> int:
        left = self._sampler.left
        if left * self._worst_call <= money_left or not self._worst_call:
            return left
        if money_left < _NOT_WORTH_A_ROUND * self._dollars:
            return 0
        safe = int(money_left / self._worst_call)
        if self._few_rounds and self._rounds:
            return safe if self._rounds < _FEW_ROUNDS else 0
        # Early rounds are small, so that most calls are placed by a forecast that has been tested.
        likely_calls = min(self._dollars / (self._likely_call or self._worst_call), len(self._sampler.batch))
        return min(safe, max(_FEWEST_IN_PILOT, round(_PILOT_SHARE * likely_calls), bought))

    def _finish(self, spent: float) -> Routed:
        sampler = self._sampler
        covers = "every verdict" if not sampler.left else "win rate" if sampler.asked.any() else "nothing"
        notes = []
        if sampler.left and (covers == "nothing" or self._dollars - spent > 0.1 * self._dollars):
            notes.append(
                f"${self._dollars - spent:,.2f} of the budget is unspent, because each strong call reserves "
                f"its worst-case cost, ${self._worst_call:.4f}. A lower --max-tokens lets more be used."
            )
        if unjudged := int(sampler.without_verdict.sum()):
            notes.append(f"The budget left {unjudged:,} rows with no verdict; the interval allows for them.")
        guarantee = {
            "kind": "budget",
            "dollars": self._dollars,
            "confidence": self._confidence,
            "covers": covers,
        }
        return sampler.finish(guarantee, tuple(notes), rounds=self._rounds)

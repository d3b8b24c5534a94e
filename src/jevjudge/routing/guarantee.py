"""The batch guarantee: with high probability, few verdicts differ from the strong judge's.

Up to two rounds learn which rows are risky. The other rows are then ranked once and walked from the
safest, in stages that each draw at one rate until they have found their quota of disagreements. Rows that
the walk passed undrawn keep the cheap verdict, and the rest go up. docs/guarantees.md has the proof.
"""

import hashlib
import math
from collections.abc import Callable, Generator, Iterator
from typing import Any

import numpy as np

from jevjudge.routing.advice import small_batch_note, useless_confidence_note
from jevjudge.routing.columns import NO_VERDICT, UNANSWERED, Ask, Batch, Floats, Ints, Routed, Strong
from jevjudge.routing.draws import uniforms
from jevjudge.routing.risk import RiskModel
from jevjudge.routing.stages import FULL_ROUND, Limits, Stages, plan_stages

# The bound is exact. With nothing held back, every other check of it would count too many broken runs.
_CHANCE_SPENT = 0.9
_MOST_STAGES = 3
_PILOT_ROWS_PER_ROOT = 1.2
_ONLY_PILOT_ROWS_PER_ROOT = 4
_SMALLEST_PILOT_BATCH = 1000
_BAND_ROWS_PER_ROOT = 10
_BAND_CENTRE = 1.5
_BAND_PEAK_RATE = 0.7


class GuaranteeRule:
    """With probability `confidence`, at most `tolerance` of the verdicts differ from the strong judge's.

    Args:
        few_rounds: Finish in at most three rounds, not six, for a judge that takes hours to answer.
        learner: Makes the model that ranks the rows. The promise holds for any.
    """

    def __init__(
        self,
        batch: Batch,
        *,
        tolerance: float,
        confidence: float,
        few_rounds: bool = False,
        learner: Callable[[Batch, Ints], RiskModel] = RiskModel,
    ) -> None:
        self._batch = batch
        self._tolerance = tolerance
        self._confidence = confidence
        self._few_rounds = few_rounds
        self._learner = learner
        self._salt = _fresh_salt(batch)
        self._items = int(np.count_nonzero(~batch.settled))
        # A comparison's interval pays for the smallest rate.
        least_rate = (1 if batch.scores is None else 3) / math.sqrt(max(self._items, 1))
        self._limits = Limits(
            allowed=math.floor(round(tolerance * self._items, 9)),
            chance=_CHANCE_SPENT * (1 - confidence),
            least_rate=min(least_rate, 0.5),
            most_stages=1 if few_rounds else _MOST_STAGES,
        )
        rated = (batch.verdict != NO_VERDICT) & ~np.isnan(batch.confidence)
        # Sorted by key, so that nothing depends on the order of the batch. The masks below count along it.
        rows = np.flatnonzero(~batch.settled & rated)
        self._rows = rows[np.argsort(batch.key[rows])]
        self._drawable = ~(batch.forced | batch.known)[self._rows]
        self._asked = np.zeros(len(rows), dtype=bool)
        self._differs = np.zeros(len(rows), dtype=bool)
        self._invalid = np.zeros(len(rows), dtype=bool)
        self._owed = ~batch.settled & (batch.forced | batch.known | ~rated)
        self._steps = self._run()
        self._step = next(self._steps)

    def step(self, strong: Strong) -> Ask | Routed:
        while isinstance(self._step, Ask) and (strong.verdict[self._step.rows] != UNANSWERED).all():
            self._differs = self._asked & (strong.verdict != self._batch.verdict)[self._rows]
            self._invalid = (strong.verdict < 0)[self._rows]
            self._step = next(self._steps)
        return self._step

    def _run(self) -> Iterator[Ask | Routed]:
        model = self._learner(self._batch, self._rows)
        drawing = self._limits.allowed > 0
        if drawing:
            yield from self._pilot(model)
        if drawing and not self._few_rounds:
            yield from self._band(model)

        risk = model.risk(self._asked, self._differs)
        ranked = np.lexsort((self._uniforms("tie-break"), risk))
        places = np.flatnonzero((self._drawable & ~self._asked)[ranked])
        walk = ranked[places]
        seen = int(self._differs.sum())
        stages = plan_stages(risk[walk], seen, self._limits) if drawing and len(walk) else None
        rates = np.ones(len(risk))
        passed = (yield from self._walk(walk, stages, rates)) if stages else 0
        yield from self._ask(walk[passed:], audits=False)

        cut = places[passed] if passed < len(walk) else len(ranked)
        would_stand = ranked[: cut if stages else 0]
        yield self._routed(would_stand, rates, stages, model.lesson(self._asked, self._differs))

    def _pilot(self, model: RiskModel) -> Iterator[Ask]:
        """A first look at how often the judges disagree, unless earlier runs have given one for free."""
        batch = self._batch
        per_root = _ONLY_PILOT_ROWS_PER_ROOT if self._few_rounds else _PILOT_ROWS_PER_ROOT
        size = max(per_root * math.sqrt(self._items), FULL_ROUND)
        known = np.count_nonzero(batch.known[self._rows])
        rows = np.flatnonzero(self._drawable)
        if len(rows) >= _SMALLEST_PILOT_BATCH and known < size and not batch.lessons:
            risk = model.risk(self._asked, self._differs)[rows]
            yield from self._ask(rows[self._uniforms("pilot")[rows] < size * risk / risk.sum()], audits=True)
        elif known:
            yield from self._ask(rows[:0], audits=False)

    def _band(self, model: RiskModel) -> Iterator[Ask]:
        """Asks around the likely cut, where the ranking matters most and an answer costs almost nothing."""
        rows = np.flatnonzero(self._drawable & ~self._asked)
        if not (self._asked.any() or self._batch.lessons):
            return
        risk = model.risk(self._asked, self._differs)[rows]
        rising = np.sort(risk)
        centre = np.searchsorted(np.cumsum(rising), _BAND_CENTRE * self._limits.allowed)
        if centre == len(rows):
            return
        relative = risk / rising[centre]
        rates = _BAND_PEAK_RATE * np.minimum(relative**3, 1 / relative)
        rates *= min(1, _BAND_ROWS_PER_ROOT * math.sqrt(self._items) / rates.sum())
        if rates.sum() >= FULL_ROUND:
            yield from self._ask(rows[self._uniforms("band")[rows] < rates], audits=True)

    def _walk(self, walk: Ints, stages: Stages, rates: Floats) -> Generator[Ask, None, int]:
        """Returns how many rows it passed, and writes the rate that each met into `rates`.

        A stage draws from all the rows ahead at once. Rates only rise, so no draw past its end is wasted.
        """
        draw = self._uniforms("draw")
        passed = 0
        for rate, quota in zip(stages.rates, stages.quotas, strict=True):
            ahead = walk[passed:]
            drawn = draw[ahead] < rate
            yield from self._ask(ahead[drawn], audits=True)
            found = np.cumsum(drawn & self._differs[ahead])
            covered = ahead[: np.searchsorted(found, quota) + 1]
            rates[covered] = rate
            passed += len(covered)
        return passed

    def _ask(self, wanted: Ints, *, audits: bool) -> Iterator[Ask]:
        """The first round also carries the rows that go up whatever happens."""
        rows, self._owed = self._owed, np.zeros(len(self._batch), dtype=bool)
        rows[self._rows[wanted[~self._asked[wanted]]]] = True
        self._asked = self._asked | rows[self._rows]
        if rows.any():
            yield Ask(np.flatnonzero(rows), ~self._batch.forced[rows] & audits)

    def _uniforms(self, purpose: str) -> Floats:
        return uniforms(self._batch.key[self._rows], self._salt, purpose)

    def _routed(
        self, would_stand: Ints, rates: Floats, stages: Stages | None, lesson: bytes | None
    ) -> Routed:
        batch, rows = self._batch, self._rows
        audited, chance = np.zeros(len(batch), dtype=bool), np.ones(len(batch))
        audited[rows[would_stand]] = self._asked[would_stand]
        chance[rows] = rates
        details: dict[str, Any] = {"rule": "guarantee", "allowed_disagreements": self._limits.allowed}
        if stages:
            details |= {"draw_rates": stages.rates.round(4).tolist(), "quotas": stages.quotas.tolist()}
        notes = (
            small_batch_note(self._items, self._tolerance, self._limits.allowed),
            useless_confidence_note(
                batch.confidence[rows],
                self._differs & ~self._invalid,
                (self._asked & ~self._invalid) / rates,
                self._tolerance,
            ),
        )
        return Routed(
            audited=audited & ~batch.forced,
            chance=chance,
            guarantee={"kind": "agreement", "tolerance": self._tolerance, "confidence": self._confidence},
            details=details,
            notes=tuple(note for note in notes if note),
            lesson=lesson,
        )


def _fresh_salt(batch: Batch) -> bytes:
    """What earlier runs left behind depends on their draws, so a run that uses it must not repeat them."""
    digest = hashlib.blake2b(batch.salt)
    digest.update(np.sort(batch.key[batch.known & ~batch.settled]).astype("<u8").tobytes())
    digest.update(b"".join(batch.lessons))
    return digest.digest()

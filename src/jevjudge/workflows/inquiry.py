"""Putting units to a judge: which orders, which requests, and where the answers go."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from jevjudge.core.request import Question, Request
from jevjudge.engine.answer import Answer
from jevjudge.engine.lane import CHUNK
from jevjudge.engine.session import Session
from jevjudge.engine.verdict_watch import TRIAL_CALLS
from jevjudge.judges.base import Judge
from jevjudge.judges.recorded import RecordedJudge
from jevjudge.routing.columns import UNANSWERED, Ints, Mask
from jevjudge.routing.draws import uniforms
from jevjudge.workflows.opinions import Opinions
from jevjudge.workflows.snapshots import SLICE, Snapshot
from jevjudge.workflows.table import ORDERS, Table

WORKED_OUT = Question(
    "noul",
    "Does judging this take working something out, such as a calculation, tracing code or a chain of logic?",
    {"yes": "It must be worked out.", "no": "Careful reading is enough."},
    optional=True,
)
_PROGRESS_EVERY = 64
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_UNBILLED = ("local", "recorded")


@dataclass(frozen=True)
class Orders:
    """Which of ORDERS a judge is shown for each unit."""

    wanted: Mask
    """Units by slots."""
    unordered: Mask
    """A recording gives one verdict for any order."""


def few_enough_to_give_up(table: Table) -> int:
    """More unanswered items than this are an outage, which must not send a batch to the strong judge."""
    return max(3, len(table) // 100)


def _interleaved(units: Ints) -> Ints:
    """An order in which any stretch is an even sample of the whole."""
    return units[np.argsort(np.arange(len(units)) * _GOLDEN_RATIO % 1)]


def every_order(judge: Judge, table: Table, units: Mask | None = None) -> Orders:
    """Both orders where a task has two; for a recording, those recorded. `units` defaults to the unsettled."""
    units = ~table.settled if units is None else units
    wanted = np.repeat(units[:, None], 2 if table.two_orders else 1, axis=1)
    unordered = np.zeros(len(table), bool)
    if isinstance(judge, RecordedJudge):
        for unit in np.flatnonzero(units).tolist():
            recorded = judge.orders(table.item(unit))
            unordered[unit] = None in recorded
            if table.two_orders and len(recorded) == 1:
                wanted[unit, int(recorded[0] != "BA")] = False
    return Orders(wanted, unordered)


def one_order(judge: Judge, table: Table, seed: int, *, comparing: bool) -> Orders:
    """The strong judge's order: random by the seed and the pair's text, so the same each night.

    Outside a comparison, a recording is replayed in its base order, as the paper's tables are.
    """
    orders = every_order(judge, table)
    if table.two_orders:
        second = (uniforms(table.content, seed.to_bytes(8), "order") < 0.5) ^ table.flipped
        second &= comparing or not judge.replays
        choice = orders.wanted.all(axis=1)
        orders.wanted[choice] = np.stack([~second, second], axis=1)[choice]
    return orders


@dataclass(frozen=True)
class Inquiry:
    """One judge and one or more tables that show the same fields, so that a request serves them all."""

    judge: Judge
    opinions: Sequence[Opinions]
    orders: Orders
    repeat: int = 0
    asks_worked_out: bool = False

    def units(self) -> Ints:
        """Every unit that this judge could be asked about."""
        return np.flatnonzero(self.orders.wanted.any(axis=1))

    def requests(self, units: Ints) -> Iterator[tuple[tuple[int, int], Request]]:
        """Each request for these units, tagged with its unit and slot."""
        tables = [opinions.table for opinions in self.opinions]
        table, replays = tables[0], self.judge.replays
        side = (WORKED_OUT,) if self.asks_worked_out else ()
        questions: tuple[Question, ...] = ()
        for start in range(0, len(units), CHUNK):
            chunk = units[start : start + CHUNK]
            for unit, slots in zip(chunk.tolist(), self.orders.wanted[chunk].tolist(), strict=True):
                item = table.item(unit)
                if not questions or table.rubric.is_best_of:
                    questions = (*(each.question(unit) for each in tables), *side)
                for slot, order in enumerate(ORDERS[: len(slots)]):
                    if slots[slot]:
                        state = None if replays else table.shown(item.state, order)
                        yield (
                            (unit, slot),
                            Request(state, questions, self.repeat, order, item if replays else None),
                        )

    def sample(self, count: int = 1) -> list[Request]:
        return [request for _, request in islice(self.requests(self.units()), count)]

    async def run(
        self, session: Session, units: Ints | None = None, title: str | None = None, *, in_order: bool = False
    ) -> None:
        """Ask about those of `units` (by default, all) that have no answer yet.

        Unless `in_order`, they are interleaved, so that a stretch of hard items cannot pass for a broken judge.
        """
        units = self.units() if units is None else np.asarray(units)
        for opinions in self.opinions:
            opinions.asked[units] |= self.orders.wanted[units]
        units = self._open(units)
        if not len(units) or session.stop:
            return
        lane, progress, share = session.lanes[self.judge], session.progress, 1 / len(self.opinions)
        total = int(self.orders.wanted[units].sum())
        every, done = 1 if total < 100 * _PROGRESS_EVERY else _PROGRESS_EVERY, 0

        def receive(tag: tuple[int, int], answer: Answer) -> None:
            nonlocal done
            judgments = answer.judgments
            for index, opinions in enumerate(self.opinions):
                opinions.record(*tag, judgments[index] if judgments else None, answer, share)
                if self.asks_worked_out and judgments and judgments[-1].probabilities:
                    opinions.worked_out[tag] = judgments[-1].probabilities["yes"]
            done += 1
            if done % every == 0 or done == total:
                progress.advance(done, session.cost)

        progress.stage(title or self.judge.spec.name, total)
        # Snapshots keep neither reasons nor usage, and a slow tier gains from having everything at once.
        plain = not (self.judge.spec.explain or self.opinions[0].details) and self.judge.spec.tier == "live"

        async def ask(some: Ints) -> None:
            if not in_order and self.judge.spec.provider not in _UNBILLED and total > TRIAL_CALLS:
                some = _interleaved(some)
            await lane.ask(self.requests(some), receive)
            left = self._open(some) if session.settings.give_up else ()
            if 0 < len(left) <= few_enough_to_give_up(self.opinions[0].table) and lane.forgive():
                for opinions in self.opinions:
                    opinions.give_up()

        if len(units) <= SLICE or not (plain and self.judge.stored):
            await ask(units)
            return
        for start in range(0, len(units), SLICE):
            part = units[start : start + SLICE]
            _, first = next(self.requests(part[:1]))
            asked = b"%d %b %b" % (self.repeat, self.judge.encode(first), self.orders.wanted[part].tobytes())
            snapshot = Snapshot(lane.books, list(self.opinions), part, asked)
            done += snapshot.restore(progress.note)
            if len(rest := self._open(part)):
                await ask(rest)
                if session.stop:
                    return
                snapshot.save()

    def _open(self, units: Ints) -> Ints:
        unanswered = self.orders.wanted[units] & (self.opinions[0].verdict[units] == UNANSWERED)
        return units[unanswered.any(axis=1)]

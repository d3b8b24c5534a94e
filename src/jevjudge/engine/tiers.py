"""The half-price routes: a flex tier that may be slow, and batches that are collected later."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

from jevjudge.core.errors import IncompleteError
from jevjudge.core.settings import Settings
from jevjudge.engine.answer import Answer, Job
from jevjudge.engine.batch_queue import BatchQueue
from jevjudge.engine.books import Books
from jevjudge.engine.lane import Lane
from jevjudge.engine.ledger import Stored
from jevjudge.engine.limit_window import LimitWindow
from jevjudge.engine.pacer import Pacer
from jevjudge.engine.verdict_watch import TRIAL_CALLS
from jevjudge.judges.base import Action, BatchJudge, Failure, Judge, Reply
from jevjudge.judges.failures import Fault
from jevjudge.judges.prices import SLOW_TIER_DISCOUNT

_FLEX_PATIENCE = 3600.0
_MOST_HELD = 50_000
_FIRST_POLL = 0.2
_SLOWEST_POLL = 60.0
_CANCEL_GRACE = 900.0
_LEFT_OUT = Failure(Action.RETRY, "left out of its batch")
_GONE = Failure(Action.RETRY, "batch or its results not found", maybe_billed=True)
_GONE_STATUSES = (404, 410)
_POLLS_TO_BE_GONE = 5
"""A new batch or file can be missing for a moment."""


class FlexLane(Lane):
    """Waits out a busy flex tier, and moves to the `live` judge at the deadline."""

    def __init__(
        self, judge: Judge, live: Judge, books: Books, settings: Settings, deadline: float | None
    ) -> None:
        super().__init__(judge, books, settings)
        self._flex, self._live = judge, live
        self._health.patience = math.inf if deadline else max(settings.patience, _FLEX_PATIENCE)
        self._switch = (
            self._loop.call_later(max(0.0, deadline - time.time()), self._go_live) if deadline else None
        )
        if deadline and deadline <= time.time():
            self._go_live()

    def _go_live(self) -> None:
        if self.judge is self._live:
            return
        self.judge = self._live
        self._pacer, self._window = Pacer(self._live.spec.rate), LimitWindow(self._slots)
        self._health.patience = self._settings.patience
        self._health.forget_failures()
        self._flights.cancel()
        self._wake_all()
        self._schedule_pump()

    def _time_allowed(self, job: Job) -> float:
        if self.judge is self._flex and self.stop is None:
            return self._settings.timeout or self._flex.timeout or math.inf
        return super()._time_allowed(job)

    async def close(self) -> None:
        if self._switch:
            self._switch.cancel()
        await super().close()
        await (self._live if self.judge is self._flex else self._flex).close()


class BatchLane(Lane):
    """Puts requests in the provider's batches until the deadline, and sends the rest to the `live` judge.

    A batch's id is in the ledger from the moment it is accepted, so a later process collects it.
    """

    def __init__(
        self, batcher: BatchJudge, live: Judge, books: Books, settings: Settings, deadline: float | None
    ) -> None:
        super().__init__(live, books, settings)
        self._batcher = batcher
        self._deadline = deadline or math.inf
        self._held: list[Job] = []
        self._open: dict[str, list[Job]] = defaultdict(list)
        self._trouble_since: float | None = None
        self._queue = BatchQueue()
        self._queue_full_since: float | None = None
        self._polls_gone: Counter[str] = Counter()
        self._lost_once: set[bytes] = set()

    def _enqueue(self, job: Job, stored: Stored | None) -> None:
        if stored and stored.batch_id and stored.reply is None:
            self.books.take_over(job, stored, self._batcher.batch_worst_cost(job.call), SLOW_TIER_DISCOUNT)
            self._verdicts.sent(job)
            self._open[stored.batch_id].append(job)
        else:
            self._held.append(job)

    async def _wait_for_room(self) -> None:
        if len(self._held) >= _MOST_HELD:
            await self._flush()
            await super()._wait_for_room()

    async def _flush(self) -> None:
        poll = _FIRST_POLL
        cancelled: set[str] = set()
        while (self._held or self._open) and self.stop is None:
            late = time.time() >= self._deadline
            if late:
                self._ready.extend(self._held)
                self._held = []
                self._schedule_pump()
                for batch_id in self._open.keys() - cancelled:
                    if await self._batcher.cancel(batch_id) is None:
                        cancelled.add(batch_id)
                        poll = _FIRST_POLL
            while self._held and await self._submit():
                poll = _FIRST_POLL
            polled = list(self._open)
            for batch_id in polled:
                await self._collect(batch_id)
            if self._open or (self._held and not polled):
                await asyncio.sleep(poll if late else min(poll, max(0.0, self._deadline - time.time())))
                poll = min(_SLOWEST_POLL, poll * 1.3)
        for job in self._held + [job for jobs in self._open.values() for job in jobs]:
            self._deliver(job, Answer(None, cause=str(self.stop)))
        self._held = []
        self._open.clear()

    async def _submit(self) -> bool:
        """Hand over as many held jobs as the provider's limits and the cap allow."""
        with self.books.turn() as jobs:
            for job in self._next_batch():
                if not self._reserve(job, self._batcher.batch_worst_cost(job.call), SLOW_TIER_DISCOUNT):
                    break
                jobs.append(job)
        if not jobs or self.books.ledger is None:
            return False
        outcome = await self._batcher.submit({job.key.hex(): job.call for job in jobs})
        if isinstance(outcome, Failure):
            self._settle([(job, outcome) for job in jobs])
            await (self._queue_full(jobs, outcome) if _is_queue_full(outcome) else self._trouble(outcome))
            return False
        self.books.ledger.mark_pending([job.attempt for job in jobs], outcome)
        self._trouble_since = None
        self._open[outcome] = jobs
        del self._held[: len(jobs)]
        return True

    def _next_batch(self) -> Iterator[Job]:
        """Until the judge has shown that it gives verdicts, one small batch goes at a time."""
        room, trusted = self._queue.room(len(self._open)), self._verdicts.trusted
        if room is None or (self._open and not trusted):
            return
        most_bytes = min(room, self._batcher.batch_limit_bytes)
        size = watched = 0
        for number, job in enumerate(self._held[: self._batcher.batch_limit_calls]):
            size += len(job.call.body)
            watched += job.watched
            if (number and size > most_bytes) or (watched > TRIAL_CALLS and not trusted):
                return
            yield job

    async def _collect(self, batch_id: str) -> None:
        results = await self._batcher.collect(batch_id)
        if isinstance(results, Failure) and results.status in _GONE_STATUSES:
            self._polls_gone[batch_id] += 1
            if self._polls_gone[batch_id] >= _POLLS_TO_BE_GONE:
                self._release(batch_id)
            return
        self._polls_gone.pop(batch_id, None)
        if not isinstance(results, dict) and time.time() > self._deadline + _CANCEL_GRACE:
            abandoned = Failure(Action.RETRY, "batch abandoned", maybe_billed=True)
            results = {job.key.hex(): abandoned for job in self._open[batch_id]}
        if isinstance(results, Failure):
            await self._trouble(results)
            return
        self._trouble_since = None
        if results is None:
            return
        jobs = self._open.pop(batch_id)
        outcomes = [(job, results.get(job.key.hex(), _LEFT_OUT)) for job in jobs]
        self._settle(outcomes)
        refusals = [
            result for _, result in outcomes if isinstance(result, Failure) and _is_queue_full(result)
        ]
        if len(refusals) == len(jobs):
            self._held[:0] = jobs
            await self._queue_full(jobs, refusals[0])
            return
        self._queue.ran(_size(jobs))
        self._queue_full_since = None
        self._conclude_batch(outcomes)

    def _settle(self, outcomes: list[tuple[Job, Reply | Failure]]) -> None:
        for job, result in outcomes:
            self.books.settle(job, result)
        self.books.commit()

    def _conclude_batch(self, outcomes: list[tuple[Job, Reply | Failure]]) -> None:
        for job, result in sorted(outcomes, key=lambda outcome: not isinstance(outcome[1], Reply)):
            if isinstance(result, Reply):
                self._health.answered(0.0)
            if isinstance(result, Reply) or result.action not in (Action.RETRY, Action.THROTTLE):
                self._conclude(job, result)
                continue
            job.failures += 1
            if job.failures <= self._settings.retries or time.time() >= self._deadline:
                self._held.append(job)
            elif self._deadline < math.inf:
                self._ready.append(job)
            else:
                self._deliver(job, Answer(None, cause=result.cause))
        self._schedule_pump()

    def _release(self, batch_id: str) -> None:
        """Ask again for what a lost batch held. It may have been billed, so that is done only once."""
        assert self.books.ledger is not None
        jobs = self._open.pop(batch_id)
        self._settle([(job, _GONE) for job in jobs])
        self.books.ledger.release_batch(batch_id, _GONE.cause)
        self._held[:0] = jobs
        keys = {job.key for job in jobs}
        if keys & self._lost_once and time.time() < self._deadline:
            self._halt(
                IncompleteError(
                    f"{self.judge.spec.name}: batch API: it lost the same requests twice. "
                    "Check the URL, or leave out --strong-tier batch"
                )
            )
        self._lost_once |= keys

    async def _queue_full(self, jobs: list[Job], failure: Failure) -> None:
        """Try a smaller batch. If none is smaller, wait for whatever fills the queue."""
        smallest = len(jobs) == 1 and not self._open
        self._queue.refused(_size(jobs), smallest=smallest)
        if not smallest:
            return
        self._queue_full_since = self._queue_full_since or time.time()
        waited = time.time() - self._queue_full_since
        if self._deadline == math.inf and waited > self._settings.patience:
            self._halt(self._api_error(failure))
        else:
            await asyncio.sleep(min(waited / 2, _SLOWEST_POLL, max(0.0, self._deadline - time.time())))

    def _api_error(self, failure: Failure) -> IncompleteError:
        return IncompleteError(
            f"{self.judge.spec.name}: batch API: {failure.cause}. {failure.advice}".strip()
        )

    async def _trouble(self, failure: Failure) -> None:
        """The batch API itself failed. With a deadline to fall back on, a passing fault is waited out."""
        self._trouble_since = self._trouble_since or time.time()
        lasting = self._deadline == math.inf and time.time() - self._trouble_since > self._settings.patience
        if failure.action not in (Action.RETRY, Action.THROTTLE) or lasting:
            self._halt(self._api_error(failure))
        else:
            await asyncio.sleep(min(failure.retry_after or 0.0, _SLOWEST_POLL))

    async def close(self) -> None:
        await super().close()
        await self._batcher.close()


def _is_queue_full(failure: Failure) -> bool:
    return failure.cause.startswith(Fault.QUEUE_FULL.value[1])


def _size(jobs: list[Job]) -> int:
    return sum(len(job.call.body) for job in jobs)

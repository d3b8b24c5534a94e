"""Runs one judge's requests: reuse, reserve, send, retry, record."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from jevjudge.core.errors import IncompleteError
from jevjudge.core.judgment import Judgment
from jevjudge.core.request import Request
from jevjudge.core.settings import Settings
from jevjudge.engine.answer import Answer, Job, Receiver
from jevjudge.engine.books import Books
from jevjudge.engine.damage import LedgerDamaged, check_json
from jevjudge.engine.flights import Flights, Results
from jevjudge.engine.health import LONGEST_PROVIDER_WAIT, Health, Outage
from jevjudge.engine.ledger import Stored
from jevjudge.engine.limit_window import LimitWindow
from jevjudge.engine.pacer import Pacer
from jevjudge.engine.verdict_watch import NoVerdicts, VerdictWatch
from jevjudge.engine.versions import StaleReplies, VersionWatch
from jevjudge.judges.base import Action, Call, Failure, Judge, Reply
from jevjudge.judges.prices import SLOW_TIER_DISCOUNT

CHUNK = 200
_GROUP_COMMIT_SECONDS = 0.004
_GROUP_COMMIT_FROM = 24


class CapReached(IncompleteError):
    """The next attempt's worst case does not fit under the cap."""


class Lane:
    """Any number of `ask`s may run at once; they share its slots, its pace and each identical request.

    In a run, the first fault that stops it stays in `stop`, and nothing more is sent. In a `service`,
    such a fault fails only the requests that are waiting, and the judge's version may change.
    """

    def __init__(self, judge: Judge, books: Books, settings: Settings, *, service: bool = False) -> None:
        self.judge = judge
        self.books = books
        self.stop: Exception | None = None
        self._settings = settings
        self._service = service
        self._loop = asyncio.get_running_loop()
        self._pacer = Pacer(judge.spec.rate)
        self._health = Health(settings.retries, settings.patience, comes_back=not service)
        self._slots = judge.concurrency
        if settings.concurrency and (judge.concurrency > 1 or judge.timeout is not None):
            self._slots = settings.concurrency
        self._backlog = max(2 * CHUNK, 4 * self._slots * judge.batch_size)
        self._jobs: dict[bytes, Job] = {}
        self._ready: deque[Job] = deque()
        self._waiting: dict[bytes, tuple[asyncio.TimerHandle, bool]] = {}
        self._slots_kept = 0
        self._flights = Flights(self._land, self._time_allowed)
        self._landed: list[tuple[Job, Reply | Failure]] = []
        self._pump_timer: asyncio.Handle | None = None
        self._pump_at = 0.0
        self._room = asyncio.Event()
        self._versions = VersionWatch(judge.spec.name, books, service=service)
        self._verdicts = VerdictWatch(judge.spec, books, self._slots, service=service)
        self._window = LimitWindow(self._slots)

    async def ask(self, requests: Iterable[tuple[Any, Request]], receive: Receiver) -> None:
        """Call `receive(tag, answer)` for each tagged request. After a stop, the rest are not even read."""
        finished = self._loop.create_future()
        outstanding = 1

        def count_off(tag: Any = None, answer: Answer | None = None) -> None:
            nonlocal outstanding
            if answer is not None:
                receive(tag, answer)
            outstanding -= 1
            if not outstanding and not finished.done():
                finished.set_result(None)

        stream = iter(requests)
        while self.stop is None and (chunk := list(islice(stream, CHUNK))):
            outstanding += len(chunk)
            self._admit(chunk, count_off)
            if len(chunk) == CHUNK:
                await self._wait_for_room()
        await self._flush()
        count_off()
        await finished
        if self.stop is not None and not isinstance(self.stop, IncompleteError):
            raise self.stop

    async def ask_one(self, request: Request) -> Answer:
        answers: list[Answer] = []
        await self.ask([(None, request)], lambda _, answer: answers.append(answer))
        return answers[0] if answers else Answer(None, cause=str(self.stop))

    def stored(self, requests: Sequence[Request]) -> list[Stored | None]:
        """What the ledger holds for up to CHUNK requests, with no call."""
        keys = [self.books.key(self.judge.encode(request), request.repeat) for request in requests]
        found = self.books.look_up(keys)
        return [found.get(key) for key in keys]

    def decode_stored(self, request: Request, stored: Stored) -> list[Judgment]:
        """Raises LedgerDamaged where the fault is in the stored bytes, so that the judge is not blamed."""
        assert self.books.ledger is not None
        path = self.books.ledger.path
        try:
            judgments = self.judge.decode(request, stored.reply or b"")
        except ValueError, TypeError:
            raise LedgerDamaged(path, "a stored reply cannot be read") from None
        if judgments[0].verdict is None:
            check_json(path, stored.reply, "reply")
        return judgments

    def restart(self) -> None:
        """Go on after `StaleReplies`, with the version that now answers."""
        self.stop = None
        self._versions.change = None
        self.books.meter.reused = self.books.meter.invalid = 0

    def forgive(self) -> bool:
        """Go on after an outage. False if something else stopped the lane."""
        if isinstance(self.stop, Outage):
            self.stop = None
            self._health.forget_failures()
        return self.stop is None

    async def close(self) -> None:
        """Keep what has arrived. Attempts still in flight count as possibly billed."""
        self.stop = self.stop or IncompleteError("interrupted")
        for timer, _ in self._waiting.values():
            timer.cancel()
        await asyncio.gather(*self._flights.cancel(), return_exceptions=True)
        self._pump()
        await self.judge.close()

    def _admit(self, chunk: list[tuple[Any, Request]], receive: Receiver) -> None:
        calls = [Call(request, self.judge.encode(request)) for _, request in chunk]
        keys = [self.books.key(call.body, call.request.repeat) for call in calls]
        found = self.books.look_up(keys)
        for (tag, request), call, key in zip(chunk, calls, keys, strict=True):
            if key in self._jobs:
                self._jobs[key].receivers.append((receive, tag))
                continue
            stored = found.get(key)
            if stored and not stored.is_pending:
                judgments = self.decode_stored(request, stored)
                invalid = _any_invalid(request, judgments)
                if not (
                    invalid and self._settings.retry_invalid and stored.id <= self.books.last_earlier_attempt
                ):
                    self.books.meter.reused += 1
                    if invalid:
                        self.books.meter.invalid += 1
                        self._verdicts.reused(stored, judgments[0].cause or "invalid")
                    receive(tag, Answer(judgments, stored, reused=True))
                    continue
            self._jobs[key] = job = Job(call, key, [(receive, tag)])
            if stored and not stored.is_pending:
                self._verdicts.asked_again(job)
            self._enqueue(job, stored)
        self._schedule_pump()

    def _enqueue(self, job: Job, stored: Stored | None) -> None:
        self._ready.append(job)

    async def _flush(self) -> None:
        """Send off whatever is held back for company."""

    async def _wait_for_room(self) -> None:
        await asyncio.sleep(0)
        while len(self._jobs) > self._backlog:
            self._room.clear()
            await self._room.wait()

    def _schedule_pump(self, delay: float = 0.0) -> None:
        at = time.monotonic() + delay
        if self._pump_timer:
            if self._pump_at <= at:
                return
            self._pump_timer.cancel()
        self._pump_at = at
        loop = self._loop
        self._pump_timer = loop.call_later(delay, self._pump) if delay else loop.call_soon(self._pump)

    def _pump(self) -> None:
        """Conclude what has landed and start what may start, around one commit to the ledger."""
        self._pump_timer = None
        landed, self._landed = self._landed, []
        batches: list[list[Job]] = []
        try:
            for job, result in landed:
                self.books.settle(job, result)
            for job, result in landed:
                self._conclude(job, result)
            if self._ready:
                with self.books.turn() as starting:
                    batches = self._take_ready()
                    starting += [job for batch in batches for job in batch]
            self.books.commit()
        except Exception as error:
            # A callback's exception would be lost, and whoever asked would wait for ever.
            self._abandon(error, [job for batch in batches for job in batch])
            return
        for batch in batches:
            self._flights.launch(self.judge, batch)
        if not self._jobs:
            self._pacer.idle()

    def _abandon(self, error: Exception, reserved: list[Job]) -> None:
        """Fail everything that is not in flight, and hand back what was reserved for sends that never started."""
        self._halt(error)
        for job in reserved:
            self.books.release(job, 0.0)
        flying = {job.key for job in self._flights.jobs()}
        for job in [job for key, job in self._jobs.items() if key not in flying]:
            self._deliver(job, Answer(None, cause=str(error)))

    def _take_ready(self) -> list[list[Job]]:
        batches: list[list[Job]] = []
        now = time.monotonic()
        slots = 1 if self._health.suspect else min(self._slots, self._verdicts.allowance)
        free = slots - len(self._flights) - self._slots_kept
        discount = 1.0 if self.judge.spec.tier == "live" else SLOW_TIER_DISCOUNT
        while self._ready and len(batches) < free and self.stop is None:
            if wait := self._pacer.wait(now) or self._window.wait(now):
                self._schedule_pump(max(wait, 0.001))
                break
            batch: list[Job] = []
            while self._ready and len(batch) < self.judge.batch_size:
                job = self._ready[0]
                if not self._reserve(job, self.judge.worst_cost(job.call), discount):
                    break
                job.sent_at = now
                batch.append(self._ready.popleft())
            if not batch:
                break
            self._count_send(now, len(batch))
            batches.append(batch)
        return batches

    def _count_send(self, now: float, calls: int) -> None:
        probing = self._window.closed
        if probing:
            self._pacer.idle()
        self._pacer.sent(now, calls)
        self._window.sent(now)
        if probing and not self._window.closed:
            self._pacer.reopen()

    def _reserve(self, job: Job, stated: float | None, discount: float) -> bool:
        """Whether an attempt may start now. If it never may, the lane stops."""
        if objection := self._verdicts.objection():
            self._halt(objection)
            return False
        if self.books.reserve(job, stated, discount):
            self._verdicts.sent(job)
            return True
        wallet, worst = self.books.wallet, job.worst
        if wallet.open_reservations:
            wallet.on_next_settlement(self._schedule_pump)
        else:
            needed = "has no known price" if worst is None else f"could cost ${worst:.4g}"
            if dearest := self.books.worst_case.dearest:
                needed += (
                    f", since it has billed ${dearest:.4g} for one, more than the request's limits allow"
                )
            self._halt(
                CapReached(
                    f"the cap of ${wallet.cap:g} is reached: this run has spent ${wallet.spent:.4g} "
                    "(any lost reply counts at its worst case), "
                    f"and the next call to {self.judge.spec.name} {needed}"
                )
            )
        return False

    def _land(self, jobs: list[Job], results: Results | Exception, seconds: float) -> None:
        if isinstance(results, Exception):
            self._halt(results)
            results = [Failure(Action.STOP, type(results).__name__, maybe_billed=True)] * len(jobs)
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, Reply):
                self._health.answered(seconds)
                if result.latency is None and not self.judge.replays:
                    result.latency = seconds / len(jobs)
            self._landed.append((job, result))
        self._schedule_pump(_GROUP_COMMIT_SECONDS if len(self._flights) >= _GROUP_COMMIT_FROM else 0.0)

    def _time_allowed(self, job: Job) -> float:
        if self.stop is not None and not isinstance(self.stop, CapReached | NoVerdicts | StaleReplies):
            return min(self._settings.timeout or 10.0, 10.0)
        return self._settings.timeout or self._health.timeout(self.judge.timeout or 0.0, job.timeouts)

    def _conclude(self, job: Job, result: Reply | Failure) -> None:
        if job.key not in self._jobs:
            return
        request = job.call.request
        if isinstance(result, Reply):
            if change := self._versions.hear(result.version):
                self._halt(change)
                self._deliver(job, Answer(None, cause=str(change)))
                return
            judgments = self.judge.decode(request, result.body)
            invalid = _any_invalid(request, judgments)
            self.books.meter.invalid += invalid
            billed = job.worst != 0 and result.cost != 0
            self._verdicts.hear(job, _why_no_verdict(request, judgments) if invalid and billed else None)
            if result.reopens_in and result.reopens_in <= LONGEST_PROVIDER_WAIT:
                self._window.used_up(time.monotonic(), job.sent_at + result.reopens_in)
            self._deliver(job, Answer(judgments, result))
            return
        why = self._health.failed(
            result, time.monotonic(), others_in_flight=bool(self._flights), reused=self.books.meter.reused
        )
        if why:
            advice = f". {result.advice.rstrip('.')}" if result.advice else ""
            error = Outage if result.action is Action.RETRY else IncompleteError
            self._halt(error(f"{self.judge.spec.name}: {why}{advice}"))
            self._deliver(job, Answer(None, cause=result.cause))
        elif result.action in (Action.TOO_LONG, Action.REJECT):
            self.books.meter.invalid += 1
            cause = Action.TOO_LONG.value if result.action is Action.TOO_LONG else result.cause
            self._deliver(
                job,
                Answer([Judgment.invalid(cause, "provider") for _ in request.questions], cause=result.said),
            )
        else:
            self._retry(job, result)

    def _retry(self, job: Job, failure: Failure) -> None:
        if failure.action is Action.THROTTLE:
            job.throttles += 1
            if not self._window.has_reopened:
                self._pacer.refused(None if failure.wait_is_reset else failure.retry_after)
            self._window.refused(
                job.sent_at, time.monotonic(), wait=failure.retry_after, is_reset=failure.wait_is_reset
            )
        else:
            job.failures += 1
        plan = None if self.stop else self._health.next_try(failure, job.failures, job.throttles)
        if plan is None:
            self._deliver(job, Answer(None, cause=failure.cause))
            return
        wait, keeps_slot = plan
        self._slots_kept += keeps_slot
        self._waiting[job.key] = (self._loop.call_later(wait, self._wake, job), keeps_slot)

    def _wake(self, job: Job) -> None:
        timer, kept_slot = self._waiting.pop(job.key)
        timer.cancel()
        self._slots_kept -= kept_slot
        self._ready.appendleft(job)
        self._schedule_pump()

    def _wake_all(self) -> None:
        for key in list(self._waiting):
            self._wake(self._jobs[key])

    def _deliver(self, job: Job, answer: Answer) -> None:
        del self._jobs[job.key]
        receive, tag = job.receivers[0]
        receive(tag, answer)
        for receive, tag in job.receivers[1:]:
            self.books.meter.reused += answer.judgments is not None
            receive(tag, Answer(answer.judgments, answer.reply, True, answer.cause))
        if len(self._jobs) <= self._backlog:
            self._room.set()

    def _halt(self, error: Exception) -> None:
        if self._service:
            self._health.forget_failures()
        elif self.stop is None:
            self.stop = error
        self._wake_all()
        while self._ready:
            self._deliver(self._ready.popleft(), Answer(None, cause=str(error)))


def _why_no_verdict(request: Request, judgments: list[Judgment]) -> str | None:
    """None if any question that matters has a verdict."""
    needed = [
        each for question, each in zip(request.questions, judgments, strict=True) if not question.optional
    ]
    return None if any(each.verdict is not None for each in needed) else needed[0].cause or "invalid"


def _any_invalid(request: Request, judgments: list[Judgment]) -> bool:
    for question, judgment in zip(request.questions, judgments, strict=True):
        if judgment.verdict is None and not question.optional:
            return True
    return False

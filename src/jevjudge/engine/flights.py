"""The attempts in flight to one judge, and their time limits."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence

from jevjudge.engine.answer import Job
from jevjudge.judges.base import Action, Failure, Judge, Reply

_WATCH_SECONDS = 0.25
_TIMEOUT = Failure(Action.RETRY, "timeout", maybe_billed=True)

type Results = Sequence[Reply | Failure]


class Flights:
    """Calls `land(jobs, results or the exception raised, seconds)` for each send, however it ends."""

    def __init__(
        self,
        land: Callable[[list[Job], Results | Exception, float], None],
        time_allowed: Callable[[Job], float],
    ) -> None:
        self._land = land
        self._time_allowed = time_allowed
        self._loop = asyncio.get_running_loop()
        self._sends: dict[asyncio.Task[Results], tuple[float, list[Job]]] = {}
        self._timer: asyncio.TimerHandle | None = None

    def __len__(self) -> int:
        return len(self._sends)

    def jobs(self) -> Iterator[Job]:
        return (job for _, jobs in self._sends.values() for job in jobs)

    def launch(self, judge: Judge, jobs: list[Job]) -> None:
        task = self._loop.create_task(judge.send([job.call for job in jobs]))
        self._sends[task] = (time.monotonic(), jobs)
        task.add_done_callback(self._ended)
        if not self._timer and judge.timeout is not None:
            self._timer = self._loop.call_later(_WATCH_SECONDS, self._watch)

    def cancel(self) -> list[asyncio.Task[Results]]:
        """End every send as a timeout."""
        for task in self._sends:
            task.cancel()
        return list(self._sends)

    def _ended(self, task: asyncio.Task[Results]) -> None:
        started, jobs = self._sends.pop(task)
        results: Results | Exception
        try:
            results = task.result()
        except asyncio.CancelledError:
            results = [_TIMEOUT] * len(jobs)
        except Exception as error:
            results = error
        self._land(jobs, results, time.monotonic() - started)

    def _watch(self) -> None:
        """One timer for all sends: a timer for each would cost more than recording it."""
        now = time.monotonic()
        for task, (started, jobs) in self._sends.items():
            if now - started > self._time_allowed(jobs[0]):
                jobs[0].timeouts += 1
                task.cancel()
        self._timer = self._loop.call_later(_WATCH_SECONDS, self._watch) if self._sends else None

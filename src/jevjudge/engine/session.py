"""Everything that one run's judges share: the ledger, the cap and the progress display."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Self

from jevjudge.core.durations import parse_deadline
from jevjudge.core.errors import IncompleteError
from jevjudge.core.progress import Progress
from jevjudge.core.settings import Settings
from jevjudge.engine.books import Books
from jevjudge.engine.damage import locks_folder
from jevjudge.engine.lane import Lane
from jevjudge.engine.ledger import SERVICE_CACHE_KIB, Ledger
from jevjudge.engine.tiers import BatchLane, FlexLane
from jevjudge.engine.wallet import Wallet
from jevjudge.judges.base import BatchJudge, Judge
from jevjudge.judges.on_ray import RayWorkers
from jevjudge.judges.registry import build_judge

_LOCK_POLL_SECONDS = 0.2


class Session:
    """An async context manager that gives each judge its lane.

    Args:
        fingerprint: Names the run by its inputs and settings. The cap covers every session that shares it,
            and they take turns.
        service: For a long-lived session that serves single items; see `Lane`.
    """

    def __init__(
        self,
        judges: Iterable[Judge],
        settings: Settings,
        *,
        command: str,
        fingerprint: str,
        progress: Progress | None = None,
        service: bool = False,
    ) -> None:
        self.settings = settings
        self.progress = progress or Progress()
        self.command = command
        self.fingerprint = fingerprint
        self.ledger: Ledger | None = None
        self.run = 0
        self.wallet = Wallet(
            min((c for c in (settings.max_cost, settings.budget) if c is not None), default=None)
        )
        self.lanes: dict[Judge, Lane] = {}
        self._judges = list(dict.fromkeys(judges))
        self.service = service
        self._workers: RayWorkers | None = None
        self._exits = AsyncExitStack()

    async def __aenter__(self) -> Self:
        settings = self.settings
        async with AsyncExitStack() as exits:
            deadline = parse_deadline(settings.deadline, time.time()) if settings.deadline else None
            if any(judge.stored for judge in self._judges) and (
                not settings.dry_run or settings.ledger.exists()
            ):
                self.ledger = (
                    Ledger(settings.ledger, SERVICE_CACHE_KIB) if self.service else Ledger(settings.ledger)
                )
                exits.callback(self.ledger.close)
            if self.ledger and not settings.dry_run:
                if not self.service:
                    await self._take_turn(exits)
                self.run = self.ledger.open_run(self.fingerprint, self.command)
                self.wallet.catch_up(self.ledger.spent_by(self.run))
            if settings.ray and not settings.dry_run:
                self._workers = RayWorkers(settings.ray)
                exits.callback(self._workers.close)
            for judge in self._judges:
                self.lanes[judge] = self._lane(judge, deadline)
                exits.push_async_callback(self.lanes[judge].close)
            self._exits = exits.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    @property
    def stop(self) -> Exception | None:
        """Why nothing more can be sent, if that is so."""
        return next((lane.stop for lane in self.lanes.values() if lane.stop), None)

    @property
    def cost(self) -> float | None:
        """What this session has been billed; None if a price is unknown."""
        meters = [lane.books.meter for lane in self.lanes.values()]
        return sum(meter.billed for meter in meters) if all(meter.price_known for meter in meters) else None

    def _lane(self, judge: Judge, deadline: float | None) -> Lane:
        books = Books(judge, self.wallet, self.ledger if judge.stored else None, self.run)
        settings, tier = self.settings, judge.spec.tier
        if self._workers and not judge.replays:
            return Lane(self._workers.host(judge), books, settings)
        if settings.dry_run or self.service:
            return Lane(judge, books, settings, service=self.service)
        if tier == "batch":
            assert isinstance(judge, BatchJudge)
            return BatchLane(judge, build_judge(replace(judge.spec, tier="live")), books, settings, deadline)
        if books.has_pending():
            # An earlier run left a batch open. What it has finished is paid for, so collect that first.
            batcher = build_judge(replace(judge.spec, tier="batch"))
            if isinstance(batcher, BatchJudge):
                return BatchLane(batcher, judge, books, settings, time.time())
        if tier == "flex":
            return FlexLane(judge, build_judge(replace(judge.spec, tier="live")), books, settings, deadline)
        return Lane(judge, books, settings)

    async def _take_turn(self, exits: AsyncExitStack) -> None:
        """Wait for any other process on the same run, whose replies will then be reused."""
        from filelock import FileLock, Timeout

        lock = FileLock(locks_folder(self.settings.ledger) / self.fingerprint, thread_local=False)
        told = False
        while True:
            try:
                exits.enter_context(lock.acquire(blocking=False))
                return
            except Timeout:
                if not told:
                    self.progress.note("Another process is doing this same run. Waiting for it.")
                told = True
                await asyncio.sleep(_LOCK_POLL_SECONDS)
            except OSError as error:
                raise IncompleteError(f"{lock.lock_file}: {error.strerror}") from None

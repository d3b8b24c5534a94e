"""One judge's accounts: what can be reused, what is reserved, what was billed, which version answers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import xxhash

from jevjudge.engine import memory
from jevjudge.engine.answer import Job, Meter
from jevjudge.engine.ledger import Ledger, Settlement, Stored
from jevjudge.engine.wallet import Wallet
from jevjudge.engine.worst_case import WorstCase
from jevjudge.judges.base import Failure, Judge, Reply


class Books:
    """Ties the wallet, the meter and the ledger (None for a judge that is not stored) together."""

    def __init__(self, judge: Judge, wallet: Wallet, ledger: Ledger | None, run: int) -> None:
        self.wallet = wallet
        self.meter = Meter()
        self.ledger = ledger
        self._run = run
        self._hasher = xxhash.xxh3_128(judge.identity.encode() + b"\0")
        self._judge, self.version = (
            ledger.open_judge(judge.identity, judge.spec.name) if ledger else (0, None)
        )
        self.last_earlier_attempt = ledger.last_attempt() if ledger else 0
        self._settled: list[Settlement] = []
        self._serial = 0
        self.replaced: set[str] = set()
        """Versions that used to answer, and whose replies are no longer used."""
        self._reservations = 0
        spec = judge.spec
        self._stop_note = f"stopped {self._judge} {run}"
        self._dearest_note = f"dearest {self._judge} {spec.effort} {spec.max_tokens} {spec.price}"
        self.worst_case = WorstCase(judge)
        self._dearest_shared = 0.0
        self._share_dearest()

    def key(self, body: bytes, repeat: int) -> bytes:
        if self.ledger is None:
            self._serial += 1
            return self._serial.to_bytes(8)
        hasher = self._hasher.copy()
        hasher.update(b"%d\0" % repeat)
        hasher.update(body)
        return hasher.digest()

    def look_up(self, keys: Sequence[bytes]) -> dict[bytes, Stored]:
        found = self.ledger.look_up(keys) if self.ledger else []
        usable = {attempt.key: attempt for attempt in found if attempt.version in (self.version, None)}
        if len(found) > len(usable):
            self.replaced.update(
                attempt.version for attempt in found if attempt.version and attempt.key not in usable
            )
        return usable

    def has_replies(self) -> bool:
        return self.ledger is not None and self.ledger.has_replies(self._judge)

    def has_pending(self) -> bool:
        return self.ledger is not None and self.ledger.has_pending(self._judge)

    def adopt_version(self, version: str) -> None:
        self.replaced.update(filter(None, [self.version]))
        self.version = version
        if self.ledger:
            self.ledger.set_version(self._judge, version)

    def stopping_attempts(self) -> list[int]:
        """The invalid replies for which this run was last stopped."""
        return (memory.note(self.ledger, self._stop_note) if self.ledger else None) or []

    def keep_stopping_attempts(self, attempts: list[int]) -> None:
        if self.ledger:
            memory.keep_note(self.ledger, self._stop_note, attempts)

    def reserve(self, job: Job, stated: float | None, discount: float) -> bool:
        """Set aside an attempt's worst case, if the cap allows. One that goes alone needs no margin."""
        job.stated, job.discount, job.worst = stated, discount, self.worst_case.of(stated, discount)
        margin = 0.0
        if self._reservations and self.wallet.cap is not None:
            margin = (self._reservations + 1) * self.worst_case.margin(stated, discount)
        reserved = self.wallet.reserve(job.worst, margin)
        self._reservations += reserved
        return reserved

    def take_over(self, job: Job, pending: Stored, stated: float | None, discount: float) -> None:
        """Carry on an attempt that an earlier process reserved and put in a batch."""
        job.attempt, job.worst, job.stated, job.discount = pending.id, pending.cost, stated, discount
        self.wallet.open_reservations += 1
        self._reservations += 1

    def release(self, job: Job, billed: float | None) -> None:
        self._reservations -= 1
        self.wallet.settle(job.worst, billed)

    def settle(self, job: Job, result: Reply | Failure) -> None:
        """Count an attempt's end. It reaches the ledger with the next `commit`."""
        meter = self.meter
        meter.made += 1
        if isinstance(result, Reply):
            meter.billed += result.cost or 0.0
            meter.price_known &= result.cost is not None or job.worst == 0
            self.worst_case.hear(result.cost or 0.0, job.stated, job.discount)
            if result.cost is None:
                result.cost, result.cause = job.worst, "no usage" if job.worst else None
                meter.unconfirmed += job.worst or 0.0
            billed = result.cost
            tokens = (
                result.input_tokens,
                result.output_tokens,
                result.cached_tokens,
                result.reasoning_tokens,
            )
            row = Settlement(
                "done",
                billed,
                result.cause,
                result.body,
                result.version,
                result.latency,
                *tokens,
                job.attempt,
            )
        else:
            billed = job.worst if result.maybe_billed else 0.0
            meter.unconfirmed += billed or 0.0
            meter.errors[result.cause] += 1
            row = Settlement(
                "failed", billed, result.cause, None, None, None, None, None, None, None, job.attempt
            )
        self.release(job, billed)
        if self.ledger:
            self._settled.append(row)

    @contextmanager
    def turn(self) -> Iterator[list[Job]]:
        """Hold the ledger while jobs are reserved and put in the list; then store them, and what has settled.

        No other process can spend in between, so a cap holds for all that share a run.
        """
        starting: list[Job] = []
        if self.ledger is None:
            yield starting
            return
        with self.ledger.transaction():
            self.wallet.catch_up(self.ledger.spent_by(self._run))
            if self.wallet.cap is not None or self.worst_case.dearest > self._dearest_shared:
                self._share_dearest()
            yield starting
            reservations = [(job.key, job.worst) for job in starting]
            first = self.ledger.record(self._settled, reservations, self._judge, self._run)
            self.ledger.set_spent(self._run, self.wallet.spent)
        self.wallet.recorded = self.wallet.spent
        self._settled = []
        for number, job in enumerate(starting, first):
            job.attempt = number

    def commit(self) -> None:
        """Store what has settled."""
        if self._settled:
            with self.turn():
                pass

    def _share_dearest(self) -> None:
        """Agree with the ledger, and so with other processes and later runs, on the dearest reply."""
        if self.ledger is None:
            return
        known = memory.note(self.ledger, self._dearest_note) or 0.0
        if self.worst_case.dearest > known:
            memory.keep_note(self.ledger, self._dearest_note, self.worst_case.dearest)
        self._dearest_shared = self.worst_case.dearest = max(known, self.worst_case.dearest)

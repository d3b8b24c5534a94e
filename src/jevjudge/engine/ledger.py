"""The permanent store of attempts. It holds replies and costs, and no request text."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jevjudge.core.errors import IncompleteError, UsageError
from jevjudge.engine.damage import LedgerDamaged, check_files, shows_damage

_FORMAT = 1
_CHECKED_ON_OPENING_BYTES = 16 * 2**20
"""Checking a larger file would delay every run, so its damage shows when that part is read."""
_MOST_QUOTED = 60
_RUN_CACHE_KIB = 32768
SERVICE_CACHE_KIB = 2048
"""A run's larger cache would fill slowly in a service, and look like a leak."""
_APPLICATION_ID = int.from_bytes(b"jevj")
_SCHEMA = (
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY, fingerprint TEXT UNIQUE, command TEXT, at REAL, spent REAL, result BLOB)""",
    "CREATE TABLE judges (id INTEGER PRIMARY KEY, identity TEXT UNIQUE, name TEXT, version TEXT)",
    """CREATE TABLE attempts (
        id INTEGER PRIMARY KEY, key BLOB NOT NULL, judge INTEGER NOT NULL, run INTEGER NOT NULL, at REAL,
        state TEXT NOT NULL, cost REAL, reply BLOB, version TEXT, cause TEXT, batch_id TEXT, latency REAL,
        input_tokens INTEGER, output_tokens INTEGER, cached_tokens INTEGER, reasoning_tokens INTEGER)""",
    "CREATE INDEX attempts_by_key ON attempts (key)",
    "CREATE INDEX pending_attempts ON attempts (judge) WHERE state = 'pending'",
    "CREATE TABLE plans (salt BLOB PRIMARY KEY, at REAL, plan BLOB)",
    "CREATE TABLE snapshots (key BLOB PRIMARY KEY, columns BLOB)",
    "CREATE TABLE lessons (salt BLOB PRIMARY KEY, context BLOB, at REAL, lesson BLOB)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {_FORMAT}",
)


class Stored(NamedTuple):
    """An attempt that is done, or pending in a provider's batch."""

    id: int
    key: bytes
    cost: float | None
    batch_id: str | None
    cause: str | None
    reply: bytes | None
    version: str | None
    latency: float | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    reasoning_tokens: int | None

    @property
    def is_pending(self) -> bool:
        return self.reply is None and self.batch_id is not None


class Settlement(NamedTuple):
    """How an attempt ended. One that may have been billed keeps its worst case as `cost`."""

    state: str
    cost: float | None
    cause: str | None
    reply: bytes | None
    version: str | None
    latency: float | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    reasoning_tokens: int | None
    id: int


_LOOK_UP = f"SELECT {', '.join(Stored._fields)} FROM attempts WHERE +state IN ('done', 'pending') AND key IN"
_SETTLE = f"UPDATE attempts SET {' = ?, '.join(Settlement._fields[:-1])} = ? WHERE id = ?"


class Ledger:
    """One SQLite file, which any number of processes on one machine may share."""

    def __init__(self, path: Path, cache_kib: int = _RUN_CACHE_KIB) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            check_files(path)
            with ExitStack() as on_failure:
                self._db = sqlite3.connect(path, timeout=120, isolation_level=None, check_same_thread=False)
                on_failure.callback(self.close)
                self._prepare()
                self._db.execute(f"PRAGMA cache_size = -{cache_kib}")
                on_failure.pop_all()
        except (sqlite3.Error, OSError) as error:
            raise UsageError(f"{path}: cannot be used as a ledger: {error}") from None

    def _prepare(self) -> None:
        with self.transaction():
            if not self.value("SELECT count(*) FROM sqlite_master"):
                for statement in _SCHEMA:
                    self._db.execute(statement)
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise UsageError(f"{self.path}: this database is not a jevjudge ledger")
        if self.value("PRAGMA user_version") > _FORMAT:
            raise UsageError(
                f"{self.path}: this ledger's format is newer than this jevjudge; upgrade jevjudge"
            )
        if self.path.stat().st_size <= _CHECKED_ON_OPENING_BYTES:
            self.check_pages()
        self._use_write_ahead_log()
        self._db.executescript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000")

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for this one lock, so two runs that create a ledger together can collide.
        for _ in range(200):
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                time.sleep(0.05)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One inside another is part of it."""
        if self._db.in_transaction:
            yield self._db
            return
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield self._db
        except sqlite3.DatabaseError as error:
            raise self._explained(error, "written") from None

    def rows(self, query: str, *values: Any) -> list[Any]:
        try:
            return self._db.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explained(error, "read") from None

    def _explained(self, error: sqlite3.DatabaseError, action: str) -> Exception:
        if shows_damage(error):
            return LedgerDamaged(self.path, str(error)[:_MOST_QUOTED])
        if isinstance(error, sqlite3.OperationalError):
            return IncompleteError(f"{self.path}: the ledger cannot be {action}: {error}")
        return error

    def check_pages(self) -> None:
        if self.value("PRAGMA integrity_check(1)") != "ok":
            raise LedgerDamaged(self.path, "it fails SQLite's integrity check")

    def value(self, query: str, *values: Any) -> Any:
        found = self.rows(query, *values)
        return found[0][0] if found else None

    def close(self) -> None:
        self._db.close()

    def open_run(self, fingerprint: str, command: str) -> int:
        with self.transaction() as db:
            db.execute(
                "INSERT OR IGNORE INTO runs VALUES (NULL, ?, ?, ?, 0, NULL)",
                (fingerprint, command, time.time()),
            )
            return self.value("SELECT id FROM runs WHERE fingerprint = ?", fingerprint)

    def open_judge(self, identity: str, name: str) -> tuple[int, str | None]:
        """The judge's row, and the version that last answered under its name."""
        query = "SELECT id, version FROM judges WHERE identity = ?"
        if not self.rows(query, identity):
            with self.transaction() as db:
                db.execute("INSERT OR IGNORE INTO judges VALUES (NULL, ?, ?, NULL)", (identity, name))
        return self.rows(query, identity)[0]

    def set_version(self, judge: int, version: str) -> None:
        with self.transaction() as db:
            db.execute("UPDATE judges SET version = ? WHERE id = ?", (version, judge))

    def spent_by(self, run: int) -> float:
        """What a run has or may have been billed, over all its resumes."""
        spent = self.value("SELECT spent FROM runs WHERE id = ?", run)
        if not isinstance(spent, float):
            raise LedgerDamaged(self.path, "a run's spending cannot be read")
        return spent

    def set_spent(self, run: int, dollars: float) -> None:
        with self.transaction() as db:
            db.execute("UPDATE runs SET spent = ? WHERE id = ?", (dollars, run))

    def has_replies(self, judge: int) -> bool:
        return bool(self.value("SELECT 1 FROM attempts WHERE judge = ? AND state = 'done' LIMIT 1", judge))

    def has_pending(self, judge: int) -> bool:
        return bool(self.value("SELECT 1 FROM attempts WHERE judge = ? AND state = 'pending' LIMIT 1", judge))

    def last_attempt(self) -> int:
        return self.value("SELECT max(id) FROM attempts") or 0

    def look_up(self, keys: Sequence[bytes]) -> list[Stored]:
        """The attempts for these keys that brought a reply or still may, oldest first."""
        found = self.rows(f"{_LOOK_UP} ({','.join('?' * len(keys))})", *keys)
        return list(map(Stored._make, sorted(found)))

    def record(
        self,
        settled: Sequence[Settlement],
        starting: Sequence[tuple[bytes, float | None]],
        judge: int,
        run: int,
    ) -> int:
        """Settle some attempts and reserve others' worst cases, in one commit. Gives the first new id."""
        with self.transaction() as db:
            db.executemany(_SETTLE, settled)
            first, now = self.last_attempt() + 1, time.time()
            db.executemany(
                "INSERT INTO attempts (id, key, cost, judge, run, at, state) VALUES (?, ?, ?, ?, ?, ?, 'reserved')",
                [(first + n, key, worst, judge, run, now) for n, (key, worst) in enumerate(starting)],
            )
        return first

    def release_batch(self, batch_id: str, cause: str) -> None:
        """Fail what is still pending in a batch, whichever run asked. Its worst case stays counted."""
        with self.transaction() as db:
            db.execute(
                "UPDATE attempts SET state = 'failed', cause = ? WHERE state = 'pending' AND batch_id = ?",
                (cause, batch_id),
            )

    def mark_pending(self, attempts: Sequence[int], batch_id: str) -> None:
        with self.transaction() as db:
            db.executemany(
                "UPDATE attempts SET state = 'pending', batch_id = ? WHERE id = ?",
                [(batch_id, a) for a in attempts],
            )

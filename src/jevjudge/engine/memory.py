"""What the ledger remembers of whole runs: frozen plans, lessons for later batches, results, snapshots and notes."""

import time
from collections.abc import Callable
from typing import Any

import orjson

from jevjudge.engine.damage import check_json
from jevjudge.engine.ledger import Ledger

_LESSONS_KEPT = 5
_RESULTS_SHOWN = 60


def frozen_plan(ledger: Ledger, salt: bytes, make: Callable[[], bytes]) -> bytes:
    """The plan first made for this salt."""
    query = "SELECT plan FROM plans WHERE salt = ?"
    if ledger.value(query, salt) is None:
        plan = make()
        with ledger.transaction() as db:
            db.execute("INSERT OR IGNORE INTO plans VALUES (?, ?, ?)", (salt, time.time(), plan))
    return check_json(ledger.path, ledger.value(query, salt), "plan")


def lessons(ledger: Ledger, context: bytes) -> list[bytes]:
    """The latest lessons of batches with these judges and this rubric, oldest first."""
    query = "SELECT lesson FROM lessons WHERE context = ? ORDER BY at DESC LIMIT ?"
    latest = ledger.rows(query, context, _LESSONS_KEPT)
    return [check_json(ledger.path, lesson, "lesson") for (lesson,) in reversed(latest)]


def keep_lesson(ledger: Ledger, context: bytes, salt: bytes, lesson: bytes) -> None:
    with ledger.transaction() as db:
        db.execute("INSERT OR IGNORE INTO lessons VALUES (?, ?, ?, ?)", (salt, context, time.time(), lesson))


def earlier_results(ledger: Ledger, run: int, command: str) -> list[bytes]:
    query = (
        "SELECT result FROM runs WHERE id < ? AND command = ? AND result NOT NULL ORDER BY id DESC LIMIT ?"
    )
    latest = ledger.rows(query, run, command, _RESULTS_SHOWN)
    return [check_json(ledger.path, result, "result") for (result,) in reversed(latest)]


def keep_result(ledger: Ledger, run: int, result: bytes) -> None:
    with ledger.transaction() as db:
        db.execute("UPDATE runs SET result = ? WHERE id = ? AND result IS NULL", (result, run))


def snapshot(ledger: Ledger, key: bytes) -> bytes | None:
    return ledger.value("SELECT columns FROM snapshots WHERE key = ?", key)


def keep_snapshot(ledger: Ledger, key: bytes, columns: bytes) -> None:
    with ledger.transaction() as db:
        db.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", (key, columns))


def note(ledger: Ledger, name: str) -> Any:
    """What was learned of a judge, or None. Notes lie among the snapshots, since both can be made again."""
    stored = snapshot(ledger, name.encode())
    return None if stored is None else orjson.loads(check_json(ledger.path, stored, "note"))[0]


def keep_note(ledger: Ledger, name: str, value: Any) -> None:
    keep_snapshot(ledger, name.encode(), orjson.dumps([value]))

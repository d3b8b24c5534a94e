"""Looking into the ledger, and pruning it."""

import time
from typing import Any

from jevjudge.engine.damage import LedgerDamaged
from jevjudge.engine.ledger import Ledger

_TALLY = """
    sum(state = 'done') AS replies, sum(state = 'failed') AS errors, sum(state = 'pending') AS pending,
    sum(state = 'reserved') AS unsettled,
    CASE WHEN sum(state = 'done' AND (cost IS NULL OR cause NOT NULL)) THEN NULL
        ELSE total(cost * (state = 'done')) END AS cost_usd,
    total(cost * (state != 'done' OR cause NOT NULL)) AS unconfirmed_usd,
    strftime('%Y-%m-%dT%H:%M:%SZ', max(attempts.at), 'unixepoch') AS last_used
"""
_TALLIED = ("replies", "errors", "pending", "unsettled", "cost_usd", "unconfirmed_usd", "last_used")
_JSON_COLUMNS = (
    ("reply", "attempts", "state = 'done'"),
    ("plan", "plans", "true"),
    ("lesson", "lessons", "true"),
    ("result", "runs", "result NOT NULL"),
)


def check(ledger: Ledger) -> None:
    """Read the whole ledger, and raise LedgerDamaged if any of it cannot be used."""
    ledger.check_pages()
    for column, table, filled in _JSON_COLUMNS:
        readable = f"typeof({column}) = 'blob' AND json_valid(CAST({column} AS TEXT))"
        if ledger.value(f"SELECT 1 FROM {table} WHERE {filled} AND NOT ({readable}) LIMIT 1"):
            raise LedgerDamaged(ledger.path, f"a stored {column} cannot be read")


def contents(ledger: Ledger) -> dict[str, Any]:
    """What the ledger holds and spent, by judge and by run."""
    judges = ledger.rows(
        f"SELECT name, group_concat(DISTINCT attempts.version), {_TALLY} "
        "FROM attempts JOIN judges ON judges.id = judge GROUP BY name ORDER BY name"
    )
    runs = ledger.rows(
        f"SELECT fingerprint, command, {_TALLY} FROM attempts JOIN runs ON runs.id = run GROUP BY run ORDER BY run"
    )
    return {
        "path": str(ledger.path),
        "bytes": ledger.path.stat().st_size,
        "judges": [dict(zip(("judge", "versions", *_TALLIED), row, strict=True)) for row in judges],
        "runs": [dict(zip(("run", "command", *_TALLIED), row, strict=True)) for row in runs],
    }


def prune(ledger: Ledger, *, older_than: float | None, judge: str | None, errors: bool, dry_run: bool) -> int:
    """Delete the attempts that match every condition given, and count them. Open attempts stay."""
    cutoff = time.time() - (older_than or 0)
    matching = """
        FROM attempts WHERE at < :cutoff AND state IN ('failed', :done)
        AND (:judge IS NULL OR judge IN (SELECT id FROM judges WHERE name = :judge))
    """
    values = {"cutoff": cutoff, "judge": judge, "done": None if errors else "done"}
    with ledger.transaction() as db:
        count = db.execute(f"SELECT count(*) {matching}", values).fetchone()[0]
        if dry_run:
            return count
        db.execute(f"DELETE {matching}", values)
        if count and not errors:
            # A plan counts on the stored replies being free, and a snapshot repeats them.
            db.execute("DELETE FROM snapshots")
            db.execute("DELETE FROM plans")
    ledger.rows("VACUUM")
    ledger.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    return count

"""A damaged ledger: the error, and the checks for what SQLite would pass over in silence."""

import sqlite3
import time
from pathlib import Path

import orjson

from jevjudge.core.errors import UsageError

DAMAGE_WORDS = "the ledger is damaged"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_DAMAGE_MESSAGES = ("no such table", "no such column", "Could not decode", "unsupported file format")
_REPLACE_IT = (
    "Restore it from a copy. Or move it away, with any -wal and -shm file beside it, and a new ledger "
    "is started, which pays for every reply again and counts each cap from zero"
)
_POLLS_FOR_A_NEW_FILE = 20
_POLL_SECONDS = 0.1


class LedgerDamaged(UsageError):
    """Running again cannot help, and going on could pay twice or give a wrong result."""

    def __init__(self, path: Path, sign: str) -> None:
        super().__init__(f"{path}: {DAMAGE_WORDS} ({sign}). {_REPLACE_IT}")


def shows_damage(error: sqlite3.Error) -> bool:
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return primary_code in _DAMAGE_CODES or str(error).startswith(_DAMAGE_MESSAGES)


def check_json(path: Path, blob: object, name: str) -> bytes:
    """Replies, plans, lessons and results are all stored as JSON objects or arrays."""
    try:
        if isinstance(blob, bytes) and isinstance(orjson.loads(blob), dict | list):
            return blob
    except orjson.JSONDecodeError:
        pass
    raise LedgerDamaged(path, f"a stored {name} cannot be read")


def locks_folder(path: Path) -> Path:
    path = path.resolve()
    return path.with_name(path.name + "-locks")


def check_files(path: Path) -> None:
    """Call before SQLite opens the ledger, since it takes an empty file for a new one."""
    if locks_folder(path).exists() and _stays_empty(path):
        raise LedgerDamaged(path, "it has been used, and is now empty")


def _stays_empty(path: Path) -> bool:
    """Another process may be creating it."""
    for _ in range(_POLLS_FOR_A_NEW_FILE):
        if not path.is_file() or path.stat().st_size:
            return False
        time.sleep(_POLL_SECONDS)
    return True

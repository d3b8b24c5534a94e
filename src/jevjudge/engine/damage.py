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
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24
_LOG_BYTE_ORDERS = {bytes.fromhex("377f0682"): "<u4", bytes.fromhex("377f0683"): ">u4"}


class LedgerDamaged(UsageError):
    """Running again cannot help, and going on could pay twice or give a wrong result."""

    def __init__(self, path: Path, sign: str, remedy: str = _REPLACE_IT) -> None:
        super().__init__(f"{path}: {DAMAGE_WORDS} ({sign}). {remedy}")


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
    return _beside(path, "-locks")


def check_files(path: Path) -> None:
    """Call before SQLite opens the ledger: it takes an empty file for a new one, and drops a bad log."""
    if locks_folder(path).exists() and _stays_empty(path):
        raise LedgerDamaged(path, "it has been used, and is now empty")
    log = _beside(path, "-wal")
    fault = _first_bad_frame(log)
    # A second reading tells damage from a frame that another process was still writing.
    if fault is not None and fault == _first_bad_frame(log):
        raise LedgerDamaged(
            path,
            "its write-ahead log cannot be read",
            f"Restore both from a copy. Or delete {log}: the latest replies, which it held, are then "
            "paid for again, and the caps forget them",
        )


def _beside(path: Path, suffix: str) -> Path:
    path = path.resolve()
    return path.with_name(path.name + suffix)


def _stays_empty(path: Path) -> bool:
    """Another process may be creating it."""
    for _ in range(_POLLS_FOR_A_NEW_FILE):
        if not path.is_file() or path.stat().st_size:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _first_bad_frame(log: Path) -> int | None:
    """The first frame that hides later commits. A torn last write, as after a kill, is no damage.

    The layout is at https://sqlite.org/fileformat.html#the_write_ahead_log.
    """
    try:
        data = log.read_bytes()
    except FileNotFoundError:
        return None
    if len(data) <= _LOG_HEADER_BYTES:
        return None
    if data[:4] not in _LOG_BYTE_ORDERS:
        return 0

    import numpy as np

    def checksums(words: np.ndarray, start: np.ndarray) -> np.ndarray:
        first, second = start.T.astype(np.uint32)
        for column in range(0, words.shape[1], 2):
            first += words[:, column] + second
            second += words[:, column + 1] + first
        return np.stack([first, second], axis=1)

    fields = np.frombuffer(data, ">u4", len(data) // 4)
    words = fields.view(_LOG_BYTE_ORDERS[data[:4]])
    page_bytes, salts, header_sum = int(fields[2]), fields[4:6], fields[6:8]
    if (checksums(words[None, :6], np.zeros((1, 2))) != header_sum).any():
        return 0
    width = (_FRAME_HEADER_BYTES + page_bytes) // 4
    count = (len(fields) - 8) // width
    frames, words = (each[8 : 8 + count * width].reshape(count, width) for each in (fields, words))
    stored = frames[:, 4:6]
    previous = np.vstack([header_sum, stored])[:count]
    computed = checksums(words[:, 6:], checksums(words[:, :2], previous))
    sound = (frames[:, 2:4] == salts).all(axis=1) & (computed == stored).all(axis=1)
    if sound.all():
        return None
    first_bad = int(sound.argmin())
    commits = sound & (frames[:, 1] > 0)
    return first_bad if commits[first_bad:].any() else None

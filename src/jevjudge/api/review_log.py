"""Every answer ever given in a folder's review, on disk, and the labels that they come to."""

import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import orjson
from filelock import FileLock

from jevjudge.core.errors import InputError
from jevjudge.outputs.ownership import refuse_link

LOG_FILE = "review-log.jsonl"
BOTH, NEITHER, UNSURE = "both", "neither", "can't tell"
INDECISIVE = (BOTH, NEITHER, UNSURE)
DISPUTED = "disputed"

type Role = Literal["human", "model", "tie-break"]

_FORMAT = 1
_OPENING = b'{"format":1,"secret":"'


@dataclass(frozen=True)
class Rating:
    """One rater's answer on one item, in the row's own order. With no answer, it withdraws their last."""

    key: str
    """A hash of the item's id, rubric and text, so that an answer never passes to a changed item."""
    id: str | int
    rater: str
    role: Role
    label: str | None = None
    answer: str | None = None
    """The label again, or one of INDECISIVE."""
    note: str = ""

    @property
    def vote(self) -> str | None:
        return self.label or self.answer

    @property
    def signature(self) -> str:
        return self.rater if self.role == "human" else f"{self.role}:{self.rater}"


@dataclass(frozen=True)
class Resolution:
    label: str | None
    answer: str
    needs_tie_break: bool


def resolve(ratings: list[Rating]) -> Resolution | None:
    """A tie-break settles an item; otherwise the most human votes do. A model can only raise the flag."""
    final = [rating for rating in ratings if rating.role == "tie-break" and rating.vote != UNSURE]
    if final:
        return Resolution(final[-1].label, str(final[-1].answer), needs_tie_break=False)
    humans = [rating for rating in ratings if rating.role == "human"]
    if not humans:
        return None
    leaders = Counter(rating.vote for rating in humans if rating.vote != UNSURE).most_common(2)
    if not leaders:
        return Resolution(None, UNSURE, needs_tie_break=False)
    vote, backers = leaders[0]
    if leaders[1:] and leaders[1][1] == backers:
        return Resolution(None, DISPUTED, needs_tie_break=True)
    winner = next(rating for rating in humans if rating.vote == vote)
    doubted = backers == 1 and any(rating.role == "model" and rating.vote != vote for rating in ratings)
    return Resolution(winner.label, str(winner.answer), doubted)


class ReviewLog:
    """Append-only, and shared: several raters' processes may have it open at once.

    Attributes:
        secret: Keys the opaque ids and the shuffles. It never reaches a browser or a spreadsheet.
        standing: By key and then signature, the answers that were not withdrawn, oldest first.
        ids: Every item that was ever answered.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / LOG_FILE
        refuse_link(self._path)
        self._lock = FileLock(folder / f".{LOG_FILE}.lock")
        self._read_up_to = self._lines = 0
        self.secret = b""
        self.standing: dict[str, dict[str, Rating]] = {}
        self.ids: set[str] = set()
        self._in_order: dict[tuple[str, str], Rating] = {}
        with self.current():
            if not self.secret:
                self._write([{"format": _FORMAT, "secret": secrets.token_hex(16)}])

    @contextmanager
    def current(self) -> Iterator[None]:
        """Hold the log against other processes, with all that they have written."""
        with self._lock:
            self._catch_up()
            yield

    def append(self, ratings: Iterable[Rating]) -> None:
        """Returns once they are on disk."""
        with self.current():
            self._write(list(ratings))

    def given_by(self, signature: str) -> list[Rating]:
        """A rater's standing answers, oldest first."""
        return [rating for (_, signed), rating in self._in_order.items() if signed == signature]

    def _write(self, rows: list[Rating] | list[dict[str, object]]) -> None:
        with self._path.open("ab") as file:
            # A crash may have left half a line, which no rater was told had been saved.
            file.truncate(self._read_up_to)
            file.write(b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows))
            file.flush()
            os.fsync(file.fileno())
        self._catch_up()

    def _catch_up(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            file.seek(self._read_up_to)
            for line in file:
                if line.endswith(b"\n"):
                    self._take(line)
                    self._read_up_to += len(line)
                    self._lines += 1
                elif not self.secret and not _OPENING.startswith(line[: len(_OPENING)]):
                    raise InputError(f"{self._path}, line 1: not a line that review wrote")

    def _take(self, line: bytes) -> None:
        try:
            row = orjson.loads(line)
            if not self.secret:
                if row["format"] > _FORMAT:
                    raise InputError(
                        f"{self._path}: its format is newer than this jevjudge; upgrade jevjudge"
                    )
                self.secret = bytes.fromhex(row["secret"])
                return
            rating = Rating(**row)
        except ValueError, TypeError, KeyError:
            raise InputError(f"{self._path}, line {self._lines + 1}: not a line that review wrote") from None
        self.ids.add(str(rating.id))
        self.standing.setdefault(rating.key, {}).pop(rating.signature, None)
        self._in_order.pop((rating.key, rating.signature), None)
        if rating.answer is not None:
            self.standing[rating.key][rating.signature] = self._in_order[rating.key, rating.signature] = (
                rating
            )

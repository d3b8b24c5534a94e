"""Whole slices of answers kept in the ledger, so that a very large run resumes without a look-up for each."""

import io
from collections.abc import Callable

import numpy as np
import orjson
import xxhash

from jevjudge.engine import memory
from jevjudge.engine.books import Books
from jevjudge.routing.columns import UNANSWERED, Ints
from jevjudge.workflows.opinions import Opinions

SLICE = 20_000
_COLUMNS = ("verdict", "probabilities", "cost", "worked_out")


class Snapshot:
    """A cache of what the ledger's replies decode to. It holds only units whose every answer is valid.

    Args:
        asked: Tells apart everything but the units' text: one request's body, and the orders wanted.
    """

    def __init__(self, books: Books, opinions: list[Opinions], units: Ints, asked: bytes) -> None:
        self._books, self._opinions, self._units = books, opinions, units
        table = opinions[0].table
        rubrics = orjson.dumps([each.table.rubric.digest for each in opinions])
        self._key = books.key(
            asked + rubrics + table.content[units].tobytes() + table.flipped[units].tobytes(), 0
        )

    def restore(self, note: Callable[[str], None]) -> int:
        """Fill in the opinions, and count the answers that this gave."""
        assert self._books.ledger is not None
        stored = memory.snapshot(self._books.ledger, self._versioned_key())
        if stored is None:
            return 0
        try:
            arrays = dict(np.load(io.BytesIO(stored)))
            units = self._units[arrays["valid"]]
            columns = [{name: arrays[f"{name}{n}"] for name in _COLUMNS} for n in range(len(self._opinions))]
        except Exception:  # zipfile and numpy raise many types for bad bytes
            note(f"{self._books.ledger.path}: a snapshot is damaged, so it is made again from the replies.")
            return 0
        for opinions, own in zip(self._opinions, columns, strict=True):
            for name, column in own.items():
                getattr(opinions, name)[units] = column
        answers = int((self._opinions[0].verdict[units] != UNANSWERED).sum())
        self._books.meter.reused += answers
        return answers

    def save(self) -> None:
        assert self._books.ledger is not None
        units = self._units
        valid = np.all(
            [((o.verdict[units] >= 0) == o.asked[units]).all(axis=1) for o in self._opinions], axis=0
        )
        columns = {
            f"{name}{number}": getattr(opinions, name)[units[valid]]
            for number, opinions in enumerate(self._opinions)
            for name in _COLUMNS
        }
        np.savez(file := io.BytesIO(), valid=valid, **columns)
        memory.keep_snapshot(self._books.ledger, self._versioned_key(), file.getvalue())

    def _versioned_key(self) -> bytes:
        return xxhash.xxh3_128_digest(self._key + str(self._books.version).encode())

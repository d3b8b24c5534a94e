"""What earlier batches left in the ledger for this one, frozen before its first draw."""

import base64
import math
from dataclasses import dataclass

import numpy as np
import orjson
from xxhash import xxh3_128_digest as hash128

from jevjudge.engine import memory
from jevjudge.engine.damage import LedgerDamaged, check_json
from jevjudge.engine.lane import CHUNK
from jevjudge.engine.session import Session
from jevjudge.routing.columns import Mask
from jevjudge.workflows.inquiry import Inquiry
from jevjudge.workflows.panel import Panel
from jevjudge.workflows.table import Table


@dataclass(frozen=True)
class Plan:
    """`known` and `lessons` as they were when this batch was first seen, so a resume takes the same steps."""

    salt: bytes
    known: Mask
    lessons: tuple[bytes, ...] = ()
    strong_version: str | None = None

    def for_version(self, version: str | None) -> Plan:
        """Once another version answers, what was known is neither free nor about the same judge."""
        if self.strong_version in (None, version):
            return self
        return Plan(hash128(self.salt + str(version).encode()), np.zeros_like(self.known))


def batch_salt(table: Table, panel: Panel, seed: int) -> bytes:
    """Changes with any item, but not with gold, the order of the rows or which version is old."""
    return hash128(orjson.dumps([seed, table.rubric.digest, panel.names]) + np.sort(table.key).tobytes())


def lesson_context(table: Table, panel: Panel) -> bytes:
    return hash128(
        orjson.dumps([table.rubric.digest, table.paired, [judge.identity for judge in panel.judges]])
    )


def frozen_plan(session: Session, panel: Panel, table: Table, strong: Inquiry | None, salt: bytes) -> Plan:
    ledger = session.ledger
    if ledger is None or strong is None or not strong.judge.stored:
        return Plan(salt, np.zeros(len(table), bool))
    by_key = np.argsort(table.key)

    def make() -> bytes:
        known = np.packbits(_stored_verdicts(session, strong)[by_key]).tobytes()
        lessons = memory.lessons(ledger, lesson_context(table, panel))
        version = session.lanes[strong.judge].books.version
        return orjson.dumps([version, [base64.b64encode(part).decode() for part in (known, *lessons)]])

    stored = memory.frozen_plan(ledger, hash128(salt + strong.judge.identity.encode()), make)
    try:
        version, parts = orjson.loads(stored)
        bits, *lessons = (base64.b64decode(part, validate=True) for part in parts)
    except ValueError, TypeError:
        raise LedgerDamaged(ledger.path, "a stored plan cannot be read") from None
    if len(bits) != math.ceil(len(table) / 8):
        raise LedgerDamaged(ledger.path, "a stored plan does not fit its run")
    lessons = [check_json(ledger.path, lesson, "plan") for lesson in lessons]
    known = np.zeros(len(table), bool)
    known[by_key] = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(table))
    if not known.any() and not lessons:
        return Plan(salt, known)
    # What is known may come from an earlier draw over this same batch, so this draw must be a new one.
    return Plan(hash128(salt + stored), known, tuple(lessons), version)


def _stored_verdicts(session: Session, strong: Inquiry) -> Mask:
    lane, units = session.lanes[strong.judge], strong.units()
    known = np.zeros(len(strong.orders.wanted), bool)
    for start in range(0, len(units) if lane.books.has_replies() else 0, CHUNK):
        tags, requests = zip(*strong.requests(units[start : start + CHUNK]), strict=True)
        for (unit, _), request, held in zip(tags, requests, lane.stored(requests), strict=True):
            if held and not held.is_pending:
                known[unit] = lane.decode_stored(request, held)[0].verdict is not None
    return known

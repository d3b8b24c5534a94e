"""What the engine gives back for a request, and what it counts."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from jevjudge.core.judgment import Judgment
from jevjudge.engine.ledger import Stored
from jevjudge.judges.base import Call, Reply


@dataclass(slots=True)
class Answer:
    """Valid or invalid judgments, one for each question; or None, with a `cause`, if there is no answer yet."""

    judgments: list[Judgment] | None
    reply: Reply | Stored | None = None
    """Its cost when bought, version, latency and token counts."""
    reused: bool = False
    cause: str | None = None


type Receiver = Callable[[Any, Answer], None]


@dataclass(slots=True)
class Job:
    """One distinct request on its way, and everyone who waits for it."""

    call: Call
    key: bytes
    receivers: list[tuple[Receiver, Any]]
    stated: float | None = None
    """The worst case as the judge states it."""
    worst: float | None = None
    """What was reserved."""
    discount: float = 1.0
    """The share of the live price that its tier pays."""
    place: int | None = None
    """Its number in the order of sending, if it is `watched` for replies with no verdict."""
    watched: bool = True
    sent_at: float = 0.0
    attempt: int = 0
    failures: int = 0
    throttles: int = 0
    timeouts: int = 0


@dataclass
class Meter:
    """One judge's use since this process began."""

    made: int = 0
    reused: int = 0
    invalid: int = 0
    errors: Counter[str] = field(default_factory=Counter)
    """Attempts that brought no reply, by cause."""
    billed: float = 0.0
    unconfirmed: float = 0.0
    """The worst case of attempts that were lost on the way and may have been billed."""
    price_known: bool = True

    @property
    def cost(self) -> float | None:
        return self.billed if self.price_known else None

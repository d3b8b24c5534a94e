"""What a routing rule sees and returns. Row i means the same item in every column."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]

NO_VERDICT = -1
"""In a column of label numbers: an invalid reply, or a judge that was skipped."""
UNANSWERED = -2
"""In a column of label numbers: not asked, or not answered yet."""


@dataclass(frozen=True)
class Batch:
    """Everything known before the strong judge is asked. None of it depends on gold or on the draw."""

    salt: bytes
    """From the seed, the judges and the whole batch. Unchanged by reordering rows or swapping old and new."""
    key: NDArray[np.uint64]
    """A distinct hash of each item, unchanged by the same."""
    content: NDArray[np.uint64]
    """A hash of the text alone. Rows that share it are copies, and a judge answers them alike."""
    verdict: Ints
    """The cheap judge's label number, or NO_VERDICT."""
    probabilities: Floats
    """Rows by labels, averaged over the orders. NaN without a valid reply."""
    confidence: Floats
    order_gap: Floats
    """The largest difference between the two orders' probabilities. 0 with one order."""
    worked_out: Floats
    """The cheap judge's probability that the verdict must be worked out. NaN where it was not asked."""
    lengths: Floats
    """Rows by three: the characters in the prompt, the first answer and the second (0 if there is none)."""
    group: Ints
    """An index into `group_names`, which is sorted; -1 without a group."""
    group_names: tuple[str, ...]
    cluster: Ints
    forced: Mask
    """The cheap verdict may not stand: it is invalid, its orders picked different winners, or it was skipped."""
    known: Mask
    """An earlier batch paid for the strong verdict, so asking is free."""
    settled: Mask
    """No judge is asked: identical or blank answers, or a row that can have no verdict. Not counted in N."""
    settled_score: Floats | None = None
    """In a comparison, a settled row's score. NaN where it has no verdict."""
    scores: Floats | None = None
    """In a comparison, rows by labels: each verdict's score, from 0 (old is better) to 1 (new is)."""
    lessons: tuple[bytes, ...] = ()
    """`Routed.lesson` of earlier batches with the same judges and rubric, oldest first."""

    def __len__(self) -> int:
        return len(self.key)


@dataclass(frozen=True)
class Strong:
    """The strong judge's answers to the rows that the rule has asked for so far."""

    verdict: Ints
    """A label number, NO_VERDICT or UNANSWERED."""
    cost: Floats
    """What each answer cost when it was bought. NaN where unanswered or unknown."""
    shown_first: Floats | None = None
    """For pairs: 1 if it picked the answer that it saw first, 0 if the second, otherwise NaN."""


@dataclass(frozen=True)
class Ask:
    """Rows to put to the strong judge. The rule is stepped again only when all are answered."""

    rows: Ints
    audits: Mask
    """For each of `rows`: the cheap verdict might have stood, had the row not been drawn."""


@dataclass(frozen=True)
class Routed:
    """A rule's final word. A row that is neither settled nor asked keeps its cheap verdict."""

    audited: Mask
    """Asked, although the cheap verdict would have stood."""
    chance: Floats
    """Each row's chance of being asked, known before its draw."""
    guarantee: dict[str, Any] | None
    """The promise, as summary.json gives it."""
    prediction: Floats | None = None
    """In a comparison, each row's predicted strong score, independent of its own draw."""
    details: dict[str, Any] = field(default_factory=dict)
    """Figures for summary.json's `routing`, such as the draw rate."""
    notes: tuple[str, ...] = ()
    lesson: bytes | None = None
    """What later batches may learn from this one."""


class Rule(Protocol):
    """Built from a Batch and its settings. The same answers always lead to the same steps."""

    def step(self, strong: Strong) -> Ask | Routed: ...

"""What a judge is asked."""

from dataclasses import dataclass
from typing import Literal

from jevjudge.core.item import Item, Json

type Kind = Literal["choice", "noul", "score"]
type Order = Literal["AB", "BA"]

TIE = "tie"


@dataclass(frozen=True, eq=False)
class Question:
    """One decision about a state. Hashed by identity, so that judges can cache its encoding.

    `labels` maps each label to its meaning, in the order shown. A `noul` has two, yes first.
    A `score` has its levels, lowest first.
    """

    kind: Kind
    instructions: Json
    labels: dict[str, Json]
    task: str | None = None
    """The built-in task whose fields and labels this question uses, for models that take no instructions."""
    optional: bool = False
    """A side question: a bad answer to it spoils nothing."""


@dataclass(slots=True)
class Request:
    """A state, exactly as the judge is to see it, and one or more questions about it."""

    state: Json
    questions: tuple[Question, ...]
    repeat: int = 0
    """Tells deliberate repeats of one request apart in the ledger."""
    order: Order = "AB"
    item: Item | None = None
    """Set only for judges that replay the row's own recording."""

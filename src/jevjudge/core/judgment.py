"""What a judge answered."""

from dataclasses import dataclass
from typing import Literal

FailureClass = Literal["provider", "contract", "transport"]


@dataclass(slots=True)
class Judgment:
    """One judge's answer to one question. Invalid when `verdict` is None, and `cause` says why."""

    verdict: str | None
    probabilities: dict[str, float] | None = None
    reason: str | None = None
    native_confidence: float | None = None
    failure: FailureClass | None = None
    cause: str | None = None
    """A short fixed phrase, free of the user's text, so that failures can be counted by it."""

    @classmethod
    def invalid(cls, cause: str, failure: FailureClass = "contract") -> Judgment:
        return cls(None, failure=failure, cause=cause)

    @property
    def confidence(self) -> float | None:
        """The largest probability."""
        return max(self.probabilities.values()) if self.probabilities else None

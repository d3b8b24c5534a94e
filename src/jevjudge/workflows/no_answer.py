"""Why a caller that waits for an answer gets none, and whether asking again could help."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from jevjudge.core.errors import IncompleteError, UsageError
from jevjudge.engine.damage import DAMAGE_WORDS
from jevjudge.engine.verdict_watch import NO_VERDICT_WORDS
from jevjudge.judges.base import Action
from jevjudge.judges.failures import Fault

type Why = Literal["outage", "cap", "setup", "too long", "invalid"]

_CAP_WORDS = "the cap of $"
_STOP_PHRASES = [phrase for action, phrase, _ in (f.value for f in Fault) if action is Action.STOP]
_SETUP_WORDS = (*_STOP_PHRASES, DAMAGE_WORDS, NO_VERDICT_WORDS)


class NoAnswer(IncompleteError):
    """Only an `outage` may pass by itself."""

    def __init__(self, why: Why, message: str) -> None:
        super().__init__(message)
        self.why = why

    @classmethod
    def unanswered(cls, cause: str) -> NoAnswer:
        """No reply came."""
        if cause.startswith(_CAP_WORDS):
            return cls("cap", cause)
        why: Why = "setup" if any(words in cause for words in _SETUP_WORDS) else "outage"
        return cls(why, f"a judge did not answer: {cause}")

    @classmethod
    def invalid(cls, subject: str, cause: str) -> NoAnswer:
        """The last judge that could be asked replied with no verdict."""
        why: Why = "too long" if cause == Action.TOO_LONG.value else "invalid"
        return cls(why, f"no valid verdict on {subject}: {cause}")


@contextmanager
def misconfiguration() -> Iterator[None]:
    """A wrong set-up that shows only in the judges' replies is no fault of the caller's request."""
    try:
        yield
    except UsageError as error:
        raise NoAnswer("setup", str(error)) from None

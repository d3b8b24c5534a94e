"""Stops paying a judge whose replies give no verdict."""

import bisect
import time
from collections import Counter

from jevjudge.core.errors import IncompleteError
from jevjudge.core.spec import JudgeSpec
from jevjudge.engine.answer import Job
from jevjudge.engine.books import Books
from jevjudge.engine.ledger import Stored
from jevjudge.judges.generative.prompt import REFUSED, TRUNCATED

NO_VERDICT_WORDS = "is billed for replies that give no verdict"
TRIAL_CALLS = 40
"""The calls that a judge gets before any has given a verdict, and the lead of invalid replies that stops it."""
_SERVICE_LEAD = 60
"""Higher, since a service's items come in no random order."""
_LEAD_TO_TRUST = 4
_INVALID_KEPT = 400
_FIRST_PAUSE, _LONGEST_PAUSE = 2.0, 600.0


class NoVerdicts(IncompleteError):
    """Too many paid replies were invalid. Running again buys nothing until the cause is mended."""


class VerdictWatch:
    """Objects to more calls once, among the latest ones, invalid replies lead all others by a few dozen.

    Calls are taken in the order in which they were sent, and one still in flight counts as valid: cut-off
    replies are slow and refusals quick, so a modest share of either arrives in a bunch.

    A service cannot be run again, so it lets single calls through at growing intervals until one is valid.
    """

    def __init__(self, spec: JudgeSpec, books: Books, slots: int, *, service: bool) -> None:
        self._spec, self._books, self._service = spec, books, service
        self.allowance = TRIAL_CALLS
        """How many calls may be in flight. Each verdict adds one, and each invalid reply takes one away."""
        self._most_allowed = max(slots, 2 * TRIAL_CALLS)
        self._sent = 0
        self._asked_again = 0
        self._invalid: list[tuple[int, int, str]] = []
        """The place, attempt and cause of the latest invalid replies, by place."""
        self._stopped_by = set(books.stopping_attempts())
        self._cause: str | None = None
        self._pause = _FIRST_PAUSE
        self._next_probe = 0.0

    @property
    def trusted(self) -> bool:
        """Whether verdicts have been coming, so that a batch of any size may go."""
        return self.allowance >= TRIAL_CALLS + _LEAD_TO_TRUST

    def asked_again(self, job: Job) -> None:
        """A modest share of invalid replies, asked again with nothing between them, is no broken judge."""
        self._asked_again += 1
        job.watched = self._asked_again > self._books.meter.reused

    def reused(self, stored: Stored, cause: str) -> None:
        """An invalid reply that stopped this run before is still in use, so nothing has been mended."""
        if stored.id in self._stopped_by and self._cause is None:
            self._stop(cause)

    def sent(self, job: Job) -> None:
        if job.place is None and job.watched:
            job.place = self._sent
            self._sent += 1

    def hear(self, job: Job, cause: str | None) -> None:
        """Note a reply. `cause` is why it has no verdict, if it has none and was billed."""
        if cause is None:
            if self.allowance < self._most_allowed:
                self.allowance += 1
            if self._service and self._cause:
                self._recover()
        elif job.place is not None:
            self.allowance = max(1, self.allowance - 1)
            bisect.insort(self._invalid, (job.place, job.attempt, cause))
            del self._invalid[:-_INVALID_KEPT]
            if self._cause is None and (latest := self._leading_invalid()):
                self._books.keep_stopping_attempts([attempt for _, attempt, _ in latest])
                self._stop(Counter(cause for _, _, cause in latest).most_common(1)[0][0])

    def objection(self) -> NoVerdicts | None:
        """Why the next call must not be made."""
        if self._cause is None:
            return None
        if self._service and time.monotonic() >= self._next_probe:
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            self._next_probe = time.monotonic() + self._pause
            return None
        return NoVerdicts(
            f"{self._spec.name} {NO_VERDICT_WORDS} ({self._cause}), so no more are bought until that is "
            f"mended. {self._remedy()}"
        )

    def _leading_invalid(self) -> list[tuple[int, int, str]]:
        lead = _SERVICE_LEAD if self._service else TRIAL_CALLS
        for invalid, (place, _, _) in enumerate(reversed(self._invalid), 1):
            others = self._sent - place - invalid
            if invalid - others >= lead:
                return self._invalid[-invalid:]
        return []

    def _stop(self, cause: str) -> None:
        self._cause = cause
        self._next_probe = time.monotonic() + self._pause

    def _recover(self) -> None:
        self._cause, self._pause, self.allowance = None, _FIRST_PAUSE, TRIAL_CALLS
        self._invalid.clear()
        self._stopped_by.clear()
        self._books.keep_stopping_attempts([])

    def _remedy(self) -> str:
        if self._cause == TRUNCATED:
            return f"They are cut off at --max-tokens {self._spec.max_tokens}: raise it, or lower the judge's effort"
        if self._cause == REFUSED:
            return (
                "The model refuses these items: use another judge, or add --retry-invalid once it takes them"
            )
        return "Try it with `jevjudge check`, then use another judge, or mend it and add --retry-invalid"

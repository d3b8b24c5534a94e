"""When to try again, when to give a request up, and when to give the provider up."""

import random

from jevjudge.core.errors import IncompleteError
from jevjudge.judges.base import Action, Failure

_FIRST_WAIT = 0.25
_LONGEST_BACKOFF = 8.0
_LONGEST_THROTTLED_BACKOFF = 1.0
"""Under a rate limit, the pace of the whole lane does the waiting."""
_THROTTLED_PATIENCE = 1.5
"""So that the default patience outlasts a limit for each minute."""
LONGEST_PROVIDER_WAIT = 300.0
_PASS_WAITS = (1 / 60, 1 / 20, 0.15, 0.3)
"""The waits before coming back to a request whose retries ran out, as shares of the patience."""
_SUSPECT_AFTER = 16
_REJECTS_AT_START = 10
_REJECTS_LATER = 100
_REPLIES_TO_TRUST_LATENCY = 20
_FADING = 0.98
"""Each reply fades the slowest one seen, which is often just the first, waiting on imports and connections."""
_SHORTEST_TIMEOUT = 5.0


class Outage(IncompleteError):
    """Attempts keep failing in a way that may pass."""


class Health:
    """One provider's recent record."""

    def __init__(self, retries: int, patience: float, *, comes_back: bool) -> None:
        self.patience = patience
        self._retries = retries
        self._pass_waits = _PASS_WAITS if comes_back and retries else ()
        self._jitter = random.Random(0)
        self._replies = 0
        self._slowest = 0.0
        self._failures_in_a_row = 0
        self._throttles_among_them = 0
        self._rejects_in_a_row = 0
        self._gives_up_at: float | None = None

    @property
    def suspect(self) -> bool:
        """So many attempts have failed that only one at a time should go."""
        faults = self._failures_in_a_row - self._throttles_among_them
        return faults >= _SUSPECT_AFTER or self._rejects_in_a_row >= _SUSPECT_AFTER

    def answered(self, seconds: float) -> None:
        self._replies += 1
        self._slowest = max(self._slowest * _FADING, seconds)
        self.forget_failures()

    def forget_failures(self) -> None:
        self._failures_in_a_row = self._throttles_among_them = self._rejects_in_a_row = 0
        self._gives_up_at = None

    def failed(self, failure: Failure, now: float, *, others_in_flight: bool, reused: int) -> str | None:
        """Why the run must stop, if it must."""
        if failure.action is Action.STOP:
            return failure.cause
        if failure.action is Action.TOO_LONG:
            return None
        if failure.action is Action.REJECT:
            self._rejects_in_a_row += 1
            allowed = max(_REJECTS_LATER, reused) if self._replies or reused else _REJECTS_AT_START
            repeated = self._rejects_in_a_row >= allowed and not others_in_flight
            return (
                f"{self._rejects_in_a_row} requests in a row were refused ({failure.cause})"
                if repeated
                else None
            )
        throttled = failure.action is Action.THROTTLE
        self._failures_in_a_row += 1
        self._throttles_among_them += throttled
        asked_wait = failure.retry_after or 0.0
        if asked_wait > max(self.patience, LONGEST_PROVIDER_WAIT):
            return f"it asks for a wait of {asked_wait:,.0f} seconds ({failure.cause})"
        if self._gives_up_at is None:
            # A provider that has never answered is more likely a wrong address than an outage.
            share = _THROTTLED_PATIENCE if throttled else 1 if self._replies else 1 / 6
            self._gives_up_at = now + asked_wait + share * self.patience
        if now >= self._gives_up_at and not others_in_flight and self._failures_in_a_row > self._retries + 1:
            return f"it has stopped answering ({failure.cause})"
        return None

    def next_try(self, failure: Failure, failures: int, throttles: int) -> tuple[float, bool] | None:
        """For one request: seconds to wait and whether it keeps its slot meanwhile, or None to give up."""
        if not self._retries:
            return None
        if failure.action is Action.THROTTLE and self._pass_waits:
            return self._wait(failure, throttles), True
        passes, tries = divmod(failures + (0 if self._pass_waits else throttles), self._retries + 1)
        if tries:
            return self._wait(failure, tries), True
        if passes > len(self._pass_waits):
            return None
        return max(failure.retry_after or 0.0, self._pass_waits[passes - 1] * min(self.patience, 3600)), False

    def _wait(self, failure: Failure, tries: int) -> float:
        """The provider's own wait is enough once. A request refused again backs off as well."""
        asked = 0.0 if failure.wait_is_reset and self._pass_waits else failure.retry_after or 0.0
        if asked and tries == 1:
            return asked
        longest = _LONGEST_THROTTLED_BACKOFF if failure.action is Action.THROTTLE else _LONGEST_BACKOFF
        backoff = min(longest, _FIRST_WAIT * 2 ** min(tries - 1, 10)) * self._jitter.uniform(0.75, 1.25)
        return max(backoff, asked)

    def timeout(self, longest: float, earlier_timeouts: int) -> float:
        """A provider that has lately been quick is not waited for in full, the first time."""
        if self._replies < _REPLIES_TO_TRUST_LATENCY:
            return longest
        return min(longest, max(_SHORTEST_TIMEOUT, longest / 8, 20 * self._slowest) * 2**earlier_timeouts)

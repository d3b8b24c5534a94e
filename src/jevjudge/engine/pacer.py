"""Spaces requests to fit a rate limit that is found from the provider's refusals."""

import math

from jevjudge.engine.limit_window import LONG_WAIT

_EPOCH_SECONDS = 1.0
_EPOCH_REQUESTS = 8
_BURST_SECONDS = 0.025
_SLOWEST = 0.05
_FIRST_GROWTH = 0.25
_GENTLE_GROWTH = 0.02
_NOISE_SIGMAS = 3
_MOST_NOISE = 0.7


class Pacer:
    """Sends at the rate that the provider admitted in the last epoch, and probes upward when none is refused.

    Some providers refuse a steady share at any rate. Refusals at less than a rate that was once admitted
    are put down to such noise, so that the rate does not spiral to nothing, for as long as the share holds
    and that rate comes back.
    """

    def __init__(self, ceiling: float | None) -> None:
        self._ceiling = ceiling or math.inf
        self.rate = self._ceiling
        self._next_slot = -math.inf
        self._epoch_start = math.nan
        self._sent = 0
        self._refused = 0
        self._growth = _FIRST_GROWTH
        self._noise = 0.0
        self._most_admitted = 0.0
        self._unrefused_rate = self.rate

    def wait(self, now: float) -> float:
        """Seconds until the next request may go."""
        return max(0.0, self._next_slot - now)

    def sent(self, now: float, requests: int) -> None:
        if self._sent >= _EPOCH_REQUESTS and now - self._epoch_start >= _EPOCH_SECONDS:
            self._adapt(now - self._epoch_start)
            self._sent = self._refused = 0
        if not self._sent:
            self._epoch_start = now
        self._sent += requests
        self._next_slot = max(self._next_slot, now - _BURST_SECONDS) + requests / self.rate

    def refused(self, wait: float | None = None) -> None:
        """A long `wait` means that a limit is used up for now, which no slower pace would have helped."""
        if wait and wait > LONG_WAIT:
            self.idle()
        else:
            self._refused += 1

    def idle(self) -> None:
        """Time with nothing to send says nothing about the limit."""
        self._sent = self._refused = 0

    def reopen(self) -> None:
        """The refusals came from a limit that was used up and has been reset, so slowing down was no use."""
        self.rate, self._growth = max(self.rate, self._unrefused_rate), _FIRST_GROWTH
        self._noise = self._most_admitted = 0.0
        self.idle()

    def _adapt(self, seconds: float) -> None:
        sending = self._sent / seconds
        share = min(1.0, self._refused / self._sent)
        admitted = sending * (1 - share)
        like_noise = share <= self._noise + _NOISE_SIGMAS * math.sqrt(
            self._noise * (1 - self._noise) / self._sent
        )
        if not share or (like_noise and admitted >= 0.75 * self._most_admitted):
            if sending > self.rate / 2:
                self._set_rate(self.rate * (1 + self._growth))
                self._growth = min(1.0, self._growth * 1.5)
            self._unrefused_rate = self.rate
            return
        if self._noise:
            self._noise = self._most_admitted = 0.0
        if sending < 0.9 * self._most_admitted and share < _MOST_NOISE:
            self._noise, self._growth = share, _FIRST_GROWTH
            self._set_rate(self._most_admitted / (1 - share))
            return
        if self.rate < math.inf:
            self._growth = _GENTLE_GROWTH
        self._most_admitted = max(self._most_admitted, admitted)
        self._set_rate(max(admitted * (1 + _GENTLE_GROWTH), min(sending, self._most_admitted or sending) / 2))

    def _set_rate(self, rate: float) -> None:
        self.rate = min(self._ceiling, max(rate, _SLOWEST))

"""Waits out a rate limit that admits nothing for a while, as a limit for each minute does once it is used up."""

import bisect
import math

_REFUSALS_TO_CLOSE = 8
_SECONDS_TO_CLOSE = 1.0
LONG_WAIT = 2.0
_LONG_CLOSURE = 10.0
_SENDS_KEPT = 4096
_GAP_SHARE, _SHORTEST_GAP, _LONGEST_GAP = 1 / 30, 0.25, 8.0
_GAP_SHARE_OF_RESET = 1 / 20
_FIRST_STEP, _LAST_STEP = 0.2, 0.01


class LimitWindow:
    """Closes when every send is refused. Single probes then go, and come ever faster while none is refused.

    A Retry-After is obeyed. A limit's reset is only the latest time to try: many limits refill steadily,
    and state when they will be full again. Once a limit has shown that, its resets are ignored.
    """

    def __init__(self, slots: int) -> None:
        self.closed = False
        self.has_reopened = False
        """The limit has come back after a long closure, so it counts by a window, and no slower pace helps."""
        self._refusals_to_close = min(_REFUSALS_TO_CLOSE, slots)
        self._unrefused: list[float] = []
        self._refused: list[float] = []
        """When the latest requests of each kind were sent, in order."""
        self._closed_at = 0.0
        self._next_probe = 0.0
        self._shortest_gap = _SHORTEST_GAP
        self._step = _FIRST_STEP
        self._probes_out = 0
        self._resets_at = math.inf
        self._refills = False

    def wait(self, now: float) -> float:
        """Seconds until the next request may go."""
        return max(0.0, self._next_probe - now) if self.closed else 0.0

    def sent(self, now: float) -> None:
        if self.closed:
            self._probes_out += 1
            self._refills |= self._probes_out > 1 and now + LONG_WAIT < self._resets_at < math.inf
            self._next_probe = now + self._step
            self._step /= 2
            self.closed = self._step >= _LAST_STEP
            self.has_reopened |= not self.closed and now - self._closed_at >= _LONG_CLOSURE
        self._unrefused.append(now)
        if len(self._unrefused) > 2 * _SENDS_KEPT:
            del self._unrefused[:-_SENDS_KEPT]

    def used_up(self, now: float, resets_at: float) -> None:
        """A reply says that its request was the last that the limit admits."""
        if not (self.closed or self._refills) and resets_at - now > LONG_WAIT:
            self._close(now)
            self._plan_probe(now, resets_at)

    def refused(self, sent_at: float, now: float, *, wait: float | None, is_reset: bool) -> None:
        """`wait` is what the provider asks for or, with `is_reset`, the time until its limit is reset."""
        if is_reset and self._refills:
            wait = None
        first, count = self._refused_in_a_row(sent_at)
        if not self.closed:
            lasting = sent_at - first >= _SECONDS_TO_CLOSE or (wait or 0.0) > LONG_WAIT
            if count < self._refusals_to_close or not lasting:
                return
            self._close(first)
        elif self._probes_out > 1:
            # Only a probe or two got through, so the limit is a trickle, and this is about its pace.
            self._shortest_gap = min(LONG_WAIT, max(_SHORTEST_GAP, (now - self._closed_at) / 4))
            self._closed_at = now
        # The next probe must be refused, if it will be, before the one after it goes.
        self._step = max(_FIRST_STEP, min(2 * (now - sent_at), _LONGEST_GAP))
        self._plan_probe(now, now + wait if wait and is_reset else math.inf)
        if wait and not is_reset:
            self._next_probe = now + wait

    def _close(self, since: float) -> None:
        self.closed, self._closed_at = True, since
        self._shortest_gap, self._step = _SHORTEST_GAP, _FIRST_STEP

    def _plan_probe(self, now: float, resets_at: float) -> None:
        gap = max(self._shortest_gap, (now - self._closed_at) * _GAP_SHARE)
        if resets_at < math.inf:
            gap = max(gap, (resets_at - self._closed_at) * _GAP_SHARE_OF_RESET)
        self._next_probe = min(now + min(gap, _LONGEST_GAP), resets_at)
        self._probes_out, self._resets_at = 0, resets_at

    def _refused_in_a_row(self, sent_at: float) -> tuple[float, int]:
        """Note a refusal. Gives when the unbroken run of refusals up to it began, and their number."""
        at = bisect.bisect_right(self._unrefused, sent_at)
        if at and self._unrefused[at - 1] == sent_at:
            at -= 1
            del self._unrefused[at]
        bisect.insort(self._refused, sent_at)
        del self._refused[:-_SENDS_KEPT]
        start = bisect.bisect_left(self._refused, self._unrefused[at - 1]) if at else 0
        return self._refused[start], bisect.bisect_right(self._refused, sent_at) - start

"""Sizes batches to fit a provider's limit on what may be queued, which is found from its refusals."""

import math

_GENTLE_GROWTH = 1.1


class BatchQueue:
    """After a first refusal, batches go one at a time. Sizes are in bytes of request bodies."""

    def __init__(self) -> None:
        self._size = math.inf
        self._likely_limit = math.inf

    def room(self, open_batches: int) -> float | None:
        """How large the next batch may be, or None if it must wait for an open one."""
        return None if open_batches and self._size < math.inf else self._size

    def refused(self, size: int, *, smallest: bool) -> None:
        """If the `smallest` batch is refused, other people's fill the queue, and sizes say nothing of its limit."""
        self._size = min(self._size, size / 2)
        self._likely_limit = math.inf if smallest else self._size

    def ran(self, size: int) -> None:
        self._size = max(self._size, min(2 * size, self._likely_limit), _GENTLE_GROWTH * size)

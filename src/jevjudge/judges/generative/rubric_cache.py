"""When to have a provider cache a call's instructions. A write costs more than plain input."""

import time

from jevjudge.judges.hosted import CACHED_QUESTION_SETS

_FEWEST_BYTES = 1500
"""No provider caches fewer than 512 tokens."""
_SHORTEST_LIFE = 300


class RubricCache:
    def __init__(self) -> None:
        self._last_sent: dict[str, float] = {}

    def is_worth_writing(self, instructions: str) -> bool:
        """Only for instructions that have just come twice, and so are likely to be read again in time."""
        if len(instructions.encode()) < _FEWEST_BYTES:
            return False
        now, before = time.monotonic(), self._last_sent.pop(instructions, None)
        self._last_sent[instructions] = now
        if len(self._last_sent) > CACHED_QUESTION_SETS:
            del self._last_sent[next(iter(self._last_sent))]
        return before is not None and now - before < _SHORTEST_LIFE

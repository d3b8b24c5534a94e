"""How much work the server holds at once."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jevjudge.server.replies import Refusal

MOST_REQUESTS = 1024
MOST_BYTES = 128 * 2**20

type Hold = Callable[[int], None]
"""Counts so many bytes against the limit until the request ends, or refuses the request."""


class Load:
    """Past either limit a request is refused at once, so that waiting work cannot grow without end."""

    def __init__(self) -> None:
        self.requests = 0
        self.closing = False
        self._bytes = 0
        self._idle = asyncio.Event()

    @contextmanager
    def admit(self) -> Iterator[Hold]:
        if self.closing:
            raise Refusal(503, "shutting_down", "the server is shutting down")
        if self.requests >= MOST_REQUESTS:
            raise _busy()
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            if self._bytes + size > MOST_BYTES:
                raise _busy()
            held += size
            self._bytes += size

        self.requests += 1
        try:
            yield hold
        finally:
            self._bytes -= held
            self.requests -= 1
            if self.closing and not self.requests:
                self._idle.set()

    async def drain(self) -> None:
        """Admit no more, and wait for those admitted."""
        self.closing = True
        if self.requests:
            await self._idle.wait()


def _busy() -> Refusal:
    return Refusal(429, "rate_limit_error", "the server holds as much work as it takes; try again shortly")

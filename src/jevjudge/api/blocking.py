"""Calling the async functions from ordinary code, a notebook's included."""

import asyncio
import contextlib
import sys
import threading
from collections.abc import Coroutine
from typing import Any


class BackgroundLoop:
    """An event loop in its own thread, so that it does not matter whether the caller's thread has one."""

    def __init__(self) -> None:
        if sys.platform == "win32":
            self._loop = asyncio.new_event_loop()
        else:
            import uvloop

            self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="jevjudge", daemon=True)
        self._thread.start()

    def run[Value](self, work: Coroutine[Any, Any, Value]) -> Value:
        """Wait for `work`. Ctrl-C cancels it, and waits while it keeps what it has paid for."""
        unwound = threading.Event()

        async def watched() -> Value:
            try:
                return await work
            finally:
                unwound.set()

        future = asyncio.run_coroutine_threadsafe(watched(), self._loop)
        try:
            return future.result()
        except KeyboardInterrupt:
            future.cancel()
            unwound.wait(timeout=5)
            raise

    async def run_async[Value](self, work: Coroutine[Any, Any, Value]) -> Value:
        """Await `work` from any other loop."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def close(self, after: Coroutine[Any, Any, None] | None = None) -> None:
        """Finish `after`, then stop. The garbage collector may call this from the loop's own thread."""

        async def finish() -> None:
            try:
                if after:
                    await after
                others = asyncio.all_tasks() - {asyncio.current_task()}
                for task in others:
                    if not task.cancelling():
                        task.cancel()
                await asyncio.gather(*others, return_exceptions=True)
            finally:
                self._loop.stop()

        asyncio.run_coroutine_threadsafe(finish(), self._loop)
        if threading.current_thread() is not self._thread:
            self._thread.join(timeout=5 if after else 1)

    def _serve(self) -> None:
        with contextlib.closing(self._loop):
            self._loop.run_forever()


def run_blocking[Value](work: Coroutine[Any, Any, Value]) -> Value:
    with contextlib.closing(BackgroundLoop()) as loop:
        return loop.run(work)

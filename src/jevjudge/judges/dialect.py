"""Parameters of OpenAI's protocols that servers differ on. None changes an answer or the ledger's key."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.prices import Usage

EXPLICIT_CACHE = {"mode": "explicit"}

_GPT = re.compile(r"\bgpt-(\d)(?:\.(\d{1,2}))?(?!\d)", re.IGNORECASE)
_FIRST_GPT_TO_BILL_WRITES = (5, 6)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)"
)
_RENAMED_LIMIT = re.compile(r"max_completion_tokens|[Uu]nsupported parameter: .?max_tokens")
"""A refusal of the parameter, and not of its value."""


class Dialect:
    """What one server wants. A gateway may hide the model behind any name, so its replies teach us."""

    def __init__(self, model: str) -> None:
        self.token_limit = "max_tokens"
        """Tried first, since servers that lack its successor ignore that one and write without limit."""
        self._bills_writes = _bills_cache_writes(model)
        self._takes_cache_options = True

    @property
    def explicit_cache(self) -> bool:
        """Whether to stop the provider from caching, at a premium, whole prompts that never come again."""
        return self._bills_writes and self._takes_cache_options

    def hear(self, version: Any, usage: Usage) -> None:
        if not self._bills_writes:
            self._bills_writes = bool(usage.cache_written) or _bills_cache_writes(str(version))

    async def send(self, post: Callable[[Call], Awaitable[Reply | Failure]], call: Call) -> Reply | Failure:
        """Post, and post again if the server refused one of these parameters, which costs nothing."""
        while True:
            sent = self.token_limit, self.explicit_cache
            result = await post(call)
            if isinstance(result, Reply) or not _UNSUPPORTED.search(result.said.lower()):
                return result
            if _RENAMED_LIMIT.search(result.said):
                self.token_limit = "max_completion_tokens"
            if "prompt_cache" in result.said:
                self._takes_cache_options = False
            if sent == (self.token_limit, self.explicit_cache):
                return result

    def rewrite(self, body: bytes) -> bytes:
        """A body from `Judge.encode`, as this server wants it."""
        if self.token_limit != "max_tokens":
            body = body.replace(b'"max_tokens":', b'"max_completion_tokens":', 1)
        if self.explicit_cache:
            body = body[:-1] + b',"prompt_cache_options":{"mode":"explicit"}}'
        return body


def _bills_cache_writes(model: str) -> bool:
    gpt = _GPT.search(model)
    return gpt is not None and (int(gpt[1]), int(gpt[2] or 0)) >= _FIRST_GPT_TO_BILL_WRITES

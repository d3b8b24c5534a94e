"""The prompt caches of GPT-5.6 and later and of Anthropic, for the loopback server."""

import orjson

_FEWEST_TOKENS = 1024


class PromptCache:
    """A prefix is read only where it was written: at a marked block, or at the end of OpenAI's whole prompt."""

    def __init__(self):
        self._held = set()
        self.read = self.written = 0

    def use(self, body, tokens):
        """The tokens of this request that are read from the cache, and those written to it."""
        first = body.get("system") or (body.get("messages") or body["input"])[0]
        prefix = orjson.dumps(first)
        if "system" not in body and body.get("prompt_cache_options") != {"mode": "explicit"}:
            prefix = orjson.dumps(body)
        elif b"cache_control" in prefix or b"prompt_cache_breakpoint" in prefix:
            tokens = len(prefix) // 4
        else:
            return 0, 0
        if tokens < _FEWEST_TOKENS:
            return 0, 0
        if prefix in self._held:
            self.read += tokens
            return tokens, 0
        self._held.add(prefix)
        self.written += tokens
        return 0, tokens

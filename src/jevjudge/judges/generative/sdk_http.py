"""The HTTP client that the providers' SDKs are given, so that they behave as the direct route does."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from jevjudge.judges.base import Action
from jevjudge.judges.endpoint import Endpoint
from jevjudge.judges.failures import Fault, failure, http_failure, is_error
from jevjudge.judges.generative.sdk_errors import FailureError
from jevjudge.judges.hosted import json_object
from jevjudge.judges.proxies import proxy_for

NO_TIMEOUT = 24 * 3600
"""The engine cancels slow calls."""
_UNICODE_LINE_BREAK = re.compile("[\x85\u2028\u2029]")
_headers: ContextVar[dict[str, str]] = ContextVar("headers")


def next_reply_headers() -> Mapping[str, str]:
    """A mapping that this task's next reply fills, since pydantic-ai passes no headers on."""
    headers: dict[str, str] = {}
    _headers.set(headers)
    return headers


def http_client(provider: str, endpoint: Endpoint, *, is_openai: bool) -> Any:
    library = _library(provider)
    return library.AsyncClient(timeout=NO_TIMEOUT, transport=_Transport(library, endpoint, is_openai))


def _library(provider: str) -> ModuleType:
    if provider.removeprefix("gateway/") in ("groq", "cohere"):  # their SDKs take no other client
        import httpx

        return httpx
    import httpx2

    return httpx2


class _Transport:
    def __init__(self, library: ModuleType, endpoint: Endpoint, is_openai: bool) -> None:
        self._library = library
        self._endpoint = endpoint
        self._is_openai = is_openai
        self._pools: dict[str, Any] = {}

    async def handle_async_request(self, request: Any) -> Any:
        if self._endpoint.query:
            request.url = request.url.copy_merge_params(self._endpoint.query)
        if not self._is_openai:
            # OpenAI's SDK also carries other providers' calls, and adds these from the environment.
            for name in ("openai-organization", "openai-project"):
                request.headers.pop(name, None)
        response = await self._pool(request.url).handle_async_request(request)
        _headers.get({}).update(response.headers)
        try:
            if request.method == "POST":
                await self._raise_what_sdks_misread(response)
            elif response.status_code == 200 and request.url.path.endswith("/content"):
                return self._library.Response(200, text=_escape_line_breaks(await response.aread()))
        except BaseException:
            await response.aclose()
            raise
        return response

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def _pool(self, url: Any) -> Any:
        origin = f"{url.scheme}://{url.netloc.decode()}"
        if origin not in self._pools:
            self._pools[origin] = self._library.AsyncHTTPTransport(
                proxy=proxy_for(origin), limits=self._library.Limits()
            )
        return self._pools[origin]

    async def _raise_what_sdks_misread(self, response: Any) -> None:
        """They follow a redirect, take an error with status 200 for an answer, and any 402 or 403 as final."""
        status = response.status_code
        if response.is_redirect:
            raise FailureError(failure(Fault.REDIRECT, self._endpoint, status))
        if status == 200 and is_error(reply := json_object(await response.aread()) or {}):
            raise FailureError(http_failure(self._endpoint, status, reply, response.headers))
        if status in (402, 403):
            body = await response.aread()
            found = http_failure(self._endpoint, status, json_object(body) or body, response.headers)
            if found.action is not Action.STOP:
                raise FailureError(found)


def _escape_line_breaks(json_lines: bytes) -> str:
    """pydantic-ai splits a batch's files with `str.splitlines`, which also splits inside JSON strings."""
    return _UNICODE_LINE_BREAK.sub(lambda found: f"\\u{ord(found[0]):04x}", json_lines.decode())

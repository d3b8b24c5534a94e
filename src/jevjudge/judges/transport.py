"""One JSON POST over aiohttp, with no retry, redirect or timer."""

from base64 import b64encode
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jevjudge.judges.base import Failure, Reply
from jevjudge.judges.endpoint import Endpoint
from jevjudge.judges.failures import Fault, failure, http_failure, is_error
from jevjudge.judges.hosted import json_object
from jevjudge.judges.proxies import proxy_for
from jevjudge.judges.rate_limits import reopens_in

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 16 * 2**20

type Reader = Callable[[dict[str, Any]], Reply | Failure]


class Transport:
    """Posts to `path` under an endpoint. The key goes in `key_header`, or else as a bearer token."""

    def __init__(self, endpoint: Endpoint, path: str, key_header: str | None = None) -> None:
        self._endpoint = endpoint
        self._path = path
        self._key_header = key_header
        self._session: aiohttp.ClientSession | None = None

    async def post(self, body: bytes, read: Reader) -> Reply | Failure:
        """`read` is given the JSON that came back, unless that is an error."""
        session = self._session or self._open()
        received = bytearray()
        try:
            async with session.post(self._url, data=body, allow_redirects=False) as response:
                while chunk := await response.content.readany():
                    received += chunk
                    if len(received) > MAX_REPLY_BYTES:
                        return failure(Fault.UNREADABLE, self._endpoint, response.status)
        except self._errors as error:
            return failure(_connection_fault(error), self._endpoint)
        reply = json_object(received)
        if response.status == 200 and reply is None:
            return failure(Fault.UNREADABLE, self._endpoint, 200)
        if response.status != 200 or reply is None or is_error(reply):
            return http_failure(self._endpoint, response.status, reply or received, response.headers)
        result = read(reply)
        if isinstance(result, Reply):
            result.reopens_in = reopens_in(response.headers)
        return result

    async def close(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        import aiohttp
        from yarl import URL

        base, key = URL(self._endpoint.url), self._endpoint.key
        headers = {"Content-Type": "application/json", "User-Agent": "jevjudge"}
        if key:
            headers |= {self._key_header: key} if self._key_header else {"Authorization": f"Bearer {key}"}
        if base.user or base.password:
            login = f"{base.user or ''}:{base.password or ''}"
            headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        path = base.raw_path.rstrip("/")
        # A base may already end in some of the path, as in /v1 for /v1/systemone.
        path = path.removesuffix(self._path).removesuffix(self._path.rpartition("/")[0])
        self._url = URL(f"{base.origin()}{path}{self._path}?{self._endpoint.query}")
        self._errors = (aiohttp.ClientError, OSError)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            headers=headers,
            proxy=proxy_for(self._endpoint.origin),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
        )
        return self._session


def _connection_fault(error: BaseException) -> Fault:
    import aiohttp

    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return Fault.CERTIFICATE
    unsent = (aiohttp.ClientConnectorError, aiohttp.ClientHttpProxyError, aiohttp.InvalidURL)
    return Fault.NO_CONNECTION if isinstance(error, unsent) else Fault.LOST

"""The review page's server. Only its own page, holding this launch's token, can read or write."""

import asyncio
import hmac
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web

from jevjudge.api.review import Review, page_script, page_style
from jevjudge.core.errors import JevjudgeError, UsageError

_LOOPBACK = "127.0.0.1"
_ASSETS = Path(__file__).parent / "assets"
_LARGEST_BODY = 1 << 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}

type Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@asynccontextmanager
async def serving(review: Review, port: int = 0) -> AsyncIterator[str]:
    """Serve `review` on loopback, and give the page's address. Port 0 takes any free one."""
    token = secrets.token_urlsafe(24)
    runner = web.AppRunner(_application(review, token), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, _LOOPBACK, port).start()
        except OSError as error:
            raise UsageError(
                f"cannot listen on port {port}: {error.strerror}; choose another --port"
            ) from None
        # A fragment is never sent, so the token stays out of requests' addresses and referrers.
        yield f"http://{_LOOPBACK}:{runner.addresses[0][1]}/#{token}"
    finally:
        await runner.cleanup()


def _application(review: Review, token: str) -> web.Application:
    # Review is not thread-safe, and a slow disk or forecast must not stall the page's other requests.
    one_at_a_time = asyncio.Lock()

    async def reply(work: Callable[[], Any]) -> web.Response:
        try:
            async with one_at_a_time:
                return web.json_response(await asyncio.to_thread(work))
        except JevjudgeError as error:
            return web.json_response({"error": str(error)}, status=400)
        except OSError as error:
            return web.json_response({"error": error.strerror}, status=507)

    async def answer(request: web.Request) -> web.Response:
        match await _body(request):
            case {"id": str(card), "choice": int(choice), "note": str(note)}:
                return await reply(lambda: review.answer(card, choice, note))
        return web.json_response({"error": "expected id, choice and note"}, status=400)

    async def state(_: web.Request) -> web.Response:
        return await reply(review.state)

    async def undo(_: web.Request) -> web.Response:
        return await reply(review.undo)

    async def remarks(_: web.Request) -> web.Response:
        async with one_at_a_time:
            work = review.remarks_later()
        return web.json_response(await asyncio.to_thread(work))

    application = web.Application(middlewares=[_guard(token)], client_max_size=_LARGEST_BODY)
    application.on_response_prepare.append(_add_headers)
    application.add_routes(
        [
            _asset("/", "review.html", "text/html"),
            _asset("/review.css", "review.css", "text/css", page_style()),
            _asset("/review.js", "review.js", "text/javascript", page_script()),
            web.get("/api/state", state),
            web.get("/api/remarks", remarks),
            web.post("/api/answer", answer),
            web.post("/api/undo", undo),
        ]
    )
    return application


def _guard(token: str) -> Any:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any port: an SSH tunnel may arrive from another one. A rebound DNS name fails here.
        if request.host.partition(":")[0] not in (_LOOPBACK, "localhost"):
            raise web.HTTPForbidden(text="This page answers only to 127.0.0.1 and localhost.")
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            raise web.HTTPForbidden(text="This page answers no other site.")
        given = request.headers.get("X-Review-Token", "")
        if request.path.startswith("/api/") and not (given.isascii() and hmac.compare_digest(given, token)):
            return web.json_response({"error": "open the address that jevjudge review printed"}, status=403)
        return await handler(request)

    return guard


async def _body(request: web.Request) -> Any:
    try:
        return await request.json()
    except ValueError, RecursionError:
        return None


def _asset(path: str, name: str, content_type: str, shared: str = "") -> web.RouteDef:
    text = shared + (_ASSETS / name).read_text(encoding="utf-8")

    async def handler(_: web.Request) -> web.Response:
        return web.Response(text=text, content_type=content_type)

    return web.get(path, handler)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)

"""The endpoints, and what every request passes through."""

import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from datetime import date
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import BaseModel, Field

from jevjudge.api.service import NoAnswer, Service
from jevjudge.core.errors import UsageError
from jevjudge.server.access import Access
from jevjudge.server.bodies import read_json, validated
from jevjudge.server.load import Load
from jevjudge.server.loops import LoopCheck
from jevjudge.server.metrics import Metrics
from jevjudge.server.replies import Refusal, json_reply
from jevjudge.server.system_one import read_request, write_reply

MOST_ROWS = 1000
_BYTES_TO_JUDGE_A_ROW = 4096
_HEALTH_PATHS = ("/health", "/healthz")

type Handler = Callable[[web.BaseRequest], Awaitable[web.Response]]

_log = logging.getLogger("jevjudge.server")


class _Rows(BaseModel, extra="forbid"):
    task: str | None = None
    rows: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_ROWS)


class Routes:
    """An aiohttp handler. The key is checked before anything else, even whether a path exists."""

    def __init__(self, service: Service, access: Access) -> None:
        self.load = Load()
        self.loops = LoopCheck(service.judge_urls)
        self._service = service
        self._access = access
        self._metrics = Metrics(service, self.load)
        self._started = date.today().isoformat()
        self._table: dict[str, tuple[str, Handler]] = {
            "/v1/systemone": ("POST", self._system_one),
            "/v1/judge": ("POST", self._judge),
            "/v1/models": ("GET", self._models),
            "/metrics": ("GET", self._metrics_page),
        } | dict.fromkeys(_HEALTH_PATHS, ("GET", self._health))

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        started, path = time.perf_counter(), request.path
        try:
            response = await self._dispatch(request)
        except Refusal as refusal:
            response = refusal.reply()
        except NoAnswer as error:
            response = Refusal.for_no_answer(error).reply()
        except UsageError as error:
            response = Refusal.invalid((), str(error)).reply()
        except Exception:
            _log.exception("A request failed")
            response = Refusal(500, "internal_error", "the server failed; its log says why").reply()
        response.headers["x-typesafe-request-id"] = secrets.token_hex(12)
        self._metrics.replied(
            path if path in self._table else "other", response.status, time.perf_counter() - started
        )
        return response

    async def _dispatch(self, request: web.BaseRequest) -> web.Response:
        if request.path not in _HEALTH_PATHS:
            self._access.check(request)
        if request.path not in self._table:
            raise Refusal(404, "not_found_error", f"the paths here are {', '.join(self._table)}")
        method, handler = self._table[request.path]
        if request.method.replace("HEAD", "GET") != method:
            raise Refusal(405, "method_not_allowed", f"use {method}")
        return await handler(request)

    async def _system_one(self, request: web.BaseRequest) -> web.Response:
        with self.load.admit() as hold:
            state, questions = read_request(await read_json(request, hold))
            if request.headers.get("User-Agent") == "jevjudge" and (problem := await self.loops.on_request()):
                _log.error("A request was refused: %s", problem)
                raise Refusal(404, "loop_detected", problem)
            rulings = await self._service.ask(state, questions)
            for ruling in rulings.by_id.values():
                self._metrics.judged(ruling.route, agreed=ruling.agreed)
            return json_reply(write_reply(self._service.model, questions, rulings))

    async def _judge(self, request: web.BaseRequest) -> web.Response:
        with self.load.admit() as hold:
            body = await read_json(request, hold)
            if isinstance(body, dict) and "rows" not in body:
                body = {"task": body.get("task"), "rows": [body]}
            asked = validated(_Rows, body)
            hold(len(asked.rows) * _BYTES_TO_JUDGE_A_ROW)
            result = await self._service.judge(asked.rows, asked.task)
            for row in result["verdicts"]:
                self._metrics.judged(row["route"], agreed=row["verdict"] == (row["cheap"] or row)["verdict"])
            return json_reply(result)

    async def _models(self, _: web.BaseRequest) -> web.Response:
        listed = {
            "description": "This server's cascade, as is any other name.",
            "release_date": self._started,
        }
        names = dict.fromkeys((self._service.model, "jev-latest"))
        return json_reply({"models": [{"name": name} | listed for name in names]})

    async def _metrics_page(self, _: web.BaseRequest) -> web.Response:
        return web.Response(body=self._metrics.page(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _health(self, _: web.BaseRequest) -> web.Response:
        status, code = ("closing", 503) if self.load.closing else ("ok", 200)
        return json_reply({"status": status, "instance": self.loops.instance}, code)

"""JSON replies, and errors in System One's two shapes."""

from collections.abc import Sequence

import orjson
from aiohttp import web

from jevjudge.api.service import NoAnswer, Why
from jevjudge.core.item import Json

_RETRIED = (408, 429, 503)
_BY_WHY: dict[Why, tuple[int, str]] = {
    "outage": (503, "judge_unavailable"),
    "cap": (402, "billing_error"),
    "setup": (424, "judge_misconfigured"),
    "too long": (400, "max_tokens_exceeded"),
    "invalid": (424, "no_valid_answer"),
}


def json_reply(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=orjson.dumps(body), status=status, content_type="application/json")


class Refusal(Exception):
    """An error reply. System One clients retry 408, 429 and 5xx, and take any other as final."""

    def __init__(self, status: int, error_type: str, message: str) -> None:
        self.status = status
        self.detail: Json = {"error_type": error_type, "message": message}

    @classmethod
    def invalid(cls, place: Sequence[str | int], message: str, kind: str = "value_error") -> Refusal:
        refusal = cls(422, kind, message)
        refusal.detail = [{"loc": ["body", *place], "msg": message, "type": kind}]
        return refusal

    @classmethod
    def for_no_answer(cls, error: NoAnswer) -> Refusal:
        return cls(*_BY_WHY[error.why], str(error))

    def reply(self) -> web.Response:
        response = json_reply({"detail": self.detail}, self.status)
        if self.status in _RETRIED:
            response.headers["Retry-After"] = "1"
        elif self.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

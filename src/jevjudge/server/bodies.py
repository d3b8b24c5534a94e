"""A request's body as checked JSON, within limits on its size, depth and time."""

import asyncio
import codecs
import gzip
import io
import zlib
from compression import zstd
from typing import Any

import orjson
from aiohttp import web
from pydantic import BaseModel, ValidationError

from jevjudge.core.item import Json
from jevjudge.server.load import Hold
from jevjudge.server.replies import Refusal

MOST_BODY_BYTES = 8 * 2**20
MOST_DEPTH = 100
UPLOAD_SECONDS = 60.0

_OPENERS: dict[str, Any] = {"zstd": zstd.open, "gzip": gzip.open}


async def read_json(request: web.BaseRequest, hold: Hold) -> Json:
    if request.content_type != "application/json":
        raise Refusal(415, "unsupported_media_type", "send application/json; this server takes no images")
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding != "identity" and encoding not in _OPENERS:
        raise Refusal(
            415, "unsupported_media_type", "send the body as it is, or compressed with zstd or gzip"
        )
    body = await _receive(request, hold)
    if encoding in _OPENERS:
        try:
            with _OPENERS[encoding](io.BytesIO(body)) as file:
                body = file.read(MOST_BODY_BYTES + 1)
        except OSError, EOFError, zlib.error, zstd.ZstdError:
            raise Refusal.invalid((), f"the body is not valid {encoding}") from None
        _check_size(len(body))
        hold(len(body))
    try:
        value = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise Refusal.invalid((error.pos,), f"not JSON: {error.msg}", "json_invalid") from None
    if body.count(b"[") + body.count(b"{") > MOST_DEPTH and _too_deep(value):
        raise Refusal.invalid((), f"the body is nested more than {MOST_DEPTH} deep")
    return value


def validated[Model: BaseModel](model: type[Model], value: Json) -> Model:
    try:
        return model.model_validate(value, strict=True)
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False, include_context=False)[0]
        message = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise Refusal.invalid(first["loc"], message, first["type"]) from None


async def _receive(request: web.BaseRequest, hold: Hold) -> bytes:
    _check_size(request.content_length or 0)
    body = bytearray()
    try:
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        async with asyncio.timeout(UPLOAD_SECONDS):
            while chunk := await request.content.readany():
                _check_size(len(body) + len(chunk))
                hold(len(chunk))
                body += chunk
    except OSError, web.RequestPayloadError:
        raise Refusal(
            408, "request_timeout", f"the body did not arrive whole in {UPLOAD_SECONDS:g} s"
        ) from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MOST_BODY_BYTES:
        message = f"a body may hold {MOST_BODY_BYTES // 2**20} MiB at most, before and after decompression"
        raise Refusal(413, "request_too_large", message)


def _too_deep(value: Json) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MOST_DEPTH):
        inner = (part for each in level for part in (each.values() if isinstance(each, dict) else each))
        level = [part for part in inner if isinstance(part, dict | list) and part]
    return bool(level)

"""JSON Lines and JSON, read a row at a time."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

import orjson

from jevjudge.core.errors import InputError
from jevjudge.core.item import Json
from jevjudge.inputs.formats.expansion import document_limit
from jevjudge.inputs.values import (
    INT64_END,
    MAX_DEPTH,
    MAX_DOCUMENT_SIZE,
    MAX_EMPTY_ROWS,
    MAX_ROW_SIZE,
    MEGABYTE,
    NOT_UTF8,
    TOO_DEEP,
    TOO_EMPTY,
    TOO_LARGE,
    RowError,
    plain,
)

_SPACE = re.compile(r"[ \t\r\n]*")
_FLAT_TYPES = frozenset({str, int, bool, type(None)})
# Unlike orjson it takes what Python's own writer emits: NaN, half characters, integers of any size.
_LENIENT = json.JSONDecoder(
    strict=False, parse_int=lambda digits: int(digits) if len(digits) < 30 else digits
)


def json_values(stream: IO[bytes], name: str) -> Iterator[tuple[int, Json]]:
    """Each line's value, or each element of an array, with the line on which it starts."""
    head = stream.readline(MEGABYTE)
    opens_object = head.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{")
    if opens_object and not head.endswith(b"\n"):
        head += stream.readline(MAX_ROW_SIZE - MEGABYTE)
    if opens_object and head.rstrip().endswith(b"}"):
        try:
            parse_json(head)
        except RowError:
            pass
        else:
            return _lines(chain([head], iter(partial(stream.readline, MAX_ROW_SIZE + 1), b"")), name)
    chunks = chain([head], iter(partial(stream.read, MEGABYTE), b""))
    return _Scanner(chunks, name).values(document_limit(stream))


def parse_json(data: bytes) -> Json:
    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        return _parse_leniently(data)
    if type(value) is not dict:
        return plain(value)
    if _FLAT_TYPES.issuperset(map(type, value.values())):
        return value
    if any(type(part) is float and abs(part) >= INT64_END for part in value.values()):
        return _parse_leniently(data)
    return plain(value) if data.count(b"[") + data.count(b"{") > MAX_DEPTH else value


def _parse_leniently(data: bytes) -> Json:
    try:
        return plain(_LENIENT.decode(data.decode("utf-8-sig").rstrip()))
    except UnicodeDecodeError:
        raise RowError(NOT_UTF8) from None
    except RecursionError:
        raise RowError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise RowError(f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})") from None


def _lines(lines: Iterator[bytes], name: str) -> Iterator[tuple[int, Json]]:
    number = last_filled = 0
    try:
        for number, line in enumerate(lines, 1):
            if len(line) > MAX_ROW_SIZE:
                raise RowError(TOO_LARGE)
            if not line.isspace():
                last_filled = number
                yield number, parse_json(line)
            elif number - last_filled > MAX_EMPTY_ROWS:
                raise RowError(TOO_EMPTY)
    except RowError as error:
        raise InputError(f"{name}, line {number}: {error}") from None


class _Scanner:
    """Values that span lines, through a window that holds about one of them."""

    def __init__(self, chunks: Iterator[bytes], name: str) -> None:
        self._chunks = codecs.iterdecode(chunks, "utf-8-sig")
        self._name = name
        self._text = ""
        self._at = 0
        self._line = 1

    def values(self, largest_document: int = MAX_DOCUMENT_SIZE) -> Iterator[tuple[int, Json]]:
        try:
            while start := self._peek():
                if start == "[":
                    yield from self._elements()
                else:
                    yield self._value(largest_document)
        except UnicodeDecodeError:
            raise InputError(f"{self._name}: {NOT_UTF8}") from None
        except RowError as error:
            raise InputError(f"{self._name}, line {self._line}: {error}") from None

    def _elements(self) -> Iterator[tuple[int, Json]]:
        self._at += 1
        while (start := self._peek()) != "]":
            if not start:
                raise RowError("not valid JSON (the file ends before its closing bracket)")
            yield self._value(MAX_ROW_SIZE)
            if (after := self._peek()) not in ",]":
                raise RowError("not valid JSON (a comma is missing between two rows)")
            self._at += after == ","
        self._at += 1

    def _value(self, limit: int) -> tuple[int, Json]:
        while True:
            try:
                value, end = _LENIENT.raw_decode(self._text, self._at)
            except RecursionError:
                raise RowError(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                held = len(self._text) - self._at
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if cut_off and held > limit:
                    raise RowError(f"a value is larger than the limit of {limit // MEGABYTE} MB") from None
                if cut_off and self._read(min(2 * held, limit - held)):
                    continue
                line = self._line + error.doc.count("\n", len(error.doc) - held, error.pos)
                place = f" on line {line}" * (line != self._line)
                raise RowError(f"not valid JSON ({error.msg.removesuffix(' starting at')}{place})") from None
            if end - self._at > limit:
                raise RowError(f"a value is larger than the limit of {limit // MEGABYTE} MB")
            numbered = self._line, plain(value)
            self._move_to(end)
            return numbered

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._move_to(_SPACE.match(self._text, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read(0):
                return self._text[self._at : self._at + 1]

    def _move_to(self, position: int) -> None:
        self._line += self._text.count("\n", self._at, position)
        self._at = position

    def _read(self, wanted: int) -> bool:
        parts = [self._text[self._at :]]
        for chunk in self._chunks:
            parts.append(chunk)
            if (wanted := wanted - len(chunk)) <= 0:
                break
        self._text, self._at = "".join(parts), 0
        return len(parts) > 1

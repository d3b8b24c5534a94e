"""How far a compressed file may expand: in bytes, in values, and in what is held in memory at once."""

import gzip
import io
from typing import IO, Any, cast

from jevjudge.core.errors import InputError
from jevjudge.inputs.values import MAX_DOCUMENT_SIZE, MAX_ROW_SIZE, MEGABYTE

FREE_SIZE = 256 * MEGABYTE
MAX_EXPANSION = 300
FREE_VALUES = 2_000_000
MAX_VALUES_PER_BYTE = 10
"""A value of two bytes takes fifty times that in memory, so a limit on bytes alone is not enough."""
MAX_HELD_EXPANSION = 100

_CHECKED_FIRST = 4 * MEGABYTE
"""A file this small is cheap to unpack twice, so it is refused before any row is parsed or stored."""
_SEPARATORS = b",;|\t\n[]{}"


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_SIZE, MAX_EXPANSION * packed):
        raise InputError(
            f"{name}: it unpacks to over {FREE_SIZE // MEGABYTE} MB and over {MAX_EXPANSION} times its size, "
            "which is the limit; if that is meant, store it uncompressed, as JSON Lines or CSV"
        )


def check_values(name: str, packed: int, values: int) -> None:
    if values > max(FREE_VALUES, MAX_VALUES_PER_BYTE * packed):
        raise InputError(
            f"{name}: it unpacks to over {FREE_VALUES:,} values and over {MAX_VALUES_PER_BYTE} for each of its "
            "bytes, which is the limit; if that is meant, store it uncompressed, as JSON Lines or CSV"
        )


def held_limit(packed: int) -> int:
    """The largest part of a compressed file that is read whole."""
    return min(MAX_DOCUMENT_SIZE, max(MAX_ROW_SIZE, MAX_HELD_EXPANSION * packed))


def document_limit(stream: IO[bytes]) -> int:
    source = getattr(stream, "raw", None)
    return held_limit(source.packed) if isinstance(source, Gunzipped) else MAX_DOCUMENT_SIZE


class ValueCounter:
    """Counts the values in JSON or CSV before it is parsed, by the separators outside quoted text."""

    def __init__(self) -> None:
        self.count = 0
        self._in_quotes = False
        self._open_escape = b""

    def add(self, chunk: bytes) -> None:
        unescaped = (self._open_escape + chunk).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._open_escape = b"\\" if unescaped.endswith(b"\\") else b""
        parts = unescaped.split(b'"')
        outside = b"".join(parts[int(self._in_quotes) :: 2])
        self._in_quotes ^= len(parts) % 2 == 0
        # Every line end counts, so that a stray quote in a table cannot hide its rows.
        self.count += len(outside) - len(outside.translate(None, _SEPARATORS))
        self.count += unescaped.count(b"\n") - outside.count(b"\n")


class Gunzipped(io.RawIOBase):
    """A gzip stream's contents, up to the limits."""

    def __init__(self, stream: IO[bytes], name: str, size: int) -> None:
        self._name, self._size = name, size
        if size <= _CHECKED_FIRST and stream.seekable():
            self._start(stream)
            while self.read(MEGABYTE):
                pass
            stream.seek(0)
        self._start(stream)

    def _start(self, stream: IO[bytes]) -> None:
        self._source = _Measured(stream)
        self._contents = gzip.GzipFile(fileobj=cast(IO[bytes], self._source))
        self._values = ValueCounter()

    @property
    def packed(self) -> int:
        """A pipe has no size, so what it has given stands in."""
        return max(self._size, int(self._source.given))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._contents.read(min(len(buffer), MEGABYTE))
        self._values.add(chunk)
        check_expansion(self._name, self.packed, self._contents.tell())
        check_values(self._name, self.packed, self._values.count)
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def readall(self) -> bytes:
        """For a zip or Parquet file inside, which cannot be read as a stream."""
        held = io.BytesIO()
        while chunk := self._contents.read(MEGABYTE):
            held.write(chunk)
            if self._contents.tell() > (limit := held_limit(self.packed)):
                raise InputError(
                    f"{self._name}: the file inside is larger than the limit of {limit // MEGABYTE} MB; gunzip it"
                )
        return held.getvalue()


class _Measured:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.given = 0

    def read(self, size: int) -> bytes:
        chunk = self._stream.read(size)
        self.given += len(chunk)
        return chunk

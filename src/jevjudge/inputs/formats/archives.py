"""Compressed files: gzip, Parquet and Inspect's zipped logs, each within the limit on expansion."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from jevjudge.core.errors import InputError
from jevjudge.inputs.formats.json_text import parse_json
from jevjudge.inputs.values import MAX_DOCUMENT_SIZE, MEGABYTE, Row, RowError

FREE_SIZE = 256 * MEGABYTE
MAX_EXPANSION = 300
MAX_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_SIZE, MAX_EXPANSION * packed):
        raise InputError(
            f"{name}: it unpacks to over {FREE_SIZE // MEGABYTE} MB and over {MAX_EXPANSION} times its size, "
            "which is the limit; if that is meant, store it uncompressed"
        )


class Gunzipped(io.RawIOBase):
    """A gzip stream's contents, up to the limit."""

    def __init__(self, stream: IO[bytes], name: str, size: int) -> None:
        self._contents = gzip.GzipFile(fileobj=stream)
        self._name, self._size = name, size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._contents.readinto(buffer)
        check_expansion(self._name, self._size, self._contents.tell())
        return count


def parquet_rows(stream: IO[bytes], name: str, size: int) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(stream, buffer_size=MEGABYTE, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        check_expansion(name, size, sum(group.total_byte_size for group in groups))
        for batch in table.iter_batches(batch_size=256, use_threads=False):
            yield from batch.to_pylist()
    except pyarrow.ArrowException as error:
        raise InputError(f"{name}: not a readable Parquet file ({error})") from None


def zip_members(stream: IO[bytes], name: str, size: int) -> list[str]:
    with zipfile.ZipFile(stream) as archive:
        check_expansion(name, size, sum(member.file_size for member in archive.infolist()))
        members = archive.namelist()
        for member in members:
            if member.startswith("xl/worksheets/sheet"):
                _check_extent(name, archive.read(member))
    stream.seek(0)
    return members


def _check_extent(name: str, sheet: bytes) -> None:
    """A sheet is read as a full grid, so one stray cell in a far corner would take all memory."""
    columns, last_row = {b"A"}, b"1"
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        last_row = cell[2]
    last_column = max(columns, key=lambda letters: (len(letters), letters))
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(last_column[::-1]))
    if width * int(last_row) > MAX_CELLS:
        raise InputError(
            f"{name}: a sheet reaches {(last_column + last_row).decode()}, past the limit of "
            f"{MAX_CELLS:,} cells; delete the stray cells, or save it as CSV"
        )


def inspect_samples(stream: IO[bytes], name: str) -> Iterator[Row]:
    """The samples of an Inspect `.eval` log, by epoch and id. A sample that was written again counts once."""
    with zipfile.ZipFile(stream) as archive:
        samples = {
            m.filename: m for m in archive.infolist() if m.filename.startswith("samples/") and not m.is_dir()
        }
        for filename in sorted(samples, key=lambda f: (f.rpartition("_epoch_")[2], len(f), f)):
            try:
                if samples[filename].file_size > MAX_DOCUMENT_SIZE:
                    raise RowError(f"larger than the limit of {MAX_DOCUMENT_SIZE // MEGABYTE} MB")
                yield parse_json(archive.read(samples[filename]))
            except RowError as error:
                raise InputError(f"{name}, {filename}: {error}") from None

"""Compressed files: gzip, Parquet and zips, each within the limits on expansion."""

import copy
import io
import zipfile
from collections.abc import Iterator
from typing import IO

from jevjudge.core.errors import InputError
from jevjudge.inputs.formats.expansion import (
    Gunzipped,
    ValueCounter,
    check_expansion,
    check_values,
    held_limit,
)
from jevjudge.inputs.formats.json_text import parse_json
from jevjudge.inputs.formats.parquet import parquet_rows
from jevjudge.inputs.formats.workbook_size import check_workbook
from jevjudge.inputs.values import MEGABYTE, Row, RowError

__all__ = ["Gunzipped", "inspect_samples", "parquet_rows", "zip_members"]

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_PIECE = 4096
"""zipfile unpacks all the Zstandard that it reads, whatever size the member claims."""


def zip_members(stream: IO[bytes], name: str, size: int) -> list[str]:
    """The names in an Inspect log or a workbook, once it is known to be within the limits."""
    with zipfile.ZipFile(stream) as archive:
        check_expansion(name, size, sum(member.file_size for member in archive.infolist()))
        members = archive.namelist()
        if "header.json" in members or "_journal/start.json" in members:
            _check_samples(archive, name, size)
        elif any(member.lower().endswith(("content.xml", "workbook.bin")) for member in members):
            raise InputError(f"{name}: .ods and .xlsb workbooks are not read; save it as .xlsx or CSV")
        else:
            check_workbook(name, size, (_read(archive, member) for member in archive.infolist()))
    stream.seek(0)
    return members


def inspect_samples(stream: IO[bytes], name: str) -> Iterator[Row]:
    """The samples of an Inspect `.eval` log, by epoch and id."""
    with zipfile.ZipFile(stream) as archive:
        samples = _samples(archive)
        for filename in sorted(samples, key=lambda f: (f.rpartition("_epoch_")[2], len(f), f)):
            try:
                yield parse_json(_read(archive, samples[filename]))
            except RowError as error:
                raise InputError(f"{name}, {filename}: {error}") from None


def _samples(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """A sample that was written again counts once."""
    return {m.filename: m for m in archive.infolist() if m.filename.startswith("samples/") and not m.is_dir()}


def _check_samples(archive: zipfile.ZipFile, name: str, size: int) -> None:
    limit, total = held_limit(size), 0
    for filename, member in _samples(archive).items():
        if member.file_size > limit:
            raise InputError(f"{name}, {filename}: larger than the limit of {limit // MEGABYTE} MB")
        values = ValueCounter()
        for piece in _pieces(archive, member):
            values.add(piece)
            check_values(name, size, total + values.count)
        total += values.count


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    contents = io.BytesIO()
    contents.writelines(_pieces(archive, member))
    return contents.getvalue()


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.compress_type not in _METHODS or member.flag_bits & 1:
        raise NotImplementedError("a part of it is encrypted, or packed by an unusual method")
    # Asking for one byte more makes the checksum fail for a member that is larger than it claims.
    longer = copy.copy(member)
    longer.file_size += 1
    with archive.open(longer) as contents:
        while piece := contents.read(_PIECE):
            yield piece
        if contents.tell() > member.file_size:
            raise zipfile.BadZipFile("a part of it is larger than it claims")

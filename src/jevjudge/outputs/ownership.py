"""Replacing only what jevjudge wrote, and only while it is as jevjudge left it.

A hidden list in each folder has a line for every file written there: its digest, then its name. A line is added
before its file moves into place and is never removed, so a killed run, or two at once, leave nothing unlisted.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import xxhash

from jevjudge.core.atomic import draft_of, synced_file
from jevjudge.core.errors import UsageError
from jevjudge.outputs.unlisted import looks_like_output

WRITTEN_LIST = ".jevjudge-written"
_NEW_DIGEST: Any = xxhash.xxh3_128

type FileTest = Callable[[Path], bool]


def is_as_written(path: Path) -> bool:
    return path.is_file() and _line(path, path.name) in _listed(path.parent)


def check_replaceable(path: Path, unlisted: FileTest = looks_like_output) -> None:
    """Refuse a user's file. `unlisted` recognises an output that the folder's list does not name."""
    if objection := _objection(path, unlisted):
        raise UsageError(f"{path} {objection} and would be replaced; move it, or choose another --out")


def remove_output(path: Path) -> None:
    """A user's file of that name stays."""
    if not _objection(path, looks_like_output):
        path.unlink(missing_ok=True)


@contextmanager
def output_path(path: Path, check: Callable[[Path], None] = check_replaceable) -> Iterator[Path]:
    """Where to write what then replaces `path`. It is checked again here, since a run can take hours."""
    with draft_of(path) as draft:
        yield draft
        check(path)
        replaced = [path] if path.exists() and not _is_listed(path) else []
        with (path.parent / WRITTEN_LIST).open("ab") as listed:
            listed.write(b"".join(_line(file, path.name) for file in (*replaced, draft)))
            listed.flush()
            os.fsync(listed.fileno())


@contextmanager
def output_file(path: Path, check: Callable[[Path], None] = check_replaceable) -> Iterator[IO[bytes]]:
    with output_path(path, check) as draft, synced_file(draft) as file:
        yield file


def refuse_link(path: Path) -> None:
    if path.is_symlink():
        raise UsageError(f"{path} is a link, which jevjudge does not write through; move it")


def _objection(path: Path, unlisted: FileTest) -> str | None:
    refuse_link(path.parent / WRITTEN_LIST)
    if path.is_symlink():
        return "is a link"
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return None
    if _is_listed(path):
        return None if is_as_written(path) else "has changed since jevjudge wrote it"
    return None if path.is_file() and unlisted(path) else "is not from a run"


def _is_listed(path: Path) -> bool:
    return os.fsencode(f" {path.name}\n") in _listed(path.parent)


def _listed(folder: Path) -> bytes:
    path = folder / WRITTEN_LIST
    refuse_link(path)
    return path.read_bytes() if path.exists() else b""


def _line(contents: Path, name: str) -> bytes:
    with contents.open("rb") as file:
        return os.fsencode(f"{hashlib.file_digest(file, _NEW_DIGEST).hexdigest()} {name}\n")

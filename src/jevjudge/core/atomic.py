"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path` that nobody can guess. Its file takes `path`'s place only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def synced_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file, which is on the disk once the block finishes."""
    with path.open("xb", buffering=1 << 16) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and move the result into place only if the block finishes."""
    with draft_of(path) as draft, synced_file(draft) as file:
        yield file

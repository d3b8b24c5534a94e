"""Jobs on a ledger that already exists."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from jevjudge.core.errors import UsageError
from jevjudge.engine import upkeep
from jevjudge.engine.ledger import Ledger


def contents(path: Path) -> dict[str, Any]:
    with _existing(path) as ledger:
        return upkeep.contents(ledger)


def prune(path: Path, older_than: float | None, judge: str | None, *, errors: bool, dry_run: bool) -> int:
    with _existing(path) as ledger:
        return upkeep.prune(ledger, older_than=older_than, judge=judge, errors=errors, dry_run=dry_run)


@contextmanager
def _existing(path: Path) -> Iterator[Ledger]:
    if not path.is_file():
        raise UsageError(f"{path}: no ledger is there; name one with --ledger")
    with closing(Ledger(path)) as ledger:
        upkeep.check(ledger)
        yield ledger

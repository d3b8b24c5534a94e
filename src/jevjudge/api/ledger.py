"""What a ledger holds and spent, and pruning it."""

import os
from pathlib import Path
from typing import Any

from jevjudge.core.durations import parse_duration
from jevjudge.core.errors import UsageError
from jevjudge.core.settings import load_settings
from jevjudge.outputs.ledger_tables import ledger_text
from jevjudge.workflows import upkeep

__all__ = ["ledger_contents", "ledger_text", "prune_ledger"]


type _OptionalPath = str | os.PathLike[str] | None


def ledger_contents(ledger: _OptionalPath = None, *, config: _OptionalPath = None) -> dict[str, Any]:
    """Replies, errors and dollars, under `judges` and under `runs`."""
    return upkeep.contents(_ledger_path(ledger, config))


def prune_ledger(
    ledger: _OptionalPath = None,
    *,
    config: _OptionalPath = None,
    older_than: str | None = None,
    judge: str | None = None,
    errors: bool = False,
    dry_run: bool = False,
) -> int:
    """Delete the attempts that meet every condition given, and return their number.

    Args:
        config: A settings file that names the ledger.
        older_than: An age, such as `30d`.
        judge: A judge's name, as `ledger_contents` lists it.
        errors: Only attempts that brought no reply.
        dry_run: Count them and delete nothing.
    """
    if older_than is None and judge is None and not errors:
        raise UsageError("say what to prune: --older-than, --judge or --errors")
    age = None if older_than is None else parse_duration(older_than)
    return upkeep.prune(_ledger_path(ledger, config), age, judge, errors=errors, dry_run=dry_run)


def _ledger_path(ledger: _OptionalPath, config: _OptionalPath) -> Path:
    return load_settings({"ledger": ledger, "config": config}, ["calls"]).ledger

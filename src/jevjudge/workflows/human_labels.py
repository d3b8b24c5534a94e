"""People's labels, matched to a table's units."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from jevjudge.core.errors import InputError
from jevjudge.core.request import TIE
from jevjudge.inputs import Label, read_marked_labels
from jevjudge.routing.columns import NO_VERDICT, UNANSWERED, Ints, Mask
from jevjudge.workflows.label_digest import label_for_text, text_digest
from jevjudge.workflows.table import Table

VERSIONS = ("old", "new")
SKEWED_LABELS = (
    "Labels from a review queue give no accuracy, since the queue holds the hard items. "
    "To measure it, label a random sample or every row."
)
_PAIR_WORDS = {"old": "A", "new": "B", "both": TIE, "neither": TIE}
_INDECISIVE = ("both", "neither", "can't tell", "cant_tell")


def unit_name(table: Table, unit: int, *, with_rubric: bool = False) -> str:
    """The id under which a unit is labelled: the row's, then `:old` or `:new`, then `:RUBRIC`, as needed."""
    name = f"{table.ids[unit // 2]}:{VERSIONS[unit % 2]}" if table.paired else str(table.ids[unit])
    return f"{name}:{table.rubric.name}" if with_rubric else name


@dataclass
class Matched:
    """A labels file against a run's tables, one for each rubric.

    Attributes:
        given: The file as read.
        held: By unit, the labels that hold for the text as it is now.
        columns: Label numbers: UNANSWERED without a label, NO_VERDICT where the person could not decide.
        queued: The units whose label was asked for by one of our queues.
    """

    given: dict[str, Label]
    held: list[dict[int, Label]] = field(default_factory=list)
    columns: list[Ints] = field(default_factory=list)
    queued: list[Mask] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def match_labels(tables: Sequence[Table], labels: Any, *, sided: bool = False) -> Matched:
    """`labels` is what --labels names, or None. With `sided`, rows 2r and 2r + 1 are old's and new's answers."""
    source = str(labels) if isinstance(labels, str | os.PathLike) else "labels"
    matched = Matched({} if labels is None else read_marked_labels(labels))
    given, found, used, turned = matched.given, 0, 0, 0
    for table in tables:
        numbers, held = _numbers(table), dict[int, Label]()
        column, queued = np.full(len(table), UNANSWERED, np.int16), np.zeros(len(table), bool)
        for unit in range(len(table) if given else 0):
            name = unit_name(table, unit, with_rubric=len(tables) > 1)
            if name not in given:
                continue
            found += 1
            if _word(given[name]) not in numbers:
                allowed = ", ".join([*table.labels, *(VERSIONS if table.rubric.is_pairwise else ())])
                raise InputError(
                    f"{source}: id {name!r} has the label {given[name].said!r}; expected one of {allowed}"
                )
            places = (unit, unit ^ 1) if sided or table.paired else (unit,)
            if placed := _place(given[name], table, places):
                at, label = placed
                used += 1
                turned += at != unit or label != given[name]
                if at == unit or at not in held:
                    held[at], column[at], queued[at] = label, numbers[_word(label)], label.queued
        matched.held.append(held)
        matched.columns.append(column)
        matched.queued.append(queued)
    if given and not found:
        raise InputError(
            f"{source}: none of its ids, such as {next(iter(given))!r}, is among the items. "
            "A spreadsheet from review comes back through review --import"
        )
    matched.notes = label_notes(source, unknown=len(given) - found, stale=found - used, turned=turned)
    if labels is not None and not given:
        matched.notes.append(f"{source} holds no labels.")
    return matched


def label_notes(source: str, *, unknown: int = 0, stale: int = 0, turned: int = 0) -> list[str]:
    notes = (
        (unknown, f"{unknown:,} ids in {source} are not among the items."),
        (stale, f"Labels in {source} left out, since the text has changed since they were given: {stale:,}."),
        (turned, f"Labels in {source} turned round, since the answers have changed sides: {turned:,}."),
    )
    return [note for count, note in notes if count]


def unit_digest(table: Table, unit: int) -> str | None:
    return text_digest(table.item(unit).state, table.rubric)


def _place(label: Label, table: Table, units: Sequence[int]) -> tuple[int, Label] | None:
    """The first of these units that has the text labelled, and the label as it reads there."""
    for unit in units:
        if now := label_for_text(label, label.digest and unit_digest(table, unit)):
            return unit, now
    return None


def _numbers(table: Table) -> dict[str, int]:
    numbers = dict.fromkeys(_INDECISIVE, NO_VERDICT)
    if table.rubric.is_pairwise:
        numbers |= {word: table.numbers[label] for word, label in _PAIR_WORDS.items()}
    return numbers | {label.casefold(): number for label, number in table.numbers.items()}


def _word(label: Label) -> str:
    return str(label.said).strip().casefold()

"""The queue as a spreadsheet, as blind as the page, and the answers that come back in it."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from jevjudge.api.review_cards import Card, Choice
from jevjudge.core.atomic import whole_file
from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.text import as_text, spreadsheet_safe
from jevjudge.workflows.review import match_label, read_rows

_LONGEST_CELL = 32_000
_CUT = "\n[Cut here to fit a cell. The review page shows all of it.]"


def write_sheet(path: Path, cards: Callable[[], Iterable[Card]]) -> None:
    if path.suffix.lower() != ".csv":
        raise UsageError(
            f"{path}: the queue goes out as CSV, which any spreadsheet opens; end the name in .csv"
        )
    if path.exists(follow_symlinks=False):
        raise UsageError(f"{path} exists and may hold someone's answers; choose another name")
    shown = dict.fromkeys(name for card in cards() for name in _shown(card))
    with whole_file(path) as raw:
        # The byte-order mark tells Excel that the file is UTF-8.
        text = io.TextIOWrapper(raw, encoding="utf-8-sig", newline="")
        writer = csv.writer(text)
        writer.writerow(map(_cell, ["id", "label", "note", "choices", *shown, "what to decide"]))
        for card in cards():
            cells = _shown(card)
            choices = ", ".join(choice.name for choice in card.choices)
            meanings = "".join(
                f"\n{c.name}: {c.meaning}" for c in card.choices if c.meaning not in ("", c.name)
            )
            row = [card.id, "", "", choices, *(cells.get(name) for name in shown), card.question + meanings]
            writer.writerow(map(_cell, row))
        text.detach()


def read_sheet(source: Any, card_for: Callable[[str], Card | None]) -> Iterator[tuple[Card, Choice, str]]:
    """Each answered row's card, choice and note."""
    seen: dict[str, Choice] = {}
    for where, row in read_rows(source):
        cells = {str(name).strip().casefold(): value for name, value in row.items()}
        if "id" not in cells or "label" not in cells:
            raise InputError(f"{where}: expected the columns id and label, as review --export wrote them")
        card_id, typed = (as_text(cells[name]).strip().lstrip("'") for name in ("id", "label"))
        if not typed:
            continue
        if (card := card_for(card_id.lower())) is None:
            raise InputError(f"{where}: the id {card_id!r} is not in this folder's queue")
        choice = _meant(typed, card)
        if choice is None:
            choices = ", ".join(choice.name for choice in card.choices)
            raise InputError(f"{where}: the label {typed!r} is not one of {choices}")
        if seen.setdefault(card.id, choice) != choice:
            raise InputError(f"{where}: an earlier row gives {card.id} another label; keep one")
        yield card, choice, as_text(cells.get("note")).strip()


def _meant(typed: str, card: Card) -> Choice | None:
    by_name = {choice.name: choice for choice in reversed(card.choices)}
    by_name |= dict.fromkeys(("cant tell", "cannot tell", "can’t tell", "unsure", "?"), card.choices[-1])
    if len(card.replies) > 1:
        by_name |= {str(number): choice for number, choice in enumerate(card.choices[: len(card.replies)], 1)}
    return by_name.get(match_label(typed, by_name) or "")


def _shown(card: Card) -> dict[str, Any]:
    cells = {
        f"the {name}" if name in ("id", "label", "note") else name: v for name, v in card.context.items()
    }
    for number, reply in enumerate(card.replies, 1):
        title = f"reply {number}" if len(card.replies) > 1 else "reply"
        cells |= {title if name == "response" else f"{title}: {name}": value for name, value in reply.items()}
    return cells


def _cell(value: Any) -> str:
    text = as_text(value)
    # A spreadsheet counts UTF-16 units, and splits a longer cell across rows.
    fitted = text.encode("utf-16-le")[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore")
    return spreadsheet_safe(text if fitted == text else fitted + _CUT)

"""One pass over the verdicts: the piles, and which items are the most telling. No text is read."""

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from jevjudge.core.item import Json
from jevjudge.outputs.report.piles import Piles

NO_VERDICT_WORTH = 0.49
"""Places an item with no verdict after the bad news and before the rest."""
_BAD_NEWS_SHARE = 4


def answers(row: Json) -> tuple[Json, ...]:
    """What was judged in a row: both sides of a one-answer comparison, otherwise the row itself."""
    return (row["old"], row["new"]) if "old" in row else (row,)


def clarity(row: Json) -> float:
    """The probability that the judges gave the final verdict, on average. Of two sides, the less clear."""
    if "old" in row:
        return min(clarity(row["old"]), clarity(row["new"]))
    verdict, total, judges = row["verdict"], 0.0, 0
    for said in (row.get("cheap"), row.get("strong")):
        if said and said["verdict"] is not None:
            judges += 1
            total += (said.get("probabilities") or {}).get(verdict, said["verdict"] == verdict)
    return total / judges if judges else 1.0


def worth(row: Json, worths: Mapping[str, float]) -> float:
    """From 0, the worst news, to 1. Where no label is better than another, bad news is missing gold."""
    if (verdict := row["verdict"]) is None:
        return NO_VERDICT_WORTH
    return worths.get(verdict, row.get("gold") in (None, verdict))


@dataclass
class Column:
    """One rubric's rows, in the order of the items."""

    piles: Piles = field(default_factory=Piles)
    lines: array[int] = field(default_factory=lambda: array("q"))
    """Where each is in verdicts.jsonl, from 0."""
    kinds: array[int] = field(default_factory=lambda: array("q"))
    """A hash of the group, verdict and route."""
    worths: array[float] = field(default_factory=lambda: array("f"))
    clarities: array[float] = field(default_factory=lambda: array("f"))

    def turns(self) -> NDArray[np.float64]:
        """When each row gets a place, if the kinds take turns, clearest first, and bad news takes more."""
        order = np.lexsort((-np.asarray(self.clarities), np.asarray(self.kinds)))
        kinds = np.asarray(self.kinds)[order]
        place = np.empty(len(order))
        place[order] = np.arange(len(order)) - np.searchsorted(kinds, kinds) + 1
        return np.where(np.asarray(self.worths) < 0.5, place / _BAD_NEWS_SHARE, place)


def survey(rows: Iterable[Json], worths: Mapping[str, Mapping[str, float]]) -> dict[str, Column]:
    """A column for each rubric. `worths` has each rubric's worth for each of its labels."""
    columns, only = {rubric: Column() for rubric in worths}, next(iter(worths))
    for line, row in enumerate(rows):
        column = columns[rubric := row.get("rubric", only)]
        for answer in answers(row):
            column.piles.add(answer)
        column.lines.append(line)
        column.kinds.append(hash((row.get("group"), row["verdict"], row["route"])))
        column.worths.append(worth(row, worths[rubric]))
        column.clarities.append(clarity(row))
    return columns


def most_telling(columns: Mapping[str, Column], most: int) -> list[int]:
    """Positions of items, so that every group, verdict and route has its clearest before any has many."""
    turns = np.min([column.turns() for column in columns.values()], axis=0)
    return np.argsort(turns, kind="stable")[:most].tolist()

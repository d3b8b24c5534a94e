"""Which side of a pair is old, where each row names the versions that gave its two answers."""

from collections.abc import Iterator

from jevjudge.core.errors import InputError
from jevjudge.core.item import FAILED_CALLS, Json, swap_sides
from jevjudge.inputs.gold import PAIR_LABELS, match_label
from jevjudge.inputs.records import Record, Records
from jevjudge.inputs.values import RowError, as_name, listed, quoted

_MOST_NAMES = 1000


def names_its_sides(records: Records) -> bool:
    return {"variant_a", "variant_b"} <= records.fields_held()


class Orientation:
    """Turns each row so that `old` is on side A. With no names given, it checks that no row needs turning."""

    def __init__(self, records: Records, old: str | None, new: str | None) -> None:
        self._records = records
        self._wanted = None if old is None or new is None else (old, new)
        self._first_rows: tuple[dict[str, int], dict[str, int]] = {}, {}
        """For each side, the row on which each version first stood there."""
        self._turned = self._left_out = 0

    def apply(self, stream: Iterator[Record]) -> Iterator[Record]:
        kept = False
        for record in stream:
            try:
                if self._orient(record):
                    kept = True
                    yield record
            except RowError as error:
                raise self._records.error(record.number, error) from None
        if self._wanted and not kept:
            old, new = map(quoted, self._wanted)
            versions = listed(list(self._first_rows[0] | self._first_rows[1]))
            raise InputError(
                f"{self._records.source.name}: no row sets {old} against {new}. The versions are {versions}"
            )

    def notes(self) -> list[str]:
        if self._wanted is None:
            if [len(names) for names in self._first_rows] != [1, 1]:
                return []
            old, new = (quoted(next(iter(names))) for names in self._first_rows)
            return [f"Old is {old} and new is {new}; --old {new} --new {old} swaps them."]
        notes = []
        if self._turned:
            notes.append(f"Rows turned round, since they gave new's answer first: {self._turned:,}.")
        if self._left_out:
            notes.append(f"Rows left out, since they compare other versions: {self._left_out:,}.")
        return notes

    def _orient(self, record: Record) -> bool:
        """Whether the row belongs in the comparison."""
        first, second = (as_name(record.fields.get(f"variant_{side}"), "the version") for side in "ab")
        if first is None or second is None:
            if self._wanted:
                raise RowError("it does not say which version gave which answer")
            return True
        if first != second:
            self._note_side(first, 0, record.number)
            self._note_side(second, 1, record.number)
        if self._wanted in (None, (first, second)):
            return True
        if self._wanted != (second, first):
            self._left_out += 1
            return False
        _turn_round(record)
        self._turned += 1
        return True

    def _note_side(self, name: str, side: int, number: int) -> None:
        if self._wanted is None and (earlier := self._first_rows[1 - side].get(name)):
            raise RowError(
                f"{quoted(name)} gave the {('first', 'second')[side]} answer here and the other on "
                f"{self._records.source.place(earlier)}, so the columns are not old and new. "
                "Name the two versions with --old NAME --new NAME"
            )
        if len(self._first_rows[side]) < _MOST_NAMES:
            self._first_rows[side].setdefault(name, number)


def _turn_round(record: Record) -> None:
    item = record.item
    if item.judgments:
        raise RowError("a recording cannot be turned round; record it with old's answer first")
    item.state, item.meta = swap_sides(item.state), swap_sides(item.meta)
    if FAILED_CALLS in item.meta:
        item.meta[FAILED_CALLS] = list(swap_sides(dict.fromkeys(item.meta[FAILED_CALLS])))
    item.gold = _other_side(item.gold)
    if "label" in record.fields:
        record.fields["label"] = _other_side(record.fields["label"])


def _other_side(gold: Json) -> Json:
    """`old` and `new` name a version wherever it stands. The other spellings name a side."""
    if not isinstance(gold, str) or gold.strip().casefold() in ("old", "new"):
        return gold
    return {"A": "B", "B": "A"}.get(match_label(gold, PAIR_LABELS) or "", gold)

"""One source as a stream of unchecked items, whatever its layout."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import xxhash

from jevjudge.core.errors import InputError
from jevjudge.core.item import Item, Json
from jevjudge.core.rubric import Rubric
from jevjudge.core.settings import Settings
from jevjudge.inputs.cells import decode_cells
from jevjudge.inputs.chat import FAILED_CALL, Chats, digest
from jevjudge.inputs.columns import Columns, parse_map
from jevjudge.inputs.fields import ItemMaker
from jevjudge.inputs.layouts import LAYOUT_COLUMNS, Layout, recognise
from jevjudge.inputs.names import ANSWER_FIELDS, CHANGES, LEFT_OUT, MIXED_REASONING, PATHS, field_named
from jevjudge.inputs.options import OPTION, add_options, add_to_prompt
from jevjudge.inputs.other_inputs import OTHER_INPUTS
from jevjudge.inputs.paths import find_column
from jevjudge.inputs.sources import Source
from jevjudge.inputs.values import MissingField, NumberedRows, Row, RowError, as_name, listed, quoted
from jevjudge.inputs.wrappers import opened_fields

SAMPLE_ROWS = 100
"""How many rows are looked at to tell what kind of file it is."""
_RARE = frozenset({CHANGES, MIXED_REASONING, "details", "options", OPTION + "A"})
_VARIANTS_SHOWN = 100
_REPLACED_TOO = {"prompt": ("details", OTHER_INPUTS), "samples": ("response",)}
_KEPT_BESIDE_A_LAYOUT = {"category": "group", "model_a": "variant_a", "model_b": "variant_b"} | {
    name: name for name in ("group", "cluster", "gold", "evidence", "reference", "judgments")
}


@dataclass(slots=True)
class Record:
    number: int
    item: Item
    fields: Row
    others: Sequence[Record] = ()
    """In a join, the further samples of the same prompt."""


def id_key(item: Item) -> bytes:
    """Ids match as text, and take the same memory whatever their length."""
    return xxhash.xxh3_128_digest(str(item.id).encode())


def require_id(record: Record) -> None:
    """For a row with no id among rows that have one. DeepEval's `name` and a trace's example may be left out."""
    if record.fields.keys().isdisjoint(("name", "trace_id")):
        raise RowError("it has no id, though the first row has one")


class RowReader:
    """Turns a row into one or more rows under our field names. Its `maker` turns those into items."""

    def __init__(
        self,
        settings: Settings,
        rubrics: list[Rubric] | None,
        needs_text: bool,
        mapped: dict[str, str] | None = None,
    ) -> None:
        named = (name for rubric in rubrics or () for name in rubric.fields + rubric.optional_fields)
        self.columns = Columns(parse_map(settings.map) | (mapped or {}), dict.fromkeys(named))
        self.chats = Chats(settings)
        self.maker = ItemMaker(self.chats, self.columns.extra, needs_text=needs_text)
        self._keeps_thinking = settings.keep_thinking

    def make(self, fields: Row, counts: Counter[str]) -> Item:
        """The row's item. What was changed is added to `counts`."""
        item = self.maker.make(fields)
        if _RARE.isdisjoint(fields):
            return item
        if MIXED_REASONING in fields and not self._keeps_thinking:
            raise RowError(
                "its answer starts with reasoning of several paragraphs, and nothing marks where that ends; "
                f"{fields[MIXED_REASONING]}, or show it to the judges with --keep-thinking"
            )
        counts.update(fields.get(CHANGES, ()))
        if fields.get("details"):
            add_to_prompt(item, fields["details"])
        if add_options(item, fields):
            counts["questions whose options were added to the prompt"] += 1
        return item

    def is_column(self, name: str) -> bool:
        return name in LAYOUT_COLUMNS or name == "state" or self.columns.is_column(name)

    def layout_of(self, row: Row) -> Layout | None:
        """Naming the answers' columns says that the rows are plain, unless they are spans."""
        layout = recognise(row)
        return (
            layout
            if layout and (layout.holds_spans or ANSWER_FIELDS.isdisjoint(self.columns.replaced))
            else None
        )

    def converted(self, row: Row, layout: Layout) -> list[Row]:
        if LEFT_OUT in row:
            return [row]
        try:
            converted = list(layout.convert(row))
        except KeyError as error:
            raise RowError(f"it lacks {error}, which {layout.name} rows have") from None
        except TypeError, ValueError, AttributeError, IndexError:
            raise RowError(f"it is not laid out as {layout.name} rows are") from None
        kept = {field: row[name] for name, field in _KEPT_BESIDE_A_LAYOUT.items() if name in row}
        asked, replaced = self.columns.asked_for(row), self.columns.replaced
        merged = (
            kept | {k: v for k, v in fields.items() if v is not None or k not in kept} for fields in converted
        )
        return [_with_mapped(fields, asked, replaced) for fields in merged]

    def only_fields(self, row: Json) -> Row:
        """The fields of a row that stands alone."""
        if not isinstance(row, dict):
            raise RowError(f"expected named fields, not {quoted(row)}")
        row = _flattened(row)
        if (layout := self.layout_of(row)) is None:
            own = self.columns
            shape = tuple(own.mapped.items()), tuple(own.extra), frozenset(own.replaced), tuple(row)
            fields = _columns_for(*shape).pick(row)
            is_call = not {"input", "inputs"}.isdisjoint(row)
            return (
                opened_fields(fields, self.columns.replaced, is_trace="outputs" in row) if is_call else fields
            )
        found = [
            fields for _, row in layout.prepare(iter([(1, row)])) for fields in self.converted(row, layout)
        ]
        if found and all(LEFT_OUT in fields for fields in found):
            raise RowError(f"{found[0][LEFT_OUT]} cannot be judged")
        found = [fields for fields in found if LEFT_OUT not in fields]
        found = [
            fields | {"response": sample} if "samples" in fields else fields
            for fields in found
            for sample in fields.get("samples") or [None]
        ]
        if len(found) != 1:
            raise RowError(f"it holds {len(found)} items; pass it to grade, in a list")
        return found[0]


@lru_cache(64)
def _columns_for(
    mapped: tuple[tuple[str, str], ...],
    extra: tuple[str, ...],
    replaced: frozenset[str],
    names: tuple[str, ...],
) -> Columns:
    """Learning what the names mean is most of the work for one row, and a caller's rows have few shapes."""
    columns = Columns(dict(mapped), extra)
    columns.replaced = set(replaced)
    columns.learn(list(names))
    return columns


def _with_mapped(fields: Row, asked: Row, replaced: set[str]) -> Row:
    """A layout's fields, with those that `--map` names in their place."""
    if not (asked or replaced):
        return fields
    dropped = replaced | {other for name in asked for other in _REPLACED_TOO.get(name, ())}
    mapped = {name: value for name, value in fields.items() if name not in dropped} | asked
    if fields.get("response") is FAILED_CALL and "response" in asked:
        mapped["response"] = FAILED_CALL
    return mapped


def _flattened(row: Row) -> Row:
    """A row whose fields may sit under `state`."""
    if not isinstance(row.get("state"), dict):
        return row
    return {name: value for name, value in row.items() if name != "state"} | row["state"]


class Records:
    """A source, opened: its first rows are read, and they have told its columns and its layout.

    Attributes:
        name: The source's name, with the variant or column if one was chosen.
        counts: How many rows were changed or left out, by what is to be said of them.
        lists_are_samples: Whether a list of texts in `response` is samples or one answer, once that is known.
    """

    def __init__(self, given: Any, reader: RowReader, role: str, sheet: str | None = None) -> None:
        self.source = Source(given, reader.is_column, role, sheet)
        self.counts = self.source.counts
        self.lists_are_samples: bool | None = None
        self._numbers = array("q")
        self._paths: dict[str, str] = {}
        rows = self.source.rows()
        sample = list(islice(rows, SAMPLE_ROWS))
        if not sample:
            raise InputError(f"{self.source.name}: there are no rows")
        # Only now does the source's name say which sheet was read.
        self.name = self.source.name
        self._rows: NumberedRows = chain(sample, rows)
        self._sample = [_flattened(row) for _, row in sample]
        self.names = list(dict.fromkeys(chain.from_iterable(self._sample)))
        self.read_with(reader)

    def read_with(self, reader: RowReader) -> None:
        self.reader = reader
        reader.columns.keep_usual_names(self.has_column)
        self.layout = next(filter(None, map(reader.layout_of, self._sample)), None)

    def has_column(self, column: str) -> bool:
        return any(find_column(row, column) for row in self._sample)

    def fields_held(self) -> set[str]:
        """The fields that the columns' names, or `--map`, stand for."""
        usual = set(filter(None, map(field_named, self.names)))
        return usual | {field for field, column in self.reader.columns.mapped.items() if column}

    def origins(self) -> dict[str, str]:
        """The layout's name, and the column or path that gave each field of the rows read so far."""
        of_layout = {"layout": self.layout.name} | self._paths if self.layout else {}
        return of_layout | self.reader.columns.origins(self.has_column)

    def position(self, number: int) -> int:
        """Which row has this number, counted from 1. A number may be a line's, and 0 is no row."""
        return bisect_left(self._numbers, number) + 1 if number else 0

    def positions(self, numbers: array[int]) -> array[int]:
        is_numbered_by_row = self._numbers[-1] == len(self._numbers)
        return numbers if is_numbered_by_row else array("q", map(self.position, numbers))

    def describe_columns(self) -> str:
        return f"The columns are {listed(self.names)}"

    def error(self, number: int, error: RowError) -> InputError:
        if not isinstance(error, MissingField):
            return self.source.error(number, error)
        remedy = f"If a column holds it, use --map {error.field}=COLUMN"
        if error.field not in ANSWER_FIELDS:
            remedy += "; if another file does, give that with --prompts"
        return self.source.error(number, f"{error}. {remedy}. {self.describe_columns()}")

    def fields(self) -> NumberedRows:
        """Rows under our field names. Can be read once."""
        rows = self._converted(self.layout) if self.layout else self._picked()
        return ((number, decode_cells(fields)) for number, fields in rows) if self.source.flat else rows

    def _picked(self) -> NumberedRows:
        columns, number = self.reader.columns, 0
        try:
            columns.learn(self.names)
            for number, row in self._rows:
                self._numbers.append(number)
                yield number, columns.pick(_flattened(row) if "state" in row else row)
        except RowError as error:
            raise (
                self.error(number, error) if number else InputError(f"{self.source.name}: {error}")
            ) from None

    def _converted(self, layout: Layout) -> NumberedRows:
        def numbered() -> NumberedRows:
            for number, row in self._rows:
                self._numbers.append(number)
                yield number, row

        usual = layout.origins()
        for number, row in layout.prepare(numbered()):
            try:
                converted = self.reader.converted(_flattened(row), layout)
            except RowError as error:
                raise self.error(number, error) from None
            for fields in converted:
                if LEFT_OUT in fields:
                    self.counts[f"{fields[LEFT_OUT]}, left out"] += 1
                    continue
                for name, path in (usual | fields.pop(PATHS, {})).items():
                    if name not in self._paths and fields.get(name) is not None:
                        self._paths[name] = path
                yield number, fields

    def items(self, rows: NumberedRows) -> Iterator[Record]:
        """At least one record."""
        make, counts, number = self.reader.make, self.counts, 0
        try:
            for number, fields in rows:
                yield Record(number, make(fields, counts), fields)
            self.reader.maker.check_answered()
        except RowError as error:
            raise self.error(number, error) from None
        if not number:
            raise InputError(" ".join([f"{self.source.name}: its rows hold no items.", *self.notes()]))

    def of_variant(self, rows: NumberedRows, wanted: str | None) -> NumberedRows:
        """One variant's rows. With none named, a test's variants are told apart by their ids."""
        if wanted is None:
            return _all_variants(rows) if self.layout else rows
        return self._one_variant(rows, wanted)

    def _one_variant(self, rows: NumberedRows, wanted: str) -> NumberedRows:
        seen: dict[str, bool] = {}
        for number, fields in rows:
            try:
                name = as_name(fields.get("variant"), "the variant")
            except RowError as error:
                raise self.source.error(number, error) from None
            names = fields.get("variant_names", ())
            is_wanted = wanted == name or wanted in names
            if name is not None and (is_wanted or len(seen) < _VARIANTS_SHOWN):
                seen[f"{names[0]}: {name}" if names else name] = is_wanted
            if is_wanted and sum(seen.values()) > 1:
                break
            if is_wanted:
                yield number, fields
        if (matches := sum(seen.values())) != 1:
            problem = "names several variants" if matches else "is neither a column nor a variant"
            choices = f"The variants are {listed(list(seen))}" if seen else self.describe_columns()
            raise InputError(f"{self.source.name}: {quoted(wanted)} {problem}. {choices}")

    def notes(self) -> list[str]:
        counted = (f"{what}: {count:,}" for what, count in self.counts.items())
        of_columns = [f"{self.source.name}: {note}." for note in self.reader.columns.notes]
        of_messages = self.reader.chats.notes(self.origins().get("response", "COLUMN"))
        return of_columns + [f"{self.name}: {note}." for note in (*counted, *of_messages)]


def _all_variants(rows: NumberedRows) -> NumberedRows:
    for number, fields in rows:
        if fields.get("variants", 1) > 1:
            fields["id"] = f"{fields.get('id')}:{digest(fields['variant'])[1:7]}"
        yield number, fields

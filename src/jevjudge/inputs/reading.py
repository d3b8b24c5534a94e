"""One source, or one row, as checked items."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

from jevjudge.core.dataset import Dataset
from jevjudge.core.errors import InputError
from jevjudge.core.item import ANSWERS, CONVERSATION, SAME_QUESTION, SIDES, Item, State
from jevjudge.core.rubric import Rubric
from jevjudge.core.settings import Settings
from jevjudge.core.spool import Spool
from jevjudge.inputs.chat import digest, question_of
from jevjudge.inputs.checks import Checker, infer_rubric, stated_rubric
from jevjudge.inputs.fields import NO_ID
from jevjudge.inputs.opening import Opener
from jevjudge.inputs.options import first_position, name_reference
from jevjudge.inputs.other_inputs import OTHER_INPUTS, doubtful_keys, settings_among, with_details
from jevjudge.inputs.records import Record, Records, RowReader, id_key, require_id
from jevjudge.inputs.samples import duplicate_remedy, name_sample
from jevjudge.inputs.sources import Source
from jevjudge.inputs.values import Row, RowError, plain, quoted


def read_rows(source: Any) -> Iterator[tuple[str, Row]]:
    """Rows of any format as they stand, each with its place, such as `a.csv, line 3`."""
    opened = Source(source, RowReader(Settings(), None, needs_text=True).is_column)
    return ((opened.where(number), row) for number, row in opened.rows())


_NOT_THE_QUESTION = ("prompt", "response", "system", "reference", CONVERSATION, "tools")
_ONLY_ASKED = frozenset({"prompt", *ANSWERS})


def item_from(
    row: Mapping[str, Any], settings: Settings, rubrics: list[Rubric] | None, *, needs_text: bool = True
) -> Item:
    """One row as a checked item."""
    reader = RowReader(settings, rubrics, needs_text)
    reader.columns.keep_usual_names(row.__contains__)
    try:
        fields = reader.only_fields(plain(row))
        if OTHER_INPUTS in fields:
            fields = with_details(fields, settings_among(doubtful_keys(fields)))
        if (start := first_position([fields])) is not None:
            name_reference(fields, start)
        item = reader.make(fields, Counter())
        reader.maker.check_answered()
        checker = Checker(rubrics or [infer_rubric(item, fields, list(row))], needs_text=needs_text)
        checker.check_fields(item.state)
        if checker.lacks_evidence:
            raise checker.lacks_evidence[1]
        checker.check_gold(item, fields)
        checker.letter_gold(item)
    except RowError as error:
        raise InputError(f"the item: {error}") from None
    if item.id == NO_ID:
        _name_by_content(item)
    cluster_by_question(item)
    return item


def read_items(
    source: Any, settings: Settings, rubrics: list[Rubric] | None, *, needs_text: bool = True
) -> Dataset:
    """A source's rows, checked for the rubrics. With none given, the rows say which built-in is meant."""
    opener = Opener(settings, rubrics, needs_text)
    records = opener.open(source, "data")

    def checker_for(first: Record) -> Checker:
        return Checker(
            rubrics or [infer_rubric(first.item, first.fields, records.names)], needs_text=needs_text
        )

    return checked_dataset(opener, records, opener.stream(records), checker_for)


def checked_dataset(
    opener: Opener, records: Records, stream: Iterator[Record], checker_for: Callable[[Record], Checker]
) -> Dataset:
    """Check and spool a source whose every row is a whole item."""
    opener.check_map()
    record = first = next(stream)
    items, ids = Spool(), _Ids(records.source, expected=first.item.id != NO_ID)
    numbers = array("q")
    try:
        checker = checker_for(first)
        for record in chain([first], stream):
            if not opener.rubrics and record.fields.get("task") != first.fields.get("task"):
                _check_task(record, checker.rubrics[0])
            checker.check_fields(record.item.state, record.number)
            checker.check_gold(record.item, record.fields)
            ids.enter(record)
            cluster_by_question(record.item)
            items.append(record.item)
            numbers.append(record.number)
    except RowError as error:
        raise records.error(record.number, error) from None
    if checker.lacks_evidence:
        raise records.error(*checker.lacks_evidence)
    try:
        items = checker.with_lettered_gold(items)
    except RowError as error:
        raise InputError(f"{records.source.name}: {error}") from None
    notes = opener.notes(*checker.notes())
    return Dataset(
        items, checker.rubrics, [records.name], notes, opener.columns(), records.positions(numbers)
    )


class _Ids:
    """Refuses a repeated id, and names the items that have none."""

    def __init__(self, source: Source, *, expected: bool) -> None:
        self._source, self._expected = source, expected
        self._numbers: dict[bytes, int] = {}
        self._repeats: Counter[str | int] = Counter()

    def enter(self, record: Record) -> None:
        item = record.item
        if "repeat" in record.fields:
            name_sample(record)
        if item.id == NO_ID:
            if self._expected:
                require_id(record)
            _name_by_content(item)
            if id_key(item) in self._numbers:
                self._repeats[item.id] += 1
                item.id = f"{item.id}:{self._repeats[item.id] + 1}"
        if (key := id_key(item)) in self._numbers:
            earlier = self._source.place(self._numbers[key])
            raise RowError(f"duplicate id {quoted(item.id)}, also on {earlier}{duplicate_remedy(record)}")
        self._numbers[key] = record.number


def _name_by_content(item: Item) -> None:
    """An id that stays when rows or sides change places."""
    state = item.state
    parts = (digest([name[:-2] if name.endswith(SIDES) else name, value]) for name, value in state.items())
    item.id = digest(sorted(parts) or item.judgments)


def cluster_by_question(item: Item) -> None:
    """Rows that ask the same of the same material are not independent. A recording says so itself."""
    if item.cluster is None and "prompt" in item.state and not item.judgments:
        shared = {} if _ONLY_ASKED.issuperset(item.state) else _material(item.state)
        item.cluster = SAME_QUESTION + digest([question_of(item.state["prompt"]), shared])


def _material(state: State) -> State:
    """What both sides were given besides the question, such as evidence."""
    return {
        name: value
        for name, value in state.items()
        if not name.startswith(_NOT_THE_QUESTION) and not name.endswith(SIDES)
    }


def _check_task(record: Record, rubric: Rubric) -> None:
    if (stated := stated_rubric(record.fields)) and stated.name != rubric.name:
        raise RowError(f"its task is {stated.name}, but the first row's is {rubric.name}; split the file")

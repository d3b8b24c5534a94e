"""Old and new, from two sources or from one."""

from array import array
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from jevjudge.core.dataset import Dataset
from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.rubric import Rubric, built_in
from jevjudge.core.settings import Settings
from jevjudge.core.spool import Spool
from jevjudge.inputs.checks import Checker, stated_rubric
from jevjudge.inputs.joining import Join
from jevjudge.inputs.layouts.promptfoo import PROMPTFOO
from jevjudge.inputs.names import field_named
from jevjudge.inputs.opening import Opener
from jevjudge.inputs.orientation import Orientation, names_its_sides
from jevjudge.inputs.pairing import set_aside_if_old_failed
from jevjudge.inputs.reading import checked_dataset, cluster_by_question
from jevjudge.inputs.records import Record, Records
from jevjudge.inputs.values import MissingField, RowError, quoted


class _Version(NamedTuple):
    records: Records
    stream: Iterator[Record]


def read_comparison(
    old: Any, new: Any, settings: Settings, rubrics: list[Rubric] | None, *, needs_text: bool = True
) -> Dataset:
    """Pairs of `response_a` (old) and `response_b` (new), from two sources or, with `new` None, from one."""
    opener = Opener(settings, rubrics, needs_text)
    if new is not None:
        return _joined(
            opener, _version(opener, old, "old", settings.old), _version(opener, new, "new", settings.new)
        )
    if (settings.old is None) != (settings.new is None):
        raise UsageError("with one file, give both --old and --new")
    source = list(old) if isinstance(old, Iterator) else old
    records = opener.open(source, "data")
    if settings.old is None or settings.new is None:
        return (
            _two_variants(opener, source, records) if records.layout is PROMPTFOO else _pairs(opener, records)
        )
    if records.has_column(settings.old) and records.has_column(settings.new):
        if field_named(settings.old) in ("variant_a", "variant_b") and "response_a" in records.fields_held():
            raise UsageError(
                f"the column {quoted(settings.old)} holds names, not answers; give --old and --new two of those names"
            )
        records.read_with(opener.reader(response_a=settings.old, response_b=settings.new, response=""))
        return _pairs(opener, records)
    if names_its_sides(records):
        return _pairs(opener, records, settings.old, settings.new)
    return _joined(opener, *(_version(opener, source, "data", name) for name in (settings.old, settings.new)))


def _checker(opener: Opener, first: Record, *, joined: bool) -> Checker:
    """Gold in a file of pairs is about the pair, and in one version's file about that answer."""
    recorded = stated_rubric(first.fields) if first.item.judgments else None
    rubrics = opener.rubrics or [recorded or built_in("pairwise")]
    if any(rubric.is_best_of for rubric in rubrics):
        raise UsageError("a comparison has two versions, so best-of does not apply; use grade")
    gold_applies = any(rubric.is_pairwise != joined for rubric in rubrics)
    return Checker(rubrics, needs_text=opener.needs_text, both_sides=True, gold_applies=gold_applies)


def _pairs(opener: Opener, records: Records, old: str | None = None, new: str | None = None) -> Dataset:
    """`old` and `new` are among the versions that the rows name."""

    def checker_for(first: Record) -> Checker:
        if "response_b" not in first.item.state and not first.item.state.keys().isdisjoint(
            ("response", "responses")
        ):
            raise RowError(
                "it holds no pair; give two files, or name two columns or variants with --old and --new. "
                + records.describe_columns()
            )
        if opener.settings.gate and "rejected" in first.fields:
            raise RowError("chosen and rejected do not say which answer is old, so no gate can be decided")
        return _checker(opener, first, joined=False)

    def pairs() -> Iterator[Record]:
        for record in stream:
            set_aside_if_old_failed(record.item)
            yield record

    orientation = Orientation(records, old, new)
    stream = opener.stream(records)
    if names_its_sides(records):
        stream = orientation.apply(stream)
    dataset = checked_dataset(opener, records, pairs(), checker_for)
    if opener.settings.old == old:
        dataset.notes[:0] = orientation.notes()
    return dataset


def _version(opener: Opener, source: Any, role: str, name: str | None) -> _Version:
    """One version's answers: a whole source, or the column or variant that is named."""
    records = opener.open(source, role)
    if name is not None:
        records.name = f"{records.source.name} ({name})"
    if name is not None and records.has_column(name):
        records.read_with(opener.reader(response=name))
        name = None
    return _Version(records, opener.stream(records, name))


def _two_variants(opener: Opener, source: Any, records: Records) -> Dataset:
    """A promptfoo file of exactly two variants: the first in its config is old."""
    variants = {fields["variant_names"][0]: quoted(fields["variant"]) for _, fields in records.fields()}
    if len(variants) != 2:
        choices = "; ".join(f"{position} is {name}" for position, name in variants.items())
        remedy = "choose two with --old and --new" if len(variants) > 2 else "give a second file"
        raise InputError(f"{records.source.name}: a comparison needs two variants; {remedy}. Here {choices}")
    dataset = _joined(opener, *(_version(opener, source, "data", position) for position in "01"))
    dataset.notes.insert(0, f"Old is {variants['0']} and new is {variants['1']}; --old 1 --new 0 swaps them.")
    return dataset


def _joined(opener: Opener, *versions: _Version) -> Dataset:
    opener.check_map()
    old, new = versions
    first = next(old.stream)
    checker = _checker(opener, first, joined=True)
    olds = _answers(old.records, chain([first], old.stream), checker, opener.needs_text)
    news = _answers(new.records, new.stream, checker, opener.needs_text)
    is_pairwise = all(rubric.is_pairwise for rubric in checker.rubrics)
    join, items = Join(old.records, new.records, opener.settings.missing), Spool()
    old_numbers, new_numbers = array("q"), array("q")
    for item, old_number, new_number in join.pairs(olds, news):
        try:
            checker.check_fields(item.state)
        except MissingField as error:
            if error.side == "_b" or not old_number:
                raise new.records.error(new_number, error) from None
            raise old.records.error(old_number, error) from None
        if is_pairwise and item.gold is None:
            item.gold = item.meta.get("gold_b")
        set_aside_if_old_failed(item)
        cluster_by_question(item)
        items.append(item)
        old_numbers.append(old_number)
        new_numbers.append(new_number)
    notes = opener.notes(*join.notes(), *checker.notes())
    rows = old.records.positions(old_numbers), new.records.positions(new_numbers)
    return Dataset(
        items, checker.rubrics, [old.records.name, new.records.name], notes, opener.columns(), *rows
    )


def _answers(
    records: Records, stream: Iterator[Record], checker: Checker, needs_text: bool
) -> Iterator[Record]:
    for record in stream:
        try:
            if needs_text and "response" not in record.item.state:
                raise MissingField("response")
            checker.check_gold(record.item, record.fields)
        except RowError as error:
            raise records.error(record.number, error) from None
        yield record

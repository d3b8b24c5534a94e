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
from jevjudge.inputs.joining import IdsDoNotMatch, Join, NeedsGathering
from jevjudge.inputs.layouts.promptfoo import PROMPTFOO
from jevjudge.inputs.names import field_named
from jevjudge.inputs.opening import Opener
from jevjudge.inputs.orientation import Orientation, names_its_sides
from jevjudge.inputs.pairing import set_aside_if_old_failed
from jevjudge.inputs.reading import checked_dataset, cluster_by_question
from jevjudge.inputs.records import Record, Records
from jevjudge.inputs.values import MissingField, RowError, quoted


class _Version(NamedTuple):
    """A whole source, or the sheet, column or variant of it that is named."""

    source: Any
    role: str
    name: str | None


def read_comparison(
    old: Any, new: Any, settings: Settings, rubrics: list[Rubric] | None, *, needs_text: bool = True
) -> Dataset:
    """Pairs of `response_a` (old) and `response_b` (new), from two sources or, with `new` None, from one."""
    opener = Opener(settings, rubrics, needs_text)
    if new is not None:
        return _joined(opener, _Version(old, "old", settings.old), _Version(new, "new", settings.new))
    if (settings.old is None) != (settings.new is None):
        raise UsageError("with one file, give both --old and --new")
    source = list(old) if isinstance(old, Iterator) else old
    records = opener.open(source, "data", settings.old)
    if settings.old is None or settings.new is None:
        return (
            _two_variants(opener, source, records) if records.layout is PROMPTFOO else _pairs(opener, records)
        )
    versions = _Version(source, "data", settings.old), _Version(source, "data", settings.new)
    if records.source.has_sheets:
        return _joined(opener, *versions)
    if records.has_column(settings.old) and records.has_column(settings.new):
        if field_named(settings.old) in ("variant_a", "variant_b") and "response_a" in records.fields_held():
            raise UsageError(
                f"the column {quoted(settings.old)} holds names, not answers; give --old and --new two of those names"
            )
        records.read_with(opener.reader(response_a=settings.old, response_b=settings.new, response=""))
        return _pairs(opener, records)
    if names_its_sides(records):
        return _pairs(opener, records, settings.old, settings.new)
    return _joined(opener, *versions)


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


def _open(opener: Opener, version: _Version) -> tuple[Records, Iterator[Record]]:
    records = opener.open(version.source, version.role, version.name)
    name = None if records.source.has_sheets else version.name
    if name is not None:
        records.name = f"{records.source.name} ({name})"
    if name is not None and records.has_column(name):
        records.read_with(opener.reader(response=name))
        name = None
    return records, opener.stream(records, name, joined=True)


def _two_variants(opener: Opener, source: Any, records: Records) -> Dataset:
    """A promptfoo file of exactly two variants: the first in its config is old."""
    variants = {fields["variant_names"][0]: quoted(fields["variant"]) for _, fields in records.fields()}
    if len(variants) != 2:
        choices = "; ".join(f"{position} is {name}" for position, name in variants.items())
        remedy = "choose two with --old and --new" if len(variants) > 2 else "give a second file"
        raise InputError(f"{records.source.name}: a comparison needs two variants; {remedy}. Here {choices}")
    dataset = _joined(opener, *(_Version(source, "data", position) for position in "01"))
    dataset.notes.insert(0, f"Old is {variants['0']} and new is {variants['1']}; --old 1 --new 0 swaps them.")
    return dataset


def _joined(opener: Opener, *versions: _Version, by_prompt: bool = False, gather: bool = False) -> Dataset:
    """Most files are joined in one pass. Some show on the way that they must be read again, another way."""
    opener.start_again()
    (old, olds), (new, news) = (_open(opener, version) for version in versions)
    join = Join(old, new, opener.settings.missing, by_prompt=by_prompt, gather=gather)
    try:
        return _checked_pairs(opener, join, olds, news)
    except NeedsGathering:
        if not join.can_start_again:
            raise
    except IdsDoNotMatch as mismatch:
        if not join.can_start_again:
            raise
        return _joined_on_the_prompt(opener, versions, mismatch)
    return _joined(opener, *versions, by_prompt=by_prompt, gather=True)


def _joined_on_the_prompt(opener: Opener, versions: tuple[_Version, ...], mismatch: IdsDoNotMatch) -> Dataset:
    try:
        dataset = _joined(opener, *versions, by_prompt=True)
    except InputError:
        raise mismatch from None
    paired = {item.id for item in dataset.items if "missing" not in item.meta}
    # A question that is nowhere in the other file was edited, not moved.
    if 2 * len(paired) < len(dataset.items) or (mismatch.moved and paired.isdisjoint(mismatch.moved)):
        raise mismatch from None
    reason = "are only positions" if mismatch.moved else "differ between old and new"
    dataset.notes.insert(0, f"The ids {reason}, so the rows are joined on the prompt.")
    return dataset


def _checked_pairs(opener: Opener, join: Join, olds: Iterator[Record], news: Iterator[Record]) -> Dataset:
    opener.check_map()
    old, new = join.sides
    first = next(olds)
    checker = _checker(opener, first, joined=True)
    olds = _answers(old, chain([first], olds), checker, opener.needs_text)
    news = _answers(new, news, checker, opener.needs_text)
    is_pairwise = all(rubric.is_pairwise for rubric in checker.rubrics)
    items, old_numbers, new_numbers = Spool(), array("q"), array("q")

    def located(position: int, error: MissingField) -> InputError:
        if error.side == "_b" or not old_numbers[position]:
            return new.error(new_numbers[position], error)
        return old.error(old_numbers[position], error)

    for position, (item, old_number, new_number) in enumerate(join.pairs(olds, news)):
        old_numbers.append(old_number)
        new_numbers.append(new_number)
        try:
            checker.check_fields(item.state, position)
        except MissingField as error:
            raise located(position, error) from None
        if is_pairwise and item.gold is None:
            item.gold = item.meta.get("gold_b")
        cluster_by_question(item)
        items.append(item)
    if checker.lacks_evidence:
        raise located(*checker.lacks_evidence)
    if {old.lists_are_samples, new.lists_are_samples} == {True, False}:
        raise InputError(
            f"{old.name} and {new.name} hold lists of texts, which look like samples in one and like one answer "
            "in the other. For samples use --map samples=COLUMN, and for one answer --map samples="
        )
    notes = opener.notes(*join.notes(), *checker.notes())
    rows = old.positions(old_numbers), new.positions(new_numbers)
    return Dataset(items, checker.rubrics, [old.name, new.name], notes, opener.columns(), *rows)


def _answers(
    records: Records, stream: Iterator[Record], checker: Checker, needs_text: bool
) -> Iterator[Record]:
    for record in stream:
        try:
            if needs_text and "response" not in record.item.state:
                raise MissingField("response")
            if record.item.gold is not None or "label" in record.fields:
                checker.check_gold(record.item, record.fields)
        except RowError as error:
            raise records.error(record.number, error) from None
        yield record

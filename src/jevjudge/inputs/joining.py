"""Two versions' rows, matched by id or by question and never by position."""

import re
from array import array
from collections.abc import Iterator
from itertools import chain

from jevjudge.core.errors import InputError
from jevjudge.core.item import Item
from jevjudge.inputs.chat import digest
from jevjudge.inputs.fields import NO_ID
from jevjudge.inputs.options import tell_letters_apart
from jevjudge.inputs.pairing import asked_in, pair, without_new, without_old
from jevjudge.inputs.questions import difference
from jevjudge.inputs.records import Record, Records, id_key, require_id
from jevjudge.inputs.repeats import Shelf, gathered, matched
from jevjudge.inputs.samples import duplicate_remedy, sample_id
from jevjudge.inputs.values import RowError, listed, quoted

_IDS_SHOWN = 5
_OLD, _NEW = 0, 1
_RESPELLING = re.compile(r"^0+(?=\d)|(?<=\d)\.0+$")
_LAST_NUMBER = re.compile(r"(?<!\d)\d{1,9}\Z")


class NeedsGathering(InputError):
    """A prompt came again after it was paired. The message is for sources that cannot be read twice."""


class IdsDoNotMatch(InputError):
    """The ids are no key to these files, but the prompts may be.

    Attributes:
        moved: Where ids that are positions had two questions: what a join on the prompt would name those.
    """

    def __init__(self, message: str, moved: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.moved = moved


class Join:
    """Yields pairs in old's order, then what only new has.

    Both sources are read once. New's rows wait on disk only while they are ahead of old's, so files in
    the same order are never copied, unless the samples of each prompt must be gathered first.
    """

    def __init__(self, old: Records, new: Records, missing: str, *, by_prompt: bool, gather: bool) -> None:
        self.sides = old, new
        self.can_start_again = all(side.source.can_be_read_again() for side in self.sides)
        self._missing = missing
        self._slots: dict[bytes, int] = {}
        self._numbers = array("q"), array("q")
        self._waiting_at = array("q")
        self._waiting = Shelf()
        self._by_id, self._gather = not by_prompt, gather
        self._lacking = [0, 0]
        self._lacking_ids: tuple[list[str], list[str]] = [], []
        self._uneven = self._reordered = 0

    def pairs(self, olds: Iterator[Record], news: Iterator[Record]) -> Iterator[tuple[Item, int, int]]:
        """Each pair, with its numbers in old and in new (0 where it is missing)."""
        firsts = next(olds), next(news)
        self._by_id &= all(first.item.id != NO_ID for first in firsts)
        olds, news = chain(firsts[:1], olds), chain(firsts[1:], news)
        self._gather |= any("repeat" in first.fields for first in firsts)
        self._gather |= not (self._by_id or self.can_start_again)
        if self._gather:
            olds, news = self._gathered(olds, _OLD), self._gathered(news, _NEW)
        is_shared = False
        for old in olds:
            slot = self._enter(old, _OLD)
            if new := self._take(slot) if self._numbers[_NEW][slot] else self._read_until(slot, news):
                is_shared = True
                if old.others or new.others:
                    yield from self._sample_pairs(old, new)
                else:
                    yield self._pair(old, new), old.number, new.number
            elif self._count_lacking(_NEW, old):
                yield from ((without_new(sample.item), sample.number, 0) for sample in _samples(old))
        self._read_until(-1, news)
        if not is_shared:
            raise self._nothing_shared(firsts)
        for slot, number in enumerate(self._numbers[_OLD]):
            if not number and self._count_lacking(_OLD, unmatched := self._take(slot)):
                yield from ((without_old(sample.item), 0, sample.number) for sample in _samples(unmatched))
        self._refuse_respelled_ids()
        if self._missing == "stop" and any(self._lacking):
            raise InputError(
                " ".join([*self._missing_notes(), "--missing count or skip goes on without them."])
            )

    def _gathered(self, stream: Iterator[Record], side: int) -> Iterator[Record]:
        records = self.sides[side]

        def named() -> Iterator[Record]:
            for record in stream:
                if not self._by_id or record.item.id == NO_ID:
                    self._name_by_question(record, records)
                yield record

        def refuse(record: Record, earlier: Record, remark: str) -> InputError:
            place = records.source.place(earlier.number) + remark
            return records.source.error(record.number, self._repeated(record, place))

        return gathered(records, named(), refuse, by_id=self._by_id)

    def _enter(self, record: Record, side: int) -> int:
        item = record.item
        if not self._gather and (not self._by_id or item.id == NO_ID):
            self._name_by_question(record, self.sides[side])
        slot = self._slots.setdefault(id_key(item), len(self._waiting_at))
        if slot == len(self._waiting_at):
            self._waiting_at.append(0)
            self._numbers[_OLD].append(0)
            self._numbers[_NEW].append(0)
        elif earlier := self._numbers[side][slot]:
            source = self.sides[side].source
            error = source.error(record.number, self._repeated(record, source.place(earlier)))
            raise error if self._by_id and "repeat" not in record.fields else NeedsGathering(str(error))
        self._numbers[side][slot] = record.number
        return slot

    def _name_by_question(self, record: Record, records: Records) -> None:
        try:
            if self._by_id:
                require_id(record)
            if (asked := asked_in(record.item, record.fields.get("question"))) is None:
                raise RowError(
                    "it has no prompt, and not both files have ids, so it cannot be joined; name either with "
                    f"--map id=COLUMN or --map prompt=COLUMN. {records.describe_columns()}"
                )
        except RowError as error:
            raise records.error(record.number, error) from None
        record.item.id = digest(asked)

    def _repeated(self, record: Record, earlier: str) -> str:
        if self._by_id:
            return f"duplicate id {quoted(record.item.id)}, also on {earlier}{duplicate_remedy(record)}"
        return (
            f"duplicate prompt {quoted(self._name(record))}, also on {earlier}; give both files an id column"
        )

    def _name(self, record: Record) -> str:
        if self._by_id and "variants" not in record.fields:
            return str(record.item.id)
        return str(asked_in(record.item, record.fields.get("question")))

    def _read_until(self, wanted: int, news: Iterator[Record]) -> Record | None:
        for new in news:
            if (slot := self._enter(new, _NEW)) == wanted:
                return new
            self._waiting_at[slot] = self._waiting.put(new)
        return None

    def _take(self, slot: int) -> Record:
        return self._waiting.take(self._waiting_at[slot], self._numbers[_NEW][slot])

    def _sample_pairs(self, olds: Record, news: Record) -> Iterator[tuple[Item, int, int]]:
        self._uneven += len(olds.others) != len(news.others)
        prompt_id = olds.item.id
        for old, new, repeat in matched(olds, news):
            item = self._pair(old, new)
            item.id, item.cluster = sample_id(prompt_id, repeat), item.cluster or str(prompt_id)
            yield item, old.number, new.number

    def _pair(self, old: Record, new: Record) -> Item:
        if old.item.state.get("prompt") != new.item.state.get("prompt"):
            self._check_question(old, new)
            self._reordered += tell_letters_apart((old.item, old.fields), (new.item, new.fields))
        return pair(old.item, new.item, old.fields.get("question"))

    def _check_question(self, old: Record, new: Record) -> None:
        there, here = (asked_in(record.item, record.fields.get("question")) for record in (old, new))
        # A promptfoo test's id is a hash of what it asks.
        if here == there or here is None or there is None or "variants" in old.fields.keys() & new.fields:
            return
        where = self.sides[_OLD].source.where(old.number)
        cause = f"the id {quoted(new.item.id)} has different questions: {difference(here, there, where)}"
        error = self.sides[_NEW].source.error(new.number, cause)
        if self._is_position(old, _OLD) and self._is_position(new, _NEW):
            remedy = "If the ids are only row numbers, --map id= joins on the prompt"
            raise IdsDoNotMatch(f"{error}. {remedy}", moved=(digest(there), digest(here)))
        raise error

    def _is_position(self, record: Record, side: int) -> bool:
        number = _LAST_NUMBER.search(str(record.item.id))
        return number is not None and self.sides[side].position(record.number) - int(number[0]) in (0, 1)

    def _count_lacking(self, side: int, record: Record) -> bool:
        self._lacking[side] += 1
        if self._lacking[side] <= _IDS_SHOWN + 1:
            self._lacking_ids[side].append(self._name(record))
        return self._missing == "count"

    def _refuse_respelled_ids(self) -> None:
        """Ids that a spreadsheet turned from 6 into 6.0 would otherwise count as answers missing from both."""
        plain = {_RESPELLING.sub("", name).casefold(): name for name in self._lacking_ids[_OLD]}
        for name in self._lacking_ids[_NEW] if self._by_id and self._missing == "count" else ():
            if other := plain.get(_RESPELLING.sub("", name).casefold()):
                old, new = (side.source.name for side in self.sides)
                raise InputError(
                    f"{old} has the id {quoted(name)} and {new} has {quoted(other)}. Ids must match as text; "
                    "make them alike, or join on the prompt with --map id="
                )

    def _nothing_shared(self, firsts: tuple[Record, Record]) -> InputError:
        old, new = (side.source.name for side in self.sides)
        key, remedy = ("id", " To join on the prompt, use --map id=") if self._by_id else ("prompt", "")
        if variants := max(first.fields.get("variants", 0) for first in firsts):
            key, remedy = "test", " Choose a variant of each with --old and --new." * (variants > 1)
        starts = " and ".join(quoted(self._name(first)) for first in firsts)
        kind = IdsDoNotMatch if key == "id" else InputError
        return kind(f"{old} and {new} share no {key}: they start with {starts}.{remedy}")

    def notes(self) -> list[str]:
        counted = {
            "Prompts with more samples in one version, so that the other's are used more than once": self._uneven,
            "Questions whose options differ in order between old and new": self._reordered,
        }
        return self._missing_notes() + [f"{what}: {count:,}." for what, count in counted.items() if count]

    def _missing_notes(self) -> list[str]:
        outcomes = ("They can have no verdict.", "Each counts as a blank answer from new.")
        if self._missing != "count":
            outcomes = ("They are left out.",) * 2 if self._missing == "skip" else ("", "")
        return [
            f"Missing from {role} ({self.sides[side].source.name}): {count:,} "
            f"{'id' if self._by_id else 'prompt'}{'s' * (count > 1)}, "
            f"{listed(self._lacking_ids[side], _IDS_SHOWN)}. {outcomes[side]}".strip()
            for side, role in ((_NEW, "new"), (_OLD, "old"))
            if (count := self._lacking[side])
        ]


def _samples(record: Record) -> Iterator[Record]:
    """The samples of a prompt that only one version has, each under its own id."""
    prompt_id = record.item.id
    for sample in (record, *record.others):
        if record.others:
            sample.item.id = sample_id(prompt_id, sample.fields.get("repeat", 1))
            sample.item.cluster = sample.item.cluster or str(prompt_id)
        yield sample

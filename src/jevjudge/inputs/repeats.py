"""The samples that one version has of a prompt, gathered and set against the other version's."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from itertools import chain, cycle

from jevjudge.core.errors import InputError
from jevjudge.core.spool import Spool
from jevjudge.inputs.chat import digest
from jevjudge.inputs.records import Record, Records, id_key

_JOIN_FIELDS = frozenset({"question", "variants", "repeat", "listed_options", "name"})
_KEPT = "\0record"
"""Where an item on disk carries what the join still needs of its record."""

type Refusal = Callable[[Record, Record, str], InputError]
"""The error for a record, the earlier one that it repeats, and a remark."""


class Shelf:
    """Records on disk, each with its further samples."""

    def __init__(self) -> None:
        self._spool = Spool()

    def put(self, record: Record) -> int:
        at = len(self._spool)
        if record.others or not _JOIN_FIELDS.isdisjoint(record.fields):
            kept = {name: record.fields[name] for name in _JOIN_FIELDS.intersection(record.fields)}
            record.item.meta[_KEPT] = kept, [other.number for other in record.others]
        self._spool.append(record.item)
        for other in record.others:
            self.put(other)
        return at

    def take(self, at: int, number: int) -> Record:
        item = self._spool[at]
        fields, others = item.meta.pop(_KEPT, None) or ({}, ())
        return Record(
            number, item, fields, others and [self.take(at + n, row) for n, row in enumerate(others, 1)]
        )


def gathered(records: Records, stream: Iterator[Record], refuse: Refusal, *, by_id: bool) -> Iterator[Record]:
    """A record for each id, with the rest as its `others`, in an order that the rows' order does not change."""
    shelf, places = Shelf(), dict[bytes, list[int]]()
    numbers = array("q")
    for record in stream:
        places.setdefault(id_key(record.item), []).append(shelf.put(record))
        numbers.append(record.number)
    copy: InputError | None = None
    differ = False
    for held in places.values():
        samples = [shelf.take(at, numbers[at]) for at in held]
        if len(samples) > 1:
            if not by_id:
                _refuse_other_material(samples, refuse)
            if by_id or any("repeat" in sample.fields for sample in samples):
                _sort_by_index(samples, refuse)
            else:
                if all(sample.item.state == samples[0].item.state for sample in samples):
                    copy = copy or refuse(samples[1], samples[0], ", with the same answer")
                else:
                    differ = True
                _sort_at_random(samples)
            if not by_id and len({sample.number for sample in samples}) > 1:
                records.counts["prompts that are on several rows, read as samples"] += 1
            samples[0].others = samples[1:]
        yield samples[0]
    # Samples may agree by chance. If every repeated prompt's do, rows were copied.
    if copy and not differ:
        raise copy


def _refuse_other_material(samples: list[Record], refuse: Refusal) -> None:
    """The same words asked of two documents are two questions, which only an id can tell apart."""
    first = samples[0].item.state
    for sample in samples[1:]:
        state = sample.item.state
        for name in sorted((first.keys() | state.keys()) - {"prompt", "response"}):
            # A call that failed may have retrieved nothing.
            is_blank = "" in (first.get("response"), state.get("response"))
            is_excused = is_blank and (name in first) != (name in state)
            # The right letter moves when the options are shuffled.
            is_excused |= name == "reference" and "listed_options" in sample.fields
            if first.get(name) != state.get(name) and not is_excused:
                raise refuse(sample, samples[0], f", with different {name}")


def _sort_by_index(samples: list[Record], refuse: Refusal) -> None:
    seen: dict[str, Record] = {}
    for sample in samples:
        if (earlier := seen.setdefault(_index(sample), sample)) is not sample:
            raise refuse(sample, earlier, "")
    samples.sort(key=lambda sample: _index(sample).zfill(20))


def _sort_at_random(samples: list[Record]) -> None:
    """By a hash of the text. Equal answers hash apart, or they would stand together and skew the pairs."""
    seen = Counter[str]()

    def place(sample: Record) -> str:
        text = digest(sample.item.state)
        seen[text] += 1
        return digest([text, seen[text]])

    samples.sort(key=place)
    for count, sample in enumerate(samples, 1):
        sample.fields["repeat"] = count


def _index(sample: Record) -> str:
    return str(sample.fields.get("repeat", 1))


def matched(old: Record, new: Record) -> Iterator[tuple[Record, Record, str | int]]:
    """Old's sample, new's sample and the pair's `repeat`. The side with fewer uses its samples again."""
    olds, news = [old, *old.others], [new, *new.others]
    more, fewer = (olds, news) if len(olds) >= len(news) else (news, olds)
    by_index, wanted = {_index(sample): sample for sample in fewer}, set(map(_index, more))
    spare = chain((sample for sample in fewer if _index(sample) not in wanted), cycle(fewer))
    for sample in more:
        partner = by_index.get(_index(sample)) or next(spare)
        partner = Record(partner.number, deepcopy(partner.item), partner.fields)
        repeat = sample.fields.get("repeat", 1)
        yield (sample, partner, repeat) if more is olds else (partner, sample, repeat)

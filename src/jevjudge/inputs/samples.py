"""Several samples of one prompt, however they are written.

Each becomes a row with the prompt's `id` and its own `repeat`: a count from 1, or the text of its index.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from jevjudge.core.item import Item, Json
from jevjudge.core.spool import Spool
from jevjudge.inputs.fields import NO_ID
from jevjudge.inputs.paths import structure_in
from jevjudge.inputs.records import SAMPLE_ROWS, Record, Records
from jevjudge.inputs.values import NumberedRows, Row, RowError, as_name, dig, quoted

_OTHER_ANSWERS = ("response", "response_a", "chosen")
_SIGNS_OF_A_CHOICE = {
    "choices": (("message", "role"), ("message", "content"), ("finish_reason",)),
    "candidates": (("content", "parts"), ("content", "role")),
}


def duplicate_remedy(record: Record) -> str:
    if record.fields.get("name"):
        return (
            ". The id is the test's name, which several cases can share; to go by the question, use --map id="
        )
    return ". If they are samples of one prompt, name the column that numbers them with --map sample=COLUMN"


def sample_id(prompt_id: str | int, repeat: str | int) -> str | int:
    return prompt_id if repeat == 1 else f"{prompt_id}:{repeat}"


def name_sample(record: Record) -> None:
    """Give a sample or a trace an id of its own, where nothing is joined."""
    if record.item.id == NO_ID:
        record.item.id = as_name(record.fields.get("trace_id"), "the id") or NO_ID
    else:
        record.item.id = sample_id(record.item.id, record.fields["repeat"])


def by_index(records: Records, rows: NumberedRows) -> NumberedRows:
    """Rows that have a sample index. It counts only where an id repeats, which takes a whole pass to learn."""
    spool, ids, prompt_ids = Spool(), Counter[str | None](), Counter[str | None]()
    for number, fields in rows:
        ids[_name(records, number, fields.get("id"))] += 1
        prompt_ids[_name(records, number, fields.get("prompt_id"))] += 1
        spool.append(Item(number, fields))
    # Beside a question_id, a sample_id that repeats is the index.
    is_index = None not in prompt_ids and len(ids) < len(spool)
    for held in spool:
        number, fields = int(held.id), held.state
        if is_index:
            fields |= {"id": fields["prompt_id"], "sample": fields["id"]}
        name, index = _name(records, number, fields.get("id")), fields.get("sample")
        index = None if isinstance(index, list | dict) else _name(records, number, index)
        is_repeated = name is None or is_index or ids[name] > 1
        fields["repeat"] = index if index and is_repeated else fields.get("repeat", 1)
        if index and name and is_repeated:
            records.counts["rows that share an id, read as samples of one prompt"] += 1
            fields["cluster"] = fields.get("cluster") or name
        yield number, fields


def _name(records: Records, number: int, value: Json) -> str | None:
    try:
        return as_name(value, "the id")
    except RowError as error:
        raise records.error(number, error) from None


class Splitter:
    """Makes a row of each answer in a row that holds several."""

    def __init__(self, records: Records, *, takes_candidates: bool) -> None:
        """With `takes_candidates`, the rubric picks the best of `responses`, so those stay together."""
        self._records = records
        self._lists = ("samples",) if takes_candidates else ("samples", "responses")
        if records.reader.columns.mapped.get("samples") == "":
            records.lists_are_samples = False

    def split(self, rows: NumberedRows) -> NumberedRows:
        for number, fields in rows:
            response = fields.get("response")
            if (type(response) is str and response[:1] not in "[{") or "response_a" in fields:
                yield number, fields
            elif self._records.lists_are_samples is None and len(self._texts(response)) > 1:
                ahead = [(number, fields), *islice(rows, SAMPLE_ROWS)]
                self._records.lists_are_samples = self._are_samples(ahead)
                yield from self.split(chain(ahead, rows))
            else:
                yield from ((number, sample) for sample in self._samples_in(fields))

    def _texts(self, response: Json) -> list[Json]:
        held = structure_in(response) if self._records.source.flat else response
        is_texts = isinstance(held, list) and all(text is None or isinstance(text, str) for text in held)
        return held if is_texts else []

    def _are_samples(self, rows: list[tuple[int, Row]]) -> bool:
        """Samples tend to be whole sentences or to repeat each other, and to be as many in each row."""
        if self._records.layout:
            return False
        responses = [fields["response"] for _, fields in rows if fields.get("response") not in (None, "")]
        lists = list(map(self._texts, responses))
        texts = [text.strip() for text in chain.from_iterable(lists) if text]
        are_sentences = 2 * sum(
            text.count(" ") > 1 or text.endswith((".", "!", "?")) for text in texts
        ) > len(texts)
        repeat = any(len(set(held)) < len(held) for held in lists)
        if not (are_sentences or repeat):
            return False
        if all(lists) and (len(set(map(len, lists))) == 1 or (repeat and are_sentences)):
            return True
        column = self._records.origins().get("response", "response")
        raise self._records.source.error(
            rows[0][0],
            f"the list {quoted(lists[0])} could be several samples or one answer. "
            f"For samples use --map samples={column}, and for one answer --map samples=",
        )

    def _samples_in(self, fields: Row) -> Iterator[Row]:
        field, answers = self._answers(fields)
        if not answers:
            yield fields
            return
        shared = {name: value for name, value in fields.items() if name != field}
        if len(answers) == 1:
            yield shared | {"response": answers[0]}
            return
        is_guess = field == "response" and self._texts(fields[field])
        remedy = " (if each list is one answer, use --map samples=)" if is_guess else ""
        self._records.counts[f"rows that hold several samples, each read as an item{remedy}"] += 1
        shared["cluster"] = fields.get("cluster") or fields.get("id")
        outer = fields.get("repeat", 1)
        for count, answer in enumerate(answers, 1):
            yield shared | {"response": answer, "repeat": count if outer == 1 else f"{outer}.{count}"}

    def _answers(self, fields: Row) -> tuple[str, list[Json]]:
        """The field that holds samples, and those samples."""
        if fields.keys().isdisjoint(_OTHER_ANSWERS):
            for field in self._lists:
                if isinstance(held := structure_in(fields.get(field)), list):
                    return field, held or [None]
            is_named = self._records.layout or "samples" in self._records.reader.columns.mapped
            return "samples", [fields["samples"]] if "samples" in fields and is_named else []
        response = fields.get("response")
        if len(texts := self._texts(response)) > 1 and not self._records.lists_are_samples:
            what = "lists of texts read as one answer (if they are samples, use --map samples=COLUMN)"
            if "samples" not in self._records.reader.columns.mapped:
                self._records.counts[what] += 1
            return "response", []
        if texts and self._records.lists_are_samples:
            return "response", texts
        return "response", _choices(response)


def _choices(reply: Json) -> list[Json]:
    """A provider's reply with several choices, as a reply for each."""
    if isinstance(reply, str) and ('"choices"' in reply or '"candidates"' in reply):
        reply = structure_in(reply)
    if isinstance(reply, list) and all(
        dig(choice, "finish_reason") and "index" in choice for choice in reply
    ):
        reply = {"choices": reply}
    for name, signs in _SIGNS_OF_A_CHOICE.items():
        held = dig(reply, name)
        if isinstance(held, list) and len(held) > 1 and any(dig(held, 0, *sign) for sign in signs):
            return [reply | {name: [choice]} for choice in held]
    return []

"""`--prompts`: the questions, where the answers' files lack them."""

from collections.abc import Iterator

from jevjudge.core.item import Item, Json
from jevjudge.core.spool import Spool
from jevjudge.inputs.chat import FAILED_CALL, digest, question_of, user_turns
from jevjudge.inputs.names import ANSWER_FIELDS, CHANGES, spelling
from jevjudge.inputs.other_inputs import OTHER_INPUTS
from jevjudge.inputs.records import Records
from jevjudge.inputs.values import NumberedRows, Row, RowError, as_name, listed, quoted, shared_length

_ASKING = frozenset({"prompt", "input", "messages", "turns", "details", OTHER_INPUTS})
_NOT_SHARED = ANSWER_FIELDS | {
    "id",
    "name",
    "answer",
    "error",
    "variant",
    "judgments",
    "tools_called",
    "replies",
    "samples",
    "sample",
    "repeat",
    "trace_id",
    CHANGES,
}


class Questions:
    """A question file on disk, by id, or by prompt if it has no ids."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self._spool = Spool()
        self._positions: dict[str, int] = {}
        self._by_prompt = False
        source = records.source
        has_answer_key = (
            "answer" in map(spelling, records.names) and "reference" not in records.reader.columns.replaced
        )
        for number, fields in self.records.fields():
            try:
                self._by_prompt = (
                    self._by_prompt if self._positions else as_name(fields.get("id"), "the id") is None
                )
                key = self._key(fields)
            except RowError as error:
                raise source.error(number, error) from None
            if key in self._positions:
                earlier = self._spool[self._positions[key]].id
                raise source.error(number, f"{quoted(key)} is also on {source.place(int(earlier))}")
            self._positions[key] = len(self._spool)
            if has_answer_key and "reference" not in fields:
                fields = fields | {"reference": fields.get("answer", fields.get("response"))}
            self._spool.append(Item(number, {k: v for k, v in fields.items() if k not in _NOT_SHARED}))
        self._answered = bytearray(len(self._spool))

    def _asked(self, fields: Row) -> str | None:
        prompt = self.records.reader.maker.make({k: v for k, v in fields.items() if k in _ASKING}).state.get(
            "prompt"
        )
        return None if prompt is None else question_of(prompt)

    def _key(self, fields: Row) -> str:
        if self._by_prompt and (asked := self._asked(fields)):
            return digest(asked)
        if not self._by_prompt and (key := as_name(fields.get("id"), "the id")):
            return key
        raise RowError(f"it has no {'prompt' if self._by_prompt else 'id'}, by which --prompts is joined")

    def fill(self, fields: Row) -> Row:
        """A row's fields, and its question's where it has none of its own."""
        name = self.records.source.name
        position = self._positions.get(key := self._key(fields))
        asked = self._asked(fields)
        if position is None:
            if asked is None:
                raise RowError(f"the id {quoted(key)} is not in {name}")
            return fields
        self._answered[position] = True
        question = self._spool[position]
        listed_as = asked and self._asked(question.state)
        if asked and listed_as and listed_as not in (asked, question_of(fields.get("question") or "")):
            where = self.records.source.where(int(question.id))
            raise RowError(f"the id {quoted(key)} asks {difference(asked, listed_as, where)}")
        shared = (name for name in question.state if asked is None or name not in _ASKING)
        return fields | {name: question.state[name] for name in shared if fields.get(name) in (None, "")}

    def notes(self) -> list[str]:
        unanswered = [key for key, position in self._positions.items() if not self._answered[position]]
        if not unanswered:
            return []
        return [
            f"{self.records.source.name}: {len(unanswered):,} of its {len(self._positions):,} questions "
            f"have no answer in any file and are left out: {listed(unanswered, 5)}."
        ]


def difference(here: str, there: str, where: str) -> str:
    """Two questions, each from shortly before the place where they part."""
    start = max(0, shared_length(here, there) - 30)
    here, there = ("..." * bool(start) + text[start:] for text in (here, there))
    return f"{quoted(here, 80)} here but {quoted(there, 80)} in {where}"


def with_questions(records: Records, rows: NumberedRows, questions: Questions | None) -> NumberedRows:
    """Rows with their questions. An answer to several turns becomes a row for each turn."""
    if not (questions or records.layout):
        return rows
    return _filled(records, rows, questions)


def _filled(records: Records, rows: NumberedRows, questions: Questions | None) -> NumberedRows:
    number = 0
    try:
        for number, fields in rows:
            filled = questions.fill(fields) if questions else fields
            for turn in _turns(filled) if "replies" in filled else (filled,):
                yield number, turn
    except RowError as error:
        raise records.source.error(number, error) from None


def _turns(fields: Row) -> Iterator[Row]:
    """Each turn follows that version's own earlier answers. The turns of a question share a cluster."""
    asked = fields.get("turns") or ([fields["prompt"]] if fields.get("prompt") else None)
    if not isinstance(asked, list):
        raise RowError("it holds only answers; give the question file with --prompts")
    replies, references = fields["replies"], fields.get("reference")
    if len(replies) > len(asked):
        raise RowError(f"it has {len(replies)} answers for a question of {len(asked)} turns")
    history: list[Json] = []
    for at, question in enumerate(user_turns(asked)):
        reply = replies[at] if at < len(replies) else None
        turn = fields | {"prompt": [*history, question], "response": reply}
        if isinstance(references, list):
            turn["reference"] = references[at] if at < len(references) else None
        if len(asked) > 1:
            turn |= {"id": f"{fields['id']}:{at + 1}", "cluster": fields.get("cluster") or fields["id"]}
        yield turn
        history += [question, {"role": "assistant", "content": None if reply == FAILED_CALL else reply}]

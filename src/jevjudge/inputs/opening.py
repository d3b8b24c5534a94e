"""The sources of one reading, with the settings that they share."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from jevjudge.core.errors import InputError
from jevjudge.core.rubric import Rubric, built_in
from jevjudge.core.settings import Settings
from jevjudge.inputs.questions import Questions, with_questions
from jevjudge.inputs.records import SAMPLE_ROWS, Record, Records, RowReader
from jevjudge.inputs.samples import Splitter, by_index
from jevjudge.inputs.tidying import (
    as_calls,
    has_input,
    holds_calls,
    with_named_references,
    with_other_inputs,
    without_position_names,
)
from jevjudge.inputs.values import NumberedRows, quoted


class Opener:
    def __init__(self, settings: Settings, rubrics: list[Rubric] | None, needs_text: bool) -> None:
        self.settings, self.rubrics, self.needs_text = settings, rubrics, needs_text
        self._streamed: list[Records] = []
        self._questions = None
        if settings.prompts is not None:
            self._questions = Questions(self.open(settings.prompts, "prompts"))
            self._streamed.append(self._questions.records)

    def open(self, source: Any, role: str, sheet: str | None = None) -> Records:
        return Records(source, self.reader(), role, sheet)

    def reader(self, **mapped: str) -> RowReader:
        return RowReader(self.settings, self.rubrics, self.needs_text, mapped)

    def stream(
        self, records: Records, variant: str | None = None, *, joined: bool = False
    ) -> Iterator[Record]:
        """A source's items, or one variant's, each with its question. `joined` says that it is one of two."""
        self._streamed.append(records)
        return records.items(self._rows(records, variant, joined))

    def _rows(self, records: Records, variant: str | None, joined: bool) -> NumberedRows:
        """A row for each answer. The first rows tell which steps the file needs."""
        rows = records.of_variant(records.fields(), variant)
        head = list(islice(rows, SAMPLE_ROWS))
        rows, held = chain(head, rows), set(chain.from_iterable(fields for _, fields in head))
        if "name" in held:
            rows = without_position_names(records, rows)
        if are_calls := holds_calls(records):
            may_drop = (
                self.needs_text and not self._questions and any(has_input(fields) for _, fields in head)
            )
            rows = as_calls(records, rows, may_drop=may_drop, needs_input=not joined)
        if not held.isdisjoint(("sample", "prompt_id")):
            rows = by_index(records, rows)
        rows = with_questions(records, rows, self._questions)
        if are_calls or records.layout or self._questions:
            rows = with_other_inputs(rows)
        rows = with_named_references(records, rows)
        takes_candidates = not joined and any(r.is_best_of for r in self.rubrics or [built_in("best-of")])
        yield from Splitter(records, takes_candidates=takes_candidates).split(rows)

    def start_again(self) -> None:
        """Forget the sources that were streamed, but for the question file."""
        del self._streamed[bool(self._questions) :]

    def check_map(self) -> None:
        """Each column that `--map` names is in one of the sources."""
        last = self._streamed[-1]
        for field, column in last.reader.columns.mapped.items():
            if column and not any(records.has_column(column) for records in self._streamed):
                problem = f"--map {field}: there is no column {quoted(column)}"
                raise InputError(f"{last.source.name}: {problem}. {last.describe_columns()}")

    def columns(self) -> dict[str, dict[str, str]]:
        """Where each source's fields came from. The question file is last."""
        asked_first = self._streamed[:1] if self._questions else []
        return {
            records.name: records.origins() for records in self._streamed[len(asked_first) :] + asked_first
        }

    def notes(self, *first: str) -> list[str]:
        of_sources = (records.notes() for records in self._streamed)
        return list(
            dict.fromkeys(chain(first, *of_sources, self._questions.notes() if self._questions else ()))
        )

"""The sources of one reading, with the settings that they share."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from jevjudge.core.errors import InputError
from jevjudge.core.rubric import Rubric
from jevjudge.core.settings import Settings
from jevjudge.inputs.questions import Questions, with_questions
from jevjudge.inputs.records import Record, Records, RowReader
from jevjudge.inputs.values import quoted


class Opener:
    def __init__(self, settings: Settings, rubrics: list[Rubric] | None, needs_text: bool) -> None:
        self.settings, self.rubrics, self.needs_text = settings, rubrics, needs_text
        self._streamed: list[Records] = []
        self._questions = None
        if settings.prompts is not None:
            self._questions = Questions(self.open(settings.prompts, "prompts"))
            self._streamed.append(self._questions.records)

    def open(self, source: Any, role: str) -> Records:
        return Records(source, self.reader(), role)

    def reader(self, **mapped: str) -> RowReader:
        return RowReader(self.settings, self.rubrics, self.needs_text, mapped)

    def stream(self, records: Records, variant: str | None = None) -> Iterator[Record]:
        """A source's items, or one variant's, each with its question."""
        self._streamed.append(records)
        rows = records.of_variant(records.fields(), variant)
        return records.items(with_questions(records, rows, self._questions))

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

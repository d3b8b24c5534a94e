"""Which column holds which field: common names in any spelling, and `--map`."""

from collections.abc import Callable, Iterable
from itertools import product, takewhile

from jevjudge.core.errors import UsageError
from jevjudge.core.rubric import CANDIDATE_LABELS
from jevjudge.inputs.names import (
    ANSWER_FIELDS,
    ANSWER_WORDS,
    FALLBACKS,
    FIELDS,
    GENERATED,
    MEANINGS,
    STATE_FIELDS,
    TRANSCRIPTS,
    spelling,
)
from jevjudge.inputs.options import OPTION
from jevjudge.inputs.paths import find_column
from jevjudge.inputs.values import Row, RowError, listed, quoted

EXTRA = "extra:"
"""Marks a field that only a rubric knows, so that one named `label` or `error` means nothing to us."""
CANDIDATE = "candidate:"

# A wrong pick among these would change verdicts, so two rivals are refused. Elsewhere the first listed wins.
_NEVER_GUESSED = ANSWER_FIELDS | {"prompt", "reference", "evidence", "gold"}
_GENERATED = frozenset(map(spelling, ["response", *GENERATED.split(), *FALLBACKS["response"].split()]))
_FALLBACKS = frozenset(map(spelling, " ".join(FALLBACKS.values()).split()))
_TRANSCRIPTS = frozenset(map(spelling, TRANSCRIPTS.split()))
_SERIES = ("abcdefghijklmnopqrstuvwxyz", range(len(CANDIDATE_LABELS)), range(1, len(CANDIDATE_LABELS) + 1))
_THIRD_ANSWERS = frozenset(word + mark for word in ANSWER_WORDS for mark in "c23")
_MOST_PLANS = 1000
_PART_OF = {"input": "prompt", "other_evidence": "evidence", "name": "id", "instructions": "system"}
_SERIES_OF = {CANDIDATE: "responses", OPTION: "options"}


def parse_map(entries: Iterable[str]) -> dict[str, str]:
    mapped = {}
    for entry in entries:
        field, equals, column = entry.partition("=")
        if not equals or not field.strip():
            raise UsageError(f"--map takes FIELD=COLUMN, such as response=reply_text, not {quoted(entry)}")
        mapped[field.strip()] = column.strip()
    return mapped


class Columns:
    """Picks a row's fields. A column keeps the meaning that it was first given, for the whole file.

    Attributes:
        mapped: `--map`, as field to column. An empty column turns the field off.
        replaced: The mapped fields, whose usual names therefore mean nothing.
        extra: The fields that only a rubric knows.
    """

    def __init__(self, mapped: dict[str, str], rubric_fields: Iterable[str]) -> None:
        self.extra = [name for name in rubric_fields if name not in STATE_FIELDS]
        if unknown := sorted(mapped.keys() - FIELDS - set(self.extra)):
            raise UsageError(
                f"--map: {quoted(unknown[0])} is no field. It takes FIELD=COLUMN, where FIELD is id, prompt, "
                "response, response_a, response_b, responses, system, evidence, reference, group, cluster, "
                "gold, variant, history, options, samples, sample, or a field that the rubric names"
            )
        self.mapped = mapped
        self.replaced = set(mapped)
        self.notes: list[str] = []
        self._asked = {field: column for field, column in mapped.items() if field not in self.extra}
        self._asked |= {EXTRA + name: mapped.get(name, name) for name in self.extra}
        self._asked_spellings = set(map(spelling, self._asked.values()))
        self._roles: dict[str, str | None] = {}
        self._plans: dict[tuple[str, ...], list[tuple[str, str]] | None] = {}

    def is_column(self, name: str) -> bool:
        return len(name) < 200 and (spelling(name) in MEANINGS or spelling(name) in self._asked_spellings)

    def keep_usual_names(self, has_column: Callable[[str], bool]) -> None:
        """One `--map` serves several files, so a file without the mapped column is read as usual."""
        self.replaced = {field for field, column in self.mapped.items() if not column or has_column(column)}

    def learn(self, names: list[str]) -> None:
        """Give each column that is new a meaning."""
        taken = {field: name for name in names if (field := self._roles.get(name))}
        claimed = {spelling(self.mapped[field]) for field in self.replaced}
        fresh = [name for name in names if name not in self._roles]
        self._roles.update(dict.fromkeys(fresh))
        free = [name for name in fresh if spelling(name) not in claimed]
        self._find_candidates(free)
        self._find_options(free, claimed)
        found: dict[str, list[str]] = {}
        for name in sorted(free, key=lambda name: MEANINGS.get(spelling(name), ("", 0))):
            field = MEANINGS.get(spelling(name), ("", 0))[0]
            if field and field not in self.replaced and not self._roles[name]:
                found.setdefault(field, []).append(name)
        self._read_together(found, free, {*taken, *self.replaced})
        for field, rivals in found.items():
            if field not in taken:
                self._choose(field, rivals, names)
            elif rivals and field in _NEVER_GUESSED and spelling(taken[field]) != spelling(field):
                raise _ambiguous(field, [taken[field], *rivals], names)

    def _find_candidates(self, names: list[str]) -> None:
        """Three or more answers in a series, such as response_1 to response_4, are no pair."""
        spelt = {spelling(name): name for name in names}
        if _THIRD_ANSWERS.isdisjoint(spelt) or not self.replaced.isdisjoint(ANSWER_FIELDS):
            return
        runs = (
            takewhile(spelt.__contains__, (f"{w}{mark}" for mark in marks))
            for w in ANSWER_WORDS
            for marks in _SERIES
        )
        if len(longest := max(map(list, runs), key=len)) > 2:
            self._roles |= {
                spelt[name]: CANDIDATE + label for name, label in zip(longest, CANDIDATE_LABELS, strict=False)
            }

    def _find_options(self, names: list[str], claimed: set[str]) -> None:
        """A column for each option: option_a and option_b, choice_1 and choice_2, or A, B and C."""
        spelt = {spelling(name): name for name in names if spelling(name) not in self._asked_spellings}
        if "options" in self.replaced or any(len(name) == 1 for name in claimed):
            return
        for word, marks in product(("option", "choice", ""), _SERIES):
            run = list(takewhile(spelt.__contains__, (f"{word}{mark}" for mark in marks)))
            is_lettered = run[:3] == ["a", "b", "c"]
            if is_lettered or (word and len(run) >= 2):
                self._roles |= {
                    spelt[name]: OPTION + label for name, label in zip(run, CANDIDATE_LABELS, strict=False)
                }
                return

    def _drop_fallbacks(self, found: dict[str, list[str]], settled: set[str]) -> None:
        """A name such as `inputs` gives way to any other column that could be the field."""
        for field in ("reference", "prompt", "response", "evidence"):
            names, fields = found.get(field, []), settled | found.keys()
            fallbacks = [name for name in names if spelling(name) in _FALLBACKS]
            rivals = [name for name in names if name not in fallbacks]
            if list(map(spelling, rivals)) == ["answer"] and "reference" not in fields:
                continue
            held_elsewhere = {"prompt": {"messages"}, "response": ANSWER_FIELDS - {field}}.get(field, set())
            if fallbacks and (rivals or field in settled or not fields.isdisjoint(held_elsewhere)):
                found[field] = rivals
                if rivals:
                    self.notes.append(
                        f"the {field} is the column {quoted(rivals[0])}, not {listed(fallbacks)}"
                    )
                else:
                    del found[field]

    def _read_together(self, found: dict[str, list[str]], names: list[str], settled: set[str]) -> None:
        """The columns whose meaning depends on their neighbours."""
        spelt = {spelling(name): name for name in names}
        self._leave_out_transcripts(found, settled, is_claim="claim" in spelt)
        self._drop_fallbacks(found, settled)
        fields = settled | found.keys()

        def reassign(name: str, field: str, role: str) -> None:
            self._roles[spelt[name]] = role
            found[field].remove(spelt[name])

        if list(map(spelling, found.get("prompt", ()))) == ["instruction", "input"]:
            reassign("input", "prompt", "input")
        if list(map(spelling, found.get("evidence", ()))) == ["retrievalcontext", "context"]:
            reassign("context", "evidence", "other_evidence")
        if {"name", "actualoutput"} <= spelt.keys() and "id" not in fields:
            self._roles[spelt["name"]] = "name"
        ids = list(map(spelling, found.get("id", ())))
        if "sampleid" in ids and len(ids) > 1 and "sample" not in fields:
            if ids[0] == "sampleid":
                reassign(ids[1], "id", "prompt_id")
            else:
                reassign("sampleid", "id", "sample")
        has_generated = not _GENERATED.isdisjoint(
            map(spelling, found.get("response", ()))
        ) or not fields.isdisjoint(ANSWER_FIELDS - {"response"})
        if spelt.get("answer") in found.get("response", ()) and has_generated and "reference" not in fields:
            reassign("answer", "response", "reference")
            self.notes.append(
                f"the column {quoted(spelt['answer'])} is the reference (--map reference= drops it)"
            )
        elif list(map(spelling, found.get("response", ()))) == ["answer"] and "messages" in fields:
            # Each row decides: beside a chat that has its answer, this is the reference.
            reassign("answer", "response", "answer")
        if "gold" in fields:
            found.pop("label", None)
        for field in {"label", "error"}.intersection(self.extra):
            found.pop(field, None)
        for field in ("options", "history", "tool_calls"):
            if not self._asked_spellings.isdisjoint(map(spelling, found.get(field, ()))):
                del found[field]
        if "system" in spelt and len(found.get("system", ())) > 1:
            # Beside `system_prompt`, it names the system under test.
            found["system"].remove(spelt["system"])
        is_request = ("input" in spelt or "messages" in fields) and "system" not in fields
        if is_request and "instructions" in spelt.keys() - self._asked_spellings:
            self._roles[spelt["instructions"]] = "instructions"

    def _leave_out_transcripts(
        self, found: dict[str, list[str]], settled: set[str], *, is_claim: bool
    ) -> None:
        """A row that has its question and its answer in columns of their own needs no transcript."""
        fields = settled | found.keys()
        if not (is_claim or ("prompt" in fields and not fields.isdisjoint(ANSWER_FIELDS))):
            return
        for name in [name for name in found.get("messages", ()) if spelling(name) in _TRANSCRIPTS]:
            found["messages"].remove(name)
            if not found["messages"]:
                del found["messages"]
                self.notes.append(
                    f"the column {quoted(name)} is not shown to the judges; if it is the conversation, "
                    f"use --map messages={name}"
                )

    def _choose(self, field: str, rivals: list[str], names: list[str]) -> None:
        own_name = [name for name in rivals if spelling(name) == spelling(field)]
        if len(rivals) > 1:
            rivals = [
                name for name in rivals if name in own_name or spelling(name) not in self._asked_spellings
            ]
        if len(rivals) > 1 and field in _NEVER_GUESSED:
            if len(own_name) != 1:
                raise _ambiguous(field, rivals, names)
            self.notes.append(f"the {field} is the column {quoted(rivals[0])}, not {listed(rivals[1:])}")
        if rivals:
            self._roles[rivals[0]] = field

    def pick(self, row: Row) -> Row:
        """The row under the fields' own names."""
        names = tuple(row)
        try:
            plan = self._plans[names]
        except KeyError:
            plan = self._plan(names)
        picked = row if plan is None else {field: row[name] for field, name in plan}
        return picked | self.asked_for(row) if self._asked else picked

    def _plan(self, names: tuple[str, ...]) -> list[tuple[str, str]] | None:
        """Field and column for rows of this shape, or None if they need no change."""
        if len(self._plans) > _MOST_PLANS:
            self._plans.clear()
        self.learn(list(names))
        pairs = [(field, name) for name in names if (field := self._roles[name])]
        self._plans[names] = None if pairs == list(zip(names, names, strict=True)) else pairs
        return self._plans[names]

    def origins(self, has_column: Callable[[str], bool]) -> dict[str, str]:
        """The column that gave each field."""
        found: dict[str, list[str]] = {}
        for column, role in self._roles.items():
            if role:
                field = _SERIES_OF.get(role[:-1]) or _PART_OF.get(role, role)
                found.setdefault(field, []).append(column)
        asked = {
            field.removeprefix(EXTRA): column
            for field, column in self._asked.items()
            if column and has_column(column)
        }
        return {field: ", ".join(columns) for field, columns in found.items()} | asked

    def asked_for(self, row: Row) -> Row:
        """The fields that `--map` or a rubric names, where the row has them."""
        found = ((field, find_column(row, column)) for field, column in self._asked.items() if column)
        return {field: values[0] for field, values in found if values}


def _ambiguous(field: str, rivals: list[str], names: list[str]) -> RowError:
    return RowError(
        f"{' and '.join(map(quoted, rivals))} could each be the {field}; choose with --map {field}=COLUMN. "
        f"The columns are {listed(names)}"
    )

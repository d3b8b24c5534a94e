"""A count of what reading changed or left out."""

from collections import Counter
from enum import Enum

from jevjudge.inputs.values import listed

_NAMES_KEPT = 5


class Change(Enum):
    """What is counted, in the singular and the plural, and what happened to it."""

    REASONING = ("answer", "answers", "reasoning is hidden in {} (--keep-thinking shows it)")
    NO_FINAL_ANSWER = ("answer", "answers", "the reasoning never ends in {}, counted as blank")
    ATTACHMENT = ("image, sound or file", "images, sounds or files", "not shown to the judges: {}")
    UNWRAPPED = (
        "answer",
        "answers",
        "the rest of the provider's reply or the agent's state is left out of {}",
    )
    ANSWER_KEYS = (
        "answer",
        "answers",
        "the judges see the messages but not the other keys of {}. "
        "If one of those is the answer, pick it with --map response={column}.{name}",
    )
    PROMPT_KEYS = ("prompt", "prompts", "the judges see the messages but not the other keys of {}")
    MESSAGE_KEYS = ("answer", "answers", "the judges see the message's content but not the other keys of {}")
    OTHER_ANSWERS = ("reply", "replies", "only the first of several answers is judged in {}")
    JOINED_TEXTS = (
        "answer",
        "answers",
        'a list of {{"text": ...}} objects is shown as one text, a line for each, in {}',
    )
    DECODED = (
        "prompt or answer",
        "prompts or answers",
        "messages that were saved as JSON or Python text are read as messages in {}",
    )
    UNQUOTED = ("cell", "cells", "JSON's quotes and escapes are taken off the text of {}")
    UNDECODED = (
        "prompt or answer",
        "prompts or answers",
        "the judges see the raw text of {}, which may be saved messages that are cut short or in an unknown form",
    )
    STRUCTURED = (
        "prompt or answer",
        "prompts or answers",
        "a list or an object in place of text is shown as JSON in {}",
    )
    EARLIER_TURNS = ("row", "rows", "the judges see the chat's turns and then the prompt in {}")
    OTHER_PROMPT = (
        "row",
        "rows",
        "the chat has its own question and answer, so the prompt's column is not shown in {}",
    )
    OTHER_CHAT = ("row", "rows", "the chat has no message from the user, so it is not shown in {}")
    OTHER_HISTORY = (
        "row",
        "rows",
        "the history is neither messages nor pairs of texts, so it is not shown in {}",
    )
    OTHER_CALLS = (
        "row",
        "rows",
        "the tool_calls column is not shown in {}, as only a single response with no calls of its own takes it",
    )
    SYSTEM_NAME = (
        "row",
        "rows",
        "the system prompt is only a version's name, so it is not shown in {}",
    )
    GOODBYE = ("conversation", "conversations", "the user's closing message is left out of {}")
    UNANSWERED = (
        "conversation",
        "conversations",
        "the user's last message has no answer in {}, counted as blank. "
        'A rubric with fields = ["conversation"] judges the earlier turns',
    )
    LAST_TURN = (
        "conversation",
        "conversations",
        "only the last answer is judged in {} of several turns. To judge every turn, use a rubric with "
        'fields = ["conversation"]; `jevjudge examples` writes one',
    )
    REFERENCES = ("row", "rows", "the judges are told that any one of the listed references is right in {}")


class Changes:
    """Changes count once their row turns out to have an answer: a question file's rows are read many times."""

    def __init__(self) -> None:
        self.pending: list[Change] = []
        self._counts: Counter[Change] = Counter()
        self._names: dict[Change, list[str]] = {}

    def add(self, change: Change, *names: str) -> None:
        """`names` are given as examples."""
        self.pending.append(change)
        if names:
            self._names[change] = list(dict.fromkeys([*self._names.get(change, ()), *names]))[
                : _NAMES_KEPT + 1
            ]

    def end_row(self, *, has_answer: bool) -> None:
        if has_answer:
            self._counts.update(self.pending)
        self.pending.clear()

    def notes(self, answer_column: str) -> list[str]:
        return [self._note(change, answer_column) for change in Change if self._counts[change]]

    def _note(self, change: Change, answer_column: str) -> str:
        (one, many, sentence), count = change.value, self._counts[change]
        names = self._names.get(change, [])
        examples = f" ({listed(names, _NAMES_KEPT)})" if names else ""
        return sentence.format(
            f"{count:,} {one if count == 1 else many}{examples}",
            column=answer_column if answer_column.isidentifier() else "COLUMN",
            name=names[0] if len(names) == 1 and names[0].isidentifier() else "KEY",
        )

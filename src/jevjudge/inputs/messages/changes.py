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
    UNWRAPPED = ("answer", "answers", "only the messages are read from the provider's object or state in {}")
    OTHER_KEYS = ("value", "values", "keys beside the messages are left out of {}")
    OTHER_ANSWERS = ("reply", "replies", "only the first of several answers is judged in {}")
    DECODED = ("value", "values", "text that spells messages or a quoted string is decoded in {}")
    UNDECODED = (
        "value",
        "values",
        "text that starts like messages but cannot be read is shown as written in {}",
    )
    STRUCTURED = ("value", "values", "a structure that holds no known messages is shown as JSON in {}")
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

    def notes(self) -> list[str]:
        return [self._note(change) for change in Change if self._counts[change]]

    def _note(self, change: Change) -> str:
        (one, many, sentence), count = change.value, self._counts[change]
        names = f" ({listed(self._names[change], _NAMES_KEPT)})" if change in self._names else ""
        return sentence.format(f"{count:,} {one if count == 1 else many}{names}")

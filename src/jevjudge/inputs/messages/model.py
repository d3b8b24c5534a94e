"""The one form that every provider's messages are read into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from jevjudge.core.item import Json

SYSTEM, USER, ASSISTANT, TOOL = ROLES = ("system", "user", "assistant", "tool")


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str


@dataclass(frozen=True, slots=True)
class Attachment:
    """An image, a sound or a file. `source` is only hashed, to tell one from another."""

    kind: str
    source: Json


@dataclass(frozen=True, slots=True)
class ToolCall:
    """It has no id, since ids are random and would make equal answers differ."""

    name: Json
    arguments: Json


@dataclass(frozen=True, slots=True)
class ToolResult:
    """`output` is text, content parts or any data."""

    output: Json
    failed: bool = False


type Part = Text | Reasoning | Attachment | ToolCall | ToolResult


@dataclass(frozen=True, slots=True)
class Message:
    """With `is_step`, it is one step of a turn, from a form that gives each call or thought its own entry."""

    role: str
    parts: tuple[Part, ...]
    is_step: bool = False

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, Text) and part.text)


@dataclass(frozen=True, slots=True)
class Transcript:
    """What one value holds.

    Attributes:
        tools: The tool definitions of a request, as they were given.
        is_wrapped: The messages were inside a request, a reply or a framework's state.
        other_answers: How many more answers the reply holds, after the first.
        other_keys: What a state holds beside its messages.
    """

    messages: tuple[Message, ...] = ()
    tools: Json = None
    failed: bool = False
    is_wrapped: bool = False
    other_answers: int = 0
    other_keys: tuple[str, ...] = ()

    def has(self, role: str) -> bool:
        return any(message.role == role for message in self.messages)


def in_turns(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Each tool result as a message of its own, and the steps of one turn as one message."""
    groups: list[list[Message]] = []
    for message in (piece for whole in messages for piece in _results_apart(whole)):
        if groups and _continues(groups[-1][-1], message):
            groups[-1].append(message)
        else:
            groups.append([message])
    return tuple(group[0] if len(group) == 1 else _joined(group) for group in groups)


def _joined(steps: list[Message]) -> Message:
    return replace(steps[-1], parts=tuple(part for step in steps for part in step.parts))


def _results_apart(message: Message) -> Iterator[Message]:
    if ToolResult not in map(type, message.parts):
        yield message
        return
    for are_results, parts in groupby(message.parts, lambda part: isinstance(part, ToolResult)):
        if are_results:
            yield from (Message(TOOL, (result,)) for result in parts)
        else:
            yield replace(message, parts=tuple(parts))


def _continues(earlier: Message, later: Message) -> bool:
    if earlier.role != later.role or later.role == TOOL:
        return False
    return later.is_step or (earlier.is_step and all(isinstance(part, Reasoning) for part in earlier.parts))

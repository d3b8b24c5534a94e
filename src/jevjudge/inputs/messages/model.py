"""The one form that every provider's messages are read into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from jevjudge.core.item import Json

SYSTEM, USER, ASSISTANT, TOOL = ROLES = ("system", "user", "assistant", "tool")


@dataclass(frozen=True, slots=True)
class Text:
    """With `is_cited`, it was cut out of the text around it to carry a citation."""

    text: str
    is_cited: bool = False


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
    """Its id only finds its result. Ids are random, and if shown would make equal answers differ."""

    name: Json
    arguments: Json
    id: str | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class ToolResult:
    """`output` is text, content parts or any data."""

    output: Json
    failed: bool = False
    call_id: str | None = field(default=None, compare=False)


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
        message_keys: What the answer's own message holds that no provider's does.
        joined_texts: It was a list of objects with only `text`, which may be parts or data.
    """

    messages: tuple[Message, ...] = ()
    tools: Json = None
    failed: bool = False
    is_wrapped: bool = False
    other_answers: int = 0
    other_keys: tuple[str, ...] = ()
    message_keys: tuple[str, ...] = ()
    joined_texts: bool = False

    def has(self, role: str) -> bool:
        return any(message.role == role for message in self.messages)


def in_turns(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Each tool result as a message of its own, in its call's order, and the steps of one turn as one message."""
    groups: list[list[Message]] = []
    for message in (piece for whole in messages for piece in _results_apart(whole)):
        if groups and _continues(groups[-1][-1], message):
            groups[-1].append(message)
        else:
            groups.append([message])
    turns = [group[0] if len(group) == 1 else _joined(group) for group in groups]
    return tuple(_in_calls_order(turns) if any(turn.role == TOOL for turn in turns) else turns)


def with_citations_joined(parts: Iterable[Part]) -> list[Part]:
    joined: list[Part] = []
    for part in parts:
        last = joined[-1] if joined else None
        if isinstance(part, Text) and isinstance(last, Text) and (part.is_cited or last.is_cited):
            joined[-1] = Text(last.text + part.text, part.is_cited)
        else:
            joined.append(part)
    return joined


def _in_calls_order(turns: list[Message]) -> Iterator[Message]:
    """The judge sees no ids, so only the order says which of several results is whose."""
    places: dict[str | None, tuple[int, int]] = {}
    for at, (are_results, group) in enumerate(groupby(turns, lambda turn: turn.role == TOOL)):
        run = list(group)
        if not are_results:
            calls = (part for turn in run for part in turn.parts if isinstance(part, ToolCall))
            places |= {call.id: (at, place) for place, call in enumerate(calls) if call.id}
        elif len(places.keys() & map(_call_answered, run)) == len(run):
            run.sort(key=lambda turn: places[_call_answered(turn)])
        yield from run


def _call_answered(turn: Message) -> str | None:
    return next((part.call_id for part in turn.parts if isinstance(part, ToolResult)), None)


def _joined(steps: list[Message]) -> Message:
    return replace(
        steps[-1], parts=tuple(with_citations_joined(part for step in steps for part in step.parts))
    )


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

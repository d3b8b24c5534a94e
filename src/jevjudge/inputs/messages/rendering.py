"""Typed messages as the turns that judges and raters see."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import orjson
import xxhash

from jevjudge.core.item import Json
from jevjudge.core.settings import Settings
from jevjudge.inputs.messages import harmony
from jevjudge.inputs.messages.changes import Change, Changes
from jevjudge.inputs.messages.model import (
    ASSISTANT,
    ROLES,
    SYSTEM,
    Attachment,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    in_turns,
)
from jevjudge.inputs.messages.parts import read_data
from jevjudge.inputs.messages.reader import read_messages
from jevjudge.inputs.thinking import Thinking
from jevjudge.inputs.values import Row, RowError, quoted


def digest(value: Json) -> str:
    """A short name for a value, which no spreadsheet takes for a number."""
    return "q" + xxhash.xxh3_64_hexdigest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def call_row(call: ToolCall) -> Row:
    return {"name": call.name, "arguments": call.arguments}


class Renderer:
    """Makes turns of role, content and tool_calls, and counts what they leave out."""

    def __init__(self, settings: Settings, changes: Changes) -> None:
        self._keep_thinking = settings.keep_thinking
        self.thinking = Thinking(() if settings.keep_thinking else settings.think_tags)
        self._changes = changes
        self._hid_reasoning = False

    def turns(self, messages: Iterable[Message]) -> list[Row]:
        return [turn if turn["content"] else turn | {"content": ""} for turn in self._turns(messages)]

    def prompt(self, messages: Iterable[Message]) -> tuple[str, Json]:
        """The system prompt, and the rest: text for one question, turns for more."""
        turns = self.turns(messages)
        start = next((at for at, turn in enumerate(turns) if turn["role"] != SYSTEM), len(turns))
        system, turns = "\n\n".join(turn["content"] for turn in turns[:start]), turns[start:]
        return system, turns[0]["content"] if [turn["role"] for turn in turns] == ["user"] else turns

    def answer(self, messages: Iterable[Message]) -> Json:
        """Text, turns if tools were used, or the empty string if there is no answer."""
        self._hid_reasoning = False
        turns = list(self._turns(messages))
        said = [turn for turn in turns if turn["role"] == ASSISTANT]
        if not said and (strangers := [turn["role"] for turn in turns if turn["role"] not in ROLES]):
            raise RowError(
                f"its answer has the role {quoted(strangers[0])}. If that is the model, call it assistant"
            )
        if said and said[-1]["content"] is None:
            self._changes.add(Change.NO_FINAL_ANSWER)
            return ""
        if self._hid_reasoning:
            self._changes.add(Change.REASONING)
        if not any("tool_calls" in turn or (turn["content"] or "").strip() for turn in said):
            return ""
        if len(turns) == 1 and "tool_calls" not in turns[0]:
            return turns[0]["content"]
        return [turn | {"content": turn["content"] or ""} for turn in turns]

    def _turns(self, messages: Iterable[Message]) -> Iterator[Row]:
        """The content of a turn whose reasoning never ends is None."""
        for message in chain.from_iterable(map(self._channels_apart, messages)):
            text: str | None = self._text(message.parts)
            if text and message.role == ASSISTANT:
                written, text = text, self.thinking.strip(text)
                self._hid_reasoning |= text != written
            turn: Row = {"role": message.role, "content": text}
            if calls := [call_row(part) for part in message.parts if isinstance(part, ToolCall)]:
                yield turn | {"tool_calls": calls}
            elif text != "" or not message.is_step:
                yield turn

    def _channels_apart(self, message: Message) -> tuple[Message, ...]:
        """A server that does not parse Harmony leaves its channels in the assistant's text."""
        may_hold_channels = message.role == ASSISTANT and not self._keep_thinking
        if not (may_hold_channels and (written := harmony.split_text(message.text))):
            return (message,)
        others = tuple(part for part in message.parts if not isinstance(part, Text))
        return in_turns([*read_messages(written), Message(ASSISTANT, others, is_step=True)])

    def _text(self, parts: Sequence[Part]) -> str:
        if len(parts) == 1:
            return self._part_text(parts[0])
        return "\n".join(filter(None, map(self._part_text, parts)))

    def _part_text(self, part: Part) -> str:
        match part:
            case Text(text):
                return text
            case Reasoning(text):
                self._hid_reasoning |= not self._keep_thinking
                return text if self._keep_thinking else ""
            case Attachment(kind, source):
                self._changes.add(Change.ATTACHMENT)
                return f"[{kind} {digest(source)[1:9]}, not shown]"
            case ToolResult(output, failed):
                text = self._output(output)
                return f"[failed] {text}".strip() if failed else text
            case ToolCall():
                return ""

    def _output(self, output: Json) -> str:
        parts = read_data(output)
        # A tool that returns calls, such as another agent, has them as its data.
        is_data = any(isinstance(part, ToolCall) for part in parts)
        return orjson.dumps(output).decode() if is_data else self._text(parts)

"""A list of messages in any form, or in a mix of forms, as typed messages."""

from collections.abc import Iterator

from jevjudge.core.item import Json
from jevjudge.inputs.messages import harmony, langchain, openai, pydantic_ai, sharegpt
from jevjudge.inputs.messages.model import (
    ASSISTANT,
    SYSTEM,
    TOOL,
    USER,
    Attachment,
    Message,
    Part,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    in_turns,
)
from jevjudge.inputs.messages.parts import UnknownPart, is_surely_part, known_part, read_content, read_parts
from jevjudge.inputs.messages.payloads import call_id, decoded_json, first_of, present, read_call, text_in
from jevjudge.inputs.values import Row, RowError, dig, quoted

_ROLES = {
    name: role
    for role, names in (
        (SYSTEM, "developer"),
        (USER, "human"),
        (ASSISTANT, "ai gpt model bot chatbot"),
        (TOOL, "function observation ipython function_response function_call_output tool_response"),
    )
    for name in names.split()
}
_CONTENT_KEYS = ("content", "parts", "text", "value", "output", "message")
_BODY_KEYS = frozenset(
    {"content", "parts", "text", "refusal", "tool_calls", "toolCalls", "function_call", "reasoning_content"}
)


def _as_chat_message(entry: Json) -> Row | None:
    """Any form's message with its speaker under `role`, as in OpenAI's."""
    if found := langchain.as_chat_message(entry) or sharegpt.as_chat_message(entry):
        return found
    if isinstance(dig(entry, "role"), str) and not _BODY_KEYS.isdisjoint(entry):
        return dict(entry)
    return harmony.as_chat_message(entry)


def _is_plain(entry: Json) -> bool:
    """Only a usual role and its text, as in most chats."""
    return (
        type(entry) is dict
        and len(entry) == 2
        and type(entry.get("content")) is str
        and entry.get("role") in (USER, ASSISTANT, SYSTEM)
    )


def is_message(value: Json) -> bool:
    """A pair such as `["user", "Hi"]` is a message only in a list."""
    if _is_plain(value):
        return True
    return isinstance(value, dict) and (_as_chat_message(value) is not None or pydantic_ai.is_message(value))


def is_chat(value: Json) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return any(map(is_message, value)) or all(map(_as_chat_message, value))


def is_chat_or_parts(value: Json) -> bool:
    return is_chat(value) or (isinstance(value, list) and any(map(is_surely_part, value)))


def read_messages(entries: list[Json], speaker: str = USER) -> tuple[Message, ...]:
    """`speaker` is the role of the text and the parts that come without one."""
    if all(map(_is_plain, entries)):
        return tuple(Message(entry["role"], (Text(entry["content"]),)) for entry in entries)
    read = (message for entry in entries for message in _read_entry(entry, speaker))
    said = (message for message in read if message.parts or not message.is_step)
    return in_turns([*pydantic_ai.instructions(entries), *said])


def _read_entry(entry: Json, speaker: str) -> Iterator[Message]:
    if message := _as_chat_message(entry):
        yield _read_message(message)
    elif pydantic_ai.is_message(entry):
        for part in entry["parts"]:
            if not (isinstance(part, dict) and (step := pydantic_ai.read_step(part))):
                raise UnknownPart(part)
            yield step
    elif (parts := [Text(entry)] if isinstance(entry, str) else known_part(entry)) is not None:
        is_content = all(isinstance(part, Text | Attachment) for part in parts)
        is_generated = dig(entry, "type") == "image_generation_call"
        yield Message(speaker if is_content and not is_generated else ASSISTANT, tuple(parts), is_step=True)
    else:
        yield _read_message(_unusual_message(entry, speaker))


def _unusual_message(entry: Json, speaker: str) -> Row:
    """An entry among messages that has no role, or none of the usual keys for its content."""
    if not isinstance(entry, dict):
        raise RowError(f"a message is an object with role and content, not {quoted(entry)}")
    message = present(entry)
    if isinstance(message.get("parts"), list):
        return {"role": speaker} | message
    if "role" not in message:
        raise UnknownPart(entry) if "type" in message else RowError(f"a message has no role: {quoted(entry)}")
    if message.keys() <= {"role", "name", "id", "type"} or message.keys() & {
        *_CONTENT_KEYS,
        "audio",
        "reasoning",
    }:
        return message
    raise RowError(f"a message has no content that can be read: {quoted(entry, 120)}. Put it under content")


def _read_message(message: Row) -> Message:
    name = str(message["role"]).lower()
    role, content = _ROLES.get(name, name), first_of(message, *_CONTENT_KEYS)
    if role in ("thinking", "reasoning"):
        return Message(ASSISTANT, (Reasoning(text_in(content)),), is_step=True)
    if role in ("function_call", "tool_call"):
        return Message(ASSISTANT, tuple(_written_calls(content)), is_step=True)
    if role == TOOL:
        return Message(TOOL, tuple(_results(message, content)))
    has_parts = isinstance(content, list) and content is message.get("parts")
    parts = read_parts(content) if has_parts else read_content(content)
    parts += openai.output_beside(message)
    if role != ASSISTANT:
        return Message(role, tuple(parts), is_step=role == SYSTEM and not parts)
    is_step = False
    if message.get("channel") or message.get("recipient"):
        parts = harmony.on_channel(message, parts)
        is_step = not any(isinstance(part, Text) for part in parts)
    if calls := openai.calls_beside(message):
        # LangChain lists again the calls that the provider's own parts hold.
        names = {str(call.name) for call in calls}
        parts = [part for part in parts if not (isinstance(part, ToolCall) and str(part.name) in names)]
    return Message(ASSISTANT, (*openai.reasoning_beside(message), *parts, *calls), is_step)


def _written_calls(content: Json) -> list[Part]:
    """ShareGPT gives one call, or a list of them, as JSON text."""
    made = decoded_json(content)
    calls = made if isinstance(made, list) else [made]
    if all(dig(call, "name") or dig(call, "function", "name") for call in calls):
        return list(map(read_call, calls))
    return read_content(content)


def _results(message: Row, content: Json) -> list[Part]:
    """A tool's message is one result, unless its parts are results themselves."""
    if isinstance(content, list) and any(
        isinstance(dig(known_part(part), 0), ToolResult) for part in content
    ):
        return read_parts(content)
    error = message.get("error")
    failed = bool(error) or message.get("status") == "error"
    return [
        ToolResult(content or dig(error, "message") or error if error else content, failed, call_id(message))
    ]

"""Pydantic AI's requests and responses, as `all_messages_json()` writes them."""

from jevjudge.core.item import Json
from jevjudge.inputs.messages.model import (
    ASSISTANT,
    SYSTEM,
    USER,
    Attachment,
    Message,
    Part,
    Reasoning,
    Text,
    ToolResult,
)
from jevjudge.inputs.messages.payloads import call_id, read_call, text_in, words
from jevjudge.inputs.values import Row, dig

_SETTINGS_PARTS = words(
    """capability capability-load-delta instruction-baseline instruction-delta model-settings-delta
    tool-availability-delta"""
)


def is_message(entry: Json) -> bool:
    return dig(entry, "kind") in ("request", "response") and isinstance(entry.get("parts"), list)


def instructions(entries: list[Json]) -> list[Message]:
    """Every request repeats them, and the last holds."""
    given = [entry["instructions"] for entry in entries if is_message(entry) and entry.get("instructions")]
    return [Message(SYSTEM, (Text(text_in(given[-1])),))] if given else []


def read_step(part: Row) -> Message | None:
    """A request mixes roles, so each part says its own."""
    match part:
        case {"part_kind": "system-prompt", "content": content}:
            return Message(SYSTEM, (Text(text_in(content)),))
        case {"part_kind": "user-prompt", "content": content}:
            pieces = content if isinstance(content, list) else [content]
            said = (_user_content(piece) for piece in pieces if dig(piece, "kind") != "cache-point")
            return Message(USER, tuple(said))
        case {"part_kind": "speech", "speaker": speaker}:
            heard = Text(text_in(part["transcript"])) if part.get("transcript") else Attachment("audio", part)
            return Message(USER if speaker == USER else ASSISTANT, (heard,), is_step=True)
        case {"part_kind": str(kind)} if kind in _SETTINGS_PARTS:
            return Message(SYSTEM, (), is_step=True)
    step = _assistant_step(part)
    return Message(ASSISTANT, (step,), is_step=True) if step else None


def _assistant_step(part: Row) -> Part | None:
    match part.get("part_kind"):
        case "text":
            return Text(text_in(part.get("content")))
        case "thinking" | "compaction":
            return Reasoning(text_in(part.get("content")))
        case "tool-call" | "builtin-tool-call":
            return read_call(part)
        case "tool-return" | "builtin-tool-return":
            return ToolResult(part.get("content"), part.get("outcome") == "failed", call_id(part))
        case "retry-prompt" | "retry-feedback":
            return ToolResult(part.get("content"), failed=True, call_id=call_id(part))
        case "file":
            return Attachment("file", part.get("content"))
    return None


def _user_content(piece: Json) -> Part:
    if isinstance(piece, dict) and not isinstance(piece.get("content"), str):
        return Attachment(str(piece.get("kind")), piece)
    return Text(text_in(piece))

"""A message's content as typed parts, whichever provider wrote it."""

import orjson

from jevjudge.core.item import Json
from jevjudge.inputs.messages import anthropic, bedrock, gemini, harmony, langchain, openai, otel
from jevjudge.inputs.messages.model import Attachment, Part, Text, ToolCall, ToolResult, with_citations_joined
from jevjudge.inputs.messages.payloads import present, words
from jevjudge.inputs.values import RowError, quoted

_FAMILIES = (
    openai.read_part,
    anthropic.read_part,
    otel.read_part,
    langchain.read_part,
    harmony.read_part,
    gemini.read_part,
    bedrock.read_part,
)
_MEDIA = frozenset({"image", "audio", "video", "file", "document", "screenshot"})
_SOURCE_KEYS = _MEDIA | words(
    """source url uri data base64 image_url video_url audio_url input_audio file_id file_url file_data"""
)
_PART_KEYS = _SOURCE_KEYS | words(
    """type text content refusal thinking reasoning summary signature encrypted_content redacted id index
    status annotations logprobs citations cache_control cache_breakpoint prompt_cache_breakpoint
    extras internal parsed parsed_output phase detail format filename mime_type modality title
    context"""
)


class UnknownPart(RowError):
    def __init__(self, part: Json) -> None:
        named = (
            (part.get("type") or part.get("part_kind") or ", ".join(part)) if isinstance(part, dict) else part
        )
        super().__init__(
            f"a message has a part that cannot be read, of type {quoted(named or part)}: {quoted(part, 120)}. "
            'Remove the part, or put what the judge should see in {"role": ..., "content": "TEXT"}'
        )


def known_part(given: Json) -> list[Part] | None:
    """None if no form has such a part. A part that only changes a setting gives an empty list."""
    if not isinstance(given, dict):
        return None
    part = present(given)
    for read in _FAMILIES:
        if (found := read(part)) is not None:
            return found
    match part:
        case {"type": "non_standard", "value": value}:
            return known_part(value)
        case {"type": str(kind)} if not _MEDIA.isdisjoint(kind.replace("-", "_").split("_")):
            return [Attachment(kind, given)]
    return None


def is_surely_part(given: Json) -> bool:
    """Outside a message, `{"type": "file", "size": 3}` is someone's data, so a known type is not enough."""
    if not (found := known_part(given)):
        return False
    part = present(given)
    if isinstance(found[0], ToolCall | ToolResult) or "type" not in part:
        return True
    has_source = not isinstance(found[0], Attachment) or not _SOURCE_KEYS.isdisjoint(part)
    return has_source and part.keys() <= _PART_KEYS


def read_parts(parts: list[Json]) -> list[Part]:
    read: list[Part] = []
    for part in parts:
        if (found := [Text(part)] if isinstance(part, str) else known_part(part)) is None:
            raise UnknownPart(part)
        read += found
    return with_citations_joined(read)


def read_content(content: Json) -> list[Part]:
    """A message's content: text, parts, or a structured answer."""
    if isinstance(content, list) and (not content or any(map(_is_meant_as_part, content))):
        return read_parts(content)
    return read_data(content)


def read_data(value: Json) -> list[Part]:
    """A value that is parts only if it plainly is, such as a tool's output. Other structures become JSON."""
    match value:
        case None:
            return []
        case str(text) | [str(text)]:
            return [Text(text)]
        case list() if any(map(is_surely_part, value)):
            return read_parts(value)
        case {"type": _} if is_surely_part(value):
            return read_parts([value])
    return [Text(orjson.dumps(value).decode())]


def _is_meant_as_part(given: Json) -> bool:
    """It has a type, or one key that holds an object, as Bedrock's blocks do. Or it is empty, and so lost."""
    if not isinstance(given, dict):
        return False
    part = present(given)
    is_block = len(part) <= 1 and all(isinstance(value, dict) for value in part.values())
    return "type" in part or is_block or known_part(part) is not None

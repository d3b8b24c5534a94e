"""The content blocks of Bedrock's Converse API."""

import orjson

from jevjudge.inputs.messages.model import Attachment, Part, Reasoning, Text, ToolResult
from jevjudge.inputs.messages.payloads import call_id, read_call, text_in
from jevjudge.inputs.values import Row


def read_part(part: Row) -> list[Part] | None:
    """A block has no type: its one key says what it is. A text block is the same as Gemini's."""
    match list(part.items()):
        case [("json", data)]:
            return [Text(orjson.dumps(data).decode())]
        case [("toolUse", dict(call))]:
            return [read_call(call)]
        case [("toolResult", dict(result))]:
            return [ToolResult(result.get("content") or "", result.get("status") == "error", call_id(result))]
        case [("reasoningContent", dict(reasoning))]:
            return [Reasoning(text_in(reasoning))]
        case [("guardContent", {"image": dict(image)})]:
            return [Attachment("image", image)]
        case [("guardContent" | "citationsContent" as kind, dict(block))]:
            return [Text(text_in(block), is_cited=kind == "citationsContent")]
        case [("searchResult", dict(found))]:
            return [Text(text_in([found.get("title"), found.get("source"), found.get("content")]))]
        case [("document", {"source": dict(source)} as document)] if text_in(source):
            return [Text(text_in([document.get("name"), document.get("context"), source]))]
        case [("image" | "document" | "video" | "audio" as kind, {"source": dict()})]:
            return [Attachment(kind, part)]
        case [("cachePoint" | "toolAddition" | "toolRemoval", dict())]:
            return []
    return None

"""The parts of OpenTelemetry's GenAI messages."""

from jevjudge.inputs.messages.model import Attachment, Part, Text, ToolResult
from jevjudge.inputs.messages.payloads import call_id, call_of, first_of, read_call, without_ids
from jevjudge.inputs.values import Row


def read_part(part: Row) -> list[Part] | None:
    match part:
        case {"type": "text" | "transcription", "content": str(text)}:
            return [Text(text)]
        case {"type": "server_tool_call", "name": name, "server_tool_call": dict(given)}:
            return [call_of(name, without_ids(given), call_id(part))]
        case {"type": "tool_call", "name": _}:
            return [read_call(part)]
        case {"type": "tool_call_response"}:
            return [ToolResult(first_of(part, "response", "result"), call_id=call_id(part))]
        case {"type": "server_tool_call_response", "server_tool_call_response": dict(found)}:
            return [ToolResult(without_ids(found), call_id=call_id(part))]
        case {"type": "blob" | "uri", "modality": modality}:
            return [Attachment(str(modality), part)]
        case {"type": "binary", "media_type": _}:
            return [Attachment("file", part)]
    return None

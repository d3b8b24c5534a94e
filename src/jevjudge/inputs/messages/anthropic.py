"""Anthropic's content blocks, and Inspect's content parts, which use the same names."""

from jevjudge.core.item import Json
from jevjudge.inputs.messages.model import Attachment, Part, Reasoning, Text, ToolResult
from jevjudge.inputs.messages.payloads import call_id, read_call, text_in, without_ids
from jevjudge.inputs.values import Row, dig


def read_part(part: Row) -> list[Part] | None:
    match part:
        case {"type": "thinking" | "redacted_thinking"}:
            return [Reasoning(text_in(part))]
        case {"type": "tool_use", "name": _, "tool_type": _, "result": result}:
            return [read_call(part), ToolResult(part.get("error") or result, bool(part.get("error")))]
        case {"type": "tool_use" | "server_tool_use" | "mcp_tool_use", "name": _}:
            return [read_call(part)]
        case {"type": "tool_result" | "mcp_tool_result"}:
            return [ToolResult(part.get("content") or "", part.get("is_error") is True, call_id(part))]
        case {"type": str(kind), "content": content} if kind.endswith("_tool_result"):
            return [ToolResult(_found(content), str(dig(content, "type")).endswith("_error"), call_id(part))]
        case {"type": "search_result", "content": list(passages)}:
            return [Text(text_in([part.get("title"), part.get("source"), passages]))]
        case {
            "type": "document",
            "source": {"type": "text", "data": body} | {"type": "content", "content": body},
        }:
            return [Text(text_in([part.get("title"), part.get("context"), body]))]
        case {"type": "tool_reference", "tool_name": str(name)}:
            return [Text(name)]
        case {"type": "container_upload" | "browser_state" as kind} | {
            "type": "data" as kind,
            "data": dict(),
        }:
            return [Attachment(kind, part)]
        case {"type": "fallback", "trigger": _} | {"type": "mcp_tool_listing"}:
            return []
    return None


def _found(content: Json) -> Json:
    """A server tool's result, without its ids and encrypted or binary data."""
    if isinstance(content, list):
        return list(map(_found, content))
    if not isinstance(content, dict):
        return content
    if content.get("type") == "base64":
        return f"[{content.get('media_type')}, not shown]"
    return {key: _found(value) for key, value in without_ids(content).items()}

"""OpenAI's chat messages, which most other tools copy, and the items of its Responses API."""

from jevjudge.core.item import Json
from jevjudge.inputs.messages.model import Attachment, Part, Reasoning, Text, ToolCall, ToolResult
from jevjudge.inputs.messages.payloads import (
    call_id,
    call_of,
    first_of,
    read_call,
    text_in,
    without_ids,
    words,
)
from jevjudge.inputs.values import Row

_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking", "reasoning_details", "thinking_blocks")
_SETTINGS_ITEMS = words(
    """additional_tools compaction_trigger configuration_update current_time_reminder mcp_list_tools
    reasoning_deadline"""
)
_HOSTED_TOOLS = words(
    """apply_patch clock code_interpreter computer file_search local_shell shell tool_search video_metadata
    video_read web_search"""
)


def read_part(part: Row) -> list[Part] | None:
    match part:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return [Text(text, is_cited="citations" in part)]
        case {"type": "refusal", "refusal": str(text)}:
            return [Text(text)]
        case {"type": "reasoning" | "reasoning_text" | "summary_text" | "compaction"}:
            return [Reasoning(text_in(part))]
        case {"type": "function_call" | "custom_tool_call" | "mcp_approval_request", "name": _}:
            return [read_call(part)]
        case {"type": "function", "function": {"name": _, "arguments": _}} | {
            "type": "custom",
            "custom": {"name": _, "input": _},
        }:
            return [read_call(part)]
        case {"type": "mcp_call", "name": _}:
            return [read_call(part), *_result(first_of(part, "error", "output"), "error" in part)]
        case {"type": "mcp_approval_response"} | {"type": "tool_search_output"}:
            return [ToolResult(without_ids(part), call_id=call_id(part))]
        case {"type": "program", "code": code, "call_id": _}:
            return [call_of("program", {"code": code}, call_id(part))]
        case {"type": "program_output", "result": result}:
            return [ToolResult(result, call_id=call_id(part))]
        case {"type": "image_generation_call"}:
            return [Attachment("image", part.get("result"))]
        case {"type": str(kind)} if kind in _SETTINGS_ITEMS:
            return []
        case {"type": str(kind)} if kind.endswith("_call_output"):
            return [ToolResult(part.get("output"), part.get("status") == "failed", call_id(part))]
        case {"type": str(kind)} if kind.endswith("_call") and kind.removesuffix("_call") in _HOSTED_TOOLS:
            given = without_ids(part)
            found = given.pop("results", None) or given.pop("outputs", None)
            return [call_of(kind.removesuffix("_call"), given, call_id(part)), *_result(found, False)]
    return None


def _result(output: Json, failed: bool) -> list[Part]:
    return [] if output is None else [ToolResult(output, failed)]


def reasoning_beside(message: Row) -> list[Part]:
    """Reasoning that a server puts in a field of the message."""
    held = next(filter(None, map(message.get, _REASONING_KEYS)), None)
    return [Reasoning(text_in(held))] if held else []


def output_beside(message: Row) -> list[Part]:
    """What a message says or shows outside its content."""
    parts: list[Part] = []
    if isinstance(refusal := message.get("refusal"), str):
        parts.append(Text(refusal))
    if isinstance(audio := message.get("audio"), dict):
        words = audio.get("transcript")
        parts.append(Text(words) if isinstance(words, str) else Attachment("audio", audio))
    if isinstance(images := message.get("images"), list):
        parts += [Attachment("image", image) for image in images]
    return parts


def calls_beside(message: Row) -> list[ToolCall]:
    made = message.get("tool_calls") or message.get("toolCalls") or message.get("function_call") or []
    return list(map(read_call, made if isinstance(made, list) else [made]))

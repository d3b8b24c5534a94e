"""Gemini's parts, in camelCase as its API writes them or in snake_case as its Python SDK does."""

import re

from jevjudge.core.item import Json
from jevjudge.inputs.messages.model import Attachment, Part, Reasoning, Text, ToolResult
from jevjudge.inputs.messages.payloads import call_id, call_of, first_of, read_call, text_in, without_ids
from jevjudge.inputs.values import Row

_CAPITAL = re.compile(r"(?<=[a-z])[A-Z]")
_ANNOTATIONS = ("thought_signature", "media_resolution", "media_processing")


def snake_case(entry: Row) -> Row:
    return {key if key.islower() else _CAPITAL.sub(r"_\g<0>", key).lower(): entry[key] for key in entry}


def read_part(part: Row) -> list[Part] | None:
    """A part has no type: its one key says what it is."""
    if "type" in part or any(key[:1].isupper() for key in part):
        return None
    held = {
        key: value
        for key, value in snake_case(part).items()
        if key not in _ANNOTATIONS and not key.endswith("_metadata")
    }
    is_thought = isinstance(held.get("thought"), bool) and held.pop("thought")
    match list(held.items()):
        case []:
            return [] if part else None
        case [("text", str(text))]:
            return [Reasoning(text) if is_thought else Text(text)]
        case [("function_call", dict(call))]:
            return [read_call(call)]
        case [("tool_call", dict(call))]:
            return [
                call_of(
                    first_of(snake_case(call), "tool_name", "name", "tool_type"),
                    call.get("args"),
                    call_id(call),
                )
            ]
        case [("function_response" | "tool_response", dict(result))]:
            return [ToolResult(_output(result.get("response")), call_id=call_id(result))]
        case [("executable_code", dict(code))]:
            return [call_of("code_execution", without_ids(code), call_id(code))]
        case [("code_execution_result", dict(result))]:
            return [
                ToolResult(
                    result.get("output"), result.get("outcome") not in (None, "OUTCOME_OK"), call_id(result)
                )
            ]
        case [("audio_transcription", dict(heard))]:
            return [Text(text_in(heard))]
        case [("inline_data" | "file_data", dict(data))]:
            return [Reasoning("") if is_thought else Attachment("file", snake_case(without_ids(data)))]
    return None


def _output(response: Json) -> Json:
    """A response must be an object, so other values are wrapped in one."""
    if isinstance(response, dict) and list(response) in (["output"], ["result"]):
        return next(iter(response.values()))
    return response

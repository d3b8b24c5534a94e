"""LangChain's messages in each way that it saves them, and Ragas', which look like them."""

from jevjudge.core.item import Json
from jevjudge.inputs.messages.model import ASSISTANT, SYSTEM, TOOL, USER, Attachment, Part, Text, ToolResult
from jevjudge.inputs.messages.payloads import call_id, present, read_call
from jevjudge.inputs.values import Row

_ROLES = {"human": USER, "ai": ASSISTANT, "system": SYSTEM, "tool": TOOL, "function": TOOL}
_TUPLE_ROLES = ("human", "user", "ai", "assistant", "system", "developer", "tool")
_EXTRAS = ("reasoning_content", "reasoning", "refusal", "audio", "tool_calls", "function_call")


def unwrapped(value: Json) -> Json:
    """The fields of an object that `dumpd` or `messages_to_dict` wrote. Anything else is returned as it is."""
    match value:
        case {"lc": 1, "type": "constructor", "id": [*_, str(name)], "kwargs": dict(fields)}:
            return {"type": name} | present(fields)
        case {"type": str(kind), "data": {"content": _} as fields} if _role(kind) or "role" in fields:
            return {"type": kind} | present(dict(fields))
    return value


def as_chat_message(entry: Json) -> Row | None:
    """The message with a role, as OpenAI would write it."""
    match unwrapped(entry):
        case [str(role), str() | list() as content] if role in _TUPLE_ROLES:
            return {"role": role, "content": content}
        case {"content": _} as found:
            fields = present(dict(found))
            if speaker := fields.get("role") or _role(fields.get("type")) or _implied_role(fields):
                return _with_extras(fields) | {"role": speaker, "content": fields.get("content")}
    return None


def _role(kind: Json) -> str | None:
    return _ROLES.get(str(kind).removesuffix("Chunk").removesuffix("Message").lower())


def _implied_role(fields: Row) -> str | None:
    """`str(message)` leaves the type out."""
    if "additional_kwargs" not in fields:
        return None
    if "tool_call_id" in fields:
        return TOOL
    return ASSISTANT if "tool_calls" in fields or fields.get("response_metadata") else USER


def _with_extras(fields: Row) -> Row:
    """The provider's own fields, and the calls whose arguments could not be parsed."""
    extras = fields.get("additional_kwargs")
    if isinstance(invalid := fields.get("invalid_tool_calls"), list) and invalid:
        parsed = fields.get("tool_calls")
        fields = fields | {"tool_calls": parsed + invalid if isinstance(parsed, list) else invalid}
    if not isinstance(extras, dict):
        return fields
    return fields | {key: extras[key] for key in _EXTRAS if extras.get(key) and not fields.get(key)}


def read_part(part: Row) -> list[Part] | None:
    match part:
        case {
            "type": "tool_call_chunk" | "invalid_tool_call" | "server_tool_call" | "server_tool_call_chunk"
        }:
            return [read_call(part)]
        case {"type": "server_tool_result"}:
            return [ToolResult(part.get("output"), part.get("status") == "error", call_id(part))]
        case {"type": "text-plain"}:
            return [Text(part["text"]) if isinstance(part.get("text"), str) else Attachment("file", part)]
        case {"type": "media", "mime_type": _}:
            return [Attachment("file", part)]
    return None

"""What the forms share: tool calls, and the data inside parts."""

import json

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.inputs.messages.model import ToolCall
from jevjudge.inputs.values import Row, RowError, plain


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARGUMENT_KEYS = ("arguments", "args", "input", "input_parameters", "inputParameters", "parameters")
_CALL_ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id")
_BOOKKEEPING = words(
    """id call_id tool_use_id approval_request_id container_id type status caller created_by execution
    fingerprint cache_control encrypted_content encrypted_stdout pending_safety_checks"""
)


def present(entry: Row) -> Row:
    """Without the nulls that SDKs and Parquet write for every key that is not set."""
    return {key: value for key, value in entry.items() if value is not None}


def first_of(entry: Row, *keys: str) -> Json:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def without_ids(entry: Row) -> Row:
    """What a provider's own tool was given or gave back."""
    return {key: value for key, value in present(entry).items() if key not in _BOOKKEEPING}


def text_in(value: Json) -> str:
    """The words of a reasoning part or a search result, which providers nest in several ways."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_in, value)))
    if isinstance(value, dict):
        keys = ("thinking", "reasoning", "reasoningText", "text", "content", "summary")
        return text_in(next(filter(None, map(value.get, keys)), None))
    return as_text(value)


def sorted_keys(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: sorted_keys(value[key]) for key in sorted(value)}
    return list(map(sorted_keys, value)) if isinstance(value, list) else value


def decoded_json(value: Json) -> Json:
    """The object or list that a text spells. Anything else is returned as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        # Not orjson, which would round a long number.
        return plain(json.loads(value))
    except ValueError, RecursionError, RowError:
        return value


def call_id(entry: Row) -> str | None:
    """What ties a call and its result together. An entry may have an `id` of its own beside it."""
    return as_text(first_of(entry, *_CALL_ID_KEYS)) or None


def call_of(name: Json, arguments: Json, id: str | None = None) -> ToolCall:
    """Equal arguments become equal, whether they came as an object or as JSON text."""
    return ToolCall(name, {} if arguments in (None, "") else sorted_keys(decoded_json(arguments)), id)


def read_call(call: Json) -> ToolCall:
    """An entry of a message's list of calls."""
    if not isinstance(call, dict):
        return call_of(as_text(call), None)
    called = next((call[key] for key in ("function", "custom") if isinstance(call.get(key), dict)), call)
    return call_of(
        first_of(called, "name", "function", "tool_name"), first_of(called, *_ARGUMENT_KEYS), call_id(call)
    )

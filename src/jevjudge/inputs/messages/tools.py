"""Tool definitions in any provider's form, as name, description and parameters."""

from collections.abc import Iterator

from jevjudge.core.item import Json
from jevjudge.inputs.messages.gemini import snake_case
from jevjudge.inputs.messages.payloads import decoded_json, first_of, present, sorted_keys
from jevjudge.inputs.messages.written import decoded
from jevjudge.inputs.values import Row, dig

_GEMINI_TYPES = ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL")


def read_tools(given: Json) -> Json:
    """A value that is no list of definitions, such as a description in words, stays as it is."""
    value = decoded(given) if isinstance(given, str) else given
    entries = value.get("tools") if isinstance(value, dict) else value
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        return given
    return [tool for entry in entries for tool in _definitions(entry)]


def _definitions(entry: Row) -> Iterator[Row]:
    fields = snake_case(present(entry))
    match fields:
        case {"function": dict(inner)} | {"custom": dict(inner)} | {"tool_spec": dict(inner)}:
            yield from _definitions(inner)
        case {"system_tool": dict(inner)}:
            yield from _definitions(inner)
        case {"function_declarations": list(group)} | {"type": "namespace", "tools": list(group)}:
            for member in group:
                yield from _definitions(member) if isinstance(member, dict) else [{"name": member}]
            if "function_declarations" in fields:
                yield from ({"name": name} for name in fields if name != "function_declarations")
        case {"name": name}:
            schema = decoded_json(first_of(fields, "parameters", "input_schema", "parameters_json_schema"))
            if isinstance(schema, dict) and list(schema) == ["json"]:
                schema = schema["json"]
            described = {"description": fields.get("description"), "parameters": sorted_keys(_schema(schema))}
            yield {"name": name} | {key: value for key, value in described.items() if value}
        case {"type": kind}:
            # A provider's own tool. Its settings may hold keys and addresses.
            yield {"name": dig(fields, "server_label") or kind}
        case {"cache_point": _}:
            pass
        case _ if all(isinstance(settings, dict) for settings in fields.values()):
            yield from ({"name": name} for name in fields)
        case _:
            yield entry


def _schema(schema: Json) -> Json:
    """JSON Schema, from Gemini's variant with types in capitals and nulls for what is not set."""
    if isinstance(schema, list):
        return list(map(_schema, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: value.lower() if key == "type" and value in _GEMINI_TYPES else _schema(value)
        for key, value in present(schema).items()
    }

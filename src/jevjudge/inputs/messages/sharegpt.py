"""ShareGPT's turns of `from` and `value`."""

from jevjudge.core.item import Json
from jevjudge.inputs.values import Row


def as_chat_message(entry: Json) -> Row | None:
    """The turn as OpenAI would write it. The roles `function_call` and `observation` are kept."""
    match entry:
        case {"from": str(role), "value": value}:
            return {**entry, "role": role, "content": value}
    return None

"""Inspect's logs: a row for each sample and epoch."""

from collections.abc import Iterator

from jevjudge.core.item import Json
from jevjudge.inputs.chat import FAILED_CALL
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.names import CHANGES
from jevjudge.inputs.values import Row, dig

_ATTACHMENT = "attachment://"


def _with_attachments(value: Json, attachments: Json) -> Json:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return dig(attachments, value.removeprefix(_ATTACHMENT)) or value
    if isinstance(value, list):
        return [_with_attachments(part, attachments) for part in value]
    if isinstance(value, dict):
        return {name: _with_attachments(part, attachments) for name, part in value.items()}
    return value


def _text(message: Json) -> Json:
    """What Inspect takes as the completion, unless a solver sets another."""
    content = dig(message, "content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if dig(part, "type") == "text")
    return content


def _answer(steps: list[Row], output: Json) -> tuple[Json, list[str]]:
    """The answer that Inspect scored, after the tool calls that led to it, and what to say of it."""
    message, completion = dig(output, "choices", 0, "message"), dig(output, "completion")
    uses_tools = any(turn.get("tool_calls") for turn in steps)
    if not completion or completion == _text(steps[-1] if uses_tools else message):
        has_several = dig(output, "choices", 1) is not None
        return steps if uses_tools else {"choices": output["choices"]} if has_several else message, []
    if uses_tools:
        return [*steps, {"role": "assistant", "content": completion}], []
    return completion, [
        "samples whose answer is output.completion, not the model's last message"
    ] if message else []


def _convert(row: Row) -> Iterator[Row]:
    attachments = row.get("attachments") or dig(row, "transcript", "content")
    asked, messages, output, options = _with_attachments(
        [row["input"], row.get("messages") or [], row.get("output"), row.get("choices")], attachments
    )
    users = [at for at, turn in enumerate(messages, 1) if turn["role"] == "user"]
    answer, changes = _answer(messages[max(users, default=0) :], output)
    given = asked if isinstance(asked, list) else [{"role": "user"}]
    if len(users) > sum(turn["role"] == "user" for turn in given):
        changes.append("samples with user turns that a solver added, which are not shown")
    system = next((turn["content"] for turn in messages if turn["role"] == "system"), None)
    yield {
        "id": row["id"],
        "repeat": row["epoch"],
        "cluster": row["id"],
        "prompt": asked,
        "options": options,
        "system": None if dig(given, 0, "role") == "system" else system,
        "response": FAILED_CALL if row.get("error") else answer,
        "reference": row.get("target"),
        "group": dig(row, "metadata", "category"),
        CHANGES: changes,
    }


INSPECT = Layout(
    "Inspect",
    "id epoch input target",
    _convert,
    lambda row: isinstance(row.get("output"), dict),
    paths={
        "response": "output.completion",
        "options": "choices",
        "system": "messages",
        "group": "metadata.category",
    },
)

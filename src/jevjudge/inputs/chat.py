"""Prompts and answers, as text or as any vendor's chat messages, in one form."""

import unicodedata

import orjson
import xxhash

from jevjudge.core.item import Json
from jevjudge.core.settings import Settings
from jevjudge.core.text import as_text
from jevjudge.inputs.thinking import Thinking
from jevjudge.inputs.values import Row, RowError, dig, plain, quoted

_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant", "bot": "assistant"}
_ROLES |= {"developer": "system", "function": "tool"}
_TYPOGRAPHY = str.maketrans("\u00a0\u2018\u2019\u201c\u201d", " ''\"\"")
_MESSAGE_BODY = frozenset({"content", "parts", "text", "refusal", "tool_calls", "function_call"})
FAILED_CALL = {"error": "the call failed"}
"""What a layout gives as the answer where the call for it failed."""
_REASONING = ("thinking", "reasoning", "redacted_thinking")


def is_message(value: Json) -> bool:
    return isinstance(value, dict) and (
        ("role" in value and not _MESSAGE_BODY.isdisjoint(value))
        or ("from" in value and "value" in value)
        or ("content" in value and value.get("type") in ("human", "ai", "tool", "system"))
    )


def is_failed_call(answer: Json) -> bool:
    """An API's error object, in place of an answer."""
    return isinstance(answer, dict) and (
        answer.keys() == {"error"} or (answer.get("type") == "error" and "error" in answer)
    )


def is_chat(value: Json) -> bool:
    return isinstance(value, list) and any(map(is_message, value))


def question_of(prompt: Json) -> str:
    """What the user asked, which two versions must share, less what editors change unasked."""
    if not isinstance(prompt, str):
        prompt = "\n\n".join(as_text(turn["content"]) for turn in prompt if turn["role"] == "user")
    text = prompt.strip().replace("\r\n", "\n")
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)


def shared_prompt(prompt: Json) -> Json:
    """A prompt without one version's own earlier answers."""
    return prompt if isinstance(prompt, str) else [turn for turn in prompt if turn["role"] == "user"]


def user_turns(turns: list[Json]) -> list[Row]:
    """A question file's list of turns, as messages."""
    if is_chat(turns):
        return turns
    return [
        {"role": "user", "content": turn.get("content") if isinstance(turn, dict) else turn} for turn in turns
    ]


def chat_or_text(sent: Json) -> Json:
    """Some tools save a chat prompt as JSON text."""
    try:
        return plain(messages) if is_chat(messages := orjson.loads(sent)) else sent
    except orjson.JSONDecodeError:
        return sent


def digest(value: Json) -> str:
    """A short name for a value, which no spreadsheet takes for a number."""
    return "q" + xxhash.xxh3_64_hexdigest(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def tool_call(call: Json) -> Row:
    """A call as its name and arguments. Its id is random, and would make equal answers differ."""
    if not isinstance(call, dict):
        return {"name": as_text(call)}
    called = call["function"] if isinstance(call.get("function"), dict) else call
    given = [
        called.get(name) for name in ("arguments", "args", "input", "input_parameters", "inputParameters")
    ]
    arguments = next((value for value in given if value is not None), None)
    return {"name": called.get("name") or called.get("function"), "arguments": arguments}


class Chats:
    """Normalises one source's text, and notices images and the like, which no judge is shown."""

    def __init__(self, settings: Settings) -> None:
        self._keep_thinking = settings.keep_thinking
        self._thinking = Thinking(() if settings.keep_thinking else settings.think_tags)
        self._has_hidden_parts = False

    def notes(self) -> list[str]:
        """What was changed or left out so far, as phrases that follow the source's name."""
        hidden = "the images, sound or files in its messages are not shown to the judges"
        return [hidden] if self._has_hidden_parts else []

    def split(self, conversation: Json) -> tuple[list[Json], list[Json]]:
        """A conversation up to the user's last message, and all that follows it."""
        if not is_chat(conversation):
            raise RowError(f"expected a list of messages with role and content, not {quoted(conversation)}")
        asked = [at for at, message in enumerate(conversation, 1) if self._role(message) == "user"]
        end = max(asked, default=0)
        return conversation[:end], conversation[end:]

    def prompt(self, value: Json) -> tuple[str, Json]:
        """The system prompt, and the rest: text for one question, messages for more."""
        if not (is_chat(value) or is_message(value)):
            return "", self._content(value)[0]
        messages = self._messages(value)
        start = next((at for at, turn in enumerate(messages) if turn["role"] != "system"), len(messages))
        system = "\n\n".join(turn["content"] for turn in messages[:start])
        turns = [turn | {"content": turn["content"] or ""} for turn in messages[start:]]
        return system, turns[0]["content"] if [turn["role"] for turn in turns] == ["user"] else turns

    def answer(self, value: Json) -> Json:
        """Text, messages if tools were used, or the empty string if there is no answer."""
        if type(value) is str:
            text = self._thinking.strip(value) if "<" in value else value
            return text if text and not text.isspace() else ""
        if is_failed_call(value):
            return ""
        if isinstance(value, dict) and isinstance(dig(value, "choices", 0), dict):
            value = dig(value, "choices", 0, "message") or dig(value, "choices", 0, "text")
        if isinstance(value, dict) and value.get("tool_calls"):
            value = {"role": "assistant"} | value
        if not (is_chat(value) or is_message(value)):
            text, calls = self._content(value)
            return (
                [{"role": "assistant", "content": text, "tool_calls": calls}] if calls else self.answer(text)
            )
        messages = self._messages(value)
        said = [turn for turn in messages if turn["role"] == "assistant"]
        if not said or said[-1]["content"] is None:
            return ""
        if not any(
            turn.get("tool_calls") or turn["content"].strip() for turn in said if turn["content"] is not None
        ):
            return ""
        if len(messages) == 1 and "tool_calls" not in messages[0]:
            return messages[0]["content"]
        return [turn | {"content": turn["content"] or ""} for turn in messages]

    def _role(self, message: Json) -> str:
        if not isinstance(message, dict):
            raise RowError(f"a message is an object with role and content, not {quoted(message)}")
        role = str(message.get("role") or message.get("from") or message.get("type") or "").lower()
        if not role:
            raise RowError(f"a message has no role: {quoted(message)}")
        if role == "function_call":
            return "assistant"
        if role == "function_call_output" or dig(message, "content", 0, "type") == "tool_result":
            return "tool"
        return _ROLES.get(role, role)

    def _messages(self, value: Json) -> list[Row]:
        """Messages of role, content and tool_calls. The content of an unclosed reasoning block is None."""
        messages = []
        for given in value if isinstance(value, list) else [value]:
            role = self._role(given)
            if role in _REASONING and not self._keep_thinking:
                continue
            held = (given.get(name) for name in ("content", "value", "parts", "output", "refusal", "text"))
            text, calls = self._content(next((part for part in held if part is not None), None))
            made = given.get("tool_calls") or given.get("function_call") or []
            made = [given] if given.get("type") == "function_call" else made
            calls += map(tool_call, made if isinstance(made, list) else [made])
            message = {"role": role, "content": self._thinking.strip(text) if role == "assistant" else text}
            messages.append(message | {"tool_calls": calls} if calls else message)
        return messages

    def _content(self, content: Json) -> tuple[str, list[Row]]:
        """A message's text and tool calls."""
        if isinstance(content, str):
            return content, []
        parts = content if isinstance(content, list) else None
        if parts and len(parts) == 1 and isinstance(parts[0], str):
            return parts[0], []
        if not parts or not all(
            isinstance(part, dict) and ("type" in part or part.keys() == {"text"}) for part in parts
        ):
            return "" if content in (None, [], {}) else orjson.dumps(content).decode(), []
        calls = [tool_call(part) for part in parts if part.get("type") == "tool_use"]
        return "\n".join(filter(None, map(self._part_text, parts))), calls

    def _part_text(self, part: Row) -> str:
        kind = str(part.get("type") or "text")
        if kind in _REASONING:
            return as_text(part.get(kind)) if self._keep_thinking else ""
        if kind == "tool_use":
            return ""
        if kind == "tool_result":
            return self._content(part.get("content"))[0]
        if kind.endswith("text") or kind == "refusal":
            return as_text(part.get("text") or part.get("refusal"))
        if any(medium in kind for medium in ("image", "audio", "video", "file", "document")):
            self._has_hidden_parts = True
            return f"[{kind} {digest(part)[1:9]}, not shown]"
        return as_text(part)

"""Prompts and answers, as text or as any provider's messages, in the form that an item holds."""

import re
import unicodedata

import orjson

from jevjudge.core.item import ANSWERS, Json, State
from jevjudge.core.settings import Settings
from jevjudge.core.text import as_text
from jevjudge.inputs.messages import harmony, written
from jevjudge.inputs.messages.changes import Change, Changes
from jevjudge.inputs.messages.envelopes import is_failed_call, is_provider_error, read_transcript
from jevjudge.inputs.messages.exchange import Messages, repeats_question
from jevjudge.inputs.messages.keys import is_only_data
from jevjudge.inputs.messages.model import ASSISTANT, USER, Message, Text, Transcript
from jevjudge.inputs.messages.parts import UnknownPart, read_data
from jevjudge.inputs.messages.payloads import read_call
from jevjudge.inputs.messages.reader import is_chat, is_message, read_messages
from jevjudge.inputs.messages.rendering import Renderer, call_row, digest
from jevjudge.inputs.values import Row

__all__ = [
    "FAILED_CALL",
    "Chats",
    "chat_or_text",
    "digest",
    "is_chat",
    "is_failed_call",
    "is_message",
    "question_of",
    "shared_prompt",
    "tool_call",
    "user_turns",
]

FAILED_CALL = {"error": "the call failed"}
"""What a layout gives as the answer where the call for it failed."""

_TYPOGRAPHY = str.maketrans("\u00a0\u2018\u2019\u201c\u201d", " ''\"\"")
_PROMPT_AND_ANSWERS = ("prompt", *ANSWERS)
_STARTS = (*written.STARTS, *harmony.TEXT_STARTS, "<|start|>")
_STARTS_BY_INITIAL = {start[0]: tuple(s for s in _STARTS if s[0] == start[0]) for start in _STARTS}
_LIKE_MESSAGES = re.compile(r"""[\[{\s]++["'](?:role|messages|choices|candidates|lc)["']|\[?\w+Message\(""")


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
    """Some tools save a chat prompt as text."""
    return messages if isinstance(sent, str) and is_chat(messages := written.decoded(sent)) else sent


def tool_call(call: Json) -> Row:
    """A call as its name and arguments."""
    return call_row(read_call(call))


class Chats:
    """Reads one source's prompts and answers, and counts what it changes or leaves out."""

    def __init__(self, settings: Settings) -> None:
        self.changes = Changes()
        self.renderer = Renderer(settings, self.changes)

    def notes(self, answer_column: str = "COLUMN") -> list[str]:
        """What was changed or left out so far, as phrases that follow the source's name."""
        return self.changes.notes(answer_column)

    def add_plain_text(self, state: State, fields: Row) -> bool:
        """The quick way, for most rows. False if the prompt or an answer is blank, or may need reading."""
        for name in _PROMPT_AND_ANSWERS:
            if name not in fields:
                continue
            text = fields[name]
            if type(text) is not str or not text or text.isspace():
                return False
            starts = _STARTS_BY_INITIAL.get(text[0])
            if starts and text.startswith(starts) and not is_only_data(text):
                return False
            may_hold_tags = name != "prompt" and ("<" in text or "[" in text)
            if may_hold_tags and ("<|" in text or self.renderer.thinking.has_tag(text)):
                return False
            state[name] = text
        return True

    def read_prompt(self, value: Json) -> Transcript | None:
        """A prompt's or a whole conversation's messages. None for plain text and other data."""
        if isinstance(value, Transcript):
            return value
        found = self._read(value, USER)
        if not found or (isinstance(value, str) and not found.has(USER)):
            return None
        return self._counted(found, value, Change.PROMPT_KEYS)

    def read_answer(self, value: Json, asked: Messages = ()) -> Transcript:
        """An answer's messages, which may repeat what was `asked`. Other text or data is one message."""
        if isinstance(value, Transcript):
            return value
        found = self._read(value, ASSISTANT)
        if found is None or not _is_answer(found, asked, isinstance(value, str)):
            return self.as_written(value, ASSISTANT)
        if found.is_wrapped and not found.failed:
            self.changes.add(Change.UNWRAPPED)
        if found.joined_texts:
            self.changes.add(Change.JOINED_TEXTS)
        return self._counted(found, value, Change.ANSWER_KEYS)

    def as_written(self, value: Json, role: str) -> Transcript:
        """Text or data as one message."""
        if isinstance(value, str):
            return Transcript((Message(role, (Text(value),)),))
        if isinstance(value, list | dict) and not _is_one_text(value):
            self.changes.add(Change.STRUCTURED)
            return Transcript((Message(role, (Text(orjson.dumps(value).decode()),)),))
        return Transcript((Message(role, tuple(read_data(value))),))

    def _read(self, value: Json, speaker: str) -> Transcript | None:
        written.refuse_lossy_print(value)
        return self._read_text(value, speaker) if isinstance(value, str) else read_transcript(value, speaker)

    def _read_text(self, text: str, speaker: str) -> Transcript | None:
        """The messages that a text spells. A model can write JSON too, so a doubt leaves the text as it is."""
        if text.startswith("<|start|>") and speaker == USER and (entries := harmony.split_text(text)):
            return Transcript(read_messages(entries))
        if is_only_data(text):
            return None
        if (value := written.decoded(text)) is text:
            if _LIKE_MESSAGES.match(text):
                self.changes.add(Change.UNDECODED)
            return None
        if isinstance(value, dict) and list(value) == ["error"] and not is_provider_error(value):
            return None
        try:
            return read_transcript(value, speaker)
        except UnknownPart:
            if isinstance(value, dict) or is_chat(value):
                raise
            self.changes.add(Change.UNDECODED)
            return None

    def _counted(self, found: Transcript, given: Json, keys_left_out: Change) -> Transcript:
        if isinstance(given, str):
            self.changes.add(Change.DECODED)
        if found.other_answers:
            self.changes.add(Change.OTHER_ANSWERS)
        if found.other_keys:
            self.changes.add(keys_left_out, *found.other_keys)
        if found.message_keys:
            self.changes.add(Change.MESSAGE_KEYS, *found.message_keys)
        return found


def _is_one_text(value: Json) -> bool:
    return isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)


def _is_answer(found: Transcript, asked: Messages, is_text: bool) -> bool:
    """Whether these are the model's messages, and not data that it wrote with a `role` in it."""
    if repeats_question(found.messages, asked):
        return True
    if found.is_wrapped:
        return found.has(ASSISTANT) or not found.messages
    return found.has(ASSISTANT) and not (is_text and found.has(USER))

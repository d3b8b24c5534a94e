"""A row's system prompt, evidence and reference, as text."""

import re

import orjson

from jevjudge.core.item import ANSWERS, Json, State
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import Chats
from jevjudge.inputs.messages.changes import Change
from jevjudge.inputs.messages.envelopes import read_system, read_transcript
from jevjudge.inputs.messages.model import ASSISTANT
from jevjudge.inputs.messages.parts import is_surely_part
from jevjudge.inputs.messages.payloads import decoded_json, first_of
from jevjudge.inputs.messages.reader import is_chat, is_message
from jevjudge.inputs.messages.written import decoded
from jevjudge.inputs.names import CONTEXT_FIELDS
from jevjudge.inputs.other_inputs import LANGUAGE_MODEL
from jevjudge.inputs.values import Row, dig

_NOTHING_RETRIEVED = "(no passages)"
_ONE_WORD = re.compile(r"[\w./:@+-]+", re.ASCII)
_VERSION_WORD = re.compile(r"(?<![a-z])(baseline|candidate|ours|v\d+)(?![a-z])", re.IGNORECASE)
_ANY_ONE = "Any one of these is a right answer:"


def add_context(state: State, fields: Row, chats: Chats) -> None:
    if "other_evidence" in fields and fields.get("evidence") in (None, ""):
        fields["evidence"] = fields["other_evidence"]
    if fields.get("instructions") and (text := _system(fields["instructions"], chats)).strip():
        state["system"] = text
    for name in CONTEXT_FIELDS:
        if (value := fields.get(name)) is None:
            continue
        if name.startswith("system"):
            if isinstance(value, str) and _names_a_version(value.strip()):
                # A name such as "baseline-v2" would tell the judge which version is which.
                chats.changes.add(Change.SYSTEM_NAME, value)
                continue
            text = _system(value, chats)
        elif name.startswith("evidence"):
            text = _NOTHING_RETRIEVED if value == [] else _passages(value)
        else:
            text = _reference(value, fields, chats)
        if text and not text.isspace():
            state[name] = text


def _names_a_version(text: str) -> bool:
    return bool(_ONE_WORD.fullmatch(text) and (LANGUAGE_MODEL.search(text) or _VERSION_WORD.search(text)))


def _system(value: Json, chats: Chats) -> str:
    if isinstance(value, str):
        parts = decoded(value)
        if not (isinstance(parts, list) and parts and all(map(is_surely_part, parts))):
            return value
        value = parts
    return "\n\n".join(turn["content"] for turn in chats.renderer.turns(read_system(value)))


def _passages(value: Json) -> str:
    """Passages are set apart by blank lines."""
    if isinstance(value, list):
        value = [first_of(p, "text", "content") or p if dig(p, "type") == "text" else p for p in value]
    return as_text(value)


def _reference(value: Json, fields: Row, chats: Chats) -> str:
    """A list holds several right answers, unless the model was to answer with a list."""
    if not isinstance(value, list | dict):
        return as_text(value)
    if (found := read_transcript(value, ASSISTANT)) and found.has(ASSISTANT):
        if is_chat(value) or is_message(value):
            return as_text(chats.renderer.turns(found.messages))
        return "\n\n".join(filter(None, (message.text for message in found.messages)))
    if isinstance(value, dict) or len(value) == 1:
        return as_text(value)
    if has_list_answer(fields):
        return orjson.dumps(value).decode()
    if not value or any(isinstance(entry, list | dict) for entry in value):
        return _passages(value)
    chats.changes.add(Change.REFERENCES)
    return _any_one_of(value)


def _any_one_of(answers: list[Json]) -> str:
    return "\n- ".join([_ANY_ONE, *map(as_text, answers)])


def has_list_answer(fields: Row) -> bool:
    """Whether an answer of the row is a list of data, as a list or as text."""
    answers = (fields.get(name) for name in ANSWERS)
    values = (decoded(answer) if isinstance(answer, str) else answer for answer in answers)
    return any(isinstance(v, list) and not is_chat(v) and not any(map(is_surely_part, v)) for v in values)


def one_whole_list(one: Json, other: Json) -> Json:
    """Of two readings of one list of references, the one that takes it as a single answer. Else None.

    A version that failed to answer with a list must not get the easier reference.
    """
    for whole, several in ((one, other), (other, one)):
        if isinstance(answers := decoded_json(whole), list) and several == _any_one_of(answers):
            return whole
    return None

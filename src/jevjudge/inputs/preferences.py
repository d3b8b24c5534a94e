"""Rows of `chosen` and `rejected`, whose names and order would give the label away."""

from jevjudge.core.item import Json
from jevjudge.core.request import TIE
from jevjudge.inputs.chat import chat_or_text, digest, is_chat
from jevjudge.inputs.messages.model import ASSISTANT, USER
from jevjudge.inputs.messages.reader import read_messages
from jevjudge.inputs.values import Row, shared_length

_ASSISTANT_TURN = "\n\nAssistant:"


def as_pair(fields: Row) -> Row:
    """The prompt, the answers in an order that only their text decides, and the chosen one's side as gold."""
    prompt, answers = fields.get("prompt"), [chat_or_text(fields["chosen"]), chat_or_text(fields["rejected"])]
    if all(is_chat(answer) and ASSISTANT not in _roles(answer[0]) for answer in answers):
        asked = _up_to_question(answers[0][: shared_length(*answers)] or answers[0][:1])
        if answers[1][: len(asked)] == asked:
            prompt, answers = asked, [answer[len(asked) :] for answer in answers]
        else:
            prompt = None
    elif not prompt and all(isinstance(answer, str) for answer in answers):
        prompt = _shared_start(*answers)
        answers = [answer[len(prompt) :].lstrip() for answer in answers]
    chosen, rejected = (digest([prompt, answer]) for answer in answers)
    first, second = answers if chosen <= rejected else reversed(answers)
    gold: Json = TIE if chosen == rejected else "A" if chosen < rejected else "B"
    return {"prompt": prompt, "response_a": first, "response_b": second, "gold": gold}


def _roles(entry: Json) -> list[str]:
    return [message.role for message in read_messages([entry])]


def _up_to_question(entries: list[Json]) -> list[Json]:
    """The entries stay as they were given, since their hash decides the order of the sides."""
    return entries[: max((at for at, entry in enumerate(entries, 1) if USER in _roles(entry)), default=0)]


def _shared_start(one: str, other: str) -> str:
    """What two whole texts start with, cut back to the last `Assistant:` or else to a whole word."""
    start = one[: shared_length(one, other)]
    if (turn := start.rfind(_ASSISTANT_TURN)) >= 0:
        return start[: turn + len(_ASSISTANT_TURN)]
    return start[: max(start.rfind(" "), start.rfind("\n"), 0)]

"""An item as a rater may see it, and the way back from the rater's choice to the row's own label."""

import hmac
import re
from dataclasses import dataclass
from typing import Any

from jevjudge.api.review_log import BOTH, NEITHER, UNSURE
from jevjudge.core.item import CONVERSATION, SIDES, Json, State
from jevjudge.core.request import TIE
from jevjudge.core.rubric import CANDIDATE_LABELS, Rubric

_LABEL_KEYS = "1234567890qwertyiopasdfghjklzxvm"
_NAMED_SIDES = {
    name + side: f"reply {number}"
    for name in ("response", CONVERSATION)
    for number, side in enumerate(SIDES, 1)
}


@dataclass(frozen=True)
class Choice:
    name: str
    """What the rater sees, and types in a spreadsheet."""
    key: str
    meaning: str
    label: str | None
    answer: str


@dataclass(frozen=True)
class Card:
    id: str
    question: str
    context: State
    replies: list[State]
    choices: list[Choice]

    def blind(self) -> dict[str, Any]:
        """All that may leave this process. Fields are lists, since a browser reorders an object's keys."""
        return {
            "id": self.id,
            "question": self.question,
            "context": list(self.context.items()),
            "replies": [list(reply.items()) for reply in self.replies],
            "choices": [{"name": c.name, "key": c.key, "meaning": c.meaning} for c in self.choices],
        }


def opaque_id(secret: bytes, key: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "r" + _keyed(secret, "id", key)[:6].hex()


def make_card(secret: bytes, key: str, state: State, rubric: Rubric, *, ties: bool) -> Card:
    """With `ties`, both and neither come to the label tie."""
    context, replies = _split(rubric.select(state), rubric)
    if len(replies) > 1:
        order = sorted(range(len(replies)), key=lambda place: _keyed(secret, f"place {place}", key))
        replies = [replies[place] for place in order]
        options = [(f"Reply {n}", "", CANDIDATE_LABELS[place]) for n, place in enumerate(order, 1)]
    else:
        options = [(label, meaning, label) for label, meaning in rubric.labels.items()]
    own_keys = all(len(name) == 1 and name.isdigit() for name, _, _ in options)
    choices = [
        Choice(name, name if own_keys else _LABEL_KEYS[place : place + 1], meaning, label, label)
        for place, (name, meaning, label) in enumerate(options)
    ]
    draw, two = TIE if ties else None, len(choices) == 2
    choices += [
        Choice("Both" if two else "All", "b", "Equally right.", draw, BOTH),
        Choice("Neither" if two else "None", "n", "Equally wrong.", draw, NEITHER),
        Choice("Can't tell", "c", "", None, UNSURE),
    ]
    question = re.sub("|".join(_NAMED_SIDES), lambda side: _NAMED_SIDES[side[0]], rubric.instructions.strip())
    return Card(opaque_id(secret, key), question, context, replies, choices)


def _split(shown: State, rubric: Rubric) -> tuple[State, list[State]]:
    if rubric.is_best_of:
        responses = shown.pop("responses")
        return shown, [{"response": _unsigned(response)} for response in responses.values()]
    if not rubric.is_pairwise:
        reply = {"response": _unsigned(shown.pop("response"))} if "response" in shown else {}
        return shown, [reply] if reply else []
    # A version's own system prompt would name that version on every card.
    sided = dict.fromkeys(name[:-2] for name in shown if name.endswith(SIDES) and name[:-2] != "system")
    context = {name: value for name, value in shown.items() if not name.endswith(SIDES) and name not in sided}
    names = sorted(sided, key=lambda name: name == "response")
    return context, [
        {name: _unsigned(shown.get(name + side, shown.get(name, ""))) for name in names} for side in SIDES
    ]


def _unsigned(value: Json) -> Json:
    """A chat without its system turns, or the names and ids that tell one model's messages from another's."""
    if not (isinstance(value, list) and all(isinstance(turn, dict) and "role" in turn for turn in value)):
        return value
    kept = ("role", "content", "tool_calls")
    return [{name: turn[name] for name in kept if name in turn} for turn in value if turn["role"] != "system"]


def _keyed(secret: bytes, purpose: str, key: str) -> bytes:
    return hmac.digest(secret, f"{purpose} {key}".encode(), "sha256")

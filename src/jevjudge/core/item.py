"""One row to be judged."""

from dataclasses import dataclass, field
from typing import Any

type Json = Any
type State = dict[str, Json]

SIDES = ("_a", "_b")
ANSWERS = ("response", "response_a", "response_b")
"""The fields that hold one answer each."""
CONVERSATION = "conversation"
"""The field that holds every turn. An item has it only if a rubric names it."""
SAME_QUESTION = "same question "
"""Starts the name of a cluster that was inferred from the prompt."""
REPORTED_ERROR = "reported_error"
"""In `Item.meta`, with `_a` or `_b` in a pair: what the row says under `error`, beside an answer."""
FAILED_CALLS = "failed_calls"
"""In `Item.meta`: the answer fields that are blank because the call for them failed."""


# No slots: orjson writes a dataclass three times as fast without them.
@dataclass
class Item:
    """A validated row.

    `state` holds everything a rubric may name. `prompt` and `response` are text or a list of chat
    messages. A name ending in `_a` or `_b` belongs to one side of a pair (in `compare`, old and new):
    `response_a`, and where the versions differ in them, `system_a`, `evidence_a` or `prompt_a`.
    An answer that is empty, blank or failed is the empty string.
    """

    id: str | int
    state: State
    group: str | None = None
    cluster: str | None = None
    gold: str | None = None
    labels: list[str] | None = None
    """The labels this row was recorded with."""
    judgments: dict[str, list[dict[str, Json]]] | None = None
    meta: dict[str, Json] = field(default_factory=dict)
    """Never sent to a judge. A one-answer comparison keeps new's `judgments_b` and `gold_b` here."""
    unjudgeable: str | None = None
    """Why this row can have no verdict, such as a prompt that old was never asked."""


def swap_sides(state: State) -> State:
    """The same pair the other way round, with its fields in the same places."""
    other = {"_a": "_b", "_b": "_a"}
    mirrored = {name: name[:-2] + other[name[-2:]] if name.endswith(SIDES) else name for name in state}
    if all(name in state for name in mirrored.values()):
        return {name: state[source] for name, source in mirrored.items()}
    return {mirrored[name]: value for name, value in state.items()}


def one_side(state: State, side: str) -> State:
    """A pair's state as a one-answer state, for side `_a` or `_b`."""
    shared = {name: value for name, value in state.items() if not name.endswith(SIDES)}
    return shared | {name[:-2]: value for name, value in state.items() if name.endswith(side)}

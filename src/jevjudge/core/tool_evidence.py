"""An agent's tool results as the evidence for what it says."""

from jevjudge.core.item import Json, State
from jevjudge.core.text import as_text

NO_TOOL_RESULTS = "(no tool results)"


def tool_results(state: State) -> str:
    """Every result in a one-answer state, after the calls that say what it is about. Empty if there is none."""
    turns = [*_turns(state.get("prompt")), *_turns(state.get("response"))]
    last = max((at for at, turn in enumerate(turns, 1) if turn["role"] == "tool"), default=0)
    passages: list[str] = []
    for turn in turns[:last]:
        passages += (f"[tool call] {as_text(call)}" for call in turn.get("tool_calls", ()))
        if turn["role"] == "tool":
            passages.append(f"[tool result] {turn['content']}")
    return "\n\n".join(passages)


def with_tool_evidence(state: State) -> State:
    """The results move out of the response, or it would be its own evidence."""
    if not (response := state.get("response")):
        return state
    words = [turn["content"] for turn in _turns(response) if turn["role"] == "assistant" and turn["content"]]
    return state | {
        "evidence": tool_results(state) or NO_TOOL_RESULTS,
        "response": "\n\n".join(words) or response,
    }


def _turns(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []

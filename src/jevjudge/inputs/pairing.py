"""Two versions' answers to one question, as one item."""

from jevjudge.core.item import CONVERSATION, FAILED_CALLS, REPORTED_ERROR, SIDES, Item, Json, State
from jevjudge.inputs.chat import question_of, shared_prompt
from jevjudge.inputs.context import one_whole_list

_OWN = frozenset({"system", "evidence", "tools"})
"""What one version does not inherit from the other. The rest describes the question."""


def asked_in(item: Item, question: Json) -> str | None:
    """What the two versions must agree on: a layout's own `question`, else the user's turns.

    Whole conversations need only start alike, since what a user says next depends on the answer.
    """
    prompt = question or item.state.get("prompt")
    if CONVERSATION in item.state and isinstance(prompt, list):
        prompt = shared_prompt(prompt)[:1]
    return None if prompt is None else question_of(prompt)


def pair_state(old: State, new: State, question: Json) -> State:
    is_bare = len(old) == len(new) == 2 and "prompt" in old and "response" in old and "response" in new
    if is_bare and old["prompt"] == new.get("prompt"):
        return {"prompt": old["prompt"], "response_a": old["response"], "response_b": new["response"]}
    state: State = {}
    for name in sorted(old.keys() | new.keys()):
        sides = {name + side: own[name] for side, own in (("_a", old), ("_b", new)) if name in own}
        first, *rest = sides.values()
        if name == "response" or (rest != [first] if rest else name in _OWN):
            state |= sides
        else:
            state[name] = first
    if whole := one_whole_list(state.get("reference_a"), state.get("reference_b")):
        del state["reference_a"], state["reference_b"]
        state["reference"] = whole
    if "prompt_a" in state and "prompt_b" in state:
        prompts = [state["prompt_a"], state["prompt_b"]]
        if all(isinstance(prompt, str) for prompt in prompts) and len(set(map(question_of, prompts))) == 1:
            # Only spaces or typography differ, which is nothing to show a judge.
            state["prompt"] = min(state.pop("prompt_a"), state.pop("prompt_b"))
        else:
            state["prompt"] = question or min(map(shared_prompt, prompts), key=repr)
    return state


def pair(old: Item, new: Item, question: Json) -> Item:
    """`old`, made into the pair."""
    old.state = pair_state(old.state, new.state, question)
    if old.meta or new.meta:
        _keep_errors(old, new)
    if old.group is None:
        old.group = new.group
    if old.cluster is None:
        old.cluster = new.cluster
    old.labels = old.labels or new.labels
    if new.judgments:
        old.meta["judgments_b"] = new.judgments
    if new.gold is not None:
        old.meta["gold_b"] = new.gold
    return old


def _keep_errors(old: Item, new: Item) -> None:
    sides = dict(zip(SIDES, (old.meta, new.meta), strict=True))
    if failed := ["response" + side for side, meta in sides.items() if FAILED_CALLS in meta]:
        old.meta[FAILED_CALLS] = failed
    for side, meta in sides.items():
        if REPORTED_ERROR in meta:
            old.meta[REPORTED_ERROR + side] = meta.pop(REPORTED_ERROR)
    set_aside_if_old_failed(old)


def set_aside_if_old_failed(item: Item) -> None:
    """Nobody knows what old would have said, so new cannot be said to beat it."""
    if "response_a" in item.meta.get(FAILED_CALLS, ()):
        item.unjudgeable = "old's call failed"


def _unanswered(state: State) -> State:
    blank = state | {"response": ""}
    return blank | {CONVERSATION: ""} if isinstance(state.get(CONVERSATION), list) else blank


def without_new(old: Item) -> Item:
    """A question that new did not answer: its answer is blank."""
    blank = Item(old.id, _unanswered(old.state))
    old.meta["missing"] = "new"
    return pair(old, blank, None)


def without_old(new: Item) -> Item:
    """A question that old was never asked, which can have no verdict."""
    blank = Item(new.id, _unanswered(new.state), meta={"missing": "old"}, unjudgeable="missing from old")
    return pair(blank, new, None)

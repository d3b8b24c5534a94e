"""The objects in which an application's input and output are logged, such as `{"question": ...}`.

A provider's request or reply is no wrapper: it is passed on whole, for the reader of messages.
"""

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import FAILED_CALL
from jevjudge.inputs.formats.json_text import parse_json
from jevjudge.inputs.names import CHANGES, MEANINGS, field_named, is_run_id, spelling, spellings
from jevjudge.inputs.other_inputs import (
    OTHER_INPUTS,
    holds_only_ids,
    is_machinery,
    may_be_a_setting,
)
from jevjudge.inputs.paths import structure_in
from jevjudge.inputs.values import Row, RowError, dig, listed

_ASKING = spellings("message text q msg utterance user user_text query_str input_text task")
_ANSWERING = spellings("text content message result value summary task_output")
_HISTORY = spellings("history chat_history message_history conversation_history")
_SOURCES = spellings("sources source_documents docs chunks retrieved_documents retrieved_docs")
_PASSAGE_TEXT = (
    ("page_content",),
    ("kwargs", "page_content"),
    ("document.content",),
    ("document", "content"),
)
_BOOKKEEPING = spellings(
    """id model model_name model_id provider temperature top_p top_k max_tokens max_output_tokens seed stream
    config metadata usage tokens cost latency latency_ms duration timestamp created_at finish_reason status
    version variant prompt_version user_id callbacks self error"""
)
_PROVIDERS_KEYS = ("role", "choices", "candidates", "generations", "tool_calls", "lc", "object", "stopReason")


def logged(value: Json) -> Json:
    """A value that a tool may have saved as JSON text, even twice over."""
    if type(value) is str and value.startswith('"') and value.endswith('"'):
        try:
            value = parse_json(value.encode())
        except RowError:
            return value
    return structure_in(value)


def asks(name: str) -> bool:
    """Whether a key or variable of this name usually holds the user's question."""
    return field_named(name) == "prompt" or spelling(name) in _ASKING


def is_wrapper(given: Json) -> bool:
    return isinstance(given, dict) and (any(map(asks, given)) or _is_call(given) or _is_request(given))


def opened(given: Json, returned: Json, expected: Json = None) -> Row:
    """The fields in a call's input, its output and the output that was expected."""
    changes: list[str] = []
    given = logged(given)
    fields = _input(given, changes)
    fields |= _output(logged(returned), given, changes)
    if (reference := _reference(logged(expected))) is not None:
        fields["reference"] = reference
    return fields | {CHANGES: changes}


def opened_fields(fields: Row, mapped: set[str], *, is_trace: bool) -> Row:
    """A plain row's fields, opened if it comes from a trace or its input is a wrapper. `mapped` ones stay."""
    given, returned = fields.get("prompt"), fields.get("response")
    if not (is_trace or is_wrapper(logged(given))):
        return fields
    found = opened(
        *(None if name in mapped else fields.get(name) for name in ("prompt", "response", "reference"))
    )
    if "response" not in fields or (found["response"] == structure_in(returned)):
        if (
            isinstance(returned, str)
            and isinstance(found["response"], dict)
            and not _is_providers(found["response"])
        ):
            found[CHANGES].append("outputs with no key such as answer, shown as JSON")
        del found["response"]
    own = {name for name, value in fields.items() if value not in (None, "")} - {
        "prompt",
        "response",
        "reference",
    }
    return fields | {name: value for name, value in found.items() if name not in mapped | own}


def _is_call(given: Row) -> bool:
    return (
        given.keys() == {"args", "kwargs"}
        and isinstance(given["kwargs"], dict)
        and isinstance(given["args"], list)
    )


def _is_request(given: Row) -> bool:
    return any(isinstance(given.get(name), list) and given[name] for name in ("messages", "contents"))


def _is_providers(value: Row) -> bool:
    if "choices" in value and not isinstance(dig(value, "choices", 0), dict):
        return False
    return not value.keys().isdisjoint(_PROVIDERS_KEYS) or ("type" in value and "content" in value)


def _filled(held: Row) -> Row:
    return {name: value for name, value in held.items() if value not in (None, "", [], {})}


def _not_shown(what: str, names: list[str]) -> str:
    return f"{what} with other keys ({listed(names)}), not shown to the judges"


def _best_named(names: list[str]) -> str | None:
    return min(names, key=lambda name: (MEANINGS.get(spelling(name), ("", 1000))[1], name), default=None)


def _input(given: Json, changes: list[str]) -> Row:
    if not isinstance(given, dict) or _is_providers(given):
        return {"prompt": given}
    if _is_call(given):
        first, *more = given["args"] or [None]
        given = (
            {"input": first} | {f"argument {n}": value for n, value in enumerate(more, 2)} | given["kwargs"]
        )
    rest = _filled(given)
    fields = _take_evidence(rest)
    if _is_request(given):
        known = ("messages", "system", "tools")
        unshown = [
            name
            for name, value in rest.items()
            if isinstance(value, str) and " " in value and field_named(name) not in known
        ]
        if unshown:
            changes.append(_not_shown("inputs", unshown))
        return fields | {"prompt": given}
    history: list[Json] = []
    for name in list(rest):
        field = "system" if name == "instructions" and "input" in rest else field_named(name)
        if spelling(name) in _HISTORY and isinstance(dig(rest[name], 0), dict):
            history = rest.pop(name)
        elif field and field not in fields and _is_own_field(field, name, rest[name]):
            fields[field] = rest.pop(name)
    plain = [name for name in rest if not (is_machinery(name, rest[name]) or may_be_a_setting(name))]
    asking = _best_named(list(filter(asks, rest))) or (plain[0] if len(plain) == 1 else None)
    inner: Row = _input(rest.pop(asking), changes) if asking else {"prompt": None}
    if history and isinstance(inner["prompt"], str):
        inner["prompt"] = [*history, {"role": "user", "content": inner["prompt"]}]
    elif history:
        rest["history"] = history
    others = [*inner.get(OTHER_INPUTS, ()), *map(list, sorted(rest.items()))]
    return fields | inner | {OTHER_INPUTS: others}


def _is_own_field(field: str, name: str, value: Json) -> bool:
    """Whether a part of an input belongs outside the prompt. A `target` is more likely part of the task."""
    if field == "options":
        return isinstance(value, list)
    return field in ("system", "tools", "reference") and name != "target"


def _output(returned: Json, given: Json, changes: list[str]) -> Row:
    if not isinstance(returned, dict) or _is_providers(returned):
        return {"response": returned}
    # A chain often returns its input beside its answer.
    rest = {name: value for name, value in returned.items() if value != dig(given, name)}
    fields = _take_evidence(rest) | _take_steps(rest)
    answering = _best_named(
        [
            name
            for name in returned
            if field_named(name) == "response" and (name in rest or returned[name] is None)
        ]
    )
    unshown = [name for name in _filled(rest) if not asks(name)]
    rest = {k: v for k, v in _filled(rest).items() if spelling(k) not in _BOOKKEEPING and not is_run_id(k)}
    if answering is None and _is_request(returned):
        return fields | {"response": returned}
    if answering is None and len(rest) == 1 and spelling(next(iter(rest))) in _ANSWERING:
        answering = next(iter(rest))
    if returned.get("error") and not (returned[answering] if answering else rest):
        return {"response": FAILED_CALL}
    if answering is None:
        return {"response": returned}
    if unshown := [name for name in unshown if name != answering]:
        changes.append(_not_shown("outputs", unshown))
    return fields | _output(returned[answering], given, changes)


def _reference(expected: Json) -> Json:
    if not isinstance(expected, dict):
        return None if expected == "" else expected
    if isinstance(facts := expected.get("expected_facts"), list) and "expected_response" not in expected:
        # All the facts are expected, whereas a list of references would be alternatives.
        return "\n".join(map(as_text, facts))
    named = [name for name in expected if field_named(name) == "reference"]
    named = named or [name for name in expected if field_named(name) == "response"]
    if len(expected) == 1 and (only := next(iter(expected))) and spelling(only) in _ANSWERING:
        named = [only]
    return _reference(expected[name]) if (name := _best_named(named)) else expected or None


def _take_evidence(held: Row) -> Row:
    names = [name for name in held if field_named(name) == "evidence" or spelling(name) in _SOURCES]
    name = _best_named([name for name in names if held[name] is not None and not holds_only_ids(held[name])])
    return {"evidence": passages(held.pop(name))} if name else {}


def _take_steps(held: Row) -> Row:
    """A LangChain agent's `intermediate_steps`, each an action and what its tool returned."""
    steps = held.get("intermediate_steps")
    if not isinstance(steps, list):
        return {}
    actions = [dig(step, 0, "kwargs") or dig(step, 0) for step in steps]
    if not all(dig(action, "tool") for action in actions):
        return {}
    del held["intermediate_steps"]
    return {
        "tools_called": [
            {"name": action["tool"], "arguments": action.get("tool_input"), "output": dig(step, 1)}
            for action, step in zip(actions, steps, strict=True)
        ]
    }


def passages(retrieved: Json) -> Json:
    """Retrieved documents as their texts."""
    retrieved = logged(retrieved)
    if isinstance(retrieved, dict) and len(retrieved) == 1:
        (only,) = retrieved.values()
        retrieved = only if isinstance(only, list) else retrieved
    if not isinstance(retrieved, list):
        return retrieved
    paths = (*_PASSAGE_TEXT, ("content",), ("text",))
    return [next(filter(None, (dig(document, *path) for path in paths)), document) for document in retrieved]

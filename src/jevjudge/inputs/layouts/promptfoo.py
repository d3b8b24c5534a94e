"""promptfoo results: every prompt and provider in one file, joined on the test's variables."""

import re
from collections import Counter
from collections.abc import Iterator

import orjson

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import FAILED_CALL, chat_or_text, digest
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.names import CHANGES, MIXED_REASONING, field_named, is_run_id, spelling
from jevjudge.inputs.values import NumberedRows, Row, dig, listed
from jevjudge.inputs.wrappers import asks

_WHOLE_ANSWER_ASSERTIONS = (
    *("factuality", "model-graded-factuality", "equals", "similar"),
    *("levenshtein", "bleu", "gleu", "meteor", "rouge-n"),
)
_PLACEHOLDER = re.compile(r"\{\{-? {0,9}(\w{1,200}) {0,9}(\}\})?")
_UUID_OR_TIME = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_REASONING_STARTS = ("Thinking: ", "Redacted Thinking: ")
_SIGNATURE = re.compile(r"\nSignature: \S*(?:\n\n|\Z)")


def _variables(row: Row) -> Row:
    given = row.get("vars") or dig(row, "testCase", "vars")
    # promptfoo adds names of its own, such as __evalId, that change with every run.
    return (
        {k: v for k, v in sorted(given.items()) if not k.startswith("_")} if isinstance(given, dict) else {}
    )


def _variant(row: Row) -> tuple[str, str]:
    provider = dig(row, "provider", "label") or dig(row, "provider", "id") or row.get("provider")
    return as_text(provider), as_text(dig(row, "prompt", "label") or dig(row, "prompt", "display"))


def _sent(row: Row) -> Json:
    """A provider that builds its own prompt may report it."""
    return dig(row, "response", "prompt") or dig(row, "prompt", "raw")


def _is_in_prompt(row: Row, name: str, value: Json) -> bool:
    sent, text = as_text(_sent(row)), as_text(value).strip()
    if name in (found[1] for found in _PLACEHOLDER.finditer(_variant(row)[1])):
        return True
    return text in sent or orjson.dumps(text).decode()[1:-1] in sent


def _run_variables(rows: list[Row]) -> set[str]:
    """The variables that belong to a run and not to a test, such as a session's id."""
    tests = [(row, _variables(row)) for row in rows]
    names = {name for _, variables in tests for name in variables}
    found = set(filter(is_run_id, names))

    def count_without(dropped: set[str]) -> int:
        return len(
            {digest({k: v for k, v in variables.items() if k not in dropped}) for _, variables in tests}
        )

    for name in sorted(names - found):
        is_token = (_is_token(row, name, variables[name]) for row, variables in tests if name in variables)
        if all(is_token) and count_without(found | {name}) == count_without(found):
            found.add(name)
    return found if found != names else set()


def _is_token(row: Row, name: str, value: Json) -> bool:
    """Whether a value looks made up by a program, and is nothing that the test is about."""
    if asks(name) or field_named(name) or _is_reference(name):
        return False
    text = as_text(value)
    if " " in text or not any(map(str.isdigit, text)) or isinstance(value, list | dict):
        return False
    return bool(_UUID_OR_TIME.match(text)) or (len(text) > 3 and not _is_in_prompt(row, name, value))


def _number_variants(rows: NumberedRows) -> NumberedRows:
    """Put rows in the order of their tests, since they are saved as they finish, and name their variants."""
    tests = sorted(rows, key=lambda n: [as_text(n[1].get(key)).zfill(12) for key in ("testIdx", "promptIdx")])
    variants = list(dict.fromkeys((as_text(row.get("promptIdx")), *_variant(row)) for _, row in tests))
    variants.sort(key=lambda variant: variant[0].zfill(12))
    positions = {variant: position for position, variant in enumerate(variants)}
    of_the_run = _run_variables([row for _, row in tests])
    repeats: Counter[tuple[int, str]] = Counter()
    for number, row in tests:
        position = positions[as_text(row.get("promptIdx")), *_variant(row)]
        variables = {name: value for name, value in _variables(row).items() if name not in of_the_run}
        key = digest(variables or dig(row, "testCase", "description") or dig(row, "prompt", "raw"))
        repeats[position, key] += 1
        yield number, row | {"_found": (position, len(variants), variables, key, repeats[position, key])}


def _is_reference(name: str) -> bool:
    # In a translation test, `target` is a language.
    if spelling(name) == "target":
        return False
    return field_named(name) == "reference" or spelling(name) == "answer"


def _reference(assertions: list[Json], variables: Row) -> Json:
    """What an assertion compares the whole answer with, or else a variable such as `expected`."""

    def filled(found: re.Match[str]) -> str:
        return as_text(variables[found[1]]) if found[2] and found[1] in variables else found[0]

    for kind in _WHOLE_ANSWER_ASSERTIONS:
        for value in (dig(assertion, "value") for assertion in assertions if dig(assertion, "type") == kind):
            if not isinstance(value, str):
                return value
            text = _PLACEHOLDER.sub(filled, value)
            if "{{" not in text and not text.startswith("file://"):
                return text
    return next((value for name, value in variables.items() if _is_reference(name)), None)


def _reasoning_apart(output: str) -> tuple[str, str] | None:
    """The reasoning that promptfoo puts before an answer, and the answer. None if the join cannot be found."""
    if output.startswith("Redacted"):
        thought, _, answer = output.partition("\n\n")
        return thought, answer
    thought = output.removeprefix("Thinking: ")
    if signature := _SIGNATURE.search(thought):
        return thought[: signature.start()], thought[signature.end() :]
    for gap in ("\n\n\n", "\n\n"):
        if len(parts := thought.rstrip().split(gap)) == 2:
            return parts[0], parts[1].lstrip("\n")
    return None if "\n\n" in thought.rstrip() else (thought, "")


def _answer(row: Row) -> Row:
    # The row's own `error` also reports a failed assertion, which leaves the answer an answer.
    if dig(row, "response", "error"):
        return {"response": FAILED_CALL}
    output = answer = dig(row, "response", "output")
    parts: list[Json] = []
    while isinstance(answer, str) and answer.startswith(_REASONING_STARTS) and len(parts) < 100:
        if (apart := _reasoning_apart(answer)) is None:
            return {"response": output, MIXED_REASONING: "set showThinking: false in promptfoo"}
        parts.append({"type": "thinking", "thinking": apart[0]})
        answer = apart[1]
    if parts:
        return {"response": {"role": "assistant", "content": [*parts, {"type": "text", "text": answer}]}}
    return {"response": output, "error": None if row.get("response") else as_text(row.get("error"))}


def _convert(row: Row) -> Iterator[Row]:
    position, variants, variables, key, repeat = row["_found"]
    provider, label = _variant(row)
    assertions = dig(row, "testCase", "assert") or []
    checked = {found[1] for found in _PLACEHOLDER.finditer(as_text(assertions))}
    unsent = {name: value for name, value in variables.items() if not _is_in_prompt(row, name, value)}
    hidden = {name for name in variables if _is_reference(name) and (name in unsent or name in checked)}
    hidden |= {name for name in unsent if name in checked and not asks(name)}
    evidence = next((name for name in unsent if field_named(name) == "evidence"), "context")
    evidence = "context" if "context" in variables else evidence
    unsent = {name: value for name, value in unsent.items() if name not in hidden and name != evidence}
    # A provider may read a variable itself. A single word is more likely a setting or a tag.
    added = {name: value for name, value in unsent.items() if asks(name) or " " in as_text(value).strip()}
    asked = {name: value for name, value in variables.items() if name not in hidden}
    reference = _reference(
        assertions, {k: v for k, v in variables.items() if k in hidden or not _is_reference(k)}
    )
    unshown = [name for name in unsent if name not in added]
    of_the_run = [name for name in _variables(row) if name not in variables]
    notes = {
        f"tests with variables that the prompt lacks ({listed(list(added))}), added to it": added,
        f"tests with other variables ({listed(unshown)}), not shown to the judges": unshown,
        f"tests with variables that change in each run ({listed(of_the_run)}), matched without them": of_the_run,
        "tests whose assertions give the judges no reference": assertions and reference is None,
    }
    yield _answer(row) | {
        "id": key,
        "repeat": repeat,
        "cluster": key,
        "prompt": chat_or_text(_sent(row)) if isinstance(_sent(row), str) else _sent(row),
        "details": _lines(added),
        "question": (as_text(*asked.values()) if len(asked) == 1 else _lines(asked)) or None,
        "evidence": variables.get(evidence),
        "reference": reference,
        "group": dig(row, "metadata", "category"),
        "variant": f"{provider} {label}".strip(),
        "variant_names": [str(position), provider, label, as_text(dig(row, "provider", "id"))],
        "variants": variants,
        CHANGES: [note for note, applies in notes.items() if applies],
    }


def _lines(variables: Row) -> str:
    return "\n".join(f"{name}: {as_text(value)}" for name, value in variables.items())


PROMPTFOO = Layout(
    "promptfoo",
    "prompt vars",
    _convert,
    lambda row: dig(row, "prompt", "raw") is not None,
    _number_variants,
    paths={
        "id": "vars",
        "prompt": "prompt.raw",
        "response": "response.output",
        "evidence": "vars",
        "reference": "testCase.assert or vars",
        "group": "metadata.category",
        "variant": "provider, prompt.label",
    },
)

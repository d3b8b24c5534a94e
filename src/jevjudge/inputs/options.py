"""The options of a multiple-choice question, where they are held apart from it."""

import re
from string import ascii_uppercase

from jevjudge.core.item import CONVERSATION, Item, Json
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import question_of
from jevjudge.inputs.paths import structure_in
from jevjudge.inputs.values import Row, RowError, as_name, dig, quoted

OPTION = "option:"
"""Starts the field of a column that holds one option, such as `option_a`."""
_LABEL = re.compile(r"(?:(?<!\w)(?:[A-Za-z]|\d{1,2})[).:\]]{1,2}|^[-*]?)[ \t]*", re.MULTILINE)
_OWN_LABEL = re.compile(r"\(?([A-Za-z])[).:] ")
_NUMPY_TEXT = re.compile(r"'([^'\\]*)'|\"([^\"\\]*)\"")


def options_of(fields: Row) -> dict[str, str]:
    """Each option's text by its label. Text that is no list has the empty label."""
    if OPTION + "A" in fields:
        given = {label: fields.get(OPTION + label) for label in ascii_uppercase}
        return {label: as_text(text) for label, text in given.items() if text not in (None, "")}
    held = structure_in(fields.get("options"))
    if isinstance(held, str):
        if _NUMPY_TEXT.sub("", held).strip("[] \n") or not held.startswith("["):
            return {"": held} if held.strip() else {}
        held = [single or double for single, double in _NUMPY_TEXT.findall(held)]
    labelled = _labelled(held)
    if len(labelled) < 2 or any(isinstance(text, dict | list) for _, text in labelled):
        return {}
    options = {as_text(label): as_text(text).strip() for label, text in labelled if text is not None}
    return {} if all(text.strip("()") == label for label, text in options.items()) else options


def _labelled(held: Json) -> list[tuple[Json, Json]]:
    if isinstance(held, dict):
        if isinstance(held.get("text"), list) and isinstance(held.get("label"), list):
            return list(zip(held["label"], held["text"], strict=False))
        # Longer keys are a model's settings, such as temperature.
        return list(held.items()) if all(len(label) <= 2 for label in held) else []
    if not isinstance(held, list):
        return []
    if all(dig(option, "label") is not None and "text" in option for option in held):
        return [(option["label"], option["text"]) for option in held]
    labels = [*ascii_uppercase, *map(str, range(1, len(held)))]
    own = [_OWN_LABEL.match(as_text(option)) for option in held]
    if all(match and match[1].upper() == label for match, label in zip(own, labels, strict=False)):
        return [(match[1], match.string[match.end() :]) for match in own if match]
    return list(zip(labels, held, strict=False))


def listing(options: dict[str, str]) -> str:
    return "\n".join(f"{label}) {text}" if label else text for label, text in options.items())


def add_options(item: Item, fields: Row) -> bool:
    """Put the options after the question, unless it lists them already. Says whether it did."""
    if not (options := options_of(fields)) or "prompt" not in item.state:
        return False
    asked = question_of(item.state["prompt"])
    is_missing = not _are_listed(options, asked)
    if is_missing or fields.get("question"):
        # Two versions may have been given the options in different orders.
        unordered = "\n".join(sorted(f"- {text}" for text in options.values()))
        fields["question"] = f"{fields.get('question') or asked}\n\n{unordered}"
    fields["listed_options"] = listing(options)
    if is_missing:
        add_to_prompt(item, fields["listed_options"])
    return is_missing


def _are_listed(options: dict[str, str], asked: str) -> bool:
    """A short option such as "2" may be in the question by chance, so it must follow a label."""
    starts = {label.end() for label in _LABEL.finditer(asked)}
    for text in map(question_of, options.values()):
        is_long = len(text) > 30
        if not (text in asked if is_long else any(asked.startswith(text, at) for at in starts)):
            return False
    return True


def tell_letters_apart(*sides: tuple[Item, Row]) -> bool:
    """Whether two versions had the options in different orders. One letter is then not one answer."""
    listings = [fields.get("listed_options") for _, fields in sides]
    if None in listings or listings[0] == listings[1]:
        return False
    first, second = (item.state.get("response") for item, _ in sides)
    if first and first == second and isinstance(first, str):
        for (item, _), options in zip(sides, listings, strict=True):
            item.state["response"] = f"{first}\n\n[The options given to this response:\n{options}]"
    return True


def add_to_prompt(item: Item, text: str) -> None:
    prompt = item.state.get("prompt", "")
    if isinstance(prompt, str):
        item.state["prompt"] = f"{prompt}\n\n{text}" if prompt else text
    for name in ("prompt", CONVERSATION):
        if isinstance(chat := item.state.get(name), list):
            item.state[name] = _with_text(chat, text)


def _with_text(chat: list[Row], text: str) -> list[Row]:
    """The chat, with the text after what the user said last."""
    users = [at for at, turn in enumerate(chat) if turn["role"] == "user"]
    if not users:
        return [{"role": "user", "content": text}, *chat]
    last = chat[users[-1]]
    return [*chat[: users[-1]], last | {"content": f"{last['content']}\n\n{text}"}, *chat[users[-1] + 1 :]]


def first_position(rows: list[Row]) -> int | None:
    """0 or 1 if these rows' references are positions among their options, counted from there."""
    found = [
        (_position(fields), options_of(fields))
        for fields in rows
        if fields.get("reference") not in (None, "")
    ]
    found = [(at, options) for at, options in found if len(options) > 1]
    numbered = [(at, options) for at, options in found if at is not None]
    if 2 * len(numbered) <= len(found) or any(at > len(options) for at, options in numbered):
        return None
    if all(str(at) in (*options, *options.values()) for at, options in numbered):
        if len(numbered) == len(found) and _could_be_other_options(numbered):
            raise RowError(
                f"the reference {quoted(numbered[0][0])} could be an option's text or its position; "
                "give the option's letter, or drop it with --map reference="
            )
        return None
    starts = {min(at, 1) for at, options in numbered if at in (0, len(options))}
    if len(starts) != 1:
        raise RowError(
            f"the reference {quoted(numbered[0][0])} is a position among the options, which could count from 0 or "
            "from 1; give the option's letter or its text, or drop it with --map reference="
        )
    return starts.pop()


def _could_be_other_options(numbered: list[tuple[int, dict[str, str]]]) -> bool:
    """Whether numbers that are options' texts could all be positions too, and then mean other options."""
    if all(str(at) in options for at, options in numbered):
        return False
    return any(
        all(0 <= at - start < len(options) for at, options in numbered)
        and any(list(options.values())[at - start] != str(at) for at, options in numbered)
        for start in (0, 1)
    )


def name_reference(fields: Row, start: int) -> bool:
    """Replace a position by the option that stands there. Says whether it did."""
    options, position = list(options_of(fields).items()), _position(fields)
    if position is None or not 0 <= position - start < len(options):
        return False
    fields["reference"] = listing(dict([options[position - start]]))
    return True


def _position(fields: Row) -> int | None:
    reference = fields.get("reference")
    text = None if isinstance(reference, list | dict) else as_name(reference, "the reference")
    digits = (text or "").removesuffix(".0")
    return int(digits) if len(digits) <= 2 and digits.isdecimal() else None

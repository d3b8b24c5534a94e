"""The keys that an input holds beside its question: which are part of it, and which only set up the call."""

import re
from collections.abc import Iterable

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.inputs.names import CHANGES, is_run_id, spelling, spellings
from jevjudge.inputs.values import Row, listed

OTHER_INPUTS = "other inputs"
"""Among a row's fields: a list of `[key, value]`, until `with_details` has sorted them out."""


_MACHINERY = spellings("id user_id timestamp created_at callbacks self llm llm_name llm_model prompt_version")
_MACHINERY_IF_FIGURE = spellings("top_p top_k max_tokens max_output_tokens max_completion_tokens seed stream")
_MACHINERY_IF_OBJECT = spellings("config metadata model model_kwargs")
# A car has a model too, and an oven a temperature.
_DOUBTFUL = spellings(
    "model model_name model_id deployment deployment_name provider version variant temperature"
)
LANGUAGE_MODEL = re.compile(
    r"(?<![a-z])(?:(?:chat)?gpt|claude|gemini|gemma|llama|mi[sx]tral|qwen|deepseek|grok|openai|anthropic)(?![a-z])",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[-\d.]+|true|false", re.IGNORECASE)
_TEMPERATURE = re.compile(r"[01](\.\d+)?|2(\.0+)?")


def is_machinery(name: str, value: Json) -> bool:
    """Whether a key is an id or a setting, whatever the other rows hold."""
    if spelling(name) in _MACHINERY or is_run_id(name):
        return True
    if spelling(name) in _MACHINERY_IF_FIGURE:
        return bool(_FIGURE.fullmatch(as_text(value)))
    return isinstance(value, dict) and (spelling(name) in _MACHINERY_IF_OBJECT or holds_only_ids(value))


def holds_only_ids(value: Json) -> bool:
    """Such as the `context` of a request to an MLflow agent."""
    names = value if isinstance(value, dict) else ()
    return bool(names) and all(is_run_id(name) or spelling(name) == "userid" for name in names)


def may_be_a_setting(name: str) -> bool:
    return spelling(name) in _DOUBTFUL


def doubtful_keys(fields: Row) -> list[tuple[str, str]]:
    """The keys that may be settings or the subject of the question, each with its value as text."""
    others = fields.get(OTHER_INPUTS, ())
    return [(name, as_text(value)) for name, value in others if may_be_a_setting(name)]


def settings_among(keys: Iterable[tuple[str, str]]) -> set[str]:
    """Which of a file's doubtful keys are settings."""
    values: dict[str, set[str]] = {}
    for name, value in keys:
        values.setdefault(name, set()).add(value)
    return {name for name, held in values.items() if _is_setting(name, held)}


def _is_setting(name: str, values: set[str]) -> bool:
    if all(map(LANGUAGE_MODEL.search, values)):
        return True
    value, *more = values
    if more:
        return False
    return bool(_TEMPERATURE.fullmatch(value)) if spelling(name) == "temperature" else " " not in value


def with_details(fields: Row, settings: set[str]) -> Row:
    """The fields, with the other keys as text to add to the prompt. Ids and settings are only named."""
    if not (others := fields.get(OTHER_INPUTS)):
        return fields
    shown: list[tuple[str, Json]] = []
    hidden: list[tuple[str, Json]] = []
    for name, value in others:
        (hidden if name in settings or is_machinery(name, value) else shown).append((name, value))
    changes = list(fields.get(CHANGES, ()))
    if shown:
        changes.append(f"inputs with other keys ({listed(list(dict(shown)))}), added to the prompt")
    if hidden:
        changes.append(f"inputs with ids or settings ({listed(list(dict(hidden)))}), not shown to the judges")
    details = "\n".join(f"{name}: {as_text(value)}" for name, value in shown)
    return fields | {"details": details, CHANGES: changes}

"""The reasoning efforts that a model has. Left alone, pydantic-ai drops or replaces any other in silence."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from pydantic_ai.models import Model
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP

from jevjudge.core.errors import UsageError
from jevjudge.core.spec import JudgeSpec

_LEVELS = ("minimal", "low", "medium", "high", "xhigh", "max")
_USUAL_LEVELS = frozenset({"low", "medium", "high"})
_SENT_AS_GIVEN = ("OpenAIChatModel", "OpenAIResponsesModel", "OllamaModel", "BedrockMantleResponsesModel")
_GPT_WITHOUT_REASONING = re.compile(r"gpt-[34]")
_ROOM_FOR_ANSWER = 1024


def effort_settings(model: Model, spec: JudgeSpec) -> dict[str, Any]:
    """The model settings that send the effort asked for. Raises UsageError if the model lacks it."""
    effort = spec.effort
    if not effort:
        return {"thinking": "low"}
    if effort == "none":
        return {}
    kind, profile = type(model).__name__, dict(model.profile)
    if kind == "OpenRouterModel":
        _require(spec, _openai_levels(profile))
        return {"openrouter_reasoning": {"effort": effort, "enabled": True}}
    if kind in _SENT_AS_GIVEN:
        _require(
            spec,
            _openai_own_levels(kind, profile, spec) if model.system == "openai" else _openai_levels(profile),
        )
        return {"openai_reasoning_effort": effort}
    _require(spec, _translated_levels(profile))
    if profile.get("anthropic_supports_adaptive_thinking") is False:
        _require_room(spec, ANTHROPIC_THINKING_BUDGET_MAP[effort])  # type: ignore[index]
    return {"thinking": effort}


def _openai_levels(profile: Mapping[str, Any]) -> set[str]:
    """Every level, for a model that pydantic-ai does not know: its server can refuse."""
    levels = set(profile.get("openai_reasoning_efforts", _LEVELS))
    return levels if profile.get("openai_supports_minimal_reasoning_effort", True) else levels - {"minimal"}


def _openai_own_levels(kind: str, profile: Mapping[str, Any], spec: JudgeSpec) -> set[str]:
    if _GPT_WITHOUT_REASONING.match(spec.model):
        return set()
    api = "chat" if kind == "OpenAIChatModel" else "responses"
    if profile.get("supports_thinking") and not profile.get(f"openai_{api}_supports_max_reasoning_effort"):
        return _openai_levels(profile) - {"max"}
    return _openai_levels(profile)


def _translated_levels(profile: Mapping[str, Any]) -> Collection[str]:
    """The levels that pydantic-ai's `thinking` turns into a setting of their own."""
    if not profile.get("supports_thinking") or profile.get("groq_supports_graded_reasoning_effort") is False:
        return ()
    if profile.get("anthropic_supports_effort"):
        return _USUAL_LEVELS | {
            top for top in ("xhigh", "max") if profile.get(f"anthropic_supports_{top}_effort")
        }
    if "anthropic_supports_effort" in profile:
        return _USUAL_LEVELS | {"minimal", "xhigh"}
    if profile.get("google_thinking_levels"):
        return {level.lower() for level in profile["google_thinking_levels"]}
    if "google_supports_thinking_level" in profile and profile.get(
        "google_supports_minimal_thinking_level", True
    ):
        return _USUAL_LEVELS | {"minimal"}
    return _USUAL_LEVELS


def _require(spec: JudgeSpec, levels: Collection[str]) -> None:
    if spec.effort not in levels:
        choices = ", ".join(["none", *(level for level in _LEVELS if level in levels)])
        raise UsageError(f"{spec.name} has no effort {spec.effort!r}: the effort must be one of {choices}")


def _require_room(spec: JudgeSpec, budget: int) -> None:
    """A budget that does not fit would be cut to one below that of a lower effort."""
    if spec.max_tokens <= budget:
        raise UsageError(
            f"{spec.name} thinks for up to {budget:,} tokens at effort {spec.effort}: "
            f"set --max-tokens {budget + _ROOM_FOR_ANSWER}, or a lower effort"
        )

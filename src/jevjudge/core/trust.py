"""What a jevjudge.toml that nobody named may set. Anyone who can open a pull request may have written it.

Each setting declares one of these rules. A rule gives its objection to a value, or None.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GATE_SETTINGS = ("gate",)
CAP_SETTINGS = ("max_cost", "budget")


@dataclass(frozen=True)
class Found:
    """One value from the found file, with the setting's default, the flags, and every setting in effect."""

    value: Any
    default: Any
    flags: Mapping[str, Any]
    in_effect: Mapping[str, Any]


type Rule = Callable[[Found], str | None]


def never(_: Found) -> str | None:
    return "could send a key or your text elsewhere, run code, or void a gate or a cap"


def always(_: Found) -> str | None:
    return None


def all_of(*rules: Rule) -> Rule:
    return lambda found: next(filter(None, (rule(found) for rule in rules)), None)


def unless_gated(found: Found) -> str | None:
    return "could weaken the gate that you asked for" if found.flags.keys() & GATE_SETTINGS else None


def unless_capped(found: Found) -> str | None:
    return "could weaken the cap that you asked for" if found.flags.keys() & CAP_SETTINGS else None


def inside_folder(found: Found) -> str | None:
    """Hidden files are out of bounds too, since .env and .git hold secrets."""
    here, path = Path.cwd().resolve(), Path(str(found.value)).expanduser().resolve()
    if path.is_relative_to(here) and not any(part.startswith(".") for part in path.relative_to(here).parts):
        return None
    return "names a path that is hidden or outside this folder"


def data_file(found: Found) -> str | None:
    """One file, since a folder or a pattern can lead anywhere through links."""
    if not Path(str(found.value)).expanduser().is_file():
        return "does not name a file in this folder"
    return inside_folder(found) or unless_gated(found)


def price(found: Found) -> str | None:
    return unless_capped(found) if any(found.value) else "makes every call count as free"


def missing_rows(found: Found) -> str | None:
    return None if found.value == "stop" else unless_gated(found)


def gate_margin(found: Found) -> str | None:
    weakens = found.flags.get("gate") == "no-worse" and found.value > found.default
    return unless_gated(found) if weakens else None


def confidence(found: Found) -> str | None:
    """A wider interval helps `regression` to pass, and a narrower one helps the other gates."""
    wider = found.value > found.default
    return unless_gated(found) if wider == (found.flags.get("gate") == "regression") else None


def cheap_judge(found: Found) -> str | None:
    alone = found.in_effect.get("strong") in (None, "none")
    return _judges(found, ("recorded", "local") if alone else ("recorded",))


def strong_judge(found: Found) -> str | None:
    return _judges(found, ("recorded", "local", "none"))


def _judges(found: Found, not_under_a_gate: tuple[str, ...]) -> str | None:
    """Recordings and a local model's weights can arrive in the same pull request as the file."""
    specs = found.value if isinstance(found.value, list) else [found.value]
    providers = {
        spec.strip().partition(":")[0].lower() if isinstance(spec, str) else "python" for spec in specs
    }
    if "python" in providers:
        return "names a judge that runs code"
    return None if providers.isdisjoint(not_under_a_gate) else unless_gated(found)

"""Every setting, once: the flags, the keyword arguments and the keys of jevjudge.toml."""

import json
import math
import os
import sys
from collections.abc import Collection
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from jevjudge.core import trust
from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.text import printable

CONFIG_FILE = "jevjudge.toml"
RUNS_FOLDER = "jevjudge-runs"
ROUTING_MODES = ("tolerance", "threshold", "policy", "margin", "budget", "stop_early")
DEFAULT_TOLERANCE = 0.02
GRADE_TOPICS = ("judges", "rubric", "input", "labels", "promise", "routing", "always", "run", "calls")
COMPARE_TOPICS = (*GRADE_TOPICS[:-2], "compare", *GRADE_TOPICS[-2:])

_LEAST_PRICE = 0.001
_FRACTION = (0, 1)
_NOT_NEGATIVE = (0, math.inf)
_POSITIVE = (1e-9, math.inf)


def _setting(
    default: Any,
    topic: str,
    metavar: str,
    text: str,
    within: tuple[float, float] | None = None,
    *,
    found: trust.Rule = trust.never,
) -> Any:
    """`found` decides whether a jevjudge.toml that the user did not name may set it."""
    metadata = {"topic": topic, "metavar": metavar, "help": text, "within": within, "found": found}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """Field `x_y` is the flag `--x-y`. A command offers the topics that make sense for it."""

    cheap: Any = _setting(
        None, "judges", "SPEC", "The cheap judge, such as typesafe:jev-1.14.0.", found=trust.cheap_judge
    )
    strong: Any = _setting(
        None,
        "judges",
        "SPEC",
        "The strong judge, such as openai:gpt-6-astra; none; human.",
        found=trust.strong_judge,
    )
    cheap_url: str | None = _setting(None, "judges", "URL", "The cheap judge's base URL.")
    strong_url: str | None = _setting(None, "judges", "URL", "The strong judge's base URL.")
    cheap_key_env: str | None = _setting(None, "judges", "NAME", "The variable with the cheap judge's key.")
    strong_key_env: str | None = _setting(None, "judges", "NAME", "The variable with the strong judge's key.")
    cheap_effort: str | None = _setting(
        None, "judges", "LEVEL", "Reasoning effort: low by default, or none.", found=trust.always
    )
    strong_effort: str | None = _setting(
        None, "judges", "LEVEL", "Reasoning effort: low by default, or none.", found=trust.always
    )
    cheap_price: tuple[float, float] | None = _setting(
        None, "judges", "IN,OUT", "Dollars for a million tokens in, out.", found=trust.price
    )
    strong_price: tuple[float, float] | None = _setting(
        None, "judges", "IN,OUT", "Dollars for a million tokens in, out.", found=trust.price
    )
    cheap_rate: float | None = _setting(
        None, "judges", "N", "Requests a second, at most.", _POSITIVE, found=trust.always
    )
    strong_rate: float | None = _setting(
        None, "judges", "N", "Requests a second, at most.", _POSITIVE, found=trust.always
    )
    explain: bool = _setting(
        False, "judges", "", "Generative judges add a one-line reason.", found=trust.always
    )

    task: str | None = _setting(
        None,
        "rubric",
        "TASK",
        "pairwise, best-of, grounded, claim, answer or score.",
        found=trust.unless_gated,
    )
    rubric: tuple[Any, ...] = _setting(
        (), "rubric", "FILE", "A rubric file. May be given several times.", found=trust.unless_gated
    )

    map: tuple[str, ...] = _setting(
        (), "input", "FIELD=COLUMN", "Read a field from a column of another name.", found=trust.unless_gated
    )
    prompts: Any = _setting(
        None, "input", "FILE", "The questions, where the answers' files lack them.", found=trust.data_file
    )
    think_tags: tuple[str, ...] = _setting(
        ("think", "thinking"),
        "input",
        "TAG",
        "Tags whose contents are hidden from the judges.",
        found=trust.unless_gated,
    )
    keep_thinking: bool = _setting(
        False, "input", "", "Show the judges what is in those tags.", found=trust.unless_gated
    )
    max_blank: float = _setting(
        0.5,
        "input",
        "SHARE",
        "Stop before any call if more of one side's answers are blank.",
        _FRACTION,
        found=trust.always,
    )
    labels: Any = _setting(
        None, "labels", "FILE", "Human labels: rows of id and label.", found=trust.data_file
    )

    tolerance: float | None = _setting(
        None,
        "promise",
        "SHARE",
        "The share of verdicts that may differ from the strong judge's.  [default: 0.02]",
        _FRACTION,
        found=trust.always,
    )
    confidence: float = _setting(
        0.95, "promise", "SHARE", "How sure each promise is.", (0.5, 0.9999), found=trust.confidence
    )
    threshold: float | None = _setting(
        None, "routing", "Q", "Accept at this confidence or above.", _FRACTION, found=trust.always
    )
    policy: Path | None = _setting(
        None, "routing", "FILE", "Thresholds frozen by calibrate.", found=trust.unless_gated
    )
    audit: float | None = _setting(
        None,
        "routing",
        "RATE",
        "The share of accepted items to check, under a threshold or policy.",
        _FRACTION,
        found=trust.unless_gated,
    )
    always_strong: tuple[str, ...] = _setting(
        (),
        "always",
        "GROUP",
        "Send this group straight to the strong judge. May be given several times.",
        found=trust.always,
    )

    old: str | None = _setting(
        None, "compare", "NAME", "The old column or variant, within one file.", found=trust.unless_gated
    )
    new: str | None = _setting(
        None, "compare", "NAME", "The new column or variant, within one file.", found=trust.unless_gated
    )
    missing: Literal["count", "skip", "stop"] = _setting(
        "count",
        "compare",
        "",
        "Prompts that one version lacks: count them, skip them, or stop.",
        found=trust.missing_rows,
    )
    no_ties: bool = _setting(False, "compare", "", "Do not offer the judges a tie.", found=trust.always)
    margin: float | None = _setting(
        None,
        "compare",
        "SHARE",
        "Buy only what puts the win rate within this margin.",
        (1e-4, 0.5),
        found=trust.always,
    )
    budget: float | None = _setting(
        None, "compare", "USD", "Buy the tightest interval for this.", _POSITIVE, found=trust.always
    )
    stop_early: bool = _setting(
        False, "compare", "", "Stop as soon as the gate's question is settled.", found=trust.always
    )
    gate: Literal["better", "no-worse", "regression"] | None = _setting(
        None, "compare", "", "Set the exit code from the result.", found=trust.always
    )
    gate_margin: float = _setting(
        0.02, "compare", "SHARE", "How much worse no-worse allows.", (0, 0.5), found=trust.gate_margin
    )
    allow_answer: tuple[str, ...] = _setting(
        (),
        "compare",
        "TEXT",
        "The start of a real answer that is taken for an error or a filler.",
        found=trust.unless_gated,
    )

    out: Path | None = _setting(
        None, "run", "DIR", f"The folder for outputs (a new one in {RUNS_FOLDER}).", found=trust.inside_folder
    )
    csv: bool = _setting(False, "run", "", "Also write verdicts.csv.", found=trust.always)
    seed: int = _setting(0, "calls", "N", "Seeds every random draw.", (0, 2**63 - 1), found=trust.always)
    dry_run: bool = _setting(False, "run", "", "Price the run, with no call.")
    quiet: bool = _setting(False, "run", "", "Show no progress.", found=trust.always)
    strong_tier: Literal["live", "flex", "batch"] = _setting(
        "live", "run", "", "A slower route to the strong judge, at half price.", found=trust.always
    )
    deadline: str | None = _setting(
        None,
        "run",
        "WHEN",
        "When what still waits on that tier goes live: 6h, 07:00 or an ISO time.",
        found=trust.always,
    )
    ray: str | None = _setting(None, "run", "ADDRESS", "Run the judges on a Ray cluster: HOST:PORT, or auto.")

    config: Path | None = _setting(
        None, "calls", "FILE", f"A settings file that you trust, in place of {CONFIG_FILE}."
    )
    ledger: Path = _setting(
        Path(RUNS_FOLDER, "ledger.sqlite"),
        "calls",
        "FILE",
        "The store of judgments.",
        found=trust.all_of(trust.inside_folder, trust.unless_gated, trust.unless_capped),
    )
    max_cost: float | None = _setting(
        None, "calls", "USD", "A hard cap, across resumes.", _NOT_NEGATIVE, found=trust.always
    )
    concurrency: int | None = _setting(
        None, "calls", "N", "Requests in flight for each judge.", (1, 10_000), found=trust.always
    )
    max_tokens: int = _setting(
        4096, "calls", "N", "A generative judge's output limit.", (16, 1_000_000), found=trust.always
    )
    timeout: float | None = _setting(
        None, "calls", "SECONDS", "The longest wait for one reply.", _POSITIVE, found=trust.always
    )
    retries: int = _setting(
        2, "calls", "N", "Retries in a row for one request; 0 for none.", (0, 100), found=trust.always
    )
    patience: float = _setting(
        60, "calls", "SECONDS", "How long an outage may last.", _NOT_NEGATIVE, found=trust.always
    )
    give_up: bool = _setting(
        False,
        "calls",
        "",
        "Count a few requests that keep failing as invalid, and finish.",
        found=trust.always,
    )
    retry_invalid: bool = _setting(
        False, "calls", "", "Ask again where a stored reply broke the contract.", found=trust.always
    )

    notes: tuple[str, ...] = _setting(
        (), "loading", "", "What a found file set. No command offers this topic."
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, within = getattr(self, setting.name), setting.metadata["within"]
            if (
                within
                and value is not None
                and not (within[0] <= value <= within[1] and math.isfinite(value))
            ):
                low, high = within
                allowed = (
                    f"from {low:g} to {high:g}" if high < math.inf else "above 0" if low else "0 or more"
                )
                hint = "; shares are fractions, so 2% is 0.02" if high <= 1 < value else ""
                raise UsageError(f"{flag(setting.name)} must be {allowed}, not {value:g}{hint}")
        for price in (self.cheap_price, self.strong_price):
            if price and not all(0 <= dollars < math.inf for dollars in price):
                raise UsageError("a price is two amounts of 0 or more, such as 10,50")
            if price and 0 < max(price) < _LEAST_PRICE:
                raise UsageError(
                    f"a price is in dollars for a million tokens; {max(price):g} looks like one token's"
                )
        if len(self.modes) > 1:
            raise UsageError(f"{' and '.join(map(flag, self.modes))} each choose the routing; give one")

    @property
    def modes(self) -> list[str]:
        """The settings given that choose a routing rule."""
        return [name for name in ROUTING_MODES if _given(getattr(self, name))]

    @property
    def allowed_share(self) -> float:
        return DEFAULT_TOLERANCE if self.tolerance is None else self.tolerance


def _given(value: Any) -> bool:
    return value is not None and value is not False


def flag(name: str) -> str:
    return "--" + _key(name)


def load_settings(options: dict[str, Any], topics: Collection[str] | None = None) -> Settings:
    """The settings in the `config` file, or else in the working folder's jevjudge.toml, overridden by `options`.

    Outside `topics`, what the file says is for other commands, and an option is a mistake.
    """
    from jevjudge.core.documents import check_against

    given = {name: value for name, value in options.items() if value is not None}
    path = Path(given.get("config", CONFIG_FILE)).expanduser()
    is_found = "config" not in given and path.is_file()
    stored = _read_settings(path) if is_found or "config" in given else {}
    for setting in fields(Settings):
        if topics is not None and setting.metadata["topic"] not in topics:
            stored.pop(setting.name, None)
            if setting.name in given:
                raise UsageError(f"{flag(setting.name)} does not apply here")
    stored = _not_overridden(stored, given)
    settings = check_against(Settings, _as_typed(stored | given))
    if not is_found:
        return settings
    _refuse_untrusted(settings, stored, given)
    announcement = _announcement(stored)
    print(announcement, file=sys.stderr, flush=True)
    return replace(settings, notes=(announcement,))


def _read_settings(path: Path) -> dict[str, Any]:
    from jevjudge.core.documents import check_against, read_document

    stored = {name.replace("-", "_"): value for name, value in read_document(path).items()}
    try:
        for name in stored.keys() & {"config", "notes"}:
            raise UsageError(f"{name} cannot be set in a file")
        check_against(Settings, _as_typed(stored))
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None
    return stored


def _refuse_untrusted(settings: Settings, stored: dict[str, Any], given: dict[str, Any]) -> None:
    """No value is quoted, since a URL may hold a secret."""
    objections = {}
    for setting in fields(Settings):
        value = getattr(settings, setting.name)
        if setting.name in stored and value != setting.default:
            found = trust.Found(value, setting.default, given, stored | given)
            if objection := setting.metadata["found"](found):
                objections[setting.name] = f"{_key(setting.name)} {objection}"
    if objections:
        raise UsageError(
            f"{CONFIG_FILE} was found in this folder, not named by you, and its {'; its '.join(objections.values())}. "
            f'If you trust the file, add --config {CONFIG_FILE} (in Python, config="{CONFIG_FILE}"). '
            f"Or give {' and '.join(map(flag, objections))} yourself"
        )


def _announcement(stored: dict[str, Any]) -> str:
    said = ", ".join(
        f"{_key(name)} = {json.dumps(value, ensure_ascii=False, default=str)}"
        for name, value in stored.items()
    )
    return printable(f"{CONFIG_FILE} in the working folder sets {said or 'nothing that applies here'}.")


def _key(name: str) -> str:
    return name.replace("_", "-")


def _not_overridden(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Drop what a flag replaces: its own setting, a rival mode, or another judge's URL, key and price."""
    dropped = set(given)
    if any(_given(given.get(mode)) for mode in ROUTING_MODES):
        dropped.update(ROUTING_MODES)
        if given.keys().isdisjoint(("threshold", "policy")):
            dropped.add("audit")
    if given.keys() & {"task", "rubric"}:
        dropped.update(("task", "rubric"))
    for role in ("cheap", "strong"):
        if role in given and role in stored and given[role] != stored[role]:
            dropped.update(name for name in stored if name.startswith(role + "_"))
    return {name: value for name, value in stored.items() if name not in dropped}


def _as_typed(values: dict[str, Any]) -> dict[str, Any]:
    """Accept the short forms: one value for a list, "10,50" for a price, a dict for `map`."""
    typed = dict(values)
    if isinstance(typed.get("map"), dict):
        typed["map"] = [f"{name}={column}" for name, column in typed["map"].items()]
    for name in typed.keys() & {"rubric", "map", "think_tags", "always_strong", "allow_answer"}:
        if not isinstance(typed[name], list | tuple):
            typed[name] = [typed[name]]
    for name in typed.keys() & {"cheap_price", "strong_price"}:
        if isinstance(typed[name], str):
            typed[name] = typed[name].split(",")
            if len(typed[name]) != 2:
                raise UsageError(f"{flag(name)} takes dollars for a million tokens in and out, such as 10,50")
    for name in typed.keys() & {"out", "ledger", "policy"}:
        if isinstance(typed[name], str | os.PathLike):
            typed[name] = Path(typed[name]).expanduser()
    return typed

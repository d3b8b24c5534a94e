"""Thresholds frozen by `calibrate`, and the judges and rubrics that they hold for."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.request import TIE
from jevjudge.core.rubric import Rubric
from jevjudge.core.settings import COMPARE_TOPICS
from jevjudge.core.spec import JudgeSpec

RuleName = Literal["certified", "point", "lower-bound"]
type Promise = Literal["accuracy", "agreement"]

POLICY_FILE = "policy.json"
DEFAULT_SAMPLE = 2000
CALIBRATE_TOPICS = tuple(topic for topic in COMPARE_TOPICS if topic != "routing")
NOT_FOR_CALIBRATE = ("margin", "budget", "stop_early", "gate", "gate_margin", "allow_answer")
NO_GROUP = ""
"""Stands for the rows without a group."""

_FORMAT = 1
_AGAIN = "run calibrate again"


@dataclass(frozen=True)
class Bar:
    """A threshold, and what calibration saw at or above it, for the drift check to compare with."""

    threshold: float | None
    """None: escalate everything."""
    accepted: int
    disagreed: int

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ValueError("a threshold is from 0 to 1")
        if not 0 <= self.disagreed <= self.accepted:
            raise ValueError("disagreed must be from 0 to accepted")


@dataclass(frozen=True)
class RubricPolicy:
    """One rubric's thresholds."""

    digest: str
    ties: bool
    """Whether the judges were offered a tie."""
    orders: int
    """How many orders of each item the cheap judge's confidence was averaged over."""
    promise: Promise | None
    """None under the paper's rules, which prove nothing."""
    overall: Bar | None
    """The bar of each group in `groups` that has none of its own."""
    groups: dict[str, Bar | None]
    """The groups that calibration saw."""

    def bar_for(self, group: str | None) -> Bar | None:
        """None for a group that calibration did not see: nothing is known about it."""
        # A file's groups are one whatever their case, so a policy's are too.
        name, groups = (group or NO_GROUP).casefold(), self._by_folded_name
        if self.overall is None or groups.get(name):
            return groups.get(name)
        cannot_tell = name == NO_GROUP or groups.keys() <= {NO_GROUP}
        return self.overall if cannot_tell or name in groups else None

    @cached_property
    def _by_folded_name(self) -> dict[str, Bar | None]:
        return {name.casefold(): bar for name, bar in self.groups.items()}


@dataclass(frozen=True)
class BoundJudge:
    name: str
    version: str | None
    effort: str | None = None

    def check(self, role: str, spec: JudgeSpec | None, version: str | None) -> None:
        pinned = f"{self.name.partition(':')[0]}:{self.version}"
        if spec is None or spec.name not in (self.name, pinned):
            given = f", not {spec.name}" if spec else ""
            raise UsageError(
                f"the policy holds for the {role} judge {self.name}{given}; name that judge, or {_AGAIN}"
            )
        if spec.effort != self.effort:
            raise UsageError(
                f"the policy holds for --{role}-effort {self.effort or 'left unset'}; set it so, or {_AGAIN}"
            )
        if version and self.version and version != self.version:
            raise UsageError(
                f"the policy holds for version {self.version} of {self.name}, "
                f"but {version} answered; pin the version, or {_AGAIN}"
            )


@dataclass(frozen=True)
class Policy:
    """The contents of policy.json."""

    rule: RuleName
    tolerance: float
    confidence: float
    cheap: BoundJudge
    strong: BoundJudge
    rubrics: dict[str, RubricPolicy]
    yardstick: str | None = None
    """The judge that the promise compares with, if it is not `strong`."""

    def for_rubric(self, name: str) -> RubricPolicy:
        if name not in self.rubrics:
            raise UsageError(f"the policy holds for {', '.join(self.rubrics)}, not the rubric {name}")
        return self.rubrics[name]

    def as_calibrated(self, rubric: Rubric) -> Rubric:
        """The rubric with a tie offered or not, as it was in calibration: a third label moves confidence."""
        return rubric.with_ties(self.for_rubric(rubric.name).ties)

    def check(
        self,
        cheap: JudgeSpec,
        strong: JudgeSpec | None,
        rubric: Rubric,
        versions: Mapping[str, str | None] | None = None,
        orders: int | None = None,
    ) -> None:
        """Raise UsageError unless the thresholds hold for this run.

        Args:
            versions: The versions that have answered so far, under "cheap" and "strong".
            orders: The most orders in which the cheap judge saw one item, once that is known.
        """
        versions = versions or {}
        self.cheap.check("cheap", cheap, versions.get("cheap"))
        self.strong.check("strong", strong, versions.get("strong"))
        frozen = self.for_rubric(rubric.name)
        if rubric.is_pairwise and frozen.ties != (TIE in rubric.labels):
            raise UsageError(f"the policy was made with{'' if frozen.ties else 'out'} ties; {_AGAIN}")
        if rubric.digest != frozen.digest:
            raise UsageError(f"the rubric {rubric.name} has changed since the policy was made; {_AGAIN}")
        if orders and orders != frozen.orders:
            raise UsageError(
                f"the policy holds for confidence over {frozen.orders} order(s), not {orders}; {_AGAIN}"
            )

    def bar(self, rubric_name: str, group: str | None) -> float:
        """The least confidence at which a cheap verdict stands. Infinite where none does."""
        bar = self.for_rubric(rubric_name).bar_for(group)
        return math.inf if bar is None or bar.threshold is None else bar.threshold

    def guarantee(self, rubric_name: str) -> dict[str, Any] | None:
        """The promise, as summary.json gives it. It is about items like those calibrated, not one batch."""
        if (kind := self.for_rubric(rubric_name).promise) is None:
            return None
        terms = {"kind": kind, "tolerance": self.tolerance, "confidence": self.confidence}
        return terms | {"source": "policy", "against": self.yardstick or self.strong.name}

    def to_dict(self) -> dict[str, Any]:
        return {"format": _FORMAT} | asdict(self)


def load_policy(source: Policy | str | os.PathLike[str]) -> Policy:
    """Read a policy file, or the one in a `calibrate` run's folder."""
    if isinstance(source, Policy):
        return source
    from jevjudge.core.documents import check_against, read_document

    path = Path(source, POLICY_FILE) if Path(source).is_dir() else Path(source)
    contents = read_document(path)
    stored_format = contents.pop("format", None)
    if isinstance(stored_format, int) and stored_format > _FORMAT:
        raise InputError(f"{path}: this policy's format is newer than this jevjudge; upgrade jevjudge")
    if stored_format != _FORMAT or "rule" not in contents:
        raise InputError(f"{path}: not a policy; give the {POLICY_FILE} that calibrate wrote")
    try:
        policy = check_against(Policy, contents)
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None
    if not (0 <= policy.tolerance <= 1 and 0.5 <= policy.confidence < 1):
        raise InputError(f"{path}: tolerance and confidence are fractions, such as 0.02 and 0.95")
    return policy

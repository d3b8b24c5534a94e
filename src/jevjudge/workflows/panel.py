"""Which judges a run uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from jevjudge.core.errors import UsageError
from jevjudge.core.item import State
from jevjudge.core.rubric import Rubric, built_in, load_rubric
from jevjudge.core.settings import Settings, flag
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Judge
from jevjudge.judges.registry import build_judge, parse_spec

if TYPE_CHECKING:
    from jevjudge.judges.local.embedded import Accuracy

type Role = Literal["cheap", "strong"]


@dataclass(frozen=True)
class Panel:
    """The judges for one rubric. With no `strong` and no `human`, the cheap judge works alone."""

    cheap: Judge
    strong: Judge | None
    human: bool = False
    embedded: bool = False
    """The user named no cheap judge."""

    @property
    def judges(self) -> list[Judge]:
        return [self.cheap, self.strong] if self.strong else [self.cheap]

    @property
    def specs(self) -> tuple[JudgeSpec, JudgeSpec | None]:
        return self.cheap.spec, self.strong.spec if self.strong else None

    @property
    def escalates(self) -> bool:
        return self.strong is not None or self.human

    def accuracy(self, judge: Judge, rubric: Rubric, sample: Sequence[State] = ()) -> Accuracy | None:
        """What is known of this judge on such rows, if it is one of the embedded models."""
        if judge.spec.provider != "local":
            return None
        from jevjudge.judges.local.embedded import measured_accuracy

        found = measured_accuracy(judge.spec, rubric, sample)
        chosen_for_the_user = self.embedded and judge is self.cheap
        return found if found and (found.measured or chosen_for_the_user) else None

    @property
    def names(self) -> list[Any]:
        """What tells these judges from others, wherever they are served."""
        return [(judge.spec.name, judge.spec.effort, judge.spec.explain) for judge in self.judges] + [
            self.human
        ]


def named_rubrics(settings: Settings) -> list[Rubric] | None:
    """The rubrics that the settings name, or None to infer one from the rows."""
    rubrics = [built_in(settings.task)] if settings.task else []
    rubrics += [given if isinstance(given, Rubric) else load_rubric(given) for given in settings.rubric]
    names = [rubric.name for rubric in rubrics]
    if len(set(names)) < len(names):
        raise UsageError(
            f"two rubrics are both named {max(names, key=names.count)!r}; give each its own `name`"
        )
    return rubrics or None


def spec_for(named: Any, role: Role, settings: Settings) -> JudgeSpec:
    """The spec of a judge, with the options that the settings give its role."""
    options = {
        name: getattr(settings, f"{role}_{name}") for name in ("url", "key_env", "effort", "price", "rate")
    }
    tier = settings.strong_tier if role == "strong" else "live"
    return parse_spec(named, **options, tier=tier, max_tokens=settings.max_tokens, explain=settings.explain)


def needs_text(named: Iterable[Any]) -> bool:
    """Whether any of the judges named reads the rows' text. An unnamed cheap judge is an embedded one."""
    return not all(
        isinstance(n, str) and (n.startswith("recorded:") or n in ("none", "human")) for n in named
    )


def seat_panels(settings: Settings, rubrics: Sequence[Rubric]) -> list[Panel]:
    """A panel for each rubric. A judge is built once, however many it sits on."""
    built: dict[tuple[Role, str], Judge] = {}

    def judge(role: Role, spec: JudgeSpec) -> Judge:
        if (role, spec.name) not in built:
            built[role, spec.name] = build_judge(spec)
        return built[role, spec.name]

    panels = []
    for rubric in rubrics:
        cheap, strong = _specs(settings, rubric)
        panel = Panel(
            judge("cheap", cheap),
            judge("strong", strong) if strong else None,
            human=settings.strong == "human",
            embedded=settings.cheap is None,
        )
        _refuse_unusable_modes(panel, settings)
        panels.append(panel)
    return panels


def _specs(settings: Settings, rubric: Rubric) -> tuple[JudgeSpec, JudgeSpec | None]:
    named_strong = settings.strong not in (None, "none", "human")
    strong = spec_for(settings.strong, "strong", settings) if named_strong else None
    if settings.cheap is not None:
        return spec_for(settings.cheap, "cheap", settings), strong

    from jevjudge.judges.local.embedded import embedded_judges

    cheap, stronger = embedded_judges(rubric)
    if settings.strong is None:
        strong = stronger
    elif settings.strong == "none":
        cheap = stronger or cheap
    return cheap, strong


def _refuse_unusable_modes(panel: Panel, settings: Settings) -> None:
    if panel.strong is None:
        unusable = [mode for mode in settings.modes if mode == "budget" or not panel.human]
        unusable += ["always_strong"] * bool(settings.always_strong and not panel.human)
        unusable += ["strong_tier"] * (settings.strong_tier != "live")
        # `--strong none` is a plain order to run one judge, whatever bar jevjudge.toml sets.
        ignored = ("tolerance", "threshold") if settings.strong == "none" else ()
        for name in unusable:
            if name not in ignored:
                raise UsageError(f"{flag(name)} needs a strong judge; name one with --strong")
    elif settings.strong_tier != "live" and (
        settings.ray or panel.strong.timeout is None or not panel.strong.stored
    ):
        where = "with --ray" if settings.ray else f"for {panel.strong.spec.name}"
        raise UsageError(f"--strong-tier {settings.strong_tier} is not available {where}")
    if (
        settings.audit is not None
        and settings.threshold is None
        and settings.policy is None
        and panel.escalates
    ):
        raise UsageError("--audit goes with --threshold or --policy; the other modes choose their own draws")
    if settings.deadline and settings.strong_tier == "live":
        raise UsageError("--deadline goes with --strong-tier flex or batch")

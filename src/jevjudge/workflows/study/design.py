"""What a study asks of whom: read from a design file, or made from one command's arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from jevjudge.core.documents import check_against, read_document
from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.rubric import Task

Probe = Literal["repeat", "reword", "noul", "format", "timing"]
type Generated = Literal["final-answer", "challenge-control", "evidence-control"]

OWN_OPTIONS = ("sample", "manifest", "probe_items", "panel", "reworded", "paper_gate")

_FORMAT = 1
_FOLDER_NAME = re.compile(r'[^\x00-\x1f./\\:*?"<>|]{1,80}')


def _at_least(least: int, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < least:
            raise UsageError(f"{name} must be {least} or more, not {count}")


@dataclass(frozen=True)
class Source:
    """Items from `data`, or made by `generate`. `sample`, `selection` and `held_out` count items."""

    name: str = ""
    data: Any = None
    generate: Generated | None = None
    sample: int | None = None
    selection: int | None = None
    held_out: int | None = None

    def __post_init__(self) -> None:
        if (self.data is None) == (self.generate is None):
            raise UsageError("a source needs either data or generate")
        _at_least(1, sample=self.sample)
        _at_least(0, selection=self.selection, held_out=self.held_out)


@dataclass(frozen=True)
class StudySet:
    """Sources that share a task and are studied together. With several, each is a workload."""

    name: str
    sources: tuple[Any, ...]
    task: Task | None = None
    rubric: Path | None = None
    reworded: Path | None = None
    judges: tuple[str, ...] = ()
    """Only these of the design's judges. Empty for all."""
    probes: tuple[Probe, ...] = ()
    probe_items: int = 48
    panel: int = 120

    def __post_init__(self) -> None:
        _at_least(1, probe_items=self.probe_items, panel=self.panel, sources=len(self.sources))


@dataclass(frozen=True)
class Entrant:
    """A judge, with what was set for it. With `tasks`, it sits out the other sets."""

    spec: Any
    url: str | None = None
    key_env: str | None = None
    effort: str | None = None
    price: tuple[float, float] | None = None
    rate: float | None = None
    tasks: tuple[Task, ...] = ()

    def __post_init__(self) -> None:
        if not all(0 <= dollars < float("inf") for dollars in self.price or ()):
            raise UsageError("a price is two amounts of 0 or more, such as [10, 50]")
        if self.rate is not None and not self.rate > 0:
            raise UsageError("a rate must be above 0")


@dataclass(frozen=True)
class Design:
    sets: tuple[Any, ...]
    judges: tuple[Any, ...] = ()
    cheap: str | None = None
    strong: str | None = None
    paper_gate: bool = False
    manifest: Path | None = None

    @property
    def is_file(self) -> bool:
        """Only a design file names its sets."""
        return bool(self.sets[0].name)


def make_design(data: Any, judges: Sequence[Any], options: dict[str, Any]) -> Design:
    """The design in the file `data`, or that of one set of it. `judges` and `options` override the file."""
    options = {name: value for name, value in options.items() if value is not None and value != ()}
    if "all" in options.get("probes", ()):
        options["probes"] = get_args(Probe)
    of_design: dict[str, Any] = {
        name: options.pop(name) for name in ("manifest", "paper_gate") if name in options
    }
    sample = {"sample": options.pop("sample")} if "sample" in options else {}
    is_file = isinstance(data, str | Path) and Path(data).suffix.lower() == ".toml"
    if is_file and sample:
        raise UsageError("--sample does not go with a design file, whose sources set their own")
    design = _load(Path(data)) if is_file else Design((StudySet("", (Source(data=data, **sample),)),))
    sets = tuple(check_against(StudySet, vars(one) | options) for one in design.sets)
    if judges:
        known = {entrant.spec: entrant for entrant in design.judges}
        tables = [judge if isinstance(judge, dict) else {"spec": judge} for judge in judges]
        entrants = _each(Entrant, tables, "judge", "spec")
        of_design["judges"] = tuple(known.get(e.spec, e) if isinstance(e.spec, str) else e for e in entrants)
        sets = tuple(replace(one, judges=()) for one in sets)
    return check_against(Design, vars(design) | {"sets": sets} | of_design)


def _load(path: Path) -> Design:
    """Paths in the file are relative to its folder."""
    given = read_document(path)
    if given.pop("format", _FORMAT) != _FORMAT:
        raise InputError(f"{path}: expected format = {_FORMAT}; if the design is newer, upgrade jevjudge")
    try:
        design = _checked(Design, given, "sets")
        judges = [{"spec": judge} if isinstance(judge, str) else judge for judge in design.judges]
        sets = _each(StudySet, design.sets, "set", "name", "sources")
        names = [one.name.lower() for one in sets]
        if not names or len(set(names)) < len(names) or not all(map(_FOLDER_NAME.fullmatch, names)):
            raise UsageError("each set needs a name of its own, fit for a folder: no dot, slash or colon")
        entrants = _each(Entrant, judges, "judge", "spec")
        for number, entrant in enumerate(entrants, 1):
            if not isinstance(entrant.spec, str):
                raise UsageError(f"judge {number}: its spec must be text, such as typesafe:jev-1.14.0")
        mentioned = [design.cheap, design.strong, *(name for one in sets for name in one.judges)]
        for name in filter(None, mentioned):
            if name not in [entrant.spec for entrant in entrants]:
                raise UsageError(f"{name} is not among its judges")
        return replace(
            design,
            judges=entrants,
            sets=tuple(_located(one, path.parent) for one in sets),
            manifest=design.manifest and path.parent / design.manifest,
        )
    except UsageError as error:
        raise InputError(f"{path}: {error}") from None


def _located(one: StudySet, folder: Path) -> StudySet:
    sources = _each(Source, one.sources, f"set {one.name!r}, source")
    if len(sources) > 1 and len({source.name for source in sources} - {""}) < len(sources):
        raise UsageError(f"set {one.name!r}: each of its sources needs a name of its own")
    return replace(
        one,
        sources=tuple(replace(source, data=_beside(folder, source.data)) for source in sources),
        rubric=one.rubric and folder / one.rubric,
        reworded=one.reworded and folder / one.reworded,
    )


def _beside(folder: Path, data: Any) -> Any:
    is_path = isinstance(data, str) and not data.startswith("hf:")
    return folder / Path(data).expanduser() if is_path else data


def _checked[Part](model: type[Part], values: Any, *required: str) -> Part:
    if not isinstance(values, dict):
        raise UsageError("expected names with values")
    for name in required:
        if name not in values:
            raise UsageError(f"{name} is missing")
    return check_against(model, {name.replace("-", "_"): value for name, value in values.items()})


def _each[Part](model: type[Part], tables: Any, what: str, *required: str) -> tuple[Part, ...]:
    parts = []
    for number, table in enumerate(tables, 1):
        try:
            parts.append(_checked(model, table, *required))
        except UsageError as error:
            raise UsageError(f"{what} {number}: {error}") from None
    return tuple(parts)

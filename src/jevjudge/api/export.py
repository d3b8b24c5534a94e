"""Training data from a finished run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import orjson

from jevjudge.core.errors import UsageError
from jevjudge.outputs.export import Kind, Layout, Selection, is_export, rubric_to_export
from jevjudge.outputs.ownership import check_replaceable, output_file
from jevjudge.outputs.run_folder import ITEMS, SUMMARY, VERDICTS, RunFolder

_JUDGED_ROUTES = ("accepted", "audited", "escalated")


@dataclass(frozen=True)
class Export:
    """What `export` wrote.

    Attributes:
        rows: Lines in the file. A best-of item gives one pair for each answer that lost.
        items: Items in the run.
        left_out: How many items gave no line, by reason.
    """

    path: Path
    rows: int
    items: int
    left_out: dict[str, int]

    def __str__(self) -> str:
        used = self.items - sum(self.left_out.values())
        wrote = f"Wrote {self.rows:,} rows from {used:,} of {self.items:,} items to {self.path}."
        return f"{wrote}\nLeft out: {_counted(self.left_out)}." if self.left_out else wrote


def export(
    run: str | Path,
    out: str | Path | None = None,
    *,
    kind: Kind = "pairs",
    layout: Layout = "conversational",
    min_confidence: float | None = None,
    route: str | Sequence[str] = (),
    rubric: str | None = None,
) -> Export:
    """Write a run's winning answers as JSON Lines for TRL. No judge is called.

    Args:
        run: The folder of a `compare`, or of a pairwise or best-of `grade`.
        out: The file to write. By default pairs.jsonl or picks.jsonl in the run's folder. Only an earlier
            export is replaced.
        kind: `pairs` has prompt, chosen and rejected; `picks` has prompt and completion.
        layout: `conversational` holds lists of messages; `standard` holds text.
        min_confidence: Leave out cheap verdicts that stood with less. The strong judge's are kept.
        route: Keep only these routes: accepted, audited, escalated.
        rubric: Whose verdicts to use, if the run had several rubrics.

    Raises:
        UsageError: The run chose no answers, nothing is left to write, or the file cannot be written.
    """
    routes = [route] if isinstance(route, str) else list(route)
    choices: dict[str, tuple[Sequence[str], Sequence[str]]] = {
        "kind": ([kind], get_args(Kind)),
        "layout": ([layout], get_args(Layout)),
        "route": (routes, _JUDGED_ROUTES),
    }
    for name, (given, allowed) in choices.items():
        if not set(given) <= set(allowed):
            raise UsageError(f"{name} must be one of {', '.join(allowed)}")
    if min_confidence is not None and not 0 <= min_confidence <= 1:
        raise UsageError(f"min_confidence is a probability from 0 to 1, not {min_confidence}")
    folder = RunFolder(run)
    judged_by = rubric_to_export(folder, rubric)
    path = folder.path / f"{kind}.jsonl" if out is None else Path(out)
    own = [folder.path / name for name in (SUMMARY, VERDICTS, ITEMS)] + folder.summary.get("sources", [])
    if path.resolve() in {Path(file).resolve() for file in own}:
        raise UsageError(f"{path} belongs to the run and would be replaced; choose another --out")
    selection, rows = Selection(kind, layout, min_confidence, routes), 0
    try:
        _check_replaceable(path)
        with output_file(path, _check_replaceable) as file:
            for row in selection.rows(folder, judged_by):
                file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
                rows += 1
            if not rows:
                raise UsageError(
                    f"{folder.path}: nothing to export. Left out: {_counted(selection.left_out)}"
                )
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    return Export(path, rows, selection.items, dict(selection.left_out.most_common()))


def _check_replaceable(path: Path) -> None:
    if path.exists() and not is_export(path):
        raise UsageError(f"{path} is not an earlier export and would be replaced; choose another --out")
    check_replaceable(path, unlisted=is_export)


def _counted(reasons: dict[str, int]) -> str:
    return "; ".join(f"{reason}, {count:,}" for reason, count in reasons.items())

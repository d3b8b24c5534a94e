"""What the commands that judge return."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from jevjudge.api.frame import Origins, to_frame
from jevjudge.core.errors import UsageError
from jevjudge.outputs.run_folder import RunFolder
from jevjudge.outputs.terminal import run_text

if TYPE_CHECKING:
    import pandas


class Estimate(NamedTuple):
    """A figure and its interval."""

    estimate: float
    low: float
    high: float


@dataclass(repr=False)
class BaseResult:
    """What every run and study has.

    Attributes:
        summary: The contents of summary.json, or of study.json.
        folder: Where the outputs are. None for a dry run.
    """

    summary: dict[str, Any]
    folder: Path | None

    @property
    def complete(self) -> bool:
        return self.summary["complete"]

    @property
    def exit_code(self) -> int:
        """0 done, 1 gate failed, 3 incomplete, 4 too little evidence."""
        return self.summary["exit_code"]


@dataclass(repr=False)
class Result(BaseResult):
    """A run, complete or not. It prints as the command does, and draws its report in a notebook."""

    _origins: Origins | None = field(default=None, kw_only=True, compare=False)

    @property
    def decision(self) -> Literal["better", "worse", "inconclusive"] | None:
        return self.summary.get("decision")

    @property
    def win_rate(self) -> Estimate | None:
        figures = self.summary.get("win_rate")
        return figures and Estimate(**figures)

    @property
    def accuracy(self) -> float | None:
        return self.summary.get("accuracy")

    @property
    def guarantee(self) -> dict[str, Any] | None:
        return self.summary.get("guarantee")

    @property
    def cost(self) -> float | None:
        """Dollars billed by this call. None when a price is unknown, or for a dry run."""
        return self.summary["cost_usd"].get("total")

    @cached_property
    def verdicts(self) -> list[dict[str, Any]]:
        """The rows of verdicts.jsonl, read when first used."""
        return list(RunFolder(self.folder).verdicts()) if self.folder else []

    def to_pandas(self) -> pandas.DataFrame:
        """The caller's own rows, index and columns, with flat columns for the verdicts beside them.

        A column of ours whose name the caller already uses starts with `jevjudge_`.
        """
        if self.folder is None:
            raise UsageError("a dry run has no verdicts")
        return to_frame(RunFolder(self.folder), self._origins)

    def __repr__(self) -> str:
        return run_text(self.summary, self.folder)

    def _repr_html_(self) -> str | None:
        from jevjudge.outputs.report import notebook_html

        return notebook_html(self.folder) if self.folder else None

"""Thresholds that are certified once and then used on many batches."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from jevjudge.api.blocking import run_blocking
from jevjudge.api.result import Result
from jevjudge.api.runs import running, write_run
from jevjudge.core.errors import UsageError
from jevjudge.core.policy import (
    CALIBRATE_TOPICS,
    DEFAULT_SAMPLE,
    NOT_FOR_CALIBRATE,
    POLICY_FILE,
    Policy,
    RuleName,
)
from jevjudge.core.settings import flag, load_settings
from jevjudge.core.text import printable
from jevjudge.outputs.calibration import EVIDENCE, TO_LABEL, check_queue, write_calibration
from jevjudge.outputs.calibration_sentences import add_calibration_sentences, next_steps
from jevjudge.outputs.kept_labels import unused_labels
from jevjudge.outputs.run_folder import folder_of, run_files
from jevjudge.workflows import calibrate as workflow


@dataclass(repr=False)
class CalibrationResult(Result):
    """A `Result` with the policy, which is None for a dry or incomplete run."""

    policy: Policy | None = None

    @property
    def policy_path(self) -> Path | None:
        """What `policy=` and `--policy` take."""
        return self.folder / POLICY_FILE if self.folder and self.policy else None

    def __repr__(self) -> str:
        steps = next_steps(self.summary, self.folder) if self.folder else []
        return "\n".join([super().__repr__(), *map(printable, steps)])


def calibrate(data: Any, new_version: Any = None, **options: Any) -> CalibrationResult:
    """Run both judges on a sample, and write policy.json and to-label.jsonl in the run's folder.

    Args:
        data: A path, a list of dicts, a DataFrame or a Hugging Face dataset.
        new_version: To calibrate for `compare`: new's answers, with old's in `data`.
        **options: The command's flags, with underscores. `strong` may be a list of candidates.

    Raises:
        UsageError: A setting, a row or a label is wrong. No money was spent.
    """
    return run_blocking(calibrate_async(data, new_version, **options))


async def calibrate_async(
    data: Any,
    new_version: Any = None,
    *,
    rule: RuleName = "certified",
    by_group: bool = False,
    sample: int = DEFAULT_SAMPLE,
    pairs: bool = False,
    **options: Any,
) -> CalibrationResult:
    """`calibrate`, on the caller's event loop."""
    if rule not in get_args(RuleName):
        raise UsageError(f"--rule is one of {', '.join(get_args(RuleName))}, not {rule!r}")
    if sample < 1:
        raise UsageError(f"--sample must be 1 or more, not {sample}")
    for name in options.keys() & set(NOT_FOR_CALIBRATE):
        raise UsageError(f"{flag(name)} does not apply here")
    settings = load_settings(options, CALIBRATE_TOPICS)
    terms = workflow.Terms(rule, settings.allowed_share, settings.confidence, by_group)
    comparing = pairs or new_version is not None or settings.old is not None or settings.new is not None

    def outputs(out: Path) -> list[Path]:
        folder = folder_of(out)
        check_queue(folder / TO_LABEL)
        return [*run_files(out, csv=settings.csv), folder / EVIDENCE, folder / POLICY_FILE]

    with running("calibrate", settings, [data, new_version], outputs) as progress:
        run = await workflow.calibrate(
            data, new_version, settings, terms, progress, size=sample, comparing=comparing
        )
        run.summary["notes"] = [*run.summary["notes"], *settings.notes, *unused_labels(settings)]
        if settings.dry_run:
            return CalibrationResult(run.summary, None)
        add_calibration_sentences(run.summary)
        folder = write_run(run, settings)
        if run.policy:
            write_calibration(folder, run)
        return CalibrationResult(run.summary, folder, run.policy)

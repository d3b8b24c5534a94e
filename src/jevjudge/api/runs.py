"""A workflow, then its outputs."""

import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jevjudge.api.frame import Origins, OwnRows
from jevjudge.api.result import Result
from jevjudge.core.errors import IncompleteError
from jevjudge.core.progress import Progress
from jevjudge.core.settings import RUNS_FOLDER, Settings
from jevjudge.outputs.kept_labels import check_owner, unused_labels
from jevjudge.outputs.ownership import remove_output
from jevjudge.outputs.progress_bar import progress_display
from jevjudge.outputs.report import write_report
from jevjudge.outputs.run_folder import check_outputs, check_writable, claim_folder, run_files, spreadsheets
from jevjudge.outputs.sentences import add_sentences
from jevjudge.outputs.spreadsheet import write_csv
from jevjudge.workflows.run import Run
from jevjudge.workflows.verdicts import verdict_rows


@contextlib.contextmanager
def running(
    command: str,
    settings: Settings,
    inputs: Iterable[Any],
    outputs: Callable[[Path], list[Path]] | None = None,
) -> Iterator[Progress]:
    """Around a whole job: check where it will write, show progress, and report a full disk as resumable.

    `outputs` gives the files that it writes under --out, where they are not just a run's.
    """
    try:
        if not settings.dry_run:
            _check_out(command, settings, inputs, outputs)
        with contextlib.closing(progress_display(quiet=settings.quiet)) as progress:
            for note in [] if settings.dry_run else unused_labels(settings):
                progress.note(note)
            yield progress
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        raise IncompleteError(f"{where}{error.strerror or error}") from error


def _check_out(
    command: str, settings: Settings, inputs: Iterable[Any], outputs: Callable[[Path], list[Path]] | None
) -> None:
    if settings.out is None:
        check_writable(Path(RUNS_FOLDER))
        return
    files = outputs(settings.out) if outputs else run_files(settings.out, csv=settings.csv)
    check_outputs(files, [*inputs, settings.prompts, settings.labels, settings.ledger, settings.config])
    check_owner(settings.out, command)


async def run_and_write(
    command: str, settings: Settings, inputs: Sequence[Any], workflow: Callable[[Progress], Awaitable[Run]]
) -> Result:
    with running(command, settings, inputs) as progress:
        sources = [OwnRows(given) for given in inputs]
        run = await workflow(progress)
        run.summary["notes"] += [*settings.notes, *unused_labels(settings)]
        if settings.dry_run:
            return Result(run.summary, None)
        add_sentences(run.summary)
        return Result(run.summary, write_run(run, settings), _origins=Origins(sources, run.dataset))


def write_run(run: Run, settings: Settings) -> Path:
    """Write the run's folder, with its report."""
    folder = claim_folder(settings.out)
    sheets = spreadsheets(folder.path, settings.out, csv=settings.csv)
    # One that is not listed can be recognised only beside the verdicts that it was made from.
    for path in sheets:
        remove_output(path)
    folder.write(run.summary, verdict_rows(run.dockets), run.dataset.items)
    run.dockets.clear()
    for path in sheets:
        write_csv(folder, path)
    write_report(folder.path)
    return folder.path

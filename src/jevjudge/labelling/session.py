"""The `review` command as a function."""

import asyncio
import contextlib
import getpass
import os
import webbrowser
from pathlib import Path
from typing import Any

from jevjudge.api.blocking import run_blocking
from jevjudge.api.review import Review
from jevjudge.core.errors import UsageError
from jevjudge.core.text import printable


def review(run_dir: str | os.PathLike[str], **options: Any) -> Path:
    """Serve a run's queue on loopback until interrupted, and give the path of labels.jsonl.

    Args:
        run_dir: The folder of a `calibrate`, `compare`, `grade` or `study` run.
        **options: As for `review_async`.
    """
    with contextlib.suppress(KeyboardInterrupt):
        return run_blocking(review_async(run_dir, **options))
    return Path(run_dir, "labels.jsonl")


async def review_async(
    run_dir: str | os.PathLike[str],
    *,
    rater: str | None = None,
    tie_breaks: bool = False,
    port: int = 0,
    open_browser: bool = False,
    export_to: str | os.PathLike[str] | None = None,
    import_from: Any = None,
    second_rater: Any = None,
    config: str | os.PathLike[str] | None = None,
    **second_rater_options: Any,
) -> Path:
    """`review`, on the caller's event loop, until cancelled.

    Args:
        rater: Whose answers these are; by default, the login name.
        tie_breaks: Take only the items that raters differ on, and settle them.
        export_to: Instead of serving, write the queue as CSV.
        import_from: Instead of serving, read the answers in such a sheet.
        second_rater: Instead of serving, have this judge rate the queue, to flag items for a tie-break.
        config: A settings file for the second rater, in place of jevjudge.toml.
        **second_rater_options: As `grade` takes them for its cheap judge: `cheap_url`, `max_cost`, `ledger`.
    """
    if second_rater is None and any(value is not None for value in second_rater_options.values()):
        raise UsageError("a URL, key, price, cap or ledger goes with --second-rater")
    work = Review(run_dir, rater or getpass.getuser(), tie_breaks=tie_breaks)
    if import_from is not None:
        _say(f"Answers read: {work.import_sheet(import_from):,}.")
    if second_rater is not None:
        rated = await work.ask_model(second_rater, config=config, **second_rater_options)
        _say(f"Items rated by the model: {rated:,}.")
    if export_to is not None:
        _say(
            f"Items written to {export_to}: {work.export_sheet(export_to):,}. Fill in label, then use --import."
        )
    try:
        if import_from is None and second_rater is None and export_to is None:
            await _serve(work, port, open_browser)
    finally:
        if work.labels_path.exists():
            for remark in work.remarks_later(fresh=True)():
                _say(remark)
            _say(f"Next, run the same command that made {work.folder}, with --labels {work.labels_path}")
    return work.labels_path


async def _serve(work: Review, port: int, open_browser: bool) -> None:
    from jevjudge.labelling.server import serving

    if not work.total:
        _say(f"Nothing in {work.folder} waits for a label.")
        return
    async with serving(work, port) as address:
        _say(
            f"Open {address}\nItems in the queue: {work.total:,}. Each answer is saved at once; Ctrl+C stops."
        )
        if open_browser:
            await asyncio.to_thread(webbrowser.open, address)
        await asyncio.Event().wait()


def _say(text: str) -> None:
    print(printable(text), flush=True)

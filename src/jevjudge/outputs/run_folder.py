"""A run's folder: writing it whole, and reading it back."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import orjson

from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.item import Item
from jevjudge.core.settings import RUNS_FOLDER
from jevjudge.core.spool import Spool
from jevjudge.outputs.ownership import check_replaceable, output_file, remove_output

FORMAT = 1
SUMMARY, VERDICTS, ITEMS = "summary.json", "verdicts.jsonl", "items.jsonl"
STUDY_FILE = "study.json"
SPREADSHEET = "verdicts.csv"
REPORT_FILES = ("report.html", "summary.md", "junit.xml")


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    @cached_property
    def summary(self) -> dict[str, Any]:
        file = self.path / SUMMARY
        try:
            summary = orjson.loads(file.read_bytes())
        except OSError:
            raise InputError(f"{self.path}: not a run's folder; it has no {SUMMARY}") from None
        except ValueError as error:
            raise InputError(f"{file}: {error}") from None
        if not isinstance(summary, dict) or not isinstance(summary.get("format"), int):
            raise InputError(f"{file}: not a jevjudge summary")
        if summary["format"] > FORMAT:
            raise InputError(f"{file}: this run's format is newer than this jevjudge; upgrade jevjudge")
        return summary

    def verdicts(self) -> Iterator[dict[str, Any]]:
        return self._rows(VERDICTS)

    def items(self) -> Iterator[Item]:
        return (Item(**row) for row in self._rows(ITEMS))

    def _rows(self, name: str) -> Iterator[dict[str, Any]]:
        file, number = self.path / name, 0
        try:
            with file.open("rb", buffering=1 << 20) as lines:
                for number, line in enumerate(lines, 1):  # noqa: B007
                    yield orjson.loads(line)
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}") from None
        except orjson.JSONDecodeError as error:
            raise InputError(f"{file}, line {number}: {error.msg}") from None

    def write(self, summary: dict[str, Any], verdicts: Iterable[dict[str, Any]], items: Spool) -> None:
        """The summary goes first and comes back last, so a folder that has one holds that run's files."""
        for name in (SUMMARY, *REPORT_FILES, SPREADSHEET):
            remove_output(self.path / name)
        with output_file(self.path / VERDICTS) as file:
            for row in verdicts:
                file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        with output_file(self.path / ITEMS) as file:
            items.copy_to(file)
        with output_file(self.path / SUMMARY) as file:
            options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
            file.write(orjson.dumps(summary, option=options))


def check_writable(folder: Path) -> None:
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists(follow_symlinks=False))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError:
        raise UsageError(
            f"{nearest}: outputs need a folder that can be written; choose another --out"
        ) from None


def check_outputs(files: Sequence[Path], inputs: Iterable[Any]) -> None:
    """Refuse, before any call, to write where an input or a user's own file would be replaced."""
    written = {file.resolve() for file in files}
    for source in inputs:
        if isinstance(source, str | os.PathLike) and Path(source).expanduser().resolve() in written:
            raise UsageError(f"{source} would be replaced by this run's outputs; choose another --out")
    for folder in dict.fromkeys(file.parent for file in files):
        check_writable(folder)
    for file in files:
        check_replaceable(file)


def run_files(out: Path, *, csv: bool) -> list[Path]:
    """What compare, grade and calibrate all write."""
    folder = folder_of(out)
    if (folder / STUDY_FILE).exists():
        raise UsageError(f"{folder} holds a study; choose another --out")
    return [
        *(folder / name for name in (SUMMARY, VERDICTS, ITEMS, *REPORT_FILES)),
        *spreadsheets(folder, out, csv=csv),
    ]


def spreadsheets(folder: Path, out: Path | None, *, csv: bool) -> list[Path]:
    named = [out] if out and out != folder else []
    return [folder / SPREADSHEET, *named] if csv else named


def folder_of(out: Path) -> Path:
    """`--out results.csv` keeps the other outputs in `results`."""
    return out.with_suffix("") if out.suffix.lower() == ".csv" else out


def claim_folder(out: Path | None) -> RunFolder:
    """The folder that `--out` names, or a new one named for this minute."""
    if out is not None:
        return RunFolder(folder_of(out))
    stamp = f"{datetime.now():%Y-%m-%d-%H%M}"
    for number in count(1):
        path = Path(RUNS_FOLDER, stamp if number == 1 else f"{stamp}-{number}")
        try:
            path.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return RunFolder(path)

"""A run's verdicts as a DataFrame, beside the caller's own rows."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jevjudge.core.dataset import Dataset
from jevjudge.core.errors import import_extra
from jevjudge.outputs.flat_rows import fields_as_read, verdict_columns
from jevjudge.outputs.run_folder import RunFolder
from jevjudge.workflows.review import read_rows

_OUR_PREFIX = "jevjudge_"


class OwnRows:
    """A source as it was when the run read it."""

    def __init__(self, given: Any) -> None:
        self.name = str(given) if isinstance(given, str | os.PathLike) else None
        self._path = Path(self.name).expanduser().absolute() if self.name else None
        self._stamp = self._file_stamp()
        # Shallow copies, so that sorting the original later cannot move a verdict to another row.
        self._given = given.copy(deep=False) if hasattr(given, "iloc") else given
        if isinstance(given, list | tuple):
            self._given = list(given)

    def frame(self, pandas: Any) -> Any:
        """None where the rows cannot be had again: an iterator, a folder, or a file that has changed."""
        given = self._given
        if hasattr(given, "iloc"):
            return given
        if hasattr(given, "to_pandas"):
            return given.to_pandas()
        if isinstance(given, list) and all(isinstance(row, dict) for row in given):
            return pandas.DataFrame(given)
        if self._stamp and self._stamp == self._file_stamp():
            return pandas.DataFrame(row for _, row in read_rows(self._path))
        return None

    def _file_stamp(self) -> tuple[int, int] | None:
        if self._path is None or not self._path.is_file():
            return None
        status = self._path.stat()
        return status.st_size, status.st_mtime_ns


class Origins:
    """Which of the caller's rows each item came from."""

    def __init__(self, sources: Sequence[OwnRows], dataset: Dataset) -> None:
        self._old_rows, self._new_rows = (
            np.array(rows, int) - 1 for rows in (dataset.source_rows, dataset.new_source_rows)
        )
        # Another tool's file is no table of the caller's, and a name with a sheet in it is not the whole file.
        is_table = not any("layout" in columns for columns in dataset.columns.values())
        is_usable = all(s.name is None or (is_table and s.name in dataset.sources) for s in sources)
        self._sources = sources if is_usable else ()

    def table(self, pandas: Any) -> tuple[Any, Any] | None:
        """The caller's rows, and for each the number of its item, or -1. None if the rows cannot be had."""
        frames = [source.frame(pandas) for source in self._sources]
        if not frames or any(frame is None for frame in frames):
            return None
        items = np.arange(len(self._old_rows))
        if len(frames) == 1:
            # Where one table holds both versions, each of a pair's two rows gets its verdict.
            rows = np.append(self._old_rows, self._new_rows)
            return _with_every_row(frames[0], rows, np.resize(items, len(rows)))
        table, items = _with_every_row(frames[0], self._old_rows, items)
        return self._with_new(pandas, table, items, frames[1])

    def _with_new(self, pandas: Any, table: Any, items: Any, new: Any) -> tuple[Any, Any]:
        """Add the columns in which new differs, and then the rows that only new has."""
        new_rows = np.where(items >= 0, self._new_rows[items], -1)
        matched, new_by_position = new_rows >= 0, new.reset_index(drop=True)
        renamed = {}
        for name in new.columns:
            values = new_by_position[name]
            if name in table and _same(table[name][matched], values.iloc[new_rows[matched]]):
                continue
            renamed[name] = f"{name}_new" if name in table else name
            table[renamed[name]] = values.reindex(new_rows).array
        if not len(only_new := np.flatnonzero(self._old_rows < 0)):
            return table, items
        added = new.iloc[self._new_rows[only_new]].rename(columns=renamed)
        return pandas.concat([table, added]), np.append(items, only_new)


def _same(one: Any, other: Any) -> bool:
    return one.reset_index(drop=True).equals(other.reset_index(drop=True))


def _with_every_row(frame: Any, rows: Any, items: Any) -> tuple[Any, Any]:
    """In the frame's order. A row that gave no item stays, and one that gave several is repeated."""
    rows, items = rows[rows >= 0], items[rows >= 0]
    unused = np.setdiff1d(np.arange(len(frame)), rows)
    rows, items = np.append(rows, unused), np.append(items, np.full(len(unused), -1))
    order = np.argsort(rows, kind="stable")
    return frame.iloc[rows[order]].copy(), items[order]


def to_frame(folder: RunFolder, origins: Origins | None) -> Any:
    pandas = import_extra("pandas", "pandas", "to_pandas")
    results = pandas.DataFrame(verdict_columns(folder))
    found = origins.table(pandas) if origins else None
    table, items = found or (pandas.DataFrame(fields_as_read(folder)), np.arange(len(results)))
    for name, values in results.reindex(items).items():
        if name not in table and name not in table.index.names:
            table[name] = values.array
        elif name not in ("id", "group"):
            table[_OUR_PREFIX + name] = values.array
    return table

"""CSV, TSV and spreadsheets: cells under a header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from jevjudge.core.errors import InputError
from jevjudge.core.item import Json
from jevjudge.inputs.formats.formulas import cells_without_values
from jevjudge.inputs.values import (
    MAX_EMPTY_ROWS,
    MAX_ROW_SIZE,
    NOT_UTF8,
    TOO_EMPTY,
    TOO_LARGE,
    NumberedRows,
    Row,
    listed,
    plain,
    quoted,
)

type IsColumn = Callable[[str], bool]
type _NumberedCells = tuple[int, list[Json]]

_HEADER_WITHIN = 30
_FULL_CELL = 32_767
_DELIMITERS = ",\t;|"
_TOTAL = re.compile(r"(grand )?totals?:?|sum|average", re.IGNORECASE)
_FIGURE = re.compile(r"[-+$€£]?[\d.,\s]*%?")


def csv_rows(stream: IO[bytes], name: str, is_column: IsColumn, counts: Counter[str]) -> NumberedRows:
    """Every cell is text, exactly as typed. The delimiter is the one that gives the best header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_SIZE))
    with io.TextIOWrapper(stream, encoding="utf-8-sig", newline=None) as text:
        lines = iter(partial(text.readline, MAX_ROW_SIZE + 1), "")
        try:
            head = list(islice(lines, _HEADER_WITHIN))
            if head and "\0" in head[0]:
                raise InputError(f"{name}: {NOT_UTF8}")
            starts = [line[: 1 << 16] for line in head]
            found = {d: _find_header(csv.reader(starts, delimiter=d), is_column) for d in _DELIMITERS}
            delimiter = max(found, key=lambda d: found[d][0])
            position = found[delimiter][1]
            _, *names = next(islice(csv.reader(starts, delimiter=delimiter), position, None), None) or [""]
            spaced = bool(names) and all(name.startswith(" ") for name in names)
            cells = _cells(chain(head, lines), delimiter, name, spaced=spaced)
            yield from _without_total(_under_header(islice(cells, position, None), f"{name}, line"), counts)
        except UnicodeDecodeError:
            raise InputError(f"{name}: {NOT_UTF8}") from None


def _cells(lines: Iterator[str], delimiter: str, name: str, *, spaced: bool) -> Iterator[_NumberedCells]:
    taken: list[str] = []
    size = 0

    def kept() -> Iterator[str]:
        nonlocal size
        for line in lines:
            if (size := size + len(line)) > MAX_ROW_SIZE:
                raise InputError(f"{name}, line {start}: {TOO_LARGE}")
            taken.append(line)
            yield line

    reader = csv.reader(kept(), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    while True:
        start, size = reader.line_num + 1, 0
        taken.clear()
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error:
            if delimiter != "\t" or len(taken) > 1:
                raise InputError(
                    f"{name}, line {start}: its quotes do not pair up; "
                    "put the cell in quotes and double each quote inside it"
                ) from None
            # Much TSV is written with no quoting, so a cell may simply begin with a quotation.
            cells = taken[0].removesuffix("\n").split(delimiter)
        yield start, cells


def sheet_rows(
    stream: IO[bytes], name: str, is_column: IsColumn, wanted: str | None, counts: Counter[str]
) -> tuple[NumberedRows, bool]:
    """The rows of the one sheet of data or else of the `wanted` one, and whether there are several."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(stream)
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = {title: _unmerged(book.get_sheet_by_name(title, load_merged_cells=True)) for title in shown}
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook ({error})") from None
    found = {title: _find_header(cells[:_HEADER_WITHIN], is_column) for title, cells in sheets.items()}
    ranked = sorted(found, key=lambda title: found[title][0], reverse=True)
    tables = [title for title in found if found[title][0][0] >= 2]
    if len(tables) > 1:
        ranked = [title for title in found if wanted and title.strip().casefold() == wanted.casefold()]
        if not ranked:
            problem = f"no sheet is named {quoted(wanted)}, and " if wanted else ""
            raise InputError(
                f"{name}: {problem}the sheets {' and '.join(map(quoted, tables))} each hold rows; keep one, "
                "or compare two with --old SHEET --new SHEET"
            )
        name = f"{name} ({wanted})"
    if not ranked:
        return iter(()), False
    cells = islice(_sheet_cells(sheets[ranked[0]], name), found[ranked[0]][1], None)
    try:
        lost = cells_without_values(stream, ranked[0])
    except ParseError as error:
        raise InputError(f"{name}: not a readable workbook ({error})") from None
    if lost:
        what = "cells with an error such as #N/A, or a formula with no saved result"
        counts[f"{what} ({listed(lost, 5)} of sheet {quoted(ranked[0])}), read as empty"] += len(lost)
    return _without_total(_under_header(cells, f"{name}, row"), counts), len(tables) > 1


def _unmerged(sheet: Any) -> list[list[Json]]:
    """A cell that is merged down over several rows, such as their group, holds for each."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _sheet_cells(rows: list[list[Json]], name: str) -> Iterator[_NumberedCells]:
    for number, row in enumerate(rows, 1):
        if any(isinstance(cell, str) and len(cell) == _FULL_CELL for cell in row):
            raise InputError(
                f"{name}, row {number}: a cell holds exactly {_FULL_CELL:,} characters, where spreadsheets "
                "cut text off; export the original as CSV or JSONL"
            )
        yield number, list(map(_sheet_cell, row))


def _sheet_cell(cell: object) -> Json:
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else plain(cell)


def _find_header(rows: Iterable[list[Json]], is_column: IsColumn) -> tuple[tuple[int, int], int]:
    """How much the likeliest header looks like one (known names, then width), and its position."""
    best = (0, 0), 0
    for position, cells in enumerate(rows):
        names = [text for cell in cells if (text := str(cell).strip())]
        known = sum(map(is_column, names))
        if known >= 2:
            return (known, len(names)), position
        if best[0][1] < 2 and (known, len(names)) > best[0]:
            best = (known, len(names)), position
    return best


def _without_total(rows: NumberedRows, counts: Counter[str]) -> NumberedRows:
    """A last row of a word such as "Total" and figures sums up the others."""
    if (last := next(rows, None)) is None:
        return
    is_alone = True
    for row in rows:
        yield last
        last, is_alone = row, False
    if not is_alone and _is_total(last[1]):
        counts["rows of totals, left out"] += 1
    else:
        yield last


def _is_total(row: Row) -> bool:
    word, *figures = [text for cell in row.values() if (text := str(cell).strip())] or [""]
    return bool(_TOTAL.fullmatch(word)) and all(map(_FIGURE.fullmatch, figures))


def _under_header(table: Iterator[_NumberedCells], place: str) -> NumberedRows:
    first, header = next(table, (1, []))
    names = [str(cell).strip() for cell in header]
    for repeated, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"{place} {first}: {count} columns are named {quoted(repeated)}; rename one")
    width = max((position for position, name in enumerate(names, 1) if name), default=0)
    del names[width:]
    last_filled = first
    for number, cells in table:
        is_filled = (cells and str(cells[0]).strip()) or any(str(cell).strip() for cell in cells)
        if not is_filled or cells == header:
            if number - last_filled > MAX_EMPTY_ROWS:
                raise InputError(f"{place} {number}: {TOO_EMPTY}")
            continue
        last_filled = number
        if len(cells) < width or (len(cells) > len(header) and set(cells[len(header) :]) != {""}):
            raise InputError(
                f"{place} {number}: the header has {width} cells and this row {len(cells)}; "
                "a cell that holds a delimiter or a line break needs quotes around it"
            )
        row = dict(zip(names, cells, strict=False))
        row.pop("", None)
        yield number, row

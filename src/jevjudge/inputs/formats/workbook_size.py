"""What an xlsx workbook comes to in memory, worked out before it is opened.

Each sheet is read as a full grid, in which a shared string or a merged cell is copied for every use.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.parsers import expat

from jevjudge.core.errors import InputError
from jevjudge.inputs.formats.expansion import check_expansion, check_values

MAX_CELLS = 20_000_000
_ADDRESS = re.compile(r"\$?([A-Za-z]{1,7})\$?([0-9]{1,10})")
_MEASURED_TAGS = re.compile(rb"[<:](?:sheetData|chartsheet|sst|sheets)[\s/>]")


@dataclass
class _Part:
    """What one XML file in the workbook holds."""

    rows: int = 0
    columns: int = 0
    elements: int = 0
    sheets_named: int = 0
    is_sheet: bool = False
    string_lengths: list[int] = field(default_factory=list)
    string_uses: Counter[int] = field(default_factory=Counter)
    longest_inline: Counter[int] = field(default_factory=Counter)
    column_strings: set[tuple[int, int]] = field(default_factory=set)
    merged_rows: Counter[int] = field(default_factory=Counter)


def check_workbook(name: str, size: int, members: Iterable[bytes]) -> None:
    """Parts are told by their contents, since a workbook may give them any name."""
    try:
        parts = [_Scanner(name, size).scan(xml) for xml in members if _MEASURED_TAGS.search(xml)]
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{name}: not a readable workbook ({error})") from None
    lengths: Counter[int] = Counter()
    for part in parts:
        for number, length in enumerate(part.string_lengths):
            lengths[number] = max(lengths[number], length)
    sheets = [part for part in parts if part.rows]
    # Several names may lead to one sheet, which is then read for each.
    readings = 1 + max(0, sum(part.sheets_named - part.is_sheet for part in parts))
    cells = sum(sheet.rows * sheet.columns + sheet.merged_rows.total() for sheet in sheets)
    check_values(name, size, readings * cells)
    check_expansion(name, size, readings * sum(_copied_text(sheet, lengths) for sheet in sheets))


def _copied_text(sheet: _Part, lengths: Counter[int]) -> int:
    """A merged cell is counted as the longest text in its column."""
    longest = sheet.longest_inline.copy()
    for column, number in sheet.column_strings:
        longest[column] = max(longest[column], lengths[number])
    shared = sum(lengths[number] * uses for number, uses in sheet.string_uses.items())
    return shared + sum(longest[column] * rows for column, rows in sheet.merged_rows.items())


class _Scanner:
    def __init__(self, name: str, size: int) -> None:
        self._name, self._size = name, size
        self._part = _Part()
        self._row = self._column = 0
        self._is_shared = False
        self._texts: list[str] = []

    def scan(self, xml: bytes) -> _Part:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._texts.append
        parser.StartDoctypeDeclHandler = _refuse_doctype
        parser.Parse(xml, True)
        return self._part

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        part = self._part
        part.elements += 1
        if part.elements % 65536 == 0:
            # A cell takes up to three elements.
            check_values(self._name, self._size, part.elements // 3)
        match tag.rpartition(":")[2]:
            case "c":
                if "r" in attributes:
                    self._row, self._column = _position(attributes["r"])
                else:
                    self._column += 1
                self._is_shared = attributes.get("t") == "s"
                self._texts.clear()
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "v" | "is":
                self._reach(self._row, self._column)
                self._texts.clear()
            case "si":
                self._texts.clear()
            case "mergeCell":
                first, _, last = attributes["ref"].partition(":")
                (top, column), (bottom, _) = _position(first), _position(last or first)
                part.merged_rows[column] += max(0, min(bottom, part.rows) - top)
            case "sheet":
                part.sheets_named += 1
            case "sheetData" | "chartsheet":
                part.is_sheet = True
            case "sst":
                # The reader sets aside room for as many as it claims.
                check_values(self._name, self._size, int(attributes.get("uniqueCount", 0)))

    def _end(self, tag: str) -> None:
        part, kind = self._part, tag.rpartition(":")[2]
        if kind == "si":
            part.string_lengths.append(self._text_size())
        elif kind == "v" and self._is_shared:
            number = int("".join(self._texts).strip() or 0)
            part.string_uses[number] += 1
            part.column_strings.add((self._column, number))
        elif kind in ("v", "is"):
            part.longest_inline[self._column] = max(part.longest_inline[self._column], self._text_size())

    def _text_size(self) -> int:
        size = len("".join(self._texts).encode())
        self._texts.clear()
        return size

    def _reach(self, row: int, column: int) -> None:
        part = self._part
        if row > part.rows or column > part.columns:
            part.rows, part.columns = max(part.rows, row), max(part.columns, column)
            if part.rows * part.columns > MAX_CELLS:
                raise InputError(
                    f"{self._name}: a sheet reaches {_letters(part.columns)}{part.rows}, past the limit of "
                    f"{MAX_CELLS:,} cells; delete the stray cells, or save it as CSV"
                )


def _refuse_doctype(*_: object) -> None:
    raise ValueError("it declares a document type")


def _position(address: str) -> tuple[int, int]:
    """The row and the column of `B7`."""
    if not (found := _ADDRESS.fullmatch(address)):
        raise ValueError("a cell has no valid address")
    column = 0
    for letter in found[1].upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(found[2]), column


def _letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (_letters(before) if before else "") + chr(ord("A") + last)

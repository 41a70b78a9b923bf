"""A table as a spreadsheet saves it: any separator, with titles, notes and empty rows."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import ambiguous_mark, thousands_question, typed_number
from cracktrace.files.sheets import Line, NumericCell, cell_text, read_sheets

_HEADER_WITHIN_ROWS = 30
_TOTAL = re.compile("(grand |sub)?totals?:?", re.IGNORECASE)
_NO_VALUE = ("", "-", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "nan", "null", "none")

Columns = Mapping[str, str | tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Row:
    """
    Attributes:
        cells: Those of the known columns.
        where: The file and line, for messages.
        headings: Each known column's heading as it was typed.
        numeric: The columns whose cells were numbers, and not typed text.
    """

    cells: dict[str, str]
    where: str
    commas_separate: bool = False
    headings: Mapping[str, str] = field(default_factory=dict)
    numeric: frozenset[str] = frozenset()

    @classmethod
    def from_values(cls, values: Mapping[str, object], where: str) -> Self:
        """Return a row that a program gives, as numbers or as text."""
        cells = {column: cell_text(value) for column, value in values.items()}
        return cls(cells, where, numeric=_numeric_columns(cells))

    def text(self, column: str) -> str:
        """Return nothing for a cell that is missing, an error, or says that it has no value."""
        text = self.cells.get(column, "")
        return "" if text.casefold() in _NO_VALUE or text.startswith("#") else text

    def number(self, column: str) -> float | None:
        """Return None for an empty cell, and refuse anything else that is not a number."""
        text = self.text(column)
        return self.parse_number(text) if text else None

    def parse_number(self, text: str) -> float:
        # Where commas part the cells, the decimal mark is usually a point.
        if self.commas_separate and ambiguous_mark(text) == ",":
            raise thousands_question(text, self.where)
        if (number := typed_number(text)) is None:
            raise UsageError(f"{self.where}: {text!r} is not a number.")
        return number


def plain_words(text: str) -> str:
    """Keep a heading's letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def read_rows(
    path: Path,
    columns: Columns,
    *,
    is_header: Callable[[set[str]], bool],
    expected: str,
    bare: Sequence[str] = (),
) -> list[Row]:
    """Return the rows below the header.

    Args:
        columns: For each column, a pattern for its heading in lower case, letters and digits only.
            Of several patterns, the first that a heading matches is used.
        is_header: Says whether the columns found in a row are enough.
        expected: Tells the user what the header must hold.
        bare: The columns of a table that may do without a header.
    """
    for sheet in read_sheets(path):
        for _, header in islice(sheet.lines, _HEADER_WITHIN_ROWS):
            places = _places(header, columns)
            if is_header(set(places)):
                if twice := [found for found in places.values() if len(found) > 1]:
                    both = " and ".join(header[place] for place in twice[0])
                    raise UsageError(f"{path}: {both} could be the same column. Rename one.")
                first_places = {name: found[0] for name, found in places.items()}
                return _rows(path, sheet.separator, sheet.lines, first_places, header)
    for sheet in read_sheets(path) if bare else []:
        lines = list(sheet.lines)
        if not lines and not sheet.separator:
            continue
        is_data = len(bare) == 1 or (lines and typed_number(lines[0][1][-1]) is not None)
        if is_data and all(len(cells) == len(bare) for _, cells in lines):
            in_order = {name: at for at, name in enumerate(bare)}
            return _rows(path, sheet.separator, lines, in_order, list(bare))
    raise UsageError(f"{path} has no header row with {expected}.")


def _places(row: list[str], columns: Columns) -> dict[str, list[int]]:
    free = dict(enumerate(map(plain_words, row)))
    places: dict[str, list[int]] = {}
    for name, patterns in columns.items():
        for pattern in (patterns,) if isinstance(patterns, str) else patterns:
            if found := [
                place for place, heading in free.items() if re.fullmatch(pattern, heading)
            ]:
                places[name] = found
                free = {place: heading for place, heading in free.items() if place not in found}
                break
    return places


def _rows(
    path: Path, separator: str, lines: Iterable[Line], places: dict[str, int], header: list[str]
) -> list[Row]:
    headings = {name: header[at] for name, at in places.items()}
    rows = []
    for number, cells in lines:
        where = f"{path.name}, line {number}"
        if cells[0].startswith("# ") or cells == header or _TOTAL.fullmatch(cells[0]):
            continue
        # A decimal comma between commas leaves too many. In a workbook, they are notes.
        if separator and len(cells) > len(header):
            raise UsageError(f"{where} has more cells than the header: {', '.join(cells)}.")
        known = {name: cells[at] for name, at in places.items() if at < len(cells)}
        if any(known.values()):
            rows.append(Row(known, where, separator == ",", headings, _numeric_columns(known)))
    return rows


def _numeric_columns(cells: Mapping[str, str]) -> frozenset[str]:
    return frozenset(column for column, text in cells.items() if isinstance(text, NumericCell))

"""A table as a spreadsheet saves it: any separator, with titles, notes and empty rows."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, load_workbook

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number

MAX_TABLE_BYTES = 200_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEADER_WITHIN_ROWS = 30


@dataclass(frozen=True, slots=True)
class Row:
    """``cells`` holds the known columns. ``where`` names the file and line, for messages."""

    cells: dict[str, str]
    where: str
    commas_separate: bool = False

    def number(self, column: str) -> float | None:
        """Return None for an empty cell, and refuse anything else that is not a number."""
        text = self.cells.get(column, "")
        if text.casefold() in ("", "-", "na", "n/a", "nan", "null", "none") or text.startswith("#"):
            return None
        # Where commas part the cells, the decimal mark is usually a point.
        if self.commas_separate and re.fullmatch(r"-?[1-9][0-9]{0,2},[0-9]{3}", text):
            raise UsageError(
                f"{self.where}: {text} could be thousands or decimals. Drop the comma."
            )
        if (number := typed_number(text)) is None:
            raise UsageError(f"{self.where}: {text!r} is not a number.")
        return number


def read_rows(
    path: Path,
    columns: Mapping[str, str],
    *,
    is_header: Callable[[set[str]], bool],
    expected: str,
    bare: Sequence[str] = (),
) -> list[Row]:
    """Return the rows below the header.

    Args:
        columns: For each column, a pattern for its heading in lower case, letters and digits only.
        is_header: Says whether the columns found in a row are enough.
        expected: Tells the user what the header must hold.
        bare: The columns of a table that may do without a header.
    """
    readings = _readings(path)
    for mark, rows in readings:
        for number, row in enumerate(rows[:_HEADER_WITHIN_ROWS], start=1):
            places = _places(row, columns)
            if is_header(set(places)):
                if twice := [found for found in places.values() if len(found) > 1]:
                    both = " and ".join(row[place] for place in twice[0])
                    raise UsageError(f"{path}: {both} could be the same column. Rename one.")
                return _rows(
                    path, mark, rows, number, {name: at[0] for name, at in places.items()}, row
                )
    for mark, rows in readings if bare else []:
        filled = list(filter(None, map(_trimmed, rows)))
        is_data = len(bare) == 1 or (filled and typed_number(filled[0][-1]) is not None)
        if is_data and set(map(len, filled)) == {len(bare)}:
            return _rows(path, mark, rows, 0, {name: at for at, name in enumerate(bare)}, bare)
    raise UsageError(f"{path} has no header row with {expected}.")


def _readings(path: Path) -> list[tuple[str, list[list[str]]]]:
    """Return each sheet's rows, or a text file's rows under each separator."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise UsageError(f"{path} is over {MAX_TABLE_BYTES // 10**6} MB, too large for a table.")
    try:
        if path.suffix.lower() in _WORKBOOKS:
            book = load_workbook(path)
            sheets = (
                book.get_sheet_by_name(name, load_merged_cells=False).to_python(False)
                for name in book.sheet_names
            )
            return [("", [list(map(_text, row)) for row in sheet]) for sheet in sheets]
        text = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1).best()
        if text is None:
            raise UsageError(f"{path} is not text. Save it as CSV in UTF-8.")
        content = str(text).removeprefix("\ufeff")
        return [
            (
                mark,
                list(
                    csv.reader(
                        io.StringIO(content, newline=None), delimiter=mark, skipinitialspace=True
                    )
                ),
            )
            for mark in "\t;|,"
            if mark in content or mark == ","
        ]
    except (CalamineError, csv.Error) as error:
        raise UsageError(f"{path} cannot be read as a table: {error}") from error


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _places(row: list[str], columns: Mapping[str, str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(row):
        heading = re.sub(r"[\W_]+", "", cell.casefold())
        name = next((n for n, pattern in columns.items() if re.fullmatch(pattern, heading)), None)
        if name is not None:
            places.setdefault(name, []).append(place)
    return places


def _rows(
    path: Path,
    mark: str,
    rows: list[list[str]],
    skipped: int,
    places: dict[str, int],
    header: Sequence[str],
) -> list[Row]:
    found = []
    for number, row in enumerate(rows[skipped:], start=skipped + 1):
        row, where = _trimmed(row), f"{path.name}, line {number}"
        if not row or row[0].startswith("# ") or row == _trimmed(header):
            continue
        if len(row) > len(header):  # As a decimal comma between commas leaves it.
            raise UsageError(f"{where} has more cells than the header: {', '.join(row)}.")
        found.append(
            Row({name: row[at] for name, at in places.items() if at < len(row)}, where, mark == ",")
        )
    return found


def _trimmed(row: Sequence[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells

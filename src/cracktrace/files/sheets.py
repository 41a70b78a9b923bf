"""The filled rows of a workbook's sheets, or of a text file under each separator.

Empty rows are never held, so a stray cell in a sheet's far corner costs little. Readers that
fill the whole rectangle up to it, as calamine does, take gigabytes.
"""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from xml.etree import ElementTree

from cracktrace.core.errors import UsageError
from cracktrace.files.text import read_text

MAX_TABLE_BYTES = 200_000_000
_MAX_ROWS, _MAX_COLUMNS = 2**20, 1024
_OFFICE, _TABLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table")
)
_STRICT_SPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_USUAL_SPACE = rb"http://schemas.openxmlformats.org/\1/2006/"

Line = tuple[int, list[str]]


class NumericCell(str):
    """The text of a cell that holds a number, so its point is the decimal mark."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """``lines`` yields each filled row's number and cells, once. A workbook has no separator."""

    lines: Iterator[Line]
    separator: str = ""


def check_table_file(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise UsageError(f"{path} is over {MAX_TABLE_BYTES // 10**6} MB, too large for a table.")


def read_sheets(path: Path) -> Iterator[Sheet]:
    check_table_file(path)
    read_workbook = _WORKBOOK_READERS.get(path.suffix.lower())
    if read_workbook is None:
        text = read_text(path)
        for separator in "\t;|,":
            if separator in text or separator == ",":
                yield Sheet(_text_lines(text, separator, path), separator)
        return
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles that openpyxl lacks.
            sheets = [list(_fill_lines(rows)) for rows in read_workbook(path)]
    except Exception as error:  # Each library raises many types.
        raise UsageError(f"{path} cannot be read as a table: {error}") from error
    yield from (Sheet(iter(lines)) for lines in sheets)


def _text_lines(text: str, separator: str, path: Path) -> Iterator[Line]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from _fill_lines(enumerate(rows, start=1))
    except csv.Error as error:
        raise UsageError(f"{path} cannot be read as a table: {error}") from error


_Rows = Iterable[tuple[int, Iterable[object]]]


def _fill_lines(rows: _Rows) -> Iterator[Line]:
    for number, row in rows:
        cells = list(map(cell_text, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def cell_text(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Number | NumericCell):
        return NumericCell(f"{cell:.15g}" if isinstance(cell, float) else cell)
    return str(cell).strip("\0").strip()


def _xlsx_sheets(path: Path) -> Iterator[_Rows]:
    import openpyxl

    _check_unpacked_size(path)
    for sheet in openpyxl.load_workbook(_load_xlsx(path), read_only=True, data_only=True):
        sheet.reset_dimensions()
        rows = zip(range(1, _MAX_ROWS + 1), sheet.iter_rows(values_only=True), strict=False)
        yield ((number, row[:_MAX_COLUMNS]) for number, row in rows if row)


def _load_xlsx(path: Path) -> io.BytesIO:
    """Give a workbook in Excel's Strict format the usual namespaces, which openpyxl needs."""
    with zipfile.ZipFile(path) as archive:
        if b"purl.oclc.org/ooxml" not in archive.read("_rels/.rels"):
            return io.BytesIO(path.read_bytes())
        converted = io.BytesIO()
        with zipfile.ZipFile(converted, "w") as copy:
            for name in archive.namelist():
                copy.writestr(name, _STRICT_SPACE.sub(_USUAL_SPACE, archive.read(name)))
    return converted


def _xls_sheets(path: Path) -> Iterator[_Rows]:
    import xlrd

    book = xlrd.open_workbook(path, logfile=io.StringIO(), ragged_rows=True)

    def value(cell: xlrd.sheet.Cell) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(float(cell.value), book.datemode)
            return moment.time() if float(cell.value) < 1 else moment
        return "#" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    for sheet in book.sheets():
        yield ((number, map(value, row)) for number, row in enumerate(sheet.get_rows(), start=1))


def _ods_sheets(path: Path) -> Iterator[_Rows]:
    """The format gives a run of equal rows or cells as one, with a count."""
    _check_unpacked_size(path)
    rows: list[tuple[int, list[str]]] = []
    number = 1
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                # A row that repeats says nothing new.
                rows.append((number, _ods_cells(element)))
                number += int(element.get(f"{_TABLE}number-rows-repeated", 1))
                element.clear()
            elif element.tag == f"{_TABLE}table":
                yield rows
                rows, number = [], 1


def _ods_cells(row: ElementTree.Element) -> list[str]:
    cells: list[str] = []
    column = 0
    for cell in row:
        end = min(column + int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _MAX_COLUMNS)
        if text := _ods_text(cell):
            cells += [""] * (column - len(cells)) + [text] * (end - column)
        column = end
    return cells


def _ods_text(cell: ElementTree.Element) -> str:
    """Prefer the stored value to the one shown, which is rounded."""
    if duration := cell.get(f"{_OFFICE}time-value"):  # As PT09H00M10S.
        return duration.strip("PTS").replace("H", ":").replace("M", ":")
    if number := cell.get(f"{_OFFICE}value"):
        return NumericCell(number)
    shown = " ".join("".join(paragraph.itertext()) for paragraph in cell.findall("{*}p"))
    return cell.get(f"{_OFFICE}date-value") or shown


def _check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 5 * MAX_TABLE_BYTES:
            raise UsageError(f"unpacked, it is over {5 * MAX_TABLE_BYTES // 10**6:,} MB.")


_WORKBOOK_READERS = {
    ".xlsx": _xlsx_sheets,
    ".xlsm": _xlsx_sheets,
    ".xls": _xls_sheets,
    ".ods": _ods_sheets,
}

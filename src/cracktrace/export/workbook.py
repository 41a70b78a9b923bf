"""The quantities and the tables as one Excel workbook. Whatever a cell holds stays a value."""

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from cracktrace.core.wording import counted, keep_to_xml
from cracktrace.export.tables import write_tables
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.results import folder, rows
from cracktrace.results.reading import Results
from cracktrace.results.run_info import RunInfo
from cracktrace.survey.condition_states import STATES
from cracktrace.survey.road import Road

_TITLES = {
    folder.ELEMENT_CRACKS_CSV: "Cracks",
    folder.IMAGES_CSV: "Photos",
    folder.CRACKS_CSV: "Cracks by photo",
}
_FIRST_SHEETS = "Defects", "Elements", "Bill"
_MAX_ROWS, _MAX_LETTERS = 1_048_576, 32_767
_WIDE_COLUMNS = {
    "element",
    "image",
    "widest_in",
    "crack_id",
    "flags",
    "widths",
    "item",
    "mask",
    "action",
    "treatment",
}
_TEXT_COLUMNS = {
    "error",
    "note",
    "notes",
    "overlap_notes",
    "findings",
    "recommendations",
    "value",
    "location",
    "decision",
}


class _Table:
    """A worksheet with a fixed heading row. Past Excel's last row, it goes on in another."""

    def __init__(self, book: Workbook, title: str, columns: Sequence[str]) -> None:
        self._book, self._title, self._columns, self._parts = book, title, columns, 0
        self._begin()

    def add(self, cells: rows.Cells) -> None:
        if self._rows == _MAX_ROWS:
            self._begin()
        self._append(self._make_cell(cells.get(column)) for column in self._columns)

    def _begin(self) -> None:
        self._parts, self._rows = self._parts + 1, 0
        self._sheet = self._book.create_sheet(
            self._title + (f" {self._parts}" if self._parts > 1 else "")
        )
        self._sheet.freeze_panes = "B2"
        headings = list(map(self._make_cell, self._columns))
        for number, (name, cell) in enumerate(zip(self._columns, headings, strict=True), start=1):
            letters = (
                60 if name in _TEXT_COLUMNS else 24 if name in _WIDE_COLUMNS else len(name) + 4
            )
            self._sheet.column_dimensions[get_column_letter(number)].width = max(letters, 11)
            cell.font, cell.fill = Font(bold=True, color="FFFFFF"), PatternFill("solid", "17405F")
            cell.alignment = Alignment(horizontal="left")
        self._append(headings)

    def _append(self, cells: Iterable[Any]) -> None:
        self._sheet.append(list(cells))
        self._rows += 1
        self._sheet.auto_filter.ref = f"A1:{get_column_letter(len(self._columns))}{self._rows}"

    def _make_cell(self, value: object) -> Any:
        if not isinstance(value, str):
            return value
        if not value:
            return None
        cell = WriteOnlyCell(self._sheet, keep_to_xml(value)[:_MAX_LETTERS])
        cell.data_type = "s"  # Or text that starts with = would be a formula.
        return cell


def write_workbook(results: Results, path: Path) -> int:
    """Return how many cracks it lists, the doubtful included. One in several photos is one."""
    book = Workbook(write_only=True)

    def open_table(name: str, columns: Sequence[str]) -> Callable[[rows.Cells], None]:
        title = _TITLES.get(name) or Path(name).stem.replace("_", " ").capitalize()
        lead = [one for one in _list_lead_columns(results.run) if one in columns]
        is_led = name in (folder.ELEMENTS_CSV, folder.DEFECTS_CSV)
        add = _Table(book, title, [*dict.fromkeys([*lead * is_led, *columns])]).add
        if name == folder.ELEMENTS_CSV:
            return lambda cells: add(_convert_quantities(cells, Units(results.run.shown_units)))
        return add

    totals = write_tables(results, open_table, Road.read(results)).totals
    for title in reversed(_FIRST_SHEETS):
        if title in book.sheetnames:
            book.move_sheet(title, -book.sheetnames.index(title))
    about = _Table(book, "About", ("item", "value"))
    for item, value in _describe(results.run, totals).items():
        about.add({"item": item, "value": value})
    book.save(content := io.BytesIO())  # On a full disk, it would leave its archive open.
    path.write_bytes(content.getbuffer())
    amounts = totals.quantities.open, totals.quantities.sealed, totals.quantities.doubtful
    return sum(amount.cracks for amount in amounts)


def _convert_quantities(cells: rows.Cells, units: Units) -> rows.Cells:
    """elements.csv has the AASHTO manual's feet. The workbook has the report's units."""
    if units.name == "in" or not cells.get("unit"):
        return cells
    unit, factor = units.convert_quantity(str(cells["unit"]))
    sizes = {name: cells[name] for name in cells if name.startswith(("total", "quantity_"))}
    converted = {n: round(s * factor, 2) for n, s in sizes.items() if isinstance(s, int | float)}
    return cells | converted | {"unit": unit}


def _list_lead_columns(run: RunInfo) -> list[str]:
    """Return those that people use, in the report's units."""
    sizes = ["length_mm", "width_max_mm", "area_mm2"]
    if run.shown_units == "in":
        sizes = ["length_ft", "width_max_in", "area_ft2"]
    return [
        *("defect", "element", "kind", "location", "defects", *sizes, "grade", "action"),
        *("priority", "status", "image", "note", "total", "unit"),
        *(f"quantity_{name}" for name in STATES),
        *(f"{sizes[0]}_{name}" for name in (run.standard.names if run.standard else ())),
    ]


def _describe(run: RunInfo, totals: Totals) -> dict[str, object]:
    status = "All that decides a grade has been reviewed."
    if totals.pending:
        status = f"Draft. Still to be inspected: {counted(totals.pending, 'photo')}."
    elif totals.awaiting_review:
        status = f"Draft. Still to be reviewed: {counted(totals.awaiting_review, 'crack')}."
    return {
        "Title": run.title,
        "Project": run.project,
        "Inspector": run.inspector,
        "Date": run.date or run.started[:10],
        "Status": status,
        "Standard": run.standard
        and f"{run.standard.title or run.standard.name}. {run.standard.note}",
        "Counting": "Elements and Cracks count a crack once, as far as may_count_twice says. "
        "Photos and Cracks by photo list it in every photo that shows it.",
        "Made by": f"cracktrace {run.version}, {run.model or 'from given masks'}",
    }

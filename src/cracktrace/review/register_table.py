"""What a person has changed in a copy of defects.csv."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.lengths import typed_area_mm2, typed_length_mm
from cracktrace.files.spreadsheet import Columns, Row, plain_words, read_rows
from cracktrace.files.units import LENGTH_UNIT, split_unit
from cracktrace.results.rows import Cells
from cracktrace.survey.register import Defect
from cracktrace.survey.rows import EDITED_TEXTS, defect_cells, make_row_version

SIZES = {"length": "length_mm", "area": "area_mm2"}
_LENGTH_MM_RANGE, _AREA_MM2_RANGE = (1, 1e6), (1, 1e11)
_COLUMNS: Columns = {
    "defect": "defect(number|no|id)?|no|number",
    "row_version": "rowversion",
    **{name: f"{name}s?" for name in EDITED_TEXTS},
    "length": ("lengthmm", f"length{LENGTH_UNIT}?"),
    "area": ("areamm2", f"area(sq)?{LENGTH_UNIT}?2?"),
    "length2": f"length{LENGTH_UNIT}",
    "area2": f"area(sq)?{LENGTH_UNIT}2?",
}
_FREE_TEXT = "location", "reason", "action", "note"


def list_changes(
    path: Path, defects: Sequence[Defect]
) -> Iterator[tuple[str | None, dict[str, str]]]:
    """Yield each number with its cells that differ; for a row without one, None and all of it."""
    rows = read_rows(
        path,
        _COLUMNS,
        is_header=lambda found: (
            len(found) > 1 and ("defect" in found or found >= {"element", "kind"})
        ),
        expected="the column defect and those to change, or element and kind",
    )
    known, seen = {one.number.casefold(): defect_cells(one) for one in defects}, set()
    listed = {row.text("defect").casefold() for row in rows}
    typed_in = (one.number.casefold() for one in defects if one.origin == "typed")
    unlisted = [known[number] for number in typed_in if number not in listed]
    for row in rows:
        if not (number := row.text("defect")):
            yield None, _read_new(row, unlisted)
        elif (now := known.get(number.casefold())) is None or number.casefold() in seen:
            raise UsageError(f"{row.where}: {number} is not in the register, or is listed twice.")
        elif changed := _read_edited(row, now):
            yield number, changed
        seen.add(number.casefold())


def read_size(name: str, text: str) -> float | None:
    if not text:
        return None
    if name == "area":
        return typed_area_mm2(text, "The area", _AREA_MM2_RANGE)
    return typed_length_mm(text, "The length", _LENGTH_MM_RANGE, bare_unit=None)


def _read_new(row: Row, unlisted: Sequence[Cells]) -> dict[str, str]:
    """A table that is given twice must not bill its new rows twice."""
    cells = [(name, text) for name, text in _list_cells(row) if text]
    for now in unlisted:
        if not any(_differs(name, text, now) for name, text in cells):
            raise UsageError(
                f"{row.where} is in the register already, as {now['defect']}. Put that number in "
                "the row or, if this is another defect, give it a location of its own."
            )
    return dict(cells)


def _read_edited(row: Row, now: Cells) -> dict[str, str]:
    """A row that was copied before its defect last changed must not take that change back."""
    cells = list(_list_cells(row))
    changed = {name: text for name, text in cells if _differs(name, text, now)}
    if changed and (version := row.text("row_version")) not in ("", now["row_version"]):
        # Of a size in two units, the first is the one in millimetres.
        copied = {SIZES.get(n, n): read_size(n, t) if n in SIZES else t for n, t in cells[::-1]}
        if make_row_version({**now, **copied}) == version:
            return {}
        raise UsageError(
            f"{row.where}: {now['defect']} has changed since this table was copied. Make your "
            "change in a new copy of defects.csv."
        )
    return changed | ({"reason": dict(cells).get("reason", "")} if "grade" in changed else {})


def _list_cells(row: Row) -> Iterator[tuple[str, str]]:
    for name in (name for name in EDITED_TEXTS if name in row.headings):
        # The tables put an apostrophe before what a spreadsheet would run.
        yield name, row.cells.get(name, "").removeprefix("'")
    yield from _read_sizes(row)


def _differs(name: str, text: str, now: Cells) -> bool:
    if name in SIZES:  # The table has them rounded.
        size = float(str(now[SIZES[name]] or 0))
        return not math.isclose(read_size(name, text) or 0, size, rel_tol=0.005)
    own = str(now[name] or "")
    if name in _FREE_TEXT:
        return text.split() != own.split()
    return plain_words(text) != plain_words(own)


def _read_sizes(row: Row) -> Iterator[tuple[str, str]]:
    """A figure without a unit takes its heading's."""
    for column in filter(row.text, ("length", "area", "length2", "area2")):
        text, name = row.text(column), column.removesuffix("2")
        if not split_unit(text)[1]:  # The table's decimal mark says what 402.764 is.
            text = f"{row.number(column):f} {plain_words(row.headings[column]).removeprefix(name)}"
        yield name, text

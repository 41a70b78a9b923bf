"""What a person has changed in a copy of defects.csv."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.lengths import typed_area_mm2, typed_length_mm
from cracktrace.files.spreadsheet import Columns, Row, plain_words, read_rows
from cracktrace.files.units import LENGTH_UNIT, split_unit
from cracktrace.results.rows import Cells
from cracktrace.survey.register import Defect
from cracktrace.survey.rows import EDITED_TEXTS, VERSIONED, defect_cells, hash_cell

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
    for now in unlisted:
        if not any(text for _, text in _list_differing(row, now)):
            raise UsageError(
                f"{row.where} is in the register already, as {now['defect']}. Put that number in "
                "the row or, if this is another defect, give it a location of its own."
            )
    return dict(_list_differing(row, {}))


def _read_edited(row: Row, now: Cells) -> dict[str, str]:
    """A three-way merge, cell by cell, so that an old copy takes no later decision back."""
    copied = dict(zip(VERSIONED, re.findall("...", row.text("row_version")[1:]), strict=False))
    changed = {}
    for name, text in _list_differing(row, now):
        column = SIZES.get(name, name)
        if (then := copied.get(column)) in (None, hash_cell(now[column])):
            changed[name] = text
        elif name in SIZES and now["crack_id"]:  # It has been measured again.
            continue
        elif then != hash_cell(read_size(name, text) if name in SIZES else text):
            raise UsageError(
                f"{row.where}: the {name} of {now['defect']} has changed since this table was "
                "copied. Make your change in a new copy of defects.csv."
            )
    return ({"reason": _read_text(row, "reason")} if "grade" in changed else {}) | changed


def _list_differing(row: Row, now: Cells) -> Iterator[tuple[str, str]]:
    for name in (name for name in EDITED_TEXTS if name in row.headings):
        text, own = _read_text(row, name), str(now.get(name) or "")
        tidy = str.split if name in _FREE_TEXT else plain_words
        if tidy(text) != tidy(own):
            yield name, text
    # Of a size in two units, the one in millimetres comes last, and so holds.
    for column in filter(row.text, ("length2", "area2", "length", "area")):
        (figure, unit), name = split_unit(text := row.text(column)), column.removesuffix("2")
        heading_unit = plain_words(row.headings[column]).removeprefix(name)
        size = float(str(now.get(SIZES[name]) or 0))
        if not (
            size and _is_rounded(size / (read_size(name, f"1 {unit or heading_unit}") or 1), figure)
        ):
            # The table's decimal mark says what 402.764 is.
            yield name, text if unit else f"{row.number(column):f} {heading_unit}"


def _read_text(row: Row, name: str) -> str:
    """The tables put an apostrophe before what a spreadsheet would run."""
    return row.cells.get(name, "").removeprefix("'")


def _is_rounded(size: float, figure: str) -> bool:
    """Say whether a figure is this size as a spreadsheet may show it, with thousands parted."""
    digits, last = re.sub(r"\D", "", figure), re.search(r"[.,](\d+)$", figure)
    places = {len(last[1]) if last else 0, *[0] * bool(last and len(last[1]) == 3)}
    return bool(digits) and any(
        math.isclose(int(digits), size * 10**own, rel_tol=1e-4, abs_tol=0.5) for own in places
    )

"""A table of photos and their scales."""

from pathlib import Path

from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.files.photo_rows import PHOTO_COLUMN
from cracktrace.files.spreadsheet import Row, read_rows

_PIXEL, _LABEL = "(px|pixels?)", "(scale|gsd|resolution|pixelsize)"
_COLUMNS = {
    "photo": PHOTO_COLUMN,
    "mm_per_px": f"{_LABEL}?(in)?(mm|millimet(re|er)s?)(per)?{_PIXEL}|{_LABEL}(in)?mm|scale",
    "px_per_mm": f"{_LABEL}?(in)?{_PIXEL}(per)?mm",
}


def read_scale_table(path: Path) -> list[Row]:
    rows = read_rows(
        path,
        _COLUMNS,
        is_header=lambda found: "photo" in found and len(found) > 1,
        expected="the columns image and mm_per_px",
        bare=("photo", "mm_per_px"),
    )
    if not [row for row in rows if scale_in(row)]:
        raise UsageError(f"{path} gives no scale.")
    return rows


def scale_in(row: Row) -> float | None:
    """Return None for an empty cell: that photo has no scale."""
    column = "mm_per_px" if "mm_per_px" in row.cells else "px_per_mm"
    # A row without a name is read too: it may hold units that the heading lacks.
    if (number := row.number(column)) is None or not row.cells.get("photo"):
        return None
    mm_per_px = 1 / number if column == "px_per_mm" and number else number
    return checked_number(mm_per_px, f"{row.where}: the scale", MM_PER_PX_RANGE, "mm per pixel")

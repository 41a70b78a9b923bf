"""A table of photos and their scales."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.files.photo_rows import PHOTO_COLUMN
from cracktrace.files.spreadsheet import Columns, Row, read_rows
from cracktrace.files.units import LENGTH_UNIT, figures_with_units, length_in_mm, unit_column

_PIXEL, _LABEL = "(?:px|pix|pixels?)", "(?:scale|gsd|resolution|pixelsize)"
_LENGTH_PER_PIXEL = f"{_LABEL}?(?:in)?({LENGTH_UNIT})(?:per)?{_PIXEL}"
_PIXELS_PER_LENGTH = f"{_LABEL}?(?:in)?{_PIXEL}(?:per)?({LENGTH_UNIT})"
_COLUMNS: Columns = {
    "photo": PHOTO_COLUMN,
    "mm_per_px": (
        f"{_LABEL}?(in)?(mm|millimet(re|er)s?)(per)?{_PIXEL}|{_LABEL}(in)?mm|scale",
        _PIXELS_PER_LENGTH,
        f"{_LENGTH_PER_PIXEL}|{_LABEL}(in)?({LENGTH_UNIT}|[dp]pi)",
    ),
    "unit": unit_column(_LABEL),
}


@dataclass(frozen=True, slots=True)
class _ScaleUnit:
    length_mm: float
    counts_pixels: bool = False

    def mm_per_px(self, number: float) -> float:
        return self.length_mm / number if self.counts_pixels and number else self.length_mm * number


def read_scale_table(path: Path) -> list[Row]:
    """Return rows that hold a photo's name and its scale in millimetres per pixel."""
    rows = read_rows(
        path,
        _COLUMNS,
        is_header=lambda found: {"photo", "mm_per_px"} <= found,
        expected="the columns image and mm_per_px",
        bare=("photo", "mm_per_px"),
    )
    converted = []
    for row, figure, unit in figures_with_units(
        rows, "mm_per_px", _read_unit, "mm/px or px/mm", is_possible=_is_possible
    ):
        cells = {"photo": row.cells.get("photo", "")}
        # A row without a name is read too: it may hold a unit that is not known.
        number = row.parse_number(figure) if figure else None
        if number is not None and cells["photo"]:
            mm_per_px = number if unit is None else unit.mm_per_px(number)
            checked_number(mm_per_px, f"{row.where}: the scale", MM_PER_PX_RANGE, "mm per pixel")
            cells["mm_per_px"] = repr(mm_per_px)
        converted.append(replace(row, cells=cells))
    if not any(map(scale_in, converted)):
        raise UsageError(f"{path} gives no scale.")
    return converted


def scale_in(row: Row) -> float | None:
    """Return None for an empty cell: that photo has no scale."""
    return row.number("mm_per_px")


def _is_possible(number: float, unit: _ScaleUnit | None) -> bool:
    mm_per_px = number if unit is None else unit.mm_per_px(number)
    return MM_PER_PX_RANGE[0] < mm_per_px < MM_PER_PX_RANGE[1]


def _read_unit(words: str) -> _ScaleUnit | None:
    words = re.sub("[dp]pi$", "pxperinch", words)
    for pattern in (_LENGTH_PER_PIXEL, f"{_LABEL}?(?:in)?({LENGTH_UNIT})", _PIXELS_PER_LENGTH):
        if (match := re.fullmatch(pattern, words)) and (length_mm := length_in_mm(match[1])):
            return _ScaleUnit(length_mm, counts_pixels=pattern == _PIXELS_PER_LENGTH)
    return None

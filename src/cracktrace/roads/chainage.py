"""Distances along a road as tables give them: in any unit, or as a station such as 1+200."""

import math
import re
from collections.abc import Iterator, Sequence

from cracktrace.core.errors import UsageError
from cracktrace.files.spreadsheet import Row, plain_words
from cracktrace.files.units import LENGTH_UNIT, figures_with_units, length_in_mm

CHAINAGE_LABEL, DISTANCE_LABEL = "(?:chainage|station|stationing)", "(?:distance|odometer)"
IN_UNIT = f"(?:in)?({LENGTH_UNIT})"
_STATION = re.compile(r"(?:ch|sta)?\.? ?(-?)(km?)? ?(\d{1,6}) ?\+ ?((\d{2,3})(?:[.,]\d+)?)", re.I)
_FOOT_MM, _METRE_MM, _KILOMETRE_MM = 304.8, 1000, 1e6


def read_chainages_m(rows: Sequence[Row], column: str) -> Iterator[tuple[Row, float]]:
    """Yield the rows with their distance, or NaN. A figure without a unit is in metres."""
    for row, figure, unit_mm in figures_with_units(
        rows, column, _read_unit, "m, km, ft or mi", is_possible=_is_possible
    ):
        if not figure:
            yield row, math.nan
        elif station := _STATION.fullmatch(figure):
            yield row, _station_m(station, unit_mm, row, row.headings[column])
        else:
            yield row, row.parse_number(figure) * (unit_mm or _METRE_MM) / _METRE_MM


def _is_possible(_: float, unit_mm: float | None) -> bool:
    """Nobody places frames in whole kilometres or miles, so 1.200 km has decimals."""
    return unit_mm is None or unit_mm < _KILOMETRE_MM


def _read_unit(words: str) -> float | None:
    match = re.fullmatch(f"(?:{CHAINAGE_LABEL}|{DISTANCE_LABEL})?{IN_UNIT}", words)
    return length_in_mm(match[1]) if match else None


def _station_m(station: re.Match[str], unit_mm: float | None, row: Row, heading: str) -> float:
    """Metric stations are kilometres + metres. American ones are hundreds of feet + feet."""
    sign, kilometre_mark, whole, rest, rest_digits = station.groups()
    is_metric = unit_mm in (_METRE_MM, _KILOMETRE_MM) or (
        unit_mm is None and bool(kilometre_mark or plain_words(heading) == "chainage")
    )
    figure = float(sign + whole + rest.replace(",", "."))
    if is_metric and len(rest_digits) == 3:
        return figure
    if unit_mm == _FOOT_MM and len(rest_digits) == 2:
        return figure * _FOOT_MM / _METRE_MM
    raise UsageError(
        f"{row.where}: the station {station[0]} could be in metres or in feet. Write 1+200 for "
        "1,200 m under the heading chainage_m, or 12+00 for 1,200 ft under station_ft."
    )

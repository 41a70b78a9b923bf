"""The user's table of elements: each one's number, kind, total quantity and axis."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple, TypeAlias, get_args

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.files.spreadsheet import Columns, Row, plain_words, read_rows
from cracktrace.files.units import LENGTH_UNIT, figures_with_units, length_in_mm, unit_column
from cracktrace.grading.element_kinds import (
    ElementSpec,
    Material,
    QuantityUnit,
    find_kind,
    find_material,
    find_unit,
)
from cracktrace.grading.grades import checked_axis_deg
from cracktrace.grading.standard import MM_PER_FOOT

ElementsLike: TypeAlias = str | os.PathLike[str] | Sequence[Mapping[str, object]]
"""A table's file, or its rows: element, number, kind, total, unit, material and axis_deg."""

_TOTAL = "(?:total)?(?:quantity|qty|length|area)|total"
_UNIT = rf"(?:sq|square|lin|linear)?{LENGTH_UNIT}[2]?|s[fy]|l[fm]|ea|each|pcs"
_COLUMNS: Columns = {
    "element": ("folder(name)?", "elementname", "element", "name|member|component"),
    "number": (
        "(element|elem|el|aashto|nbe)(number|num|no|nr|id|code)",
        "number|num|no|nr|code",
        "element",
    ),
    "kind": ("(element)?(kind|type)", "(element)?description"),
    "total": (f"total(quantity|qty)?(in)?({_UNIT})?", f"({_TOTAL})(in)?({_UNIT})?"),
    "unit": unit_column(_TOTAL),
    "material": "material",
    "axis_deg": "(axis|direction|orientation)(in)?(deg|degrees)?",
}
_AXES_DEG = {"horizontal": 0.0, "level": 0.0, "vertical": 90.0, "upright": 90.0}
_UNIT_NAMES = {"ft": "a length", "ft2": "an area", "each": "a count"}


class _Unit(NamedTuple):
    """One of it is ``factor`` of the manual's ``unit``."""

    unit: QuantityUnit
    factor: float


def read_element_table(given: ElementsLike) -> tuple[ElementSpec, ...]:
    if isinstance(given, str | os.PathLike):
        rows = read_rows(
            Path(given),
            _COLUMNS,
            is_header=lambda found: "element" in found and len(found) > 1,
            expected="the column element, and any of number, kind, total, unit, material and "
            "axis_deg",
        )
    else:
        rows = [_to_row(cells, number) for number, cells in enumerate(given, start=1)]
    specs: dict[str, ElementSpec] = {}
    for row, figure, unit in figures_with_units(
        list(map(_tidy, rows)), "total", _read_unit, "ft, m, sq ft, m2 or each", is_mixed=True
    ):
        if name := row.cells.get("element", "").strip("/\\"):
            spec = _read_spec(name, row, figure, unit)
            if specs.setdefault(name.casefold(), spec) != spec:
                raise UsageError(f"{row.where}: {name} is listed twice, with different values.")
    if not specs and isinstance(given, str | os.PathLike):
        raise UsageError(f"{os.fspath(given)} names no element.")
    return tuple(specs.values())


def _to_row(cells: Mapping[str, object], number: int) -> Row:
    if unknown := cells.keys() - _COLUMNS.keys():
        raise UsageError(f"`elements` has the keys {', '.join(_COLUMNS)}; not {min(unknown)}.")
    return Row.from_values(cells, f"`elements`, row {number}")


def _tidy(row: Row) -> Row:
    # People type #215, and a spreadsheet may turn 215 into 215.0.
    number = re.sub(r"^#\s*(?=[\w .,-]+$)|(?<=\d)[.,]0+$", "", row.cells.get("number", ""))
    # The 2 of "390 m2" would be taken for the figure's last digit.
    total = re.sub(rf"(?i)({LENGTH_UNIT})\^?2$", r"\1²", row.cells.get("total", ""))
    return replace(row, cells=row.cells | {"number": number, "total": total})


def _read_spec(name: str, row: Row, figure: str, typed: _Unit | None) -> ElementSpec:
    number = row.text("number") or None
    kind = row.text("kind") or find_kind(number, "")
    usual = find_unit(kind) or find_unit(find_kind(number, ""))
    typed = typed or _read_unit(plain_words(row.text("unit")))
    if typed and usual and typed.unit != usual and usual != "each":
        raise UsageError(
            f"{row.where}: the total of a {kind} is {_UNIT_NAMES[usual]}, but its unit is that of "
            f"{_UNIT_NAMES[typed.unit]}."
        )
    unit, total = typed.unit if typed else usual or find_unit(name), None
    if figure:
        if unit is None:
            raise UsageError(f"{row.where}: give {name} a kind, or its total of {figure} a unit.")
        total = checked_number(
            row.parse_number(figure), f"{row.where}: the total", (0.01, 1e9), "units"
        )
        total = round(total * (typed.factor if typed else 1), 6)
    return ElementSpec(
        name=name,
        number=number,
        kind=kind,
        total=total,
        unit=unit,
        axis_deg=_read_axis(row),
        material=_read_material(row),
    )


def _read_material(row: Row) -> Material | None:
    """A misspelt one must not fall back on milder limits."""
    text = row.text("material")
    if material := find_material(None, f"{text} concrete"):
        return material
    for word in re.findall(r"\b(?!un)[a-z]+", text.lower()):
        if meant := get_close_matches(word, get_args(Material), 1, cutoff=0.8):
            raise UsageError(f"{row.where}: {text[:40]!r} is no material. Is it {meant[0]}?")
    return None


def _read_axis(row: Row) -> float | None:
    if not (text := row.text("axis_deg").lower()):
        return None
    if text in _AXES_DEG:
        return _AXES_DEG[text]
    try:
        return checked_axis_deg(re.sub(r"\s*(°|deg(rees)?)$", "", text))
    except UsageError as error:
        raise UsageError(f"{row.where}: {error} It may also be horizontal or vertical.") from None


def _read_unit(words: str) -> _Unit | None:
    if not (match := re.fullmatch(f"(?:{_TOTAL})?(?:in)?({_UNIT})", words)):
        return None
    word = {"sf": "sqft", "sy": "sqyd", "lf": "ft", "lm": "m"}.get(match[1], match[1])
    if word in ("ea", "each", "pcs"):
        return _Unit("each", 1)
    length_mm = length_in_mm(re.sub("^(square|sq|linear|lin)|2$", "", word))
    feet = (length_mm or MM_PER_FOOT) / MM_PER_FOOT
    return (
        _Unit("ft2", feet**2) if word.startswith("sq") or word.endswith("2") else _Unit("ft", feet)
    )

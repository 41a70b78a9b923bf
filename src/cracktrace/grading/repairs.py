"""The user's table of repairs: bands of width, their treatments, and their rates."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Literal, TypeAlias

from cracktrace.core.errors import UsageError, did_you_mean
from cracktrace.core.settings import Settings
from cracktrace.files.spreadsheet import Columns, Row, plain_words, read_rows
from cracktrace.files.units import LENGTH_UNIT, area_in_mm2, figures_with_units, length_in_mm
from cracktrace.grading.defect_kinds import SEVERITIES

Measure: TypeAlias = Literal["length", "area", "count"]

EXAMPLE = Path(__file__).with_name("repairs.csv")
MOST_ROWS = 500
_KINDS = {plain_words(kind): kind for kind in ("crack", "sealed crack", *SEVERITIES)}
_IN_UNIT = f"(?:in(?=.))?({LENGTH_UNIT})?"
_COLUMNS: Columns = {
    "kind": "(defect)?(kind|type)|defect",
    "from": f"(?:crack)?(?:width)?(?:from|min|minimum|over|above|lower)(?:width)?{_IN_UNIT}",
    "to": f"(?:crack)?(?:width)?(?:to|upto|max|maximum|under|below|upper)(?:width)?{_IN_UNIT}",
    "treatment": ("treatment|action|repair(method)?", "method|description"),
    "per": "units?|per|uom|unitofmeasure",
    "rate": (
        r"(unit)?(rate|price|cost)\w*",
        f"(usd|eur|gbp|cad|aud|nzd|chf)(per)?({LENGTH_UNIT}2?)?",
    ),
    "band": f"(?:crack)?(?:widths?(?:band|range)?|band){_IN_UNIT}",
}
_CURRENCY = r"[$€£¥₹]|\b(?:USD|EUR|GBP|CAD|AUD|NZD|CHF)\b"


class Repair(Settings):
    """For cracks wider than ``from_mm``, up to and including ``to_mm``.

    Attributes:
        unit_mm: The size of the unit that its rate is for: in mm, in mm2, or 1 for a count.
    """

    kind: str
    treatment: str
    from_mm: float = 0
    to_mm: float | None = None
    measure: Measure
    unit_mm: float
    rate: float | None = None
    currency: str = ""

    def fits(self, kind: str, width_mm: float | None) -> bool:
        if kind != self.kind or width_mm is None:
            return kind == self.kind and not (self.from_mm or self.to_mm)
        return self.from_mm < round(width_mm, 6) <= (self.to_mm or width_mm + 1)


def read_repairs(given: str | os.PathLike[str]) -> tuple[Repair, ...]:
    """Read a table, or with "example" the one that comes with cracktrace, which has no rates."""
    rows = read_rows(
        EXAMPLE if os.fspath(given) == "example" else Path(given),
        _COLUMNS,
        is_header=lambda found: "treatment" in found and len(found) > 1,
        expected="the column treatment, and any of kind, from_mm, to_mm, unit and rate",
    )
    rows = [row for row in rows if row.text("treatment")]
    if not 0 < len(rows) <= MOST_ROWS:
        raise UsageError(f"{os.fspath(given)} must list from 1 to {MOST_ROWS} treatments.")
    if rows[0].headings.keys() & {"band", "from", "to"} == {"band"}:
        raise UsageError(f"{os.fspath(given)}: give the widths in the columns from_mm and to_mm.")
    columns = _read_widths(rows, "from"), _read_widths(rows, "to"), _read_rates(rows)
    repairs = list(map(_read_repair, rows, *columns))
    if len({one.currency for one in repairs} - {""}) > 1:
        raise UsageError(
            f"{os.fspath(given)} has rates in several currencies, which have no total."
        )
    return tuple(_close_bands(repairs, rows))


def _read_widths(rows: Sequence[Row], column: str) -> Iterator[float | None]:
    def read_unit(words: str) -> float | None:
        match = re.fullmatch(str(_COLUMNS[column]), words)
        return length_in_mm((match[1] or "") if match else words)

    for row, figure, unit_mm in figures_with_units(rows, column, read_unit, "mm or in"):
        if figure and unit_mm is None:
            raise UsageError(
                f"{row.where}: is {figure} in mm or in inches? Name the column {column}_mm or "
                f"{column}_in."
            )
        yield round(row.parse_number(figure) * unit_mm, 6) if figure and unit_mm else None


def _read_rates(rows: Sequence[Row]) -> Iterator[float | None]:
    bare = [replace(r, cells={"rate": re.sub(_CURRENCY, "", r.text("rate")).strip()}) for r in rows]
    for row, figure, _ in figures_with_units(bare, "rate", lambda _: None, "none"):
        yield row.parse_number(figure) if figure else None


def _read_repair(
    row: Row, from_mm: float | None, to_mm: float | None, rate: float | None
) -> Repair:
    typed = plain_words(row.text("kind")) or "crack"
    if (kind := _KINDS.get(typed) or _KINDS.get(typed.removesuffix("s"))) is None:
        kinds = list(_KINDS.values())
        raise UsageError(
            f"{row.where}: {row.text('kind')!r} is no kind of "
            f"defect.{did_you_mean(typed, kinds)} The kinds are: {', '.join(kinds)}."
        )
    if min(from_mm or 0, rate or 0) < 0 or (to_mm is not None and to_mm <= (from_mm or 0)):
        raise UsageError(f"{row.where}: a band runs from narrow to wide, and no rate is negative.")
    currency = re.search(_CURRENCY, f"{row.text('rate')} {row.headings.get('rate', '')}")
    measure, unit_mm = _read_measure(row, kind, rate)
    return Repair(
        kind=kind,
        treatment=row.text("treatment"),
        from_mm=from_mm or 0,
        to_mm=to_mm,
        measure=measure,
        unit_mm=unit_mm,
        rate=rate,
        currency=currency[0] if currency else "",
    )


def _read_measure(row: Row, kind: str, rate: float | None) -> tuple[Measure, float]:
    in_heading = "".join(re.split("per|/", row.headings.get("rate", "").lower())[1:])
    own, above = (plain_words(text).removeprefix("per") for text in (row.text("per"), in_heading))
    # A heading says more than units, as in "Rate per unit, excl. VAT".
    is_unit = _read_unit(above) or re.fullmatch(rf"\d+{LENGTH_UNIT}2?", above) or not own
    units = {_read_unit(word) for word in (own, above if is_unit else "") if word}
    if len(units) > 1:
        raise UsageError(f"{row.where}: its unit is not that of {row.headings['rate']}. Give one.")
    if unit := next(iter(units), None):
        return unit
    if units or rate is not None:
        raise UsageError(f"{row.where}: say what its rate is for: m, ft, m2, sq ft or each.")
    return "length" if "crack" in kind else "area", 1


def _read_unit(word: str) -> tuple[Measure, float] | None:
    word = {"lf": "ft", "lm": "m"}.get(word, re.sub("^lin(ear)?", "", word))
    if word in ("each", "ea", "no", "nr", "item", "pcs"):
        return "count", 1
    if size := area_in_mm2(word):
        return "area", size
    return ("length", size) if (size := length_in_mm(word)) else None


def _close_bands(repairs: Sequence[Repair], rows: Sequence[Row]) -> Iterator[Repair]:
    """Where a table gives only one end of each band, the next band gives the other."""
    for kind in dict.fromkeys(one.kind for one in repairs):
        own = [at for at, one in enumerate(repairs) if one.kind == kind]
        own.sort(
            key=lambda at: (
                repairs[at].from_mm if "from" in rows[at].headings else 0,
                repairs[at].to_mm or 1e9,
            )
        )
        bands = [repairs[at] for at in own]
        for at, (one, wider) in enumerate(pairwise(bands)):
            limit = one.to_mm or wider.from_mm
            if (
                not limit
                or limit <= one.from_mm
                or 0 < wider.from_mm < limit
                or limit == wider.to_mm
            ):
                raise UsageError(
                    f"{rows[own[at]].where} and {rows[own[at + 1]].where} give one {kind} two "
                    "treatments."
                )
            bands[at] = bands[at].model_copy(update={"to_mm": limit})
            bands[at + 1] = wider.model_copy(update={"from_mm": wider.from_mm or limit})
        yield from bands

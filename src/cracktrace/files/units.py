"""Figures and their units, as they are typed, and wherever a table names them."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import (
    ambiguous_mark,
    number_text,
    thousands_question,
    typed_number,
)
from cracktrace.files.spreadsheet import Row, plain_words

Unit = TypeVar("Unit")

_MM_PER_UNIT = {
    "[uμ]m|microns?|micromet(?:re|er)s?": 0.001,
    "mm|millimet(?:re|er)s?": 1.0,
    "cm|centimet(?:re|er)s?": 10.0,
    "m|met(?:re|er)s?": 1000.0,
    "km|kilomet(?:re|er)s?": 1e6,
    "in|inch|inches": 25.4,
    "ft|foot|feet": 304.8,
    "yds?|yards?": 914.4,
    "mi|miles?": 1_609_344.0,
}
LENGTH_UNIT = f"(?:{'|'.join(_MM_PER_UNIT)})"
_LONGEST_TEXT = 100
_FIGURE_AND_UNIT = re.compile(r"(.*\d)([^\d]*)", re.DOTALL)
_SQUARED = re.compile(rf"(?<=[\d\s])({LENGTH_UNIT})\.?\^?2$", re.IGNORECASE)
_INCH_MARK = re.compile(r"(?<=\d) ?(?:[\"\u201c\u201d]|['\u2019\u2032]{2})")
# Before three digits, an apostrophe parts thousands.
_FOOT_MARK = re.compile(r"(?<=\d) ?['\u2019\u2032](?!\d{3})")
_FEET_AND_INCHES = re.compile(
    r"(\d[\d,]*) ?(?:ft|feet|foot)\.?[ ,-]*(\d[\d .,/\u2044-]*?) ?(?:in|inch|inches)?\.?",
    re.IGNORECASE,
)
_FRACTION = re.compile(r"(?:(\d+)[ -])?(\d+)[/\N{FRACTION SLASH}]([1-9]\d*)")


def length_in_mm(word: str) -> float | None:
    return next((mm for names, mm in _MM_PER_UNIT.items() if re.fullmatch(names, word)), None)


def area_in_mm2(word: str) -> float | None:
    word = {"sf": "sqft", "sy": "sqyd"}.get(word, word)
    match = re.fullmatch(f"(?:square|sq)({LENGTH_UNIT})|({LENGTH_UNIT})2", word)
    side_mm = length_in_mm(match[1] or match[2]) if match else None
    return side_mm and side_mm**2


def split_unit(text: str) -> tuple[str, str]:
    """Return a typed size's figure and its unit, if any. Fractions and inches become decimals."""
    if len(text) > _LONGEST_TEXT:
        return text, ""
    text = re.sub(r"(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e])", " ", text)  # As in 1½.
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = _FOOT_MARK.sub(" ft ", _INCH_MARK.sub(" in", _SQUARED.sub(r"\1²", text))).strip()
    if both := _FEET_AND_INCHES.fullmatch(text):
        inches = typed_number(_without_fraction(both[2]))
        if inches is not None and inches < 12 and re.fullmatch(r"\d+(,\d{3})*", both[1]):
            return number_text(int(both[1].replace(",", "")) + inches / 12), "ft"
    if not (parts := _FIGURE_AND_UNIT.fullmatch(text)):
        return text, ""
    return _without_fraction(parts[1]), parts[2].strip() if parts[2].strip(" .") else ""


def has_decimal_point(figure: str, unit: str) -> bool:
    """Say whether a length's unit settles that its point does not part thousands.

    It never does so beside feet and inches, and 12.192 m is to the millimetre, not 12 km.
    """
    unit_mm = length_in_mm(plain_words(unit))
    if unit_mm == length_in_mm("m"):
        return bool(re.fullmatch(r"\d{2,3}\.\d\d[1-9]", figure))
    return "." in figure and unit_mm in (length_in_mm("in"), length_in_mm("ft"))


def _without_fraction(figure: str) -> str:
    if fraction := _FRACTION.fullmatch(figure):
        return number_text(int(fraction[1] or 0) + int(fraction[2]) / int(fraction[3]))
    return figure


def unit_column(quantity: str) -> tuple[str, ...]:
    """Return the patterns for the heading of a column that holds this quantity's unit."""
    unit = "(units?|uom)(ofmeasure(ment)?)?"
    return f"({quantity}){unit}", unit, "measure"


def figures_with_units(
    rows: Sequence[Row],
    column: str,
    read_unit: Callable[[str], Unit | None],
    examples: str,
    *,
    is_mixed: bool = False,
    is_possible: Callable[[float, Unit | None], bool] = lambda *_: True,
) -> Iterator[tuple[Row, str, Unit | None]]:
    """Yield each row with its figure, and its unit, or None if the table names none.

    A unit may stand in the heading, in a row below it, in the column ``unit`` or after the figure.
    A figure such as 4,800 is asked about, unless the table shows that its mark is the decimal one.

    Args:
        read_unit: Takes a heading or a unit as ``plain_words`` gives it.
        examples: Units to suggest in place of an unknown one.
        is_mixed: The figures are of several kinds, so a row's unit is only its own.
        is_possible: Says whether a figure of thousands makes sense in a unit.
    """
    units: dict[str, Unit | None] = {}

    def unit_of(text: str) -> Unit | None:
        if text not in units:
            units[text] = read_unit(plain_words(text))
        return units[text]

    if not rows:
        return
    heading, below = rows[0].headings.get(column, ""), rows[0].text(column)
    if unit_of(below) is not None and unit_of(heading) in (None, unit_of(below)):
        heading, rows = below, rows[1:]
    headings = [] if unit_of(heading) is None else [heading]

    def typed(row: Row) -> tuple[str, list[str]]:
        figure, suffix = split_unit(row.text(column))
        names = [suffix] if suffix else []
        # Beside a heading that has a unit, the column may name a unit of the structure.
        if (listed := row.text("unit")) and (not headings or unit_of(listed) is not None):
            names.append(listed)
        return figure, names if figure else []

    figures = list(map(typed, rows))
    decimal_mark = _find_decimal_mark([figure for figure, _ in figures], rows)
    # A unit that is typed once, or in a merged cell, holds for the whole column.
    elsewhere = list(dict.fromkeys(name for _, names in figures for name in names))
    for row, (figure, names) in zip(rows, figures, strict=True):
        names = headings + names or (elsewhere if figure and not is_mixed else [])
        for name in names:
            if unit_of(name) is None:
                raise UsageError(f"{row.where}: {name!r} is not a unit such as {examples}.")
            if unit_of(name) != unit_of(names[0]):
                raise UsageError(
                    f"{row.where}: {figure} could be in {names[0]!r} or in {name!r}. Give one unit."
                )
        unit = unit_of(names[0]) if names else None
        if mark := ambiguous_mark(figure):
            number = typed_number(figure) or 0
            is_settled = mark == decimal_mark or column in row.numeric
            is_settled |= has_decimal_point(figure, split_unit(row.text(column))[1])
            is_out_of_place = mark == "," and row.commas_separate
            if not is_settled and (is_out_of_place or is_possible(1000 * number, unit)):
                raise thousands_question(figure, row.where)
            figure = number_text(number)
        yield row, figure, unit


def _find_decimal_mark(figures: Sequence[str], rows: Sequence[Row]) -> str | None:
    """Return the mark that a column's other figures show to be its decimal one."""
    clear = [figure for figure in figures if not ambiguous_mark(figure)]
    marks = {match[1] for own in clear if (match := re.fullmatch(r"[^.,]*([.,])\d+", own))}
    if marks:
        return marks.pop() if len(marks) == 1 else None
    # Where commas part the cells, it is a point. But beside 950, 1.200 may be twelve hundred.
    has_hundreds = any(re.fullmatch(r"\d{3}|.*,.*", own) for own in clear)
    return "." if rows and rows[0].commas_separate and not has_hundreds else None

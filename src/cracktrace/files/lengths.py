"""One length or area as a person types it: 100 mm, 1 1/2", 9' 10", 0,3, 4800 sq ft."""

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import ambiguous_mark, thousands_question, typed_number
from cracktrace.files.spreadsheet import plain_words
from cracktrace.files.units import area_in_mm2, has_decimal_point, length_in_mm, split_unit


def typed_length_mm(
    text: str, what: str, limits_mm: tuple[float, float], *, bare_unit: str | None = "mm"
) -> float:
    """Read a length. A figure alone is in ``bare_unit``; if that is None, it is refused."""
    figure, unit = _split(text, what, bare_unit, ("mm", "in"))
    if typed_number(figure) is None or not (unit_mm := length_in_mm(unit)):
        raise UsageError(f"{what} is a length such as 100 mm or 4 in, not {text[:60]!r}.")
    size_mm = _convert(figure, unit, unit_mm, what, limits_mm[1])
    if not limits_mm[0] <= size_mm <= limits_mm[1]:
        raise UsageError(
            f"{what} must be from {limits_mm[0]:g} to {limits_mm[1]:,.0f} mm, not {text}."
        )
    return size_mm


def typed_area_mm2(
    text: str, what: str, limits_mm2: tuple[float, float], *, bare_unit: str | None = None
) -> float:
    """Read an area, as ``typed_length_mm`` reads a length."""
    figure, unit = _split(text, what, bare_unit, ("m2", "sq ft"))
    if typed_number(figure) is None or not (unit_mm2 := area_in_mm2(unit)):
        raise UsageError(f"{what} is an area such as 1.5 m2 or 16 sq ft, not {text[:60]!r}.")
    size_mm2 = _convert(figure, unit, unit_mm2, what, limits_mm2[1])
    if not limits_mm2[0] <= size_mm2 <= limits_mm2[1]:
        low_m2, high_m2 = (limit / 1e6 for limit in limits_mm2)
        raise UsageError(f"{what} must be from {low_m2:g} to {high_m2:,g} m2, not {text}.")
    return size_mm2


def _split(text: str, what: str, bare_unit: str | None, usual: tuple[str, str]) -> tuple[str, str]:
    figure, unit = split_unit(text)
    if not (unit or bare_unit) and typed_number(figure) is not None:
        raise UsageError(f"{what} needs its unit: {figure} {usual[0]} or {figure} {usual[1]}.")
    return figure, plain_words(unit or bare_unit or "")


def _convert(figure: str, unit: str, factor: float, what: str, most: float) -> float:
    size = (typed_number(figure) or 0) * factor
    if ambiguous_mark(figure) and 1000 * size <= most and not has_decimal_point(figure, unit):
        raise thousands_question(figure, what)
    return size

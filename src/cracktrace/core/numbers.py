"""Numbers as people type them."""

import re
from numbers import Real

from cracktrace.core.errors import UsageError

_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)


def typed_number(text: str) -> float | None:
    """Read a number whose decimal mark is a point or a comma; None if it is no number."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def checked_number(value: object, what: str, limits: tuple[float, float], unit: str) -> float:
    number = typed_number(value) if isinstance(value, str) else value
    if number is not True and isinstance(number, Real) and limits[0] <= float(number) <= limits[1]:
        return float(number)
    raise UsageError(
        f"{what} must be a number from {limits[0]:g} to {limits[1]:,g} {unit}, not {value!r}."
    )

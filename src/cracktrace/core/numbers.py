"""Numbers as people type them."""

import re
import unicodedata
from numbers import Real

from cracktrace.core.errors import UsageError

_NUMBER = re.compile(r"[+-]?([0-9]++[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_WIDE_OR_SPACE = re.compile(r"[\uff01-\uff5e\s]")
# One point or comma alone is a decimal mark. Anything else that parts threes marks thousands.
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([ '.,])[0-9]{3}(\1[0-9]{3})*((?!\1)[.,][0-9]+)?")


def typed_number(text: str) -> float | None:
    """Read a number whose decimal mark is a point or a comma; None if it is no number."""
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    text = _WIDE_OR_SPACE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def checked_number(value: object, what: str, limits: tuple[float, float], unit: str) -> float:
    number = typed_number(value) if isinstance(value, str) else value
    if number is not True and isinstance(number, Real) and limits[0] <= float(number) <= limits[1]:
        return float(number)
    raise UsageError(
        f"{what} must be a number from {limits[0]:g} to {limits[1]:,g} {unit}, not {value!r}."
    )

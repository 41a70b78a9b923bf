"""Numbers as people type them."""

import os
import re
import unicodedata
from numbers import Real

from cracktrace.core.errors import UsageError

_NUMBER = re.compile(r"[+-]?([0-9]++[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?", re.IGNORECASE)
_WIDE_OR_SPACE = re.compile(r"[\uff01-\uff5e\s]")
# One point or comma alone is a decimal mark. Anything else that parts threes marks thousands.
# In India, all groups but the last are of two.
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}([ '\u2019.,])([0-9]{3}\1|[0-9]{2},)*[0-9]{3}((?!\1)[.,][0-9]+)?"
)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,])[0-9]{3}")


def typed_number(text: str) -> float | None:
    """Read a number whose decimal mark is a point or a comma; None if it is no number.

    It takes 4,800 for 4.8. Where a value may run to thousands, use ``checked_number``.
    """
    text = _plain(text)
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped[1], "")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def ambiguous_mark(text: str) -> str | None:
    """Return the point or comma of a figure such as 4,800, which may be 4800 or 4.8."""
    match = _THOUSANDS_OR_DECIMALS.fullmatch(_plain(text))
    return match[1] if match else None


def thousands_question(text: str, what: str) -> UsageError:
    figure = _plain(text)
    whole, decimal = re.sub("[.,]", "", figure), figure.replace(",", ".")
    decimal = decimal.rstrip("0").rstrip(".") if decimal.endswith("0") else f"{decimal}0"
    return UsageError(
        f"{what}: {figure} could be thousands or decimals. Type {whole}, or {decimal}."
    )


def number_text(number: float) -> str:
    """Write a number so that it reads back without a question: 12.125 as 12.1250."""
    text = f"{number:.10g}"
    return f"{text}0" if ambiguous_mark(text) else text


def checked_number(value: object, what: str, limits: tuple[float, float], unit: str) -> float:
    """Return a number, or a typed one, within limits. Ask about 4,800 if they allow 4800."""
    number = typed_number(value) if isinstance(value, str) else value
    if (
        isinstance(value, str)
        and ambiguous_mark(value)
        and limits[0] < 1000 * (typed_number(value) or 0) < limits[1]
    ):
        raise thousands_question(value, what)
    if number is not True and isinstance(number, Real) and limits[0] <= float(number) <= limits[1]:
        return float(number)
    raise UsageError(
        f"{what} must be a number from {limits[0]:g} to {limits[1]:,g} {unit}, not {value!r}."
    )


def _plain(text: str) -> str:
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    return _WIDE_OR_SPACE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def is_none(value: object) -> bool:
    """Say whether an option is typed as "none", which clears what the results hold of it."""
    return isinstance(value, str | os.PathLike) and os.fspath(value).strip().lower() == "none"

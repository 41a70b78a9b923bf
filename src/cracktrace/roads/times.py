"""Dates and times as people's tables spell them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import cast

from dateutil import parser

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number

# Seconds since 1970 are above this, and seconds into a drive below.
_UNIX_TIME_S = 1e8
_NO_DATE = datetime(1, 1, 1)
_DAY_S = 86_400
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


def parsed_time(text: str, where: str, *, day_first: bool = False) -> datetime:
    """Read one moment. A time without a date falls on the first day of year 1."""
    text = re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text.strip())
    try:
        if (number := typed_number(text)) is not None:
            return datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC)
        if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*(Z|[+-][\d:]+)?$", text):
            return datetime.fromisoformat(text)
        day_first &= not text[:4].isdigit()
        return cast(datetime, parser.parse(text, default=_NO_DATE, dayfirst=day_first))
    except (ValueError, OverflowError, OSError):
        raise UsageError(f"{where}: {text!r} is not a time such as 2026-05-04 13:05:09.") from None


def _seconds(text: str) -> float | None:
    """Read seconds, or minutes and seconds. No track has just one fix a minute."""
    if match := re.fullmatch(r"([0-9]+):([0-9]{2}([.,][0-9]+)?)", text):
        return 60 * int(match[1]) + (typed_number(match[2]) or 0)
    return typed_number(text)


def track_clock(
    texts: Sequence[str], places: Sequence[str]
) -> tuple[list[float], datetime | None, str]:
    """Return seconds since the first row, the first row's moment, and any doubt about its date."""
    numbers = list(map(_seconds, texts))
    if all(number is not None and number < _UNIX_TIME_S for number in numbers):
        values = [number or 0.0 for number in numbers]
        # A spreadsheet that has lost a column's format shows days since 1900.
        if min(values) > 30_000 and max(values) - min(values) < 1:
            moments = [
                _SPREADSHEET_EPOCH + timedelta(seconds=round(days * _DAY_S, 2)) for days in values
            ]
            return [(moment - moments[0]).total_seconds() for moment in moments], moments[0], ""
        return values, None, ""
    readings = [
        [
            parsed_time(text, place, day_first=first)
            for text, place in zip(texts, places, strict=True)
        ]
        for first in ((False,) if texts[0][:4].isdigit() else (False, True))
    ]
    if len({moment.tzinfo is None for moment in readings[0]}) > 1:
        raise UsageError(f"{places[0]}: some times have a zone and some do not.")
    # Across midnight, the wrong order of day and month jumps by a month.
    moments = min(readings, key=lambda own: max(own) - min(own))
    seconds = [(moment - moments[0]).total_seconds() for moment in moments]
    if moments[0].year == 1:
        return [(second + 3600) % _DAY_S - 3600 for second in seconds], moments[0], ""
    is_open = len({(own[0], own[-1] - own[0]) for own in readings}) > len(
        {own[-1] - own[0] for own in readings}
    )
    return seconds, moments[0], f"{texts[0]} could be day first or month first" if is_open else ""

"""Dates, times and zones as people and loggers spell them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import cast
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser

from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number

DAY_S = 86_400
# Seconds since 1970 are above this, and seconds into a drive below.
_UNIX_TIME_S = 1e8
_MAX_LETTERS = 100
_NO_DATE = datetime(1, 1, 1)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# BST, CST and IST are missing because each names several zones.
_ZONE_HOURS = {
    **{"utc": 0, "gmt": 0, "z": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2},
    **{"eet": 2, "eest": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
    **{"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
ZONE_NAMES = "|".join(_ZONE_HOURS)
# dateutil reverses the sign of UTC+1, and drops names that it lacks.
_ZONE_AT_END = re.compile(
    r"[(\[]?(?:"
    r"(?P<region>[a-z]+(?:/[\w+-]+)+)"
    r"|(?:utc|gmt)? ?(?P<sign>[+-]) ?(?P<hours>\d\d?)(?::?(?P<minutes>\d\d)|(?P<half>[.,]5))?"
    r"(?: \(?[a-z][a-z ]*\)?)?"
    r"|(?<![a-z])(?![ap]m\b)(?P<name>[a-z]{1,5})"
    r")[)\]]?$",
    re.IGNORECASE,
)
_COMPACT = re.compile(
    r"(?P<date>20\d\d[01]\d[0-3]\d)?"
    r"(?P<hour>[01]?\d|2[0-3])(?P<minute>[0-5]\d)(?P<second>[0-5]\d(\.\d+)?)"
)
_TIME_OF_DAY = re.compile(r"\d:\d\d(:\d\d)?|T\d{6}")


def read_zone(text: str) -> tzinfo | None:
    """Return the zone that ends a text, such as UTC+1, -05:00, CEST or Europe/Oslo."""
    match = _ZONE_AT_END.search(text.strip().replace("\N{MINUS SIGN}", "-")[-_MAX_LETTERS:])
    if match is None:
        return None
    try:
        if match["region"]:
            return ZoneInfo(match["region"])
        if match["name"]:
            return timezone(timedelta(hours=_ZONE_HOURS[match["name"].lower()]))
        minutes = 60 * int(match["hours"]) + (30 if match["half"] else int(match["minutes"] or 0))
        return timezone(timedelta(minutes=-minutes if match["sign"] == "-" else minutes))
    except (KeyError, ValueError, OSError):
        return None


def read_time(
    text: str, where: str, *, day_first: bool = False, zone: tzinfo | None = None
) -> datetime:
    """Read one moment, in ``zone`` unless it names its own. Without a date, it is in year 1."""
    plain = re.sub(r"^(\d{4}):(\d\d):(\d\d)", r"\1-\2-\3", text.strip())
    plain = plain.replace("\N{MINUS SIGN}", "-")
    try:
        if (number := typed_number(plain)) is not None:
            return datetime.fromtimestamp(number / (1000 if number > 1e11 else 1), UTC)
        if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*(Z|[+-]\d\d:\d\d)?$", plain):
            return _in_zone(datetime.fromisoformat(plain), zone)
        if len(plain) > _MAX_LETTERS:
            raise ValueError
        time_of_day = _TIME_OF_DAY.search(plain)
        if time_of_day and (named := _ZONE_AT_END.search(plain, time_of_day.end())):
            if (zone := read_zone(named[0])) is None:
                raise UsageError(
                    f"{where}: the zone {named[0]} is not known, or names several. Write its "
                    "offset, such as UTC+1."
                )
            plain = plain[: named.start()]
        plain = re.sub(r"(?i)(utc|gmt) ?(?=[+-]\d)", " ", plain)
        day_first &= not plain[:4].isdigit()
        moment = parser.parse(plain, default=_NO_DATE, dayfirst=day_first, tzinfos=_inner_zone)
        return _in_zone(cast(datetime, moment), zone)
    except UsageError:
        raise
    except (ValueError, OverflowError, OSError):
        raise UsageError(f"{where}: {text!r} is not a time such as 2026-05-04 13:05:09.") from None


def _inner_zone(name: str | None, offset_s: int | None) -> tzinfo | None:
    """Read a zone that does not end the text, as in "Mon May 4 10:00:10 CEST 2026"."""
    if name is None:
        return None if offset_s is None else timezone(timedelta(seconds=offset_s))
    if (zone := read_zone(name)) is None:
        raise ValueError
    return zone


def _in_zone(moment: datetime, zone: tzinfo | None) -> datetime:
    if moment.tzinfo is not None or zone is None:
        return moment
    if isinstance(zone, ZoneInfo) and not has_date(moment):
        raise ValueError  # A region's offset depends on the date.
    # A fixed offset, because Python subtracts two times of one region by their clock faces.
    return moment.replace(tzinfo=timezone(zone.utcoffset(moment) or timedelta()))


def has_date(moment: datetime) -> bool:
    return moment.year > 1


def read_seconds(text: str) -> float | None:
    """Read seconds, or minutes and seconds. No track has just one fix a minute."""
    if match := re.fullmatch(r"([0-9]{1,6}):([0-9]{2}([.,][0-9]+)?)", text):
        return 60 * int(match[1]) + (typed_number(match[2]) or 0)
    return typed_number(text)


def join_date_and_time(date: str, time: str) -> str:
    """Make one text of a table's two cells, either of which may be empty."""
    if not date or not time:
        return date or time
    if (days := typed_number(date)) is not None and _is_serial(days):
        if (part_of_day := typed_number(time)) is not None and 0 <= part_of_day < 1:
            return _serial_moment(int(days) + part_of_day).isoformat()
        date = _serial_moment(days).date().isoformat()
    # A workbook gives a date as its midnight.
    return f"{re.sub('[ T]00:00:00$', '', date)} {time}"


def _is_serial(days: float) -> bool:
    """A spreadsheet that has lost a column's format shows days since 1900."""
    return 30_000 < days < 80_000


def _serial_moment(days: float) -> datetime:
    return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * DAY_S, 2))


def part_compact_times(texts: list[str]) -> list[str]:
    """Spell out 090059, as NMEA has it, and 20260504090059, unless they may be seconds."""
    found = [match for text in texts if (match := _COMPACT.fullmatch(text))]
    if len(found) < len(texts):
        return texts
    parts = np.array([match.group("hour", "minute", "second") for match in found], float)
    # A spreadsheet drops the leading zero. Then the reading with steadier steps holds.
    by_clock, by_count = (np.ptp(np.diff(parts @ (base**2, base, 1))) for base in (60, 100))
    if found[0]["date"] or texts[0].startswith("0") or by_clock < by_count:
        return [f"{m['date'] or ''} {m['hour']}:{m['minute']}:{m['second']}".strip() for m in found]
    return texts


def read_track_times(
    texts: Sequence[str], places: Sequence[str], zones: Sequence[tzinfo | None]
) -> tuple[list[float], tuple[datetime, ...]]:
    """Return seconds since the first row, and that row's moment.

    There are two moments if day and month could be either way round, and none if the times are
    seconds into a video.
    """
    numbers = list(map(read_seconds, texts))
    if all(number is not None and number < _UNIX_TIME_S for number in numbers):
        values = [number or 0.0 for number in numbers]
        if not (_is_serial(min(values)) and max(values) - min(values) < 1):
            return values, ()
        texts = [_serial_moment(days).isoformat() for days in values]
    readings = [
        [
            read_time(text, place, day_first=day_first, zone=zone)
            for text, place, zone in zip(texts, places, zones, strict=True)
        ]
        for day_first in ((False,) if texts[0][:4].isdigit() else (False, True))
    ]
    for lacks, what in ((lambda own: own.tzinfo is None, "zone"), (has_date, "date")):
        if len(set(map(lacks, readings[0]))) > 1:
            raise UsageError(f"{places[0]}: some times have a {what} and some do not.")
    # Across midnight, the wrong order of day and month jumps by a month.
    spans = [max(own) - min(own) for own in readings]
    likely = [own for own, span in zip(readings, spans, strict=True) if span == min(spans)]
    first = likely[0][0]
    seconds = [(moment - first).total_seconds() for moment in likely[0]]
    if not has_date(first):
        seconds = [(second + 3600) % DAY_S - 3600 for second in seconds]
        if first == _NO_DATE:  # From 00:00:00, it is a stopwatch.
            return seconds, ()
    return seconds, tuple(dict.fromkeys(own[0] for own in likely))

"""The positions that a drone writes into a video's subtitles."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import remainder
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.sheets import check_table_file
from cracktrace.files.text import read_text

_ROUNDING_S, _MAX_GAP_S = 0.002, 1
_TIME = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})"
_TIMES = re.compile(f"{_TIME} *--> *{_TIME}")
_DEGREES = r"(-?\d{1,3}\.\d+)"
# Some of DJI's firmware writes "longtitude".
_LATITUDE = re.compile(rf"\blat(?:itude)? ?[:=] ?{_DEGREES}", re.IGNORECASE)
_LONGITUDE = re.compile(rf"\b(?:lon|longt?itude) ?[:=] ?{_DEGREES}", re.IGNORECASE)
_PAIR = re.compile(rf"\b(?:GPS|RTK) ?\( ?{_DEGREES}, ?{_DEGREES}(?:, ?(-?[\d.]+M?))?")
_WITH_SIDES = re.compile(rf"\bGPS ?\( ?([EW]): ?{_DEGREES}, ?([NS]): ?{_DEGREES}")


@dataclass(frozen=True, slots=True)
class Fix:
    """Where the camera was for the part of its video from ``start_s`` to ``end_s``."""

    start_s: float
    end_s: float
    latitude: float
    longitude: float


def subtitles_of(video: Path) -> Path | None:
    return next(filter(Path.is_file, map(video.with_suffix, (".SRT", ".srt"))), None)


def read_fixes(path: Path) -> list[Fix]:
    """Return the subtitles that hold a position, in order of time."""
    check_table_file(path)
    text = read_text(path)
    cues = list(_TIMES.finditer(text))
    ends = [cue.start() for cue in cues[1:]] + [len(text)]
    fixes = []
    for cue, end in zip(cues, ends, strict=False):
        latitude, longitude = _position(text[cue.end() : end], path)
        # Without a fix, receivers write zeros.
        if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180:
            start_s, end_s = _seconds(*cue.groups()[:4]), _seconds(*cue.groups()[4:])
            fixes.append(Fix(start_s, end_s, latitude, longitude))
    return sorted(fixes, key=lambda fix: fix.start_s)


def position_at(fixes: Sequence[Fix], time_s: float) -> tuple[float, float] | None:
    """Return the latitude and longitude, or None where the receiver had no fix."""
    after = bisect_right(fixes, time_s + _ROUNDING_S, key=lambda fix: fix.start_s)
    if after == 0 or time_s > (fix := fixes[after - 1]).end_s + _ROUNDING_S:
        return None
    if after == len(fixes) or fixes[after].start_s > fix.end_s + _MAX_GAP_S:
        return fix.latitude, fix.longitude
    share = max(0, time_s - fix.start_s) / (fixes[after].start_s - fix.start_s)
    north = fixes[after].latitude - fix.latitude
    east = remainder(fixes[after].longitude - fix.longitude, 360)
    return fix.latitude + share * north, remainder(fix.longitude + share * east, 360)


def _seconds(hours: str, minutes: str, seconds: str, milliseconds: str) -> float:
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{milliseconds}")


def _position(text: str, path: Path) -> tuple[float, float]:
    if (latitude := _LATITUDE.search(text)) and (longitude := _LONGITUDE.search(text)):
        return float(latitude[1]), float(longitude[1])
    if sides := _WITH_SIDES.search(text):
        east, north = abs(float(sides[2])), abs(float(sides[4]))
        return -north if sides[3] == "S" else north, -east if sides[1] == "W" else east
    if not (pair := _PAIR.search(text)):
        return 0, 0
    first, second, third = float(pair[1]), float(pair[2]), pair[3] or ""
    # DJI puts the latitude first where a height in M follows, and second where a count of
    # satellites does.
    if abs(second) > 90 or (abs(first) <= 90 and third.endswith("M")):
        return first, second
    if abs(first) > 90 or third.isdigit() or first == second:
        return second, first
    raise UsageError(
        f"{path.name}: {pair[0]}) does not say which figure is the latitude. Give a track with "
        "the columns seconds, latitude and longitude."
    )

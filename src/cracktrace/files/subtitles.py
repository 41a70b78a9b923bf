"""The positions that a drone writes into a video's subtitles."""

import re
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.fixes import Fix, is_position
from cracktrace.files.sheets import check_table_file
from cracktrace.files.text import read_text

_TIME = r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3})"
_TIMES = re.compile(f"{_TIME} *--> *{_TIME}")
_DEGREES = r"(-?\d{1,3}\.\d+)"
# Some of DJI's firmware writes "longtitude".
_LATITUDE = re.compile(rf"\blat(?:itude)? ?[:=] ?{_DEGREES}", re.IGNORECASE)
_LONGITUDE = re.compile(rf"\b(?:lon|longt?itude) ?[:=] ?{_DEGREES}", re.IGNORECASE)
_PAIR = re.compile(rf"\b(?:GPS|RTK) ?\( ?{_DEGREES}, ?{_DEGREES}(?:, ?(-?[\d.]+M?))?")
_WITH_SIDES = re.compile(rf"\bGPS ?\( ?([EW]): ?{_DEGREES}, ?([NS]): ?{_DEGREES}")


def read_fixes(path: Path) -> list[Fix]:
    """Return the subtitles that hold a position, in order of time."""
    check_table_file(path)
    text = read_text(path)
    cues = list(_TIMES.finditer(text))
    ends = [cue.start() for cue in cues[1:]] + [len(text)]
    fixes = []
    for cue, end in zip(cues, ends, strict=False):
        latitude, longitude = _position(text[cue.end() : end], path)
        if is_position(latitude, longitude):
            start_s, end_s = _seconds(*cue.groups()[:4]), _seconds(*cue.groups()[4:])
            fixes.append(Fix(start_s, end_s, latitude, longitude))
    return sorted(fixes, key=lambda fix: fix.start_s)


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

"""The NMEA 0183 log that a dashcam or a logger writes."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import reduce
from operator import xor
from pathlib import Path

import numpy as np

from cracktrace.files.fixes import Fix, is_position
from cracktrace.files.sheets import check_table_file
from cracktrace.files.text import read_text

NMEA_SUFFIXES = (".nmea", ".nma")
# Some dashcams put a time of their own in front of each sentence.
_RMC = re.compile(r"\$(G[A-Z]RMC,[^*$\r\n]{0,120})(?:\*([0-9A-Fa-f]{2}))?")
_KNOT_M_PER_S = 1852 / 3600


def read_nmea(path: Path) -> tuple[list[Fix], float]:
    """Return the fixes, timed from the log's first sentence, and how long the log lasts."""
    check_table_file(path)
    sentences = _RMC.findall(read_text(path))
    timed: dict[float, tuple[int, list[str]]] = {}
    for number, (body, checksum) in enumerate(sentences):
        if not checksum or int(checksum, 16) == reduce(xor, body.encode()):
            with suppress(ValueError, IndexError):
                timed.setdefault(_read_utc_s(cells := body.split(",")), (number, cells))
    # Before its first fix, a receiver's clock may be blank, or years off.
    fixed = {
        utc_s: (number, found)
        for utc_s, (number, cells) in sorted(timed.items())
        if (found := _read_fix(cells))
    }
    if not fixed:
        return [], 0
    times_s, numbers = np.array([*fixed]), [number for number, _ in fixed.values()]
    period_s = per_sentence_s = 1.0
    if len(fixed) > 1:
        period_s = float(np.quantile(np.diff(times_s), 0.5, method="lower"))
        per_sentence_s = float(np.median(np.diff(times_s) / np.abs(np.diff(numbers))))
    first_s = float(times_s[0]) - min(numbers) * per_sentence_s
    fixes = [
        Fix(utc_s - first_s, utc_s - first_s + period_s, latitude, longitude, utc_s, speed)
        for utc_s, (_, (latitude, longitude, speed)) in fixed.items()
    ]
    return fixes, fixes[-1].end_s + (len(sentences) - 1 - max(numbers)) * per_sentence_s


def _read_utc_s(cells: list[str]) -> float:
    minute = datetime.strptime(cells[9] + cells[1][:4], "%d%m%y%H%M").replace(tzinfo=UTC)
    return minute.timestamp() + _read_number(cells[1][4:], 61)


def _read_fix(cells: list[str]) -> tuple[float, float, float | None] | None:
    with suppress(ValueError):
        latitude, longitude = _read_degrees(*cells[3:5]), _read_degrees(*cells[5:7])
        if cells[2] == "A" and is_position(latitude, longitude):
            speed = _read_number(cells[7], 1000) * _KNOT_M_PER_S if cells[7] else None
            return latitude, longitude, speed
    return None


def _read_degrees(figure: str, side: str) -> float:
    degrees, minutes = divmod(_read_number(figure, 18_000), 100)
    return (degrees + minutes / 60) * (-1 if side in ("S", "W") else 1)


def _read_number(text: str, most: float) -> float:
    if not 0 <= (number := float(text)) <= most:
        raise ValueError(text)
    return number

"""A vehicle's track, from GPX or from a table."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number
from cracktrace.files.photo_rows import PHOTO_COLUMN
from cracktrace.files.spreadsheet import MAX_TABLE_BYTES, Row, read_rows
from cracktrace.roads.route import local_metres
from cracktrace.roads.times import track_clock

_DEGREES = "(deg|degrees|dd|wgs84)?"
_COLUMNS = {
    "photo": PHOTO_COLUMN,
    "latitude": f"(gps)?lat(itude)?{_DEGREES}",
    "longitude": f"(gps)?(lon|lng|long|longitude){_DEGREES}",
    "north_south": "ns|latref|(gps)?latituderef|latdir",
    "east_west": "ew|lonref|(gps)?longituderef|londir",
    "chainage_m": "(chainage|station)(m|metres|meters)?",
    "distance_m": "(distance|odometer)(m|metres|meters)?",
    "chainage_km": "(chainage|station)?km",
    "date": "date(utc)?",
    "time": "(gps|utc|local|video)?(date)?(time|timestamp)(utc|s|sec|seconds)?"
    "|t|ts|seconds|elapseds?",
}
_ANGLE = re.compile(
    r"([NSEW]?)\s*(-?[\d.,]+)\s*°?\s*"
    r"(?:([\d.,]+)\s*['\u2032]\s*)?(?:([\d.,]+)\s*[\"\u2033]\s*)?([NSEW]?)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """Either its rows name photos, or its fixes have times.

    Attributes:
        places: (N, 3) latitude, longitude and chainage in metres; NaN where not given.
        seconds: Since ``started``, or into the video where that is None.
        doubt: Why the date of ``started`` is not certain.
    """

    rows: list[Row]
    places: Floats
    seconds: Floats | None = None
    started: datetime | None = None
    doubt: str = ""


def read_track(path: Path) -> Track:
    if path.suffix.lower() == ".gpx" and path.is_file():
        rows = _gpx_rows(path)
    else:
        rows = read_rows(
            path,
            _COLUMNS,
            is_header=_is_header,
            expected="image, frame or time, and with latitude and longitude or with chainage_m",
        )
    placed = [(row, place) for row in rows if np.isfinite(place := _place(row)).any()]
    if len(placed) < 2:
        raise UsageError(f"{path} holds fewer than two positions.")
    rows, places = [row for row, _ in placed], np.array([place for _, place in placed])
    _check_chainage(places, path)
    # A logger may repeat the video's or the track's name in every row.
    names = {row.cells.get("photo") or None for row in rows}
    if None not in names and (len(names) > len(rows) / 2 or "time" not in rows[0].cells):
        return Track(rows, places)
    texts = [f"{row.cells.get('date', '')} {row.cells.get('time', '')}".strip() for row in rows]
    if "" in texts:
        raise UsageError(f"{rows[texts.index('')].where} has no time or photo to place a frame by.")
    seconds, started, doubt = track_clock(texts, [row.where for row in rows])
    order = np.argsort(seconds, kind="stable")
    return Track(rows, places[order], np.array(seconds)[order], started, doubt)


def _check_chainage(places: Floats, path: Path) -> None:
    both = places[np.isfinite(places).all(axis=1)]
    if len(both) > 1:
        apart_m = float(np.hypot(*np.ptp(local_metres(both[:, 0], both[:, 1]), axis=0)))
        if np.ptp(both[:, 2]) < apart_m / 2 - 20:
            raise UsageError(
                f"{path}: its chainage spans {np.ptp(both[:, 2]):,.1f} m, but its positions "
                f"{apart_m:,.0f} m. Name the column chainage_m or chainage_km, or remove it."
            )


def _is_header(found: set[str]) -> bool:
    has_place = {"latitude", "longitude"} <= found or bool(
        found & {"chainage_m", "chainage_km", "distance_m"}
    )
    return has_place and bool(found & {"photo", "time", "date"})


def _place(row: Row) -> tuple[float, float, float]:
    latitude, longitude = _angle(row, "latitude", 90), _angle(row, "longitude", 180)
    if row.cells.get("north_south", "")[:1].upper() == "S":
        latitude = -abs(latitude)
    if row.cells.get("east_west", "")[:1].upper() == "W":
        longitude = -abs(longitude)
    if np.isnan(latitude + longitude) or latitude == longitude == 0:  # No fix.
        latitude = longitude = np.nan
    in_km = "chainage_km" in row.cells
    chainage = row.number("chainage_km" if in_km else "chainage_m")
    # Beside positions, a logger's distance may be per step, and in any unit.
    if chainage is None and "latitude" not in row.cells:
        chainage = row.number("distance_m")
    return latitude, longitude, np.nan if chainage is None else chainage * (1000 if in_km else 1)


def _angle(row: Row, column: str, most: float) -> float:
    text = row.cells.get(column, "")
    if match := _ANGLE.fullmatch(text):
        before, *parts, after = match.groups()
        degrees, minutes, seconds = (typed_number(part or "0") for part in parts)
        if degrees is not None and minutes is not None and seconds is not None:
            size = abs(degrees) + minutes / 60 + seconds / 3600
            if size <= most:
                return -size if "-" in text or (before + after).upper() in ("S", "W") else size
    elif (number := row.number(column)) is None or abs(number) <= most:
        return np.nan if number is None else number
    raise UsageError(f"{row.where}: {text!r} is not a {column} in degrees.")


def _gpx_rows(path: Path) -> list[Row]:
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise UsageError(f"{path} is over {MAX_TABLE_BYTES // 10**6} MB, too large for a track.")
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UsageError(f"{path} is not GPX: {error}") from error
    points = root.findall(".//{*}trkpt") or root.findall(".//{*}rtept") or root.findall("{*}wpt")
    rows = []
    for number, point in enumerate(points, start=1):
        time = point.findtext("{*}time", "").strip()
        # GPX times are UTC, whether or not they say so.
        time += "Z" if re.search(r"T[\d:.]+$", time) else ""
        cells = {"latitude": point.get("lat", ""), "longitude": point.get("lon", ""), "time": time}
        rows.append(Row(cells, f"{path.name}, point {number}"))
    return rows

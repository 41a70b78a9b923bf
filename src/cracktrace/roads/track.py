"""A vehicle's track, from GPX, NMEA, a drone's subtitles or a table."""

import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number
from cracktrace.files.fixes import Telemetry
from cracktrace.files.nmea import NMEA_SUFFIXES, read_nmea
from cracktrace.files.photo_rows import PHOTO_COLUMN
from cracktrace.files.sheets import check_table_file
from cracktrace.files.spreadsheet import Columns, Row, plain_words, read_rows
from cracktrace.files.subtitles import read_fixes
from cracktrace.files.units import unit_column
from cracktrace.roads.chainage import CHAINAGE_LABEL, DISTANCE_LABEL, IN_UNIT, read_chainages_m
from cracktrace.roads.route import local_metres
from cracktrace.roads.times import (
    ZONE_NAMES,
    join_date_and_time,
    part_compact_times,
    read_track_times,
    read_zone,
)

_MAX_GAP_S, _MAX_OVERHANG_S = 60, 1
_ZONE = rf"(in)?(({ZONE_NAMES})\d*|\d{{2,4}})"
_METRES, _TIME = "(m|metres|meters)?", "(date)?(time|timestamp)"
_SECONDS, _MILLISECONDS = "(s|secs?|seconds?)", "(ms|msec|millis|milliseconds?)"
_DEGREES = "(deg|degrees|dd|wgs84)?"
_COLUMNS: Columns = {
    "photo": PHOTO_COLUMN,
    "latitude": f"(gps)?lat(itude)?{_DEGREES}",
    "longitude": f"(gps)?(lon|lng|long|longitude){_DEGREES}",
    "north_south": "ns|latref|(gps)?latituderef|latdir",
    "east_west": "ew|lonref|(gps)?longituderef|londir",
    "chainage": (f"{CHAINAGE_LABEL}{_METRES}", f"{CHAINAGE_LABEL}?km", CHAINAGE_LABEL + IN_UNIT),
    "distance": (f"{DISTANCE_LABEL}{_METRES}", DISTANCE_LABEL + IN_UNIT),
    "unit": unit_column(f"{CHAINAGE_LABEL}|{DISTANCE_LABEL}|length"),
    "date": ("date(utc)?", f"(gps|utc|gmt)?date({_ZONE})?", "localdate|datelocal"),
    "time": (
        f"(gps|utc|video)?{_TIME}(utc|{_SECONDS})?|t|ts|seconds|elapseds?",
        f"(gps|gmt)?{_TIME}({_ZONE})?|utc|gmt",
        f"(local|video)?{_TIME}(local|{_SECONDS}|{_MILLISECONDS})?",
    ),
    "time_unit": "timeunits?",
    "zone": "timezone|tz|(utc|gmt|tz)offset",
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
        seconds: Since its start, or into the video if it has no ``starts``.
        starts: When it began: two moments if day and month could be either way round.
        is_subtitles: It belongs to one video.
        has_own_origin: Any chainage that it gives is the road's, and does not start anew.
    """

    places: Floats
    rows: list[Row] = field(default_factory=list)
    seconds: Floats | None = None
    starts: tuple[datetime, ...] = ()
    is_subtitles: bool = False
    has_own_origin: bool = True

    def covers(self, times_s: Floats) -> NDArray[np.bool_]:
        """Say which times are neither beyond the track nor in a long silence of the receiver."""
        assert self.seconds is not None
        after = np.clip(np.searchsorted(self.seconds, times_s), 1, len(self.seconds) - 1)
        since_s, until_s = times_s - self.seconds[after - 1], self.seconds[after] - times_s
        longest_s = max(_MAX_GAP_S, 3 * float(np.median(np.diff(self.seconds))))
        is_between = (since_s >= 0) & (until_s >= 0) & (since_s + until_s <= longest_s)
        return np.asarray(is_between | (np.minimum(abs(since_s), abs(until_s)) <= _MAX_OVERHANG_S))

    def places_at(self, times_s: Floats) -> Floats:
        """Return (N, 3) places, NaN at times that the track does not cover."""
        assert self.seconds is not None
        places = np.full((len(times_s), 3), np.nan)
        for column, values in enumerate(self.places.T):
            if (known := np.isfinite(values)).sum() > 1:
                steady = np.unwrap(values[known], period=360) if column == 1 else values[known]
                places[:, column] = np.interp(times_s, self.seconds[known], steady)
                places[~replace(self, seconds=self.seconds[known]).covers(times_s), column] = np.nan
        places[:, 1] = (places[:, 1] + 180) % 360 - 180
        return places


def read_track(path: Path) -> Track:
    if path.suffix.lower() == ".srt":
        return _subtitle_track(path)
    if path.suffix.lower() in NMEA_SUFFIXES:
        return _nmea_track(path)
    rows = _gpx_rows(path) if path.suffix.lower() == ".gpx" else _table_rows(path)
    columns = set(rows[0].headings) if rows else set()
    # Beside positions, a logger's distance may be per step, and in any unit.
    column = "chainage" if columns & {"chainage", "latitude"} else "distance"
    placed = [
        (row, place)
        for row, chainage_m in read_chainages_m(rows, column)
        if np.isfinite(place := (*_position(row), chainage_m)).any()
    ]
    # A logger may repeat the video's or the track's name in every row.
    names = {row.cells.get("photo") for row, _ in placed} - {None, ""}
    is_by_name = "time" not in columns or len(names) > len(placed) / 2
    key = "photo" if names and is_by_name else "time" if "time" in columns else "date"
    placed = [(row, place) for row, place in placed if row.text(key)]
    if len(placed) < 2:
        raise UsageError(f"{path} holds fewer than two positions with a time or a photo's name.")
    rows, places = [row for row, _ in placed], np.array([place for _, place in placed])
    _check_chainage(places, path)
    if key == "photo":
        return Track(places, rows)
    seconds, starts = _times(rows)
    order = np.argsort(seconds, kind="stable")
    return Track(places[order], rows, seconds[order], starts)


def _table_rows(path: Path) -> list[Row]:
    def is_header(found: set[str]) -> bool:
        has_place = {"latitude", "longitude"} <= found or bool(found & {"chainage", "distance"})
        return has_place and bool(found & {"photo", "time", "date"})

    expected = "image, frame or time, and with latitude and longitude or with chainage_m"
    return read_rows(path, _COLUMNS, is_header=is_header, expected=expected)


def _subtitle_track(path: Path) -> Track:
    fixes = read_fixes(path)
    if len(fixes) < 2:
        raise UsageError(f"{path} holds fewer than two positions.")
    places = np.array([(fix.latitude, fix.longitude, np.nan) for fix in fixes])
    return Track(places, seconds=np.array([fix.start_s for fix in fixes]), is_subtitles=True)


def _nmea_track(path: Path) -> Track:
    fixes = read_nmea(path)[0]
    if len(fixes) < 2:
        raise UsageError(f"{path} holds fewer than two RMC sentences with a position and a date.")
    log = Telemetry(fixes)
    places = np.column_stack([log.find_positions(log.times_s), log.read_odometer_m(log.times_s)])
    start = log.find_moment(0)
    assert start is not None
    return Track(places, seconds=log.times_s, starts=(start,), has_own_origin=False)


def _times(rows: list[Row]) -> tuple[Floats, tuple[datetime, ...]]:
    headings = rows[0].headings
    texts = [join_date_and_time(row.text("date"), row.text("time")) for row in rows]
    zone = _heading_zone(headings.get("time", "")) or _heading_zone(headings.get("date", ""))
    zones = []
    for row in rows:
        # An empty cell, as of a merged one, keeps the zone of the row above.
        zone = _listed_zone(row) if row.text("zone") else zone
        zones.append(zone)
    names_unit = re.search(f"({_SECONDS}|elapsed)$", plain_words(headings.get("time", "")))
    if not (names_unit or rows[0].text("time_unit")):
        texts = part_compact_times(texts)
    seconds, starts = read_track_times(texts, [row.where for row in rows], zones)
    return np.array(seconds) * (1 if starts else _time_unit_s(rows[0])), starts


def _heading_zone(heading: str) -> tzinfo | None:
    # Receivers give UTC.
    is_utc = re.match("gps|utc|gmt", plain_words(heading))
    return read_zone(heading) or (UTC if is_utc else None)


def _listed_zone(row: Row) -> tzinfo:
    text = row.text("zone")
    if (zone := read_zone(f"+{text}" if text[0].isdigit() else text)) is None:
        raise UsageError(f"{row.where}: {text!r} is not a zone such as UTC+1.")
    return zone


def _time_unit_s(row: Row) -> float:
    unit = row.text("time_unit") or ("" if row.text("chainage") else row.text("unit"))
    if re.search(f"{_MILLISECONDS}$", plain_words(unit or row.headings.get("time", ""))):
        return 0.001
    if row.text("time_unit") and not re.fullmatch(_SECONDS, plain_words(unit)):
        raise UsageError(f"{row.where}: give the times in s or ms, not in {unit!r}.")
    return 1


def _check_chainage(places: Floats, path: Path) -> None:
    both = places[np.isfinite(places).all(axis=1)]
    if len(both) > 1:
        apart_m = float(np.hypot(*np.ptp(local_metres(both[:, 0], both[:, 1]), axis=0)))
        if np.ptp(both[:, 2]) < apart_m / 2 - 20:
            raise UsageError(
                f"{path}: its chainage spans {np.ptp(both[:, 2]):,.1f} m, but its positions "
                f"{apart_m:,.0f} m. Name the column chainage_m or chainage_km, or remove it."
            )


def _position(row: Row) -> tuple[float, float]:
    latitude, longitude = _angle(row, "latitude", 90), _angle(row, "longitude", 180)
    if row.cells.get("north_south", "")[:1].upper() == "S":
        latitude = -abs(latitude)
    if row.cells.get("east_west", "")[:1].upper() == "W":
        longitude = -abs(longitude)
    if np.isnan(latitude + longitude) or latitude == longitude == 0:  # No fix.
        return np.nan, np.nan
    return latitude, longitude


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
    check_table_file(path)
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UsageError(f"{path} is not GPX: {error}") from error
    points = root.findall(".//{*}trkpt") or root.findall(".//{*}rtept") or root.findall("{*}wpt")
    # GPX times are UTC, whether or not they say so.
    headings = {"latitude": "lat", "longitude": "lon", "time": "time_utc"}
    rows = []
    for number, point in enumerate(points, start=1):
        time = point.findtext("{*}time", "").strip()
        cells = {"latitude": point.get("lat", ""), "longitude": point.get("lon", ""), "time": time}
        rows.append(Row(cells, f"{path.name}, point {number}", headings=headings))
    return rows

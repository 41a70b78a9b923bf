"""Giving each frame of a road survey its position and its distance along the road."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted
from cracktrace.files.photo_rows import PhotoRows
from cracktrace.results.records import PhotoRecord
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer
from cracktrace.roads.clocks import times_on_track_s
from cracktrace.roads.frame_times import Frame
from cracktrace.roads.route import chainages_m, local_metres
from cracktrace.roads.time_lapse import question_pace, restore_times
from cracktrace.roads.track import Track

_MAX_SECTIONS = 200_000
# A step of this many metres, and this many times the usual one, may lead to another road.
_JUMP_M, _JUMP_STEPS = 200, 20
_NO_POSITION = (
    "No frame has a position: none has EXIF GPS, a GoPro's telemetry, or an NMEA log or subtitles "
    "beside it. Pass `track`."
)


class Route:
    """The user's track, if there is one, and how the frames' clocks are set against it."""

    def __init__(self, track: Track | None, start_time: str | None, run: RunInfo) -> None:
        self.track, self._start_time, self.interval_s = track, start_time, run.frame_interval_s
        self.is_timed = track is not None and track.seconds is not None
        self.has_chainage = bool(
            track and track.has_own_origin and np.isfinite(track.places[:, 2]).any()
        )
        if track is not None and self.is_timed:
            places = _with_chainage(track.places, [np.arange(len(track.places))])
            self.track = replace(track, places=places)

    def find_times_s(self, frames: Sequence[Frame], tell: Callable[[str], None]) -> Floats:
        assert self.track is not None
        frames = [restore_times(frame, self.interval_s) for frame in frames]
        times_s = times_on_track_s(self.track, frames, self._start_time, tell)
        if self.interval_s is None and all(frame.odometer_m is None for frame in frames):
            question_pace(self.track, frames, times_s, tell)
        return times_s

    def find_places(self, times_s: Floats) -> Floats:
        assert self.track is not None
        return self.track.places_at(times_s)


def place_frames(writer: Writer, run: RunInfo, route: Route, warn: Callable[[str], None]) -> None:
    writer.set_road_places([])  # If the frames cannot be placed, their old places must not stay.
    if run.section_m is None:
        return
    ids = np.fromiter((row.id for row in writer.records(is_input=True)), int)
    if (track := route.track) is None:
        places = _by_own_positions(writer)
    elif not route.is_timed:
        places = _by_name(writer, track, ids)
    else:
        frames = [
            Frame.from_facts(row.source, row.read_facts(), _find_number(row))
            for row in writer.records(is_input=True)
        ]
        places = route.find_places(route.find_times_s(frames, warn))
    is_placed = np.isfinite(places[:, 2])
    if not is_placed.any():
        if track is not None:
            raise UsageError("The track names none of the frames.")
        if run.surface is None:
            raise UsageError(_NO_POSITION)
        warn(f"There are no sections. {_NO_POSITION}")
        return
    if not route.has_chainage:
        places[:, 2] -= places[is_placed, 2].min()
    if track is None:
        _warn_of_jumps(writer, ids[is_placed], places[is_placed, 2], warn)
    if np.ptp(places[is_placed, 2]) / run.section_m > _MAX_SECTIONS:
        raise UsageError(
            f"That makes over {_MAX_SECTIONS:,} sections. Check the positions and `section_m`."
        )
    if not is_placed.all():
        warn(f"In no section, for lack of a position: {counted(int((~is_placed).sum()), 'frame')}.")
    writer.set_road_places(zip(ids.tolist(), map(np.ndarray.tolist, places), strict=True))


def _warn_of_jumps(
    writer: Writer, ids: Floats, along_m: Floats, warn: Callable[[str], None]
) -> None:
    order = np.argsort(along_m)
    if len(steps_m := np.diff(along_m[order])) and steps_m.max() > max(
        _JUMP_M, _JUMP_STEPS * np.median(steps_m)
    ):
        before, after = (writer.record(int(key)).name for key in ids[order][steps_m.argmax() :][:2])
        warn(
            f"{after} lies {steps_m.max():,.0f} m on from {before}. That is taken as a straight, "
            "unsurveyed road. If they show two roads, inspect each into a folder of its own."
        )


def _find_number(record: PhotoRecord) -> int | None:
    return None if record.frame is None else int(record.name.rpartition("/")[2])


def _by_own_positions(writer: Writer) -> Floats:
    names, times, places, odometers = [], [], [], []
    videos: dict[str, int] = {}
    for row in writer.records(is_input=True):
        facts = row.read_facts()
        names.append(_natural(row.name))
        times.append(facts.taken or "")
        places.append((facts.latitude, facts.longitude, None))
        video = None if row.frame is None else videos.setdefault(row.source, len(videos))
        odometers.append((video, facts.odometer_m))
    orders = [np.argsort(names), np.lexsort((names, times))]
    return _with_chainage(np.array(places, float), orders, np.array(odometers, float))


def _by_name(writer: Writer, track: Track, ids: Floats) -> Floats:
    names = [_natural(row.cells["photo"]) for row in track.rows]
    listed = _with_chainage(track.places, [np.arange(len(names)), np.argsort(names)])
    number_of = {row.where: number for number, row in enumerate(track.rows)}
    places, order = np.full((len(ids), 3), np.nan), np.argsort(ids)

    for image_id, row in PhotoRows(track.rows).matches(writer.records(is_input=True)):
        places[order[np.searchsorted(ids, image_id, sorter=order)]] = listed[number_of[row.where]]
    return places


def _with_chainage(
    places: Floats, orders: Sequence[Floats], odometers: Floats | None = None
) -> Floats:
    """Add chainage, unless it is given. Of the likely orders, the shortest is the true one.

    Within a video, its odometer counts. ``odometers`` has each frame's video and reading.
    """
    has_position = np.isfinite(places[:, 0])
    if np.isfinite(places[:, 2]).any() or not has_position.any():
        return places
    routes = [order[has_position[order]] for order in orders]
    lengths = [chainages_m(local_metres(*places[route, :2].T)) for route in routes]
    shortest = int(np.argmin([chainages[-1] for chainages in lengths]))
    places = places.copy()
    route, along_m = routes[shortest], lengths[shortest]
    if odometers is not None:
        videos, driven_m = np.diff(odometers[route], axis=0).T
        steps_m = np.where((videos == 0) & (driven_m >= 0), driven_m, np.diff(along_m))
        along_m = np.r_[0, steps_m.cumsum()]
    places[route, 2] = along_m
    return places


def _natural(name: str) -> str:
    """Sort frame 2 before frame 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())

"""Giving each frame of a road survey its position and its distance along the road."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted
from cracktrace.files.photo_rows import PhotoRows
from cracktrace.results.run_info import RunInfo
from cracktrace.results.writer import Writer
from cracktrace.roads.clocks import times_on_track_s
from cracktrace.roads.frame_times import Frame
from cracktrace.roads.route import chainages_m, local_metres
from cracktrace.roads.track import Track

_MAX_SECTIONS = 200_000


def place_frames(
    writer: Writer,
    run: RunInfo,
    track: Track | None,
    start_time: str | None,
    warn: Callable[[str], None],
) -> None:
    writer.set_road_places([])  # If the frames cannot be placed, their old places must not stay.
    if run.section_m is None:
        return
    has_chainage = track is not None and np.isfinite(track.places[:, 2]).any()
    ids = np.fromiter((row.id for row in writer.records(is_input=True)), int)
    if track is None:
        places = _by_exif(writer)
    elif track.seconds is None:
        places = _by_name(writer, track, ids)
    else:
        track = replace(track, places=_with_chainage(track.places, [np.arange(len(track.places))]))
        frames = [
            Frame.from_facts(row.source, row.read_facts()) for row in writer.records(is_input=True)
        ]
        places = track.places_at(times_on_track_s(track, frames, start_time, warn))
    is_placed = np.isfinite(places[:, 2])
    if not is_placed.any():
        raise UsageError(
            "No frame has a position: none has EXIF GPS or a drone's subtitles. Pass `track`."
            if track is None
            else "The track names none of the frames."
        )
    if track is None or not has_chainage:
        places[:, 2] -= places[is_placed, 2].min()
    if np.ptp(places[is_placed, 2]) / run.section_m > _MAX_SECTIONS:
        raise UsageError(
            f"That makes over {_MAX_SECTIONS:,} sections. Check the positions and `section_m`."
        )
    if not is_placed.all():
        warn(f"In no section, for lack of a position: {counted(int((~is_placed).sum()), 'frame')}.")
    writer.set_road_places(zip(ids.tolist(), map(np.ndarray.tolist, places), strict=True))


def _by_exif(writer: Writer) -> Floats:
    names, times, places = [], [], []
    for row in writer.records(is_input=True):
        facts = row.read_facts()
        names.append(_natural(row.name))
        times.append(facts.taken or "")
        places.append((facts.latitude, facts.longitude, None))
    return _with_chainage(np.array(places, float), [np.argsort(names), np.lexsort((names, times))])


def _by_name(writer: Writer, track: Track, ids: Floats) -> Floats:
    names = [_natural(row.cells["photo"]) for row in track.rows]
    listed = _with_chainage(track.places, [np.arange(len(names)), np.argsort(names)])
    number_of = {row.where: number for number, row in enumerate(track.rows)}
    places, order = np.full((len(ids), 3), np.nan), np.argsort(ids)

    for image_id, row in PhotoRows(track.rows).matches(writer.records(is_input=True)):
        places[order[np.searchsorted(ids, image_id, sorter=order)]] = listed[number_of[row.where]]
    return places


def _with_chainage(places: Floats, orders: Sequence[Floats]) -> Floats:
    """Add chainage, unless it is given. Of the likely orders, the shortest is the true one."""
    has_position = np.isfinite(places[:, 0])
    if np.isfinite(places[:, 2]).any() or not has_position.any():
        return places
    routes = [order[has_position[order]] for order in orders]
    lengths = [chainages_m(local_metres(*places[route, :2].T)) for route in routes]
    shortest = int(np.argmin([chainages[-1] for chainages in lengths]))
    places = places.copy()
    places[routes[shortest], 2] = lengths[shortest]
    return places


def _natural(name: str) -> str:
    """Sort frame 2 before frame 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())

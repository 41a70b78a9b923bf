"""A run's videos as drives: how far along the road each of their frames is, before any is read."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cracktrace.batch.road_places import Route
from cracktrace.core.arrays import Floats
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.wording import first_few
from cracktrace.files.fixes import Telemetry
from cracktrace.roads.frame_times import Frame
from cracktrace.roads.route import chainages_m, local_metres
from cracktrace.sources.discovery import printable
from cracktrace.sources.telemetry import MIN_SPEED_UP, find_log
from cracktrace.sources.video import frame_stamps, read_clip

# Clocks are set by one frame in so many, which is enough to follow a track.
_CLOCKED_STEP = 15


@dataclass(frozen=True, slots=True, eq=False)
class Drive:
    """One video, frame by frame. A chainage is NaN where the frame has no position."""

    stamps: Floats
    times_s: Floats
    chainages_m: Floats


def trace_drives(
    videos: Iterable[Path], route: Route, tell: Callable[[str], None]
) -> dict[Path, Drive]:
    drives, frames, time_lapses, unused = {}, list[Frame](), [], []
    for path in videos:
        with suppress(CracktraceError):  # Listing its frames will name the cause.
            stamps = frame_stamps(path)[0]
            clip, times_s = read_clip(path, stamps)
            drives[path] = Drive(np.array(stamps), times_s, _follow(clip.telemetry, times_s))
            if clip.telemetry and clip.telemetry.speed_up >= MIN_SPEED_UP:
                time_lapses.append(f"{printable(path.name)} ({clip.telemetry.speed_up:.0f} times)")
            if clip.telemetry is None and route.track is None and (log := find_log(path)):
                unused.append(printable(log.name))
            if route.is_timed:
                frames += (
                    Frame.from_facts(str(path), clip.describe(times_s[number]), number)
                    for number in _list_clocked(len(stamps))
                )
    if unused:
        tell(
            f"Not used, as it has no position or lasts far longer than its video: "
            f"{first_few(unused)}. Pass it as `track`, with `start_time`."
        )
    if time_lapses and route.interval_s == 0:
        raise UsageError(
            f"By the satellites' clock, this is a time-lapse: {first_few(time_lapses)}. If it was "
            "cut from a longer video, rename its log, and pass that as `track`, with `start_time`."
        )
    if time_lapses:
        tell(f"Taken as a time-lapse, by the satellites' clock: {first_few(time_lapses)}.")
    if frames:
        track_s, first = route.find_times_s(frames, lambda _: None), 0
        for path, drive in drives.items():
            numbers = _list_clocked(count := len(drive.stamps))
            own_s = np.interp(np.arange(count), numbers, track_s[first : first + len(numbers)])
            drives[path] = replace(drive, chainages_m=route.find_places(own_s)[:, 2])
            first += len(numbers)
    return drives


def _list_clocked(count: int) -> list[int]:
    return sorted({*range(0, count, _CLOCKED_STEP), count - 1})


def _follow(telemetry: Telemetry | None, times_s: Floats) -> Floats:
    if telemetry is None:
        return np.full(len(times_s), np.nan)
    travelled_m = telemetry.read_odometer_m(times_s)
    if not telemetry.has_odometer:
        fixes_m = chainages_m(local_metres(*telemetry.find_positions(telemetry.times_s).T))
        travelled_m = np.interp(times_s, telemetry.times_s, fixes_m)
    return np.where(np.isnan(telemetry.find_positions(times_s)[:, 0]), np.nan, travelled_m)

"""Setting cameras' clocks against a track's. Only this module decides what zone a time is in.

Two times that both name a zone, or that both name none, are compared as they stand. If just one
names a zone, the other's is the only zone that puts the frames on the track; else the user says.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, timezone

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import first_few
from cracktrace.roads.frame_times import Frame, join_chapters
from cracktrace.roads.times import DAY_S, has_date, read_seconds, read_time
from cracktrace.roads.track import Track

_SAY_WHEN = (
    "Pass `start_time` with the time of the first frame by the track's clock, or `start_time` "
    "track if both began together."
)
_PART_HOURS = (-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
_ZONES = [timezone(timedelta(hours=h)) for h in sorted([*range(-12, 15), *_PART_HOURS], key=abs)]
# About 200 m: a camera's own receiver agrees with the track's at least this well.
_SAME_PLACE_DEG = 0.002


def times_on_track_s(
    track: Track, frames: Sequence[Frame], start_time: str | None, tell: Callable[[str], None]
) -> Floats:
    """Return each frame's time as ``track.seconds`` counts it, or NaN, and tell the start used."""
    assert track.seconds is not None
    if track.is_subtitles and len({frame.source for frame in frames}) > 1:
        raise UsageError(
            "Subtitles belong to one video. Give `section_m` in place of `track`: the .SRT file "
            "beside each video is then read."
        )
    frames = join_chapters(
        frames,
        is_start_given=start_time is not None,
        needs_clock=start_time is None and bool(track.starts),
        tell=tell,
    )
    if (start_time or "").strip().lower() == "track":
        times_s = _since_first_s(frames) + track.seconds[0]
    elif not track.starts:
        if (start_s := read_seconds(start_time or "0")) is None:
            raise UsageError("This track's times are in seconds, so `start_time` must be too.")
        times_s = _since_first_s(frames) + start_s
    elif start_time is not None:
        starts = [
            read_time(start_time, "`start_time`", day_first=first, zone=track.starts[0].tzinfo)
            for first in (False, True)
        ]
        times_s = _match_clock(track, frames, starts, _since_first_s(frames), "`start_time`", tell)
    else:
        times_s = _by_cameras_clocks(track, frames, tell)
    if not track.covers(times_s).any():
        raise UsageError(f"No frame was taken during the track. {_SAY_WHEN}")
    return np.asarray(times_s)


def _since_first_s(frames: Sequence[Frame]) -> Floats:
    known = [frame for frame in frames if frame.taken or frame.video_time_s is not None]
    if len({frame.source for frame in known}) == 1 and known[0].video_time_s is not None:
        return np.array([frame.video_time_s for frame in frames], float)
    moments = [frame.taken for frame in frames if frame.taken]
    if not moments:
        raise UsageError("The frames have no times. Give a track that names each photo or frame.")
    if len({moment.tzinfo is None for moment in moments}) > 1:
        raise UsageError(
            "Some frames' times name a zone and some do not, so one start does not settle both. "
            "Inspect each camera's files apart."
        )
    return _since_s(min(moments), frames)


def _since_s(first: datetime, frames: Sequence[Frame]) -> Floats:
    return np.array([f.taken and (f.taken - first).total_seconds() for f in frames], float)


def _by_cameras_clocks(
    track: Track, frames: Sequence[Frame], tell: Callable[[str], None]
) -> Floats:
    """Times with a zone and times without are two clocks, and each is matched by itself."""
    timed = [(frame.taken, number) for number, frame in enumerate(frames) if frame.taken]
    if not timed:
        raise UsageError(f"The frames do not say when they were taken. {_SAY_WHEN}")
    times_s = np.full(len(frames), np.nan)
    for has_zone in (True, False):
        if own := [pair for pair in timed if (pair[0].tzinfo is not None) == has_zone]:
            first, numbers = min(own)[0], [number for _, number in own]
            own_frames = [frames[number] for number in numbers]
            elapsed_s = _since_s(first, own_frames)
            times_s[numbers] = _match_clock(
                track, own_frames, [first], elapsed_s, "the camera", tell
            )
    return times_s


def _match_clock(
    track: Track,
    frames: Sequence[Frame],
    starts: Sequence[datetime],
    elapsed_s: Floats,
    origin: str,
    tell: Callable[[str], None],
) -> Floats:
    """``starts`` holds each reading of the first frame's time, which ``origin`` gave."""
    assert track.seconds is not None
    middle_s = float(np.median(track.seconds))

    def start_s(zone: timezone) -> float:
        """Place the first frame, if the clock that names no zone is in this one."""
        readings = (_between_s(a, b, zone, middle_s) for a in track.starts for b in starts)
        return min(readings, key=lambda seconds: abs(seconds - middle_s))

    given = f"{origin} gives {_spell(starts[0])}"
    if (starts[0].tzinfo is None) == (track.starts[0].tzinfo is None):
        chosen_s = start_s(UTC)
    else:
        fitting_s = _fitting_starts_s(track, frames, elapsed_s, set(map(start_s, _ZONES)))
        if len(fitting_s) != 1:
            lacking = "the track" if starts[0].tzinfo else origin
            choices = [f'"{_spell(_moment(track, seconds))}"' for seconds in fitting_s]
            fit = f"Several starts fit: {first_few(choices, 8)}" if choices else "No zone fits"
            raise UsageError(
                f"For the first frame, {given}, and the track begins at {_spell(track.starts[0])}. "
                f"The zone of {lacking} is not known. {fit}. {_SAY_WHEN}"
            )
        chosen_s = fitting_s[0]
        given += ", and one zone fits"
    tell(
        f"The first frame's time is taken as {_spell(_moment(track, chosen_s))}: {given}. "
        f"The track begins at {_spell(track.starts[0])}. `start_time` sets another."
    )
    return elapsed_s + chosen_s


def _between_s(earlier: datetime, later: datetime, zone: timezone, near_s: float) -> float:
    """Where a date is missing, take the day that brings the result nearest to ``near_s``."""
    earlier, later = (moment.replace(tzinfo=moment.tzinfo or zone) for moment in (earlier, later))
    seconds = (later - earlier).total_seconds()
    if has_date(earlier) and has_date(later):
        return seconds
    days = round((seconds - near_s) / DAY_S)
    return (later - earlier - timedelta(days=days)).total_seconds()


def _fitting_starts_s(
    track: Track, frames: Sequence[Frame], elapsed_s: Floats, starts_s: set[float]
) -> list[float]:
    """Keep the starts that put most frames on the track, and where their own GPS says."""
    timed_s = elapsed_s[np.isfinite(elapsed_s)]
    fitting = [start for start in sorted(starts_s) if track.covers(timed_s + start).mean() > 0.5]
    own_places = np.array([(frame.latitude, frame.longitude) for frame in frames], float)

    def agrees(start_s: float) -> bool:
        apart = np.abs(track.places_at(elapsed_s + start_s)[:, :2] - own_places).max(axis=1)
        return bool(np.sum(apart < _SAME_PLACE_DEG) > np.isfinite(apart).sum() / 2)

    return list(filter(agrees, fitting)) or fitting


def _moment(track: Track, seconds: float) -> datetime:
    start = track.starts[0]
    return start + timedelta(seconds=seconds if has_date(start) else seconds % DAY_S)


def _spell(moment: datetime) -> str:
    """Write a time so that `start_time` reads it back."""
    time = f"{moment:%H:%M:%S.%f}"[:-3].removesuffix(".000")
    words = [moment.date().isoformat() if has_date(moment) else "", time, moment.tzname() or ""]
    return " ".join(filter(None, words))

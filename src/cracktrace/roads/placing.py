"""Placing frames on a track by their times."""

from collections.abc import Callable, Iterable
from datetime import datetime

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import typed_number
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.roads.times import parsed_time
from cracktrace.roads.track import Track

_SAY_WHEN = (
    "Pass --start-time with the time of the first frame by the track's clock, or --start-time "
    "track if both began together."
)
_ZONES_S = np.arange(-12, 14.1, 0.5) * 3600
# A frame is not placed across a longer silence of the receiver, or beyond its last fix.
_MAX_GAP_S, _MAX_OVERHANG_S = 60, 1


def places_by_time(
    track: Track,
    frames: Iterable[tuple[str, PhotoFacts]],
    start_time: str | None,
    warn: Callable[[str], None],
) -> Floats:
    """Take each frame's file and facts; return (N, 3) places, NaN where a frame has none."""
    assert track.seconds is not None
    times_s = _on_track_clock(track, frames, start_time, warn)
    places = track.places.copy()
    known = np.isfinite(places[:, 1])
    places[known, 1] = np.unwrap(places[known, 1], period=360)
    result = np.column_stack([np.interp(times_s, track.seconds, column) for column in places.T])
    result[:, 1] = (result[:, 1] + 180) % 360 - 180
    after = np.clip(np.searchsorted(track.seconds, times_s), 1, len(track.seconds) - 1)
    gaps_s = np.diff(track.seconds)
    in_silence = gaps_s[after - 1] > max(_MAX_GAP_S, 3 * np.median(gaps_s))
    result[in_silence | ~_is_within(track.seconds, times_s)] = np.nan
    if np.isnan(result).all():
        raise UsageError(f"No frame was taken during the track. {_SAY_WHEN}")
    return result


def _on_track_clock(
    track: Track,
    frames: Iterable[tuple[str, PhotoFacts]],
    start_time: str | None,
    warn: Callable[[str], None],
) -> Floats:
    assert track.seconds is not None
    first: datetime | None = None
    by_clock, by_video, videos = [], [], set()
    for source, facts in frames:
        taken = None if facts.taken is None else datetime.fromisoformat(facts.taken)
        first = first or taken
        by_clock.append(np.nan if taken is None or first is None else _between_s(first, taken))
        by_video.append(np.nan if facts.video_time_s is None else facts.video_time_s)
        videos.add(None if facts.video_time_s is None else source)
    is_one_video = len(videos) == 1 and None not in videos
    elapsed_s = np.array(by_video if is_one_video else by_clock)
    if np.isnan(elapsed_s).all():
        raise UsageError("The frames have no times. Give a track that names each photo or frame.")
    elapsed_s -= 0 if is_one_video else np.nanmin(elapsed_s)

    if (start_time or "").lower() == "track":
        return np.asarray(elapsed_s + track.seconds[0])
    if track.started is None:
        if (start_s := typed_number(start_time or "0")) is None:
            raise UsageError("This track's times are in seconds, so --start-time must be too.")
        return np.asarray(elapsed_s + start_s)
    if start_time is not None:
        start = parsed_time(start_time, "--start-time")
        if start.year == 1 or track.started.year == 1 or track.doubt:
            start = datetime.combine(track.started.date(), start.timetz())
        return np.asarray(elapsed_s + _between_s(track.started, start))
    if first is None:
        raise UsageError(f"The video does not say when it was taken. {_SAY_WHEN}")
    started = track.started
    if started.year == 1 or (
        track.doubt and (started.day, started.month) == (first.month, first.day)
    ):
        started = datetime.combine(first.date(), started.timetz())
    times_s: Floats = np.array(by_clock) + _between_s(started, first)
    if (first.tzinfo is None) == (started.tzinfo is None):
        return times_s
    # One of the two clocks names no zone. It is settled if only one zone fits.
    fitting = [zone for zone in _ZONES_S if _is_within(track.seconds, times_s - zone).mean() > 0.5]
    if len(fitting) != 1:
        raise UsageError(f"The camera's and the track's time zones cannot be matched. {_SAY_WHEN}")
    if fitting[0]:
        warn(f"The camera's clock is taken to be {fitting[0] / 3600:+g} h from the track's.")
    return np.asarray(times_s - fitting[0])


def _between_s(earlier: datetime, later: datetime) -> float:
    """Where only one names a zone, go by the clock faces."""
    if earlier.tzinfo is None or later.tzinfo is None:
        earlier, later = earlier.replace(tzinfo=None), later.replace(tzinfo=None)
    return (later - earlier).total_seconds()


def _is_within(track_s: Floats, times_s: Floats) -> Floats:
    return np.asarray(np.abs(times_s - times_s.clip(track_s[0], track_s[-1])) <= _MAX_OVERHANG_S)

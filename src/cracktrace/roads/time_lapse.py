"""A time-lapse, whose frames were taken further apart than they are shown."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.files.fixes import TIME_LAPSE_INTERVALS_S
from cracktrace.roads.frame_times import Frame
from cracktrace.roads.track import Track

_MAX_SHARE_OF_TRACK, _SAME_START_S, _SAME_INTERVAL = 0.25, 5, 0.1
_MIN_FRAMES = 20


def restore_times(frame: Frame, interval_s: float | None) -> Frame:
    """Return a time-lapse's frame with the time that had truly passed since its first."""
    if not (interval_s and frame.video_time_s and frame.number) or frame.odometer_m is not None:
        return frame
    time_s = frame.number * interval_s
    return replace(
        frame,
        taken=frame.taken and frame.taken + timedelta(seconds=time_s - frame.video_time_s),
        video_time_s=time_s,
        video_duration_s=frame.video_duration_s
        and frame.video_duration_s * time_s / frame.video_time_s,
    )


def question_pace(
    track: Track, frames: Sequence[Frame], times_s: Floats, tell: Callable[[str], None]
) -> None:
    """Ask if videos fill little of their track, but would fill it as a time-lapse."""
    assert track.seconds is not None
    counts = {one.source: one.number + 1 for one in frames if one.number is not None}
    if sum(counts.values()) < _MIN_FRAMES or not np.isfinite(times_s).any():
        return
    first_s, shown_s = np.nanmin(times_s), np.nanmax(times_s) - np.nanmin(times_s)
    if shown_s > _MAX_SHARE_OF_TRACK * (track_s := np.ptp(track.seconds)):
        return
    doubt = f"The video lasts {shown_s:,.0f} s, and its track {track_s:,.0f} s."
    misfits = abs(track_s / sum(counts.values()) / np.array(TIME_LAPSE_INTERVALS_S) - 1)
    if abs(first_s - track.seconds[0]) < _SAME_START_S and misfits.min() < _SAME_INTERVAL:
        interval_s = TIME_LAPSE_INTERVALS_S[misfits.argmin()]
        raise UsageError(
            f"{doubt} Is it a time-lapse with a frame every {interval_s:g} s? Pass "
            f"`frame_interval_s` {interval_s:g} if so, and `frame_interval_s` 0 if it is not."
        )
    tell(f"{doubt} If it is a time-lapse, pass `frame_interval_s`.")

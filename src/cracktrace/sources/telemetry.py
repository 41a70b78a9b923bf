"""Where a video was taken, by its own telemetry or by the log or the subtitles beside it."""

import math
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cracktrace.core.errors import UsageError
from cracktrace.files.fixes import TIME_LAPSE_INTERVALS_S, Fix, Telemetry
from cracktrace.files.nmea import NMEA_SUFFIXES, read_nmea
from cracktrace.files.subtitles import read_fixes
from cracktrace.sources.gpmf import read_gpmf

_LOG_SUFFIXES = (*NMEA_SUFFIXES, ".srt")
MIN_SPEED_UP = 1.8
"""Less is a log that runs on a little after its clip. More is a time-lapse."""
_OVERRUN_S, _USUAL_SPEED_UPS = 5, (5, 10, 15, 30)


def find_log(video: Path) -> Path | None:
    names = (spelt for suffix in _LOG_SUFFIXES for spelt in (suffix.upper(), suffix))
    return next(filter(Path.is_file, map(video.with_suffix, names)), None)


def read_telemetry(video: Path, duration_s: float | None, frames_per_s: float) -> Telemetry | None:
    fixes = read_gpmf(video)
    if not fixes and (log := find_log(video)):
        with suppress(UsageError):  # Given as the track, it would name its fault.
            is_subtitles = log.suffix.lower() == ".srt"
            fixes = read_fixes(log) if is_subtitles else _fit_log(log, duration_s, frames_per_s)
    return Telemetry(fixes) if fixes else None


def _fit_log(log: Path, duration_s: float | None, frames_per_s: float) -> list[Fix]:
    """A log that lasts far longer is a time-lapse's, or else says nothing of this part of it."""
    fixes, logged_s = read_nmea(log)
    if not duration_s or logged_s < MIN_SPEED_UP * duration_s + _OVERRUN_S:
        return fixes
    speed_ups = *_USUAL_SPEED_UPS, *(frames_per_s * one for one in TIME_LAPSE_INTERVALS_S)
    spans_s = (duration_s * one for one in speed_ups)
    if not any(math.isclose(logged_s, one, rel_tol=0.02, abs_tol=2) for one in spans_s):
        return []
    share = duration_s / logged_s
    return [replace(fix, start_s=fix.start_s * share, end_s=fix.end_s * share) for fix in fixes]

"""A receiver's fixes, and what they say of any moment of the video that they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from cracktrace.core.arrays import Floats, Ints

TIME_LAPSE_INTERVALS_S = 0.2, 0.5, 1, 2, 3, 5, 10, 30, 60
"""Those that cameras offer."""
_M_PER_DEGREE, _WANDER_M = 111_000, 5
_ROUNDING_S, _MAX_GAP_S = 0.002, 1
# A standing receiver still reports a little speed.
_STANDING_M_PER_S = 0.4


@dataclass(frozen=True, slots=True)
class Fix:
    """Where the camera was for the part of its video from ``start_s`` to ``end_s``.

    Attributes:
        utc_s: The satellites' time at ``start_s``, in seconds since 1970.
    """

    start_s: float
    end_s: float
    latitude: float
    longitude: float
    utc_s: float | None = None
    speed_m_per_s: float | None = None


def is_position(latitude: float, longitude: float) -> bool:
    """Without a fix, receivers write zeros."""
    return bool(latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180


class Telemetry:
    """Takes at least one fix. What the fixes do not say of a time is NaN."""

    def __init__(self, fixes: Sequence[Fix]) -> None:
        rows = [
            (f.start_s, f.end_s, f.latitude, f.longitude, f.utc_s, f.speed_m_per_s) for f in fixes
        ]
        table = np.array(sorted(rows, key=lambda row: row[0]), float)
        self.times_s, self._ends_s, self._latitudes, longitudes, self._utc_s, speeds = table.T
        self._longitudes = np.unwrap(longitudes, period=360)
        self.has_clock = bool(np.isfinite(self._utc_s).all())
        # A speed comes from the Doppler shift, and is far steadier than the steps between fixes.
        speeds = np.where(speeds < _STANDING_M_PER_S, 0, speeds)
        steps_m = np.diff(self._utc_s).clip(0) * (speeds[1:] + speeds[:-1]) / 2
        self._speeds, self._odometer_m = speeds, np.r_[0, steps_m.cumsum()]
        # Some loggers write 0 for every speed, however far their positions move.
        east = self._longitudes * np.cos(np.radians(np.median(self._latitudes)))
        quartiles = np.quantile([east, self._latitudes], (0.25, 0.75), axis=1)
        away_m = _M_PER_DEGREE * np.hypot(*np.ptp(quartiles, axis=0))
        self.has_odometer = len(fixes) > 1 and bool(self._odometer_m[-1] > away_m - _WANDER_M)

    @property
    def speed_up(self) -> float:
        """The seconds that passed for each second of video: 1, unless it is a time-lapse."""
        if not self.has_clock or not np.ptp(self.times_s):
            return 1
        return float((self._utc_s[-1] - self._utc_s[0]) / np.ptp(self.times_s))

    def find_positions(self, times_s: Floats) -> Floats:
        """Return (N, 2) latitudes and longitudes."""
        last = self._find_last(times_s)
        is_known = (times_s + _ROUNDING_S >= self.times_s[0]) & (
            times_s <= self._ends_s[last] + _ROUNDING_S
        )
        is_alone = np.r_[self.times_s[1:], np.inf][last] > self._ends_s[last] + _MAX_GAP_S
        held_s = np.where(is_alone, self.times_s[last], times_s)
        latitudes, longitudes = (
            np.interp(held_s, self.times_s, own) for own in (self._latitudes, self._longitudes)
        )
        if self.has_odometer and (step_s := self.times_s[-1] - self.times_s[-2]) > 0:
            # The last fix is carried on to the clip's end, where the next clip takes over.
            onward = (times_s - self.times_s[-1]).clip(0) / step_s
            latitudes = latitudes + onward * (self._latitudes[-1] - self._latitudes[-2])
            longitudes = longitudes + onward * (self._longitudes[-1] - self._longitudes[-2])
        longitudes = np.where(abs(longitudes) > 180, (longitudes + 180) % 360 - 180, longitudes)
        return np.where(is_known[:, None], np.column_stack([latitudes, longitudes]), np.nan)

    def find_utc_s(self, times_s: Floats) -> Floats:
        beyond_s = times_s - times_s.clip(self.times_s[0], self.times_s[-1])
        return np.asarray(np.interp(times_s, self.times_s, self._utc_s) + beyond_s * self.speed_up)

    def find_moment(self, time_s: float) -> datetime | None:
        if not self.has_clock:
            return None
        return datetime.fromtimestamp(round(self.find_utc_s(np.array([time_s]))[0], 3), UTC)

    def read_odometer_m(self, times_s: Floats) -> Floats:
        """Return the distance travelled since the first fix."""
        if not self.has_odometer:
            return np.full(len(times_s), np.nan)
        last = self._find_last(times_s)
        mean_speeds = (self._speeds[last] + np.interp(times_s, self.times_s, self._speeds)) / 2
        since_s = self.find_utc_s(times_s) - self._utc_s[last]
        return np.asarray(self._odometer_m[last] + mean_speeds * since_s)

    def _find_last(self, times_s: Floats) -> Ints:
        return (np.searchsorted(self.times_s, times_s + _ROUNDING_S, "right") - 1).clip(0)

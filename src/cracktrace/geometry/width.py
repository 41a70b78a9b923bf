"""Widths along a crack's branches, and how sure each is.

The gauge reads a straightened strip every four pixels. It tells an opening from the stains, flakes
and holes around it, and gives an interval. The dip in the grey levels refines its width, which then
counts as far as it holds along the crack.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.cracks import Branch
from cracktrace.core.medians import running_median
from cracktrace.geometry.chains import chain_branches
from cracktrace.geometry.stations import Course, Gauge, read_stations, stretch
from cracktrace.geometry.strips import STATION_PX

# A width must hold over half of this share of its crack's main line, and of this many widths.
# The bounds are in the pixels of the size at which the photo is read.
_HOLD_SHARE, _HOLD_BOUNDS_PX, _HOLD_WIDTHS = 1 / 12, (32, 96), 5
# A third of that will do, if the interval starts at no less than this share of the width.
_SURE_SHARE = 0.75
# The least margin at a width. Real readings differ by this much from those of a crack gauge.
_WIDTHS_PX, _MARGINS_PX = (0, 3.6, 12, 1e4), (0.3, 1.2, 1.2, 1e3)
# The gauge expects most hairlines to be black. Reaching this much higher holds the pale ones too.
_PALE_SHARE, _PALE_PX = 0.55, 1.0
# In log-odds: the weight of a clear opening, and what is forgiven a reading that decides no
# greatest width. A stub, which may be a pit, is too short to show that its width holds.
_OPENING_WEIGHT, _LENIENCE, _STUB_PENALTY, _STUB_HOLDS = 0.4, 4.0, 4.0, 1.5


@dataclass(frozen=True, slots=True, eq=False)
class WidthProfile:
    """What was read at the N points of one line.

    Attributes:
        widths_px: (3, N) best, low and high, or NaN.
        opening: The log-odds that there is one.
        factor: The photo was read at this many times smaller.
        hold_px: The length over which the widths hold.
    """

    line_xy: Floats
    mask_px: Floats
    widths_px: Floats
    opening: Floats
    factor: int
    hold_px: int

    def smooth(self, values: Floats) -> Floats:
        """Hold values as widths are held. A mean would let a sure stretch vouch for the next."""
        return np.asarray(ndimage.median_filter(values, self.hold_px | 1, mode="nearest"))


Support: TypeAlias = Callable[[Sequence[WidthProfile]], Floats]
"""Gives the log-odds that a width is reliable, at every point of all of one crack's lines."""


def _weigh_openings(readings: Sequence[WidthProfile]) -> Floats:
    return np.asarray(_OPENING_WEIGHT * np.concatenate([own.opening for own in readings]))


def read_widths(
    grey: Grey,
    lines_xy: Sequence[Floats],
    mask_widths_px: Sequence[Floats],
    gauge: Gauge,
    support: Support | None = None,
    *,
    factor: int = 1,
) -> list[Branch]:
    """Measure one crack's branches. Those that run on through a junction are read as one line.

    Args:
        factor: The photo holds no detail that it would lose at this many times smaller.
    """
    chains = sorted(chain_branches(lines_xy), key=lambda c: -sum(len(lines_xy[n]) for n, _ in c))
    lines = [
        [
            np.concatenate([own[n][::step] for n, step in chain])
            for own in (lines_xy, mask_widths_px)
        ]
        for chain in chains
    ]
    stations = read_stations([Course(grey, *line).shrink(factor) for line in lines], gauge)
    hold_px = int(np.clip(_HOLD_SHARE * len(lines[0][0]) / factor, *_HOLD_BOUNDS_PX))
    readings = [
        WidthProfile(xy, mask_px, *_settle(own, hold_px, factor, len(xy)), factor, factor * hold_px)
        for (xy, mask_px), own in zip(lines, stations, strict=True)
    ]
    ends = np.cumsum([len(own.line_xy) for own in readings])
    supports, branches = np.split((support or _weigh_openings)(readings), ends), {}
    for chain, reading, log_odds in zip(chains, readings, supports, strict=False):
        is_read = np.isfinite(reading.widths_px[0])
        is_stub = chain is not chains[0] and len(is_read) < _STUB_HOLDS * reading.hold_px
        log_odds = np.where(is_read, log_odds - _STUB_PENALTY * is_stub, np.inf)
        # The slope up to a doubtful place is doubtful too.
        log_odds = ndimage.minimum_filter1d(log_odds, reading.hold_px // 2 | 1)
        table = np.column_stack([reading.line_xy, reading.widths_px.T, is_read * expit(log_odds)])
        cuts = np.cumsum([len(lines_xy[n]) for n, _ in chain])
        for (number, step), own in zip(chain, np.split(table, cuts), strict=False):
            branches[number] = Branch.from_table(own[::step])
    return [branches[number] for number in range(len(lines_xy))]


def admit_narrower(branches: Sequence[Branch]) -> list[Branch]:
    """Ask less of readings that are no wider than one which is reliable by itself."""
    widest_px = max(branch.width_px.max(where=branch.is_sound, initial=0) for branch in branches)
    return [
        replace(b, certainty=expit(logit(b.certainty) + _LENIENCE * (b.width_px <= widest_px)))
        for b in branches
    ]


def _settle(stations: Floats, hold_px: int, factor: int, count: int) -> tuple[Floats, Floats]:
    """Return best, low and high widths or NaN, and an opening's log-odds, at so many points."""
    is_open = stations[3] > 0.5
    # A gap counts as closed, so a width does not hold across it.
    low_px, width_px, high_px = _median_smooth(stations[:3] * is_open, hold_px)
    high_px += np.minimum(_PALE_SHARE * (high_px - width_px), _PALE_PX)
    margin_px = np.interp(width_px, _WIDTHS_PX, _MARGINS_PX)
    low_px = np.minimum(low_px, width_px - margin_px).clip(0)
    widths_px = np.array([width_px, low_px, np.maximum(high_px, width_px + margin_px)], float)
    opening = ndimage.uniform_filter1d(stations[3], hold_px // STATION_PX)
    widths_px[:, (opening <= 0.5) | (width_px == 0)] = np.nan
    return factor * stretch(widths_px, count), stretch(logit(opening.clip(0.004, 0.996)), count)


def _median_smooth(widths_px: Floats, hold_px: int) -> Floats:
    """Smooth (3, N) widths by a running median, over a longer way where they are wider."""
    window = hold_px // STATION_PX | 1
    held_px = _hold(widths_px, window)
    while window < widths_px.shape[1]:
        is_wide = _HOLD_WIDTHS * held_px[1] > window * STATION_PX
        if not is_wide.any():
            break
        window = 2 * window + 1
        held_px[:, is_wide] = np.minimum(held_px, _hold(widths_px, window))[:, is_wide]
    # A short swelling may be a spall. It counts only where the gauge is sure of its banks.
    short_px = _hold(widths_px, window // 3 | 1)
    is_swollen = (short_px[1] > held_px[1]) & (short_px[1] < 2 * held_px[1])
    is_sure = is_swollen & (short_px[0] > _SURE_SHARE * short_px[1])
    held_px[2] = np.where(is_swollen, np.maximum(held_px[2], short_px[1]), held_px[2])
    return np.where(is_sure, short_px, held_px)


def _hold(rows: Floats, window: int) -> Floats:
    """Cap end values at the nearest full window's median, as a blot would fill half a window."""
    count = rows.shape[1]
    if count <= window:
        return np.repeat(np.sort(rows)[:, [count // 2]], count, axis=1)
    medians, reach = running_median(rows, window), window // 2
    places = np.minimum(np.maximum(np.arange(count), reach), count - 1 - reach)
    return np.asarray(np.minimum(medians, medians.take(places, axis=1)))

"""A crack's widths and flags, from the readings along its branches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import SOUND_CERTAINTY, AnyTracing, Branch, Flag, Tracing, Width

LocalScale: TypeAlias = Callable[[Floats], Floats]
"""Gives the size of a pixel across a line at each of its points, in any unit."""
Values = TypeVar("Values", bound=NDArray[Any])

_HAIRLINE_PX, _TOO_THIN_PX = 2.0, 0.7
# Blur hides whether a dip is a thin black crack or a wide pale one, so the interval reaches far.
_BLURRED_BY_PX = 2.5
# A width is the median over about this far to each side, or this many widths.
_REACH_PX, _REACH_WIDTHS = 42, 2.5
_WIDTH_FLAGS = {
    Flag.DOUBTFUL_WIDTH,
    Flag.HAIRLINE,
    Flag.TOO_BLURRED,
    Flag.TOO_THIN,
    Flag.WIDTH_UNKNOWN,
}


def summarise_widths(crack: AnyTracing, local_scale: LocalScale | None = None) -> AnyTracing:
    """Give a crack its widths. In a tilted photo, ``local_scale`` finds where it is widest."""
    points = Branch.join(crack.branches)
    sizes, is_sound = points.width_px, points.is_sound
    if local_scale is not None:
        sizes = sizes * np.concatenate([local_scale(b.points_xy) for b in crack.branches])
    is_wider = sizes > sizes.max(where=is_sound, initial=0)
    if (greatest := _widest(points, sizes, is_sound)) is not None:
        # The crack is at least as wide as it surely is anywhere.
        lows = (sizes * points.width_low_px / points.width_px)[is_sound]
        low_px = greatest.px * float(lows.max() / sizes[is_sound].max())
        greatest = replace(greatest, interval_px=(low_px, greatest.interval_px[1]))
    return _with_widths(crack, _mean(points), greatest, _widest(points, sizes, is_wider))


def accept_widths(crack: AnyTracing) -> AnyTracing:
    """Return the crack as it is if all its readings are true."""
    if all((b.is_sound | np.isnan(b.width_px)).all() for b in crack.branches):
        return crack
    branches = tuple(
        replace(b, certainty=np.isfinite(b.width_px).astype(np.float32)) for b in crack.branches
    )
    greatest = crack.width_doubtful or crack.width_max
    mean = _mean(Branch.join(branches))
    return _with_widths(replace(crack, branches=branches), mean, greatest, None)


def dismiss_widths(crack: Tracing) -> Tracing:
    """Return the crack as it is if its doubtful readings are false, and so unknown."""
    if crack.width_doubtful is None:
        return crack
    crack = replace(crack, branches=tuple(b.drop_readings(~b.is_sound) for b in crack.branches))
    return _with_widths(crack, crack.width_mean, crack.width_max, None)


def doubt_widths(crack: AnyTracing, local_scale: LocalScale | None = None) -> AnyTracing:
    """Return the crack with no reading that is reliable, as befits one that may be no crack."""
    most = 0.99 * SOUND_CERTAINTY
    held = tuple(replace(b, certainty=np.minimum(b.certainty, most)) for b in crack.branches)
    return summarise_widths(replace(crack, branches=held), local_scale)


def reading_reach_px(width_px: float) -> float:
    """Return how far to each side of its place one reading speaks for. The width may be NaN."""
    return float(np.fmax(_REACH_PX, _REACH_WIDTHS * width_px))


def split_values(values: Values, branches: Sequence[Branch]) -> list[Values]:
    """Share out, branch by branch, anything that has a row for each of their points."""
    stops = np.cumsum([branch.count for branch in branches]).tolist()
    return [values[run] for run in map(slice, [0, *stops], stops)]  # type: ignore[misc]


def join_points(branches: Sequence[Branch]) -> Floats:
    return np.concatenate([branch.points_xy for branch in branches])


def _mean(points: Branch) -> Width | None:
    if not (is_sound := points.is_sound).any():
        return None
    # Light and blur bias all of a crack's readings alike, so averaging narrows no interval.
    widths_px = points.widths_px[:, is_sound]
    width_px, low_px, high_px = widths_px.mean(axis=1).tolist()
    return Width(min(width_px, float(widths_px[0].max())), (low_px, high_px))


def _widest(points: Branch, sizes: Floats, chosen: Mask) -> Width | None:
    if not chosen.any():
        return None
    peaks = np.flatnonzero(chosen & (sizes == sizes[chosen].max()))
    return read_width(points, int(peaks[len(peaks) // 2]))


def read_width(points: Branch, at: int) -> Width:
    (x, y), interval_px = points.points_xy[at].tolist(), (points.width_low_px, points.width_high_px)
    low_px, high_px = (float(ends_px[at]) for ends_px in interval_px)
    return Width(float(points.width_px[at]), (low_px, high_px), (x, y))


def _with_widths(
    crack: AnyTracing, mean: Width | None, greatest: Width | None, doubtful: Width | None
) -> AnyTracing:
    applies = {
        Flag.DOUBTFUL_WIDTH: doubtful is not None,
        Flag.WIDTH_UNKNOWN: greatest is None and not crack.is_sealed,
    }
    if mean is not None and greatest is not None:
        reach_px = mean.interval_px[1] - mean.px
        applies[Flag.HAIRLINE] = mean.px < _HAIRLINE_PX
        applies[Flag.TOO_BLURRED] = reach_px > max(_BLURRED_BY_PX, mean.px)
        applies[Flag.TOO_THIN] = greatest.px < _TOO_THIN_PX
    flags = (set(crack.flags) - _WIDTH_FLAGS) | {flag for flag, does in applies.items() if does}
    return replace(
        crack,
        width_mean=mean,
        width_max=greatest,
        width_doubtful=doubtful,
        flags=tuple(sorted(flags)),
    )

"""A crack's figures, from the readings along its branches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats
from cracktrace.core.intervals import width_interval_px
from cracktrace.core.medians import median
from cracktrace.core.polylines import length_px
from cracktrace.core.results import Branch, Crack, Flag
from cracktrace.geometry.course import course_of
from cracktrace.geometry.width import Reading

LocalScale: TypeAlias = Callable[[Floats], Floats]
"""Gives the size of a pixel across a line at each of its points, in any unit."""

_HAIRLINE_PX = 2.0
# A camera in focus spreads a line by under 2 px.
_BLURRED_BY_PX = 2.5
# The greatest width must hold over this length, and over the crack's usual width.
_SUSTAINED_PX = 12


def summarised(
    readings: Sequence[Reading],
    *,
    width_from_mask: bool = False,
    leaves_photo: bool = False,
    local_scale: LocalScale | None = None,
) -> Crack:
    """Return the crack, unnumbered. In a tilted photo, ``local_scale`` finds where it is widest."""
    readings = list(map(_without_blots, readings))
    read = [reading for reading in readings if np.isfinite(reading.width_px).any()]
    means_px = [
        (r.width_px[known].mean(), r.half_px[known].mean())
        for r in read
        for known in [np.isfinite(r.width_px)]
    ]
    # Each branch weighs by its whole length, however much of it could be read.
    mean_px, half_px = np.average(means_px, 0, [len(r.width_px) for r in read]).tolist()
    window = 2 * max(_SUSTAINED_PX, int(mean_px)) + 1
    max_px, max_half_px, widest_xy = _widest(read, window, local_scale)
    max_px = max_px if local_scale else max(max_px, mean_px)

    of_mean, of_max = width_interval_px(mean_px, half_px), width_interval_px(max_px, max_half_px)
    if width_from_mask:
        of_mean, of_max = (0.0, of_mean[1]), (0.0, of_max[1])
    flags = {
        Flag.HAIRLINE: mean_px < _HAIRLINE_PX and not width_from_mask,
        Flag.LEAVES_PHOTO: leaves_photo,
        Flag.TOO_BLURRED: max_half_px - max_px > _BLURRED_BY_PX,
        Flag.TOO_THIN: of_max[0] < max_px / 3 and not width_from_mask,
        Flag.WIDTH_FROM_MASK: width_from_mask,
    }
    lines_xy = [reading.points_xy for reading in readings]
    direction_deg, is_pattern = course_of(lines_xy)
    return Crack(
        number=0,
        branches=tuple(Branch(reading.points_xy, reading.width_px) for reading in readings),
        length_px=sum(map(length_px, lines_xy)),
        width_mean_px=mean_px,
        width_max_px=max_px,
        width_mean_interval_px=of_mean,
        width_max_interval_px=of_max,
        widest_xy=widest_xy,
        direction_deg=direction_deg,
        is_pattern=is_pattern,
        flags=tuple(flag for flag, applies in flags.items() if applies),
    )


def _without_blots(reading: Reading) -> Reading:
    """Drop a swelling that is about as long as it is wide: a hole or a spall, not the opening."""
    known = np.flatnonzero(np.isfinite(reading.width_px))
    if len(known) < 2 * _SUSTAINED_PX:
        return reading
    widths_px = reading.width_px[known]
    usual_px = median(widths_px)
    edges = np.flatnonzero(np.diff(widths_px > 1.5 * usual_px + 2, prepend=False, append=False))
    kept_px = reading.width_px.copy()
    for start, stop in edges.reshape(-1, 2):
        peak_px = widths_px[start:stop].max()
        if peak_px > 2 * usual_px + 3 and known[stop - 1] - known[start] < 2 * peak_px:
            kept_px[known[start:stop]] = np.nan
    return replace(reading, width_px=kept_px)


def _widest(
    readings: list[Reading], window: int, local_scale: LocalScale | None
) -> tuple[float, float, tuple[float, float]]:
    """Return the greatest running median of the width, the dip's width there, and the place."""
    candidates = []
    for reading in readings:
        known = np.flatnonzero(np.isfinite(reading.width_px))
        size = min(window, len(known))
        # Only full windows count, or a blot at the very end would fill half of one.
        full = slice(size // 2, len(known) - (size - 1) // 2)
        medians_px = ndimage.median_filter(reading.width_px[known], size)[full]
        sizes = medians_px * (local_scale(reading.points_xy)[known[full]] if local_scale else 1)
        peaks = np.flatnonzero(sizes == sizes.max())
        peak = peaks[len(peaks) // 2]
        # A stub counts only where no branch is long enough.
        rank = (min(size, _SUSTAINED_PX), float(sizes[peak]))
        candidates.append((rank, float(medians_px[peak]), reading, known[peak : peak + size]))
    _, width_px, reading, stretch = max(candidates, key=lambda candidate: candidate[0])
    x, y = reading.points_xy[stretch[len(stretch) // 2]].tolist()
    return width_px, median(reading.half_px[stretch]), (x, y)

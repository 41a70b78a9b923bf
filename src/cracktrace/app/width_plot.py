"""A crack's width along its length, which the review plots."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Branch, Crack
from cracktrace.export.units import Units, round_step

_PLOT_POINTS = 48


@dataclass(frozen=True, slots=True)
class WidthPlot:
    """On a canvas of 100 by 100. ``top`` and ``length`` are in millimetres, or else in pixels.

    ``path`` is SVG path data, with a gap wherever there is no reliable width.
    """

    path: str
    widest_x: float
    top: float
    length: float


def width_plot(crack: Crack, scale: Scale | None, units: Units) -> WidthPlot | None:
    """Plot the width along the way through the crack that passes its widest point."""
    if crack.width_max is None:
        return None
    points_xy, widths = _main_line(crack)
    widest = int(np.hypot(*(points_xy - crack.widest_xy).T).argmin())
    if scale is not None:
        points_xy, widths = scale.on_surface(points_xy), widths * scale.across(points_xy)
    along = np.r_[0, np.cumsum(np.hypot(*np.diff(points_xy, axis=0).T))]
    length, known = max(float(along[-1]), 1e-9), np.isfinite(widths)
    greatest = crack.width_max.size
    per_unit = 1 if scale is None else units.mm
    step = per_unit * round_step(0.3 * greatest / per_unit)
    top = step * math.ceil(1.2 * greatest / step)
    bins = np.minimum(along[known] / length * _PLOT_POINTS, _PLOT_POINTS - 1).astype(int)
    counts = np.bincount(bins)
    filled = np.flatnonzero(counts)
    means = np.bincount(bins, widths[known])[filled] / counts[filled]
    x, y = (filled + 0.5) * 100 / _PLOT_POINTS, 100 - 100 * np.minimum(means / top, 1)
    # A move of no length leaves a dot where a single bin is known.
    starts = np.diff(filled, prepend=-2) > 1
    path = "".join(
        f"M{a:.0f},{b:.0f}h0" if is_start else f"L{a:.0f},{b:.0f}"
        for a, b, is_start in zip(x.tolist(), y.tolist(), starts.tolist(), strict=True)
    )
    return WidthPlot(path, round(100 * float(along[widest]) / length, 1), top, length)


def _main_line(crack: Crack) -> tuple[Floats, Floats]:
    """Start from the widest branch, and at each junction go on along the longest that is left."""
    meeting: dict[tuple[float, ...], list[tuple[Branch, int]]] = defaultdict(list)
    for branch in crack.branches:
        for end, step in ((0, 1), (-1, -1)):
            meeting[tuple(branch.points_xy[end].tolist())].append((branch, step))
    first = min(
        crack.branches, key=lambda b: np.abs(b.points_xy - crack.widest_xy).sum(axis=1).min()
    )
    line, used = [(first, 1)], {first}
    for _ in range(2):
        while True:
            last, step = line[-1]
            arms = meeting[tuple(last.points_xy[::step][-1].tolist())]
            if not (free := [arm for arm in arms if arm[0] not in used]):
                break
            line.append(max(free, key=lambda arm: len(arm[0].width_px)))
            used.add(line[-1][0])
        line = [(branch, -step) for branch, step in reversed(line)]
    points_xy = np.concatenate([branch.points_xy[::step] for branch, step in line]).astype(float)
    widths_px = np.concatenate(
        [np.where(b.is_sound, b.width_px, np.nan)[::step] for b, step in line]
    )
    # Left to right, or else top to bottom.
    span_xy = points_xy[-1] - points_xy[0]
    step = 1 if span_xy[np.abs(span_xy).argmax()] >= 0 else -1
    return points_xy[::step], widths_px[::step]

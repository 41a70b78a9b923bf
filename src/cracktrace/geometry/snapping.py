"""Moving a roughly drawn line onto the crack beside it.

A crack is a narrow valley in the grey levels, with a lighter bank on each side. A stain or a shadow
may be darker, but it is broad or has only one bank.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cracktrace.core.arrays import Floats, Grey, Ints
from cracktrace.core.cracks import Tracing
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import resample, smooth, tangents
from cracktrace.core.readings import join_points

# How far the crack may swing across the drawn line, per pixel along it.
_MAX_SWING = 2
# Valleys are sought at these widths. The surface's own texture is judged this far to each side.
_WIDTHS_PX, _TEXTURE_PX = (3, 7, 13, 25, 49), 110
_MARGIN_PX = _WIDTHS_PX[-1]
# In grey levels: even the smoothest surface has this much texture.
_LEAST_TEXTURE = 0.3
# In units of the surface's own texture: a valley this deep is as clear as any.
_CLEAR_DEPTH = 4
# Against a clear valley's gain of 1: a sideways step, and lying at the edge of the reach.
_SWING_COST, _STRAYING_COST = 0.08, 0.2
_BOTTOM_GAIN = 0.25


class SnappedLine(NamedTuple):
    """``clarity`` goes from 0 to 1 at each point: how plainly it lies in a valley."""

    points_xy: Floats
    clarity: Floats


def snap_line(grey: Grey, rough_xy: Floats, reach_px: float) -> SnappedLine:
    """Return the smooth path within reach of the line that keeps best to a valley."""
    guide_xy = resample(rough_xy)
    # Near a sharp corner, sections across the guide would cross each other.
    guide_xy = resample(smooth(guide_xy, min(reach_px, len(guide_xy)) / 3))
    normals = tangents(guide_xy, int(reach_px))[:, ::-1] * (-1, 1)
    half_px = max(int(reach_px), _TEXTURE_PX) + _MARGIN_PX
    across_px = np.arange(-half_px, half_px + 1)
    x, y = (
        (guide_xy[:, [axis]] + across_px * normals[:, [axis]]).astype(np.float32) for axis in (0, 1)
    )
    strip = cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    across_px = across_px[np.abs(across_px) <= reach_px]
    clarity = _rate_valleys(strip, int(reach_px))
    # Clarity levels off in any plain valley. The logarithm keeps the path to its very bottom.
    gains = clarity - _BOTTOM_GAIN * np.log(1.001 - clarity)
    path = _cheapest_path(_STRAYING_COST * (across_px / reach_px) ** 2 - gains)
    path_xy = smooth(guide_xy + across_px[path, None] * normals, 1.8)
    line_xy = resample(np.clip(path_xy, 0, np.array(grey.shape[::-1]) - 1))
    stations = np.linspace(0, len(path) - 1, len(line_xy), dtype=int)
    return SnappedLine(line_xy, clarity[stations, path[stations]])


def paint_opening(crack: Tracing, size_px: tuple[int, int]) -> Outline:
    """Return a crack's pixels at its measured width, within a picture of this size."""
    points_xy = join_points(crack.branches)
    widths_px = np.concatenate(
        [np.where(b.is_sound, b.width_px, crack.width_mean_px or 0) for b in crack.branches]
    )
    first_xy = np.maximum(points_xy.min(axis=0) - widths_px.max() - 2, 0).astype(int)
    last_xy = np.minimum(points_xy.max(axis=0) + widths_px.max() + 3, size_px).astype(int)
    pixels = np.zeros((last_xy - first_xy)[::-1], np.uint8)
    # In sixteenths of a pixel.
    centres = np.rint(16 * (points_xy - first_xy)).astype(int).tolist()
    for centre, width_px in zip(centres, widths_px.tolist(), strict=True):
        cv2.circle(pixels, centre, round(8 * max(width_px - 1, 1.5)), 1, cv2.FILLED, shift=4)
    return Outline.from_pixels(np.argwhere(pixels)[:, ::-1] + first_xy)


def _rate_valleys(strip: Grey, reach_px: int) -> Floats:
    """Return from 0 to 1 how plainly each place within reach of the middle lies in a valley."""
    levels, count = strip.astype(np.float32), strip.shape[1] - 2 * _MARGIN_PX
    within = slice(count // 2 - reach_px, count // 2 + reach_px + 1)
    total = np.zeros((len(strip), 2 * reach_px + 1), np.float32)
    for width_px in _WIDTHS_PX:
        blurred = cv2.blur(levels, (width_px, max(5, width_px // 2 | 1)))
        left, middle, right = (
            blurred[:, _MARGIN_PX + side * width_px :][:, :count] for side in (-1, 0, 1)
        )
        depth = np.minimum(left, right) - middle
        sample = depth[::4, ::3]
        texture = (
            np.median(np.append(sample[sample > 0], np.float32(0))) + _LEAST_TEXTURE + width_px / 30
        )
        # A narrow valley counts for more, or a streak of dirt would outweigh a hairline.
        total += np.square(depth[:, within].clip(0) / texture) * (_WIDTHS_PX[0] / width_px) ** 0.5
    return np.asarray(total / (total + _CLEAR_DEPTH**2))


def _cheapest_path(costs: Floats) -> Ints:
    """Return one column per row, by dynamic programming."""
    swing_costs = _SWING_COST * np.abs(np.arange(-_MAX_SWING, _MAX_SWING + 1))
    totals = np.pad(costs, ((0, 0), (_MAX_SWING, _MAX_SWING)), constant_values=np.inf)
    sources = sliding_window_view(totals, costs.shape[1], axis=1)
    for row in range(1, len(costs)):
        totals[row, _MAX_SWING:-_MAX_SWING] += (sources[row - 1] + swing_costs[:, None]).min(axis=0)
    path = [int(totals[-1].argmin()) - _MAX_SWING]
    for row in range(len(costs) - 2, -1, -1):
        path.append(path[-1] - _MAX_SWING + int((sources[row, :, path[-1]] + swing_costs).argmin()))
    return np.array(path[::-1])

"""Moving a roughly drawn line onto the crack beside it."""

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.cracks import Tracing
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import resample, tangents
from cracktrace.core.readings import join_points

# How far the crack may swing across the drawn line, per pixel along it.
_MAX_SWING = 2
# In grey levels: the cost of a sideways step, and of lying at the edge of the reach.
_SWING_COST, _STRAYING_COST = 1.5, 5.0
_LINE_PX = 3


def snap_line(grey: Grey, rough_xy: Floats, reach_px: float) -> Floats:
    """Return the darkest smooth path that stays within reach of the line."""
    guide_xy = resample(rough_xy)
    # Near a sharp corner, sections across the guide would cross each other.
    smooth_xy = ndimage.gaussian_filter1d(guide_xy, reach_px / 3, axis=0, mode="nearest")
    steps = np.arange(len(guide_xy))
    ease = np.minimum(steps, steps[::-1]) / reach_px  # The ends stay where they were drawn.
    guide_xy = resample(guide_xy + (smooth_xy - guide_xy) * np.minimum(ease, 1)[:, None])
    normals = tangents(guide_xy, int(reach_px))[:, ::-1] * (-1, 1)
    across_px = np.arange(-int(reach_px), int(reach_px) + 1)
    places_xy = guide_xy[:, None] + across_px[:, None] * normals[:, None]
    strip = ndimage.map_coordinates(grey, places_xy.T[::-1], np.float32, order=1, mode="nearest").T
    # The broader blur draws the path to the middle of a wide crack.
    costs = sum(ndimage.gaussian_filter(strip, (1, px)) for px in (1, max(2, reach_px / 8))) / 2
    path = _cheapest_path(costs + _STRAYING_COST * np.abs(across_px) / reach_px)
    line_xy = ndimage.gaussian_filter1d(
        places_xy[np.arange(len(path)), path], 0.8, axis=0, mode="nearest"
    )
    return np.asarray(np.clip(line_xy, 0, np.array(grey.shape[::-1]) - 1))


def line_mask(line_xy: Floats, shape: tuple[int, ...]) -> Mask:
    pixels = np.zeros(shape, np.uint8)
    cv2.polylines(pixels, [np.rint(line_xy).astype(np.int32)], False, 1, _LINE_PX - 1)
    return pixels.view(bool)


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


def _cheapest_path(costs: Floats) -> Floats:
    """Return one column per row, by dynamic programming."""
    swings = np.arange(-_MAX_SWING, _MAX_SWING + 1)
    sources = np.clip(np.arange(costs.shape[1]) + swings[:, None], 0, costs.shape[1] - 1)
    totals, came_from = costs[0], np.zeros(costs.shape, np.int16)
    for row in range(1, len(costs)):
        options = totals[sources] + _SWING_COST * np.abs(swings)[:, None]
        came_from[row] = np.choose(options.argmin(axis=0), sources)
        totals = options.min(axis=0) + costs[row]
    path = [int(totals.argmin())]
    for row in range(len(costs) - 1, 0, -1):
        path.append(int(came_from[row, path[-1]]))
    return np.array(path[::-1])

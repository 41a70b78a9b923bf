"""Smooth centre lines from pixel paths."""

import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.medians import median
from cracktrace.core.polylines import resample, smooth
from cracktrace.geometry.graph import PixelPath
from cracktrace.geometry.tips import out_to_tip

# Summed pixel steps overstate a slanted line by up to 8%; this much smoothing leaves 0.3%.
_MIN_SMOOTHING_PX = 1.8


def centre_line(path: PixelPath, mask: Mask, half_width_px: Floats) -> Floats:
    """Return a branch's (N, 2) centre line, about one point per pixel, out to its tips."""
    points_xy = path.pixels_xy.astype(float)
    radii_px = half_width_px[path.pixels_xy[:, 1], path.pixels_xy[:, 0]]
    if len(points_xy) == 1:  # A round speck: its length is its diameter.
        return np.asarray(points_xy + np.array([[-1, 0], [1, 0]]) * radii_px[0])
    if path.is_tip[0]:
        points_xy = out_to_tip(points_xy[::-1], radii_px[::-1], mask)[::-1]
    if path.is_tip[1]:
        points_xy = out_to_tip(points_xy, radii_px, mask)
    # The skeleton of a wide crack wobbles with every notch in its edges.
    smoothing_px = max(_MIN_SMOOTHING_PX, 0.5 * median(radii_px))
    return resample(smooth(points_xy, smoothing_px))

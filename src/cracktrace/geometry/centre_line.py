"""Smooth centre lines from pixel paths."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.medians import median
from cracktrace.core.polylines import resample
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
    return resample(_smoothed(points_xy, smoothing_px))


def _smoothed(points_xy: Floats, sigma_px: float) -> Floats:
    """Blur a line along itself. Mirroring it through its ends keeps them in place."""
    pad = int(4 * sigma_px) + 1
    if pad < len(points_xy):  # The same as np.pad, which takes five times as long.
        before, after = points_xy[pad:0:-1], points_xy[-2 : -pad - 2 : -1]
        padded = np.concatenate([2 * points_xy[0] - before, points_xy, 2 * points_xy[-1] - after])
    else:
        padded = np.pad(points_xy, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    weights = cv2.getGaussianKernel(2 * pad + 1, sigma_px)[:, 0]
    smooth_xy = np.column_stack([np.convolve(axis, weights, "valid") for axis in padded.T])
    smooth_xy[[0, -1]] = points_xy[[0, -1]]
    return smooth_xy

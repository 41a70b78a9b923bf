"""Smooth centre lines from pixel paths, and their direction."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Mask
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
    smoothing_px = max(_MIN_SMOOTHING_PX, 0.5 * float(np.median(radii_px)))
    return resample(_smoothed(points_xy, smoothing_px))


def direction_deg(lines_xy: Sequence[Floats]) -> float:
    """Return the axis along which the lines mostly run, from 0 (level) to 180, anticlockwise."""
    chords = []
    for points_xy in lines_xy:
        # Chords this long follow the crack's course and not its zigzag.
        corners_xy = points_xy[
            np.linspace(0, len(points_xy) - 1, len(points_xy) // 40 + 2, dtype=int)
        ]
        chords.append(np.diff(corners_xy[:, 0] - 1j * corners_xy[:, 1]))
    steps = np.concatenate(chords)
    # Doubling the angles makes opposite headings add up.
    doubled = np.sum(steps**2 / np.maximum(np.abs(steps), 1e-9))
    return round(float(np.degrees(np.angle(doubled))) / 2, 1) % 180


def _smoothed(points_xy: Floats, sigma_px: float) -> Floats:
    """Blur a line along itself. Mirroring it through its ends keeps them in place."""
    pad = int(4 * sigma_px) + 1
    padded = np.pad(points_xy, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    smooth_xy: Floats = ndimage.gaussian_filter1d(padded, sigma_px, axis=0)[pad:-pad]
    smooth_xy[[0, -1]] = points_xy[[0, -1]]
    return smooth_xy

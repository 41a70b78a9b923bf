"""Lines given as (N, 2) points."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely

from cracktrace.core.arrays import Floats, Ints, Mask


def length_px(points_xy: Floats) -> float:
    return float(_steps_px(points_xy).sum())


def enclosed_area(ring_xy: Floats) -> float:
    """Return the area within a ring that does not cross itself."""
    x, y = (ring_xy - ring_xy[0]).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def resample(points_xy: Floats) -> Floats:
    """Space a line's points evenly, about one pixel apart."""
    along_px = np.concatenate([[0], np.cumsum(_steps_px(points_xy))])
    stations_px = np.linspace(0, along_px[-1], max(2, round(along_px[-1]) + 1))
    return np.column_stack([np.interp(stations_px, along_px, axis) for axis in points_xy.T])


def _steps_px(points_xy: Floats) -> Floats:
    return np.asarray(np.hypot(*(points_xy[1:] - points_xy[:-1]).T))


def pixels_under(points_xy: Floats, shape: tuple[int, ...]) -> tuple[Ints, Ints]:
    columns, rows = np.clip(np.rint(points_xy).astype(int), 0, (shape[1] - 1, shape[0] - 1)).T
    return rows, columns


def tangents(points_xy: Floats, reach: int = 4) -> Floats:
    """Return the unit direction at each point, from the points ``reach`` before and after it."""
    places = np.arange(len(points_xy))
    chords = points_xy.take(places + reach, 0, mode="clip") - points_xy.take(
        places - reach, 0, mode="clip"
    )
    return np.asarray(chords / np.maximum(np.hypot(*chords.T), 1e-9)[:, None])


def smooth(points_xy: Floats, sigma_px: float) -> Floats:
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


def simplify(points_xy: Floats, tolerance_px: float = 0.05) -> Floats:
    """Leave out the points that add nothing to a line's shape (Douglas and Peucker)."""
    if len(points_xy) < 3:
        return points_xy
    line = shapely.simplify(shapely.linestrings(points_xy), tolerance_px, preserve_topology=False)
    return np.asarray(shapely.get_coordinates(line))


def find_runs(is_set: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(is_set, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))


def find_nearest(points_xy: Floats, point_xy: Floats | tuple[float, float]) -> int:
    return int(np.hypot(*(points_xy - point_xy).T).argmin())


def find_line(lines_xy: Sequence[Floats], point_xy: tuple[float, float]) -> tuple[Floats, int]:
    """Return the line that comes nearest to a point, and at which of its own points it does."""
    line_xy = min(lines_xy, key=lambda own: np.hypot(*(own - point_xy).T).min())
    return line_xy, find_nearest(line_xy, point_xy)


def find_direction(lines_xy: Sequence[Floats], point_xy: tuple[float, float]) -> list[float]:
    line_xy, at = find_line(lines_xy, point_xy)
    return list(tangents(line_xy, 8)[at].tolist())

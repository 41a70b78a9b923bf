"""Lines given as (N, 2) points."""

import numpy as np

from cracktrace.core.arrays import Floats, Ints


def length_px(points_xy: Floats) -> float:
    return float(_steps_px(points_xy).sum())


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

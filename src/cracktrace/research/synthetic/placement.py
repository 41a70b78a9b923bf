"""Where rendered things go on a canvas, and how they cover it."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline

from cracktrace.core.arrays import Floats
from cracktrace.research.synthetic.strokes import Stroke


def pick_place(rng: Generator, canvas: Floats) -> Floats:
    return np.asarray(rng.uniform(0.03, 0.97, 2) * canvas.shape[1::-1])


def pick_built_angle(rng: Generator) -> float:
    """Built things are mostly photographed about level."""
    if rng.random() < 0.4:
        return rng.uniform(0, 2 * np.pi)
    return float(rng.integers(4) * np.pi / 2 + rng.normal(0, 0.06))


def distance_across(rng: Generator, canvas: Floats, angle_rad: float) -> Floats:
    """Return each pixel's signed distance from a line placed at random.

    A lens or a round pier bends some lines a little.
    """
    x, y = pick_place(rng, canvas)
    columns, rows = np.arange(canvas.shape[1]) - x, np.arange(canvas.shape[0])[:, None] - y
    bend = rng.normal(0, 2e-4) if rng.random() < 0.3 else 0
    by_column = columns * np.cos(angle_rad) + bend * columns**2
    by_row = rows * np.sin(angle_rad) + bend * rows**2
    return np.asarray(by_column.astype(np.float32) + by_row.astype(np.float32))


def band_coverage(across_px: Floats, width_px: float) -> Floats:
    return np.asarray(np.clip(width_px / 2 + 0.5 - np.abs(across_px), 0, 1))


def cover(canvas: Floats, colour: Floats, opacity: Floats) -> None:
    canvas += (np.asarray(colour, np.float32) - canvas) * in_three_channels(opacity)


def relight(canvas: Floats, gain: Floats) -> None:
    """Multiply each pixel's light, in place."""
    canvas *= in_three_channels(gain)


def in_three_channels(field: Floats) -> Floats:
    """NumPy is several times slower to broadcast along a last axis of three."""
    return cv2.cvtColor(field.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def pick_smooth_curve(rng: Generator, canvas: Floats, width_px: float, step_px: float) -> Stroke:
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, rng.uniform(0.03, 1.2), 5))
    knots_xy = np.cumsum(step_px * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    knots_xy += pick_place(rng, canvas) - knots_xy[2]
    return Stroke.through(CubicSpline(np.arange(5), knots_xy)(np.linspace(0, 4, 120)), width_px)

"""What inspectors draw on a surface, painted onto a float RGB canvas in place."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.polylines import resample, tangents
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform
from cracktrace.research.synthetic.placement import (
    cover,
    pick_built_angle,
    pick_place,
    pick_smooth_curve,
)
from cracktrace.research.synthetic.strokes import Stroke

INKS = np.array(
    [
        (25, 25, 30),
        (70, 70, 75),
        (190, 35, 35),
        (30, 55, 165),
        (25, 120, 70),
        (235, 235, 225),
        (215, 190, 50),
    ],
    np.float32,
)
_INK_SHARES = (0.42, 0.16, 0.1, 0.1, 0.04, 0.09, 0.09)
_EVERY_PIXEL = cv2.CHAIN_APPROX_NONE


def paint_marker(rng: Generator, canvas: Floats) -> None:
    """A felt pen's line, box or ring. It is as dark as an open crack, but runs smoothly."""
    width_px, kind = log_uniform(rng, 3, 60), rng.random()
    size_px = width_px * log_uniform(rng, 4, 30)
    if kind < 0.4:
        line_xy = pick_smooth_curve(rng, canvas, width_px, 30 + size_px / 2).points_xy
    else:
        if kind < 0.75:
            corners = np.array([0, 1, 1, 0, 0]) * rng.uniform(1, 4) + 1j * np.array([0, 0, 1, 1, 0])
            corners += rng.normal(0, 0.12, 5) + 1j * rng.normal(0, 0.12, 5)
        else:
            turns_rad = np.linspace(0, rng.uniform(4, 7.5), 40)
            corners = rng.uniform(0.5, 1) * np.cos(turns_rad) + 0.5j * np.sin(turns_rad)
        corners *= size_px * np.exp(1j * pick_built_angle(rng))
        line_xy = resample(np.column_stack([corners.real, corners.imag]))
        line_xy += rng.normal(0, 0.02 * size_px**1.3, line_xy.shape)  # An unsteady hand.
        line_xy = gaussian_filter1d(line_xy, 2 + size_px / 12, axis=0, mode="nearest")
        line_xy += pick_place(rng, canvas) - rng.choice(line_xy)
    _draw_in_ink(rng, canvas, [line_xy], width_px)


def paint_handwriting(rng: Generator, canvas: Floats) -> None:
    """Figures, loops and crossed strokes in pencil, marker or paint."""
    size_px = log_uniform(rng, 18, 300)
    place_xy, turn = pick_place(rng, canvas), np.exp(1j * pick_built_angle(rng))
    per_letter, lines_xy = int(rng.choice([1, 1, 2, 4])), []
    for number in np.repeat(range(rng.integers(1, 7)), per_letter):
        count = int(rng.integers(3, 7) if per_letter == 1 else rng.integers(2, 5))
        knots = rng.uniform(0, 0.8, count) + 1j * rng.uniform(0, 1, count)
        line = CubicSpline(np.arange(count), knots)(np.linspace(0, count - 1, 50))
        line = (line + 0.9 * ((number + 1) // 2) * (-1) ** number - 0.5 - 0.5j) * turn * size_px
        lines_xy.append(np.column_stack([line.real, line.imag]) + place_xy)
    _draw_in_ink(rng, canvas, lines_xy, size_px * log_uniform(rng, 0.02, 0.2))


def mark_crack(rng: Generator, canvas: Floats, crack: Stroke) -> None:
    """Draw a line beside a crack, or ticks across it."""
    course_xy = gaussian_filter1d(crack.points_xy, rng.uniform(20, 50), axis=0, mode="nearest")
    across_xy = tangents(course_xy)[:, ::-1] * (-1, 1)
    width_px = log_uniform(rng, 2, 30)
    reach_px = 25 + 1.5 * (width_px + crack.width_px.max()) + rng.uniform(0, 50)
    if rng.random() < 0.6:
        sides = rng.permutation([-1, 1])[: rng.integers(1, 3)]
        lines_xy = [course_xy + side * reach_px * across_xy for side in sides]
    else:
        places = (0, -1, *rng.integers(len(course_xy), size=2))
        lines_xy = [
            crack.points_xy[at] + np.outer([-1, 1], across_xy[at]) * reach_px for at in places
        ]
    _draw_in_ink(rng, canvas, lines_xy, width_px)


def trace_beside(rng: Generator, canvas: Floats, crack: Mask) -> None:
    """Follow a crack with a pen, as laboratories do. The line copies its course but not its grain.

    It needs only the mask, so real cracks get such lines too.
    """
    width_px = log_uniform(rng, 2, 20)
    offset_px = width_px / 2 + log_uniform(rng, 5, 50)
    away_px = cv2.distanceTransform((~crack).view(np.uint8), cv2.DIST_L2, 5)
    rims = cv2.findContours((away_px < offset_px).view(np.uint8), cv2.RETR_LIST, _EVERY_PIXEL)[0]
    rim_xy = max(rims, key=len)[:, 0]
    # The picture's border cuts the rim into one run for each side of the crack.
    is_inner = ((rim_xy > 0) & (rim_xy < np.array(crack.shape[::-1]) - 1)).all(axis=1)
    runs = np.flatnonzero(np.diff(is_inner, prepend=False, append=False)).reshape(-1, 2)
    if not len(runs):
        return
    lengths = runs[:, 1] - runs[:, 0]
    start, stop = runs[rng.choice(len(runs), p=lengths / lengths.sum())]
    if lengths.max() > 0.7 * len(rim_xy):  # It goes round the crack's tip.
        start += int(rng.integers((stop - start) // 2 + 1))
        stop = min(stop, start + len(rim_xy) // 2)
    steadiness_px = log_uniform(rng, 3, 6 + offset_px / 2)
    line_xy = gaussian_filter1d(rim_xy[start:stop].astype(float), steadiness_px, 0, mode="nearest")
    _draw_in_ink(rng, canvas, [line_xy], width_px)


def draw_across(rng: Generator, canvas: Floats, crack: Mask) -> None:
    """Draw ticks and crosses over a crack, where its width was read or its tip last seen."""
    width_px, lines_xy = log_uniform(rng, 2, 16), []
    for place_xy in rng.choice(np.argwhere(crack)[:, ::-1], rng.integers(1, 4)):
        line = np.linspace(-1, 1, 20) * np.exp(1j * rng.normal(0, 0.15) * np.linspace(-1, 1, 20))
        line *= width_px * log_uniform(rng, 3, 15) * np.exp(1j * rng.uniform(0, np.pi))
        lines_xy.append(np.column_stack([line.real, line.imag]) + place_xy)
    _draw_in_ink(rng, canvas, lines_xy, width_px)


def _draw_in_ink(rng: Generator, canvas: Floats, lines_xy: list[Floats], width_px: float) -> None:
    ink = np.zeros(canvas.shape[:2], np.uint8)
    sixteenths = [(16 * line_xy).astype(np.int32) for line_xy in lines_xy]
    cv2.polylines(ink, sixteenths, False, 255, max(1, round(width_px)), cv2.LINE_AA, shift=4)
    # The surface's grain breaks the stroke's edge, and shows through a dry pen.
    soft: Floats = cv2.GaussianBlur(ink.astype(np.float32) / 255, (0, 0), 0.3 + 0.1 * width_px)
    soft *= 1 + log_uniform(rng, 0.03, 0.35) * clouds(rng, canvas.shape, rng.uniform(2, 12), 2)
    crispness = log_uniform(rng, 1, 2 + width_px / 4)
    opacity = np.clip(crispness * (soft - 0.15 - 0.25 * (crispness > 2.5)), 0, 1)
    dryness = blotches(rng, canvas.shape, rng.uniform(1.5, 5)) - rng.uniform(0, 2)
    opacity *= rng.uniform(0.5, 1) ** 0.7 * (1 - rng.uniform(0, 0.5) * dryness.clip(0, 1.5))
    colour = INKS[rng.choice(len(INKS), p=_INK_SHARES)] + rng.normal(0, 7, 3)
    cover(canvas, colour.clip(0) if rng.random() < 0.85 else rng.uniform(10, 240, 3), opacity)

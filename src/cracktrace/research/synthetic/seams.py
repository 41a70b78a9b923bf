"""Lines that look just like hairline cracks from close by, and differ only in their course.

Each function paints onto a float RGB canvas in place.
"""

import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import resample
from cracktrace.research.synthetic.crack_painting import paint_hairlines
from cracktrace.research.synthetic.crack_shapes import open_crack, roughen
from cracktrace.research.synthetic.noise import log_uniform, wave
from cracktrace.research.synthetic.placement import pick_built_angle, pick_place
from cracktrace.research.synthetic.random_scenes import faintest_contrast
from cracktrace.research.synthetic.strokes import Stroke, footprint


def paint_seams(rng: Generator, canvas: Floats) -> None:
    """The edges of formwork panels: straight and crumbly, often in pairs or at right angles."""
    size_px, width_px = max(canvas.shape[:2]), log_uniform(rng, 0.8, 7)
    lines = [np.array([-1.2, 1.2 if rng.random() < 0.8 else 0]) * size_px + 0j]
    for _ in range(rng.choice(4, p=[0.45, 0.25, 0.2, 0.1])):
        if rng.random() < 0.65:
            lines.append(lines[0] + 1j * rng.choice([-1, 1]) * log_uniform(rng, 8, 250))
        else:
            lines.append(rng.normal(0, 80) + 1j * np.array([-rng.integers(2), 1]) * size_px)
    _paint_lines(rng, canvas, lines, width_px)


def paint_outline(rng: Generator, canvas: Floats) -> None:
    """The rim of a plugged tie hole, of a patch or of a fitting's plate."""
    size_px = log_uniform(rng, 15, 160)
    if rng.random() < 0.4:
        outline = np.exp(1j * np.linspace(0, rng.uniform(4, 6.3), 40))
        outline = outline.real + 1j * rng.uniform(0.7, 1) * outline.imag
    else:
        outline = np.array([0, 1, 1, 0, 0]) * rng.uniform(1, 4) + 1j * np.array([0, 0, 1, 1, 0])
        outline = outline[: rng.integers(3, 6)]
    _paint_lines(rng, canvas, [size_px * outline], log_uniform(rng, 1, 5), ragged_px=0.7)


def _paint_lines(
    rng: Generator, canvas: Floats, lines: list[Floats], width_px: float, ragged_px: float = 1.4
) -> None:
    """``lines`` are corners as complex numbers, which are turned and placed at random."""
    turn, place_xy = np.exp(1j * pick_built_angle(rng)), pick_place(rng, canvas)
    ragged_px, strokes = log_uniform(rng, 0.15, ragged_px), []
    for line in lines:
        line_xy = np.column_stack([(line * turn).real, (line * turn).imag]) + place_xy
        line_xy = roughen(rng, resample(line_xy), ragged_px)
        strokes.append(open_crack(rng, line_xy, width_px, tapers=(True, True)))
    contrast = min(faintest_contrast(canvas, width_px, 1) * log_uniform(rng, 1, 4), 0.85)
    if rng.random() < 0.45:
        _paint_ridges(rng, canvas, strokes, min(contrast, 0.35))
    paint_hairlines(rng, canvas, strokes, contrast=contrast if rng.random() < 0.9 else -contrast)


def _paint_ridges(rng: Generator, canvas: Floats, strokes: list[Stroke], contrast: float) -> None:
    """A fin of grout stands beside the line, which is its shadow."""
    ridge_px, side = log_uniform(rng, 2, 14), rng.choice([-1, 1])
    for stroke in strokes:
        area = footprint(stroke, canvas.shape, margin_px=2.5 * ridge_px)
        swell = np.exp(0.25 * wave(rng, len(stroke.points_xy), 3 * ridge_px))[area.nearest]
        place = side * area.side * area.distance_px / (ridge_px * swell)
        gain = 0.6 * np.exp(-3 * (place - 1) ** 2) - 0.5 * np.exp(-3 * place**2)
        canvas[area.pixels] *= (1 + contrast * gain)[:, None]

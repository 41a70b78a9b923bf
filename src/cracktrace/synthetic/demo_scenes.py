"""The three surfaces that ``cracktrace demo`` inspects."""

import numpy as np

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.synthetic import distractors, surfaces
from cracktrace.synthetic.camera import photograph
from cracktrace.synthetic.crack_shapes import opened, wandering_line
from cracktrace.synthetic.strokes import Stroke, draw

MM_PER_PX = 0.2
_SHAPE = (900, 1500)


def demo_photos() -> dict[str, Rgb]:
    """Return a cracked wall, a cracked road and a sound wall, by name."""
    return {"wall": _cracked_wall(), "road": _cracked_road(), "sound-wall": _sound_wall()}


def _cracked_wall() -> Rgb:
    rng = np.random.default_rng(3)
    canvas = _cast_wall(rng)
    trunk = _crack(rng, canvas, np.array([90.0, 150.0]), 0.42, 1500, 6.0)
    _crack(rng, canvas, trunk.points_xy[620], -0.55, 480, 3.0)
    _crack(rng, canvas, np.array([140.0, 610.0]), 0.3, 430, 2.2)
    _crack(rng, canvas, np.array([1330.0, 90.0]), 1.45, 330, 1.5)
    return photograph(rng, canvas)


def _cracked_road() -> Rgb:
    rng = np.random.default_rng(8)
    canvas = surfaces.asphalt(rng, _SHAPE)
    distractors.road_paint(rng, canvas)
    trunk = _crack(rng, canvas, np.array([60.0, 560.0]), -0.15, 1500, 4.5)
    _crack(rng, canvas, trunk.points_xy[800], 1.1, 380, 3.5)
    return photograph(rng, canvas)


def _sound_wall() -> Rgb:
    rng = np.random.default_rng(5)
    canvas = _cast_wall(rng)
    distractors.writing(rng, canvas)
    return photograph(rng, canvas)


def _cast_wall(rng: np.random.Generator) -> Floats:
    canvas = surfaces.concrete(rng, _SHAPE)
    for paint in (distractors.run_off, distractors.pores, distractors.pores):
        paint(rng, canvas)
    draw(canvas, Stroke.through(np.array([[1130, 0], [1136, 900]]), 3), np.full(3, 105.0))
    return canvas


def _crack(
    rng: np.random.Generator,
    canvas: Floats,
    start_xy: Floats,
    heading_rad: float,
    length_px: float,
    width_px: float,
) -> Stroke:
    line_xy = wandering_line(rng, start_xy, heading_rad, length_px, grain_px=4 + width_px / 2)
    stroke = opened(rng, line_xy, width_px, tapers=(True, True))
    draw(canvas, stroke, np.array([30.0, 27.0, 24.0]))
    return stroke

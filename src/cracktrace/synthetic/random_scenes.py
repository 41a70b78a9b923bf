"""Random cracks on a given surface, for training."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.synthetic.crack_painting import paint_cracks, paint_hairlines, paint_ravelled
from cracktrace.synthetic.crack_shapes import (
    grow_crack_network,
    grow_crack_pattern,
    grow_lone_crack,
    open_crack,
    roughen,
)
from cracktrace.synthetic.noise import log_uniform
from cracktrace.synthetic.stains import stain_along
from cracktrace.synthetic.strokes import Stroke


def add_random_cracks(rng: Generator, canvas: Floats) -> Mask:
    """Paint a crack network that a person could see on this surface."""
    roughness = roughness_of(canvas)
    if rng.random() < 0.2:  # Or shadows and sealant would teach that nothing wide is a crack.
        strokes = grow_crack_network(rng, canvas.shape, log_uniform(rng, 10, 45))
        return paint_cracks(rng, canvas, strokes[:2], darkness=rng.uniform(0.6, 0.97))
    if rng.random() < (0.4 if roughness < 0.04 else 0.12):
        return _add_hairlines(rng, canvas, roughness)
    if roughness > 0.06 and rng.random() < 0.45:
        strokes = grow_crack_network(rng, canvas.shape, log_uniform(rng, 7, 30))
        return paint_ravelled(rng, canvas, strokes[:3])
    width_px = log_uniform(rng, 0.8 + 6 * roughness, 7 if rng.random() < 0.65 else 32)
    strokes = _pick_strokes(rng, canvas.shape, width_px)
    if width_px < 10 and rng.random() < 0.25:
        stain_along(rng, canvas, strokes[:2])
    return paint_cracks(rng, canvas, strokes, darkness=_darkness(rng, roughness, width_px))


def add_brittle_crack(rng: Generator, canvas: Floats, toe_xy: Floats | None = None) -> Mask:
    """Paint the smooth, fine crack of steel or glaze; along a weld's toe, if one is given."""
    width_px = log_uniform(rng, 0.8, 5)
    stroke = grow_lone_crack(
        rng, canvas.shape, width_px, log_uniform(rng, 90, 700), smooth=rng.random() < 0.8
    )
    if toe_xy is not None:
        count, middle = len(stroke.points_xy), len(toe_xy) // 2
        line_xy = roughen(
            rng, toe_xy[max(0, middle - count // 2) : middle + count // 2], rng.uniform(0.3, 1.6)
        )
        stroke = open_crack(rng, line_xy, width_px, tapers=(True, True))
    is_rusty = rng.random() < 0.3
    if is_rusty and rng.random() < 0.6:
        stain_along(rng, canvas, [stroke], rusty=True)
    contrast = log_uniform(rng, min(0.12 + 3 * roughness_of(canvas), 0.6), 0.85)
    if not is_rusty and canvas.mean() < 140 and rng.random() < 0.25:
        contrast *= -1.5
    return paint_hairlines(rng, canvas, [stroke], contrast=contrast, rusty=is_rusty)


def _add_hairlines(rng: Generator, canvas: Floats, roughness: float) -> Mask:
    width_px = log_uniform(rng, 0.7, 3)
    strokes = _pick_strokes(rng, canvas.shape, width_px)
    faintest = (0.09 + 5 * roughness) / max(1, width_px) ** 0.5
    contrast = min(faintest * log_uniform(rng, 1, 3), 0.8)
    if rng.random() < 0.25:
        stain_along(rng, canvas, strokes[:2])
        contrast = min(0.1 + 1.3 * contrast, 0.8)
    elif rng.random() < 0.12:  # Lime or dust has filled it.
        contrast *= -1.4
    return paint_hairlines(rng, canvas, strokes, contrast=contrast)


def _pick_strokes(rng: Generator, shape: tuple[int, ...], width_px: float) -> list[Stroke]:
    kind = rng.random()
    if width_px < 9 and kind < 0.1:
        return grow_crack_pattern(rng, shape, width_px)
    if width_px < 7 and kind < 0.25:
        return [
            grow_lone_crack(rng, shape, width_px, rng.uniform(35, 110) + 4 * width_px, smooth=False)
        ]
    if width_px < 14 and kind > 0.94:
        return [grow_lone_crack(rng, shape, width_px, 2 * max(shape[:2]), smooth=True)]
    return grow_crack_network(rng, shape, width_px)


def add_joint_crack(rng: Generator, canvas: Floats, corners_xy: Floats, joint_px: float) -> Mask:
    """Paint a crack that steps along the mortar joints of a wall."""
    width_px = max(1.5, joint_px * rng.uniform(0.15, 0.9))
    line_xy = roughen(rng, corners_xy, 0.6 + joint_px * rng.uniform(0.08, 0.25))
    stroke = open_crack(rng, line_xy, width_px, tapers=(False, False))
    return paint_cracks(rng, canvas, [stroke], darkness=rng.uniform(0.6, 0.95))


def roughness_of(canvas: Floats) -> float:
    """Return the fine texture's contrast as a share of the surface's brightness."""
    grey = canvas[..., 1]
    return min(0.3, float(np.abs(grey - cv2.blur(grey, (9, 9))).mean() / max(grey.mean(), 1)))


def _darkness(rng: Generator, roughness: float, width_px: float) -> float:
    # A crack lost in the texture would teach the network to guess.
    faintest = 0.1 + 3 * roughness + (0.16 if width_px < 1.5 or width_px > 6 else 0.06)
    return log_uniform(rng, min(faintest, 0.7), 0.97)

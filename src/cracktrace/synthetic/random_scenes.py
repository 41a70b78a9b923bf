"""Random cracks on a given surface, for training."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.synthetic.crack_painting import paint_cracks, paint_ravelled
from cracktrace.synthetic.crack_shapes import crack_network, crack_pattern, opened, roughened
from cracktrace.synthetic.noise import log_uniform


def add_random_cracks(rng: Generator, canvas: Floats) -> Mask:
    """Paint a crack network that a person could see on this surface."""
    roughness = roughness_of(canvas)
    if roughness > 0.06 and rng.random() < 0.45:
        strokes = crack_network(rng, canvas.shape, log_uniform(rng, 7, 30))
        return paint_ravelled(rng, canvas, strokes[:3])
    width_px = log_uniform(rng, 0.8 + 6 * roughness, 7 if rng.random() < 0.65 else 32)
    is_pattern = width_px < 9 and rng.random() < 0.1
    strokes = (crack_pattern if is_pattern else crack_network)(rng, canvas.shape, width_px)
    return paint_cracks(rng, canvas, strokes, darkness=_darkness(rng, roughness, width_px))


def add_joint_crack(rng: Generator, canvas: Floats, corners_xy: Floats, joint_px: float) -> Mask:
    """Paint a crack that steps along the mortar joints of a wall."""
    width_px = max(1.5, joint_px * rng.uniform(0.15, 0.9))
    line_xy = roughened(rng, corners_xy, 0.6 + joint_px * rng.uniform(0.08, 0.25))
    stroke = opened(rng, line_xy, width_px, tapers=(False, False))
    return paint_cracks(rng, canvas, [stroke], darkness=rng.uniform(0.6, 0.95))


def roughness_of(canvas: Floats) -> float:
    """Return the fine texture's contrast as a share of the surface's brightness."""
    grey = canvas[..., 1]
    return min(0.3, float(np.abs(grey - cv2.blur(grey, (9, 9))).mean() / max(grey.mean(), 1)))


def _darkness(rng: Generator, roughness: float, width_px: float) -> float:
    # A crack lost in the texture would teach the network to guess.
    faintest = 0.1 + 3 * roughness + (0.16 if width_px < 1.5 or width_px > 6 else 0.06)
    return log_uniform(rng, min(faintest, 0.7), 0.97)

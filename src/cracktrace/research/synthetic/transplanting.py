"""A real crack made fainter, or moved onto another surface."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.research.synthetic.noise import clouds, log_uniform
from cracktrace.research.synthetic.placement import cover, relight
from cracktrace.research.synthetic.random_scenes import roughness_of

_MIN_DEPTH = 0.08


def transplant(rng: Generator, canvas: Floats, photo: Floats, crack: Mask) -> Mask:
    """Shade the canvas, in place, as the crack and its lips shade their own photo.

    On a dark canvas, the crack is at times bright instead.

    Returns:
        The crack; or nothing, if it is not darker than its surface and so cannot be moved.
    """
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) + 1
    near = cv2.dilate(crack.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32)
    shade = np.log(np.clip(grey / _surface_around(grey, near), 0.03, 1.5))
    if (own_depth := -float(shade[crack].mean())) < _MIN_DEPTH:
        return np.zeros_like(crack)
    # Deep enough for a person to see on this surface, and often only just.
    faintest = 0.06 + 2.8 * roughness_of(canvas)
    depth = max(own_depth * log_uniform(rng, 0.15, 1.1), faintest)
    shade = np.minimum(shade * min(depth / own_depth, 4), 0.3) * cv2.GaussianBlur(near, (0, 0), 1.2)
    if rng.random() < np.interp(canvas.mean(), (60, 150), (0.6, 0.03)):  # It catches the light.
        shade = np.minimum(-shade, np.log(240 / canvas.mean()))
    inside = cv2.GaussianBlur(crack.astype(np.float32), (0, 0), 0.8)
    cover(canvas, cv2.blur(canvas, (11, 11)), inside * rng.uniform(0, 0.9))
    relight(canvas, np.exp(shade))
    return crack


def fade_crack(rng: Generator, canvas: Floats, crack: Mask) -> None:
    """Fill a crack with dust, in place, but leave enough of it for a person to see."""
    grey = cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY) + 1
    near = cv2.dilate(crack.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32)
    surface = _surface_around(grey, near)
    own_depth = max(1 - float((grey / surface)[crack].mean()), 0.01)
    faintest = min(1.0, (0.035 + 2 * roughness_of(canvas)) / own_depth)
    left = log_uniform(rng, faintest, 1) * np.exp(0.35 * clouds(rng, crack.shape, 40, 2))
    filled = cv2.GaussianBlur(near, (0, 0), 1) * (1 - left.clip(0, 1))
    relight(canvas, 1 + filled * (surface / grey - 1).clip(0, 20))


def _surface_around(grey: Floats, near: Floats) -> Floats:
    weights = cv2.blur(1 - near, (61, 61))
    return np.asarray(
        (cv2.blur(grey * (1 - near), (61, 61)) + 0.01 * grey.mean()) / (weights + 0.01)
    )

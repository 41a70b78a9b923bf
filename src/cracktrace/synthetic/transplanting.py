"""A real crack moved onto another surface."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.synthetic.noise import log_uniform
from cracktrace.synthetic.random_scenes import roughness_of


def transplant(rng: Generator, canvas: Floats, photo: Floats, crack: Mask) -> None:
    """Shade the canvas, in place, as the crack and its lips shade their own photo."""
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) + 1
    near = cv2.dilate(crack.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32)
    weights = cv2.blur(1 - near, (61, 61))
    surface = (cv2.blur(grey * (1 - near), (61, 61)) + 0.01 * grey.mean()) / (weights + 0.01)
    shade = np.log(np.clip(grey / surface, 0.03, 1.5))
    own_depth = max(-float(shade[crack].mean()), 0.03)
    # Deep enough for a person to see on this surface, and often only just.
    faintest = 0.12 + 2.8 * roughness_of(canvas)
    depth = max(own_depth * log_uniform(rng, 0.3, 1.1), faintest)
    shade = np.minimum(shade * min(depth / own_depth, 4), 0.3) * cv2.GaussianBlur(near, (0, 0), 1.2)
    inside = cv2.GaussianBlur(crack.astype(np.float32), (0, 0), 0.8)[..., None]
    canvas += (cv2.blur(canvas, (11, 11)) - canvas) * inside * rng.uniform(0, 0.9)
    canvas *= np.exp(shade)[..., None]

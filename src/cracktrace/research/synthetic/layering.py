"""Painting a thing larger than its painter makes it, and knowing what it hides."""

from collections.abc import Callable
from copy import deepcopy
from typing import TypeAlias

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask

Painter: TypeAlias = Callable[[Generator, Floats], None]

_MIN_SEEN_SHARE = 0.45
_PROBE_LEVELS = 16


def paint_enlarged(rng: Generator, canvas: Floats, painter: Painter, factor: int) -> None:
    """Paint as a camera of many megapixels sees a thing: large and soft, on the surface's grain."""
    if factor == 1:
        painter(rng, canvas)
        return
    size = canvas.shape[1::-1]
    before = cv2.resize(canvas, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    after = before.copy()
    painter(rng, after)
    gain = np.clip(after / np.maximum(before, 1), 0, 1)
    canvas *= cv2.resize(gain, size)
    canvas += cv2.resize(after - gain * before, size)


def paint_in_front(rng: Generator, canvas: Floats, painter: Painter, factor: int) -> Mask:
    """Paint a thing over a finished scene, and return where it hides that scene."""
    brighter = canvas + _PROBE_LEVELS
    paint_enlarged(deepcopy(rng), brighter, painter, factor)
    paint_enlarged(rng, canvas, painter, factor)
    return np.asarray(brighter[..., 1] - canvas[..., 1] < _MIN_SEEN_SHARE * _PROBE_LEVELS)

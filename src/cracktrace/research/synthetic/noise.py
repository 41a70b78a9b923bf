"""Smooth random signals, in one and two dimensions."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Draw a size: every doubling between the limits is equally likely."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wave(rng: Generator, count: int, period: float) -> Floats:
    """Return ``count`` samples of about unit spread that turn every ``period`` samples."""
    knots = rng.standard_normal(int(count / period) + 3)
    return np.asarray(
        np.interp(np.arange(count) / period + rng.random(), np.arange(len(knots)), knots)
    )


def blotches(rng: Generator, shape: tuple[int, ...], size_px: float) -> Floats:
    """Return an (H, W) field of about unit spread whose blotches are ``size_px`` across."""
    height, width = shape[:2]
    knots = rng.standard_normal(
        (int(height / size_px) + 2, int(width / size_px) + 2), dtype=np.float32
    )
    return cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)


def clouds(rng: Generator, shape: tuple[int, ...], size_px: float, octaves: int = 4) -> Floats:
    """Return blotches with ever finer and fainter blotches on top."""
    field = blotches(rng, shape, size_px)
    for octave in range(1, octaves):
        field += 0.55**octave * blotches(rng, shape, max(1.0, size_px / 2.2**octave))
    return field

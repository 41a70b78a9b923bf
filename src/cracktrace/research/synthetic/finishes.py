"""Worked surfaces, whose marks are lines but not cracks: tined concrete and machined metal."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform, wave
from cracktrace.research.synthetic.placement import relight


def paint_tining(rng: Generator, canvas: Floats) -> None:
    """Rake or saw a pavement's grooves into the canvas, in place."""
    across_px, along_px = _turned_axes(rng, canvas.shape)
    pitch_px = log_uniform(rng, 5, 42)
    is_raked = rng.random() < 0.6  # A rake wanders in wet concrete, and a saw does not.
    if is_raked:
        across_px += rng.uniform(0, 2) * _streaks(rng, along_px, rng.uniform(30, 120))
        across_px += rng.uniform(0, 0.12) * pitch_px * _streaks(rng, across_px, 2 * pitch_px)
    across_px += rng.uniform(0.05, 0.2 + 0.5 * is_raked) * clouds(rng, canvas.shape, 6, 2)
    width_px = max(1.0, pitch_px * rng.uniform(0.1, 0.3))

    def groove(offset_px: float) -> Floats:
        distance_px = np.abs((across_px + offset_px) % pitch_px - pitch_px / 2)
        return np.asarray(np.clip(width_px / 2 + 0.5 - distance_px, 0, 1))

    wear = 1 + rng.uniform(0, 0.35) * clouds(rng, canvas.shape, rng.uniform(15, 120), 3)
    wear += rng.uniform(0, 0.35) * _streaks(rng, across_px, pitch_px)
    gain = rng.uniform(0, 0.25) * groove(width_px) - rng.uniform(0.12, 0.62) * groove(0)
    relight(canvas, 1 + gain * wear.clip(0, 1.35))


def render_metal(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Ground, turned or milled metal, with a sheen and at times with rust."""
    light = rng.uniform(0.03, 0.22) * clouds(rng, shape, rng.uniform(90, 300), 2)
    for _ in range(rng.integers(1, 3)):
        across_px, _ = _turned_axes(rng, shape)
        if rng.random() < 0.35:
            centre_px = rng.normal(0, 1.5 * max(shape[:2]), 2)
            rows, columns = np.ogrid[: shape[0], : shape[1]]
            across_px = np.hypot(rows - centre_px[0], columns - centre_px[1]).astype(np.float32)
        for size_px in (log_uniform(rng, 1, 3), log_uniform(rng, 3, 20)):
            reach = np.clip(1 + 0.5 * blotches(rng, shape, rng.uniform(20, 120)), 0, 2)
            light += log_uniform(rng, 0.01, 0.2) * _streaks(rng, across_px, size_px) * reach
    light += rng.uniform(0.005, 0.07) * blotches(rng, shape, rng.uniform(1, 2.5))
    canvas = np.exp(light)[..., None] * log_uniform(rng, 42, 200) * rng.uniform(0.94, 1.06, 3)
    if rng.random() < 0.3:
        rust = np.clip(clouds(rng, shape, rng.uniform(15, 80), 5) - rng.uniform(0, 1.2), 0, 1)
        canvas *= 1 - rust[..., None] * np.array([0.15, 0.45, 0.65])
    return np.asarray(canvas, np.float32)


def add_scan_lines(rng: Generator, canvas: Floats) -> None:
    """A line-scan camera's stripes, in place: uneven pixels one way, flicker the other."""
    for axis in (0, 1):
        count = canvas.shape[axis]
        bands = rng.uniform(0, 0.07) * wave(rng, count, log_uniform(rng, 4, 90))
        gain = bands + rng.normal(0, rng.uniform(0, 0.035), count)
        canvas *= np.expand_dims(1 + gain, (1 - axis, 2)).astype(np.float32)


def _turned_axes(rng: Generator, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Return each pixel's place across and along a direction that is mostly about level."""
    angle_rad = rng.integers(2) * np.pi / 2 + rng.normal(0, 0.04 if rng.random() < 0.65 else 1)
    y, x = np.indices(shape[:2], dtype=np.float32)
    cosine, sine = np.float32(np.cos(angle_rad)), np.float32(np.sin(angle_rad))
    return x * cosine + y * sine, y * cosine - x * sine


def _streaks(rng: Generator, place_px: Floats, size_px: float) -> Floats:
    """Return noise of about unit spread that changes with ``place_px`` alone."""
    places = ((place_px - place_px.min()) / size_px).astype(np.float32)
    knots = rng.standard_normal((1, int(places.max()) + 3), dtype=np.float32)
    return cv2.remap(
        knots, places, np.zeros_like(places), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )

"""Smooth, coated surfaces as float RGB canvases: paint on concrete and steel, and glazed tile."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform
from cracktrace.research.synthetic.placement import (
    band_coverage,
    cover,
    distance_across,
    pick_built_angle,
    relight,
)


def paint_over(rng: Generator, canvas: Floats) -> Floats:
    """Return the surface under a coat of paint, through which its texture shows faintly."""
    grey = cv2.GaussianBlur(canvas[..., 1], (0, 0), rng.uniform(0.5, 1.5))
    relief = (grey - grey.mean()) / max(float(grey.std()), 4)
    return np.asarray((1 + log_uniform(rng, 0.008, 0.05) * relief)[..., None] * _pick_colour(rng))


def render_painted_steel(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Glossy paint under a flash, at times with spots of rust."""
    canvas = _add_gloss(rng, np.ones((*shape[:2], 3), np.float32) * _pick_colour(rng))
    if rng.random() < 0.3:
        spots = clouds(rng, shape, log_uniform(rng, 6, 60), 4) - rng.uniform(1, 2.2)
        rust = np.array([115, 62, 35], np.float32) * rng.uniform(0.5, 1.3)
        cover(canvas, rust, np.clip(spots * rng.uniform(1, 5), 0, 1))
    return canvas


def paint_weld(rng: Generator, canvas: Floats) -> Floats:
    """Lay a rippled bead across the canvas, in place, and return the points along one toe."""
    size_px, half_px = max(canvas.shape[:2]), log_uniform(rng, 8, 60)
    angle_rad = pick_built_angle(rng)
    along_xy = np.array([np.cos(angle_rad), np.sin(angle_rad)], np.float32)
    across_xy = along_xy[::-1] * np.array([-1, 1], np.float32)
    toe_xy = (rng.uniform(0.3, 0.7, 2) * canvas.shape[1::-1]).astype(np.float32)
    y, x = np.indices(canvas.shape[:2], dtype=np.float32) - toe_xy[::-1, None, None]
    place = (x * across_xy[0] + y * across_xy[1]) / half_px - 1
    place += rng.uniform(0.02, 0.08) * clouds(rng, canvas.shape, half_px, 2)
    bead = np.maximum(1 - place**2, 0)
    phase = (x * along_xy[0] + y * along_xy[1]) / half_px + place**2
    ripples = np.sin(rng.uniform(5, 16) * phase + 2 * blotches(rng, canvas.shape, half_px))
    height = half_px * (0.4 * bead + rng.uniform(0, 0.04) * ripples * np.sqrt(bead))
    slopes = np.gradient(cv2.GaussianBlur(height, (0, 0), rng.uniform(1, 2.5)))
    light_y, light_x = rng.normal(0, 0.3, 2).tolist()
    lit = slopes[0] * light_y + slopes[1] * light_x
    gain = lit + rng.uniform(0, 4) * np.maximum(lit - 0.15, 0)
    gain += rng.uniform(-0.4, 0.2) * np.clip(place, -1, 1) * 0.5
    relight(canvas, np.clip(1 + gain, 0.3, 2))
    offset_px = rng.choice([0, rng.uniform(0, half_px)])
    return np.asarray(
        toe_xy + offset_px * across_xy + np.arange(-size_px, size_px)[:, None] * along_xy
    )


def render_tiles(rng: Generator, texture: Floats) -> Floats:
    """Glazed tiles, plain or with a faint print of ``texture``, and straight lines of grout."""
    canvas = _add_gloss(rng, paint_over(rng, texture))
    if rng.random() < 0.3:
        marbling = np.abs(clouds(rng, canvas.shape, log_uniform(rng, 60, 250), 4))
        relight(canvas, 1 - rng.uniform(0.03, 0.2) * np.exp(-marbling * rng.uniform(1.5, 5)))
    pitch_px, angle_rad = log_uniform(rng, 60, 600), pick_built_angle(rng)
    grout_px = max(1.2, pitch_px * log_uniform(rng, 0.008, 0.05))
    grout = canvas.mean() * rng.choice([rng.uniform(0.15, 0.75), rng.uniform(0.75, 1.3)])
    grout = grout * (1 + 0.12 * clouds(rng, canvas.shape, 12, 3))[..., None]
    for turn_rad in (0, np.pi / 2 + rng.normal(0, 0.1)):
        across_px = distance_across(rng, canvas, angle_rad + turn_rad)
        across_px = (across_px + pitch_px / 2) % pitch_px - pitch_px / 2
        cover(canvas, grout, band_coverage(across_px, grout_px))
    return canvas


def _pick_colour(rng: Generator) -> Floats:
    tint = rng.normal(0, 0.07 if rng.random() < 0.6 else 0.35, 3)
    return np.asarray(np.minimum(rng.uniform(70, 215) * np.exp(tint - tint.max()), 225), np.float32)


def _add_gloss(rng: Generator, canvas: Floats) -> Floats:
    glare = blotches(rng, canvas.shape, log_uniform(rng, 120, 500))
    orange_peel = blotches(rng, canvas.shape, log_uniform(rng, 2, 9))
    relight(canvas, 1 + rng.uniform(0.02, 0.18) * glare + rng.uniform(0, 0.025) * orange_peel)
    sparkle = np.maximum(glare + 0.4 * orange_peel - 0.8, 0)
    return np.asarray(canvas + (rng.uniform(0, 45) * sparkle)[..., None], np.float32)

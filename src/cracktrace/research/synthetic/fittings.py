"""Parts of a structure that cast dark lines, painted onto a float RGB canvas in place."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform
from cracktrace.research.synthetic.placement import (
    cover,
    distance_across,
    pick_built_angle,
    pick_place,
    relight,
)


def paint_formwork_fin(rng: Generator, canvas: Floats) -> None:
    """The ridge or step between two boards: straight, crumbly, lit on one side, and broken."""
    width_px = log_uniform(rng, 1, 9)
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    if rng.random() < 0.4:
        pitch_px = log_uniform(rng, 50, 300)
        across_px = (across_px + pitch_px / 2) % pitch_px - pitch_px / 2
    across_px += rng.uniform(0.2, 0.7 + width_px / 5) * clouds(
        rng, canvas.shape, log_uniform(rng, 5, 30), 3
    )
    place = across_px / width_px
    relief = rng.uniform(0, 0.9) * np.exp(-((place - 1.3) ** 2)) - np.exp(-2 * place**2)
    height = rng.uniform(0.3, 1) + 0.5 * clouds(rng, canvas.shape, log_uniform(rng, 15, 120), 4)
    if rng.random() < 0.4:  # Grout has leaked, and left a row of pits.
        height *= 1 + 0.7 * blotches(rng, canvas.shape, 2 + 1.5 * width_px)
    relight(canvas, 1 + log_uniform(rng, 0.05, 0.65) * relief * height.clip(0, 1.4))


def paint_beam_shadow(rng: Generator, canvas: Floats) -> None:
    """The deep shade under a beam or in an open joint: a straight band with one chipped edge."""
    width_px = log_uniform(rng, 8, 160)
    across_px = distance_across(rng, canvas, pick_built_angle(rng))
    chips_px = rng.uniform(0.3, 1 + width_px / 14) * clouds(
        rng, canvas.shape, log_uniform(rng, 12, 90), 3
    )
    depth = np.clip((across_px + chips_px) / rng.uniform(1, 3), 0, 1)
    depth *= np.clip((width_px - across_px) / log_uniform(rng, 1, width_px), 0, 1)
    beyond = rng.uniform(-0.2, 0.7) * np.clip(across_px - width_px / 2, 0, 1)
    relight(
        canvas, 1 - np.where(depth > 0, np.maximum(rng.uniform(0.6, 0.97) * depth, beyond), beyond)
    )


def paint_round_hole(rng: Generator, canvas: Floats) -> None:
    """A drain, a tie hole, or the shadow round a bolt: a dark disc, crescent or ring."""
    radius_px = log_uniform(rng, 8, 140)
    y, x = np.indices(canvas.shape[:2], dtype=np.float32)
    centre_xy = pick_place(rng, canvas).astype(np.float32)
    x, y = x - centre_xy[0], (y - centre_xy[1]) * rng.uniform(1, 1.4)
    chips_px = rng.uniform(0, 0.04) * radius_px * clouds(rng, canvas.shape, radius_px / 2, 3)
    hole = np.clip(radius_px - np.hypot(x, y) + chips_px, 0, 1)
    shift_x, shift_y = (radius_px * rng.normal(0, 0.2, 2)).tolist()
    floor_px = radius_px * rng.uniform(0.7, 1) - np.hypot(x - shift_x, y - shift_y)
    lit = rng.uniform(0, 1) ** 0.5 * np.clip(floor_px / log_uniform(rng, 1, radius_px / 3), 0, 1)
    relight(canvas, 1 - rng.uniform(0.5, 0.95) * hole * (1 - lit))


def paint_plate(rng: Generator, canvas: Floats) -> None:
    """A label, a sign or a crack monitor, with its print and its shadow."""
    width_px, height_px = int(log_uniform(rng, 60, 400)), int(log_uniform(rng, 25, 160))
    face = np.full((height_px, width_px, 4), 255, np.uint8)
    face[..., :3] = rng.uniform(90, 230) * rng.uniform(0.92, 1.08, 3)
    ink = (rng.uniform(10, 70) + rng.choice([0, 110]), *rng.uniform(10, 70, 2), 255)
    inset_px, line_px = height_px // 10, 1 + int(rng.integers(1 + height_px // 30))
    cv2.rectangle(face, (inset_px,) * 2, (width_px - inset_px, height_px - inset_px), ink, line_px)
    text = "".join(rng.choice(list(string.ascii_uppercase + string.digits * 3), 12))
    origin = (2 * inset_px, int(0.7 * height_px))
    cv2.putText(
        face, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height_px / 70, (25, 25, 30, 255), line_px
    )
    _lay_on(rng, canvas, face)


def paint_scale(rng: Generator, canvas: Floats) -> None:
    """A rule, a clear crack-width card or a crack monitor's grid: rows of fine, dark lines."""
    width_px, height_px = int(log_uniform(rng, 150, 900)), int(log_uniform(rng, 40, 400))
    is_clear = rng.random() < 0.45
    face = np.empty((height_px, width_px, 4), np.uint8)
    face[..., :3] = rng.uniform(110, 235) * np.array([1, 1, rng.choice([1, 1, 0.35])])
    face[..., 3] = rng.uniform(15, 110) if is_clear else 255
    ink = (*rng.uniform(10, 50, 3), 255)
    pitch_px, is_grid = int(log_uniform(rng, 6, 45)), rng.random() < 0.25
    for number, x in enumerate(range(pitch_px, width_px, pitch_px)):
        long_px = height_px if is_grid else int(height_px * (0.18 + 0.14 * (number % 5 == 0)))
        line_px = 1 + (number if is_clear else 4) * pitch_px // 70 % (pitch_px // 2)
        for y, sign in ((0, 1), (height_px, -1)):
            cv2.line(face, (x, y), (x, y + sign * long_px), ink, line_px, cv2.LINE_AA)
        if number % 5 == 0:
            cv2.putText(face, str(number), (x, height_px // 2), 0, pitch_px / 25, ink, 1)
    for y in range(0, height_px, pitch_px) if is_grid else ():
        cv2.line(face, (0, y), (width_px, y), ink)
    edge = (*np.full(3, rng.uniform(20, 250)), rng.uniform(80, 255))
    cv2.rectangle(face, (0, 0), (width_px - 1, height_px - 1), edge, int(rng.integers(1, 6)))
    _lay_on(rng, canvas, face)


def _lay_on(rng: Generator, canvas: Floats, face: Rgb) -> None:
    """Place an RGBA picture at random, with its shadow."""
    middle_xy = (face.shape[1] / 2, face.shape[0] / 2)
    turn: Floats = cv2.getRotationMatrix2D(middle_xy, np.degrees(pick_built_angle(rng)), 1)
    turn[:, 2] += pick_place(rng, canvas) - middle_xy
    placed = cv2.warpAffine(face, turn, (canvas.shape[1], canvas.shape[0])).astype(np.float32)
    opacity = placed[..., 3] / 255
    cast = cv2.warpAffine(opacity, np.c_[np.eye(2), rng.normal(0, 4, 2)], opacity.shape[::-1])
    cast *= np.clip(1 + 0.2 * blotches(rng, canvas.shape, 30), 0, 1)
    relight(canvas, 1 - rng.uniform(0.2, 0.9) * cv2.blur(cast, (3, 3)))
    cover(canvas, placed[..., :3], opacity)


def paint_silhouette(rng: Generator, canvas: Floats) -> None:
    """A recess, a tree's shadow or part of a vehicle: a dark shape that enters from the side."""
    side = int(rng.integers(4))
    shape = np.rot90(canvas, side).shape[:2]
    y, x = np.indices(shape, dtype=np.float32)
    x -= rng.uniform(0, shape[1])
    inside_px = np.asarray(log_uniform(rng, 6, 90) - y + rng.normal(0, 0.25) * x)
    inside_px -= log_uniform(rng, 0.0002, 0.01) * x**2
    inside_px += log_uniform(rng, 0.5, 14) * clouds(rng, shape, log_uniform(rng, 15, 90), 4)
    depth = np.clip(inside_px / log_uniform(rng, 1, 5), 0, 1)
    depth *= np.clip(1 + rng.uniform(0, 0.2) * clouds(rng, shape, 25, 3), 0, 1)
    relight(canvas, np.rot90(1 - rng.uniform(0.5, 0.97) * depth, -side))

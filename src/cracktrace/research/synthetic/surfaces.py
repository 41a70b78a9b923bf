"""Crack-free surfaces, as float RGB canvases on the 0-255 scale."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform
from cracktrace.research.synthetic.placement import relight

_WARMTH = np.array([1, 0.2, -1], np.float32)


def concrete(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Cast concrete or plaster: mottled, with a fine grain."""
    light = rng.uniform(0.02, 0.06) * clouds(rng, shape, rng.uniform(60, 250), octaves=6)
    light += rng.uniform(0.01, 0.045) * blotches(rng, shape, rng.uniform(1.2, 3))
    relief = clouds(rng, shape, rng.uniform(4, 14), octaves=2)
    light += rng.uniform(0, 0.06) * np.gradient(relief, axis=0)
    colour = rng.uniform(135, 200) * (1 + rng.uniform(-0.02, 0.07) * _WARMTH)
    return np.asarray((1 + light)[..., None] * colour, np.float32)


def asphalt(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Pale stones in dark binder, with shadowed gaps between them."""
    stone_px = log_uniform(rng, 2.5, 12)
    binder = 1 + 0.07 * clouds(rng, shape, 90) + 0.12 * blotches(rng, shape, 1.5)
    height: Floats = np.zeros(shape[:2], np.float32)
    for size_px in (stone_px / 2, stone_px):
        stones = np.clip(4 * (clouds(rng, shape, size_px, 2) - rng.uniform(0.3, 1)), 0, 1)
        shade = 1.35 + rng.uniform(0.1, 0.4) * blotches(rng, shape, size_px * 1.5)
        binder += (shade - binder) * stones
        height = np.maximum(height, stones)
    height = cv2.GaussianBlur(height, (0, 0), 0.4 + stone_px / 8)
    binder *= 1 + rng.uniform(0, 0.25) * stone_px * np.gradient(height, axis=1)
    voids = np.clip(2 * (blotches(rng, shape, stone_px * 0.8) - 1), 0, 1) * (1 - height)
    binder *= 1 - rng.uniform(0.2, 0.8) * voids
    colour = rng.uniform(65, 140) * (1 + rng.uniform(-0.05, 0.06) * _WARMTH)
    return np.asarray(np.maximum(binder, 0.1)[..., None] * colour, np.float32)


def aggregate(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Worn asphalt or washed concrete from close by: bare stones, with deep shade between them."""
    stone_px, pale = log_uniform(rng, 4, 16), rng.uniform(110, 180)
    count = min(int(rng.uniform(0.3, 0.8) * shape[0] * shape[1] / stone_px**2), 2500)
    stones = np.full((*shape[:2], 3), pale * rng.uniform(0.3, 0.75), np.uint8)
    corners = np.exp(2j * np.pi * (np.arange(6) + rng.uniform(-0.4, 0.4, (count, 6))) / 6)
    corners = corners.real + 1j * corners.imag * rng.uniform(0.4, 1, (count, 1))
    corners *= stone_px * np.exp(rng.normal(0, 0.4, (count, 1)) + 7j * rng.random((count, 1)))
    outlines_xy = np.dstack([corners.real, corners.imag])
    outlines_xy += rng.random((count, 1, 2)) * shape[1::-1]
    colours = pale * np.exp(rng.normal(0, rng.uniform(0.08, 0.28), (count, 1)))
    colours = colours * (1 + rng.normal(rng.normal(0, 0.03), 0.04, (count, 1)) * _WARMTH)
    cast_xy, shadow = rng.normal(0, 0.2 * stone_px, 2), [pale * rng.uniform(0.1, 0.6)] * 3
    for outline_xy, colour in zip(outlines_xy, colours.tolist(), strict=True):
        cv2.fillConvexPoly(stones, (outline_xy + cast_xy).astype(np.int32), shadow)
        cv2.fillConvexPoly(stones, outline_xy.astype(np.int32), colour)
    canvas: Floats = cv2.GaussianBlur(stones.astype(np.float32), (0, 0), 0.5 + stone_px / 20)
    relight(canvas, np.exp(rng.uniform(0.05, 0.16) * clouds(rng, shape, stone_px, 3)))
    return canvas


def brickwork(rng: Generator, brick: Floats, mortar: Floats) -> tuple[Floats, Floats, float]:
    """Lay a wall from two textures of one size.

    Returns:
        The wall, the corners of a path that follows its joints, and the joints' width.
    """
    shape = brick.shape[:2]
    course_px = log_uniform(rng, 22, 200)
    brick_px, joint_px = course_px * rng.uniform(2, 3.4), course_px * rng.uniform(0.1, 0.24)
    origin_xy = rng.uniform(0.3, 0.7, 2) * shape[::-1]
    y, x = np.indices(shape, dtype=np.float32) - origin_xy[::-1, None, None].astype(np.float32)
    row = np.floor(y / course_px)
    column = np.floor(x / brick_px + row / 2)
    inset_px = np.minimum(
        course_px * (0.5 - np.abs(y / course_px - row - 0.5)),
        brick_px * (0.5 - np.abs(x / brick_px + row / 2 - column - 0.5)),
    )
    inset_px += joint_px * rng.uniform(0.02, 0.13) * clouds(rng, shape, 9, 2) - joint_px / 2
    is_brick = np.clip(inset_px + 0.5, 0, 1)

    firing = np.exp(rng.uniform(0.05, 0.22) * rng.standard_normal((16, 16)))
    clay = rng.uniform(85, 175) * (1 + rng.uniform(0, 0.38) * np.array([1, -0.35, -0.9]))
    faces = brick / brick.mean() * clay
    faces *= firing[row.astype(int) % 16, column.astype(int) % 16, None]
    joints = mortar / mortar.mean() * rng.uniform(80, 205)
    wall = joints + (faces - joints) * is_brick[..., None]
    # Recessed mortar lies in the shade of the brick above it.
    shade = np.clip(np.roll(is_brick, max(1, int(joint_px / 3)), axis=0) - is_brick, 0, 1)
    wall *= 1 - rng.uniform(0, 0.4) * cv2.blur(shade, (3, 3))[..., None]
    joint_path_xy = origin_xy + _steps_along_joints(rng) * (brick_px, course_px)
    return wall.astype(np.float32), joint_path_xy, joint_px


def _steps_along_joints(rng: Generator) -> Floats:
    """Return a staircase through the origin, in units of one brick and one course."""
    courses, lean, straying = 12, rng.choice([-1, 1]), rng.uniform(0, 0.5)
    corners = [(0.0, 0.0)]
    for row in range(2 * courses):
        run = rng.choice([0.5, 1.5, 4.5], p=[0.8, 0.12, 0.08])
        x = corners[-1][0] + run * (-lean if rng.random() < straying else lean)
        corners += [(corners[-1][0], row + 1.0), (x, row + 1.0)]
    return np.asarray(np.array(corners) - corners[2 * courses])

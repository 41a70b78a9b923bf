"""Damp, rust, lime, flaked paint and sealant, painted onto a float RGB canvas in place."""

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.research.synthetic.crack_shapes import grow_crack_network, grow_lone_crack
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform
from cracktrace.research.synthetic.placement import cover, relight
from cracktrace.research.synthetic.strokes import Stroke

# The share of red, green and blue light that each takes away. Lime adds light.
_DAMP = np.array([0.5, 0.5, 0.53], np.float32)
_RUST = np.array([0.15, 0.48, 0.72], np.float32)
_MOULD = np.array([0.72, 0.7, 0.76], np.float32)
_LIME = np.array([-0.4, -0.4, -0.38], np.float32)


def stain_along(
    rng: Generator, canvas: Floats, strokes: list[Stroke], *, rusty: bool = False
) -> None:
    """Paint the uneven halo that water leaves along a crack. It is not part of the crack."""
    reach_px = log_uniform(rng, 4, 90) + float(strokes[0].width_px.mean())
    halo = spread_along(strokes, canvas.shape, reach_px)
    halo *= 1 + 0.55 * clouds(rng, canvas.shape, 2.5 * reach_px, 5)
    halo = np.clip((halo - 0.3) * log_uniform(rng, 1, 8), 0, 1)
    _stain(rng, canvas, halo, _RUST if rusty else _pick_stain(rng))


def soak_crack(rng: Generator, canvas: Floats, crack: Mask) -> None:
    """Paint a deep, wet patch over a stretch of a crack, which still shows through it."""
    reach_px = log_uniform(rng, 5, 60)
    away_px = cv2.distanceTransform((~crack).view(np.uint8), cv2.DIST_L2, 5)
    row, column = rng.choice(np.argwhere(crack))
    rows, columns = np.ogrid[: crack.shape[0], : crack.shape[1]]
    along = np.hypot(rows - row, columns - column) / (reach_px * log_uniform(rng, 2, 25))
    wet = 1 - away_px / reach_px - along**4 + 0.25 * clouds(rng, crack.shape, 2 * reach_px, 3)
    wet = np.clip(wet * log_uniform(rng, 1.5, 12), 0, 1).astype(np.float32)
    left = rng.uniform(0.22, 0.7) * np.exp(rng.uniform(-0.05, 0.4) * np.array([1, 0, -1.3]))
    canvas *= 1 - wet[..., None] * (1 - left).astype(np.float32)


def paint_streak(rng: Generator, canvas: Floats) -> None:
    """A run of water, rust or paint: as long as a crack, but soft and with no opening."""
    width_px = log_uniform(rng, 7, 45)
    line = grow_lone_crack(rng, canvas.shape, width_px, log_uniform(rng, 80, 600), smooth=True)
    wet = spread_along([line], canvas.shape, width_px)
    wet *= 1 + 0.3 * clouds(rng, canvas.shape, 2 * width_px, 4)
    wet = np.clip((wet - 0.35) * rng.uniform(1, 3), 0, 1)
    _stain(rng, canvas, wet, _pick_stain(rng) * rng.uniform(1, 1.35))


def paint_patches(rng: Generator, canvas: Floats) -> None:
    """Flaked paint, a repair or a spall: ragged areas of another shade, with a step at the edge."""
    field = clouds(rng, canvas.shape, log_uniform(rng, 25, 200), 5) - rng.uniform(0.2, 1.4)
    inside = np.clip(field * log_uniform(rng, 5, 60), 0, 1)
    shade = rng.choice([-1, 1]) * rng.uniform(0.12, 0.45) * rng.uniform(0.7, 1.3, 3)
    step = np.roll(inside, rng.integers(-2, 3, 2), axis=(0, 1)) - inside
    canvas *= 1 + inside[..., None] * shade.astype(np.float32)
    relight(canvas, 1 + rng.uniform(0, 0.25) * step)


def paint_grime(rng: Generator, canvas: Floats) -> None:
    """Mould, moss or lime in ragged blots, often drawn out the way that water runs."""
    height, width = canvas.shape[:2]
    drawn_out = (max(8, int(height / log_uniform(rng, 1, 6))), width)
    field: Floats = cv2.resize(
        clouds(rng, drawn_out, log_uniform(rng, 15, 120), 5), (width, height)
    )
    field += rng.uniform(0.05, 0.5) * clouds(rng, canvas.shape, rng.uniform(3, 12), 2)
    amount = np.clip((field - rng.uniform(0.2, 1.6)) * log_uniform(rng, 0.7, 6), 0, 1)
    _stain(rng, canvas, amount, _pick_stain(rng))


def paint_sealant(rng: Generator, canvas: Floats) -> Mask:
    """Pour bitumen over old cracks, level with the road, and return where it lies."""
    width_px, size_px = log_uniform(rng, 8, 80), max(canvas.shape[:2])
    lines = [grow_lone_crack(rng, canvas.shape, width_px, 3 * size_px, smooth=rng.random() < 0.6)]
    if rng.random() < 0.3:
        lines = grow_crack_network(rng, canvas.shape, width_px)[:3]
    band = spread_along(lines, canvas.shape, width_px)
    band += rng.uniform(0.01, 0.09) * clouds(rng, canvas.shape, 1.5 * width_px, 3)
    sheen = 1 + rng.uniform(0.02, 0.15) * clouds(rng, canvas.shape, 30, 3)
    worn = rng.uniform(0.1, 0.6)
    bitumen = ((1 - worn) * canvas.mean() + worn * canvas) * rng.uniform(0.3, 0.78)
    relight(bitumen, sheen)
    opacity = np.clip((band - 0.5) * width_px, 0, 1)
    cover(canvas, bitumen, opacity)
    return np.asarray(opacity > 0.5)


def spread_along(strokes: list[Stroke], shape: tuple[int, ...], reach_px: float) -> Floats:
    """Return a field that is 1 on the strokes' centre lines and falls to 0 at ``reach_px``."""
    away = np.ones(shape[:2], np.uint8)
    cv2.polylines(away, [np.rint(one.points_xy).astype(np.int32) for one in strokes], False, 0)
    distance_px = cv2.distanceTransform(away, cv2.DIST_L2, 5)
    return np.asarray(1 - np.minimum(distance_px, reach_px) / reach_px, np.float32)


def _pick_stain(rng: Generator) -> Floats:
    return (_DAMP, _DAMP, _MOULD, _RUST, _LIME)[rng.integers(5)]


def _stain(rng: Generator, canvas: Floats, amount: Floats, loss: Floats) -> None:
    grain = 1 + rng.uniform(0, 0.2) * blotches(rng, canvas.shape, rng.uniform(2, 6))
    canvas *= 1 - (rng.uniform(0.3, 1) * amount * grain.clip(0, 1.3))[..., None] * loss

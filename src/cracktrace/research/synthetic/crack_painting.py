"""How a rendered crack looks: a dark opening, debris, a lit lip and a stain around it."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.polylines import tangents
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform, wave
from cracktrace.research.synthetic.placement import cover, relight
from cracktrace.research.synthetic.strokes import Footprint, Stroke, blend, footprint

# A label thinner than this falls apart into separate pixels on a slant.
MIN_LABEL_HALF_WIDTH_PX = 1.0


def paint_cracks(rng: Generator, canvas: Floats, strokes: list[Stroke], *, darkness: float) -> Mask:
    """Paint weathered cracks onto a float RGB canvas and return their mask.

    ``darkness`` is the share of the surface's light that the opening swallows, 0 to 1.
    """
    shape = canvas.shape[:2]
    width_px = float(np.median(strokes[0].width_px))
    surface = cv2.blur(canvas, (15, 15))
    floor = _floor(rng, canvas, surface, darkness, width_px)
    raggedness = rng.uniform(0, 0.3) * clouds(rng, shape, 3 + width_px * 0.6, octaves=2)
    crumbs = np.clip(0.7 + 0.6 * blotches(rng, shape, rng.uniform(2, 9)), 0, 1.5)
    stain = rng.uniform(0.05, 0.35) * (rng.random() < 0.35)
    stain_px = rng.uniform(2, 9) + 0.3 * width_px
    lip = rng.uniform(0.1, 0.55) * (rng.random() < 0.4)
    lip_px = rng.uniform(0.8, 2) + width_px * rng.uniform(0, 0.25)
    lit_side, fading = rng.choice([-1, 1]), rng.uniform(0, 0.4)
    wall = rng.uniform(0.2, 0.7) * (rng.random() < 0.4 and width_px > 4)

    areas = []
    for stroke in strokes:
        area = footprint(stroke, shape, margin_px=2 * max(stain_px * (stain > 0), lip_px))
        bank = np.clip(1 + raggedness[area.pixels], 0.4, 1.7)
        area = replace(area, half_width_px=area.half_width_px * bank)
        outside_px = np.maximum(area.distance_px - area.half_width_px, 0)
        gain = lip * np.exp(-((outside_px / lip_px) ** 2)) * (area.side == lit_side)
        gain -= stain * np.exp(-((outside_px / stain_px) ** 2))
        canvas[area.pixels] *= (1 + gain * crumbs[area.pixels])[:, None]
        areas.append(area)

    # Openings go on last, so that no branch's lip covers its parent.
    mask = np.zeros(shape, bool)
    for stroke, area in zip(strokes, areas, strict=True):
        fade = np.clip(fading * wave(rng, len(stroke.points_xy), rng.uniform(5, 25)), 0, 0.85)
        on_wall = np.clip(area.side * lit_side * area.distance_px / area.half_width_px, 0, 1)
        opacity = area.coverage * (1 - fade[area.nearest]) * (1 - wall * on_wall)
        blend(canvas, area.pixels, floor[area.pixels], opacity)
        mask[area.pixels] |= _is_labelled(area)
    return mask


def paint_hairlines(
    rng: Generator, canvas: Floats, strokes: list[Stroke], *, contrast: float, rusty: bool = False
) -> Mask:
    """Paint fine cracks that fade in and out, and return their mask, which runs through the gaps.

    ``contrast`` is the share of light that a typical pixel on the line loses; below 0 it gains.
    """
    mask = np.zeros(canvas.shape[:2], bool)
    tint = np.array([0.55, 1, 1.35] if rusty else [1, 1, 1], np.float32)
    fading, beading = rng.uniform(0.1, 0.55), rng.uniform(0.05, 0.5)
    lip = rng.uniform(0.2, 0.8) if rng.random() < 0.25 else 0
    # Dirt gathers along a crack in paint, and lime bleaches its banks.
    halo, halo_px = rng.uniform(-0.35, 0.45) * (rng.random() < 0.35), log_uniform(rng, 2, 10)
    for stroke in strokes:
        count = len(stroke.points_xy)
        area = footprint(stroke, canvas.shape, margin_px=2 * halo_px if halo else 1)
        strength = 1 + fading * wave(rng, count, log_uniform(rng, 10, 80))
        strength *= 1 + beading * wave(rng, count, rng.uniform(2, 6))
        outside_px = area.distance_px - area.half_width_px
        profile = area.coverage / min(1.0, float(np.median(stroke.width_px)))
        profile -= lip * np.exp(-((outside_px - 1) ** 2)) * (area.side > 0)
        profile += halo * np.exp(-((area.distance_px / halo_px) ** 2))
        loss = contrast * strength.clip(0.05, 2)[area.nearest] * profile
        canvas[area.pixels] *= np.maximum(1 - loss[:, None] * tint, 0.05)
        mask[area.pixels] |= _is_labelled(area)
    return mask


def paint_split(rng: Generator, canvas: Floats, line_xy: Floats, width_px: float) -> Mask:
    """Paint the gap between two banks that have moved apart, and so match each other."""
    shape, (along_x, along_y) = canvas.shape[:2], line_xy[-1] - line_xy[0]
    angle_rad = np.arctan2(along_x, -along_y) + rng.normal(0, 0.3)
    parting = np.clip(1 + rng.uniform(0, 0.2) * wave(rng, len(line_xy), 250), 0.5, 1.5)
    shift_xy = np.outer(parting * width_px / 2, [np.cos(angle_rad), np.sin(angle_rad)])

    def fill(share: float) -> Floats:
        """Return the gap from one bank to this share of the way across."""
        banks_xy = np.stack([line_xy - shift_xy, line_xy + (2 * share - 1) * shift_xy], axis=1)
        gap = np.zeros(shape, np.uint8)
        for corners_xy in np.hstack([banks_xy[:-1], banks_xy[1:, ::-1]]).round().astype(np.int32):
            cv2.fillConvexPoly(gap, corners_xy, 1)
        return cv2.GaussianBlur(gap.astype(np.float32), (0, 0), 0.6 + width_px / 80)

    gap, darkness = fill(1), rng.uniform(0.55, 0.97)
    inside = _floor(rng, canvas, cv2.blur(canvas, (15, 15)), darkness, width_px)
    if rng.random() < 0.5:  # Light falls on one wall.
        cover(inside, canvas * rng.uniform(0.3, 0.75), fill(rng.uniform(0.15, 0.55)))
    chipped = cv2.GaussianBlur(gap, (0, 0), 1 + width_px / 8) * clouds(rng, shape, 4 + width_px, 3)
    relight(canvas, np.clip(1 + rng.uniform(0, 0.5) * chipped, 0.3, 1.5))
    cover(canvas, inside, gap)
    return np.asarray(gap > 0.5)


def paint_fretting(rng: Generator, canvas: Floats, crack: Stroke) -> None:
    """Paint the bristles of dust that gather across a working crack in steel."""
    bristles = np.zeros(canvas.shape[:2], np.uint8)
    count, across_xy = len(crack.points_xy), tangents(crack.points_xy, 20)[:, ::-1] * (-1, 1)
    reach_px = log_uniform(rng, 3, 22) * np.clip(0.6 + 0.6 * wave(rng, count, 120), 0, 1.5)
    for at in rng.integers(count, size=int(count / rng.uniform(2, 8))):
        ends_xy = (
            crack.points_xy[at] + np.outer(rng.random(2) * (-1, 1), across_xy[at]) * reach_px[at]
        )
        cv2.polylines(
            bristles, [ends_xy.round().astype(np.int32)], False, int(rng.integers(90, 255))
        )
    strokes = cv2.dilate(bristles, np.ones((int(rng.integers(1, 4)),) * 2, np.uint8))
    relight(canvas, 1 - rng.uniform(0.3, 0.8) / 255 * strokes.astype(np.float32))


def paint_ravelled(rng: Generator, canvas: Floats, strokes: list[Stroke]) -> Mask:
    """Paint old cracks in asphalt: bands where the binder has gone and the stones remain."""
    shape = canvas.shape[:2]
    grey = cv2.GaussianBlur(canvas[..., 1], (0, 0), 1)
    relief = grey - cv2.blur(grey, (21 + int(strokes[0].width_px.mean()),) * 2)
    is_gap = np.clip(0.5 + (rng.uniform(0.1, 0.9) - relief / max(relief.std(), 1)), 0, 1)
    loss = rng.uniform(0.05, 0.25) + rng.uniform(0.35, 0.65) * is_gap
    loss *= np.clip(1 + rng.uniform(0, 0.3) * clouds(rng, shape, 25, 2), 0.3, 1.15)
    raggedness = 1 + 0.3 * clouds(rng, shape, float(strokes[0].width_px.mean()), 2).clip(-2, 2)
    band: Floats = np.zeros(shape, np.float32)
    for stroke in strokes:
        area = footprint(stroke, shape, margin_px=0.4 * stroke.width_px.max())
        inside = 2 - 1.5 * area.distance_px / (area.half_width_px * raggedness[area.pixels])
        band[area.pixels] = np.maximum(band[area.pixels], inside.clip(0, 1))
    tint = 1 + rng.uniform(-0.05, 0.15) * np.array([-1, 0, 1], np.float32)
    canvas *= np.maximum(1 - (band * loss)[..., None] * tint, 0.04)
    return np.asarray(band > 0.5)


def _is_labelled(area: Footprint) -> Mask:
    return area.distance_px <= np.maximum(area.half_width_px + 0.25, MIN_LABEL_HALF_WIDTH_PX)


def _floor(
    rng: Generator, canvas: Floats, surface: Floats, darkness: float, width_px: float
) -> Floats:
    """Return what is seen inside an opening, for every pixel."""
    shape = canvas.shape[:2]
    light = (1 - darkness) * np.exp(rng.uniform(0, 0.35) * clouds(rng, shape, 3 + width_px, 3))
    if width_px > 3 and rng.random() < 0.5:
        stones = blotches(rng, shape, rng.uniform(2, 3 + width_px / 3)) - rng.uniform(0.2, 1.2)
        light += (rng.uniform(0.6, 1.1) - light) * np.clip(2.5 * stones, 0, 1)
    # Soil and rust are brown; a clean opening takes the blue of the sky.
    tint = 1 + rng.uniform(-0.08, 0.22) * np.array([1, 0, -1], np.float32)
    texture_share = rng.random()
    base = texture_share * canvas + (1 - texture_share) * surface
    return np.asarray(base * np.minimum(light, 1.1)[..., None] * tint)

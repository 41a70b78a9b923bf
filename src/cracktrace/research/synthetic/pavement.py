"""A road's distress as a vehicle's camera sees it: at a slant, and from afar."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Mask
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.noise import blotches, clouds, log_uniform, wave
from cracktrace.research.synthetic.placement import cover, relight
from cracktrace.research.synthetic.strokes import Stroke, footprint

_SOIL = np.array([1.15, 1, 0.82])


def paint_pothole(rng: Generator, canvas: Floats, centre_xy: Floats) -> Mask:
    """A ragged hole that shows the base course or water, with its near wall's shadow."""
    radius_px = log_uniform(rng, 9, 80)
    x, y = _lay_plane(rng, canvas, centre_xy)
    ragged = rng.uniform(0.04, 0.16) * clouds(rng, canvas.shape, radius_px * 0.6, 4)
    inside = np.clip((1 + ragged - np.hypot(x, y) / radius_px) * radius_px / 1.5, 0, 1)
    floor = (surfaces.aggregate if rng.random() < 0.6 else surfaces.asphalt)(rng, canvas.shape)
    floor = floor.mean() + (floor - floor.mean()) * rng.uniform(0.15, 1)
    floor *= log_uniform(rng, 0.3, 1.4) * canvas.mean() / floor.mean() * _SOIL ** rng.random()
    cast_xy = np.array([[1, 0, 0], [0, 1, 0]], float)
    cast_xy[:, 2] = rng.normal(0, 0.12 * radius_px + 1, 2)
    lit = cv2.warpAffine(inside.astype(np.float32), cast_xy, inside.shape[::-1])
    lit = cv2.GaussianBlur(lit, (0, 0), 0.5 + rng.uniform(0, 0.08) * radius_px)
    relight(floor, 1 - rng.uniform(0.4, 0.85) * (1 - lit))
    cover(canvas, floor, inside)
    return np.asarray(inside > 0.5)


def paint_patch(rng: Generator, canvas: Floats, centre_xy: Floats) -> Mask:
    """Other asphalt, in a sawn rectangle or spread by hand. Its seam may be sealed or open."""
    x, y = _lay_plane(rng, canvas, centre_xy)
    half_px = log_uniform(rng, 30, 170)
    x, y = x * (1 + rng.normal(0, 8e-4) * y), y * log_uniform(rng, 0.6, 1.6)  # Perspective.
    is_sawn = rng.random() < 0.75
    inset_px = half_px - (np.maximum(abs(x), abs(y)) if is_sawn else (x**4 + y**4) ** 0.25)
    inset_px += (1 if is_sawn else 0.07 * half_px) * rng.random() * clouds(rng, canvas.shape, 40)
    other = surfaces.asphalt(rng, canvas.shape)
    tone = rng.uniform(0.5, 0.85) if rng.random() < 0.8 else rng.uniform(1.12, 1.4)
    grain = (other / other.mean() - 1) * min(1, rng.uniform(0.3, 1.2) * canvas.std() / other.std())
    cover(canvas, canvas.mean(axis=(0, 1)) * tone * (1 + grain), inset_px.clip(0, 1))
    if rng.random() < 0.5:
        seam = np.clip(log_uniform(rng, 1, 4) - abs(inset_px), 0, 1)
        relight(canvas, 1 - rng.uniform(0.15, 0.6) * seam)
    return np.asarray(inset_px > 0)


def paint_alligator(rng: Generator, canvas: Floats, centre_xy: Floats) -> tuple[Mask, Mask]:
    """Crack a stretch of wheel path along the borders of Voronoi cells.

    Returns:
        The area, and the cracks in it.
    """
    x, y = _lay_plane(rng, canvas, centre_xy)
    cell_px = log_uniform(rng, 18, 90)
    half_px = cell_px * rng.uniform(1.6, 4, 2) * (1, 1.5)
    area = (x / half_px[0]) ** 4 + (y / half_px[1]) ** 4 < 1
    sites_xy = rng.uniform(-1.3, 1.3, (int(6.8 * half_px.prod() / cell_px**2), 2)) * half_px
    wander = rng.uniform(0.02, 0.07) * cell_px
    places = [(own + wander * clouds(rng, canvas.shape, cell_px / 2))[area] for own in (x, y)]
    off_border_px = np.full(area.shape, np.inf)
    off_border_px[area] = np.diff(KDTree(sites_xy).query(np.transpose(places), 2)[0])[:, 0]
    width_px = log_uniform(rng, 1.2, 2 + cell_px / 20) * (1 + 0.35 * blotches(rng, area.shape, 40))
    opening = np.clip((width_px - off_border_px) / 1.5 + 0.5, 0, 1)
    relight(canvas, 1 - rng.uniform(0.3, 0.8) * opening)
    return area, np.asarray(opening > 0.5)


def paint_long_crack(rng: Generator, canvas: Floats, centre_xy: Floats) -> Mask:
    """A crack across the lane is foreshortened until it looks almost ruled."""
    count = int(max(canvas.shape) * rng.uniform(0.6, 2))
    # Its width varies, unlike that of a joint or of sealant.
    width_px = log_uniform(rng, 1.3, 8) * np.exp(rng.uniform(0.05, 0.35) * wave(rng, count, 12))
    aside_px = log_uniform(rng, 0.4, 5) * wave(rng, count, log_uniform(rng, 8, 60))
    aside_px += log_uniform(rng, 0.5, 12) * wave(rng, count, 200)
    places = (np.arange(count) - count / 2 + 1j * aside_px) * np.exp(7j * rng.random())
    stroke = Stroke(np.c_[places.real, places.imag] + centre_xy, width_px)
    area, opening = footprint(stroke, canvas.shape), np.zeros(canvas.shape[:2], np.float32)
    opening[area.pixels] = area.coverage
    depth = rng.uniform(0.3, 0.85) * (1 + rng.uniform(0, 0.25) * blotches(rng, canvas.shape, 15))
    relight(canvas, 1 - opening * depth.clip(0.1, 0.9))
    return np.asarray(opening > 0.4)


def _lay_plane(rng: Generator, canvas: Floats, centre_xy: Floats) -> tuple[Floats, Floats]:
    """Return each pixel's place on a road that is seen at a slant, from this centre."""
    rows, columns = np.indices(canvas.shape[:2], np.float32)
    places = (columns - centre_xy[0] + 1j * (rows - centre_xy[1])) * np.exp(7j * rng.random())
    return places.real, places.imag * log_uniform(rng, 1, 2.6)

"""Rendered strips with their true widths, cut out as inspection cuts them."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.polylines import resample
from cracktrace.geometry.strips import STATION_PX, straighten
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.noise import log_uniform
from cracktrace.research.synthetic.openings import SHAPE, render_stretch
from cracktrace.sources.photo import read_photo

LENGTH_PX = 128
SURFACE_SETS = ("sdnet2018", "ozgenel", "biu", "deep-pavements", "weld-seams", "ambientcg")


def load_surfaces(rng: Generator, open_data: Path) -> list[Grey]:
    """Return crack-free photos, and rendered concrete and asphalt."""
    paths = [p for name in SURFACE_SETS for p in sorted(open_data.glob(f"{name}/uncracked/*"))]
    photos = [read_photo(path) for path in paths]
    for render in (surfaces.concrete, surfaces.concrete, surfaces.asphalt) * 150:
        photos.append(render(rng, (256, 256)).clip(0, 255).astype(np.uint8))
    return [cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) for photo in photos]


def render_example(rng: Generator, photos: Sequence[Grey]) -> tuple[Grey, Floats]:
    """Return a strip and, at its stations, the width and whether there is an opening."""
    stretch = render_stretch(rng, _surface(rng, photos[int(rng.integers(len(photos)))]))
    line_xy = resample(np.column_stack([np.arange(SHAPE[1]), stretch.traced_y]))
    own = slice(start := (len(line_xy) - LENGTH_PX) // 2, start + LENGTH_PX)
    columns = np.rint(line_xy[own, 0].reshape(-1, STATION_PX).mean(axis=1)).astype(int)
    width_px = stretch.width_px[columns]
    return straighten(stretch.photo, line_xy)[:, own], np.array([width_px, np.isfinite(width_px)])


def _surface(rng: Generator, photo: Grey) -> Floats:
    level = rng.uniform(90, 215) if rng.random() < 0.85 else rng.uniform(40, 240)
    if rng.random() < 0.1:
        return np.full(SHAPE, level, np.float32)
    middle_xy = rng.uniform(0.3, 0.7, 2) * photo.shape[::-1]
    view = cv2.getRotationMatrix2D(
        middle_xy.tolist(), rng.uniform(0, 360), log_uniform(rng, 0.7, 2)
    )
    view[:, 2] += np.array(SHAPE[::-1]) / 2 - middle_xy
    crop = cv2.warpAffine(photo, view, SHAPE[::-1], borderMode=cv2.BORDER_REFLECT)
    relief = crop.astype(np.float32) / max(float(crop.mean()), 1) - 1
    if rng.random() < 0.12:  # Boards and brooms leave streaks, which may run along the crack.
        relief = cv2.blur(relief, (31, 1)) if rng.random() < 0.5 else relief[:, [0] * SHAPE[1]]
    return np.asarray(level * (1 + log_uniform(rng, 0.4, 1.6) * relief).clip(0.1, 2), np.float32)

"""Strips of real cracks, whose widths are model-labelled.

Where the bundled model traces a clean crack, two rules give its width. A dark, wide one is as wide
as its dip at half depth. Blur spreads a fine one but keeps its dip's area, so that is divided by
the contrast to black, after Benz and Rodehorst's rectangle transform (2021). Stains are then
painted over some, so that the gauge meets them on real cracks too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.polylines import resample
from cracktrace.core.skeleton import without_pinholes
from cracktrace.geometry.chains import chain_branches
from cracktrace.geometry.cracks import trace_pieces
from cracktrace.geometry.dips import BLACK_LEVEL
from cracktrace.geometry.strips import ACROSS_PX, STATION_PX, straighten
from cracktrace.research.synthetic.noise import log_uniform
from cracktrace.research.synthetic.openings import SHAPE, expose, paint_stains
from cracktrace.research.training.gauge.examples import LENGTH_PX
from cracktrace.segment.model import bundled_model
from cracktrace.sources.photo import read_photo

CRACKED = (
    *("ozgenel/cracked", "biu/cracked", "sdnet2018/cracked", "brickwork/cracked"),
    *("crack-bphdr/images", "cracksc/images", "sut-crack/images", "cracknj156/images"),
)
_MIN_LENGTH_PX, _FINE_PX, _MIN_CONTRAST = 100, 4.5, 0.45


@dataclass(frozen=True, slots=True, eq=False)
class RealCrack:
    """``width_px`` is NaN where the crack is wide but faint, and so may be a stain."""

    grey: Grey
    line_xy: Floats
    width_px: Floats


def find_real_cracks(open_data: Path) -> Iterator[RealCrack]:
    for path in (path for folder in CRACKED for path in sorted(open_data.glob(f"{folder}/*"))):
        rgb = read_photo(path)
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        mask = without_pinholes(bundled_model().segmenter.mask(rgb))
        lines_xy = [line_xy for piece in trace_pieces(mask) for line_xy in piece.lines_xy]
        for chain in chain_branches(lines_xy):
            line_xy = resample(np.concatenate([lines_xy[n][::step] for n, step in chain]))
            if len(line_xy) >= _MIN_LENGTH_PX:
                yield RealCrack(grey, line_xy, _label_widths(grey, mask, line_xy))


def cut_example(rng: Generator, cracks: Sequence[RealCrack]) -> tuple[Grey, Floats]:
    """Return one strip, at a random size and exposure, and the truth at its stations."""
    crack = cracks[int(rng.integers(len(cracks)))]
    zoom = log_uniform(rng, max(0.25, 70 / len(crack.line_xy)), 1.8)
    grey = cv2.resize(
        crack.grey,
        None,
        fx=zoom,
        fy=zoom,
        interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC,
    )
    line_xy = resample((crack.line_xy + 0.5) * zoom - 0.5)
    width_px = (
        zoom * crack.width_px[np.linspace(0, len(crack.line_xy) - 1, len(line_xy)).astype(int)]
    )
    start = rng.integers(max(1, len(line_xy) - LENGTH_PX))
    line_xy, width_px = line_xy[start : start + LENGTH_PX], width_px[start : start + LENGTH_PX]
    strip = straighten(grey, line_xy) * np.float32(rng.uniform(0.7, 1.15))
    if np.isfinite(width_px).any() and rng.random() < 0.3:
        across = (
            np.arange(SHAPE[0], dtype=np.float32)[:, None]
            - (SHAPE[0] - 1) / 2
            + np.zeros(SHAPE[1], np.float32)
        )
        stained = np.ones(SHAPE, np.float32)
        paint_stains(rng, stained, across, float(np.nanmedian(width_px)), is_ragged=True)
        strip *= cv2.GaussianBlur(stained, (0, 0), 0.7)[16:-16, : len(line_xy)]
    strip = expose(rng, strip) if zoom < 0.7 else strip.clip(0, 255).astype(np.uint8)
    columns = np.pad(np.arange(len(line_xy)), (0, LENGTH_PX - len(line_xy)), "symmetric")
    width_px = width_px[columns[STATION_PX // 2 :: STATION_PX]]
    return strip[:, columns], np.array([width_px, np.where(np.isfinite(width_px), 1, np.nan)])


def _label_widths(grey: Grey, mask: Mask, line_xy: Floats) -> Floats:
    strip = straighten(grey, line_xy).astype(np.float32)
    marked = straighten(mask.view(np.uint8) * np.uint8(255), line_xy) > 127
    # Only the part of the mask that the line runs through, and not a neighbour.
    runs = np.cumsum(~marked, axis=0)
    marked &= runs == runs[len(ACROSS_PX) // 2]
    near = ndimage.binary_dilation(marked, np.ones((5, 1), bool))
    beside = ndimage.binary_dilation(near, np.ones((21, 1), bool)) & ~near
    surface = np.ma.median(np.ma.array(strip, mask=~beside), axis=0).filled(1)  # type: ignore[no-untyped-call]
    floor = np.where(marked, cv2.blur(strip, (3, 3)), 255).min(axis=0)
    surface, floor = (ndimage.median_filter(levels, 15) for levels in (surface, floor))
    depth = ndimage.gaussian_filter1d(near * (surface - strip), 2, axis=1)
    half_px = (3 * depth / np.maximum(surface - floor, 1) - 1).clip(0, 1).sum(axis=0)
    black_px = depth.sum(axis=0) / np.maximum(surface - np.minimum(floor, BLACK_LEVEL), 1)
    is_fine = half_px < _FINE_PX
    is_wide = (floor < (1 - _MIN_CONTRAST) * surface) & (half_px > 0.6 * marked.sum(axis=0))
    width_px = black_px + (half_px - black_px) * ((half_px - _FINE_PX) / _FINE_PX).clip(0, 1)
    is_sure = (is_fine | is_wide) & (width_px > 0.25) & ~marked[[0, -1]].any(axis=0)
    return np.asarray(np.where(is_sure, width_px, np.nan))

"""The two photos of a pair, in the later one's geometry."""

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import resizing, transform, translation
from cracktrace.registration import Registration
from cracktrace.visits.mosaics import MosaicRegistration
from cracktrace.visits.pictures import Picture, WarpedView
from cracktrace.visits.values import Box, Pair

_NOTHING = 222
# What the lenses add to the homography is smooth, so a coarse grid holds it.
_GRID = 24
# Outside the overlap, a fit to the lenses runs wild. As a share of the later photo's side.
_MAX_BEND = 0.03


def align(
    earlier: Picture, later: Picture, pair: Pair, box: Box | None, longest_px: int
) -> tuple[Image.Image, Image.Image]:
    """A box is enlarged to ``longest_px``, and a whole photo only ever shrunk to it."""
    left, top, right, bottom = box or (0, 0, *later.size_px)
    if not (left < right and top < bottom and longest_px > 0):
        raise UsageError("`box` takes left, top, right and bottom, and `longest_px` a size.")
    zoom = longest_px / max(right - left, bottom - top, 0 if box else longest_px)
    size_px = max(1, round(zoom * (right - left))), max(1, round(zoom * (bottom - top)))
    to_later = translation(left, top) @ np.diag([1 / zoom, 1 / zoom, 1])
    to_later = translation(-0.5, -0.5) @ to_later @ translation(0.5, 0.5)
    before = _read_bent(earlier, _restore(pair).invert(), to_later, size_px)
    return Image.fromarray(before), Image.fromarray(_fill_in(later.read_view(to_later, size_px)))


def _read_bent(
    earlier: Picture, backwards: Registration, to_later: Floats, size_px: tuple[int, int]
) -> Rgb:
    """Read a view through the homography, and then bend it by what the lenses add."""
    nodes_xy = np.indices((_GRID, _GRID)).T.reshape(-1, 2)
    grid_xy = transform(resizing((_GRID, _GRID), size_px), nodes_xy)
    to_earlier = backwards.homography @ to_later
    true_xy = backwards.transform(transform(to_later, grid_xy))
    most_px = _MAX_BEND * max(backwards.sizes_px[0]) / to_later[0, 0]
    bend_xy = (transform(np.linalg.inv(to_earlier), true_xy) - grid_xy).clip(-most_px, most_px)
    # The view is widened to hold every place that the bend leads to.
    corner_xy = np.floor(bend_xy.min(axis=0))
    width, height = np.ceil(size_px + bend_xy.max(axis=0) - corner_xy).astype(int).tolist()
    flat = _fill_in(earlier.read_view(to_earlier @ translation(*corner_xy), (width, height)))
    bend = cv2.resize((bend_xy - corner_xy).reshape(_GRID, _GRID, 2).astype(np.float32), size_px)
    places_xy = bend + np.indices(size_px, np.float32).T
    return np.asarray(cv2.remap(flat, places_xy, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE))


def _restore(pair: Pair) -> Registration:
    earlier_xy, later_xy = np.hsplit(np.array(pair.ties), 2)
    sizes_px = pair.earlier.size_px, pair.later.size_px
    kind = MosaicRegistration if pair.is_mosaic else Registration
    return kind(np.array(pair.homography), earlier_xy, later_xy, sizes_px, 0)


def _fill_in(view: WarpedView) -> Rgb:
    return np.where(view.is_shown[..., None], view.pixels, np.uint8(_NOTHING))

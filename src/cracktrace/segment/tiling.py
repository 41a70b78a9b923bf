"""Running a network over a photo of any size, in bounded memory and without seams."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.segment.card import Tiling

Network: TypeAlias = Callable[[Rgb], Floats]
"""Maps an (H, W, 3) tile to (H, W) crack probabilities."""


class _Span(NamedTuple):
    seen: slice
    kept: slice
    kept_in_tile: slice


def probability_map(network: Network, rgb: Rgb, tiling: Tiling) -> Grey:
    """Return each pixel's crack probability, on a scale of 0 to 255 to save memory."""
    result = np.empty(rgb.shape[:2], np.uint8)
    for window, probability in _tiles(network, rgb, tiling):
        result[window] = cv2.convertScaleAbs(probability.astype(np.float32, copy=False), alpha=255)
    return result


def exact_probability_map(network: Network, rgb: Rgb, tiling: Tiling) -> Floats:
    """Return the probabilities unrounded, as soft scores need them."""
    result = np.empty(rgb.shape[:2], np.float32)
    for window, probability in _tiles(network, rgb, tiling):
        result[window] = probability
    return result


def pad_tile(tile: Rgb, tiling: Tiling) -> Rgb:
    """Mirror a tile's bottom and right until the network can take it."""
    unit = tiling.tile_px if tiling.fixed_size else tiling.multiple_px
    below, right = (-side % unit for side in tile.shape[:2])
    return cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REFLECT)


def _tiles(
    network: Network, rgb: Rgb, tiling: Tiling
) -> Iterator[tuple[tuple[slice, slice], Floats]]:
    for rows, columns in product(_spans(rgb.shape[0], tiling), _spans(rgb.shape[1], tiling)):
        probability = network(pad_tile(rgb[rows.seen, columns.seen], tiling))
        yield (rows.kept, columns.kept), probability[rows.kept_in_tile, columns.kept_in_tile]


def _spans(size_px: int, tiling: Tiling) -> list[_Span]:
    """Cut one axis evenly. Cuts fall on the network's grid, so that all tiles stride alike."""
    unit = tiling.multiple_px
    context_px = _rounded_up(tiling.context_px, unit)
    longest_px = max(unit, (tiling.tile_px - 2 * context_px) // unit * unit)
    count = 1 if size_px <= tiling.tile_px else -(-size_px // longest_px)
    step_px = _rounded_up(-(-size_px // count), unit)
    spans = []
    for start in range(0, size_px, step_px):
        stop, first = min(size_px, start + step_px), max(0, start - context_px)
        seen = slice(first, stop + context_px)
        spans.append(_Span(seen, slice(start, stop), slice(start - first, stop - first)))
    return spans


def _rounded_up(value: int, unit: int) -> int:
    return value + -value % unit

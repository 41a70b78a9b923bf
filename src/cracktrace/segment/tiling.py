"""Running a network over a photo of any size, in bounded memory and without seams."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.segment.card import Tiling

SEALED_STRIDE, AREA_STRIDE = 4, 16
"""Sealant and areas are wide, so their maps are this many times smaller than the picture."""

Maps: TypeAlias = dict[str, NDArray[Any]]
"""A map of each kind. That of ``crack`` has the picture's size; see ``stride_of``."""

Network: TypeAlias = Callable[[Rgb], Maps]
"""Maps an (H, W, 3) tile to probabilities."""

Window: TypeAlias = tuple[slice, slice]
"""Rows and columns."""


_to_levels = partial(cv2.convertScaleAbs, alpha=255)


class _Span(NamedTuple):
    seen: slice
    kept: slice


def probability_maps(network: Network, rgb: Rgb, tiling: Tiling) -> Maps:
    """Return each kind's map, on a scale of 0 to 255 to save memory."""
    top, left = (
        _rounded_up(max(0, tiling.min_px - side) // 2, AREA_STRIDE) for side in rgb.shape[:2]
    )
    if not top and not left:
        return _run_tiles(network, rgb, tiling, _to_levels)
    framed = cv2.copyMakeBorder(rgb, top, top, left, left, cv2.BORDER_REPLICATE)
    rows, columns = slice(top, top + rgb.shape[0]), slice(left, left + rgb.shape[1])
    return {
        kind: own[_divide(rows, stride_of(kind)), _divide(columns, stride_of(kind))].copy()
        for kind, own in _run_tiles(network, framed, tiling, _to_levels).items()
    }


def probability_maps_in(
    windows: list[Window], network: Network, rgb: Rgb, tiling: Tiling, context_px: int
) -> Maps:
    """Return maps that are 0 outside the windows, which lie on the network's grid."""
    maps: Maps = {"crack": np.zeros(rgb.shape[:2], np.uint8)}
    context_px = _rounded_up(context_px, tiling.multiple_px)
    for window in windows:
        rows, columns = (_surround(span.start, span.stop, context_px) for span in window)
        outputs = _run_tiles(network, rgb[rows.seen, columns.seen], tiling, _to_levels)
        for kind, output in outputs.items():
            _place(maps, kind, output, rows, columns, rgb)
    return maps


def exact_probability_map(network: Network, rgb: Rgb, tiling: Tiling) -> Floats:
    """Return the crack's probabilities unrounded, as soft scores need them."""
    return _run_tiles(network, rgb, tiling, np.asarray)["crack"]


def stride_of(kind: str) -> int:
    return {"crack": 1, "sealed": SEALED_STRIDE}.get(kind, AREA_STRIDE)


def pad_tile(tile: Rgb, tiling: Tiling) -> Rgb:
    """Mirror a tile's bottom and right until the network can take it."""
    unit = tiling.tile_px if tiling.fixed_size else tiling.multiple_px
    below, right = (-side % unit for side in tile.shape[:2])
    return cv2.copyMakeBorder(tile, 0, below, 0, right, cv2.BORDER_REFLECT)


def _run_tiles(
    network: Network, rgb: Rgb, tiling: Tiling, convert: Callable[[Floats], NDArray[Any]]
) -> Maps:
    maps: Maps = {}
    for rows, columns in product(_spans(rgb.shape[0], tiling), _spans(rgb.shape[1], tiling)):
        for kind, output in network(pad_tile(rgb[rows.seen, columns.seen], tiling)).items():
            _place(maps, kind, convert(output.astype(np.float32, copy=False)), rows, columns, rgb)
    return maps


def _place(
    maps: Maps, kind: str, output: NDArray[Any], rows: _Span, columns: _Span, rgb: Rgb
) -> None:
    stride = stride_of(kind)
    if kind not in maps:
        maps[kind] = np.zeros(rgb[::stride, ::stride].shape[:2], output.dtype)
    kept = maps[kind][_divide(rows.kept, stride), _divide(columns.kept, stride)]
    top, left = ((span.kept.start - span.seen.start) // stride for span in (rows, columns))
    kept[:] = output[top : top + kept.shape[0], left : left + kept.shape[1]]


def _divide(span: slice, stride: int) -> slice:
    return slice(span.start // stride, -(-span.stop // stride))


def _spans(size_px: int, tiling: Tiling) -> list[_Span]:
    """Cut one axis evenly. Cuts fall on the network's grid, so that all tiles stride alike."""
    unit = tiling.multiple_px
    context_px = _rounded_up(tiling.context_px, unit)
    longest_px = max(unit, (tiling.tile_px - 2 * context_px) // unit * unit)
    count = 1 if size_px <= tiling.tile_px else -(-size_px // longest_px)
    step_px = _rounded_up(-(-size_px // count), unit)
    return [_surround(start, start + step_px, context_px) for start in range(0, size_px, step_px)]


def _surround(start: int, stop: int, context_px: int) -> _Span:
    return _Span(slice(max(0, start - context_px), stop + context_px), slice(start, stop))


def _rounded_up(value: int, unit: int) -> int:
    return value + -value % unit

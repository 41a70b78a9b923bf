"""One picture of a surface, blended from its photos' previews."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import cv2
import numpy as np
import simplejpeg

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.homography import resizing, transform
from cracktrace.core.measurement import PREVIEW_PX
from cracktrace.core.polylines import enclosed_area
from cracktrace.core.resizing import shrink
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.layout import Layout

_MAX_PIXELS, _MAX_SIDE_PX = 5_000_000, 8000
_PAPER, _PAPER_WEIGHT, _MIDDLE_WEIGHT = 255, 0.01, 1e5
# Where a pixel comes from is worked out on a grid this coarse, and interpolated.
_GRID_PX = 32
# A weight falls from a photo's middle to its edge. A high power keeps the seams narrow.
_WEIGHT_POWER = 5
# Brightness is evened out on a map in which a photo has about this many pixels.
_THUMBNAIL_PIXELS, _GAIN_ROUNDS = 1500, 12


@dataclass(frozen=True, slots=True)
class MapFrame:
    """How a picture lies on a surface. ``origin_xy`` is the outer corner of its first pixel."""

    origin_xy: tuple[float, float]
    units_per_px: float
    size_px: tuple[int, int]

    @classmethod
    def around(cls, layout: Layout, max_pixels: int = _MAX_PIXELS) -> Self:
        """Hold all of a surface, about as finely as its previews show it."""
        low, extent = layout.border_xy.min(axis=0), np.ptp(layout.border_xy, axis=0)
        in_previews = [
            (enclosed_area(layout.outlines_xy[key]) / enclosed_area(layout.counted_xy[key])) ** 0.5
            * max(1, max(view.size_px) / PREVIEW_PX)
            for key, view in layout.graph.views.items()
        ]
        limits = extent.max() / _MAX_SIDE_PX, (extent.prod() / max_pixels) ** 0.5
        units_per_px = float(max(np.median(in_previews), *limits))
        width_px, height_px = np.ceil(extent / units_per_px - 1e-6).astype(int).clip(1).tolist()
        return cls((float(low[0]), float(low[1])), units_per_px, (width_px, height_px))

    def to_pixels(self, surface_xy: Floats) -> Floats:
        return np.asarray((surface_xy - self.origin_xy) / self.units_per_px - 0.5)

    def to_map(self, pixels_xy: Floats) -> Floats:
        return np.asarray((pixels_xy + 0.5) * self.units_per_px + self.origin_xy)


class _Patch(NamedTuple):
    """One photo in a frame."""

    window: tuple[slice, slice]
    colours: Floats
    weights: Floats


def stitch(layout: Layout, frame: MapFrame, folder: ResultsFolder) -> Rgb:
    """Blend the photos, with their brightness and tint evened out. A lost preview leaves a gap."""
    picture = np.full((*frame.size_px[::-1], 3), _PAPER, np.uint8)
    total = np.full(frame.size_px[::-1], _PAPER_WEIGHT, np.float32)
    gains = _compensate_exposure(layout, folder) if layout.graph.is_group else {}
    for key, preview in _read_previews(layout, folder):
        preview = cv2.transform(preview, np.diag(gains[key])) if key in gains else preview
        window, colours, weights = _warp(layout, key, preview, frame)
        picture[window] = cv2.blendLinear(picture[window], colours, total[window], weights)
        total[window] += weights
    return picture


def _read_previews(layout: Layout, folder: ResultsFolder) -> Iterator[tuple[int, Rgb]]:
    for key in layout.graph.views:
        with suppress(OSError, ValueError):
            yield key, simplejpeg.decode_jpeg(folder.preview_path(key).read_bytes())


def _compensate_exposure(layout: Layout, folder: ResultsFolder) -> dict[int, Floats]:
    """Return each photo's gains, which bring its colours near the mean of its overlaps."""
    frame = MapFrame.around(layout, _THUMBNAIL_PIXELS * len(layout.graph.views))
    patches = {}
    for key, preview in _read_previews(layout, folder):
        patch = _warp(layout, key, preview, frame)
        patches[key] = patch._replace(weights=(patch.weights > 0)[..., None])
    gains = {key: np.ones(3) for key in patches}
    for _ in range(_GAIN_ROUNDS):
        sums, counts = np.zeros((*frame.size_px[::-1], 3)), np.zeros((*frame.size_px[::-1], 1))
        for key, (window, colours, is_seen) in patches.items():
            sums[window] += colours * is_seen * gains[key]
            counts[window] += is_seen
        means = sums / counts.clip(1)
        for key, (window, colours, is_seen) in patches.items():
            wanted, own = ((one * is_seen).sum(axis=(0, 1)) + 1 for one in (means[window], colours))
            gains[key] = wanted / own
    return gains


def _warp(layout: Layout, key: int, preview: Rgb, frame: MapFrame) -> _Patch:
    size_px, own_xy = layout.graph.views[key].size_px, layout.counted_xy[key]

    def to_frame(points_xy: Floats) -> Floats:
        return frame.to_pixels(layout.to_map(points_xy, key))

    outline_xy = to_frame(own_xy)
    left, top = np.floor(outline_xy.min(axis=0)).astype(int).clip(0, np.subtract(frame.size_px, 1))
    right, bottom = (np.ceil(outline_xy.max(axis=0)).astype(int) + 1).clip(1, frame.size_px)
    size = int(right - left), int(bottom - top)
    area_px2 = max(enclosed_area(outline_xy), 1)
    preview = shrink(preview, 1.4 * (area_px2 / preview[..., 0].size) ** 0.5)
    # One ring of nodes beyond the window, so that enlarging the grid never extrapolates.
    x, y = ((np.arange(-1, side // _GRID_PX + 2) + 0.5) * _GRID_PX - 0.5 for side in size)
    nodes_xy = np.dstack(np.meshgrid(x + left, y + top))
    source_xy = _invert(to_frame, own_xy, nodes_xy.reshape(-1, 2))
    in_preview = resizing(size_px, (preview.shape[1], preview.shape[0]))

    def enlarge(grid: Floats) -> Floats:
        whole = cv2.resize(grid.astype(np.float32), None, fx=_GRID_PX, fy=_GRID_PX)
        return whole[_GRID_PX:, _GRID_PX:][: size[1], : size[0]]

    places_xy = enlarge(transform(in_preview, source_xy).reshape(nodes_xy.shape))
    colours = cv2.remap(preview, places_xy, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # A photo counts most in its middle, and a close one more than a far one.
    shares = ((source_xy + 0.5) / size_px).clip(0.001, 0.999)
    central = np.sin(np.pi * shares).prod(axis=1) ** 0.5 * max(frame.size_px) / area_px2**0.5
    weights = 1 + _MIDDLE_WEIGHT * enlarge(central.reshape(nodes_xy.shape[:2]) ** _WEIGHT_POWER)
    is_inside = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(is_inside, [np.rint(outline_xy - (left, top)).astype(np.int32)], 1)
    return _Patch(np.s_[top:bottom, left:right], colours, weights * is_inside)


def _invert(forward: Callable[[Floats], Floats], outline_xy: Floats, targets_xy: Floats) -> Floats:
    """Return the pixels that land on these points. A homography gets near, and a lens is small."""
    backward = cv2.findHomography(forward(outline_xy), outline_xy)[0]
    margin = 0.1 * np.ptp(outline_xy, axis=0).max()
    limits = outline_xy.min(axis=0) - margin, outline_xy.max(axis=0) + margin
    wanted_xy = transform(backward, targets_xy)
    found_xy = wanted_xy.clip(*limits)
    for _ in range(6):
        found_xy = (found_xy + wanted_xy - transform(backward, forward(found_xy))).clip(*limits)
    return np.asarray(found_xy)

"""From a reviewer's rough line to measured cracks, of only what is not traced already."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.cracks import Tracing
from cracktrace.core.errors import UsageError
from cracktrace.core.measurement import CloseUps
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import length_px, pixels_under, resample
from cracktrace.core.readings import summarise_widths
from cracktrace.core.region import Region
from cracktrace.geometry.snapping import line_mask, paint_opening, snap_line
from cracktrace.pipeline.detectors import MaskDetector
from cracktrace.pipeline.measuring import measure_cracks
from cracktrace.pipeline.pictures import cut_close_ups, window_reader
from cracktrace.sources.originals import Original

_MIN_LINE_PX, _MAX_LINE_PX = 10, 30_000
_MAX_WINDOW_PX2 = 64_000_000
# Room around a drawn line for the sections across a wide crack.
_LOOK_PX = 130
# A line this near a traced crack is on it, unless for so short a way that it only crosses it.
_NEAR_PX, _CROSSING_PX = 2, 20


class DrawnCrack(NamedTuple):
    """``outline`` holds the pixels that it adds to the mask."""

    tracing: Tracing
    outline: Outline
    close_ups: CloseUps


def measure_drawing(
    rough_xy: Floats, reach_px: float, original: Original, traced: Outline, region: Region | None
) -> list[DrawnCrack]:
    size_px, reach_px = np.array(original.size_px), float(np.clip(reach_px, 6, 120))
    rough_xy = _on_photo(rough_xy, size_px)
    first_xy = np.maximum(rough_xy.min(axis=0) - reach_px - _LOOK_PX, 0).astype(int)
    last_xy = np.minimum(rough_xy.max(axis=0) + reach_px + _LOOK_PX, size_px).astype(int)
    if np.prod(last_xy - first_xy) > _MAX_WINDOW_PX2:
        raise _too_long()
    columns, rows = map(range, first_xy, last_xy)
    rgb, marked = original.window(rows, columns), traced.paint(rows, columns)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    line_xy = snap_line(grey, rough_xy - first_xy, reach_px)

    near = cv2.dilate(marked.view(np.uint8), np.ones((2 * _NEAR_PX + 1,) * 2, np.uint8))
    is_new = _drop_short_runs(near[pixels_under(line_xy, grey.shape)] == 0, _MIN_LINE_PX)
    is_new |= ndimage.binary_closing(is_new, np.ones(_CROSSING_PX, bool))
    if region is not None:
        shape = original.size_px[::-1]
        is_inside = region.mask(shape)[pixels_under(line_xy + first_xy, shape)]
        if not is_inside.any():
            raise UsageError("That line lies outside the region of interest.")
        is_new &= is_inside
    if not (is_new := _drop_short_runs(is_new, _MIN_LINE_PX)).any():
        raise UsageError("That crack is traced already.")

    lines = np.any([line_mask(line_xy[part], grey.shape) for part in _stretches(is_new)], axis=0)
    tracings, _ = measure_cracks(grey, MaskDetector(np.asarray(lines)).detect(rgb, None))
    drawn, window_px = [], (len(columns), len(rows))
    for tracing in tracings:
        pixels_xy = paint_opening(tracing, window_px).pixels_xy
        outline = Outline.from_pixels(
            pixels_xy[~marked[pixels_xy[:, 1], pixels_xy[:, 0]]] + first_xy
        )
        close_ups = cut_close_ups(tracing, window_reader(rgb), window_px)
        drawn.append(DrawnCrack(_move_to_photo(tracing, first_xy), outline, close_ups))
    return drawn


def runs_along(one_xy: Ints, other_xy: Ints) -> bool:
    """Say whether two cracks' pixels lie together for further than where cracks cross."""
    distances_px = KDTree(other_xy).query(one_xy, distance_upper_bound=_NEAR_PX)[0]
    shared_xy = one_xy[np.isfinite(distances_px)]
    is_most = 2 * len(shared_xy) > min(len(one_xy), len(other_xy))
    return is_most or (len(shared_xy) > 0 and np.ptp(shared_xy, axis=0).max() > 2 * _CROSSING_PX)


def _on_photo(rough_xy: Floats, size_px: Ints) -> Floats:
    """Return the line's longest stretch that lies on the photo."""
    if not length_px(rough_xy) <= _MAX_LINE_PX:
        raise _too_long()
    if length_px(rough_xy) < _MIN_LINE_PX:
        raise UsageError("That line is too short. Drag along the crack.")
    line_xy = resample(rough_xy)
    # A hand strays a little over the edge beside a crack that runs along it.
    is_on = (np.abs(line_xy - line_xy.clip(0, size_px - 1)) <= _CROSSING_PX).all(axis=1)
    parts = [line_xy[part].clip(0, size_px - 1) for part in _stretches(is_on)]
    if not parts or length_px(longest := max(parts, key=len)) < _MIN_LINE_PX:
        raise UsageError("That line lies outside the photo.")
    return longest


def _too_long() -> UsageError:
    return UsageError("That line is too long. Zoom in, and draw it in parts.")


def _drop_short_runs(flags: Mask, length: int) -> Mask:
    return np.asarray(ndimage.binary_opening(flags, np.ones(length, bool)))


def _stretches(flags: Mask) -> list[slice]:
    return [part for (part,) in ndimage.find_objects(ndimage.label(flags)[0])]


def _move_to_photo(crack: Tracing, offset_xy: Ints) -> Tracing:
    branches = tuple(replace(b, points_xy=b.points_xy + offset_xy) for b in crack.branches)
    return summarise_widths(replace(crack, branches=branches, is_drawn=True))

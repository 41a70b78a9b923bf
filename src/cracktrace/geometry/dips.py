"""A width from the light that an opening takes away.

Blur spreads a dip in the grey levels but keeps its area, so a width is that area over the dip's
true depth, after Benz and Rodehorst's rectangle transform (2021). That is more exact than the gauge
on a clean crack, but cannot tell a crack from a stain. So the gauge says where to look.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.medians import running_median
from cracktrace.geometry.strips import STRIP_PX

# An opening too fine to show its floor is taken to be as dark as this.
BLACK_LEVEL = 20
# How far blur reaches beyond an edge, and over how much further the surface is read.
_SKIRT_PX, _SURFACE_PX = 2, 4
# The two agree within about this, and a tenth more for each pixel of width.
_AGREEMENT_PX = 1.0
# A dip's width near its floor over that near the surface, and the share of its width at half depth
# that is then the opening's. Blur alone leaves 0.46.
_STEEPNESS, _SHARE_OF_HALF = (0.46, 0.472, 0.495, 0.53, 0.6), (0, 0.8, 0.92, 0.98, 1)
_SHARP_DIP_PX, _FLOOR_SEEN_PX, _PALE_CONTRASTS, _SHAPE_STATIONS = 2.8, 5.5, (0.22, 0.68), 21
_STEEPNESS_STATIONS = 161
_FINE_STEP_PX = 0.125
_FINE_ACROSS_PX = np.arange(-5, 5, _FINE_STEP_PX, dtype=np.float32)
_ROWS = np.arange(STRIP_PX, dtype=np.float32)


def refine_widths(
    strip: Grey, widths_px: Floats, high_px: Floats, lines: Sequence[slice]
) -> Floats:
    """Move the gauge's width at each station to the dip's, as far as the two agree.

    ``lines`` are the stations of each line that the strip holds.
    """
    # Most cracks are fine, and need only the middle of the strip.
    edge = max(0, int(STRIP_PX / 2 - 0.75 * widths_px.max() - 2 * _SKIRT_PX - _SURFACE_PX - 5))
    middle = np.ascontiguousarray(strip[edge : STRIP_PX - edge].T, np.float32)
    profiles = cv2.resize(middle, (middle.shape[1], len(widths_px)), interpolation=cv2.INTER_AREA)
    half_px = widths_px[:, None] / 2
    middles = _find_middles(profiles, half_px)
    beyond_edge_px = np.abs(_ROWS[: middle.shape[1]] - middles) - half_px
    # The softer a dip, the higher the gauge's interval reaches.
    skirt_px = (high_px - 1.15 * widths_px + 0.2).clip(_SKIRT_PX - 1, _SKIRT_PX + 1)[:, None] + 1

    def mean_of(is_part: Floats) -> Floats:
        return np.asarray((profiles * is_part).sum(axis=1) / np.maximum(is_part.sum(axis=1), 1))

    is_surface = (beyond_edge_px > skirt_px) & (beyond_edge_px <= skirt_px + _SURFACE_PX)
    # Each bank has its own light, as a shadow's edge often runs along a crack.
    is_before, surface = _ROWS[: middle.shape[1]] < middles, mean_of(is_surface)
    before, after = (mean_of(is_surface & side)[:, None] for side in (is_before, ~is_before))
    banks = np.where(is_before, before, after)
    is_floor, share_in_dip = (
        beyond_edge_px < -_SKIRT_PX,
        (skirt_px + 0.5 - beyond_edge_px).clip(0, 1),
    )
    black = profiles.min(axis=1, where=share_in_dip > 0, initial=BLACK_LEVEL)
    floor = np.where(is_floor.any(axis=1), mean_of(is_floor), black)
    depths = (banks - profiles) / np.maximum(banks - floor[:, None], 1)
    apart_px = (depths * share_in_dip).sum(axis=1).clip(widths_px / 2, 2 * widths_px) - widths_px
    agreement = np.exp(-((apart_px / (_AGREEMENT_PX * (1 + widths_px / 10))) ** 4))
    by_shape_px = np.minimum(_read_flat_floors(profiles, middles, surface, lines), high_px)
    return np.asarray(np.maximum(widths_px + agreement * apart_px, by_shape_px))


def _read_flat_floors(
    profiles: Floats, middles: Floats, surface: Floats, lines: Sequence[slice]
) -> Floats:
    """Return the width that a narrow dip's shape proves, or 0.

    A pale crack of three or four pixels takes away no more light than a thinner black one. But
    blur leaves a pointed dip, and only a wider opening a flat floor.
    """
    across = middles + _FINE_ACROSS_PX
    along = np.broadcast_to(np.arange(len(profiles), dtype=np.float32)[:, None], across.shape)
    depths = surface[:, None] - cv2.remap(
        profiles, across, along, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
    )
    deepest = depths.max(axis=1)
    narrow, half, broad = (
        (depths > share * deepest[:, None]).sum(axis=1) for share in (0.75, 0.5, 0.25)
    )
    shapes = np.array(
        [narrow / np.maximum(broad, 1), half * _FINE_STEP_PX, deepest / np.maximum(surface, 1)]
    )
    for line in lines:
        # One station's shape is mostly the grain's doing.
        shapes[:, line] = running_median(shapes[:, line], _SHAPE_STATIONS)
        # A little steepness adds much width, so it is averaged over a long way too.
        shapes[0, line] = ndimage.uniform_filter1d(shapes[0, line], _STEEPNESS_STATIONS)
    steepness, half_px, contrast = shapes
    share = np.interp(steepness, _STEEPNESS, _SHARE_OF_HALF)
    is_telling = (half_px > _SHARP_DIP_PX) & (half_px < _FLOOR_SEEN_PX)
    is_telling &= (contrast > _PALE_CONTRASTS[0]) & (contrast < _PALE_CONTRASTS[1])
    return np.asarray(np.where(is_telling, share * half_px, 0))


def _find_middles(profiles: Floats, half_px: Floats) -> Floats:
    """Return the middle of the darkest band of the opening's width, near the traced line."""
    sums, reach = np.cumsum(profiles, axis=1), np.maximum(np.rint(half_px), 1).astype(int)
    rows = np.arange(profiles.shape[1])
    firsts = len(rows) * np.arange(len(profiles))[:, None]
    after = sums.take(firsts + np.minimum(rows + reach, rows[-1]))
    before = sums.take(firsts + np.maximum(rows - reach, 0))
    is_near = np.abs(rows + 1 - len(rows) / 2) <= half_px / 2 + 3
    return np.asarray(
        np.where(is_near, after - before, np.inf).argmin(axis=1)[:, None] + 0.5, np.float32
    )

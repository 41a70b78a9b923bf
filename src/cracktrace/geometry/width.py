"""Widths along a branch, read from cross-sections of the photo."""

import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey
from cracktrace.geometry.profiles import Dips, measure_dips

_SAMPLES_ACROSS = 65
_STATION_STEP = 2
_STATIONS_AT_ONCE = 2048
# Averaging along the crack quietens the surface's grain.
_ALONG_PX = np.array([-1.0, 0.0, 1.0])


def widths_px(grey: Grey, points_xy: Floats, mask_half_width_px: Floats) -> Floats:
    """Return the width at each point of a centre line; NaN where the photo shows no dip.

    The mask's half width says only where to look.
    """
    typical_px = float(np.median(mask_half_width_px))
    tangents = ndimage.gaussian_filter1d(
        np.gradient(points_xy, axis=0), max(2.0, typical_px), axis=0, mode="nearest"
    )
    tangents /= np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]
    search_px = np.maximum(mask_half_width_px, typical_px) + 1.5

    def dips_at(stations: slice, widening: float) -> Dips:
        reach_px = widening * (2 * search_px[stations] + 8)
        return _dips(grey, points_xy[stations], tangents[stations], search_px[stations], reach_px)

    few = slice(None, None, len(points_xy) // 12 + 1)
    widening = _widening({w: dips_at(few, w) for w in (1, 2, 4)}, 2 * typical_px + 11)

    step = _STATION_STEP * _STATIONS_AT_ONCE
    at_stations = np.concatenate(
        [
            dips_at(slice(start, start + step, _STATION_STEP), widening).width_px
            for start in range(0, len(points_xy), step)
        ]
    )
    return np.repeat(at_stations, _STATION_STEP)[: len(points_xy)]


def _widening(looks: dict[int, Dips], reach_px: float) -> int:
    """Choose how far to look: a mask may be a thin line down a wide crack.

    Then only a longer look finds a dip of any depth. A crack in a dark stain is deeper in a
    longer look too, but already shows as a narrow dip in a short one.
    """
    depths = {widening: np.median(dips.depth_levels) for widening, dips in looks.items()}
    deepest = max(depths.values())
    for widening, dips in looks.items():
        is_narrow = np.mean(dips.width_px < 0.6 * widening * reach_px) > 0.5
        if depths[widening] >= (0.2 * deepest if is_narrow else 0.7 * deepest - 10):
            break
    return widening


def _dips(
    grey: Grey, points_xy: Floats, tangents: Floats, search_px: Floats, reach_px: Floats
) -> Dips:
    normals = tangents[:, ::-1] * (-1, 1)
    across_px = reach_px[:, None] * np.linspace(-1, 1, _SAMPLES_ACROSS)
    sections_xy = points_xy[:, None] + across_px[..., None] * normals[:, None]
    x, y = np.moveaxis(sections_xy + _ALONG_PX[:, None, None, None] * tangents[:, None], -1, 0)
    levels = ndimage.map_coordinates(grey, [y, x], np.float32, order=1, mode="nearest")
    return measure_dips(levels.mean(axis=0), 2 * reach_px / (_SAMPLES_ACROSS - 1), search_px)

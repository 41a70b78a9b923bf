"""Widths along branches, read from cross-sections of the photo."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.medians import median
from cracktrace.core.polylines import tangents
from cracktrace.geometry.profiles import Dips, measure_dips, opening_px

_SAMPLES_ACROSS = 65
# A wide crack changes more slowly, and is read half as often.
_STATION_STEP, _WIDE_RADIUS_PX = 3, 3
_STATIONS_AT_ONCE = 1024
_WIDENINGS, _STATIONS_PER_LOOK = (1, 2, 4), 9
# A narrow dip this deep is the crack, whatever a longer look might find.
_CLEAR_CONTRAST = 0.25
# A dip's shape is too noisy to judge at one place, and changes slowly along a crack.
_SHAPE_STATIONS = 27
# OpenCV samples only from images smaller than 32,767 px.
_MAX_SPREAD_PX = 16_000


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """A branch as measured. ``half_px`` is the dip's width at half depth, blur included."""

    points_xy: Floats
    width_px: Floats
    half_px: Floats


def read_widths(
    grey: Grey, lines_xy: Sequence[Floats], mask_half_widths_px: Sequence[Floats]
) -> list[Reading]:
    """Return the width at each point of each centre line; NaN where the photo shows no dip.

    The mask's half width says only where to look.
    """
    typical_px = [median(radii_px) for radii_px in mask_half_widths_px]
    # Each row is a station: x, y, the tangent, how far to search, and how far to look.
    steps = [_STATION_STEP * (1 + (radius_px > _WIDE_RADIUS_PX)) for radius_px in typical_px]
    stations = []
    for line_xy, radii_px, radius_px, step in zip(
        lines_xy, mask_half_widths_px, typical_px, steps, strict=True
    ):
        search_px = np.maximum(radii_px, radius_px) + 1.5
        along = tangents(line_xy, max(3, round(1.6 * radius_px)))
        rows = np.column_stack([line_xy, along, search_px, 2 * search_px + 8])
        stations.append(rows[::step].astype(np.float32))

    cuts = np.cumsum(list(map(len, stations)))[:-1]
    figures = np.array(_dips(grey, np.concatenate(stations)))
    reach_px = 2 * np.array(typical_px) + 11
    own_figures = np.split(figures, cuts, axis=1)
    doubtful = [n for n, own in enumerate(own_figures) if not _is_clear(Dips(*own), reach_px[n])]
    widenings = _widenings(grey, [stations[n] for n in doubtful], reach_px[doubtful])
    for branch, widening in zip(doubtful, widenings, strict=True):
        if widening > 1:
            own_figures[branch][:] = _dips(grey, _widened(stations[branch], widening))

    dips = Dips(*figures)
    steepness = np.concatenate(list(map(_prevailing, np.split(dips.steepness, cuts))))
    both_px = np.column_stack([opening_px(dips._replace(steepness=steepness)), dips.half_px])
    return [
        Reading(line_xy, *np.repeat(own_px, step, axis=0)[: len(line_xy)].T)
        for line_xy, own_px, step in zip(lines_xy, np.split(both_px, cuts), steps, strict=True)
    ]


def _is_clear(dips: Dips, reach_px: float) -> bool:
    is_clear = (dips.contrast > _CLEAR_CONTRAST) & (dips.half_px < 0.6 * reach_px)
    return bool(2 * np.count_nonzero(is_clear) > len(is_clear))


def _widened(stations: Floats, widening: int) -> Floats:
    return np.asarray(stations * np.array([1, 1, 1, 1, 1, widening], np.float32))


def _widenings(grey: Grey, stations: list[Floats], reach_px: Floats) -> list[int]:
    """Choose how far to look across each branch: a mask may be a thin line down a wide crack.

    Then only a longer look finds a dip of any depth. A crack in a dark stain is deeper in a
    longer look too, but already shows as a narrow dip in a short one.
    """
    if not stations:
        return []
    few = [rows[np.linspace(0, len(rows) - 1, _STATIONS_PER_LOOK, dtype=int)] for rows in stations]
    looks = _dips(grey, np.concatenate([_widened(rows, w) for rows in few for w in _WIDENINGS]))
    shape, factors = (len(reach_px), len(_WIDENINGS), _STATIONS_PER_LOOK), np.array(_WIDENINGS)
    depths = np.median(looks.depth_levels.reshape(shape), axis=2)
    deepest = depths.max(axis=1, keepdims=True)
    limits_px = 0.6 * np.outer(reach_px, factors)[..., None]
    is_narrow = np.mean(looks.half_px.reshape(shape) < limits_px, axis=2) > 0.5
    is_enough = depths >= np.where(is_narrow, 0.2 * deepest, 0.7 * deepest - 10)
    return list(factors[is_enough.argmax(axis=1)])


def _prevailing(steepness: Floats) -> Floats:
    known = np.isfinite(steepness)
    result = steepness.copy()
    if known.sum() > _SHAPE_STATIONS:
        result[known] = ndimage.median_filter(steepness[known], _SHAPE_STATIONS, mode="mirror")
    elif known.any():
        result[known] = median(steepness[known])
    return result


def _dips(grey: Grey, stations: Floats) -> Dips:
    if len(stations) > _STATIONS_AT_ONCE or np.ptp(stations[:, :2], axis=0).max() > _MAX_SPREAD_PX:
        halves = (_dips(grey, half) for half in np.array_split(stations, 2))
        return Dips(*map(np.concatenate, zip(*halves, strict=True)))
    x, y, along_x, along_y, search_px, reach_px = stations.T[..., None]
    margin_px = reach_px.max() + 4
    left, top = (int(max(0, axis.min() - margin_px)) for axis in (x, y))
    window = grey[top : int(y.max() + margin_px), left : int(x.max() + margin_px)]
    across_px = reach_px * np.linspace(-1, 1, _SAMPLES_ACROSS, dtype=np.float32)
    x, y = x - left - across_px * along_y, y - top + across_px * along_x
    levels = np.zeros(x.shape, np.float32)
    # Averaging along the crack quietens the surface's grain. Linear sampling would add blur.
    for step in (-1, 0, 1):
        places = (x + step * along_x, y + step * along_y)
        levels += cv2.remap(window, *places, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return measure_dips(levels / 3, 2 * reach_px[:, 0] / (_SAMPLES_ACROSS - 1), search_px[:, 0])

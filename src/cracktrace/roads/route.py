"""From positions to distance along the road, and the stretch of road that each frame stands for."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats

_EQUATOR_M, _ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_99e-3
# A standing receiver wanders by metres. Summing its steps would add road that is not there.
_STRIDE_M = 10
# One fix this far from both its neighbours, which agree, is a glitch.
_GLITCH_M = 100


def local_metres(latitudes: Floats, longitudes: Floats) -> Floats:
    """Return (N, 2) metres east and north of the first position, summed step by step."""
    north, east = np.radians(latitudes), np.unwrap(np.radians(longitudes))
    middle = (north[1:] + north[:-1]) / 2
    flattening = 1 - _ECCENTRICITY_SQUARED * np.sin(middle) ** 2
    steps_m = np.column_stack(
        [
            np.diff(east) * _EQUATOR_M * np.cos(middle) / flattening**0.5,
            np.diff(north) * _EQUATOR_M * (1 - _ECCENTRICITY_SQUARED) / flattening**1.5,
        ]
    )
    return np.vstack([[0, 0], np.cumsum(steps_m, axis=0)])


def chainages_m(places_m: Floats) -> Floats:
    """Return each of the (N, 2) places' distance along the route that they form, in order."""
    places_m = _without_glitches(places_m)
    # A running median leaves steady travel as it is, and calms a stop.
    calm_m = ndimage.median_filter(places_m, (7, 1), mode="nearest")
    places_m = np.where(np.hypot(*(calm_m - places_m).T)[:, None] < _STRIDE_M, calm_m, places_m)
    points = (places_m[:, 0] + 1j * places_m[:, 1]).tolist()
    anchors = [0]
    for number, point in enumerate(points):
        if abs(point - points[anchors[-1]]) >= _STRIDE_M:
            anchors.append(number)
    if anchors[-1] != len(points) - 1:
        anchors.append(len(points) - 1)
    chainages, start_m = np.zeros(len(points)), 0.0
    for first, last in pairwise(anchors):
        chord = places_m[last] - places_m[first]
        length_m = float(np.hypot(*chord))
        along_m = (places_m[first : last + 1] - places_m[first]) @ chord / max(length_m, 1e-9)
        chainages[first : last + 1] = start_m + np.clip(along_m, 0, length_m)
        start_m += length_m
    return chainages


@dataclass(frozen=True, slots=True, eq=False)
class Stretches:
    """Each frame stands for the road from ``start_m`` to ``end_m``, with ``sharing`` frames."""

    start_m: Floats
    end_m: Floats
    sharing: Floats


def stretches(chainages: Floats) -> Stretches:
    """Give each frame the road that is nearer to it than to any other, except across a gap.

    A hundred frames at a red light then count as much as one.
    """
    places, place_of, counts = np.unique(
        chainages.round(3), return_inverse=True, return_counts=True
    )
    gaps_m = np.diff(places)
    # A gap is a step far longer than those before and after it.
    around = np.arange(7) != 3
    usual_m = (
        ndimage.maximum_filter(gaps_m, footprint=around, mode="constant")
        if len(gaps_m) > 1
        else gaps_m
    )
    halves_m = np.minimum(gaps_m / 2, np.maximum(1.5 * usual_m, 1.0))
    start_m, end_m = places - np.r_[0, halves_m], places + np.r_[halves_m, 0]
    return Stretches(start_m[place_of], end_m[place_of], counts[place_of])


def _without_glitches(places_m: Floats) -> Floats:
    if len(places_m) < 3:
        return places_m
    between_m = (places_m[2:] + places_m[:-2]) / 2
    off_m = np.hypot(*(places_m[1:-1] - between_m).T)
    is_glitch = off_m > np.maximum(_GLITCH_M, 5 * np.hypot(*(places_m[2:] - places_m[:-2]).T))
    steady_m = places_m.copy()
    steady_m[1:-1][is_glitch] = between_m[is_glitch]
    return steady_m

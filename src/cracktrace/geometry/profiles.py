"""A crack's width from the grey levels along a line across it.

A wide crack is as wide as its dip at half depth. A hairline is not: blur spreads its dip and
makes it shallow, but keeps its area. So its width is that area over the contrast that a black
opening would have, after Benz and Rodehorst's rectangle transform (2021).
"""

from typing import NamedTuple

import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask

_BLACK_LEVEL = 20.0
_MIN_DEPTH_LEVELS = 4.0
# How far blur carries a crack's darkness beyond its half-depth edge.
_SKIRT_PX = 2.0


class Dips(NamedTuple):
    """One value per profile. The width is NaN where there is no dip to measure."""

    width_px: Floats
    depth_levels: Floats


def measure_dips(profiles: Floats, step_px: Floats, search_px: Floats) -> Dips:
    """Measure the dark dip near the middle of each profile.

    Args:
        profiles: (N, S) grey levels on the 0-255 scale.
        step_px: (N,) distance between a profile's samples.
        search_px: (N,) how far from the middle the dip's darkest point may lie.
    """
    count, samples = profiles.shape
    from_middle_px = np.abs(np.arange(samples) - (samples - 1) / 2) * step_px[:, None]
    darkest = np.where(from_middle_px <= search_px[:, None], profiles, np.inf).argmin(axis=1)

    # Row 0 runs left from the darkest point and row 1 right; each bank has its own brightness.
    places = darkest[:, None] + np.array([-1, 1])[:, None, None] * np.arange(samples)
    exists = (places >= 0) & (places < samples)
    banks = profiles[np.arange(count)[:, None], np.clip(places, 0, samples - 1)]
    out_px = np.arange(samples) * step_px[:, None]

    floor = banks[0, :, 0]
    surface = _median(banks, exists & (np.abs(places - samples / 2) > samples / 4))
    edge_px = _crossing(banks, exists, (floor + surface) / 2) * step_px
    # Now that the dip is roughly known, read the surface beside it and the floor within it,
    # which frees both from the length of the profile and so from the mask.
    span_px = edge_px.sum(axis=0)
    skirt_px = edge_px + _SKIRT_PX + 0.1 * span_px
    beside = exists & (out_px > skirt_px[..., None])
    beside &= out_px < (skirt_px + 6 + 0.5 * span_px)[..., None]
    surface = _median(banks, beside)
    within = out_px <= np.maximum(edge_px - _SKIRT_PX, 0)[..., None]
    floor = _median(np.hstack(list(banks)), np.hstack(list(within)))

    depth = surface - floor
    narrow_px, half_px, broad_px = (
        (_crossing(banks, exists, floor + share * depth) * step_px).sum(axis=0)
        for share in (0.25, 0.5, 0.75)
    )
    black = np.minimum(np.minimum(_BLACK_LEVEL, surface / 5), floor)
    darkness = np.maximum(surface[..., None] - banks, 0) * (out_px <= skirt_px[..., None])
    area = (darkness.sum(axis=-1) - darkness[..., 0] / 2) * step_px
    area_px = (area / np.maximum(surface - black, 1)).sum(axis=0)

    # The floor is really seen where the dip is much wider than blur, or has steep sides.
    steepness = narrow_px / np.maximum(broad_px, 1e-6)
    resolved = np.maximum(
        _ramp(half_px, 4.0, 6.5), _ramp(steepness, 0.47, 0.56) * _ramp(half_px, 2.3, 3.0)
    )
    width_px = resolved * half_px + (1 - resolved) * np.minimum(area_px, half_px)
    # The edge of a shadow is dark on one side and rises only on the other.
    shallow, deep = depth.min(axis=0), depth.max(axis=0)
    is_dip = (shallow >= _MIN_DEPTH_LEVELS) & (shallow > deep / 5) & (width_px > 0)
    return Dips(np.where(is_dip, width_px, np.nan), np.where(is_dip, shallow, 0))


def _crossing(banks: Floats, exists: Mask, level: Floats) -> Floats:
    """Return how many samples out each bank rises through a level.

    Of several crossings it takes the one that encloses most darkness, so a pale stone in the
    crack does not end it.
    """
    below = np.where(exists, np.nan_to_num(level)[..., None] - banks, -255)
    # Brightness counts double, so that a second crack or a pore nearby is not drawn in.
    enclosed = np.cumsum(np.where(below < 0, 2 * below, below), axis=-1)
    last = enclosed[..., :-1].argmax(axis=-1)
    inside, outside = _at(below, last), _at(below, last + 1)
    return np.asarray(last + np.clip(inside / np.maximum(inside - outside, 1e-6), 0, 1))


def _median(values: Floats, chosen: Mask) -> Floats:
    """Return the median of the chosen values along the last axis, or NaN if there are none."""
    ordered = np.sort(np.where(chosen, values, np.nan), axis=-1)
    count = chosen.sum(axis=-1)
    return np.asarray((_at(ordered, (count - 1) // 2) + _at(ordered, count // 2)) / 2)


def _at(values: Floats, places: Ints) -> Floats:
    return np.take_along_axis(values, places[..., None], axis=-1)[..., 0]


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))

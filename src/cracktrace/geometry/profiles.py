"""A crack's width from the grey levels along a line across it.

A wide crack is as wide as its dip at half depth. A hairline is not: blur spreads its dip and
makes it shallow, but keeps its area. So its width is that area over the contrast that a black
opening would have, after Benz and Rodehorst's rectangle transform (2021).
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.intervals import SHARP_DIP_PX

_BLACK_LEVEL = 20.0
_MIN_DEPTH_LEVELS = 3.0
# Of two valleys that differ by less than this, the one on the centre line is the crack.
_CENTRING_LEVELS = 10.0
# How far blur carries a crack's darkness beyond its half-depth edge.
_SKIRT_PX = 2.0
# A blurred slot's steepness tells what share of its half-depth width is its own.
_STEEPNESS, _SHARE_OF_HALF = (0.46, 0.472, 0.495, 0.53, 0.6), (0, 0.8, 0.92, 0.98, 1)


class Dips(NamedTuple):
    """One value per profile; NaN where there is no dip to measure.

    Attributes:
        half_px: The dip's width at half depth.
        area_px: The width of a black opening that would take away as much light.
        steepness: Its width near the floor over its width near the surface. Blur alone leaves
            0.46, and a flat floor more.
        contrast: Its depth, as a share of the surface's brightness.
    """

    half_px: Floats
    area_px: Floats
    steepness: Floats
    contrast: Floats
    depth_levels: Floats


def measure_dips(profiles: Floats, step_px: Floats, search_px: Floats) -> Dips:
    """Describe the dark dip near the middle of each profile.

    Args:
        profiles: (N, S) grey levels on the 0-255 scale.
        step_px: (N,) distance between a profile's samples.
        search_px: (N,) how far from the middle the dip's darkest point may lie.
    """
    count, samples = profiles.shape
    steps = np.arange(samples, dtype=np.float32)
    from_middle_px = np.abs(steps - (samples - 1) / 2) * step_px[:, None]
    # A slope down into a shadow is darker than a hairline beside it, but is no valley. A clearly
    # darker valley just beyond the search is the crack, and the mask is a little off.
    is_slope = profiles > np.minimum(np.roll(profiles, 1, axis=1), np.roll(profiles, -1, axis=1))
    beyond_px = from_middle_px - search_px[:, None]
    ranks = np.where(
        beyond_px <= _SKIRT_PX, profiles + 255 * is_slope + 30 * (beyond_px > 0), np.inf
    )
    darkest = (ranks + _CENTRING_LEVELS * from_middle_px / search_px[:, None]).argmin(axis=1)

    # Row 0 runs left from the darkest point and row 1 right; each bank has its own brightness.
    # No bank is longer than this, and what lies beyond a profile's end is marked as NaN.
    length = int(np.maximum(darkest, samples - 1 - darkest).max()) + 1
    padded = np.full((count, samples + 2 * length), np.nan, np.float32)
    padded[:, length:-length] = profiles
    windows, rows = sliding_window_view(padded, length, axis=1), np.arange(count)
    banks = np.stack([windows[rows, darkest + 1, ::-1], windows[rows, darkest + length]])
    exists = banks == banks
    out_px = steps[:length] * step_px[:, None]
    to_outer = np.array([darkest - samples / 4, 3 * samples / 4 - darkest], np.float32)

    floor = banks[0, :, 0]
    surface = _median(banks, exists & (steps[:length] > to_outer[..., None]))
    # A bank that falls away again into shadow ends at its crest.
    near = out_px <= np.maximum(1.5 * _SKIRT_PX, step_px[:, None])
    crest = np.where(exists & near, banks, 0).max(axis=-1)
    behind = np.where(exists & ~near & (out_px <= 4 * _SKIRT_PX), banks, 255).min(axis=-1)
    in_shadow = np.minimum(surface, behind) < (floor + crest) / 2
    # Grain or a pale stone in a wide crack is a crest too, but leaves most of the depth above it.
    notch = crest.min(axis=0) - floor
    in_shadow &= notch > np.maximum(0.5 * (surface.min(axis=0) - floor), 2 * _MIN_DEPTH_LEVELS)
    exists &= near | ~in_shadow[..., None]
    surface = np.where(in_shadow, crest, surface)
    edge_px = _crossing(banks, exists, (floor + surface) / 2) * step_px
    # Now that the dip is roughly known, read the surface beside it and the floor within it,
    # which frees both from the length of the profile and so from the mask.
    span_px = edge_px.sum(axis=0)
    skirt_px = edge_px + _SKIRT_PX + 0.1 * span_px
    beside = exists & (out_px > skirt_px[..., None])
    beside &= out_px < (skirt_px + 6 + 0.5 * span_px)[..., None]
    surface = np.where(in_shadow, crest, _median(banks, beside))
    within = out_px <= np.maximum(edge_px - _SKIRT_PX, 0)[..., None]
    floor = _median(np.hstack(list(banks)), np.hstack(list(within)))

    depth = surface - floor
    narrow_px, half_px, broad_px = (
        (_crossing(banks, exists, floor + share * depth) * step_px).sum(axis=0)
        for share in (0.25, 0.5, 0.75)
    )
    black = np.minimum(np.minimum(_BLACK_LEVEL, surface / 5), floor)
    darkness = surface[..., None] - banks
    # The dip ends where the surface is first reached: the grain beyond is no part of it.
    in_dip = np.logical_and.accumulate((darkness > 0) | (out_px <= edge_px[..., None]), axis=-1)
    in_dip &= exists & (out_px <= skirt_px[..., None])
    darkness = np.where(in_dip, np.maximum(darkness, 0), 0)
    area = (darkness.sum(axis=-1) - darkness[..., 0] / 2) * step_px
    area_px = (area / np.maximum(surface - black, 1)).sum(axis=0)

    # The edge of a shadow is dark on one side and rises only on the other.
    shallow, deep = depth.min(axis=0), depth.max(axis=0)
    is_dip = (shallow >= _MIN_DEPTH_LEVELS) & (shallow > deep / 5) & (half_px > 0)
    steepness = narrow_px / np.maximum(broad_px, 1e-6)
    contrast = (depth / np.maximum(surface, 1)).min(axis=0)
    half_px, area_px, steepness, contrast = np.where(
        is_dip, [half_px, area_px, steepness, contrast], np.nan
    )
    return Dips(half_px, area_px, steepness, contrast, np.where(is_dip, shallow, 0))


def opening_px(dips: Dips) -> Floats:
    """Return the crack's width: the black opening's, unless the dip's shape shows a wider one."""
    black_px = np.minimum(dips.area_px, dips.half_px)
    by_shape_px = dips.half_px * np.interp(dips.steepness, _STEEPNESS, _SHARE_OF_HALF)
    is_slot = _ramp(dips.steepness, 0.56, 0.64) * _ramp(dips.half_px, 3.5, 4.5)
    is_slot *= _ramp(dips.contrast, 0.08, 0.14)
    # The shape of a dip that is faint, or no wider than blur, is the grain's doing.
    is_clear = _ramp(dips.half_px, SHARP_DIP_PX - 0.1, SHARP_DIP_PX + 0.2) * np.maximum(
        _ramp(dips.contrast, 0.17, 0.27), is_slot
    )
    width_px = black_px + is_clear * np.maximum(by_shape_px - black_px, 0)
    # No usable photo blurs a hairline this wide, so the crack has sloping walls. A faint or
    # pointed dip is a stain around a thin crack.
    is_wide = (
        _ramp(dips.half_px, 6, 10)
        * _ramp(dips.contrast, 0.25, 0.4)
        * _ramp(dips.steepness, 0.2, 0.35)
    )
    return np.asarray(width_px + is_wide * (dips.half_px - width_px))


def _crossing(banks: Floats, exists: Mask, level: Floats) -> Floats:
    """Return how many samples out each bank rises through a level.

    Of several crossings it takes the one that encloses most darkness, so a pale stone in the
    crack does not end it.
    """
    below = np.where(exists, level[..., None] - banks, np.float32(-255))
    # Brightness counts double, so that a second crack or a pore nearby is not drawn in.
    last = np.cumsum(np.minimum(below, 2 * below), axis=-1)[..., :-1].argmax(axis=-1)
    inside, outside = _at(below, last), _at(below, last + 1)
    between = np.clip(inside / np.maximum(inside - outside, 1e-6), 0, 1)
    return np.asarray(last + between, np.float32)


def _median(values: Floats, chosen: Mask) -> Floats:
    """Return the median of the chosen values along the last axis, or NaN if there are none."""
    ordered = np.sort(np.where(chosen, values, np.nan), axis=-1)
    count = chosen.sum(axis=-1)
    return np.asarray((_at(ordered, (count - 1) // 2) + _at(ordered, count // 2)) / 2)


def _at(values: Floats, places: Ints) -> Floats:
    rows = values.reshape(places.size, -1)
    return rows[np.arange(places.size), places.ravel()].reshape(places.shape)


def _ramp(values: Floats, low: float, high: float) -> Floats:
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))

"""Gaps in a crack, where dust or glare hides it or its ends pass each other."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints
from cracktrace.segment.candidates import Points
from cracktrace.segment.evidence import Terms
from cracktrace.segment.passes import Level, Passes

# In the pixels of a tip's own level.
_LONGEST_PX, _DETOUR_PX = 128, 8
_MIN_OUTWARDS, _NEIGHBOURS = 0.4, 64
# Below this, the network sees no trace of a line.
_BARE_LOG_ODDS = -4.5
_SHARES_ALONG = np.linspace(0, 1, 7)[1:-1]


class Gaps(NamedTuple):
    """The numbers of the two points of each."""

    one: Ints
    other: Ints


def find_gaps(points: Points, groups: Ints, outwards: Floats, linked: Gaps) -> Gaps:
    """Return the shortest gap between each two groups, from a tip or along a given link."""
    tips = np.flatnonzero(abs(outwards) > _MIN_OUTWARDS)
    reach_px = _LONGEST_PX * points.factor[tips]
    apart_px, nearest = KDTree(points.xy).query(
        points.xy[tips], _NEIGHBOURS, distance_upper_bound=reach_px.max(initial=0)
    )
    rows, columns = np.nonzero(apart_px <= reach_px[:, None])
    one, other = np.r_[linked.one, tips[rows]], np.r_[linked.other, nearest[rows, columns]]
    one, other = (ends[groups[one] != groups[other]] for ends in (one, other))
    order = np.argsort(abs(points.places[one] - points.places[other]), kind="stable")
    pairs = np.sort([groups[one[order]], groups[other[order]]], axis=0)
    firsts = order[np.unique(pairs[0] * len(points) + pairs[1], return_index=True)[1]]
    return Gaps(one[firsts], other[firsts])


def describe_gaps(
    passes: Passes, points: Points, gaps: Gaps, outwards: Floats, log_odds: Floats, sure_px: Floats
) -> Terms:
    """``sure_px`` is the expected length of true crack in each point's group."""
    ends = np.array(gaps)
    step = points.places[gaps.other] - points.places[gaps.one]
    gap_px = abs(step) / points.factor[ends].max(axis=0)
    heading = step / np.maximum(abs(step), 1e-9) * np.array([[1], [-1]])
    pointing = (outwards[ends] * heading.conj()).real.clip(-1, 1)
    across_xy = sample_gaps(points, gaps).reshape(-1, 2)
    seen = np.max([level.read_log_odds(across_xy) for level in passes.levels[:3]], axis=0)
    seen = seen.reshape(-1, len(_SHARES_ALONG))
    return {
        "length": gap_px / _LONGEST_PX,
        "bare_length": gap_px / _LONGEST_PX * (seen < _BARE_LOG_ODDS).mean(axis=1),
        "log_length": np.log(gap_px + 4),
        "pointing_least": pointing.min(axis=0),
        "pointing_most": pointing.max(axis=0),
        "seen": seen.mean(axis=1),
        "weaker_end": log_odds[ends].min(axis=0),
        "stronger_end": log_odds[ends].max(axis=0),
        "weaker_side": np.log1p(sure_px[ends].min(axis=0)),
        "beyond_weaker_side": np.log((gap_px + 4) / (sure_px[ends].min(axis=0) + 4)).clip(0),
        "stronger_side": np.log1p(sure_px[ends].max(axis=0)),
    }


def sample_gaps(points: Points, gaps: Gaps) -> Floats:
    """Return (N, K, 2) places on the straight way across each gap."""
    start_xy, end_xy = points.xy[gaps.one, None], points.xy[gaps.other, None]
    return np.asarray(start_xy + _SHARES_ALONG[:, None] * (end_xy - start_xy))


def follow_gap(level: Level, ends_xy: Floats) -> Floats:
    """Return the minimal path between two places, by the level's probability and its darkness."""
    if math.dist(*ends_xy) <= 2 * _DETOUR_PX * level.factor:
        return ends_xy
    own_xy = np.rint(level.from_picture(ends_xy)).astype(int)
    own_xy = own_xy.clip(0, np.array(level.crack.shape[::-1]) - 1)
    from skimage.graph import route_through_array  # It is slow to import, and seldom needed.

    (left, top), (right, bottom) = (own_xy.min(axis=0) - _DETOUR_PX).clip(0), own_xy.max(axis=0)
    window = np.s_[top : bottom + _DETOUR_PX + 1, left : right + _DETOUR_PX + 1]
    cost = (level.grey[window] + 16.0) * (270.0 - level.crack[window])
    path_rc, _ = route_through_array(cost, *(own_xy - (left, top))[:, ::-1])
    path_xy = level.to_picture(np.array(path_rc)[:, ::-1] + (left, top))
    return np.vstack([ends_xy[:1], path_xy, ends_xy[1:]])

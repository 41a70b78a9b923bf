"""What speaks for and against each point of a centre line: the terms that a judge weighs."""

from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from cracktrace.core.arrays import Floats, Mask
from cracktrace.segment.candidates import AMPLE_PX, STEP_PX, Points
from cracktrace.segment.links import Links
from cracktrace.segment.passes import Passes

Terms: TypeAlias = dict[str, Floats]

# In a level's own pixels. The last two follow a line and do not turn off it at a junction.
_NEAR_PX, _FAR_PX, _ALONG_PX, _FAR_ALONG_PX = 16, 300, 60, 250
# The logarithm of a line's spread across over along: it says no more above the first, and below
# the second the line is as straight as a joint.
_WANDERING, _RULED = -1.5, -2.7
_NARROW_PX, _BESIDE_PX, _SURE_LOG_ODDS = 24, 64, 2
_PICTURE_SIDES_PX = 100, 2000


class Evidence(NamedTuple):
    """``outwards`` points out of a tip, as a complex number of about 1; along a line it is 0."""

    terms: Terms
    outwards: Floats


class _Surroundings(NamedTuple):
    """``axis`` is the line's direction with its angle doubled, so that it has no sign."""

    terms: Terms
    middle: Floats
    axis: Floats


def gather_evidence(passes: Passes, points: Points, links: Links) -> Evidence:
    """Lengths are in the pixels of each point's own level, so the terms hold at any distance."""
    local = _read_maps(passes, points)
    near = _survey(points, local, links, _NEAR_PX)
    around = {
        "near": near,
        "far": _survey(points, local, links, _FAR_PX),
        "along": _survey(points, local, _stiffen(links, points, near.axis, _ALONG_PX), _ALONG_PX),
        "far_along": _survey(
            points, local, _stiffen(links, points, near.axis, _FAR_ALONG_PX), _FAR_ALONG_PX
        ),
    }
    terms = local | {
        f"{key}_{reach}": own for reach, one in around.items() for key, own in one.terms.items()
    }
    terms |= {
        "level": 1.0 * points.level * (points.width_px < AMPLE_PX),
        "coarse": 1.0 * (points.level > 0),
        "coarse_and_thin": 1.0 * ((points.level > 0) & (points.width_px < AMPLE_PX)),
        "picture": rate_picture(passes, points),
    }
    return Evidence(terms, (points.places - near.middle) / (_NEAR_PX * points.factor))


def rate_picture(passes: Passes, points: Points) -> Floats:
    """A small picture has less room for a false crack, and cuts a true one short."""
    return np.asarray(np.log((np.sqrt(passes.whole_px2) / points.factor).clip(*_PICTURE_SIDES_PX)))


def _read_maps(passes: Passes, points: Points) -> Terms:
    seen = np.array([level.read_log_odds(points.xy) for level in passes.levels])
    finer, own, half, quarter = (
        seen[(points.level + step).clip(0, len(seen) - 1), np.arange(len(points))]
        for step in (-1, 0, 1, 2)
    )
    # At full size the network knows a narrow line best. Seen smaller, a pen's looks like a crack.
    is_narrow = points.width_px * 2.0**points.level <= _NARROW_PX
    denial = is_narrow * (own.clip(0) - seen[0].clip(0))
    beside, around = _find_finer(points, seen[0] > _SURE_LOG_ODDS)
    return {
        "own": own,
        "half": half,
        "quarter": quarter,
        "finer": finer - own,
        "denied": denial,
        "width": np.log1p(points.width_px),
        "beside": beside,
        "denied_beside": denial * beside,
        "around": around,
    }


def _find_finer(points: Points, is_sure: Mask) -> tuple[Floats, Floats]:
    """Say where a sure, finer line runs close by, as a crack does beside a pen's line, and where
    one runs within, as it does in a damp patch."""
    widths_px, apart_px = points.width_px * 2.0**points.level, np.full(len(points), np.inf)
    is_fine = is_sure & (points.level == 0) & (widths_px < AMPLE_PX)
    reach_px = max(_BESIDE_PX, widths_px.max() / 2 + 2 * STEP_PX) * points.factor.min()
    fine = KDTree(points.xy[is_fine], balanced_tree=False)
    apart_px[~is_fine] = fine.query(points.xy[~is_fine], distance_upper_bound=reach_px)[0]
    apart_px /= points.factor.min()
    is_within = apart_px <= widths_px / 2 + STEP_PX
    is_beside = ~is_within & (np.maximum(apart_px, widths_px) < _BESIDE_PX)
    return 1.0 * is_beside, 1.0 * (is_within & (widths_px > 2 * AMPLE_PX))


def _survey(points: Points, local: Terms, links: Links, reach_px: float) -> _Surroundings:
    """Return the means of the local terms within reach, and the shape of the line there."""
    x, y = points.xy.T
    sure = expit(local["own"]) * expit(local["half"])
    values = np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y, sure, *local.values()])
    length_px, *sums = links.sum_within(reach_px, values * points.length_px[:, None]).T
    mean_x, mean_y, xx, xy, yy, sure_share, *means = sums / length_px
    # The principal axes of the points' covariance.
    spread = (xx - mean_x**2 + yy - mean_y**2) / 2 / points.factor**2
    lean = ((xx - mean_x**2 - yy + mean_y**2) / 2 + 1j * (xy - mean_x * mean_y)) / points.factor**2
    along_px = np.sqrt(spread + abs(lean) + 1)
    straying = np.log(np.sqrt(np.maximum(spread - abs(lean), 0) + 0.1) / along_px)
    terms = dict(zip(local, means, strict=True)) | {
        "sure": np.log1p(sure_share * length_px),
        "extent": np.log(along_px),
        "wander": straying.clip(max=_WANDERING),
        "ruled": straying.clip(max=_RULED),
    }
    return _Surroundings(terms, mean_x + 1j * mean_y, lean / np.maximum(abs(lean), 1e-9))


def _stiffen(links: Links, points: Points, axis: Floats, reach_px: float) -> Links:
    """Make turns and steps aside dear, so that a false line gains little by touching a true one."""
    step = points.places[links.one] - points.places[links.other]
    step_axis, one, other = (
        (step / np.maximum(abs(step), 1e-9)) ** 2,
        axis[links.one],
        axis[links.other],
    )
    # Each of these is the square of an angle's sine.
    turn = abs(one - other) ** 2 / 4
    aside = (abs(one - step_axis) ** 2 + abs(other - step_axis) ** 2) / 8
    return replace(
        links, cost_px=links.cost_px * (1 + 4 * aside * links.is_gap) + 2 * reach_px * turn
    )

"""Which cracks and readings of a model's are doubtful."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import logit

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Branch, Flag, Tracing
from cracktrace.core.polylines import length_px
from cracktrace.core.readings import LocalScale, summarise_widths
from cracktrace.geometry.cracks import build_crack
from cracktrace.geometry.width import HOLD_PX, shift_certainty
from cracktrace.segment.decision import confidence
from cracktrace.segment.segmenter import Passes

# A reading's log-odds are a sum of these terms. The weights were chosen on whole photos of bridges,
# where what is wide, or swells beyond the rest of its line, is seldom a crack.
_FINE_PASS, _COARSE_PASS, _CONFIDENCE, _WIDTH, _SWELLING, _BASE = 0.5, 0.3, 0.8, -0.9, -2.0, -2.1
_SURE_CONFIDENCE, _DOUBTFUL_CONFIDENCE = 0.98, 0.4


def support_along(passes: Passes, points_xy: Floats, width_px: Floats) -> Floats:
    """Return the log-odds of each reading along a line, by what the network's passes saw there."""
    if np.isnan(width_px).all():
        return np.zeros(len(width_px))
    seen = logit(ndimage.uniform_filter1d(passes.along(points_xy), HOLD_PX + 1).clip(0.004, 0.996))
    swelling = np.log((width_px + 1) / (np.nanmedian(width_px) + 1)).clip(0)
    by_network = _FINE_PASS * seen[0] + _COARSE_PASS * seen[-1]
    return np.asarray(by_network + _WIDTH * np.log(width_px + 0.5) + _SWELLING * swelling + _BASE)


def build_rated_crack(
    branches: Sequence[Branch],
    mean_probability: float,
    mask_px: float,
    *,
    leaves_photo: bool,
    local_scale: LocalScale | None = None,
) -> Tracing:
    """Return a model's crack, whose confidence as a whole bears on each of its readings."""
    rating = confidence(mean_probability, sum(length_px(b.points_xy) for b in branches), mask_px)
    log_odds = _CONFIDENCE * logit(np.clip(rating, 0.01, _SURE_CONFIDENCE))
    branches = [shift_certainty(branch, log_odds) for branch in branches]
    if is_doubtful := rating < _DOUBTFUL_CONFIDENCE:
        branches = [replace(b, certainty=np.minimum(b.certainty, rating)) for b in branches]
    crack = build_crack(branches, leaves_photo=leaves_photo, local_scale=local_scale)
    flags = (Flag.DOUBTFUL, *crack.flags) if is_doubtful else crack.flags
    return replace(crack, confidence=rating, flags=flags)


def inherit_doubts(
    cracks: Sequence[Tracing], earlier: Sequence[Tracing], local_scale: LocalScale | None
) -> list[Tracing]:
    """Give cracks that were measured again from their mask the doubts that the model had."""
    owners = [crack for crack in earlier for branch in crack.branches for _ in branch.certainty]
    table = np.concatenate([branch.to_table() for crack in earlier for branch in crack.branches])
    places = KDTree(table[:, :2])

    def inherit(crack: Tracing) -> Tracing:
        nearest = [places.query(branch.points_xy)[1] for branch in crack.branches]
        source = owners[np.sort(np.concatenate(nearest))[sum(map(len, nearest)) // 2]]
        branches = tuple(
            replace(branch, certainty=np.where(np.isnan(branch.width_px), 0, table[own, 5]))
            for branch, own in zip(crack.branches, nearest, strict=True)
        )
        flags = (*crack.flags, Flag.DOUBTFUL) if source.is_doubtful else crack.flags
        crack = replace(crack, branches=branches, confidence=source.confidence, flags=flags)
        return summarise_widths(crack, local_scale)

    return list(map(inherit, cracks))

"""Turning parts of a surface's cracks into strokes on its photos, for a mark."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Branch
from cracktrace.core.polylines import find_runs, simplify
from cracktrace.core.readings import split_values
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.marks import Polyline, Strokes

_TOLERANCE_PX = 0.2


def trace_whole(branches: Sequence[Branch]) -> list[Polyline]:
    """Return strokes along all of a photo's own crack."""
    return [to_polyline(_inner_points(branch)) for branch in branches]


def trace_strokes(
    branches: Sequence[Branch], is_chosen: Mask | None, graph: PhotoGraph, view: View
) -> Strokes:
    """Return strokes along some points, or all. Where this photo ends, others carry them on."""
    strokes: Strokes = defaultdict(list, {view.id: []})
    if is_chosen is None:
        is_chosen = np.ones(sum(branch.count for branch in branches), bool)
    for branch, chosen in zip(branches, split_values(is_chosen, branches), strict=True):
        line_xy = _inner_points(branch)
        left = chosen[1:-1].copy() if branch.count > 2 else chosen.any(keepdims=True)
        other = view
        while left.any():
            is_shown = left & (other.shows(line_xy) | (not graph.is_group))
            if not is_shown.any() and other is not view:
                break
            for run in find_runs(is_shown):
                strokes[other.id].append(to_polyline(other.from_plane(line_xy[run])))
            if (left := left & ~is_shown).any():
                if (best := graph.find_best_view(line_xy[left])) is other:
                    break
                other = best
    return dict(strokes)


def to_polyline(points_xy: Floats) -> Polyline:
    corners_xy = simplify(points_xy.astype(float), _TOLERANCE_PX)
    return [(x, y) for x, y in corners_xy.round(3).tolist()]


def _inner_points(branch: Branch) -> Floats:
    """A branch's ends belong to the others that meet it too."""
    return branch.points_xy[1:-1] if branch.count > 2 else branch.points_xy.mean(0, keepdims=True)

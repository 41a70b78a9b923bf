"""Points linked into trees, and sums over what lies within reach along the links."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csgraph, csr_array
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.segment.candidates import STEP_PX, Points

# In the pixels of the finer of two points' levels. A gap counts as longer than it is.
_LINK_PX, _GAP_COST = 24, 2.0
_NEXT_PX = 2 * STEP_PX


@dataclass(frozen=True, slots=True, eq=False)
class Links:
    """The edges of a minimum spanning forest over ``count`` points."""

    count: int
    one: Ints
    other: Ints
    cost_px: Floats
    is_gap: Mask

    def sum_within(self, reach_px: float, values: Floats) -> Floats:
        """Sum (N, K) values round each point, weighted by exp(-distance along the links / reach).

        On a tree those weights are the covariance of an Ornstein-Uhlenbeck process, whose inverse
        is as sparse as the tree. So the cost is linear, however far the reach.
        """
        decay = np.exp(-self.cost_px / reach_px)
        across = decay / (decay**2 - 1)
        ends, own = np.concatenate([self.one, self.other]), np.arange(self.count)
        diagonal = 1 - np.bincount(ends, np.concatenate([across * decay] * 2), self.count)
        rows, columns = np.concatenate([self.other, self.one, own]), np.concatenate([ends, own])
        entries = np.concatenate([across, across, diagonal])
        precision = csc_array(_compress(self.count, columns, rows, entries), (self.count,) * 2)
        # A tree has no dense blocks to look for.
        solver = splu(precision, "MMD_AT_PLUS_A", 0, 1, 1, {"SymmetricMode": True})
        return np.asarray(solver.solve(values))


def link_points(points: Points) -> Links:
    found = [np.empty((0, 2), int)]
    for factor in np.unique(points.factor):
        own = np.flatnonzero(points.factor >= factor)
        pairs = KDTree(points.xy[own]).query_pairs(_LINK_PX * factor, output_type="ndarray")
        # Points come in the order of their levels, so a pair's first is its finer one.
        found.append(own[pairs[points.factor[own][pairs[:, 0]] == factor]])
    one, other = np.concatenate(found).T
    costs_px, _ = _rate_links(points, one, other)
    graph = csr_array(_compress(len(points), one, other, costs_px), (len(points),) * 2)
    forest = csgraph.minimum_spanning_tree(graph, overwrite=True)
    one, other = np.arange(len(points)).repeat(np.diff(forest.indptr)), forest.indices.astype(int)
    return Links(len(points), one, other, *_rate_links(points, one, other))


def _compress(count: int, major: Ints, minor: Ints, values: Floats) -> tuple[Floats, Ints, Ints]:
    """Return a sparse matrix's three arrays. SciPy's own conversion takes longer than a solve."""
    order = np.argsort(major * count + minor)
    starts = major[order].searchsorted(np.arange(count + 1))
    return values[order], minor[order].astype(np.int32), starts.astype(np.int32)


def _rate_links(points: Points, one: Ints, other: Ints) -> tuple[Floats, Mask]:
    apart_px = abs(points.places[one] - points.places[other])
    apart_px = np.maximum(apart_px / np.minimum(points.factor[one], points.factor[other]), 0.5)
    is_gap = (points.piece[one] != points.piece[other]) | (points.level[one] != points.level[other])
    is_gap |= apart_px > _NEXT_PX
    return np.where(is_gap, _GAP_COST * apart_px, apart_px), is_gap

"""Points linked into trees, and sums over what lies within reach along the links."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csgraph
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
        diagonal = 1 - np.bincount(ends, np.tile(across * decay, 2), self.count)
        places = np.r_[ends, own], np.r_[self.other, self.one, own]
        precision = coo_array((np.r_[across, across, diagonal], places)).tocsc()
        solver = splu(precision, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        return np.asarray(solver.solve(values))


def group_points(count: int, one: Ints, other: Ints) -> Ints:
    """Number the groups of points that these pairs hold together."""
    graph = coo_array((np.ones(len(one)), (one, other)), shape=(count, count))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], int)


def link_points(points: Points) -> Links:
    found = [np.empty((0, 2), int)]
    for factor in np.unique(points.factor):
        own = np.flatnonzero(points.factor >= factor)
        pairs = own[KDTree(points.xy[own]).query_pairs(_LINK_PX * factor, output_type="ndarray")]
        found.append(pairs[points.factor[pairs].min(axis=1) == factor])
    one, other = np.concatenate(found).T
    costs_px, _ = _rate_links(points, one, other)
    graph = coo_array((costs_px, (one, other)), shape=(len(points),) * 2)
    one, other = csgraph.minimum_spanning_tree(graph).tocoo().coords
    return Links(len(points), one, other, *_rate_links(points, one, other))


def _rate_links(points: Points, one: Ints, other: Ints) -> tuple[Floats, Mask]:
    apart_px = abs(points.places[one] - points.places[other])
    apart_px = np.maximum(apart_px / np.minimum(points.factor[one], points.factor[other]), 0.5)
    is_gap = (points.piece[one] != points.piece[other]) | (points.level[one] != points.level[other])
    is_gap |= apart_px > _NEXT_PX
    return np.where(is_gap, _GAP_COST * apart_px, apart_px), is_gap

"""Cutting and linking the branches of a crack. Branches that meet share their end point exactly."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Branch
from cracktrace.core.polylines import find_runs
from cracktrace.core.readings import join_points
from cracktrace.geometry.chains import chain_branches, follow_chains

Node: TypeAlias = tuple[float, ...]
"""The x and y of a branch's end."""

# What a cut leaves of a branch is dropped if it has fewer points than this.
_CRUMB_POINTS = 10


def link(branches: Sequence[Branch], anchors: Collection[Node]) -> list[Branch]:
    """Make a junction of each anchor, or one branch of two that only meet there."""
    places, parts = np.array([complex(*node) for node in anchors]), []
    for branch in branches:
        is_anchor = np.isin(branch.points_xy[1:-1] @ (1, 1j), places)
        cuts = [0, *(np.flatnonzero(is_anchor) + 1).tolist(), branch.count - 1]
        parts += [branch.take(slice(start, stop + 1)) for start, stop in pairwise(cuts)]
    return fuse(parts, anchors)


def fuse(branches: Sequence[Branch], nodes: Collection[Node]) -> list[Branch]:
    """Make one branch of any two that meet at one of these nodes, where no third does."""
    partners: dict[int, int] = {}
    for node, ends in find_nodes(branches).items():
        if node in nodes and len(ends) == 2 and ends[0] // 2 != ends[1] // 2:
            partners |= {ends[0]: ends[1], ends[1]: ends[0]}
    fused = []
    for chain in follow_chains(len(branches), partners):
        first, *rest = (branches[number].take(np.s_[::step]) for number, step in chain)
        fused.append(Branch.join([first, *(branch.take(np.s_[1:]) for branch in rest)]))
    return fused


def cut(branches: Sequence[Branch], hits: Sequence[Mask]) -> list[list[Branch]]:
    """Return the branches of each piece that is left without these points, the longest first."""
    kept, cut_ends = list[Branch](), set[Node]()
    for branch, is_hit in zip(branches, hits, strict=True):
        runs = find_runs(~is_hit)
        if is_hit.any():
            runs = [run for run in runs if run.stop - run.start >= _CRUMB_POINTS]
            cut_ends.update(*(list_ends(branch.take(run)) for run in (np.s_[:], *runs)))
        kept += map(branch.take, runs)
    pieces: list[list[Branch]] = []
    loose: list[list[Branch]] = []
    for group in group_connected(kept):
        (loose if cut_ends.isdisjoint(find_nodes(group)) else pieces).append(group)
    # Across a mosaic's seams, a crack's branches may touch without sharing a point.
    pieces = pieces or loose[:1]
    for group in (group for group in loose if group is not pieces[0]):
        near = KDTree(join_points(group))
        min(pieces, key=lambda piece: near.query(join_points(piece))[0].min()).extend(group)
    through = _find_through_nodes(branches, hits)
    pieces = [fuse(piece, through) for piece in pieces if count_points(piece) >= _CRUMB_POINTS]
    return sorted(pieces, key=lambda piece: -count_points(piece))


def group_connected(branches: Sequence[Branch]) -> list[list[Branch]]:
    groups = DisjointSet(range(len(branches)))
    for first, *others in find_nodes(branches).values():
        for end in others:
            groups.merge(first // 2, end // 2)
    return [[branches[number] for number in sorted(group)] for group in groups.subsets()]


def find_tips(branches: Sequence[Branch]) -> Floats:
    """Return the (N, 2) ends that meet no other."""
    tips = [node for node, ends in find_nodes(branches).items() if len(ends) == 1]
    return np.reshape(tips, (-1, 2))


def find_nodes(branches: Sequence[Branch]) -> dict[Node, list[int]]:
    """Return the ends that meet at each node. End 2 n is branch n's first, and 2 n + 1 its last."""
    nodes = defaultdict(list)
    for end, node in enumerate(node for branch in branches for node in list_ends(branch)):
        nodes[node].append(end)
    return nodes


def list_ends(branch: Branch) -> list[Node]:
    return list(map(tuple, branch.points_xy[[0, -1]].tolist()))


def count_points(branches: Sequence[Branch]) -> int:
    return sum(branch.count for branch in branches)


def _find_through_nodes(branches: Sequence[Branch], hits: Sequence[Mask]) -> set[Node]:
    """Return the junctions through which a line runs on, and keeps both its arms.

    What is left of a T without one arm is a corner, but still two branches.
    """
    return {
        list_ends(branches[before])[step > 0]
        for chain in chain_branches([branch.points_xy for branch in branches])
        for (before, step), (after, next_step) in pairwise(chain)
        if not hits[before][::step][-_CRUMB_POINTS:].any()
        and not hits[after][::next_step][:_CRUMB_POINTS].any()
    }

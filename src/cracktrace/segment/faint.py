"""The likeliest of the lines that are not reported, for a reviewer to look at."""

import numpy as np
from scipy.sparse import coo_array, csgraph

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.faint_lines import FaintLine
from cracktrace.segment.card import Judge
from cracktrace.segment.judging import Lines, Scene, join_lines

# A reviewer is shown no more than this, and none that is shorter in its level's pixels.
_MOST_LINES, _SHORTEST_PX = 60, 32


def list_faint_lines(scene: Scene, is_member: Mask, judge: Judge) -> list[FaintLine]:
    """Return the lines that these points form, by the length of crack to be expected in them."""
    if scene.points.length_px[is_member].sum() < _SHORTEST_PX:
        return []
    lines = join_lines(scene, is_member, judge)
    sure_px, length_px = lines.total(scene.sure_px), lines.total(scene.points.length_px)
    shown = np.flatnonzero(length_px >= _SHORTEST_PX)
    shown = shown[np.argsort(-sure_px[shown], kind="stable")[:_MOST_LINES]]
    paths_xy = _find_longest_paths(scene, lines, shown)
    return list(map(FaintLine, paths_xy, (sure_px / length_px)[shown].tolist()))


def _find_longest_paths(scene: Scene, lines: Lines, groups: Ints) -> list[Floats]:
    """Return the points along the longest path through each of these groups' trees."""
    if not len(groups):
        return []
    links, count = scene.links, len(scene.points)
    owners = np.full(count, -1)
    owners[lines.members] = lines.groups
    is_used = (owners[links.one] == owners[links.other]) & ~links.is_gap
    one, other = (
        np.r_[links.one[is_used], lines.gaps.one],
        np.r_[links.other[is_used], lines.gaps.other],
    )
    steps_px = abs(scene.points.places[one] - scene.points.places[other]) + 0.1
    graph = coo_array((steps_px, (one, other)), shape=(count, count)).tocsr()
    members = [np.flatnonzero(owners == group) for group in groups]
    ends = [own[0] for own in members]
    for _ in range(2):  # The point farthest from any point is one end of the longest path.
        away_px, before, _ = csgraph.dijkstra(graph, False, ends, True, min_only=True)
        ends = [own[away_px[own].argmax()] for own in members]
    paths = [[end] for end in ends]
    for path in paths:
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
    return [scene.points.xy[path] for path in paths]

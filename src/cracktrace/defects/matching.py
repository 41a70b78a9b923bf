"""Is this the same line? The one answer, for the merge, the review and the visits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.cracks import Branch, Tracing
from cracktrace.core.polylines import find_runs, resample
from cracktrace.core.readings import split_values
from cracktrace.defects.networks import Node, group_connected, list_ends

SAME_LINE_PX = 6
"""Two tracings of one crack lie this near each other, besides half its width."""

# Lines that only cross, or meet end to end, share less than this many reaches, or this much of one.
_SHARED_REACHES, _SHARED_SHARE = 4, 0.6
# A line that strays no further than this many reaches from another adds nothing to it.
_STRAYING_REACHES = 1.5
# A stroke that is laid on another tracing of its line skips no more points of that in a row.
_SKIPPED_POINTS = 12
_GRAZED_POINTS, _END_POINTS = 8, 4


class Match(NamedTuple):
    """For each point that was asked about: the nearest one, and how far that is, in reaches."""

    nearest: Ints
    apart: Floats

    @property
    def is_near(self) -> Mask:
        return np.asarray(self.apart < 1)


class Graft(NamedTuple):
    """What a tracing adds to the lines that it runs along.

    Attributes:
        anchors: The points of those lines at which its ``branches`` end.
        owners: Those whose lines it runs along, and which it so shows to be one.
    """

    branches: list[Branch]
    anchors: set[Node]
    owners: list[int]


class LineIndex:
    """All points of some branches. Each branch has an owner, by default itself."""

    def __init__(self, branches: Sequence[Branch], owners: Sequence[int] | None = None) -> None:
        self.branches, counts = branches, [branch.count for branch in branches]
        self.points = Branch.join([Branch.unread(np.empty((0, 2), np.float32)), *branches])
        self._numbers: Ints = np.repeat(np.arange(len(branches)), counts)
        self._starts: Ints = np.cumsum([0, *counts])
        self.owners: Ints = (
            self._numbers if owners is None else np.array(owners, int)[self._numbers]
        )
        self._radii_px = np.where(self.points.is_sound, self.points.width_px / 2, 0)
        self._tree = KDTree(self.points.points_xy, balanced_tree=False, compact_nodes=False)

    @classmethod
    def of(cls, cracks: Sequence[Tracing]) -> Self:
        """Each branch's owner is the place of its crack among these."""
        owners = [at for at, crack in enumerate(cracks) for _ in crack.branches]
        return cls([branch for crack in cracks for branch in crack.branches], owners)

    def match(self, points_xy: Floats, reach_px: Floats | float) -> Match:
        """Half a line's width is added to the reach. Beyond two reaches, a point is far off."""
        if not self.points.count:
            return Match(np.zeros(len(points_xy), int), np.full(len(points_xy), np.inf))
        farthest_px = 2 * (np.max(reach_px, initial=0) + self._radii_px.max())
        apart_px, nearest = self._tree.query(points_xy, distance_upper_bound=farthest_px)
        nearest = nearest.clip(max=self.points.count - 1)
        return Match(nearest, apart_px / (reach_px + self._radii_px[nearest]))

    def find_nearest(self, points_xy: Floats) -> Ints:
        return np.asarray(self._tree.query(points_xy)[1])

    def is_within(self, points_xy: Floats, distance_px: float) -> Mask:
        """Say which points lie so near a centre line, however wide its crack is."""
        return np.asarray(self._tree.query(points_xy, distance_upper_bound=distance_px)[0] < np.inf)

    def follow(self, strokes_xy: Sequence[Floats], reach_px: float) -> Mask:
        """Say which points these strokes run along. What they only cross or graze is spared."""
        is_hit = np.zeros(self.points.count, bool)
        lines_xy = list(map(resample, strokes_xy))
        found = self.match(np.concatenate([np.empty((0, 2)), *lines_xy]), reach_px)
        stops = np.cumsum(list(map(len, lines_xy))).tolist()
        for own in map(slice, [0, *stops], stops):
            hit = np.unique(found.nearest[own][found.apart[own] < 1])
            is_break = (np.diff(hit) > _SKIPPED_POINTS) | (np.diff(self._numbers[hit]) != 0)
            for run in np.split(hit, np.flatnonzero(is_break) + 1):
                if len(run) >= min(_GRAZED_POINTS, max(len(hit) / 2, 1)):
                    is_hit[run[0] : run[-1] + 1] = True
        # No stroke has a branch's ends, which it shares with others.
        firsts, lasts = self._starts[:-1], self._starts[1:] - 1
        is_hit[firsts] |= is_hit[np.minimum(firsts + 1, lasts)]
        is_hit[lasts] |= is_hit[np.maximum(lasts - 1, firsts)]
        return is_hit

    def graft(
        self, branches: Sequence[Branch], reach_px: float, *, touched: Sequence[int] = ()
    ) -> Graft:
        """Return what is new in a tracing, tied to these lines where it leaves them.

        Args:
            touched: The lines with which it is one if it touches them. Others it must run along.
        """
        points = Branch.join(branches)
        found = self.match(points.points_xy, reach_px)
        near = found.nearest[found.is_near]
        owners, counts = np.unique(self.owners[near], return_counts=True)
        sizes = np.minimum(np.bincount(self.owners, minlength=1)[owners], points.count)
        is_along = counts > np.minimum(_SHARED_REACHES * reach_px, _SHARED_SHARE * sizes)
        owners = owners[is_along | np.isin(owners, touched)]
        if not len(owners):
            return Graft(list(branches), set(), [])
        is_covered = found.is_near & np.isin(self.owners[found.nearest], owners)
        new, ties = self._find_new(branches, found, is_covered)
        linked, added = DisjointSet(owners.tolist()), []
        for group in new:
            tied = [at for branch in group for at in ties[branch] if at is not None]
            for at in tied:
                linked.merge(int(self.owners[tied[0]]), int(self.owners[at]))
            added += [self._tie(branch, *ties[branch]) for branch in group]
        added += self._bridge(np.unique(found.nearest[is_covered]), linked)
        ends = {node for branch in added for node in list_ends(branch)}
        return Graft(added, ends, owners.tolist())

    def _find_new(
        self, branches: Sequence[Branch], found: Match, is_covered: Mask
    ) -> tuple[list[list[Branch]], dict[Branch, list[int | None]]]:
        """Return the connected parts that are not covered, and what each end of theirs lies by."""
        ties, farthest = {}, {}
        columns = (split_values(one, branches) for one in (is_covered, *found))
        for branch, covered, nearest, apart in zip(branches, *columns, strict=True):
            for run in find_runs(~covered):
                beside = run.start - 1, run.stop
                part = branch.take(run)
                ties[part] = [int(nearest[at]) if 0 <= at < branch.count else None for at in beside]
                farthest[part] = apart[run].max()
        groups = group_connected(list(ties))
        return [g for g in groups if max(map(farthest.__getitem__, g)) > _STRAYING_REACHES], ties

    def _tie(self, branch: Branch, before: int | None, after: int | None) -> Branch:
        parts = [branch]
        if before is not None:
            parts.insert(0, _draw_straight(branch, 0, self._find_anchor(before)).take(np.s_[:0:-1]))
        if after is not None:
            parts.append(_draw_straight(branch, -1, self._find_anchor(after)).take(np.s_[1:]))
        return Branch.join(parts)

    def _bridge(self, covered: Ints, linked: DisjointSet) -> list[Branch]:
        """Link, across the shortest gaps, the owners that a tracing passes straight between."""
        bridges, points_xy = [], self.points.points_xy
        while linked.n_subsets > 1:
            is_first = np.isin(self.owners[covered], list(linked.subsets()[0]))
            own, others = covered[is_first], covered[~is_first]
            gaps_px, nearest = KDTree(points_xy[own]).query(points_xy[others])
            start, end = int(own[nearest[gaps_px.argmin()]]), int(others[gaps_px.argmin()])
            linked.merge(int(self.owners[start]), int(self.owners[end]))
            first = replace(
                self.points.take(np.array([start])), points_xy=self._find_anchor(start)[None]
            )
            bridges.append(_draw_straight(first, 0, self._find_anchor(end)))
        return bridges

    def _find_anchor(self, at: int) -> Floats:
        """Prefer a branch's end close by, or what lies beyond the link would be left as a spur."""
        first, last = self._starts[self._numbers[at]], self._starts[self._numbers[at] + 1] - 1
        end = first if at - first < last - at else last
        return np.asarray(self.points.points_xy[end if abs(end - at) <= _END_POINTS else at])


def _draw_straight(branch: Branch, at: int, to_xy: Floats) -> Branch:
    """Return a line from one of a branch's points to another place, with that point's reading."""
    line_xy = resample(np.array([branch.points_xy[at], to_xy], float))
    return replace(branch.take(np.full(len(line_xy), at)), points_xy=line_xy)

"""Merging what a group's photos show into one set of cracks, each stretch once.

The photos are taken from the finest to the coarsest, so the order of their arrival does not
matter. Each adds the stretches that are new, and the readings that it shows better.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.cracks import Branch, Tracing
from cracktrace.core.readings import join_points, split_values
from cracktrace.defects.assembling import assemble
from cracktrace.defects.confirming import Confirmer
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.networks import Node, link, list_ends
from cracktrace.registration import Features

# A photo with a reliable reading is preferred to one without, unless it is this much coarser.
_SOUND_FACTOR = 1.5
# A reading gives way only to a clearly better one, or like photos would take turns at random.
_BETTER_FACTOR = 1.1


@dataclass(slots=True, eq=False)
class _Stretch:
    """A branch of the merge, with its readings' merits, and how many photos traced each point."""

    branch: Branch
    sighting: int
    merits: Floats
    votes: Ints


def merge_sightings(
    graph: PhotoGraph,
    sightings: Mapping[int, Sequence[Tracing]],
    read_features: Callable[[int], Features | None],
) -> list[Tracing]:
    """Return a group's cracks on its plane, numbered. Each has the id of its first sighting."""
    views = sorted(graph.views.values(), key=lambda view: _rank(view, sightings[view.id]))
    merger, confirmer = _Merger(graph), Confirmer(graph, read_features)
    # What one photo counts, another cannot make doubtful by being less sure of it.
    for standing in sorted({_find_standing(one) for own in sightings.values() for one in own}):
        for view in views:
            if own := [one for one in sightings[view.id] if _find_standing(one) == standing]:
                merger.add(view, own)
    cracks = [part for crack, votes in merger.finish() for part in confirmer.split(crack, votes)]
    return [replace(crack, number=number) for number, crack in enumerate(cracks, start=1)]


def _find_standing(crack: Tracing) -> tuple[bool, bool]:
    return crack.is_doubtful, crack.is_sealed


def _rank(view: View, sightings: Sequence[Tracing]) -> tuple[bool, int, float]:
    """Of photos that are about as fine, the one that has traced most is the sharpest."""
    fineness = round(np.log(view.detail_size) / np.log(_BETTER_FACTOR))
    return not view.is_surveyed, fineness, -sum(one.length_px for one in sightings)


class _Merger:
    def __init__(self, graph: PhotoGraph) -> None:
        self._graph, self._same = graph, DisjointSet()
        self._sightings: list[tuple[View, Tracing]] = []
        self._stretches: list[_Stretch] = []
        self._bounds = np.empty((0, 4))
        self._anchors: set[Node] = set()

    def add(self, view: View, tracings: Sequence[Tracing]) -> None:
        """Take in one photo's cracks of one standing."""
        near = [self._stretches[at] for at in np.flatnonzero(view.is_near(self._bounds))]
        lifted = [[self._graph.lift(view, branch) for branch in one.branches] for one in tracings]
        standing = _find_standing(tracings[0])
        alike = {
            one for one in near if _find_standing(self._sightings[one.sighting][1]) == standing
        }
        self._take_readings([one for one in near if one in alike], view, lifted)
        index = LineIndex([one.branch for one in near], [self._same[o.sighting] for o in near])
        for tracing, branches in zip(tracings, lifted, strict=True):
            self._same.add(sighting := len(self._sightings))
            self._sightings.append((view, tracing))
            added, anchors, owners = index.graft(branches, view.reach_px)
            self._anchors |= anchors
            for owner in owners:
                if _find_standing(self._sightings[owner][1]) == standing:
                    self._same.merge(owner, sighting)
            for branch in added:
                votes = np.ones(branch.count, int)
                self._stretches.append(_Stretch(branch, sighting, _rate(view, branch), votes))
        new_xy = (one.branch.points_xy for one in self._stretches[len(self._bounds) :])
        self._bounds = np.vstack([self._bounds, *([*xy.min(0), *xy.max(0)] for xy in new_xy)])

    def finish(self) -> Iterator[tuple[Tracing, Ints]]:
        """Yield each crack, in the order of its first sighting, with the votes for its points."""
        stretches = defaultdict(list)
        for stretch in self._stretches:
            stretches[self._same[stretch.sighting]].append(stretch)
        seen = {
            root: sorted(
                (self._sightings[at] for at in self._same.subset(root)),
                key=lambda one: (one[0].id, one[1].number),
            )
            for root in stretches
        }
        for root in sorted(seen, key=lambda root: (seen[root][0][0].id, seen[root][0][1].number)):
            own = [one.branch for one in stretches[root]]
            anchors = self._anchors & {node for branch in own for node in list_ends(branch)}
            branches = [_round_as_stored(branch) for branch in link(own, anchors)]
            votes = np.concatenate([one.votes for one in stretches[root]])
            parents = [tracing for _, tracing in seen[root]]
            yield (
                assemble(branches, parents, self._graph, is_hidden=False),
                votes[LineIndex(own).find_nearest(join_points(branches))],
            )

    def _take_readings(
        self, stretches: Sequence[_Stretch], view: View, lifted: Sequence[Sequence[Branch]]
    ) -> None:
        if not stretches:
            return
        index, branches = (
            LineIndex([b for own in lifted for b in own]),
            [s.branch for s in stretches],
        )
        found = index.match(join_points(branches), view.reach_px)
        offered = index.points.take(found.nearest)
        merits = np.where(found.is_near, _rate(view, index.points)[found.nearest], 0)
        for stretch, theirs, own in zip(
            stretches, offered.split(branches), split_values(merits, branches), strict=True
        ):
            stretch.votes += own > 0
            if (is_better := own > _BETTER_FACTOR * stretch.merits).any():
                stretch.branch = stretch.branch.replace_readings(is_better, theirs)
                stretch.merits = np.where(is_better, own, stretch.merits)


def _rate(view: View, lifted: Branch) -> Floats:
    merits = view.rate(view.from_plane(lifted.points_xy))
    return np.asarray(merits * np.where(lifted.is_sound, _SOUND_FACTOR, 1))


def _round_as_stored(branch: Branch) -> Branch:
    rounded = Branch.from_table(branch.to_table().astype(np.float32))
    return replace(rounded, photo_ids=branch.photo_ids)

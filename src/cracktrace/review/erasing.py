"""Erasing a branch or a stretch of a crack, and splitting a crack."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.errors import UsageError
from cracktrace.core.polylines import find_runs, resample
from cracktrace.core.readings import join_points, split_values
from cracktrace.defects.marks import EraseMark, SplitMark, VerdictMark
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.networks import cut, find_nodes, list_ends
from cracktrace.defects.state import LineDefect
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import Draft, name_cracks
from cracktrace.review.strokes import read_stroke

# Points are about a pixel apart, so lines that cross come this near.
_CROSSING_PX = 1.5
# What lies within so many of the brush's radii from a stroke's end may be only where it stopped.
_END_REACHES = 2.5


class _Brushed(NamedTuple):
    """A part of a branch that lies under the brush.

    Attributes:
        followed: How many of the stroke's points lie nearer to it than to any other line.
        is_meant: The stroke runs along it, and does not just cross it or end on it.
    """

    run: slice
    followed: int
    is_meant: bool


def erase(draft: Draft, edit: edits.Erase) -> Step:
    if len(edit.points_xy) == 1:
        line, at, _ = draft.find_crack_at(edit.points_xy[0], edit.reach_px)
        counts = [branch.count for branch in line.tracing.branches]
        numbers = np.repeat(np.arange(len(counts)), counts)
        hits = {line: numbers == numbers[at]}
    else:
        stroke_xy = resample(draft.view.to_plane(read_stroke(edit.points_xy)))
        hits = _brush(draft.standing, stroke_xy, edit.reach_px * draft.view.pixel_size)
    if not hits:
        raise UsageError("That stroke touches no crack. Drag along what is to go.")
    left, remarks = [], []
    for line, is_hit in hits.items():
        if cut(branches := line.tracing.branches, split_values(is_hit, branches)):
            left += (pieces := draft.add(EraseMark(strokes=draft.trace(line, is_hit))))
            remarks += [f"What is left is {name_cracks(pieces)}."] if len(pieces) > 1 else []
        else:
            draft.add(VerdictMark(strokes=draft.trace(line), verdict="rejected"))
            remarks.append(f"Nothing is left of crack {line.tracing.number}, so it is rejected.")
    what = "a branch" if len(edit.points_xy) == 1 else "a stretch"
    description = f"Erased {what} of {name_cracks([line.tracing.number for line in hits])}"
    middle_xy = draft.view.to_plane(np.array(edit.points_xy))[len(edit.points_xy) // 2]
    return draft.describe(description, left, middle_xy, " ".join(remarks))


def split(draft: Draft, edit: edits.Split) -> Step:
    if len(edit.points_xy) == 1:
        line, _, place_xy = draft.find_crack_at(edit.points_xy[0], edit.reach_px)
        places_xy = place_xy[None]
    else:
        knife = KDTree(resample(draft.view.to_plane(read_stroke(edit.points_xy))))
        crossings = {one: _find_crossings(one, knife) for one in draft.standing}
        if not (crossed := [one for one, places in crossings.items() if len(places)]):
            raise UsageError("That line crosses no crack.")
        places_xy = crossings[line := max(crossed, key=lambda one: one.tracing.length_px)]
    number, pieces = line.tracing.number, draft.add(SplitMark(strokes=draft.place(places_xy)))
    if len(pieces) < 2:
        raise UsageError(
            f"Crack {number} would stay in one piece. If it forms a loop, drag a line across "
            "both sides."
        )
    return draft.describe(f"Split crack {number} into {name_cracks(pieces)}", pieces, places_xy[0])


def _find_crossings(line: LineDefect, knife: KDTree) -> Floats:
    points_xy = join_points(line.tracing.branches)
    return np.asarray(
        points_xy[knife.query(points_xy, distance_upper_bound=_CROSSING_PX)[0] < np.inf]
    )


def _brush(
    lines: Sequence[LineDefect], stroke_xy: Floats, reach_px: float
) -> dict[LineDefect, Mask]:
    """Return what a stroke erases. One that follows a branch to its root spares the trunk."""
    index = LineIndex.of([one.tracing for one in lines])
    if not index.points.count:
        return {}
    apart_px, stations = KDTree(stroke_xy).query(
        index.points.points_xy, distance_upper_bound=reach_px
    )
    followed = np.bincount(index.find_nearest(stroke_xy), minlength=index.points.count)
    from_end_px = np.minimum(stations, len(stroke_xy) - stations)
    is_past = _lies_past_ends(index.points.points_xy, stroke_xy, stations)
    nodes, brushed, first = find_nodes(index.branches), [], 0
    for branch in index.branches:
        is_free = [len(nodes[end]) == 1 for end in list_ends(branch)]
        for own in find_runs(apart_px[first : first + branch.count] < np.inf):
            run, size = slice(first + own.start, first + own.stop), own.stop - own.start
            has_tip = (is_free[0] and own.start == 0) or (is_free[1] and own.stop == branch.count)
            is_clear = has_tip or from_end_px[run].max() > _END_REACHES * reach_px
            count, is_spur = int(followed[run].sum()), has_tip and size == branch.count
            # The brush's round ends take only what would be left as a stub.
            if len(along := np.flatnonzero(~is_past[run])):
                start = run.start + (along[0] if own.start else 0)
                run = slice(
                    start, run.start + along[-1] + 1 if own.stop < branch.count else run.stop
                )
            brushed.append(_Brushed(run, count, is_spur or (is_clear and 2 * count > size)))
        first += branch.count
    is_hit = np.zeros(index.points.count, bool)
    for one in brushed:
        is_hit[one.run] = one.is_meant or one is max(brushed, key=lambda other: other.followed)
    return {
        lines[at]: is_hit[index.owners == at] for at in np.unique(index.owners[is_hit]).tolist()
    }


def _lies_past_ends(points_xy: Floats, stroke_xy: Floats, stations: Ints) -> Mask:
    """``stations`` are the stroke's points that are nearest to each."""
    is_past = np.zeros(len(points_xy), bool)
    for end, inner in ((0, 1), (len(stroke_xy) - 1, -2)) if len(stroke_xy) > 1 else ():
        outwards = (points_xy - stroke_xy[end]) @ (stroke_xy[end] - stroke_xy[inner])
        is_past |= (stations == end) & (outwards > 0)
    return is_past

"""A surface's defects in one of its photos: their lines, and their pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cracktrace.assessment.parts import keep_part
from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.cracks import Branch, Crack, Flag, Tracing
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import length_px, resample, smooth
from cracktrace.core.readings import join_points, summarise_widths
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.networks import count_points
from cracktrace.geometry.course import course_of
from cracktrace.geometry.snapping import paint_opening

# A line eases onto the photo's own tracing of it over about this far.
_EASING_PX = 4
# A photo's own tracing stands where a crack, once eased onto it, lies this near.
_STANDS_PX = 2.5
_BLOCK_POINTS = 256


class _Blocks(NamedTuple):
    """A crack in short blocks, so that one of a thousand photos need not look at all of it.

    Attributes:
        spans: (N, 3) each one's branch, and its first and last point, which its neighbours share.
        bounds: (N, 4) its least and greatest x and y.
    """

    crack: Tracing
    spans: Ints
    bounds: Floats
    point_count: int

    @staticmethod
    @lru_cache(64)
    def of(crack: Tracing) -> "_Blocks":
        spans, bounds = [], []
        for number, branch in enumerate(crack.branches):
            for first in range(0, branch.count, _BLOCK_POINTS):
                own_xy = branch.points_xy[first : first + _BLOCK_POINTS + 1]
                spans.append((number, first, first + len(own_xy) - 1))
                bounds.append((*own_xy.min(axis=0), *own_xy.max(axis=0)))
        return _Blocks(crack, np.array(spans), np.array(bounds), count_points(crack.branches))

    def cut_near(self, view: View) -> tuple[Branch, ...]:
        """Return stretches that hold all that a photo shows, cut where it shows nothing."""
        runs: list[list[int]] = []
        for number, first, last in self.spans[view.is_near(self.bounds)].tolist():
            if runs and runs[-1][::2] == [number, first]:
                runs[-1][2] = last
            else:
                runs.append([number, first, last])
        return tuple(
            self.crack.branches[n].take(np.s_[first : last + 1]) for n, first, last in runs
        )


def project_crack(crack: Crack, graph: PhotoGraph, view: View, own: LineIndex) -> Crack | None:
    """Return what a photo shows of a crack, in its pixels, and on its ``own`` sightings."""
    blocks = _Blocks.of(crack)
    if not (near := blocks.cut_near(view)):
        return None
    is_shown = view.shows(join_points(near))
    if (part := keep_part(replace(crack, branches=near), is_shown, None)) is None:
        return None
    branches = []
    for branch in part.branches:
        line_xy = view.from_plane(branch.points_xy)
        if length_px(line_xy) > 1.5 * branch.count:  # This photo is finer than the plane.
            line_xy = resample(line_xy)
            branch = branch.take(np.linspace(0, branch.count - 1, len(line_xy)).round().astype(int))
        line_xy = _ease(line_xy, own, view.reach_px / view.pixel_size)
        widths_px = branch.widths_px / graph.find_width_factors(view, line_xy)
        branches.append(replace(branch.with_widths(widths_px), points_xy=line_xy))
    lines_xy, flags = [branch.points_xy for branch in branches], set(crack.flags)
    if is_shown.sum() < blocks.point_count:
        flags.add(Flag.LEAVES_PHOTO)
    doubt = crack.width_doubtful
    if doubt and doubt.xy and not (crack.is_doubtful or view.shows(np.array([doubt.xy]))[0]):
        flags.discard(Flag.TO_CHECK)  # A verdict here says nothing of that reading.
    readings = []
    for one in (one for one in crack.gauge_readings if view.shows(np.array([one.xy]))[0]):
        x, y = view.from_plane(np.array([one.xy]))[0].tolist()
        in_photo = one.in_photo and replace(one.in_photo, xy=(x, y))
        readings.append(replace(one, xy=(x, y), in_photo=in_photo))
    seen = replace(
        part,
        branches=tuple(branches),
        length_px=sum(map(length_px, lines_xy)),
        direction_deg=course_of(lines_xy)[0],
        flags=tuple(sorted(flags)),
        gauge_readings=tuple(readings),
        grade_if_accepted=crack.grade_if_accepted if Flag.TO_CHECK in flags else None,
    )
    return summarise_widths(seen, view.scale.across if view.scale else None)


def outline_cracks(
    cracks: Sequence[Tracing],
    sightings: Sequence[Tracing],
    outlines: Mapping[int, Outline],
    size_px: tuple[int, int],
) -> Outline:
    """Return the pixels of some of a photo's cracks.

    They are those of its sightings where these still stand, and else painted from the widths.
    """
    by_lines = {id(one.branches): one for one in sightings}
    whole = [by_lines.pop(id(one.branches), None) for one in cracks]
    found = [outlines[one.number] for one in whole if one]
    if changed := [crack for crack, same in zip(cracks, whole, strict=True) if same is None]:
        standing, rest = LineIndex.of(changed), list(by_lines.values())
        found += (_keep_standing(one, outlines[one.number], standing) for one in rest)
        traced = LineIndex.of(rest)
        for crack in changed:
            is_new = ~traced.is_within(join_points(crack.branches), _STANDS_PX)
            if (new := keep_part(crack, is_new, None)) is not None:
                found.append(paint_opening(new, size_px))
    return Outline.join(found)


def _ease(line_xy: Floats, own: LineIndex, reach_px: float) -> Floats:
    """Move a line sideways onto a tracing. Branches that meet move alike where they do."""
    if not own.points.count:
        return line_xy
    found = own.match(line_xy, reach_px)
    steps_xy = np.where(found.is_near[:, None], own.points.points_xy[found.nearest] - line_xy, 0)
    return np.asarray(line_xy + smooth(steps_xy, _EASING_PX))


def _keep_standing(sighting: Tracing, outline: Outline, standing: LineIndex) -> Outline:
    stands = standing.is_within(join_points(sighting.branches), _STANDS_PX)
    if stands.all() or not stands.any():
        return outline if stands.all() else Outline.join([])
    pixels_xy, own = outline.pixels_xy, LineIndex.of([sighting])
    is_kept = stands[own.find_nearest(pixels_xy)]
    # Pixels within a line's own width stay, or a side branch would leave a notch in it.
    is_kept[~is_kept] = standing.match(pixels_xy[~is_kept], 1).is_near
    return Outline.from_pixels(pixels_xy[is_kept])

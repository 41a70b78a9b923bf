"""From a reviewer's rough line to their own sighting, which is one with all that it touches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Branch, Flag, Tracing
from cracktrace.core.errors import UsageError
from cracktrace.core.polylines import (
    find_nearest,
    find_runs,
    length_px,
    pixels_under,
    resample,
    smooth,
)
from cracktrace.core.pyramid import count_spare_octaves
from cracktrace.defects.assembling import assemble
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.marks import LineMark
from cracktrace.defects.matching import SAME_LINE_PX, LineIndex
from cracktrace.defects.networks import find_tips
from cracktrace.geometry.snapping import SnappedLine, snap_line
from cracktrace.geometry.width import read_widths
from cracktrace.pipeline.pictures import encode_preview
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import Draft, name_cracks
from cracktrace.review.strokes import read_around, read_stroke
from cracktrace.segment.gauge import read_strip
from cracktrace.sources.originals import Kind

_SHORTEST_PX, _LONGEST_GAP_PX = 10, 1000
# A hand strays this far over the edge beside a crack that runs along it.
_OVER_EDGE_PX = 20
# The mean clarity of nearly all lines on bare concrete stays under this.
_CRACK_CLARITY = 0.5
# Where a line is less clear than this, the gauge would read the surface's texture.
_SEEN_CLARITY = 0.38
# A faint line stops a little short of the crack that it continues.
_FAINT_REACH_PX = 48
# About as much of a line bears on the width at one point.
_CONTEXT_POINTS = 84
# A line bends onto the crack that it meets over this many points.
_EASE_POINTS = 8


class NoCrackError(UsageError):
    """The photo shows no crack along a drawn line. ``as_drawn`` keeps it all the same."""


def draw(draft: Draft, edit: edits.Draw) -> Step:
    reach_px, rough_xy = float(np.clip(edit.reach_px, 6, 120)), _keep_inspected(draft, edit)
    if edit.as_drawn:
        line_xy = resample(smooth(rough_xy, 2))
        line = SnappedLine(line_xy, np.zeros(len(line_xy)))
    else:
        line = _snap(draft, draft.view, rough_xy, reach_px)
    return _add_line(draft, line, rough_xy, reach_px / 2, is_vouched_for=edit.as_drawn, verb="Drew")


def take_in(draft: Draft, edit: edits.TakeIn) -> Step:
    """The model has put the line on its crack already, so it is measured where it lies."""
    if (faint := draft.photo.faint_lines.get(edit.line)) is None:
        raise UsageError(f"This photo has no faint line {edit.line} that is not traced already.")
    line_xy = resample(smooth(resample(faint.points_xy), 2))
    line = SnappedLine(line_xy, np.ones(len(line_xy)))
    return _add_line(draft, line, line_xy, _FAINT_REACH_PX / 2, is_vouched_for=True, verb="Took in")


def join(draft: Draft, edit: edits.Join) -> Step:
    lines = list(map(draft.line, dict.fromkeys(edit.cracks)))
    if len(lines) < 2 or any(line.verdict == "rejected" for line in lines):
        raise UsageError("Select two or more cracks that are not rejected.")
    joined, *left = (line.tracing for line in lines)
    if any(crack.is_sealed != joined.is_sealed for crack in left):
        raise UsageError("A sealed crack and an open one are counted apart, and cannot be joined.")
    remark = ""
    while left:  # Always across the shortest gap.
        own, others = LineIndex.of([joined]), LineIndex.of(left)
        near_xy = own.points.points_xy[own.find_nearest(others.points.points_xy)]
        at = (gaps_px := np.hypot(*(near_xy - others.points.points_xy).T)).argmin()
        crack, ends_xy = (
            left[others.owners[at]],
            np.array([near_xy[at], others.points.points_xy[at]]),
        )
        view = draft.surface.graph.find_best_view(ends_xy)
        if gaps_px[at] > _LONGEST_GAP_PX or not view.shows(ends_xy).all():
            raise UsageError(f"Crack {crack.number} is far from the rest. Draw the link instead.")
        link = _bridge(draft, view, resample(view.from_plane(ends_xy.astype(float))))
        line = _carry_on(link, link.points_xy, _project(view, [joined, crack]), SAME_LINE_PX)
        (number,), remark = _store(draft, view, line, is_sealed=crack.is_sealed), _remark(link)
        joined = draft.line(number).tracing
        left = [one for one in left if one.number in draft.surface.defects.lines.keys() - {number}]
    names = name_cracks([line.tracing.number for line in lines])
    return draft.describe(
        f"Joined {names}", [number], ends_xy[0], "" if joined.is_sealed else remark
    )


def _add_line(
    draft: Draft,
    line: SnappedLine,
    rough_xy: Floats,
    touch_px: float,
    *,
    is_vouched_for: bool,
    verb: str,
) -> Step:
    # A crack may open again along its sealant.
    cracks = [c for c in draft.photo.cracks if c.review != "rejected" and not c.is_sealed]
    index = LineIndex.of(cracks)
    whole = _carry_on(line, rough_xy, cracks, touch_px)
    drawn = [Branch.unread(whole.points_xy)]
    added, _, owners = index.graft(drawn, SAME_LINE_PX, touched=range(len(cracks)))
    if not added and not any(cracks[at].is_doubtful for at in owners):
        raise UsageError("That crack is traced already.")
    is_new = ~index.match(line.points_xy, SAME_LINE_PX).is_near
    new = SnappedLine(line.points_xy[is_new], line.clarity[is_new])
    # Between two cracks, the reviewer may well know of a link that the photo does not show.
    is_link = index.match(whole.points_xy[[0, -1]], SAME_LINE_PX).is_near.all()
    if not (is_link or is_vouched_for or new.clarity.mean() >= _CRACK_CLARITY):
        raise NoCrackError("The photo shows no crack along that line, so nothing was added.")
    numbers, record = _store(draft, draft.view, whole, is_sealed=False), draft.photo.record
    if record.kind != Kind.MOSAIC and not record.cracks:  # Its preview was small.
        preview = encode_preview(draft.open_original(record).read_overview())
        draft.writer.folder.write_preview(record.id, preview)
    touched, verb = (
        [cracks[at].number for at in owners],
        (verb, "Extended", "Joined")[min(len(owners), 2)],
    )
    middle_xy = draft.view.to_plane(rough_xy)[len(rough_xy) // 2]
    return draft.describe(
        f"{verb} {name_cracks(touched or numbers)}", numbers, middle_xy, _remark(new)
    )


def _snap(draft: Draft, view: View, rough_xy: Floats, reach_px: float) -> SnappedLine:
    original = draft.open_original(draft.surface.records[view.id])
    grey, first_xy = read_around(original, rough_xy, reach_px)
    line = snap_line(grey, rough_xy - first_xy, reach_px)
    return line._replace(points_xy=line.points_xy + first_xy)


def _bridge(draft: Draft, view: View, straight_xy: Floats) -> SnappedLine:
    if len(straight_xy) <= 2 * _EASE_POINTS:
        return SnappedLine(straight_xy, np.ones(len(straight_xy)))
    line = _snap(draft, view, straight_xy, min(len(straight_xy) / 4, 60))
    if line.clarity.mean() < _SEEN_CLARITY:
        return SnappedLine(straight_xy, np.zeros(len(straight_xy)))
    ends = np.vstack([straight_xy[0], line.points_xy[_EASE_POINTS:-_EASE_POINTS], straight_xy[-1]])
    return _respace(ends, line.clarity)


def _project(view: View, cracks: Sequence[Tracing]) -> list[Tracing]:
    def project(branch: Branch) -> Branch:
        return replace(branch, points_xy=view.from_plane(branch.points_xy))

    return [replace(crack, branches=tuple(map(project, crack.branches))) for crack in cracks]


def _carry_on(
    line: SnappedLine, rough_xy: Floats, cracks: Sequence[Tracing], touch_px: float
) -> SnappedLine:
    """Lead each end onto a crack within ``touch_px`` of it, snapped or as drawn.

    From a tip the line goes on along that crack, so that even a short link has a width.
    """
    index = LineIndex.of(cracks)
    for _ in range(2):
        found = index.match(
            np.array([line.points_xy[-1], rough_xy[-1]]), max(touch_px, SAME_LINE_PX)
        )
        if found.is_near.any():
            at = found.nearest[found.apart.argmin()]
            onwards_xy = _find_way_on(
                cracks[index.owners[at]], index.points.points_xy[at], line, touch_px
            )
            own = line.points_xy[
                : len(line.points_xy) - min(_EASE_POINTS, len(line.points_xy) // 3)
            ]
            if onwards_xy is not None:
                clarity = np.r_[line.clarity, np.full(len(onwards_xy) - 1, line.clarity.mean())]
                line = _respace(np.vstack([own, onwards_xy]), clarity)
        line, rough_xy = SnappedLine(line.points_xy[::-1], line.clarity[::-1]), rough_xy[::-1]
    return line


def _find_way_on(
    crack: Tracing, near_xy: Floats, line: SnappedLine, tip_px: float
) -> Floats | None:
    """Return the points of a crack by which a line's end goes on; None if it runs along it."""
    is_near = np.hypot(*((tips_xy := find_tips(crack.branches)) - near_xy).T) <= tip_px
    for branch in crack.branches:
        for inwards_xy in (branch.points_xy, branch.points_xy[::-1]):
            if (tips_xy[is_near] == inwards_xy[0]).all(axis=1).any():
                onwards_xy = inwards_xy[:_CONTEXT_POINTS]
                heading_xy = line.points_xy[-1] - line.points_xy[-_CONTEXT_POINTS // 4 :][0]
                is_ahead = heading_xy @ (onwards_xy[: _CONTEXT_POINTS // 4][-1] - onwards_xy[0]) > 0
                if is_ahead:
                    past = find_nearest(onwards_xy, line.points_xy[-1])
                    return np.asarray(onwards_xy[past:])
    return None if np.hypot(*(line.points_xy[-1] - near_xy)) < SAME_LINE_PX / 2 else near_xy[None]


def _respace(corners_xy: Floats, clarity: Floats) -> SnappedLine:
    line_xy = resample(smooth(resample(corners_xy), 1))
    return SnappedLine(line_xy, clarity[np.linspace(0, len(clarity) - 1, len(line_xy), dtype=int)])


def _store(draft: Draft, view: View, line: SnappedLine, *, is_sealed: bool) -> list[int]:
    """Measure a line in its photo and add it. Return the number of the crack that it is part of."""
    branch, record = Branch.unread(line.points_xy), draft.surface.records[view.id]
    if not is_sealed and not (is_unseen := _find_unseen(line)).all():
        grey, first_xy = read_around(draft.open_original(record), line.points_xy)
        factor, thin_px = 2 ** count_spare_octaves(grey), np.ones(branch.count)
        (read,) = read_widths(
            grey, [line.points_xy - first_xy], [thin_px], read_strip, factor=factor
        )
        branch = replace(read, points_xy=line.points_xy).drop_readings(is_unseen)
    blank = Tracing(0, (), 0, None, None, None, 0, False, (Flag.SEALED,) * is_sealed, is_drawn=True)
    alone = PhotoGraph([replace(view, placement=None)], view.scale)
    sighting = draft.writer.add_sighting(
        record, assemble([branch], [blank], alone, is_hidden=False)
    )
    return draft.add(LineMark(strokes={view.id: []}, sighting=sighting))


def _find_unseen(line: SnappedLine) -> Mask:
    return np.asarray(ndimage.uniform_filter1d(line.clarity, _CONTEXT_POINTS) < _SEEN_CLARITY)


def _remark(line: SnappedLine) -> str:
    if not len(line.clarity) or (share := _find_unseen(line).mean()) < 0.2:
        return ""
    return f"The photo shows no opening along {share:.0%} of the new line, so that has no width."


def _keep_inspected(draft: Draft, edit: edits.Draw) -> Floats:
    """Return the line's longest stretch that lies on the photo, within the region of interest."""
    line_xy, size_px = read_stroke(edit.points_xy), draft.photo.size_px
    if length_px(line_xy) < _SHORTEST_PX:
        raise UsageError("That line is too short. Drag along the crack.")
    inside_xy = line_xy.clip(0, np.subtract(size_px, 1))
    is_inside, where = (np.abs(line_xy - inside_xy) <= _OVER_EDGE_PX).all(axis=1), "photo"
    region = draft.surface.run.region
    if region and draft.photo.record.kind != Kind.MOSAIC and is_inside.any():
        is_inside &= region.mask(size_px[::-1])[pixels_under(line_xy, size_px[::-1])]
        where = "region of interest"
    parts = [inside_xy[run] for run in find_runs(is_inside)]
    if not parts or length_px(longest := max(parts, key=len)) < _SHORTEST_PX:
        raise UsageError(f"That line lies outside the {where}.")
    return longest

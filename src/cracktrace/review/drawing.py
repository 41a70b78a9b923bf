"""From a reviewer's rough line to new stretches of crack, linked to all that they touch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack
from cracktrace.core.errors import UsageError
from cracktrace.core.polylines import length_px, pixels_under, resample, smooth
from cracktrace.geometry.snapping import SnappedLine, snap_line
from cracktrace.pipeline.pictures import encode_preview
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import CentreLines, Draft, name_cracks
from cracktrace.review.linking import make_link, merge_cracks, remark_on_unseen
from cracktrace.review.networks import find_runs, find_tips
from cracktrace.review.strokes import read_around, read_stroke
from cracktrace.sources.originals import Kind

_SHORTEST_PX = 10
# A hand strays this far over the edge beside a crack that runs along it.
_OVER_EDGE_PX = 20
# A line this near a crack's opening is on it. One that strays less far and returns adds nothing.
_ON_CRACK_PX, _STRAYING_PX = 4, 14
# The mean clarity of nearly all lines on bare concrete stays under this.
_CRACK_CLARITY = 0.5
# A faint line stops a little short of the crack that it continues.
_FAINT_REACH_PX = 48


class NoCrackError(UsageError):
    """The photo shows no crack along a drawn line. ``as_drawn`` keeps it all the same."""


class _Anchor(NamedTuple):
    crack: int
    xy: Floats
    is_tip: bool


class _Stretch(NamedTuple):
    """A part of the line that is not traced yet, and what it meets at each end."""

    run: slice
    start: _Anchor | None
    end: _Anchor | None


def draw(draft: Draft, edit: edits.Draw) -> Step:
    reach_px, rough_xy = float(np.clip(edit.reach_px, 6, 120)), _keep_inspected(draft, edit)
    if edit.as_drawn:
        line_xy = resample(smooth(rough_xy, 2))
        line = SnappedLine(line_xy, np.zeros(len(line_xy)))
    else:
        grey, first_xy = read_around(draft.open_original(), rough_xy, reach_px)
        line = snap_line(grey, rough_xy - first_xy, reach_px)
        line = line._replace(points_xy=line.points_xy + first_xy)
    return _add_line(draft, line, rough_xy, reach_px, is_vouched_for=edit.as_drawn, verb="Drew")


def take_in(draft: Draft, edit: edits.TakeIn) -> Step:
    """The model has put the line on its crack already, so it is measured where it lies."""
    if (faint := draft.photo.faint_lines.get(edit.line)) is None:
        raise UsageError(f"This photo has no faint line {edit.line} that is not traced already.")
    line_xy = resample(smooth(resample(faint.points_xy), 2))
    line = SnappedLine(line_xy, np.ones(len(line_xy)))
    return _add_line(draft, line, line_xy, _FAINT_REACH_PX, is_vouched_for=True, verb="Took in")


def _add_line(
    draft: Draft,
    line: SnappedLine,
    rough_xy: Floats,
    reach_px: float,
    *,
    is_vouched_for: bool,
    verb: str,
) -> Step:
    # A crack may open again along its sealant.
    traced = _TracedCracks([crack for crack in draft.standing if not crack.is_sealed])
    if not (stretches := list(traced.find_untraced(line.points_xy, rough_xy, reach_px / 2))):
        raise UsageError("That crack is traced already.")
    # Between two cracks, the reviewer may well know of a link that the photo does not show.
    is_link = all(one.start and one.end for one in stretches)
    clarity = np.concatenate([line.clarity[one.run] for one in stretches])
    if not (is_link or is_vouched_for or clarity.mean() >= _CRACK_CLARITY):
        raise NoCrackError("The photo shows no crack along that line, so nothing was added.")

    links = [
        make_link(line.points_xy[run], line.clarity[run], start and start.xy, end and end.xy)
        for run, start, end in stretches
    ]
    touched = sorted({one.crack for _, *ends in stretches for one in ends if one})
    number = merge_cracks(draft, list(map(draft.crack, touched)), links)
    if draft.record.kind != Kind.MOSAIC and not draft.record.cracks:  # Its preview was small.
        preview = encode_preview(draft.open_original().read_overview())
        draft.writer.folder.write_preview(draft.record.id, preview)
    verb = (verb, "Extended", "Joined")[min(len(touched), 2)]
    return draft.describe(
        f"{verb} {name_cracks(touched or [number])}",
        [number],
        rough_xy[len(rough_xy) // 2],
        remark_on_unseen(links),
    )


def _keep_inspected(draft: Draft, edit: edits.Draw) -> Floats:
    """Return the line's longest stretch that lies on the photo, within the region of interest."""
    line_xy, size_px = read_stroke(edit.points_xy), draft.record.size_px
    if length_px(line_xy) < _SHORTEST_PX:
        raise UsageError("That line is too short. Drag along the crack.")
    inside_xy = line_xy.clip(0, np.subtract(size_px, 1))
    is_inside, where = (np.abs(line_xy - inside_xy) <= _OVER_EDGE_PX).all(axis=1), "photo"
    if (region := draft.run.region) and draft.record.kind != Kind.MOSAIC and is_inside.any():
        is_inside &= region.mask(size_px[::-1])[pixels_under(line_xy, size_px[::-1])]
        where = "region of interest"
    parts = [inside_xy[run] for run in find_runs(is_inside)]
    if not parts or length_px(longest := max(parts, key=len)) < _SHORTEST_PX:
        raise UsageError(f"That line lies outside the {where}.")
    return longest


class _TracedCracks:
    """The cracks that a line may run along or touch."""

    def __init__(self, cracks: Sequence[Crack]) -> None:
        self._lines, self._cracks = CentreLines(cracks), {crack.number: crack for crack in cracks}
        widths_px = np.concatenate([[], *(b.width_px for c in cracks for b in c.branches), [0]])
        self._radii_px = np.nan_to_num(widths_px) / 2 + _ON_CRACK_PX

    def find_untraced(
        self, line_xy: Floats, rough_xy: Floats, touch_px: float
    ) -> Iterator[_Stretch]:
        """An end of the line touches what is within ``touch_px`` of it, snapped or as drawn."""
        apart_px, nearest = self._lines.tree.query(line_xy)
        is_traced, linked = apart_px <= self._radii_px[nearest], DisjointSet(self._cracks)

        def meet(at: int, end: int) -> _Anchor | None:
            if 0 <= at < len(line_xy):
                return self._anchor(nearest[at], _STRAYING_PX)
            gaps_px, places = self._lines.tree.query([line_xy[end], rough_xy[end]])
            is_near = gaps_px.min() <= max(touch_px, _ON_CRACK_PX)
            return self._anchor(places[gaps_px.argmin()], touch_px) if is_near else None

        runs = find_runs(~is_traced)
        # A gap may be so short that the line passes straight from one crack onto the next.
        owners = np.append(self._lines.owners, 0)[nearest]
        passes = np.flatnonzero(is_traced[1:] & is_traced[:-1] & (owners[1:] != owners[:-1])) + 1
        for run in (*runs, *(slice(at, at) for at in passes)):
            start, end = meet(run.start - 1, 0), meet(run.stop, -1)
            is_new = apart_px[run].max(initial=0) > _STRAYING_PX
            if start and end and (start.xy != end.xy).any():
                closes_gap = start.is_tip and end.is_tip and run.stop > run.start
                is_new |= linked.merge(start.crack, end.crack) or closes_gap
            elif start and end and not 0 < run.start < run.stop < len(line_xy):
                start, end = (None, end) if run.start == 0 else (start, None)
            if is_new:
                yield _Stretch(run, start, end)

    def _anchor(self, at: int, tip_px: float) -> _Anchor:
        """Prefer a tip close by, or what lies beyond the link would be left as a spur."""
        number, point_xy = int(self._lines.owners[at]), self._lines.points_xy[at]
        tips_xy = find_tips([branch.points_xy for branch in self._cracks[number].branches])
        if (gaps_px := np.hypot(*(tips_xy - point_xy).T)).min(initial=np.inf) <= tip_px:
            return _Anchor(number, tips_xy[gaps_px.argmin()], True)
        return _Anchor(number, point_xy, False)

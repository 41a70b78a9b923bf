"""Making one crack of several and of the lines between them, and measuring it again."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Branch, Crack, clear_doubt
from cracktrace.core.errors import UsageError
from cracktrace.core.outline import Outline
from cracktrace.core.polylines import resample, smooth
from cracktrace.core.pyramid import count_spare_octaves
from cracktrace.geometry.cracks import build_crack
from cracktrace.geometry.snapping import paint_opening, snap_line
from cracktrace.geometry.width import read_widths
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import CentreLines, Draft, name_cracks
from cracktrace.review.networks import cut_at, find_runs, fuse
from cracktrace.review.strokes import read_around
from cracktrace.segment.gauge import read_strip

# While cracks are linked, their tables have one more column, which says what to do at each point.
_TASK, _KEEP, _MEASURE, _UNSEEN = 6, 0, 1, 2
# Where a line is less clear than this, the gauge would read the surface's texture.
_SEEN_CLARITY = 0.38
_LONGEST_GAP_PX = 1000
# About as much of a line bears on the width at one point.
_CONTEXT_PX = 84
# A link bends onto its anchor over this many points.
_EASE_POINTS = 8


def join(draft: Draft, edit: edits.Join) -> Step:
    cracks = list(map(draft.crack, dict.fromkeys(edit.cracks)))
    if len(cracks) < 2 or any(crack.review == "rejected" for crack in cracks):
        raise UsageError("Select two or more cracks that are not rejected.")
    if len({crack.is_sealed for crack in cracks}) > 1:
        raise UsageError("A sealed crack and an open one are counted apart, and cannot be joined.")
    joined, left, links = cracks[:1], cracks[1:], []
    while left:  # Always across the shortest gap.
        own, others = CentreLines(joined), CentreLines(left)
        gaps_px, nearest = own.tree.query(others.points_xy)
        crack = draft.cracks[others.owners[at := gaps_px.argmin()]]
        if gaps_px[at] > _LONGEST_GAP_PX:
            raise UsageError(f"Crack {crack.number} is far from the rest. Draw the link instead.")
        links.append(_bridge(draft, own.points_xy[nearest[at]], others.points_xy[at]))
        joined.append(left.pop(left.index(crack)))
    number, names = merge_cracks(draft, cracks, links), name_cracks([c.number for c in cracks])
    remark = "" if cracks[0].is_sealed else remark_on_unseen(links)
    return draft.describe(f"Joined {names}", [number], links[0][0, :2], remark)


def make_link(
    line_xy: Floats, clarity: Floats, start_xy: Floats | None, end_xy: Floats | None
) -> Floats:
    """Return an unmeasured branch along a line, from and to these points of cracks, if any."""
    if start_xy is not None:
        line_xy = np.vstack([start_xy, line_xy[min(_EASE_POINTS, len(line_xy) // 2) :]])
    if end_xy is not None:
        line_xy = np.vstack([line_xy[: -min(_EASE_POINTS, len(line_xy) // 2) or None], end_xy])
    line_xy = resample(smooth(resample(line_xy), 1))
    link = np.full((len(line_xy), _TASK + 1), np.nan, np.float32)
    link[:, :2], link[:, 5], link[:, _TASK] = line_xy, 0, _MEASURE
    if len(clarity):
        held = ndimage.uniform_filter1d(clarity, _CONTEXT_PX)
        is_unseen = held[np.linspace(0, len(held) - 1, len(link), dtype=int)] < _SEEN_CLARITY
        link[is_unseen, _TASK] = _UNSEEN
    return link


def remark_on_unseen(links: Sequence[Floats]) -> str:
    share = np.mean(np.concatenate(links)[:, _TASK] == _UNSEEN)
    if share < 0.2:
        return ""
    return f"The photo shows no opening along {share:.0%} of the new line, so that has no width."


def merge_cracks(draft: Draft, cracks: Sequence[Crack], links: Sequence[Floats]) -> int:
    """Store the cracks and the links as one crack, and return its number."""
    cracks = sorted(cracks, key=lambda crack: (crack.is_drawn, crack.number))
    # What was doubtful by itself may not be so as a part of the whole.
    branches = [
        np.insert(branch, _TASK, _MEASURE if crack.is_doubtful else _KEEP, axis=1)
        for crack in cracks
        for branch in draft.read_branches(crack.number)
    ]
    for link in links:
        branches = cut_at(cut_at(branches, link[0, :2]), link[-1, :2])
    branches = fuse([*branches, *links])
    if not any(crack.is_sealed for crack in cracks):
        _measure_again(draft, branches)

    outlines = [draft.outlines[crack.number] for crack in cracks]
    outline = Outline.join([*outlines, *(_paint_link(draft, link, branches) for link in links)])
    parents = list(map(clear_doubt, cracks))
    number = draft.store_shape(cracks[0].number if cracks else None, branches, outline, parents)
    for crack in cracks[1:]:
        draft.set_shape(crack.number, None)
        draft.set_entry("notes", crack.number, None)
        draft.set_entry("overrides", crack.number, None)
    draft.set_entry("notes", number, " ".join(c.note for c in cracks if c.note) or None)
    draft.set_entry("overrides", number, next((c.override for c in cracks if c.override), None))
    return number


def _bridge(draft: Draft, start_xy: Floats, end_xy: Floats) -> Floats:
    straight_xy = resample(np.array([start_xy, end_xy], float))
    if len(straight_xy) <= 2 * _EASE_POINTS:
        return make_link(straight_xy, np.empty(0), start_xy, end_xy)
    reach_px = min(len(straight_xy) / 4, 60)
    grey, first_xy = read_around(draft.open_original(), straight_xy, reach_px)
    line_xy, clarity = snap_line(grey, straight_xy - first_xy, reach_px)
    is_seen = clarity.mean() >= _SEEN_CLARITY
    return make_link(line_xy + first_xy if is_seen else straight_xy, clarity, start_xy, end_xy)


def _measure_again(draft: Draft, branches: Sequence[Floats]) -> None:
    """Read the widths of all that is new, and of what lies near enough for that to bear on it."""
    for branch in branches:
        is_near = _widen(branch[:, _TASK] != _KEEP, _CONTEXT_PX // 2)
        for run in find_runs(_widen(is_near, _CONTEXT_PX)):
            part, line_xy = branch[run], branch[run, :2].astype(float)
            if (is_wanted := is_near[run] & (part[:, _TASK] != _UNSEEN)).any():
                grey, first_xy = read_around(draft.open_original(), line_xy)
                mask_px = np.nan_to_num(part[:, 2], nan=1)
                factor = 2 ** count_spare_octaves(grey)
                (read,) = read_widths(
                    grey, [line_xy - first_xy], [mask_px], read_strip, factor=factor
                )
                part[is_wanted, 2:_TASK] = read.to_table()[is_wanted, 2:]


def _widen(flags: Mask, by: int) -> Mask:
    return np.asarray(ndimage.maximum_filter1d(flags, 2 * by + 1))


def _paint_link(draft: Draft, link: Floats, branches: Sequence[Floats]) -> Outline:
    """Return a link's pixels at its measured width, less those that any crack has already."""
    table = np.concatenate(branches)
    measured = table[KDTree(table[:, :2], balanced_tree=False).query(link[:, :2])[1], :_TASK]
    crack = build_crack([Branch.from_table(measured)], leaves_photo=False)
    pixels_xy = paint_opening(crack, draft.record.size_px).pixels_xy
    first_xy = pixels_xy.min(axis=0)
    columns, rows = map(range, first_xy, pixels_xy.max(axis=0) + 1)
    taken = Outline.join(draft.outlines[one.number] for one in draft.standing).paint(rows, columns)
    return Outline.from_pixels(pixels_xy[~taken[tuple((pixels_xy - first_xy).T[::-1])]])

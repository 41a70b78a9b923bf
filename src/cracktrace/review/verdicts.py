"""Accepting and rejecting cracks and their readings."""

import numpy as np

from cracktrace.assessment.parts import keep_part
from cracktrace.core.cracks import Branch, Crack, Tracing, Width
from cracktrace.core.errors import UsageError
from cracktrace.core.polylines import find_line, find_runs
from cracktrace.core.readings import accept_widths, join_points, reading_reach_px, split_values
from cracktrace.defects.marks import Judgement, PhotoMark, SeenWidth, UnknownWidthMark, VerdictMark
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import Draft, name_cracks

# A false reading, such as a spall's, holds for as far as the width stays above this share of it.
_FALSE_SHARE = 0.8
# A line's direction is taken from the points so far before and after a place.
_HEADING_POINTS = 4


def accept(draft: Draft, edit: edits.Accept) -> Step:
    cracks = list(map(draft.crack, dict.fromkeys(edit.cracks)))
    is_asked = len(cracks) == 1 and _is_doubt_in_view(draft, cracks[0])
    numbers = accept_cracks(draft, edit.cracks, "accepted" if is_asked else None)
    return draft.describe(f"Accepted {name_cracks(set(edit.cracks))}", numbers)


def reject(draft: Draft, edit: edits.Reject) -> Step:
    numbers = list(dict.fromkeys(edit.cracks))
    for line in list(map(draft.line, numbers)):
        draft.add(VerdictMark(strokes=draft.trace(line), verdict="rejected"))
    return draft.describe(f"Rejected {name_cracks(numbers)}", numbers)


def dismiss_width(draft: Draft, edit: edits.DismissWidth) -> Step:
    crack, line = draft.crack(edit.crack), draft.line(edit.crack)
    is_doubted = _is_doubt_in_view(draft, crack)
    width = crack.width_doubtful if is_doubted else _find_widest_in_view(draft, crack)
    if width is None or width.xy is None:
        raise UsageError(f"Crack {crack.number} has no width to drop.")
    if not is_doubted and crack.review == "rejected":
        raise UsageError(f"Crack {crack.number} is rejected. Accept it first.")
    if not is_doubted and crack.is_gauged:
        raise UsageError("That width is a gauge reading. Remove the reading instead.")
    points = Branch.join(branches := line.tracing.branches)
    is_false = np.hypot(*(points.points_xy - width.xy).T) <= reading_reach_px(width.px)
    for branch, own in zip(branches, split_values(is_false, branches), strict=True):
        for run in find_runs(branch.width_px >= _FALSE_SHARE * width.px):
            own[run] = own[run].any()
    if is_doubted and not crack.is_doubtful:
        is_false &= ~points.is_sound
    draft.add(UnknownWidthMark(strokes=draft.trace(line, is_false)))
    numbers = accept_cracks(draft, [crack.number], "rejected") if is_doubted else [crack.number]
    return draft.describe(f"Dropped a width of crack {crack.number}", numbers, width.xy)


def accept_rest(draft: Draft, edit: edits.AcceptRest) -> Step:
    """A doubtful crack needs a verdict of its own, and so does a reading in another photo."""
    rest = [
        crack.number
        for crack in draft.surface.shown_in[draft.view.id]
        if not (crack.is_judged or crack.is_doubtful)
        if not crack.needs_review or draft.view.shows(np.array([crack.widest_xy]))[0]
    ]
    accept_cracks(draft, rest)
    draft.add(PhotoMark(strokes={draft.view.id: []}, is_done=True))
    accepted = f", and accepted {name_cracks(rest)}" if rest else ""
    return draft.describe(f"Marked the photo as reviewed{accepted}")


def accept_cracks(draft: Draft, numbers: list[int], widths: Judgement | None = None) -> list[int]:
    """Return their numbers afterwards. A doubtful one may have become a part of another."""
    marks = []
    for line in map(draft.line, dict.fromkeys(numbers)):
        tracing = accept_widths(line.tracing) if widths == "accepted" else line.tracing
        width = _locate_widest(draft, tracing)
        marks.append(
            VerdictMark(strokes=draft.trace(line), verdict="accepted", widths=widths, width=width)
        )
    return list(dict.fromkeys(number for mark in marks for number in draft.add(mark)))


def _is_doubt_in_view(draft: Draft, crack: Crack) -> bool:
    if (width := crack.width_doubtful) is None or width is not crack.width_in_question:
        return False
    return crack.is_doubtful or bool(draft.view.shows(np.array([width.xy]))[0])


def _find_widest_in_view(draft: Draft, crack: Crack) -> Width | None:
    """The reviewer means the one that this photo shows, which may not be the crack's greatest."""
    if crack.width_max is None or draft.view.shows(np.array([crack.widest_xy]))[0]:
        return crack.width_max
    seen = keep_part(crack, draft.view.shows(join_points(crack.branches)), None)
    return seen.width_max if seen else None


def _locate_widest(draft: Draft, tracing: Tracing) -> SeenWidth | None:
    """Return its greatest width as the photo in which it was read shows it."""
    if (width := tracing.width_max) is None:
        return None
    line_xy, at = find_line([branch.points_xy for branch in tracing.branches], tracing.widest_xy)
    places = at + _HEADING_POINTS * np.arange(-1, 2)
    view = draft.surface.find_source(tracing)
    seen_xy = view.from_plane(line_xy.take(places, axis=0, mode="clip").astype(float))
    factor = float(draft.surface.graph.find_width_factors(view, seen_xy)[1])
    best, low, high = (size_px / factor for size_px in (width.px, *width.interval_px))
    return SeenWidth(view.id, [(x, y) for x, y in seen_xy.tolist()], (best, low, high))

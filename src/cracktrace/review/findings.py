"""Outlining, pinning, changing and removing the defects that are not traced as cracks."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.findings import Finding
from cracktrace.core.polylines import enclosed_area
from cracktrace.core.resizing import shrink
from cracktrace.defects.marks import AreaMark
from cracktrace.defects.strokes import to_polyline
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import Draft

_MIN_AREA_PX2, _OUTLINE_GRID_PX = 25, 1500
# A pin's dot, as a share of its photo.
_PIN_RADIUS = 0.006
# A hand's loop misses the edge by up to this share of its depth, outside it or inside.
_OUTER_BAND, _INNER_BAND = 0.25, 0.6
_LEAST_KEPT = 0.65
_SNAP_PX, _SNAP_ROUNDS, _MOST_SNAPPED_PX = 300, 3, 8000


def outline_finding(draft: Draft, edit: edits.OutlineFinding) -> Step:
    size_px, is_pin = draft.photo.size_px, len(edit.points_xy) == 1
    ring_xy = np.clip(edit.points_xy, 0, np.subtract(size_px, 1))
    if is_pin:
        turns = np.linspace(0, 2 * np.pi, 8, endpoint=False)
        ring_xy = ring_xy + _PIN_RADIUS * max(size_px) * np.c_[np.cos(turns), np.sin(turns)]
    elif enclosed_area(ring_xy := _untangle(ring_xy)) < _MIN_AREA_PX2:
        raise UsageError("That outline encloses nothing of the photo. Drag all round the area.")
    elif edit.snap and np.ptp(ring_xy, axis=0).max() < _MOST_SNAPPED_PX:
        ring_xy = snap_outline(draft.open_original(draft.photo.record).window, size_px, ring_xy)
    before, corners = draft.surface.defects.areas, [(x, y) for x, y in ring_xy.round(1).tolist()]
    about = edit.model_dump(include={"finding", "note", "severity"})
    draft.add(AreaMark(strokes={draft.view.id: [corners]}, is_pin=is_pin, **about))
    after = draft.surface.defects.areas
    number = next(one.number for one in after if not any(one is old for old in before))
    remark = (
        "" if len(after) > len(before) else "It overlaps an earlier outline, and is one with it."
    )
    done = f"{'Pinned' if is_pin else 'Outlined'} finding {number} ({edit.finding})"
    return draft.describe(done, (), draft.view.to_plane(ring_xy).mean(axis=0), remark)


def change_finding(draft: Draft, edit: edits.ChangeFinding) -> Step:
    about = edit.model_dump(include={"finding", "note", "severity"})
    return _mark_finding(draft, edit.number, "Changed", is_change=True, **about)


def remove_finding(draft: Draft, edit: edits.RemoveFinding) -> Step:
    return _mark_finding(draft, edit.number, "Removed", finding=None)


def snap_outline(
    read: Callable[[range, range], Rgb], size_px: tuple[int, int], ring_xy: Floats
) -> Floats:
    """Move a loop to the edge near it, by GrabCut. Where the photo shows none, it stays."""
    margin_px = 0.3 * np.ptp(ring_xy, axis=0).max()
    left, top = np.maximum(ring_xy.min(axis=0) - margin_px, 0).astype(int).tolist()
    right, bottom = np.minimum(ring_xy.max(axis=0) + margin_px, size_px).astype(int).tolist()
    window = read(range(top, bottom), range(left, right))
    small = shrink(window, _SNAP_PX / max(window.shape))
    zoom = np.divide(small.shape[1::-1], window.shape[1::-1])
    corners = np.rint((ring_xy - (left, top) + 0.5) * zoom - 0.5).astype(np.int32)
    drawn = cv2.fillPoly(np.zeros(small.shape[:2], np.uint8), [corners], 1)
    inwards, outwards = (cv2.distanceTransform(one, cv2.DIST_L2, 3) for one in (drawn, 1 - drawn))
    labels = np.where(drawn, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    labels[inwards > _INNER_BAND * inwards.max()] = cv2.GC_FGD
    labels[outwards > _OUTER_BAND * inwards.max()] = cv2.GC_BGD
    if drawn.all():
        return ring_xy
    cv2.setRNGSeed(0)
    cv2.grabCut(
        np.ascontiguousarray(small),
        labels,
        (0, 0, 0, 0),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        _SNAP_ROUNDS,
        cv2.GC_INIT_WITH_MASK,
    )
    # Without an edge, the cut shrinks towards its core, or follows a stain within it.
    if (labels & 1).sum() < _LEAST_KEPT * drawn.sum():
        return ring_xy
    return np.asarray((_trace_edge(labels & 1) + 0.5) / zoom - 0.5 + (left, top))


def _mark_finding(draft: Draft, number: int, verb: str, **about: Any) -> Step:
    findings: dict[int, Finding] = {one.number: one for one in draft.photo.assessment.findings}
    if (found := findings.get(number)) is None:
        raise UsageError(f"This photo has no finding {number}.")
    outline_xy = np.array(found.outline_xy)
    draft.add(AreaMark(strokes={draft.view.id: [to_polyline(outline_xy)]}, **about))
    middle_xy = draft.view.to_plane(outline_xy).mean(axis=0)
    return draft.describe(f"{verb} finding {number} ({found.kind})", (), middle_xy)


def _untangle(ring_xy: Floats) -> Floats:
    """Return the outer edge of all that a hand-drawn loop encloses, though it cross itself."""
    first_xy, zoom = ring_xy.min(axis=0), _OUTLINE_GRID_PX / max(np.ptp(ring_xy, axis=0).max(), 1)
    corners = np.rint((ring_xy - first_xy) * zoom).astype(np.int32)
    canvas = cv2.fillPoly(np.zeros(corners.max(axis=0)[::-1] + 1, np.uint8), [corners], 1)
    return np.asarray(_trace_edge(canvas) / zoom + first_xy)


def _trace_edge(mask: Any) -> Floats:
    edges = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.approxPolyDP(max(edges, key=cv2.contourArea), 1, True)[:, 0], float)

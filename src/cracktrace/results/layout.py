"""Laying a surface's photos out: one plane for all, a scale carried to each, and the map's axes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cracktrace.assessment.assessor import Assessor
from cracktrace.calibration.scale import Scale, find_lean
from cracktrace.core.arrays import Floats
from cracktrace.core.homography import (
    faces,
    frame_corners,
    frame_outline,
    inner_corners,
    magnification,
    rotation,
    transform,
    translation,
)
from cracktrace.core.lens import middle_xy
from cracktrace.core.placement import Placement
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.registration.squaring import Quad, fit_square_view
from cracktrace.results.records import PhotoRecord

# These are corrected for tilt. Any other scale takes its photo to be square on.
_CORRECTED = ("marker", "plane")
# Two scales that differ by more than their margins and this cannot both be right.
_MAX_DISAGREEMENT = 0.15
# Halves of 95% intervals: for being registered at all, and for each photo's width on the way.
_CARRIED_MARGIN, _DRIFT_MARGIN = 0.01, 0.005
# A photo that is taken to be square on is off by a few degrees, which tells at a distance.
_TILT_MARGIN = 0.05
# A part of the surface stands out of the plane.
_UNEVEN_MARGIN = 0.1


@dataclass(frozen=True, eq=False)
class Layout:
    """A map's points have x to the right and y downwards, in millimetres if there is a scale.

    Attributes:
        scales: Each photo's, or a sentence on why it has none; by their records' ids.
        is_square_on: A card or a rectangle has corrected the surface's tilt.
        disagreement: The share by which its photos' own scales differ, if that is more than
            their margins allow.
    """

    graph: PhotoGraph
    scales: Mapping[int, Scale | str]
    is_square_on: bool
    disagreement: float | None = None

    @property
    def is_scaled(self) -> bool:
        return self.graph.scale is not None

    @property
    def is_flat(self) -> bool:
        return all(v.placement.is_flat for v in self.graph.views.values() if v.placement)

    def to_map(self, plane_xy: Floats, photo_id: int | None = None) -> Floats:
        """Take points of the plane or, with its record's id, of a photo."""
        if photo_id is not None:
            plane_xy = self.graph.views[photo_id].to_plane(plane_xy)
        if (scale := self.graph.scale) is None:
            return np.asarray(plane_xy, float)
        return np.asarray(scale.on_surface(plane_xy) @ self._upright.T)

    @cached_property
    def counted_xy(self) -> dict[int, Floats]:
        """The outline, in its own pixels, of the part of each photo that is near enough."""
        return {
            key: (view.scale.clip_outline if view.scale else np.asarray)(
                frame_outline(view.size_px)
            )
            for key, view in self.graph.views.items()
        }

    @cached_property
    def outlines_xy(self) -> dict[int, Floats]:
        """The same on the map."""
        return {key: self.to_map(own_xy, key) for key, own_xy in self.counted_xy.items()}

    @cached_property
    def border_xy(self) -> Floats:
        return np.concatenate([*self.outlines_xy.values()])

    @cached_property
    def _upright(self) -> Floats:
        assert self.graph.scale is not None
        return self.graph.scale.find_upright(
            middle_xy(next(iter(self.graph.views.values())).size_px)
        )


class _Anchor(NamedTuple):
    """A photo of a group that has a scale of its own."""

    record: PhotoRecord
    scale: Scale
    placement: Placement

    @property
    def quad(self) -> Quad:
        scale = self.scale
        known_xy = inner_corners(self.record.size_px) if scale.known_xy is None else scale.known_xy
        return Quad(
            self.placement.to_plane(known_xy),
            scale.on_surface(known_xy),
            max(scale.margin, 1e-3),
            scale.source in _CORRECTED,
        )


def lay_out(records: Sequence[PhotoRecord], assessor: Assessor) -> Layout:
    """A photo that the scale puts near the surface's horizon is left out, and so stands alone."""
    scales = {record.id: record.find_scale(assessor) for record in records}
    if len(records) == 1:
        scale = _or_none(scales[records[0].id])
        view = View(records[0].id, records[0].size_px, None, scale, records[0].is_surveyed)
        is_square_on = scale is not None and scale.source in (*_CORRECTED, "map")
        return Layout(PhotoGraph([view], scale), scales, is_square_on)
    placements = {record.id: one for record in records if (one := record.read_placement())}
    anchors = [_Anchor(r, s, placements[r.id]) for r in records if (s := _or_none(scales[r.id]))]
    trusted = [anchor for anchor in anchors if anchor.scale.source in _CORRECTED]
    is_square_on, to_mm, scale = bool(trusted), np.eye(3), None
    if trusted := trusted or anchors:
        to_mm = _square_plane(trusted, [*placements.values()])
        facing = [r for r in records if faces(to_mm @ placements[r.id].homography, r.size_px)]
        if len(records := facing or [trusted[0].record]) == 1:
            return lay_out(records, assessor)
        places_mm = np.array([transform(to_mm, one.quad.plane_xy).mean(axis=0) for one in trusted])
        for record in (one for one in records if isinstance(scales[one.id], str)):
            scales[record.id] = _carry(placements[record.id], to_mm, trusted, places_mm)
        sizes_mm = [
            magnification(to_mm @ placements[r.id].homography, middle_xy(r.size_px)[None])
            for r in records
        ]
        scale = Scale("carried", float(np.median(sizes_mm)), 0)
    to_plane = to_mm if scale is None else np.diag([1, 1, scale.mm_per_px]) @ to_mm
    views = []
    for record in records:
        own = placements[record.id]
        placement = replace(own, homography=(to_plane @ own.homography).tolist())
        own_scale = _or_none(scales[record.id])
        softness = 2 ** record.read_facts().spare_octaves
        views.append(
            View(record.id, record.size_px, placement, own_scale, record.is_surveyed, softness)
        )
    # A view that is fitted to wrong scales leans until they agree.
    disagreement = _find_disagreement(anchors, to_mm if is_square_on else np.eye(3))
    return Layout(PhotoGraph(views, scale), scales, is_square_on, disagreement)


def _or_none(scale: Scale | str) -> Scale | None:
    return None if isinstance(scale, str) else scale


def _square_plane(anchors: Sequence[_Anchor], placements: Sequence[Placement]) -> Floats:
    """Return the homography from a group's plane to millimetres, by all the scales in it."""
    to_mm = fit_square_view([anchor.quad for anchor in anchors], placements)
    if anchors[0].scale.source != "plane":
        return to_mm
    # The least turn that makes the rectangle's sides level and upright.
    first_xy, second_xy, *_ = transform(to_mm, anchors[0].quad.plane_xy)
    return np.asarray(rotation(-find_lean(np.angle((second_xy - first_xy) @ (1, 1j)))) @ to_mm)


def _carry(
    placement: Placement, to_mm: Floats, anchors: Sequence[_Anchor], places_mm: Floats
) -> Scale:
    """Take the nearest anchor as the origin."""
    homography, corners_xy = to_mm @ placement.homography, frame_corners(placement.lens.size_px)
    apart_mm = np.hypot(*(places_mm - transform(homography, corners_xy).mean(axis=0)).T)
    record, scale, _ = anchors[nearest := int(apart_mm.argmin())]
    photo_mm = scale.mm_per_px * max(record.size_px)
    per_photo = _DRIFT_MARGIN + (_TILT_MARGIN if scale.known_xy is None else 0)
    # All that its origin's lens may do anywhere is carried too.
    frame_xy = scale.clip_outline(frame_corners(record.size_px))
    margin = replace(scale, margin_per_mm=0).margin_at(frame_xy).max() + _CARRIED_MARGIN
    from_origin = translation(*-places_mm[nearest]) @ homography
    return Scale(
        "carried",
        float(magnification(from_origin, middle_xy(placement.lens.size_px)[None])[0]),
        float(margin) + (0 if placement.is_flat else _UNEVEN_MARGIN),
        from_origin,
        scale.margin_per_mm + per_photo / photo_mm,
        undistort=placement.lens.undistort,
        origin=record.name,
    )


def _find_disagreement(anchors: Sequence[_Anchor], to_mm: Floats) -> float | None:
    if len(anchors) < 2:
        return None
    quads = [anchor.quad for anchor in anchors]
    sizes = np.array(
        [
            transform(to_mm, q.plane_xy).var(axis=0).sum() / q.true_xy.var(axis=0).sum()
            for q in quads
        ]
    )
    spread = float(np.sqrt(sizes.max() / sizes.min()) - 1)
    allowed = _MAX_DISAGREEMENT + 2 * max(quad.margin for quad in quads)
    return spread if spread > allowed else None

"""The photo graph: the photos of one surface, and the way from each to the plane that they share.

A lone photo is a surface too, whose plane is its own pixels.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from cracktrace.assessment.sizes import add_margin
from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.cracks import Branch
from cracktrace.core.homography import frame_outline, lands_inside, magnification
from cracktrace.core.lens import middle_xy
from cracktrace.core.placement import Placement
from cracktrace.core.polylines import tangents
from cracktrace.defects.matching import SAME_LINE_PX

# Two photos' lines lie further apart by this many of the adjustment's residuals; and off the
# plane, by this share of the photo.
_RESIDUALS, _UNEVEN_SHARE = 4, 0.01
# Towards its edge a photo is softer and more distorted, and the model has less to go by.
_EDGE_SHARE, _EDGE_FACTOR, _POOR_PHOTO_FACTOR = 0.1, 0.5, 0.01
# A centre line ends this far inside the edge that its crack runs off, or less.
_EDGE_PX = 12


@dataclass(frozen=True, eq=False)
class View:
    """One photo of a surface. ``id`` is its record's. A lone one has no ``placement``.

    Its finest detail spans ``softness`` of its pixels.
    """

    id: int
    size_px: tuple[int, int]
    placement: Placement | None
    scale: Scale | None
    is_surveyed: bool
    softness: int = 1

    def to_plane(self, points_xy: Floats) -> Floats:
        return points_xy if self.placement is None else self.placement.to_plane(points_xy)

    def from_plane(self, plane_xy: Floats) -> Floats:
        return plane_xy if self.placement is None else self.placement.from_plane(plane_xy)

    def shows(self, plane_xy: Floats) -> Mask:
        if self.placement is None:
            return lands_inside(np.eye(3), plane_xy, self.size_px, -1)
        return self.placement.shows(plane_xy)

    def is_near(self, bounds: Floats) -> Mask:
        """Say which boxes on the plane, as (N, 4) least and greatest x and y, it may reach."""
        low_xy, high_xy = self._reached_xy
        return np.asarray(((bounds[:, :2] < high_xy) & (bounds[:, 2:] > low_xy)).all(axis=1))

    def size_pixels(self, points_xy: Floats) -> Floats:
        """Return how large its pixels are on the plane, at these of its points."""
        to_plane = np.eye(3) if self.placement is None else np.array(self.placement.homography)
        return magnification(to_plane, points_xy)

    def rate(self, points_xy: Floats) -> Floats:
        """Return how well it shows these of its points: by its resolution, first of all."""
        inset = np.minimum(points_xy, self.size_px - points_xy).min(axis=1) / min(self.size_px)
        sizes = self.softness * self.size_pixels(points_xy)
        merits = np.interp(inset, (0, _EDGE_SHARE), (_EDGE_FACTOR, 1)) / sizes
        return np.asarray(merits if self.is_surveyed else merits * _POOR_PHOTO_FACTOR)

    @cached_property
    def pixel_size(self) -> float:
        """On the plane, in its middle."""
        return float(self.size_pixels(middle_xy(self.size_px)[None])[0])

    @property
    def detail_size(self) -> float:
        return self.softness * self.pixel_size

    @cached_property
    def reach_px(self) -> float:
        """How far, on the plane, another photo's tracing of a crack may lie from its own."""
        if (placement := self.placement) is None:
            return SAME_LINE_PX
        uneven_px = 0 if placement.is_flat else _UNEVEN_SHARE * max(self.size_px)
        own_px = SAME_LINE_PX + _RESIDUALS * placement.residual_px + uneven_px
        return own_px * max(self.pixel_size, 1)

    @cached_property
    def outline(self) -> shapely.Polygon:
        return shapely.Polygon(self.to_plane(frame_outline(self.size_px)))

    @cached_property
    def _reached_xy(self) -> Floats:
        return np.reshape(self.outline.buffer(self.reach_px).bounds, (2, 2))


class PhotoGraph:
    """
    Attributes:
        scale: The plane's. That of a group is the same everywhere, and has no margin of its own:
            each reading brings its photo's along.
    """

    def __init__(self, views: Iterable[View], scale: Scale | None) -> None:
        self.views: Mapping[int, View] = {view.id: view for view in views}
        self.scale, self._listed = scale, list(self.views.values())

    @property
    def is_group(self) -> bool:
        return len(self.views) > 1

    def lift(self, view: View, branch: Branch) -> Branch:
        """Take a photo's line onto the plane. Its widths keep their millimetres."""
        if view.placement is None:
            return branch
        points_xy, widths_px = branch.points_xy.astype(float), branch.widths_px
        if view.scale is not None:
            widths_px = add_margin(widths_px, view.scale.margin_at(points_xy))
        lifted = branch.with_widths(widths_px * self.find_width_factors(view, points_xy))
        # Branches that meet must still share their point, after storage too.
        plane_xy = view.to_plane(points_xy).astype(np.float32)
        return replace(lifted, points_xy=plane_xy, photo_ids=np.full(branch.count, view.id, "i4"))

    def find_width_factors(self, view: View, line_xy: Floats) -> Floats:
        """Return what the widths of a photo's line are multiplied by on the plane."""
        if view.placement is None:
            return np.ones(len(line_xy))
        if view.scale is not None and self.scale is not None:
            return view.scale.across(line_xy) / self.scale.mm_per_px
        along = view.to_plane(line_xy + tangents(line_xy)) - view.to_plane(line_xy)
        pixels = view.size_pixels(line_xy)
        return np.asarray(pixels**2 / np.where(along.any(axis=1), np.hypot(*along.T), pixels))

    def pair_views(self, plane_xy: Floats) -> tuple[Ints, list[View]]:
        """Return each point's place with each photo that shows it."""
        points, views = self._outlines.query(shapely.points(plane_xy), "intersects")
        return points, [self._listed[at] for at in views.tolist()]

    def find_views(self, lines_xy: Sequence[Floats]) -> list[View]:
        """Return the photos that show any of these lines."""
        if not self.is_group:
            return self._listed
        lines = shapely.MultiLineString([np.vstack([own[::8], own[-1]]) for own in lines_xy])
        return [self._listed[at] for at in sorted(self._outlines.query(lines, "intersects"))]

    def find_best_view(self, plane_xy: Floats) -> View:
        """Return the photo that shows most of these points, and shows them best."""

        def rate(view: View) -> tuple[int, float]:
            shown_xy = view.from_plane(plane_xy[view.shows(plane_xy)])
            return len(shown_xy), float(view.rate(shown_xy).sum())

        return max(self.find_views([plane_xy]) or self._listed, key=rate)

    def reaches_edge(self, plane_xy: Floats) -> bool:
        """Say whether any of these points is where no photo shows what lies beyond it."""
        inner = self._inner_outlines.query(shapely.points(plane_xy), "intersects")[0]
        return len(set(inner.tolist())) < len(plane_xy)

    @cached_property
    def _outlines(self) -> shapely.STRtree:
        return shapely.STRtree([view.outline for view in self._listed])

    @cached_property
    def _inner_outlines(self) -> shapely.STRtree:
        return shapely.STRtree([v.outline.buffer(-_EDGE_PX * v.pixel_size) for v in self._listed])

"""A photo's scale, which may vary across it, and how sure it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.homography import depths, rotation, transform
from cracktrace.core.polylines import tangents

# From a microscope's view to a high drone flight's.
MM_PER_PX_RANGE = (1e-4, 1e3)
_STEP_PX = 0.05
_BISECTIONS = 16
# A margin of several times the size says as much as any greater one.
_MAX_LENS_MARGIN = 5

_MOST_LEAN_DEG = 20


@dataclass(frozen=True, slots=True, eq=False)
class Scale:
    """
    Attributes:
        mm_per_px: At the marker card, if there is one.
        margin: Half the 95% interval, as a share of any size.
        to_mm: The homography from pixels to the surface; None where the scale is the same
            everywhere and in every direction.
        margin_per_mm: What the margin grows by with distance from the surface's origin.
        distance_m: From the camera, where that is known.
        undistort: Takes the lens's distortion out of pixels, before ``to_mm`` applies.
        worst_case: The scale if the lens distorts as much as it may. The margin reaches it.
        known_xy: The corners of the card or the rectangle that it was taken from.
        min_nearness: Where the divisor of ``to_mm`` is less, the surface is too far off to measure.
        origin: The name of the photo that a carried scale comes from.
    """

    source: Literal["given", "marker", "distance", "map", "reviewer", "plane", "carried", "file"]
    mm_per_px: float
    margin: float
    to_mm: Floats | None = None
    margin_per_mm: float = 0
    distance_m: float | None = None
    undistort: Callable[[Floats], Floats] | None = None
    worst_case: "Scale | None" = None
    known_xy: Floats | None = None
    min_nearness: float | None = None
    origin: str | None = None

    def on_surface(self, points_xy: Floats) -> Floats:
        """Return (N, 2) pixels as millimetres on the surface."""
        points_xy = np.asarray(points_xy, float)
        if self.to_mm is None:
            return points_xy * self.mm_per_px
        return transform(self.to_mm, self._straighten(points_xy))

    def find_upright(self, near_xy: Floats | tuple[float, float]) -> Floats:
        """Return the 2 x 2 turn that stands the surface as its photo shows it at a point.

        A card may hang any way up, and a map's axes are not a picture's. The card or the
        rectangle stands in for the point, and its sides are squared up if they nearly are.
        """
        near_xy = near_xy if self.known_xy is None else self.known_xy.mean(axis=0)
        origin, *ends = self.on_surface(np.add(near_xy, [[0, 0], [1, 0], [0, 1]]))
        left, _, right = np.linalg.svd(np.array(ends) - origin)
        turn = np.asarray(left @ right)
        if self.source != "plane":
            return turn
        angle = np.arctan2(turn[1, 0], turn[0, 0])
        return rotation(angle - find_lean(angle))[:2, :2]

    def reaches(self, points_xy: Floats) -> Mask:
        """Say which points are near enough to measure."""
        if self.to_mm is None or self.min_nearness is None:
            return np.ones(len(points_xy), bool)
        return np.asarray(depths(self.to_mm, self._straighten(points_xy)) >= self.min_nearness)

    def clip_outline(self, outline_xy: Floats) -> Floats:
        """Draw the points of an outline that are too far off in to the limit of reach."""
        is_near = self.reaches(outline_xy)
        if is_near.all() or not is_near.any():
            return np.asarray(outline_xy[is_near])
        near_xy = np.where(is_near[:, None], outline_xy, outline_xy[is_near].mean(axis=0))
        step_xy = outline_xy - near_xy
        for _ in range(_BISECTIONS):
            step_xy = step_xy / 2
            near_xy = near_xy + step_xy * self.reaches(near_xy + step_xy)[:, None]
        return near_xy

    def across(self, points_xy: Floats) -> Floats:
        """Return the millimetres per pixel of a line's width, at each of its points."""
        if self.to_mm is None:
            return np.full(len(points_xy), self.mm_per_px)
        steps_mm = self._steps_mm(points_xy)
        area_mm2 = np.abs(np.linalg.det(steps_mm))
        if len(points_xy) < 2:
            return np.asarray(np.sqrt(area_mm2))
        stretch = np.hypot(*np.einsum("nij,nj->in", steps_mm, tangents(points_xy.astype(float))))
        return np.asarray(area_mm2 / np.where(stretch > 0, stretch, np.sqrt(area_mm2)))

    def pixel_area_mm2(self, points_xy: Floats) -> Floats:
        if self.to_mm is None:
            return np.full(len(points_xy), self.mm_per_px**2)
        return np.asarray(np.abs(np.linalg.det(self._steps_mm(points_xy))))

    def margin_at(self, points_xy: Floats) -> Floats:
        """Return half the 95% interval at each point, as a share of a size in any direction."""
        margins = self.margin + self.margin_per_mm * np.hypot(*self.on_surface(points_xy).T)
        if self.worst_case is None:
            return np.asarray(margins)
        change = self.worst_case._steps_mm(points_xy) @ np.linalg.inv(self._steps_mm(points_xy))
        # A 2 x 2 matrix's singular values are the sum and the difference of these two.
        (a, b), (c, d) = np.moveaxis(change, 0, -1)
        mean, spread = np.hypot(a + d, b - c) / 2, np.hypot(a - d, b + c) / 2
        return np.asarray(margins + np.minimum(np.abs(mean - 1) + spread, _MAX_LENS_MARGIN))

    def _straighten(self, points_xy: Floats) -> Floats:
        return points_xy if self.undistort is None else self.undistort(points_xy)

    def _steps_mm(self, points_xy: Floats) -> Floats:
        """Return (N, 2, 2) matrices from a step in pixels to one on the surface."""
        steps = _STEP_PX * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        around = self.on_surface((points_xy[:, None] + steps).reshape(-1, 2)).reshape(-1, 4, 2)
        return np.asarray((around[:, :2] - around[:, 2:]).swapaxes(1, 2) / (2 * _STEP_PX))


def find_lean(angle: float) -> float:
    """Return the radians by which a rectangle's side is off level or upright.

    Past what a camera's roll and tilt explain, the rectangle itself hangs askew, and this is 0.
    """
    lean = float(np.angle(np.exp(4j * angle)) / 4)
    return lean if abs(lean) < np.radians(_MOST_LEAN_DEG) else 0

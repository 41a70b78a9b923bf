"""A photo's scale, which may vary across it, and how sure it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import length_px, tangents
from cracktrace.core.results import Crack, Interval, Millimetres

# From a microscope's view to a high drone flight's.
MM_PER_PX_RANGE = (1e-4, 1e3)
_STEP_PX = 0.05
# A margin of several times the size says as much as any greater one.
_MAX_LENS_MARGIN = 5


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
    """

    source: Literal["given", "marker", "distance", "map", "reviewer"]
    mm_per_px: float
    margin: float
    to_mm: Floats | None = None
    margin_per_mm: float = 0
    distance_m: float | None = None
    undistort: Callable[[Floats], Floats] | None = None
    worst_case: "Scale | None" = None

    def on_surface(self, points_xy: Floats) -> Floats:
        """Return (N, 2) pixels as millimetres on the surface."""
        points_xy = np.asarray(points_xy, float)
        if self.to_mm is None:
            return points_xy * self.mm_per_px
        if self.undistort is not None:
            points_xy = self.undistort(points_xy)
        projected = points_xy @ self.to_mm[:, :2].T + self.to_mm[:, 2]
        return np.asarray(projected[:, :2] / projected[:, 2:])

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

    def _steps_mm(self, points_xy: Floats) -> Floats:
        """Return (N, 2, 2) matrices from a step in pixels to one on the surface."""
        steps = _STEP_PX * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        around = self.on_surface((points_xy[:, None] + steps).reshape(-1, 2)).reshape(-1, 4, 2)
        return np.asarray((around[:, :2] - around[:, 2:]).swapaxes(1, 2) / (2 * _STEP_PX))

    def applied(self, crack: Crack) -> Crack:
        """Return the crack with its millimetres. A scale that varies needs its branches."""
        length_mm = crack.length_px * self.mm_per_px
        of_mean = of_max = self.mm_per_px
        mean_margin = max_margin = self.margin
        if self.to_mm is not None:
            lines_xy = [branch.points_xy for branch in crack.branches]
            points_xy, across = (
                np.concatenate(lines_xy),
                np.concatenate(list(map(self.across, lines_xy))),
            )
            widths_px = np.concatenate([branch.width_px for branch in crack.branches])
            weights = np.where(np.isfinite(widths_px), widths_px, crack.width_mean_px)
            widest = np.hypot(*(points_xy - crack.widest_xy).T).argmin()
            margins = self.margin_at(points_xy)
            length_mm = sum(length_px(self.on_surface(line_xy)) for line_xy in lines_xy)
            of_mean, of_max = float(np.average(across, weights=weights)), float(across[widest])
            mean_margin, max_margin = float(margins.mean()), float(margins[widest])
        mean_mm = crack.width_mean_px * of_mean
        mean_interval = _widened(
            crack.width_mean_px, crack.width_mean_interval_px, of_mean, mean_margin
        )
        max_interval = _widened(crack.width_max_px, crack.width_max_interval_px, of_max, max_margin)
        max_mm, max_interval = max(
            (crack.width_max_px * of_max, max_interval), (mean_mm, mean_interval)
        )
        sizes = Millimetres(length_mm, mean_mm, max_mm, mean_interval, max_interval)
        return replace(crack, mm=sizes, mm_per_px=of_max)


def _widened(width_px: float, interval_px: Interval, mm_per_px: float, margin: float) -> Interval:
    """Add the scale's uncertainty, which is independent of the reading's, in quadrature."""
    below_px, above_px = (abs(complex(end - width_px, margin * width_px)) for end in interval_px)
    return max(0.0, width_px - below_px) * mm_per_px, (width_px + above_px) * mm_per_px

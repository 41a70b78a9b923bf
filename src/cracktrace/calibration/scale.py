"""A photo's scale, which may vary across it, and how sure it is."""

from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import length_px, tangents
from cracktrace.core.results import Crack, Interval, Millimetres

# From a microscope's view to a high drone flight's.
MM_PER_PX_RANGE = (1e-4, 1e3)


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
    """

    source: Literal["given", "marker", "distance", "map", "reviewer"]
    mm_per_px: float
    margin: float
    to_mm: Floats | None = None
    margin_per_mm: float = 0
    distance_m: float | None = None

    def on_surface(self, points_xy: Floats) -> Floats:
        if self.to_mm is None:
            return points_xy * self.mm_per_px
        return np.asarray(cv2.perspectiveTransform(points_xy[None].astype(float), self.to_mm)[0])

    def across(self, points_xy: Floats) -> Floats:
        """Return the millimetres per pixel of a line's width, at each of its points."""
        if self.to_mm is None:
            return np.full(len(points_xy), self.mm_per_px)
        points_xy = points_xy.astype(float)
        along = self.on_surface(points_xy + 0.01 * tangents(points_xy)) - self.on_surface(points_xy)
        stretch = np.hypot(*along.T) / 0.01
        area_mm2 = self.pixel_area_mm2(points_xy)
        return np.asarray(area_mm2 / np.where(stretch > 0, stretch, np.sqrt(area_mm2)))

    def pixel_area_mm2(self, points_xy: Floats) -> Floats:
        if self.to_mm is None:
            return np.full(len(points_xy), self.mm_per_px**2)
        depth = points_xy @ self.to_mm[2, :2] + self.to_mm[2, 2]
        return np.asarray(np.abs(np.linalg.det(self.to_mm) / depth**3))

    def margin_at(self, points_xy: Floats) -> Floats:
        return np.asarray(
            self.margin + self.margin_per_mm * np.hypot(*self.on_surface(points_xy).T)
        )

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

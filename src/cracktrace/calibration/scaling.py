"""Giving each photo its own scale, or saying why it has none."""

from dataclasses import dataclass

import cv2
import numpy as np

from cracktrace.calibration.marker_fit import UNIT_SQUARE
from cracktrace.calibration.scale import MM_PER_PX_RANGE, Scale
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.photo_facts import PhotoFacts

MARKER_MM_RANGE = (2, 5000)

# Halves of 95% intervals: a ruler in a photo; a printer and a flat card; a tape or rangefinder
# with a focal length in whole millimetres; a mosaic's ground control.
_MARGINS = {"given": 0.02, "marker": 0.01, "distance": 0.05, "map": 0.01}
# Per card width from the card: lens distortion, and the error of its corners in pixels.
_LENS_MARGIN, _CORNER_MARGIN_PX = 0.005, 0.4
# A surface that recedes further than this nears its horizon.
_MAX_DEPTH_RATIO = 6


@dataclass(frozen=True, slots=True)
class Scaling:
    """How a run's photos get their scale. With ``per_photo``, a table gives each its own."""

    mm_per_px: float | None = None
    per_photo: bool = False
    marker_mm: float | None = None
    distance_m: float | None = None
    error_percent: float | None = None

    @classmethod
    def checked(
        cls,
        mm_per_px: object = None,
        marker_mm: object = None,
        distance_m: object = None,
        error_percent: object = None,
        *,
        per_photo: bool = False,
    ) -> "Scaling":
        if per_photo + sum(given is not None for given in (mm_per_px, marker_mm, distance_m)) > 1:
            raise UsageError("Give only one of --mm-per-px, --marker-mm and --distance-m.")

        def number(
            value: object, what: str, limits: tuple[float, float], unit: str
        ) -> float | None:
            return None if value is None else checked_number(value, what, limits, unit)

        return cls(
            number(mm_per_px, "The scale", MM_PER_PX_RANGE, "millimetres per pixel"),
            per_photo,
            number(marker_mm, "The marker's side", MARKER_MM_RANGE, "millimetres"),
            number(distance_m, "The distance", (0.02, 300), "metres"),
            number(error_percent, "The scale's error", (0, 50), "percent"),
        )

    @property
    def is_asked_for(self) -> bool:
        return bool(self.mm_per_px or self.per_photo or self.marker_mm or self.distance_m)

    def scale_of(
        self, facts: PhotoFacts, size_px: tuple[int, int], listed_mm_per_px: float | None = None
    ) -> Scale | str:
        """Return a photo's scale, or a sentence on why it has none. A map has its own."""
        if facts.map is not None:
            to_mm = np.eye(3)
            to_mm[:2, :2] = facts.map.to_mm
            return Scale("map", float(abs(np.linalg.det(to_mm)) ** 0.5), self._margin("map"), to_mm)
        if given := (listed_mm_per_px if self.per_photo else self.mm_per_px):
            return Scale("given", given, self._margin("given"))
        if self.marker_mm:
            return self._by_marker(self.marker_mm, facts, size_px)
        if self.distance_m:
            return self._by_distance(self.distance_m, facts)
        return "The table gives no scale for it." if self.per_photo else "No scale was given."

    def _margin(self, source: str) -> float:
        return _MARGINS[source] if self.error_percent is None else self.error_percent / 100

    def _by_marker(
        self, side_mm: float, facts: PhotoFacts, size_px: tuple[int, int]
    ) -> Scale | str:
        if facts.marker_xy is None:
            return facts.marker_fault or "No marker card was looked for: run inspect again."
        corners_xy = np.array(facts.marker_xy)
        to_mm = cv2.findHomography(corners_xy, (UNIT_SQUARE - 0.5) * side_mm)[0]
        centre_xy = cv2.perspectiveTransform(np.zeros((1, 1, 2)), np.linalg.inv(to_mm))[0]
        depths = np.vstack([centre_xy, UNIT_SQUARE * size_px]) @ to_mm[2, :2] + to_mm[2, 2]
        if (depths[1:] / depths[0]).min() < 1 / _MAX_DEPTH_RATIO:
            return "The card is seen too obliquely to scale the whole photo. Shoot more square on."
        mm_per_px = float(np.abs(np.linalg.det(to_mm) / depths[0] ** 3) ** 0.5)
        per_card = _LENS_MARGIN + _CORNER_MARGIN_PX * mm_per_px / side_mm
        distance_m = facts.focal_px and mm_per_px * facts.focal_px / 1000
        return Scale(
            "marker", mm_per_px, self._margin("marker"), to_mm, per_card / side_mm, distance_m
        )

    def _by_distance(self, distance_m: float, facts: PhotoFacts) -> Scale | str:
        if facts.focal_px is None:
            return facts.optics_fault or "Its focal length is not known."
        mm_per_px = 1000 * distance_m / facts.focal_px
        if not MM_PER_PX_RANGE[0] <= mm_per_px <= MM_PER_PX_RANGE[1]:
            return f"Its EXIF data give an absurd scale: a focal length of {facts.focal_px:g} px."
        # Close up, it matters where on the lens the distance ends, and focusing moves the lens.
        close_up = (facts.focal_mm or 0) / (1000 * distance_m)
        return Scale(
            "distance", mm_per_px, self._margin("distance") + close_up, distance_m=distance_m
        )

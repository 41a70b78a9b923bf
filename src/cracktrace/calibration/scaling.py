"""Giving each photo its own scale, or saying why it has none."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.calibration.camera_file import CameraLike, load_camera
from cracktrace.calibration.marker import marker_cells
from cracktrace.calibration.marker_fit import UNIT_SQUARE, undistorted_homography
from cracktrace.calibration.optics import Optics, optics_of
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scale import MM_PER_PX_RANGE, Scale
from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import MAX_DEPTH_RATIO
from cracktrace.core.lens import Barrel, Lens
from cracktrace.core.numbers import checked_number
from cracktrace.core.photo_facts import PhotoFacts

MARKER_MM_RANGE = (2, 5000)

# Halves of 95% intervals: a ruler in a photo; a printer and a flat card; a tape or rangefinder
# with a focal length in whole millimetres; a mosaic's ground control; a taped rectangle; a
# microscope's calibration.
_MARGINS = {
    "given": 0.02,
    "marker": 0.01,
    "distance": 0.05,
    "map": 0.01,
    "plane": 0.01,
    "file": 0.02,
}
# Longer than any camera's frame, and than most crops.
_PANORAMA_ASPECT = 3
_PANORAMA = (
    "It is a panorama, whose scale changes across it in a way that the file does not give. "
    "Take ordinary photos that overlap."
)
# Per card width from the card: its curl, and the error of its corners in pixels.
_FLATNESS_MARGIN, _CORNER_MARGIN_PX = 0.005, 0.4


@dataclass(frozen=True, slots=True)
class Scaling:
    """How a run's photos get their scale.

    Attributes:
        per_photo: A table gives each its own.
        has_photo_planes: Some have a plane of their own, which stands in for ``plane``.
        measured_lens: For one photo, its lens as its overlaps show it.
    """

    mm_per_px: float | None = None
    per_photo: bool = False
    marker_mm: float | None = None
    distance_m: float | None = None
    error_percent: float | None = None
    camera: Lens | None = None
    plane: Plane | None = None
    has_photo_planes: bool = False
    measured_lens: Barrel | None = None

    @classmethod
    def parse(
        cls,
        mm_per_px: object = None,
        marker_mm: object = None,
        distance_m: object = None,
        error_percent: object = None,
        *,
        per_photo: bool = False,
        camera: CameraLike | None = None,
        plane: Plane | None = None,
    ) -> "Scaling":
        ways = mm_per_px, marker_mm, distance_m, plane
        if per_photo + sum(given is not None for given in ways) > 1:
            raise UsageError("Give only one of `mm_per_px`, `marker_mm`, `distance_m` and `plane`.")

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
            None if camera is None else load_camera(camera),
            plane,
        )

    @property
    def is_asked_for(self) -> bool:
        ways = self.mm_per_px, self.per_photo, self.marker_mm, self.distance_m, self.plane
        return any(ways) or self.has_photo_planes

    def scale_of(
        self, facts: PhotoFacts, size_px: tuple[int, int], listed_mm_per_px: float | None = None
    ) -> Scale | str:
        """Return a photo's scale, or a sentence on why it has none. A map has its own."""
        if facts.is_panorama:
            return _PANORAMA
        own = self._own_scale(facts, size_px, listed_mm_per_px)
        if isinstance(own, str) and facts.stated_mm_per_px and self.plane is None:
            own = self._as_stated(*facts.stated_mm_per_px)
        return own

    def _own_scale(
        self, facts: PhotoFacts, size_px: tuple[int, int], listed_mm_per_px: float | None
    ) -> Scale | str:
        if facts.map is not None:
            to_mm = np.eye(3)
            to_mm[:2, :2] = facts.map.to_mm
            return Scale("map", float(abs(np.linalg.det(to_mm)) ** 0.5), self._margin("map"), to_mm)
        given = listed_mm_per_px if self.per_photo else self.mm_per_px
        if not given and facts.map_fault:
            return facts.map_fault
        if self.plane is not None and not facts.map_fault:
            optics = optics_of(facts, size_px, self.camera, self.measured_lens)
            margin = self._margin("plane")
            return optics if isinstance(optics, str) else self.plane.scale_in(optics, margin)
        if not (given or self.marker_mm or self.distance_m):
            if self.has_photo_planes and not self.per_photo:
                return "It has no plane, and overlaps no photo that has one."
            return "The table gives no scale for it." if self.per_photo else "No scale was given."
        if given and (facts.map_fault or not (self.camera or facts.focal_px or facts.focal_mm)):
            # No camera is known to have taken it: it may be a scan, a crop or rectified.
            return Scale("given", given, self._margin("given"))
        optics = optics_of(facts, size_px, self.camera, self.measured_lens)
        if isinstance(optics, str):
            return optics
        if given:
            return _through_lens(Scale("given", given, self._margin("given")), optics)
        if self.marker_mm:
            return self._by_marker(self.marker_mm, facts, optics)
        assert self.distance_m is not None
        return self._by_distance(self.distance_m, facts, optics)

    def _margin(self, source: str) -> float:
        return _MARGINS[source] if self.error_percent is None else self.error_percent / 100

    def _as_stated(self, width_mm: float, height_mm: float) -> Scale | str:
        if not all(MM_PER_PX_RANGE[0] <= mm <= MM_PER_PX_RANGE[1] for mm in (width_mm, height_mm)):
            return f"Its file states {width_mm:g} mm per pixel, which is out of range."
        to_mm = None if width_mm == height_mm else np.diag([width_mm, height_mm, 1])
        return Scale("file", (width_mm * height_mm) ** 0.5, self._margin("file"), to_mm)

    def _by_marker(self, side_mm: float, facts: PhotoFacts, optics: Optics) -> Scale | str:
        if facts.marker_xy is None:
            return facts.marker_fault or "No marker card was looked for: run inspect again."
        if max(optics.size_px) > _PANORAMA_ASPECT * min(optics.size_px) and not facts.is_reframed:
            return (
                "It has a panorama's shape, and a card's scale does not hold across one. If it "
                "is a crop, use the camera's own file; if it is flat, give `mm_per_px` or `plane`."
            )
        corners_xy, cells = np.array(facts.marker_xy), marker_cells(*facts.marker_code or ())
        to_card_mm = np.array([[side_mm, 0, -side_mm / 2], [0, side_mm, -side_mm / 2], [0, 0, 1]])

        def seen_through(undistort: Callable[[Floats], Floats] | None) -> Scale:
            to_photo = undistorted_homography(corners_xy, cells, undistort)
            to_mm = to_card_mm @ np.linalg.inv(to_photo)
            scale = Scale("marker", 1, self._margin("marker"), to_mm, undistort=undistort)
            area_mm2 = scale.pixel_area_mm2(centre_xy)[0]
            return replace(scale, mm_per_px=float(area_mm2**0.5))

        to_photo = cv2.findHomography(UNIT_SQUARE, corners_xy)[0]
        centre_xy = cv2.perspectiveTransform(np.full((1, 1, 2), 0.5), to_photo)[0]
        scale = seen_through(optics.undistort)
        assert scale.to_mm is not None
        places_xy = np.vstack([centre_xy, UNIT_SQUARE * optics.size_px])
        if optics.undistort is not None:
            places_xy = optics.undistort(places_xy)
        depths = places_xy @ scale.to_mm[2, :2] + scale.to_mm[2, 2]
        if (depths[1:] / depths[0]).min() < 1 / MAX_DEPTH_RATIO:
            return "The card is seen too obliquely to scale the whole photo. Shoot more square on."
        per_card = _FLATNESS_MARGIN + _CORNER_MARGIN_PX * scale.mm_per_px / side_mm
        return replace(
            scale,
            margin_per_mm=per_card / side_mm,
            distance_m=optics.focal_px and scale.mm_per_px * optics.focal_px / 1000,
            worst_case=seen_through(optics.undistort_worst_case),
            known_xy=corners_xy,
        )

    def _by_distance(self, distance_m: float, facts: PhotoFacts, optics: Optics) -> Scale | str:
        if optics.focal_px is None:
            return facts.optics_fault or "Its focal length is not known. Pass it with `camera`."
        mm_per_px = 1000 * distance_m / optics.focal_px
        if not MM_PER_PX_RANGE[0] <= mm_per_px <= MM_PER_PX_RANGE[1]:
            return f"A focal length of {optics.focal_px:g} px gives it an absurd scale."
        # Close up, it matters where on the lens the distance ends, and focusing moves the lens.
        close_up = (facts.focal_mm or 0) / (1000 * distance_m)
        margin = self._margin("distance") + close_up + optics.focal_margin
        return _through_lens(Scale("distance", mm_per_px, margin, distance_m=distance_m), optics)


def _through_lens(on_axis: Scale, optics: Optics) -> Scale:
    """Spread the scale at the middle of a square-on photo over the rest of it."""
    flat = replace(on_axis, to_mm=np.diag([on_axis.mm_per_px, on_axis.mm_per_px, 1]))
    worst_case = replace(flat, undistort=optics.undistort_worst_case)
    return replace(flat, undistort=optics.undistort, worst_case=worst_case)

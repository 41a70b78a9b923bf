"""The lane as it is marked in one frame of a camera that looks ahead, with its horizon level."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.region import Region
from cracktrace.files.lengths import typed_length_mm

_FORM = (
    "`lane` takes two points on each edge of the lane, a near and a far one, all in pixels or all "
    'in percent, such as "300,1000 760,600 1160,600 1620,1000"'
)
# The height tells the pitch by its cosine, which hardly changes below this.
_MIN_PITCH_DEG = 25
# Edges that converge less are seen from above.
_MAX_CONVERGENCE = 0.9
_HEIGHT_MARGIN = 0.2


@dataclass(frozen=True, slots=True)
class Lane:
    """
    Attributes:
        region: Far left, far right, near right and near left, each pair on one row.
        length_m: From the near row to the far one, if the user has given it.
    """

    region: Region
    width_m: float
    length_m: float | None = None
    camera_height_m: float | None = None

    @classmethod
    def parse(cls, marks: object, width: object, length: object, camera_height: object) -> Self:
        if marks is None or width is None:
            raise UsageError("A lane needs both `lane` and `lane_width`.")
        try:
            given = Region.parse(marks if isinstance(marks, str) else str(marks))
        except UsageError as error:
            raise UsageError(f"{_FORM}; not {str(marks)[:80]!r}.") from error
        if len(given.corners_xy) != 4:
            raise UsageError(f"{_FORM}; not {len(given.corners_xy)} points.")
        region = Region(_level_rows(np.array(given.corners_xy)), given.is_relative)
        return cls(region, 0).with_sizes(width, length, camera_height)

    def with_sizes(self, width: object, length: object, camera_height: object) -> Self:
        """Those that are None stay as they are."""
        lane = self
        if width is not None:
            lane = replace(lane, width_m=read_metres(width, "The lane's width", (1, 15)))
        if length is not None:
            lane = replace(lane, length_m=read_metres(length, "The lane's length", (0.5, 50)))
        if camera_height is not None:
            height_m = read_metres(camera_height, "The camera's height", (0.2, 15))
            lane = replace(lane, camera_height_m=height_m)
        return lane

    def find_corners_xy(self, size_px: tuple[int, int]) -> Floats:
        return np.multiply(self.region.corners_xy, size_px if self.region.is_relative else 1)

    @property
    def convergence(self) -> float:
        """Its far width in the picture over its near one: the near distance over the far."""
        (far_left, _), (far_right, _), (near_right, _), (near_left, _) = self.region.corners_xy
        return (far_right - far_left) / (near_right - near_left)

    def estimate_lead_m(self, length_m: float) -> float:
        """Return how far ahead of the camera the near row lies, to within the camera's height."""
        if (ratio := self.convergence) > _MAX_CONVERGENCE:
            return -length_m / 2
        return length_m * ratio / (1 - ratio)

    def check_height(self, size_px: tuple[int, int]) -> None:
        """The angle between the edges bounds the camera's height, in widths of the lane."""
        most_m = self._find_horizon(size_px)[1]
        if (self.camera_height_m or 0) > (1 + _HEIGHT_MARGIN) * most_m:
            raise UsageError(
                f"A lane of {self.width_m:.3g} m looks so from {most_m:.2g} m above it at most, "
                f"not from {self.camera_height_m:.2g} m. Check `lane` and `lane_width`."
            )

    def solve_length_m(self, size_px: tuple[int, int], focal_px: float | None) -> float | None:
        """Return its length by the focal length or else the height; None if they do not tell."""
        corners_xy = self.find_corners_xy(size_px)
        above_px, level_height_m = self._find_horizon(size_px)
        if focal_px is None:
            cosine = (self.camera_height_m or math.inf) / level_height_m
            if not 0 < cosine < math.cos(math.radians(_MIN_PITCH_DEG)) or above_px <= 0:
                return None
            focal_px = above_px / math.tan(math.acos(cosine))
        # Each row's distance along the axis follows from the lane's width there.
        depths_m = self.width_m * focal_px / (corners_xy[[1, 2], 0] - corners_xy[[0, 3], 0])
        downs_m = depths_m * (corners_xy[[0, 3], 1] - size_px[1] / 2) / focal_px
        return math.hypot(np.diff(depths_m)[0], np.diff(downs_m)[0])

    def _find_horizon(self, size_px: tuple[int, int]) -> tuple[float, float]:
        """Return its pixels above the picture's middle, and the height of a level camera."""
        if self.convergence >= 1:
            return math.inf, math.inf
        (_, far_y), _, (right, near_y), (left, _) = self.find_corners_xy(size_px).tolist()
        drop_px = (near_y - far_y) / (1 - self.convergence)
        return size_px[1] / 2 - near_y + drop_px, self.width_m * drop_px / (right - left)


def read_metres(given: object, what: str, limits_m: tuple[float, float]) -> float:
    limits_mm = 1000 * limits_m[0], 1000 * limits_m[1]
    return typed_length_mm(str(given), what, limits_mm, bare_unit="m") / 1000


def _level_rows(marks_xy: Floats) -> tuple[tuple[float, float], ...]:
    """Slide the marks along their edges onto two rows: nobody clicks straight across a road."""
    by_row = marks_xy[np.argsort(marks_xy[:, 1], kind="stable")]
    far, near = (pair[np.argsort(pair[:, 0])] for pair in (by_row[:2], by_row[2:]))
    rows = np.array([far[:, 1].mean(), near[:, 1].mean()])
    if far[:, 1].max() < near[:, 1].min():
        slopes = (near[:, 0] - far[:, 0]) / (near[:, 1] - far[:, 1])
        (far_left, far_right), (near_left, near_right) = (
            (far[:, 0] + slopes * (row - far[:, 1])).tolist() for row in rows
        )
        if 0 < far_right - far_left < 1.1 * (near_right - near_left):
            far_y, near_y = rows.tolist()
            return (far_left, far_y), (far_right, far_y), (near_right, near_y), (near_left, near_y)
    raise UsageError(f"{_FORM}. These do not outline a lane that runs up the picture.")

"""What one frame shows of the lane, in metres right of its middle and ahead of its near row."""

from collections.abc import Sequence

import numpy as np
import shapely

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.homography import subdivide
from cracktrace.results.run_info import RunInfo

BLEND_M = 1.0
"""One frame's strip fades into the next over this, so that a position's error tells little."""
# Further ahead, cracks across the road grow too thin to find.
_MAX_SPACING_M, _MIN_SPACING_M = 2.5, 0.25


class LaneView:
    """
    Attributes:
        footprint: The part of the lane that is inspected, and near enough to measure.
        lead_m: From the camera to the near row.
    """

    def __init__(self, run: RunInfo, scale: Scale, size_px: tuple[int, int]) -> None:
        assert run.lane is not None
        assert run.plane is not None
        self._scale, self._length_m = scale, run.plane.size_mm[1] / 1000
        self.width_m, self.lead_m = run.lane.width_m, run.lane.estimate_lead_m(self._length_m)
        self.footprint = shapely.intersection_all(
            [self.lay_area(own.outline(size_px)) for own in (run.lane.region, run.region) if own]
        )
        if self.footprint.area < 0.1:
            raise UsageError("The lane lies outside `roi`, or too far off to measure.")
        self.near_m, self.far_m = self.footprint.bounds[1::2]

    @property
    def spacing_m(self) -> float:
        """The longest step between frames that leaves no road unseen."""
        return float(np.clip(self.far_m - self.near_m - BLEND_M, _MIN_SPACING_M, _MAX_SPACING_M))

    def lay_points(self, points_xy: Floats) -> Floats:
        across_m, back_m = self._scale.on_surface(points_xy).T / 1000
        return np.column_stack([across_m, self._length_m / 2 - back_m])

    def lay_area(self, outline_xy: Floats | Sequence[Sequence[float]]) -> shapely.Geometry:
        near_xy = self._scale.clip_outline(subdivide(np.array(outline_xy, float), 4))
        corners_m = self.lay_points(near_xy) if len(near_xy) > 2 else None
        return shapely.make_valid(shapely.Polygon(corners_m))

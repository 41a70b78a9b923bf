"""On a road, only its surface counts, and a model's maps of areas are outlined as defects."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.findings import Finding

ROAD = "road"
"""The one kind of area that is no defect."""
# A crack is left out only where the model is fairly sure that this is no road.
_MIN_ROAD = 0.15
# If less is surely road, and there is no lane to vouch for it, the model does not know this kind of surface.
_MIN_ROAD_SHARE = 1 / 3
_MIN_AREA_PX2, _TOLERANCE_PX = 16**2, 1
# The road's map is weak on wide cracks and holes, which are narrower than a vehicle.
_MIN_OBSTACLE_PX = 64


def find_road(maps: Mapping[str, Grey], inside: Mask | None, *, is_lane: bool) -> Mask | None:
    """Return the part of ``inside`` that is road. The maps have the picture's size."""
    if ROAD not in maps:
        return inside
    square = np.ones((_MIN_OBSTACLE_PX + 1,) * 2, np.uint8)
    road = cv2.morphologyEx(maps[ROAD], cv2.MORPH_CLOSE, square) >= 255 * _MIN_ROAD
    within = ... if inside is None else inside
    if road[within].all() or not (is_lane or np.mean(maps[ROAD][within] > 127) >= _MIN_ROAD_SHARE):
        return inside
    return np.asarray(road if inside is None else road & inside)


def outline_areas(maps: Mapping[str, Grey], inside: Mask | None, threshold: float) -> list[Finding]:
    def outline(levels: Grey) -> Iterator[Floats]:
        mask = levels > 255 * threshold
        return trace_outlines(mask if inside is None else mask & inside)

    return [
        Finding(0, kind, tuple(map(tuple, corners_xy.tolist())), source="model")
        for kind, levels in maps.items()
        if kind != ROAD
        for corners_xy in outline(levels)
    ]


def trace_outlines(mask: Mask) -> Iterator[Floats]:
    for ring in cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[
        0
    ]:
        corners_xy = cv2.approxPolyDP(ring, _TOLERANCE_PX, True)[:, 0].astype(float)
        if cv2.contourArea(ring) >= _MIN_AREA_PX2 and len(corners_xy) > 2:
            yield corners_xy

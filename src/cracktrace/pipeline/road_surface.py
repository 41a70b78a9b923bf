"""On a road, only its surface counts, and a model's maps of areas are outlined as defects."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.findings import Finding
from cracktrace.core.pieces import connected_pieces

ROAD = "road"
"""The one kind of area that is no defect."""
# A crack is left out only where the model is fairly sure that this is no road.
_MIN_ROAD = 0.15
# If less is surely road, and no lane vouches for it, the model does not know this surface.
_MIN_ROAD_SHARE = 1 / 3
_MIN_AREA_PX2, _TOLERANCE_PX = 16**2, 1


def find_road(maps: Mapping[str, Grey], inside: Mask | None, *, is_lane: bool) -> Mask | None:
    """Return the part of ``inside`` that is road. The maps have the picture's size."""
    if ROAD not in maps:
        return inside
    searched = np.ones(maps[ROAD].shape, bool) if inside is None else inside
    other = searched & (maps[ROAD] < 255 * _MIN_ROAD)
    if not other.any() or not (is_lane or np.mean(maps[ROAD][searched] > 127) >= _MIN_ROAD_SHARE):
        return inside
    # A verge or a vehicle reaches in from the edge. What road surrounds may be its worst damage.
    pieces, boxes = connected_pieces(other)
    core = cv2.erode(searched.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=0)
    if is_lane:  # Its near end is marked beyond the bonnet.
        core[np.flatnonzero(searched.any(axis=1))[-1]] = 1
    reaches_in = np.zeros(len(boxes), bool)
    reaches_in[pieces[other & (core == 0)]] = True
    return np.asarray(searched & ~reaches_in[pieces])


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

"""The photo along a centre line, straightened into a strip."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey
from cracktrace.core.polylines import smooth, tangents

STRIP_PX, STATION_PX = 96, 4
"""How wide a strip is, and how often the gauge reads along it."""
ACROSS_PX = np.arange(STRIP_PX, dtype=np.float32) - (STRIP_PX - 1) / 2
"""How far each row of a strip lies from its middle."""

# The strip follows the line's course and not its zigzag, which depends on the mask.
_SMOOTHING_PX, _TANGENT_PX = 4, 6
# Pieces this long keep the window small. OpenCV samples only from images under 32,767 px.
_PIECE_PX = 1024


def straighten(grey: Grey, line_xy: Floats) -> Grey:
    """Return a strip with one column for each of the line's points, one pixel apart."""
    course_xy = smooth(line_xy, _SMOOTHING_PX).astype(np.float32)
    along = tangents(course_xy, _TANGENT_PX)
    pieces = []
    for start in range(0, len(line_xy), _PIECE_PX):
        own = slice(start, start + _PIECE_PX)
        left, top = np.maximum(course_xy[own].min(axis=0) - STRIP_PX, 0).astype(int).tolist()
        right, bottom = (course_xy[own].max(axis=0) + STRIP_PX).astype(int).tolist()
        x = course_xy[own, 0] - left - np.outer(ACROSS_PX, along[own, 1])
        y = course_xy[own, 1] - top + np.outer(ACROSS_PX, along[own, 0])
        # Linear sampling would add blur.
        window = grey[top:bottom, left:right]
        pieces.append(cv2.remap(window, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
    return np.hstack(pieces)

"""Lines of known centre and width, and the exact share of each pixel that they cover."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.polylines import length_px, resample


@dataclass(frozen=True, slots=True, eq=False)
class Stroke:
    """A centre line with about one point per pixel, and the full width at each point."""

    points_xy: Floats
    width_px: Floats

    @classmethod
    def through(cls, corners_xy: Floats, width_px: float) -> "Stroke":
        """Join the corners with straight lines of one width."""
        points_xy = resample(np.asarray(corners_xy, dtype=float))
        return cls(points_xy, np.full(len(points_xy), float(width_px)))

    @property
    def length_px(self) -> float:
        return length_px(self.points_xy)


@dataclass(frozen=True, slots=True, eq=False)
class Footprint:
    """The pixels near a stroke, each described by its nearest place on the centre line.

    Attributes:
        pixels: Rows and columns, ready to index an image.
        nearest: Index of the nearest point of the stroke.
        distance_px: Distance from the centre line.
        side: +1 or -1, for the two banks.
        half_width_px: Half the stroke's width there.
    """

    pixels: tuple[Ints, Ints]
    nearest: Ints
    distance_px: Floats
    side: Floats
    half_width_px: Floats

    @property
    def coverage(self) -> Floats:
        """Share of each pixel inside the stroke. Across the stroke it sums to the width."""
        outer = np.minimum(self.distance_px + 0.5, self.half_width_px)
        inner = np.maximum(self.distance_px - 0.5, -self.half_width_px)
        return np.asarray(np.clip(outer - inner, 0, 1))


def footprint(stroke: Stroke, shape: tuple[int, ...], *, margin_px: float = 1.0) -> Footprint:
    """Locate every pixel that lies in the stroke or within ``margin_px`` of it."""
    near = np.zeros(shape[:2], np.uint8)
    reach_px = int(stroke.width_px.max() + 2 * margin_px + 4)
    cv2.polylines(near, [np.rint(stroke.points_xy).astype(np.int32)], False, 1, reach_px)
    rows, columns = np.divmod(np.flatnonzero(near.view(bool)), shape[1])
    pixels_xy = np.column_stack([columns, rows]).astype(float)

    _, found = KDTree(stroke.points_xy).query(pixels_xy)
    nearest = np.asarray(found)
    tangents = np.gradient(stroke.points_xy, axis=0)
    tangents /= np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-9)
    offset, tangent = pixels_xy - stroke.points_xy[nearest], tangents[nearest]
    across_px = offset[:, 1] * tangent[:, 0] - offset[:, 0] * tangent[:, 1]
    # Each point stands for half a pixel of line on either side of it.
    beyond_px = np.maximum(np.abs((offset * tangent).sum(axis=1)) - 0.5, 0)
    return Footprint(
        pixels=(rows, columns),
        nearest=nearest,
        distance_px=np.hypot(across_px, beyond_px),
        side=np.where(across_px < 0, -1.0, 1.0),
        half_width_px=stroke.width_px[nearest] / 2,
    )


def blend(canvas: Floats, pixels: tuple[Ints, Ints], colour: Floats, opacity: Floats) -> None:
    """Mix one colour, or a colour per pixel, into a float RGB canvas."""
    canvas[pixels] += (colour - canvas[pixels]) * opacity[:, None]


def draw(canvas: Floats, stroke: Stroke, colour: Floats) -> Footprint:
    """Paint a stroke in one solid colour."""
    area = footprint(stroke, canvas.shape)
    blend(canvas, area.pixels, colour, area.coverage)
    return area

"""A photo or a mosaic, read through a homography."""

from typing import NamedTuple

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.core.errors import ImageError
from cracktrace.core.homography import (
    frame_corners,
    magnification,
    resizing,
    transform,
    translation,
)
from cracktrace.sources.mosaic import read_window
from cracktrace.sources.originals import Original
from cracktrace.visits.photos import VisitPhoto

# Room for the blur and the interpolation, in the view's pixels.
_MARGIN_PX = 4
# A view that shrinks the picture by less than this does not alias.
_ALIASING_ZOOM = 1.2
_SMOOTH, _STEPPED = (how | cv2.WARP_INVERSE_MAP for how in (cv2.INTER_CUBIC, cv2.INTER_NEAREST))


class WarpedView(NamedTuple):
    """``is_shown`` is false beyond the picture's edge, and where a mosaic has no data."""

    pixels: Rgb
    is_shown: Mask


class Picture(Original):
    def read_view(
        self, to_picture: Floats, size_px: tuple[int, int], *, grey: bool = False
    ) -> WarpedView:
        """Resample the picture. ``to_picture`` leads from the view's pixels to the picture's.

        Grey levels are floats, which keep a faint texture's contrast.
        """
        corners_xy = frame_corners(size_px)
        zoom = float(magnification(to_picture, corners_xy).min())
        halvings = max(0, int(np.log2(zoom)) - 1)
        rows, columns = self._window_round(
            transform(to_picture, corners_xy), max(zoom, 1), halvings
        )
        if not rows or not columns:
            shape = size_px[::-1]
            return WarpedView(
                np.zeros(shape if grey else (*shape, 3), np.uint8), np.zeros(shape, bool)
            )
        pixels, is_shown = self._read(rows, columns, halvings)
        if grey:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
        if (zoom := zoom / 2**halvings) > _ALIASING_ZOOM:
            pixels = cv2.GaussianBlur(pixels, (0, 0), 0.45 * (zoom**2 - 1) ** 0.5)
        shrinking = resizing((len(columns), len(rows)), (pixels.shape[1], pixels.shape[0]))
        to_window = shrinking @ translation(-columns.start, -rows.start) @ to_picture
        return WarpedView(
            cv2.warpPerspective(pixels, to_window, size_px, None, _SMOOTH, cv2.BORDER_REPLICATE),
            cv2.warpPerspective(is_shown.view(np.uint8), to_window, size_px, None, _STEPPED) > 0,
        )

    def _read(self, rows: range, columns: range, halvings: int) -> WarpedView:
        if self._mosaic is not None and not halvings:
            return WarpedView(*read_window(self._mosaic, rows, columns))
        rgb = self.shrunk_window(rows, columns, halvings)
        return WarpedView(rgb, np.ones(rgb.shape[:2], bool))

    def _window_round(self, points_xy: Floats, zoom: float, halvings: int) -> tuple[range, range]:
        """Return rows and columns that end on whole pixels of the halved picture."""
        step, margin_px = 2**halvings, _MARGIN_PX * zoom
        low_xy = np.floor((points_xy.min(axis=0) - margin_px) / step) * step
        high_xy = np.ceil((points_xy.max(axis=0) + margin_px) / step) * step
        left, top, right, bottom = np.clip([low_xy, high_xy], 0, self.size_px).astype(int).flat
        return range(top, bottom), range(left, right)


def open_picture(photo: VisitPhoto) -> Picture:
    if photo.source is None:
        raise ImageError(f"{photo.ref.name} is gone.")
    return Picture(photo.source)

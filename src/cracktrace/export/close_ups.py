"""The report's close-ups of readings."""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from cracktrace.core.cracks import Crack, Width
from cracktrace.core.errors import ImageError, MissingExtraError
from cracktrace.core.measurement import StoredCloseUp, close_up_side_px, doubtful_side_px
from cracktrace.core.polylines import find_direction
from cracktrace.export.overlay import Figure
from cracktrace.grading.palette import Pen
from cracktrace.pipeline.pictures import cut_square, window_reader
from cracktrace.results.originals import open_original
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.sources.originals import Original

_SAME_PLACE_PX, _PREVIEW_CUT_PX = 1.5, 48
_CALIPERS = Pen(0, "", "#ffe600", "", is_pale=True)


class CloseUpCutter:
    """Takes the pictures that a run has stored. Where a reading has moved, the photo is opened."""

    def __init__(self, photo: Photo, results: Results, *, opens_photo: bool = True) -> None:
        self._photo, self._stored = photo, results.database.close_ups(photo.record.id)
        self._opens_photo = opens_photo

    def picture(self, crack: Crack, width: Width | None) -> Figure | None:
        """Return one of a crack's widths between two points, or its middle if it has none."""
        if (found := self.find(crack, width)) is None:
            return None
        lines = []
        if width is not None and found.side_px:
            x, y = find_direction([branch.points_xy for branch in crack.branches], found.middle_xy)
            tip = 50 * width.px / found.side_px * 1j
            for side in (1, -1):
                jaw = 49.5 + 49.5j + side * (x + 1j * y) * (tip + np.array([-5 + 11j, 0, 5 + 11j]))
                lines.append((_CALIPERS, np.column_stack([jaw.real, jaw.imag])))
        return Figure(lambda: found.jpeg, (100, 100), lines)

    def find(self, crack: Crack, width: Width | None) -> StoredCloseUp | None:
        """One that is cut from the preview is too coarse for calipers, and has a side of 0."""
        place_xy = (width and width.xy) or crack.widest_xy
        side_px = close_up_side_px(width.px if width else None)
        if width is not None and width is crack.width_doubtful:
            side_px = doubtful_side_px(width.px)
        if near := [
            one for one in self._stored if math.dist(one.middle_xy, place_xy) < _SAME_PLACE_PX
        ]:
            return min(near, key=lambda one: abs(one.side_px - side_px))
        if (original := self._original) is not None:
            jpeg = cut_square(original.window, original.size_px, place_xy, side_px)
            return StoredCloseUp(jpeg, place_xy, side_px)
        with suppress(ImageError):
            preview = np.asarray(self._photo.read_preview().convert("RGB"))
            size_px, zoom = (
                (preview.shape[1], len(preview)),
                preview.shape[1] / self._photo.size_px[0],
            )
            x, y = (zoom * centre for centre in place_xy)
            jpeg = cut_square(window_reader(preview), size_px, (x, y), _PREVIEW_CUT_PX)
            return StoredCloseUp(jpeg, place_xy, 0)
        return None

    @cached_property
    def _original(self) -> Original | None:
        with suppress(ImageError, MissingExtraError):
            return open_original(self._photo.record, None) if self._opens_photo else None
        return None

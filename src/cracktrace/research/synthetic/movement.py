"""A crack that moves: one bank of a picture shifted against the other."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.homography import translation


def move_bank(canvas: Floats, line_xy: Floats, opening_px: float, sliding_px: float = 0) -> Floats:
    """Shift all that lies to the right of a line, and of its chord beyond its ends, as one piece.

    The shift is across and along the chord. What was on the line is drawn out to fill the gap.
    """
    height, width = canvas.shape[:2]
    along = (line_xy[-1] - line_xy[0]) / np.hypot(*(line_xy[-1] - line_xy[0]))
    across, far_px = along[::-1] * (-1, 1), 2 * (height + width)
    shift_xy = opening_px * across - sliding_px * along
    ends_xy = line_xy[[-1, 0]] + far_px * np.array([along, -along])
    bank_xy = np.vstack([line_xy, ends_xy[0], ends_xy + far_px * across, ends_xy[1]])
    result, steps = canvas.copy(), max(1, int(np.ceil(np.hypot(*shift_xy))))
    for share in np.arange(1, steps + 1) / steps:
        is_bank = np.zeros((height, width), np.uint8)
        cv2.fillPoly(
            is_bank, [np.rint(bank_xy + (share - 0.5 / steps) * shift_xy).astype(np.int32)], 1
        )
        moved = cv2.warpAffine(
            canvas,
            translation(*(share * shift_xy))[:2],
            (width, height),
            flags=cv2.INTER_LANCZOS4 if share == 1 else cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT,
        )
        cv2.copyTo(moved, is_bank, result)
    return result

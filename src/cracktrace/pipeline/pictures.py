"""The pictures that are stored with a result, encoded where the photo is at hand."""

import cv2
import numpy as np
import simplejpeg

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.outcome import close_up_side_px
from cracktrace.core.results import Crack

PREVIEW_PX, CRACK_FREE_PREVIEW_PX = 1400, 640
_CLOSE_UP_PX = 128


def mask_png(mask: Mask) -> bytes:
    options = [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    return cv2.imencode(".png", mask.view(np.uint8) * np.uint8(255), options)[1].tobytes()


def preview_jpeg(rgb: Rgb, longest_px: int) -> bytes:
    return jpeg(fitted(rgb, longest_px), quality=82)


def close_up_jpeg(rgb: Rgb, crack: Crack, origin_xy: tuple[int, int] = (0, 0)) -> bytes:
    """Cut out the crack's widest point. ``origin_xy`` is where these pixels lie in the photo."""
    side_px = close_up_side_px(crack)
    left, top = np.rint(crack.widest_xy).astype(int) - origin_xy - side_px // 2
    square = np.full((side_px, side_px, 3), 238, np.uint8)
    seen = rgb[max(0, top) : top + side_px, max(0, left) : left + side_px]
    square[max(0, -top) :, max(0, -left) :][: seen.shape[0], : seen.shape[1]] = seen
    return jpeg(fitted(square, _CLOSE_UP_PX), quality=92)


def fitted(rgb: Rgb, longest_px: int) -> Rgb:
    shrink = longest_px / max(rgb.shape[:2])
    if shrink >= 1:
        return rgb
    size = [max(1, round(side * shrink)) for side in rgb.shape[1::-1]]
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def jpeg(rgb: Rgb, *, quality: int) -> bytes:
    pixels = np.ascontiguousarray(rgb)
    return bytes(simplejpeg.encode_jpeg(pixels, quality, colorsubsampling="420"))

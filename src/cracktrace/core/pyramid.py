"""A picture at half its size, and whether that is all the detail that it has."""

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Rgb

# A picture is judged by this share of its blocks: those with the most detail.
_BLOCK_PX, _TOP_SHARE = 16, 0.002
# The finest detail over the next finest. A sharp photo has about 1, and an enlarged one far less.
_MIN_DETAIL = 0.36
# Rounding and JPEG leave this much detail where there is none.
_NOISE_LEVELS = 35
# A smaller picture has too few blocks to tell by.
_MIN_SIDE_PX = 640


def halve(picture: Rgb) -> Rgb:
    """Average blocks of 2 x 2 pixels, which is three times as quick as shrinking by any ratio."""
    below, right = (side % 2 for side in picture.shape[:2])
    if below or right:
        picture = cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_REFLECT)
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def count_spare_octaves(grey: Grey) -> int:
    """Return how often a picture can be halved before even its sharpest parts lose anything.

    A soft photo of many megapixels is found and measured as the smaller one that it amounts to.
    """
    count = 0
    # One sharp band is enough to show that a photo is sharp, and most are.
    while min(grey.shape) >= _MIN_SIDE_PX and _is_oversampled(
        grey[len(grey) * 7 // 16 :][: len(grey) // 8]
    ):
        if not _is_oversampled(grey):
            break
        grey, count = halve(grey), count + 1
    return count


def _is_oversampled(grey: Grey) -> bool:
    fine, coarse = _measure_detail(grey, _BLOCK_PX), _measure_detail(halve(grey), _BLOCK_PX // 2)
    return fine - _NOISE_LEVELS < _MIN_DETAIL * coarse


def _measure_detail(grey: Grey, block_px: int) -> float:
    """Return the bi-Laplacian, which passes the top octave alone, in the sharpest blocks."""
    detail = np.abs(cv2.Laplacian(cv2.Laplacian(grey, cv2.CV_16S), cv2.CV_16S))[2:-2, 2:-2]
    blocks = cv2.dilate(detail, np.ones((block_px,) * 2, np.uint8))[::block_px, ::block_px]
    return float(np.sort(blocks, axis=None)[-max(8, int(_TOP_SHARE * blocks.size)) :].mean())

"""Training labels: a class per pixel, one of which says that nobody knows."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb

# A false alarm is background that draws crops towards it, and weighs more in tracenet's loss.
BACKGROUND, UNKNOWN, CRACK, FALSE_ALARM, SEALED = range(5)

_MIN_DEPTH_LEVELS, _PADDING_LEVEL = 10, 45


def label_mask(mask: Mask) -> Grey:
    return np.where(mask, CRACK, BACKGROUND).astype(np.uint8)


def label_dark_pixels(rgb: Rgb, loose: Mask) -> Grey:
    """Keep the dark pixels inside a loosely drawn mask.

    Where the mask holds nothing dark, the crack is somewhere in it, so its pixels are unknown.
    """
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), 0.8)
    outside = (~loose).astype(np.float32)
    surface = cv2.blur(grey * outside, (41, 41)) / np.maximum(cv2.blur(outside, (41, 41)), 1e-3)
    depth = (surface - grey) * loose
    deepest = cv2.dilate(depth, np.ones((11, 11), np.uint8))
    dark: Grey = ((depth > 0.45 * deepest) & (deepest > _MIN_DEPTH_LEVELS)).astype(np.uint8)
    dark = cv2.morphologyEx(dark, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))

    label = label_mask(dark > 0)
    beside_dark = cv2.dilate(dark, np.ones((9, 9), np.uint8)) > 0
    label[loose & ~beside_dark | _find_black_corners(grey)] = UNKNOWN
    return label


def _find_black_corners(grey: Floats) -> Mask:
    """A labelling tool pads the photos that it turns. Mirrored, those wedges look like cracks."""
    pieces = cv2.connectedComponents((grey < _PADDING_LEVEL).view(np.uint8))[1]
    at_corners = pieces[[0, 0, -1, -1], [0, -1, 0, -1]]
    return np.isin(pieces, at_corners[at_corners > 0])


def label_stroke_middles(strokes: Mask) -> Grey:
    """Keep the middle of pen strokes that are wider than their cracks, which may be pale.

    The rest of each stroke is unknown.
    """
    inset_px = cv2.distanceTransform(strokes.view(np.uint8), cv2.DIST_L2, 5)
    is_middle = inset_px > 0.55 * cv2.dilate(inset_px, np.ones((11, 11), np.uint8))
    label = label_mask(is_middle)
    label[strokes & ~is_middle] = UNKNOWN
    return label

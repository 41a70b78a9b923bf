"""The connected pieces of a mask."""

import cv2
import numpy as np

from cracktrace.core.arrays import Ints, Mask


def connected_pieces(mask: Mask) -> tuple[Ints, Ints]:
    """Return each pixel's piece, and each piece's left, top, width, height and area.

    Piece 0 is the background. Pixels that touch at a corner are connected.
    """
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    return labels, boxes

"""CGHN-Net's post-processing of a thresholded mask."""

import cv2
import numpy as np

from cracktrace.core.arrays import Mask
from cracktrace.core.pieces import list_piece_pixels
from cracktrace.segment.card import PostProcessing


def post_process(mask: Mask, rules: PostProcessing) -> Mask:
    """Open the mask with a square, then remove its small 8-connected components."""
    square = np.ones((rules.opening_px or 1,) * 2, np.uint8)
    opened = np.asarray(cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, square) > 0)
    pieces = list_piece_pixels(opened)
    is_small = pieces.count_pixels() < rules.min_area_px2
    opened[pieces.select(is_small[pieces.owners]).at] = False
    return opened

"""Sealed cracks: the lines down the middle of the sealant that a network sees."""

from dataclasses import replace

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Mask
from cracktrace.core.cracks import Branch, Flag, Tracing
from cracktrace.core.pieces import connected_pieces
from cracktrace.core.polylines import length_px, pixels_under
from cracktrace.core.readings import summarise_widths
from cracktrace.geometry.cracks import trace_pieces
from cracktrace.segment.card import Sealant
from cracktrace.segment.tiling import SEALED_STRIDE

# A sealed line keeps this far from an open crack, so that the two never become one.
_CLEARANCE_PX = 12
_MIN_REMNANT_PX = 48


def draw_sealed_lines(sealant: Grey, rules: Sealant, open_cracks: Mask) -> Mask | None:
    """Return thin lines in the shape of ``open_cracks``: the sealant's width is not a crack's."""
    if sealant.max() < 255 * rules.min_probability:
        return None
    lines = np.zeros(open_cracks.shape, np.uint8)
    for piece in trace_pieces(sealant > 127):
        total_px = SEALED_STRIDE * sum(map(length_px, piece.lines_xy))
        width_px = SEALED_STRIDE * np.concatenate(piece.mask_widths_px).mean()
        probability = sealant[pixels_under(np.concatenate(piece.lines_xy), sealant.shape)].mean()
        is_slender = total_px >= max(rules.min_length_px, rules.min_elongation * width_px)
        if is_slender and probability >= 255 * rules.min_probability:
            lines_xy = [SEALED_STRIDE * (xy + 0.5) for xy in piece.lines_xy]
            cv2.polylines(lines, [xy.astype(np.int32) for xy in lines_xy], False, 1, 2)
    if not lines.any():
        return None
    around = np.ones((2 * _CLEARANCE_PX + 1,) * 2, np.uint8)
    pieces, boxes = connected_pieces(lines > cv2.dilate(open_cracks.view(np.uint8), around))
    is_kept = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) >= _MIN_REMNANT_PX
    is_kept[0] = False
    return np.asarray(is_kept[pieces])


def mark_sealed(crack: Tracing) -> Tracing:
    branches = tuple(Branch.unread(branch.points_xy) for branch in crack.branches)
    return summarise_widths(replace(crack, branches=branches, flags=(*crack.flags, Flag.SEALED)))

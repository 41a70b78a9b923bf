"""From judged points back to pixels."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Mask
from cracktrace.core.blocks import apply_by_blocks
from cracktrace.core.pieces import PiecePixels, list_piece_pixels
from cracktrace.segment.candidates import Candidates, Points
from cracktrace.segment.gaps import follow_gap
from cracktrace.segment.judging import Lines, Scene
from cracktrace.segment.passes import Level, enlarge

_GAP_WIDTH_PX, _BLOCK_PX = 2, 128
# Below one half, so that pixels which touch at a corner stay in one piece when enlarged.
_COVERED_LEVEL = 110
# A majority filter of each side acts where a square of about twice that is this full of crack.
_SMOOTHING_SIDES_PX, _WIDE_LEVEL = (5, 9), 90
_AROUND = np.arange(9)


def paint_lines(scene: Scene, candidates: Candidates, lines: Lines) -> Mask:
    """Return the pixels that belong to the lines' points, and the paths across their gaps."""
    passes, points, finest = scene.passes, scene.points, scene.passes.levels[0]
    mask, is_kept = np.zeros(finest.crack.shape, bool), np.zeros(len(candidates.drawn), bool)
    is_kept[candidates.chosen[lines.members]] = True
    for number in np.unique(points.level[lines.members]).tolist():
        own, level = candidates.drawn.level == number, passes.levels[number]
        pixels = _claim(
            candidates.pixels[number], candidates.drawn.select(own), is_kept[own], level
        )
        _paint_enlarged(mask, pixels, level.crack.shape, 2**number)
    widths_px = points.width_px * 2.0**points.level
    for ends in np.transpose(lines.gaps):
        path_xy = follow_gap(passes.levels[points.level[ends].max()], points.xy[ends])
        # A thread between two wide stretches would be traced as ending at each of them.
        width_px = max(_GAP_WIDTH_PX, int(widths_px[ends].min() / 2))
        corners_xy = np.rint(finest.from_picture(path_xy)).astype(np.int32)
        cv2.polylines(mask.view(np.uint8), [corners_xy], False, 1, width_px)
    mask = apply_by_blocks(_smooth_wide_parts, mask, bool)
    if finest.factor == 1:
        return mask
    return enlarge(mask * np.uint8(255), finest.factor, passes.shape) > _COVERED_LEVEL


def _smooth_wide_parts(mask: Mask) -> Mask:
    """A wide crack's ragged edges would sprout branches. The same filter would erase a hairline."""
    levels = cv2.morphologyEx(mask * np.uint8(255), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    for side_px in _SMOOTHING_SIDES_PX:
        is_wide = cv2.blur(levels, (2 * side_px + 3,) * 2) > _WIDE_LEVEL
        if is_wide.any():
            majority = cv2.threshold(cv2.blur(levels, (side_px,) * 2), 127, 255, cv2.THRESH_BINARY)
            levels = cv2.copyTo(majority[1], is_wide.view(np.uint8), levels)
    return _restore_necks(np.asarray(levels > 0), mask)


def _restore_necks(smooth: Mask, before: Mask) -> Mask:
    """Put back, in place, what joined two of its pieces: a hairline's root on a wide crack."""
    removed = list_piece_pixels(before & ~smooth)
    if not removed.total:
        return smooth
    count, pieces = cv2.connectedComponents(smooth.view(np.uint8))
    rows, columns = removed.rows[:, None] + _AROUND // 3, removed.columns[:, None] + _AROUND % 3
    beside = cv2.copyMakeBorder(pieces, 1, 1, 1, 1, cv2.BORDER_CONSTANT)[rows, columns]
    touches = np.unique((removed.owners[:, None] * count + beside)[beside > 0]) // count
    smooth[removed.at] = (np.bincount(touches, minlength=removed.total) > 1)[removed.owners]
    return smooth


def _claim(pixels: PiecePixels, points: Points, is_kept: Mask, level: Level) -> PiecePixels:
    """Return the pixels whose nearest point is kept. Only partly kept pieces need a search."""
    counts, kept = (np.bincount(points.piece, own, pixels.total) for own in (None, is_kept))
    is_claimed = (kept > 0)[pixels.owners]
    unsure = np.flatnonzero(is_claimed & (kept < counts)[pixels.owners])
    if len(unsure):
        # Points are four pixels apart, so one search serves each square of two by two.
        squares = pixels.columns[unsure] // 2 + (pixels.rows[unsure] // 2 << 32)
        squares, places = np.unique(squares, return_inverse=True)
        middles_xy = level.to_picture(2 * np.c_[squares % 2**32, squares >> 32] + 0.5)
        is_claimed[unsure] = is_kept[KDTree(points.xy).query(middles_xy)[1]][places]
    return pixels.select(is_claimed)


def _paint_enlarged(mask: Mask, pixels: PiecePixels, shape: tuple[int, ...], factor: int) -> None:
    if factor == 1:
        mask[pixels.at] = True
        return
    small = np.zeros(shape, np.uint8)
    small[pixels.at] = 255
    # Only the blocks that hold some of it, as most of a photo is bare.
    side_px = max(_BLOCK_PX // factor, 8)
    corners_xy = (pixels.pixels_xy[:, None] + [[-1, -1], [-1, 1], [1, -1], [1, 1]]).clip(
        0
    ) // side_px
    for block in np.unique(corners_xy @ (1, shape[1])).tolist():
        top, left = (own * side_px * factor for own in divmod(block, shape[1]))
        window = mask[top:, left:][: side_px * factor, : side_px * factor]
        if window.size:
            window |= enlarge(small, factor, window.shape, np.array([left, top])) > _COVERED_LEVEL

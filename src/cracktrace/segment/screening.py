"""Screening: most of a large photo is bare, and the half-size pass says which parts are not."""

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Mask
from cracktrace.segment.card import Screening
from cracktrace.segment.tiling import SEALED_STRIDE, Maps, Window

# A line at half size is found in blocks of this many pixels, which bridges its smallest gaps.
_BLOCK_PX = 4
_SEALED_LEVEL, _SURE_LEVEL = 50, 200
# Many windows that save less than this are slower than one pass.
_MIN_SAVING = 0.2


def choose_windows(half_maps: Maps, rules: Screening, cell_px: int) -> list[Window] | None:
    """Return the photo's windows that hold a line or sealant at half size, or None for all of it.

    Their sides are multiples of ``cell_px``.
    """
    is_seen = _pool(half_maps["crack"], _BLOCK_PX) > 255 * rules.threshold
    if "sealed" in half_maps:
        is_seen |= _pool(half_maps["sealed"], _BLOCK_PX // SEALED_STRIDE) > _SEALED_LEVEL
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats(is_seen.view(np.uint8))
    is_line = 2 * _BLOCK_PX * np.hypot(*boxes[:, 2:4].T) >= rules.min_extent_px
    is_line[0] = False
    reach = np.ones((2 * (rules.reach_px // (2 * _BLOCK_PX)) + 1,) * 2, np.uint8)
    near = cv2.dilate(is_line[pieces].view(np.uint8), reach)
    is_wanted = _pool(near, cell_px // (2 * _BLOCK_PX)) > 0
    cost, windows = cover_cells(is_wanted, -(-rules.context_px // cell_px))
    if cost > (1 - _MIN_SAVING) * is_wanted.size:
        return None
    return [
        (slice(cell_px * r.start, cell_px * r.stop), slice(cell_px * c.start, cell_px * c.stop))
        for r, c in windows
    ]


def is_half_size_blind(full: Grey, half: Grey, rules: Screening) -> bool:
    """Say whether the windows show hairlines that vanish at half size, and so may be anywhere."""
    is_sure = full[::2, ::2] > _SURE_LEVEL
    seen = cv2.dilate(half, np.ones((3, 3), np.uint8))[is_sure]
    return bool(np.count_nonzero(seen < 128) > rules.max_missed_share * len(seen))


def _pool(levels: Grey, side: int) -> Grey:
    """Return the highest level in each square block."""
    rows = cv2.dilate(levels, np.ones((side, 1), np.uint8), anchor=(0, 0))[::side]
    return cv2.dilate(rows, np.ones((1, side), np.uint8), anchor=(0, 0))[:, ::side]


def cover_cells(is_wanted: Mask, margin: int) -> tuple[int, list[Window]]:
    """Return a low cost, and windows without overlap that cover the wanted cells at it.

    A window costs its area with ``margin`` more cells on each side. So a straight crack gets one,
    and a slanting crack a staircase of them.
    """
    height, width = is_wanted.shape

    def cover(rows: slice, columns: slice) -> tuple[int, list[Window]]:
        x, y, across, down = cv2.boundingRect(is_wanted[rows, columns].astype(np.uint8))
        if not across:
            return 0, []
        top, left = rows.start + y, columns.start + x
        rows, columns = slice(top, top + down), slice(left, left + across)
        seen_down = min(rows.stop + margin, height) - max(top - margin, 0)
        seen_across = min(columns.stop + margin, width) - max(left - margin, 0)
        whole = seen_down * seen_across, [(rows, columns)]
        own = is_wanted[rows, columns]
        if own.size - own.sum() <= 2 * margin * min(own.shape):  # A cut would cost more.
            return whole
        if down > across:
            cut = top + _find_cut(own)
            parts = cover(slice(top, cut), columns), cover(slice(cut, rows.stop), columns)
        else:
            cut = left + _find_cut(own.T)
            parts = cover(rows, slice(left, cut)), cover(rows, slice(cut, columns.stop))
        cost = parts[0][0] + parts[1][0]
        return (cost, parts[0][1] + parts[1][1]) if cost < whole[0] else whole

    return cover(slice(0, height), slice(0, width))


def _find_cut(is_wanted: Mask) -> int:
    """Return the row, in the middle half, with the fewest wanted cells around it."""
    counts, first = is_wanted.sum(axis=1), max(1, len(is_wanted) // 4)
    rows = np.arange(first, len(is_wanted) - first + 1)
    return int(rows[np.argmin(counts[rows - 1] + counts[rows] + abs(rows / len(counts) - 0.5))])

"""From probabilities to a mask: fusing two scales, joining pieces, dropping weak ones."""

from collections.abc import Sequence

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Ints, Mask
from cracktrace.segment.bridging import bridged
from cracktrace.segment.card import Decision


def fused(fine: Grey, coarse: Grey, min_width_px: int) -> Grey:
    """Add the coarse map's wide cracks alone: its thin ones would fatten the fine map's.

    The coarse map is of the photo in whole blocks, as ``in_blocks`` makes it.
    """
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (min_width_px | 1,) * 2)
    wide = cv2.morphologyEx(coarse, cv2.MORPH_OPEN, disc)
    factor = -(-max(fine.shape) // max(coarse.shape))
    enlarged = cv2.resize(wide, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
    return cv2.max(fine, enlarged[: fine.shape[0], : fine.shape[1]])


def crack_mask(probability: Grey, decision: Decision) -> Mask:
    """Keep the slender pieces in which the network is sure over a long enough stretch."""
    likely, pieces, is_kept = candidate_pieces(probability, decision)
    likely[likely] = is_kept[pieces[likely]]
    return bridged(likely, decision.max_gap_px)


def candidate_pieces(probability: Grey, decision: Decision) -> tuple[Mask, Ints, Mask]:
    """Return the pixels that may be crack, each pixel's piece, and which pieces are cracks."""
    # A threshold relative to the nearby peak follows a faint ridge without fattening a clear one.
    peak = cv2.dilate(probability, np.ones((5, 5), np.uint8))
    likely = probability > cv2.convertScaleAbs(peak, alpha=decision.threshold)
    likely &= probability > int(255 * min(decision.link_threshold, decision.threshold))
    pieces: Ints
    count, pieces = cv2.connectedComponents(likely.view(np.uint8), connectivity=8)
    places = np.flatnonzero(likely)
    owners, positions = pieces.ravel()[places], np.divmod(places, likely.shape[1])
    is_sure = probability.ravel()[places] > int(255 * decision.sure_threshold)
    sure_px = _extents_px(count, owners[is_sure], [axis[is_sure] for axis in positions])
    is_kept = sure_px >= max(decision.min_sure_extent_px, 1)

    extent_px = _extents_px(count, owners, positions)
    is_long = extent_px**2 >= decision.min_elongation * np.bincount(owners, minlength=count)
    # In a close-up, the frame cuts a wide crack short.
    is_kept &= is_long | (extent_px > min(probability.shape) / 2)
    return np.asarray(likely), pieces, is_kept


def _extents_px(count: int, owners: Ints, positions: Sequence[Ints]) -> Floats:
    """Return the diagonal of the box around each piece's pixels; 0 for one that has none."""
    spans_px = []
    for axis in positions:
        first, last = np.full(count, np.iinfo(np.int32).max, axis.dtype), np.full(count, -1)
        np.minimum.at(first, owners, axis)
        np.maximum.at(last, owners, axis)
        spans_px.append(np.maximum(last - first + 1, 0))
    return np.asarray(np.hypot(*spans_px))

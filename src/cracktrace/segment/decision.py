"""From probabilities to a mask: fusing two scales, joining pieces, dropping weak ones."""

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Ints, Mask
from cracktrace.segment.card import Decision


def fused(fine: Grey, coarse: Grey, min_width_px: int) -> Grey:
    """Add the coarse map's wide cracks alone: its thin ones would fatten the fine map's."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (min_width_px | 1,) * 2)
    wide = cv2.morphologyEx(coarse, cv2.MORPH_OPEN, disc)
    return cv2.max(fine, cv2.resize(wide, fine.shape[::-1], interpolation=cv2.INTER_LINEAR))


def crack_mask(probability: Grey, decision: Decision) -> Mask:
    """Keep the slender pieces in which the network is sure over a long enough stretch."""
    likely, pieces, is_kept = candidate_pieces(probability, decision)
    likely[likely] = is_kept[pieces[likely]]
    return likely


def candidate_pieces(probability: Grey, decision: Decision) -> tuple[Mask, Ints, Mask]:
    """Return the pixels that may be crack, each pixel's piece, and which pieces are cracks."""
    # A threshold relative to the nearby peak follows a faint ridge without fattening a clear one.
    peak = cv2.dilate(probability, np.ones((5, 5), np.uint8))
    likely = probability > cv2.convertScaleAbs(peak, alpha=decision.threshold)
    likely &= probability > int(255 * min(decision.link_threshold, decision.threshold))
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats(
        likely.view(np.uint8), connectivity=8
    )

    rows, columns = np.nonzero(likely & (probability > int(255 * decision.sure_threshold)))
    owners: Ints = pieces[rows, columns]
    spans_px = []
    for positions in (rows, columns):
        first, last = np.full(count, max(probability.shape)), np.full(count, -1)
        np.minimum.at(first, owners, positions)
        np.maximum.at(last, owners, positions)
        spans_px.append(np.maximum(last - first + 1, 0))
    is_kept = np.hypot(*spans_px) >= max(decision.min_sure_extent_px, 1)

    extent_px = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT])
    is_long = extent_px**2 >= decision.min_elongation * boxes[:, cv2.CC_STAT_AREA]
    # In a close-up, the frame cuts a wide crack short.
    is_kept &= is_long | (extent_px > min(probability.shape) / 2)
    return np.asarray(likely), pieces, is_kept

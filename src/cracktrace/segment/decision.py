"""From probabilities to a mask: fusing two scales, joining pieces, dropping weak ones."""

from collections.abc import Sequence

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Ints, Mask
from cracktrace.segment.bridging import bridged
from cracktrace.segment.card import Decision

_LOG_ODDS = np.log(np.arange(1, 257) / np.arange(256, 0, -1))
# By logistic regression on validation photos. Beyond their sizes, a faint joint would gain by mere
# length, and a network of cracks would lose by its area.
_SHAPE_WEIGHT, _LONG_PX, _WIDE_PX = 0.8, 400, 30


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

    extent_px, area_px2 = _extents_px(count, owners, positions), np.bincount(owners, None, count)
    if decision.min_evidence is not None:
        log_odds = np.bincount(owners, _LOG_ODDS[peak.ravel()[places].astype(np.uint8)], count)
        is_kept[1:] &= _evidence(log_odds[1:], extent_px[1:], area_px2[1:]) >= decision.min_evidence
    is_long = extent_px**2 >= decision.min_elongation * area_px2
    # In a close-up, the frame cuts a wide crack short.
    is_kept &= is_long | (extent_px > min(probability.shape) / 2)
    return np.asarray(likely), pieces, is_kept


def _evidence(log_odds: Floats, extent_px: Floats, area_px2: Ints) -> Floats:
    """A long, thin piece needs less of the network's confidence than a short or stout one."""
    length_px, width_px = (
        np.minimum(extent_px, _LONG_PX),
        np.minimum(area_px2 / extent_px, _WIDE_PX),
    )
    return np.asarray(log_odds / area_px2 + _SHAPE_WEIGHT * np.log(length_px**2 / (1 + width_px)))


def _extents_px(count: int, owners: Ints, positions: Sequence[Ints]) -> Floats:
    """Return the diagonal of the box around each piece's pixels; 0 for one that has none."""
    spans_px = []
    for axis in positions:
        first, last = np.full(count, np.iinfo(np.int32).max, axis.dtype), np.full(count, -1)
        np.minimum.at(first, owners, axis)
        np.maximum.at(last, owners, axis)
        spans_px.append(np.maximum(last - first + 1, 0))
    return np.asarray(np.hypot(*spans_px))

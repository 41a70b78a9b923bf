"""Scores for whole photos, whose labels are pen strokes that are wider than the cracks."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from cracktrace.core.arrays import Ints, Mask
from cracktrace.research.metrics.counts import Counts

NEAR_PX = 8
_MIN_TRUE_SHARE = 0.3


@dataclass(frozen=True, slots=True)
class LineMatch:
    """How one photo's reported cracks lie against its labelled ones.

    Attributes:
        counts: Centre-line pixels near the other mask, or not. Their IoU is the line IoU.
        false_cracks: Reported pieces with under 30% of their centre line near the label.
        whole: The share of the longest labelled crack that one reported piece covers.
        main_found: The share of it that they cover together. Under a half, it is missed.
    """

    counts: Counts
    false_cracks: int
    whole: float | None
    main_found: float | None


def match_lines(predicted: Mask, label: Mask) -> LineMatch:
    (line_rc, pieces), (label_rc, cracks) = _trace(predicted), _trace(label)
    is_true = _find_nearest(line_rc, label) >= 0
    line_pieces = pieces[tuple(line_rc.T)]
    is_false = np.bincount(line_pieces, is_true) < _MIN_TRUE_SHARE * np.bincount(line_pieces)

    nearest = _find_nearest(label_rc, predicted)
    is_found, whole, main_found = nearest >= 0, None, None
    if len(label_rc):
        owners = cracks[tuple(label_rc.T)]
        is_longest = owners == np.bincount(owners).argmax()
        covering = pieces[predicted][nearest[is_found & is_longest]]
        whole = float(np.bincount(covering).max(initial=0) / is_longest.sum())
        main_found = float(is_found[is_longest].mean())
    counts = Counts(int(is_found.sum()), int((~is_true).sum()), int((~is_found).sum()))
    return LineMatch(counts, int(is_false.sum()), whole, main_found)


def _trace(mask: Mask) -> tuple[Ints, Ints]:
    """Return the centre line's pixels, and a map that numbers the mask's pieces."""
    return np.argwhere(skeletonize(mask)), np.asarray(
        cv2.connectedComponents(mask.view(np.uint8))[1]
    )


def _find_nearest(points_rc: Ints, mask: Mask) -> Ints:
    """Return each point's nearest pixel as an index into the mask's own, or -1 if none is near."""
    distances_px, nearest = KDTree(np.argwhere(mask)).query(
        points_rc, distance_upper_bound=NEAR_PX + 1
    )
    return np.where(distances_px <= NEAR_PX, nearest, -1)

"""Counts are kept and pooled; scores are derived last. An undefined score is None."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from cracktrace.core.arrays import Ints, Mask

CENTRE_LINE_TOLERANCE_PX = 4


@dataclass(frozen=True, slots=True)
class Counts:
    hit: int = 0
    spurious: int = 0
    missed: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.hit + other.hit, self.spurious + other.spurious, self.missed + other.missed
        )

    @property
    def precision(self) -> float | None:
        return ratio(self.hit, self.hit + self.spurious)

    @property
    def recall(self) -> float | None:
        return ratio(self.hit, self.hit + self.missed)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.hit, 2 * self.hit + self.spurious + self.missed)

    @property
    def iou(self) -> float | None:
        return ratio(self.hit, self.hit + self.spurious + self.missed)


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def count_pixels(predicted: Mask, label: Mask) -> Counts:
    hit = int(np.count_nonzero(predicted & label))
    return Counts(hit, int(np.count_nonzero(predicted)) - hit, int(np.count_nonzero(label)) - hit)


def count_centre_lines(predicted: Mask, label: Mask) -> Counts:
    """Count skeleton pixels for Benz and Rodehorst's clIoU, which ignores how wide labels are."""
    predicted_rc, label_rc = (np.argwhere(skeletonize(mask)) for mask in (predicted, label))
    hit = _count_near(label_rc, predicted_rc)
    return Counts(hit, len(predicted_rc) - _count_near(predicted_rc, label_rc), len(label_rc) - hit)


def _count_near(points_rc: Ints, others_rc: Ints) -> int:
    distances_px, _ = KDTree(others_rc).query(
        points_rc, distance_upper_bound=CENTRE_LINE_TOLERANCE_PX + 1
    )
    return int(np.count_nonzero(distances_px <= CENTRE_LINE_TOLERANCE_PX))

"""Scores at the best threshold, which other papers quote. The scored set picks it: they flatter."""

import numpy as np

from cracktrace.core.arrays import Floats, Grey, Ints, Mask


def count_by_threshold(probability: Grey, label: Mask) -> Ints:
    """Return (4, 255) hits, spurious, missed and true background, for ``probability > t``."""
    on_crack, on_background = (
        np.bincount(probability[part], minlength=256) for part in (label, ~label)
    )
    missed, background = on_crack.cumsum()[:-1], on_background.cumsum()[:-1]
    return np.stack([on_crack.sum() - missed, on_background.sum() - background, missed, background])


def f1_curve(counts: Ints) -> Floats:
    hit, spurious, missed, _ = counts
    return np.asarray(2 * hit / np.maximum(2 * hit + spurious + missed, 1))


def two_class_miou(counts: Ints) -> Floats:
    """Return the mean of the crack's IoU and the background's, which is always near 1."""
    hit, spurious, missed, background = counts
    crack_iou, background_iou = (
        right / np.maximum(right + spurious + missed, 1) for right in (hit, background)
    )
    return np.asarray((crack_iou + background_iou) / 2)

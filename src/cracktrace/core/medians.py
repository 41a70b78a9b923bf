"""Medians for the many short arrays of tracing, where the usual ones spend their time on checks."""

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats


def median(values: Floats) -> float:
    ordered = np.sort(values)
    return (float(ordered[len(ordered) // 2]) + float(ordered[(len(ordered) - 1) // 2])) / 2


def running_median(rows: Floats, window: int) -> Floats:
    """Filter each row, mirrored at its ends. One call for all of them spares SciPy's overhead."""
    reach = window // 2
    padded = cv2.copyMakeBorder(rows, 0, 0, reach, reach, cv2.BORDER_REFLECT)
    medians = ndimage.median_filter(padded.ravel(), window).reshape(padded.shape)
    return np.asarray(medians[:, reach : reach + rows.shape[1]])

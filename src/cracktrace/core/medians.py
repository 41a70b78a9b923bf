"""A median for the many short arrays of tracing, where NumPy's own spends its time on checks."""

import numpy as np

from cracktrace.core.arrays import Floats


def median(values: Floats) -> float:
    ordered = np.sort(values)
    return (float(ordered[len(ordered) // 2]) + float(ordered[(len(ordered) - 1) // 2])) / 2

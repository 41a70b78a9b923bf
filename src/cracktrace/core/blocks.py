"""Work on a large mask that passes over its bare parts, which are most of a photo."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cracktrace.core.arrays import Mask

REACH_PX = 48
"""The function sees this far beyond each block."""
_BLOCK_PX = 256


def apply_by_blocks(
    function: Callable[[Mask], NDArray[Any]], mask: Mask, dtype: DTypeLike
) -> NDArray[Any]:
    """Return what a local function gives in each block that holds some of the mask, and else 0."""
    if mask.size <= 4 * _BLOCK_PX**2:
        return function(mask)
    result = np.zeros(mask.shape, dtype)
    for top, left in product(*(range(0, side, _BLOCK_PX) for side in mask.shape)):
        block = np.s_[top : top + _BLOCK_PX, left : left + _BLOCK_PX]
        if mask[block].any():
            y, x, reach_px = min(top, REACH_PX), min(left, REACH_PX), _BLOCK_PX + REACH_PX
            own = function(mask[top - y : top + reach_px, left - x : left + reach_px])
            result[block] = own[y : y + _BLOCK_PX, x : x + _BLOCK_PX]
    return result

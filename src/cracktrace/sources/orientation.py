"""Going between a photo's pixels as stored and as its EXIF orientation shows them."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.core.orientations import upright_turn


def turned_upright(stored: Floats, orientation: int) -> Floats:
    is_transposed, axes = upright_turn(orientation)
    if stored.dtype == np.uint8:  # NumPy takes ten times as long over three-byte pixels.
        turned = cv2.transpose(stored) if is_transposed else stored
        return cv2.flip(turned, axes[0] if len(axes) == 1 else -1) if axes else turned
    return np.ascontiguousarray(np.flip(stored.swapaxes(0, int(is_transposed)), axes))


def as_stored(upright: Floats, orientation: int) -> Floats:
    """Return a view, not a copy."""
    is_transposed, axes = upright_turn(orientation)
    return np.flip(upright, axes).swapaxes(0, int(is_transposed))


def fits_better(turned: Mask, as_given: Mask, rgb: Rgb) -> bool:
    """Say whether a mask lies on far darker lines when turned than as it was given."""
    if not turned.any() or not as_given.any():
        return False
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    around = cv2.blur(grey, (101, 101))
    if_turned, if_not = (around[mask].mean() - grey[mask].mean() for mask in (turned, as_given))
    return bool(if_turned > 2 * max(if_not, 0) + 3)

"""An interlaced frame weaves two fields, taken at different moments, into alternate rows."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Rgb

_BLOCK_PX = 16
# In grey levels squared. Below this, a comb is fainter than the codec's noise.
_MIN_COMB = 4
# How much rougher across fields than within one: the whole frame, or so many blocks. Photos stay
# under 1 as a whole. A frame without the flag may have lost it when its video was converted.
_IF_FLAGGED, _IF_NOT_FLAGGED = (0.8, 2, 1), (1.2, 3, 6)


def deinterlace(rgb: Rgb, *, is_flagged: bool) -> Rgb:
    """Keep one field and interpolate the other, unless the two show the same picture."""
    if min(rgb.shape[:2]) < _BLOCK_PX + 4 or not _is_combed(rgb, is_flagged):
        return rgb
    # Linear, because a cubic overshoots, which deepens a crack and so changes its width.
    to_field = np.array([[1, 0, 0], [0, 0.5, 0]])
    whole = cv2.warpAffine(
        np.ascontiguousarray(rgb[::2]),
        to_field,
        (rgb.shape[1], rgb.shape[0]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(whole, np.uint8)


def _is_combed(rgb: Rgb, is_flagged: bool) -> bool:
    """In one picture, a row is more like its neighbours than like the rows two away."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    between_fields = _roughness(grey, [0, -0.5, 1, -0.5, 0])
    within_field = _roughness(grey, [-0.5, 0, 1, 0, -0.5])
    whole_ratio, block_ratio, blocks = _IF_FLAGGED if is_flagged else _IF_NOT_FLAGGED
    return bool(
        between_fields.mean() > whole_ratio * within_field.mean() + _MIN_COMB / 10
        or np.sum(between_fields > block_ratio * within_field + _MIN_COMB) >= blocks
    )


def _roughness(grey: cv2.typing.MatLike, weights: list[float]) -> Floats:
    """Return each block's mean square of a filter that runs down the columns."""
    response = cv2.filter2D(grey, cv2.CV_32F, np.array(weights)[:, None])[2:-2]
    rows, columns = (side // _BLOCK_PX for side in response.shape)
    squares = np.square(response[: rows * _BLOCK_PX, : columns * _BLOCK_PX])
    return np.asarray(cv2.resize(squares, (columns, rows), interpolation=cv2.INTER_AREA), float)

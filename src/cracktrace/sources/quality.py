"""Whether a photo is fit to judge: blurred, dark or overexposed."""

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Mask
from cracktrace.core.results import PhotoFlag

_DARK_LEVEL, _DARK_SHARE = 40, 0.65
_WHITE_LEVEL, _WHITE_SHARE = 250, 0.4
_PATCH_PX = 192
_PLACES = ((0.5, 0.5), (0.25, 0.25), (0.75, 0.75), (0.25, 0.75), (0.75, 0.25))
# Blurring a sharp photo further flattens its edges by a factor of 2 to 6, and one that is
# already blurred by 3 px by under 1.5. Noise raises that where the edges are faint.
_MIN_FLATTENING, _MIN_FLATTENING_IF_FAINT, _FAINT_LEVELS = 1.5, 2.0, 1.2
_NO_DETAIL_LEVELS = 0.25


def quality_faults(grey: Grey, valid: Mask | None = None) -> list[PhotoFlag]:
    """Judge the photo, or its ``valid`` part. It is blurred only if no part looked at is sharp."""
    if valid is not None and valid.any():
        left, top, width, height = cv2.boundingRect(np.ascontiguousarray(valid).view(np.uint8))
        grey, valid = (image[top : top + height, left : left + width] for image in (grey, valid))
    step = max(1, int((grey.size / 20_000) ** 0.5))
    levels = grey[::step, ::step] if valid is None else grey[::step, ::step][valid[::step, ::step]]
    if not levels.size:
        return []
    if np.mean(levels < _DARK_LEVEL) > _DARK_SHARE:
        return [PhotoFlag.DARK]
    is_bright = bool(np.mean(levels >= _WHITE_LEVEL) > _WHITE_SHARE)
    corners = (np.maximum(np.multiply(place, grey.shape) - _PATCH_PX / 2, 0) for place in _PLACES)
    windows = [np.s_[int(y) : int(y) + _PATCH_PX, int(x) : int(x) + _PATCH_PX] for y, x in corners]
    if valid is not None:
        most = max(valid[window].mean() for window in windows)
        windows = [window for window in windows if valid[window].mean() >= 0.8 * most]
    is_blurred = not any(_is_sharp(grey[window]) for window in windows)
    return [PhotoFlag.BLURRED] * is_blurred + [PhotoFlag.OVEREXPOSED] * is_bright


def _is_sharp(patch: Grey) -> bool:
    if min(patch.shape) < 16:
        return True
    fine, coarse = (cv2.GaussianBlur(patch.astype(np.float32), (0, 0), px) for px in (0.8, 2.5))
    verdicts = []
    for axis in (0, 1):  # Motion blurs along one.
        # The fourth power lets the strongest edges speak.
        before, after = (
            float(np.mean(np.square(np.square(np.diff(image, axis=axis)[4:-4, 4:-4])))) ** 0.25
            for image in (fine, coarse)
        )
        if before > _NO_DETAIL_LEVELS:
            least = _MIN_FLATTENING_IF_FAINT if before < _FAINT_LEVELS else _MIN_FLATTENING
            verdicts.append(before >= least * after)
    return bool(verdicts) and all(verdicts)

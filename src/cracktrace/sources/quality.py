"""Whether a photo is fit to judge: blurred, dark or overexposed."""

from itertools import product

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Mask
from cracktrace.core.cracks import PhotoFlag
from cracktrace.core.medians import median
from cracktrace.sources.sharpness import has_sharp_edges, has_sharp_texture, is_even_grain

_DARK_LEVEL, _DARK_SHARE = 40, 0.65
_WHITE_LEVEL, _WHITE_SHARE = 250, 0.4
_PATCH_PX = 256
_PLACES = ((0.5, 0.5), (0.25, 0.25), (0.75, 0.75), (0.25, 0.75), (0.75, 0.25))
_SPARE_PLACES = tuple(product(np.linspace(0, 1, 7).tolist(), repeat=2))
# A bar is flat, but for any writing on it.
_BAR_LEVELS, _BAR_SHARE = 3, 0.9
# A bar ends in a step, where a shadow fades. JPEG spreads the step over a block.
_STEP_LEVELS, _STEP_PX = 20, 8
_MIN_PICTURE_PX = 64


def quality_faults(grey: Grey, valid: Mask | None = None) -> list[PhotoFlag]:
    """Judge the photo, or its ``valid`` part. It is blurred only if no part looked at is sharp."""
    if valid is None:
        valid = np.broadcast_to(True, grey.shape)
    elif valid.any():
        left, top, width, height = cv2.boundingRect(np.ascontiguousarray(valid).view(np.uint8))
        grey, valid = (image[top : top + height, left : left + width] for image in (grey, valid))
    picture = picture_window(grey)
    grey, valid = grey[picture], valid[picture]
    step = max(1, int((grey.size / 20_000) ** 0.5))
    levels = grey[::step, ::step][valid[::step, ::step]]
    if not levels.size:
        return []
    if np.mean(levels < _DARK_LEVEL) > _DARK_SHARE:
        return [PhotoFlag.DARK]
    faults = []
    patches = _patches(grey, valid)
    if not (
        any(map(has_sharp_texture, patches))
        or any(map(has_sharp_edges, patches))
        or all(map(is_even_grain, patches))
    ):
        faults.append(PhotoFlag.BLURRED)
    if np.mean(levels >= _WHITE_LEVEL) > _WHITE_SHARE:
        faults.append(PhotoFlag.OVEREXPOSED)
    return faults


def picture_window(grey: Grey) -> tuple[slice, slice]:
    """Return the part inside any black or white bars, as a screenshot or a video has."""
    return _between_bars(grey), _between_bars(grey.T)


def _between_bars(grey: Grey) -> slice:
    ends = np.array([median(grey[0].astype(int)), median(grey[-1].astype(int))])
    ends = ends[(ends < _DARK_LEVEL) | (ends >= _WHITE_LEVEL)]
    if not ends.size:
        return slice(None)
    lines = np.abs(grey[:, :: max(1, grey.shape[1] // 128)] - ends[0])
    is_bar = (lines <= _BAR_LEVELS).mean(axis=1) > _BAR_SHARE
    runs = np.flatnonzero(np.diff(~is_bar, prepend=False, append=False)).reshape(-1, 2)
    start, stop = max(runs.tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
    if stop - start < _MIN_PICTURE_PX:
        return slice(None)

    def is_step(line: int) -> bool:
        return bool(np.mean(lines[line] > _STEP_LEVELS) > 1 - _BAR_SHARE)

    return slice(
        start + _STEP_PX if start and is_step(start + _STEP_PX) else 0,
        stop - _STEP_PX if stop < len(lines) and is_step(stop - 1 - _STEP_PX) else None,
    )


def _patches(grey: Grey, valid: Mask) -> list[Grey]:
    """Return a few patches from all over the photo, or from where most of it is valid."""
    last = np.maximum(np.subtract(grey.shape, _PATCH_PX), 0)
    shares: dict[tuple[int, int], float] = {}
    for count, place in enumerate((*_PLACES, *_SPARE_PLACES), start=1):
        y, x = np.clip(np.multiply(place, grey.shape) - _PATCH_PX / 2, 0, last).astype(int).tolist()
        shares[y, x] = float(valid[y : y + _PATCH_PX : 8, x : x + _PATCH_PX : 8].mean())
        if count == len(_PLACES) and min(shares.values()) == 1:
            break
    least = 0.8 * max(shares.values())
    corners = [corner for corner, share in shares.items() if share >= least][: len(_PLACES)]
    return [grey[y : y + _PATCH_PX, x : x + _PATCH_PX] for y, x in corners]

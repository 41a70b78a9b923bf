"""Following patches of a crack's banks from one photo into the other, to a fraction of a pixel."""

from typing import NamedTuple

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.registration.patches import cut_patches

PATCH_PX = 17
_SEARCH_PX = 24
_GRAIN_PX, _CONTRAST_WINDOW_PX, _NOISE_LEVELS = 0.6, 11, 0.3
_MIN_CORRELATION, _MAX_CORRELATION = 0.5, 0.97


class Tracks(NamedTuple):
    """``certainties`` say how well each patch fixes its shift in x and in y."""

    shifts_px: Floats
    certainties: Floats
    is_alike: Mask


def normalise_grain(grey: Floats) -> Grey:
    """Keep the surface's grain at one contrast, without the light on it or the finest noise."""
    window = _CONTRAST_WINDOW_PX, _CONTRAST_WINDOW_PX
    detail = cv2.GaussianBlur(grey, (5, 5), _GRAIN_PX) - cv2.blur(grey, window)
    spread = cv2.blur(np.abs(detail), window) + _NOISE_LEVELS
    return np.asarray(cv2.convertScaleAbs(np.maximum(detail / spread, -4), alpha=32, beta=128))


def track_banks(own: Grey, other: Grey, grid_xy: Floats, sides: Floats) -> Tracks:
    """Each side is first found as a whole, since the two may have moved far apart."""
    found_xy = grid_xy.copy()
    for side in np.unique(sides):
        found_xy[sides == side] += _find_bank(own, other, grid_xy[sides == side])
    found_xy, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
        own,
        other,
        grid_xy,
        found_xy,
        winSize=(PATCH_PX, PATCH_PX),
        maxLevel=1,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 0.01),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    correlations, certainties = _compare_patches(_cut(own, grid_xy), _cut(other, found_xy))
    is_alike = (is_tracked[:, 0] == 1) & (correlations > _MIN_CORRELATION)
    return Tracks(found_xy - grid_xy, certainties, is_alike)


def _find_bank(own: Grey, other: Grey, bank_xy: Floats) -> Floats:
    """Return a whole bank's shift to within a pixel or two, which tracking needs to start from."""
    own, other = (cv2.pyrDown(one).astype(np.float32) - 128 for one in (own, other))
    on_bank, reach = np.zeros(own.shape, np.uint8), _SEARCH_PX // 2
    on_bank[tuple((bank_xy.T[::-1] / 2).astype(int))] = 1
    bank = own * cv2.dilate(on_bank, np.ones((PATCH_PX // 2,) * 2, np.uint8))
    scores = cv2.matchTemplate(np.pad(other, reach), bank, cv2.TM_CCORR)
    return 2 * (np.array(cv2.minMaxLoc(scores)[3], np.float32) - reach)


def _cut(grey: Grey, middles_xy: Floats) -> Floats:
    """Return (N, side, side) patches, less their means."""
    patches = cut_patches(grey, middles_xy, PATCH_PX)
    return np.asarray(patches - patches.mean(axis=(1, 2), keepdims=True))


def _compare_patches(own: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Return each pair's correlation, and its certainties.

    A patch on a formwork line says nothing of a shift along that line.
    """

    def dot(one: Floats, two: Floats) -> Floats:
        return np.asarray(np.einsum("nij,nij->n", one, two), float)

    correlations = dot(own, other) / np.sqrt(dot(own, own) * dot(other, other) + 1)
    both = own + other
    right, down = both[:, 1:-1, 2:] - both[:, 1:-1, :-2], both[:, 2:, 1:-1] - both[:, :-2, 1:-1]
    xx, xy, yy = dot(right, right) + 1, dot(right, down), dot(down, down) + 1
    noise = (1 - np.minimum(correlations, _MAX_CORRELATION)) * (dot(both, both) + 1)
    return correlations, (xx * yy - xy * xy)[:, None] / np.column_stack([yy, xx]) / noise[:, None]

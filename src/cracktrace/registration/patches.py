"""Following small patches of texture from one photo into another that is roughly laid on it."""

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.homography import lands_inside, magnification, transform, translation
from cracktrace.registration.features import normalise_contrast

PATCH_PX = 25
_PATCHES = 220
_PYRAMID_LEVELS = 2
_CONTRAST_WINDOW_PX = 21
# Unrelated patches reach this once in a few hundred.
_MIN_CORRELATION = 0.33


def lay_grid(first: Grey, second: Grey, homography: Floats) -> Floats:
    """Return evenly spread places in the first picture whose patches lie whole in both."""

    def grid(step_px: int) -> Floats:
        rows, columns = (np.arange(PATCH_PX, side - PATCH_PX, step_px) for side in first.shape)
        grid_xy = np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2).astype(np.float32)
        size_px = second.shape[1], second.shape[0]
        return np.asarray(grid_xy[lands_inside(homography, grid_xy, size_px, PATCH_PX)])

    return grid(round(PATCH_PX * max(1, len(grid(PATCH_PX)) / _PATCHES) ** 0.5))


def track_patches(
    first: Grey, second: Grey, homography: Floats, grid_xy: Floats
) -> tuple[Floats, Mask]:
    """Return where each patch lies in the second picture, and whether it was found there.

    The first picture is the coarser one: the second is brought to its pixels.
    """
    left, top = (grid_xy.min(axis=0) - 2 * PATCH_PX).clip(0).astype(int)
    right, bottom = (grid_xy.max(axis=0) + 2 * PATCH_PX).astype(int)
    window = first[top:bottom, left:right]
    to_second = homography @ translation(left, top)
    if (zoom := float(np.median(magnification(homography, grid_xy)))) > 1.2:
        second = cv2.GaussianBlur(second, (0, 0), 0.45 * (zoom**2 - 1) ** 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(
        second, to_second, window.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    own, other = (normalise_contrast(one, _CONTRAST_WINDOW_PX) for one in (window, warped))
    start_xy = (grid_xy - (left, top)).astype(np.float32)
    end_xy, is_tracked, _ = cv2.calcOpticalFlowPyrLK(
        own,
        other,
        start_xy,
        start_xy.copy(),
        winSize=(PATCH_PX, PATCH_PX),
        maxLevel=_PYRAMID_LEVELS,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 0.02),
    )
    correlations = _correlate(
        cut_patches(own, start_xy, PATCH_PX + 2), cut_patches(other, end_xy, PATCH_PX + 2)
    )
    is_alike = (is_tracked[:, 0] == 1) & (correlations > _MIN_CORRELATION)
    return transform(to_second, end_xy), is_alike


def cut_patches(grey: Grey, middles_xy: Floats, side_px: int) -> Floats:
    """Return (N, side, side) patches."""
    steps = np.arange(side_px, dtype=np.float32) - side_px // 2
    x = middles_xy[:, :1] + np.tile(steps, side_px)
    y = middles_xy[:, 1:] + steps.repeat(side_px)
    patches = cv2.remap(grey, x, y, cv2.INTER_LINEAR)
    return patches.reshape(-1, side_px, side_px).astype(np.float32)


def _correlate(own: Floats, other: Floats) -> Floats:
    """Correlate each pair of patches' slopes along the way in which the first varies least.

    A formwork line or a shadow's edge has no slope along itself, so only texture counts.
    """
    (own_x, own_y), (other_x, other_y) = (
        (one[:, 1:-1, 2:] - one[:, 1:-1, :-2], one[:, 2:, 1:-1] - one[:, :-2, 1:-1])
        for one in (own, other)
    )

    def dot(one: Floats, two: Floats) -> Floats:
        return np.asarray(np.einsum("nij,nij->n", one, two))

    steepest = np.arctan2(2 * dot(own_x, own_y), dot(own_x, own_x) - dot(own_y, own_y)) / 2
    cos, sin = np.cos(steepest)[:, None, None], np.sin(steepest)[:, None, None]
    slopes, others = map(_cap, (cos * own_y - sin * own_x, cos * other_y - sin * other_x))
    return np.asarray(dot(slopes, others) / np.sqrt(dot(slopes, slopes) * dot(others, others) + 1))


def _cap(slopes: Floats) -> Floats:
    """Let a strong mark, such as a tie hole, count for its area and not for its contrast."""
    sizes = np.sort(np.abs(slopes[:, ::2, ::2]).reshape(len(slopes), -1))
    usual = sizes[:, sizes.shape[1] // 2, None, None]
    return np.asarray(np.clip(slopes / (usual + 1), -1, 1))

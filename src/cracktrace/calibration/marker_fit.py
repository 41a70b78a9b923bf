"""A marker's corners to a small fraction of a pixel, from all the edges of its pattern.

A detector's four corners are good to half a pixel, which three card widths away is several
percent of length.
"""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Mask

UNIT_SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])

_ALONG_CELL = np.linspace(0.25, 0.75, 7)
_REACH_CELLS = 0.45
_ROUNDS = 3
_MIN_CONTRAST_LEVELS = 20
# Edges that stray further, in cells, belong to a bent card or to no marker at all.
_MAX_SCATTER = 0.05


def fitted_corners(grey: Grey, rough_xy: Floats, cells: Grey) -> tuple[Floats, float] | None:
    """Return the (4, 2) corners and the edges' scatter, or None if the pattern is not there."""
    points, to_white = _edges(cells)
    cell = 1 / len(cells)
    design = _design(points, to_white)

    # Samples further apart than a pixel would round each edge's place.
    cell_px = np.hypot(*(rough_xy - np.roll(rough_xy, 1, axis=0)).T).max() * cell
    across = _REACH_CELLS * cell * np.linspace(-1, 1, 37 + int(1.5 * cell_px))
    ends = len(across) // 6
    to_photo = cv2.findHomography(UNIT_SQUARE, rough_xy.astype(float))[0]
    for _ in range(_ROUNDS):
        sections = points[:, None] + across[:, None] * to_white[:, None]
        levels = sample_card(grey, to_photo, sections)
        black, white = levels[:, :ends].mean(axis=1), levels[:, -ends:].mean(axis=1)
        is_clear = white - black > _MIN_CONTRAST_LEVELS
        if is_clear.mean() < 0.85:
            return None
        whiteness = (levels.mean(axis=1) - black) / np.maximum(white - black, 1)
        shifts = (0.5 - whiteness) * np.ptp(across)
        step, scatter = _robust_fit(design, shifts, is_clear)
        to_photo = _apply_step(to_photo, step)
    if scatter > _MAX_SCATTER * cell:
        return None
    return np.asarray(cv2.perspectiveTransform(UNIT_SQUARE[None], to_photo)[0]), scatter


def undistorted_homography(
    corners_xy: Floats, cells: Grey, undistort: Callable[[Floats], Floats] | None
) -> Floats:
    """Return the homography from the unit square to the undistorted photo.

    A lens bends the marker, so the fitted corners are not quite its own. Fitting again to the
    same edges takes that error out, where undistorting the four corners would keep it.
    """
    to_photo = np.asarray(cv2.findHomography(UNIT_SQUARE, corners_xy)[0])
    if undistort is None:
        return to_photo
    points, to_white = _edges(cells)
    straight_xy = undistort(cv2.perspectiveTransform(points[None], to_photo)[0])
    to_photo = np.asarray(cv2.findHomography(points, straight_xy)[0])
    on_card = cv2.perspectiveTransform(straight_xy[None], np.linalg.inv(to_photo))[0]
    shifts = ((on_card - points) * to_white).sum(axis=1)
    step, _ = _robust_fit(_design(points, to_white), shifts, np.ones(len(points), bool))
    return _apply_step(to_photo, step)


def sample_card(grey: Grey, to_photo: Floats, card_points: Floats) -> Floats:
    """Return the grey levels at (N, M, 2) places, given in sides of the marker."""
    x, y = np.moveaxis(cv2.perspectiveTransform(card_points, to_photo), -1, 0)
    return np.asarray(ndimage.map_coordinates(grey, [y, x], np.float32, order=1, mode="nearest"))


def _design(points: Floats, to_white: Floats) -> Floats:
    """Return how each edge moves under a small homography, and under ink that spreads."""
    terms = np.column_stack([points, np.ones(len(points))])
    radial = -(points * to_white).sum(axis=1, keepdims=True)
    return np.hstack(
        [to_white[:, :1] * terms, to_white[:, 1:] * terms, radial * points, terms[:, 2:]]
    )


def _robust_fit(design: Floats, shifts: Floats, is_clear: Mask) -> tuple[Floats, float]:
    """Return the step, and the edges' scatter about it. Glare or a thumb must not pull the fit."""
    weights = is_clear.astype(float)
    for _ in range(3):
        step = np.linalg.lstsq(design * weights[:, None], shifts * weights)[0]
        misses = np.abs(design @ step - shifts)
        scatter = float(1.5 * np.median(misses) + 1e-9)
        weights = is_clear / (1 + (misses / (3 * scatter)) ** 2)
    return step, scatter


def _apply_step(to_photo: Floats, step: Floats) -> Floats:
    return np.asarray(to_photo @ (np.eye(3) + np.append(step[:8], 0).reshape(3, 3)))


def _edges(cells: Grey) -> tuple[Floats, Floats]:
    """Return points on every edge between black and white, and the direction to the white."""
    is_white = np.pad(cells > 0, 1, constant_values=True).astype(int)
    points, to_white = [], []
    for pattern, order in ((is_white, slice(None)), (is_white.T, slice(None, None, -1))):
        steps = np.diff(pattern, axis=1)
        for row, column in np.argwhere(steps):
            points += [(column, row - 1 + along)[order] for along in _ALONG_CELL]
            to_white += [(steps[row, column], 0)[order]] * len(_ALONG_CELL)
    return np.array(points) / len(cells), np.array(to_white, float)

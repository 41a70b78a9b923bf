"""How a crack's two banks have moved between two photos, from their texture alone.

Patches on both banks are tracked, and a smooth field with a step at the crack is fitted to their
shifts. Whatever misaligns the photos goes into the field. Only the crack can make a step.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Grey, Mask
from cracktrace.core.polylines import smooth, tangents
from cracktrace.visits.sites import BANK_PX, Site
from cracktrace.visits.tracking import PATCH_PX, normalise_grain, track_banks

# Where photos differ much, it matters just where the patches lie, and a closer grid evens that out.
_GRID_PX, _CLOSE_GRID_PX, _GOOD_ERROR_PX = 12, 6, 0.1
# The crack itself and its crumbling edges look different in every light.
_EDGE_PX = 4
_MIN_SEPARATE_PATCHES = 3
_ROUNDS = 8
# Beyond these, patches have locked on to unrelated grains.
_MAX_SCATTER_PX, _MIN_AGREEING = 0.9, 0.15
# Lucas and Kanade's interpolation leaves about this much.
_MIN_SCATTER_PX = 0.03
_MAX_STEP_ERROR_PX = 0.5


class BankShift(NamedTuple):
    """How the bank below a site's line has moved against that above: along it, then across it."""

    shift_px: Floats
    error_px: Floats


@dataclass(frozen=True, slots=True, eq=False)
class BankFit:
    """
    Attributes:
        weights: (5, 2) of the terms in ``_terms``, for the shift from the own photo to the other.
        step: None unless both banks have enough texture.
    """

    weights: Floats
    middle_xy: Floats
    step: BankShift | None

    def shift_at(self, points_xy: Floats) -> Floats:
        """Return the mean of both banks' shifts, which is that of the crack's middle."""
        terms = _terms(points_xy - self.middle_xy, np.zeros(len(points_xy)))
        return np.asarray(terms @ self.weights)


def fit_banks(site: Site, neighbours_xy: Floats) -> BankFit | None:
    """Return None if the photos share no texture here.

    ``neighbours_xy`` are points of other cracks. What lies beyond one is no bank of this crack.
    """
    grains = normalise_grain(site.own), normalise_grain(site.other)
    fit = _fit_on_grid(site, grains, neighbours_xy, _GRID_PX)
    if fit is None or (fit.step is not None and fit.step.error_px[1] < _GOOD_ERROR_PX):
        return fit
    return _fit_on_grid(site, grains, neighbours_xy, _CLOSE_GRID_PX) or fit


def _fit_on_grid(
    site: Site, grains: tuple[Grey, Grey], neighbours_xy: Floats, grid_px: int
) -> BankFit | None:
    grid_xy, sides = _lay_grid(site, neighbours_xy, grid_px)
    # Neighbouring patches share pixels, and so errors.
    overlap = PATCH_PX / grid_px
    min_patches = _MIN_SEPARATE_PATCHES * overlap**2
    if len(grid_xy) < min_patches:
        return None
    shifts_px, certainties, kept = track_banks(*grains, grid_xy, sides)
    if kept.sum() < max(min_patches, _MIN_AGREEING * len(kept)):
        return None
    middle_xy = site.line_xy.mean(axis=0)
    terms = _terms(grid_xy[kept] - middle_xy, sides[kept])
    weights, errors, trust, scatter_px = _fit(terms, shifts_px[kept], certainties[kept])
    if scatter_px > _MAX_SCATTER_PX:
        return None
    fewest = min(np.count_nonzero((sides[kept] == side) & (trust > 0.5)) for side in (-1, 1))
    has_step = fewest >= min_patches and overlap * errors[-1, 1] < _MAX_STEP_ERROR_PX
    # The registration has stretched the other photo a little, to take up the step.
    stretch = np.eye(2) + weights[1:3].T / BANK_PX
    step = BankShift(np.linalg.solve(stretch, weights[-1]), overlap * errors[-1])
    return BankFit(weights, middle_xy, step if has_step else None)


def _terms(places_xy: Floats, sides: Floats) -> Floats:
    """An affine field, the bend of a round pier, and the step."""
    x, y = places_xy.T / BANK_PX
    return np.column_stack([np.ones(len(x)), x, y, y * y, sides / 2])


def _lay_grid(site: Site, neighbours_xy: Floats, grid_px: int) -> tuple[Floats, Floats]:
    """Return the middles of patches that lie whole on a bank, and each one's side: -1 or 1."""
    half_px = PATCH_PX // 2
    rows, columns = (np.arange(half_px, side - half_px, grid_px) for side in site.own.shape)
    grid_xy = np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2)
    is_whole = cv2.erode(site.is_shown.view(np.uint8), np.ones((PATCH_PX,) * 2, np.uint8)) > 0
    grid_xy = grid_xy[is_whole[grid_xy[:, 1], grid_xy[:, 0]]]

    course_xy = smooth(site.line_xy, 6)
    apart_px, nearest = KDTree(site.line_xy).query(grid_xy)
    x, y = (grid_xy - course_xy[nearest]).T
    along_x, along_y = tangents(course_xy, 12)[nearest].T
    across_px, clear_px = along_x * y - along_y * x, site.width_px / 2 + _EDGE_PX + half_px
    # Beyond the line's ends, it is not known which bank is which.
    kept: Mask = (np.abs(across_px) > np.maximum(0.8 * apart_px, clear_px)) & (apart_px > clear_px)
    if len(neighbours_xy):
        kept &= KDTree(neighbours_xy).query(grid_xy)[0] > np.maximum(0.6 * apart_px, clear_px)
    return grid_xy[kept].astype(np.float32), np.sign(across_px[kept])


def _fit(
    terms: Floats, shifts_px: Floats, certainties: Floats
) -> tuple[Floats, Floats, Floats, float]:
    """Fit by least squares with Cauchy's weights, so that false tracks do not pull.

    Returns:
        The weights of the terms and their standard errors, the trust in each patch from 0 to 1,
        and a typical patch's scatter.
    """
    certainties = certainties / np.median(certainties, axis=0)
    trust = np.ones(len(terms))
    # Where one bank is hidden, this keeps the step and the bend at zero.
    damping = np.diag([1e-6, 1e-2, 1e-2, 0.3, 1e-3])
    for _ in range(_ROUNDS):
        pulls = (certainties.T * trust)[:, None] * terms.T
        inverses = np.linalg.inv(pulls @ terms + damping)
        weights = (inverses @ pulls @ shifts_px.T[..., None])[..., 0].T
        misses_px = np.sqrt(((terms @ weights - shifts_px) ** 2 * certainties).sum(axis=1))
        scatter_px = max(float(np.median(misses_px)) / 1.18, _MIN_SCATTER_PX)  # Rayleigh's median.
        trust = 1 / (1 + (misses_px / (3 * scatter_px)) ** 2)
    errors = scatter_px * np.sqrt(np.diagonal(inverses, axis1=1, axis2=2).T)
    return weights, errors, trust, scatter_px

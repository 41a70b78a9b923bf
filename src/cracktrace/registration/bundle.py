"""Moving a group's photos until all their tie points agree: a bundle adjustment on a plane.

Each photo has a homography onto the plane, and a radial distortion k1. Reprojection errors are
measured in the photos, so that shrinking the plane gains nothing. All lengths are in half diagonals
of the photo that they lie in, from its middle.
"""

from collections import defaultdict
from typing import NamedTuple

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import spsolve

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.homography import transform

_UNKNOWNS = 9  # Of each photo: eight of its homography, and its k1.
_MAX_STEPS, _MIN_GAIN = 30, 1e-3
_USUAL_ERROR = 5e-4
# Gaussian priors: on k1, and on its difference between two photos of one size.
_USUAL_K1, _USUAL_K1_CHANGE, _MAX_K1 = 0.03, 0.003, 0.3


class Solution(NamedTuple):
    """``homographies`` have a determinant of one, so that a depth is positive before the camera."""

    homographies: Floats
    radial_k1: Floats


class Bundle:
    def __init__(self, ends: Ints, ties: Floats, is_alike: Mask) -> None:
        """
        Args:
            ends: (P, 2) photos of each pair, counted from 0.
            ties: (P, 2, N, 2) points in either photo of each pair.
            is_alike: The pairs whose photos may well be from one camera.
        """
        self._ends, self._ties, self._photos = ends, ties, int(ends.max()) + 1
        self._radial = ties * (ties**2).sum(axis=-1, keepdims=True)
        self._columns = (_UNKNOWNS * ends[..., None] + np.arange(_UNKNOWNS)).reshape(len(ends), -1)
        self._priors = self._weigh_priors(ends[is_alike])
        self._k1, self.k1_margin = self._guess_k1()

    def solve(self) -> Solution:
        """Levenberg-Marquardt, under a robust loss."""
        radial_k1 = np.full(self._photos, self._k1)
        best = Solution(self._chain(self._undistort(radial_k1)), radial_k1)
        cost, damping = self._find_cost(best), 1e-9
        for _ in range(_MAX_STEPS):
            moved = self._step(best, damping)
            if (new_cost := self._find_cost(moved)) < cost:
                if new_cost > (1 - _MIN_GAIN) * cost and damping < 1e-6:
                    return moved
                best, cost, damping = moved, new_cost, damping / 30
            else:
                damping = max(30 * damping, 1e-7)
        return best

    def find_reprojection_errors(self, solution: Solution) -> Floats:
        """Return (P, N): how far each tie lies from where its partner lands."""
        first, second = solution.homographies[self._ends.T]
        undistorted = self._undistort(solution.radial_k1)
        landed, _ = _land(np.linalg.solve(second, first), undistorted[:, 0])
        return np.asarray(np.linalg.norm(landed - undistorted[:, 1], axis=-1))

    def _guess_k1(self) -> tuple[float, float]:
        """Return the k1 under which each pair alone fits a homography best, and its margin."""
        k1 = 0.0
        for _ in range(2):
            undistorted = self._undistort(np.full(self._photos, k1))
            onto = np.array([cv2.findHomography(*pair)[0] for pair in undistorted])
            residuals, slopes = self._linearise(onto, undistorted)
            # Only what no change of the pair's homography could do tells of the lens.
            others, own = np.linalg.qr(slopes[..., :8])[0], slopes[..., 8:9] + slopes[..., 17:]
            own = (own - others @ (others.mT @ own))[..., 0]
            k1 -= (own * residuals).sum() / ((own**2).sum() + (_USUAL_ERROR / _USUAL_K1) ** 2)
        # A pair's ties err together, so it counts as a few.
        margin = _USUAL_ERROR * (self._ties.shape[2] / max((own**2).sum(), 1e-9)) ** 0.5
        return float(np.clip(k1, -_MAX_K1, _MAX_K1)), float(margin)

    def _chain(self, undistorted: Floats) -> Floats:
        """Place photo after photo, each on all of its neighbours that are placed already."""
        graph = sparse.csr_array((np.ones(len(self._ends)), self._ends.T), (self._photos,) * 2)
        order, parents = csgraph.breadth_first_order(graph, 0, directed=False)
        neighbours: dict[int, dict[int, Floats]] = defaultdict(dict)
        for (first, second), ties in zip(self._ends.tolist(), undistorted, strict=True):
            neighbours[first][second], neighbours[second][first] = ties, ties[::-1]
        placed = {0: np.eye(3)}
        for photo in order[1:].tolist():
            parent = placed[parents[photo]]
            known = {other: ties for other, ties in neighbours[photo].items() if other in placed}
            own = np.concatenate([ties[0] for ties in known.values()])
            in_parent = np.concatenate(
                [
                    transform(np.linalg.solve(parent, placed[other]), ties[1])
                    for other, ties in known.items()
                ]
            )
            placed[photo] = _to_unit(parent @ cv2.findHomography(own, in_parent)[0])
        return np.array([placed[photo] for photo in range(self._photos)])

    def _step(self, now: Solution, damping: float) -> Solution:
        first, second = now.homographies[self._ends.T]
        residuals, slopes = self._linearise(
            np.linalg.solve(second, first), self._undistort(now.radial_k1)
        )
        trust = 1 / np.hypot(1, self.find_reprojection_errors(now) / _USUAL_ERROR).repeat(2, axis=1)
        weighted, columns = (slopes * trust[..., None]).mT, self._columns
        places = columns.repeat(2 * _UNKNOWNS, 1).ravel(), np.tile(columns, 2 * _UNKNOWNS).ravel()
        normal = sparse.csc_array(((weighted @ slopes).ravel(), places))
        normal += self._priors + sparse.diags_array(damping * normal.diagonal())
        gradient = np.bincount(columns.ravel(), (weighted @ residuals[..., None]).ravel())
        step = -spsolve(normal, gradient + self._priors @ _spread(now.radial_k1)).reshape(
            -1, _UNKNOWNS
        )
        radial_k1 = (now.radial_k1 + step[:, 8]).clip(-_MAX_K1, _MAX_K1)
        step[:, 8] = 0
        return Solution(
            _to_unit(now.homographies @ (np.eye(3) + step.reshape(-1, 3, 3))), radial_k1
        )

    def _find_cost(self, solution: Solution) -> float:
        """Pseudo-Huber loss, and the priors."""
        sizes, radial_k1 = (
            np.hypot(_USUAL_ERROR, self.find_reprojection_errors(solution)),
            _spread(solution.radial_k1),
        )
        return float(
            2 * _USUAL_ERROR * (sizes - _USUAL_ERROR).sum() + radial_k1 @ self._priors @ radial_k1
        )

    def _weigh_priors(self, alike: Ints) -> sparse.csc_array:
        """Hold the first photo still, and keep lenses near straight and near their like."""
        weights = np.zeros((self._photos, _UNKNOWNS))
        weights[0], weights[:, 8] = 1e6, (_USUAL_ERROR / _USUAL_K1) ** 2
        places = np.arange(len(alike)).repeat(2), (_UNKNOWNS * alike + 8).ravel()
        changes = sparse.csc_array(
            (np.tile([1.0, -1], len(alike)), places), (len(alike), weights.size)
        )
        together = (_USUAL_ERROR / _USUAL_K1_CHANGE) ** 2 * changes.T @ changes
        return sparse.csc_array(sparse.diags_array(weights.ravel()) + together)

    def _undistort(self, radial_k1: Floats) -> Floats:
        return np.asarray(self._ties + radial_k1[self._ends][..., None, None] * self._radial)

    def _linearise(self, onto: Floats, undistorted: Floats) -> tuple[Floats, Floats]:
        """Return the (P, 2N) residuals in each second photo, and their (P, 2N, 18) Jacobian."""
        landed, depths = _land(onto, undistorted[:, 0])
        steps = (onto[:, None, :2, :2] - landed[..., None] * onto[:, None, 2:, :2]) / depths[
            ..., None
        ]
        slopes = (
            steps @ _motions(undistorted[:, 0], self._radial[:, 0]),
            -_motions(landed, self._radial[:, 1]),
        )
        residuals = (landed - undistorted[:, 1]).reshape(len(onto), -1)
        return residuals, np.concatenate(slopes, axis=-1).reshape(*residuals.shape, -1)


def _land(homographies: Floats, points: Floats) -> tuple[Floats, Floats]:
    """Return where each homography's points land, and their depths."""
    projected = points @ homographies[..., :2].mT + homographies[:, None, :, 2]
    return projected[..., :2] / projected[..., 2:], projected[..., 2:]


def _motions(points: Floats, radial: Floats) -> Floats:
    """Return (..., 2, 9): how points move with each entry of a homography, and with k1."""
    motions = np.zeros((*points.shape, _UNKNOWNS))
    motions[..., 0, :2] = motions[..., 1, 3:5] = points
    motions[..., 0, 2] = motions[..., 1, 5] = 1
    motions[..., 6:8] = -points[..., None] * points[..., None, :]
    motions[..., 8] = radial
    return motions


def _spread(radial_k1: Floats) -> Floats:
    """Return each k1 in their places among all unknowns."""
    return np.column_stack([np.zeros((len(radial_k1), _UNKNOWNS - 1)), radial_k1]).ravel()


def _to_unit(homographies: Floats) -> Floats:
    return np.asarray(homographies / np.cbrt(np.linalg.det(homographies))[..., None, None])

"""Placing a group of photos on one plane, by all of their overlaps at once.

Chaining pair to pair would pile error up, and a loop of photos would not close.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import chain, compress
from typing import TypeAlias

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from cracktrace.core.arrays import Floats, Ints
from cracktrace.core.homography import faces, frame_corners
from cracktrace.core.lens import Barrel, middle_xy
from cracktrace.core.placement import Placement
from cracktrace.registration.bundle import Bundle
from cracktrace.registration.corners import find_corner_photos
from cracktrace.registration.pairs import Registration
from cracktrace.registration.squaring import fit_square_view

Pair: TypeAlias = tuple[int, int]

_TIES_PER_PAIR = 120
# In half diagonals of a photo.
_UNEVEN_MISS, _FALSE_MISS = 2.5e-3, 1.5e-2


def place_photos(pairs: Mapping[Pair, Registration]) -> list[dict[int, Placement]]:
    """Return the groups that these pairs connect, each with its photos' placements by their ids.

    A pair that the others contradict is dropped, and its photos are then not flat. A photo that
    sees the plane too obliquely, or two faces of a corner, is in no group.
    """
    uneven = {photo for pair, one in pairs.items() if not one.is_flat for photo in pair}
    corners = find_corner_photos(pairs)
    groups, waiting = [], split_groups([pair for pair in pairs if corners.isdisjoint(pair)])
    while waiting:
        own = waiting.pop()
        group = _Group({pair: pairs[pair] for pair in own})
        uneven.update(*compress(own, group.residuals > _UNEVEN_MISS))
        is_dropped = group.residuals >= max(_FALSE_MISS, group.residuals.max() / 2)
        if not is_dropped.any():
            oblique = group.find_oblique()
            is_dropped |= [not oblique.isdisjoint(pair) for pair in own]
        if is_dropped.any():
            waiting += split_groups(list(compress(own, ~is_dropped)))
        else:
            groups.append(group.list_placements(uneven))
    return groups


def split_groups(pairs: Collection[Pair]) -> list[list[Pair]]:
    """Sort pairs into the groups that they connect."""
    photos, groups = DisjointSet(chain.from_iterable(pairs)), defaultdict(list)
    for pair in pairs:
        photos.merge(*pair)
    for pair in pairs:
        groups[photos[pair[0]]].append(pair)
    return list(groups.values())


class _Group:
    """Connected photos, adjusted. ``residuals`` holds each pair's median."""

    def __init__(self, pairs: Mapping[Pair, Registration]) -> None:
        sizes = {i: px for p, one in pairs.items() for i, px in zip(p, one.sizes_px, strict=True)}
        self._ids = sorted(sizes)
        self._ends: Ints = np.searchsorted(self._ids, list(pairs))
        sizes_px = [sizes[photo] for photo in self._ids]
        from_px = np.array(list(map(_normalise, sizes_px)))
        ties_px, of_pairs = np.array(list(map(_sample_ties, pairs.values()))), from_px[self._ends]
        bundle = Bundle(
            self._ends,
            ties_px * of_pairs[:, :, None, 0, :1] + of_pairs[:, :, None, :2, 2],
            np.array(
                [sorted(one.sizes_px[0]) == sorted(one.sizes_px[1]) for one in pairs.values()]
            ),
        )
        solution = bundle.solve()
        self.residuals: Floats = np.median(bundle.find_reprojection_errors(solution), axis=1)
        self._lenses = [
            Barrel(size_px, k1, bundle.k1_margin)
            for size_px, k1 in zip(sizes_px, solution.radial_k1.tolist(), strict=True)
        ]
        self._to_plane = _turn_from_horizon(solution.homographies @ from_px, sizes_px)

    def find_oblique(self) -> set[int]:
        photos = zip(self._ids, self._to_plane, self._lenses, strict=True)
        return {photo for photo, to_plane, lens in photos if not faces(to_plane, lens.size_px)}

    def list_placements(self, uneven: set[int]) -> dict[int, Placement]:
        rough = [Placement(*one, 0, True) for one in zip(self._to_plane, self._lenses, strict=True)]
        square, ends = fit_square_view([], rough), self._ends.ravel()
        residuals = np.bincount(ends, self.residuals.repeat(2)) / np.bincount(ends)
        return {
            photo: Placement(
                (square @ one.homography).tolist(),
                one.lens,
                float(miss * np.hypot(*one.lens.size_px) / 2),
                photo not in uneven,
            )
            for photo, one, miss in zip(self._ids, rough, residuals, strict=True)
        }


def _turn_from_horizon(to_plane: Floats, sizes_px: list[tuple[int, int]]) -> Floats:
    """Choose the view of the plane in which all photos' corners are about equally near.

    Seen from the first photo, the far end of a long wall may lie beyond the horizon.
    """
    corners = [np.c_[frame_corners(px), np.ones(4)] for px in sizes_px] @ to_plane.mT
    horizon = np.linalg.lstsq(corners.reshape(-1, 3), np.ones(4 * len(corners)))[0]
    view = np.vstack([np.linalg.svd(horizon[None])[2][1:], horizon])
    view[0] *= np.sign(np.linalg.det(view))
    return np.asarray(view @ to_plane)


def _sample_ties(registration: Registration) -> Floats:
    picks = np.linspace(0, len(registration.first_xy) - 1, _TIES_PER_PAIR).astype(int)
    return np.array([registration.first_xy[picks], registration.second_xy[picks]])


def _normalise(size_px: tuple[int, int]) -> Floats:
    per_px, (x, y) = 2 / np.hypot(*size_px), middle_xy(size_px)
    return np.array([[per_px, 0, -x * per_px], [0, per_px, -y * per_px], [0, 0, 1]])

"""Finding the photos that show two faces of a corner.

Each of such a photo's overlaps is flat, so the adjustment would lay both faces on one plane, and
carry a wrong scale round the corner.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from cracktrace.core.arrays import Floats
from cracktrace.core.homography import lands_inside
from cracktrace.registration.pairs import Registration

# Of a patch of tie points: less than this is the ragged edge of an overlap.
_TELLING_SHARE = 0.15


def find_corner_photos(pairs: Mapping[tuple[int, int], Registration]) -> set[int]:
    """Return those with two sets of ties, each of which the other's photos show but do not match.

    A pipe or a shadow hides a part from one side only.
    """
    overlaps = defaultdict(list)
    for (first, second), registration in pairs.items():
        overlaps[first].append(registration)
        overlaps[second].append(registration.invert())
    return {
        photo
        for photo, own in overlaps.items()
        if any(_denies(a, b) and _denies(b, a) for a, b in combinations(_sort_by_face(own), 2))
    }


def _sort_by_face(overlaps: list[Registration]) -> list[list[Registration]]:
    """Overlaps that tie the same part of a photo are on one plane."""
    hulls = shapely.convex_hull([shapely.multipoints(one.first_xy) for one in overlaps])
    column = hulls[:, None].copy()  # Older Shapely fails on an array beside a view of it.
    shared, areas = shapely.area(shapely.intersection(column, hulls)), shapely.area(hulls)
    count, faces = connected_components(shared > _TELLING_SHARE * np.minimum(areas[:, None], areas))
    return [[overlaps[at] for at in np.flatnonzero(faces == face)] for face in range(count)]


def _denies(face: list[Registration], other: list[Registration]) -> bool:
    ties_xy: Floats = np.concatenate([one.first_xy for one in other])
    is_shown = [lands_inside(one.homography, ties_xy, one.sizes_px[1]) for one in face]
    hull = shapely.union_all([shapely.multipoints(one.first_xy).convex_hull for one in face])
    is_missed = np.any(is_shown, axis=0) & ~shapely.intersects_xy(hull, *ties_xy.T)
    return bool(is_missed.mean() > _TELLING_SHARE)

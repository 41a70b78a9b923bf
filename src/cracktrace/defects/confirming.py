"""Doubting a faint line where most photos that show its place as well have not traced it.

Every view adds its own stray spurs and streaks. If all were counted, a wall would seem more
cracked the more often it was photographed. Nothing is removed: a reviewer can accept any of them.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Ints, Mask
from cracktrace.core.cracks import Branch, Flag, Tracing
from cracktrace.core.homography import resizing, transform
from cracktrace.core.polylines import find_runs
from cracktrace.core.readings import split_values
from cracktrace.defects.assembling import assemble
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.ids import make_crack_id
from cracktrace.defects.networks import count_points, find_nodes, fuse, group_connected
from cracktrace.registration import Features

# A line is judged in pieces of so many points, and less than a third of one is not worth a doubt.
_PIECE_POINTS = 45
# An opening this wide is no streak. Another photo has missed it for its light.
_CLEAR_PX = 3
# Where the photos tie, a shorter branch is false twice as often as true.
_LONG_PX = 1000
_MOST_ASKED, _TEXTURES_KEPT = 6, 24
# In the pixels of a photo's texture.
_PATCH_PX, _SHIFT_PX = 48, 4
# A photo shows a place as well if the two correlate so, and it has this share of the fine detail.
_MIN_LIKENESS, _MIN_DETAIL = 0.6, 0.85
_MAX_COARSER = 1.4


class Confirmer:
    def __init__(self, graph: PhotoGraph, read_features: Callable[[int], Features | None]) -> None:
        @lru_cache(_TEXTURES_KEPT)
        def read_texture(photo_id: int) -> Grey | None:
            features = read_features(photo_id)
            return features.read_texture() if features else None

        self._graph, self._read_texture = graph, read_texture

    def split(self, crack: Tracing, votes: Ints) -> list[Tracing]:
        """Return what is counted of a crack, and then each of its parts that is doubtful."""
        # A user's mask is not a model's guess.
        if crack.confidence is None or crack.is_doubtful:
            return [crack]
        is_denied = list(map(self._deny, crack.branches, split_values(votes, crack.branches)))
        counted, doubted = _spare_links(crack.branches, is_denied)
        if not doubted:
            return [crack]
        parts = [assemble(own, [crack], self._graph, is_hidden=False) for own in counted + doubted]
        for at in range(len(counted), len(parts)):
            parts[at] = replace(parts[at], flags=(Flag.DOUBTFUL, *parts[at].flags))
        return [
            replace(part, id=make_crack_id(crack.id, at)) if at else part
            for at, part in enumerate(parts)
        ]

    def _deny(self, branch: Branch, votes: Ints) -> Mask:
        """Say which points are shown well by as many photos as are needed to outvote them."""
        needed = 2 * votes + (branch.count >= _LONG_PX)
        is_denied = np.zeros(branch.count, bool)
        shown, views = self._graph.pair_views(branch.points_xy[::8])
        showing = np.bincount(shown, minlength=branch.count // 8 + 1).repeat(8)[: branch.count]
        witnesses = defaultdict(list)
        for at, view in zip(shown.tolist(), views, strict=True):
            witnesses[at].append(view)
        for run in find_runs(showing >= needed):
            places = np.arange(run.start, run.stop)
            for piece in np.array_split(places, -(-len(places) // _PIECE_POINTS)):
                middle, own = int(piece[len(piece) // 2]), branch.take(piece)
                source = self._graph.views[int(branch.photo_ids[middle])]
                if not (own.is_sound & (own.width_px >= _CLEAR_PX * source.detail_size)).any():
                    others = [view for view in witnesses[middle // 8] if view is not source]
                    alike = self._count_alike(source, others, branch.points_xy[middle])
                    is_denied[piece] = 1 + alike >= needed[middle]
        return is_denied

    def _count_alike(self, source: View, others: Sequence[View], plane_xy: Floats) -> float:
        """Return how many other photos show a place as well. Of many, a sample is asked."""
        fine = [
            v for v in others if v.is_surveyed and v.detail_size < _MAX_COARSER * source.detail_size
        ]
        # Off the plane, two photos put one crack in two places, and each would deny the other.
        fine = [v for v in fine if all(o.placement and o.placement.is_flat for o in (v, source))]
        if not fine or (texture := self._read_texture(source.id)) is None:
            return 0
        step = source.pixel_size * source.size_px[0] / texture.shape[1]
        asked = fine[:: -(-len(fine) // _MOST_ASKED)]
        own = self._cut_patch(source, plane_xy, step)
        alike = [_shows_as_well(own, self._cut_patch(view, plane_xy, step)) for view in asked]
        return len(fine) * float(np.mean(alike))

    def _cut_patch(self, view: View, plane_xy: Floats, step: float) -> Floats:
        """Return the logarithm of what a photo shows round a place, in which light is an offset."""
        if (texture := self._read_texture(view.id)) is None:
            return np.zeros((_PATCH_PX, _PATCH_PX), np.float32)
        corners_xy = np.array([[0, 0], [1, 0], [0, 1]], np.float32) * _PATCH_PX
        in_photo_xy = view.from_plane(plane_xy + step * (corners_xy - _PATCH_PX / 2))
        seen_xy = transform(resizing(view.size_px, (texture.shape[1], len(texture))), in_photo_xy)
        patch = cv2.warpAffine(
            texture,
            cv2.getAffineTransform(seen_xy.astype(np.float32), corners_xy),
            (_PATCH_PX, _PATCH_PX),
            flags=cv2.INTER_LANCZOS4,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return np.log(patch.astype(np.float32) + 10)


def _shows_as_well(own: Floats, other: Floats) -> bool:
    """Compare two bands of detail. A rule or a hand changes both, and blur weakens the finer."""
    fine, coarse = [], []
    for patch in (own, other):
        soft = cv2.GaussianBlur(patch, (0, 0), 1)
        fine.append(float((patch - soft).std()))
        coarse.append(soft - cv2.GaussianBlur(patch, (0, 0), 4))
    middle = coarse[0][_SHIFT_PX:-_SHIFT_PX, _SHIFT_PX:-_SHIFT_PX]
    likeness = cv2.matchTemplate(coarse[1], middle, cv2.TM_CCOEFF_NORMED).max()
    is_sharp = fine[1] * coarse[0].std() > _MIN_DETAIL * fine[0] * coarse[1].std()
    return bool(likeness > _MIN_LIKENESS and is_sharp)


def _spare_links(
    branches: Sequence[Branch], is_denied: Sequence[Mask]
) -> tuple[list[list[Branch]], list[list[Branch]]]:
    """Return the counted part of a crack, if any, and its doubtful parts.

    A stretch between two that are confirmed is confirmed by them.
    """
    if not any(own.any() for own in is_denied):
        return [list(branches)], []
    parts, denied = [], set()
    for branch, own in zip(branches, is_denied, strict=True):
        cuts = sorted({0, *(np.flatnonzero(np.diff(own)) + 1).tolist(), branch.count - 1})
        for start, stop in pairwise(cuts):
            parts.append(branch.take(np.s_[start : stop + 1]))
            if own[start]:
                denied.add(parts[-1])
    doubted = []
    for group in group_connected([part for part in parts if part in denied]):
        rest = [part for part in parts if part not in group]
        is_whole = len(group_connected(rest)) <= len(group_connected(parts))
        if is_whole and (not rest or count_points(group) >= _PIECE_POINTS / 3):
            doubted.append(fuse(group, find_nodes(group)))
            parts = rest
    return [fuse(parts, find_nodes(parts))] if parts else [], doubted

"""Points along all that may be a crack's centre line, each from the size that suits its width."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from scipy.spatial import KDTree

from cracktrace.core.arrays import Floats, Grey, Ints, Mask
from cracktrace.core.pieces import PiecePixels, list_piece_pixels
from cracktrace.core.skeleton import thin_in_place
from cracktrace.segment.passes import Level, Passes

# All lengths here are in a level's own pixels.
STEP_PX = 4
"""A centre line has one point in each square of this side."""
_FAINTEST, _MIN_AREA_PX2 = 0.15, 10
_OCTAGON = np.sin(np.arange(8) * np.pi / 4), np.cos(np.arange(8) * np.pi / 4)
_AROUND = np.ones((5, 5), np.uint8)
# A level draws a line this wide as well as the finer ones do, and more smoothly.
AMPLE_PX = 7
# A finer line is the same one if it is at least half as wide, less this much blur.
_BLUR_PX = 2


@dataclass(frozen=True, slots=True, eq=False)
class Points:
    """
    Attributes:
        xy: (N, 2), in the picture's pixels.
        level: The number of the level that drew each.
        factor: That level's.
        piece: Its piece of that level's mask.
        width_px: The mask's width there, in the level's own pixels.
        length_px: How much line it stands for, likewise.
    """

    xy: Floats
    level: Ints
    factor: Floats
    piece: Ints
    width_px: Floats
    length_px: Floats

    def __len__(self) -> int:
        return len(self.xy)

    @property
    def places(self) -> Floats:
        """As complex numbers."""
        return np.ascontiguousarray(self.xy).view(complex)[:, 0]

    def select(self, chosen: Mask | Ints) -> Self:
        return type(self)(*(getattr(self, one.name)[chosen] for one in fields(self)))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, one.name) for p in parts]) for one in fields(cls)))


@dataclass(frozen=True, eq=False)
class Candidates:
    """
    Attributes:
        drawn: The points of every level.
        pixels: Each level's mask.
        chosen: The numbers of the drawn points that no other level draws better.
    """

    drawn: Points
    pixels: list[PiecePixels]
    chosen: Ints

    @cached_property
    def points(self) -> Points:
        return self.drawn.select(self.chosen)


def find_candidates(passes: Passes, outline_share: float) -> Candidates:
    traced = [_trace(level, n, outline_share) for n, level in enumerate(passes.levels)]
    drawn = Points.join([points for points, _ in traced])
    chosen = np.flatnonzero(drawn.level == 0)
    for number in range(1, len(traced)):
        chosen = _choose_between(drawn, chosen, np.flatnonzero(drawn.level == number))
    return Candidates(drawn, [pixels for _, pixels in traced], chosen)


def outline_ridges(crack: Grey, share: float) -> Mask:
    """A threshold relative to the nearby peak follows a faint ridge, and fattens no clear one."""
    limit = cv2.convertScaleAbs(cv2.dilate(crack, _AROUND), alpha=share)
    return np.asarray(crack > cv2.max(limit, int(255 * _FAINTEST), limit))


def _trace(level: Level, number: int, outline_share: float) -> tuple[Points, PiecePixels]:
    pixels = list_piece_pixels(mask := outline_ridges(level.crack, outline_share))
    pixels = pixels.select((pixels.count_pixels() >= _MIN_AREA_PX2)[pixels.owners])
    padded = np.zeros(np.add(mask.shape, 2), bool)
    places = (pixels.rows + 1) * (mask.shape[1] + 2) + pixels.columns + 1
    padded.put(places, True)
    thin_in_place(padded, places)
    line = pixels.select(padded.take(places))
    cells = (line.rows // STEP_PX * mask.shape[1] + line.columns // STEP_PX) * line.total
    order = np.argsort(cells + line.owners, kind="stable")
    _, firsts, counts = np.unique((cells + line.owners)[order], True, False, True)
    middles = line.select(order[firsts + counts // 2])
    points = Points(
        xy=level.to_picture(middles.pixels_xy),
        level=np.full(len(counts), number),
        factor=np.full(len(counts), level.factor),
        piece=middles.owners,
        width_px=_measure_widths(mask, middles),
        length_px=counts.astype(float),
    )
    return points, pixels


def _measure_widths(mask: Mask, middles: PiecePixels) -> Floats:
    """Return the width of the largest octagon round each point. The border is no edge.

    A distance transform would take many times as long, as it visits every pixel.
    """
    widths_px, growing = np.ones(len(middles.rows)), np.arange(len(middles.rows))
    for radius_px in range(1, max(mask.shape)):
        rows, columns = (
            (own[growing, None] + np.rint(radius_px * steps).astype(int)).clip(0, side - 1)
            for own, steps, side in zip(middles.at, _OCTAGON, mask.shape, strict=True)
        )
        is_inside = mask[rows, columns]
        # An even width has no middle pixel, and is whole on one side only.
        widths_px[growing] += (is_inside[:, :4].view(np.uint8) + is_inside[:, 4:]).min(axis=1)
        if not len(growing := growing[is_inside.all(axis=1)]):
            break
    return widths_px


def _choose_between(points: Points, finer: Ints, coarse: Ints) -> Ints:
    """Keep one point where two levels draw the same line, and both where they disagree.

    A hairline in a stain and a thread in an opening both look like a fine line within a wide one.
    Only the judge can tell which is the crack.
    """
    if not len(finer) or not len(coarse):
        return np.concatenate([finer, coarse])
    widths_px, factor = points.width_px * points.factor, points.factor[coarse[0]]

    def find_same(own: Ints, others: Ints) -> tuple[Mask, Ints]:
        reach_px = widths_px[coarse].max() / 2 + 2 * _BLUR_PX * factor
        found = KDTree(points.xy[others]).query(points.xy[own], distance_upper_bound=reach_px)
        apart_px, nearest = found[0], found[1] % len(others)  # One out of reach is infinitely far.
        fine, wide = (own, others[nearest]) if own is finer else (others[nearest], own)
        is_within = apart_px <= widths_px[wide] / 2 + _BLUR_PX * factor
        return is_within & (widths_px[fine] >= widths_px[wide] / 2 - _BLUR_PX * factor), wide

    is_ample = points.width_px >= AMPLE_PX
    is_drawn_finer, _ = find_same(coarse, finer)
    is_drawn_coarser, wide = find_same(finer, coarse)
    return np.concatenate(
        [finer[~(is_drawn_coarser & is_ample[wide])], coarse[is_ample[coarse] | ~is_drawn_finer]]
    )

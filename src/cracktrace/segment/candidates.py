"""Points along all that may be a crack's centre line, each from the size that suits its width."""

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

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
_TURNS = np.arange(8)[:, None, None] * np.pi / 4
_OCTAGON = np.array([np.sin(_TURNS), np.cos(_TURNS)])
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
        piece: Its piece of a level's mask.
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


class _Sheet(NamedTuple):
    """All levels' ridges, one below the other and with a clear border, to be traced as one.

    Attributes:
        tops: Each level's first row, and then the sheet's height.
    """

    levels: list[Level]
    mask: Mask
    tops: Ints

    @classmethod
    def of(cls, levels: list[Level], outline_share: float) -> Self:
        tops = STEP_PX * np.cumsum([1, *(len(one.crack) // STEP_PX + 1 for one in levels)])
        mask = np.zeros((tops[-1], levels[0].crack.shape[1] + 1), bool)
        for top, crack in zip(tops, (one.crack for one in levels), strict=False):
            mask[top : top + len(crack), : crack.shape[1]] = outline_ridges(crack, outline_share)
        return cls(levels, mask, tops)

    def split(self, pixels: PiecePixels) -> list[PiecePixels]:
        """Return each level's, in its own rows."""
        parts = (
            pixels.select(slice(*own)) for own in pairwise(pixels.rows.searchsorted(self.tops))
        )
        return [
            one._replace(rows=one.rows - top) for one, top in zip(parts, self.tops, strict=False)
        ]


def find_candidates(passes: Passes, outline_share: float) -> Candidates:
    sheet = _Sheet.of(passes.levels, outline_share)
    pixels = list_piece_pixels(sheet.mask)
    pixels = pixels.select((pixels.count_pixels() >= _MIN_AREA_PX2)[pixels.owners])
    drawn = _place_points(sheet, pixels)
    chosen = np.flatnonzero(drawn.level == 0)
    for number in range(1, len(passes.levels)):
        chosen = _choose_between(drawn, chosen, np.flatnonzero(drawn.level == number))
    return Candidates(drawn, sheet.split(pixels), chosen)


def outline_ridges(crack: Grey, share: float) -> Mask:
    """A threshold relative to the nearby peak follows a faint ridge, and fattens no clear one."""
    limit = cv2.convertScaleAbs(cv2.dilate(crack, _AROUND), alpha=share)
    return np.asarray((crack > limit) & (crack > int(255 * _FAINTEST)))


def _place_points(sheet: _Sheet, pixels: PiecePixels) -> Points:
    """Thin the pieces, and take each one's middle pixel in each square."""
    stride, skeleton = sheet.mask.shape[1], np.zeros(sheet.mask.shape, bool)
    skeleton.put(places := pixels.rows * stride + pixels.columns, True)
    thin_in_place(skeleton, places)
    line = pixels.select(skeleton.take(places).nonzero()[0])
    cells = (line.rows // STEP_PX * stride + line.columns // STEP_PX) * line.total + line.owners
    order = np.argsort(cells, kind="stable")
    _, firsts, counts = np.unique(cells[order], True, False, True)
    middles = line.select(order[firsts + counts // 2])
    numbers = sheet.tops.searchsorted(middles.rows, "right") - 1
    factors = np.array([level.factor for level in sheet.levels])[numbers]
    own_xy = np.column_stack([middles.columns, middles.rows - sheet.tops[numbers]])
    return Points(
        xy=(own_xy + 0.5) * factors[:, None] - 0.5,
        level=numbers,
        factor=factors,
        piece=middles.owners,
        width_px=_measure_widths(sheet, middles, numbers),
        length_px=counts.astype(float),
    )


def _measure_widths(sheet: _Sheet, middles: PiecePixels, numbers: Ints) -> Floats:
    """Return the width of the largest octagon round each point. Its level's border is no edge.

    A distance transform would take many times as long, as it visits every pixel.
    """
    heights, breadths = np.array([level.crack.shape for level in sheet.levels])[numbers].T
    tops = sheet.tops[numbers]
    table = np.array([*middles.at, tops, tops + heights - 1, breadths - 1])
    widths_px, growing, first_px = np.ones(len(numbers)), np.arange(len(numbers)), 1
    while len(growing) and first_px < max(sheet.levels[0].crack.shape):
        down, across = np.rint(_OCTAGON * np.arange(first_px, 2 * first_px + 2)[:, None]).astype(
            int
        )
        rows, columns, top, bottom, right = table[:, growing]
        rows = np.minimum(np.maximum(rows + down, top), bottom)
        columns = np.minimum(np.maximum(columns + across, 0), right)
        is_inside = sheet.mask.take(rows * sheet.mask.shape[1] + columns)
        # An even width has no middle pixel, and is whole on one side only.
        gains_px = (is_inside[:4].view(np.uint8) + is_inside[4:]).min(axis=0)
        is_whole = np.logical_and.accumulate(gains_px == 2)
        widths_px[growing] += gains_px[0] + (gains_px[1:] * is_whole[:-1]).sum(axis=0)
        growing, first_px = growing[is_whole[-1]], 2 * first_px + 2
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

"""The connected pieces of a mask."""

from typing import NamedTuple

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.graphs import group_linked


def connected_pieces(mask: Mask) -> tuple[Ints, Ints]:
    """Return each pixel's piece, and each piece's left, top, width, height and area.

    Piece 0 is the background. Pixels that touch at a corner are connected.
    """
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=8)
    return labels, boxes


class PiecePixels(NamedTuple):
    """Pixels in reading order, each with its piece's number, which is below ``total``."""

    rows: Ints
    columns: Ints
    owners: Ints
    total: int

    @property
    def at(self) -> tuple[Ints, Ints]:
        return self.rows, self.columns

    @property
    def pixels_xy(self) -> Ints:
        return np.column_stack([self.columns, self.rows])

    def select(self, chosen: Mask | Ints | slice) -> "PiecePixels":
        return PiecePixels(self.rows[chosen], self.columns[chosen], self.owners[chosen], self.total)

    def count_pixels(self) -> Ints:
        return np.bincount(self.owners, minlength=self.total)

    def average(self, values: Floats) -> Floats:
        """Return each piece's mean of a value for each pixel; 0 for one that has none."""
        totals = np.bincount(self.owners, values, self.total)
        return np.asarray(totals / self.count_pixels().clip(1))

    def find_touching_border(self, shape: tuple[int, ...]) -> Mask:
        """Say for each piece whether it reaches the picture's border."""
        is_outer = (self.rows == 0) | (self.rows == shape[0] - 1)
        is_outer |= (self.columns == 0) | (self.columns == shape[1] - 1)
        return self.select(is_outer).count_pixels() > 0


def list_piece_pixels(mask: Mask) -> PiecePixels:
    """Find the same pieces by joining level runs, at a cost that goes by the cracks' area.

    A map of labels takes several times as long in a large photo, most of which is bare.
    """
    places = np.flatnonzero(mask)
    rows = places // mask.shape[1]
    keys, stride = places + rows, mask.shape[1] + 1  # A spare column parts one row from the next.
    is_first = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:] - 1, keys[:-1], out=is_first[1:-1])
    firsts = is_first.nonzero()[0]
    starts, lengths = keys[firsts[:-1]], firsts[1:] - firsts[:-1]
    stops, runs = starts + lengths, np.arange(len(starts))
    first_below = stops.searchsorted(starts + stride)
    counts = starts.searchsorted(stops + stride, "right") - first_below
    above = runs.repeat(counts)
    below = np.arange(len(above)) + (first_below + counts - counts.cumsum()).repeat(counts)
    owners = group_linked(len(runs), above, below)
    total = int(owners.max(initial=-1)) + 1
    return PiecePixels(rows, keys - rows * stride, owners.repeat(lengths), total)

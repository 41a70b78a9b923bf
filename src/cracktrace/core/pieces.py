"""The connected pieces of a mask."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import csgraph, csr_array

from cracktrace.core.arrays import Floats, Ints, Mask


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
    firsts = np.flatnonzero(np.diff(keys, prepend=-2) != 1)
    lengths = np.diff(firsts, append=len(keys))
    starts, stops = keys[firsts], keys[firsts] + lengths
    first_below = np.searchsorted(stops, starts + stride)
    counts = np.searchsorted(starts, stops + stride, "right") - first_below
    offsets = np.concatenate([[0], counts.cumsum()])
    below = np.arange(offsets[-1]) + (first_below - offsets[:-1]).repeat(counts)
    touching = csr_array((np.ones(len(below)), below, offsets), shape=(len(starts),) * 2)
    total, owners = csgraph.connected_components(touching, directed=False)
    return PiecePixels(rows, keys - rows * stride, owners.astype(int).repeat(lengths), total)

"""A crack's own pixels, from which masks are made."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from cracktrace.core.arrays import Ints, Mask


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """``runs`` holds the x, y and length of each level run of pixels."""

    runs: Ints

    @classmethod
    def from_pixels(cls, pixels_xy: Ints) -> Self:
        """Take (N, 2) pixels. They pack best in reading order."""
        x, y = pixels_xy.T
        starts = np.flatnonzero((np.diff(x, prepend=-2) != 1) | (np.diff(y, prepend=-1) != 0))
        return cls(
            np.column_stack([pixels_xy[starts], np.diff(starts, append=len(x))]).astype("<i4")
        )

    @classmethod
    def join(cls, outlines: Iterable["Outline"]) -> Self:
        return cls(np.concatenate([np.empty((0, 3), "<i4"), *(one.runs for one in outlines)]))

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        steps = np.frombuffer(zlib.decompress(content), "<i4").reshape(3, -1)
        return cls(steps.cumsum(axis=1, dtype="<i4").T)

    def pack(self) -> bytes:
        return zlib.compress(np.diff(self.runs.T, prepend=0).astype("<i4").tobytes(), 3)

    @property
    def pixels_xy(self) -> Ints:
        lengths = self.runs[:, 2]
        pixels_xy = np.repeat(self.runs[:, :2], lengths, axis=0)
        pixels_xy[:, 0] += np.arange(len(pixels_xy)) - np.repeat(
            lengths.cumsum() - lengths, lengths
        )
        return pixels_xy

    def paint(self, rows: range, columns: range) -> Mask:
        """Return the mask of a window."""
        x, y, length = self.runs.T
        is_near = (
            (y >= rows.start) & (y < rows.stop) & (x < columns.stop) & (x + length > columns.start)
        )
        x, y = Outline(self.runs[is_near]).pixels_xy.T
        is_inside = (x >= columns.start) & (x < columns.stop)
        mask = np.zeros((len(rows), len(columns)), bool)
        mask[y[is_inside] - rows.start, x[is_inside] - columns.start] = True
        return mask


def split_pixels(pixels_xy: Ints, owners: Ints) -> dict[int, Outline]:
    """Return an outline for each owner's pixels."""
    order = np.argsort(owners, kind="stable")
    names, starts = np.unique(owners[order], return_index=True)
    parts = np.split(pixels_xy[order], starts[1:])
    return {
        name: Outline.from_pixels(own) for name, own in zip(names.tolist(), parts, strict=False)
    }

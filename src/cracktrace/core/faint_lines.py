"""Lines that are too unlikely to be reported, but that a reviewer may take in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cracktrace.core.arrays import Floats, Ints


@dataclass(frozen=True, slots=True, eq=False)
class FaintLine:
    """
    Attributes:
        points_xy: (N, 2), a few pixels apart.
        probability: The share of it that is expected to be crack.
    """

    points_xy: Floats
    probability: float

    def moved(self, step_xy: Ints | tuple[int, int]) -> "FaintLine":
        return FaintLine(self.points_xy + step_xy, self.probability)


def pack_faint_lines(lines: Sequence[FaintLine]) -> Floats:
    """Return a row for each point: x, y, its line's number and that line's probability."""
    rows = [
        np.c_[line.points_xy, np.tile([number, line.probability], (len(line.points_xy), 1))]
        for number, line in enumerate(lines)
    ]
    return np.concatenate([np.empty((0, 4)), *rows]).astype("<f4")


def unpack_faint_lines(rows: Floats) -> list[FaintLine]:
    tables = np.split(rows, np.flatnonzero(np.diff(rows[:, 2])) + 1) if len(rows) else []
    return [FaintLine(table[:, :2].astype(float), float(table[0, 3])) for table in tables]

"""What a worker reports of one line: what the other visit shows there, and how its banks moved."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.visits.photos import Line
from cracktrace.visits.second_look import Sight

SLIDING, OPENING = 0, 1


class Movement(NamedTuple):
    """The banks' movement along a part of a line, in its photo's pixels.

    Attributes:
        pair: The pair of photos that it was read in.
        shift_px, error_px: Sliding and opening, and their standard errors.
        pixel_px: The size of the pixels that it was read in.
        parallax_px: How much of it the camera's own movement might explain.
    """

    part: slice
    pair: int
    shift_px: Floats
    error_px: Floats
    pixel_px: float
    parallax_px: float

    @property
    def middle(self) -> int:
        return int(self.part.start + self.part.stop) // 2


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    """What another visit shows of one line.

    Attributes:
        sights: A ``Sight`` for each point.
        pairs: The pair of photos that gave each, or -1.
        is_wider: Its width's interval lies wholly above that of the other visit's line.
        shared: How many points lie on each crack of that visit, by its id.
    """

    sights: Ints
    pairs: Ints
    is_wider: Mask
    shared: Counter[str] = field(default_factory=Counter)
    movements: list[Movement] = field(default_factory=list)

    @classmethod
    def blank(cls, line: Line) -> Self:
        count = len(line.points_xy)
        return cls(
            np.full(count, Sight.OUTSIDE, np.uint8),
            np.full(count, -1, np.int32),
            np.zeros(count, bool),
        )

    def record(self, points: Ints, sights: Ints | Sight, pair: int) -> None:
        self.pairs[points[sights > self.sights[points]]] = pair
        self.sights[points] = np.maximum(self.sights[points], sights)

    def retract(self, points: Ints, pair: int) -> None:
        """Take back that a pair covers these points, unless it has shown something there."""
        is_assumed = (self.pairs[points] == pair) & (self.sights[points] == Sight.UNLIKE)
        self.sights[points[is_assumed]], self.pairs[points[is_assumed]] = Sight.OUTSIDE, -1

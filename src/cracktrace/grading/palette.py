"""The colours of grades. They differ in lightness too, for colour-blind readers and grey print."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import UNKNOWN, Crack
from cracktrace.core.findings import Finding
from cracktrace.core.polylines import resample
from cracktrace.grading.standard import Standard

UNGRADED = "#ff2f4e"
DOUBTFUL = "#ff5cf4"
SEALED = "#2f9e44"
FINDING = "#19e3a5"
STRUCTURAL = "#5c0011"
_UNKNOWN_WIDTH = "#d5dce3"
# Beside graded cracks, red would pass for the worst grade.
_WITHOUT_SCALE = "#8a4bff"
_MILD_TO_SEVERE = np.array([(0, 170, 235), (255, 196, 0), (228, 20, 45)])


def grade_colours(standard: Standard | None) -> dict[str | None, str]:
    if standard is None:
        return {None: UNGRADED, UNKNOWN: _UNKNOWN_WIDTH}
    steps = np.linspace(0, len(_MILD_TO_SEVERE) - 1, len(standard.names))
    levels = [
        np.interp(steps, range(len(_MILD_TO_SEVERE)), channel) for channel in _MILD_TO_SEVERE.T
    ]
    colours = (f"#{bytes(rgb).hex()}" for rgb in np.column_stack(levels).astype(np.uint8))
    return {
        **dict(zip(standard.names, colours, strict=True)),
        None: _WITHOUT_SCALE,
        UNKNOWN: _UNKNOWN_WIDTH,
    }


class Pen(NamedTuple):
    """How one kind of stretch is drawn, everywhere. Pens sort as a key lists them.

    Attributes:
        is_pale: Its colour would be lost on concrete without a dark edge.
    """

    rank: int
    label: str
    colour: str
    layer: str
    is_dashed: bool = False
    is_pale: bool = False


class Pens:
    def __init__(self, standard: Standard | None) -> None:
        colours, names = grade_colours(standard), standard.names if standard else []
        self._by_grade: dict[str | None, Pen] = {
            name: Pen(rank, name, colours[name], f"CRACKS_{rank}_{name}")
            for rank, name in enumerate(names, start=1)
        }
        last = len(names)
        self._by_grade[None] = Pen(
            last + 1, "no scale" if standard else "crack", colours[None], "CRACKS"
        )
        self._by_grade[UNKNOWN] = Pen(
            last + 2, "width unknown", _UNKNOWN_WIDTH, "CRACKS_WIDTH_UNKNOWN", is_pale=True
        )
        self._sealed = Pen(last + 3, "sealed", SEALED, "CRACKS_SEALED")
        self._doubtful = Pen(last + 4, "doubtful", DOUBTFUL, "CRACKS_DOUBTFUL", is_dashed=True)
        self._finding = Pen(last + 5, "other finding", FINDING, "FINDINGS")

    def __iter__(self) -> Iterator[Pen]:
        return iter([*self._by_grade.values(), self._sealed, self._doubtful, self._finding])

    def outline(self, finding: Finding) -> tuple[Pen, Floats]:
        return self._finding, resample(np.array([*finding.outline_xy, finding.outline_xy[0]]))

    def draw(self, crack: Crack) -> Iterator[tuple[Pen, Floats]]:
        """Yield a crack's lines, each with its pen."""
        if crack.is_doubtful or crack.is_sealed:
            pen = self._doubtful if crack.is_doubtful else self._sealed
            return ((pen, branch.points_xy) for branch in crack.branches)
        return ((self._by_grade[stretch.grade], stretch.points_xy) for stretch in crack.stretches)

"""An element's quantity in each condition state, as the AASHTO manual counts it.

A beam or a wall is counted in feet along its axis, a deck or a slab in square feet, and a column
as one. Each foot, square foot or column takes the worst state in it.
"""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import UNKNOWN
from cracktrace.grading.element_kinds import QuantityUnit
from cracktrace.grading.standard import MM_PER_FOOT, Standard
from cracktrace.results.layout import Layout
from cracktrace.results.surface import Surface

STRUCTURAL_REVIEW = "CS4"
"""The state that only an engineer's review can give."""


@dataclass(slots=True)
class ConditionStates:
    """
    Attributes:
        axis_deg: The direction along which feet are counted.
        total: The whole element's quantity, if it is known.
    """

    standard: Standard
    unit: QuantityUnit
    axis_deg: float
    total: float | None
    _cracked: Counter[str] = field(default_factory=Counter)

    @property
    def quantities(self) -> dict[str, float | None]:
        """Return each state's quantity. The mildest is the rest of the total, or None."""
        mildest, *others = self.standard.names
        left, found = np.inf if self.total is None else self.total, {}
        for name in reversed(others):
            found[name] = min(self._cracked[name], left)
            left -= found[name]
        return {mildest: None if self.total is None else left, **dict(reversed(found.items()))}

    @property
    def unrated(self) -> int:
        """How much of the rest holds a crack of unknown width, and none that rates it worse."""
        return self._cracked[UNKNOWN]

    @property
    def exceeds_total(self) -> bool:
        """More is cracked than there is: photos of two faces, say, were each counted."""
        cracked = sum(self._cracked[name] for name in self.standard.names[1:])
        return self.total is not None and cracked > np.ceil(self.total)

    def add(self, surface: Surface) -> None:
        # An unknown width may be worse than the mildest state, and is not known to be.
        states = [self.standard.names[0], UNKNOWN, *self.standard.names[1:]]
        worst: dict[complex, int] = {}
        for crack in (one for one in surface.cracks if one.length_mm_by_grade):
            for stretch in (one for one in crack.stretches if one.grade is not None):
                rank = states.index(stretch.grade or UNKNOWN)
                for cell in self._find_cells(stretch.points_xy, surface.layout):
                    worst[cell] = max(worst.get(cell, 0), rank)
        if self.unit == "each":  # However many surfaces show it, it is one column.
            ranks = [*worst.values(), *map(states.index, +self._cracked)]
            self._cracked = Counter([states[max(ranks)]] if ranks else [])
        else:
            self._cracked.update(states[rank] for rank in worst.values())

    def _find_cells(self, plane_xy: Floats, layout: Layout) -> list[complex]:
        """Return the feet or square feet that points lie in, counted from the map's edge."""
        along = np.exp(1j * np.radians(self.axis_deg))
        edge, turned = (xy @ (1, 1j) * along for xy in (layout.border_xy, layout.to_map(plane_xy)))
        feet = (turned - complex(edge.real.min(), edge.imag.min())) / MM_PER_FOOT
        across = np.floor(feet.imag) if self.unit == "ft2" else 0
        return list(np.unique(np.floor(feet.real) + 1j * across))

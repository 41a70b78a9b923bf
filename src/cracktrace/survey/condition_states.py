"""An element's quantity in each condition state, as the AASHTO manual counts it.

A beam or a wall is counted in feet along its axis, a deck or a slab in square feet, and columns
one by one. Each foot, square foot or column takes the worst state of any defect in it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import UNKNOWN
from cracktrace.grading.defect_kinds import STRUCTURAL_REVIEW
from cracktrace.grading.element_kinds import QuantityUnit
from cracktrace.grading.standard import MM_PER_FOOT
from cracktrace.results.layout import Layout
from cracktrace.results.surface import Surface
from cracktrace.survey.register import Defect

STATES = "CS1", "CS2", "CS3", STRUCTURAL_REVIEW
# An unknown width may be worse than the mildest state, and is not known to be.
_RANKED = STATES[0], UNKNOWN, *STATES[1:]


@dataclass(slots=True)
class ConditionStates:
    """
    Attributes:
        axis_deg: The direction along which feet are counted.
        total: The whole element's quantity, if it is known.
    """

    unit: QuantityUnit
    axis_deg: float
    total: float | None
    _found: Counter[str] = field(default_factory=Counter)
    _photographed: float = 0

    @property
    def quantities(self) -> dict[str, float | None]:
        """Return each state's quantity. The mildest is the rest of the total, or None."""
        left, found = np.inf if self.total is None else self.total, {}
        for name in reversed(STATES[1:]):
            found[name] = min(self._found[name], left)
            left -= found[name]
        return {STATES[0]: None if self.total is None else left, **dict(reversed(found.items()))}

    @property
    def unrated(self) -> float:
        """How much of the rest holds a crack of unknown width, and nothing that rates it worse."""
        rest = self.quantities[STATES[0]]
        return min(self._found[UNKNOWN], np.inf if rest is None else rest)

    @property
    def found_sound(self) -> float:
        """How much of the rest was photographed, and has no worse defect."""
        rest = self.quantities[STATES[0]]
        seen = self._photographed - sum(self._found[name] for name in _RANKED[1:])
        return max(min(round(seen, 1), np.inf if rest is None else rest - self.unrated), 0)

    @property
    def not_photographed(self) -> float | None:
        rest = self.quantities[STATES[0]]
        return None if rest is None else rest - self.unrated - self.found_sound

    @property
    def exceeds_total(self) -> bool:
        """More has defects than there is: photos of two faces, say, were each counted."""
        found = sum(self._found[name] for name in STATES[1:])
        return self.total is not None and self.total != 1 and found > np.ceil(self.total)

    def add(self, surface: Surface, defects: Sequence[Defect]) -> None:
        """Of several columns, each surface is taken for one."""
        standing = [one for one in defects if one.is_standing]
        if self.unit == "each":
            grades = [one.grade or UNKNOWN for one in standing if one.kind != "sealed crack"]
            self._found.update(sorted(grades, key=_RANKED.index)[-1:])
            self._photographed += any(view.is_surveyed for view in surface.graph.views.values())
        elif surface.layout.is_scaled:
            worst: dict[complex, int] = {}
            for grade, feet in self._lay_out(surface, standing):
                for cell in np.unique(np.floor(feet) @ (1, 1j * (self.unit == "ft2"))):
                    worst[cell] = max(worst.get(cell, 0), _RANKED.index(grade))
            self._found.update(_RANKED[rank] for rank in worst.values())
            self._photographed += self._measure_cover(surface.layout)
        else:
            for defect in (one for one in standing if one.grade):
                self.add_unplaced(defect)

    def add_unplaced(self, defect: Defect) -> None:
        """One that lies on no scaled map takes units of its own: as many as its size, or one."""
        length_ft, area_ft2 = (
            (defect.length_mm or 0) / MM_PER_FOOT,
            (defect.area_mm2 or 0) / MM_PER_FOOT**2,
        )
        size = {"ft": length_ft or area_ft2**0.5, "ft2": area_ft2 or length_ft, "each": 1}
        self._found[defect.grade or UNKNOWN] += max(math.ceil(round(size[self.unit], 3)), 1)

    def _lay_out(self, surface: Surface, defects: Sequence[Defect]) -> Iterator[tuple[str, Floats]]:
        """Yield grades, each with points in feet that leave out none of its units."""
        cracks, areas = {c.id: c for c in surface.cracks}, {f.id: f for f in surface.findings}
        for defect in defects:
            if defect.origin == "outlined":
                ring = self._to_feet(np.array(areas[defect.key].outline_xy), surface.layout)
                yield defect.grade or UNKNOWN, _fill(ring)
                continue
            for stretch in cracks[defect.key].stretches:
                grade = defect.grade if defect.grade == STRUCTURAL_REVIEW else stretch.grade
                if grade is not None:
                    yield grade, self._to_feet(stretch.points_xy, surface.layout)

    def _to_feet(self, plane_xy: Floats, layout: Layout) -> Floats:
        """Return places along the axis and across it, from the map's edge."""
        edge = self._turn(layout.border_xy).min(axis=0)
        return np.asarray(self._turn(layout.to_map(plane_xy)) - edge)

    def _turn(self, map_xy: Floats) -> Floats:
        turned = map_xy @ (1, 1j) * np.exp(1j * np.radians(self.axis_deg)) / MM_PER_FOOT
        return np.column_stack([turned.real, turned.imag])

    def _measure_cover(self, layout: Layout) -> float:
        keys = (key for key, view in layout.graph.views.items() if view.is_surveyed)
        cover = shapely.union_all(
            [shapely.make_valid(shapely.Polygon(self._turn(layout.outlines_xy[k]))) for k in keys]
        )
        if self.unit == "ft2" or cover.is_empty:
            return float(cover.area)
        return float(cover.bounds[2] - cover.bounds[0])


def _fill(ring: Floats) -> Floats:
    """Return points along a polygon's edge, and the middles of the square feet inside it."""
    shape = shapely.Polygon(ring)
    grid = np.stack(
        np.meshgrid(*map(np.arange, np.floor(ring.min(0)) + 0.5, ring.max(0))), -1
    ).reshape(-1, 2)
    edge = shapely.get_coordinates(shape.exterior.segmentize(0.05))
    return np.vstack([edge, grid[shapely.contains_xy(shape, *grid.T)]])

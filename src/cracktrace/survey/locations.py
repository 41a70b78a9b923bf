"""Where a defect lies on its surface, in words."""

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.grading.standard import MM_PER_FOOT
from cracktrace.results.surface import Surface

_THIRDS = (
    ("Upper left", "Top", "Upper right"),
    ("Left", "Middle", "Right"),
    ("Lower left", "Bottom", "Lower right"),
)


def describe_location(surface: Surface, plane_xy: Floats) -> str:
    """Give the middle of these points against the edges of all that was photographed there."""
    layout = surface.layout
    low_xy, on_map = layout.border_xy.min(axis=0), layout.to_map(plane_xy)
    offset_xy = (on_map.min(axis=0) + on_map.max(axis=0)) / 2 - low_xy
    column, row = (3 * offset_xy / np.ptp(layout.border_xy, axis=0)).astype(int).clip(0, 2)
    name = next(iter(surface.records.values())).name.removeprefix(f"{surface.element}/")
    where = f"{_THIRDS[row][column]} of {f'map {surface.id}' if surface.graph.is_group else name}"
    if not layout.is_scaled:
        return where
    unit, unit_mm = ("ft", MM_PER_FOOT) if surface.run.shown_units == "in" else ("m", 1000)
    across, down = offset_xy / unit_mm
    return f"{where}: {across:.2f} {unit} across, {down:.2f} {unit} down"

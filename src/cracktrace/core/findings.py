"""Defects that are areas, which a reviewer outlines or a detector finds."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from cracktrace.core.polylines import enclosed_area

FindingKind: TypeAlias = Literal[
    "spall", "exposed bar", "rust", "efflorescence", "pothole", "patch", "alligator", "other"
]
"""Those that a reviewer can choose. A detector names its own."""


@dataclass(frozen=True, slots=True)
class Finding:
    """
    Attributes:
        number: Counts from 1 on its surface.
        outline_xy: The corners of a polygon that does not cross itself.
        area_mm2: On the surface, where the photo has a scale.
    """

    number: int
    kind: str
    outline_xy: tuple[tuple[float, float], ...]
    note: str = ""
    area_mm2: float | None = None
    source: Literal["reviewer", "model"] = "reviewer"

    @property
    def area_px2(self) -> float:
        return enclosed_area(np.array(self.outline_xy))

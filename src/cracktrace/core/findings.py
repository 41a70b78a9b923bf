"""Defects that are areas, which a reviewer outlines or a detector finds."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from cracktrace.core.polylines import enclosed_area

FindingKind: TypeAlias = Literal[
    "spall",
    "delamination",
    "exposed bar",
    "efflorescence",
    "rust",
    "patch",
    "steel crack",
    "pothole",
    "alligator",
    "other",
]
"""Those that a reviewer can choose. A detector names its own."""
Severity: TypeAlias = Literal["moderate", "severe"]


@dataclass(frozen=True, slots=True)
class Finding:
    """
    Attributes:
        number: Counts from 1 on its surface.
        outline_xy: The corners of a polygon that does not cross itself.
        area_mm2: On the surface, where the photo has a scale; and ``across_mm``, its span.
        id: It lasts through edits, and from visit to visit.
        severity: As a person has judged it.
        is_pin: Only its place is known. Its outline is a dot's, and gives no size.
        photo_id: The record of the photo in which it was first outlined.
    """

    number: int
    kind: str
    outline_xy: tuple[tuple[float, float], ...]
    note: str = ""
    area_mm2: float | None = None
    source: Literal["reviewer", "model"] = "reviewer"
    id: str = ""
    severity: Severity | None = None
    is_pin: bool = False
    photo_id: int = 0
    across_mm: float | None = None

    @property
    def area_px2(self) -> float:
        return 0 if self.is_pin else enclosed_area(np.array(self.outline_xy))

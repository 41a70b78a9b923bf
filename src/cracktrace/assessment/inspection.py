"""One picture's result, as programs and notebooks get it."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from cracktrace.assessment.assessor import Assessment
from cracktrace.assessment.plot import draw_cracks
from cracktrace.core.arrays import Mask
from cracktrace.core.cracks import Crack, PhotoFlag
from cracktrace.core.findings import Finding


class PictureResult(ABC):
    """What a result in memory and a stored one have in common."""

    assessment: Assessment
    size_px: tuple[int, int]

    @abstractmethod
    def read_preview(self) -> Image.Image:
        """Return the picture, at most 1,400 px on its longer side."""

    @property
    def cracks(self) -> tuple[Crack, ...]:
        """By number, the doubtful ones included."""
        return self.assessment.cracks

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The defects that are areas."""
        return self.assessment.findings

    @property
    def widest(self) -> Crack | None:
        """The crack with the greatest reliable width."""
        return self.assessment.widest

    @property
    def grade(self) -> str | None:
        """The worst among its cracks."""
        return self.assessment.grade

    @property
    def length_mm(self) -> float | None:
        """Of all but the doubtful cracks."""
        return self.assessment.length_mm

    @property
    def length_mm_by_grade(self) -> dict[str, float]:
        return dict(self.assessment.length_mm_by_grade)

    @property
    def mm_per_px(self) -> float | None:
        """With a marker card, the scale at the card."""
        return self.assessment.mm_per_px

    @property
    def flags(self) -> tuple[PhotoFlag, ...]:
        return tuple(self.assessment.notes)

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence on each flag: its cause, and what to do."""
        return tuple(self.assessment.notes.values())

    def width_rows(self) -> Iterator[dict[str, object]]:
        """Yield the width profiles, as a dict for each point of each centre line."""
        scale = self.assessment.scale
        for crack in self.cracks:
            for number, branch in enumerate(crack.branches, start=1):
                steps_px = np.hypot(*np.diff(branch.points_xy, axis=0).T)
                columns = {
                    "along_px": np.r_[0, steps_px.cumsum()],
                    "x_px": branch.points_xy[:, 0],
                    "y_px": branch.points_xy[:, 1],
                    "width_px": branch.width_px,
                    "width_low_px": branch.width_low_px,
                    "width_high_px": branch.width_high_px,
                    "width_mm": branch.width_px
                    * (scale.across(branch.points_xy) if scale else np.nan),
                    "certainty": branch.certainty,
                    "is_sound": branch.is_sound,
                }
                names = {"crack_id": crack.id, "crack": crack.number, "branch": number}
                for cells in zip(*(column.tolist() for column in columns.values()), strict=True):
                    yield names | dict(zip(columns, cells, strict=True))

    def plot(self) -> Image.Image:
        """Draw the cracks over the picture, in the report's colours. Show or save the result."""
        return draw_cracks(self.read_preview(), self.size_px, self.assessment)

    def _repr_jpeg_(self) -> bytes:
        """Notebooks call this."""
        file = io.BytesIO()
        self.plot().save(file, "JPEG", quality=90, subsampling=0)
        return file.getvalue()


@dataclass(frozen=True, eq=False)
class Inspection(PictureResult):
    """``mask`` has the upright photo's shape and holds exactly ``cracks``."""

    assessment: Assessment
    size_px: tuple[int, int]
    mask: Mask
    preview_jpeg: bytes

    def read_preview(self) -> Image.Image:
        return Image.open(io.BytesIO(self.preview_jpeg))

    def __repr__(self) -> str:
        return (
            f"<Inspection: {len(self.cracks)} cracks in {self.size_px[0]} x {self.size_px[1]} px>"
        )

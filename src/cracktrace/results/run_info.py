"""What made a folder's results, and how they are shown."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from cracktrace.assessment.assessor import Assessor
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.lens import Lens
from cracktrace.core.region import Region
from cracktrace.grading.element_kinds import ElementSpec
from cracktrace.grading.grades import DEFAULT_AXIS_DEG
from cracktrace.grading.repairs import Repair
from cracktrace.grading.standard import Standard
from cracktrace.roads.lane import Lane
from cracktrace.segment.card import DEFAULT_SENSITIVITY


class RunInfo(BaseModel):
    """
    Attributes:
        model: None where masks were supplied.
        method: Changes with all that changes the geometry. Only reviewed results outlast that.
        per_photo: A table gave each photo its scale.
        camera: The user's calibration.
        plane: The rectangle in every photo and frame. Some may have their own instead.
        elements, repairs: The user's tables of them.
        section_m: Set for a road survey.
        surface: As the user has said. Without that, a survey in sections is of a road.
        lane: It gives ``plane``.
        frame_interval_s: Between a time-lapse's frames; 0 if the videos are said to be none.
        deciding_frames: With a lane, the review asks about these frames alone.
        tables: The optional tables that this folder's runs have written, and so may replace.
        last_image_id: The highest that was ever given, so that none is given twice.
    """

    model_config = ConfigDict(frozen=True)

    title: str = "Crack inspection report"
    started: str = ""
    version: str = ""
    model: str | None = None
    model_sha256: str | None = None
    method: str = ""
    region: Region | None = None
    sensitivity: float = DEFAULT_SENSITIVITY
    mm_per_px: float | None = None
    per_photo: bool = False
    marker_mm: float | None = None
    distance_m: float | None = None
    error_percent: float | None = None
    camera: Lens | None = None
    plane: Plane | None = None
    has_photo_planes: bool = False
    elements: tuple[ElementSpec, ...] = ()
    repairs: tuple[Repair, ...] = ()
    overlaps: bool = True
    standard: Standard | None = None
    units: Literal["mm", "in"] | None = None
    axis_deg: float = DEFAULT_AXIS_DEG
    project: str = ""
    inspector: str = ""
    date: str = ""
    section_m: float | None = None
    has_track: bool = False
    surface: Literal["structure", "road"] | None = None
    lane: Lane | None = None
    frame_interval_s: float | None = None
    deciding_frames: tuple[int, ...] = ()
    tables: tuple[str, ...] = ()
    last_image_id: int = 0

    @property
    def assessor(self) -> Assessor:
        scaling = Scaling(
            self.mm_per_px,
            self.per_photo,
            self.marker_mm,
            self.distance_m,
            self.error_percent,
            self.camera,
            self.plane,
            self.has_photo_planes,
        )
        return Assessor(scaling, self.standard, self.axis_deg, self.shown_units)

    @property
    def is_on_road(self) -> bool:
        return self.section_m is not None and self.surface != "structure"

    @property
    def finds_overlaps(self) -> bool:
        """A road's frames are weighted by distance instead."""
        return self.overlaps and self.section_m is None

    @property
    def shown_date(self) -> str:
        return self.date or self.started[:10]

    @property
    def shown_units(self) -> Literal["mm", "in"]:
        return self.units or ("mm" if self.standard is None else self.standard.unit)

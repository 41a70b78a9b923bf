"""Cracks as shapes with attributes, for a GIS or a drawing."""

from collections.abc import Iterator
from dataclasses import dataclass

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack
from cracktrace.core.photo_facts import MapFacts
from cracktrace.core.polylines import simplify
from cracktrace.grading.standard import Standard
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.rows import Cells, class_columns, crack_cells
from cracktrace.sources.originals import Kind

TEXT_FIELDS = (
    "image",
    "element",
    "crack_id",
    "type",
    "standard",
    "grade",
    "grade_low",
    "grade_high",
    "grade_if_accepted",
    "flags",
    "review",
    "note",
)
_NUMBER_FIELDS = (
    *("length_mm", "width_mean_mm", "width_max_mm", "width_max_low_mm", "width_max_high_mm"),
    *("length_px", "width_mean_px", "width_max_px", "confidence", "width_doubtful_mm"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Feature:
    photo: Photo
    crack: Crack
    cells: Cells

    @property
    def position(self) -> tuple[float, float] | None:
        """The longitude and latitude of the camera."""
        known = self.photo.record if self.photo.record.latitude is not None else self.photo.facts
        if known.longitude is None or known.latitude is None:
            return None
        return known.longitude, known.latitude

    def lines_xy(self) -> list[Floats]:
        return [simplify(branch.points_xy) for branch in self.crack.branches]


def number_fields(standard: Standard | None) -> list[str]:
    return [*_NUMBER_FIELDS, *class_columns(standard)]


def features(results: Results) -> Iterator[Feature]:
    for photo in results:
        for crack in photo.cracks:
            yield Feature(photo, crack, crack_cells(photo, crack))


def first_map(results: Results) -> MapFacts | None:
    """Return the first mosaic's place. All others are put into its coordinate system."""
    mosaics = results.database.records(kind=Kind.MOSAIC, status=Status.OK)
    return next(filter(None, (record.read_facts().map for record in mosaics)), None)

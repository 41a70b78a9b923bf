"""Cracks as shapes with attributes, for a GIS or a drawing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.results import Crack
from cracktrace.export.tables import Cells, class_columns, crack_cells
from cracktrace.grading.standard import Standard
from cracktrace.store.database import IS_MOSAIC, Database
from cracktrace.store.survey import Photo, all_photos

TEXT_FIELDS = (
    "image",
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
        known = self.photo.row if self.photo.row.latitude is not None else self.photo.facts
        if known.longitude is None or known.latitude is None:
            return None
        return known.longitude, known.latitude

    def lines_xy(self) -> list[Floats]:
        return [simplify(branch.points_xy) for branch in self.crack.branches]

    def on_map(self, points_xy: Floats) -> Floats:
        assert self.photo.facts.map is not None
        transform = np.reshape(self.photo.facts.map.transform, (2, 3))
        return np.asarray((points_xy + 0.5) @ transform[:, :2].T + transform[:, 2])


def number_fields(standard: Standard | None) -> list[str]:
    return [*_NUMBER_FIELDS, *class_columns(standard)]


def simplify(points_xy: Floats) -> Floats:
    """Leave out the points that add nothing to a line's shape."""
    import shapely

    return np.asarray(shapely.get_coordinates(shapely.LineString(points_xy).simplify(0.05)))


def features(database: Database) -> Iterator[Feature]:
    standard = database.run().standard
    for photo in all_photos(database):
        for crack in photo.result.cracks if photo.result else ():
            yield Feature(
                photo, crack, crack_cells(photo.row, crack, standard) | {"image": photo.row.name}
            )


def first_crs(database: Database) -> str | None:
    """Return the coordinate system of the first mosaic, into which all others are put."""
    maps = (row.photo_facts().map for row in database.images(f"error IS NULL AND {IS_MOSAIC}"))
    return next((facts.crs for facts in maps if facts is not None), None)

"""A group's map as a picture to review, like any of its photos."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cracktrace.assessment.assessor import Assessment
from cracktrace.calibration.scale import Scale
from cracktrace.core.errors import UsageError
from cracktrace.core.lens import Barrel
from cracktrace.core.placement import Placement
from cracktrace.defects.graph import View
from cracktrace.defects.matching import LineIndex
from cracktrace.export.stitching import MapFrame
from cracktrace.results.records import PhotoRecord
from cracktrace.results.surface import Surface
from cracktrace.review import edits


@dataclass(frozen=True, eq=False)
class SurfaceMap:
    """Its pixels are those of ``report/surface-ID.jpg``."""

    surface: Surface

    def __post_init__(self) -> None:
        if not self.surface.graph.is_group:
            raise UsageError("That photo overlaps no other, and is its own map.")

    @cached_property
    def frame(self) -> MapFrame:
        return MapFrame.around(self.surface.layout)

    @cached_property
    def view(self) -> View:
        frame, plane_scale = self.frame, self.surface.graph.scale
        per_px, (x, y) = frame.units_per_px, frame.to_map(np.zeros(2))
        to_plane = [
            [per_px, 0, x],
            [0, per_px, y],
            [0, 0, plane_scale.mm_per_px if plane_scale else 1],
        ]
        placement = Placement(to_plane, Barrel(frame.size_px, 0), 0, True)
        return View(0, frame.size_px, placement, plane_scale and Scale("map", per_px, 0), True)

    def assess(self) -> Assessment:
        """With the rejected cracks."""
        return self.surface.assess_view(self.view, self.surface.all_cracks, LineIndex([]))

    def translate(self, edit: edits.Edit) -> tuple[PhotoRecord, edits.Edit]:
        """Return the photo that shows an edit's place best, and the same edit in that."""
        if isinstance(edit, edits.SetScale | edits.AcceptRest | edits.TakeIn):
            raise UsageError("That is done in a photo, and not on the map.")
        given: dict[str, Any] = edit.model_dump()
        if (points_xy := given.get("points_xy") or ("xy" in given and [given["xy"]])) is False:
            return self.surface.records[self._find_subject(given).id], edit
        view = self.surface.graph.find_best_view(
            plane_xy := self.view.to_plane(np.array(points_xy))
        )
        seen_xy = view.from_plane(plane_xy).tolist()
        given |= {"xy": seen_xy[0]} if "xy" in given else {"points_xy": seen_xy}
        if "reach_px" in given:
            given["reach_px"] *= self.view.pixel_size / view.pixel_size
        return self.surface.records[view.id], type(edit).model_validate(given)

    def _find_subject(self, given: dict[str, Any]) -> View:
        """Return the photo of the reading in question, or of the finding."""
        number = given.get("crack") or given.get("cracks", [0])[0]
        for crack in (one for one in self.surface.all_cracks if one.number == number):
            return self.surface.find_source(crack, crack.question_xy)
        for area in (one for one in self.surface.findings if one.number == given.get("number")):
            return self.surface.graph.find_best_view(np.array(area.outline_xy))
        raise UsageError("The map has no such crack or finding.")

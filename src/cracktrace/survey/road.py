"""A road survey's sections and potholes, gathered frame by frame."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats
from cracktrace.core.homography import frame_corners, subdivide
from cracktrace.core.polylines import enclosed_area
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.run_info import RunInfo
from cracktrace.roads.potholes import Pothole, Potholes, PotholeSighting
from cracktrace.roads.rating import list_deciding_frames
from cracktrace.roads.route import stretches
from cracktrace.roads.sections import Distress, Sections
from cracktrace.survey.lane_distress import measure_distress
from cracktrace.survey.lane_view import BLEND_M, LaneView

_EDGE_M = 0.05
# By the LTPP manual, anything narrower is a crack or ravelling.
_LEAST_POTHOLE_M = 0.15


class Road:
    """With a lane, each frame counts for one strip of it: as long as its stretch, and near.

    Attributes:
        route: (N, 3) latitude, longitude and chainage, in order along the road.
        view: What the first frame shows of the lane, if one is marked.
    """

    def __init__(self, places: Floats, run: RunInfo, view: LaneView | None) -> None:
        assert run.section_m is not None
        self._run, self.view, self._potholes = run, view, Potholes()
        chainages = places[:, 2]
        self._stretches, self._next = stretches(chainages), 0
        # A road may be driven against its chainage.
        self._heading = -1 if chainages[-1] < chainages[0] else 1
        self._shift_m = self._middle_m = self._blend_m = 0.0
        if view is not None:
            depth_m = view.far_m - view.near_m
            usual_m = float(np.quantile(self._stretches.end_m - self._stretches.start_m, 0.9))
            self._blend_m = float(np.clip(depth_m - usual_m, BLEND_M / 10, BLEND_M))
            self._middle_m = view.near_m + min(usual_m + self._blend_m, depth_m) / 2
            self._shift_m = self._heading * (view.lead_m + self._middle_m)
        ends_m = np.array([chainages.min(), chainages.max()]) + self._shift_m
        self.sections = Sections(
            float(ends_m[0]), float(ends_m[1]), run.section_m, view.width_m if view else None
        )
        route = places[np.argsort(chainages, kind="stable")]
        self.route = route[np.isfinite(route[:, 0])]

    @classmethod
    def read(cls, results: Results) -> "Road | None":
        run = results.run
        if run.section_m is None or not len(places := results.database.road_places()):
            return None
        views = (_view_lane(photo, run) for photo in results.photos(status=Status.OK))
        road = cls(places, run, next(filter(None, views), None) if run.lane else None)
        for photo in results:
            road._add(photo)
        return road

    def list_deciding_frames(self) -> tuple[int, ...]:
        return tuple(sorted({n for one in self.sections.all for n in list_deciding_frames(one)}))

    @cached_property
    def potholes(self) -> list[Pothole]:
        """In order along the road."""
        return self._potholes.list_in_order()

    @cached_property
    def potholes_by_section(self) -> dict[int, list[Pothole]]:
        """By the sections' places in their list."""
        found = defaultdict(list)
        for pothole in self.potholes:
            found[self.sections.number_at(pothole.best.chainage_m)].append(pothole)
        return dict(found)

    def locate(self, chainages_m: Floats) -> Floats:
        """Return (N, 2) latitudes and longitudes. Past its ends, the route runs straight on."""
        along_m, places = self.route[:, 2], self.route[:, :2].copy()
        places[:, 1] = np.unwrap(places[:, 1], period=360)

        def follow(at_m: Floats) -> Floats:
            return np.column_stack([np.interp(at_m, along_m, axis) for axis in places.T])

        within_m = chainages_m.clip(along_m[0], along_m[-1])
        found = 2 * follow(within_m) - follow(2 * within_m - chainages_m)
        found[:, 1] = (found[:, 1] + 180) % 360 - 180
        return np.asarray(found)

    def trace(self, start_m: float, end_m: float, step_m: float) -> Floats:
        """Return the latitudes and longitudes along a part of the route."""
        return self.locate(np.linspace(start_m, end_m, 2 + int((end_m - start_m) / step_m)))

    def _add(self, photo: Photo) -> None:
        """Take the run's photos, all and in order."""
        record, result = photo.record, photo.assessment
        if record.chainage_m is None:
            return
        densities: dict[Distress, float] | None = None
        if result.scale is not None and (area_mm2 := self._measure_area(photo, result.scale)):
            densities = defaultdict(float)
            for crack in (*result.sound_cracks, *result.sealed_cracks):
                for stretch in crack.stretches:
                    densities[str(crack.type), stretch.grade] += (
                        1000 * (stretch.length_mm or 0) / area_mm2
                    )
        own, at = self._stretches, self._next
        self._next += 1
        middle_m, sharing = record.chainage_m + self._shift_m, int(own.sharing[at])
        stretch_m = float(own.start_m[at]) + self._shift_m, float(own.end_m[at]) + self._shift_m
        self.sections.add(
            middle_m,
            stretch_m,
            sharing,
            is_surveyed=photo.is_surveyed,
            has_cracks=bool(result.sound_cracks),
            densities=densities,
        )
        if self.view is not None and (view := _view_lane(photo, self._run)) is not None:
            origin_m = middle_m - self._heading * self._middle_m
            self._potholes.add_frame(self._sight_potholes(photo, view, origin_m))
            if photo.is_surveyed:
                self._add_strip(photo, view, origin_m, stretch_m, sharing)

    def _add_strip(
        self,
        photo: Photo,
        view: LaneView,
        origin_m: float,
        stretch_m: tuple[float, float],
        sharing: int,
    ) -> None:
        parts = []
        for distress, ahead_m, amounts in measure_distress(photo, view):
            places_m = origin_m + self._heading * ahead_m
            begun, ended = (
                ((places_m - end) / self._blend_m + 0.5).clip(0, 1) for end in stretch_m
            )
            parts.append((distress, places_m, amounts * (begun - ended) / sharing))
        self.sections.add_strip(parts, photo.id)

    def _sight_potholes(
        self, photo: Photo, view: LaneView, origin_m: float
    ) -> Iterator[PotholeSighting]:
        for finding in (one for one in photo.findings if one.kind == "pothole"):
            shape = view.lay_area(finding.outline_xy).intersection(view.footprint)
            if shape.buffer(-_LEAST_POTHOLE_M / 2 * (finding.source == "model")).area:
                offset_m, ahead_m = shape.centroid.coords[0]
                is_whole = shape.distance(view.footprint.boundary) > _EDGE_M
                place_m = origin_m + self._heading * ahead_m
                yield PotholeSighting(
                    place_m, offset_m, shape.area, ahead_m, is_whole, photo.id, photo.name
                )

    def _measure_area(self, photo: Photo, scale: Scale) -> float:
        """Return the square millimetres in which a frame's cracks were looked for and measured."""
        size_px, lane = photo.size_px, self._run.lane
        region = lane.region if lane else self._run.region
        ring_xy = frame_corners(size_px) if region is None else region.outline(size_px)
        if len(near_xy := scale.clip_outline(subdivide(ring_xy, 16))) < 3:
            return 0
        # Black bars and no-data are known only by their area.
        share = min(1, (photo.facts.area_px2 or np.inf) / enclosed_area(ring_xy))
        return float(share * enclosed_area(scale.on_surface(near_xy)))


def _view_lane(photo: Photo, run: RunInfo) -> LaneView | None:
    """A frame whose scale is not the lane's, as a reviewer can make it, has none."""
    scale = photo.assessment.scale
    if scale is None or scale.source != "plane" or photo.record.plane or run.plane is None:
        return None
    return LaneView(run, scale, photo.size_px)

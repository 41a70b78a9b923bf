"""A surface as it is stored: a group of photos or a lone one, with its defects after every edit."""

import hashlib
import threading
import weakref
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from cracktrace.assessment.assessor import Assessment, Assessor
from cracktrace.assessment.corrections import measure_finding
from cracktrace.core.cracks import Branch, Crack, GaugeReading, Tracing
from cracktrace.core.findings import Finding
from cracktrace.core.polylines import find_nearest
from cracktrace.defects.areas import lift_area, merge_areas, project_areas
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.marking import Marking
from cracktrace.defects.marks import Mark
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.merging import merge_sightings
from cracktrace.defects.projecting import project_crack
from cracktrace.defects.state import Defects, LineDefect
from cracktrace.results.database import Database
from cracktrace.results.layout import Layout, lay_out
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.run_info import RunInfo

# Those of the photo in view, and of the few before and after it.
_RECENT = 6


class _Assessed(NamedTuple):
    crack: Crack | None
    seen_in: list[int]


@dataclass(frozen=True, eq=False)
class Surface:
    """Its cracks and findings lie on the plane of its ``graph``.

    Attributes:
        records: Of its photos, by id, in the order of the inputs.
        key: Changes with all that changes its merge.
        history: Its defects as merged, and after each mark, with that mark's key.
    """

    records: Mapping[int, PhotoRecord]
    run: RunInfo
    layout: Layout
    key: str
    history: Sequence[tuple[int, Defects]]
    _earlier: Mapping[object, _Assessed] = field(default_factory=dict)
    _in_photos: dict[int, Assessment] = field(default_factory=dict)

    @cached_property
    def id(self) -> int:
        """The ``image_id`` of its first photo."""
        return min(record.image_id for record in self.records.values())

    @property
    def element(self) -> str:
        return self._first.element

    @property
    def graph(self) -> PhotoGraph:
        return self.layout.graph

    @property
    def defects(self) -> Defects:
        return self.history[-1][1]

    @property
    def merged(self) -> list[Tracing]:
        """Its cracks before any edit."""
        return [line.tracing for line in self.history[0][1].lines.values()]

    @cached_property
    def assessor(self) -> Assessor:
        return self._first.adapt(self.run.assessor)

    @cached_property
    def all_cracks(self) -> tuple[Crack, ...]:
        """With the rejected."""
        cracks = [one.crack for one in self._assessed.values() if one.crack]
        flagged = self.assessor.flag_for_review(cracks)
        if self.run.lane is None:
            return flagged
        # A road is judged by its sections' ratings, and not crack by crack.
        is_asked = self._first.image_id in self.run.deciding_frames
        return tuple(
            replace(one, needs_review=is_asked and not (one.is_judged or one.review == "rejected"))
            for one in flagged
        )

    @property
    def cracks(self) -> list[Crack]:
        """The doubtful and the sealed among them."""
        return [crack for crack in self.all_cracks if crack.review != "rejected"]

    @cached_property
    def findings(self) -> list[Finding]:
        return [measure_finding(area, self.graph.scale) for area in self.defects.areas]

    @cached_property
    def gauge_readings(self) -> dict[int | None, tuple[GaugeReading, ...]]:
        """By their cracks' numbers. Under None are those that lie on no crack."""
        if not self.defects.gauge_readings:
            return {}
        return self.defects.share_gauge_readings(max(v.reach_px for v in self.graph.views.values()))

    @cached_property
    def seen_in(self) -> dict[int, list[int]]:
        """For each crack's number, the ids of the records whose photos show it."""
        return {one.crack.number: one.seen_in for one in self._assessed.values() if one.crack}

    @cached_property
    def shown_in(self) -> dict[int, list[Crack]]:
        """For each record's id, the whole cracks of which its photo shows something."""
        shown: dict[int, list[Crack]] = {key: [] for key in self.records}
        for crack in self.all_cracks:
            for key in self.seen_in[crack.number]:
                shown[key].append(crack)
        return shown

    def find_source(self, crack: Tracing, plane_xy: tuple[float, float] | None = None) -> View:
        """Return the photo in which a crack was read at a place; by default, where it is widest."""
        if not self.graph.is_group:
            return self.graph.views[self._first.id]
        points = Branch.join(crack.branches)
        at = find_nearest(points.points_xy, plane_xy or crack.widest_xy)
        view, place_xy = self.graph.views.get(int(points.photo_ids[at])), points.points_xy[[at]]
        return view if view and view.shows(place_xy)[0] else self.graph.find_best_view(place_xy)

    def assess_photo(self, record: PhotoRecord, database: Database) -> Assessment:
        """Return what a photo shows of the defects, the rejected included, in its own pixels."""
        if record.id not in self._in_photos:
            self._in_photos[record.id] = self._assess_photo(record, database)
        return self._in_photos[record.id]

    def find_reviewed(self, record: PhotoRecord) -> Literal["yes", "partly", "no"]:
        """A photo is reviewed once it is marked as done, or every crack in it has a verdict."""
        cracks = self.shown_in[record.id]
        has_verdict = any(crack.review and crack.is_judged for crack in cracks)
        if record.read_review().is_done or (has_verdict and all(one.review for one in cracks)):
            return "yes"
        return "partly" if record.review is not None or has_verdict else "no"

    def list_sightings(self, record: PhotoRecord, database: Database) -> list[Tracing]:
        """Return a photo's own. A lone photo's share their lines with its unedited cracks."""
        return database.sightings(record) if self.graph.is_group else self.merged

    def with_mark(self, key: int, mark: Mark, database: Database) -> "Surface":
        defects = Marking(self.graph, self.defects, mark, key, database.sighting).apply()
        return self.at([*self.history, (key, defects)])

    def at(self, history: Sequence[tuple[int, Defects]]) -> "Surface":
        """Return it at another step. The cracks that are the same there are not assessed again."""
        known = self.__dict__.get("_assessed", self._earlier)
        return replace(self, history=history, _earlier=known, _in_photos={})

    @property
    def _first(self) -> PhotoRecord:
        return next(iter(self.records.values()))

    @cached_property
    def _assessed(self) -> dict[object, _Assessed]:
        facts = self._first.read_facts()

        def assess(line: LineDefect, readings: tuple[GaugeReading, ...]) -> _Assessed:
            crack = self.assessor.assess_crack(line.to_crack(readings), self.graph.scale, facts)
            views = self.graph.find_views([branch.points_xy for branch in line.tracing.branches])
            return _Assessed(crack, [view.id for view in views])

        keys = [(one, self.gauge_readings.get(n, ())) for n, one in self.defects.lines.items()]
        return {key: self._earlier.get(key) or assess(*key) for key in keys}

    def _assess_photo(self, record: PhotoRecord, database: Database) -> Assessment:
        view, found = self.graph.views[record.id], self.layout.scales[record.id]
        notes = self.assessor.explain(found, record.read_facts(), record.size_px, record.flags)
        if not self.graph.is_group:
            return Assessment(
                view.scale, self.all_cracks, notes, self.assessor.standard, (*self.findings,)
            )
        own = LineIndex.of(database.sightings(record))
        return replace(self.assess_view(view, self.shown_in[record.id], own), notes=notes)

    def assess_view(self, view: View, wholes: Sequence[Crack], own: LineIndex) -> Assessment:
        """Return these cracks and all findings as a photo or a map shows them."""
        cracks = []
        # The readings have their margins already.
        exact = view.scale and replace(view.scale, margin=0, margin_per_mm=0, worst_case=None)
        for whole in wholes:
            if (part := project_crack(whole, self.graph, view, own)) is not None:
                cracks.append(self.assessor.assess_part(part, whole, exact))
        areas = (measure_finding(one, exact) for one in project_areas(self.defects.areas, view))
        return Assessment(view.scale, tuple(cracks), {}, self.assessor.standard, tuple(areas))


class SurfaceCache:
    """Keeps the surfaces that are in use, so that an edit costs only its own mark."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._known = weakref.WeakValueDictionary[tuple[bool, int], Surface]()
        self._read_at = weakref.WeakKeyDictionary[Surface, object]()
        self._recent: deque[Surface] = deque(maxlen=_RECENT)

    def find(self, database: Database, record: PhotoRecord, run: RunInfo) -> Surface:
        """Call it within a snapshot of the database."""
        if record.group_id is None and record.review is None:
            return _read_surface(database, [record], run, None)
        with self._lock:
            surface = self._find(database, record, run, as_group=record.group_id is not None)
            if record.id in surface.records:
                return surface
            return self._find(database, record, run, as_group=False)

    def _find(
        self, database: Database, record: PhotoRecord, run: RunInfo, *, as_group: bool
    ) -> Surface:
        key = as_group, (as_group and record.group_id) or record.id
        surface, state = self._known.get(key), database.read_state()
        if surface is None or self._read_at[surface] != state:
            group = database.records(group_id=key[1], status=Status.OK) if as_group else [record]
            surface = self._known[key] = _read_surface(database, list(group), run, surface)
            self._read_at[surface] = state
            self._recent.append(surface)
        return surface


def _read_surface(
    database: Database, records: Sequence[PhotoRecord], run: RunInfo, earlier: Surface | None
) -> Surface:
    key = _make_key(records, run)
    if earlier is None or earlier.key != key:
        layout = lay_out(records, run.assessor)
        merged = _merge(database, [r for r in records if r.id in layout.graph.views], layout, key)
        earlier = Surface({}, run, layout, key, [(0, merged)])
    own = {record.id: record for record in records if record.id in earlier.graph.views}
    marked = [record.id for record in own.values() if record.review is not None]
    keys = [0, *(database.list_marks(marked) if marked else ())]
    steps = zip(earlier.history, keys, strict=False)
    known = [step for step, _ in takewhile(lambda pair: pair[0][0] == pair[1], steps)]
    surface = replace(earlier.at(known), records=own, run=run)
    if earlier.records and earlier.assessor != surface.assessor:
        surface = replace(surface, _earlier={})
    for mark_key in keys[len(known) :]:
        surface = surface.with_mark(mark_key, database.read_mark(mark_key), database)
    return surface


def _merge(database: Database, records: Sequence[PhotoRecord], layout: Layout, key: str) -> Defects:
    graph, tracings = layout.graph, list[Tracing]()
    if not graph.is_group:
        tracings = database.sightings(records[0])
    elif (stored := database.read_merge(key)) is not None:
        tracings = stored
    else:
        sightings = {record.id: database.sightings(record) for record in records}
        tracings = merge_sightings(graph, sightings, database.features)
    areas = (lift_area(graph.views[r.id], one) for r in records for one in database.areas(r.id))
    return replace(Defects.of(tracings), areas=merge_areas(areas))


def _make_key(records: Sequence[PhotoRecord], run: RunInfo) -> str:
    facts = [run.assessor.scaling, *(record.describe_geometry() for record in records)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

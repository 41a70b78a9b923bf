"""One edit while it is being made: its photo, that one's surface, and its marks so far."""

import secrets
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Crack
from cracktrace.core.errors import UsageError
from cracktrace.core.wording import counted
from cracktrace.defects.marks import Mark, Strokes
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.state import LineDefect
from cracktrace.defects.strokes import trace_strokes
from cracktrace.results.photo import Photo
from cracktrace.results.records import PhotoRecord
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.steps import Step
from cracktrace.sources.originals import Original


class Place(NamedTuple):
    """A point of a crack's centre line on the plane, and which of the crack's points that is."""

    line: LineDefect
    at: int
    plane_xy: Floats


class Draft:
    """``surface`` has the marks so far. They are not stored until the step is."""

    def __init__(
        self, writer: ReviewWriter, photo: Photo, open_original: Callable[[PhotoRecord], Original]
    ) -> None:
        self.writer, self.photo, self.open_original = writer, photo, open_original
        self.surface, self.view = photo.surface, photo.surface.graph.views[photo.record.id]
        self.marks: dict[int, Mark] = {}

    @property
    def standing(self) -> list[LineDefect]:
        return [one for one in self.surface.defects.lines.values() if one.verdict != "rejected"]

    def line(self, number: int) -> LineDefect:
        if number not in self.surface.defects.lines:
            raise UsageError(f"This photo has no crack {number}.")
        return self.surface.defects.lines[number]

    def crack(self, number: int) -> Crack:
        """Return the whole crack, on the plane, as it is reported."""
        for crack in self.surface.all_cracks:
            if crack.number == number:
                return crack
        raise UsageError(f"This photo has no crack {number}.")

    def add(self, mark: Mark) -> list[int]:
        """Return the numbers of the cracks that stand, and that the mark has made or changed."""
        before, key = set(self.standing), secrets.randbits(62) + 1
        self.marks[key] = mark
        self.surface = self.surface.with_mark(key, mark, self.writer)
        return [one.tracing.number for one in self.standing if one not in before]

    def trace(self, line: LineDefect, is_chosen: Mask | None = None) -> Strokes:
        return trace_strokes(line.tracing.branches, is_chosen, self.surface.graph, self.view)

    def place(self, plane_xy: Floats) -> Strokes:
        """Return a stroke of one point at each of these places."""
        points_xy = self.view.from_plane(np.reshape(plane_xy, (-1, 2))).tolist()
        return {self.view.id: [[(x, y)] for x, y in points_xy]}

    def find_crack_at(self, point_xy: tuple[float, float], reach_px: float) -> Place:
        lines, place_xy = self.standing, self.view.to_plane(np.array([point_xy], float))
        index = LineIndex.of([one.tracing for one in lines])
        found = index.match(place_xy, reach_px * self.view.pixel_size)
        if not found.is_near[0]:
            raise UsageError("There is no crack at that point. Click on a traced line.")
        owner, at = index.owners[nearest := found.nearest[0]], int(nearest)
        first = int(np.searchsorted(index.owners, owner))
        return Place(lines[owner], at - first, index.points.points_xy[at].astype(float))

    def describe(
        self, description: str, cracks: Sequence[int] = (), plane_xy: Any = None, remark: str = ""
    ) -> Step:
        """The step also says what the reviewer cannot see in this photo."""
        place = None
        if plane_xy is not None:
            x, y = self.view.from_plane(np.array([plane_xy], float))[0].tolist()
            place = x, y
        remarks = filter(None, (remark, self._remark_on_gauges(), self._remark_on_others()))
        return Step(description, self.photo.id, tuple(cracks), place, " ".join(remarks))

    def _remark_on_gauges(self) -> str:
        before, after = (s.gauge_readings.get(None, ()) for s in (self.photo.surface, self.surface))
        if lost := len(set(after) - set(before)):
            readings = counted(lost, "gauge reading")
            return f"{readings} lay on it, and will be listed without a crack."
        return ""

    def _remark_on_others(self) -> str:
        before = self.photo.surface
        changed = set(before.defects.lines.values()) - set(self.surface.defects.lines.values())
        photos = {key for one in changed for key in before.seen_in.get(one.tracing.number, ())}
        others = len(photos - {self.view.id})
        return f"It holds in {counted(others, 'other photo')} too." if others else ""


def name_cracks(numbers: Collection[int]) -> str:
    """Return such as "crack 1", "cracks 1, 2 and 5" or "12 cracks"."""
    *others, last = sorted(numbers)
    if len(others) > 4:
        return f"{len(numbers):,} cracks"
    return f"cracks {', '.join(map(str, others))} and {last}" if others else f"crack {last}"

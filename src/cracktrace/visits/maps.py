"""The report's maps: a surface as the later visit saw it, with what has changed in colour."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.polylines import enclosed_area, resample
from cracktrace.export.overlay import Figure, place_labels
from cracktrace.export.pages import encode_thumbnail
from cracktrace.export.stitching import MapFrame, stitch
from cracktrace.export.units import Units
from cracktrace.grading.palette import Pen
from cracktrace.results.layout import Layout
from cracktrace.results.reading import Results, open_results
from cracktrace.visits.comparison import Comparison
from cracktrace.visits.values import Change, Mark, MarkKind

PENS: dict[MarkKind, Pen] = {
    "not_covered": Pen(0, "not compared", "#b9a7e8", ""),
    "unchanged": Pen(1, "unchanged", "#e9eef2", "", is_pale=True),
    "not_found": Pen(2, "not found again", "#1f7ae0", ""),
    "to_check": Pen(3, "to check", "#ffe14d", ""),
    "widened": Pen(4, "widened", "#ff9f0a", ""),
    "new": Pen(5, "new length", "#e5202e", ""),
}
_MOST_MAPS, _MOST_QUIET_MAPS, _MOST_LABELS = 20, 4, 40
_MAP_PIXELS = 1_400_000


class ChangeMap(NamedTuple):
    visit: int
    element: str
    names: list[str]
    figure: Figure


def draw_maps(comparison: Comparison) -> Iterator[ChangeMap]:
    """Map the surfaces on which something has changed or, if nothing has, the first few."""
    with ExitStack() as stack:
        visits = [stack.enter_context(open_results(one.folder)) for one in comparison.visits]
        marks: dict[tuple[int, int], list[tuple[int, Mark]]] = defaultdict(list)
        surface_ids = [
            {r.image_id: r.group_id or r.id for r in one.database.records()} for one in visits
        ]
        for number, change in enumerate(comparison.changes, start=1):
            for mark in change.marks:
                visit = mark.photo.visit
                marks[visit, surface_ids[visit][mark.photo.image_id]].append((number, mark))
        changed = [
            key
            for key, own in marks.items()
            if any(mark.is_change and comparison.changes[n - 1].is_notable for n, mark in own)
        ]
        quiet = [key for key in marks if key[0] == len(visits) - 1]
        for key in changed[:_MOST_MAPS] or quiet[:_MOST_QUIET_MAPS]:
            yield _draw_map(comparison, visits[key[0]], marks[key])


def _draw_map(
    comparison: Comparison, results: Results, marks: Sequence[tuple[int, Mark]]
) -> ChangeMap:
    first = marks[0][1].photo
    surface = results.read_surface(first.image_id)
    layout, views = (
        surface.layout,
        {record.image_id: key for key, record in surface.records.items()},
    )
    frame = MapFrame.around(layout, _MAP_PIXELS)
    lines: list[tuple[Pen, Floats]] = []
    by_number: dict[int, list[tuple[bool, Floats]]] = defaultdict(list)
    for number, mark in (one for one in marks if one[1].photo.image_id in views):
        surface_xy = layout.to_map(np.array(mark.points_xy), views[mark.photo.image_id])
        line_xy = resample(frame.to_pixels(surface_xy))
        lines.append((PENS[mark.kind], line_xy))
        by_number[number].append((mark.is_change, line_xy))
    anchors = {
        str(number): _find_anchors(own) for number, own in islice(by_number.items(), _MOST_LABELS)
    }
    changes = (comparison.changes[number - 1] for number in by_number)
    own = [one for one in changes if one.photo.visit == first.visit and one.photo.image_id in views]
    is_scaled, scale_bar = layout.is_scaled, None
    if mm_per_unit := 1 if is_scaled else _borrow_scale(own, layout, views):
        width_mm = frame.size_px[0] * frame.units_per_px * mm_per_unit
        label, length_mm = Units(comparison.units).scale_bar(width_mm)
        scale_bar = label if is_scaled else f"about {label}", length_mm / width_mm
    jpeg = encode_thumbnail(stitch(layout, frame, results.folder), max(frame.size_px))
    labels = place_labels(anchors, (xy for _, xy in lines), frame.size_px, max(frame.size_px) / 42)
    figure = Figure(lambda: jpeg, frame.size_px, lines, labels, scale_bar=scale_bar)
    return ChangeMap(
        first.visit, surface.element, [r.name for r in surface.records.values()], figure
    )


def _borrow_scale(
    changes: Sequence[Change], layout: Layout, views: Mapping[int, int]
) -> float | None:
    """Return the millimetres in a unit of a surface whose cracks have another visit's scale.

    Its map is not square on, so that holds only at the cracks, on average.
    """
    length_mm = length = 0.0
    for change in changes:
        if change.traced.mm:
            pixel_xy = np.add(change.xy, [[0, 0], [1, 0], [1, 1], [0, 1]])
            pixel_area = enclosed_area(layout.to_map(pixel_xy, views[change.photo.image_id]))
            length_mm += change.traced.mm
            length += change.traced.px * pixel_area**0.5
    return length_mm / length if length else None


def _find_anchors(lines: Sequence[tuple[bool, Floats]]) -> Floats:
    """Return places for a crack's number on the longest of its changed lines, or else of all."""
    _, line_xy = max(lines, key=lambda one: (one[0], len(one[1])))
    return np.asarray(line_xy[(np.array([0.5, 0.25, 0.75]) * len(line_xy)).astype(int)])

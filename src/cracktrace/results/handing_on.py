"""Edits belong to their surface, so a photo that is removed leaves them to the others."""

from collections.abc import Sequence

import numpy as np
import shapely

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack
from cracktrace.core.polylines import find_runs
from cracktrace.core.readings import join_points
from cracktrace.defects import marks
from cracktrace.defects.assembling import assemble
from cracktrace.defects.graph import View
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.projecting import project_crack
from cracktrace.defects.strokes import to_polyline
from cracktrace.results.documents import PINS
from cracktrace.results.review_writer import ReviewWriter
from cracktrace.results.surface import Surface


def hand_on_edits(writer: ReviewWriter, surface: Surface, record_id: int) -> None:
    """Each mark stays one, with more strokes. So restoring the photo doubles nothing."""
    view = surface.graph.views[record_id]
    if not (others := [one for one in surface.graph.views.values() if one is not view]):
        return
    for key in writer.list_marks([record_id]):
        mark = writer.read_mark(key)
        if isinstance(mark, marks.LineMark):
            mark = _copy_line(writer, surface, mark, view, others)
        else:
            lines_xy = [view.to_plane(np.array(one, float)) for one in mark.strokes[record_id]]
            is_whole = isinstance(mark, marks.AreaMark | marks.GaugeMark)
            added = (_place_whole if is_whole else _share_out)(lines_xy, others)
            strokes = {at: [*own] for at, own in mark.strokes.items()}
            for at, own in added.items():
                strokes[at] = own if is_whole else [*strokes.get(at, ()), *own]
            mark = mark.model_copy(update={"strokes": strokes})
        writer.replace_mark(key, mark)
    for name, pin in PINS.read(writer).items():
        if pin.photo_id == record_id and pin.photo_xy:  # A tie may lie outside its photo.
            plane_xy = view.to_plane(np.array([pin.photo_xy]))
            other = _find_widest_view(plane_xy, others)
            tied = {"photo_id": other.id, "photo_xy": to_polyline(other.from_plane(plane_xy))[0]}
            PINS.write(writer, {name: pin.model_copy(update=tied)})


def _find_widest_view(plane_xy: Floats, views: Sequence[View]) -> View:
    """Return the one that shows most of these points, or else lies nearest."""
    middle = shapely.Point(plane_xy.mean(axis=0))
    return max(views, key=lambda one: (one.shows(plane_xy).sum(), -one.outline.distance(middle)))


def _place_whole(lines_xy: Sequence[Floats], views: Sequence[View]) -> marks.Strokes:
    view = _find_widest_view(lines_xy[0], views)
    is_shown = view.shows(lines_xy[0]).mean() >= 0.5
    return {view.id: [to_polyline(view.from_plane(lines_xy[0]))]} if is_shown else {}


def _share_out(lines_xy: Sequence[Floats], views: Sequence[View]) -> marks.Strokes:
    strokes: marks.Strokes = {}
    for line_xy in lines_xy:
        is_left = np.ones(len(line_xy), bool)
        for view in views:
            for run in find_runs(is_shown := is_left & view.shows(line_xy)):
                # One point more on each side leaves no gap between two photos' parts.
                own_xy = line_xy[max(run.start - 1, 0) : run.stop + 1]
                strokes.setdefault(view.id, []).append(to_polyline(view.from_plane(own_xy)))
            is_left &= ~is_shown
    return strokes


def _copy_line(
    writer: ReviewWriter, surface: Surface, mark: marks.LineMark, view: View, others: Sequence[View]
) -> marks.LineMark:
    graph, drawn = surface.graph, writer.sighting(view.id, mark.find_sighting(view.id))
    lifted = assemble(
        [graph.lift(view, b) for b in drawn.branches], [drawn], graph, is_hidden=False
    )
    other = _find_widest_view(join_points(lifted.branches), others)
    seen = project_crack(Crack.from_tracing(lifted), graph, other, LineIndex([]))
    if seen is None or other.id in mark.strokes:
        return mark
    copies = mark.copies | {other.id: writer.add_sighting(surface.records[other.id], seen)}
    return mark.model_copy(update={"strokes": mark.strokes | {other.id: []}, "copies": copies})

"""DXF: each stretch as a polyline on its grade's layer, with its crack's label and figures."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from ezdxf import zoom
from ezdxf.enums import InsertUnits
from ezdxf.filemanagement import new
from PIL import Image

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack
from cracktrace.core.errors import UsageError, needs_extra
from cracktrace.core.photo_facts import MapFacts
from cracktrace.core.polylines import simplify
from cracktrace.export.map_features import TEXT_FIELDS, first_map, number_fields
from cracktrace.export.stitching import MapFrame, stitch
from cracktrace.export.units import Units
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import Pens
from cracktrace.results.folder import MOST_PICTURED
from cracktrace.results.layout import Layout
from cracktrace.results.reading import Results
from cracktrace.results.run_info import RunInfo
from cracktrace.results.surface import Surface
from cracktrace.survey.counted import SurfaceSurvey, read_surveys
from cracktrace.survey.rows import counted_cells

Placer: TypeAlias = Callable[[Floats], Floats]
"""Gives the drawing's coordinates of points on a surface's plane."""

_APPLICATION = "CRACKTRACE"
_LABELS, _PICTURES, _TITLES = "CRACK_LABELS", "PICTURES", "TITLES"
_TEXT_PX = 14
_UNITS = {1.0: InsertUnits.Meters, 0.3048: InsertUnits.Feet, 0.3048006: InsertUnits.USSurveyFeet}


@dataclass(frozen=True, slots=True)
class Drawn:
    """How many cracks were drawn, how many could not be, and what the coordinates are."""

    cracks: int
    left_out: int
    coordinates: str
    pictures: Path | None = None


def write_dxf(results: Results, path: Path, *, overwrite: bool) -> Drawn:
    """Mosaics lie at their map coordinates. Without one, maps and lone photos lie side by side."""
    # A DXF file refers to its pictures, and cannot hold them.
    first, pictures = first_map(results), path.with_name(f"{path.stem}-pictures")
    if not overwrite and any(pictures.glob("map-*.jpg")):
        raise UsageError(f"{pictures} holds pictures. Choose another `out`, or pass `overwrite`.")
    drawing, drawn = _draw_on_map(results, first) if first else _draw_in_row(results, pictures)
    with write_atomically(path) as partial_path:
        drawing.document.saveas(partial_path)
    return drawn


class _Drawing:
    def __init__(self, run: RunInfo, unit: InsertUnits) -> None:
        self.document: Any = new("R2010", units=unit)
        self._run, self._pens, self._space = run, Pens(run.standard), self.document.modelspace()
        self.document.appids.add(_APPLICATION)
        for pen in self._pens:
            self.document.layers.add(_layer_name(pen.layer), true_color=int(pen.colour[1:], 16))
        for name in (_LABELS, _PICTURES, _TITLES):
            self.document.layers.add(name)

    def add_survey(self, survey: SurfaceSurvey, place: Placer) -> None:
        for finding in survey.surface.findings:
            pen, ring_xy = self._pens.outline(finding)
            line = self._space.add_lwpolyline(
                place(simplify(ring_xy)), dxfattribs={"layer": pen.layer}
            )
            line.set_xdata(_APPLICATION, [(1000, f"kind={finding.kind}")])
        for counted in survey.cracks:
            cells = counted_cells(counted)
            figures = [
                (1000, f"{name}={_plain(str(value))}"[:250])
                for name in ("crack", *TEXT_FIELDS, *number_fields(self._run.standard))
                if (value := cells.get(name)) is not None
            ]
            for pen, points_xy in self._pens.draw(counted.whole):
                style = {"layer": _layer_name(pen.layer)}
                line = self._space.add_lwpolyline(place(simplify(points_xy)), dxfattribs=style)
                line.set_xdata(_APPLICATION, figures)
            self._add_label(counted.whole, place)

    def add_picture(self, file_name: str, frame: MapFrame, corner_xy: Floats) -> None:
        """``corner_xy`` is its bottom left."""
        definition = self.document.add_image_def(file_name, frame.size_px)
        size = np.multiply(frame.size_px, frame.units_per_px).tolist()
        self._space.add_image(definition, tuple(corner_xy), size, dxfattribs={"layer": _PICTURES})

    def add_text(self, text: str, layer: str, place_xy: Floats, height: float) -> None:
        style = {"layer": layer, "insert": tuple(place_xy)}
        self._space.add_text(_plain(text).strip(), height=height, dxfattribs=style)

    def _add_label(self, crack: Crack, place: Placer) -> None:
        foot, head = place(np.add(crack.widest_xy, [[_TEXT_PX, 0], [_TEXT_PX, _TEXT_PX]]))
        width = Units(self._run.shown_units).estimate(crack.width_max)
        width = "doubtful" if crack.is_doubtful else "sealed" if crack.is_sealed else width
        label = f"{crack.number}: {width} {crack.grade or ''}"
        self.add_text(label, _LABELS, foot, float(np.hypot(*(head - foot))))


def _draw_on_map(results: Results, first: MapFacts) -> tuple[_Drawing, Drawn]:
    with needs_extra("geo", "A drawing of a mosaic"):
        from cracktrace.export.gis import find_flat_crs, project_pixels
    target = find_flat_crs(first)
    unit = _UNITS.get(round(target.axis_info[0].unit_conversion_factor, 7), InsertUnits.Unitless)
    drawing, wkt, drawn, left_out = _Drawing(results.run, unit), target.to_wkt(), 0, 0

    for survey in read_surveys(results):
        if (grid := next(iter(survey.photos.values())).facts.map) is None:
            left_out += len(survey.cracks)
        else:
            drawing.add_survey(survey, partial(project_pixels, grid, wkt))
            drawn += len(survey.cracks)
    zoom.extents(drawing.document.modelspace(), factor=1.1)
    return drawing, Drawn(drawn, left_out, f"in {target.name}")


def _draw_in_row(results: Results, folder: Path) -> tuple[_Drawing, Drawn]:
    """Draw in millimetres if any photo has a scale, and leave out those without one."""
    is_scaled = results.database.count(has_scale=True) > 0
    drawing = _Drawing(results.run, InsertUnits.Millimeters if is_scaled else InsertUnits.Unitless)
    drawn, left_out, pictures, next_x, tallest = 0, 0, 0, 0.0, 0.0
    for survey in (one for one in read_surveys(results) if one.cracks or one.surface.findings):
        surface, first = survey.surface, next(iter(survey.photos.values()))
        if is_scaled and not surface.layout.is_scaled:
            left_out += len(survey.cracks)
            continue
        frame, is_group = MapFrame.around(surface.layout), surface.graph.is_group
        width, height = np.multiply(frame.size_px, frame.units_per_px).tolist()
        is_frame = first.record.frame is not None or results.run.section_m is not None
        if is_group or not (is_frame or pictures >= MOST_PICTURED):
            name = _save_picture(surface, frame, results, folder)
            drawing.add_picture(name, frame, np.array([next_x, 0]))
            pictures += 1
        title = f"{surface.element}, map {surface.id}" if is_group else first.name
        drawing.add_text(title, _TITLES, np.array([next_x, -width / 30]), width / 50)
        top_left = np.array([next_x, height]) - np.multiply(frame.origin_xy, (1, -1))
        drawing.add_survey(survey, partial(_place_in_row, surface.layout, top_left))
        drawn, next_x, tallest = (
            drawn + len(survey.cracks),
            next_x + 1.1 * width,
            max(tallest, height),
        )
    zoom.window(drawing.document.modelspace(), (0, -0.1 * tallest), (next_x or 1, tallest or 1))
    return drawing, Drawn(
        drawn,
        left_out,
        "in millimetres" if is_scaled else "in pixels",
        folder if pictures else None,
    )


def _place_in_row(layout: Layout, offset_xy: Floats, plane_xy: Floats) -> Floats:
    return np.asarray(layout.to_map(plane_xy) * (1, -1) + offset_xy)


def _save_picture(surface: Surface, frame: MapFrame, results: Results, folder: Path) -> str:
    """Return its path from the drawing's folder, so that the two can be moved together."""
    path = folder / f"map-{surface.id}.jpg"
    path.parent.mkdir(exist_ok=True)
    with write_atomically(path) as partial_path:
        Image.fromarray(stitch(surface.layout, frame, results.folder)).save(
            partial_path, quality=88
        )
    return f"{path.parent.name}/{path.name}"


def _layer_name(text: str) -> str:
    return re.sub(r"[^\w .+\-]", "_", text)


def _plain(text: str) -> str:
    """Leave out what DXF reads as a code."""
    return re.sub(r"[\x00-\x1f%^\\]", " ", text)

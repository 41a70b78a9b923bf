"""DXF: each stretch as a polyline on its grade's layer, with its crack's label and figures."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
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
from cracktrace.core.homography import transform
from cracktrace.core.photo_facts import MapFacts
from cracktrace.core.polylines import simplify
from cracktrace.export.map_features import TEXT_FIELDS, first_map, number_fields
from cracktrace.export.overlay import place_labels
from cracktrace.export.sheets import MarkedSheet
from cracktrace.export.stitching import MapFrame, stitch
from cracktrace.export.tables import gather_tables
from cracktrace.export.units import Units
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import Pens
from cracktrace.results.folder import MOST_PICTURED
from cracktrace.results.layout import Layout
from cracktrace.results.reading import Results
from cracktrace.results.run_info import RunInfo
from cracktrace.results.surface import Surface
from cracktrace.sources.cad import parse_dxf
from cracktrace.survey.counted import SurfaceSurvey, read_surveys
from cracktrace.survey.register import Defect
from cracktrace.survey.rows import counted_cells, defect_cells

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
    others: tuple[Path, ...] = ()


def write_dxf(results: Results, path: Path, *, overwrite: bool) -> Drawn:
    """Marked drawings come first, each on its own coordinates, and the maps go in a file beside.

    Mosaics lie at their map coordinates. Without one, maps and lone photos lie side by side.
    """
    # A DXF file refers to its pictures, and cannot hold them. AutoCAD is strict about their paths.
    pictures = path.with_name(re.sub(r"\W", "_", f"{path.stem}_pictures", flags=re.ASCII))
    if not overwrite and any(pictures.glob("*.jpg")):
        raise UsageError(f"{pictures} holds pictures. Choose another `out`, or pass `overwrite`.")
    found, first = gather_tables(results), first_map(results)
    defects = {one.number: one for one in found.totals.defects}
    sheets = [one for one in found.sheets.finish(found.totals.defects) if one.anchors]
    endings = [*(f"-{at}" for at in range(2, len(sheets) + 1)), "-maps"] if sheets else []
    paths = [path, *(path.with_stem(path.stem + ending) for ending in endings)]
    for other in (one for one in paths[1:] if one.exists() and not overwrite):
        raise UsageError(f"{other} exists. Choose another `out`, or pass `overwrite`.")
    numbers = {one.key: one.number for one in defects.values()}
    maps, drawn = (
        _draw_on_map(results, first, numbers) if first else _draw_in_row(results, pictures, numbers)
    )
    marked = [
        _mark_sheet(results, sheet, defects, pictures / f"sheet_{at}.jpg")
        for at, sheet in enumerate(sheets, 1)
    ]
    for drawing, target in zip([*marked, maps], paths, strict=True):
        with write_atomically(target) as partial_path:
            drawing.document.saveas(partial_path)
    if not sheets:
        return drawn
    coordinates = f"those of {sheets[0].name}: {sheets[0].drawing.coordinates}"
    return replace(
        drawn,
        coordinates=coordinates,
        pictures=pictures if pictures.is_dir() else None,
        others=tuple(paths[1:]),
    )


class _CadFile:
    """``numbers`` are the register's, by the defects' keys."""

    def __init__(self, run: RunInfo, document: Any, numbers: Mapping[str, str]) -> None:
        self.document, self._numbers = document, numbers
        self._run, self._pens, self._space = run, Pens(run.standard), document.modelspace()
        if _APPLICATION not in document.appids:
            document.appids.add(_APPLICATION)
        colours = {_layer_name(pen.layer): int(pen.colour[1:], 16) for pen in self._pens}
        for name in (*colours, _LABELS, _PICTURES, _TITLES):
            if name not in document.layers:
                document.layers.add(name, true_color=colours.get(name))

    def add_sheet(self, sheet: MarkedSheet, defects: Mapping[str, Defect], place: Placer) -> None:
        for pen, points_xy in sheet.lines:
            self._space.add_lwpolyline(
                place(points_xy), dxfattribs={"layer": _layer_name(pen.layer)}
            )
        size_px, style = sheet.drawing.size_px, {"layer": _LABELS}
        for label in place_labels(
            sheet.anchors, (xy for _, xy in sheet.lines), size_px, max(size_px) / 80
        ):
            half_xy = label.size_px * (0.45, -0.3)
            spot, start, top = place(
                np.array(
                    [
                        label.anchor_xy,
                        label.centre_xy - half_xy,
                        label.centre_xy - half_xy * (1, -1),
                    ]
                )
            )
            self._space.add_line(tuple(spot), tuple(start), dxfattribs=style)
            point = self._space.add_point(tuple(spot), dxfattribs=style)
            point.set_xdata(_APPLICATION, _list_figures(defect_cells(defects[label.text])))
            self.add_text(label.text, _LABELS, start, float(np.hypot(*(top - start))))

    def add_survey(self, survey: SurfaceSurvey, place: Placer) -> None:
        for finding in survey.surface.findings:
            pen, ring_xy = self._pens.outline(finding)
            line = self._space.add_lwpolyline(
                place(simplify(ring_xy)), dxfattribs={"layer": pen.layer}
            )
            number = self._numbers.get(finding.id)
            line.set_xdata(_APPLICATION, _list_figures({"kind": finding.kind, "defect": number}))
            self._add_label(f"{number or finding.number}: {finding.kind}", ring_xy[0], place)
        for counted in survey.cracks:
            cells = counted_cells(counted) | {"defect": self._numbers.get(counted.whole.id or "")}
            names = "defect", "crack", *TEXT_FIELDS, *number_fields(self._run.standard)
            figures = _list_figures({name: cells.get(name) for name in names})
            for pen, points_xy in self._pens.draw(counted.whole):
                style = {"layer": _layer_name(pen.layer)}
                line = self._space.add_lwpolyline(place(simplify(points_xy)), dxfattribs=style)
                line.set_xdata(_APPLICATION, figures)
            self._add_label(
                self._name_crack(counted.whole), np.array(counted.whole.widest_xy), place
            )

    def add_picture(self, file_name: str, frame: MapFrame, corner_xy: Floats) -> None:
        """``corner_xy`` is its bottom left."""
        definition = self.document.add_image_def(file_name, frame.size_px)
        size = np.multiply(frame.size_px, frame.units_per_px).tolist()
        self._space.add_image(definition, tuple(corner_xy), size, dxfattribs={"layer": _PICTURES})

    def add_text(self, text: str, layer: str, place_xy: Floats, height: float) -> None:
        style = {"layer": layer, "insert": tuple(place_xy)}
        self._space.add_text(_plain(text).strip(), height=height, dxfattribs=style)

    def _name_crack(self, crack: Crack) -> str:
        width = (
            "sealed" if crack.is_sealed else Units(self._run.shown_units).estimate(crack.width_max)
        )
        number = self._numbers.get(crack.id or "", crack.number)
        return "doubtful" if crack.is_doubtful else f"{number}: {width} {crack.grade or ''}"

    def _add_label(self, text: str, plane_xy: Floats, place: Placer) -> None:
        foot, head = place(np.add(plane_xy, [[_TEXT_PX, 0], [_TEXT_PX, _TEXT_PX]]))
        self.add_text(text, _LABELS, foot, float(np.hypot(*(head - foot))))


def _mark_sheet(
    results: Results, sheet: MarkedSheet, defects: Mapping[str, Defect], picture: Path
) -> _CadFile:
    """Add to the user's own DXF, or draw over the picture of any other drawing."""
    database, to_own = results.database, np.array(sheet.drawing.to_own)
    if np.linalg.det(to_own) > 0:  # A picture's rows count downwards.
        to_own[1] *= -1
    if (source := database.read_attachment(f"source {sheet.name}")) is not None:
        drawing = _CadFile(results.run, parse_dxf(source), {})
        drawing.document.dxfversion = max(drawing.document.dxfversion, "AC1024")
    else:
        drawing, size_px = _CadFile(results.run, new("R2010", units=0), {}), sheet.drawing.size_px
        picture.parent.mkdir(exist_ok=True)
        picture.write_bytes(database.read_attachment(f"sheet {sheet.name}") or b"")
        corners_xy = transform(to_own, np.array([[0, size_px[1]], [size_px[0], 0]]) - 0.5)
        frame = MapFrame((0, 0), to_own[0, 0], size_px)
        drawing.add_picture(f"{picture.parent.name}/{picture.name}", frame, corners_xy[0])
        zoom.window(drawing.document.modelspace(), *map(tuple, corners_xy))
    drawing.add_sheet(sheet, defects, partial(transform, to_own))
    return drawing


def _list_figures(cells: Mapping[str, object]) -> list[tuple[int, str]]:
    return [
        (1000, f"{k}={_plain(str(value))}"[:250]) for k, value in cells.items() if value is not None
    ]


def _draw_on_map(
    results: Results, first: MapFacts, numbers: Mapping[str, str]
) -> tuple[_CadFile, Drawn]:
    with needs_extra("geo", "A drawing of a mosaic"):
        from cracktrace.export.gis import find_flat_crs, project_pixels
    target = find_flat_crs(first)
    unit = _UNITS.get(round(target.axis_info[0].unit_conversion_factor, 7), InsertUnits.Unitless)
    drawing, wkt, drawn, left_out = (
        _CadFile(results.run, new("R2010", units=unit), numbers),
        target.to_wkt(),
        0,
        0,
    )

    for survey in read_surveys(results):
        if (grid := next(iter(survey.photos.values())).facts.map) is None:
            left_out += len(survey.cracks)
        else:
            drawing.add_survey(survey, partial(project_pixels, grid, wkt))
            drawn += len(survey.cracks)
    zoom.extents(drawing.document.modelspace(), factor=1.1)
    return drawing, Drawn(drawn, left_out, f"in {target.name}")


def _draw_in_row(
    results: Results, folder: Path, numbers: Mapping[str, str]
) -> tuple[_CadFile, Drawn]:
    """Draw in millimetres if any photo has a scale, and leave out those without one."""
    is_scaled = results.database.count(has_scale=True) > 0
    unit = InsertUnits.Millimeters if is_scaled else InsertUnits.Unitless
    drawing = _CadFile(results.run, new("R2010", units=unit), numbers)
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
    path = folder / f"map_{surface.id}.jpg"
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

"""DXF: each stretch as a polyline on its grade's layer, with its crack's label and figures."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely
from ezdxf.enums import InsertUnits
from ezdxf.filemanagement import new

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import UNKNOWN
from cracktrace.core.photo_facts import MapFacts
from cracktrace.export.gis import reproject
from cracktrace.export.map_features import (
    TEXT_FIELDS,
    Feature,
    features,
    first_map,
    number_fields,
    simplify,
)
from cracktrace.export.units import Units
from cracktrace.grading.palette import DOUBTFUL, grade_colours
from cracktrace.results.reading import Results

_APPLICATION = "CRACKTRACE"
_TEXT_PX = 14
_OTHER_LAYERS, _DOUBTFUL_LAYER = (
    {None: "CRACKS", UNKNOWN: "CRACKS_WIDTH_UNKNOWN"},
    "CRACKS_DOUBTFUL",
)
_UNITS = {1.0: InsertUnits.Meters, 0.3048: InsertUnits.Feet, 0.3048006: InsertUnits.USSurveyFeet}


def write_dxf(results: Results, path: Path) -> tuple[int, int, str]:
    """Return how many cracks were drawn, how many could not be, and what the coordinates are.

    Mosaics lie at their map coordinates. Without one, photos lie side by side, in millimetres if
    any has a scale.
    """
    run, first = results.run, first_map(results)
    place: Callable[[Feature, Floats], Floats | None]
    if first is not None:
        target = _flat_crs(first)
        unit = _UNITS.get(
            round(target.axis_info[0].unit_conversion_factor, 7), InsertUnits.Unitless
        )
        place, described = _map_placer(target.to_wkt()), f"in {target.name}"
    else:
        is_scaled = results.database.count(has_scale=True) > 0
        unit = InsertUnits.Millimeters if is_scaled else InsertUnits.Unitless
        place, described = _row_placer(is_scaled), "in millimetres" if is_scaled else "in pixels"

    document: Any = new("R2010", units=unit)
    document.appids.add(_APPLICATION)
    layers = {}
    for number, (grade, colour) in enumerate(grade_colours(run.standard).items(), start=1):
        layers[grade] = _OTHER_LAYERS.get(grade) or f"CRACKS_{number}_{_plain(grade or '', '_')}"
        document.layers.add(layers[grade], true_color=int(colour[1:], 16))
    document.layers.add(_DOUBTFUL_LAYER, true_color=int(DOUBTFUL[1:], 16))
    document.layers.add("CRACK_LABELS")
    space, units, drawn, left_out = document.modelspace(), Units(run.shown_units), 0, 0
    for feature in features(results):
        crack = feature.crack
        anchors = place(feature, np.add(crack.widest_xy, [[_TEXT_PX, 0], [_TEXT_PX, _TEXT_PX]]))
        if anchors is None:
            left_out += 1
            continue
        figures = [
            (1000, f"{name}={_plain(str(value), ' ')}"[:250])
            for name in ("crack", *TEXT_FIELDS, *number_fields(run.standard))
            if (value := feature.cells.get(name)) is not None
        ]
        for stretch in crack.stretches:
            layer = _DOUBTFUL_LAYER if crack.is_doubtful else layers[stretch.grade]
            line = space.add_lwpolyline(
                place(feature, simplify(stretch.points_xy)), dxfattribs={"layer": layer}
            )
            line.set_xdata(_APPLICATION, figures)
        width = "doubtful" if crack.is_doubtful else units.estimate(crack.width_max)
        label = f"{crack.number}: {width} {_plain(crack.grade or '', ' ')}"
        height = float(np.hypot(*(anchors[1] - anchors[0])))
        style = {"layer": "CRACK_LABELS", "insert": tuple(anchors[0])}
        space.add_text(label.strip(), height=height, dxfattribs=style)
        drawn += 1
    document.saveas(path)
    return drawn, left_out, described


def _plain(text: str, filler: str) -> str:
    """Leave out what DXF reads as a code, or forbids in a layer's name."""
    return re.sub(r"[^\w .+\-]" if filler == "_" else r"[\x00-\x1f%^\\]", filler, text)


def _flat_crs(facts: MapFacts) -> pyproj.CRS:
    """Lengths in a drawing must be true, so degrees and Web Mercator give way to UTM."""
    crs = pyproj.CRS(facts.crs)
    a, b, x, d, e, y = facts.transform
    drawn_mm2 = abs(a * e - b * d) * (1000 * crs.axis_info[0].unit_conversion_factor) ** 2
    if not crs.is_geographic and abs(drawn_mm2 / abs(np.linalg.det(facts.to_mm)) - 1) < 0.006:
        return crs
    origin = reproject(shapely.Point(x, y), facts.crs, "EPSG:4326")
    return pyproj.CRS((32601 if origin.y >= 0 else 32701) + int((origin.x + 180) % 360 // 6))


def _map_placer(target: str) -> Callable[[Feature, Floats], Floats | None]:
    def place(feature: Feature, points_xy: Floats) -> Floats | None:
        if (facts := feature.photo.facts.map) is None:
            return None
        if _is_same(facts.crs, target):
            return feature.on_map(points_xy)
        points = shapely.MultiPoint(feature.on_map(points_xy))
        return np.asarray(shapely.get_coordinates(reproject(points, facts.crs, target)))

    return place


@cache
def _is_same(one: str, other: str) -> bool:
    return pyproj.CRS(one) == pyproj.CRS(other)


def _row_placer(is_scaled: bool) -> Callable[[Feature, Floats], Floats | None]:
    offsets: dict[int, Floats] = {}
    next_x = 0.0

    def place(feature: Feature, points_xy: Floats) -> Floats | None:
        nonlocal next_x
        record, scale = feature.photo.record, feature.photo.assessment.scale
        if is_scaled and scale is None:
            return None

        def flat(pixels_xy: Floats) -> Floats:
            return np.asarray((scale.on_surface(pixels_xy) if scale else pixels_xy) * (1, -1))

        if record.id not in offsets:
            outline = flat(np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * record.size_px)
            offsets[record.id] = (next_x, 0) - outline.min(axis=0)
            next_x += 1.1 * float(np.ptp(outline[:, 0]))
        return np.asarray(flat(points_xy) + offsets[record.id])

    return place

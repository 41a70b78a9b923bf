"""A road's sections as lines, and its potholes as points, added to a GIS file of its cracks."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio.raw
import shapely

from cracktrace.export.road import list_pothole_rows, list_section_rows
from cracktrace.results.reading import Results
from cracktrace.results.rows import Cells
from cracktrace.survey.road import Road

_STEP_M = 5
_TEXT_FIELDS = ("rating", "image")


def add_road(results: Results, path: Path, kind: str) -> None:
    """A GeoPackage gains layers. GeoJSON has one, so each feature there names its ``layer``."""
    if (road := Road.read(results)) is None or not len(road.route):
        return
    traces = (road.trace(one.start_m, one.end_m, _STEP_M) for one in road.sections.all)
    potholes = list(list_pothole_rows(road, results.run))
    layers = {
        "sections": (
            [shapely.LineString(own[:, ::-1].round(7)) for own in traces],
            list(list_section_rows(road, results.run)),
        ),
        "potholes": ([shapely.Point(p["longitude"], p["latitude"]) for p in potholes], potholes),
    }
    if kind == "gpkg":
        for name, (shapes, rows) in layers.items():
            if rows:
                _write_layer(path, name, shapes, rows)
        return
    collection = json.loads(path.read_bytes())
    collection["features"] += (
        {
            "type": "Feature",
            "properties": {"layer": name, **cells},
            "geometry": shapely.geometry.mapping(shape),
        }
        for name, own in layers.items()
        for shape, cells in zip(*own, strict=True)
    )
    path.write_text(json.dumps(collection), encoding="utf-8")


def _write_layer(path: Path, name: str, shapes: Sequence[Any], rows: Sequence[Cells]) -> None:
    def gather(field: str) -> Any:
        values = [cells[field] for cells in rows]
        is_whole = all(isinstance(value, int) for value in values)
        return np.array(values, object if field in _TEXT_FIELDS else int if is_whole else float)

    try:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapes),
            list(map(gather, rows[0])),
            list(rows[0]),
            layer=name,
            driver="GPKG",
            geometry_type=shapes[0].geom_type,
            crs="EPSG:4326",
        )
    except RuntimeError as error:
        raise OSError(f"The file cannot be written: {error}") from error

"""GeoPackage and GeoJSON: a mosaic's cracks as lines, and a photo's as points at the camera."""

import shutil
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pyogrio.raw
import pyproj
import shapely

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import UsageError
from cracktrace.core.photo_facts import MapFacts
from cracktrace.export.map_features import TEXT_FIELDS, Feature, features, first_map, number_fields
from cracktrace.export.road_gis import add_road
from cracktrace.results.reading import Results

_WGS84 = "EPSG:4326"
_FEATURES_AT_ONCE = 50_000
# The standard's seven decimals are a centimetre, and would flatten a short crack to a point.
_GEOJSON = {"RFC7946": "YES", "COORDINATE_PRECISION": 10}


def write_gis(results: Results, path: Path, kind: Literal["geojson", "gpkg"]) -> tuple[int, int]:
    """Return how many cracks were written, and how many have no place on a map."""
    # pyogrio reads a path as a URL, in which ! and ; have a meaning. Give it a plain one.
    with TemporaryDirectory() as folder:
        plain_path = Path(folder, f"cracks.{kind}")
        counts = _write_layer(results, plain_path, kind)
        add_road(results, plain_path, kind)
        shutil.copyfile(plain_path, path)
    return counts


def _write_layer(results: Results, path: Path, kind: str) -> tuple[int, int]:
    map_crs = facts.crs if (facts := first_map(results)) else None
    has_points = results.database.count(has_position=True) > 0
    if map_crs is None and not has_points:
        raise UsageError(
            "These results have no place on a map: there is no orthomosaic, track or EXIF GPS. "
            "DXF needs none."
        )
    crs = map_crs if kind == "gpkg" and map_crs else _WGS84
    unplaced = 0

    def place() -> Iterator[tuple[bytes, dict[str, Any]]]:
        nonlocal unplaced
        for feature in features(results):
            shape = _shape(feature, crs)
            unplaced += shape is None
            if shape is not None:
                yield shape.wkb, feature.cells

    rows, written, numbers = place(), 0, number_fields(results.run.standard)
    # A GeoJSON file is read whole to append to it, so it is written in one go.
    while (
        batch := list(islice(rows, _FEATURES_AT_ONCE if kind == "gpkg" else None))
    ) or not written:
        columns = {
            "crack": np.array([cells["crack"] for _, cells in batch], np.int32),
            **{n: np.array([cells.get(n) for _, cells in batch], object) for n in TEXT_FIELDS},
            **{n: np.array([cells.get(n) for _, cells in batch], float) for n in numbers},
        }
        try:
            pyogrio.raw.write(
                path,
                np.array([shape for shape, _ in batch], object),
                list(columns.values()),
                list(columns),
                layer="cracks",
                driver="GPKG" if kind == "gpkg" else "GeoJSON",
                geometry_type=("Unknown" if has_points else "MultiLineString")
                if map_crs
                else "Point",
                crs=crs,
                append=written > 0,
                layer_options=_GEOJSON if kind == "geojson" else None,
            )
        except RuntimeError as error:
            raise OSError(f"The file cannot be written: {error}") from error
        written += len(batch)
        if not batch:
            break
    return written, unplaced


def _shape(feature: Feature, crs: str) -> Any:
    if (facts := feature.photo.facts.map) is not None:
        shape = shapely.MultiLineString([_on_map(facts, line_xy) for line_xy in feature.lines_xy()])
        return reproject(shape, facts.crs, crs)
    return feature.position and reproject(shapely.Point(feature.position), _WGS84, crs)


def find_flat_crs(facts: MapFacts) -> pyproj.CRS:
    """Lengths in a drawing must be true, so degrees and Web Mercator give way to UTM."""
    crs = pyproj.CRS(facts.crs)
    a, b, x, d, e, y = facts.transform
    drawn_mm2 = abs(a * e - b * d) * (1000 * crs.axis_info[0].unit_conversion_factor) ** 2
    if not crs.is_geographic and abs(drawn_mm2 / abs(np.linalg.det(facts.to_mm)) - 1) < 0.006:
        return crs
    origin = reproject(shapely.Point(x, y), facts.crs, _WGS84)
    return pyproj.CRS((32601 if origin.y >= 0 else 32701) + int((origin.x + 180) % 360 // 6))


def project_pixels(facts: MapFacts, target: str, points_xy: Floats) -> Floats:
    """Return a mosaic's pixels in a coordinate system."""
    if _is_same(facts.crs, target):
        return _on_map(facts, points_xy)
    points = shapely.MultiPoint(_on_map(facts, points_xy))
    return np.asarray(shapely.get_coordinates(reproject(points, facts.crs, target)))


def _on_map(facts: MapFacts, points_xy: Floats) -> Floats:
    transform = np.reshape(facts.transform, (2, 3))
    return np.asarray((points_xy + 0.5) @ transform[:, :2].T + transform[:, 2])


@cache
def _is_same(one: str, other: str) -> bool:
    return pyproj.CRS(one) == pyproj.CRS(other)


def reproject(shape: Any, source: str, target: str) -> Any:
    if source == target:
        return shape
    return shapely.transform(shape, _transformer(source, target).transform, interleaved=False)


@cache
def _transformer(source: str, target: str) -> pyproj.Transformer:
    pyproj.network.set_network_enabled(False)  # type: ignore[attr-defined]
    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise UsageError(
            f"{pyproj.CRS(source).name} cannot be converted to {pyproj.CRS(target).name}. A mosaic "
            "in a site's own coordinates must be inspected alone, and exported as gpkg or dxf."
        ) from error

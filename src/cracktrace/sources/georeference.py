"""Where a mosaic lies and what its pixels measure, by its own tags or the files beside it."""

import math
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.errors import ImageError, needs_extra
from cracktrace.core.photo_facts import MapFacts
from cracktrace.sources.decoding import is_tiff

# Wider than nearly any crack.
MAX_MM_PER_PX = 50

_MAX_SCALE_DRIFT = 0.01
_MAX_SIDECAR_BYTES = 1_000_000
_FOOT_MM = 304.8
_EPSG_METRE = 9001


def sidecar_files(path: Path) -> list[Path]:
    """Return the files beside a picture that place it on a map, under the names GDAL looks for."""
    kind = path.suffix[1:].lower()
    found = _beside(path, f".{kind[:1]}{kind[-1:]}w", f".{kind}w", ".wld")
    # GIS programs also leave this file with nothing but statistics in it.
    notes = _beside(path, f"{path.suffix}.aux.xml")
    found += [file for file in notes if "<GeoTransform>" in _read_start(file)]
    return found and found + _beside(path, ".prj")


def map_facts(source: Any, path: Path) -> MapFacts | str | None:
    """Return an open raster's place, why its coordinates give no scale, or None if it has none."""
    if source.transform.is_identity:
        if source.gcps[0]:
            return "It has only control points. Warp it to a map in a GIS, or pass `mm_per_px`."
        if sidecar_files(path):
            return "Its world file does not hold six numbers. Mend it, or pass `mm_per_px`."
        return None
    crs = _read_crs(source, path)
    if crs is None or not _has_unit(crs):
        side = abs(source.transform.determinant) ** 0.5
        return (
            f"A pixel is {side:.4g} units wide, but no coordinate system names the unit. If it is "
            f"metres, pass `mm_per_px` {1000 * side:.4g}; if feet, {_FOOT_MM * side:.4g}. Or give "
            "the file its coordinate system, as in a .prj file beside it."
        )
    to_mm = _ground_steps_mm(source, crs, source.width / 2, source.height / 2)
    mm_per_px = float(abs(np.linalg.det(to_mm)) ** 0.5) if np.isfinite(to_mm).all() else 0
    if mm_per_px < 1e-3:
        raise ImageError("The mosaic's coordinates do not fit its coordinate system.")
    if mm_per_px > MAX_MM_PER_PX:
        raise ImageError(
            f"The mosaic is too coarse for cracks: a pixel is {mm_per_px:,.0f} mm wide. Road "
            "cracks need about 5 mm or less, so fly lower."
        )
    at_corner = abs(np.linalg.det(_ground_steps_mm(source, crs, 0, 0))) ** 0.5
    if abs(at_corner / mm_per_px - 1) > _MAX_SCALE_DRIFT:
        raise ImageError("The mosaic's scale varies across it. Reproject it to a local system.")
    return MapFacts(crs.to_wkt(), tuple(source.transform)[:6], to_mm.tolist())


def _beside(path: Path, *endings: str) -> list[Path]:
    stem = os.path.splitext(path)[0]
    names = (stem + spelt for ending in endings for spelt in (ending, ending.upper()))
    return [Path(name) for name in names if os.path.isfile(name)]


def _read_start(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(_MAX_SIDECAR_BYTES)
    return ""


def _read_crs(source: Any, path: Path) -> Any:
    """GDAL reads no .prj file beside a picture, though GIS programs write and read them."""
    with needs_extra("geo", "Reading an orthomosaic"):
        import pyproj
    own = pyproj.CRS(source.crs.to_wkt()) if source.crs else None
    if own is not None and own.is_engineering and _is_metre_assumed(own, path):
        own = None
    files = _beside(path, ".prj")
    if not files or (own is not None and _has_unit(own)):
        return own
    try:
        return pyproj.CRS.from_wkt(_read_start(files[0]).strip())
    except pyproj.exceptions.CRSError:
        return None


def _is_metre_assumed(crs: Any, path: Path) -> bool:
    """Where a GeoTIFF's projection is incomplete, GDAL says metres whatever the file says."""
    import tifffile

    if crs.axis_info[0].unit_conversion_factor != 1 or not is_tiff(path):
        return False
    with tifffile.TiffFile(path) as file:
        keys = file.pages.first.geotiff_tags
    return keys is not None and keys.get("ProjLinearUnitsGeoKey") != _EPSG_METRE


def _has_unit(crs: Any) -> bool:
    """GDAL gives a unit that the file does not name the size of a metre."""
    return bool(crs.axis_info) and (
        crs.axis_info[0].unit_conversion_factor != 1
        or crs.axis_info[0].unit_name.lower().startswith(("metre", "meter"))
        or crs.axis_info[0].unit_name == "m"
    )


def _ground_steps_mm(source: Any, crs: Any, x: float, y: float) -> Floats:
    """Measure on the ellipsoid: a projection's own metres can be far off, as Web Mercator's are."""
    import pyproj

    step_px = 100
    places = np.array(
        [source.xy(*at, offset="ul") for at in ((y, x), (y, x + step_px), (y + step_px, x))]
    )
    if crs.geodetic_crs is None:  # A site's own grid.
        unit_m = crs.axis_info[0].unit_conversion_factor
        return np.asarray((places[1:] - places[0]).T * unit_m * 1000 / step_px)
    to_degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    per_unit = math.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
    east, north = np.array(to_degrees.transform(*places.T)) * per_unit
    ellipsoid: Any = crs.get_geod()
    bearings, _, lengths_m = ellipsoid.inv(east[[0, 0]], north[[0, 0]], east[1:], north[1:])
    headings = np.array([np.sin(np.radians(bearings)), np.cos(np.radians(bearings))])
    return np.asarray(headings * lengths_m * 1000 / step_px)

"""An orthomosaic: its true scale, and windows of it with the part that holds data."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import TiffImagePlugin
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import ImageError, needs_extra
from cracktrace.core.photo_facts import MapFacts
from cracktrace.sources.decoding import MAX_PIXELS
from cracktrace.sources.mask import read_mask

MAX_MOSAIC_PIXELS = 10**12
# Wider than nearly any crack.
MAX_MM_PER_PX = 50

_GEO_TAGS = {33550, 33922, 34264, 34735}
_WIDTH_TAG, _HEIGHT_TAG = 256, 257
# GDAL would otherwise keep 5% of the machine's memory in blocks.
_CACHE_MB = 128
# A black patch is no-data only if a square this wide fits in it. A crack is narrower.
_BROAD_PX = 61
# Resampling and JPEG smear the dark of no-data into the picture.
_FRINGE_PX = 7
_FILL_BLOCK_PX = 8
_MAX_SCALE_DRIFT = 0.01


@dataclass(frozen=True, slots=True)
class Mosaic:
    """
    Attributes:
        bands: Those that hold red, green and blue; one band three times for grey.
        white: The value that is shown as 255.
        map: None for a TIFF that is read by window only because it is so large.
    """

    path: Path
    width_px: int
    height_px: int
    bands: tuple[int, ...]
    white: float
    is_inverted: bool
    map: MapFacts | None


def mosaic_pixels(path: Path) -> int:
    """Return the size of a GeoTIFF, or of a TIFF too large to read whole; 0 for any other file."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return 0
    with suppress(Exception), warnings.catch_warnings(), path.open("rb") as file:
        warnings.simplefilter("ignore")  # A damaged file is named when it is read as a photo.
        header = file.read(16)
        if header.startswith(b"MM\0+"):  # A BigTIFF that only GDAL reads.
            return MAX_PIXELS
        tags = TiffImagePlugin.ImageFileDirectory_v2(header if header[2] == 43 else header[:8])
        file.seek(tags.next)
        tags.load(file)
        pixels = int(tags[_WIDTH_TAG] * tags[_HEIGHT_TAG])
        return pixels if _GEO_TAGS & set(tags) or pixels > MAX_PIXELS else 0
    return 0


def open_mosaic(path: Path) -> Mosaic:
    with opened(path) as source:
        if source.width * source.height > MAX_MOSAIC_PIXELS:
            raise ImageError("The mosaic is over the limit of a million megapixels.")
        kinds = [kind.name for kind in source.colorinterp]
        plain = [band for band, kind in enumerate(kinds, start=1) if kind != "alpha"]
        if "palette" in kinds or not plain:
            raise ImageError("The mosaic holds classes or a palette. Export it as RGB or grey.")
        bands = tuple(plain[:3] if len(plain) > 2 else plain[:1] * 3)
        if {"red", "green", "blue"} <= set(kinds):
            bands = tuple(kinds.index(colour) + 1 for colour in ("red", "green", "blue"))
        facts = _map_facts(source)
        is_inverted = source.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE") == "YES"
        return Mosaic(
            path, source.width, source.height, bands, _white(source, bands), is_inverted, facts
        )


def read_window(mosaic: Mosaic, rows: range, columns: range) -> tuple[Rgb, Mask]:
    """Return the pixels, with no-data painted over so that its edge is no line, and the rest."""
    window = ((rows.start, rows.stop), (columns.start, columns.stop))
    with opened(mosaic.path) as source:
        samples = source.read(list(mosaic.bands), window=window)
        kinds = [kind.name for kind in source.colorinterp]
        # GDAL lets a no-data value overrule the alpha band, and so hides black cracks.
        if "alpha" in kinds:
            is_empty = source.read(kinds.index("alpha") + 1, window=window) == 0
        elif "per_dataset" in [flag.name for flag in source.mask_flag_enums[0]]:
            is_empty = source.read_masks(1, window=window) == 0
        else:
            is_empty = _broad_parts(_has_no_data_value(samples, source.nodata))
    rgb = _as_rgb(samples, mosaic)
    if not is_empty.any():
        return rgb, ~is_empty
    valid = cv2.dilate(is_empty.view(np.uint8), np.ones((_FRINGE_PX,) * 2, np.uint8)) == 0
    if valid.any():
        np.copyto(rgb, _nearby_colours(rgb, valid), where=~valid[..., None])
    return rgb, valid


def read_shrunk(mosaic: Mosaic, rows: range, columns: range, shape: Sequence[int]) -> Rgb:
    """Return a window to look at, from the file's overviews where it has them."""
    window = ((rows.start, rows.stop), (columns.start, columns.stop))
    with opened(mosaic.path) as source:
        from rasterio.enums import Resampling

        bands, size = list(mosaic.bands), (3, *shape)
        return _as_rgb(
            source.read(bands, window=window, out_shape=size, resampling=Resampling.average), mosaic
        )


def _as_rgb(samples: Floats, mosaic: Mosaic) -> Rgb:
    if samples.dtype != np.uint8:
        samples = np.clip(np.nan_to_num(samples) * np.float32(255 / mosaic.white) + 0.5, 0, 255)
    levels = 255 - samples if mosaic.is_inverted else samples
    return np.ascontiguousarray(np.moveaxis(levels, 0, -1), np.uint8)


def mask_windows(path: Path, mosaic: Mosaic) -> Callable[[range, range], Mask]:
    """Return a reader of a user's mask. A GeoTIFF is read by window, and all over 0.5 is crack."""
    if not mosaic_pixels(path):
        whole = read_mask(path, (mosaic.height_px, mosaic.width_px))
        return lambda rows, columns: whole[rows.start : rows.stop, columns.start : columns.stop]
    with opened(path) as source:
        if source.shape != (mosaic.height_px, mosaic.width_px):
            raise ImageError(f"The mask {path.name} is not of its mosaic's size.")

    def window(rows: range, columns: range) -> Mask:
        with opened(path) as source:
            spans = ((rows.start, rows.stop), (columns.start, columns.stop))
            values, no_data = source.read(1, window=spans), source.nodata
        mask: Mask = (values > 0.5) & ~_broad_parts(values == no_data)
        if mask.mean() > 0.5:
            raise ImageError(f"The mask {path.name} looks black on white. Cracks must be light.")
        return mask

    return window


def write_mask(mosaic: Mosaic, tiles: Iterable[tuple[range, range, Grey]], path: Path) -> None:
    """Write a tiled GeoTIFF that lies exactly on the mosaic."""
    import rasterio

    with opened(mosaic.path) as source:
        profile = {key: source.profile[key] for key in ("width", "height", "crs", "transform")}
        layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "bigtiff": "if_safer"}
        # In memory first: GDAL only logs a full disk when it closes a file. Masks pack small.
        with rasterio.MemoryFile() as memory:
            with memory.open(
                driver="GTiff",
                count=1,
                dtype="uint8",
                compress="deflate",
                zlevel=3,
                **profile,
                **layout,
            ) as target:
                for rows, columns, levels in tiles:
                    spans = ((rows.start, rows.stop), (columns.start, columns.stop))
                    target.write(levels, 1, window=spans)
            content = bytes(memory.getbuffer())
    path.write_bytes(content)


@contextmanager
def opened(path: Path, mode: str = "r") -> Iterator[Any]:
    with needs_extra("geo", "Reading an orthomosaic"):
        import rasterio
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_MB * 2**20), warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            # Other drivers would follow a file's links to further files and to the network.
            with rasterio.open(path, mode, driver="GTiff") as source:
                yield source
    except rasterio.errors.RasterioError as error:
        raise ImageError(
            f"The mosaic is truncated or damaged: {error.__cause__ or error}"
        ) from error


def _nearby_colours(rgb: Rgb, valid: Mask) -> Rgb:
    """Spread the valid part's colours outwards. One flat colour would leave a step."""
    size = [max(1, side // _FILL_BLOCK_PX) for side in valid.shape[::-1]]
    sums, shares = (
        cv2.resize(image.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        for image in (rgb * valid[..., None], valid)
    )
    nearest = tuple(ndimage.distance_transform_edt(shares <= 0, None, False, True))
    colours = (sums[nearest] / np.maximum(shares[nearest], 1e-6)[..., None]).astype(np.uint8)
    return np.asarray(cv2.resize(colours, valid.shape[::-1], interpolation=cv2.INTER_LINEAR))


def _has_no_data_value(samples: Floats, no_data: float | None) -> Mask:
    if no_data is None:  # Many exports fill the outside with black, and do not say so.
        return np.asarray((samples == 0).all(axis=0) | (samples != samples).any(axis=0))
    return np.asarray(((samples == no_data) | (samples != samples)).all(axis=0))


def _broad_parts(is_marked: Mask) -> Mask:
    """Keep what is far too broad to be a crack, but not a black crack that runs into it."""
    if not is_marked.any():
        return is_marked
    square: Grey = np.ones((_BROAD_PX,) * 2, np.uint8)
    # Beyond the mosaic's border all is no-data, so a sliver along it is broad too.
    padded = np.pad(is_marked, _BROAD_PX, constant_values=True).view(np.uint8)
    broad = cv2.morphologyEx(padded, cv2.MORPH_OPEN, square)
    # The square does not fit into the notches of a ragged edge.
    broad = np.minimum(cv2.dilate(broad, square[::2, ::2]), padded)
    return np.asarray(broad[(slice(_BROAD_PX, -_BROAD_PX),) * 2] > 0)


def _white(source: Any, bands: tuple[int, ...]) -> float:
    """Find the fewest bits that hold the values, in a spread of windows."""
    if source.dtypes[0] == "uint8":
        return 255
    peaks = []
    for row, column in np.ndindex(6, 6):
        top, left = source.height * row // 6, source.width * column // 6
        window = ((top, min(top + 256, source.height)), (left, min(left + 256, source.width)))
        values = np.ma.masked_invalid(source.read(list(bands), window=window, masked=True))
        peaks.append(float(np.percentile(values.filled(0), 99)))
    # A glint or a white border must not make the rest dark.
    brightest = float(np.percentile([peak for peak in peaks if peak] or [0], 60))
    if brightest < 2 and source.dtypes[0].startswith("float"):
        return 1
    return float(next((2**bits - 1 for bits in (8, 10, 12, 14) if brightest < 2**bits), 65535))


def _map_facts(source: Any) -> MapFacts | None:
    if source.crs is None or source.transform.is_identity:
        return None
    to_mm = _ground_steps_mm(source, source.width / 2, source.height / 2)
    mm_per_px = float(abs(np.linalg.det(to_mm)) ** 0.5)
    if not math.isfinite(mm_per_px) or mm_per_px < 1e-3:
        raise ImageError("The mosaic's coordinates do not fit its coordinate system.")
    if mm_per_px > MAX_MM_PER_PX:
        raise ImageError(
            f"The mosaic is too coarse for cracks: a pixel is {mm_per_px:,.0f} mm wide. Road "
            "cracks need about 5 mm or less, so fly lower."
        )
    at_corner = abs(np.linalg.det(_ground_steps_mm(source, 0, 0))) ** 0.5
    if abs(at_corner / mm_per_px - 1) > _MAX_SCALE_DRIFT:
        raise ImageError("The mosaic's scale varies across it. Reproject it to a local system.")
    return MapFacts(source.crs.to_wkt(), tuple(source.transform)[:6], to_mm.tolist())


def _ground_steps_mm(source: Any, x: float, y: float) -> Floats:
    """Measure on the ellipsoid: a projection's own metres can be far off, as Web Mercator's are."""
    with needs_extra("geo", "Reading an orthomosaic"):
        import pyproj
    crs, step_px = pyproj.CRS(source.crs.to_wkt()), 100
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

"""An orthomosaic: its true scale, and windows of it with the part that holds data."""

import itertools
import logging
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import ImageError, needs_extra
from cracktrace.core.photo_facts import MapFacts
from cracktrace.sources.bit_depth import to_8_bits, white_level
from cracktrace.sources.decoding import MAX_PIXELS, is_tiff, open_image
from cracktrace.sources.georeference import map_facts, sidecar_files
from cracktrace.sources.mask import read_mask
from cracktrace.sources.photo import ImageLike, read_stored_samples

MAX_MOSAIC_PIXELS = 10**12

_GEO_TAGS = (
    "ModelPixelScaleTag",
    "ModelTiepointTag",
    "ModelTransformationTag",
    "GeoKeyDirectoryTag",
)
# GDAL's drivers for the formats that a world file may place, by Pillow's names.
_DRIVERS = {"JPEG": "JPEG", "MPO": "JPEG", "PNG": "PNG", "BMP": "BMP", "WEBP": "WEBP"}
# GDAL would otherwise keep 5% of the machine's memory in blocks.
_CACHE_MB = 128
# A black patch is no-data only if a square this wide fits in it. A crack is narrower.
_BROAD_PX = 61
# Resampling and JPEG smear the dark of no-data into the picture.
_FRINGE_PX = 7
_FILL_BLOCK_PX = 8
_SAMPLED_BLOCKS, _SAMPLE_STEP = 128, 7

# A damaged file is named when it is read. Without a handler, tifffile's log goes to the terminal.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


@dataclass(frozen=True, slots=True)
class Mosaic:
    """
    Attributes:
        bands: Those that hold red, green and blue; one band three times for grey.
        white: The value that is shown as 255.
        map: None where its coordinates give no scale, for the reason in ``map_fault``; and for a
            TIFF that is read by window only because it is so large.
        grid: Its coordinate system as WKT, if it has one, and its transform.
    """

    path: Path
    width_px: int
    height_px: int
    bands: tuple[int, ...]
    white: float
    is_inverted: bool
    map: MapFacts | None
    map_fault: str | None
    grid: tuple[str | None, Sequence[float]]


def mosaic_pixels(path: Path) -> int:
    """Return the size of a picture with map coordinates, or of a TIFF too large to read whole.

    Any other file gives 0. That includes a damaged one, which is named when it is read as a photo.
    """
    if not path.is_file():
        return 0
    has_sidecar = bool(sidecar_files(path))
    with suppress(Exception):
        if is_tiff(path):
            import tifffile

            with tifffile.TiffFile(path) as file:
                page = file.pages.first
                pixels = page.imagewidth * page.imagelength
                is_placed = has_sidecar or any(name in page.tags for name in _GEO_TAGS)
            return pixels if is_placed or pixels > MAX_PIXELS else 0
        if has_sidecar:
            with open_image(path) as image:
                return image.width * image.height if image.format in _DRIVERS else 0
    return 0


def open_mosaic(path: Path) -> Mosaic:
    with open_raster(path) as source:
        if source.width * source.height > MAX_MOSAIC_PIXELS:
            raise ImageError("The mosaic is over the limit of a million megapixels.")
        kinds = [kind.name for kind in source.colorinterp]
        plain = [band for band, kind in enumerate(kinds, start=1) if kind != "alpha"]
        if "palette" in kinds or not plain:
            raise ImageError("The mosaic holds classes or a palette. Export it as RGB or grey.")
        bands = tuple(plain[:3] if len(plain) > 2 else plain[:1] * 3)
        if {"red", "green", "blue"} <= set(kinds):
            bands = tuple(kinds.index(colour) + 1 for colour in ("red", "green", "blue"))
        size_px, place = (source.width, source.height), map_facts(source, path)
        is_inverted = source.tags(ns="IMAGE_STRUCTURE").get("MINISWHITE") == "YES"
        white = white_level(_sample_values(source, bands))
        grid = source.crs.to_wkt() if source.crs else None, tuple(source.transform)[:6]
    if isinstance(place, str):
        return Mosaic(path, *size_px, bands, white, is_inverted, None, place, grid)
    grid = grid if place is None else (grid[0] or place.crs, grid[1])
    return Mosaic(path, *size_px, bands, white, is_inverted, place, None, grid)


def read_window(mosaic: Mosaic, rows: range, columns: range) -> tuple[Rgb, Mask]:
    """Return the pixels, with no-data painted over so that its edge is no line, and the rest."""
    window = ((rows.start, rows.stop), (columns.start, columns.stop))
    with open_raster(mosaic.path) as source:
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
    with open_raster(mosaic.path) as source:
        from rasterio.enums import Resampling

        bands, size = list(mosaic.bands), (3, *shape)
        return _as_rgb(
            source.read(bands, window=window, out_shape=size, resampling=Resampling.average), mosaic
        )


def _as_rgb(samples: Floats, mosaic: Mosaic) -> Rgb:
    samples = to_8_bits(samples, mosaic.white)
    levels = 255 - samples if mosaic.is_inverted else samples
    return np.atleast_3d(cv2.merge(list(levels.astype(np.uint8, copy=False))))


def mask_windows(given: ImageLike, mosaic: Mosaic) -> Callable[[range, range], Mask]:
    """Return a reader of a user's mask. A GeoTIFF is read by window, and all over 0.5 is crack."""
    path = Path(given) if isinstance(given, str | os.PathLike) else None
    if path is None or not is_tiff(path) or not mosaic_pixels(path):
        whole = read_mask(given, (mosaic.height_px, mosaic.width_px))
        return lambda rows, columns: whole[rows.start : rows.stop, columns.start : columns.stop]
    with open_raster(path) as source:
        if source.shape != (mosaic.height_px, mosaic.width_px):
            raise ImageError(f"The mask {path.name} is not of its mosaic's size.")

    def window(rows: range, columns: range) -> Mask:
        with open_raster(path) as source:
            spans = ((rows.start, rows.stop), (columns.start, columns.stop))
            values, no_data = source.read(1, window=spans), source.nodata
        mask: Mask = (values > 0.5) & ~_broad_parts(values == no_data)
        if mask.mean() > 0.5:
            raise ImageError(f"The mask {path.name} looks black on white. Cracks must be light.")
        return mask

    return window


def write_geotiff_mask(
    tiles: Iterable[tuple[range, range, Mask]],
    size_px: tuple[int, int],
    grid: tuple[str | None, Sequence[float]] | None,
    path: Path,
) -> None:
    """Write a tiled mask that lies exactly on its mosaic. What no tile covers is empty."""
    with _gdal() as rasterio, rasterio.MemoryFile() as memory:
        place = {"crs": grid[0], "transform": rasterio.Affine(*grid[1])} if grid else {}
        layout = {"tiled": True, "blockxsize": 512, "blockysize": 512, "bigtiff": "if_safer"}
        # In memory first: GDAL only logs a full disk when it closes a file. Masks pack small.
        with memory.open(
            "GTiff", *size_px, 1, dtype="uint8", compress="deflate", zlevel=3, **place, **layout
        ) as target:
            for rows, columns, mask in tiles:
                spans = ((rows.start, rows.stop), (columns.start, columns.stop))
                target.write(mask * np.uint8(255), 1, window=spans)
        content = bytes(memory.getbuffer())
    path.write_bytes(content)


@contextmanager
def open_raster(path: Path) -> Iterator[Any]:
    with _gdal() as rasterio:
        if is_tiff(path):
            # Other drivers would follow a file's links to further files and to the network.
            source = rasterio.open(path, driver="GTiff")
        else:
            times_ns = (file.stat().st_ctime_ns for file in (path, *sidecar_files(path)))
            source = _copy_as_geotiff(path, tuple(times_ns)).open()
        with source:
            yield source


@contextmanager
def _gdal() -> Iterator[Any]:
    with needs_extra("geo", "Reading an orthomosaic"):
        import rasterio
    try:
        with rasterio.Env(GDAL_CACHEMAX=_CACHE_MB * 2**20), warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            yield rasterio
    except rasterio.errors.RasterioError as error:
        raise ImageError(
            f"The mosaic is truncated or damaged: {error.__cause__ or error}"
        ) from error


@lru_cache(maxsize=1)
def _copy_as_geotiff(path: Path, times_ns: tuple[int, ...]) -> Any:
    """Decode a JPEG or PNG once, into memory. Each window would decode it from the top again."""
    import rasterio

    with open_image(path) as image:
        driver = _DRIVERS[str(image.format)]
    samples = read_stored_samples(path)
    with rasterio.open(path, driver=driver) as source:
        place = {key: source.profile[key] for key in ("width", "height", "crs", "transform")}
    count, memory = samples.shape[2], rasterio.MemoryFile()
    kinds = {"photometric": "rgb", "alpha": "yes"} if count == 4 else {}
    with memory.open(
        driver="GTiff", count=count, dtype=samples.dtype, tiled=True, **place, **kinds
    ) as copy:
        for band in range(count):
            copy.write(samples[..., band], band + 1)
    return memory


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


def _sample_values(source: Any, bands: tuple[int, ...]) -> Floats:
    """Gather values from blocks all over the data, which may be a thin strip of the whole."""
    if source.dtypes[0] == "uint8":
        return np.zeros(0, np.uint8)
    block_shape = source.block_shapes[0]
    rows, columns = (-(-side // own) for side, own in zip(source.shape, block_shape, strict=True))
    count = rows * columns
    # Steps of the golden ratio spread evenly, and reach every block in the end.
    step = next(n for n in itertools.count(int(0.618 * count)) if math.gcd(n, count) == 1)
    found = [np.zeros(0, source.dtypes[0])]
    for turn in range(count):
        window = source.block_window(1, *divmod(turn * step % count, columns))
        values = source.read(sorted(set(bands)), window=window, masked=True).compressed()
        if (values := values[values > 0]).size:
            found.append(values[::_SAMPLE_STEP].copy())
        if len(found) > _SAMPLED_BLOCKS:
            break
    return np.concatenate(found)

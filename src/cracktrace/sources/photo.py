"""Any photo as upright 8-bit RGB."""

import os
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import PHOTOMETRIC_INTERPRETATION

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.sources.bit_depth import to_8_bits, white_level
from cracktrace.sources.decoding import (
    check_size,
    decoding_errors,
    load_upright,
    open_image,
    orientation_of,
)
from cracktrace.sources.exif import exif_facts
from cracktrace.sources.jpeg import JPEG_FORMATS, decode_jpeg
from cracktrace.sources.orientation import as_stored, turned_upright

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | Rgb


def read_photo(source: ImageLike) -> Rgb:
    """Return a path's, a Pillow image's or an array's pixels as (H, W, 3) uint8."""
    return _read(source)[0]


def read_photo_and_facts(source: ImageLike) -> tuple[Rgb, PhotoFacts]:
    rgb, image, orientation = _read(source)
    with decoding_errors():
        header = Image.Image() if image is None else image
        return rgb, exif_facts(header, rgb, orientation)


def read_stored_samples(path: Path) -> Floats:
    """Return a file's (H, W, bands) samples with their depth and alpha, and not turned."""
    samples, _, orientation = _read_file(path)
    return as_stored(np.atleast_3d(samples), orientation)


def _read(source: ImageLike) -> tuple[Rgb, Image.Image | None, int]:
    """Return the pixels, the image that holds their metadata, and the orientation applied."""
    if isinstance(source, np.ndarray):
        return _from_array(source), None, 1
    if isinstance(source, Image.Image):
        orientation = orientation_of(source)
        return _from_array(_samples(upright(source))), source, orientation
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"Expected a path, a Pillow image or a NumPy array, not {type(source).__name__}."
        )
    samples, image, orientation = _read_file(Path(source))
    return _from_array(samples), image, orientation


def _read_file(path: Path) -> tuple[Floats, Image.Image, int]:
    with open_image(path) as image:
        is_deep = any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
        # The HEIF reader turns the pixels itself, and keeps the orientation apart.
        orientation = image.info.get("original_orientation") or orientation_of(image)
        if image.format in JPEG_FORMATS:
            return turned_upright(decode_jpeg(path, image), orientation), image, orientation
        load_upright(image)
        samples = _samples(image)
        if is_deep and image.format in ("PNG", "TIFF") and samples.ndim == 3:
            samples = _with_low_bits(path, samples)
        tags = getattr(image, "tag_v2", {})
        # Pillow turns white-is-zero round in 8 bits, but not in 16.
        if image.mode.startswith("I;16") and tags.get(PHOTOMETRIC_INTERPRETATION) == 0:
            samples = (white_level(samples) - samples).astype(samples.dtype)
        return samples, image, orientation


def upright(image: Image.Image) -> Image.Image:
    """Return a caller's Pillow image as its EXIF orientation asks, leaving theirs unchanged."""
    check_size(*image.size)
    with decoding_errors():
        return ImageOps.exif_transpose(image)


def _samples(image: Image.Image) -> Floats:
    # Pillow's conversion to RGB would clip deep grey images to white.
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    with decoding_errors():
        return np.asarray(image if image.mode == mode else image.convert(mode))


def _with_low_bits(path: Path, high_bytes: Floats) -> Floats:
    """Read a 16-bit colour file again: Pillow keeps the high byte, which ruins 12-bit data."""
    if white_level(np.maximum(high_bytes[::4, ::4, :3] * np.uint16(257), 1)) == 2**16 - 1:
        return high_bytes
    # OpenCV 5.0 misreads a 16-bit TIFF that is asked for as RGB.
    flags = cv2.IMREAD_COLOR_BGR | cv2.IMREAD_ANYDEPTH
    deep: Floats | None = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if deep is None or deep.dtype != np.uint16:
        return high_bytes
    deep = deep[..., ::-1]
    if not np.array_equal(deep >> 8, high_bytes[..., :3]):
        raise ImageError("This 16-bit layout cannot be read. Save the photo as 8-bit or as PNG.")
    return np.dstack([deep, high_bytes[..., 3:] * np.uint16(257)])


def _from_array(samples: Floats) -> Rgb:
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] not in (1, 3, 4) or samples.dtype.kind not in "buif":
        raise UsageError(
            "An image array holds numbers in the shape (height, width) or (height, width, 3 or 4)"
            f", not {samples.dtype} in the shape {samples.shape}."
        )
    check_size(samples.shape[1], samples.shape[0])
    rgb = _as_bytes(samples[..., :3])
    if samples.shape[2] == 1:
        return np.repeat(rgb, 3, axis=2)
    if samples.shape[2] == 4:
        return _without_transparency(rgb, _as_bytes(samples[..., 3]))
    return np.ascontiguousarray(rgb)


def _as_bytes(samples: Floats) -> Floats:
    if samples.dtype == np.uint8:
        return samples
    darkest, brightest = samples.min(), samples.max()
    if not 0 <= darkest <= brightest < 2**16:
        raise ImageError(
            f"Pixel values run from {darkest} to {brightest}; a photo's lie within 0 to 65535."
        )
    return to_8_bits(samples, white_level(samples))


def _without_transparency(rgb: Rgb, alpha: Grey) -> Rgb:
    """Fill see-through parts with the photo's mean colour, so that they hold no dark lines."""
    if alpha.min() == 255:
        return np.ascontiguousarray(rgb)
    if alpha.max() == 0:
        raise ImageError("The image is fully transparent.")
    fill = tuple(round(level) for level in cv2.mean(np.ascontiguousarray(rgb), alpha.copy())[:3])
    flat = Image.new("RGB", (rgb.shape[1], rgb.shape[0]), fill)
    flat.paste(Image.fromarray(rgb), mask=Image.fromarray(alpha))
    return np.asarray(flat)

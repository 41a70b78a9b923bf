"""Any photo as upright 8-bit RGB."""

import os
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageOps

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.sources.decoding import check_size, decode, decoding_errors, sound_jpeg
from cracktrace.sources.exif import exif_facts

ImageLike: TypeAlias = str | os.PathLike[str] | Image.Image | Rgb

# Cameras store 10, 12 or 14 bits in 16-bit files without saying so.
_SENSOR_BITS = (8, 10, 12, 14, 16)


def read_photo(source: ImageLike) -> Rgb:
    """Return a path's, a Pillow image's or an array's pixels as (H, W, 3) uint8."""
    return _read(source)[0]


def read_photo_and_facts(source: ImageLike) -> tuple[Rgb, PhotoFacts]:
    rgb, image = _read(source)
    with decoding_errors():
        exif = Image.Exif() if image is None else image.getexif()
        return rgb, exif_facts(exif, (rgb.shape[1], rgb.shape[0]))


def _read(source: ImageLike) -> tuple[Rgb, Image.Image | None]:
    if isinstance(source, np.ndarray):
        return _from_array(source), None
    if isinstance(source, Image.Image):
        return _from_array(_samples(upright(source))), source
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"Expected a path, a Pillow image or a NumPy array, not {type(source).__name__}."
        )
    path = Path(source)
    if (jpeg := sound_jpeg(path)) is not None:
        return jpeg
    image = decode(path)
    samples = _samples(image)
    if image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA"):
        samples = _with_low_bits(path, samples)
    return _from_array(samples), image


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
    """Read a dark colour file again: Pillow keeps the high byte, which ruins 12-bit data."""
    if high_bytes[..., :3].max() >= 2 ** (_SENSOR_BITS[-2] - 8):
        return high_bytes
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
    deep: Floats | None = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if deep is None or deep.dtype != np.uint16:
        return high_bytes
    if not np.array_equal(deep >> 8, high_bytes[..., :3]):
        raise ImageError("This 16-bit layout cannot be read. Save the photo as 8-bit or as PNG.")
    return np.dstack([_to_8_bits(deep), high_bytes[..., 3:]])


def _from_array(samples: Floats) -> Rgb:
    if samples.ndim == 2:
        samples = samples[..., None]
    if samples.ndim != 3 or samples.shape[2] not in (1, 3, 4) or samples.dtype.kind not in "buif":
        raise UsageError(
            "An image array holds numbers in the shape (height, width) or (height, width, 3 or 4)"
            f", not {samples.dtype} in the shape {samples.shape}."
        )
    check_size(samples.shape[1], samples.shape[0])
    rgb = _to_8_bits(samples[..., :3])
    if samples.shape[2] == 1:
        return np.repeat(rgb, 3, axis=2)
    if samples.shape[2] == 4:
        return _without_transparency(rgb, _to_8_bits(samples[..., 3]))
    return np.ascontiguousarray(rgb)


def _to_8_bits(samples: Floats) -> Floats:
    if samples.dtype == np.uint8:
        return samples
    darkest, brightest = samples.min(), samples.max()
    if not 0 <= darkest <= brightest < 2**16:
        raise ImageError(
            f"Pixel values run from {darkest} to {brightest}; a photo's lie within 0 to 65535."
        )
    # Resampling leaves 0-1 images a little over 1.
    if samples.dtype.kind in "bf" and brightest < 2:
        return np.asarray(np.rint(np.minimum(samples, 1.0) * 255), np.uint8)
    bits = next(bits for bits in _SENSOR_BITS if brightest < 2**bits)
    return (samples.astype(np.uint16) >> (bits - 8)).astype(np.uint8)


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

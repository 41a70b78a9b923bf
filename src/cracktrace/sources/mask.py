"""A crack mask, however it was saved."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from cracktrace.core.arrays import Grey, Mask
from cracktrace.core.errors import CracktraceError, ImageError
from cracktrace.sources.decoding import decode
from cracktrace.sources.photo import ImageLike, read_photo, upright

# JPEG leaves faint ripples on a black ground.
_RIPPLE_LEVELS = 48


def read_mask(source: ImageLike, shape: tuple[int, ...], *, may_be_full: bool = False) -> Mask:
    """Return the mask of a photo whose upright shape is ``shape``.

    Args:
        source: Light cracks on black: 0/255, 0/1, 1-bit, palette, colour or JPEG.
        shape: The photo's height and width.
        may_be_full: Accept a mask that is mostly crack, as a poor model's prediction may be.

    Raises:
        ImageError: The mask is unreadable, does not fit the photo, or could mean two things.
    """
    name = "The mask"
    try:
        if isinstance(source, np.ndarray):
            levels = _brightest_channel(source)
        elif isinstance(source, Image.Image):
            levels = _levels(upright(source))
        else:
            name += f" {Path(source).name}"
            levels = _levels(decode(Path(source)))
    except CracktraceError as error:
        raise ImageError(f"{name} cannot be read. {error}") from error

    if levels.shape != shape[:2]:
        turned = levels.shape == (shape[1], shape[0])
        raise ImageError(
            f"{name} is {levels.shape[1]} x {levels.shape[0]} pixels but its photo, upright, is "
            f"{shape[1]} x {shape[0]}. "
            + (
                "It may have been drawn before the photo's EXIF rotation: turn it to match."
                if turned
                else "Save it at the photo's size."
            )
        )
    mask = _binarise(levels, name)
    if not may_be_full and mask.mean() > 0.5:
        raise ImageError(
            f"{name} marks {mask.mean():.0%} of the photo as crack, so it looks black on white. "
            "Invert it: cracks must be light on black."
        )
    return mask


def _levels(image: Image.Image) -> Grey:
    if image.mode in ("1", "L") or image.mode.startswith(("I", "F")):
        return _brightest_channel(np.asarray(image))
    if not image.has_transparency_data:
        return _brightest_channel(np.asarray(image.convert("RGB")))
    rgba = np.asarray(image.convert("RGBA"))
    levels, alpha = _brightest_channel(rgba[..., :3]), rgba[..., 3]
    # On a transparent layer, whatever was drawn is the crack, even in black.
    return alpha if (alpha == 0).mean() > 0.5 else np.where(alpha > 0, levels, 0)


def _brightest_channel(samples: Grey) -> Grey:
    if samples.ndim == 2 and samples.dtype == np.uint8:
        return samples
    rgb = read_photo(samples)
    return np.asarray(np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2]))


def _binarise(levels: Grey, name: str) -> Mask:
    counts = cv2.calcHist([np.ascontiguousarray(levels)], [0], None, [256], [0, 256]).ravel()
    values = np.flatnonzero(counts)
    if len(values) <= 2 and values[0] < _RIPPLE_LEVELS:
        return np.asarray(levels > (values[0] if len(values) == 2 else 0))
    classes = _class_values(levels, values)
    if len(classes) > 1:
        raise ImageError(
            f"{name} holds several classes (values {', '.join(map(str, classes))}). "
            "Save it with cracks as 255 and everything else as 0."
        )
    # Soft edges and probability maps: the nearer of black and white wins.
    return np.asarray(levels > (classes[0] // 2 if classes else 127))


def _class_values(levels: Grey, values: Grey) -> list[int]:
    """Return the values that stand for classes, not for a soft edge or a probability."""
    if len(values) <= 8:
        return [int(value) for value in values if value > 0]
    # JPEG or resizing has smeared the values, so look for the level of flat, drawn areas.
    square = np.ones((3, 3), np.uint8)
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, square) <= 8
    drawn = levels[flat & (levels > _RIPPLE_LEVELS)]
    if len(drawn) < 20 or np.percentile(drawn, 95) - np.percentile(drawn, 5) > 16:
        return []
    return [int(np.median(drawn))]

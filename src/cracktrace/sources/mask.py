"""A crack mask, however it was saved."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.core.arrays import Grey, Mask
from cracktrace.core.errors import CracktraceError, ImageError
from cracktrace.sources.decoding import decode
from cracktrace.sources.photo import ImageLike, read_photo, upright

# JPEG leaves faint ripples on a black ground.
_RIPPLE_LEVELS = 48
# More values than this are the shades of a soft edge, not classes.
_MOST_CLASSES = 8


def read_mask(source: ImageLike, shape: tuple[int, ...], *, may_be_full: bool = False) -> Mask:
    """Return the mask of a photo whose upright shape is ``shape``.

    Args:
        source: Light cracks on black: 0/255, 0/1, 1-bit, palette, colour or JPEG.
        shape: The photo's height and width.
        may_be_full: Accept a mask that is mostly crack, as a poor model's prediction may be.

    Raises:
        ImageError: The mask is unreadable, does not fit the photo, or could mean two things.
    """
    name = f"The mask {Path(source).name}" if isinstance(source, str | PathLike) else "The mask"
    try:
        mask = _binarised(_levels(source))
    except CracktraceError as error:
        raise ImageError(f"{name} cannot be used. {error}") from error

    if mask.shape != shape[:2]:
        advice = "Save it at the photo's size."
        if mask.shape == (shape[1], shape[0]):
            advice = "It may have been drawn before the photo's EXIF rotation: turn it to match."
        raise ImageError(
            f"{name} is {mask.shape[1]} x {mask.shape[0]} pixels but its photo, upright, is "
            f"{shape[1]} x {shape[0]}. {advice}"
        )
    if not may_be_full and mask.mean() > 0.5:
        raise ImageError(
            f"{name} marks {mask.mean():.0%} of the photo as crack, so it looks black on white. "
            "Invert it: cracks must be light on black."
        )
    return mask


def _levels(source: ImageLike) -> Grey:
    """Return how strongly each pixel is marked."""
    if isinstance(source, np.ndarray):
        if source.dtype.kind == "f" and source.size and source.max() <= 1:
            source = source > 0.5
        return _brightest_channel(source)
    image = upright(source) if isinstance(source, Image.Image) else decode(Path(source))
    if image.mode.startswith(("I", "F")):
        return _levels(np.asarray(image))
    if image.mode in ("1", "L") and not image.has_transparency_data:
        levels = np.asarray(image.convert("L"))
    else:
        rgba = np.asarray(image.convert("RGBA"))
        levels, alpha = _brightest_channel(rgba[..., :3]), rgba[..., 3]
        # On a transparent layer, whatever was drawn is the crack, even in black.
        levels = alpha if (alpha == 0).mean() > 0.5 else np.where(alpha > 0, levels, 0)
    if image.format == "JPEG" and levels.max() > _RIPPLE_LEVELS:
        # Its strokes may be of any colour, and are surrounded by ripples.
        return np.asarray(levels > np.percentile(levels[levels > _RIPPLE_LEVELS], 90) / 2)
    return levels


def _brightest_channel(samples: Grey) -> Grey:
    if samples.ndim == 2 and samples.dtype == np.uint8:
        return samples
    rgb = read_photo(samples)
    colours = [colour for _, colour in Image.fromarray(rgb).getcolors(_MOST_CLASSES) or []]
    if len(colours) > 2:
        raise _several_classes(colours)
    return np.asarray(np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2]))


def _binarised(levels: Grey) -> Mask:
    counts = Image.fromarray(levels.astype(np.uint8)).histogram()
    values = np.flatnonzero(counts).tolist()
    if len(values) <= 2:  # The brighter of two values is the crack; one value must be black.
        return np.asarray(levels > (values[0] if len(values) == 2 else 0))
    if len(values) <= _MOST_CLASSES:
        raise _several_classes(values)
    # Soft edges and probability maps: the nearer of black and white wins.
    return np.asarray(levels > 127)


def _several_classes(values: Sequence[object]) -> ImageError:
    return ImageError(
        f"It holds several classes (values {', '.join(map(str, values))}). "
        "Save it with cracks as 255 and everything else as 0."
    )

"""A crack mask, however it was saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.core.arrays import Floats, Grey, Mask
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
    with _naming(source):
        mask = _binarised(_levels(source), may_be_full=may_be_full)
        _check_shape(mask, [shape[:2]])
        if not may_be_full and mask.mean() > 0.5:
            raise ImageError(
                f"It marks {mask.mean():.0%} of the photo as crack, so it looks black on white, or "
                "drawn over the photo. Cracks must be light on black."
            )
    return mask


def read_strokes(path: Path, shape: tuple[int, ...]) -> Mask:
    """Return the red strokes drawn over a photo. A plain mask is read as such."""
    with _naming(path):
        rgb = read_photo(path)
        strokes = (rgb[..., 0] > 150) & (rgb[..., 1] < 80) & (rgb[..., 2] < 80)
        _check_shape(strokes, [shape[:2]])
    is_plain = np.mean((rgb < _RIPPLE_LEVELS // 3) | (rgb > 255 - _RIPPLE_LEVELS // 3)) > 0.9
    return read_mask(path, shape) if is_plain and not strokes.any() else strokes


def read_probability(path: Path, shapes: Sequence[tuple[int, ...]]) -> Floats:
    """Return a prediction of one of the given shapes as probabilities. A mask gives 0 and 1."""
    with _naming(path):
        levels = _levels(path)
        _check_shape(levels, shapes)
    if levels.max() > 1 and len(np.unique(levels)) > 2:
        return np.asarray(levels / 255, np.float32)
    return _binarised(levels).astype(np.float32)


@contextmanager
def _naming(source: ImageLike) -> Iterator[None]:
    try:
        yield
    except CracktraceError as error:
        name = f" {Path(source).name}" if isinstance(source, str | PathLike) else ""
        raise ImageError(f"The mask{name} cannot be used. {error}") from error


def _check_shape(mask: Grey, shapes: Sequence[tuple[int, ...]]) -> None:
    if mask.shape not in shapes:
        advice = "Save it at the photo's size."
        if mask.shape[::-1] == shapes[0]:
            advice = "It may have been drawn before the photo's EXIF rotation: turn it to match."
        raise ImageError(
            f"It is {mask.shape[1]} x {mask.shape[0]} pixels but its photo, upright, is "
            f"{shapes[0][1]} x {shapes[0][0]}. {advice}"
        )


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


def _binarised(levels: Grey, *, may_be_full: bool = True) -> Mask:
    counts = Image.fromarray(levels.astype(np.uint8)).histogram()
    values = np.flatnonzero(counts).tolist()
    if len(values) <= 2:  # The brighter of two values is the crack; one value must be black.
        return np.asarray(levels > (values[0] if len(values) == 2 else 0))
    if len(values) <= _MOST_CLASSES:
        raise _several_classes(values)
    if np.median(levels) > _RIPPLE_LEVELS and not may_be_full:
        raise ImageError(
            "Its background is not black: it is black on white, or drawn over the photo."
        )
    # Soft edges and probability maps: the nearer of black and white wins.
    return np.asarray(levels > 127)


def _several_classes(values: Sequence[object]) -> ImageError:
    return ImageError(
        f"It holds several classes (values {', '.join(map(str, values))}). "
        "Save it with cracks as 255 and everything else as 0."
    )

"""A photo's mask or prediction, however it was saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import CracktraceError, ImageError, UsageError
from cracktrace.sources.decoding import decode, orientation_of
from cracktrace.sources.mask_levels import (
    array_levels,
    as_label,
    as_probability,
    image_levels,
)
from cracktrace.sources.orientation import fits_better, turned_upright
from cracktrace.sources.photo import ImageLike, upright

_TURN_IT = "It may have been drawn before the photo's EXIF rotation: turn it to match."


def read_mask(source: ImageLike, shape: tuple[int, ...]) -> Mask:
    """Return the mask of a photo whose upright shape is ``shape``.

    Raises:
        ImageError: The mask is unreadable, does not fit the photo, or could mean two things.
    """
    if not isinstance(source, np.ndarray | Image.Image | str | PathLike):
        raise UsageError(
            f"A mask is a path, a Pillow image or an array, not {type(source).__name__}."
        )
    with _naming(source):
        if isinstance(source, np.ndarray):
            is_map = source.dtype.kind == "f" and source.size > 0 and source.max() <= 1
            mask = as_label(array_levels(source > 0.5 if is_map else source), is_jpeg=False)
        else:
            is_open = isinstance(source, Image.Image)
            given = source if isinstance(source, Image.Image) else decode(Path(source))
            levels = image_levels(upright(given) if is_open else given)
            mask = as_label(levels, is_jpeg=given.format == "JPEG")
        _check_shape(mask, [shape[:2]])
        if mask.mean() > 0.5:
            raise ImageError(
                f"It marks {mask.mean():.0%} of the photo as crack, so it looks black on white. "
                "Cracks must be light on black."
            )
    return mask


def read_probability(
    path: Path, shapes: Sequence[tuple[int, ...]], *, map_bits: int | None = None
) -> Floats:
    """Return a prediction of one of the given shapes as probabilities. A mask gives 0 and 1.

    Args:
        map_bits: 8 or 16, where it is known to be a map. A faint one could pass for a mask.
    """
    with _naming(path):
        image = decode(path)
        is_deep = map_bits == 16 and image.mode.startswith("I")
        levels = np.rint(np.asarray(image) / 257) if is_deep else image_levels(image)
        _check_shape(levels, shapes)
    return np.asarray(levels / 255, np.float32) if map_bits else as_probability(levels)


def check_alignment(mask: Mask, rgb: Rgb, photo: ImageLike) -> None:
    """Refuse a mask drawn before an EXIF turn that keeps the photo's shape, such as a half turn."""
    orientation = 1 if isinstance(photo, np.ndarray) else orientation_of(photo)
    turned = turned_upright(mask, orientation)
    if orientation != 1 and turned.shape == mask.shape and fits_better(turned, mask, rgb):
        raise ImageError(
            f"The mask misses the photo's dark lines, but would fit if turned. {_TURN_IT}"
        )


@contextmanager
def _naming(source: ImageLike) -> Iterator[None]:
    try:
        yield
    except CracktraceError as error:
        name = f" {Path(source).name}" if isinstance(source, str | PathLike) else ""
        raise ImageError(f"The mask{name} cannot be used. {error}") from error


def _check_shape(mask: Grey, shapes: Sequence[tuple[int, ...]]) -> None:
    if mask.shape not in shapes:
        advice = _TURN_IT if mask.shape[::-1] == shapes[0] else "Save it at the photo's size."
        raise ImageError(
            f"It is {mask.shape[1]} x {mask.shape[0]} pixels but its photo, upright, is "
            f"{shapes[0][1]} x {shapes[0][0]}. {advice}"
        )

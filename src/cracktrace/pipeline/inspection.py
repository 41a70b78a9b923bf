"""Segment, trace and measure one photo."""

import cv2

from cracktrace.core.arrays import Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.results import Inspection, checked_scale
from cracktrace.geometry.cracks import measure_cracks
from cracktrace.segment.model import ModelLike, load_model
from cracktrace.sources.mask import check_alignment, read_mask
from cracktrace.sources.photo import ImageLike, read_photo


def inspect(
    image: ImageLike,
    *,
    mm_per_px: float | None = None,
    model: ModelLike | None = None,
    mask: ImageLike | None = None,
) -> Inspection:
    """Find and measure the cracks in one photo.

    Args:
        image: A path, a Pillow image or an RGB array. EXIF rotation is applied.
        mm_per_px: The size of a pixel on the surface. Without it, millimetre values are None.
        model: A ``Model`` or its file, in place of the bundled one.
        mask: A mask made elsewhere, to measure in place of a model's.

    Raises:
        ImageError: The photo or the mask cannot be read, or they do not fit each other.
        UsageError: An argument makes no sense.
    """
    return read_and_inspect(image, mm_per_px=mm_per_px, model=model, mask=mask)[1]


def read_and_inspect(
    image: ImageLike, *, mm_per_px: float | None, model: ModelLike | None, mask: ImageLike | None
) -> tuple[Rgb, Inspection]:
    """Do as ``inspect`` does, and return the upright photo too."""
    mm_per_px = checked_scale(mm_per_px)
    if model is not None and mask is not None:
        raise UsageError("Give a model or a mask, not both.")
    rgb = read_photo(image)
    if mask is None:
        crack_mask = load_model(model).segmenter.mask(rgb)
    else:
        crack_mask = read_mask(mask, rgb.shape)
        check_alignment(crack_mask, rgb, image)
    cracks = measure_cracks(crack_mask, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), mm_per_px=mm_per_px)
    return rgb, Inspection(crack_mask, cracks, mm_per_px)

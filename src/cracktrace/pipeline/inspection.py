"""One photo in memory to one inspection."""

import os
from collections.abc import Sequence

from cracktrace.assessment.assessor import Assessor
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.region import Region
from cracktrace.core.results import Inspection
from cracktrace.grading.grades import DEFAULT_AXIS_DEG, checked_axis_deg
from cracktrace.grading.standard import load_standard
from cracktrace.pipeline.examining import examine
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import ModelLike, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.mask import check_alignment, read_mask
from cracktrace.sources.photo import ImageLike, read_photo_and_facts


def inspect(
    image: ImageLike,
    *,
    mm_per_px: float | None = None,
    marker_mm: float | None = None,
    distance_m: float | None = None,
    scale_error_percent: float | None = None,
    standard: str | os.PathLike[str] | None = None,
    axis_deg: float = DEFAULT_AXIS_DEG,
    roi: str | Sequence[float] | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    model: ModelLike | None = None,
    mask: ImageLike | None = None,
) -> Inspection:
    """Find, measure and grade the cracks in one photo.

    The other arguments are those of ``cracktrace inspect``. Without a scale, or where it cannot
    be found, millimetre values and grades are None.

    Args:
        image: A path, a Pillow image or an RGB array. EXIF rotation is applied.
        model: A ``Model`` or its file, in place of the bundled one.
        mask: A mask made elsewhere, to measure in place of a model's.

    Raises:
        ImageError: The photo or the mask cannot be read, or they do not fit each other.
        UsageError: An argument makes no sense.
    """
    assessor = Assessor(
        Scaling.checked(mm_per_px, marker_mm, distance_m, scale_error_percent),
        None if standard is None else load_standard(standard),
        checked_axis_deg(axis_deg),
    )
    if model is not None and mask is not None:
        raise UsageError("Give a model or a mask, not both.")
    sensitivity = checked_sensitivity(sensitivity)
    region = None if roi is None else Region.typed(roi)
    rgb, facts = read_photo_and_facts(image)
    finder = (
        load_model(model).segmenter.at_sensitivity(sensitivity)
        if mask is None
        else mask_for(image, rgb, mask)
    )
    found = examine(rgb, facts, finder, region=region, with_marker=marker_mm is not None)
    result = assessor.assess(found.cracks, found.facts, (rgb.shape[1], rgb.shape[0]))
    notes = result.notes
    return Inspection(found.mask, result.cracks, result.mm_per_px, (*notes,), (*notes.values(),))


def mask_for(photo: ImageLike, rgb: Rgb, mask: ImageLike) -> Mask:
    cracks = read_mask(mask, rgb.shape)
    check_alignment(cracks, rgb, photo)
    return cracks

"""One photo or mosaic in memory to one inspection."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from cracktrace.assessment.assessor import Assessor
from cracktrace.calibration.camera_file import CameraLike
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.errors import UsageError
from cracktrace.core.region import Region
from cracktrace.core.results import Inspection
from cracktrace.grading.grades import DEFAULT_AXIS_DEG, checked_axis_deg
from cracktrace.grading.standard import load_standard
from cracktrace.pipeline.examining import examine
from cracktrace.pipeline.mosaics import examine_mosaic
from cracktrace.pipeline.unused_options import unused_on_mosaic, unused_options
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import ModelLike, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.mask import check_alignment, read_mask
from cracktrace.sources.mosaic import mosaic_pixels, open_mosaic
from cracktrace.sources.photo import ImageLike, read_photo_and_facts


def inspect(
    image: ImageLike,
    *,
    mm_per_px: float | None = None,
    marker_mm: float | None = None,
    distance_m: float | None = None,
    camera: CameraLike | None = None,
    scale_error_percent: float | None = None,
    standard: str | os.PathLike[str] | None = None,
    axis_deg: float = DEFAULT_AXIS_DEG,
    roi: str | Sequence[float] | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    model: ModelLike | None = None,
    mask: ImageLike | None = None,
) -> Inspection:
    """Find, measure and grade the cracks in one photo or mosaic.

    The other arguments are those of ``cracktrace inspect``. Without a scale, or where it cannot
    be found, millimetre values and grades are None. An option that does not apply draws a warning.

    Args:
        image: A path, a Pillow image or an RGB array. EXIF rotation is applied.
        camera: A calibration's TOML file, or a mapping with its keys.
        model: A ``Model`` or its file, in place of the bundled one.
        mask: A mask made elsewhere, to measure in place of a model's.

    Raises:
        ImageError: The photo or the mask cannot be read, or they do not fit each other.
        UsageError: An argument makes no sense.
    """
    assessor = Assessor(
        Scaling.checked(mm_per_px, marker_mm, distance_m, scale_error_percent, camera=camera),
        None if standard is None else load_standard(standard),
        checked_axis_deg(axis_deg),
    )
    if model is not None and mask is not None:
        raise UsageError("Give a model or a mask, not both.")
    sensitivity = checked_sensitivity(sensitivity)
    region = None if roi is None else Region.typed(roi)
    segmenter = load_model(model).segmenter.at_sensitivity(sensitivity) if mask is None else None
    scaling, unused = assessor.scaling, []
    if isinstance(image, str | os.PathLike) and mosaic_pixels(Path(image)):
        outcome, found_mask = examine_mosaic(open_mosaic(Path(image)), segmenter, mask)
        cracks, facts = outcome.cracks, outcome.facts
        unused = list(unused_on_mosaic(scaling, has_region=bool(region), has_map=bool(facts.map)))
    else:
        rgb, facts = read_photo_and_facts(image)
        finder = segmenter if mask is None else mask_for(image, rgb, mask)
        assert finder is not None
        found = examine(rgb, facts, finder, region=region, with_marker=marker_mm is not None)
        cracks, facts, found_mask = found.cracks, found.facts, found.mask
    unused += unused_options(scaling, sensitivity, has_masks=not segmenter, has_map=bool(facts.map))
    for sentence in unused:
        warnings.warn(sentence, stacklevel=2)
    result = assessor.assess(cracks, facts, (found_mask.shape[1], found_mask.shape[0]))
    notes = result.notes
    return Inspection(found_mask, result.cracks, result.mm_per_px, (*notes,), (*notes.values(),))


def mask_for(photo: ImageLike, rgb: Rgb, mask: ImageLike) -> Mask:
    cracks = read_mask(mask, rgb.shape)
    check_alignment(cracks, rgb, photo)
    return cracks

"""One photo or mosaic in memory to one inspection."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from cracktrace.assessment.assessor import Assessor
from cracktrace.assessment.inspection import Inspection
from cracktrace.assessment.parts import join_within_reach
from cracktrace.calibration.camera_file import CameraLike
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.measurement import Measurement
from cracktrace.core.region import Region
from cracktrace.defects.areas import merge_areas
from cracktrace.grading.grades import DEFAULT_AXIS_DEG, checked_axis_deg
from cracktrace.grading.standard import load_standard
from cracktrace.pipeline.jobs import Examiner, tile_jobs
from cracktrace.pipeline.pictures import encode_preview
from cracktrace.pipeline.plug_in import Detector, name_detector
from cracktrace.pipeline.stitching import stitch_tiles
from cracktrace.pipeline.unused_options import unused_on_mosaic, unused_options
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import ModelLike, bundled_model, load_model
from cracktrace.segment.segmenter import checked_sensitivity
from cracktrace.sources.decoding import MAX_PIXELS
from cracktrace.sources.mosaic import Mosaic, mosaic_pixels, open_mosaic
from cracktrace.sources.photo import ImageLike, read_photo_and_facts


def inspect(
    image: ImageLike,
    *,
    mm_per_px: float | None = None,
    marker_mm: float | None = None,
    distance_m: float | None = None,
    plane: str | None = None,
    camera: CameraLike | None = None,
    scale_error_percent: float | None = None,
    standard: str | os.PathLike[str] | None = None,
    axis_deg: float = DEFAULT_AXIS_DEG,
    roi: str | Sequence[float] | None = None,
    sensitivity: float = DEFAULT_SENSITIVITY,
    model: ModelLike | None = None,
    mask: ImageLike | None = None,
    detector: Detector | None = None,
    surface: Literal["structure", "road"] = "structure",
) -> Inspection:
    """Find, measure and grade the cracks in one photo or mosaic.

    The other arguments are those of ``cracktrace inspect``. Without a scale, or where it cannot
    be found, millimetre values and grades are None. An option that does not apply draws a warning.

    Args:
        image: A path, a Pillow image or an RGB array. EXIF rotation is applied.
        camera: A calibration's TOML file, or a mapping with its keys.
        model: A ``Model`` or its file, in place of the bundled one.
        mask: A mask made elsewhere, to measure in place of a model's.
        detector: Your own model, as an object that gives probability maps.

    Raises:
        ImageError: The photo or the mask cannot be read, or they do not fit each other.
        UsageError: An argument makes no sense.
    """
    assessor = Assessor(
        Scaling.parse(
            mm_per_px,
            marker_mm,
            distance_m,
            scale_error_percent,
            camera=camera,
            plane=None if plane is None else Plane.parse(plane),
        ),
        None if standard is None else load_standard(standard),
        checked_axis_deg(axis_deg),
    )
    if sum(given is not None for given in (model, mask, detector)) > 1:
        raise UsageError("Give a model, a mask or a detector, not two of them.")
    if detector is not None:
        name_detector(detector)
    if surface not in ("structure", "road"):
        raise UsageError(f"The surface is structure or road, not {surface!r}.")
    sensitivity = checked_sensitivity(sensitivity)
    region = None if roi is None else Region.parse(roi)
    loaded = None if model is None else load_model(model)
    if loaded is None and mask is None and detector is None:
        loaded = bundled_model(for_roads=surface == "road")
    examiner = Examiner(
        loaded, region, marker_mm is not None, sensitivity, detector, surface == "road"
    )
    scaling, unused = assessor.scaling, []
    if isinstance(image, str | os.PathLike) and mosaic_pixels(Path(image)):
        found = _examine_mosaic(examiner, open_mosaic(Path(image)), mask)
        unused = [
            *unused_on_mosaic(scaling, has_region=bool(region), has_map=bool(found.facts.map))
        ]
    else:
        rgb, facts = read_photo_and_facts(image)
        found = examiner.examine_pixels(rgb, facts, mask, image)
        found = replace(found, preview_jpeg=encode_preview(rgb))
    unused += unused_options(
        scaling, sensitivity, has_masks=mask is not None, has_map=bool(found.facts.map)
    )
    for sentence in unused:
        warnings.warn(sentence, stacklevel=2)
    assessment = assessor.assess(
        found.tracings, merge_areas(found.findings), found.facts, found.size_px
    )
    outline = join_within_reach(found.outlines.values(), assessment.scale)
    mask = outline.paint(*map(range, found.size_px[::-1]))
    return Inspection(assessment, found.size_px, mask, found.preview_jpeg or b"")


def _examine_mosaic(examiner: Examiner, mosaic: Mosaic, mask: ImageLike | None) -> Measurement:
    if mosaic.width_px * mosaic.height_px > MAX_PIXELS:
        raise ImageError(
            f"The mosaic is over {MAX_PIXELS // 1_000_000} megapixels, too large to return its "
            "mask. Use cracktrace.inspect_files."
        )
    tiles = map(examiner.examine_tile, tile_jobs(0, mosaic.path.name, mosaic, mask))
    return stitch_tiles(mosaic, tiles)

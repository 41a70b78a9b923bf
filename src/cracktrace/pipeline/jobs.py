"""The one function that every item of a run goes through: here, in a worker or on Ray."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from cracktrace.core.arrays import Mask
from cracktrace.core.errors import CracktraceError
from cracktrace.core.outcome import Outcome
from cracktrace.core.region import Region
from cracktrace.core.results import Crack
from cracktrace.pipeline import pictures
from cracktrace.pipeline.examining import examine
from cracktrace.pipeline.inspection import mask_for
from cracktrace.pipeline.tiles import TileJob, examine_tile
from cracktrace.segment.card import DEFAULT_SENSITIVITY
from cracktrace.segment.model import Model
from cracktrace.segment.segmenter import Segmenter
from cracktrace.sources.discovery import printable
from cracktrace.sources.mask import read_mask
from cracktrace.sources.originals import content_mark
from cracktrace.sources.photo import read_photo_and_facts
from cracktrace.sources.video import read_frame


@dataclass(frozen=True, slots=True)
class Earlier:
    """What a run has stored of a photo, from which it can be measured again without the model."""

    mask_png: bytes
    cracks: list[Crack]

    def decode_mask(self) -> Mask:
        return np.array(cv2.imdecode(np.frombuffer(self.mask_png, np.uint8), 0), bool)


@dataclass(frozen=True, slots=True)
class PhotoJob:
    """
    Attributes:
        frame: The timestamp of a video's frame.
        mask: A user's mask file, or an earlier run's result, to measure in place of a model's.
        always_preview: Make a preview even if there is no crack to show.
    """

    image_id: int
    name: str
    path: Path
    frame: int | None = None
    mask: Path | Earlier | None = None
    always_preview: bool = True


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str


@dataclass(frozen=True, slots=True)
class Examiner:
    """What is the same for all items of a run. Without a model, each job brings a mask."""

    model: Model | None
    region: Region | None = None
    with_marker: bool = False
    sensitivity: float = DEFAULT_SENSITIVITY

    @property
    def _segmenter(self) -> Segmenter | None:
        return None if self.model is None else self.model.segmenter.at_sensitivity(self.sensitivity)

    def __call__(self, job: PhotoJob | TileJob) -> Outcome | bytes | Failure:
        try:
            if isinstance(job, TileJob):
                return examine_tile(job, self._segmenter)
            return self._photo(job)
        except CracktraceError as error:
            return Failure(printable(str(error)))
        except Exception as error:  # One strange photo must not cost the rest of the survey.
            return Failure(printable(f"The inspection failed: {error!r}"))

    def _photo(self, job: PhotoJob) -> Outcome:
        is_photo = job.frame is None
        rgb, facts = (
            read_photo_and_facts(job.path) if job.frame is None else read_frame(job.path, job.frame)
        )
        finder: Segmenter | Mask
        earlier: list[Crack] = []
        if isinstance(job.mask, Earlier):
            finder, earlier = job.mask.decode_mask(), job.mask.cracks
        elif job.mask is not None:
            finder = (
                mask_for(job.path, rgb, job.mask) if is_photo else read_mask(job.mask, rgb.shape)
            )
        else:
            assert self._segmenter is not None
            finder = self._segmenter
        found = examine(
            rgb,
            facts,
            finder,
            region=self.region,
            with_marker=self.with_marker,
            earlier=earlier,
        )
        preview = None
        if found.cracks or job.always_preview:
            longest_px = pictures.PREVIEW_PX if found.cracks else pictures.CRACK_FREE_PREVIEW_PX
            preview = pictures.preview_jpeg(rgb, longest_px)
        size_px = rgb.shape[1], rgb.shape[0]
        return Outcome(
            size_px,
            found.facts,
            found.cracks,
            pictures.mask_png(found.mask),
            preview,
            pictures.cut_listed(found.cracks, pictures.window_reader(rgb), size_px),
            content_mark(job.path),
        )

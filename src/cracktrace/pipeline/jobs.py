"""The one function that every picture goes through: here, in a worker or on Ray."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace

from cracktrace.core.arrays import Rgb
from cracktrace.core.cracks import Tracing
from cracktrace.core.errors import CracktraceError
from cracktrace.core.faint_lines import FaintLine
from cracktrace.core.measurement import Measurement
from cracktrace.core.outline import Outline
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.region import Region
from cracktrace.pipeline import pictures
from cracktrace.pipeline.detectors import Finder, MaskFinder, ModelFinder
from cracktrace.pipeline.examining import examine
from cracktrace.pipeline.plug_in import Detector, PlugInFinder
from cracktrace.pipeline.tiles import TileJob, examine_tile, tile_grid
from cracktrace.roads.lane import Lane
from cracktrace.segment.card import DEFAULT_SENSITIVITY, Decision
from cracktrace.segment.model import Model
from cracktrace.sources.discovery import printable
from cracktrace.sources.mask import check_alignment, read_mask
from cracktrace.sources.mosaic import Mosaic, mask_windows
from cracktrace.sources.originals import Kind, PictureSource, hash_content
from cracktrace.sources.photo import ImageLike


@dataclass(frozen=True, slots=True)
class StoredCracks:
    """What a run has stored of a photo, from which it can be measured again without the model."""

    outline: Outline
    tracings: Sequence[Tracing]
    faint_lines: Sequence[FaintLine]


@dataclass(frozen=True, slots=True)
class PhotoJob:
    """
    Attributes:
        mask: A user's mask, or an earlier run's result, to measure in place of a model's.
        always_preview: Make a preview even if there is no crack to show.
        with_features: It may overlap other photos.
    """

    record_id: int
    name: str
    source: PictureSource
    mask: ImageLike | StoredCracks | None = None
    always_preview: bool = True
    with_features: bool = False


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str


@dataclass(frozen=True, slots=True)
class Examiner:
    """What all items of a run share. Without a model or a detector, each job brings a mask."""

    model: Model | None
    region: Region | None = None
    with_marker: bool = False
    sensitivity: float = DEFAULT_SENSITIVITY
    detector: Detector | None = None
    is_on_road: bool = False
    lane: Lane | None = None

    def __call__(self, job: PhotoJob | TileJob) -> Measurement | bytes | Failure:
        try:
            return self.examine_tile(job) if isinstance(job, TileJob) else self._examine_file(job)
        except CracktraceError as error:
            return Failure(printable(str(error)))
        except Exception as error:  # One strange photo must not cost the rest of the survey.
            return Failure(printable(f"The inspection failed: {error!r}"))

    def examine_tile(self, job: TileJob) -> bytes:
        return examine_tile(job, self._make_finder() if job.mask is None else MaskFinder(job.mask))

    def examine_pixels(
        self,
        rgb: Rgb,
        facts: PhotoFacts,
        mask: ImageLike | StoredCracks | None,
        photo: ImageLike,
        *,
        with_features: bool = False,
    ) -> Measurement:
        """``photo`` is what the pixels were read from, which tells how a mask may be turned."""
        finder: Finder
        if mask is None:
            finder = self._make_finder()
        elif isinstance(mask, StoredCracks):
            stored = mask.outline.paint(*map(range, rgb.shape[:2]))
            finder = MaskFinder(stored, mask.tracings, mask.faint_lines)
        else:
            finder = MaskFinder(given := read_mask(mask, rgb.shape))
            check_alignment(given, rgb, photo)
        return examine(
            rgb,
            facts,
            finder,
            region=self.region,
            lane=self.lane.region if self.lane else None,
            with_marker=self.with_marker,
            with_features=with_features,
        )

    def _examine_file(self, job: PhotoJob) -> Measurement:
        rgb, facts = job.source.read()
        photo = job.source.path if job.source.kind == Kind.PHOTO else rgb
        found = self.examine_pixels(rgb, facts, job.mask, photo, with_features=job.with_features)
        # A map is stitched from previews, those without a crack included.
        preview, is_shown_large = None, bool(found.tracings or found.findings or found.features)
        if is_shown_large or job.always_preview:
            preview = pictures.encode_preview(rgb, has_cracks=is_shown_large)
        close_ups = pictures.cut_listed(found.tracings, pictures.window_reader(rgb), found.size_px)
        return replace(
            found,
            preview_jpeg=preview,
            close_ups=close_ups,
            content_mark=hash_content(job.source.path),
        )

    def _make_finder(self) -> Finder:
        if self.detector is not None:
            return PlugInFinder(
                self.detector, Decision().at_sensitivity(self.sensitivity), self.is_on_road
            )
        assert self.model is not None
        return ModelFinder(
            self.model.segmenter.at_sensitivity(self.sensitivity),
            self.is_on_road,
            self.lane is not None,
        )


def tile_jobs(
    record_id: int, name: str, mosaic: Mosaic, mask: ImageLike | None, finished: Container[int] = ()
) -> Iterator[TileJob]:
    read_window = None if mask is None else mask_windows(mask, mosaic)
    for number, (rows, columns) in enumerate(tile_grid(mosaic)):
        if number not in finished:
            job = TileJob(record_id, name, mosaic, number, rows, columns)
            yield job if read_window is None else replace(job, mask=read_window(*job.window))

"""One stored photo, with what it shows of its surface's defects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from PIL import Image

from cracktrace.assessment.assessor import Assessment
from cracktrace.assessment.inspection import PictureResult
from cracktrace.assessment.parts import join_within_reach
from cracktrace.core.arrays import Mask
from cracktrace.core.cracks import Crack
from cracktrace.core.errors import ImageError
from cracktrace.core.faint_lines import FaintLine
from cracktrace.core.measurement import PREVIEW_PX
from cracktrace.core.outline import Outline
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.placement import Placement
from cracktrace.defects.matching import SAME_LINE_PX, LineIndex
from cracktrace.defects.projecting import outline_cracks
from cracktrace.results.database import Database
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.masks import read_outlines
from cracktrace.results.originals import open_original
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.results.surface import Surface
from cracktrace.sources.decoding import MAX_PIXELS, decode


@dataclass(frozen=True, eq=False)
class Photo(PictureResult):
    """A photo, a video's frame or a mosaic. Unless ``is_surveyed``, no crack does not mean none."""

    record: PhotoRecord
    facts: PhotoFacts
    assessment: Assessment
    size_px: tuple[int, int]
    _surface: Surface | None
    _database: Database
    _folder: ResultsFolder

    @classmethod
    def load(
        cls,
        database: Database,
        folder: ResultsFolder,
        record: PhotoRecord,
        surface: Surface | None,
        *,
        with_rejected: bool = False,
    ) -> "Photo":
        found = (
            surface.assess_photo(record, database) if surface else Assessment(None, (), {}, None)
        )
        cracks = tuple(c for c in found.cracks if with_rejected or c.review != "rejected")
        assessment = replace(found, cracks=cracks)
        return cls(
            record, record.read_facts(), assessment, record.size_px, surface, database, folder
        )

    @property
    def surface(self) -> Surface:
        self._check_inspected()
        assert self._surface is not None
        return self._surface

    @property
    def rejected_cracks(self) -> list[Crack]:
        cracks = self.surface.assess_photo(self.record, self._database).cracks
        return [crack for crack in cracks if crack.review == "rejected"]

    @property
    def id(self) -> int:
        """Its ``image_id`` in the tables."""
        return self.record.image_id

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def element(self) -> str:
        return self.record.element

    @cached_property
    def placement(self) -> Placement | None:
        """Where it lies among the photos that overlap it, if any do."""
        return self.record.read_placement()

    @property
    def path(self) -> Path:
        """Where its file is, if that is where it was inspected or has moved with the results."""
        return self.record.file

    @property
    def status(self) -> Status:
        return self.record.status

    @property
    def error(self) -> str | None:
        return self.record.error

    @property
    def is_surveyed(self) -> bool:
        return self.status == Status.OK and self.assessment.is_surveyed

    @property
    def reviewed(self) -> Literal["yes", "partly", "no"]:
        return self._surface.find_reviewed(self.record) if self._surface else "no"

    @cached_property
    def outline(self) -> Outline:
        """The pixels of all its cracks."""
        return self.outline_cracks(self.cracks)

    def outline_cracks(self, cracks: Sequence[Crack]) -> Outline:
        """Return the pixels of some of its cracks."""
        if not cracks:
            return Outline.join([])
        sightings = self.surface.list_sightings(self.record, self._database)
        outlines = read_outlines(self._database, self._folder, self.record, sightings)
        found = outline_cracks(cracks, sightings, outlines, self.size_px)
        return join_within_reach([found], self.assessment.scale)

    @cached_property
    def faint_lines(self) -> dict[int, FaintLine]:
        """The lines that were too unlikely to report, by number, less those that are traced now."""
        stored = dict(enumerate(self._database.faint_lines(self.record.id), start=1))
        if not stored or not self.cracks:
            return stored
        traced = LineIndex.of(self.cracks)
        return {
            number: line
            for number, line in stored.items()
            if traced.match(line.points_xy, SAME_LINE_PX).is_near.mean() < 0.5
        }

    @property
    def mask(self) -> Mask:
        """Booleans in the upright photo's shape, which hold exactly its cracks."""
        if self.size_px[0] * self.size_px[1] > MAX_PIXELS:
            raise ImageError(
                f"{self.name} is too large for a whole mask. Use read_mask on windows."
            )
        return self.read_mask(*map(range, self.size_px[::-1]))

    def read_mask(self, rows: range, columns: range) -> Mask:
        """Return a window of its mask."""
        self._check_inspected()
        return self.outline.paint(rows, columns)

    def read_preview(self) -> Image.Image:
        self._check_inspected()
        if (path := self._folder.preview_path(self.record.id)).is_file():
            return decode(path)
        picture = Image.fromarray(open_original(self.record, None).read_overview())
        picture.thumbnail((PREVIEW_PX, PREVIEW_PX))
        return picture

    def _check_inspected(self) -> None:
        if self.status != Status.OK:
            raise ImageError(f"{self.name} has no result. {self.error}")

    def __repr__(self) -> str:
        found = f"{len(self.cracks)} cracks" if self.status == Status.OK else self.status
        return f"<Photo {self.id} {self.name!r}: {found}>"

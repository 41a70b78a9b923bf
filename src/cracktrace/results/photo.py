"""One stored photo under its run's scale and standard."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from cracktrace.assessment.assessor import Assessment, Assessor
from cracktrace.assessment.inspection import PictureResult
from cracktrace.assessment.parts import join_within_reach
from cracktrace.core.arrays import Mask
from cracktrace.core.cracks import PhotoFlag
from cracktrace.core.errors import ImageError
from cracktrace.core.faint_lines import FaintLine
from cracktrace.core.measurement import PREVIEW_PX
from cracktrace.core.outline import Outline
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.placement import Placement
from cracktrace.core.readings import join_points
from cracktrace.results.database import Database
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.masks import read_outlines
from cracktrace.results.originals import open_original
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.sources.decoding import MAX_PIXELS, decode

_TRACED_PX = 8


@dataclass(frozen=True, eq=False)
class Photo(PictureResult):
    """A photo, a video's frame or a mosaic. Unless ``is_surveyed``, no crack does not mean none."""

    record: PhotoRecord
    facts: PhotoFacts
    assessment: Assessment
    size_px: tuple[int, int]
    _database: Database
    _folder: ResultsFolder

    @classmethod
    def load(
        cls,
        database: Database,
        folder: ResultsFolder,
        assessor: Assessor,
        record: PhotoRecord,
        *,
        with_rejected: bool = False,
    ) -> "Photo":
        facts, assessment = record.read_facts(), Assessment(None, (), {}, assessor.standard)
        if record.status == Status.OK:
            flags = {PhotoFlag.OCCLUDED: record.is_occluded, PhotoFlag.KEPT: record.is_kept}
            shared = {} if record.group_id is None else database.shared_ids(record.id)
            assessment = record.adapt(assessor).assess(
                [
                    replace(one, id=shared.get(one.number, one.id))
                    for one in database.tracings(record)
                ],
                facts,
                record.size_px,
                record.read_review(),
                listed_mm_per_px=record.listed_mm_per_px,
                more_flags=[flag for flag, applies in flags.items() if applies],
                with_rejected=with_rejected,
            )
        return cls(record, facts, assessment, record.size_px, database, folder)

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
        """Where its file was when it was last inspected."""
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
        return self.record.read_review().status(self.cracks)

    @cached_property
    def outline(self) -> Outline:
        """The pixels of all its cracks."""
        outlines = read_outlines(self._database, self._folder, self.record, self.cracks)
        return join_within_reach(outlines.values(), self.assessment.scale)

    @cached_property
    def faint_lines(self) -> dict[int, FaintLine]:
        """The lines that were too unlikely to report, by number, less those that are traced now."""
        stored = dict(enumerate(self._database.faint_lines(self.record.id), start=1))
        if not stored or not self.cracks:
            return stored
        traced = KDTree(np.concatenate([join_points(crack.branches) for crack in self.cracks]))
        return {
            number: line
            for number, line in stored.items()
            if np.median(traced.query(line.points_xy)[0]) > _TRACED_PX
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

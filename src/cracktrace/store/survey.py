"""Stored photos under the run's scale and standard."""

from collections.abc import Iterator
from dataclasses import dataclass

from cracktrace.assessment.assessor import Assessment, Assessor
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.store.database import Database, ImageRow


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    """``result`` is None for a photo that failed."""

    row: ImageRow
    facts: PhotoFacts
    result: Assessment | None

    @property
    def reviewed(self) -> str:
        """yes, partly or no."""
        return self.row.photo_review().status(self.result.cracks if self.result else ())


def assessed(
    database: Database, assessor: Assessor, row: ImageRow, *, with_rejected: bool = False
) -> Photo:
    facts = row.photo_facts()
    if row.error is not None:
        return Photo(row, facts, None)
    result = assessor.assess(
        database.cracks(row, with_rejected=with_rejected),
        facts,
        row.size_px,
        listed_mm_per_px=row.listed_mm_per_px,
        is_occluded=bool(row.is_occluded),
        reviewers_scale=row.photo_review().scale,
    )
    return Photo(row, facts, result)


def all_photos(database: Database) -> Iterator[Photo]:
    assessor = database.run().assessor
    return (assessed(database, assessor, row) for row in database.images())

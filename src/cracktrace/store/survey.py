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


def assessed(database: Database, assessor: Assessor, row: ImageRow) -> Photo:
    facts = row.photo_facts()
    if row.error is not None:
        return Photo(row, facts, None)
    result = assessor.assess(
        database.cracks(row),
        facts,
        row.size_px,
        listed_mm_per_px=row.listed_mm_per_px,
        is_occluded=bool(row.is_occluded),
    )
    return Photo(row, facts, result)


def all_photos(database: Database) -> Iterator[Photo]:
    assessor = database.run().assessor
    return (assessed(database, assessor, row) for row in database.images())

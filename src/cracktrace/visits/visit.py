"""One results folder, read as a visit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cracktrace.assessment.parts import keep_part
from cracktrace.core.cracks import Branch, Crack
from cracktrace.core.errors import ImageError, UsageError
from cracktrace.core.wording import counted, first_few
from cracktrace.defects.matching import SAME_LINE_PX, LineIndex
from cracktrace.results.originals import find_original
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.sources.originals import PictureSource
from cracktrace.survey.search import awaits_search
from cracktrace.visits.photos import VisitPhoto, trace_lines
from cracktrace.visits.values import PhotoRef


@dataclass(frozen=True, slots=True, eq=False)
class Visit:
    """``unread`` names the photos that failed in its run, or whose files are gone."""

    results: Results
    photos: list[VisitPhoto]
    reviewed: int
    awaiting_review: int
    unread: list[str]

    @property
    def readable(self) -> list[VisitPhoto]:
        return [photo for photo in self.photos if photo.source is not None]


def load_visit(
    results: Results, number: int, places: Sequence[Path], warn: Callable[[str], None]
) -> Visit:
    """``places`` are folders to which its photos may have moved."""
    root = results.folder.root
    if undone := _describe_undone(results):
        raise UsageError(
            f"The run in {root} is unfinished: {undone}. Let it finish, or run the same "
            "'cracktrace inspect' command again."
        )
    records = list(results.database.records(status=Status.OK))
    if not records:
        raise UsageError(f"{root} holds no inspected photo. Its images.csv says why.")
    sources = find_sources(records, places)
    if missing := [record for record in records if record.id not in sources]:
        message = (
            f"{counted(len(missing), 'photo')} of {root} cannot be found as inspected: "
            f"{first_few([record.source for record in missing], 3)}. Comparing reads the original "
            "photos. If they have moved, name their folder with `photos`."
        )
        if not sources:
            raise UsageError(message)
        warn(f"{message} What only they show is not compared.")
    photos, reviewed, awaiting = [], 0, set[str | None]()
    for record in records:
        photo = results.photo(record.image_id, with_rejected=True)
        traced = LineIndex.of(results.database.sightings(record))
        photos.append(_load_photo(photo, traced, number, sources.get(record.id)))
        reviewed += photo.reviewed == "yes"
        awaiting.update(crack.id for crack in photo.cracks if crack.needs_review)
    unread = [*missing, *results.database.records(status=Status.FAILED)]
    return Visit(results, photos, reviewed, len(awaiting), [record.name for record in unread])


def _describe_undone(results: Results) -> str | None:
    database = results.database
    if pending := database.count(status=Status.PENDING):
        return f"{pending:,} of {counted(len(results), 'photo')} have no result yet"
    # Until that search ends, its cracks lack their lasting ids and its photos their carried scales.
    if any(awaits_search(database, element) for element in database.searched_elements()):
        return "its search for overlaps has not ended"
    return None


def find_sources(
    records: Sequence[PhotoRecord], places: Sequence[Path]
) -> dict[int, PictureSource]:
    """Return the files that are still as they were inspected, by their records' ids."""
    sources: dict[int, PictureSource] = {}
    searched: Sequence[Path | None] = places or [None]
    for place in searched:
        for record in (record for record in records if record.id not in sources):
            with suppress(ImageError):
                sources[record.id] = record.source_at(find_original(record, place))
    return sources


def _load_photo(
    photo: Photo, traced: LineIndex, visit: int, source: PictureSource | None
) -> VisitPhoto:
    sealed = [crack for crack in photo.cracks if crack.is_sealed]
    sealant_px = {
        c: float(photo.outline_cracks([c]).runs[:, 2].sum()) / c.length_px for c in sealed
    }
    return VisitPhoto(
        PhotoRef(visit, photo.id, photo.name, photo.size_px),
        photo.record,
        source,
        photo.facts,
        photo.is_surveyed,
        [
            line
            for crack in photo.cracks
            if (own := _keep_own(crack, photo, traced))
            for line in trace_lines(own, sealant_px.get(crack))
        ],
        photo.assessment.scale,
    )


def _keep_own(crack: Crack, photo: Photo, traced: LineIndex) -> Crack | None:
    """Leave out what only other photos of its surface show. In this one it may be hidden."""
    points = Branch.join(crack.branches)
    is_read_here = np.isin(points.photo_ids, (0, photo.record.id))
    return keep_part(crack, is_read_here | traced.is_within(points.points_xy, SAME_LINE_PX), None)

"""What a run adds up to, in memory that does not grow with the number of its photos."""

from dataclasses import dataclass, field

from cracktrace.core.cracks import Crack, Flag, PhotoFlag
from cracktrace.results.folder import MOST_PICTURED
from cracktrace.results.photo import Photo
from cracktrace.results.records import PhotoRecord, Status
from cracktrace.survey.counted import SurfaceSurvey, size_rank
from cracktrace.survey.elements import Element, keep_greatest
from cracktrace.survey.quantities import Quantities
from cracktrace.survey.register import Defect

_FAILURES_KEPT = 100
# As many as fill two pages. The tables flag all.
_DOUBTS_SHOWN = 48


@dataclass(slots=True)
class Totals:
    """
    Attributes:
        quantities: Of all elements, with each crack once.
        cracks: How many were traced in all photos, the doubtful included, as cracks.csv lists them.
        only_sealed, only_doubtful: Photos without a counted open crack, but with such ones.
        unsurveyed: Photos that are dark, blurred or occluded, and show no crack.
        failed: Photos without a result, among them the ``pending`` of a run that has stopped.
        to_check: How many cracks have a doubt that matters.
        notes: For each flag, how many photos have it, and the first one's name and sentence.
        mm_per_px: The finest and the coarsest scale.
        locked: The outputs that another program holds open, and that are out of date.
    """

    quantities: Quantities
    elements: dict[str, Element]
    cracks: int = 0
    cracked: int = 0
    only_sealed: int = 0
    only_doubtful: int = 0
    crack_free: int = 0
    unsurveyed: int = 0
    failed: int = 0
    pending: int = 0
    reviewed: int = 0
    rejected: int = 0
    added: int = 0
    to_check: int = 0
    has_positions: bool = False
    first_failures: list[PhotoRecord] = field(default_factory=list)
    notes: dict[PhotoFlag, tuple[int, str, str]] = field(default_factory=dict)
    mm_per_px: tuple[float, float] | None = None
    locked: list[str] = field(default_factory=list)
    scale_sources: set[str] = field(default_factory=set)
    _worst: list[tuple[tuple[float, ...], int]] = field(default_factory=list)
    _doubts: list[tuple[tuple[float, ...], int, int]] = field(default_factory=list)

    @property
    def inspected(self) -> int:
        with_cracks = self.cracked + self.only_sealed + self.only_doubtful
        return with_cracks + self.crack_free + self.unsurveyed

    @property
    def awaiting_review(self) -> int:
        """How many cracks decide a grade and have no verdict, and so make a report a draft."""
        return sum(len(element.awaiting_review) for element in self.elements.values())

    @property
    def defects(self) -> list[Defect]:
        return [defect for element in self.elements.values() for defect in element.defects]

    @property
    def is_draft(self) -> bool:
        return bool(self.awaiting_review or self.pending)

    @property
    def may_count_twice(self) -> bool:
        return any(one.may_count_twice for one in self.elements.values() if not one.is_road)

    def rank_elements(self) -> list[Element]:
        """Return the worst first: by grade, and then by greatest width."""
        return sorted(self.elements.values(), key=lambda one: one.severity, reverse=True)

    def pictured_ids(self) -> list[int]:
        """Return the worst photos first: by grade, width and length, and then the unsurveyed."""
        return [image_id for _, image_id in sorted(self._worst, reverse=True)]

    def doubts(self) -> list[tuple[int, int]]:
        """Return the photo's id and the number of each crack to check, what matters most first."""
        return [(image_id, number) for _, image_id, number in sorted(self._doubts, reverse=True)]

    def add_photo(self, photo: Photo) -> None:
        record, result = photo.record, photo.assessment
        self.has_positions |= photo.facts.latitude is not None
        if photo.status != Status.OK:
            self.failed += 1
            self.pending += photo.status == Status.PENDING
            if self.failed <= _FAILURES_KEPT:
                self.first_failures.append(record)
            return
        self.reviewed += photo.reviewed == "yes"
        for flag, note in result.notes.items():
            count, *first = self.notes.get(flag, (0, record.name, note))
            self.notes[flag] = (count + 1, first[0], first[1])
        if result.scale is not None:
            scales = (result.scale.mm_per_px, *(self.mm_per_px or ()))
            self.mm_per_px = min(scales), max(scales)
            self.scale_sources.add(result.scale.source)
        self.cracks += len(result.cracks)
        urgency = self._count_photo(photo)
        if (
            result.cracks or result.findings or record.sequence <= MOST_PICTURED
        ):  # Only these have a preview.
            size = *size_rank(result.width_max), record.length_px or 0
            key = (
                max(urgency, 3 * bool(result.findings)),
                result.worst_rank,
                *size,
                -record.sequence,
            )
            keep_greatest(self._worst, (key, record.image_id), MOST_PICTURED)

    def add_survey(self, survey: SurfaceSurvey) -> list[Defect]:
        """Return the surface's lines of the register."""
        self.rejected += len(survey.surface.all_cracks) - len(survey.cracks)
        for counted in survey.cracks:
            self.quantities.add(counted)
            self.added += (crack := counted.whole).review == "added"
            if Flag.TO_CHECK in crack.flags:
                photo = survey.count(crack, crack.question_xy).photo
                doubt = self._rank_doubt(photo, crack), photo.id, crack.number
                self.to_check += 1
                keep_greatest(self._doubts, doubt, _DOUBTS_SHOWN)
        return self.elements[survey.surface.element].add(survey)

    def _count_photo(self, photo: Photo) -> int:
        """Count it under one head, and return how far forward that puts it in the report."""
        result = photo.assessment
        if result.sound_cracks:
            self.cracked += 1
            return 4
        if result.sealed_cracks:
            self.only_sealed += 1
            return 3
        if result.cracks:
            self.only_doubtful += 1
            return 2
        if not result.is_surveyed:
            self.unsurveyed += 1
            return 1
        self.crack_free += 1
        return 0

    def _rank_doubt(self, photo: Photo, crack: Crack) -> tuple[float, ...]:
        names = standard.names if (standard := self.quantities.standard) else []
        grade = names.index(crack.grade_if_accepted) if crack.grade_if_accepted else -1
        is_worse = grade > photo.assessment.worst_rank
        return is_worse, grade, *size_rank(crack.width_doubtful), -photo.record.sequence

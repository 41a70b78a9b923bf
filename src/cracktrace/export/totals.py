"""What a run's photos add up to, in memory that does not grow with their number."""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from cracktrace.core.cracks import UNKNOWN, Crack, Flag, PhotoFlag, Width
from cracktrace.grading.standard import Standard
from cracktrace.results.folder import MOST_PICTURED
from cracktrace.results.photo import Photo
from cracktrace.results.records import PhotoRecord, Status

_FAILURES_KEPT = 100
# As many as fill four pages. The tables flag all.
_DOUBTS_SHOWN = 60
# Widths are counted in steps of 1%, and gathered into bars once their range is known.
WIDTH_STEPS_PER_E = 100


@dataclass(slots=True)
class Amount:
    cracks: int = 0
    uncertain: int = 0
    length_mm: float = 0
    length_px: float = 0

    def add(self, crack: Crack) -> None:
        """A crack without a scale adds to the pixels alone."""
        self.count(crack)
        if crack.length_mm is None:
            self.length_px += crack.length_px
        else:
            self.length_mm += crack.length_mm

    def count(self, crack: Crack) -> None:
        self.cracks += 1
        self.uncertain += Flag.GRADE_UNCERTAIN in crack.flags


@dataclass(slots=True)
class Totals:
    """
    Attributes:
        only_doubtful: Photos in which all that was traced is doubtful.
        doubtful: The doubtful cracks, which are in no other amount.
        by_grade: The cracks of each grade, and the length of all stretches in it.
        to_check: How many cracks have a doubt that matters.
        unsurveyed: Photos that are dark, blurred or occluded, and show no crack.
        widths: Cracks by whether they have a scale, their width's step and their grade.
        widest: The widest crack with a scale, or else in pixels, and its photo's name.
        notes: For each flag, how many photos have it, and the first one's name and sentence.
        mm_per_px: The finest and the coarsest scale.
    """

    standard: Standard | None
    cracked: int = 0
    only_doubtful: int = 0
    crack_free: int = 0
    unsurveyed: int = 0
    failed: int = 0
    reviewed: int = 0
    rejected: int = 0
    added: int = 0
    to_check: int = 0
    has_frames: bool = False
    has_positions: bool = False
    first_failures: list[PhotoRecord] = field(default_factory=list)
    all: Amount = field(default_factory=Amount)
    doubtful: Amount = field(default_factory=Amount)
    by_grade: dict[str | None, Amount] = field(default_factory=lambda: defaultdict(Amount))
    by_type: dict[str | None, Amount] = field(default_factory=lambda: defaultdict(Amount))
    widths: Counter[tuple[bool, int, str | None]] = field(default_factory=Counter)
    widest: tuple[Crack, str] | None = None
    notes: dict[PhotoFlag, tuple[int, str, str]] = field(default_factory=dict)
    mm_per_px: tuple[float, float] | None = None
    flags: set[Flag] = field(default_factory=set)
    scale_sources: set[str] = field(default_factory=set)
    _worst: list[tuple[tuple[float, ...], int]] = field(default_factory=list)
    _doubts: list[tuple[tuple[float, ...], int, int]] = field(default_factory=list)

    @property
    def inspected(self) -> int:
        return self.cracked + self.only_doubtful + self.crack_free + self.unsurveyed

    @property
    def cracks(self) -> int:
        """How many were traced, the doubtful included, as cracks.csv lists them."""
        return self.all.cracks + self.doubtful.cracks

    def pictured_ids(self) -> list[int]:
        """Return the worst photos first: by grade, width and length, and then the unsurveyed."""
        return [image_id for _, image_id in sorted(self._worst, reverse=True)]

    def doubts(self) -> list[tuple[int, int]]:
        """Return the photo's id and the number of each crack to check, what matters most first."""
        return [(image_id, number) for _, image_id, number in sorted(self._doubts, reverse=True)]

    def add(self, photo: Photo) -> None:
        record, result = photo.record, photo.assessment
        self.has_frames |= record.frame is not None
        self.has_positions |= photo.facts.latitude is not None
        if photo.status != Status.OK:
            self.failed += 1
            if self.failed <= _FAILURES_KEPT:
                self.first_failures.append(record)
            return
        if record.review is not None:
            self.reviewed += photo.reviewed == "yes"
            self.rejected += len(record.read_review().rejected)
            self.added += sum(crack.review == "added" for crack in result.cracks)
        for flag, note in result.notes.items():
            count, *first = self.notes.get(flag, (0, record.name, note))
            self.notes[flag] = (count + 1, first[0], first[1])
        if result.scale is not None:
            scales = (result.scale.mm_per_px, *(self.mm_per_px or ()))
            self.mm_per_px = min(scales), max(scales)
            self.scale_sources.add(result.scale.source)
        grade = result.worst_rank
        for crack in result.cracks:
            self._add_crack(crack)
            if Flag.TO_CHECK in crack.flags:
                self._add_doubt(record, crack, grade)

        widest, size = result.widest, size_rank(result.width_max)
        if widest and (self.widest is None or size > size_rank(self.widest[0].width_max)):
            self.widest = widest, record.name
        if result.sound_cracks:
            self.cracked += 1
            urgency = 3
        elif result.cracks:
            self.only_doubtful += 1
            urgency = 2
        elif not result.is_surveyed:
            self.unsurveyed += 1
            urgency = 1
        else:
            self.crack_free += 1
            urgency = 0
        if result.cracks or record.sequence <= MOST_PICTURED:  # Only these have a preview.
            key = urgency, grade, *size, record.length_px or 0, -record.sequence
            _keep_greatest(self._worst, (key, record.image_id), MOST_PICTURED)

    def _add_doubt(self, record: PhotoRecord, crack: Crack, photo_grade: int) -> None:
        self.to_check += 1
        names = self.standard.names if self.standard else []
        grade = names.index(crack.grade_if_accepted) if crack.grade_if_accepted else -1
        key = grade > photo_grade, grade, *size_rank(crack.width_doubtful), -record.sequence
        _keep_greatest(self._doubts, (key, record.image_id, crack.number), _DOUBTS_SHOWN)

    def _add_crack(self, crack: Crack) -> None:
        self.flags.update(crack.flags)
        if crack.is_doubtful:
            self.doubtful.add(crack)
            return
        self.all.add(crack)
        self.by_type[crack.type].add(crack)
        if crack.length_mm is None:
            self.by_grade[None].add(crack)
        else:
            self.by_grade[crack.grade or UNKNOWN].count(crack)
            for grade, length_mm in crack.length_mm_by_grade.items():
                self.by_grade[grade].length_mm += length_mm
        is_mean = self.standard is not None and self.standard.width == "mean"
        if width := crack.width_mean if is_mean else crack.width_max:
            step = round(WIDTH_STEPS_PER_E * math.log(max(width.size, 1e-6)))
            self.widths[width.mm is not None, step, crack.grade] += 1


def size_rank(width: Width | None) -> tuple[bool, float]:
    """Order widths. Those in millimetres come above those in pixels, and unknown ones last."""
    return (False, 0) if width is None else (width.mm is not None, width.size)


def _keep_greatest(heap: list[Any], item: object, most: int) -> None:
    (heapq.heappush if len(heap) < most else heapq.heappushpop)(heap, item)

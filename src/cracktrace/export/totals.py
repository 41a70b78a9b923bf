"""What a run's photos add up to, in memory that does not grow with their number."""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from cracktrace.core.results import Crack, Flag, PhotoFlag
from cracktrace.grading.standard import Standard
from cracktrace.store.database import ImageRow
from cracktrace.store.folder import MOST_PICTURED
from cracktrace.store.survey import Photo

_FAILURES_KEPT = 100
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
        self.cracks += 1
        self.uncertain += Flag.GRADE_UNCERTAIN in crack.flags
        self.length_mm += crack.length_mm or 0
        self.length_px += 0 if crack.mm else crack.length_px


@dataclass(slots=True)
class Totals:
    """
    Attributes:
        unsurveyed: Photos that are dark, blurred or occluded, and show no crack.
        widths: Cracks by whether they have a scale, their width's step and their grade.
        widest: The widest crack with a scale, or else in pixels, and its photo's name.
        notes: For each flag, how many photos have it, and the first one's name and sentence.
        mm_per_px: The finest and the coarsest scale.
    """

    standard: Standard | None
    cracked: int = 0
    crack_free: int = 0
    unsurveyed: int = 0
    failed: int = 0
    reviewed: int = 0
    rejected: int = 0
    added: int = 0
    has_frames: bool = False
    has_positions: bool = False
    first_failures: list[ImageRow] = field(default_factory=list)
    all: Amount = field(default_factory=Amount)
    by_grade: dict[str | None, Amount] = field(default_factory=lambda: defaultdict(Amount))
    by_type: dict[str | None, Amount] = field(default_factory=lambda: defaultdict(Amount))
    widths: Counter[tuple[bool, int, str | None]] = field(default_factory=Counter)
    widest: tuple[Crack, str] | None = None
    notes: dict[PhotoFlag, tuple[int, str, str]] = field(default_factory=dict)
    mm_per_px: tuple[float, float] | None = None
    flags: set[Flag] = field(default_factory=set)
    scale_sources: set[str] = field(default_factory=set)
    _worst: list[tuple[tuple[float, ...], int]] = field(default_factory=list)

    @property
    def inspected(self) -> int:
        return self.cracked + self.crack_free + self.unsurveyed

    @property
    def cracks(self) -> int:
        return self.all.cracks

    def pictured_ids(self) -> list[int]:
        """Return the worst photos first: by grade, width and length, and then the unsurveyed."""
        return [image_id for _, image_id in sorted(self._worst, reverse=True)]

    def add(self, photo: Photo) -> None:
        row, result = photo.row, photo.result
        self.has_frames |= row.frame is not None
        self.has_positions |= photo.facts.latitude is not None
        if result is None:
            self.failed += 1
            self.first_failures += [row] * (self.failed <= _FAILURES_KEPT)
            return
        if row.review is not None:
            self.reviewed += photo.reviewed == "yes"
            self.rejected += len(row.photo_review().rejected)
            self.added += sum(crack.review == "added" for crack in result.cracks)
        for flag, note in result.notes.items():
            count, *first = self.notes.get(flag, (0, row.name, note))
            self.notes[flag] = (count + 1, first[0], first[1])
        if result.scale is not None:
            scales = (result.scale.mm_per_px, *(self.mm_per_px or ()))
            self.mm_per_px = min(scales), max(scales)
            self.scale_sources.add(result.scale.source)
        for crack in result.cracks:
            self._add_crack(crack)

        if (widest := result.widest) is not None:
            self.cracked += 1
            if self.widest is None or size_rank(widest) > size_rank(self.widest[0]):
                self.widest = widest, row.name
            grade = max(map(self.rank_of, result.cracks))
            key: tuple[float, ...] = (
                2,
                grade,
                *size_rank(widest),
                row.length_px or 0,
                -row.position,
            )
        else:
            self.crack_free += result.is_surveyed
            self.unsurveyed += not result.is_surveyed
            key = (not result.is_surveyed, 0, 0, 0, 0, -row.position)
        if widest is not None or row.position <= MOST_PICTURED:  # Only these have a preview.
            push = heapq.heappush if len(self._worst) < MOST_PICTURED else heapq.heappushpop
            push(self._worst, (key, row.id))

    def rank_of(self, crack: Crack) -> int:
        return self.standard.names.index(crack.grade) if self.standard and crack.grade else -1

    def _add_crack(self, crack: Crack) -> None:
        for amount in (self.all, self.by_grade[crack.grade], self.by_type[crack.type]):
            amount.add(crack)
        self.flags.update(crack.flags)
        is_mean = self.standard is not None and self.standard.width == "mean"
        width = (crack.width_mean_mm or crack.width_mean_px) if is_mean else size_rank(crack)[1]
        step = round(WIDTH_STEPS_PER_E * math.log(max(width, 1e-6)))
        self.widths[crack.mm is not None, step, crack.grade] += 1


def size_rank(crack: Crack) -> tuple[bool, float]:
    """Order cracks by greatest width. Those in millimetres come above those in pixels."""
    return crack.mm is not None, crack.width_max_mm or crack.width_max_px

"""A crack as it was traced, in pixels, and as it is reported, with all that follows from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Literal, Self, TypeAlias, TypeVar

import numpy as np

from cracktrace.core.arrays import Floats, Ints, Mask

Interval: TypeAlias = tuple[float, float]
Verdict: TypeAlias = Literal["accepted", "rejected", "added"]

SOUND_CERTAINTY = 0.5
"""A reading that is less certain than this is doubtful, and decides nothing."""
UNKNOWN = "unknown"
"""Stands in place of a class for a stretch that has no reliable width."""


class Flag(StrEnum):
    """A reason to read a crack's figures with care."""

    DOUBTFUL = "doubtful"
    DOUBTFUL_WIDTH = "doubtful_width"
    GRADE_UNCERTAIN = "grade_uncertain"
    HAIRLINE = "hairline"
    LEAVES_PHOTO = "leaves_photo"
    NO_SCALE = "no_scale"
    SEALED = "sealed"
    TO_CHECK = "to_check"
    TOO_BLURRED = "too_blurred"
    TOO_THIN = "too_thin"
    WIDTH_FROM_MASK = "width_from_mask"  # Only in results stored by 0.1.0 and 0.2.0.
    WIDTH_UNKNOWN = "width_unknown"


DOUBT_FLAGS = (Flag.DOUBTFUL, Flag.TO_CHECK)
"""Those of a line that a model has only just failed to count."""


class PhotoFlag(StrEnum):
    """A reason to read a whole photo's figures with care."""

    BLURRED = "blurred"
    DARK = "dark"
    KEPT = "kept"
    LOW_RESOLUTION = "low_resolution"
    NO_SCALE = "no_scale"
    OCCLUDED = "occluded"
    OVEREXPOSED = "overexposed"


class CrackType(StrEnum):
    LONGITUDINAL = "longitudinal"
    TRANSVERSE = "transverse"
    DIAGONAL = "diagonal"
    PATTERN = "pattern"
    SEALED = "sealed"


@dataclass(frozen=True, slots=True, eq=False)
class Branch:
    """A stretch of crack between two tips or junctions, or a closed loop.

    Branches that meet share their end point exactly.

    Attributes:
        points_xy: (N, 2) centre line; whole numbers are pixel centres.
        width_px: (N,) opening that holds around each point; NaN where the photo shows none.
        width_low_px, width_high_px: (N,) ends of its 95% interval.
        certainty: (N,) from 0 to 1, that this is a crack's opening. Under 0.5 it is doubtful.
        photo_ids: (N,) the record of the photo that each width was read in; 0 for its own.
    """

    points_xy: Floats
    width_px: Floats
    width_low_px: Floats
    width_high_px: Floats
    certainty: Floats
    photo_ids: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    def __post_init__(self) -> None:
        if not len(self.photo_ids):
            object.__setattr__(self, "photo_ids", np.zeros(len(self.certainty), np.int32))

    @classmethod
    def join(cls, branches: Sequence["Branch"]) -> Self:
        """Return the points of several, one after another."""
        return cls(*map(np.concatenate, zip(*(b._columns for b in branches), strict=True)))

    @classmethod
    def unread(cls, points_xy: Floats) -> Self:
        """Return a line that has no width anywhere."""
        unknown = np.full(len(points_xy), np.nan)
        return cls(points_xy, unknown, unknown, unknown, np.zeros(len(points_xy)))

    def take(self, places: slice | Ints | Mask) -> "Branch":
        return Branch(*(column[places] for column in self._columns))

    def split(self, like: Sequence["Branch"]) -> tuple["Branch", ...]:
        """Undo ``join``."""
        stops = np.cumsum([branch.count for branch in like]).tolist()
        return tuple(map(self.take, map(slice, [0, *stops], stops)))

    def replace_readings(self, where: Mask, others: "Branch") -> "Branch":
        """Take these readings from a branch that has as many points, or just one."""
        pairs = zip(others._columns[1:], self._columns[1:], strict=True)
        return Branch(self.points_xy, *(np.where(where, new, old) for new, old in pairs))

    def drop_readings(self, where: Mask) -> "Branch":
        unread = replace(Branch.unread(self.points_xy), photo_ids=self.photo_ids)
        return self.replace_readings(where, unread)

    @property
    def count(self) -> int:
        return len(self.points_xy)

    @property
    def widths_px(self) -> Floats:
        """(3, N) the best estimates, and the low and the high ends of their intervals."""
        return np.array([self.width_px, self.width_low_px, self.width_high_px], float)

    def with_widths(self, widths_px: Floats) -> "Branch":
        best, low, high = widths_px
        return replace(self, width_px=best, width_low_px=low, width_high_px=high)

    @property
    def _columns(self) -> tuple[Any, ...]:
        widths = self.width_px, self.width_low_px, self.width_high_px
        return self.points_xy, *widths, self.certainty, self.photo_ids

    @property
    def is_sound(self) -> Mask:
        return np.asarray(self.certainty >= SOUND_CERTAINTY)

    def to_table(self) -> Floats:
        """Return a row for each point: x, y, the width, its low and high ends and its certainty."""
        return np.column_stack(
            [self.points_xy, self.width_px, self.width_low_px, self.width_high_px, self.certainty]
        )

    @classmethod
    def from_table(cls, table: Floats) -> Self:
        return cls(table[:, :2], *table[:, 2:].T)


@dataclass(frozen=True, slots=True)
class Width:
    """A best estimate and its 95% interval. In millimetres, that allows for the scale's error too.

    Attributes:
        xy: Where it was read; None for a mean.
    """

    px: float
    interval_px: Interval
    xy: tuple[float, float] | None = None
    mm: float | None = None
    interval_mm: Interval | None = None

    @property
    def size(self) -> float:
        """In millimetres where there is a scale, and else in pixels."""
        return self.px if self.mm is None else self.mm


@dataclass(frozen=True, slots=True)
class GaugeReading:
    """A width that was read on site.

    Attributes:
        is_widest: The inspector says that the crack is nowhere wider.
        in_photo: What the photo shows at that place, if anything.
        photo_id: The record of the photo in which it was entered.
    """

    xy: tuple[float, float]
    mm: float
    is_widest: bool = False
    in_photo: Width | None = None
    photo_id: int = 0


@dataclass(frozen=True, slots=True)
class GradeOverride:
    """A reviewer's grade, under the standard of this name."""

    standard: str
    grade: str
    reason: str


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    """A part of a branch that lies in one class.

    Attributes:
        grade: Its class, or "unknown" where it has no reliable width. None without a standard or a
            scale.
    """

    points_xy: Floats
    length_mm: float | None
    grade: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Tracing:
    """One connected network of branches, as it was measured. Without a reliable reading, no width.

    Attributes:
        number: Counts from 1 on its surface, and is the same in every photo of that.
        length_px: The summed length of all branches.
        width_doubtful: The widest doubtful reading, if it is wider than ``width_max``.
        direction_deg: The prevailing direction: 0 is level, 90 upright, 45 rises to the right.
        is_pattern: It encloses cells, or runs every way.
        confidence: From 0 to 1, by the model's output and its shape; None for a user's mask.
        is_drawn: A reviewer drew it.
        id: Tells it from all others in a results folder, for good. None until it is stored.
    """

    number: int
    branches: tuple[Branch, ...] = field(repr=False)
    length_px: float
    width_mean: Width | None
    width_max: Width | None
    width_doubtful: Width | None
    direction_deg: float
    is_pattern: bool
    flags: tuple[Flag, ...]
    confidence: float | None = None
    is_drawn: bool = False
    id: str | None = None

    @property
    def is_doubtful(self) -> bool:
        """It may be no crack, and counts in no total until a reviewer accepts it."""
        return Flag.DOUBTFUL in self.flags

    @property
    def is_sealed(self) -> bool:
        """It lies under sealant: it has a length but no width, and counts apart from open ones."""
        return Flag.SEALED in self.flags

    @property
    def widest_xy(self) -> tuple[float, float]:
        """Where its greatest width is; failing that, its doubtful one; failing that, its middle."""
        if (width := self.width_max or self.width_doubtful) and width.xy:
            return width.xy
        line_xy = max((branch.points_xy for branch in self.branches), key=len)
        x, y = line_xy[len(line_xy) // 2].tolist()
        return x, y

    @property
    def width_mean_px(self) -> float | None:
        return None if self.width_mean is None else self.width_mean.px

    @property
    def width_mean_interval_px(self) -> Interval | None:
        return None if self.width_mean is None else self.width_mean.interval_px

    @property
    def width_max_px(self) -> float | None:
        return None if self.width_max is None else self.width_max.px

    @property
    def width_max_interval_px(self) -> Interval | None:
        return None if self.width_max is None else self.width_max.interval_px


@dataclass(frozen=True, slots=True, eq=False)
class Crack(Tracing):
    """A tracing under a review, a scale and a standard. Without a scale, millimetres are None.

    Attributes:
        mm_per_px: The scale at its widest point.
        grade: The class of its best estimate of width, under the standard that was asked for.
        possible_grades: Every class that its interval reaches into, the mildest first.
        grade_if_accepted: What its grade would become if its doubtful readings were true.
        review: What a reviewer made of it, if anything.
        is_judged: A reviewer has seen it as it is now, and given a verdict.
        needs_review: It decides a grade and has no verdict, or has a doubt that matters. A report
            is a draft while any crack does.
        is_outdated: A verdict or a grade was given to it, but it has since become another thing.
        override: The reviewer's grade, which ``grade`` then is, with its reason.
        grade_measured: Under an override, the grade that its width gives.
        spacing_mm: Of map cracking, under a standard that grades by it.
    """

    mm_per_px: float | None = None
    length_mm: float | None = None
    stretches: tuple[Stretch, ...] = field(default=(), repr=False)
    type: CrackType | None = None
    grade: str | None = None
    possible_grades: tuple[str, ...] = ()
    grade_if_accepted: str | None = None
    review: Verdict | None = None
    note: str = ""
    is_judged: bool = False
    needs_review: bool = False
    is_outdated: bool = False
    gauge_readings: tuple[GaugeReading, ...] = ()
    override: GradeOverride | None = None
    grade_measured: str | None = None
    spacing_mm: float | None = None

    @classmethod
    def from_tracing(cls, tracing: Tracing, **judged: Any) -> Self:
        measured = {one.name: getattr(tracing, one.name) for one in fields(Tracing)}
        return cls(**measured, **judged)

    @property
    def width_in_question(self) -> Width | None:
        """The reading that a verdict on it is about: its doubtful one, where that matters."""
        is_doubted = Flag.TO_CHECK in self.flags or self.width_max is None
        return self.width_doubtful if is_doubted else self.width_max

    @property
    def question_xy(self) -> tuple[float, float]:
        """Where that reading is; failing that, its middle."""
        width = self.width_in_question
        return width.xy if width and width.xy else self.widest_xy

    @property
    def is_gauged(self) -> bool:
        """Its greatest width was read on site."""
        return any(reading.mm == self.width_max_mm for reading in self.gauge_readings)

    @property
    def length_mm_by_grade(self) -> dict[str, float]:
        """A counted, open crack's length in each class, and where its width is "unknown"."""
        lengths_mm: dict[str, float] = {}
        for stretch in () if self.is_doubtful or self.is_sealed else self.stretches:
            if stretch.grade is not None and stretch.length_mm is not None:
                lengths_mm[stretch.grade] = lengths_mm.get(stretch.grade, 0) + stretch.length_mm
        return lengths_mm

    @property
    def width_mean_mm(self) -> float | None:
        return None if self.width_mean is None else self.width_mean.mm

    @property
    def width_mean_interval_mm(self) -> Interval | None:
        return None if self.width_mean is None else self.width_mean.interval_mm

    @property
    def width_max_mm(self) -> float | None:
        return None if self.width_max is None else self.width_max.mm

    @property
    def width_max_interval_mm(self) -> Interval | None:
        return None if self.width_max is None else self.width_max.interval_mm


AnyTracing = TypeVar("AnyTracing", bound=Tracing)


def clear_doubt(crack: AnyTracing) -> AnyTracing:
    return replace(crack, flags=tuple(flag for flag in crack.flags if flag not in DOUBT_FLAGS))


def find_widest(cracks: Iterable[AnyTracing]) -> AnyTracing | None:
    sizes = {crack: crack.width_max.size for crack in cracks if crack.width_max}
    return max(sizes, key=sizes.__getitem__, default=None)

"""What an inspection finds. Geometry is kept in pixels; millimetres are derived from it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, TypeAlias

from cracktrace.core.arrays import Floats, Mask

Interval: TypeAlias = tuple[float, float]


class Flag(StrEnum):
    """A reason to read a crack's figures with care."""

    GRADE_UNCERTAIN = "grade_uncertain"
    HAIRLINE = "hairline"
    LEAVES_PHOTO = "leaves_photo"
    NO_SCALE = "no_scale"
    TOO_BLURRED = "too_blurred"
    TOO_THIN = "too_thin"
    WIDTH_FROM_MASK = "width_from_mask"


class PhotoFlag(StrEnum):
    """A reason to read a whole photo's figures with care."""

    BLURRED = "blurred"
    DARK = "dark"
    LOW_RESOLUTION = "low_resolution"
    NO_SCALE = "no_scale"
    OCCLUDED = "occluded"
    OVEREXPOSED = "overexposed"


class CrackType(StrEnum):
    LONGITUDINAL = "longitudinal"
    TRANSVERSE = "transverse"
    DIAGONAL = "diagonal"
    PATTERN = "pattern"


@dataclass(frozen=True, slots=True, eq=False)
class Branch:
    """A stretch of crack between two tips or junctions, or a closed loop.

    Branches that meet share their end point exactly.

    Attributes:
        points_xy: (N, 2) centre line; whole numbers are pixel centres.
        width_px: (N,) opening at each point; NaN where it cannot be read.
    """

    points_xy: Floats
    width_px: Floats


@dataclass(frozen=True, slots=True)
class Millimetres:
    """A crack's sizes on the surface. The 95% intervals include the scale's uncertainty."""

    length: float
    width_mean: float
    width_max: float
    width_mean_interval: Interval
    width_max_interval: Interval


@dataclass(frozen=True, slots=True, eq=False)
class Crack:
    """One connected network of branches. Its millimetre values are None without a scale.

    Attributes:
        number: Counts from 1 within a photo, longest first.
        length_px: The summed length of all branches.
        widest_xy: Where ``width_max_px`` was read.
        direction_deg: The prevailing direction: 0 is level, 90 upright, 45 rises to the right.
        is_pattern: It encloses cells, or runs every way.
        confidence: From 0 to 1, by the model's output and its shape; None for a user's mask.
        mm_per_px: The scale at its widest point.
        grade: The class of its best estimate of width, under the standard that was asked for.
        possible_grades: Every class that its interval reaches into, the mildest first.
        review: What a reviewer made of it, if anything.
    """

    number: int
    branches: tuple[Branch, ...] = field(repr=False)
    length_px: float
    width_mean_px: float
    width_max_px: float
    width_mean_interval_px: Interval
    width_max_interval_px: Interval
    widest_xy: tuple[float, float]
    direction_deg: float
    is_pattern: bool
    flags: tuple[Flag, ...]
    confidence: float | None = None
    mm_per_px: float | None = None
    mm: Millimetres | None = None
    type: CrackType | None = None
    grade: str | None = None
    possible_grades: tuple[str, ...] = ()
    review: Literal["accepted", "rejected", "added"] | None = None
    note: str = ""

    @property
    def length_mm(self) -> float | None:
        return None if self.mm is None else self.mm.length

    @property
    def width_mean_mm(self) -> float | None:
        return None if self.mm is None else self.mm.width_mean

    @property
    def width_max_mm(self) -> float | None:
        return None if self.mm is None else self.mm.width_max

    @property
    def width_mean_interval_mm(self) -> Interval | None:
        return None if self.mm is None else self.mm.width_mean_interval

    @property
    def width_max_interval_mm(self) -> Interval | None:
        return None if self.mm is None else self.mm.width_max_interval


@dataclass(frozen=True, slots=True, eq=False)
class Inspection:
    """One photo's result. ``mask`` has the upright photo's shape and holds exactly ``cracks``.

    Attributes:
        mm_per_px: With a marker card, the scale at the card.
        notes: A sentence on each flag: its cause, and what to do.
    """

    mask: Mask = field(repr=False)
    cracks: tuple[Crack, ...]
    mm_per_px: float | None
    flags: tuple[PhotoFlag, ...] = ()
    notes: tuple[str, ...] = ()

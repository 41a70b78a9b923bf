"""What an inspection finds. Geometry is kept in pixels; millimetres are derived from it."""

from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Real

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.errors import UsageError

# From a microscope's view to a high drone flight's.
MM_PER_PX_RANGE = (1e-4, 1e3)


class Flag(StrEnum):
    """A reason to read a crack's figures with care."""

    HAIRLINE = "hairline"
    LEAVES_PHOTO = "leaves_photo"
    WIDTH_FROM_MASK = "width_from_mask"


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


@dataclass(frozen=True, slots=True, eq=False)
class Crack:
    """One connected network of branches. Its millimetre values are None without a scale.

    Attributes:
        number: Counts from 1 within a photo, longest first.
        length_px: The summed length of all branches.
        widest_xy: Where ``width_max_px`` was read.
        direction_deg: The prevailing direction: 0 is level, 90 upright, 45 rises to the right.
    """

    number: int
    branches: tuple[Branch, ...] = field(repr=False)
    length_px: float
    width_mean_px: float
    width_max_px: float
    widest_xy: tuple[float, float]
    direction_deg: float
    flags: tuple[Flag, ...]
    mm_per_px: float | None = None

    @property
    def length_mm(self) -> float | None:
        return self._mm(self.length_px)

    @property
    def width_mean_mm(self) -> float | None:
        return self._mm(self.width_mean_px)

    @property
    def width_max_mm(self) -> float | None:
        return self._mm(self.width_max_px)

    def _mm(self, size_px: float) -> float | None:
        return None if self.mm_per_px is None else size_px * self.mm_per_px


@dataclass(frozen=True, slots=True, eq=False)
class Inspection:
    """One photo's result. ``mask`` has the upright photo's shape and holds exactly ``cracks``."""

    mask: Mask = field(repr=False)
    cracks: tuple[Crack, ...]
    mm_per_px: float | None


def checked_scale(mm_per_px: object) -> float | None:
    """Return the scale as a float, or refuse one that no camera has."""
    if mm_per_px is None:
        return None
    low, high = MM_PER_PX_RANGE
    if mm_per_px is not True and isinstance(mm_per_px, Real) and low <= float(mm_per_px) <= high:
        return float(mm_per_px)
    raise UsageError(
        f"The scale must be a number from {low:g} to {high:g} millimetres per pixel, "
        f"not {mm_per_px!r}."
    )

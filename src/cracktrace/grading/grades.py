"""A crack's grade and type, and whether a photo is fine enough to grade on."""

from dataclasses import replace

from cracktrace.core.cracks import Crack, CrackType, Flag, Interval
from cracktrace.core.numbers import checked_number
from cracktrace.grading.standard import Standard

# Up the photo: the direction of travel in a vehicle's frames, and north in a mosaic.
DEFAULT_AXIS_DEG = 90.0
_ALIGNED_WITHIN_DEG = 30
# At this width, a reading's interval is 40% either way; at one pixel it is 55%.
_PX_TO_RESOLVE = 2


def assign_grade(crack: Crack, standard: Standard, width_mm: float, interval_mm: Interval) -> Crack:
    """Grade by the best estimate, and say which other grades its interval allows."""
    low, best, high = map(standard.rank_of, (interval_mm[0], width_mm, interval_mm[1]))
    names = standard.names
    return replace(
        crack,
        grade=names[best],
        possible_grades=tuple(names[low : high + 1]),
        flags=(Flag.GRADE_UNCERTAIN,) * (low < high) + crack.flags,
    )


def checked_axis_deg(given: object) -> float:
    return checked_number(given, "The axis", (-360, 360), "degrees") % 180


def crack_type(direction_deg: float, axis_deg: float, *, is_pattern: bool) -> CrackType:
    off_axis_deg = abs((direction_deg - axis_deg + 90) % 180 - 90)
    if is_pattern:
        return CrackType.PATTERN
    if off_axis_deg <= _ALIGNED_WITHIN_DEG:
        return CrackType.LONGITUDINAL
    return CrackType.TRANSVERSE if off_axis_deg >= 90 - _ALIGNED_WITHIN_DEG else CrackType.DIAGONAL


def coarsest_mm_per_px(standard: Standard) -> float:
    """Return the largest pixel that still resolves the standard's finest limit."""
    return standard.limits_mm[0] / _PX_TO_RESOLVE

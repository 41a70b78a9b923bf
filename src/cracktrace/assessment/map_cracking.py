"""Grades that do not go by width: those of map cracking, and of cracks in steel."""

from dataclasses import replace

import shapely

from cracktrace.calibration.scale import Scale
from cracktrace.core.cracks import Crack, Flag
from cracktrace.core.readings import join_points
from cracktrace.grading.standard import Standard


def measure_spacing_mm(crack: Crack, scale: Scale) -> float | None:
    """Return how far apart a network's lines are: a square grid has a length of 2 / s per area.

    A fork or a cross is shorter than the way round it, and has no spacing.
    """
    if not (crack.is_pattern and crack.length_mm):
        return None
    hull = shapely.multipoints(scale.on_surface(join_points(crack.branches)[::4])).convex_hull
    return float(2 * hull.area / crack.length_mm) if crack.length_mm > hull.length else None


def raise_grade(crack: Crack, standard: Standard | None) -> Crack:
    """Lift a crack and its stretches to the mildest class that the standard allows it."""
    if standard is None or crack.is_doubtful or crack.is_sealed:
        return crack
    if not (least := standard.find_least_rank(crack.spacing_mm)):
        return crack

    def lift(grade: str | None) -> str:
        return grade if grade in standard.names[least:] else standard.names[least]

    possible = tuple(dict.fromkeys(map(lift, crack.possible_grades or [None])))
    return replace(
        crack,
        grade=lift(crack.grade),
        possible_grades=possible,
        flags=tuple(f for f in crack.flags if f != Flag.GRADE_UNCERTAIN or len(possible) > 1),
        stretches=tuple(replace(one, grade=lift(one.grade)) for one in crack.stretches),
    )

"""One photo's cracks under a scale and a standard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cracktrace.assessment.corrections import (
    apply_gauge_readings,
    measure_finding,
    override_grade,
    state_gauged_width,
)
from cracktrace.assessment.map_cracking import measure_spacing_mm, raise_grade
from cracktrace.assessment.parts import fit_to_view
from cracktrace.assessment.sizes import apply_scale, grade_crack, split_stretches
from cracktrace.calibration.scale import Scale
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.cracks import Crack, CrackType, Flag, PhotoFlag, Tracing, Width, find_widest
from cracktrace.core.findings import Finding
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.readings import accept_widths
from cracktrace.grading.grades import DEFAULT_AXIS_DEG, coarsest_mm_per_px, crack_type
from cracktrace.grading.standard import MM_PER_FOOT, MM_PER_INCH, Standard

UNJUDGEABLE = {PhotoFlag.BLURRED, PhotoFlag.DARK, PhotoFlag.OCCLUDED, PhotoFlag.OVEREXPOSED}
_NOTES = {
    PhotoFlag.BLURRED: "The photo is blurred or shows no detail: thin cracks may be missed.",
    PhotoFlag.DARK: "The photo is dark: cracks may be missed, and widths are less sure.",
    PhotoFlag.OVEREXPOSED: "The photo is overexposed: thin cracks may be missed or read narrow.",
    PhotoFlag.OCCLUDED: "The photo is listed as occluded.",
    PhotoFlag.KEPT: "Its reviewed result is from an earlier run, whose files or model differed.",
}
# Beyond this, a mosaic shows only the cracks that a finger fits into.
_COARSE_MAP_MM_PER_PX = 10


@dataclass(frozen=True, slots=True, eq=False)
class Assessment:
    """``notes`` has a sentence for each of the photo's flags."""

    scale: Scale | None
    cracks: tuple[Crack, ...]
    notes: dict[PhotoFlag, str]
    standard: Standard | None
    findings: tuple[Finding, ...] = ()

    @property
    def is_surveyed(self) -> bool:
        """Whether finding no crack means that there is none to see."""
        return UNJUDGEABLE.isdisjoint(self.notes)

    @property
    def mm_per_px(self) -> float | None:
        return None if self.scale is None else self.scale.mm_per_px

    @property
    def sound_cracks(self) -> list[Crack]:
        """The open cracks that count: all but the doubtful."""
        return [crack for crack in self.cracks if not (crack.is_doubtful or crack.is_sealed)]

    @property
    def sealed_cracks(self) -> list[Crack]:
        return [crack for crack in self.cracks if crack.is_sealed and not crack.is_doubtful]

    @property
    def length_mm(self) -> float | None:
        return None if self.scale is None else sum(c.length_mm or 0 for c in self.sound_cracks)

    @property
    def length_mm_by_grade(self) -> dict[str, float]:
        lengths_mm: dict[str, float] = defaultdict(float)
        for crack in self.cracks:
            for grade, length_mm in crack.length_mm_by_grade.items():
                lengths_mm[grade] += length_mm
        return lengths_mm

    @property
    def widest(self) -> Crack | None:
        return find_widest(self.cracks)

    @property
    def width_max(self) -> Width | None:
        return widest.width_max if (widest := self.widest) else None

    @property
    def grade(self) -> str | None:
        return (
            self.standard.names[self.worst_rank] if self.standard and self.worst_rank >= 0 else None
        )

    @property
    def worst_rank(self) -> int:
        """The number of the worst grade among its cracks, or -1 if none has one."""
        names = self.standard.names if self.standard else []
        return max((names.index(crack.grade) for crack in self.cracks if crack.grade), default=-1)


@dataclass(frozen=True, slots=True)
class Assessor:
    scaling: Scaling = field(default_factory=Scaling)
    standard: Standard | None = None
    axis_deg: float = DEFAULT_AXIS_DEG
    units: Literal["mm", "in"] = "mm"

    def assess(
        self,
        tracings: Sequence[Tracing],
        findings: Sequence[Finding],
        facts: PhotoFacts,
        size_px: tuple[int, int],
    ) -> Assessment:
        """Assess a photo that stands alone, and has no review."""
        found = self.scaling.scale_of(facts, size_px)
        scale, notes = (
            None if isinstance(found, str) else found,
            self.explain(found, facts, size_px),
        )
        cracks = (self.assess_crack(Crack.from_tracing(one), scale, facts) for one in tracings)
        measured = tuple(measure_finding(finding, scale) for finding in findings)
        flagged = self.flag_for_review(list(filter(None, cracks)))
        return Assessment(scale, flagged, notes, self.standard, measured)

    def explain(
        self,
        scale: Scale | str,
        facts: PhotoFacts,
        size_px: tuple[int, int],
        more_flags: Sequence[PhotoFlag] = (),
    ) -> dict[PhotoFlag, str]:
        """Return a sentence on each of a photo's flags. ``scale`` may be why it has none."""
        notes = {flag: _NOTES[flag] for flag in (*map(PhotoFlag, facts.faults), *more_flags)}
        if not isinstance(scale, str):
            if note := self._resolution_note(scale, size_px):
                notes[PhotoFlag.LOW_RESOLUTION] = note
        elif self._wants_scale(facts):
            notes[PhotoFlag.NO_SCALE] = f"The photo has no scale. {scale}"
        return notes

    def assess_crack(self, crack: Crack, scale: Scale | None, facts: PhotoFacts) -> Crack | None:
        """Give a crack its millimetres and its grade. None if it is too far off to measure."""
        if (near := fit_to_view(crack, scale)) is None:
            return None
        if scale is None and self._wants_scale(facts):
            near = replace(near, flags=(*near.flags, Flag.NO_SCALE))
        assessed = self._correct_and_grade(near, scale)
        if assessed.width_doubtful is None or scale is None or self.standard is None:
            return assessed
        if_accepted = self._correct_and_grade(accept_widths(near), scale)
        return replace(assessed, grade_if_accepted=if_accepted.grade)

    def assess_part(self, part: Crack, whole: Crack, scale: Scale | None) -> Crack:
        """Measure what one photo shows of a crack that is assessed already."""
        flags = tuple(flag for flag in part.flags if flag != Flag.GRADE_UNCERTAIN)
        blank = replace(
            part, grade=None, possible_grades=(), flags=flags, spacing_mm=whole.spacing_mm
        )
        graded = self._grade(blank, scale, is_part=True)
        if whole.override is not None:
            graded = override_grade(replace(graded, grade=whole.grade_measured), self.standard)
        return graded

    def flag_for_review(self, cracks: Sequence[Crack]) -> tuple[Crack, ...]:
        """Mark, among a surface's cracks, the doubts that matter and the cracks that decide.

        A doubt matters if it would change a grade or, where there are none, the greatest width. A
        grade is decided by each crack above the mildest class, and by the worst.
        """
        names = self.standard.names if self.standard else []
        severities = {
            crack: (names.index(crack.grade) if crack.grade else 0, crack.width_max.size)
            for crack in cracks
            if crack.width_max and crack.review != "rejected"
        }
        worst = max(severities, key=severities.__getitem__, default=None)
        greatest = max((size for _, size in severities.values()), default=0)

        def matters(crack: Crack) -> bool:
            if crack.width_doubtful is None:
                return False
            if crack.grade_if_accepted is None:
                return crack.width_doubtful.size > greatest
            # One more crack of the mildest class changes no grade, unless it is the first.
            return crack.grade_if_accepted != (crack.grade or (names[0] if greatest else None))

        def flag(crack: Crack) -> Crack:
            decides = crack is worst or (crack in severities and severities[crack][0] > 0)
            if Flag.TO_CHECK not in crack.flags and matters(crack):
                crack = replace(crack, flags=(Flag.TO_CHECK, *crack.flags))
            is_open = (
                crack.review != "rejected"
                if Flag.TO_CHECK in crack.flags
                else decides and not (crack.is_judged or crack.is_gauged)
            )
            return replace(crack, needs_review=True) if is_open or crack.is_outdated else crack

        return tuple(map(flag, cracks))

    def _wants_scale(self, facts: PhotoFacts) -> bool:
        return self.scaling.is_asked_for or bool(facts.map_fault)

    def _correct_and_grade(self, crack: Crack, scale: Scale | None) -> Crack:
        typed = self._assign_type(apply_gauge_readings(crack, scale), scale)
        return override_grade(self._grade(typed, scale), self.standard)

    def _grade(self, crack: Crack, scale: Scale | None, *, is_part: bool = False) -> Crack:
        if scale is None:
            return replace(crack, stretches=split_stretches(crack))
        crack, profile = apply_scale(crack, scale)
        crack = state_gauged_width(crack)
        crack = replace(crack, stretches=split_stretches(crack, profile, self.standard))
        if not is_part and self.standard and self.standard.spacings:
            crack = replace(crack, spacing_mm=measure_spacing_mm(crack, scale))
        return raise_grade(grade_crack(crack, profile, self.standard), self.standard)

    def _assign_type(self, crack: Crack, scale: Scale | None) -> Crack:
        if crack.is_sealed:
            return replace(crack, type=CrackType.SEALED)
        angles_deg = [crack.direction_deg, self.axis_deg]
        if scale is not None and scale.to_mm is not None:  # Tilt changes angles.
            turns = np.radians(angles_deg)
            steps_xy = np.vstack([[0, 0], np.column_stack([np.cos(turns), -np.sin(turns)])])
            origin, *ends = scale.on_surface(steps_xy + crack.widest_xy)
            steps_mm = [end - origin for end in ends]
            if scale.source == "plane":  # Lines along a road converge, but its sides do not.
                steps_mm[1] = steps_xy[2] @ scale.find_upright(crack.widest_xy)
            angles_deg = [float(np.degrees(np.arctan2(*step))) for step in steps_mm]
        return replace(crack, type=crack_type(*angles_deg, is_pattern=crack.is_pattern))

    def _resolution_note(self, scale: Scale, size_px: tuple[int, int]) -> str | None:
        needed = None if self.standard is None else coarsest_mm_per_px(self.standard)
        unit, mm = self.units, MM_PER_INCH if self.units == "in" else 1
        pixel = f"At {scale.mm_per_px / mm:.3g} {unit} per pixel"
        if needed is None or scale.mm_per_px <= needed:
            is_coarse = scale.source == "map" and scale.mm_per_px > _COARSE_MAP_MM_PER_PX
            return f"{pixel}, the mosaic is too coarse for most cracks." if is_coarse else None
        closer = needed / scale.mm_per_px
        if scale.distance_m:
            far, far_mm = ("ft", MM_PER_FOOT) if unit == "in" else ("m", 1000)
            advice = f"Shoot from {1000 * scale.distance_m * closer / far_mm:.2g} {far} or closer"
        else:
            advice = f"Shoot from {100 * closer:.2g}% of the distance or closer"
        if scale.source != "map":
            advice += f", so that the photo spans {needed * size_px[0] / mm:,.0f} {unit} at most"
        return (
            f"{pixel}, the standard's finest limit of {2 * needed / mm:.3g} {unit} cannot be "
            f"resolved: that takes {needed / mm:.3g} {unit} per pixel. {advice}."
        )

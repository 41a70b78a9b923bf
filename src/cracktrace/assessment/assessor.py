"""One photo's cracks under a scale and a standard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cracktrace.assessment.corrections import (
    apply_gauge_readings,
    measure_finding,
    override_grade,
    state_gauged_width,
)
from cracktrace.assessment.parts import fit_to_view
from cracktrace.assessment.sizes import apply_scale, grade_crack, split_stretches
from cracktrace.calibration.scale import Scale
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.cracks import Crack, CrackType, Flag, PhotoFlag, Tracing, Width, find_widest
from cracktrace.core.findings import Finding
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.readings import accept_widths
from cracktrace.core.review import UNREVIEWED, Review
from cracktrace.grading.grades import DEFAULT_AXIS_DEG, coarsest_mm_per_px, crack_type
from cracktrace.grading.standard import Standard

_UNJUDGEABLE = {PhotoFlag.BLURRED, PhotoFlag.DARK, PhotoFlag.OCCLUDED, PhotoFlag.OVEREXPOSED}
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
        return _UNJUDGEABLE.isdisjoint(self.notes)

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

    def find_scale(
        self,
        facts: PhotoFacts,
        size_px: tuple[int, int],
        review: Review,
        listed_mm_per_px: float | None,
    ) -> Scale | str:
        """Return a photo's scale, or a sentence on why it has none. A reviewer's comes first."""
        if review.scale is not None:
            return Scale("reviewer", *review.scale)
        return self.scaling.scale_of(facts, size_px, listed_mm_per_px)

    def assess(
        self,
        tracings: Sequence[Tracing],
        facts: PhotoFacts,
        size_px: tuple[int, int],
        review: Review = UNREVIEWED,
        *,
        listed_mm_per_px: float | None = None,
        more_flags: Sequence[PhotoFlag] = (),
        with_rejected: bool = False,
    ) -> Assessment:
        cracks = review.apply(tracings, with_rejected=with_rejected)
        notes = {flag: _NOTES[flag] for flag in (*map(PhotoFlag, facts.faults), *more_flags)}
        scale = self.find_scale(facts, size_px, review, listed_mm_per_px)
        if isinstance(scale, str):
            if self.scaling.is_asked_for or facts.map_fault:
                notes[PhotoFlag.NO_SCALE] = f"The photo has no scale. {scale}"
                cracks = [replace(crack, flags=(*crack.flags, Flag.NO_SCALE)) for crack in cracks]
            assessed = self._assess_cracks(cracks, None)
            return Assessment(None, assessed, notes, self.standard, review.findings)
        if note := self._resolution_note(scale, size_px):
            notes[PhotoFlag.LOW_RESOLUTION] = note
        cracks = fit_to_view(cracks, scale)
        findings = tuple(measure_finding(finding, scale) for finding in review.findings)
        return Assessment(scale, self._assess_cracks(cracks, scale), notes, self.standard, findings)

    def _assess_crack(self, crack: Crack, scale: Scale | None) -> Crack:
        return override_grade(self._grade(apply_gauge_readings(crack, scale), scale), self.standard)

    def _grade(self, crack: Crack, scale: Scale | None) -> Crack:
        crack, standard = self._assign_type(crack, scale), self.standard
        if scale is None:
            return replace(crack, stretches=split_stretches(crack))
        crack, profile = apply_scale(crack, scale)
        crack = state_gauged_width(crack)
        crack = replace(crack, stretches=split_stretches(crack, profile, standard))
        return grade_crack(crack, profile, standard)

    def _assess_cracks(self, stored: Sequence[Crack], scale: Scale | None) -> tuple[Crack, ...]:
        """Flag what would change a grade if true or, where there are none, the greatest width."""
        assessed = [self._assess_crack(crack, scale) for crack in stored]
        standing = [crack for crack in assessed if crack.review != "rejected"]
        greatest = max((crack.width_max.size for crack in standing if crack.width_max), default=0)

        def flag(as_stored: Crack, crack: Crack) -> Crack:
            if crack.width_doubtful is None:
                return crack
            if scale is None or self.standard is None:
                matters = crack.width_doubtful.size > greatest
            else:
                grade = self._assess_crack(accept_widths(as_stored), scale).grade
                # One more crack of the mildest class changes no grade, unless it is the first.
                now = crack.grade or (self.standard.names[0] if greatest else None)
                matters, crack = grade != now, replace(crack, grade_if_accepted=grade)
            is_new = matters and Flag.TO_CHECK not in crack.flags
            return replace(crack, flags=(Flag.TO_CHECK, *crack.flags)) if is_new else crack

        return self._mark_for_review(list(map(flag, stored, assessed)))

    def _mark_for_review(self, cracks: Sequence[Crack]) -> tuple[Crack, ...]:
        """A grade is decided by each crack above the mildest class, and by a photo's worst."""
        names = self.standard.names if self.standard else []
        severities = {
            crack: (names.index(crack.grade) if crack.grade else 0, crack.width_max.size)
            for crack in cracks
            if crack.width_max and crack.review != "rejected"
        }
        worst = max(severities, key=severities.__getitem__, default=None)

        def needs_review(crack: Crack) -> bool:
            if Flag.TO_CHECK in crack.flags:
                return crack.review != "rejected"
            decides = crack is worst or (crack in severities and severities[crack][0] > 0)
            return decides and not (crack.is_judged or crack.is_gauged)

        return tuple(replace(c, needs_review=True) if needs_review(c) else c for c in cracks)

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
        pixel = f"At {scale.mm_per_px:.3g} mm per pixel"
        if needed is None or scale.mm_per_px <= needed:
            is_coarse = scale.source == "map" and scale.mm_per_px > _COARSE_MAP_MM_PER_PX
            return f"{pixel}, the mosaic is too coarse for most cracks." if is_coarse else None
        closer = needed / scale.mm_per_px
        if scale.distance_m:
            advice = f"Shoot from {scale.distance_m * closer:.2g} m or closer"
        else:
            advice = f"Shoot from {100 * closer:.2g}% of the distance or closer"
        if scale.source != "map":
            advice += f", so that the photo spans {needed * size_px[0]:,.0f} mm at most"
        return (
            f"{pixel}, the standard's finest limit of {2 * needed:.3g} mm cannot be resolved: "
            f"that takes {needed:.3g} mm per pixel. {advice}."
        )

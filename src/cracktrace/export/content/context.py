"""What all parts of a report share: its figures, and one way of wording them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from cracktrace.export.blocks import Cell
from cracktrace.export.tables import Tabulated
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.grading.defect_kinds import STRUCTURAL_REVIEW
from cracktrace.grading.palette import FINDING, STRUCTURAL, grade_colours
from cracktrace.results.reading import Results
from cracktrace.results.run_info import RunInfo
from cracktrace.survey.quantities import Amount
from cracktrace.survey.register import Defect

NONE = "\N{EN DASH}"
# Sums have no scale of their own, and get the digits that this one would give.
_SUM_MM_PER_PX = 0.1


@dataclass(frozen=True, eq=False)
class Report:
    results: Results
    found: Tabulated

    @property
    def run(self) -> RunInfo:
        return self.found.registrar.run

    @property
    def totals(self) -> Totals:
        return self.found.totals

    @property
    def is_survey(self) -> bool:
        return self.run.section_m is not None

    @cached_property
    def units(self) -> Units:
        return Units(self.run.shown_units).fit_lengths(self.totals.quantities.open.length_mm)

    @cached_property
    def defects(self) -> list[Defect]:
        return self.totals.defects

    @cached_property
    def numbers(self) -> dict[str, str]:
        """By the defects' keys."""
        return {defect.key: defect.number for defect in self.defects}

    def show_grade(self, grade: str | None, small: str = "") -> Cell:
        return Cell(grade or NONE, small, self._colours.get(grade, FINDING) if grade else None)

    def word_length(self, length_mm: float | None, length_px: float | None = None) -> str:
        """Pixels are given only where no photo has a scale."""
        if length_mm:
            return self.units.length(length_mm, _SUM_MM_PER_PX)
        if length_px:
            return "no scale" if self.totals.mm_per_px else self.units.length(length_px, None)
        return NONE

    def round_mm(self, length_mm: float) -> float:
        """Return a length as it is printed. A total is the sum of such, so that rows add up."""
        step_mm = self.units.find_length_step_mm()
        return round(length_mm / step_mm) * step_mm

    def add_up_mm(self, amounts: Iterable[Amount]) -> float:
        return sum(self.round_mm(amount.length_mm) for amount in amounts)

    def word_size(self, defect: Defect) -> Cell:
        units, width = self.units, defect.width
        if defect.area_mm2:
            return Cell(units.area(defect.area_mm2, 0))
        length = self.word_length(defect.length_mm, defect.length_px)
        if defect.kind != "crack" or length == "no scale":
            return Cell("not measured" if length == NONE else length)
        if width is None:
            return Cell(f"{length} long", "width unknown")
        is_gauged = bool(defect.gauges) and defect.gauges[-1][1] == width.mm
        wide = f"{units.gauge(width.size)} by gauge" if is_gauged else units.with_interval(width)
        return Cell(f"{length} long", wide)

    @cached_property
    def _colours(self) -> dict[str | None, str]:
        return {STRUCTURAL_REVIEW: STRUCTURAL} | grade_colours(self.run.standard)

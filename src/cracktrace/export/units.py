"""Sizes as people read them: on the surface where there is a scale, and only then."""

import math
from dataclasses import dataclass
from typing import Literal

from cracktrace.core.cracks import UNKNOWN, Width
from cracktrace.grading.standard import MM_PER_FOOT, MM_PER_INCH, Standard


@dataclass(frozen=True, slots=True)
class Units:
    """A size is in millimetres if it comes with a scale, and in pixels if not.

    Attributes:
        is_long: Lengths are in metres. None leaves that to each. Beside inches, all are in feet.
    """

    name: Literal["mm", "in"] = "mm"
    is_long: bool | None = None

    def fit_lengths(self, longest_mm: float) -> "Units":
        """Return units that give all lengths up to this one alike, as a column needs."""
        return Units(self.name, longest_mm >= 10 * self._long_unit[0])

    def find_length_step_mm(self) -> float:
        """Return what a sum of lengths is rounded to."""
        return self._long_unit[0] / 100 if self.is_long or self.name == "in" else 1

    @property
    def mm(self) -> float:
        return MM_PER_INCH if self.name == "in" else 1

    def width(self, size: float, mm_per_px: float | None) -> str:
        """Give a width to about a tenth of a pixel, which is all that can be measured."""
        return " ".join(self._parts(size, mm_per_px, step_px=0.1))

    def length(self, size: float, mm_per_px: float | None) -> str:
        per_unit, unit = self._long_unit
        if mm_per_px is not None and (self.is_long or self.name == "in"):
            return f"{size / per_unit:,.2f} {unit}"
        if mm_per_px is not None and self.is_long is None and size >= 10 * per_unit:
            return f"{size / per_unit:,.1f} {unit}"
        return " ".join(self._parts(size, mm_per_px, step_px=15))

    def convert_quantity(self, unit: str) -> tuple[str, float]:
        """Take a unit of the AASHTO manual. Return what is shown for it, and the factor to that."""
        power = {"each": 0, "ft": 1, "ft2": 2}[unit]
        if self.name == "in":
            return ("each", "ft", "sq ft")[power], 1
        return ("each", "m", "m²")[power], (MM_PER_FOOT / 1000) ** power

    def gauge(self, width_mm: float) -> str:
        """Give a width that was read on site as it was read."""
        return f"{width_mm / self.mm:.3g} {self.name}"

    def area(self, area_mm2: float | None, area_px2: float) -> str:
        if area_mm2 is None:
            return f"{area_px2:,.0f} px²"
        small, large = ((100.0, "cm²"), (1e6, "m²"))
        if self.name == "in":
            small, large = (MM_PER_INCH**2, "in²"), (MM_PER_FOOT**2, "ft²")
        per_unit, unit = large if area_mm2 >= large[0] else small
        size = area_mm2 / per_unit
        return f"{size:,.{0 if size >= 100 else 1 if size >= 10 else 2}f} {unit}"

    def scale_bar(self, picture_mm: float) -> tuple[str, float]:
        """Return the label and the millimetres of a round bar for a picture of this width."""
        per_unit, unit = (
            self._long_unit if picture_mm > 10 * self._long_unit[0] else (self.mm, self.name)
        )
        length = round_step(0.1 * picture_mm / per_unit)
        return f"{length:g} {unit}", length * per_unit

    def estimate(self, width: Width | None) -> str:
        return UNKNOWN if width is None else self.width(width.size, _mm_per_px(width))

    def interval(self, width: Width | None) -> str:
        """A gauge's reading has none."""
        if width is None or len(set(ends := width.interval_mm or width.interval_px)) == 1:
            return ""
        return "\N{EN DASH}".join(
            self._parts(end, _mm_per_px(width), step_px=0.1)[0] for end in ends
        )

    def with_interval(self, width: Width | None) -> str:
        interval = self.interval(width)
        return f"{self.estimate(width)} ({interval})" if interval else self.estimate(width)

    def class_ranges(self, standard: Standard) -> list[str]:
        """Return each class's widths in words, such as 'over 6 to 19 mm'."""
        if standard.least_class is not None:
            return [
                "any width" if name == standard.least_class else "by review"
                for name in standard.names
            ]
        limits = [f"{limit_mm / self.mm:.3g}" for limit_mm in standard.limits_mm]
        bounded = list(zip(standard.classes, limits, strict=False))
        starts = ["", *(f"{'from' if one.below else 'over'} {limit}" for one, limit in bounded)]
        ends = [*(f"{'under' if one.below else 'up to'} {limit}" for one, limit in bounded), ""]
        return [
            f"{', '.join(filter(None, pair))} {self.name}"
            for pair in zip(starts, ends, strict=True)
        ]

    @property
    def _long_unit(self) -> tuple[float, str]:
        return (MM_PER_FOOT, "ft") if self.name == "in" else (1000, "m")

    def _parts(self, size: float, mm_per_px: float | None, *, step_px: float) -> tuple[str, str]:
        per_unit, unit = (1, "px") if mm_per_px is None else (self.mm, self.name)
        decimals = max(0, math.ceil(-math.log10(step_px * (mm_per_px or 1) / per_unit)))
        if step_px < 1 and size > 0:  # No width is known to four digits.
            decimals = min(decimals, max(0, 2 - math.floor(math.log10(size / per_unit))))
        return f"{size / per_unit:,.{decimals}f}", unit


def round_step(at_least: float) -> float:
    """Return the smallest of 1, 2 and 5 times a power of ten that is no less."""
    power = 10.0 ** math.floor(math.log10(max(at_least, 1e-12)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= at_least * 0.999)


def _mm_per_px(width: Width) -> float | None:
    return None if width.mm is None else width.mm / width.px

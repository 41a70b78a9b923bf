"""Sizes as people read them: in millimetres where there is a scale, and only then."""

import math


def width_text(width_px: float, mm_per_px: float | None) -> str:
    """Give a width to about a tenth of a pixel, which is all that can be measured."""
    return _text(width_px, mm_per_px, step_px=0.1)


def length_text(length_px: float, mm_per_px: float | None) -> str:
    if mm_per_px is not None and length_px * mm_per_px >= 10_000:
        return f"{length_px * mm_per_px / 1000:,.1f} m"
    return _text(length_px, mm_per_px, step_px=5)


def _text(size_px: float, mm_per_px: float | None, *, step_px: float) -> str:
    scale, unit = (1.0, "px") if mm_per_px is None else (mm_per_px, "mm")
    decimals = max(0, math.ceil(-math.log10(step_px * scale)))
    return f"{size_px * scale:,.{decimals}f} {unit}"

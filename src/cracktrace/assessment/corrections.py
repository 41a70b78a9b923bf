"""What a reviewer knows better than the photo: gauge readings, grades and other findings."""

from dataclasses import replace

import cv2
import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.cracks import UNKNOWN, Branch, Crack, Flag, Width
from cracktrace.core.findings import Finding
from cracktrace.core.polylines import enclosed_area, resample
from cracktrace.core.readings import read_width, reading_reach_px, summarise_widths
from cracktrace.grading.standard import Standard


def apply_gauge_readings(crack: Crack, scale: Scale | None) -> Crack:
    """Put each reading in place of the photo's widths around it. That takes a scale."""
    if not crack.gauge_readings:
        return crack
    measured = Branch.join(crack.branches)
    apart_px = np.array([np.hypot(*(measured.points_xy - r.xy).T) for r in crack.gauge_readings])
    places = apart_px.argmin(axis=1).tolist()
    across = np.full(measured.count, np.nan)
    if scale is not None:
        across = np.concatenate([scale.across(branch.points_xy) for branch in crack.branches])
    readings = tuple(
        replace(reading, in_photo=_in_mm(read_width(measured, at), float(across[at])))
        for reading, at in zip(crack.gauge_readings, places, strict=True)
    )
    crack = replace(crack, gauge_readings=readings)
    if scale is None or crack.is_sealed:
        return crack

    widths_px, certainty = measured.widths_px, measured.certainty.copy()
    if limits_mm := [reading.mm for reading in readings if reading.is_widest]:
        # Just under it, so that the reading itself stays the widest.
        widths_px = np.minimum(widths_px, max(limits_mm) * (1 - 1e-12) / across)
    for number, (reading, at) in enumerate(zip(readings, places, strict=True)):
        is_own = (apart_px.argmin(axis=0) == number) & (
            apart_px[number] <= reading_reach_px(measured.width_px[at])
        )
        widths_px[:, is_own], certainty[is_own] = reading.mm / across[is_own], 1
    gauged = replace(measured.with_widths(widths_px), certainty=certainty)
    return summarise_widths(replace(crack, branches=gauged.split(crack.branches)), scale.across)


def state_gauged_width(crack: Crack) -> Crack:
    """Where a gauge gives the greatest width, it stands as read: the scale's error is not in it."""
    width = crack.width_max
    for reading in crack.gauge_readings:
        if width and width.mm and np.isclose(width.mm, reading.mm, rtol=1e-6):
            exact = Width(width.px, (width.px,) * 2, reading.xy, reading.mm, (reading.mm,) * 2)
            return replace(crack, width_max=exact)
    return crack


def override_grade(crack: Crack, standard: Standard | None) -> Crack:
    """Give the reviewer's grade to the crack, to the stretches that set its own, and to any worse.

    A grade that was given under another standard says nothing under this one.
    """
    if (override := crack.override) is None:
        return crack
    if standard is None or override.standard != standard.name:
        return replace(crack, override=None)
    if override.grade not in (names := standard.names):
        return replace(crack, override=None)
    replaced = {crack.grade or UNKNOWN, *names[names.index(override.grade) :]}
    return replace(
        crack,
        grade=override.grade,
        grade_measured=crack.grade,
        possible_grades=(override.grade,),
        flags=tuple(flag for flag in crack.flags if flag != Flag.GRADE_UNCERTAIN),
        stretches=tuple(
            replace(one, grade=override.grade) if one.grade in replaced else one
            for one in crack.stretches
        ),
    )


def measure_finding(finding: Finding, scale: Scale | None) -> Finding:
    if scale is None or finding.is_pin:
        return finding
    ring_xy = np.array([*finding.outline_xy, finding.outline_xy[0]])
    if scale.undistort is not None:  # A lens bends the sides.
        ring_xy = resample(ring_xy)
    ring_mm = scale.on_surface(ring_xy)
    across_mm = 2 * cv2.minEnclosingCircle((ring_mm - ring_mm[0]).astype(np.float32))[1]
    return replace(finding, area_mm2=enclosed_area(ring_mm), across_mm=across_mm)


def _in_mm(width: Width, mm_per_px: float) -> Width | None:
    if np.isnan(width.px):
        return None
    if np.isnan(mm_per_px):
        return width
    low_px, high_px = width.interval_px
    interval_mm = low_px * mm_per_px, high_px * mm_per_px
    return replace(width, mm=width.px * mm_per_px, interval_mm=interval_mm)

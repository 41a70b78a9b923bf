"""What a reviewer adds from the site: notes, gauge readings, grades and a scale."""

import numpy as np

from cracktrace.calibration.scale import MM_PER_PX_RANGE
from cracktrace.core.cracks import GradeOverride
from cracktrace.core.errors import UsageError
from cracktrace.core.numbers import checked_number
from cracktrace.core.polylines import length_px
from cracktrace.defects import marks
from cracktrace.files.lengths import typed_length_mm
from cracktrace.results.steps import Step
from cracktrace.review import edits
from cracktrace.review.draft import Draft
from cracktrace.review.verdicts import accept_cracks

_GAUGE_MM_RANGE, _DISTANCE_MM_RANGE = (0.01, 500), (0.01, 1e7)
_MIN_APART_PX = 10
# A click's error, and a tape's.
_CLICK_PX, _TAPE_MARGIN = 2, 0.01


def note(draft: Draft, edit: edits.Note) -> Step:
    line = draft.line(edit.crack)
    draft.add(
        marks.NoteMark(strokes=draft.trace(line), text=edit.text, replaces=" ".join(line.notes))
    )
    verb = "Wrote a note on" if edit.text else "Removed the note of"
    return draft.describe(f"{verb} crack {edit.crack}", [edit.crack])


def enter_gauge(draft: Draft, edit: edits.EnterGauge) -> Step:
    line, _, place_xy = draft.find_crack_at(edit.xy, edit.reach_px)
    numbers = [line.tracing.number]
    if line.tracing.is_sealed:
        raise UsageError(f"Crack {numbers[0]} is sealed, and has no width.")
    width_mm = _read_length_mm(draft, edit.width, "The reading", _GAUGE_MM_RANGE)
    draft.add(marks.GaugeMark(strokes=draft.place(place_xy), mm=width_mm, is_widest=edit.is_widest))
    if line.tracing.is_doubtful:  # Someone has held a gauge to it.
        numbers = accept_cracks(draft, numbers)
    remark = "" if draft.photo.mm_per_px else "Without a scale it is listed, but replaces no width."
    return draft.describe(
        f"Entered a gauge reading on crack {numbers[0]}", numbers, place_xy, remark
    )


def remove_gauge(draft: Draft, edit: edits.RemoveGauge) -> Step:
    before, place_xy = draft.surface.gauge_readings, draft.view.to_plane(np.array([edit.xy]))[0]
    draft.add(marks.GaugeMark(strokes=draft.place(place_xy), mm=None))
    if (after := draft.surface.gauge_readings) == before:
        raise UsageError("There is no gauge reading at that point.")
    cracks = [number for number, own in before.items() if number and own != after.get(number)]
    return draft.describe("Removed a gauge reading", cracks, place_xy)


def override_grade(draft: Draft, edit: edits.OverrideGrade) -> Step:
    line, number, standard = draft.line(edit.crack), edit.crack, draft.surface.run.standard
    if edit.grade is None:
        draft.add(marks.GradeMark(strokes=draft.trace(line), override=None))
        return draft.describe(f"Gave crack {number} its measured grade", [number])
    if standard is None:
        raise UsageError("These results have no grades. Choose a `standard` first.")
    if edit.grade not in standard.names:
        raise UsageError(f"The grades are {', '.join(standard.names)}; not {edit.grade[:40]!r}.")
    if not edit.reason:
        raise UsageError("Give the reason for this grade. The report prints it.")
    if line.verdict == "rejected":
        raise UsageError(f"Crack {number} is rejected. Accept it first.")
    override, numbers = (
        GradeOverride(standard.name, edit.grade, edit.reason),
        accept_cracks(draft, [number]),
    )
    draft.add(marks.GradeMark(strokes=draft.trace(draft.line(numbers[0])), override=override))
    return draft.describe(f"Graded crack {numbers[0]} as {edit.grade}", numbers)


def set_scale(draft: Draft, edit: edits.SetScale) -> Step:
    points_xy = np.array(edit.points_xy)
    if (points_xy < -0.5).any() or (points_xy > np.subtract(draft.photo.size_px, 0.5)).any():
        raise UsageError("Both points must lie on the photo.")
    if (apart_px := length_px(points_xy)) < _MIN_APART_PX:
        raise UsageError("Those points are too close together to give a scale.")
    distance_mm = _read_length_mm(draft, edit.distance, "The distance", _DISTANCE_MM_RANGE)
    mm_per_px = checked_number(distance_mm / apart_px, "The scale", MM_PER_PX_RANGE, "mm per pixel")
    scale = mm_per_px, _TAPE_MARGIN + _CLICK_PX / apart_px
    draft.add(marks.PhotoMark(strokes={draft.view.id: []}, scale=scale))
    return draft.describe(f"Set the photo's scale to {mm_per_px:.3g} mm per pixel")


def _read_length_mm(draft: Draft, text: str, what: str, limits_mm: tuple[float, float]) -> float:
    """Under a standard in inches, people measure in either unit."""
    bare_unit = "mm" if draft.surface.run.shown_units == "mm" else None
    return typed_length_mm(text, what, limits_mm, bare_unit=bare_unit)

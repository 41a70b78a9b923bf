"""One photo with its cracks and findings, as the page draws and words them."""

from collections import defaultdict

import cv2
import numpy as np

from cracktrace.app.views import View, explain
from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack, Flag, Width
from cracktrace.core.errors import ImageError
from cracktrace.core.polylines import tangents
from cracktrace.export.charts import width_plot
from cracktrace.export.flag_notes import FLAG_NOTES
from cracktrace.export.units import Units
from cracktrace.grading.palette import DOUBTFUL, FINDING, SEALED, grade_colours
from cracktrace.review.session import ReviewSession

_SHOWN_AS_FIGURES = {Flag.DOUBTFUL_WIDTH, Flag.GRADE_UNCERTAIN, Flag.TO_CHECK, Flag.WIDTH_UNKNOWN}


class PhotoView:
    def __init__(self, session: ReviewSession, image_id: int) -> None:
        self._session, self._run = session, session.results.run
        self._photo = session.results.photo(image_id, with_rejected=True)
        self._units, self._colours = Units(self._run.shown_units), grade_colours(self._run.standard)

    def view(self) -> View:
        photo, scale = self._photo, self._photo.assessment.scale
        notes, version = list(photo.notes), photo.record.state.partition("-")[2]
        try:
            self._session.find_file(photo.record)
        except ImageError as error:
            notes, version = [str(error), *notes], f"{version}-preview"
        standing = [crack for crack in photo.cracks if crack.review != "rejected"]
        return {
            "id": photo.id,
            "name": photo.name,
            "revision": photo.record.state,
            "version": version,
            "size": photo.size_px,
            "reviewed": photo.record.read_review().status(standing),
            "scale": scale and f"{scale.mm_per_px:.3g} mm per pixel ({scale.source})",
            "warnings": list(map(explain, notes)),
            "grades": self._run.standard.names if self._run.standard else [],
            "cracks": list(map(self._view_crack, photo.cracks)),
            "faint_lines": [
                {
                    "number": number,
                    "line": _simplify(line.points_xy),
                    "probability": line.probability,
                }
                for number, line in photo.faint_lines.items()
            ],
            "findings": [
                {
                    "number": finding.number,
                    "kind": finding.kind,
                    "note": finding.note,
                    "outline": finding.outline_xy,
                    "area": self._units.area(finding.area_mm2, finding.area_px2),
                    "colour": FINDING,
                }
                for finding in photo.assessment.findings
            ],
        }

    def _view_crack(self, crack: Crack) -> View:
        units, plot = self._units, width_plot(crack, self._photo.assessment.scale, self._units)
        lines_by_colour = defaultdict(list)
        for stretch in crack.stretches:
            lines_by_colour[self._colour(crack, stretch.grade)].append(_simplify(stretch.points_xy))
        return {
            "number": crack.number,
            "review": crack.review,
            "is_open": crack.needs_review or not (crack.is_judged or crack.review == "rejected"),
            "is_doubtful": crack.is_doubtful,
            "note": crack.note,
            "colour": self._colour(crack, crack.grade),
            "grade": crack.grade,
            "reason": crack.override and crack.override.reason,
            "length": units.length(crack.length_mm or crack.length_px, crack.mm_per_px),
            "width": "sealed" if crack.is_sealed else units.estimate(crack.width_max),
            "figures": [[name, text] for name, text in self._word_figures(crack).items() if text],
            "lines_by_colour": lines_by_colour,
            "branches": [_simplify(branch.points_xy) for branch in crack.branches],
            "place": (crack.width_in_question and crack.width_in_question.xy) or crack.widest_xy,
            "reading": self._view_reading(crack, crack.width_in_question),
            "sound_reading": self._view_reading(crack, crack.width_max),
            "gauges": [
                {
                    "xy": reading.xy,
                    "text": units.gauge(reading.mm),
                    "in_photo": units.estimate(reading.in_photo),
                }
                for reading in crack.gauge_readings
            ],
            "plot": plot and {"path": plot.path, "top": units.width(plot.top, crack.mm_per_px)},
        }

    def _view_reading(self, crack: Crack, width: Width | None) -> View | None:
        if width is None or width.xy is None:
            return None
        is_doubtful = width is crack.width_doubtful
        grade = crack.grade_if_accepted if is_doubtful else crack.grade
        is_gauged = crack.is_gauged and not is_doubtful
        return {
            "xy": width.xy,
            "width_px": width.px,
            "across": _find_across(crack, width.xy),
            "text": self._units.gauge(width.size) if is_gauged else self._units.estimate(width),
            "interval": self._units.interval(width),
            "is_doubtful": is_doubtful,
            "is_gauged": is_gauged,
            "grade": grade,
            "colour": self._colours[grade],
        }

    def _word_figures(self, crack: Crack) -> View:
        units, others = self._units, [g for g in crack.possible_grades if g != crack.grade]
        remarks = (FLAG_NOTES[flag][0] for flag in crack.flags if flag not in _SHOWN_AS_FIGURES)
        is_asked = crack.width_doubtful is crack.width_in_question
        return {
            "Length": units.length(crack.length_mm or crack.length_px, crack.mm_per_px),
            "Mean width": crack.width_mean and units.with_interval(crack.width_mean),
            "Doubtful width": None
            if is_asked
            else crack.width_doubtful and units.estimate(crack.width_doubtful),
            "Grade": crack.grade and ", or ".join([crack.grade, *others]),
            "Measured grade": crack.override and (crack.grade_measured or "none"),
            "Reason": crack.override and crack.override.reason,
            "Type": crack.type,
            "Confidence": None if crack.confidence is None else f"{crack.confidence:.2f}",
            "Remarks": ", ".join(remarks),
        }

    def _colour(self, crack: Crack, grade: str | None) -> str:
        if crack.is_doubtful:
            return DOUBTFUL
        return SEALED if crack.is_sealed else self._colours[grade]


def _simplify(points_xy: Floats) -> list[list[float]]:
    corners_xy = cv2.approxPolyDP(points_xy.astype(np.float32), 0.4, False)[:, 0]
    return list(corners_xy.astype(float).round(1).tolist())


def _find_across(crack: Crack, point_xy: tuple[float, float]) -> list[float]:
    """Return the unit direction in which the width at a point is taken."""
    lines_xy = (branch.points_xy for branch in crack.branches)
    line_xy = min(lines_xy, key=lambda own: np.hypot(*(own - point_xy).T).min())
    x, y = tangents(line_xy, 8)[np.hypot(*(line_xy - point_xy).T).argmin()].tolist()
    return [-y, x]

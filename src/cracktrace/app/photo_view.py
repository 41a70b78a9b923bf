"""One photo with its cracks and findings, as the page draws and words them."""

from collections import defaultdict

import cv2
import numpy as np

from cracktrace.app.views import PageData, explain
from cracktrace.app.width_plot import width_plot
from cracktrace.assessment.assessor import Assessment
from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack, Flag, Width
from cracktrace.core.errors import ImageError
from cracktrace.core.polylines import find_direction
from cracktrace.core.readings import join_points
from cracktrace.core.wording import counted
from cracktrace.defects.graph import View
from cracktrace.export.units import Units
from cracktrace.grading.palette import DOUBTFUL, FINDING, SEALED, grade_colours
from cracktrace.results.documents import LISTED
from cracktrace.results.surface import Surface
from cracktrace.review.maps import SurfaceMap
from cracktrace.review.session import ReviewSession

_SHOWN_AS_FIGURES = {Flag.DOUBTFUL_WIDTH, Flag.GRADE_UNCERTAIN, Flag.TO_CHECK, Flag.WIDTH_UNKNOWN}
_NEARLY_ALL = 0.9


def view_photo(session: ReviewSession, image_id: int) -> PageData:
    photo = session.results.photo(image_id, with_rejected=True)
    notes, version = list(photo.notes), photo.record.state.partition("-")[2]
    try:
        session.find_file(photo.record)
    except ImageError as error:
        notes, version = [str(error), *notes], f"{version}-preview"
    view = photo.surface.graph.views[photo.record.id]
    return _Picture(photo.surface, view, photo.assessment).describe(session) | {
        "id": photo.id,
        "name": photo.name,
        "revision": photo.record.state,
        "version": version,
        "reviewed": photo.reviewed,
        "warnings": list(map(explain, notes)),
        "faint_lines": [
            {"number": number, "line": _simplify(line.points_xy), "probability": line.probability}
            for number, line in photo.faint_lines.items()
        ],
    }


def view_map(session: ReviewSession, image_id: int) -> PageData:
    """The page knows a map by the negative of one of its photos' ids."""
    record, whole = (
        session.find_record(image_id),
        SurfaceMap(session.results.read_surface(image_id)),
    )
    return _Picture(whole.surface, whole.view, whole.assess()).describe(session) | {
        "id": -image_id,
        "name": f"Map of {record.element}",
        "revision": record.state,
        "version": whole.surface.key,
        "warnings": [],
        "faint_lines": [],
    }


class _Picture:
    def __init__(self, surface: Surface, view: View, assessment: Assessment) -> None:
        self._surface, self._view, self._assessment = surface, view, assessment
        self._units, self._colours = (
            Units(surface.run.shown_units),
            grade_colours(surface.run.standard),
        )
        self._wholes = {crack.number: crack for crack in surface.all_cracks}

    def describe(self, session: ReviewSession) -> PageData:
        keys = [one.id or "" for one in self._assessment.cracks]
        keys += (one.id for one in self._assessment.findings)
        listed = {
            k: row["defect"] for k, row in LISTED.read(session.results.database, keys).items()
        }
        scale, standard = self._view.scale, self._assessment.standard
        return {
            "size": self._view.size_px,
            "scale": scale and f"{scale.mm_per_px:.3g} mm per pixel ({scale.source})",
            "grades": standard.names if standard else [],
            "cracks": [
                self._view_crack(one) | {"defect": listed.get(one.id or "")}
                for one in self._assessment.cracks
            ],
            "findings": [
                {
                    "number": finding.number,
                    "defect": listed.get(finding.id),
                    "kind": finding.kind,
                    "severity": finding.severity,
                    "note": finding.note,
                    "outline": finding.outline_xy,
                    "area": "not measured"
                    if finding.is_pin
                    else self._units.area(finding.area_mm2, finding.area_px2),
                    "colour": FINDING,
                }
                for finding in self._assessment.findings
            ],
        }

    def _view_whole(self, part: Crack) -> PageData | None:
        """Say what a rejection would take with it, if that is more than the picture shows."""
        whole, view = self._wholes[part.number], self._view
        is_shown = view.shows(join_points(whole.branches)).mean() > _NEARLY_ALL
        if is_shown and not whole.gauge_readings:
            return None
        photos, readings = len(self._surface.seen_in[whole.number]), len(whole.gauge_readings)
        length = self._units.length(whole.length_mm or whole.length_px, whole.mm_per_px)
        gauged = f", and has {counted(readings, 'gauge reading')}" if readings else ""
        seen = counted(photos, "photo")
        return {
            "text": f"Crack {whole.number} is {length} long, in {seen}{gauged}.",
            "lines": [_simplify(branch.points_xy) for branch in whole.branches],
            "frame": _simplify(np.array(view.outline.exterior.coords)),
            "gauges": [reading.xy for reading in whole.gauge_readings],
        }

    def _view_crack(self, crack: Crack) -> PageData:
        units, plot = self._units, width_plot(crack, self._view.scale, self._units)
        lines_by_colour = defaultdict(list)
        for stretch in crack.stretches:
            lines_by_colour[self._colour(crack, stretch.grade)].append(_simplify(stretch.points_xy))
        return {
            "number": crack.number,
            "review": crack.review,
            "is_open": crack.needs_review or not (crack.is_judged or crack.review == "rejected"),
            "is_doubtful": crack.is_doubtful,
            "note": crack.note,
            "whole": self._view_whole(crack),
            "is_outdated": crack.is_outdated,
            "colour": self._colour(crack, crack.grade),
            "grade": crack.grade,
            "reason": crack.override and crack.override.reason,
            "length": units.length(crack.length_mm or crack.length_px, crack.mm_per_px),
            "width": "sealed" if crack.is_sealed else units.estimate(crack.width_max),
            "figures": [[name, text] for name, text in self._word_figures(crack).items() if text],
            "lines_by_colour": lines_by_colour,
            "branches": [_simplify(branch.points_xy) for branch in crack.branches],
            "place": crack.question_xy,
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

    def _view_reading(self, crack: Crack, width: Width | None) -> PageData | None:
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

    def _word_figures(self, crack: Crack) -> PageData:
        units, others = self._units, [g for g in crack.possible_grades if g != crack.grade]
        remarks = (_name_flag(flag) for flag in crack.flags if flag not in _SHOWN_AS_FIGURES)
        whole = self._wholes[crack.number]
        is_asked = crack.width_doubtful is crack.width_in_question
        whole_mm = whole.length_mm or 0
        is_part = abs(whole_mm - (crack.length_mm or 0)) > (1 - _NEARLY_ALL) * whole_mm
        return {
            "Length": units.length(crack.length_mm or crack.length_px, crack.mm_per_px),
            "Whole crack": is_part
            and f"{units.length(whole_mm, whole.mm_per_px)}, {units.estimate(whole.width_max)}",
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


def _name_flag(flag: Flag) -> str:
    return "Under two pixels" if flag == Flag.HAIRLINE else flag.replace("_", " ").capitalize()


def _simplify(points_xy: Floats) -> list[list[float]]:
    corners_xy = cv2.approxPolyDP(points_xy.astype(np.float32), 0.4, False)[:, 0]
    return list(corners_xy.astype(float).round(1).tolist())


def _find_across(crack: Crack, point_xy: tuple[float, float]) -> list[float]:
    """Return the unit direction in which the width at a point is taken."""
    x, y = find_direction([branch.points_xy for branch in crack.branches], point_xy)
    return [-y, x]

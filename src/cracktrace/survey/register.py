"""The register: every defect once, with its number, place, size, grade and action."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Width
from cracktrace.core.findings import Finding, Severity
from cracktrace.core.readings import join_points
from cracktrace.defects.marks import Strokes
from cracktrace.grading.defect_kinds import STRUCTURAL_REVIEW, find_usual_severity, grade_severity
from cracktrace.grading.element_kinds import ElementSpec
from cracktrace.grading.repairs import Repair
from cracktrace.results.database import Database
from cracktrace.results.documents import (
    DETAILS,
    LAST_VISIT,
    Course,
    DefectDetails,
    EarlierDefect,
    Priority,
    key_earlier,
)
from cracktrace.results.records import Status
from cracktrace.survey.counted import CountedCrack, SurfaceSurvey
from cracktrace.survey.last_visit import VisitLinks, judge_area, update_visit
from cracktrace.survey.locations import describe_location
from cracktrace.survey.numbering import Numbering
from cracktrace.survey.tracking import Match, Tracker

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
_NO_DETAILS = DefectDetails()


@dataclass(frozen=True, slots=True, kw_only=True)
class Defect:
    """One line of the register. What is not known is None.

    Attributes:
        origin: An "earlier" one was not seen this time, and has the last visit's figures.
        shape: Its number among the cracks, or the findings, of its photo.
        judged_severity: Its severity, if a person has given it.
        other_grades: Those that its width's interval allows too.
        reason: Why a person has given it its grade.
        gauges: Each visit's date, with its greatest gauge reading in millimetres.
        change: What has become of it since the last visit, in words.
        joined_keys: Those of the cracks that it has taken in.
        seen: A traced crack's photo, by its record's id, and a sketch of its lines there. All
            defects are held at once, so none keeps its readings.
    """

    key: str
    number: str = ""
    element: str
    kind: str
    origin: Literal["traced", "outlined", "typed", "earlier"]
    type: str | None = None
    location: str = ""
    length_mm: float | None = None
    length_px: float | None = None
    width: Width | None = None
    area_mm2: float | None = None
    severity: Severity | None = None
    judged_severity: Severity | None = None
    grade: str | None = None
    other_grades: tuple[str, ...] = ()
    reason: str = ""
    action: str = ""
    repair: Repair | None = None
    priority: Priority | None = None
    status: Course | None = None
    change: str = ""
    gauges: tuple[tuple[str, float], ...] = ()
    image_id: int | None = None
    image: str | None = None
    shape: int | None = None
    note: str = ""
    joined_keys: tuple[str, ...] = field(default=(), repr=False)
    seen: tuple[int, list[Floats]] | None = field(default=None, repr=False, compare=False)

    @property
    def width_max_mm(self) -> float | None:
        return self.width.mm if self.width else None

    @property
    def keys(self) -> tuple[str, str]:
        """What was entered for it is under the first of these that has anything."""
        return self.key, key_earlier(self.number)

    @property
    def strokes(self) -> Strokes:
        if self.seen is None:
            return {}
        return {self.seen[0]: [list(map(tuple, own.tolist())) for own in self.seen[1]]}

    @property
    def is_standing(self) -> bool:
        """It counts in this visit's condition states, and in its bill."""
        return self.status not in ("repaired", "not seen")

    @property
    def urgency(self) -> tuple[bool, int, float, float]:
        rank = PRIORITIES.index(self.priority) if self.priority else 0
        return self.is_standing, rank, self.width_max_mm or 0, self.area_mm2 or self.length_mm or 0


class Registrar:
    """Enters each surface's defects as it comes by, and then those that no photo shows."""

    def __init__(self, database: Database) -> None:
        self.numbering, self.run = Numbering(database), database.read_run()
        self._details, self._ids = DETAILS.read(database), database.element_ids()
        self._names = {key: name for name, key in self._ids.items()}
        self._tracker = Tracker({key: one.strokes for key, one in self._details.items()})
        if (visit := LAST_VISIT.read(database).get("")) is not None:
            kept = {record.id for record in database.records(status=Status.OK)}
            visit = update_visit(visit, self._names, kept)
        self.last_visit, self._links = visit, VisitLinks(visit) if visit else None

    def list_elements(self) -> list[str]:
        """Return those that have defects of their own, even without a photo."""
        typed = (self._names.get(one.element_id or 0) for one in self._details.values())
        earlier = self.last_visit.defects.values() if self.last_visit else ()
        return [*filter(None, typed), *(one.element for one in earlier)]

    def enter_surface(self, survey: SurfaceSurvey, spec: ElementSpec) -> Iterator[Defect]:
        cracks = [one for one in survey.cracks if not one.whole.is_doubtful]
        surface, wholes = survey.surface, [one.whole for one in cracks]
        joined = self._tracker.match(surface, wholes, {one.id or "" for one in surface.all_cracks})
        links = self._links
        earlier = links.tracker.match(surface, wholes, links.found) if links else None
        for crack in cracks:
            number = crack.whole.number
            match = Match() if earlier is None else earlier[number]
            yield self._enter_crack(crack, joined[number].keys, match)
        for finding in survey.surface.findings:
            yield self._enter_finding(finding, survey, spec)

    def enter_rest(self, spec: ElementSpec) -> Iterator[Defect]:
        for key, given in self._details.items():
            if given.kind and self._names.get(given.element_id or 0) == spec.name:
                typed = Defect(
                    key=key, element=spec.name, kind=given.kind, origin="typed", note=given.note
                )
                yield self._complete_area(typed, given.severity, given.length_mm, spec)
        for number, one in self._links.visit.defects.items() if self._links else ():
            if self._links and one.element == spec.name and number not in self._links.found:
                yield self._complete(_recall(number, one))

    def find_own_details(self, defect: Defect) -> DefectDetails:
        return next((self._details[k] for k in defect.keys if k in self._details), _NO_DETAILS)

    def find_details(self, defect: Defect) -> DefectDetails:
        """Of cracks that are joined, the graver entry holds."""
        own = self.find_own_details(defect)
        for key in (key for key in defect.joined_keys if key in self._details):
            merged = _merge_details(own, self._details[key], defect.priority).items()
            own = own.model_copy(update={n: v for n, v in merged if (n, key) not in own.overrules})
        return own

    def _enter_crack(self, counted: CountedCrack, joined: list[str], match: Match) -> Defect:
        crack, photo = counted.figures, counted.photo
        read_mm = max((one.mm for one in crack.gauge_readings), default=None)
        defect = Defect(
            key=crack.id or "",
            element=photo.element,
            kind="sealed crack" if crack.is_sealed else "crack",
            origin="traced",
            type=None if crack.is_sealed else "map" if crack.spacing_mm else crack.type,
            location=describe_location(photo.surface, join_points(crack.branches)[::16]),
            length_mm=crack.length_mm,
            length_px=crack.length_px if crack.length_mm is None else None,
            width=crack.width_max,
            grade=crack.grade,
            other_grades=tuple(one for one in crack.possible_grades if one != crack.grade),
            reason=crack.override.reason if crack.override else "",
            priority=self._prioritise(crack.grade),
            gauges=() if read_mm is None else ((self.run.shown_date, read_mm),),
            image_id=photo.id,
            image=photo.name,
            shape=crack.number,
            note=crack.note,
            joined_keys=(*joined, *map(key_earlier, match.keys[1:])),
            seen=(
                photo.record.id,
                [one.points_xy[::8].round() for one in counted.in_photo.branches],
            ),
        )
        if self._links is None:
            return self._complete(defect)
        self._links.found.update(match.keys)
        status, change = self._links.judge_crack(crack, match)
        if match.keys:
            gauges = *self._links.visit.defects[match.keys[0]].gauges, *defect.gauges
            defect = replace(defect, number=match.keys[0], gauges=gauges)
        return self._complete(replace(defect, status=status, change=change))

    def _enter_finding(self, finding: Finding, survey: SurfaceSurvey, spec: ElementSpec) -> Defect:
        photo, is_line = survey.photos[finding.photo_id], finding.kind == "steel crack"
        defect = Defect(
            key=finding.id,
            element=photo.element,
            kind=finding.kind,
            origin="outlined",
            location=describe_location(survey.surface, np.array(finding.outline_xy)),
            length_mm=finding.across_mm if is_line else None,
            area_mm2=None if is_line else finding.area_mm2,
            image_id=photo.id,
            image=photo.name,
            shape=finding.number,
            note=finding.note,
        )
        return self._complete_area(defect, finding.severity, finding.across_mm, spec)

    def _complete_area(
        self, defect: Defect, judged: Severity | None, across_mm: float | None, spec: ElementSpec
    ) -> Defect:
        given = self._details.get(defect.key, _NO_DETAILS)
        area_mm2, length_mm = defect.area_mm2 or given.area_mm2, defect.length_mm or given.length_mm
        across_mm = across_mm or length_mm or (area_mm2 and area_mm2**0.5)
        severity = judged or find_usual_severity(defect.kind, spec.material, across_mm)
        defect = replace(
            defect,
            area_mm2=area_mm2,
            length_mm=length_mm,
            severity=severity,
            judged_severity=judged,
            grade=grade_severity(severity, self.run.standard),
            priority="high" if severity == "severe" else "medium",
        )
        if self._links is not None:
            number = self._links.by_key.get(defect.key, "")
            self._links.found.add(number)
            defect = replace(
                defect,
                number=number,
                status=judge_area(area_mm2, self._links.visit.defects.get(number)),
            )
        return self._complete(defect)

    def _complete(self, defect: Defect) -> Defect:
        """Number it, choose its repair, and lay over it what a person has entered."""
        given, standard = self.find_details(defect), self.run.standard
        if given.reason and standard and standard.has_condition_states:
            defect = replace(
                defect,
                grade=STRUCTURAL_REVIEW,
                other_grades=(),
                reason=given.reason,
                priority="urgent",
            )
        defect = replace(defect, status=given.status or defect.status)
        repair = self._choose_repair(defect, given.action) if defect.is_standing else None
        is_open = self.run.repairs and defect.is_standing and defect.kind == "crack"
        usual = "Measure its width on site" if is_open and defect.width_max_mm is None else ""
        return replace(
            defect,
            number=defect.number
            or self.numbering.number(defect.key, defect.element, self._ids.get(defect.element)),
            location=given.location or defect.location,
            action=repair.treatment if repair else given.action or usual,
            repair=repair,
            priority=None if defect.status == "repaired" else given.priority or defect.priority,
            note=defect.note if defect.origin != "earlier" else given.note or defect.note,
        )

    def _choose_repair(self, defect: Defect, action: str) -> Repair | None:
        """A treatment may be listed for several kinds and widths, each at its own rate."""
        named = [one for one in self.run.repairs if one.treatment.casefold() == action.casefold()]
        choices = named if action else self.run.repairs
        fitting = (one for one in choices if one.fits(defect.kind, defect.width_max_mm))
        return next(fitting, min(named, key=lambda one: one.kind != defect.kind, default=None))

    def _prioritise(self, grade: str | None) -> Priority | None:
        if grade is None or self.run.standard is None:
            return None
        share = self.run.standard.names.index(grade) / (len(self.run.standard.names) - 1)
        return "low" if share < 1 / 3 else "medium" if share < 2 / 3 else "high"


def _merge_details(
    own: DefectDetails, other: DefectDetails, usual: Priority | None
) -> dict[str, object]:
    def rank(one: DefectDetails) -> int:
        return PRIORITIES.index(one.priority or ("urgent" if one.reason else usual or "low"))

    graver, milder = (other, own) if rank(other) > rank(own) else (own, other)
    return {
        "reason": " ".join(dict.fromkeys(filter(None, (own.reason, other.reason)))),
        "priority": graver.priority,
        "action": graver.action or milder.action,
        "status": own.status if own.status == other.status else None,
    }


def _recall(number: str, earlier: EarlierDefect) -> Defect:
    is_covered, width_mm = bool(earlier.strokes), earlier.width_mm
    return Defect(
        key=key_earlier(number),
        number=number,
        origin="earlier",
        status="not seen",
        change="Its place was photographed again."
        if is_covered
        else "No new photo is known to show its place.",
        # The pixel's size only sets how many digits are shown.
        width=Width(1, (1, 1), None, width_mm, (width_mm, width_mm)) if width_mm else None,
        gauges=tuple(earlier.gauges),
        **earlier.model_dump(
            include={"element", "kind", "location", "grade", "length_mm", "area_mm2", "note"}
        ),
    )

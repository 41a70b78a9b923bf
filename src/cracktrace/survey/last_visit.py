"""Finding the last visit's defects among this visit's."""

from collections.abc import Container, Mapping

import numpy as np

from cracktrace.core.cracks import Crack
from cracktrace.grading.defect_kinds import STRUCTURAL_REVIEW
from cracktrace.results.documents import Course, EarlierDefect, LastVisit
from cracktrace.survey.tracking import Match, Tracker

# Two people's outlines of one spall differ by less.
_GROWN_AREA = 1.2


def update_visit(visit: LastVisit, names: Mapping[int, str], kept: Container[int]) -> LastVisit:
    """Return it under the elements' names of today, and with only the photos that are ``kept``."""
    now = {then: names.get(key, then) for then, key in visit.element_ids.items()}

    def update(one: EarlierDefect) -> EarlierDefect:
        strokes = {key: own for key, own in one.strokes.items() if key in kept}
        element = now.get(one.element, one.element)
        return one.model_copy(update={"element": element, "strokes": strokes})

    changed = {
        "states": {now.get(then, then): own for then, own in visit.states.items()},
        "photos": {name: [k for k in own if k in kept] for name, own in visit.photos.items()},
        "defects": {number: update(one) for number, one in visit.defects.items()},
    }
    return visit.model_copy(update=changed)


class VisitLinks:
    """``tracker`` has the earlier cracks, by their numbers."""

    def __init__(self, visit: LastVisit) -> None:
        self.visit, self.found = visit, set[str]()
        self.by_key = {o.key: n for n, o in visit.defects.items() if not o.is_traced}
        self.tracker = Tracker({n: o.strokes for n, o in visit.defects.items() if o.is_traced})

    def judge_crack(self, crack: Crack, match: Match) -> tuple[Course, str]:
        """One that was drawn or cut since the visits were compared has to be checked."""
        status, change = self.visit.changes.get(crack.id or "", ("to check", ""))
        if not match.keys and match.part_of:
            return status, f"{change} It was part of {match.part_of}.".strip()
        if not match.keys:
            return (status, change) if change or status != "to check" else ("new", "")
        earlier = self.visit.defects[match.keys[0]]
        if match.keys[1:]:
            change = f"{change} It has joined {', '.join(match.keys[1:])}.".strip()
        if earlier.reason and earlier.grade != STRUCTURAL_REVIEW:
            change = f"{change} The last reviewer gave it {earlier.grade}: {earlier.reason}".strip()
        if crack.is_sealed and earlier.kind == "crack":
            return "repaired", "Sealed since."
        now_mm = max((one.mm for one in crack.gauge_readings), default=0)
        if earlier.gauges and now_mm > earlier.gauges[-1][1]:
            return "grown", change
        return status, change


def judge_area(area_mm2: float | None, earlier: EarlierDefect | None) -> Course:
    """Its outline is taken over, so only a person can say that it is unchanged."""
    if earlier is None:
        return "new"
    has_grown = (area_mm2 or 0) > _GROWN_AREA * (earlier.area_mm2 or np.inf)
    return "grown" if has_grown else "to check"

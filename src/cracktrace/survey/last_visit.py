"""Finding the last visit's defects among this visit's."""

from collections import defaultdict

import numpy as np

from cracktrace.core.cracks import Crack
from cracktrace.defects.matching import LineIndex
from cracktrace.results.documents import Course, EarlierDefect, LastVisit
from cracktrace.results.surface import Surface

# Less than this share of an earlier crack is only a crossing, or a shared end.
_SAME_SHARE = 0.2
# Two people's outlines of one spall differ by less.
_GROWN_AREA = 1.2


class VisitLinks:
    def __init__(self, visit: LastVisit) -> None:
        self.visit, self.found = visit, set[str]()
        self.by_key = {o.key: n for n, o in visit.defects.items() if not o.is_traced}
        self._in_photos = defaultdict(list)
        for number, earlier in visit.defects.items():
            for key in earlier.strokes if earlier.is_traced else ():
                self._in_photos[key].append(number)

    def match_cracks(self, surface: Surface, cracks: list[Crack]) -> dict[int, list[str]]:
        """Return the earlier numbers of each crack. One that is in pieces goes to its longest."""
        numbers = {n for key in surface.records for n in self._in_photos.get(key, ())} - self.found
        if not (numbers and cracks):
            return {}
        index, matched = LineIndex.of(cracks), defaultdict(list)
        for number in sorted(numbers):
            strokes = self.visit.defects[number].strokes
            views = [view for key, view in surface.graph.views.items() if key in strokes]
            points_xy = np.vstack([v.to_plane(np.array(s)) for v in views for s in strokes[v.id]])
            near = index.match(points_xy, max(view.reach_px for view in views))
            counts = np.bincount(index.owners[near.nearest[near.is_near]], minlength=1)
            if counts.max() > _SAME_SHARE * len(points_xy):
                matched[cracks[counts.argmax()].number].append(number)
                self.found.add(number)
        return matched

    def judge_crack(self, crack: Crack, earlier: EarlierDefect | None) -> tuple[Course, str]:
        """One that was drawn or cut since the visits were compared has to be checked."""
        status, change = self.visit.changes.get(crack.id or "", ("to check", ""))
        if earlier is None:
            return (status, change) if change or status != "to check" else ("new", "")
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

"""Applying a mark to a surface's defects. It changes what lies along its strokes, and no more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.cracks import Branch, GaugeReading, Tracing, clear_doubt
from cracktrace.core.findings import Finding
from cracktrace.core.readings import (
    accept_widths,
    dismiss_widths,
    join_points,
    reading_reach_px,
    split_values,
)
from cracktrace.defects import marks
from cracktrace.defects.areas import add_area, change_area, lift_area
from cracktrace.defects.assembling import assemble, reshape
from cracktrace.defects.graph import PhotoGraph, View
from cracktrace.defects.ids import make_crack_id
from cracktrace.defects.matching import LineIndex
from cracktrace.defects.networks import cut, find_nodes, link
from cracktrace.defects.state import Defects, LineDefect

Hits: TypeAlias = dict[LineDefect, Mask]
"""Some of each line's points, branch after branch."""

SAME_GAUGE_PX = 8
"""A gauge reading this near an earlier one corrects it."""
# A grade was given to another crack than this, if it has so little of it.
_GRADED_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Marking:
    """One mark, with the defects as they were before it. ``key`` tells it from all others."""

    graph: PhotoGraph
    defects: Defects
    mark: marks.Mark
    key: int
    read_sighting: Callable[[int, int], Tracing]

    def apply(self) -> Defects:
        defects = self.defects
        match mark := self.mark:
            case marks.VerdictMark(verdict="accepted"):
                return self._accept(mark)
            case marks.VerdictMark():
                return self._reject(mark)
            case marks.EraseMark():
                return self._erase(self._follow(self._strokes_xy), is_retraced=mark.is_retraced)
            case marks.SplitMark():
                return self._erase(self._find_nearest_points())
            case marks.UnknownWidthMark():
                hits = self._follow(self._strokes_xy)
                return defects.swap(hits, map(self._drop_widths, hits, hits.values()))
            case marks.LineMark():
                return self._add_line(mark)
            case marks.NoteMark():
                return self._write_note(mark)
            case marks.GradeMark():
                return self._grade(mark)
            case marks.GaugeMark():
                return replace(defects, gauge_readings=self._enter_gauge(mark))
            case marks.AreaMark():
                return replace(defects, areas=self._mark_area(mark))
        return defects

    @property
    def _views(self) -> list[View]:
        """Of its photos, those that are of this surface."""
        return [self.graph.views[key] for key in self.mark.strokes if key in self.graph.views]

    @property
    def _reach_px(self) -> float:
        return max(view.reach_px for view in self._views)

    @property
    def _strokes_xy(self) -> list[Floats]:
        return [
            view.to_plane(np.array(stroke, float))
            for view in self._views
            for stroke in self.mark.strokes[view.id]
        ]

    def _follow(self, strokes_xy: Sequence[Floats]) -> Hits:
        near = self.defects.find_near(np.concatenate(strokes_xy), self._reach_px)
        index = LineIndex.of([one.tracing for one in near])
        return _share_hits(near, index, index.follow(strokes_xy, self._reach_px))

    def _find_nearest_points(self) -> Hits:
        """At a junction, that is a point of each branch."""
        places_xy = np.concatenate(self._strokes_xy)
        near = self.defects.find_near(places_xy, self._reach_px)
        found = (index := LineIndex.of([o.tracing for o in near])).match(places_xy, self._reach_px)
        places = index.points.points_xy @ (1, 1j)
        return _share_hits(near, index, np.isin(places, places[found.nearest[found.is_near]]))

    def _share_seen(self, line: LineDefect, is_hit: Mask) -> float:
        """Return how much is marked of all that the mark's photos show of a line."""
        points_xy = join_points(line.tracing.branches)
        is_shown = np.any([is_hit, *(view.shows(points_xy) for view in self._views)], axis=0)
        return float(is_hit[is_shown].mean())

    def _find_meant(self) -> Hits:
        """Return the lines that a mark on a whole crack is about, in however many pieces it is."""
        hits = self._follow(self._strokes_xy)
        half = sum(map(np.count_nonzero, hits.values())) / 2
        return {o: h for o, h in hits.items() if h.sum() > half or self._share_seen(o, h) > 0.5}

    def _accept(self, mark: marks.VerdictMark) -> Defects:
        defects, meant = self.defects, list(self._find_meant())
        for line in meant:
            tracing = clear_doubt(line.tracing)
            if mark.widths is not None:
                tracing = (accept_widths if mark.widths == "accepted" else dismiss_widths)(tracing)
            accepted = replace(
                line,
                tracing=tracing,
                verdict="accepted",
                judged_px=tracing.width_max_px or 0,
                override=line.override if line.is_as_accepted else None,
                is_outdated=False,
            )
            defects = defects.swap([line], [self._keep_width(accepted, mark.width)])
        for line in (one for one in meant if one.tracing.is_doubtful and self.graph.is_group):
            # It was kept apart from the crack that it continues only for being doubtful.
            if (promoted := defects.lines.get(line.tracing.number)) is not None:
                others = defects.swap([promoted], [])
                defects = self._graft(others, promoted, touches=True, with_doubtful=False)
        return defects

    def _keep_width(self, line: LineDefect, seen: marks.SeenWidth | None) -> LineDefect:
        """Put the accepted reading back, if a better photo has since read the place lower."""
        if seen is None or (view := self.graph.views.get(seen.photo_id)) is None:
            return line
        seen_xy = np.array(seen.line_xy)
        widths_px = np.array(seen.widths_px) * self.graph.find_width_factors(view, seen_xy)[1]
        points = Branch.join(line.tracing.branches)
        apart_px = np.hypot(*(points.points_xy - view.to_plane(seen_xy)[1]).T)
        is_lower = (line.tracing.width_max_px or 0) < 0.99 * widths_px[0]
        if is_lower and apart_px.min() < view.reach_px:
            best, low, high = widths_px[:, None]
            reading = Branch(seen_xy[:1], best, low, high, np.ones(1), np.array([view.id]))
            points = points.replace_readings(apart_px < reading_reach_px(widths_px[0]), reading)
            line = self._with_branches(line, points.split(line.tracing.branches))
        return replace(line, judged_px=float(widths_px[0]))

    def _reject(self, mark: marks.VerdictMark) -> Defects:
        """A rejected stub does not take with it a crack that its own photo shows going on."""
        defects = self.defects
        for line, is_hit in self._follow(self._strokes_xy).items():
            if self._share_seen(line, is_hit) > 0.5:
                is_settled = line.verdict == "rejected" and not line.is_outdated
                is_outdated = not is_settled and bool(is_hit.mean() < 0.5)
                parts = [replace(line, verdict="rejected", is_outdated=is_outdated)]
            elif not mark.cuts:
                continue
            else:
                stubs = self._cut(replace(line, notes=(), override=None), ~is_hit, first=1000)
                parts = [*self._cut(line, is_hit), *(replace(s, verdict="rejected") for s in stubs)]
            defects = defects.swap([line], parts)
        return defects

    def _erase(self, hits: Hits, *, is_retraced: bool = False) -> Defects:
        pieces = []
        for line, is_hit in hits.items():
            for piece in self._cut(line, is_hit):
                ends = find_nodes(piece.tracing.branches).keys() if is_retraced else set()
                loose = line.loose_ends | (ends - find_nodes(line.tracing.branches).keys())
                pieces.append(replace(piece, loose_ends=loose))
        return self.defects.swap(hits, sorted(pieces, key=lambda one: not one.tracing.number))

    def _cut(self, line: LineDefect, is_hit: Mask, first: int = 0) -> Iterator[LineDefect]:
        """Yield what is left. The first piece, which is the longest, stays the crack."""
        branches = line.tracing.branches
        for at, own in enumerate(cut(branches, split_values(is_hit, branches)), start=first):
            piece = self._with_branches(line, own)
            name = {"number": 0, "id": make_crack_id(line.tracing.id, self.key, at)}
            yield replace(piece, tracing=replace(piece.tracing, **name), notes=()) if at else piece  # type: ignore[arg-type]

    def _drop_widths(self, line: LineDefect, is_hit: Mask) -> LineDefect:
        branches = line.tracing.branches
        return self._with_branches(
            line, Branch.join(branches).drop_readings(is_hit).split(branches)
        )

    def _with_branches(self, line: LineDefect, branches: Sequence[Branch]) -> LineDefect:
        return replace(line, tracing=reshape(branches, [line.tracing], self.graph))

    def _add_line(self, mark: marks.LineMark) -> Defects:
        view = self._views[0]
        drawn = self.read_sighting(view.id, mark.find_sighting(view.id))
        tracing = replace(drawn, number=mark.number or 0)
        if self.graph.is_group:
            lifted = [self.graph.lift(view, branch) for branch in tracing.branches]
            tracing = assemble(lifted, [tracing], self.graph, is_hidden=False)
        defects = self.defects
        if mark.touches:  # It takes the place of a rejected tracing, which can then not return.
            under = self._follow([branch.points_xy for branch in tracing.branches])
            defects = self._erase({o: hit for o, hit in under.items() if o.verdict == "rejected"})
        return self._graft(defects, LineDefect(tracing), touches=mark.touches, with_doubtful=True)

    def _graft(
        self, defects: Defects, line: LineDefect, *, touches: bool, with_doubtful: bool
    ) -> Defects:
        """Add a line, as one crack with those of its kind that it meets."""
        tracing = line.tracing
        near = [
            one
            for one in defects.find_near(line.bounds_xy, self._reach_px)
            if one.verdict != "rejected" and one.tracing.is_sealed == tracing.is_sealed
            if with_doubtful or not one.tracing.is_doubtful
        ]
        index = LineIndex.of([one.tracing for one in near])
        touched = [at for at, one in enumerate(near) if touches or self._ends_at(one, tracing)]
        added, anchors, owners = index.graft(tracing.branches, self._reach_px, touched=touched)
        if not owners:
            if any(one.tracing.id == tracing.id for one in defects.lines.values()):
                tracing = replace(tracing, id=make_crack_id(tracing.id, self.key))
            return defects.swap([], [replace(line, tracing=tracing)])
        met = sorted(
            (near[at] for at in owners), key=lambda o: (o.tracing.is_drawn, o.tracing.number)
        )
        branches = link([*(b for one in met for b in one.tracing.branches), *added], anchors)
        whole = reshape(branches, [one.tracing for one in (*met, line)], self.graph)
        is_alone, is_accepted = len(met) == 1, all(one.verdict for one in met)
        joined = LineDefect(
            whole,
            "accepted" if is_accepted or line.judged_px >= (whole.width_max_px or np.inf) else None,
            max(one.judged_px for one in (*met, line)),
            met[0].override if is_alone else None,
            any(one.is_outdated or (one.override and not is_alone) for one in met),
            tuple(dict.fromkeys(note for one in (*met, line) for note in one.notes)),
            frozenset().union(*(one.loose_ends for one in met)),
        )
        return defects.swap(met, [joined])

    def _ends_at(self, line: LineDefect, tracing: Tracing) -> bool:
        ends_xy = np.reshape(list(line.loose_ends), (-1, 2))
        return bool(
            len(ends_xy) and LineIndex.of([tracing]).match(ends_xy, self._reach_px).is_near.any()
        )

    def _write_note(self, mark: marks.NoteMark) -> Defects:
        if not (hits := self._follow(self._strokes_xy)):
            return self.defects
        line = max(hits, key=lambda one: np.count_nonzero(hits[one]))
        kept = (note for note in line.notes if note not in mark.replaces)
        notes = tuple(dict.fromkeys(filter(None, (*kept, mark.text))))
        return self.defects.swap([line], [replace(line, notes=notes)])

    def _grade(self, mark: marks.GradeMark) -> Defects:
        hits = self._find_meant()
        graded = [
            replace(line, override=mark.override, is_outdated=False)
            if mark.override is None or self._share_seen(line, is_hit) > _GRADED_SHARE
            else replace(line, is_outdated=True)
            for line, is_hit in hits.items()
        ]
        return self.defects.swap(hits, graded)

    def _mark_area(self, mark: marks.AreaMark) -> tuple[Finding, ...]:
        areas, view = self.defects.areas, self._views[0]
        if mark.finding is None:
            return change_area(areas, self._strokes_xy[0], lambda _: None)
        say = partial(replace, kind=mark.finding, note=mark.note, severity=mark.severity)
        if mark.is_change:
            return change_area(areas, self._strokes_xy[0], say)
        key, outline_xy = (
            mark.id or make_crack_id("area", self.key),
            tuple(mark.strokes[view.id][0]),
        )
        area = Finding(mark.number or 0, "", outline_xy, id=key, is_pin=mark.is_pin)
        return add_area(areas, lift_area(view, say(area)))

    def _enter_gauge(self, mark: marks.GaugeMark) -> tuple[GaugeReading, ...]:
        ((x, y),) = self._strokes_xy[0].tolist()
        others = tuple(
            one
            for one in self.defects.gauge_readings
            if np.hypot(one.xy[0] - x, one.xy[1] - y) > SAME_GAUGE_PX
        )
        if mark.mm is None:
            return others
        return *others, GaugeReading((x, y), mark.mm, mark.is_widest, None, self._views[0].id)


def _share_hits(lines: Sequence[LineDefect], index: LineIndex, is_hit: Mask) -> Hits:
    return {
        lines[at]: is_hit[index.owners == at] for at in np.unique(index.owners[is_hit]).tolist()
    }

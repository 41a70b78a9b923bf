"""A surface's defects at one step of its review, on its plane. No step changes an earlier one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.core.cracks import Crack, GaugeReading, GradeOverride, Tracing, Verdict
from cracktrace.core.findings import Finding
from cracktrace.core.readings import doubt_widths, join_points
from cracktrace.defects.marks import Judgement
from cracktrace.defects.matching import LineIndex

# A greatest width within this share of the accepted one is the same reading.
_SAME_WIDTH = 0.1


@dataclass(frozen=True, eq=False)
class LineDefect:
    """
    Attributes:
        judged_px: Its greatest width when it was accepted; 0 if it had none.
        is_outdated: It has outgrown a rejection, or lost a reviewer's grade.
        loose_ends: Where a part was taken out that a new tracing is to replace.
    """

    tracing: Tracing
    verdict: Judgement | None = None
    judged_px: float = 0
    override: GradeOverride | None = None
    is_outdated: bool = False
    notes: tuple[str, ...] = ()
    loose_ends: frozenset[tuple[float, ...]] = frozenset()

    @property
    def is_as_accepted(self) -> bool:
        apart_px = abs((self.tracing.width_max_px or 0) - self.judged_px)
        return self.verdict == "accepted" and apart_px <= _SAME_WIDTH * self.judged_px

    @cached_property
    def bounds_xy(self) -> Floats:
        points_xy = join_points(self.tracing.branches)
        return np.array([points_xy.min(axis=0), points_xy.max(axis=0)])

    def to_crack(self, gauge_readings: tuple[GaugeReading, ...]) -> Crack:
        """A grade lapses once another reading sets the crack's width, and is asked about again."""
        tracing, is_rejected = self.tracing, self.verdict == "rejected"
        review: Verdict | None = "added" if tracing.is_drawn and not is_rejected else self.verdict
        has_lapsed = self.override is not None and not (is_rejected or self.is_as_accepted)
        return Crack.from_tracing(
            doubt_widths(tracing) if tracing.is_doubtful and tracing.width_max else tracing,
            review=review,
            is_judged=is_rejected or self.is_as_accepted,
            is_outdated=self.is_outdated or has_lapsed,
            note=" ".join(self.notes),
            gauge_readings=gauge_readings,
            override=None if has_lapsed else self.override,
        )


@dataclass(frozen=True, eq=False)
class Defects:
    """
    Attributes:
        lines: By number, the rejected among them.
        gauge_readings: Each belongs to the crack that it lies on, however that is cut or joined.
        last_number: The highest that a line has had, so that none is given twice.
    """

    lines: Mapping[int, LineDefect]
    areas: tuple[Finding, ...] = ()
    gauge_readings: tuple[GaugeReading, ...] = ()
    last_number: int = 0

    @classmethod
    def of(cls, tracings: Iterable[Tracing]) -> "Defects":
        return cls({}).swap((), map(LineDefect, tracings))

    def swap(self, old: Iterable[LineDefect], new: Iterable[LineDefect]) -> "Defects":
        """Put some lines in place of others. One without a number of its own gets the next."""
        gone = {one.tracing.number for one in old}
        lines = {number: one for number, one in self.lines.items() if number not in gone}
        last = self.last_number
        for one in new:
            if one.tracing.number < 1 or one.tracing.number in lines:
                one = replace(one, tracing=replace(one.tracing, number=last + 1))
            lines[one.tracing.number], last = one, max(last, one.tracing.number)
        return replace(self, lines=dict(sorted(lines.items())), last_number=last)

    def find_near(self, points_xy: Floats, reach_px: float) -> list[LineDefect]:
        """Return the lines whose bounds come near those of these points."""
        low_xy, high_xy = points_xy.min(axis=0) - reach_px, points_xy.max(axis=0) + reach_px
        return [
            one
            for one in self.lines.values()
            if (one.bounds_xy[0] <= high_xy).all() and (one.bounds_xy[1] >= low_xy).all()
        ]

    def share_gauge_readings(self, reach_px: float) -> dict[int | None, tuple[GaugeReading, ...]]:
        """Return them by their cracks' numbers. Under None are those that lie on no crack."""
        shared: dict[int | None, tuple[GaugeReading, ...]] = defaultdict(tuple)
        for reading in self.gauge_readings:
            place_xy = np.array([reading.xy])
            near = [
                o.tracing for o in self.find_near(place_xy, reach_px) if o.verdict != "rejected"
            ]
            found = (index := LineIndex.of(near)).match(place_xy, reach_px)
            number = near[index.owners[found.nearest[0]]].number if found.is_near[0] else None
            shared[number] += (reading,)
        return dict(shared)

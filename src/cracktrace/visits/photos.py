"""A visit's photos and their cracks, as small values that can be sent to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cracktrace.calibration.scale import Scale
from cracktrace.core.arrays import Floats, Ints, Mask
from cracktrace.core.cracks import Branch, Crack
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.polylines import resample
from cracktrace.defects.matching import SAME_LINE_PX, LineIndex
from cracktrace.geometry.chains import chain_branches
from cracktrace.results.records import PhotoRecord
from cracktrace.sources.originals import Kind, PictureSource
from cracktrace.visits.values import PhotoRef

_USUAL_WIDTH_PX = 2.0


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """Branches of one crack that run on through its junctions.

    Attributes:
        points_xy: One pixel apart, so that a count of points is a length.
        width_px: Its usual width, or that of its sealant.
        readings: The photo's widths at each point.
        gauge_mm: Its crack's greatest gauge reading, or 0.
        is_counted: False for points that another photo of the visit stands for.
        is_vouched: A reviewer has accepted or drawn it.
    """

    crack_id: str
    points_xy: Floats
    width_px: float
    readings: Branch
    gauge_mm: float
    is_counted: Mask
    is_doubtful: bool
    is_sealed: bool
    is_rejected: bool
    is_vouched: bool


@dataclass(eq=False)
class VisitPhoto:
    """
    Attributes:
        source: None if its file is gone.
        scale: Its own, or one that has been carried over from another visit.
        pixel_size: Against those of the photos that it is paired with, in no particular unit.
    """

    ref: PhotoRef
    record: PhotoRecord
    source: PictureSource | None
    facts: PhotoFacts
    is_surveyed: bool
    lines: list[Line]
    scale: Scale | None
    pixel_size: float = 1

    @property
    def is_mosaic(self) -> bool:
        return self.record.kind == Kind.MOSAIC

    @property
    def cracks(self) -> list[Line]:
        """Its lines, without those that a reviewer has rejected."""
        return [line for line in self.lines if not line.is_rejected]


def trace_lines(crack: Crack, sealant_px: float | None = None) -> list[Line]:
    branches_xy, lines = [branch.points_xy for branch in crack.branches], []
    for chain in chain_branches(branches_xy):
        traced = Branch.join([crack.branches[one].take(np.s_[::step]) for one, step in chain])
        points_xy, widths_px = (
            resample(traced.points_xy),
            traced.width_px[np.isfinite(traced.width_px)],
        )
        lines.append(
            Line(
                crack.id or "",
                points_xy,
                sealant_px or (float(np.median(widths_px)) if len(widths_px) else _USUAL_WIDTH_PX),
                traced.take(LineIndex([traced]).find_nearest(points_xy)),
                max((reading.mm for reading in crack.gauge_readings), default=0),
                np.ones(len(points_xy), bool),
                is_doubtful=crack.is_doubtful,
                is_sealed=crack.is_sealed,
                is_rejected=crack.review == "rejected",
                is_vouched=crack.review in ("accepted", "added"),
            )
        )
    return lines


class Landing(NamedTuple):
    """Some points of another photo's line, with the readings of the line that they lie on."""

    points: Ints
    readings: Branch


class PhotoLines:
    """Finds the lines of one photo that lie at given places."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines, self._index = lines, LineIndex([one.readings for one in lines])
        self._sealant_px = max((one.width_px for one in lines if one.is_sealed), default=0)

    def match(self, landed_xy: Floats, width_px: float, zoom: Floats) -> dict[Line, Landing]:
        """``zoom`` is how much larger things are here than in the other photo, at each point."""
        index = self._index
        reach_px = (
            SAME_LINE_PX * np.maximum(zoom, 1) + np.maximum(zoom * width_px, self._sealant_px) / 2
        )
        found = index.match(landed_xy, reach_px)
        near = np.flatnonzero(found.is_near)
        owners = index.owners[nearest := found.nearest[near]]
        return {
            self.lines[at]: Landing(near[owners == at], index.points.take(nearest[owners == at]))
            for at in np.unique(owners).tolist()
        }

    def find_others(self, line: Line, xy: Floats, radius_px: float) -> Floats:
        """Return the points round a place that belong to other lines."""
        points_xy, owners = self._index.points.points_xy[::3], self._index.owners[::3]
        is_near = np.hypot(*(points_xy - xy).T) < radius_px
        return np.asarray(points_xy[is_near & (owners != self.lines.index(line))], float)

"""What reviewers have added, overruled and rejected, for the tables and the report."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cracktrace.core.cracks import Crack, GaugeReading
from cracktrace.core.findings import Finding
from cracktrace.results import folder, rows
from cracktrace.results.photo import Photo
from cracktrace.survey.counted import SurfaceSurvey
from cracktrace.survey.rows import counted_cells

_COLUMNS = {
    folder.GAUGE_READINGS_CSV: (
        *("element", "image_id", "image", "crack", "crack_id", "x_px", "y_px", "gauge_mm"),
        *("photo_mm", "photo_low_mm", "photo_high_mm", "photo_px", "is_widest"),
    ),
    folder.FINDINGS_CSV: (
        *("element", "image_id", "image", "finding", "kind", "area_mm2", "area_px2", "note"),
        *("x_px", "y_px", "outline_px", "source"),
    ),
    folder.REJECTED_CSV: (
        *("element", "image_id", "image", "crack", "crack_id", "note", "length_mm", "length_px"),
        *("width_max_mm", "width_max_px", "width_doubtful_mm", "width_doubtful_px", "confidence"),
    ),
}

# The report lists this many of each kind. The tables have them all.
_MOST_LISTED = 200


class Listed(NamedTuple):
    """Only a gauge reading may have no crack."""

    image_id: int
    name: str
    crack: Crack | None


@dataclass(slots=True)
class ReviewLog:
    """
    Attributes:
        photos: How many of each element's were marked as seen whole.
        verdicts: How many of its cracks are "accepted", "added", "rejected" or "open".
        counts: Of all "gauged", "overridden" and "rejected", listed or not.
    """

    photos: Counter[str] = field(default_factory=Counter)
    verdicts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    counts: Counter[str] = field(default_factory=Counter)
    gauged: list[tuple[Listed, GaugeReading]] = field(default_factory=list)
    overridden: list[Listed] = field(default_factory=list)
    rejected: list[Listed] = field(default_factory=list)
    is_begun: bool = False

    def add(self, survey: SurfaceSurvey) -> None:
        element = survey.surface.element
        for photo in survey.photos.values():
            self.photos[element] += photo.record.read_review().is_done
            self.is_begun |= photo.reviewed != "no"
        for crack in survey.surface.all_cracks:
            self.verdicts[element][_name_verdict(crack)] += 1
            is_rejected = crack.review == "rejected"
            kind, listed = (
                ("rejected", self.rejected) if is_rejected else ("overridden", self.overridden)
            )
            if (is_rejected or crack.override) and self._has_room(kind):
                photo = survey.count(crack).photo
                listed.append(Listed(photo.id, photo.name, crack))
        for photo, gauged, reading in survey.gauge_readings:
            if self._has_room("gauged"):
                self.gauged.append((Listed(photo.id, photo.name, gauged), reading))

    def _has_room(self, kind: str) -> bool:
        self.counts[kind] += 1
        return self.counts[kind] <= _MOST_LISTED


def log_reviews(
    log: ReviewLog,
    open_table: Callable[[str, Sequence[str]], Callable[[rows.Cells], None]],
) -> Callable[[SurfaceSurvey], None]:
    """Return a function that adds a surface to the log, and its rows to the review's tables.

    A table is opened with its first row, so none is ever empty.
    """
    adders: dict[str, Callable[[rows.Cells], None]] = {}

    def add_row(name: str, photo: Photo, cells: rows.Cells) -> None:
        if name not in adders:
            adders[name] = open_table(name, _COLUMNS[name])
        cells |= {"element": photo.element, "image_id": photo.id, "image": photo.name}
        adders[name]({column: cells.get(column) for column in _COLUMNS[name]})

    def add_survey(survey: SurfaceSurvey) -> None:
        log.add(survey)
        for photo, gauged, reading in survey.gauge_readings:
            add_row(folder.GAUGE_READINGS_CSV, photo, _gauge_cells(gauged, reading))
        for photo, finding in survey.findings:
            add_row(folder.FINDINGS_CSV, photo, _finding_cells(finding))
        for crack in (one for one in survey.surface.all_cracks if one.review == "rejected"):
            add_row(
                folder.REJECTED_CSV, (counted := survey.count(crack)).photo, counted_cells(counted)
            )

    return add_survey


def _name_verdict(crack: Crack) -> str:
    if crack.review in ("rejected", "added"):
        return crack.review
    return "accepted" if crack.is_judged or crack.is_gauged else "open"


def _gauge_cells(crack: Crack | None, reading: GaugeReading) -> rows.Cells:
    return {
        "crack": crack and crack.number,
        "crack_id": crack and crack.id,
        "x_px": round(reading.xy[0]),
        "y_px": round(reading.xy[1]),
        "gauge_mm": rows.round_size(reading.mm),
        "is_widest": "yes" if reading.is_widest else "no",
        **rows.width_cells("photo", reading.in_photo),
    }


def _finding_cells(finding: Finding) -> rows.Cells:
    x, y = np.mean(finding.outline_xy, axis=0).round().astype(int).tolist()
    return {
        "finding": finding.number,
        "kind": finding.kind,
        "area_mm2": finding.area_mm2 and rows.round_size(finding.area_mm2),
        "area_px2": round(finding.area_px2),
        "note": finding.note,
        "source": finding.source,
        "x_px": x,
        "y_px": y,
        "outline_px": " ".join(f"{x:.0f},{y:.0f}" for x, y in finding.outline_xy),
    }

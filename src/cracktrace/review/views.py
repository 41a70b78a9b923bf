"""Photos and cracks as the page gets them. Every figure is worded here, as the report words it."""

import hashlib
from typing import Any

import cv2
import numpy as np

from cracktrace.core.results import Crack
from cracktrace.export.charts import width_plot
from cracktrace.export.palette import grade_colours
from cracktrace.export.report import FLAG_NOTES
from cracktrace.export.totals import size_rank
from cracktrace.export.units import Units
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.run_info import RunInfo
from cracktrace.store.survey import Photo, assessed

View = dict[str, Any]


def revision_of(row: ImageRow, run: RunInfo) -> str:
    """Changes with every edit, and when the photo is inspected again."""
    result = hashlib.sha256(f"{run.method} {row.stamp} {row.name} {row.facts}".encode()).hexdigest()
    return f"{row.revision}-{result[:12]}"


def list_entry(photo: Photo, run: RunInfo) -> View:
    cracks = photo.result.cracks if photo.result else ()
    widest = photo.result.widest if photo.result else None
    names = run.standard.names if run.standard else []
    worst = max((names.index(crack.grade) for crack in cracks if crack.grade), default=-1)
    return {
        "id": photo.row.id,
        "position": photo.row.position,
        "name": photo.row.name,
        "cracks": len(cracks),
        "reviewed": photo.reviewed,
        "width": Units(run.shown_units).greatest_width(widest) if widest else "",
        "colour": grade_colours(run.standard)[names[worst]] if worst >= 0 else None,
        "severity": [worst, *(size_rank(widest) if widest else (False, 0))],
        "confidence": min((c.confidence for c in cracks if c.confidence is not None), default=None),
    }


def photo_detail(database: Database, row: ImageRow) -> View:
    run = database.run()
    photo = assessed(database, run.assessor, row, with_rejected=True)
    assert photo.result is not None
    scale, units, colours = photo.result.scale, Units(run.shown_units), grade_colours(run.standard)

    def view(crack: Crack) -> View:
        mm_per_px, plot = crack.mm_per_px, width_plot(crack, scale, units)
        of_mean = crack.width_mean_interval_mm or crack.width_mean_interval_px
        of_max = crack.width_max_interval_mm or crack.width_max_interval_px
        mean = units.width(crack.width_mean_mm or crack.width_mean_px, mm_per_px)
        greatest = units.greatest_width(crack)
        others = [grade for grade in crack.possible_grades if grade != crack.grade]
        figures = {
            "Length": units.length(crack.length_mm or crack.length_px, mm_per_px),
            "Greatest width": f"{greatest} ({units.interval(of_max, mm_per_px)})",
            "Mean width": f"{mean} ({units.interval(of_mean, mm_per_px)})",
            "Grade": crack.grade and ", or ".join([crack.grade, *others]),
            "Type": crack.type,
            "Confidence": None if crack.confidence is None else f"{crack.confidence:.2f}",
            "Remarks": ", ".join(FLAG_NOTES[flag][0] for flag in crack.flags),
        }
        lines = (
            cv2.approxPolyDP(b.points_xy.astype(np.float32), 0.4, False) for b in crack.branches
        )
        return {
            "number": crack.number,
            "review": crack.review,
            "note": crack.note,
            "colour": colours[crack.grade],
            "summary": f"{figures['Length']} · {greatest}",
            "figures": [[name, text] for name, text in figures.items() if text],
            "lines": [line[:, 0].astype(float).round(1).tolist() for line in lines],
            "widest": crack.widest_xy,
            "plot": {
                "points": plot.points,
                "top": units.width(plot.top, mm_per_px),
                "length": units.length(plot.length, mm_per_px),
            },
        }

    return {
        "entry": list_entry(assessed(database, run.assessor, row), run),
        "revision": revision_of(row, run),
        "size": row.size_px,
        "scale": scale and f"{scale.mm_per_px:.3g} mm per pixel ({scale.source})",
        "warnings": list(photo.result.notes.values()),
        "cracks": list(map(view, photo.result.cracks)),
    }

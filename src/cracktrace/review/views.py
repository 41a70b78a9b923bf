"""Photos and cracks as the page gets them. Every figure is worded here, as the report words it."""

import hashlib
from collections import defaultdict
from typing import Any

import cv2
import numpy as np

from cracktrace.core.results import Crack, Flag
from cracktrace.export.charts import width_plot
from cracktrace.export.palette import DOUBTFUL, grade_colours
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
    assert photo.result is not None
    cracks, width = photo.result.cracks, photo.result.width_max
    names = run.standard.names if run.standard else []
    worst = photo.result.worst_rank(run.standard)
    return {
        "id": photo.row.id,
        "position": photo.row.position,
        "name": photo.row.name,
        "cracks": len(cracks),
        "reviewed": photo.reviewed,
        "width": Units(run.shown_units).estimate(width) if width else "",
        "colour": grade_colours(run.standard)[names[worst]] if worst >= 0 else None,
        "severity": [worst, *size_rank(width)],
        "confidence": min((c.confidence for c in cracks if c.confidence is not None), default=None),
    }


def photo_detail(database: Database, row: ImageRow) -> View:
    run = database.run()
    photo = assessed(database, run.assessor, row, with_rejected=True)
    assert photo.result is not None
    scale, units, colours = photo.result.scale, Units(run.shown_units), grade_colours(run.standard)

    def view(crack: Crack) -> View:
        mm_per_px, plot = crack.mm_per_px, width_plot(crack, scale, units)
        others = [grade for grade in crack.possible_grades if grade != crack.grade]
        figures = {
            "Length": units.length(crack.length_mm or crack.length_px, mm_per_px),
            "Greatest width": units.with_interval(crack.width_max),
            "Mean width": crack.width_mean and units.with_interval(crack.width_mean),
            "Doubtful width": crack.width_doubtful and units.with_interval(crack.width_doubtful),
            "Grade if accepted": crack.grade_if_accepted,
            "Grade": crack.grade and ", or ".join([crack.grade, *others]),
            "Type": crack.type,
            "Confidence": None if crack.confidence is None else f"{crack.confidence:.2f}",
            "Remarks": ", ".join(FLAG_NOTES[flag][0] for flag in crack.flags),
        }
        greatest = units.estimate(crack.width_max)
        if Flag.TO_CHECK in crack.flags:
            greatest = f"{units.estimate(crack.width_doubtful)}?"
        lines_by_colour = defaultdict(list)
        for stretch in crack.stretches:
            corners_xy = cv2.approxPolyDP(stretch.points_xy.astype(np.float32), 0.4, False)[:, 0]
            colour = DOUBTFUL if crack.is_doubtful else colours[stretch.grade]
            lines_by_colour[colour].append(corners_xy.astype(float).round(1).tolist())
        return {
            "number": crack.number,
            "review": crack.review,
            "note": crack.note,
            "colour": DOUBTFUL if crack.is_doubtful else colours[crack.grade],
            "summary": f"{figures['Length']} · {greatest}",
            "figures": [[name, text] for name, text in figures.items() if text],
            "lines_by_colour": lines_by_colour,
            "doubt": crack.width_doubtful and crack.width_doubtful.xy,
            "to_check": Flag.TO_CHECK in crack.flags,
            "widest": crack.widest_xy,
            "plot": plot
            and {
                "path": plot.path,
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

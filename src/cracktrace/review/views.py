"""Photos and cracks as the page gets them. Every figure is worded here, as the report words it."""

import hashlib
from collections import defaultdict
from typing import Any

import cv2
import numpy as np

from cracktrace.core.cracks import Crack, Flag
from cracktrace.export.charts import width_plot
from cracktrace.export.report import FLAG_NOTES
from cracktrace.export.totals import size_rank
from cracktrace.export.units import Units
from cracktrace.grading.palette import DOUBTFUL, grade_colours
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import PhotoRecord
from cracktrace.results.run_info import RunInfo

View = dict[str, Any]

_SHOWN_AS_FIGURES = {Flag.DOUBTFUL_WIDTH, Flag.GRADE_UNCERTAIN, Flag.WIDTH_UNKNOWN}


def revision_of(record: PhotoRecord) -> str:
    """Changes with every edit, and when the photo is inspected again."""
    result = f"{record.method} {record.stamp} {record.name} {record.facts}"
    return f"{record.revision}-{hashlib.sha256(result.encode()).hexdigest()[:12]}"


def list_entry(photo: Photo, run: RunInfo) -> View:
    cracks, width, worst = photo.cracks, photo.assessment.width_max, photo.assessment.worst_rank
    return {
        "id": photo.id,
        "sequence": photo.record.sequence,
        "name": photo.record.name,
        "cracks": len(cracks),
        "reviewed": photo.reviewed,
        "width": Units(run.shown_units).estimate(width) if width else "",
        "colour": grade_colours(run.standard)[photo.grade] if photo.grade else None,
        "severity": [worst, *size_rank(width)],
        "confidence": min((c.confidence for c in cracks if c.confidence is not None), default=None),
    }


def photo_detail(results: Results, image_id: int) -> View:
    run, photo = results.run, results.photo(image_id, with_rejected=True)
    scale, units, colours = (
        photo.assessment.scale,
        Units(run.shown_units),
        grade_colours(run.standard),
    )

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
            "Remarks": ", ".join(
                FLAG_NOTES[flag][0] for flag in crack.flags if flag not in _SHOWN_AS_FIGURES
            ),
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
        "entry": list_entry(results.photo(image_id), run),
        "revision": revision_of(photo.record),
        "size": photo.size_px,
        "scale": scale and f"{scale.mm_per_px:.3g} mm per pixel ({scale.source})",
        "warnings": list(photo.notes),
        "cracks": list(map(view, photo.cracks)),
    }

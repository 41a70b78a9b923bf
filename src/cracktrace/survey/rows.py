"""The columns and rows of elements.csv, element_cracks.csv and defects.csv."""

import hashlib
from base64 import b32encode
from collections.abc import Iterator, Sequence

from cracktrace.core.cracks import UNKNOWN
from cracktrace.grading.standard import MM_PER_FOOT, MM_PER_INCH
from cracktrace.results import rows
from cracktrace.results.reading import Results
from cracktrace.results.rows import Cells, round_size
from cracktrace.results.run_info import RunInfo
from cracktrace.survey.condition_states import STATES
from cracktrace.survey.counted import CountedCrack
from cracktrace.survey.elements import Element, read_elements
from cracktrace.survey.quantities import Amount
from cracktrace.survey.register import Defect


def element_columns(run: RunInfo) -> list[str]:
    standard, states = run.standard, []
    in_feet = [name.replace("_mm_", "_ft_", 1) for name in rows.class_columns(standard)]
    if standard is not None and standard.has_condition_states:
        states = [f"quantity_{name}" for name in (*STATES, *_OF_THE_REST)]
    return [
        *("element", "number", "kind", "photos", "cracks", "length_mm"),
        *rows.class_columns(standard),
        *("width_max_mm", "width_max_low_mm", "width_max_high_mm", "widest_in", "grade"),
        *("total", "unit", *states, "axis_deg", "length_px", "width_max_px"),
        *(f"{kind}_{what}" for kind in ("sealed", "doubtful") for what in _AMOUNT_COLUMNS),
        *("groups", "unplaced_photos", "may_count_twice", "overlap_notes"),
        *("failed_photos", "unsurveyed_photos", "unscaled_photos", "awaiting_review"),
        *("maps", "findings", "recommendations", "defects", "material", "lasting_id"),
        *(("length_ft", "width_max_in", *in_feet) if run.shown_units == "in" else ()),
    ]


def counted_columns(run: RunInfo) -> list[str]:
    return [
        *("element", "crack_id", "photos", "length_mm", *rows.class_columns(run.standard)),
        *(f"width_{w}{end}_mm" for w in ("mean", "max") for end in ("", "_low", "_high")),
        *("grade", "grade_low", "grade_high", "type", "direction_deg", "flags", "review", "note"),
        *("image_id", "image", "crack", "widest_x_px", "widest_y_px"),
        *("length_px", "width_mean_px", "width_max_px"),
        *("gauge_mm", "grade_measured", "grade_reason", "defect"),
        *(("length_ft", "width_mean_in", "width_max_in") if run.shown_units == "in" else ()),
    ]


EDITED_TEXTS = (
    *("element", "kind", "location", "grade", "reason", "severity", "action", "priority"),
    *("status", "note"),
)
VERSIONED = *EDITED_TEXTS, "length_mm", "area_mm2"
_AS_THEY_ARE = "image", "type", "change", "image_id"
_OF_THE_REST = "unrated", "found_sound", "not_photographed"
_AMOUNT_COLUMNS = ("cracks", "length_mm", "length_px")


def element_cells(element: Element, maps: Sequence[str] = ()) -> Cells:
    """``maps`` are the paths of its maps below the results folder."""
    spec, quantities, widest = element.spec, element.quantities, element.quantities.widest
    cells: Cells = {
        "element": element.name,
        "lasting_id": element.id,
        "number": spec.number,
        "kind": spec.kind,
        "total": spec.total and round_size(spec.total),
        "unit": spec.unit,
        "axis_deg": spec.axis_deg,
        "photos": element.photos,
        **rows.width_cells("width_max", quantities.width_max),
        "widest_in": widest and widest.photo.name,
        "grade": element.grade,
        "defects": sum(one.is_standing for one in element.defects),
        "material": spec.material,
        "failed_photos": element.photos - element.inspected,
        "unsurveyed_photos": element.unsurveyed,
        "unscaled_photos": element.unscaled,
        "awaiting_review": len(element.awaiting_review),
        "maps": " ".join(maps),
        **element.notes.model_dump(),
    }
    if (states := element.condition_states) is not None:
        found = states.quantities | {name: getattr(states, name) for name in _OF_THE_REST}
        cells |= {f"quantity_{name}": size and round_size(size) for name, size in found.items()}
        cells["total"] = states.total and round_size(states.total)
    if element.is_road or not element.inspected:
        return cells
    cells |= {
        **_amount_cells("", quantities.open, element),
        **_amount_cells("sealed_", quantities.sealed, element),
        **_amount_cells("doubtful_", quantities.doubtful, element),
        "groups": len(element.groups),
        "unplaced_photos": element.apart.total() if element.inspected > 1 else 0,
        "may_count_twice": "yes" if element.may_count_twice else "no",
        "overlap_notes": " ".join(element.explain_overlaps()),
    }
    if (standard := quantities.standard) is not None and element.unscaled < element.inspected:
        lengths_mm = {
            name: quantities.by_grade[name].length_mm for name in (*standard.names, UNKNOWN)
        }
        cells |= rows.class_cells(lengths_mm, standard)
        cells |= {f"length_ft_{k}": round_size(mm / MM_PER_FOOT) for k, mm in lengths_mm.items()}
    return cells


def counted_cells(counted: CountedCrack, defect: Defect | None = None) -> Cells:
    """The photo is the one in which its greatest width was read."""
    x, y = counted.in_photo.widest_xy
    cells = rows.crack_cells(counted.photo, counted.figures)
    if defect is not None:
        cells |= {"defect": defect.number}
        cells |= {"grade": defect.grade, "grade_reason": defect.reason} if defect.reason else {}
    return cells | {
        "photos": len(counted.seen_in),
        "widest_x_px": round(x),
        "widest_y_px": round(y),
    }


def defect_columns(run: RunInfo) -> list[str]:
    sizes = "length_mm", "width_max_mm", "area_mm2"
    return [
        *("defect", "element", "kind", "location", *sizes, "grade", "action", "priority"),
        *("status", "image", "note", "type", "severity", "reason", "change", "gauge_readings_mm"),
        *("width_max_low_mm", "width_max_high_mm", "image_id", "crack", "crack_id", "finding"),
        *(("length_ft", "width_max_in", "area_ft2") if run.shown_units == "in" else ()),
        "row_version",
    ]


def defect_cells(defect: Defect) -> Cells:
    is_traced, width_mm = defect.origin == "traced", defect.width_max_mm
    low_mm, high_mm = (defect.width and defect.width.interval_mm) or (None, None)
    sizes = {
        "length_mm": defect.length_mm,
        "length_ft": defect.length_mm and defect.length_mm / MM_PER_FOOT,
        "width_max_mm": width_mm,
        "width_max_in": width_mm and width_mm / MM_PER_INCH,
        "width_max_low_mm": low_mm,
        "width_max_high_mm": high_mm,
        "area_mm2": defect.area_mm2,
        "area_ft2": defect.area_mm2 and defect.area_mm2 / MM_PER_FOOT**2,
    }
    cells: Cells = {
        "defect": defect.number,
        **{name: getattr(defect, name) for name in (*EDITED_TEXTS, *_AS_THEY_ARE)},
        **{name: size and round_size(size) for name, size in sizes.items()},
        "gauge_readings_mm": "; ".join(f"{date}: {mm:.3g}" for date, mm in defect.gauges),
        "crack": defect.shape if is_traced else None,
        "crack_id": defect.key if is_traced else None,
        "finding": None if is_traced else defect.shape,
    }
    return cells | {"row_version": "v" + "".join(hash_cell(cells[name]) for name in VERSIONED)}


def hash_cell(value: object) -> str:
    """Return three letters, by which a copy of the cell is known as untouched."""
    words = str(round_size(float(value)) if isinstance(value, int | float) else value or "").split()
    return b32encode(hashlib.sha256(repr(words).encode()).digest())[:3].decode().lower()


def element_rows(results: Results) -> Iterator[Cells]:
    """Yield a dict per element with the columns of elements.csv. What is unknown is None."""
    columns, maps = element_columns(results.run), list_published_maps(results)
    for element in read_elements(results):
        cells = element_cells(element, maps.get(element.name, ()))
        yield {column: cells.get(column) for column in columns}


def list_published_maps(results: Results) -> dict[str, list[str]]:
    summaries = results.database.element_summaries()
    return {name: [one["path"] for one in summary["maps"]] for name, summary in summaries.items()}


def _amount_cells(prefix: str, amount: Amount, element: Element) -> Cells:
    """Pixels are those of the photos without a scale, and millimetres those of the rest."""
    length_px = amount.length_px if element.unscaled else None
    length_mm = amount.length_mm if element.unscaled < element.inspected else None
    sizes = rows.size_cells("length", length_px, length_mm)
    return {f"{prefix}{key}": value for key, value in (sizes | {"cracks": amount.cracks}).items()}

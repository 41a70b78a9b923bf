"""The columns and rows of images.csv, cracks.csv and grades.csv."""

from collections.abc import Iterator

from cracktrace.core.results import Crack
from cracktrace.export.text_tables import is_formula
from cracktrace.export.totals import Totals
from cracktrace.export.units import MM_PER_FOOT, Units
from cracktrace.grading.standard import MM_PER_INCH, Standard
from cracktrace.store.database import ImageRow
from cracktrace.store.run_info import RunInfo
from cracktrace.store.survey import Photo

Cells = dict[str, object]

GRADE_COLUMNS = ("standard", "grade", "widths", "cracks", "uncertain_cracks", "length_mm")
_INTERVALS = [f"width_{which}_{end}" for which in ("mean", "max") for end in ("low", "high")]


def image_columns(run: RunInfo) -> list[str]:
    names = run.standard.names if run.standard else []
    return [
        *("image_id", "image", "status", "error", "mask", "cracks", "mm_per_px"),
        *("image_width_px", "image_height_px", "length_px", "width_max_px"),
        *("length_mm", "width_max_mm", "surveyed", "flags", "notes", "scale_source", "grade"),
        *("reviewed", "rejected_cracks"),
        *(f"length_mm_{name}" for name in names),
        *(("length_ft", "width_max_in") if run.shown_units == "in" else ()),
        *(("chainage_m", "latitude", "longitude") if run.section_m else ()),
    ]


def crack_columns(run: RunInfo) -> list[str]:
    return [
        *("image_id", "image", "crack", "length_px", "width_mean_px", "width_max_px"),
        *("length_mm", "width_mean_mm", "width_max_mm", "grade", "flags"),
        *("direction_deg", "branches", "widest_x_px", "widest_y_px"),
        *("confidence", "type", "standard", "grade_low", "grade_high", "review", "note"),
        *(f"{name}_{unit}" for unit in ("px", "mm") for name in _INTERVALS),
        *(("length_ft", "width_mean_in", "width_max_in") if run.shown_units == "in" else ()),
    ]


def image_cells(photo: Photo, standard: Standard | None) -> Cells:
    row, result = photo.row, photo.result
    place = {"chainage_m": row.chainage_m and round(row.chainage_m, 2)}
    place |= {key: (d := getattr(row, key)) and round(d, 8) for key in ("latitude", "longitude")}
    if result is None:
        return {**_identity(row), "status": "failed", "error": row.error, "surveyed": "no", **place}
    cells: Cells = {
        **_identity(row),
        "status": "ok",
        "mask": row.mask,
        "cracks": row.cracks,
        "mm_per_px": result.mm_per_px and float(f"{result.mm_per_px:.10g}"),
        "image_width_px": row.width_px,
        "image_height_px": row.height_px,
        **_size("length", row.length_px, result.length_mm),
        **_size(
            "width_max", row.width_max_px, result.widest.width_max_mm if result.widest else None
        ),
        "surveyed": "yes" if result.is_surveyed else "no",
        "flags": " ".join(result.notes),
        "notes": " ".join(result.notes.values()),
        "reviewed": photo.reviewed,
        "rejected_cracks": len(row.photo_review().rejected),
        "scale_source": result.scale and result.scale.source,
        **place,
    }
    for name in standard.names if standard and result.scale else []:
        lengths_mm = [crack.length_mm or 0 for crack in result.cracks if crack.grade == name]
        cells[f"length_mm_{name}"] = _rounded(sum(lengths_mm))
        cells |= {"grade": name} if lengths_mm else {}
    return cells


def crack_cells(row: ImageRow, crack: Crack, standard: Standard | None) -> Cells:
    cells: Cells = {
        **_identity(row),
        "crack": crack.number,
        **_size("length", crack.length_px, crack.length_mm),
        **_size("width_mean", crack.width_mean_px, crack.width_mean_mm),
        **_size("width_max", crack.width_max_px, crack.width_max_mm),
        "flags": " ".join(crack.flags),
        "direction_deg": crack.direction_deg,
        "branches": len(crack.branches),
        "widest_x_px": round(crack.widest_xy[0]),
        "widest_y_px": round(crack.widest_xy[1]),
        "confidence": crack.confidence,
        "review": crack.review,
        "note": crack.note,
        "type": crack.type and str(crack.type),
    }
    ends_px = (*crack.width_mean_interval_px, *crack.width_max_interval_px)
    ends_mm = (
        (*crack.mm.width_mean_interval, *crack.mm.width_max_interval) if crack.mm else [None] * 4
    )
    for name, end_px, end_mm in zip(_INTERVALS, ends_px, ends_mm, strict=True):
        cells |= _size(name, end_px, end_mm)
    if standard is not None and crack.grade is not None:
        low, high = crack.possible_grades[0], crack.possible_grades[-1]
        cells |= {
            "standard": standard.name,
            "grade": crack.grade,
            "grade_low": low,
            "grade_high": high,
        }
    return cells


def grade_cells(totals: Totals, standard: Standard, units: Units) -> Iterator[Cells]:
    for name, widths in zip(standard.names, units.class_ranges(standard), strict=True):
        amount = totals.by_grade[name]
        values = (
            standard.name,
            name,
            widths,
            amount.cracks,
            amount.uncertain,
            _rounded(amount.length_mm),
        )
        yield dict(zip(GRADE_COLUMNS, values, strict=True))


def _identity(row: ImageRow) -> Cells:
    # "./" keeps a spreadsheet from running the name as a formula, and it is still the same path.
    return {"image_id": row.position, "image": "./" * is_formula(row.name) + row.name}


def _size(name: str, size_px: float | None, size_mm: float | None) -> Cells:
    cells: Cells = {} if size_px is None else {f"{name}_px": round(size_px, 3)}
    if size_mm is not None:
        unit, mm = ("ft", MM_PER_FOOT) if name == "length" else ("in", MM_PER_INCH)
        cells |= {f"{name}_mm": _rounded(size_mm), f"{name}_{unit}": _rounded(size_mm / mm)}
    return cells


def _rounded(value: float) -> float:
    return float(f"{value:.6g}") if value < 1e6 else round(value)

"""The columns and rows of images.csv and cracks.csv."""

from collections.abc import Mapping, Sequence

from cracktrace.core.cracks import UNKNOWN, Crack, Flag, Width
from cracktrace.grading.standard import MM_PER_FOOT, MM_PER_INCH, Standard
from cracktrace.results.photo import Photo
from cracktrace.results.records import Status
from cracktrace.results.run_info import RunInfo

Cells = dict[str, object]

_INTERVALS = [f"width_{which}_{end}" for which in ("mean", "max") for end in ("low", "high")]


def image_columns(run: RunInfo) -> list[str]:
    return [
        *("image_id", "image", "status", "error", "mask", "cracks", "mm_per_px"),
        *("image_width_px", "image_height_px", "length_px", "width_max_px"),
        *("length_mm", "width_max_mm", "surveyed", "flags", "notes", "scale_source", "grade"),
        *("reviewed", "rejected_cracks"),
        *class_columns(run.standard),
        *("doubtful_cracks", "doubtful_length_px", "doubtful_length_mm", "to_check"),
        *(f"width_max_{end}_{unit}" for unit in ("px", "mm") for end in ("low", "high")),
        *(
            "sealed_cracks",
            "sealed_length_px",
            "sealed_length_mm",
            "element",
            "group",
            "scale_from",
        ),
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
        *class_columns(run.standard),
        *(
            "width_doubtful_px",
            "width_doubtful_mm",
            "doubtful_x_px",
            "doubtful_y_px",
            "grade_if_accepted",
            "crack_id",
            "element",
            "gauge_mm",
            "grade_measured",
            "grade_reason",
        ),
        *(("length_ft", "width_mean_in", "width_max_in") if run.shown_units == "in" else ()),
    ]


def class_columns(standard: Standard | None) -> list[str]:
    return list(class_cells({}, standard))


def image_cells(photo: Photo) -> Cells:
    record, result = photo.record, photo.assessment
    place = {"chainage_m": record.chainage_m and round(record.chainage_m, 2)}
    place |= {key: (d := getattr(record, key)) and round(d, 8) for key in ("latitude", "longitude")}
    if photo.status != Status.OK:
        return {
            **_identity(photo),
            "status": str(photo.status),
            "error": record.error,
            "surveyed": "no",
            **place,
        }
    doubtful = [crack for crack in result.cracks if crack.is_doubtful]
    cells: Cells = {
        **_identity(photo),
        "status": "ok",
        "mask": record.mask,
        "cracks": len(result.cracks),
        "mm_per_px": result.mm_per_px and float(f"{result.mm_per_px:.10g}"),
        "image_width_px": record.width_px,
        "image_height_px": record.height_px,
        **_length_cells("length", result.sound_cracks, photo),
        **width_cells("width_max", result.width_max),
        "doubtful_cracks": len(doubtful),
        **_length_cells("doubtful_length", doubtful, photo),
        "sealed_cracks": len(result.sealed_cracks),
        **_length_cells("sealed_length", result.sealed_cracks, photo),
        "to_check": sum(Flag.TO_CHECK in crack.flags for crack in result.cracks),
        "surveyed": "yes" if result.is_surveyed else "no",
        "flags": " ".join(result.notes),
        "notes": " ".join(result.notes.values()),
        "grade": result.grade,
        "reviewed": photo.reviewed,
        "rejected_cracks": len(photo.rejected_cracks),
        "scale_source": result.scale and result.scale.source,
        "scale_from": result.scale and result.scale.origin,
        "group": record.group_id,
        **place,
    }
    if result.scale is not None:
        cells |= class_cells(result.length_mm_by_grade, result.standard)
    return cells


def crack_cells(photo: Photo, crack: Crack) -> Cells:
    standard = photo.assessment.standard
    cells: Cells = {
        **_identity(photo),
        "crack": crack.number,
        "crack_id": crack.id,
        **size_cells("length", crack.length_px, crack.length_mm),
        **width_cells("width_mean", crack.width_mean),
        **width_cells("width_max", crack.width_max),
        **width_cells("width_doubtful", crack.width_doubtful),
        "grade_if_accepted": crack.grade_if_accepted,
        "flags": " ".join(crack.flags),
        "direction_deg": crack.direction_deg,
        "branches": len(crack.branches),
        "widest_x_px": round(crack.widest_xy[0]),
        "widest_y_px": round(crack.widest_xy[1]),
        "confidence": crack.confidence,
        "review": crack.review,
        "note": crack.note,
        "gauge_mm": max((round_size(one.mm) for one in crack.gauge_readings), default=None),
        "grade_measured": crack.grade_measured,
        "grade_reason": crack.override and crack.override.reason,
        "type": crack.type and str(crack.type),
    }
    if crack.width_doubtful is not None and crack.width_doubtful.xy is not None:
        cells["doubtful_x_px"], cells["doubtful_y_px"] = map(round, crack.width_doubtful.xy)
    if crack.length_mm is not None:
        cells |= class_cells(crack.length_mm_by_grade, standard)
    if standard is not None and crack.grade is not None:
        low, high = crack.possible_grades[0], crack.possible_grades[-1]
        cells |= {
            "standard": standard.name,
            "grade": crack.grade,
            "grade_low": low,
            "grade_high": high,
        }
    return cells


def _identity(photo: Photo) -> Cells:
    return {"image_id": photo.id, "image": photo.name, "element": photo.element}


def _length_cells(name: str, cracks: Sequence[Crack], photo: Photo) -> Cells:
    length_mm = sum((crack.length_mm or 0 for crack in cracks), 0.0) if photo.mm_per_px else None
    return size_cells(name, sum((crack.length_px for crack in cracks), 0.0), length_mm)


def class_cells(lengths_mm: Mapping[str, float], standard: Standard | None) -> Cells:
    names = [*standard.names, UNKNOWN] if standard else []
    return {f"length_mm_{name}": round_size(lengths_mm.get(name, 0)) for name in names}


def width_cells(name: str, width: Width | None) -> Cells:
    if width is None:
        return {}
    low_mm, high_mm = width.interval_mm or (None, None)
    return {
        **size_cells(name, width.px, width.mm),
        **size_cells(f"{name}_low", width.interval_px[0], low_mm),
        **size_cells(f"{name}_high", width.interval_px[1], high_mm),
    }


def size_cells(name: str, size_px: float | None, size_mm: float | None) -> Cells:
    cells: Cells = {} if size_px is None else {f"{name}_px": round(size_px, 3)}
    if size_mm is not None:
        unit, mm = ("ft", MM_PER_FOOT) if name == "length" else ("in", MM_PER_INCH)
        cells |= {f"{name}_mm": round_size(size_mm), f"{name}_{unit}": round_size(size_mm / mm)}
    return cells


def round_size(value: float) -> float:
    return float(f"{value:.6g}") if value < 1e6 else round(value)

"""The columns and rows of elements.csv and element_cracks.csv."""

from collections.abc import Iterator, Sequence

from cracktrace.core.cracks import UNKNOWN
from cracktrace.results import rows
from cracktrace.results.reading import Results
from cracktrace.results.rows import Cells, round_size
from cracktrace.results.run_info import RunInfo
from cracktrace.survey.condition_states import STRUCTURAL_REVIEW
from cracktrace.survey.counted import CountedCrack
from cracktrace.survey.elements import Element, read_elements
from cracktrace.survey.quantities import Amount


def element_columns(run: RunInfo) -> list[str]:
    standard, states = run.standard, []
    if standard is not None and standard.has_condition_states:
        states = [f"quantity_{name}" for name in (*standard.names, STRUCTURAL_REVIEW, "unrated")]
    return [
        *("element", "number", "kind", "photos", "cracks", "length_mm"),
        *rows.class_columns(standard),
        *("width_max_mm", "width_max_low_mm", "width_max_high_mm", "widest_in", "grade"),
        *("total", "unit", *states, "axis_deg", "length_px", "width_max_px"),
        *(f"{kind}_{what}" for kind in ("sealed", "doubtful") for what in _AMOUNT_COLUMNS),
        *("groups", "unplaced_photos", "may_count_twice", "overlap_notes"),
        *("failed_photos", "unsurveyed_photos", "unscaled_photos", "awaiting_review"),
        *("maps", "findings", "recommendations", "element_id"),
        *(("length_ft", "width_max_in") if run.shown_units == "in" else ()),
    ]


def counted_columns(run: RunInfo) -> list[str]:
    return [
        *("element", "crack_id", "photos", "length_mm", *rows.class_columns(run.standard)),
        *(f"width_{w}{end}_mm" for w in ("mean", "max") for end in ("", "_low", "_high")),
        *("grade", "grade_low", "grade_high", "type", "direction_deg", "flags", "review", "note"),
        *("image_id", "image", "crack", "widest_x_px", "widest_y_px"),
        *("length_px", "width_mean_px", "width_max_px"),
        *("gauge_mm", "grade_measured", "grade_reason"),
        *(("length_ft", "width_mean_in", "width_max_in") if run.shown_units == "in" else ()),
    ]


_AMOUNT_COLUMNS = ("cracks", "length_mm", "length_px")


def element_cells(element: Element, maps: Sequence[str] = ()) -> Cells:
    """``maps`` are the paths of its maps below the results folder."""
    spec, quantities, widest = element.spec, element.quantities, element.quantities.widest
    cells: Cells = {
        "element": element.name,
        "element_id": element.id,
        "number": spec.number,
        "kind": spec.kind,
        "total": spec.total and round_size(spec.total),
        "unit": spec.unit,
        "axis_deg": spec.axis_deg,
        "photos": element.photos,
        **rows.width_cells("width_max", quantities.width_max),
        "widest_in": widest and widest.photo.name,
        "grade": quantities.grade,
        "failed_photos": element.photos - element.inspected,
        "unsurveyed_photos": element.unsurveyed,
        "unscaled_photos": element.unscaled,
        "awaiting_review": len(element.awaiting_review),
        "maps": " ".join(maps),
        **element.notes.model_dump(),
    }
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
    if (states := element.condition_states) is not None:
        found = states.quantities | {STRUCTURAL_REVIEW: 0, "unrated": states.unrated}
        cells |= {f"quantity_{name}": size and round_size(size) for name, size in found.items()}
        cells["total"] = states.total and round_size(states.total)
    return cells


def counted_cells(counted: CountedCrack) -> Cells:
    """The photo is the one in which its greatest width was read."""
    x, y = counted.in_photo.widest_xy
    cells = rows.crack_cells(counted.photo, counted.figures)
    return cells | {
        "photos": len(counted.seen_in),
        "widest_x_px": round(x),
        "widest_y_px": round(y),
    }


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

"""All of a results folder's tables, for CSV files or a workbook, from one pass over its photos."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

from cracktrace.core.cracks import UNKNOWN
from cracktrace.export.maps import CrackMap
from cracktrace.export.review_log import ReviewLog, log_reviews
from cracktrace.export.road import POTHOLE_COLUMNS, list_pothole_rows, list_section_rows
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.grading.standard import Standard
from cracktrace.results import folder, rows
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.results.surface import Surface
from cracktrace.survey.counted import gather_surveys
from cracktrace.survey.elements import list_elements
from cracktrace.survey.quantities import Quantities
from cracktrace.survey.road import Road
from cracktrace.survey.rows import (
    counted_cells,
    counted_columns,
    element_cells,
    element_columns,
    list_published_maps,
)

OpenTable: TypeAlias = Callable[[str, Sequence[str]], Callable[[rows.Cells], None]]
"""Takes a table's file name and its columns, and gives a function that adds a row."""


@dataclass(frozen=True, slots=True)
class Tabulated:
    """What the pass has gathered. ``maps`` and ``element_rows`` go by the elements' names."""

    totals: Totals
    road: Road | None
    maps: dict[str, list[CrackMap]]
    element_rows: dict[str, rows.Cells]
    review: ReviewLog


def write_tables(
    results: Results,
    open_table: OpenTable,
    write_map: Callable[[Surface], CrackMap] | None = None,
    on_surface: Callable[[Surface], None] = lambda _: None,
) -> Tabulated:
    run = results.run
    totals = Totals(Quantities(run.standard), list_elements(results))
    found = Tabulated(totals, Road.of(results), defaultdict(list), {}, ReviewLog())
    add_element = open_table(folder.ELEMENTS_CSV, element_columns(run))
    add_crack = open_table(folder.ELEMENT_CRACKS_CSV, counted_columns(run))
    add_review = log_reviews(found.review, open_table)
    for survey in gather_surveys(results, _write_photos(results, open_table, found)):
        on_surface(surface := survey.surface)
        if (element := totals.elements.get(surface.element)) is None:  # A run has just added it.
            continue
        totals.add_survey(survey)
        add_review(survey)
        if not element.is_road:
            for crack in survey.cracks:
                add_crack(counted_cells(crack))
            # A lone photo among others is its own map, in the report's appendix.
            if write_map and (surface.graph.is_group or (element.photos == 1 and survey.cracks)):
                found.maps[element.name].append(write_map(surface))
    drawn = {name: [one.path for one in own] for name, own in found.maps.items()}
    paths = drawn if write_map else list_published_maps(results)
    for name, element in totals.elements.items():
        found.element_rows[name] = element_cells(element, paths.get(name, ()))
        add_element(found.element_rows[name])
    if found.road is not None:
        _write_whole(open_table, folder.SECTIONS_CSV, list_section_rows(found.road, run))
        if found.road.view is not None:
            add_pothole = open_table(folder.POTHOLES_CSV, POTHOLE_COLUMNS)
            for cells in list_pothole_rows(found.road):
                add_pothole(cells)
    # Frames overlap, so their lengths have no total.
    if run.standard is not None and run.section_m is None:
        grades = _grade_cells(totals.quantities, run.standard, Units(run.shown_units))
        _write_whole(open_table, folder.GRADES_CSV, grades)
    return found


def _write_photos(results: Results, open_table: OpenTable, found: Tabulated) -> Iterator[Photo]:
    """Yield each photo once its rows are written, and it is added to the totals."""
    add_photo = open_table(folder.IMAGES_CSV, rows.image_columns(results.run))
    add_crack = open_table(folder.CRACKS_CSV, rows.crack_columns(results.run))
    for photo in results:
        # When the tables are written the run is over, so a pending photo has failed.
        add_photo(
            rows.image_cells(photo) | {"status": "ok" if photo.status == Status.OK else "failed"}
        )
        for crack in photo.cracks:
            add_crack(rows.crack_cells(photo, crack))
        found.totals.add_photo(photo)
        if found.road is not None:
            found.road.add(photo)
        yield photo


def _write_whole(open_table: OpenTable, name: str, cells: Iterator[rows.Cells]) -> None:
    first = next(cells)
    add = open_table(name, list(first))
    for row in chain([first], cells):
        add(row)


def _grade_cells(quantities: Quantities, standard: Standard, units: Units) -> Iterator[rows.Cells]:
    ranges = zip(standard.names, units.class_ranges(standard), strict=True)
    classes = [(name, widths, quantities.by_grade[name]) for name, widths in ranges]
    others = [
        (UNKNOWN, "no sound width", quantities.by_grade[UNKNOWN]),
        ("sealed", "not measured", quantities.sealed),
    ]
    for name, widths, amount in (*classes, *(other for other in others if other[2].length_mm)):
        yield {
            "standard": standard.name,
            "grade": name,
            "widths": widths,
            "cracks": amount.cracks,
            "uncertain_cracks": amount.uncertain,
            "length_mm": rows.round_size(amount.length_mm),
        }

"""All of a results folder's tables, for CSV files or a workbook, from one pass over its photos."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

from cracktrace.core.cracks import UNKNOWN
from cracktrace.export.maps import CrackMap
from cracktrace.export.review_log import ReviewLog, log_reviews
from cracktrace.export.road import list_pothole_columns, list_pothole_rows, list_section_rows
from cracktrace.export.sheets import Sheets
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.grading.standard import Standard
from cracktrace.results import folder, rows
from cracktrace.results.documents import DECISIONS
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.records import Status
from cracktrace.survey.bill import add_amounts, draw_up_bill
from cracktrace.survey.counted import SurfaceSurvey, gather_surveys
from cracktrace.survey.elements import list_elements
from cracktrace.survey.quantities import Quantities
from cracktrace.survey.register import Defect, Registrar
from cracktrace.survey.road import Road
from cracktrace.survey.rows import (
    counted_cells,
    counted_columns,
    defect_cells,
    defect_columns,
    element_cells,
    element_columns,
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
    registrar: Registrar
    sheets: Sheets


def gather_tables(results: Results) -> Tabulated:
    """Make the pass without writing anything."""
    return write_tables(results, lambda *_: lambda _: None, Road.read(results))


def write_tables(
    results: Results,
    open_table: OpenTable,
    road: Road | None,
    on_survey: Callable[[SurfaceSurvey], None] = lambda _: None,
) -> Tabulated:
    run, registrar, sheets = results.run, Registrar(results.database), Sheets(results.database)
    totals = Totals(Quantities(run.standard), list_elements(results, registrar))
    found = Tabulated(totals, road, defaultdict(list), {}, ReviewLog(), registrar, sheets)
    add_element = open_table(folder.ELEMENTS_CSV, element_columns(run))
    add_crack = open_table(folder.ELEMENT_CRACKS_CSV, counted_columns(run))
    add_review = log_reviews(found.review, open_table)
    for survey in gather_surveys(results, _write_photos(results, open_table, found)):
        on_survey(survey)
        surface = survey.surface
        if (element := totals.elements.get(surface.element)) is None:  # A run has just added it.
            continue
        entered = {one.key: one for one in totals.add_survey(survey)}
        numbers = {key: one.number for key, one in entered.items()}
        add_review(survey)
        if not element.is_road:
            sheets.add(surface, numbers)
            for crack in survey.cracks:
                add_crack(counted_cells(crack, entered.get(crack.whole.id or "")))
            # A lone photo among others is its own map, in the report's photo log.
            if surface.graph.is_group or (element.photos == 1 and (survey.cracks or numbers)):
                found.maps[element.name].append(CrackMap.of(surface, numbers))
    for name, element in totals.elements.items():
        element.finish()
        found.element_rows[name] = element_cells(element, [one.path for one in found.maps[name]])
        add_element(found.element_rows[name])
    _write_register(results, open_table, totals.defects)
    if found.road is not None:
        _write_whole(open_table, folder.SECTIONS_CSV, list_section_rows(found.road, run))
        if found.road.view is not None:
            add_pothole = open_table(folder.POTHOLES_CSV, list_pothole_columns(run))
            for cells in list_pothole_rows(found.road, run):
                add_pothole(cells)
    # Frames overlap, so their lengths have no total.
    if run.standard is not None and run.section_m is None:
        grades = _grade_cells(totals.quantities, run.standard, Units(run.shown_units))
        _write_whole(open_table, folder.GRADES_CSV, grades)
    return found


def _write_register(results: Results, open_table: OpenTable, defects: list[Defect]) -> None:
    run, database = results.run, results.database
    add_defect = open_table(folder.DEFECTS_CSV, defect_columns(run))
    for defect in defects:
        add_defect(defect_cells(defect))
    bill = draw_up_bill(defects, run.shown_units) if run.repairs else []
    items = [one._asdict() | {"defects": " ".join(one.defects)} for one in bill]
    total = [{"element": "Total", "amount": add_amounts(bill)}] if bill else []
    _write_whole(open_table, folder.BILL_CSV, [*items, *total])
    names = {record.image_id: record.name for record in database.records(is_reviewed=True)}
    made = [(s.at, s.by, s.description, names.get(s.image_id)) for s in database.list_steps()]
    made += ((one.at, one.by, one.what, None) for one in DECISIONS.read(database).values())
    made.sort(key=lambda one: one[0])
    decisions = (dict(zip(("time", "by", "decision", "image"), one, strict=True)) for one in made)
    _write_whole(open_table, folder.DECISIONS_CSV, decisions)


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
        yield photo


def _write_whole(open_table: OpenTable, name: str, given: Iterable[Mapping[str, object]]) -> None:
    if (first := next(cells := map(dict, given), None)) is None:
        return
    add = open_table(name, list(first))
    for row in chain([first], cells):
        add(row)


def _grade_cells(quantities: Quantities, standard: Standard, units: Units) -> Iterator[rows.Cells]:
    ranges = zip(standard.names, units.class_ranges(standard), strict=True)
    classes = [(name, widths, quantities.by_grade[name]) for name, widths in ranges]
    others = [
        (UNKNOWN, "no reliable width", quantities.by_grade[UNKNOWN]),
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

"""Writing a results folder's tables and report, in one pass over its photos."""

from cracktrace.export.report import Comparison, write_report
from cracktrace.export.road import Road
from cracktrace.export.tables import grade_cells, photo_writer, write_table
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.results.folder import GRADES_CSV, SECTIONS_CSV
from cracktrace.results.reading import Results
from cracktrace.results.run_info import RunInfo


def optional_tables(run: RunInfo) -> list[str]:
    """Return those that a run with these settings may write."""
    wanted = {GRADES_CSV: run.standard, SECTIONS_CSV: run.section_m}
    return [name for name, setting in wanted.items() if setting is not None]


def write_outputs(
    results: Results, comparison: Comparison | None = None
) -> tuple[Totals, list[str]]:
    """Return the totals, and which of the optional tables were written."""
    run, root = results.run, results.folder.root
    results.folder.remove_outputs(run.tables)
    totals, road = Totals(run.standard), None
    if run.section_m is not None and len(places := results.database.road_places()):
        road = Road(places, run.section_m)
    with photo_writer(root, run) as write:
        for photo in results:
            write(photo)
            totals.add(photo)
            if road is not None:
                road.add(photo)

    tables = {} if road is None else {SECTIONS_CSV: road.rows(run.standard)}
    # Frames overlap, so their lengths have no total.
    if run.standard is not None and run.section_m is None and not totals.has_frames:
        tables[GRADES_CSV] = grade_cells(totals, run.standard, Units(run.shown_units))
    for name, cells in tables.items():
        write_table(root / name, cells)
    write_report(results, totals, road, comparison)
    return totals, list(tables)

"""Writing a results folder's tables and report from its database, in one pass over the photos."""

from contextlib import ExitStack
from itertools import chain

from cracktrace.export import tables
from cracktrace.export.report import Comparison, write_report
from cracktrace.export.road import Road
from cracktrace.export.text_tables import csv_writer, write_csv
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.files.writing import written_whole
from cracktrace.store.database import Database
from cracktrace.store.folder import (
    CRACKS_CSV,
    GRADES_CSV,
    IMAGES_CSV,
    SECTIONS_CSV,
    ResultsFolder,
)
from cracktrace.store.mask_edits import update_masks
from cracktrace.store.run_info import RunInfo
from cracktrace.store.survey import all_photos


def claim_tables(run: RunInfo, earlier: RunInfo, folder: ResultsFolder) -> RunInfo:
    """Note the optional tables that this run may write, unless someone's file has such a name."""
    wanted = [GRADES_CSV] * (run.standard is not None) + [SECTIONS_CSV] * (
        run.section_m is not None
    )
    folder.refuse_existing([name for name in wanted if name not in earlier.tables])
    left = [name for name in earlier.tables if (folder.root / name).exists()]
    return run.model_copy(update={"tables": tuple(dict.fromkeys(wanted + left))})


def write_outputs(
    database: Database, folder: ResultsFolder, comparison: Comparison | None = None
) -> Totals:
    run = database.run()
    edited = update_masks(database, folder)
    folder.remove_outputs(run.tables)
    totals, road = Totals(run.standard), None
    if run.section_m is not None and database.count("chainage_m IS NOT NULL"):
        road = Road(database, run.section_m)

    with ExitStack() as stack:
        write_image, write_crack = (
            stack.enter_context(
                csv_writer(stack.enter_context(written_whole(folder.root / name)), columns)
            )
            for name, columns in (
                (IMAGES_CSV, tables.image_columns(run)),
                (CRACKS_CSV, tables.crack_columns(run)),
            )
        )
        for photo in all_photos(database):
            write_image(tables.image_cells(photo, run.standard))
            totals.add(photo)
            if road is not None:
                road.add(photo)
            if photo.result is not None:
                for crack in photo.result.cracks:
                    write_crack(tables.crack_cells(photo.row, crack, run.standard))
                if photo.result.mm_per_px != photo.row.mm_per_px:
                    database.update(["mm_per_px"], [(photo.result.mm_per_px, photo.row.id)])

    written = []
    if road is not None:
        written.append((SECTIONS_CSV, road.rows(run.standard)))
    # Frames overlap, so their lengths have no total.
    if run.standard is not None and run.section_m is None and not totals.has_frames:
        written.append(
            (GRADES_CSV, tables.grade_cells(totals, run.standard, Units(run.shown_units)))
        )
    for name, rows in written:
        first = next(rows)
        with written_whole(folder.root / name) as path:
            write_csv(path, list(first), chain([first], rows))
    database.set_run(run.model_copy(update={"tables": tuple(name for name, _ in written)}))
    database.commit()
    write_report(database, folder, totals, road, comparison)
    # Last, so that after a kill the next command knows that the tables are behind.
    database.update(["mask_is_stale"], ((False, row.id) for row in edited))
    database.commit()
    return totals

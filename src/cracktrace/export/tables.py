"""The CSV tables of a results folder."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

from cracktrace.core.cracks import UNKNOWN
from cracktrace.export.text_tables import csv_writer, is_formula, write_csv
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.files.writing import write_atomically
from cracktrace.grading.standard import Standard
from cracktrace.results import rows
from cracktrace.results.folder import CRACKS_CSV, IMAGES_CSV
from cracktrace.results.photo import Photo
from cracktrace.results.records import Status
from cracktrace.results.run_info import RunInfo


@contextmanager
def photo_writer(folder: Path, run: RunInfo) -> Iterator[Callable[[Photo], None]]:
    """Give a function that adds a photo to images.csv, and its cracks to cracks.csv."""
    with ExitStack() as stack:
        write_image, write_crack = (
            stack.enter_context(
                csv_writer(stack.enter_context(write_atomically(folder / name)), columns)
            )
            for name, columns in (
                (IMAGES_CSV, rows.image_columns(run)),
                (CRACKS_CSV, rows.crack_columns(run)),
            )
        )

        def write(photo: Photo) -> None:
            # "./" keeps a spreadsheet from running the name, and it is still the same path.
            name = {"image": f"./{photo.name}" if is_formula(photo.name) else photo.name}
            # When the tables are written the run is over, so a pending photo has failed.
            status = {"status": "ok" if photo.status == Status.OK else "failed"}
            write_image(rows.image_cells(photo) | name | status)
            for crack in photo.cracks:
                write_crack(rows.crack_cells(photo, crack) | name)

        yield write


def write_table(path: Path, cells: Iterator[rows.Cells]) -> None:
    first = next(cells)
    with write_atomically(path) as partial:
        write_csv(partial, list(first), chain([first], cells))


def grade_cells(totals: Totals, standard: Standard, units: Units) -> Iterator[rows.Cells]:
    classes = [*zip(standard.names, units.class_ranges(standard), strict=True)]
    if totals.by_grade[UNKNOWN].length_mm:
        classes.append((UNKNOWN, "no sound width"))
    for name, widths in classes:
        amount = totals.by_grade[name]
        yield {
            "standard": standard.name,
            "grade": name,
            "widths": widths,
            "cracks": amount.cracks,
            "uncertain_cracks": amount.uncertain,
            "length_mm": rows.round_size(amount.length_mm),
        }

"""Writing a results folder's tables, maps and report."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from cracktrace.export.blocks import TruthTable
from cracktrace.export.maps import write_maps
from cracktrace.export.road_view import store_road_view
from cracktrace.export.tables import write_tables
from cracktrace.export.text_tables import csv_writer, is_formula
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.export.web import write_report
from cracktrace.files.writing import write_atomically
from cracktrace.results.folder import (
    BILL_CSV,
    GRADES_CSV,
    OPTIONAL_TABLES,
    POTHOLES_CSV,
    SECTIONS_CSV,
)
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results
from cracktrace.results.rows import Cells
from cracktrace.results.run_info import RunInfo
from cracktrace.results.summaries import settings_key_of, summarise_photos
from cracktrace.survey.counted import SurfaceSurvey
from cracktrace.survey.numbering import Numbering
from cracktrace.survey.road import Road
from cracktrace.survey.rows import defect_cells


@dataclass(frozen=True, slots=True)
class Outputs:
    """
    Attributes:
        tables: Which of the optional ones were written.
        elements: Each one's row and maps, by its name.
        photos: Each one's summary, its scale and its record's id.
        listed: The register's rows, by their defects' keys.
    """

    totals: Totals
    tables: list[str]
    elements: dict[str, object]
    photos: list[tuple[str, float | None, int]]
    numbering: Numbering
    listed: dict[str, Cells]


def optional_tables(run: RunInfo) -> list[str]:
    """Return those that this run may write, but an earlier one in its folder may not have."""
    wanted = {
        GRADES_CSV: run.standard,
        SECTIONS_CSV: run.section_m,
        BILL_CSV: run.repairs,
        POTHOLES_CSV: run.lane,
    }
    return [name for name in OPTIONAL_TABLES if wanted.get(name, True)]


def write_outputs(
    results: Results,
    road: Road | None,
    on_photos: Callable[[Iterable[Photo]], None],
    comparison: TruthTable | None = None,
) -> Outputs:
    """``on_photos`` gets each surface's before any picture is read, and need not assess them."""
    run, folder, written = results.run, results.folder, []
    settings_key, photos = settings_key_of(run), list[tuple[str, float | None, int]]()
    locked: list[str] = []
    with ExitStack() as stack:

        def open_table(name: str, columns: Sequence[str]) -> Callable[[Cells], None]:
            written.append(name)
            path = stack.enter_context(write_atomically(folder.root / name, locked))
            write = stack.enter_context(csv_writer(path, columns))
            return lambda cells: write(_disarm_path(cells))

        def summarise(survey: SurfaceSurvey) -> None:
            on_photos(survey.photos.values())
            made = summarise_photos(surface := survey.surface, settings_key)
            for key, view in surface.graph.views.items():
                summary = made[surface.records[key].image_id]
                photos.append((summary.dump(), view.scale.mm_per_px if view.scale else None, key))

        found = write_tables(results, open_table, road, summarise)
    found.totals.locked += locked
    write_maps([one for own in found.maps.values() for one in own], folder, Units(run.shown_units))
    store_road_view(folder, found.road, run)
    pages = write_report(results, found, comparison)
    folder.remove_outputs(run.tables, kept=[*written, *pages])
    summaries: dict[str, object] = {
        name: {"row": row, "maps": [one.summarise() for one in found.maps[name]]}
        for name, row in found.element_rows.items()
    }
    return Outputs(
        found.totals,
        [n for n in optional_tables(run) if n in written],
        summaries,
        photos,
        found.registrar.numbering,
        {one.key: defect_cells(one) | {"origin": one.origin} for one in found.totals.defects},
    )


def _disarm_path(cells: Cells) -> Cells:
    """With "./" a spreadsheet does not run a photo's name, and it is still the same path."""
    name = cells.get("image")
    return cells | {"image": f"./{name}"} if isinstance(name, str) and is_formula(name) else cells

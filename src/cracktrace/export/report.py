"""The HTML report: a summary, each element, the method, and the photos as an appendix.

Its first page is one self-contained file. More photos go on further pages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import jinja2

from cracktrace.core.cracks import Crack, CrackType, Width
from cracktrace.export.charts import width_histogram
from cracktrace.export.close_ups import CloseUp, CloseUpCutter
from cracktrace.export.element_view import view_element
from cracktrace.export.flag_notes import FLAG_NOTES, PHOTO_FLAG_NAMES
from cracktrace.export.pages import page_templates
from cracktrace.export.photo_view import PhotoView, view_photo
from cracktrace.export.road_report import gather_road
from cracktrace.export.tables import Tabulated
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units, round_step
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import FINDING, SEALED, grade_colours
from cracktrace.results.folder import (
    INDEX_PAGE,
    PHOTOS_PER_PAGE,
    REPORT,
    REPORT_FILES,
    page_name,
)
from cracktrace.results.reading import Results

TruthTable: TypeAlias = Sequence[Sequence[str]]
"""A table that sets results beside what is known to be true, with its header."""

# The worst elements have a section each. One table lists them all.
_MOST_SECTIONS = 60


@dataclass(frozen=True, slots=True)
class _IndexRow:
    rank: int
    name: str
    cracks: int
    sealed: int
    doubtful: int
    length: str
    width: Width | None
    grade: str | None
    is_surveyed: bool


@dataclass(frozen=True, slots=True)
class _Doubt:
    image_id: int
    name: str
    crack: Crack
    close_up: CloseUp | None


def write_report(results: Results, found: Tabulated, comparison: TruthTable | None = None) -> None:
    ids = found.totals.pictured_ids()
    units = Units(results.run.shown_units).fit_lengths(found.totals.quantities.open.length_mm)
    pages = [ids[at : at + PHOTOS_PER_PAGE] for at in range(0, len(ids) or 1, PHOTOS_PER_PAGE)]
    templates = _load_templates(results, found.totals, units, len(pages))

    def write(template: str, path: str, **values: object) -> None:
        page = templates.get_template(template).render(path=path, **values)
        with write_atomically(results.folder.root / path) as partial:
            partial.write_text(page, encoding="utf-8")

    index: list[_IndexRow] = []
    for number, own in enumerate(pages, start=1):
        views = [
            view_photo(results.photo(image_id), rank, results, units, embed=number == 1)
            for rank, image_id in enumerate(own, start=len(index) + 1)
        ]
        index += (_index_row(view, units) for view in views)
        front = _gather_front(results, found, units) if number == 1 else {}
        write(
            "page.html",
            _page_path(number),
            number=number,
            views=views,
            comparison=comparison,
            **front,
        )
    if len(pages) > 1:
        write("index.html", f"{REPORT_FILES}/{INDEX_PAGE}", number=None, index=index)


def _load_templates(
    results: Results, totals: Totals, units: Units, pages: int
) -> jinja2.Environment:
    run, templates = results.run, page_templates()
    templates.globals.update(
        run=run,
        totals=totals,
        units=units,
        colours=grade_colours(run.standard),
        sealed_colour=SEALED,
        finding_colour=FINDING,
        crack_types=[kind for kind in CrackType if kind != CrackType.SEALED],
        page_count=pages,
        ranks={image_id: rank for rank, image_id in enumerate(totals.pictured_ids(), start=1)},
        is_survey=run.section_m is not None,
        flag_notes=FLAG_NOTES,
        photo_flag_names=PHOTO_FLAG_NAMES,
        round_step=round_step,
        page_path=_page_path,
        photo_path=lambda rank: f"{_page_path((rank - 1) // PHOTOS_PER_PAGE + 1)}#photo-{rank}",
        index_path=f"{REPORT_FILES}/{INDEX_PAGE}",
    )
    return templates


def _page_path(number: int) -> str:
    return REPORT if number == 1 else f"{REPORT_FILES}/{page_name(number)}"


def _gather_front(results: Results, found: Tabulated, units: Units) -> dict[str, object]:
    """Return what the first page shows before its photos."""
    totals, road, ranked = found.totals, found.road, found.totals.rank_elements()
    values: dict[str, object] = {
        "elements": ranked,
        "sections": [
            view_element(element, rank, found.maps[element.name], results, units)
            for rank, element in enumerate(ranked[:_MOST_SECTIONS], start=1)
        ],
        "histogram": width_histogram(totals.quantities, units),
        "doubts": _gather_doubts(results, totals),
        "review": found.review,
    }
    return values | gather_road(results, road)


def _gather_doubts(results: Results, totals: Totals) -> list[_Doubt]:
    wanted, found = totals.doubts(), {}
    for image_id in {image_id for image_id, _ in wanted}:
        photo = results.photo(image_id)
        close_ups = CloseUpCutter(photo, results)
        for crack in photo.cracks:
            if (image_id, crack.number) in wanted:
                picture = close_ups.picture(crack, crack.width_doubtful)
                found[image_id, crack.number] = _Doubt(image_id, photo.name, crack, picture)
    return [found[key] for key in wanted if key in found]


def _index_row(view: PhotoView, units: Units) -> _IndexRow:
    result = view.photo.assessment
    length_px = sum(crack.length_px for crack in result.sound_cracks)
    return _IndexRow(
        view.rank,
        view.photo.name,
        len(result.sound_cracks),
        len(result.sealed_cracks),
        sum(crack.is_doubtful for crack in result.cracks),
        units.length(result.length_mm or length_px, result.mm_per_px),
        result.width_max,
        result.grade,
        result.is_surveyed,
    )

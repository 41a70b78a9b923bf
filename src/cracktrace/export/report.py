"""The HTML report. Its first page is one self-contained file; more photos go on further pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from cracktrace.core.cracks import Crack, CrackType, Flag, PhotoFlag, Width
from cracktrace.export import road_charts
from cracktrace.export.charts import round_step, width_histogram
from cracktrace.export.pages import page_templates
from cracktrace.export.photo_view import CloseUp, PhotoView, close_up, photo_view
from cracktrace.export.road import Road
from cracktrace.export.totals import Totals
from cracktrace.export.units import Units
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import DOUBTFUL, grade_colours
from cracktrace.results.folder import (
    INDEX_PAGE,
    PHOTOS_PER_PAGE,
    REPORT,
    REPORT_FILES,
    page_name,
)
from cracktrace.results.reading import Results

Comparison: TypeAlias = Sequence[Sequence[str]]
"""A table that sets results beside what is known to be true, with its header."""

FLAG_NOTES = {
    Flag.DOUBTFUL: (
        "Doubtful",
        "It may be a joint, a mark or a shadow. It counts nowhere until a reviewer accepts it.",
    ),
    Flag.DOUBTFUL_WIDTH: (
        "Doubtful width",
        "It reads wider at a place where the tracing or the opening is unclear. That reading "
        "counts in no figure until a reviewer accepts it.",
    ),
    Flag.TO_CHECK: (
        "To check",
        "If its doubtful width is true, a grade or the photo's greatest width changes.",
    ),
    Flag.WIDTH_UNKNOWN: ("Width unknown", "Nowhere does the photo show its opening clearly."),
    Flag.GRADE_UNCERTAIN: (
        "Grade uncertain",
        "The width's interval spans a limit. Check it with a gauge.",
    ),
    Flag.HAIRLINE: (
        "Hairline",
        "Under two pixels wide. Its width is inferred from how dark it is, and its interval "
        "allows for a pale inside.",
    ),
    Flag.LEAVES_PHOTO: (
        "Leaves photo",
        "It reaches the edge of what is seen, so it may be longer.",
    ),
    Flag.NO_SCALE: (
        "No scale",
        "Its photo's scale was not found, so it has no millimetres or grade.",
    ),
    Flag.TOO_BLURRED: (
        "Too blurred",
        "Its edges are soft or stained, so it may be much wider. Mind its interval.",
    ),
    Flag.TOO_THIN: ("Too thin", "Well under a pixel wide. Mind its interval."),
    Flag.WIDTH_FROM_MASK: (
        "Width from mask",
        "The photo shows no dark opening to measure, so the width is that of the mask and may "
        "be far too high.",
    ),
}
_PHOTO_FLAG_NAMES = {
    PhotoFlag.BLURRED: "Blurred",
    PhotoFlag.DARK: "Dark",
    PhotoFlag.KEPT: "Kept from before",
    PhotoFlag.LOW_RESOLUTION: "Too coarse",
    PhotoFlag.NO_SCALE: "No scale",
    PhotoFlag.OCCLUDED: "Occluded",
    PhotoFlag.OVEREXPOSED: "Overexposed",
}


@dataclass(frozen=True, slots=True)
class _IndexRow:
    rank: int
    name: str
    cracks: int
    doubtful: int
    length: str
    width: Width | None
    grade: str | None
    is_surveyed: bool


@dataclass(frozen=True, slots=True)
class _Doubt:
    """``rank`` is its photo's number in the report, if that is pictured."""

    name: str
    rank: int | None
    crack: Crack
    close_up: CloseUp | None


def write_report(
    results: Results,
    totals: Totals,
    road: Road | None,
    comparison: Comparison | None = None,
) -> None:
    run, folder, ids = results.run, results.folder, totals.pictured_ids()
    units = Units(run.shown_units)
    pages = max(1, -(-len(ids) // PHOTOS_PER_PAGE))
    templates = page_templates()
    templates.globals.update(
        run=run,
        totals=totals,
        units=units,
        colours=grade_colours(run.standard),
        doubtful_colour=DOUBTFUL,
        crack_types=list(CrackType),
        page_count=pages,
        pictured=len(ids),
        is_survey=run.section_m is not None or totals.has_frames,
        flag_notes=FLAG_NOTES,
        photo_flag_names=_PHOTO_FLAG_NAMES,
        round_step=round_step,
        page_path=_page_path,
        photo_path=lambda rank: f"{_page_path((rank - 1) // PHOTOS_PER_PAGE + 1)}#photo-{rank}",
        index_path=f"{REPORT_FILES}/{INDEX_PAGE}",
    )

    def write(template: str, path: str, **values: object) -> None:
        page = templates.get_template(template).render(path=path, **values)
        with write_atomically(folder.root / path) as partial:
            partial.write_text(page, encoding="utf-8")

    index: list[_IndexRow] = []
    for number in range(1, pages + 1):
        views = []
        for image_id in ids[len(index) : len(index) + PHOTOS_PER_PAGE]:
            photo = results.photo(image_id)
            close_ups = results.database.close_ups(photo.record.id)
            views.append(
                photo_view(photo, len(index) + 1, folder, close_ups, units, embed=number == 1)
            )
            index.append(_index_row(views[-1], units))
        summary = {}
        if number == 1:
            summary = _summary(totals, road, units) | {"doubts": _doubts(results, totals)}
        write(
            "page.html",
            _page_path(number),
            number=number,
            views=views,
            index=index,
            comparison=comparison,
            **summary,
        )
    if pages > 1:
        write("index.html", f"{REPORT_FILES}/{INDEX_PAGE}", number=None, index=index)


def _page_path(number: int) -> str:
    return REPORT if number == 1 else f"{REPORT_FILES}/{page_name(number)}"


def _summary(totals: Totals, road: Road | None, units: Units) -> dict[str, object]:
    values: dict[str, object] = {"histogram": width_histogram(totals, units), "road": road}
    if road is not None:
        bars = road_charts.chart_sections(road)
        values |= {
            "whole_road": road_charts.whole(bars),
            "bars": bars,
            "route": road_charts.route_map(road, bars),
            "road_charts": road_charts,
        }
    return values


def _doubts(results: Results, totals: Totals) -> list[_Doubt]:
    wanted = totals.doubts()
    ranks = {image_id: rank for rank, image_id in enumerate(totals.pictured_ids(), start=1)}
    found = {}
    for image_id in {image_id for image_id, _ in wanted}:
        photo = results.photo(image_id)
        close_ups = results.database.close_ups(photo.record.id)
        for crack in photo.cracks:
            if (image_id, crack.number) in wanted:
                picture = close_up(crack, crack.width_doubtful, close_ups)
                found[image_id, crack.number] = _Doubt(
                    photo.record.name, ranks.get(image_id), crack, picture
                )
    return [found[key] for key in wanted]


def _index_row(view: PhotoView, units: Units) -> _IndexRow:
    row, result = view.record, view.result
    return _IndexRow(
        view.rank,
        row.name,
        len(result.sound_cracks),
        len(result.cracks) - len(result.sound_cracks),
        units.length(result.length_mm or row.length_px or 0, result.mm_per_px),
        result.width_max,
        result.grade,
        result.is_surveyed,
    )

"""The HTML report. Its first page is one self-contained file; more photos go on further pages."""

from dataclasses import dataclass
from pathlib import Path

from cracktrace.core.results import Crack, Flag
from cracktrace.export.overlay import Overlay, overlay
from cracktrace.export.pages import inline_jpeg, page_templates
from cracktrace.export.units import length_text, width_text
from cracktrace.store.database import Database, ImageRow
from cracktrace.store.folder import (
    INDEX_PAGE,
    PHOTOS_PER_PAGE,
    REPORT,
    REPORT_FILES,
    page_count,
    page_name,
    preview_name,
)
from cracktrace.store.summary import Summary

CRACKS_PER_TABLE = 30

_FLAG_NOTES = {
    Flag.HAIRLINE: (
        "Hairline",
        "Under two pixels wide. Its width is inferred from how dark it is, and is too low if the "
        "crack is pale inside.",
    ),
    Flag.LEAVES_PHOTO: ("Leaves photo", "It reaches the photo's edge, so it may be longer."),
    Flag.WIDTH_FROM_MASK: (
        "Width from mask",
        "The photo shows no dark opening to measure, so the width is that of the mask and may "
        "be far off.",
    ),
}


@dataclass(frozen=True, slots=True)
class _Figure:
    rank: int
    image: ImageRow
    source: str
    listed: list[Crack]
    widest: Crack | None
    overlay: Overlay


def write_report(database: Database, folder: Path) -> None:
    summary = Summary.of(database.images())
    ranked = list(enumerate(summary.cracked + summary.crack_free, start=1))
    pages = page_count(len(ranked))
    templates = page_templates()
    run = database.run()
    templates.filters.update(
        as_width=lambda size_px: width_text(size_px, run.mm_per_px),
        as_length=lambda size_px: length_text(size_px, run.mm_per_px),
    )
    templates.globals.update(
        run=run,
        summary=summary,
        ranked=ranked,
        page_count=pages,
        flag_notes=_FLAG_NOTES,
        page_path=_page_path,
        photo_path=lambda rank: f"{_page_path((rank - 1) // PHOTOS_PER_PAGE + 1)}#photo-{rank}",
        index_path=f"{REPORT_FILES}/{INDEX_PAGE}",
    )

    def write(template: str, path: str, **values: object) -> None:
        page = templates.get_template(template).render(path=path, **values)
        (folder / path).write_text(page, encoding="utf-8")

    for number in range(1, pages + 1):
        figures = [
            _figure(database, rank, image, folder, embed=number == 1)
            for rank, image in ranked[(number - 1) * PHOTOS_PER_PAGE : number * PHOTOS_PER_PAGE]
        ]
        write("page.html", _page_path(number), number=number, figures=figures)
    if pages > 1:
        write("index.html", f"{REPORT_FILES}/{INDEX_PAGE}", number=None)


def _page_path(number: int) -> str:
    return REPORT if number == 1 else f"{REPORT_FILES}/{page_name(number)}"


def _figure(
    database: Database, rank: int, image: ImageRow, folder: Path, *, embed: bool
) -> _Figure:
    source = preview_name(image.id)
    if embed:
        source = inline_jpeg((folder / REPORT_FILES / source).read_bytes())
    cracks = database.cracks(image)
    widest = max(cracks, key=lambda crack: crack.width_max_px, default=None)
    listed = cracks[:CRACKS_PER_TABLE]
    if widest is not None and widest not in listed:
        listed[-1] = widest
    size_px = (image.width_px or 1, image.height_px or 1)
    return _Figure(rank, image, source, listed, widest, overlay(cracks, listed, size_px))

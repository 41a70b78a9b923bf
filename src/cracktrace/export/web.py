"""The report as web pages. The first is one self-contained file; more photos go on others."""

from collections.abc import Iterable, Iterator
from itertools import chain

from markupsafe import Markup

from cracktrace.core.cracks import CrackType
from cracktrace.export.blocks import Block, Cell, Column, Table, TruthTable, figure_columns
from cracktrace.export.content.context import NONE, Report
from cracktrace.export.content.record import describe_photos
from cracktrace.export.content.summary import describe_head
from cracktrace.export.content.whole import Extent, describe_report
from cracktrace.export.pages import page_templates
from cracktrace.export.tables import Tabulated
from cracktrace.export.units import round_step
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import grade_colours
from cracktrace.results.folder import INDEX_PAGE, PHOTOS_PER_PAGE, REPORT, REPORT_FILES, page_name
from cracktrace.results.photo import Photo
from cracktrace.results.reading import Results

# It is written again after every edit, and must open at once.
_EXTENT = Extent(elements=60, maps=6, defects=1000)


def write_report(results: Results, found: Tabulated, truth: TruthTable | None = None) -> list[str]:
    """Return the names of its pages."""
    report, ids = Report(results, found), found.totals.pictured_ids()
    pages = [ids[at : at + PHOTOS_PER_PAGE] for at in range(0, len(ids) or 1, PHOTOS_PER_PAGE)]
    paths = [REPORT, *(f"{REPORT_FILES}/{page_name(n)}" for n in range(2, len(pages) + 1))]
    templates, index_path = page_templates(), f"{REPORT_FILES}/{INDEX_PAGE}"
    templates.globals.update(
        run=report.run,
        totals=found.totals,
        colours=grade_colours(report.run.standard),
        crack_types=[kind for kind in CrackType if kind != CrackType.SEALED],
        round_step=round_step,
        render=lambda name, values: Markup(
            templates.get_template(name).render(path=REPORT, **values)
        ),
        paths=paths,
        index_path=index_path,
        photo_paths={key: path for path, own in zip(paths, pages, strict=True) for key in own},
    )

    def write(path: str, *blocks: Iterable[Block]) -> None:
        page = templates.get_template("report.html").render(path=path, blocks=chain(*blocks))
        with write_atomically(results.folder.root / path, found.totals.locked) as partial:
            partial.write_text(page, encoding="utf-8")

    index: list[list[str | Cell]] = []
    for path, own in zip(paths, pages, strict=True):
        photos = list(map(results.photo, own))
        index += _list_photos(report, photos)
        front = describe_report(report, _EXTENT, truth) if path == REPORT else describe_head(report)
        write(path, front, describe_photos(report, photos, embed=path == REPORT))
    if len(pages) > 1:
        columns = [Column("Photo"), *figure_columns("Cracks", "Greatest width"), Column("Grade")]
        caption = f"{len(index):,} of {found.totals.inspected:,} photos, worst first"
        write(index_path, describe_head(report), [Table(caption, columns, index)])
    return [path.rpartition("/")[2] for path in paths] + [INDEX_PAGE] * (len(pages) > 1)


def _list_photos(report: Report, photos: list[Photo]) -> Iterator[list[str | Cell]]:
    for photo in photos:
        result = photo.assessment
        yield [
            Cell(photo.name, image_id=photo.id),
            f"{len(result.sound_cracks):,}" if photo.cracks or photo.is_surveyed else "not judged",
            report.units.estimate(result.width_max) if result.sound_cracks else NONE,
            report.show_grade(result.grade),
        ]

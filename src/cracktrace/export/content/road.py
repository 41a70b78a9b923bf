"""A road survey's part of the report."""

from collections.abc import Iterator

from cracktrace.export.blocks import (
    Block,
    Cell,
    Column,
    Gallery,
    Heading,
    Paragraph,
    Plate,
    Table,
    WebOnly,
    figure_columns,
)
from cracktrace.export.content.context import Report
from cracktrace.export.content.figures import show_photo
from cracktrace.export.road_view import view_road


def list_road_facts(report: Report) -> Iterator[tuple[str, str]]:
    totals, road = report.totals, report.found.road
    if road is None or road.view is None:
        yield "Frames with cracks", f"{totals.cracked:,} of {totals.inspected:,}"
    if road is not None:
        yield from view_road(road, report.run).totals


def describe_road(report: Report) -> Iterator[Block]:
    if (road := report.found.road) is None:
        return
    view = view_road(road, report.run)
    yield Heading("Along the road")
    yield WebOnly("road.html", {"road": view}, [])
    yield from (Paragraph(note, style="note") for note in view.notes)
    for title, (first, *others), rows in view.tables:
        cells = [[Cell(own[0], colour=colour), *map(Cell, own[1:])] for colour, own in rows]
        yield Table(title, [Column(first), *figure_columns(*others)], cells)
    for title, pictures in view.galleries.items():
        yield Heading(title, 2)
        photos = (report.results.photo(one.image_id) for one in pictures)
        plates = [
            Plate(show_photo(report, photo, embed=True), f"{one.title}: {one.caption}")
            for one, photo in zip(pictures, photos, strict=True)
        ]
        yield Gallery(plates, 2)

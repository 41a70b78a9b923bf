"""The report's parts, in their order."""

from collections.abc import Iterator
from typing import NamedTuple

from cracktrace.export.blocks import (
    Block,
    Column,
    Heading,
    Paragraph,
    Table,
    TruthTable,
    figure_columns,
)
from cracktrace.export.content.context import Report
from cracktrace.export.content.elements import describe_element
from cracktrace.export.content.method import describe_method
from cracktrace.export.content.record import describe_doubts, describe_review
from cracktrace.export.content.repairs import describe_bill, describe_schedule, describe_sheets
from cracktrace.export.content.road import describe_road
from cracktrace.export.content.summary import (
    describe_general_views,
    describe_head,
    describe_summary,
)


class Extent(NamedTuple):
    """The most elements, maps of each and defects that are shown. None shows all."""

    elements: int | None = None
    maps: int | None = None
    defects: int | None = None


def describe_report(
    report: Report, extent: Extent, truth: TruthTable | None = None
) -> Iterator[Block]:
    """Yield all up to the heading of the photo log."""
    yield from describe_head(report)
    yield from describe_summary(report)
    yield from describe_general_views(report)
    yield from describe_road(report)
    if elements := [one for one in report.totals.rank_elements() if not one.is_road]:
        yield Heading("Elements", starts_page=True)
    for element in elements[: extent.elements]:
        yield from describe_element(report, element, extent.maps)
    if others := len(elements) - len(elements[: extent.elements]):
        yield Paragraph(f"The Word report has the other {others:,} elements.", style="note")
    if truth:
        yield Table(
            "Beside the rendered truth",
            [Column(truth[0][0]), *figure_columns(*truth[0][1:])],
            truth[1:],
        )
    yield from describe_schedule(report, extent.defects)
    yield from describe_sheets(report)
    yield from describe_bill(report)
    yield from describe_doubts(report)
    yield from describe_review(report)
    yield from describe_method(report)
    yield Heading("Photo log")

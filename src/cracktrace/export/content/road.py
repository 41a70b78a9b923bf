"""A road survey's part of the report."""

from collections.abc import Iterator

from cracktrace.export import road_charts
from cracktrace.export.blocks import Block, Heading, Table, WebOnly, figure_columns
from cracktrace.export.content.context import NONE, Report


def list_road_facts(report: Report) -> Iterator[tuple[str, str]]:
    totals, road = report.totals, report.found.road
    yield "Frames with cracks", f"{totals.cracked:,} of {totals.inspected:,}"
    if road is not None:
        whole = road_charts.whole(road.sections.all)
        yield "Road surveyed", f"{whole.surveyed_m:,.0f} of {whole.end_m - whole.start_m:,.0f} m"
        if whole.scaled_m:
            yield "Crack length per area", f"{whole.density():.3g} m/m²"


def describe_road(report: Report) -> Iterator[Block]:
    if (road := report.found.road) is None:
        return
    bars = road_charts.chart_sections(road)
    values = {
        "road": road,
        "whole_road": road_charts.whole(bars),
        "bars": bars,
        "route": road_charts.route_map(road, bars),
        "road_charts": road_charts,
    }
    rows = [
        [
            *(f"{metres:,.0f}" for metres in (one.start_m, one.end_m, one.unsurveyed_m)),
            f"{one.density():.2f}" if one.scaled_m else NONE,
        ]
        for one in road.sections.all
    ]
    columns = figure_columns("From, m", "To, m", "Unsurveyed, m", "Cracks, m/m²")
    yield WebOnly(
        "road.html", values, [Heading("Along the road"), Table("Road sections", columns, rows)]
    )

"""A road survey's strip chart and route map, as shapes that the report and the app both draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cracktrace.export.units import round_step
from cracktrace.roads.route import local_metres
from cracktrace.roads.sections import Section
from cracktrace.survey.road import Road

_MAP_SIZE, _MAP_MARGIN, _MAP_POINTS = (900, 320), 40, 3000
_CHART_WIDTH, _PLOT_HEIGHT = 840, 130.0


@dataclass(slots=True)
class Chart:
    """SVG elements, each as its tag, its attributes and its text."""

    label: str
    box: str
    shapes: list[tuple[str, dict[str, object], str]] = field(default_factory=list)

    def add(self, tag: str, text: str = "", **attributes: object) -> None:
        spelt = {
            name.rstrip("_").replace("_", "-"): round(own, 2) if isinstance(own, float) else own
            for name, own in attributes.items()
        }
        self.shapes.append((tag, spelt, text))


@dataclass(frozen=True, slots=True)
class Bar:
    """A section, or several in a row. ``stack`` holds heights with their colours, lowest first."""

    section: Section
    colour: str
    stack: Sequence[tuple[float, str]]
    potholes: int


def draw_strip_chart(
    bars: Sequence[Bar], title: str | None, unit: tuple[str, float], unseen_colour: str
) -> Chart:
    """``unit`` is that of distance, with how many make a metre. Without a title, only the strip."""
    start_m, end_m = bars[0].section.start_m, bars[-1].section.end_m
    per_m = _CHART_WIDTH / max(end_m - start_m, 0.1)
    chart = Chart("Strip chart", "-45 -26 910 236" if title else "-45 128 910 82")
    tick = round_step(max(max(sum(h for h, _ in bar.stack) for bar in bars), 0.01) / 4)
    per_unit = _PLOT_HEIGHT / max(tick, *(sum(h for h, _ in bar.stack) for bar in bars))
    if title:
        chart.add("text", title, x=-45, y=-13)
        for step in range(int(_PLOT_HEIGHT / (tick * per_unit) + 0.01) + 1):
            y = _PLOT_HEIGHT - step * tick * per_unit
            chart.add("path", class_="grid", d=f"M0,{y:.1f}h{_CHART_WIDTH}")
            chart.add("text", f"{step * tick:g}", x=-6, y=y + 4, text_anchor="end")
    for bar in bars:
        own, top = bar.section, _PLOT_HEIGHT
        x, width = (own.start_m - start_m) * per_m, (own.end_m - own.start_m) * per_m
        for height, colour in (one for one in bar.stack if one[0]):
            top -= height * per_unit
            chart.add("rect", x=x, y=top, width=0.96 * width, height=height * per_unit, fill=colour)
        unseen = 20 * (1 - own.surveyed_share)
        chart.add("rect", x=x, y=146, width=width, height=20, fill=bar.colour)
        chart.add("rect", x=x, y=166 - unseen, width=width, height=unseen, fill=unseen_colour)
        if bar.potholes:
            chart.add("circle", cx=x + width / 2, cy=138, r=4, class_="pothole")
    apart = round_step(105 / per_m * unit[1])
    apart_m = apart / unit[1]
    for number in range(int(np.ceil(start_m / apart_m)), int(end_m / apart_m + 1.001)):
        x = (number * apart_m - start_m) * per_m
        chart.add("path", class_="axis", d=f"M{x:.1f},166v5")
        chart.add("text", f"{number * apart:,.7g}", x=x, y=185, text_anchor="middle")
    chart.add("text", f"Distance along the road, {unit[0]}", x=420, y=204, text_anchor="middle")
    return chart


def draw_route_map(road: Road, bars: Sequence[Bar], unit: tuple[str, float]) -> Chart | None:
    """North is up. It has no background, and so needs no network."""
    if len(road.route) < 2:
        return None
    chainages = np.linspace(bars[0].section.start_m, bars[-1].section.end_m, _MAP_POINTS)
    chainages = chainages[:: max(1, int(2 * _MAP_POINTS / max(np.ptp(chainages), 1)))]
    chainages = np.r_[chainages, bars[-1].section.end_m]
    places_m, size = local_metres(*road.locate(chainages).T) * (1, -1), np.array(_MAP_SIZE)
    zoom = float(((size - 2 * _MAP_MARGIN) / np.maximum(np.ptp(places_m, axis=0), 5)).min())
    places = (places_m - (places_m.min(axis=0) + places_m.max(axis=0)) / 2) * zoom + size / 2

    def find(along_m: Sequence[float]) -> list[list[float]]:
        found = np.column_stack([np.interp(along_m, chainages, axis) for axis in places.T])
        return list(found.round(1).tolist())

    (width, height), drawing = _MAP_SIZE, Chart("Route map", "0 0 {} {}".format(*_MAP_SIZE))
    for bar in bars:
        start_m, end_m = bar.section.start_m, bar.section.end_m
        points = find([start_m, *chainages[(chainages > start_m) & (chainages < end_m)], end_m])
        drawing.add("polyline", points=" ".join(f"{x},{y}" for x, y in points), stroke=bar.colour)
    for x, y in np.unique(np.rint(find([p.best.chainage_m for p in road.potholes])), axis=0):
        drawing.add("circle", cx=x, cy=y, r=3, class_="pothole")
    for name, (x, y) in zip(("Start", "End"), find(chainages[[0, -1]].tolist()), strict=True):
        drawing.add("circle", cx=x, cy=y, r=6)
        drawing.add("text", name, x=x, y=y + (24 if y > height / 2 else -13), text_anchor="middle")
    bar_length = round_step(80 / zoom * unit[1])
    drawn = bar_length / unit[1] * zoom
    north = f"M{width - 18},52v-24l-4,9m4,-9l4,9"
    drawing.add("path", class_="axis", d=f"M16,{height - 18}v6h{drawn:.1f}v-6{north}")
    drawing.add("text", f"{bar_length:,.7g} {unit[0]}", x=24 + drawn, y=height - 11)
    drawing.add("text", "N", x=width - 18, y=22, text_anchor="middle")
    return drawing

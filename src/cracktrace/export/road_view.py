"""A road survey in words and drawings, for the report's part on it and for the app."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from cracktrace.core.cracks import CrackType
from cracktrace.export.road import FEET_PER_M, POWERS, list_severities
from cracktrace.export.road_charts import Bar, Chart, draw_route_map, draw_strip_chart
from cracktrace.files.writing import write_atomically
from cracktrace.grading.palette import grade_colours
from cracktrace.results.folder import REPORT_FILES, ResultsFolder
from cracktrace.results.run_info import RunInfo
from cracktrace.roads.rating import compute_cracking_percent, rate_section
from cracktrace.roads.sections import Section, join_sections
from cracktrace.survey.road import Road

ROAD_VIEW = f"{REPORT_FILES}/road.json"
_MOST_BARS, _MOST_ROWS, _MOST_PICTURES = 400, 200, 8
_UNSURVEYED, _PLAIN = "#b8c0c8", "#17405f"
_RATING_COLOURS = {"good": "#00aaeb", "fair": "#ffc21a", "poor": "#c4001d"}
_SHARE_COLOURS = {
    "none": "#00aaeb",
    "under 25%": "#ffd84d",
    "under 50%": "#ff8c1a",
    "50% or more": "#c4001d",
}
_DASH = "\N{EN DASH}"
_WEIGHTS = (
    "Each frame weighs by the road that it stands for, so overlap and stops change nothing. Dark, "
    "blurred, occluded and failed frames are unsurveyed. A marked lane gives ratings."
)
_LIMITS = (
    "Cracking is the HPMS cracking percent: wheel path with longitudinal or alligator cracking, "
    "over the lane's area. It is good under 5, fair up to 20, and poor above. A section of which "
    "under half was surveyed has no rating. Quantities are of the surveyed part. A camera sees no "
    "rutting, roughness or depth, so this is neither a PCI nor the overall HPMS condition."
)


class RoadPicture(NamedTuple):
    image_id: int
    title: str
    caption: str
    colour: str | None


class RoadTable(NamedTuple):
    """A row is its colour, if any, and its cells."""

    title: str
    headings: list[str]
    rows: list[tuple[str | None, list[str]]]


@dataclass(slots=True)
class RoadView:
    """``totals`` holds names and values. ``galleries`` go by their titles."""

    totals: list[tuple[str, str]]
    chart: Chart
    route: Chart | None
    legend_title: str
    legend: dict[str, str]
    tables: list[RoadTable]
    notes: list[str]
    galleries: dict[str, list[RoadPicture]] = field(default_factory=dict)


def view_road(road: Road, run: RunInfo) -> RoadView:
    words = _Wording(road, run)
    view = words.view_densities() if road.view is None else words.view_distress()
    if (count := len(road.sections.all)) > _MOST_ROWS:
        view.notes.append(f"sections.csv has all {count:,} sections.")
    return view


def store_road_view(folder: ResultsFolder, road: Road | None, run: RunInfo) -> None:
    """Keep it for the app, which would otherwise have to go through every frame."""
    if road is None:
        (folder.root / ROAD_VIEW).unlink(missing_ok=True)
        return
    with write_atomically(folder.root / ROAD_VIEW) as path:
        path.write_text(json.dumps(asdict(view_road(road, run))), encoding="utf-8")


class _Wording:
    def __init__(self, road: Road, run: RunInfo) -> None:
        self._road, self._run, self._sections = road, run, road.sections.all
        self._unit = ("ft", FEET_PER_M) if run.shown_units == "in" else ("m", 1.0)
        self._whole = join_sections(self._sections)

    def view_distress(self) -> RoadView:
        road, whole, unit = self._road, self._whole, self._unit[0]
        bars = []
        for section, potholes in self._group_sections():
            colour, percent = _colour_rating(section), compute_cracking_percent(section)
            bars.append(Bar(section, colour, [(percent or 0, colour)], potholes))
        rating = rate_section(whole)
        poor_m = sum(one.length_m for one in self._sections if rate_section(one) == "poor")
        totals = [
            self._word_surveyed(),
            ("Cracking", f"{_word_percent(whole)}, {rating}" if rating else "not rated"),
            ("Rated poor", f"{self._convert(poor_m)} {unit}"),
            ("Potholes found", f"{len(road.potholes):,}"),
        ]
        headings = [f"{kind.capitalize()}, {self._name_unit(kind)}" for kind in POWERS]
        rows: list[tuple[str | None, list[str]]] = [
            (_colour_rating(section), self._word_section(number, section))
            for number, section in enumerate(self._sections[:_MOST_ROWS])
        ]
        table = RoadTable(
            "Road sections",
            [
                "Rating",
                f"From, {unit}",
                f"To, {unit}",
                "Surveyed",
                "Cracking",
                *headings,
                "Potholes",
            ],
            rows,
        )
        galleries = {
            "The worst sections": [*self._list_worst()],
            "The largest potholes": [*self._list_potholes()],
        }
        return RoadView(
            totals,
            draw_strip_chart(bars, "Cracking, %", self._unit, _UNSURVEYED),
            draw_route_map(road, bars, self._unit),
            "Rating by cracking:",
            _RATING_COLOURS | {"unsurveyed or not rated": _UNSURVEYED},
            [self._tabulate_severities(), table],
            [_LIMITS],
            {title: own for title, own in galleries.items() if own},
        )

    def view_densities(self) -> RoadView:
        standard, whole, unit = self._run.standard, self._whole, self._unit[0]
        layers = (
            {n: c for n, c in grade_colours(standard).items() if n} if standard else {None: _PLAIN}
        )
        bars = [
            Bar(
                own,
                _colour_share(own),
                [(own.density(None, name) or 0, colour) for name, colour in layers.items()],
                0,
            )
            for own, _ in self._group_sections()
        ]
        types: list[str | None] = (
            [None, *filter(whole.density, CrackType)] if whole.scaled_m else []
        )
        rows: list[tuple[str | None, list[str]]] = [
            (
                _colour_share(own),
                [
                    _DASH if own.cracked_share is None else f"{own.cracked_share:.0%}",
                    *map(self._convert, (own.start_m, own.end_m, own.unsurveyed_m)),
                    *(f"{own.density(kind):.2f}" if own.scaled_m else _DASH for kind in types),
                ],
            )
            for own in self._sections[:_MOST_ROWS]
        ]
        headings = [
            "Frames with cracks",
            *(f"{name}, {unit}" for name in ("From", "To", "Unsurveyed")),
            *(kind.capitalize() if kind else "All open, m/m²" for kind in types),
        ]
        title, density = "Crack length per area", whole.density()
        return RoadView(
            [
                self._word_surveyed(),
                (title, _DASH) if density is None else (title, f"{density:.3g} m/m²"),
            ],
            draw_strip_chart(bars, f"{title}, m/m²" if types else None, self._unit, _UNSURVEYED),
            draw_route_map(self._road, bars, self._unit),
            "Strip and map, share of frames with cracks:",
            _SHARE_COLOURS | {"unsurveyed": _UNSURVEYED},
            [RoadTable("Road sections", headings, rows)],
            [_WEIGHTS],
        )

    def _group_sections(self) -> Iterator[tuple[Section, int]]:
        """Join neighbours where there are too many to draw, and count their potholes."""
        size, potholes = -(-len(self._sections) // _MOST_BARS), self._road.potholes_by_section
        for start in range(0, len(self._sections), size):
            count = sum(len(potholes.get(number, ())) for number in range(start, start + size))
            yield join_sections(self._sections[start : start + size]), count

    def _word_surveyed(self) -> tuple[str, str]:
        seen, length = map(self._convert, (self._whole.surveyed_m, self._whole.length_m))
        return "Road surveyed", f"{seen} of {length} {self._unit[0]}"

    def _word_section(self, number: int, section: Section) -> list[str]:
        amounts = [self._word_amount(section, kind) for kind in POWERS]
        potholes = len(self._road.potholes_by_section.get(number, ()))
        return [
            rate_section(section) or _DASH,
            *map(self._convert, (section.start_m, section.end_m)),
            f"{section.surveyed_share:.0%}",
            _word_percent(section),
            *amounts,
            str(potholes) if potholes or section.surveyed_m else _DASH,
        ]

    def _tabulate_severities(self) -> RoadTable:
        rows: list[tuple[str | None, list[str]]] = []
        for kind in POWERS:
            parts = [
                f"{severity.replace('_', ' ')} {self._word_amount(self._whole, kind, severity)}"
                for severity in list_severities(kind, self._run)
                if self._whole.total(kind, severity) >= 0.05
            ]
            total = f"{self._word_amount(self._whole, kind)} {self._name_unit(kind)}"
            rows.append((None, [kind.capitalize(), total, " · ".join(parts) or _DASH]))
        return RoadTable("Distress on the whole road", ["Distress", "In all", "By severity"], rows)

    def _list_worst(self) -> Iterator[RoadPicture]:
        def rank(section: Section) -> tuple[int, float]:
            return compute_cracking_percent(section) or 0, sum(map(section.total, POWERS))

        pictured = [one for one in self._sections if one.worst_frame is not None]
        pictured = [one for one in pictured if rate_section(one) != "good"] or pictured
        for section in sorted(pictured, key=rank, reverse=True)[:_MOST_PICTURES]:
            assert section.worst_frame is not None
            start, end = map(self._convert, (section.start_m, section.end_m))
            rating = rate_section(section)
            yield RoadPicture(
                section.worst_frame[1],
                f"{start} to {end} {self._unit[0]}",
                f"{rating}, {_word_percent(section)} cracking" if rating else "not rated",
                _colour_rating(section),
            )

    def _list_potholes(self) -> Iterator[RoadPicture]:
        numbered = enumerate((pothole.best for pothole in self._road.potholes), start=1)
        name, per_m = self._unit
        for number, best in sorted(numbered, key=lambda one: -one[1].area_m2)[:_MOST_PICTURES]:
            caption = (
                f"{best.area_m2 * per_m**2:.2f} {name}², at {self._convert(best.chainage_m)} {name}"
            )
            yield RoadPicture(best.image_id, f"Pothole {number}", caption, None)

    def _convert(self, metres: float) -> str:
        return f"{metres * self._unit[1]:,.0f}"

    def _name_unit(self, kind: str) -> str:
        return self._unit[0] + "²" * (POWERS[kind] - 1)

    def _word_amount(self, section: Section, kind: str, severity: str | None = None) -> str:
        amount = section.total(kind, severity) * self._unit[1] ** POWERS[kind]
        return f"{amount:,.1f}" if section.surveyed_m else _DASH


def _word_percent(section: Section) -> str:
    return _DASH if (percent := compute_cracking_percent(section)) is None else f"{percent}%"


def _colour_rating(section: Section) -> str:
    return _RATING_COLOURS.get(rate_section(section) or "", _UNSURVEYED)


def _colour_share(section: Section) -> str:
    """A section with no crack seen counts as free of them only if most of it was seen."""
    share = section.cracked_share
    if share is None or (share == 0 and section.unsurveyed_m > section.surveyed_m):
        return _UNSURVEYED
    return list(_SHARE_COLOURS.values())[(share > 0) + (share >= 0.25) + (share >= 0.5)]

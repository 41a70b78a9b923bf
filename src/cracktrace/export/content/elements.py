"""An element's section: its maps, its quantities, and what the inspector makes of them."""

from collections.abc import Iterable, Iterator

from cracktrace.core.cracks import UNKNOWN
from cracktrace.core.wording import counted, first_few
from cracktrace.export.blocks import (
    Block,
    Cell,
    Column,
    Gallery,
    Heading,
    Paragraph,
    Plate,
    Table,
    figure_columns,
)
from cracktrace.export.close_ups import CloseUpCutter
from cracktrace.export.content.context import NONE, Report
from cracktrace.export.content.figures import show_map
from cracktrace.survey.condition_states import STATES, ConditionStates
from cracktrace.survey.elements import Element

_CLOSE_UPS = 6


def describe_element(report: Report, element: Element, most_maps: int | None) -> Iterator[Block]:
    yield Heading(element.name, level=2)
    yield Paragraph(_introduce(element), style="note")
    if remarks := " ".join(element.explain_overlaps()):
        yield Paragraph(
            remarks, "Some cracks may be counted twice." * element.may_count_twice, "warnings"
        )
    yield from _describe_maps(report, element, most_maps)
    if element.condition_states is not None:
        yield from _describe_states(report, element, element.condition_states)
    elif element.standard and element.standard.has_condition_states and not element.spec.unit:
        yield Paragraph("Condition states need its kind, such as wall or deck.", style="note")
    if element.quantities.open.cracks or element.quantities.sealed.cracks:
        yield _tabulate_cracks(report, element)
    if plates := list(_list_close_ups(report, element)):
        yield Gallery(plates, per_row=_CLOSE_UPS)
    for heading, text in element.notes:
        if text:
            yield Heading(heading.capitalize(), level=3)
            yield Paragraph(text)


def _introduce(element: Element) -> str:
    spec, counts = (
        element.spec,
        {
            "failed": element.photos - element.inspected,
            "too poor to judge": element.unsurveyed,
            "without a scale": element.unscaled,
        },
    )
    photos = [
        counted(element.photos, "photo"),
        *(f"{n:,} {what}" for what, n in counts.items() if n),
    ]
    material = spec.material and spec.material + " concrete" * (spec.material != "steel")
    parts = spec.number and f"Element {spec.number}", spec.kind, material, ", ".join(photos)
    return " · ".join(filter(None, parts))


def _describe_maps(report: Report, element: Element, most: int | None) -> Iterator[Block]:
    worst = {one.number: one.urgency for one in element.defects}
    maps = sorted(
        report.found.maps[element.name],
        key=lambda one: (max(map(worst.__getitem__, one.anchors), default=()), len(one.records)),
        reverse=True,
    )
    for one in maps[:most]:
        layout, strips = one.layout, list(show_map(report, one))
        facts = [
            "square on" if layout.is_square_on else "not corrected for tilt",
            *["not flat"] * (not layout.is_flat),
            *["without a scale"] * (not layout.is_scaled),
        ]
        origins = [
            name for group in element.groups if group.id == one.id for name in group.scale_origins
        ]
        about = f"from {counted(len(one.records), 'photo')}: {', '.join(facts)}."
        about += f" Scale carried from {first_few(origins, 3)}." if origins else ""
        for at, figure in enumerate(strips, start=1):
            strip = f", strip {at} of {len(strips)}" if len(strips) > 1 else ""
            yield Gallery([Plate(figure, f"Map {one.id} of {element.name}{strip}, {about}")])
    if others := len(maps) - len(maps[:most]):
        yield Paragraph(f"The Word report has its {counted(others, 'other map')}.", style="note")


def _describe_states(report: Report, element: Element, states: ConditionStates) -> Iterator[Block]:
    unit, factor = report.units.convert_quantity(states.unit)

    def word(size: float | None) -> str:
        return "not known" if size is None else f"{round(size * factor, 1):,.10g}"

    def leave(whole: float, parts: Iterable[float | None]) -> float:
        """Return what the parts leave of the whole, as all are printed."""
        left = round(whole * factor, 1) - sum(round((one or 0) * factor, 1) for one in parts)
        return max(left, 0) / factor

    def list_cells(visit: str, sizes: dict[str, float | None]) -> list[str]:
        rest, *worse = (sizes.get(name) for name in STATES)
        if rest is None:
            return [visit, word(None), word(None), *map(word, worse)]
        total = rest + sum(one or 0 for one in worse)
        return [visit, word(total), word(leave(total, worse)), *map(word, worse)]

    rows, last = [list_cells("This visit", states.quantities)], report.found.registrar.last_visit
    if last is not None and element.name in last.states:
        rows.append(list_cells(f"Last visit, {last.date}", last.states[element.name]))
    columns = [Column("Visit", width=2), *figure_columns("Total", *STATES)]
    yield Table(f"{element.name}: condition states, {unit}", columns, rows)
    known = [states.found_sound, states.unrated, *map(states.quantities.get, STATES[1:])]
    parts = {
        "photographed and found sound": states.found_sound,
        "with a crack of unknown width": states.unrated or None,
        "not photographed": states.not_photographed and leave(states.total or 0, known),
    }
    listed = "; ".join(f"{word(size)} {what}" for what, size in parts.items() if size is not None)
    surfaces = len(element.groups) + element.apart.total()
    applies = {
        f"{STATES[0]}, {unit}: {listed}.": True,
        "The rest needs its total quantity.": states.total is None,
        "More had defects than the total, and was cut to it.": states.exceeds_total,
        "Photos that do not overlap are added, even where they show the same part of it.": surfaces
        > 1
        and states.total != 1,
    }
    yield Paragraph(" ".join(text for text, does in applies.items() if does), style="note")


def _tabulate_cracks(report: Report, element: Element) -> Table:
    """Length is counted stretch by stretch, and a crack in the class of its grade."""
    own, standard = element.quantities, element.standard
    ranges = (
        dict(zip(standard.names, report.units.class_ranges(standard), strict=True))
        if standard
        else {}
    )
    others = {UNKNOWN: "not reliable" if standard else "any", None: "no scale"}
    rows: list[list[str | Cell]] = []
    for name, widths in [*ranges.items(), *others.items()]:
        amount = own.by_grade[name]
        if name in ranges or amount.cracks or report.round_mm(amount.length_mm):
            uncertain = f"{amount.uncertain:,} near a limit" if amount.uncertain else ""
            length = report.word_length(report.round_mm(amount.length_mm), amount.length_px)
            grade = report.show_grade(name) if standard and name else "ungraded"
            rows.append([grade, widths, Cell(f"{amount.cracks:,}", uncertain), length])
    amounts = list(own.by_grade.values())
    if own.sealed.cracks:
        length = report.word_length(report.round_mm(own.sealed.length_mm), own.sealed.length_px)
        rows.append(["sealed", NONE, f"{own.sealed.cracks:,}", length])
        amounts.append(own.sealed)
    length = report.word_length(report.add_up_mm(amounts), sum(one.length_px for one in amounts))
    rows.append(["All", "", f"{own.open.cracks + own.sealed.cracks:,}", length])
    columns = [Column("Class"), Column("Width", width=2), *figure_columns("Cracks", "Length")]
    return Table(f"{element.name}: cracks by class", columns, rows, has_total=True)


def _list_close_ups(report: Report, element: Element) -> Iterator[Plate]:
    """Each is of the photo in which its crack is widest."""
    for crack in element.worst[:_CLOSE_UPS]:
        seen, whole = crack.in_photo, crack.figures
        if figure := CloseUpCutter(crack.photo, report.results).picture(seen, seen.width_max):
            width = (
                "no scale"
                if whole.mm_per_px is None and report.totals.mm_per_px
                else report.units.estimate(whole.width_max)
            )
            yield Plate(figure, f"{report.numbers.get(whole.id or '', '')}: {width}")

"""The schedule of defects, the marked sheets, and the bill of quantities."""

from collections.abc import Iterator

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
from cracktrace.export.content.context import NONE, Report
from cracktrace.export.content.figures import show_sheet
from cracktrace.survey.bill import BillItem, add_amounts, draw_up_bill
from cracktrace.survey.register import Defect


def describe_schedule(report: Report, most: int | None) -> Iterator[Block]:
    """With more than ``most`` defects, the most urgent are listed."""
    if not report.defects:
        return
    yield Heading("Schedule of defects")
    listed = {
        one.key for one in sorted(report.defects, key=lambda o: o.urgency, reverse=True)[:most]
    }
    if left_out := len(report.defects) - len(listed):
        yield Paragraph(
            f"defects.csv and the Word report list {left_out:,} more, of lower priority.",
            style="note",
        )
    has_last = report.found.registrar.last_visit is not None
    widths = {"No.": 1, "Defect": 1.45, "Location": 2.5, "Size": 2.1, "Grade": 1.45}
    widths |= {"Since last": 1.3} if has_last else {}
    columns = [Column(name, width=width) for name, width in (widths | {"Action": 1.9}).items()]
    for element in report.totals.rank_elements():
        if own := [one for one in element.defects if one.key in listed]:
            rows = [_list_cells(report, one, has_last) for one in own]
            remarks = [_remark_on(report, one) for one in own]
            yield Table(f"Defects of {element.name}", columns, rows, remarks=remarks)


def describe_sheets(report: Report) -> Iterator[Block]:
    if sheets := report.found.sheets.finish(report.defects):
        yield Heading("Marked drawings")
        plates = [
            Plate(
                show_sheet(report.results.database, one),
                f"{one.name}, with {counted(len(one.anchors), 'defect')}.",
            )
            for one in sheets
        ]
        yield Gallery(plates)
        placed = {number for sheet in sheets for number in sheet.anchors}
        if others := [one.number for one in report.defects if one.number not in placed]:
            yield Paragraph(f"On no drawing: {first_few(others)}.", style="note")


def describe_bill(report: Report) -> Iterator[Block]:
    if not (bill := _draw_up(report)):
        return
    yield Heading("Bill of quantities")
    has_rates = add_amounts(bill) is not None
    columns = [
        Column("Element", width=1.3),
        Column("Treatment", width=3),
        *figure_columns("Quantity"),
    ]
    rows = [_list_item(item)[: 5 if has_rates else 3] for item in bill]
    if has_rates:
        columns += figure_columns("Rate", "Amount")
        rows.append(["Total", "", "", "", word_total(report)])
    yield Table("Repairs, by element", columns, rows, has_total=has_rates)
    note = (
        "A crack is measured along its whole length. Areas are provisional until they are cut out."
    )
    if has_rates and (unpriced := sum(item.amount is None for item in bill)):
        note += f" The total leaves out {counted(unpriced, 'line')} without a quantity or a rate."
    if numbers := [one.number for one in _list_untreated(report)]:
        note += f" No treatment is chosen yet for {first_few(numbers, 12)}."
    yield Paragraph(note, style="note")


def word_total(report: Report) -> str:
    if (total := add_amounts(bill := _draw_up(report))) is None:
        return ""
    currency = max(one.currency for one in report.run.repairs)
    is_short = any(item.amount is None for item in bill) or _list_untreated(report)
    at_least = "at least " if is_short else ""
    return f"{at_least}{currency}{' ' * currency.isalpha()}{total:,.2f}"


def _list_untreated(report: Report) -> list[Defect]:
    """One of low priority may well need nothing."""
    return [o for o in report.defects if o.is_standing and not o.action and o.priority != "low"]


def _draw_up(report: Report) -> list[BillItem]:
    return draw_up_bill(report.defects, report.run.shown_units) if report.run.repairs else []


def _list_item(item: BillItem) -> list[str | Cell]:
    quantity = f"{item.quantity or 0:,.{0 if item.unit == 'each' else 2}f} {item.unit}"
    return [
        item.element,
        Cell(item.treatment, first_few(item.defects, 12)),
        "to be measured" if item.quantity is None else quantity,
        *(NONE if one is None else f"{one:,.2f}" for one in (item.rate, item.amount)),
    ]


def _list_cells(report: Report, defect: Defect, has_last: bool) -> list[str | Cell]:
    photo = (defect.image or "").removeprefix(f"{defect.element}/")
    other_photo = "" if photo in defect.location else photo
    may_be = f"or {' or '.join(defect.other_grades)}" if defect.other_grades else ""
    return [
        defect.number,
        Cell(defect.kind.capitalize(), defect.type or ""),
        Cell(defect.location or NONE, other_photo, image_id=defect.image_id),
        report.word_size(defect),
        report.show_grade(defect.grade, "last visit" if defect.origin == "earlier" else may_be),
        *[(defect.status or NONE).capitalize()] * has_last,
        Cell(defect.action or NONE, f"{defect.priority} priority" if defect.priority else ""),
    ]


def _remark_on(report: Report, defect: Defect) -> str:
    gauges = "; ".join(f"{report.units.gauge(mm)} ({date})" for date, mm in defect.gauges)
    reason = defect.reason and f"Graded by the reviewer: {defect.reason}"
    parts = defect.note, reason, defect.change, gauges and f"Gauge: {gauges}."
    return "\n".join(filter(None, parts))

"""The first page: the structure, what was found, what is urgent, and the signatures."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args

from cracktrace.core.wording import counted, first_few
from cracktrace.export.blocks import (
    Block,
    Cell,
    Column,
    Facts,
    Gallery,
    Heading,
    Paragraph,
    Plate,
    Signatures,
    Table,
    figure_columns,
)
from cracktrace.export.content.context import NONE, Report
from cracktrace.export.content.figures import show_general_view
from cracktrace.export.content.repairs import word_total
from cracktrace.export.content.road import list_road_facts
from cracktrace.export.flag_notes import PHOTO_FLAG_NAMES
from cracktrace.results.documents import CAPTIONS, ISSUES, Course
from cracktrace.results.records import Status
from cracktrace.survey.elements import Element

_MOST_URGENT = 5


def describe_head(report: Report) -> Iterator[Block]:
    run, totals = report.run, report.totals
    yield Heading(run.title, level=0)
    standards = [one.standard for one in totals.elements.values()] or [run.standard]
    details = {
        "Structure": run.project,
        "Inspector": run.inspector,
        "Date" if run.date else "Processed": run.shown_date,
        "Standard": "; ".join(dict.fromkeys(one.title or one.name for one in standards if one)),
        "Photos reviewed": f"{totals.reviewed:,} of {totals.inspected:,}",
        "Issue": _word_issue(report),
    }
    yield Facts([(name, text) for name, text in details.items() if text], "details")


def describe_summary(report: Report) -> Iterator[Block]:
    totals, ranked = report.totals, report.totals.rank_elements()
    yield Heading("Summary")
    if totals.is_draft:
        yield Paragraph(_explain_draft(report), "This is a draft.", "warnings")
    yield Facts(list(_list_totals(report, ranked)), "totals")
    if not report.is_survey:
        yield _tabulate_elements(report, ranked)
    yield from _list_urgent(report)
    for element in (one for one in ranked if one.notes.recommendations):
        yield Paragraph(element.notes.recommendations, f"Recommended for {element.name}:")
    for lead, text in _list_warnings(report):
        yield Paragraph(text, lead, "warnings")
    yield Signatures(report.run.inspector)


def describe_general_views(report: Report) -> Iterator[Block]:
    database = report.results.database
    if captions := CAPTIONS.read(database):
        yield Heading("General views")
        plates = [
            Plate(show_general_view(database, name), text or name)
            for name, text in captions.items()
        ]
        yield Gallery(plates, per_row=2)


def _word_issue(report: Report) -> str:
    if not (issues := list(ISSUES.read(report.results.database).values())):
        return ""
    last = f"{len(issues)}, on {issues[-1].at[:10]} by {issues[-1].by}"
    is_same = issues[-1].revision == report.results.database.read_revision()
    return last if is_same else f"None. This may differ from issue {last}"


def _explain_draft(report: Report) -> str:
    totals, sentences = report.totals, []
    if totals.pending:
        names = [one.name for one in totals.first_failures if one.status == Status.PENDING]
        photos = counted(totals.pending, "photo")
        sentences.append(
            f"The run is unfinished, with {photos} still to be inspected: {first_few(names)}."
        )
    if totals.awaiting_review:
        what = "grade" if report.run.standard else "greatest width"
        cracks = counted(totals.awaiting_review, "crack")
        sentences.append(f"Still to be reviewed: {cracks} on which a {what} depends.")
    return " ".join(sentences)


def _list_totals(report: Report, ranked: list[Element]) -> Iterator[tuple[str, str]]:
    amounts = report.totals.quantities
    if report.is_survey:
        yield from list_road_facts(report)
    else:
        yield "Defects", f"{sum(one.is_standing for one in report.defects):,}"
        length_mm = sum(_add_up_mm(report, element) for element in ranked)
        yield "Length of cracks", report.word_length(length_mm, amounts.open.length_px)
    has_cracks = amounts.open.cracks or amounts.doubtful.cracks
    yield "Greatest width", report.units.estimate(amounts.width_max) if has_cracks else NONE
    if grade := _find_worst_grade(report, ranked):
        yield "Worst grade", grade
    if total := word_total(report):
        yield "Repairs", total


def _find_worst_grade(report: Report, elements: list[Element]) -> str | None:
    if report.run.standard and report.run.standard.has_condition_states:
        return max(filter(None, (one.grade for one in elements)), default=None)
    return report.totals.quantities.grade


def _add_up_mm(report: Report, element: Element) -> float:
    return report.add_up_mm(element.quantities.by_grade.values())


def _tabulate_elements(report: Report, ranked: list[Element]) -> Table:
    def list_cells(name: str, elements: list[Element]) -> list[str | Cell]:
        own = elements[0].quantities if len(elements) == 1 else report.totals.quantities
        defects = sum(defect.is_standing for one in elements for defect in one.defects)
        is_judged = any(one.unsurveyed < one.inspected for one in elements)
        is_known = own.width_max is None or own.width_max.mm or not report.totals.mm_per_px
        return [
            name,
            f"{sum(one.photos for one in elements):,}",
            f"{defects:,}" if defects or is_judged else "not judged",
            report.word_length(
                sum(_add_up_mm(report, one) for one in elements), own.open.length_px
            ),
            (report.units.estimate(own.width_max) if is_known else "no scale")
            if own.open.cracks
            else NONE,
            report.show_grade(
                _find_worst_grade(report, elements) if len(elements) > 1 else elements[0].grade
            ),
        ]

    rows = [list_cells(one.name + " *" * one.may_count_twice, [one]) for one in ranked]
    figures = figure_columns("Photos", "Defects", "Length of cracks", "Greatest width")
    columns = [Column("Element", width=2), *figures, Column("Worst grade")]
    total = [list_cells("All", ranked)] if len(ranked) > 1 else []
    return Table("Elements, worst first", columns, rows + total, has_total=bool(total))


def _list_urgent(report: Report) -> Iterator[Block]:
    """All that is urgent is named, and then the worst of high priority."""
    ranked = sorted(report.defects, key=lambda one: one.urgency, reverse=True)
    first = [
        one
        for at, one in enumerate(ranked)
        if one.priority == "urgent" or (one.priority == "high" and at < _MOST_URGENT)
    ]
    if first:
        columns = [
            Column("No."),
            Column("Defect", width=1.4),
            Column("Size", width=1.9),
            Column("Grade", width=1.3),
            Column("Priority"),
            Column("Action", width=2),
        ]
        rows: list[list[str | Cell]] = [
            [
                one.number,
                Cell(one.kind.capitalize(), one.element),
                report.word_size(one),
                report.show_grade(one.grade, "not seen again" * (one.status == "not seen")),
                one.priority or "",
                Cell(one.action or NONE, one.reason),
            ]
            for one in first
        ]
        yield Table("What to attend to first", columns, rows)


def _list_warnings(report: Report) -> Iterator[tuple[str, str]]:
    totals, amounts = report.totals, report.totals.quantities
    if last := report.found.registrar.last_visit:
        counts = Counter(one.status for one in report.defects)
        listed = ", ".join(f"{counts[one]:,} {one}" for one in get_args(Course) if counts[one])
        yield f"Since the last visit ({last.date}):", f"{listed or 'no defects'}."
        if last.not_photographed:
            yield "Not photographed again:", f"the places of {first_few(last.not_photographed)}."
    open_ones = (one for one in report.defects if one.origin == "traced" and one.kind == "crack")
    if numbers := [one.number for one in open_ones if not one.is_standing]:
        yield (
            f"Taken off the list, but still open in the photos: {first_few(numbers)}.",
            "Such a crack counts in lengths and widths, and in no condition state or bill.",
        )
    if report.found.road and report.run.lane:
        yield "Each part of the lane is counted once,", "in the frame that shows it from nearest."
    elif report.is_survey:
        hint = "" if report.found.road else "A track gives figures per road section."
        yield "Frames overlap, so their lengths are not added up.", hint
    elif totals.may_count_twice:
        yield (
            "Some cracks may be counted twice",
            "in the elements marked *. Their sections say why.",
        )
    if not totals.mm_per_px and totals.cracks:
        yield "No photo has a scale,", "so sizes are in pixels, and nothing is graded."
    if totals.failed:
        yield (
            f"Not inspected: {counted(totals.failed, 'file')}.",
            "Nothing is known about cracks there.",
        )
    if totals.to_check:
        yield (
            f"To check: {counted(totals.to_check, 'doubtful reading')},",
            "in none of these figures.",
        )
    elif amounts.doubtful.cracks:
        yield (
            f"Not counted: {counted(amounts.doubtful.cracks, 'doubtful line')},",
            "dashed in the photos.",
        )
    for flag, (count, name, note) in totals.notes.items():
        such = "such as " if count > 1 else ""
        yield f"{PHOTO_FLAG_NAMES[flag]}: {counted(count, 'photo')},", f"{such}{name}. {note}"

"""What is left to check, what reviewers have decided, and the photo log."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cracktrace.core.wording import counted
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
from cracktrace.export.content.context import Report
from cracktrace.export.content.figures import show_photo
from cracktrace.export.flag_notes import PHOTO_FLAG_NAMES
from cracktrace.export.review_log import Listed
from cracktrace.export.road import FEET_PER_M
from cracktrace.results.documents import DECISIONS
from cracktrace.results.photo import Photo


def describe_doubts(report: Report) -> Iterator[Block]:
    totals = report.totals
    if plates := list(_list_doubts(report)):
        yield Heading("To check")
        more = f" These are the first {len(plates)} of {totals.to_check:,}." * (
            totals.to_check > len(plates)
        )
        yield Paragraph(
            "Each is a long line that may be a crack, or a width that would change a grade. They "
            "may be joints, marks or shadows, so they are in no figure until a reviewer "
            f"decides.{more}",
            style="note",
        )
        yield Gallery(plates, per_row=6)
    if totals.failed:
        yield Heading("Not inspected")
        rows = [[record.name, record.error or ""] for record in totals.first_failures]
        yield Table(
            "Files of which nothing is known", [Column("File"), Column("Cause", width=2)], rows
        )
        if more_files := totals.failed - len(rows):
            yield Paragraph(f"{counted(more_files, 'more file')} in images.csv.", style="note")


def describe_review(report: Report) -> Iterator[Block]:
    log, units, database = report.found.review, report.units, report.results.database
    yield Heading("Review")
    if not log.is_begun:
        yield Paragraph(
            "Nobody has reviewed these results. Every tracing and width is as the software "
            "found it."
        )
    else:
        verdicts = "accepted", "added", "rejected", "open"
        rows = [
            [
                one.name,
                f"{log.photos[one.name]:,} of {one.inspected:,}",
                *(f"{log.verdicts[one.name][verdict]:,}" for verdict in verdicts),
            ]
            for one in report.totals.rank_elements()
            if one.inspected
        ]
        figures = figure_columns(
            "Photos seen whole", "Cracks accepted", "Added", "Rejected", "Not reviewed"
        )
        yield Table("What is and is not reviewed", [Column("Element", width=2), *figures], rows)
        yield Paragraph(
            "Missed cracks were looked for only in photos that were seen whole.", style="note"
        )
    signed = [(one.by, one.at[:10]) for one in database.list_steps() if one.by]
    signed += ((one.by, one.at[:10]) for one in DECISIONS.read(database).values())
    if signed:
        days = [[by, day, f"{count:,}"] for (by, day), count in Counter(signed).items()]
        yield Table(
            "Who decided, and when",
            [Column("Reviewer", width=2), Column("Date"), *figure_columns("Decisions")],
            days,
        )
    if log.gauged:
        readings: list[list[str | Cell]] = [
            [
                _name_crack(report, one),
                units.gauge(reading.mm),
                units.with_interval(reading.in_photo)
                if one.crack and one.crack.mm_per_px
                else "no scale"
                if one.crack
                else "",
                "The crack that it lay on was erased or rejected."
                if one.crack is None
                else "The crack is nowhere wider." * reading.is_widest,
            ]
            for one, reading in log.gauged
        ]
        columns = [
            Column("Crack"),
            *figure_columns("By gauge", "In the photo"),
            Column("Remark", width=2),
        ]
        yield Table("Gauge readings, which stand in place of the photo's width", columns, readings)
    if log.overridden:
        grades: list[list[str | Cell]] = [
            [
                _name_crack(report, one),
                report.show_grade(crack.grade),
                report.show_grade(crack.grade_measured),
                crack.override.reason,
            ]
            for one in log.overridden
            if (crack := one.crack) and crack.override
        ]
        yield Table(
            "Grades set by the reviewer",
            [*map(Column, ("Crack", "Grade", "As measured")), Column("Reason", width=3)],
            grades,
        )
    if log.rejected:
        lines: list[list[str | Cell]] = [
            [
                Cell(one.name, image_id=one.image_id),
                report.word_length(crack.length_mm, crack.length_px),
                crack.note,
            ]
            for one in log.rejected
            if (crack := one.crack)
        ]
        yield Table(
            "Rejected as no crack, and in no figure",
            [Column("Photo"), *figure_columns("Length"), Column("Note", width=2)],
            lines,
        )
    if log.counts.total() > len(log.gauged) + len(log.overridden) + len(log.rejected):
        yield Paragraph("These lists are cut short. The workbook has them whole.", style="note")


def describe_photos(report: Report, photos: Iterable[Photo], *, embed: bool) -> Iterator[Block]:
    """Those that show nothing come last, and small."""
    plates: dict[bool, list[Plate]] = {True: [], False: []}
    for photo in photos:
        plate = Plate(show_photo(report, photo, embed=embed), _caption(report, photo), photo.id)
        plates[bool(plate.figure.lines)].append(plate)
    yield from (Gallery(own, 2 if is_marked else 4) for is_marked, own in plates.items() if own)


def _caption(report: Report, photo: Photo) -> str:
    result, at_m = photo.assessment, photo.record.chainage_m
    parts = [counted(len(result.sound_cracks), "crack")] if result.sound_cracks else []
    if result.width_max and (result.scale or not report.totals.mm_per_px):
        parts.append(f"up to {report.units.estimate(result.width_max)} wide")
    parts += dict.fromkeys(finding.kind for finding in result.findings)
    if not (parts or photo.cracks):
        parts.append("no cracks found" if photo.is_surveyed else "could not be judged")
    if at_m is not None:
        unit, per_foot = report.units.convert_quantity("ft")
        parts.append(f"taken at {at_m * FEET_PER_M * per_foot:,.1f} {unit}")
    parts += (PHOTO_FLAG_NAMES[flag].lower() for flag in result.notes)
    return f"{photo.name}: {', '.join(parts)}." if parts else photo.name


def _name_crack(report: Report, one: Listed) -> Cell:
    number = report.numbers.get(one.crack.id or "", "") if one.crack else "on no crack"
    return Cell(number or one.name, one.name if number else "", image_id=one.image_id)


def _list_doubts(report: Report) -> Iterator[Plate]:
    for image_id, number in report.totals.doubts():
        photo = report.results.photo(image_id)
        for crack in (one for one in photo.cracks if one.number == number):
            if figure := CloseUpCutter(photo, report.results).picture(crack, crack.width_doubtful):
                width = (
                    f"{report.units.estimate(crack.width_doubtful)}?"
                    if crack.width_doubtful
                    else ""
                )
                grade = crack.grade_if_accepted and f"{crack.grade_if_accepted} if true."
                name = report.numbers.get(crack.id or "", "Doubtful line")
                yield Plate(figure, " ".join(filter(None, (f"{name}:", width, grade, photo.name))))

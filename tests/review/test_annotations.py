"""Gauge readings, grades, findings, typed lengths and the queue."""

import os

import ezdxf
import numpy as np
import openpyxl
import pytest
from fixtures import cracked_concrete, save, table

import cracktrace
from cracktrace import UsageError
from cracktrace.files.lengths import typed_length_mm
from cracktrace.review import edits

WIDTHS_PX = {"a.png": (2, 8), "b.png": (16, 6), "c.png": (1.5, 2.2)}


@pytest.fixture
def session(tmp_path):
    """At 0.1 mm per pixel, CS2 begins at 3.05 px and CS3 at 12.7 px."""
    for name, widths_px in WIDTHS_PX.items():
        photos, masks, _ = zip(
            *(cracked_concrete(n, (160, 400), px) for n, px in enumerate(widths_px)), strict=True
        )
        save(tmp_path / "in" / name, np.vstack(photos))
        save(tmp_path / "masks" / name, np.vstack(masks))
    options = {"mm_per_px": 0.1, "standard": "mbei-rc", "units": "mm"}
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks", **options)
    return cracktrace.open_review(tmp_path / "out")


def widest(session):
    return session.results.photo("a.png").widest


def queued(session):
    return [(one.name, round(one.question.size, 1)) for one in session.read_index().queue]


def test_the_queue_holds_what_decides_a_grade_worst_first_until_it_is_judged(session):
    names, sizes_mm = zip(*queued(session), strict=True)

    assert names == ("b.png", "a.png", "b.png", "c.png")
    assert sizes_mm == pytest.approx([1.6, 0.8, 0.6, 0.2], abs=0.11)
    session.edit("a.png", edits.Reject(cracks=[widest(session).number]))
    assert ("a.png", 0.2) in queued(session)  # The next widest now gives the photo its grade.
    while queue := session.read_index().queue:
        session.edit(queue[0].image_id, edits.Accept(cracks=[queue[0].question.number]))
    assert not any(crack.needs_review for photo in session.results for crack in photo.cracks)


def test_a_gauge_reading_stands_in_place_of_the_photos_width_there(session):
    before = widest(session)
    (line_xy,) = (branch.points_xy for branch in before.branches)
    x, y = line_xy[100].tolist()
    session.edit("a.png", edits.EnterGauge(xy=(x, y + 5), width="1/16 in"))
    crack = widest(session)
    (reading,) = crack.gauge_readings

    assert (crack.width_max_mm, crack.possible_grades) == (25.4 / 16, ("CS3",))
    assert reading.in_photo.mm == pytest.approx(0.8, abs=0.06)
    assert crack.length_mm_by_grade["CS3"] == pytest.approx(8.4, rel=0.25)
    assert (crack.length_mm, crack.needs_review) == (before.length_mm, False)

    session.edit("a.png", edits.EnterGauge(xy=(x, y), width="0,3"))
    assert widest(session).width_max_mm == pytest.approx(before.width_max_mm)  # Elsewhere.
    session.edit("a.png", edits.EnterGauge(xy=(x, y), width="0.012 in", is_widest=True))
    assert (widest(session).width_max_mm, widest(session).grade) == (0.012 * 25.4, "CS2")
    session.edit("a.png", edits.RemoveGauge(xy=(x, y)))
    assert widest(session).width_max == before.width_max


def test_erasing_the_place_of_a_gauge_reading_says_so(session):
    line_xy = widest(session).branches[0].points_xy.tolist()
    session.edit("a.png", edits.EnterGauge(xy=line_xy[40], width="2 mm"))

    assert "gauge" not in session.edit("a.png", edits.Erase(points_xy=line_xy[-60:])).remark
    assert "gauge reading" in session.edit("a.png", edits.Erase(points_xy=line_xy[:80])).remark
    assert not widest(session).gauge_readings


def test_an_override_needs_a_reason_and_holds_only_under_its_standard(session):
    number, out = widest(session).number, session.results.folder.root
    with pytest.raises(UsageError, match="reason"):
        session.edit("a.png", edits.OverrideGrade(crack=number, grade="CS3", reason=" "))
    session.edit("a.png", edits.OverrideGrade(crack=number, grade="CS3", reason="It leaks"))
    crack = widest(session)

    assert (crack.grade, crack.grade_measured, crack.override.reason) == ("CS3", "CS2", "It leaks")
    assert crack.length_mm_by_grade["CS3"] == pytest.approx(crack.length_mm, rel=0.05)
    cracktrace.report_again(out, standard="mbei-psc")
    assert widest(session).override is None


@pytest.mark.parametrize(
    ("outline_xy", "area_mm2"),
    [
        ([(50, 50), (250, 50), (250, 150), (50, 150)], 200),
        ([(50, 50), (250, 150), (250, 50), (50, 150)], 100),  # It crosses itself.
        ([(299, 50), (900, 50), (900, 150), (299, 150)], 100),  # It leaves the photo.
    ],
)
def test_a_finding_has_the_area_within_its_outline(session, outline_xy, area_mm2):
    session.edit("a.png", edits.OutlineFinding(finding="spall", points_xy=outline_xy))
    (finding,) = session.results.photo("a.png").assessment.findings

    assert finding.area_mm2 == pytest.approx(area_mm2, rel=0.01)


@pytest.mark.parametrize(
    ("text", "length_mm"),
    [
        *((text, 100) for text in ("100", "100 mm", " 100MM ", "10 cm", "0,1 m", "0.100 m")),
        *((text, 101.6) for text in ("4 in", '4"', "4in.", "4 inches", "4\N{DOUBLE PRIME}")),
        *((text, 38.1) for text in ("1 1/2 in", '1-1/2"', "1½ in", "3/2 in")),
        ("2'", 609.6),
        ("1 200 mm", 1200),
    ],
)
def test_a_length_is_read_as_people_type_it(text, length_mm):
    assert typed_length_mm(text, "It", (0.01, 1e7)) == pytest.approx(length_mm)


@pytest.mark.parametrize("text", ["", "mm", "4 px", "1,000", "-3", "1/0 in", "3 ft 14 in", "1e99"])
def test_a_length_that_is_unclear_is_refused(text):
    with pytest.raises(UsageError):
        typed_length_mm(text, "It", (0.01, 1e7))


def test_all_that_a_reviewer_adds_reaches_the_tables_the_workbook_and_the_report(session, tmp_path):
    out, crack = session.results.folder.root, widest(session)
    square_xy = [(50, 50), (250, 50), (250, 150), (50, 150)]
    for edit in (
        edits.EnterGauge(xy=crack.widest_xy, width="1.15 mm"),
        edits.OverrideGrade(crack=crack.number, grade="CS3", reason="Rust <runs> from it"),
        edits.OutlineFinding(finding="exposed bar", points_xy=square_xy, note="=two bars"),
        edits.Reject(cracks=[3 - crack.number]),
        edits.Note(crack=3 - crack.number, text="A formwork line"),
    ):
        session.edit("a.png", edit)
    session.write_notes("in", findings="Damp.\nNo movement.", recommendations="Seal")
    session.publish()
    cracktrace.export_results(out, tmp_path / "a.xlsx", format="xlsx")
    cracktrace.export_results(out, tmp_path / "a.dxf", format="dxf")
    book, page = (
        openpyxl.load_workbook(tmp_path / "a.xlsx"),
        (out / "report.html").read_text("utf-8"),
    )
    (reading,), (finding,), (rejected,), (element,) = (
        table(out / f"{name}.csv")
        for name in ("gauge_readings", "findings", "rejected", "elements")
    )
    row = table(out / "cracks.csv")[0]

    assert (reading["gauge_mm"], row["gauge_mm"], row["width_max_mm"]) == ("1.15",) * 3
    assert float(reading["photo_mm"]) == pytest.approx(crack.width_max_mm, abs=0.001)
    assert [row[f"grade{end}"] for end in ("", "_measured", "_reason")] == [
        *("CS3", "CS2"),
        "Rust <runs> from it",
    ]
    assert (finding["kind"], finding["note"]) == ("exposed bar", "'=two bars")
    assert float(finding["area_mm2"]) == pytest.approx(200, rel=0.01)
    assert (rejected["note"], element["recommendations"]) == ("A formwork line", "Seal")
    assert {"Gauge readings", "Findings", "Rejected"} < set(book.sheetnames)
    assert len(ezdxf.readfile(tmp_path / "a.dxf").query('LWPOLYLINE[layer=="FINDINGS"]')) == 1
    for text in (
        *("1.15 mm by gauge", "In the photo", "Rust &lt;runs&gt; from it", "2.00 cm²"),
        *("A formwork line", "No movement.", "What is and is not reviewed", "This is a draft"),
    ):
        assert text in page
    while session.next_undo:
        session.undo()
    session.publish()
    assert not {"gauge_readings.csv", "findings.csv", "rejected.csv"} & set(os.listdir(out))

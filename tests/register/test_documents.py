"""The Word report, marked drawings, issues, and outputs that another program holds open."""

import io
import zipfile
from itertools import combinations
from pathlib import Path

import docx
import ezdxf
import numpy as np
import openpyxl
import pytest
from fixtures import save
from piers import read_register
from PIL import Image

import cracktrace
from cracktrace import UsageError
from cracktrace.export.overlay import place_labels
from cracktrace.files import writing
from cracktrace.review import edits

A = "Wall 2/a.png"


def draw_plan(path):
    document = ezdxf.new("R2000")
    document.modelspace().add_lwpolyline([(5000, 200), (8000, 200), (8000, 2200), (5000, 2200)])
    document.modelspace().add_text("PIER", height=90, dxfattribs={"insert": (5100, 300)})
    document.saveas(path)
    return path


def list_rows(document):
    return [[cell.text for cell in row.cells] for one in document.tables for row in one.rows]


def test_the_word_report_keeps_the_firms_look_and_lists_everything(cli, review, out, tmp_path):
    firm = docx.Document()
    firm.styles["Heading 1"].font.name = "Garamond"
    firm.styles["Caption"].delete()
    logo = save(tmp_path / "logo.png", np.zeros((8, 8), np.uint8))
    firm.sections[0].header.paragraphs[0].add_run("The firm").add_picture(str(logo))
    firm.save(tmp_path / "firm.docx")
    review.register.edit("W2-002", note="<w:p> & {{ 1 }} \uffff")
    review.write_notes("Beam", recommendations="Inject it. " * 40)

    run = cli("export", out, "--out", tmp_path / "a.docx", "--template", tmp_path / "firm.docx")

    document = docx.Document(tmp_path / "a.docx")
    styled = [(one.style.name, one.text) for one in document.paragraphs]
    header, rows = document.sections[0].header, list_rows(document)
    assert (run.status, document.styles["Heading 1"].font.name) == (0, "Garamond")
    assert [one.text for one in header.paragraphs] == ["The firm", "DRAFT: not yet reviewed"]
    assert len(header.part.rels) == 1
    assert [text for style, text in styled if style == "Heading 1"] == [
        "Summary",
        "Elements",
        "Schedule of defects",
        "Review",
        "Method",
        "Photo log",
    ]
    assert any(style == "Caption" and "Defects of Wall 2" in text for style, text in styled)
    assert any(text.count("Inject it.") == 40 for _, text in styled)
    assert ["", *["<w:p> & {{ 1 }} ?"] * 5] in rows
    assert not any(" px" in text or " mm" in text for row in rows for text in row)
    lengths = [
        float(row[3].split()[0])
        for row in rows
        if row[0] in ("Beam", "Wall 2", "All")
        and len(row) == 6
        and "ft" in row[3]
        and "long" not in row[3]
    ]
    assert lengths[2] == pytest.approx(lengths[0] + lengths[1])


def test_a_template_is_read_as_a_dotx_too_and_refused_if_it_links_outside(out, tmp_path):
    firm = docx.Document()
    firm.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(tmp_path / "a.dotx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"document.main", b"template.main"))
    firm.part.relate_to("logo.png", docx.opc.constants.RELATIONSHIP_TYPE.IMAGE, is_external=True)
    firm.save(tmp_path / "linked.docx")
    (tmp_path / "cut.docx").write_bytes(plain.getvalue()[:9000])

    written = cracktrace.export_results(out, tmp_path / "a.docx", template=tmp_path / "a.dotx").path
    before = written.read_bytes()

    for name, cause in (("linked", "links to a picture"), ("cut", "damaged")):
        with pytest.raises(UsageError, match=cause):
            cracktrace.export_results(
                out, written, template=tmp_path / f"{name}.docx", overwrite=True
            )
    assert written.read_bytes() == before


def test_the_dxf_has_the_defects_on_the_drawings_own_coordinates(review, out, tmp_path):
    name = review.drawings.add(draw_plan(tmp_path / "plan.dxf"))
    # A pixel is 2 mm, and the photo is turned by a quarter.
    review.drawings.pin(name, (6000, 400), photo=A, photo_xy=(0, 0))
    review.drawings.pin(name, (6000, 1600), photo=A, photo_xy=(600, 0))
    review.drawings.pin(name, (7000, 900), defect="B-001")
    review.drawings.pin(name, (7500, 1000), defect="B-001")

    done = cracktrace.export_results(out, tmp_path / "marked.dxf")

    space = ezdxf.readfile(done.path).modelspace()
    points = np.vstack([one.get_points("xy") for one in space.query('LWPOLYLINE[layer!="0"]')])
    spots = {
        one.get_xdata("CRACKTRACE")[0].value: one.dxf.location.vec2 for one in space.query("POINT")
    }
    assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx(
        [6200, 600, 6600, 1400], abs=10
    )
    assert tuple(spots["defect=B-001"]) == pytest.approx((7500, 1000))
    assert {one.dxf.text for one in space.query("TEXT")} == {"PIER", "B-001", "W2-001", "W2-002"}
    assert [path.name for path in done.others] == ["marked-maps.dxf"]


@pytest.mark.parametrize(("suffix", "place"), [("pdf", "50;20"), ("PNG", "300;100")])
def test_a_photos_pin_puts_its_defects_on_a_pdf_or_a_picture(cli, out, tmp_path, suffix, place):
    Image.new("RGB", (600, 400), "white").save(tmp_path / f"sheet.{suffix}")
    (tmp_path / "pins.csv").write_text(f"Photo;X;Y\n{A};{place}\n")

    run = cli(
        "register", out, "--drawing", tmp_path / f"sheet.{suffix}", "--pins", tmp_path / "pins.csv"
    )

    page = (out / "report.html").read_text("utf-8")
    assert (run.status, "sheet, with 2 defects" in page, "On no drawing: B-001" in page) == (
        0,
        True,
        True,
    )
    assert cracktrace.export_results(out, tmp_path / "a.dxf").pictures.name == "a_pictures"


def test_a_damaged_or_endless_drawing_is_refused_and_the_earlier_one_stays(review, tmp_path):
    review.drawings.add(draw_plan(tmp_path / "plan.dxf"))
    review.drawings.pin("plan", (7000, 900), defect="B-001")
    document = ezdxf.new()
    for level in range(12):
        block = document.blocks.new(f"b{level}")
        for _ in range(10):
            block.add_blockref(f"b{level + 1}", (0, 0))
    document.modelspace().add_blockref("b0", (0, 0))
    document.saveas(tmp_path / "plan.dxf")
    for suffix in ("pdf", "png"):
        (tmp_path / f"plan.{suffix}").write_bytes(b"%PDF-1.4 and no more")

    for suffix, cause in (("dxf", "entities"), ("pdf", "damaged"), ("png", "cannot be used")):
        with pytest.raises(UsageError, match=cause):
            review.drawings.add(tmp_path / f"plan.{suffix}")
    with pytest.raises(UsageError, match="lies outside plan"):
        review.drawings.pin("plan", (70, 900), defect="B-001")
    review.publish()
    assert "plan, with 1 defect" in (review.results.folder.root / "report.html").read_text("utf-8")


@pytest.mark.parametrize("count", [1, 30, 400])
def test_numbers_at_one_spot_do_not_collide_or_leave_the_sheet(count):
    anchors = {f"P1-{number:03d}": np.array([[5.0, 5]]) for number in range(count)}

    labels = place_labels(anchors, [], (1200, 800), 30)

    size_px = labels[0].size_px
    assert all(
        (abs(a.centre_xy - b.centre_xy) >= size_px).any() for a, b in combinations(labels, 2)
    )
    assert all(
        (abs(one.centre_xy - (600, 400)) + size_px / 2 <= (600, 400)).all() for one in labels
    )


def test_an_issue_is_refused_for_a_draft_and_does_not_follow_later_edits(cli, review, out):
    assert "3 cracks to review" in cli("issue", out).err
    for photo in (1, 2):
        review.edit(photo, edits.AcceptRest())

    folder = cracktrace.issue_report(out, by="Tester")
    copies = {path: path.read_bytes() for path in folder.rglob("*.*")}
    review.register.remove("B-001")
    review.publish()

    assert {"report.html", "report.docx", "report.xlsx", "defects.csv"} < {p.name for p in copies}
    assert all(path.read_bytes() == content for path, content in copies.items())
    assert ("B-001" in read_register(folder), "B-001" in read_register(out)) == (True, False)
    assert f"1, on {folder.name[:10]} by Tester" in (folder / "report.html").read_text("utf-8")
    assert "may differ from issue 1" in (out / "report.html").read_text("utf-8")


def test_the_workbook_leads_with_the_register_in_the_reports_units(review, out, tmp_path):
    review.register.edit("B-001", note="\uffff")

    book = openpyxl.load_workbook(cracktrace.export_results(out, tmp_path / "a.xlsx").path)

    assert book.sheetnames[:2] == ["Defects", "Elements"]
    assert next(book["Defects"].values)[:6] == (
        "defect",
        "element",
        "kind",
        "location",
        "length_ft",
        "width_max_in",
    )


@pytest.mark.parametrize("refusals", [2, 99])
def test_a_locked_table_costs_that_file_alone_and_a_brief_lock_nothing(
    cli, out, monkeypatch, refusals
):
    left = [refusals]

    def refuse(real):
        def guarded(*paths, **options):
            if Path(paths[-1]).name == "cracks.csv" and (
                left.append(left.pop() - 1) or left[0] >= 0
            ):
                raise PermissionError(13, "The file is in use")
            return real(*paths, **options)

        return guarded

    monkeypatch.setattr(writing, "_WAITS_S", (0, 0, 0))
    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, refuse(getattr(Path, name)))

    run = cli("report", out, "--title", "Later")

    is_locked = refusals > 3
    assert (run.status, "cracks.csv could not be replaced" in run.err) == (is_locked, is_locked)
    assert "Later" in (out / "report.html").read_text("utf-8")
    assert cracktrace.open_review(out).is_published != is_locked
    assert not list(out.glob(".*partial*"))

"""The map, its drawing, the workbook and the printed report."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import ezdxf
import numpy as np
import openpyxl
import pytest
from fixtures import bar, save, shaded
from PIL import Image
from walls import LONG_MM, SHORT_MM

import cracktrace
from cracktrace.core.polylines import length_px
from cracktrace.export import workbook
from cracktrace.export.content import figures


def test_the_drawing_is_in_true_millimetres_on_its_picture(covered, tmp_path):
    done = cracktrace.export_results(covered.out, tmp_path / "wall.dxf", format="dxf")
    document = ezdxf.readfile(done.path)
    lines_mm = [
        np.array(line.get_points("xy")) for line in document.modelspace().query("LWPOLYLINE")
    ]
    (image,) = document.modelspace().query("IMAGE")
    grey = np.array(Image.open(tmp_path / image.image_def.dxf.filename).convert("L"))

    assert (done.written, document.units, document.audit().errors) == (2, ezdxf.units.MM, [])
    assert sum(map(length_px, lines_mm)) == pytest.approx(LONG_MM + SHORT_MM, rel=0.03)
    assert np.ptp(np.concatenate(lines_mm)[:, 0]) == pytest.approx(500, rel=0.03)
    x, y = ((np.concatenate(lines_mm) - image.dxf.insert.vec2) / image.dxf.u_pixel.x).astype(int).T
    assert np.percentile(grey[len(grey) - 1 - y, x], 90) < 0.65 * np.median(grey)


def test_the_middles_of_two_photos_lay_their_map_on_a_drawing(covered, tmp_path):
    out, plan = covered.copy(tmp_path).out, ezdxf.new(units=ezdxf.units.MM)
    plan.modelspace().add_line((0, 0), (750, -450))
    plan.saveas(tmp_path / "plan.dxf")
    with cracktrace.open_review(out) as review:
        name = review.drawings.add(tmp_path / "plan.dxf")
        for photo, place_mm in (("1.jpg", (210, -280)), ("6.jpg", (540, -160))):
            review.drawings.pin(name, place_mm, photo=photo, photo_xy=(320, 240))
    space = ezdxf.readfile(cracktrace.export_results(out, tmp_path / "m.dxf").path).modelspace()
    points_mm = np.vstack([line.get_points("xy") for line in space.query("LWPOLYLINE")])

    assert [*points_mm.min(axis=0), *points_mm.max(axis=0)] == pytest.approx(
        [125, -330, 625, -177.5], abs=6
    )


def test_a_drawing_replaces_no_pictures_unasked(covered, tmp_path):
    mine = save(tmp_path / "wall_pictures/map_1.jpg", np.zeros((4, 4), np.uint8))

    with pytest.raises(cracktrace.UsageError, match="holds pictures"):
        cracktrace.export_results(covered.out, tmp_path / "wall.dxf", format="dxf")
    assert Image.open(mine).size == (4, 4)


@pytest.mark.slow
def test_drawings_and_workbooks_need_no_extra(covered, tmp_path):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['pyproj', 'pyogrio', 'rasterio']));"
        "from cracktrace import export_results as export;"
        "[export(sys.argv[1], sys.argv[2], format=kind) for kind in ('dxf', 'xlsx')]"
    )
    subprocess.run([sys.executable, "-c", program, covered.out, tmp_path], check=True)

    assert {path.name for path in tmp_path.glob("*.*")} == {"cracks.dxf", "cracks.xlsx"}


def test_the_map_is_redrawn_only_when_it_changes_and_spares_other_files(covered, tmp_path):
    survey = covered.copy(tmp_path)
    drawn = survey.out / survey.table("elements")[0]["maps"]
    plain = drawn.with_name("surface-1.jpg")
    mine = save(drawn.with_name("map-of-the-site.jpg"), np.zeros((4, 4), np.uint8))

    def written(**options):
        before = [path.stat().st_ino for path in (plain, drawn)]
        cracktrace.report_again(survey.out, **options)
        return [path.stat().st_ino != old for path, old in zip((plain, drawn), before, strict=True)]

    assert written(title="Again") == [False, False]
    assert written(standard="ltpp") == [False, True]
    assert Image.open(drawn).height > Image.open(plain).height
    assert mine.exists()


def test_the_workbook_holds_the_tables_as_numbers_and_text_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MAX_ROWS", 3)
    for name in ("=1+1/a", "b/a", "c/a"):
        save(tmp_path / f"in/{name}.png", shaded(bar(100, 6)))
        save(tmp_path / f"masks/{name}.png", bar(100, 6) > 0.5)
    options = {
        "masks": tmp_path / "masks",
        "mm_per_px": 0.1,
        "standard": "mbei-rc",
        "project": "\x07",
    }
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", **options)

    done = cracktrace.export_results(tmp_path / "out", tmp_path / "q.XLSX")

    book = openpyxl.load_workbook(done.path)
    header, *rows = [*book["Elements"].values, *[*book["Elements 2"].values][1:]]
    expected = cracktrace.element_rows(cracktrace.open_results(tmp_path / "out"))
    for row, cells in zip(rows, expected, strict=True):
        assert dict(zip(header, row, strict=True)) == {
            k: None if v == "" else v for k, v in cells.items()
        }
    assert rows[0][header.index("length_mm")] == pytest.approx(10, rel=0.05)
    assert (book["Elements"]["A2"].value, book["Elements"]["A2"].data_type) == ("=1+1", "s")
    assert any(
        str(value).startswith("Draft") for sheet in book for row in sheet.values for value in row
    )


@pytest.mark.slow
def test_the_printed_report_is_short_legible_and_says_each_thing_once(covered, tmp_path):
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright
    from pypdf import PdfReader

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((covered.out / "report.html").as_uri())
        page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    sizes_pt = []

    def note_size(text, outer, inner, font, size):
        sizes_pt.extend([size * abs(outer[0] * inner[0])] * len(text.strip()))

    pages = [
        one.extract_text(visitor_text=note_size) for one in PdfReader(tmp_path / "report.pdf").pages
    ]

    assert len(pages) <= 5
    assert min(sizes_pt) >= 8
    assert "Signature" in pages[0]
    assert "Map 1" in pages[1]
    assert all("DRAFT" in text for text in pages)
    assert " ".join(pages).count("Shoot from") == 1


def test_a_long_map_is_shown_in_strips_and_every_table_names_its_subject(
    covered, tmp_path, monkeypatch
):
    monkeypatch.setattr(figures, "_MAX_ASPECT", 1)
    survey = covered.copy(tmp_path)

    cracktrace.report_again(survey.out)

    front = survey.report().partition("Photo log")[0]
    assert sorted(set(re.findall(r"strip (\d) of 2", front))) == ["1", "2"]
    assert sorted(re.findall(r'class="number"[^>]*>W-00(\d)', front)) == ["1", "2"]
    assert front.count("<table") == front.count('<tr class="subject">')


def test_results_of_an_earlier_version_have_elements_that_were_not_searched():
    results = cracktrace.open_results(Path(__file__).parents[1] / "released/0.2.0/results")

    (row,) = cracktrace.element_rows(results)

    assert (row["element"], row["photos"], row["groups"]) == ("photos", 3, 0)
    assert row["cracks"] == len(list(results.crack_rows()))
    assert row["overlap_notes"].startswith("Not searched")

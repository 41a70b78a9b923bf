"""The review, with mouse and keys in Chromium."""

import re
import shutil
import signal

import numpy as np
import pytest
from fixtures import HOSTILE, cracked_concrete, save, table
from judges import literal_model
from playwright.sync_api import expect
from pointing import click, drag, on_screen, says

import cracktrace
from cracktrace.review.edits import AcceptRest

pytestmark = pytest.mark.slow


def test_every_correction_is_made_with_mouse_and_keys(results, serve, visit):
    out, lines = results
    process, address = serve("review", out)
    page = visit(f"{address}/review/2")
    keys, heading = page.keyboard, page.locator("#crack-name")
    expect(heading).to_have_text("Crack 1")

    keys.press("s")
    click(page, (-40, 20))
    says(page, "outside the photo")
    for point_xy in ((50, 20), (350, 20)):
        click(page, point_xy)
    keys.type("four inches\n")
    expect(page.locator("dialog [role=alert]")).to_contain_text("such as 100 mm or 4 in")
    keys.type("30 cm\n")
    expect(page.locator("#about")).to_have_text(re.compile(r"(1|1.0\d|0.99\d) mm per pixel \(rev"))

    keys.press("d")
    drag(page, [(30, 150), (200, 160), (370, 150)])
    says(page, "no crack along that line")
    drag(page, lines[2][np.linspace(0, len(lines[2]) - 1, 9, dtype=int)] + (0, 4))
    expect(heading).to_have_text("Crack 3added")
    keys.type("na <b>rusty</b> drain\n")
    expect(page.locator("#note")).to_have_text("a <b>rusty</b> drain")

    keys.press("e")
    drag(page, lines[2][150:200:7])
    says(page, "Erased a stretch of crack 3. What is left is cracks 3 and 4.")
    keys.press("j")
    says(page, "Joined cracks 3 and 4")
    keys.press("x")
    click(page, lines[2][100])
    says(page, "Split crack 3")
    keys.press("Control+z")
    says(page, "Undone: Split crack 3")
    keys.press("Control+Shift+z")
    says(page, "Redone: Split crack 3")
    keys.press("u")
    expect(heading).to_have_text("Crack 3added")

    keys.press("g")
    click(page, lines[2][60])
    keys.type("9 mm\n")
    says(page, "9.0 mm wide")
    keys.press("c")
    page.get_by_label("high").check()
    page.get_by_label("Reason").fill("Water runs from it")
    keys.press("Enter")
    says(page, "Graded crack 3 as high")
    keys.press("o")
    drag(page, [(100, 130), (200, 130), (200, 180), (100, 180)])
    page.get_by_label("Rust").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#cracks")).to_contain_text(re.compile(r"Rust(49|50)\.\d cm²"))

    keys.down("Shift")
    drag(page, [(10, 10), (390, 300)])
    keys.up("Shift")
    expect(heading).to_have_text("2 cracks selected")
    keys.press("r")
    expect(page.locator("#cracks .rejected")).to_have_count(2)
    keys.press("Enter")
    expect(page.locator("#name")).to_contain_text("<img src=x")
    expect(page.locator("#reviewed")).to_have_text("1 of 2 photos reviewed")

    process.send_signal(signal.SIGINT)
    process.wait()
    (drawn,) = table(out / "cracks.csv")
    assert [drawn[key] for key in ("note", "grade", "width_max_mm")] == [
        "a <b>rusty</b> drain",
        "high",
        "9.0",
    ]


def test_faint_lines_are_shown_and_one_is_taken_in_with_a_click(serve, visit, tmp_path):
    rgb, mask, stroke = cracked_concrete(shape=(150, 500))
    rgb[..., 2] = 64 * mask
    save(tmp_path / "in/a.png", rgb)
    model = literal_model(lambda tile: {"crack": tile[..., 2] / 255})
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", model=model)
    page = visit(serve("app", tmp_path / "out")[1])

    page.get_by_role("button", name="Show 1 faint line").click()
    expect(page.locator("path.faint")).to_have_count(1)
    click(page, (250, 5))
    says(page, "no faint line at that point")
    click(page, stroke.points_xy[200])
    says(page, "Took in crack 1")
    expect(page.locator("path.faint")).to_have_count(0)
    page.keyboard.press("u")
    expect(page.locator("path.faint")).to_have_count(1)


def test_keys_act_on_the_crack_that_is_meant_and_another_tab_overwrites_nothing(
    results, serve, visit
):
    out = results[0]
    cracktrace.report_again(out, mm_per_px=0.2, standard="ec2-xc2")
    page = visit(serve("app", out)[1])
    keys, heading = page.keyboard, page.locator("#crack-name")
    first, second = (one.question.number for one in cracktrace.open_review(out).read_index().queue)

    def verdicts():
        cracks = cracktrace.open_results(out).photo("a.png", with_rejected=True).cracks
        return {crack.number: (crack.review, crack.note) for crack in cracks if crack.review}

    def press_at_once(tab, names):
        tab.evaluate(
            """(names) => names.forEach((key) => document.body.dispatchEvent(
                new KeyboardEvent("keydown", { key, bubbles: true })))""",
            names,
        )

    expect(heading).to_have_text(f"Crack {first}")
    expect(page.locator("#to-decide")).to_contain_text("2 decisions to make")
    press_at_once(page, ["r", "u", "a", "a"])  # Nobody has seen the crack that the last would hit.
    says(page, f"Accepted crack {first}")
    expect(heading).to_have_text(f"Crack {second}")
    assert verdicts() == {first: ("accepted", "")}

    keys.type("urna joint\n")
    says(page, f"Wrote a note on crack {first}")
    assert verdicts() == {first: ("rejected", "a joint")}

    other = visit(page.url)
    expect(other.locator("#crack-name")).to_have_text(f"Crack {second}")
    page.mouse.move(660, 110)
    for _ in range(14):  # Zoom in on a corner, away from the crack.
        page.mouse.wheel(0, -200)
        page.wait_for_timeout(60)
    page.wait_for_timeout(500)
    keys.press("a")
    says(page, "out of view")
    keys.press("a")
    says(page, "All that decides a grade is now reviewed")
    press_at_once(other, ["r"])
    says(other, "changed in another tab")
    assert verdicts()[second] == ("accepted", "")


def test_a_folder_of_photos_becomes_a_report_without_a_draft_mark(serve, visit, tmp_path):
    for seed, name in enumerate(("Pier/a.png", "Pier/b.png", f"Deck/{HOSTILE}")):
        save(tmp_path / "Bridge 7" / name, cracked_concrete(seed)[0])
    (tmp_path / "Bridge 7/notes.txt").touch()
    page = visit(serve("app")[1])
    page.locator("#choose-folder").set_input_files(tmp_path / "Bridge 7")
    page.get_by_role("button", name="Create").click()
    says(page, "Added 3 photos. Passed over 1 other file, such as notes.txt.")
    page.get_by_title("Pier/b.png").drag_to(page.get_by_role("heading", name="Deck"))
    expect(page.locator(".element header small")).to_have_text(["2 photos", "1 photo"])

    page.get_by_text("Next: set up").click()
    page.get_by_label("Known scale").check()
    page.get_by_label("Millimetres per pixel").fill("a tenth")
    page.locator("#inspect").click()
    expect(page.get_by_role("alert")).to_contain_text("The scale must be a number")
    page.get_by_label("Millimetres per pixel").fill("0.1")
    page.get_by_text("Mark a rectangle").click()
    with page.expect_response("**/tiles/**b.png*"):
        page.get_by_role("combobox", name="Photo").select_option("Pier/b.png")
    corners_xy = [(10, 10), (310, 10), (310, 190), (10, 190)]
    for point in [on_screen(page, xy) for xy in corners_xy]:  # As quickly as can be.
        page.mouse.click(*point)
    expect(page.locator("dialog .label")).to_have_count(4)
    page.get_by_label("From corner 1").fill("60 mm")
    page.get_by_label("From corner 2").fill("36 mm")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".listed")).to_contain_text("Pier/b.png: 60 mm")
    page.get_by_label("Grade widths by").select_option("ec2-xc2")
    page.locator("#inspect").click()
    expect(page.locator("#crack-name")).to_be_visible()
    expect(page.locator("#progress")).to_have_count(0)
    expect(page.locator("#to-decide")).to_contain_text("3 decisions to make")
    page.locator("#queue button", has_text="b.png").click()
    expect(page.locator("#about")).to_have_text(re.compile(r"0\.(2|19).*\(plane\)"))
    while "decision" in page.locator("#to-decide").inner_text():
        page.keyboard.press("a")
        page.wait_for_timeout(200)

    page.get_by_role("link", name="Elements").click()
    expect(page.locator("#quantities")).to_contain_text("over limit")
    page.get_by_label("Recommendations").press_sequentially("Seal <it>")
    page.get_by_role("link", name="Report").click()
    report = page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text("Seal <it>")
    page.evaluate(
        """() => {
            const watch = ({ contentWindow: report }) => report && (report.print = () =>
                (document.body.dataset.printed = report.document.body.innerText));
            watch(document.querySelector("iframe"));
            document.addEventListener("load", ({ target }) => watch(target), true);
        }"""
    )
    page.get_by_label("Inspector").fill("The inspector")
    page.get_by_role("button", name="Print").click()
    expect(page.locator("body")).to_have_attribute("data-printed", re.compile("The inspector"))
    expect(report).to_contain_text(re.compile("Bridge 7.*The inspector.*Seal <it>", re.DOTALL))
    expect(report).not_to_contain_text("Draft")
    with page.expect_download() as download:
        page.get_by_role("button", name="Excel").click()
    assert download.value.suggested_filename == "Bridge 7.xlsx"

    expect(page.locator("#standing")).to_contain_text("Ready to sign")
    page.get_by_role("link", name="Photos").click()
    page.locator("#choose-files").set_input_files(tmp_path / "Bridge 7/Pier/a.png")
    says(page, "Added 1 photo.")
    page.get_by_role("link", name="Report").click()
    expect(page.locator("#standing")).to_contain_text(re.compile("Not finished.*Update the res"))

    page.get_by_title("All projects").click()
    expect(page.locator(".recent li")).to_contain_text(["Bridge 7"])
    without_token = visit(page.url.partition("?")[0])
    expect(without_token.get_by_role("alert")).to_contain_text("lacks the app's token")


def test_a_queue_that_is_empty_during_a_run_shows_what_comes_in(results, serve, visit):
    session = cracktrace.open_review(results[0])
    session.edit("a.png", AcceptRest())
    page, job = visit(serve("app")[1]), {"title": "Inspecting", "is_running": True}

    def as_if_running(route):
        route.fulfill(json=route.fetch().json() | {"job": job | {"warnings": []}})

    page.route("**/api/projects/*", as_if_running)
    page.get_by_role("button", name="Open a folder").click()
    page.get_by_role("textbox").fill(str(results[0]))
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_have_text("a.png")
    expect(page.locator("#to-decide")).to_be_visible()
    expect(page.locator("#crack-name")).to_have_count(0)

    session.undo()
    job["is_running"] = False
    expect(page.locator("#to-decide")).to_contain_text("to make")
    expect(page.locator("#crack-name")).to_be_visible()
    page.unroute_all(behavior="wait")


def test_earlier_results_are_opened_and_never_taken_for_photos(results, serve, visit, tmp_path):
    shutil.copytree(tmp_path / "in", tmp_path / "Site/Wall")
    out = shutil.copytree(results[0], tmp_path / "Site/Wall/last year")
    page = visit(serve("app")[1])
    page.locator("#choose-folder").set_input_files(out)
    expect(page.locator("dialog")).to_contain_text("last year holds earlier work")
    page.keyboard.type(f"{out}\n")
    expect(page.locator("#crack-name")).to_be_visible()

    page.get_by_title("All projects").click()
    page.locator("#choose-folder").set_input_files(tmp_path / "Site")
    page.get_by_role("button", name="Create").click()
    says(page, "Added 2 photos.")


def test_the_demo_shows_a_map_and_slides_between_two_visits(serve, visit):
    page = visit(serve("app")[1])
    page.get_by_role("button", name="Try the demo").click()
    expect(page.locator("#crack-name")).to_be_visible(timeout=180_000)
    expect(page.locator("#progress")).to_have_count(0, timeout=180_000)
    page.keyboard.type("nseen\n")
    says(page, "Wrote a note")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#change")).to_contain_text("New length")
    expect(page.locator(".side")).not_to_contain_text("has changed since")
    page.get_by_label("Slide between the visits").fill("20")
    expect(page.locator(".slider .earlier")).to_have_css("clip-path", re.compile("80%"))
    expect(page.locator(".slider .earlier")).not_to_have_js_property("naturalWidth", 0)

    with page.expect_response("**/report/map-*"):
        page.get_by_role("link", name="Elements").click()
    expect(page.locator(".viewer g")).to_have_attribute("transform", re.compile("scale"))
    page.locator(".viewer").click()
    expect(page.locator("#name")).to_contain_text("rendered-")

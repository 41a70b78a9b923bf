"""The register, its drawings and the issue in Chromium, and requests that fail."""

import re

import docx
import numpy as np
import pytest
from fixtures import save
from piers import inspect_piers, photograph_piers, read_register
from playwright.sync_api import expect
from pointing import click, says

import cracktrace
from cracktrace.review.edits import AcceptRest

pytestmark = pytest.mark.slow


@pytest.fixture
def out(tmp_path):
    inspect_piers(photograph_piers(tmp_path))
    return tmp_path / "out"


def press(page, name):
    (page.locator("dialog") if page.locator("dialog").count() else page).get_by_role(
        "button", name=name
    ).first.click()


def save_dialog(page, name="Save"):
    press(page, name)
    expect(page.locator("dialog")).to_have_count(0)


def test_defects_are_pinned_edited_priced_placed_and_issued(out, serve, visit, tmp_path):
    with cracktrace.open_review(out) as review:
        for photo in (1, 2):
            review.edit(photo, AcceptRest())
    page = visit(f"{serve('review', out)[1]}/review/2")
    expect(page.locator("#name")).to_have_text("Wall 2/a.png")
    page.keyboard.press("f")
    page.keyboard.press("o")
    click(page, (560, 400))
    page.get_by_label("Exposed bar").check()
    page.get_by_label("Severity").select_option("severe")
    save_dialog(page)
    says(page, "Pinned finding 1")

    page.get_by_role("link", name="Defects").click()
    rows = page.locator("#register tbody tr")
    expect(rows).to_have_count(4)
    press(page, "Size")
    expect(rows.first).to_contain_text("W2-001")
    for number in ("W2-001", "W2-003"):
        page.get_by_label(f"Select {number}").check()
    press(page, "Edit…")
    page.locator("select[name=grade]").select_option("CS4")
    press(page, "Save")
    expect(page.locator("dialog [role=alert]")).to_contain_text("Give the reason")
    page.get_by_label("Reason").fill("<img src=x onerror=window.ran=1>")
    save_dialog(page)
    expect(rows.filter(has_text="urgent")).to_have_count(2)
    press(page, "Type one in…")
    page.get_by_label("Area").fill("2 sq ft")
    save_dialog(page)
    press(page, "Repairs…")
    save_dialog(page, "Use the example")
    expect(rows.filter(has_text="Cut out and patch")).to_have_count(1)

    page.get_by_role("tab", name="Drawings").click()
    press(page, "Add a drawing…")
    page.locator("[name=file]").set_input_files(
        save(tmp_path / "plan.png", np.full((600, 900), 240, np.uint8))
    )
    save_dialog(page, "Add")
    placed = page.locator("#sheet .viewer g[transform]")
    placed.wait_for(state="attached")
    page.wait_for_timeout(300)
    click(page, (100, 500))
    expect(page.locator("#sheet .label")).to_have_text(["B-001"])
    page.get_by_label("A click will").select_option("tie")
    page.locator("aside select").last.select_option(label="Wall 2/a.png")
    page.wait_for_timeout(800)
    for count, (x, y) in enumerate([(100, 100), (500, 100)], start=2):
        click(page, (x, y), "#tie-photo")
        click(page, (x + 150, y), "#sheet")
        expect(page.get_by_role("button", name="Unpin")).to_have_count(count)
    expect(page.locator("#sheet .label")).to_have_count(4)

    page.get_by_role("link", name="Report", exact=True).click()
    with page.expect_download() as saved:
        press(page, "Word")
    press(page, "Issue this report…")
    save_dialog(page, "Issue")
    expect(page.get_by_role("button", name=re.compile("issue 1"))).to_be_visible()
    captions = [one.text for one in docx.Document(saved.value.path()).paragraphs]
    assert any("plan, with 4 defects" in text for text in captions)
    assert [row["grade"] for row in read_register(out).values()] == [
        "CS3",
        "CS3",
        "CS4",
        "CS3",
        "CS4",
    ]


@pytest.mark.parametrize("failure", ["refused", "stopped"])
def test_each_kind_of_request_that_fails_says_why(out, serve, visit, failure):
    """``visit`` also fails the test on any error in the page."""
    page = visit(f"{serve('review', out)[1]}/review/2")
    page.set_viewport_size({"width": 768, "height": 700})
    page.set_default_timeout(20_000)
    expect(page.get_by_role("button", name="Not a crack")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("link", name="Report", exact=True)).to_be_in_viewport(ratio=1)
    text = "The disk is full" if failure == "refused" else "The app has stopped"

    def fail(route):
        if route.request.method == "GET" and "/photos/" in route.request.url:
            return route.continue_()  # The next photo is fetched ahead, at any moment.
        if failure == "stopped":
            return route.abort()
        return route.fulfill(status=400, json={"message": f"{text}.", "remedy": None})

    def go(step):
        return lambda: page.get_by_role("link", name=re.compile(f"^{step}")).first.click()

    def type_in(selector):
        return lambda: (page.locator(selector).fill("Mine"), page.keyboard.press("Tab"))

    def confirm(*names):
        return lambda: [press(page, name) for name in names]

    def choose(name, action):
        return lambda: (page.locator(name).first.click(), action())

    for path, act, ready in [
        (r"/photos/\d$", lambda: page.keyboard.press("a"), None),
        ("/sources$", go("Photos"), None),
        ("/setup$", type_in("[name=title]"), go("Set up")),
        ("/sources/remove$", choose(".tile", confirm("Remove…", "Remove")), go("Photos")),
        ("/publish", go("Elements"), None),
        ("/element$", type_in("[name=findings]"), lambda: (go("Photos")(), go("Elements")())),
        ("/register$", go("Defects"), None),
        (
            "/register/add",
            confirm("Type one in…", "Save"),
            lambda: (go("Photos")(), go("Defects")()),
        ),
        ("/comparison$", go("Compare"), None),
        ("/exports/", confirm("Excel"), go("Report")),
        ("/issues", confirm("Issue this report…", "Issue"), None),
    ]:
        if ready:
            ready()
        page.route(re.compile(path), fail)
        act()
        expect(page.get_by_text(text).filter(visible=True).first, path).to_be_visible(
            timeout=10_000
        )
        page.unroute_all()
        page.keyboard.press("Escape")
        if page.locator("#toast").is_visible():
            page.locator("#toast").get_by_label("Close").click()


def test_an_elements_total_is_typed_in_metres_and_shown(out, serve, visit):
    page = visit(f"{serve('review', out)[1]}/photos")
    page.get_by_role("button", name="Name and details").first.click()
    page.get_by_label("Total quantity").fill("10")
    page.get_by_label("Its unit").fill("m")
    save_dialog(page)

    expect(page.locator(".element header small").first).to_contain_text(re.compile("10 m|32.8 ft"))

import json
import re
import shutil
import signal

import numpy as np
import psutil
import pytest
from fixtures import table
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


def test_the_server_answers_only_itself_and_serves_only_its_own(results, serve):
    server = serve(results[0])
    change = {
        "revision": json.loads(server.ask("api/photos/2")[1])["revision"],
        "edit": {"kind": "done"},
    }
    listening = [
        c for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"
    ]

    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
    assert server.ask("api/photos", Host="example.com")[0] == 403
    assert server.ask("api/photos/2/0/0/0", Sec_Fetch_Site="cross-site")[0] == 403
    assert server.ask("api/photos/2", change, Origin="http://example.com")[0] == 403
    assert server.ask("api/photos/2", change, Content_Type="text/plain")[0] == 415
    assert server.ask("api/photos/2", change | {"edit": {"kind": "reject"}})[0] == 422
    for path in (
        "inspection.sqlite",
        "..%2Fserver.py",
        "docs",
        "api/photos/9",
        "api/photos/2/0/5/5",
    ):
        assert server.ask(path)[0] == 404
    assert json.loads(server.ask("api/photos")[1])["reviewed"] == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_an_edit_survives_a_kill(cli, results, serve, stop):
    server = serve(results[0])
    revision = json.loads(server.ask("api/photos/2")[1])["revision"]
    server.ask("api/photos/2", {"revision": revision, "edit": {"kind": "reject", "crack": 1}})
    server.process.send_signal(stop)
    if server.process.wait():
        cli("report", results[0])

    assert [crack["crack"] for crack in table(results[0] / "cracks.csv")] == ["2"]


@pytest.fixture
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--no-proxy-server"])


def on_screen(page, point_xy):
    return page.evaluate(
        """([x, y]) => {
            const toScreen = document.querySelector("#viewer g").getScreenCTM();
            const at = new DOMPoint(x, y).matrixTransform(toScreen);
            return [at.x, at.y];
        }""",
        list(point_xy),
    )


def test_a_photo_is_reviewed_with_mouse_and_keys(results, serve, browser):
    out, lines = results
    server, page, requested, errors = serve(out), browser.new_page(), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("pageerror", errors.append)
    with page.expect_response("**/api/photos/2/0/0/0"):
        page.goto(server.address)
    heading, cracks = page.locator("#crack-name"), page.locator("#cracks li")

    page.mouse.click(*on_screen(page, lines[0][100]))
    expect(page.locator("#figures")).to_contain_text("Mean width4.")
    page.keyboard.press("r")
    expect(page.locator("#cracks li.rejected")).to_have_count(1)
    page.keyboard.press("u")
    expect(page.locator("#cracks li.rejected")).to_have_count(0)

    page.keyboard.press("d")
    expect(page.locator("#draw")).to_have_attribute("aria-pressed", "true")
    first, *rest = (
        on_screen(page, xy)
        for xy in lines[2][np.linspace(0, len(lines[2]) - 1, 9, dtype=int)] + (0, 4)
    )
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=2)
    page.mouse.up()
    expect(heading).to_have_text("Crack 3, added")
    page.keyboard.type("ana <b>rusty</b> drain\n")

    for distance_mm in (300, 600):
        page.keyboard.press("s")
        expect(page.locator("#scale")).to_have_attribute("aria-pressed", "true")
        for point_xy in ((50, 20), (350, 20)):
            page.mouse.click(*on_screen(page, point_xy))
        page.keyboard.type(f"{distance_mm}\n")
        expect(page.locator("#about")).to_contain_text(
            re.compile(f"· {distance_mm // 300}.*reviewer")
        )
    page.keyboard.press("h")
    expect(page.locator("#viewer g g").first).to_be_hidden()
    page.keyboard.press("Enter")
    expect(page.locator("#name")).to_contain_text("<img src=x")
    expect(cracks).to_have_count(0)
    expect(page.locator("#progress")).to_have_text("1 of 2 reviewed")

    server.process.send_signal(signal.SIGINT)
    server.process.wait()
    *traced, drawn = table(out / "cracks.csv")
    assert [crack["review"] for crack in traced] == ["accepted"] * 2
    assert drawn["note"] == "a <b>rusty</b> drain"
    assert float(drawn["width_mean_mm"]) == pytest.approx(12, rel=0.06)
    assert page.evaluate("window.ran") is None
    assert errors == []
    assert all(url.startswith((server.address, "blob:", "data:")) for url in requested)


def test_a_second_tab_cannot_overwrite_the_first_unawares(results, serve, browser):
    server = serve(results[0])
    first, second = browser.new_page(), browser.new_page()
    for page in (first, second):
        page.goto(server.address)
        expect(page.locator("#crack-name")).to_have_text("Crack 1")
    first.keyboard.press("a")
    expect(first.locator("#crack-name")).to_have_text("Crack 2")
    # Both keys are down before the refusal of the first arrives.
    second.evaluate(
        """for (const key of ["r", "Enter"])
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }))"""
    )

    expect(second.locator("#message")).to_contain_text("changed in another tab")
    expect(second.locator("#cracks li").first).to_have_class("accepted")
    expect(second.locator("#progress")).to_have_text("0 of 2 reviewed")

    second.keyboard.press("r")
    expect(second.locator("#cracks li.rejected")).to_have_count(1)
    first.keyboard.press("ArrowRight")
    first.keyboard.press("u")
    expect(first.locator("#message")).to_contain_text("changed in another tab")
    expect(first.locator("#cracks li.rejected")).to_have_count(1)

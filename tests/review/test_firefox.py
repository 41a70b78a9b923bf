"""The app in Firefox. Playwright drives only its own build of that, so Marionette does."""

import shutil

import numpy as np
import pytest
from fixtures import table
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

pytestmark = pytest.mark.slow

ON_SCREEN = """
const toScreen = document.querySelector(".viewer g").getScreenCTM();
const at = new DOMPoint(...arguments).matrixTransform(toScreen);
return [Math.round(at.x), Math.round(at.y)];
"""


@pytest.fixture
def firefox(tmp_path):
    if not (path := shutil.which("firefox-esr")):
        pytest.skip("Firefox is not installed")
    log = str(tmp_path / "firefox.log")
    browser = Marionette(bin=path, port=0, headless=True, gecko_log=log, workspace=str(tmp_path))
    browser.start_session()
    browser.timeout.implicit = 30
    browser.set_window_rect(width=1366, height=735)
    yield browser
    browser.quit(in_app=False, clean=True)
    browser.cleanup()


def test_a_photo_is_corrected_and_reported(results, serve, firefox):
    out, lines = results

    def shows(selector, text):
        script = "return document.querySelector(arguments[0])?.textContent ?? ''"
        Wait(firefox, 30).until(lambda _: text in firefox.execute_script(script, [selector]))

    def press(text):
        firefox.actions.sequence("key", "keys").send_keys(text).perform()

    def drag(points_xy):
        first, *rest = (firefox.execute_script(ON_SCREEN, xy) for xy in points_xy.tolist())
        mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*first).pointer_down()
        for point in rest:
            mouse.pointer_move(*point)
        mouse.pointer_up().perform()

    firefox.navigate(f"{serve('review', out)[1]}/review/2")
    shows("#crack-name", "Crack 1")
    press("r")
    shows("#toast", "Rejected crack 1")
    press("d")
    drag(lines[2][np.linspace(0, len(lines[2]) - 1, 9, dtype=int)] + (0, 4))
    shows("#toast", "Drew crack 3")
    press("s")
    for x in (50, 350):
        drag(np.array([(x, 20)]))
    press(f"12 in{Keys.ENTER}")
    shows("#about", "(reviewer)")
    firefox.find_element(By.LINK_TEXT, "Report").click()
    firefox.switch_to_frame(firefox.find_element(By.TAG_NAME, "iframe"))
    shows("body", "Rejected as no crack, and in no figure")

    assert float(table(out / "cracks.csv")[-1]["width_mean_mm"]) == pytest.approx(6.1, rel=0.06)

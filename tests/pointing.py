"""The mouse on a picture of the app, in the picture's own pixels."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)


def on_screen(page, point_xy, within=""):
    return page.evaluate(
        """([x, y, within]) => {
            const toScreen = document.querySelector(`${within} .viewer g`).getScreenCTM();
            const at = new DOMPoint(x, y).matrixTransform(toScreen);
            return [at.x, at.y];
        }""",
        [*map(float, point_xy), within],
    )


def click(page, point_xy, within=""):
    page.mouse.click(*on_screen(page, point_xy, within))


def drag(page, points_xy):
    first, *rest = (on_screen(page, xy) for xy in points_xy)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=2)
    page.mouse.up()


def says(page, text):
    expect(page.locator("#toast")).to_contain_text(text)

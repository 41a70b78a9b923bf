import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from fastapi.testclient import TestClient
from fixtures import HOSTILE, cracked_concrete, save, sound_concrete
from playwright.sync_api import sync_playwright

import cracktrace
from cracktrace.app.projects import Library
from cracktrace.app.server import create_app
from cracktrace.app.workspaces import Workspaces


@pytest.fixture
def results(tmp_path):
    """a.png has two traced cracks and a missed one below them; the other photo has none."""
    photos, masks, strokes = zip(
        *(cracked_concrete(seed, (160, 400), 3 + seed) for seed in (1, 2, 3)), strict=True
    )
    save(tmp_path / "in/a.png", np.vstack(photos))
    save(tmp_path / "masks/a.png", np.vstack([*masks[:2], np.zeros_like(masks[2])]))
    save(tmp_path / "in" / HOSTILE, sound_concrete())
    save(tmp_path / "masks" / HOSTILE, np.zeros((120, 160), bool))
    cracktrace.inspect_files(
        tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks", standard="ltpp"
    )
    return tmp_path / "out", [np.add(s.points_xy, (0, 160 * n)) for n, s in enumerate(strokes)]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CRACKTRACE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


class App:
    """The app's server, in this process."""

    def __init__(self):
        self.workspaces = Workspaces(Library())
        self.client = TestClient(
            create_app(self.workspaces, 8000, "secret"),
            "http://127.0.0.1:8000",
            headers={"Authorization": "token secret"},
        )

    def open(self, folder):
        return f"/api/projects/{self.post('/api/folders', path=str(folder))['id']}"

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def post(self, route, **body):
        reply = self.client.post(route, json=body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def edit(self, project, image_id, **edit):
        photo = f"{project}/photos/{image_id}"
        return self.post(photo, revision=self.get(photo)["revision"], edit=edit)

    def wait(self, project):
        while (state := self.get(project))["job"]["is_running"]:
            time.sleep(0.1)
        return state

    def run(self, project):
        self.post(f"{project}/run")
        return self.wait(project)


@pytest.fixture
def app():
    app = App()
    with app.client:
        yield app
    app.workspaces.close()


@pytest.fixture
def serve():
    """Give a function that starts a command, and returns its process and the address it prints."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "cracktrace", *arguments]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return processes[-1], re.search(r"http://\S+", processes[-1].stderr.readline())[0]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--no-proxy-server"])


@pytest.fixture
def visit(browser):
    """Give a function that opens a tab. No tab may fail, run a user's text or leave the app."""
    pages, faults = [], []

    def open_tab(address):
        page, own = browser.new_page(viewport={"width": 1366, "height": 650}), address.split("?")[0]
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith((own, "blob:", "data:")) or faults.append(r))
        page.goto(address)
        pages.append(page)
        return page

    yield open_tab
    for page in pages:
        assert page.evaluate("window.ran") is None
        page.close()
    assert faults == []

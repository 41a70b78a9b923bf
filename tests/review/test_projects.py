"""A project from its photos to its downloads, through the app's server."""

import io
import shutil
import zipfile

import numpy as np
import openpyxl
import pytest
from fixtures import cracked_concrete, save, table
from PIL import Image

from cracktrace.app.jobs import Job
from cracktrace.core.polylines import length_px

pytestmark = pytest.mark.slow


def as_png(rgb):
    Image.fromarray(rgb).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def set_up(app, project, **changes):
    return app.post(f"{project}/setup", **app.get(project)["plan"]["setup"] | changes)


def test_uploads_are_sorted_scaled_inspected_resumed_and_downloaded(app, home, monkeypatch):
    project = f"/api/projects/{app.post('/api/projects', name='Bridge 7')['id']}"
    photos, _, strokes = zip(*(cracked_concrete(seed) for seed in range(3)), strict=True)
    for number, rgb in enumerate(photos):
        app.client.put(f"{project}/sources?name=Pier/{number}.png", content=as_png(rgb))
    app.post(f"{project}/sources/move", names=["Pier/2.png"], element="North wall")
    details = {"kind": "wall", "total": "20", "unit": "ft"}
    app.post(f"{project}/sources/element", element="North wall", spec=details)
    set_up(app, project, scale="given", mm_per_px="0,1", standard="mbei-rc", inspector="=QA")
    corners_xy = [(10, 10), (310, 10), (310, 190), (10, 190)]
    rectangle = {
        "photo": "Pier/2.png",
        "corners_xy": corners_xy,
        "width": "60 mm",
        "height": "3.6cm",
    }
    assert app.client.post(f"{project}/rectangles", json=[rectangle]).status_code == 200

    with monkeypatch.context() as patch:  # As if Cancel were pressed after the first photo.
        patch.setattr(Job, "report", lambda job, done, total, note: done and job.cancel.set())
        stopped = app.run(project)
    assert (stopped["counts"]["inspected"], stopped["uninspected"]) == (1, 2)
    finished = app.run(project)
    assert (finished["job"]["error"], finished["uninspected"], finished["is_applied"]) == (
        None,
        0,
        True,
    )

    app.post(f"{project}/element", name="North wall", notes={"recommendations": "Seal it"})
    book = openpyxl.load_workbook(io.BytesIO(app.client.get(f"{project}/exports/xlsx").content))
    pier, wall = table(home / "Bridge 7/results/elements.csv")
    assert [one["name"] for one in app.get(f"{project}/elements")] == ["Pier", "North wall"]
    assert (pier["photos"], wall["total"], wall["recommendations"]) == ("2", "20.0", "Seal it")
    assert float(wall["length_mm"]) == pytest.approx(
        0.2 * length_px(strokes[2].points_xy), rel=0.15
    )
    assert ("Inspector", "=QA") in book["About"].values
    (crack_map,) = app.get(f"{project}/element?name=North wall")["maps"]
    assert app.client.get(f"{project}/files/secret/results/{crack_map['path']}").status_code == 200
    for kind, suffix, names in (
        ("dxf", "-dxf.zip", {"cracks.dxf", "cracks_pictures/map_3.jpg"}),
        ("zip", ".zip", {"report.html"}),
    ):
        reply = app.client.get(f"{project}/exports/{kind}")
        assert names < set(zipfile.ZipFile(io.BytesIO(reply.content)).namelist())
        assert reply.headers["X-Suffix"] == suffix
    assert "no place on a map" in app.client.get(f"{project}/exports/gpkg").json()["message"]

    app.edit(project, 1, kind="done")
    for action, count in (("remove", 2), ("restore", 3)):
        app.client.post(f"{project}/sources/{action}", json=["Pier/0.png"]).raise_for_status()
        assert app.wait(project)["counts"]["inspected"] == count


def test_a_folder_of_photos_is_read_in_place_and_found_again(app, home, tmp_path):
    for name in "ab":
        save(tmp_path / f"site/deck/{name}.png", cracked_concrete()[0])
    project = app.open(tmp_path / "site")
    set_up(app, project, scale="none")
    app.run(project)

    assert app.open(tmp_path / "site") == app.open(home / "site/results") == project
    assert [one["name"] for one in app.get("/api/recent")] == ["site"]
    assert sorted(path.name for path in (tmp_path / "site").rglob("*")) == [
        "a.png",
        "b.png",
        "deck",
    ]
    (tmp_path / "site/deck/b.png").unlink()
    refused = app.run(project)
    assert (refused["job"]["error"]["remedy"], refused["counts"]["inspected"]) == ("overwrite", 2)
    app.post(f"{project}/run", drop_missing=True)
    assert app.wait(project)["counts"]["inspected"] == 1


def test_a_results_folder_takes_a_new_set_up_and_keeps_the_rest(app, cli, results):
    out = results[0]
    cli("report", out, "--plane", "a.png: 0,0 100%,0 100%,100% 0,100% 200x240mm", "--title", "Mine")
    project = app.open(out)
    before = [row["length_mm"] for row in table(out / "cracks.csv")]
    app.post(f"{project}/sources/move", names=["a.png"], element="Beam")
    app.post(f"{project}/element", name="Beam", notes={"findings": "Damp"})
    app.post(f"{project}/sources/move", names=["a.png"], element="Cap")
    set_up(app, project, standard="ec2-xc2")
    state = app.run(project)
    plan = state["plan"]

    assert (state["is_applied"], plan["setup"]["title"], len(plan["rectangles"])) == (
        True,
        "Mine",
        1,
    )
    assert [(r["element"], r["grade"], r["length_mm"]) for r in table(out / "cracks.csv")] == [
        ("Cap", "over limit", length_mm) for length_mm in before
    ]
    assert app.get(f"{project}/element?name=Cap")["notes"]["findings"] == "Damp"
    assert np.isclose(app.get(f"{project}/photos")[1]["severity"][1], 2.5, rtol=0.15)


def test_a_comparison_says_when_the_project_has_changed_since(app, results, tmp_path):
    earlier = app.open(shutil.copytree(results[0], tmp_path / "earlier"))
    project = app.open(results[0])
    app.edit(project, 2, kind="accept", cracks=[1])
    app.post(f"{project}/comparison", earlier=earlier.rpartition("/")[2])
    app.wait(project)
    app.post(f"{project}/publish")
    assert not app.get(f"{project}/comparison")["is_outdated"]

    app.edit(project, 2, kind="reject", cracks=[1])
    assert app.get(f"{project}/comparison")["is_outdated"]

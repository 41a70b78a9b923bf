"""A road from its clip to its sections, through the app's server."""

import io

import drives
import numpy as np
import pytest
from PIL import Image

from cracktrace.demo.road_scene import RoadCamera, lay_out_road

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("log", "write"), [("a.NMEA", drives.write_nmea), ("ride.gpx", drives.write_gpx)]
)
def test_a_clip_and_its_positions_become_rated_sections(app, tmp_path, log, write):
    camera, drive = RoadCamera(lay_out_road(2), (640, 360)), drives.plan_drive(14, 6, stop_s=0)
    clip = drives.write_clip(tmp_path / "a.mov", drives.film(camera, drive, 4), 4)
    fixes = drives.log_drive(drive, np.random.default_rng(0), noise_m=0)
    project = f"/api/projects/{app.post('/api/projects', name='Lane 1')['id']}"
    for path in (clip, write(tmp_path / log, fixes)):
        app.client.put(f"{project}/sources?name={path.name}", content=path.read_bytes())
    frame = app.client.get(f"{project}/road/frame?name=a.mov&percent=100").content
    road = {"lane": camera.lane, "lane_width": "3,5", "lane_length": "4.6 m", "section": "5"}
    refused = app.client.post(f"{project}/road", json={"road": road | {"lane_width": "wide"}})
    app.post(f"{project}/road", road=road)
    done = app.run(project)
    shown = app.get(f"{project}/road")

    assert Image.open(io.BytesIO(frame)).size == (640, 360)
    assert "lane's width" in refused.json()["message"]
    assert (done["job"]["error"], done["files"], done["is_applied"]) == (None, 1, True)
    assert (done["plan"]["road"]["lane_width"], done["plan"]["rectangles"]) == ("3.50 m", [])
    assert shown["tables"][1][2][1][1][:3] == ["good", "5", "10"]
    assert app.client.get(f"{project}/road/lanes/1").headers["content-type"] == "image/jpeg"

    app.post(f"{project}/road", road=None)
    assert app.run(project)["plan"]["road"] is None
    assert app.get(f"{project}/road") is None

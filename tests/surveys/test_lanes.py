"""A marked lane, and the quantities and ratings of a rendered drive along it."""

import json
import re
import shutil

import drives
import numpy as np
import pyogrio
import pytest
from fixtures import save, table

import cracktrace
from cracktrace.core.errors import UsageError
from cracktrace.demo.road_scene import (
    FAR_M,
    LANE_M,
    NEAR_M,
    RoadCamera,
    lay_out_road,
    measure_truth,
)
from cracktrace.pipeline.road_surface import find_road
from cracktrace.review.edits import AcceptRest, Reject
from cracktrace.roads.lane import Lane
from cracktrace.roads.potholes import Potholes, PotholeSighting
from cracktrace.roads.rating import rate_section
from cracktrace.roads.sections import Section

LAID, SIZE_PX = lay_out_road(3), (960, 540)


@pytest.fixture(scope="module")
def driven(tmp_path_factory):
    folder, drive = tmp_path_factory.mktemp("drive"), drives.plan_drive(56, 8, stop_s=2)
    camera, told = RoadCamera(LAID, SIZE_PX, is_keyed=True), []
    clip = drives.write_clip(folder / "a.mov", drives.film(camera, drive, 12), 12)
    drives.write_nmea(folder / "a.NMEA", drives.log_drive(drive, np.random.default_rng(0)))
    cracktrace.inspect_files(
        clip,
        folder / "out",
        detector=drives.KeyDetector(),
        lane=camera.lane,
        lane_width=LANE_M,
        camera_height="1.5 m",
        section_m=20,
        standard="ltpp",
        warn=told.append,
    )
    return folder / "out", " ".join(told)


def test_the_drive_measures_the_lane_and_takes_few_frames(driven):
    length_m = float(re.search(r"([\d.]+) m long, by the distance driven", driven[1])[1])

    assert length_m == pytest.approx(FAR_M - NEAR_M, rel=0.05)
    assert len(table(driven[0] / "images.csv")) < 30


@pytest.mark.parametrize(("number", "rating"), list(enumerate(["good", "fair", "poor"])))
def test_each_quantity_of_a_section_is_within_15_percent(driven, number, rating):
    section = table(driven[0] / "sections.csv")[number]
    truth = measure_truth(LAID, float(section["start_m"]), float(section["end_m"]))

    assert {name: float(section[name]) for name in truth} == pytest.approx(truth, 0.15, 0.01)
    assert (section["rating"], float(section["surveyed_share"]) > 0.95) == (rating, True)


def test_cracks_and_alligator_areas_have_their_severity(driven):
    _, fair, poor = table(driven[0] / "sections.csv")[:3]

    assert float(fair["longitudinal_m_moderate"]) > 0.8 * float(fair["longitudinal_m"])
    assert float(poor["longitudinal_m_high"]) > 0.8 * float(poor["longitudinal_m"])
    assert float(poor["alligator_m2_moderate_or_high"]) > 0.8 * float(poor["alligator_m2"])


def test_a_pothole_in_several_frames_is_one_at_its_place(driven):
    rows = table(driven[0] / "potholes.csv")
    found = np.array([[row["offset_m"], row["chainage_m"]] for row in rows], float)
    truth = np.array([one.shape.centroid.coords[0] for one in LAID if one.kind == "pothole"])

    assert (abs(found - truth) < (0.2, 1)).all()
    assert max(int(row["frames"]) for row in rows) > 1
    assert [(float(row["latitude"]) - 50) * drives.M_PER_DEGREE for row in rows] == pytest.approx(
        truth[:, 1], abs=4
    )


def test_gis_files_hold_sections_as_lines_and_potholes_as_points(driven, tmp_path):
    for name in ("a.gpkg", "a.geojson"):
        cracktrace.export_results(driven[0], tmp_path / name)
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    sections = [one for one in features if one["properties"].get("layer") == "sections"]

    assert dict(pyogrio.list_layers(tmp_path / "a.gpkg")) == {
        "cracks": "Point",
        "sections": "LineString",
        "potholes": "Point",
    }
    assert pyogrio.read_info(tmp_path / "a.gpkg", layer="potholes")["features"] == 2
    assert [one["properties"]["rating"] for one in sections[:3]] == ["good", "fair", "poor"]
    assert sections[0]["geometry"]["coordinates"][0] == pytest.approx([8, 50], abs=1e-4)


def test_the_report_rates_the_road_and_can_give_feet(driven):
    cracktrace.report_again(driven[0], units="in")
    page, fair = (
        (driven[0] / "report.html").read_text("utf-8"),
        table(driven[0] / "sections.csv")[1],
    )

    for words in ("Route map", "The worst sections", "Pothole 2", "rutting", "Alligator, ft²"):
        assert words in page
    assert float(fair["longitudinal_ft"]) == pytest.approx(
        float(fair["longitudinal_m"]) / 0.3048, 0.01
    )
    with pytest.raises(UsageError, match="cracktrace inspect"):
        cracktrace.report_again(driven[0], lane="9,500 400,300 500,300 900,500", lane_width=3)


class HalfHidden(drives.KeyDetector):
    kinds = (*drives.KeyDetector.kinds, "road")

    def predict_maps(self, rgb):
        return super().predict_maps(rgb) | {"road": np.indices(rgb.shape[:2])[1] > 0.5 * SIZE_PX[0]}


@pytest.mark.parametrize("first_m", [0, 100])
def test_what_is_not_road_is_unsurveyed_whichever_way_chainage_runs(tmp_path, first_m):
    camera, rows = RoadCamera(LAID, SIZE_PX, is_keyed=True), ["image,chainage_m"]
    for at_m in range(0, 9, 2):
        save(tmp_path / f"in/{at_m}.png", camera.photograph(at_m))
        rows.append(f"{at_m}.png,{abs(first_m - at_m)}")
    (track := tmp_path / "t.csv").write_text("\n".join(rows))
    lane = {"lane": camera.lane, "lane_width": "11.5 ft", "lane_length": 4.6}
    cracktrace.inspect_files(
        tmp_path / "in", tmp_path / "out", detector=HalfHidden(), track=track, **lane
    )
    (section,) = table(tmp_path / "out/sections.csv")

    assert float(section["surveyed_share"]) == pytest.approx(0.5, abs=0.03)
    assert float(section["transverse_m"]) == pytest.approx(1.5, rel=0.1)


def test_damage_that_road_surrounds_is_still_road():
    road = np.full((100, 100), 255, np.uint8)
    road[40:60, 40:60] = road[:, :10] = 0
    found = find_road({"road": road}, None, is_lane=False)

    assert (found[50, 50], found[50, 5]) == (True, False)
    assert find_road({"road": road // 3}, None, is_lane=False) is None


def mark(pitch_deg, height_m=2, focal_px=900):
    """Return the marks of a lane 3 m wide, from 2 to 5 m ahead, in a frame of 1,920 x 1,080."""
    sin, cos = np.sin(np.radians(pitch_deg)), np.cos(np.radians(pitch_deg))
    rays = [
        (x, height_m * cos - z * sin, z * cos + height_m * sin) for z in (5, 2) for x in (1.5, -1.5)
    ]
    return " ".join(
        f"{960 + focal_px * x / z:.2f},{540 + focal_px * y / z:.2f}" for x, y, z in rays
    )


def test_the_lanes_length_follows_from_a_focal_length_or_a_steep_cameras_height():
    steep, level = (Lane.parse(mark(pitch), 3, None, "2m") for pitch in (35, 10))

    assert steep.solve_length_m((1920, 1080), None) == pytest.approx(3, rel=0.01)
    assert level.solve_length_m((1920, 1080), 900) == pytest.approx(3, rel=0.01)
    assert level.solve_length_m((1920, 1080), None) is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--lane", "1,2,3"], "lane-width"),
        (["--lane", "1,2,3", "--lane-width", 3], "two points on each edge"),
        (["--lane", "0,0 9,0 5,0 7,0", "--lane-width", 3], "runs up the picture"),
        (["--lane", mark(10), "--lane-width", 350], "width must be"),
        (["--lane", mark(10), "--lane-width", 3, "--mm-per-px", 2], "gives the scale"),
        (["--lane", mark(35), "--lane-width", 3, "--camera-height", 4], "above it at most"),
        (["--lane", mark(20), "--lane-width", 3, "--camera-height", 2], "--lane-length"),
        (["--lane", mark(0), "--lane-width", 3, "--lane-length", 3], "lies outside"),
    ],
)
def test_a_lane_that_makes_no_sense_is_refused(cli, tmp_path, options, words):
    photo = save(tmp_path / "a.jpg", np.full((1080, 1920, 3), 120, np.uint8))
    run = cli("inspect", photo, "--out", tmp_path / "out", *options)

    assert (run.status, words in " ".join(run.err.split())) == (2, True)


@pytest.mark.parametrize(
    ("path_m", "seen_m", "rating"),
    [(16, 100, "good"), (17, 100, "fair"), (74, 100, "fair"), (75, 100, "poor"), (40, 49, None)],
)
def test_a_rating_goes_by_the_whole_percent(path_m, seen_m, rating):
    section = Section(0, 100, lane_width_m=3.6)
    section.quantities.update({("lane", None): 3.6 * seen_m, ("wheel_path", None): path_m})

    assert rate_section(section) == rating


def test_two_potholes_side_by_side_stay_two_through_ten_frames():
    potholes = Potholes()
    for frame in range(10):
        potholes.add_frame(
            PotholeSighting(at_m + frame % 3 / 10, 0, 0.1, 9 - frame, frame < 9, frame, "")
            for at_m in (9.9, 10.6)
        )

    assert [(one.frames, one.best.image_id) for one in potholes.list_in_order()] == [(10, 8)] * 2


def test_the_review_asks_about_a_few_frames_of_the_sections_that_are_not_good(driven, tmp_path):
    out = shutil.copytree(driven[0], tmp_path / "out")
    places_m = {int(row["image_id"]): float(row["chainage_m"]) for row in table(out / "images.csv")}
    with cracktrace.open_review(out) as review:
        asked = {one.image_id for one in review.read_index().queue if one.question.is_required}
        for image_id in asked:
            review.edit(image_id, AcceptRest())
        left = [one for one in review.read_index().queue if one.question.is_required]

    assert 2 <= len(asked) <= 6
    assert min(places_m[image_id] for image_id in asked) > 20 - FAR_M
    assert "Draft" in (driven[0] / "report.html").read_text("utf-8")
    assert not left
    assert "Draft" not in (out / "report.html").read_text("utf-8")


def test_a_stored_lane_takes_new_sizes_and_outlasts_clearing_another_scale(driven, tmp_path):
    out = shutil.copytree(driven[0].parent, tmp_path / "job") / "out"
    cracktrace.report_again(out, lane_length="15 ft", section_m="100 ft")
    run = cracktrace.report_again(out, mm_per_px="none", axis_deg="none", units="none").run

    assert (run.lane.width_m, run.lane.length_m, run.section_m) == pytest.approx(
        (3.5, 4.572, 30.48)
    )
    assert table(out / "sections.csv")[1]["rating"]


@pytest.mark.parametrize(("size_px", "unit"), [((480, 270), ""), ((480, 360), "%")])
def test_marks_are_not_laid_on_a_frame_that_they_do_not_fit(tmp_path, size_px, unit):
    save(tmp_path / "in/a.png", np.zeros((180, 320), np.uint8))
    save(tmp_path / "in/b.png", np.zeros(size_px[::-1], np.uint8))
    lane = {
        "lane": f"10{unit},90{unit} 40{unit},50{unit} 60{unit},50{unit} 90{unit},90{unit}",
        "lane_width": 3,
    }

    with pytest.raises(UsageError, match=f"b.png has 480 x {size_px[1]} px"):
        cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", lane_length=4, **lane)


def test_alligator_cracking_falls_with_its_cracks(driven, tmp_path):
    out = shutil.copytree(driven[0], tmp_path / "out")
    with cracktrace.open_review(out) as review:
        for photo in list(review.results):
            if photo.cracks:
                review.edit(photo.id, Reject(cracks=[crack.number for crack in photo.cracks]))

    assert float(table(out / "sections.csv")[2]["alligator_m2"]) < 0.5

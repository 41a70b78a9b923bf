import json

import av
import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, save, shaded, sound_concrete, table
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import cracktrace
from cracktrace.roads.route import chainages_m, local_metres, stretches

# One crack of 100 px across a frame of 100 x 120 px: at 10 mm a pixel, 1 m in 1.2 square metres.
CRACK = np.zeros((100, 120))
CRACK[48:52, 10:110] = 1
DENSITY = 1 / 1.2
DEGREES_PER_M = 1 / 111_267
# A frame every 2 m, and a long stop at 4 m. The first 10 m are cracked.
METRES = [1, 3, *[5] * 12, *range(7, 40, 2)]


def latitude(metres):
    return 52 + metres * DEGREES_PER_M


@pytest.fixture
def survey(cli, tmp_path):
    for number, metres in enumerate(METRES):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
            f"2026:05:04 14:00:{number:02}"
        )
        seconds = metres * DEGREES_PER_M * 3600
        gps = {1: "N", 2: (52.0, 0.0, seconds), 3: "W", 4: (1.0, 30.0, 0.0)}
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(gps)
        cover = CRACK * (metres < 10)
        photo = shaded(cover) // (8 if 30 < metres < 34 else 1)
        save(tmp_path / f"in/f{number}.jpg", photo, exif=exif, quality=95)
        save(tmp_path / f"masks/f{number}.png", cover > 0)

    def run(*options, track=None, name="track.csv"):
        if track is not None:
            (tmp_path / name).write_text(track, encoding="utf-8")
            options += ("--track", tmp_path / name)
        fixed = [
            "--masks",
            tmp_path / "masks",
            "--mm-per-px",
            10,
            "--section-m",
            20,
            "--standard",
            "ltpp",
        ]
        result = cli("inspect", tmp_path / "in", "--out", tmp_path / "out", *fixed, *options)
        result.sections = table(tmp_path / "out/sections.csv") if result.status == 0 else None
        return result

    return run


def figures(sections, *columns):
    return [float(section[column]) for section in sections for column in columns]


def lines(header, row):
    return "\n".join([header, *(row(n, metres) for n, metres in enumerate(METRES))])


GPX = lines(
    '<gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>',
    lambda n, m: (
        f'<trkpt lat="{latitude(m)}" lon="-1.5"><time>2026-05-04T12:00:{n:02}Z</time></trkpt>'
    ),
)


@pytest.mark.parametrize(
    ("track", "name"),
    [
        (None, ""),
        (GPX + "</trkseg></trk></gpx>", "t.GPX"),
        (lines("image,lat,lon", lambda n, m: f"f{n}.jpg,{latitude(m)},-1.5"), "t.csv"),
        (lines("Survey 7\n\nFile;Chainage (m)", lambda n, m: f"F{n};{m - 1},0"), "t.csv"),
        (
            lines(
                "Date,Time,Latitude,Longitude",
                lambda n, m: f"04/05/2026,14:00:{n:02},{latitude(m)} N,1°30'W",
            ),
            "t.csv",
        ),
        (
            lines(
                "file,time,lat,N/S,lon,E/W,distance",
                lambda n, m: f"run 1,00:{n:02}.0,{latitude(m)},N,1.5,W,0.002",
            ),
            "t.csv",
        ),
        (
            lines(
                "time,lat,lon", lambda n, m: f"{46146 + (50_400 + n) / 86_400},{latitude(m)},-1.5"
            ),
            "t.csv",
        ),
        (lines("time_s,lat,lng", lambda n, m: f"{n},{latitude(m)},-1.5"), "t.csv"),
    ],
)
def test_sections_weigh_by_distance_and_dark_frames_are_unsurveyed(survey, track, name):
    sections = survey(track=track, name=name).sections

    assert figures(sections, "start_m", "end_m", "unsurveyed_m") == [0, 20, 0, 20, 38, 4]
    assert (
        sections[0]["start_longitude"] == "-1.5"
        if "start_longitude" in sections[0]
        else "Chainage" in track
    )
    assert figures(sections, "cracked_share") == pytest.approx([9 / 20, 0], abs=0.002)
    assert figures(
        sections, "crack_m_per_m2", "crack_m_per_m2_transverse_high", "crack_m_per_m2_low"
    ) == pytest.approx([DENSITY * 9 / 20] * 2 + [0] * 4, rel=0.02)


def test_the_report_has_a_strip_chart_and_a_map_and_no_sum_over_frames(survey, cli, tmp_path):
    survey()
    page = (tmp_path / "out/report.html").read_text("utf-8")
    cli("export", tmp_path / "out", "--format", "geojson", "--out", tmp_path / "c.geojson")
    first = json.loads((tmp_path / "c.geojson").read_text())["features"][0]

    assert all(text in page for text in ("Strip chart", "Route map", "34 of 38 m"))
    assert "summed over photos" not in page
    assert not (tmp_path / "out/grades.csv").exists()
    assert first["geometry"]["coordinates"] == pytest.approx([-1.5, latitude(1)], abs=1e-7)


def test_occluded_and_failed_frames_are_unsurveyed(survey, tmp_path):
    (tmp_path / "occluded.txt").write_text("f0.jpg\nF1\n")
    sections = survey("--occluded", tmp_path / "occluded.txt").sections

    assert figures(sections[:1], "unsurveyed_m", "cracked_share") == pytest.approx(
        [3, 6 / 17], abs=0.01
    )
    assert [r["surveyed"] for r in table(tmp_path / "out/images.csv")[:3]] == ["no", "no", "yes"]


def test_a_track_from_another_day_is_an_error_that_keeps_the_results(survey):
    elsewhen = GPX.replace("05-04", "05-09") + "</trkseg></trk></gpx>"

    assert "--start-time" in survey(track=elsewhen, name="t.gpx").err
    settled = survey("--start-time", "track", track=elsewhen, name="t.gpx")
    assert f"Kept the results of {len(METRES)} photos" in settled.err
    assert figures(settled.sections, "end_m") == [20, 38]


@given(st.integers(0, 1000))
def test_a_wandering_receiver_at_a_stop_adds_no_road(seed):
    rng = np.random.default_rng(seed)
    true_m = np.r_[np.arange(0, 100, 0.5), np.full(2000, 100), np.arange(100, 200.1, 0.5)]
    places_m = np.column_stack([true_m, 0 * true_m])
    places_m[200:2200] += rng.normal(0, 1.5, (2000, 2))
    places_m[50] += 5000
    chainages = chainages_m(places_m)
    own = stretches(chainages)
    road_m = (own.end_m - own.start_m) / own.sharing

    assert chainages[-1] == pytest.approx(200, abs=3)
    assert road_m.sum() == pytest.approx(chainages[-1], abs=2)
    assert road_m[200:2200].sum() < 14


def test_a_gap_in_the_frames_is_not_surveyed():
    own = stretches(np.r_[np.arange(50.0), 150 + np.arange(50.0)])

    assert (own.end_m - own.start_m).sum() == pytest.approx(100, abs=2)


def test_the_route_crosses_the_date_line():
    assert local_metres(np.zeros(2), np.array([179.9995, -179.9995]))[1, 0] == pytest.approx(
        111.3, abs=0.1
    )


def test_only_the_region_of_interest_is_inspected():
    photo = np.vstack([cracked_concrete(1)[0], cracked_concrete(2)[0]])
    result = cracktrace.inspect(photo, roi="0, 0, 100 %, 50 %")

    assert len(cracktrace.inspect(photo).cracks) == 2
    assert len(result.cracks) == 1
    assert not result.mask[200:].any()
    assert np.array_equal(cracktrace.inspect(photo, roi=(0, 0, 320, 200)).mask, result.mask)


def write_video(path, frames, degrees=0, codec="libx264"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=10, options={"crf": "12", "g": "4", "b": "4M"})
        stream.height, stream.width = frames[0].shape[:2]
        if degrees:
            stream.set_display_rotation(degrees)
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        container.mux(stream.encode())
    return path


FRAMES = [
    cracked_concrete(n)[0] if n % 3 == 1 else sound_concrete(n, (200, 320)) for n in range(10)
]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.MP4", "libx264"), ("a.avi", "mpeg4"), ("a.mkv", "libx264"), ("a.mts", "libx264")],
)
def test_a_videos_frames_are_inspected_in_order_and_placed_on_a_track(cli, tmp_path, name, codec):
    video = write_video(tmp_path / name, FRAMES, codec=codec)
    (tmp_path / "t.csv").write_text("seconds,chainage\n0,100\n1,120\n")
    run = cli("inspect", video, "--out", tmp_path / "out", "--track", tmp_path / "t.csv")
    rows = table(tmp_path / "out/images.csv")

    assert run.status == 0
    assert [row["image"] for row in rows] == [f"{name}/{n:06}" for n in range(10)]
    assert [row["cracks"] for row in rows] == [str(int(n % 3 == 1)) for n in range(10)]
    assert figures(rows, "chainage_m") == pytest.approx(range(100, 120, 2))

    (tmp_path / "out" / rows[7]["mask"]).unlink()
    cli("inspect", video, "--out", tmp_path / "out", "--track", tmp_path / "t.csv")
    assert table(tmp_path / "out/images.csv") == rows


@pytest.mark.parametrize("degrees", [90, -90, 180])
def test_a_videos_rotation_is_honoured_as_opencv_does(tmp_path, degrees):
    video = write_video(tmp_path / "a.mp4", FRAMES[1:3], degrees)
    cracktrace.inspect_files(video, tmp_path / "out", frame_step=2)
    mask = np.asarray(Image.open(tmp_path / "out/masks/a.mp4/000000.png")) > 0
    shown = cv2.VideoCapture(str(video)).read()[1]

    assert mask.shape == shown.shape[:2] == ((200, 320) if degrees == 180 else (320, 200))
    assert shown[mask].mean() < 90


@pytest.mark.parametrize("metres", [5.9996, 13.0004])
def test_a_videos_masks_are_measured_on_a_road_of_any_length(cli, tmp_path, metres):
    video = write_video(tmp_path / "a.mp4", [shaded(CRACK)] * 2)
    for number in range(2):
        save(tmp_path / f"masks/a.mp4/{number:06}.png", CRACK > 0)
    (tmp_path / "t.csv").write_text(f"frame,chainage\n0,0\n1,{metres}\n")
    options = ["--masks", tmp_path / "masks", "--track", tmp_path / "t.csv", "--mm-per-px", 10]

    assert cli("inspect", video, "--out", tmp_path / "out", *options).status == 0
    assert figures(table(tmp_path / "out/sections.csv"), "crack_m_per_m2") == pytest.approx(
        [DENSITY], rel=0.02
    )


def test_a_file_that_is_no_video_fails_alone(cli, tmp_path):
    save(tmp_path / "in/a.png", FRAMES[0])
    (tmp_path / "in/b.mp4").write_text("#EXTM3U\na.png\n")

    assert cli("inspect", tmp_path / "in", "--out", tmp_path / "out").status == 1
    assert [row["status"] for row in table(tmp_path / "out/images.csv")] == ["ok", "failed"]

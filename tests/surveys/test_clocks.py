"""The track starts at 09:00:00 UTC and runs at 10 m/s. Each camera starts 10 s later."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from fixtures import save, table
from PIL import ExifTags, Image
from video_writers import greys, write_video

from cracktrace.core.errors import UsageError
from cracktrace.roads.clocks import times_on_track_s
from cracktrace.roads.frame_times import Frame
from cracktrace.roads.times import read_time
from cracktrace.roads.track import read_track
from cracktrace.sources.photo import read_photo_and_facts
from cracktrace.sources.video import frame_stamps, read_frame

START = datetime(2026, 5, 4, 9, tzinfo=UTC)
DEGREES_PER_M = 1 / 111_229
LONG_S, SHORT_S = 3 * 3600, 120
UTC_TAG, LOCAL_TAG = ({"creation_time": f"2026-05-04T{h:02}:00:10Z"} for h in (9, 10))


def latitude(metres):
    return 50 + metres * DEGREES_PER_M


def frames_in(folder, step):
    for path in sorted(folder.iterdir()):
        if path.suffix == ".jpg":
            yield Frame.from_facts(str(path), read_photo_and_facts(path)[1])
        else:
            for stamp in frame_stamps(path)[0][::step]:
                yield Frame.from_facts(str(path), read_frame(path, stamp)[1])


def write_track(path, length_s=LONG_S, heading="time", spelling="%Y-%m-%dT%H:%M:%SZ", hours=0):
    rows = [
        f"{START + timedelta(hours=hours, seconds=s):{spelling}},{latitude(10 * s)},8,{10 * s}"
        for s in range(0, length_s, 60)
    ]
    path.write_text("\n".join([f"{heading},lat,lon,chainage_m", *rows]))
    return path


@pytest.fixture
def survey(tmp_path):
    def run(start_time=None, *, step=1, **track_options):
        track, notes = read_track(write_track(tmp_path / "track.csv", **track_options)), []
        frames = list(frames_in(tmp_path / "in", step))
        try:
            times_s = times_on_track_s(track, frames, start_time, notes.append)
        except UsageError as error:
            return SimpleNamespace(metres=None, err=str(error))
        metres = track.places_at(times_s)[:, 2].round(6).tolist()
        return SimpleNamespace(metres=metres, err=" ".join(notes))

    return run


def column(tmp_path, name):
    return [float(row[name]) if row[name] else None for row in table(tmp_path / "out/images.csv")]


@pytest.fixture
def clip(tmp_path):
    def write(name="a.mp4", tags=UTC_TAG, seconds=2, **stream_tags):
        frames = greys([150] * seconds)
        write_video(tmp_path / "in" / name, frames, rate=1, tags=tags, stream_tags=stream_tags)

    return write


@pytest.fixture
def stills(tmp_path):
    def write(*, zone=None, with_gps=False, name="p"):
        for second in (10, 11):
            exif = Image.Exif()
            tags = exif.get_ifd(ExifTags.IFD.Exif)
            tags[ExifTags.Base.DateTimeOriginal] = f"2026:05:04 10:00:{second}"
            if zone:
                tags[ExifTags.Base.OffsetTimeOriginal] = zone
            if with_gps:
                north = (50.0, 0.0, 10 * second * DEGREES_PER_M * 3600)
                gps = {1: "N", 2: north, 3: "E", 4: (8.0, 0.0, 0.0)}
                exif.get_ifd(ExifTags.IFD.GPSInfo).update(gps)
            save(tmp_path / f"in/{name}{second}.jpg", greys([150])[0], exif=exif)

    return write


@pytest.mark.parametrize(
    "text",
    [
        "2026-05-04 10:00:10 UTC+1",
        "2026-05-04 10:00:10 GMT+01:00",
        "2026-05-04T10:00:10+0100",
        "2026-05-04T10:00:10+01",
        "2026-05-04 04:00:10 utc -5",
        "2026-05-04 04:00:10 UTC\N{MINUS SIGN}05:00",
        "2026-05-04 14:30:10 (UTC+5:30)",
        "2026-05-04 14:30:10 UTC+5.5",
        "2026:05:04 11:00:10 CEST",
        "2026-05-04 11:00:10 Europe/Oslo",
        "May 4 2026 5:00:10 AM EDT",
        "4 May 2026 9:00:10 pm +12",
        "Mon May 04 2026 11:00:10 GMT+0200 (Central European Summer Time)",
        "Mon May 4 11:00:10 CEST 2026",
        "Mon May 4 10:00:10 UTC+1 2026",
        "20260504T090010Z",
        "1777885210",
    ],
)
def test_a_zone_means_what_people_mean_by_it(text):
    assert read_time(text, "here") == START + timedelta(seconds=10)


@pytest.mark.parametrize("text", ["10:00:10 IST", "10:00:10 Mars/Base", "10:00:10 UTC+99", "soon"])
def test_a_zone_that_is_not_known_is_not_dropped(text):
    with pytest.raises(UsageError):
        read_time(text, "here")


@pytest.mark.parametrize(
    "start", ["2026-05-04 10:00:10 UTC+1", "09:00:10", "23:00:10 UTC-10", "04/05/2026 09:00:10"]
)
def test_a_given_start_overrides_the_cameras_and_is_printed(survey, clip, start):
    clip(tags=LOCAL_TAG)
    run = survey(start)

    assert run.metres == [100, 110]
    assert "taken as 2026-05-04 09:00:10 UTC" in run.err


@pytest.mark.parametrize(
    "tags",
    [
        UTC_TAG,
        LOCAL_TAG | {"com.apple.quicktime.creationdate": "2026-05-04T10:00:10+0100"},
        {"creation_time": "2026-05-04T09:00:12Z", "com.android.version": "14"},
    ],
    ids=["utc", "apple", "android"],
)
def test_a_videos_own_start_is_used_and_printed(survey, clip, tags):
    clip(tags=tags)
    run = survey()

    assert run.metres == [100, 110]
    assert "taken as 2026-05-04 09:00:10 UTC" in run.err


@pytest.mark.parametrize(
    ("tags", "stream_tags"),
    [
        ({}, {"handler_name": "GoPro AVC"}),
        ({"firmware": "HD9.01.01.72.00"}, {}),
        ({"make": "NIKON CORPORATION"}, {}),
    ],
)
def test_a_local_clocks_zone_is_found_or_asked_for(survey, clip, tags, stream_tags):
    clip(tags=LOCAL_TAG | tags, **stream_tags)
    asked = survey()

    assert asked.metres is None
    assert '"2026-05-04 09:00:10 UTC"' in asked.err
    assert "`start_time`" in asked.err
    assert survey(length_s=SHORT_S).metres == [100, 110]


@pytest.mark.parametrize(
    "names",
    [
        ("GX010001.MP4", "GX020001.MP4", "GX030001.MP4"),
        ("GOPR0007.MP4", "GP010007.MP4", "GP020007.MP4"),
    ],
)
@pytest.mark.parametrize("start", [None, "09:00:10"])
def test_chapters_follow_one_another(survey, clip, names, start):
    for name in names:
        clip(name, seconds=3)

    assert survey(start, step=2).metres == [100, 120, 130, 150, 160, 180]


def test_chapters_with_their_own_times_and_other_recordings_keep_theirs(survey, clip):
    clip("GH010001.MP4")
    clip("GH010002.MP4")
    clip("GH020001.MP4", {"creation_time": "2026-05-04T09:00:13Z"})

    assert survey().metres == [100, 110, 100, 110, 130, 140]


def test_a_chapter_is_not_placed_without_those_before_it(survey, clip):
    clip("GX030001.MP4")

    assert "later chapter" in survey().err
    assert survey("09:00:14").metres == [140, 150]
    clip("GX010001.MP4")
    assert "is missing" in survey().err


def test_renamed_chapters_are_asked_about(survey, clip):
    clip("part 2.mp4")
    clip("part 10.mp4")

    assert "give the same start" in survey().err
    assert sorted(survey("09:00:10").metres) == [100, 110, 120, 130]


@pytest.mark.parametrize(
    "track",
    [
        {"heading": "time_utc"},
        {"heading": "GPS time"},
        {"heading": "Timestamp (GMT)"},
        {"heading": "Time (UTC-5)", "hours": -5},
        {"heading": "Date,Time (UTC)", "spelling": "%d/%m/%Y,%H:%M:%S"},
        {"heading": "UTC", "spelling": "%H:%M:%S"},
        {"heading": "time,Time zone", "spelling": "%Y-%m-%d %H:%M:%S,UTC+9", "hours": 9},
    ],
    ids=lambda track: track["heading"],
)
def test_a_tables_zone_is_kept_and_the_photos_is_found_or_asked_for(survey, stills, track):
    track = {"spelling": "%Y-%m-%d %H:%M:%S"} | track
    stills()

    assert "Several starts fit" in survey(**track).err
    assert survey(length_s=SHORT_S, **track).metres == [100, 110]
    stills(zone="+01:00")
    assert survey(**track).metres == [100, 110]


def test_the_photos_own_positions_settle_their_zone(survey, stills):
    stills(with_gps=True)

    assert survey().metres == [100, 110]


def test_each_cameras_clock_is_matched_by_itself(survey, stills, clip):
    clip()
    stills()

    assert survey(length_s=SHORT_S).metres == [100, 110, 100, 110]
    assert "apart" in survey("09:00:10").err


def test_a_zoned_start_is_not_read_by_its_face_on_a_track_without_a_zone(survey, clip):
    clip()
    start = "2026-05-04 10:00:10 UTC+1"

    assert "Several starts fit" in survey(start, spelling="%Y-%m-%d %H:%M:%S").err
    assert survey(start, spelling="%Y-%m-%d %H:%M:%S", length_s=SHORT_S).metres == [100, 110]


def write_subtitles(path, spelling, first_m=0):
    cues = [
        f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n"
        + spelling.format(f"{latitude(first_m + 10 * n):.7f}", "-8.5000000")
        for n in range(3)
    ]
    path.write_text("\n\n".join(cues), newline="\r\n")


@pytest.mark.parametrize(
    "spelling",
    [
        '<font size="28">FrameCnt: 1\n[iso: 100] [latitude: {0}] [longitude: {1}]</font>',
        "[latitude : {0}] [longtitude : {1}] [altitude: 10.0]",
        "F/2.8, SS 320, GPS ({1}, {0}, 19), HOME (1.0, 2.0, 3.0m), D 24.5m",
        "HOME(1.0,2.0)\nGPS({0},{1},0.0M) BAROMETER:0.3M",
    ],
)
def test_a_drones_subtitles_place_its_frames(tmp_path, spelling):
    write_video(tmp_path / "DJI_0001.MP4", greys([150] * 5), rate=2)
    write_subtitles(tmp_path / "DJI_0001.SRT", spelling)
    stamps, _ = frame_stamps(tmp_path / "DJI_0001.MP4")
    beside = [read_frame(tmp_path / "DJI_0001.MP4", stamp)[1] for stamp in stamps]
    as_track = read_track(tmp_path / "DJI_0001.SRT").places_at(np.arange(5) / 2)[:, :2]

    true = np.array([(latitude(metres), -8.5) for metres in range(0, 25, 5)])
    assert as_track == pytest.approx(true, abs=1e-7)
    assert [(own.latitude, own.longitude) for own in beside] == pytest.approx(true, abs=1e-7)


def test_subtitles_in_an_unknown_order_give_no_position(tmp_path):
    write_subtitles(tmp_path / "a.srt", "GPS({0},{1},69.8)")

    with pytest.raises(UsageError, match="which figure is the latitude"):
        read_track(tmp_path / "a.srt")


def test_stored_frames_are_placed_and_the_start_is_printed(cli, clip, tmp_path):
    clip("GX010001.MP4")
    clip("GX020001.MP4")
    cli("inspect", tmp_path / "in", "--out", tmp_path / "out", "--workers", 1)
    run = cli("report", tmp_path / "out", "--track", write_track(tmp_path / "track.csv"))

    assert column(tmp_path, "chainage_m") == [100, 110, 120, 130]
    assert "2026-05-04 09:00:10 UTC" in " ".join(run.err.split())


def test_each_video_is_placed_by_its_own_subtitles(cli, clip, tmp_path):
    inspect = ("inspect", tmp_path / "in", "--out", tmp_path / "out", "--workers", 1)
    for name in ("a", "b"):
        clip(f"{name}.mp4", tags={})
    assert cli(*inspect).status == 0
    for name, first_m in (("a", 0), ("b", 50)):
        write_subtitles(tmp_path / f"in/{name}.srt", "[latitude: {0}] [longitude: {1}]", first_m)

    assert "belong to one video" in cli(*inspect, "--track", tmp_path / "in/b.srt").err
    assert cli(*inspect, "--section-m", 10).status == 0
    assert column(tmp_path, "chainage_m") == pytest.approx([0, 10, 50, 60], abs=0.05)

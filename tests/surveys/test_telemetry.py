"""Positions and times from a video itself, and the frames that are chosen by them."""

from datetime import timedelta

import numpy as np
import pytest
from drives import M_PER_DEGREE, START, pack_gps5, pack_gps9, write_clip, write_gpx, write_nmea
from fixtures import table
from video_writers import greys

from cracktrace.files.nmea import read_nmea
from cracktrace.roads.sampling import choose_by_distance
from cracktrace.roads.track import read_track
from cracktrace.sources.gpmf import parse_payload
from cracktrace.sources.video import frame_stamps, read_frame


def north(seconds, speed=10):
    return [(s, -33 + speed * s / M_PER_DEGREE, -70.5, speed) for s in seconds]


def inspect(cli, clip, *options):
    run = cli("inspect", clip, "--out", clip.parent / "out", "--workers", 1, *options)
    run.words = " ".join(run.err.split())
    return run


def column(clip, name, file="images.csv"):
    return [float(row[name]) if row[name] else None for row in table(clip.parent / "out" / file)]


@pytest.mark.parametrize("source", [pack_gps5, pack_gps9, "nmea"])
def test_a_frame_has_the_satellites_time_and_place_whatever_the_camera_says(tmp_path, source):
    payloads = [] if source == "nmea" else [source(north(np.arange(10) / 10 + s)) for s in range(3)]
    wrong = START - timedelta(days=900)
    clip = write_clip(tmp_path / "a.MP4", greys([150] * 6), 2, payloads, created=wrong)
    if source == "nmea":
        write_nmea(tmp_path / "a.NMEA", north(range(3)))
    facts = read_frame(clip, frame_stamps(clip)[0][3])[1]

    assert facts.taken == "2026-05-04T09:00:01.500000+00:00"
    assert (facts.latitude, facts.longitude) == pytest.approx(north([1.5])[0][1:3], abs=1e-6)
    assert facts.odometer_m == pytest.approx(15, abs=0.01)


@pytest.mark.parametrize("pack", [pack_gps5, pack_gps9])
def test_telemetry_without_a_fix_or_cut_short_is_a_gap(tmp_path, pack):
    payloads = [pack(north([0]), fix=0), pack(north([1]))[:-7], pack(north([2]))]
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 3), 1, payloads)
    placed = [read_frame(clip, stamp)[1].latitude is not None for stamp in frame_stamps(clip)[0]]

    assert placed == [False, False, True]
    assert parse_payload(b"DEVC" + bytes(range(200)), 0, 1) == []


def test_a_log_counts_the_seconds_before_its_first_fix_and_drops_a_damaged_line(tmp_path):
    log = write_nmea(tmp_path / "a.nmea", [(0, None, None, 0)] * 2 + north(range(2, 6)))
    log.write_text(log.read_text().replace("090004.00,A,32", "090004.00,A,42"))
    fixes, logged_s = read_nmea(log)

    assert ([fix.start_s for fix in fixes], logged_s) == ([2, 3, 5], 6)
    assert read_track(log).places[:, 2] == pytest.approx([0, 10, 30], abs=0.01)


def test_a_stop_costs_no_frames_and_leaves_no_gap():
    metres = np.r_[np.arange(0, 10, 0.4), np.full(3000, 10), np.arange(10, 20.1, 0.4)]
    chosen = choose_by_distance(metres, np.arange(len(metres)) / 30, 2.1)

    assert len(chosen) == 11
    assert np.diff(metres[chosen]).max() <= 2.1


def test_frames_without_a_position_are_still_looked_at():
    assert choose_by_distance(np.full(41, np.nan), np.arange(41) / 20, 2) == [0, 10, 20, 30, 40]


def test_a_dashcams_clips_follow_one_another_and_its_stop_is_passed_over(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    stopped = [(s, *north([4], 2)[0][1:3], 0) for s in range(5, 9)]
    for name, fixes in (("a", north(range(4), 2)), ("b", north([4], 2) + stopped)):
        write_clip(folder / f"{name}.mov", greys([150] * 10 * len(fixes)), 10)
        write_nmea(folder / f"{name}.NMEA", fixes)
    run = inspect(cli, folder, "--surface", "road")
    metres = column(folder, "chainage_m")

    assert (run.status, "Passed over" in run.words) == (0, False)
    assert len(metres) < 15
    assert metres[-1] == pytest.approx(9, abs=0.3)
    assert 0 <= np.diff(metres).min() <= np.diff(metres).max() <= 1.01


@pytest.mark.parametrize("source", ["nmea", "gpmf"])
def test_a_time_lapse_is_recognised_by_its_own_clock(cli, tmp_path, source):
    fixes = north(range(20))
    payloads = [pack_gps9([fix]) for fix in fixes] if source == "gpmf" else []
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 20), 10, payloads, payload_s=0.1)
    if source == "nmea":
        write_nmea(tmp_path / "a.nmea", fixes)

    assert "time-lapse" in inspect(cli, clip, "--section-m", 50).words
    assert column(clip, "chainage_m") == pytest.approx(range(0, 200, 10), abs=0.1)


def test_a_time_lapse_with_only_a_track_is_asked_about(cli, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 40), 30)
    track = "--track", write_gpx(tmp_path / "t.gpx", north(range(21)))
    asked = inspect(cli, clip, *track)

    assert (asked.status, "--frame-interval-s 0.5" in asked.words) == (2, True)
    assert inspect(cli, clip, *track, "--frame-interval-s", "0,5").status == 0
    assert column(clip, "end_m", "sections.csv") == pytest.approx([100, 195], rel=0.01)
    assert inspect(cli, clip, *track, "--frame-interval-s", 0, "--overwrite").status == 0
    assert column(clip, "end_m", "sections.csv") == pytest.approx([13], rel=0.01)


def test_a_run_carries_on_with_the_same_frames_without_its_track(cli, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 30), 10)
    inspect(cli, clip, "--track", write_gpx(tmp_path / "t.gpx", north(range(4), 3)))
    metres = column(clip, "chainage_m")

    assert "Kept the results of 11 photos" in inspect(cli, clip).words
    assert column(clip, "chainage_m") == metres


def test_a_road_without_positions_is_inspected_and_has_no_sections(cli, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 3), 1)
    run = inspect(cli, clip, "--surface", "road")

    assert (run.status, "There are no sections" in run.words) == (0, True)
    assert not (tmp_path / "out/sections.csv").exists()


def test_a_clip_that_was_cut_from_its_log_is_no_time_lapse(cli, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 20), 10)
    log = write_nmea(tmp_path / "a.nmea", north(range(50)))

    assert "Pass it as --track" in inspect(cli, clip, "--surface", "road").words
    assert set(column(clip, "chainage_m")) == {None}
    inspect(cli, clip, "--track", log, "--start-time", "track", "--overwrite")
    assert max(column(clip, "chainage_m")) == pytest.approx(19, abs=0.5)


def test_a_log_whose_speeds_are_all_0_is_followed_by_its_positions(cli, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", greys([150] * 8), 2)
    write_nmea(tmp_path / "a.nmea", [(*fix[:3], 0) for fix in north(range(5))])
    inspect(cli, clip, "--surface", "road")

    assert max(column(clip, "chainage_m")) == pytest.approx(35, abs=1)


def test_a_clip_that_is_added_needs_the_track_again(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_clip(folder / "a.mp4", greys([150] * 4), 2)
    inspect(cli, folder, "--track", write_gpx(tmp_path / "t.gpx", north(range(4))))
    write_clip(folder / "b.mp4", greys([140] * 4), 2)
    run = inspect(cli, folder)

    assert (run.status, "Pass --track again, to place b.mp4" in run.words) == (2, True)


def test_a_leap_between_two_clips_is_named(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, first in (("a", 0), ("b", 400)):
        write_clip(folder / f"{name}.mp4", greys([150 + first // 100] * 6), 2)
        write_nmea(folder / f"{name}.nmea", north(range(first, first + 3)))

    assert "b.mp4/000000 lies 3,9" in inspect(cli, folder, "--section-m", 500).words

import struct

import av
import numpy as np
import pytest
from fixtures import sound_concrete, table
from video_writers import greys, write_field_coded, write_video

from cracktrace.core.errors import ImageError
from cracktrace.sources.interlacing import deinterlace
from cracktrace.sources.video import frame_stamps, read_frame
from cracktrace.sources.video_clock import start_of_video

LEVELS = list(range(20, 240, 10))


def levels_of(path, stamps):
    """Tell each frame by its grey level."""
    return [round(read_frame(path, stamp)[0].mean(), -1) for stamp in stamps]


def assert_holds(path, levels):
    stamps, lost = frame_stamps(path)

    assert (levels_of(path, stamps), lost) == (levels, 0)
    assert levels_of(path, stamps[::-3]) == levels[::-3]
    return [read_frame(path, stamp)[1].video_time_s for stamp in stamps]


def joined(path, starts):
    parts = np.array_split(LEVELS, len(starts))
    content = [
        write_video(path, greys(levels), start=start).read_bytes()
        for levels, start in zip(parts, starts, strict=True)
    ]
    path.write_bytes(b"".join(content))
    return path


@pytest.mark.parametrize("name", ["a.mts", "a.m2ts", "a,b;c.mts"])
@pytest.mark.parametrize("starts", [(0, 0), (100, 5), (9, 12, 9), (50_000, 5, 5), (5, 500_000)])
def test_each_frame_of_joined_recordings_is_read_once(tmp_path, name, starts):
    times_s = assert_holds(joined(tmp_path / name, starts), LEVELS)

    assert times_s == pytest.approx(np.arange(len(LEVELS)) / 25)


@pytest.mark.parametrize("starts", [(100, 5), (50_000, 5)])
def test_frames_stored_by_their_bare_timestamp_are_found(tmp_path, starts):
    path = joined(tmp_path / "a.mts", starts)
    with av.open(path) as container:
        timestamps = [frame.pts for frame in container.decode(video=0)]

    assert levels_of(path, timestamps) == LEVELS


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.mts"])
@pytest.mark.parametrize("coding", ["bframes=0", "bframes=3", "bframes=3:open-gop=1"])
def test_frames_beyond_the_next_key_frame_are_the_right_ones(tmp_path, name, coding):
    levels, options = LEVELS * 6, {"g": "13", "x264-params": f"b-adapt=0:scenecut=0:{coding}"}
    stamps, _ = frame_stamps(path := write_video(tmp_path / name, greys(levels), **options))

    for step in (9, 17, 29):
        assert levels_of(path, stamps[::step]) == levels[::step]


def test_frames_that_avi_stores_out_of_order_are_read_in_order(tmp_path):
    options = {"g": "11", "x264-params": "b-adapt=0:bframes=3:scenecut=0"}
    times_s = assert_holds(write_video(tmp_path / "a.avi", greys(LEVELS), **options), LEVELS)

    assert times_s == pytest.approx(np.arange(len(LEVELS)) / 25)


def test_two_field_packets_are_one_frame(tmp_path):
    path = write_field_coded(tmp_path / "a.mts", LEVELS)
    with av.open(path) as container:
        assert sum(packet.size > 0 for packet in container.demux()) == 2 * len(LEVELS)

    assert_holds(path, LEVELS)


def test_a_stream_that_was_split_between_keyframes_begins_at_the_next(tmp_path):
    path = write_video(tmp_path / "a.mts", greys(LEVELS), bf="0", sc_threshold="0")
    with av.open(path) as container:
        third = [packet.pos for packet in container.demux()][2]
    path.write_bytes(path.read_bytes()[third:])

    assert_holds(path, LEVELS[5:])


@pytest.mark.parametrize(("first", "count"), [(0, 8), (7, 6), (3, 19)])
def test_what_an_editor_trimmed_away_is_not_missed(tmp_path, first, count):
    path = write_video(tmp_path / "a.mp4", greys(LEVELS))
    content = bytearray(path.read_bytes())
    edit = content.index(b"elst") + 12
    _, start = struct.unpack_from(">II", content, edit)
    struct.pack_into(">II", content, edit, count * 40, start + first * 512)
    path.write_bytes(content)

    assert_holds(path, LEVELS[first : first + count])


def test_a_video_that_is_cut_short_says_so(cli, tmp_path):
    path = write_video(tmp_path / "a.mp4", greys(LEVELS[:8]), bf="0")
    with av.open(path) as container:
        sixth = [packet.pos for packet in container.demux()][5]
    path.write_bytes(path.read_bytes()[:sixth])
    run = cli("inspect", path, "--out", tmp_path / "out", "--workers", 1, "--frame-step", 1)

    assert run.status == 1
    assert [row["status"] for row in table(tmp_path / "out/images.csv")] == ["ok"] * 5 + ["failed"]
    assert "last 3 frames" in (tmp_path / "out/images.csv").read_text()


@pytest.mark.parametrize("options", [{}, {"flags": "+ildct"}])
def test_a_frame_that_cannot_be_decoded_fails_alone(tmp_path, options):
    path = write_video(tmp_path / "a.mp4", greys(LEVELS[:6]), g="1", **options)
    with av.open(path) as container:
        third = [packet.pos for packet in container.demux()][2]
    content = bytearray(path.read_bytes())
    content[third : third + 8] = b"\xff" * 8
    path.write_bytes(content)
    stamps, _ = frame_stamps(path)

    with pytest.raises(ImageError, match="damaged"):
        read_frame(path, stamps.pop(2))
    assert levels_of(path, stamps) == [20, 30, 50, 60, 70]


def scene(shift_px, *, is_level):
    """A crack 5 px wide and 120 levels deep, seen after the camera has moved across it."""
    surface = sound_concrete(3, (200, 200)).astype(float)
    surface = 170 + (surface - surface.mean()) / 2
    surface[:, 60:65] = 50
    view = surface[:128, shift_px : shift_px + 128]
    return np.ascontiguousarray(view.swapaxes(0, 1) if is_level else view).astype(np.uint8)


@pytest.mark.parametrize("options", [{"flags": "+ildct+ilme"}, {}], ids=["flagged", "converted"])
@pytest.mark.parametrize("is_level", [False, True])
@pytest.mark.parametrize("shift_px", [3, 14])
def test_a_moving_crack_in_interlaced_video_is_seen_once(tmp_path, options, is_level, shift_px):
    first = scene(0, is_level=is_level)
    woven = first.copy()
    woven[1::2] = scene(shift_px, is_level=is_level)[1::2]
    path = write_video(tmp_path / "a.mts", [woven] * 2, **options)
    grey = read_frame(path, frame_stamps(path)[0][0])[0][..., 1]
    is_dark = (grey.T if is_level else grey) < 115

    assert is_dark[:, 60:65].mean() > 0.98
    # A field has every other row, so a level crack may gain one on each side.
    assert not is_dark[:, :59].any()
    assert not is_dark[:, 66:].any()


@pytest.mark.parametrize("is_flagged", [False, True])
def test_a_frame_whose_fields_agree_keeps_every_row(is_flagged):
    frame = scene(0, is_level=True)
    smooth = ((frame[1:].astype(int) + frame[:-1]) // 2).astype(np.uint8)

    assert np.array_equal(deinterlace(smooth, is_flagged=is_flagged), smooth)


@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.mkv"])
def test_tags_that_are_not_utf_8_do_not_lose_a_videos_start(tmp_path, name):
    tags = {"creation_time": "2026-05-04T09:00:10Z", "comment": "Br?cke"}
    path = write_video(tmp_path / name, greys(LEVELS[:2]), tags=tags)
    path.write_bytes(path.read_bytes().replace(b"Br?cke", "Brücke".encode("cp1252")))

    assert read_frame(path, frame_stamps(path)[0][0])[1].taken == "2026-05-04T09:00:10+00:00"


def test_a_tag_that_is_repeated_gives_its_last_value():
    tags = {"creation_time": "2026-05-04T11:30:00.000000Z;2026-05-04T09:00:10Z"}

    assert start_of_video([tags], 2.0).isoformat() == "2026-05-04T09:00:10+00:00"

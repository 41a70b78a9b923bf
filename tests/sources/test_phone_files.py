"""What phones and cameras save beside, or in place of, a plain JPEG."""

import struct
import sys

import numpy as np
import pillow_heif
import pytest
import tifffile
from fixtures import cracked_concrete, save, table
from PIL import Image
from video_writers import greys, write_video

from cracktrace import ImageError
from cracktrace.sources.decoding import IMAGE_SUFFIXES
from cracktrace.sources.discovery import walk_photos
from cracktrace.sources.photo import read_photo, read_photo_and_facts
from cracktrace.sources.video import VIDEO_SUFFIXES

PHOTO = cracked_concrete()[0]


def listed(*inputs):
    return [photo.name for photo in walk_photos(inputs, suffixes=IMAGE_SUFFIXES | VIDEO_SUFFIXES)]


def clip(path, seconds=3):
    return write_video(path, greys([100] * seconds), rate=1)


@pytest.mark.parametrize(
    ("still", "motion"),
    [
        ("IMG_1.JPG", "IMG_1.MOV"),
        ("IMG_1.HEIC", "img_1.mp4"),
        ("IMG_1.HEIC", "IMG_1_HEVC.MOV"),
        ("IMG_1.jpeg", "IMG_1.jpeg.mov"),
        ("PXL_1.MP.jpg", "PXL_1.MP.mp4"),
    ],
)
def test_a_live_photo_is_its_still(tmp_path, still, motion):
    (tmp_path / still).touch()
    clip(tmp_path / motion)

    assert listed(tmp_path) == listed(tmp_path / motion, tmp_path / still) == [still]
    assert listed(tmp_path / motion) == [motion]


def test_a_long_video_and_one_in_another_folder_are_not_live_photos(tmp_path):
    (tmp_path / "a.jpg").touch()
    clip(tmp_path / "a.mp4", seconds=20)
    clip(tmp_path / "b/a.mp4")

    assert listed(tmp_path) == ["a.jpg", "a.mp4", "b/a.mp4"]


@pytest.mark.parametrize("has_extra", [True, False])
def test_a_live_photo_keeps_its_elements_quantities(cli, tmp_path, monkeypatch, has_extra):
    save(tmp_path / "in/wall/IMG_1.JPG", PHOTO, quality=95)
    clip(tmp_path / "in/wall/IMG_1.MOV")
    if not has_extra:
        monkeypatch.setitem(sys.modules, "av", None)
    run = cli("inspect", tmp_path / "in", "--out", tmp_path / "out", "--mm-per-px", 1)

    assert run.status == 0
    assert "IMG_1.MOV" in run.err
    assert [row["image"] for row in table(tmp_path / "out/images.csv")] == ["wall/IMG_1.JPG"]
    assert float(table(tmp_path / "out/elements.csv")[0]["length_mm"]) > 250


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("a.DNG", {}),
        ("a.nef", {}),
        ("dng.tif", {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}),
        ("nef.tif", {"subfiletype": 1}),
    ],
)
def test_a_raw_photos_preview_is_never_measured(tmp_path, name, marks):
    with tifffile.TiffWriter(tmp_path / name) as file:
        file.write(PHOTO[::4, ::4], subifds=1, **marks)
        file.write(PHOTO[..., 0].astype(np.uint16))

    with pytest.raises(ImageError, match=r"raw photo.*JPEG or TIFF"):
        read_photo(tmp_path / name)


def samsung_trailer(*names):
    records = [struct.pack("<2xHI", 1, len(name)) + name + b"\xff\xd9\xff\xc4" for name in names]
    directory = b"SEFH" + struct.pack("<II", 106, len(records))
    for number, record in enumerate(records):
        directory += struct.pack("<2xHII", 1, sum(map(len, records[number:])), len(record))
    return b"".join(records) + directory + struct.pack("<I", len(directory)) + b"SEFT"


@pytest.mark.parametrize("layout", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("end", [b"", bytes(300), samsung_trailer(b"Image_UTC_Data", b"MCC_Data")])
def test_a_jpeg_without_an_end_marker_is_read_only_if_it_is_whole(tmp_path, layout, end):
    path = save(tmp_path / "a.jpg", PHOTO, quality=95, **layout)
    expected, data = read_photo(path), path.read_bytes()[:-2]
    path.write_bytes(data + end)
    assert np.array_equal(read_photo(path), expected)

    last_tables, last_scan = data.rindex(b"\xff\xc4"), data.rindex(b"\xff\xda")
    for size in (len(data) // 2, len(data) - 20, last_tables, last_scan, last_scan + 6):
        for filling in (b"", b"text " * 20_000):
            path.write_bytes(data[:size] + filling + end)
            with pytest.raises(ImageError, match="damaged"):
                read_photo(path)


def test_a_samsung_panorama_is_read_and_known_as_one(tmp_path):
    path = save(tmp_path / "a.jpg", PHOTO, quality=95)
    expected, data = read_photo(path), path.read_bytes()[:-2]
    data = data.replace(b"\x03\x11\x00\x3f\x00", b"\x03\x11\x00\x00\x00", 1)
    path.write_bytes(data + samsung_trailer(b"Image_UTC_Data", b"Panorama_Shot_Info"))
    rgb, facts = read_photo_and_facts(path)

    assert np.array_equal(rgb, expected)
    assert facts.is_panorama


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.avif", {}),
        ("a.MPO", {"save_all": True, "append_images": [Image.fromarray(PHOTO[::-1])]}),
        ("heic.jpg", {"format": "HEIF"}),
    ],
)
def test_further_formats_are_found_and_read_upright(tmp_path, name, options):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[274] = 6
    path = save(tmp_path / name, np.rot90(PHOTO), quality=95, exif=exif.tobytes(), **options)

    assert listed(tmp_path) == [name]
    assert np.abs(read_photo(path) - PHOTO.astype(int)).mean() < 3
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(ImageError, match="damaged"):
        read_photo(path)

"""Bit depth, and JPEG files that draw a decoder's warnings."""

import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, save
from PIL import Image

from cracktrace import ImageError
from cracktrace.sources.photo import read_photo

PHOTO = cracked_concrete()[0]
FULL_RANGE = np.rint(PHOTO / PHOTO.max() * 170).astype(np.uint8)
FULL_RANGE[:10] = 255


@pytest.mark.parametrize("is_grey", [True, False])
@pytest.mark.parametrize("white", [300, 1000, 1100, 2047, 4080, 5000, 20_000, 40_000, 65_000])
@pytest.mark.parametrize("hot", [0, 9_000, 65_535])
def test_neither_the_range_nor_a_hot_pixel_changes_a_deep_photo(tmp_path, is_grey, white, hot):
    expected = np.dstack([FULL_RANGE[..., 1]] * 3) if is_grey else FULL_RANGE
    deep = np.rint(expected * (white / 255)).astype(np.uint16)
    deep[-1, -1] = hot if hot > 2 * white else 0
    cv2.imwrite(str(tmp_path / "a.png"), deep[..., 0] if is_grey else deep[..., ::-1])

    assert np.abs(read_photo(tmp_path / "a.png") - expected.astype(int))[:-1].max() <= 2


def test_a_plain_deep_wall_is_not_stretched_to_white():
    assert 150 < np.median(read_photo(PHOTO.astype(np.uint16) * 8)) < 190
    assert np.array_equal(read_photo(PHOTO.astype(np.uint16) * 257), PHOTO)


def test_a_clipped_border_does_not_darken_12_bit_data(tmp_path):
    deep = FULL_RANGE.astype(np.uint16) * 16
    deep[150:] = 65_535
    cv2.imwrite(str(tmp_path / "a.tif"), deep[..., ::-1])

    assert np.array_equal(read_photo(tmp_path / "a.tif")[:150], FULL_RANGE[:150])


ODDITIES = {
    "none": lambda b: b,
    "padded header": lambda b: b.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "unknown revision": lambda b: b.replace(b"JFIF\0\1", b"JFIF\0\2", 1),
    "padded end": lambda b: b[:-2] + bytes(40) + b[-2:],
}
LOSSES = {
    "cut": lambda b: b[: len(b) * 3 // 4],
    "cut and closed": lambda b: b[: len(b) * 3 // 4] + b"\xff\xd9",
    "zero-filled": lambda b: b[: len(b) * 3 // 4] + bytes(100_000),
}
LAYOUTS = [{}, {"progressive": True}, {"restart_marker_rows": 1}]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_jpeg_is_read_and_a_short_one_fails(tmp_path, layout, oddity):
    path = save(tmp_path / "a.jpg", PHOTO, quality=95, **layout)
    expected, odd = np.asarray(Image.open(path)), ODDITIES[oddity](path.read_bytes())
    path.write_bytes(odd)
    assert np.abs(read_photo(path) - expected.astype(int)).max() <= 1

    for lose in LOSSES.values():
        path.write_bytes(lose(odd))
        with pytest.raises(ImageError, match="truncated"):
            read_photo(path)


@pytest.mark.parametrize("layout", [LAYOUTS[0], LAYOUTS[2]])
def test_a_jpeg_that_lost_its_middle_fails(tmp_path, layout):
    path = save(tmp_path / "a.jpg", PHOTO, quality=95, **layout)
    path.write_bytes(path.read_bytes()[:4096] + path.read_bytes()[8192:])

    with pytest.raises(ImageError, match="damaged"):
        read_photo(path)


@pytest.mark.parametrize(("mode", "subsampling"), [("L", 0), ("L", 2), ("CMYK", 0), ("CMYK", 2)])
def test_grey_and_cmyk_jpegs_keep_their_colours(tmp_path, mode, subsampling):
    picture = Image.fromarray(PHOTO).convert(mode)
    path = save(tmp_path / "a.jpg", picture, quality=98, subsampling=subsampling)

    assert np.abs(read_photo(path) - np.asarray(picture.convert("RGB"), int)).mean() < 3

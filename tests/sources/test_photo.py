import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from fixtures import cracked_concrete, save
from PIL import Image

from cracktrace import ImageError, MissingExtraError, UsageError
from cracktrace.sources.photo import read_photo

RGB = np.random.default_rng(0).integers(0, 256, (12, 20, 3), dtype=np.uint8)
GREY = RGB[..., 0].copy()
GREY_AS_RGB = np.dstack([GREY] * 3)
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: np.rot90(a),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_turned_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = save(tmp_path / f"a{suffix}", STORED[orientation](RGB).copy(), exif=exif, lossless=True)

    assert np.array_equal(read_photo(path), RGB)
    with Image.open(path) as image:
        assert np.array_equal(read_photo(image), RGB)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize(("pixels", "expected"), [(GREY, GREY_AS_RGB), (RGB, RGB)])
def test_deep_files_match_their_8_bit_twin(tmp_path, suffix, bits, pixels, expected):
    deep = np.rint(pixels / 255 * (2**bits - 1)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), deep[..., ::-1] if deep.ndim == 3 else deep)

    assert np.array_equal(read_photo(tmp_path / f"a{suffix}"), expected)


@pytest.mark.parametrize("orientation", STORED)
def test_12_bit_colour_is_turned_once(tmp_path, orientation):
    tifffile = pytest.importorskip("tifffile")
    stored = STORED[orientation](RGB).astype(np.uint16) << 4
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(274, "H", 1, orientation)])

    assert np.array_equal(read_photo(tmp_path / "a.tif"), RGB)


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [
        ("L", ".bmp"),
        ("P", ".png"),
        ("LA", ".png"),
        ("RGBA", ".png"),
        ("CMYK", ".tif"),
        ("F", ".tif"),
    ],
)
def test_colour_modes_keep_their_grey_levels(tmp_path, mode, suffix):
    path = save(tmp_path / f"裂缝 é{suffix.upper()}", Image.fromarray(GREY).convert(mode))

    assert np.array_equal(read_photo(path), GREY_AS_RGB)


def test_a_transparent_line_is_not_dark():
    rgba = np.full((20, 20, 4), (150, 150, 150, 255), np.uint8)
    rgba[10] = 0

    assert (read_photo(rgba) == 150).all()


def test_arrays_of_other_types_are_scaled():
    for array in (RGB / 255, RGB.astype(np.float32), RGB.astype(np.int64)):
        assert np.array_equal(read_photo(array), RGB)


@pytest.mark.parametrize("wrong", [np.zeros((3, 40, 40)), np.zeros(9), b"bytes", None])
def test_what_is_no_image_is_refused(wrong):
    with pytest.raises(UsageError):
        read_photo(wrong)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".webp"])
def test_a_truncated_file_fails(tmp_path, suffix):
    path = save(tmp_path / f"a{suffix}", cracked_concrete()[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    with pytest.raises(ImageError, match=r"truncated|damaged"):
        read_photo(path)


@pytest.mark.parametrize("filler", [b"\xff\xd9", bytes(200_000)], ids=["closed", "zero-filled"])
def test_a_truncated_jpeg_that_decoders_would_fill_in_fails(tmp_path, filler):
    path = save(tmp_path / "a.jpg", cracked_concrete()[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2] + filler)

    with pytest.raises(ImageError, match="truncated"):
        read_photo(path)


def test_a_harmless_jpeg_warning_hides_no_loss(tmp_path):
    path = save(tmp_path / "a.jpg", cracked_concrete()[0])
    padded = path.read_bytes().replace(b"\xff\xdb", b"\0\0\xff\xdb", 1)
    path.write_bytes(padded)
    assert read_photo(path).shape == (200, 320, 3)

    path.write_bytes(padded[: len(padded) // 2] + b"\xff\xd9")
    with pytest.raises(ImageError, match="truncated"):
        read_photo(path)


def test_a_phone_jpeg_with_a_second_frame_and_a_trailer_is_read(tmp_path):
    frames = [Image.new("RGB", (32, 24), (level,) * 3) for level in (200, 20)]
    path = save(
        tmp_path / "a.jpg", frames[0], format="MPO", save_all=True, append_images=frames[1:]
    )
    path.write_bytes(path.read_bytes() + b"motion photo")

    assert (read_photo(path) == 200).all()


def test_a_stack_of_pages_is_not_read_as_its_first(tmp_path):
    page = Image.fromarray(RGB)
    stack = save(tmp_path / "a.tif", page, save_all=True, append_images=[page])
    thumbnail = save(tmp_path / "b.tif", page, save_all=True, append_images=[page.reduce(4)])

    with pytest.raises(ImageError, match="several pages"):
        read_photo(stack)
    assert np.array_equal(read_photo(thumbnail), RGB)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    content = bytearray(save(tmp_path / "a.png", GREY).read_bytes())
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    pillow_limit = Image.MAX_IMAGE_PIXELS

    with pytest.raises(ImageError, match=r"20000 x 20000 .* 250 megapixels"):
        read_photo(tmp_path / "a.png")
    assert pillow_limit == Image.MAX_IMAGE_PIXELS


def test_heic_is_read_upright(tmp_path):
    pytest.importorskip("pillow_heif").register_heif_opener()
    photo = cracked_concrete()[0]
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(tmp_path / "a.HEIC", STORED[6](photo).copy(), exif=exif.tobytes(), quality=95)

    assert np.abs(read_photo(path) - photo.astype(int)).mean() < 3


def test_heic_without_its_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic")

    with pytest.raises(MissingExtraError, match=r'pip install "\.\[heic\]"'):
        read_photo(tmp_path / "a.heic")


def test_a_deep_tiff_whose_zero_is_white_is_no_negative(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", (255 - GREY) * np.uint16(257), photometric="miniswhite")

    assert np.array_equal(read_photo(tmp_path / "a.tif"), GREY_AS_RGB)

"""A crop that keeps the photo's shape and its size tags, told from a resized copy."""

import struct
from io import BytesIO

import numpy as np
import pytest
from fixtures import cracked_concrete, save
from PIL import Image, ImageOps

from cracktrace.calibration.scaling import Scaling
from cracktrace.sources.photo import read_photo_and_facts

WHOLE = Image.fromarray(cracked_concrete(1, (800, 1200))[0])


def cameras_exif():
    """A 36 mm equivalent, which is a focal length of 1,200 px, and a thumbnail between bars."""

    def directory(tags, next_at=0):
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        return struct.pack("<H", len(tags)) + entries + struct.pack("<I", next_at)

    ImageOps.pad(WHOLE, (160, 120)).save(thumbnail := BytesIO(), "JPEG")
    return (
        b"Exif\0\0II*\0\x08\0\0\0"
        + directory({0x8769: 26}, next_at=68)
        + directory({0xA002: 1200, 0xA003: 800, 0xA405: 36})
        + directory({0x201: 98, 0x202: thumbnail.tell()})
        + thumbnail.getvalue()
    )


def scale_of(tmp_path, picture):
    path = save(tmp_path / "a.jpg", picture, exif=cameras_exif())
    return Scaling(distance_m=1.2).scale_of(read_photo_and_facts(path)[1], picture.size)


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_resized_copy_keeps_its_scale(tmp_path, turns):
    copy = Image.fromarray(np.rot90(WHOLE.resize((600, 400)), turns))

    assert scale_of(tmp_path, copy).mm_per_px == pytest.approx(2)


@pytest.mark.parametrize("box", [(300, 200, 900, 600), (0, 0, 900, 600), (60, 40, 1140, 760)])
def test_a_crop_of_the_same_shape_gets_no_scale_by_distance(tmp_path, box):
    assert "cropped" in scale_of(tmp_path, WHOLE.crop(box))

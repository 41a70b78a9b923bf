"""Checks on real files, which are not part of the project."""

import numpy as np
import pytest

import cracktrace
from cracktrace.sources.photo import read_photo


def test_every_sample_format_is_inspected(data, tmp_path):
    summary = cracktrace.inspect_files(data / "formats", tmp_path, warn=print)

    assert summary.failed == []
    assert summary.inspected > 170


@pytest.mark.parametrize("orientation", range(2, 9))
def test_camera_orientations_agree(data, orientation):
    first, other = (
        read_photo(data / f"formats/exif_orientation/Landscape_{n}.jpg") for n in (1, orientation)
    )

    assert np.abs(first - other.astype(int)).mean() < 5


def test_the_phone_photos_one_long_crack_is_traced_upright(data):
    result = cracktrace.inspect(data / "field/photos/phone-rotated-12mp.JPG")
    longest = result.cracks[0]

    assert result.mask.shape == (4032, 3024)
    assert longest.length_px > 4032
    assert 60 < longest.direction_deg < 120

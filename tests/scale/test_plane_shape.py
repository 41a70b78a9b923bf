"""A rectangle whose typed sides contradict the picture. A pinhole camera gives the truth."""

import cv2
import numpy as np
import pytest

from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.photo_facts import PhotoFacts

SIZE_PX, FOCAL_PX = (4000, 3000), 3000
CORNERS_MM = np.array([[-600.0, -400, 0], [600, -400, 0], [600, 400, 0], [-600, 400, 0]])


def corners_seen(turn_deg, shift_mm=(200, -100, 2500), focal_px=FOCAL_PX):
    matrix = np.array([[focal_px, 0, 1999.5], [0, focal_px, 1499.5], [0, 0, 1]])
    pose = np.radians(turn_deg), np.array(shift_mm, float)
    return cv2.projectPoints(CORNERS_MM, *pose, matrix, np.zeros(4))[0][:, 0]


def scale_of(corners_xy, size, focal_px=None):
    plane = Plane.parse(" ".join(f"{x:.0f},{y:.0f}" for x, y in corners_xy) + f" {size}")
    return Scaling(plane=plane).scale_of(PhotoFacts(focal_px=focal_px), SIZE_PX)


@pytest.mark.parametrize("focal_px", [FOCAL_PX, None])
@pytest.mark.parametrize("turn_deg", [(0, 0, 0), (0, 0, 50), (20, 0, 0), (0, 30, 0), (25, 25, 10)])
def test_sides_that_are_swapped_are_questioned(turn_deg, focal_px):
    corners_xy = corners_seen(turn_deg)

    for order in ([0, 1, 2, 3], [1, 0, 3, 2]):
        assert scale_of(corners_xy[order], "1200x800", focal_px).source == "plane"
        assert "looks like 1200 x 800" in scale_of(corners_xy[order], "800x1200", focal_px)
    assert "looks like 800 x 1200" in scale_of(np.roll(corners_xy, 1, 0), "1200x800", focal_px)


def test_a_size_that_the_known_lens_rules_out_is_questioned():
    assert "cannot be those" in scale_of(corners_seen((0, 0, 0)), "1200x80", FOCAL_PX)


def test_a_true_rectangle_is_never_questioned_at_any_tilt_or_lens():
    rng = np.random.default_rng(0)
    for _ in range(60):
        focal_px = rng.uniform(1800, 20_000)
        turn_deg = rng.permutation([rng.uniform(-75, 75), rng.uniform(-20, 20)]).tolist()
        shift_mm = (*rng.uniform(-200, 200, 2), focal_px * rng.uniform(0.9, 3))
        corners_xy = corners_seen([*turn_deg, rng.uniform(-20, 20)], shift_mm, focal_px)
        corners_xy += rng.uniform(-2, 2, (4, 2))
        is_long = focal_px > 2 * np.hypot(*SIZE_PX)

        for stated_px in (focal_px * rng.uniform(0.92, 1.08), focal_px if is_long else None):
            assert scale_of(corners_xy, "1200x800", stated_px).source == "plane"

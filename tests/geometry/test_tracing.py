import cv2
import numpy as np
import pytest
from fixtures import bar, shaded
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.measure import euler_number

from cracktrace import Flag
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.skeleton import half_widths_px, thin
from cracktrace.pipeline.detectors import MaskFinder
from cracktrace.pipeline.examining import examine

seeds = st.integers(0, 10_000)


def traced(mask):
    return examine(shaded(mask.astype(float)), PhotoFacts(), MaskFinder(mask)).tracings


def pen(*corners_xy, width_px=5, side_px=400):
    mask = np.zeros((side_px, side_px), np.uint8)
    cv2.polylines(mask, [np.array(corners_xy)], False, 1, width_px)
    return mask > 0


def blobs(seed):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=rng.integers(1, 60, 2)), rng.uniform(0, 3))
    return field >= np.quantile(field, rng.uniform(0.3, 0.95))


@given(st.floats(0, 180), st.floats(1.5, 30))
def test_length_and_direction_hold_at_any_angle(degrees, width_px):
    (crack,) = traced(bar(400, width_px, degrees) > 0.5)

    assert crack.length_px == pytest.approx(400, rel=0.01)
    assert abs((crack.direction_deg - degrees + 90) % 180 - 90) < 1
    assert len(crack.branches) == 1


@pytest.mark.parametrize("width_px", [1, 3, 9, 25])
@pytest.mark.parametrize("end_xy", [(340, 40), (340, 164), (280, 280), (90, 360)])
def test_a_pens_round_caps_add_no_length(end_xy, width_px):
    (crack,) = traced(pen((40, 40), end_xy, width_px=width_px))

    assert crack.length_px == pytest.approx(np.hypot(*np.subtract(end_xy, 40)), rel=0.01)


@pytest.mark.parametrize("degrees", [0, 20, 35, 90])
def test_a_crack_across_the_photo_is_measured_to_its_edges(degrees):
    (crack,) = traced(bar(900, 12, degrees, side_px=400) > 0.5)
    slant = np.radians(min(degrees, 90 - degrees))

    assert crack.length_px == pytest.approx(400 / np.cos(slant), rel=0.01)
    assert Flag.LEAVES_PHOTO in crack.flags


@pytest.mark.parametrize("width_px", [2, 7, 20])
def test_a_loop_stays_closed(width_px):
    radius_px = np.hypot(*(np.indices((300, 300)) - 150.3))
    (crack,) = traced(np.abs(radius_px - 100) <= width_px / 2)
    (ring,) = crack.branches

    assert np.array_equal(ring.points_xy[0], ring.points_xy[-1])
    assert crack.length_px == pytest.approx(2 * np.pi * 100, rel=0.01)


def test_a_fork_is_one_crack_of_three_branches():
    (crack,) = traced(pen((30, 200), (370, 200)) | pen((200, 200), (290, 320)))

    assert len(crack.branches) == 3
    # Where branches meet is known only to within the crack's width.
    assert crack.length_px == pytest.approx(340 + 150, abs=7)


def test_a_grid_keeps_every_cell():
    mask = np.zeros((340, 340), bool)
    for place in range(20, 340, 100):
        mask[place - 2 : place + 3, 18:323] = mask[18:323, place - 2 : place + 3] = True
    (crack,) = traced(mask)
    nodes = {tuple(branch.points_xy[end]) for branch in crack.branches for end in (0, -1)}

    assert len(crack.branches) - len(nodes) + 1 == 9
    assert crack.length_px == pytest.approx(8 * 300, rel=0.01)


def test_bumps_and_pinholes_add_no_branches():
    mask = np.zeros((60, 440), bool)
    mask[25:36, 20:420] = True
    mask[20:25, 60:400:30] = mask[36:40, 75:400:40] = True
    mask[29:31, 50:400:45] = False
    (crack,) = traced(mask)

    assert len(crack.branches) == 1
    assert crack.length_px == pytest.approx(400, rel=0.01)


@given(seeds)
def test_thinning_keeps_pieces_and_holes(seed):
    mask = blobs(seed)
    skeleton = thin(mask)

    assert not (skeleton & ~mask).any()
    assert ndimage.label(skeleton, np.ones((3, 3)))[1] == ndimage.label(mask, np.ones((3, 3)))[1]
    assert euler_number(skeleton, 2) == euler_number(mask, 2)


@given(seeds)
def test_any_mask_gives_one_finite_crack_per_piece(seed):
    mask = blobs(seed)
    cracks = traced(mask)

    assert len(cracks) == ndimage.label(mask, np.ones((3, 3)))[1]
    assert [crack.length_px for crack in cracks] == sorted(
        (c.length_px for c in cracks), reverse=True
    )
    for crack in cracks:
        assert 0 < crack.length_px < np.inf
        if Flag.WIDTH_UNKNOWN in crack.flags:
            assert crack.width_mean_px is crack.width_max_px is None
        else:
            assert 0 < crack.width_mean_px <= crack.width_max_px < np.inf


def test_a_speck_inside_a_small_loop_is_its_own_crack():
    mask = np.zeros((60, 60), bool)
    mask[10:50, 10:50] = True
    mask[27:32, 27:32] = False
    mask[29, 29] = True

    assert len(traced(mask)) == 2


@pytest.mark.parametrize("width_px", [3, 60, 150])
def test_half_widths_in_a_large_photo_are_distances_to_the_edge(width_px):
    mask = pen((0, 40), (500, 260), (1100, 1090), width_px=width_px, side_px=1100)
    exact_px = np.maximum(ndimage.distance_transform_edt(mask) - 0.5, 0)

    assert np.allclose(half_widths_px(mask), exact_px, rtol=0.03, atol=0.03)

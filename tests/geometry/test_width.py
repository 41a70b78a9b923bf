import numpy as np
import pytest
from fixtures import bar, cracked_concrete, shaded
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import cracktrace
from cracktrace import Flag


def measured(photo, mask):
    (crack,) = cracktrace.inspect(photo, mask=mask).cracks
    return crack


@given(st.floats(0.6, 30), st.floats(0, 180), st.floats(2, 10))
def test_width_comes_from_the_photo_however_fat_the_mask(width_px, degrees, extra_px):
    photo = shaded(bar(160, width_px, degrees, side_px=260))
    crack = measured(photo, bar(160, width_px + extra_px, degrees, side_px=260) > 0.5)

    assert crack.width_mean_px == pytest.approx(width_px, abs=0.25, rel=0.03)
    assert crack.width_max_px == pytest.approx(width_px, abs=0.4, rel=0.04)


@pytest.mark.parametrize("width_px", [8, 20, 36, 70])
def test_a_thin_line_down_a_wide_crack_finds_its_edges(width_px):
    photo = shaded(bar(200, width_px, 30, side_px=300))
    crack = measured(photo, bar(200, 2, 30, side_px=300) > 0.5)

    assert crack.width_mean_px == pytest.approx(width_px, rel=0.03)


def test_a_wide_crack_need_not_be_black():
    cover = bar(200, 10, 15)

    assert measured(shaded(cover, floor=110), cover > 0.5).width_mean_px == pytest.approx(
        10, abs=0.2
    )


def test_a_pore_and_a_junction_do_not_set_the_greatest_width():
    cover = np.maximum(bar(240, 4, 0, side_px=300), bar(240, 4, 60, side_px=300))
    cover[np.hypot(*(np.indices(cover.shape) - np.array([150, 60])[:, None, None])) < 4.5] = 1

    assert measured(shaded(cover), cover > 0.5).width_max_px == pytest.approx(4, abs=0.4)


def test_the_greatest_width_is_found_where_the_crack_opens():
    cover = np.maximum(bar(240, 3, side_px=300), np.roll(bar(50, 8, side_px=300), 60, axis=1))
    crack = measured(shaded(cover), cover > 0.5)

    assert crack.width_max_px == pytest.approx(8, abs=0.3)
    assert crack.width_mean_px == pytest.approx((190 * 3 + 50 * 8) / 240, abs=0.2)
    assert 185 < crack.widest_xy[0] < 235


@pytest.mark.parametrize("spacing_px", [30, 45])
def test_side_branches_do_not_hide_a_wide_trunk(spacing_px):
    cover = np.zeros((200, 500))
    cover[94:106, 20:260] = cover[99:102, 260:480] = 1
    for x in range(40, 260, spacing_px):
        cover[50:94, x : x + 3] = 1

    assert measured(shaded(cover), cover > 0).width_max_px == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize("stain_level", [70, 120])
def test_the_stain_around_a_crack_is_not_its_width(stain_level):
    crack, stain = (bar(200, width_px, 20, side_px=300) for width_px in (5, 40))
    photo = shaded(crack + (1 - crack) * stain * (170 - stain_level) / 150)

    assert measured(photo, crack > 0.5).width_mean_px == pytest.approx(5, abs=0.3)


def test_a_shadows_edge_beside_the_crack_does_not_widen_it():
    cover = bar(200, 6, side_px=260)
    photo = shaded(cover).astype(float)
    photo[:130] *= 0.6

    assert measured(photo, cover > 0.5).width_mean_px == pytest.approx(6, abs=0.3)


def test_flags_say_how_far_to_trust_a_width():
    mask = bar(100, 5, side_px=160) > 0.5
    blank = measured(np.full((160, 160, 3), 150, np.uint8), mask)

    assert measured(shaded(bar(100, 1, side_px=160)), mask).flags == (Flag.HAIRLINE,)
    assert measured(shaded(bar(100, 4, side_px=160)), mask).flags == ()
    assert blank.flags == (Flag.WIDTH_UNKNOWN,)
    assert blank.width_mean_px is blank.width_max_px is None


@pytest.mark.parametrize("blur_px", [0.6, 1.2, 2])
def test_blur_does_not_widen_a_hairline(blur_px):
    cover = bar(160, 1.5, 25, side_px=220)
    crack = measured(shaded(cover, blur_px=blur_px), bar(160, 5, 25, side_px=220) > 0.5)

    assert crack.width_mean_px == pytest.approx(1.5, abs=0.25)
    assert (Flag.TOO_BLURRED in crack.flags) == (blur_px == 2)
    assert crack.width_max_interval_px[0] < 1.5 < crack.width_max_interval_px[1]


def test_a_crack_too_thin_to_measure_is_flagged_with_an_upper_bound():
    crack = measured(shaded(bar(160, 0.3, side_px=220)), bar(160, 3, side_px=220) > 0.5)

    assert Flag.TOO_THIN in crack.flags
    assert 0.3 < crack.width_max_interval_px[1] < 1


def test_a_bughole_on_the_crack_does_not_set_the_greatest_width():
    cover = bar(240, 4, side_px=300)
    cover[np.hypot(*(np.indices(cover.shape) - 150)) < 18] = 1

    assert measured(shaded(cover), cover > 0.5).width_max_px == pytest.approx(4, abs=0.5)


def test_a_photo_wider_than_opencv_can_sample_is_measured():
    cover = np.zeros((40, 33_500))
    cover[18:22, 20:200] = cover[18:22, 33_200:33_400] = 1
    cracks = cracktrace.inspect(shaded(cover), mask=cover > 0).cracks

    assert [crack.width_mean_px for crack in cracks] == pytest.approx([4, 4], abs=0.2)


@pytest.mark.parametrize("width_px", [60, 90, 150])
def test_an_opening_wider_than_the_gauges_strip_is_measured(width_px):
    cover = bar(900, width_px, 25, side_px=700)

    assert measured(shaded(cover), cover > 0.5).width_max_px == pytest.approx(width_px, rel=0.05)


@pytest.mark.parametrize("is_soft", [False, True])
def test_a_halo_is_not_the_width_of_the_hairline_in_it(is_soft):
    crack, halo = bar(200, 2, 35), bar(200, 16, 35, side_px=244)
    halo = ndimage.gaussian_filter(halo, 3) if is_soft else halo
    photo = shaded(crack + (1 - crack) * halo * 0.4 * 170 / 150)

    assert measured(photo, halo > 0.5).width_max_px == pytest.approx(2, abs=0.5)


@given(st.floats(1, 40), st.floats(0, 180), st.floats(50, 100))
def test_the_interval_holds_a_pale_crack(width_px, degrees, floor):
    cover = bar(160, width_px, degrees, side_px=260)
    crack = measured(shaded(cover, floor=floor), bar(160, width_px + 3, degrees, side_px=260) > 0.5)

    for low_px, high_px in (crack.width_mean_interval_px, crack.width_max_interval_px):
        assert low_px <= width_px <= high_px


@pytest.mark.parametrize("floor", [70, 100])
@pytest.mark.parametrize("width_px", [3.2, 4])
def test_a_flat_floor_shows_a_pale_crack_to_be_wider_than_its_darkness(width_px, floor):
    cover = bar(200, width_px, 20)

    assert measured(shaded(cover, floor=floor), cover > 0.2).width_mean_px == pytest.approx(
        width_px, abs=0.3
    )


def test_a_stretch_without_an_opening_has_no_width():
    cover, mask = np.zeros((2, 80, 500))
    cover[38:42, 20:260] = mask[37:43, 20:480] = 1
    (branch,) = measured(shaded(cover), mask > 0).branches
    x = branch.points_xy[:, 0]

    assert branch.width_px[x < 240] == pytest.approx(4, abs=0.3)
    assert branch.is_sound[x < 240].all()
    assert np.isnan(branch.width_px[x > 280]).all()


@pytest.mark.parametrize("corner", [np.s_[:4, :8], np.s_[-8:, 30:34]])
def test_a_scrap_at_the_edge_is_not_read_wide(corner):
    cover = np.zeros((90, 90))
    cover[corner] = 1

    assert (measured(shaded(cover), cover > 0).width_max_px or 0) < 5.5


@given(st.integers(0, 10_000))
def test_turning_or_mirroring_a_photo_keeps_its_greatest_width(seed):
    photo, mask, _ = cracked_concrete(seed, (160, 320), 1 + seed % 9)
    widths_px = [
        cracktrace.inspect(turn(photo).copy(), mask=turn(mask).copy()).widest.width_max_px + 0.5
        for turn in (np.asarray, np.rot90, np.fliplr)
    ]

    assert max(widths_px) < 1.1 * min(widths_px)

"""Placing many photos by all their overlaps at once, from tie points whose truth is known."""

from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cracktrace.core.homography import (
    inner_corners,
    lands_inside,
    magnification,
    transform,
    translation,
)
from cracktrace.core.lens import Barrel
from cracktrace.core.placement import Placement
from cracktrace.registration import Registration
from cracktrace.registration.adjustment import place_photos
from cracktrace.registration.squaring import Quad, fit_square_view
from cracktrace.research.synthetic.tilted_view import aim_at

SIZE = (1600, 1200)
GRID = np.dstack(np.meshgrid(np.arange(30.0, 1600, 70), np.arange(30.0, 1200, 70))).reshape(-1, 2)


def take_photos(centres_xy, seed=0, bend=0.0):
    """Return where each photo's grid lies on the wall, and the pairs with 0.3 px of noise."""
    rng, lens = np.random.default_rng(seed), Barrel(SIZE, bend)
    views = [
        aim_at(
            xy, SIZE[::-1], zoom=rng.uniform(0.9, 1.2), tilt_deg=15, towards_deg=rng.uniform(0, 360)
        )
        for xy in centres_xy
    ]
    on_wall = [transform(np.linalg.inv(view), lens.undistort(GRID)) for view in views]
    pairs = {}
    for first, second in combinations(range(len(views)), 2):
        if (is_shared := lands_inside(views[second], on_wall[first], SIZE)).sum() > 40:
            seen_xy = lens.distort(transform(views[second], on_wall[first][is_shared]))
            seen_xy += rng.normal(0, 0.3, seen_xy.shape)
            homography = cv2.findHomography(GRID[is_shared], seen_xy)[0]
            pairs[first, second] = Registration(
                homography, GRID[is_shared], seen_xy, (SIZE, SIZE), 0
            )
    return on_wall, pairs


def worst_miss_px(group, on_wall):
    placed_xy = np.concatenate([one.to_plane(GRID) for one in group.values()])
    true_xy = np.concatenate([on_wall[photo] for photo in group])
    return np.hypot(
        *(transform(cv2.findHomography(placed_xy, true_xy)[0], placed_xy) - true_xy).T
    ).max()


def rows_of(columns, rows=2):
    return [(800 * x, 600 * y) for y in range(rows) for x in range(columns)]


@settings(max_examples=6, phases=[Phase.generate])
@given(st.integers(0, 1000), st.floats(-0.02, 0.06))
def test_error_does_not_pile_up_along_a_wall_whatever_the_lens(seed, bend):
    on_wall, pairs = take_photos(rows_of(10), seed, bend)

    (group,) = place_photos(pairs)

    assert len(group) == 20
    assert worst_miss_px(group, on_wall) < 4
    assert [one.lens.bend for one in group.values()] == pytest.approx([bend] * 20, abs=0.003)
    assert all(one.is_flat and one.residual_px < 1 for one in group.values())


def test_a_wall_that_runs_past_the_first_photos_horizon_is_placed_whole():
    _, pairs = take_photos(rows_of(40, 1))

    (group,) = place_photos(pairs)
    widths = [np.ptp(one.outline_xy[:, 0]) for one in group.values()]

    assert len(group) == 40
    assert 1100 < min(widths) < max(widths) < 2400


def test_a_pair_that_all_others_contradict_is_dropped_and_told():
    on_wall, pairs = take_photos(rows_of(4, 3))
    true = pairs[5, 6]
    shifted = translation(300, 0) @ true.homography
    pairs[5, 6] = replace(true, homography=shifted, second_xy=true.second_xy + np.array([300, 0]))

    (group,) = place_photos(pairs)

    assert worst_miss_px(group, on_wall) < 3
    assert not group[5].is_flat


def test_known_shapes_give_the_square_view_and_points_come_back():
    on_wall, pairs = take_photos(rows_of(3), bend=0.03)
    (group,), corners = place_photos(pairs), [0, 22, -1, -23]

    quad = Quad(group[0].to_plane(GRID[corners]), 0.2 * on_wall[0][corners], 0.01)
    to_mm = fit_square_view([quad], [*group.values()])

    ends_mm = transform(
        to_mm, np.vstack([group[0].to_plane(GRID[:1]), group[5].to_plane(GRID[-1:])])
    )
    assert np.diff(ends_mm, axis=0)[0] == pytest.approx(
        0.2 * (on_wall[5][-1] - on_wall[0][0]), abs=12
    )
    assert group[4].from_plane(group[4].to_plane(GRID)) == pytest.approx(GRID, abs=0.01)
    assert group[4].shows(group[4].to_plane(GRID)).all()
    assert not group[2].shows(group[0].to_plane(GRID[:3])).any()


def test_a_scale_in_a_tilted_close_up_does_not_tip_the_whole_wall():
    views = [
        aim_at((0, 0), SIZE[::-1], zoom=6, tilt_deg=12),
        *(aim_at((x, 0), SIZE[::-1], tilt_deg=4, towards_deg=x) for x in (-500, 400)),
    ]
    photos = [Placement(np.linalg.inv(view), Barrel(SIZE, 0), 0, True) for view in views]
    corners_xy = inner_corners(SIZE)
    close_up = Quad(photos[0].to_plane(corners_xy), corners_xy / 6, 0.02, is_corrected=False)

    to_mm = fit_square_view([close_up], photos)

    assert magnification(to_mm, np.array([[0.0, -500], [0, 500]])) == pytest.approx(
        [1, 1], abs=0.25
    )


def test_a_photo_of_two_faces_carries_no_plane_round_their_corner():
    """The middle photo's left half is tied to the first, and its right half to the last."""

    def tie(is_own, shift_px):
        shift = translation(shift_px, 0)
        return Registration(shift, GRID[is_own], transform(shift, GRID[is_own]), (SIZE, SIZE), 0)

    is_left = GRID[:, 0] < 800
    corner = {(1, 0): tie(is_left, 300), (1, 2): tie(~is_left, -300)}
    flat = {(1, 0): tie(is_left, 800), (1, 2): tie(~is_left, -800)}

    assert place_photos(corner) == []
    assert [sorted(group) for group in place_photos(flat)] == [[0, 1, 2]]

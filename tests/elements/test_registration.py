import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from walls import bare_wall, shoot

from cracktrace.core.homography import jacobians, lands_inside, magnification, transform
from cracktrace.export.marker_card import card_picture
from cracktrace.registration import Features, find_features, refine, register, shortlist_pairs
from cracktrace.registration.matching import is_plausible
from cracktrace.research.synthetic.tilted_view import aim_at
from cracktrace.sources.photo import read_photo

SHAPE = (480, 640)
SIZE = SHAPE[::-1]
GRID = np.dstack(np.meshgrid(np.arange(30.0, 620, 40), np.arange(30.0, 460, 40))).reshape(-1, 2)


def photo(seed=0, centre_xy=(600, 450), **view):
    return shoot(bare_wall(seed), aim_at(centre_xy, SHAPE, **view), SHAPE, seed=seed)


@pytest.mark.parametrize(
    "view",
    [
        {"centre_xy": (1000, 480)},
        {"centre_xy": (700, 400), "tilt_deg": 30, "towards_deg": 70, "roll_deg": 100},
        {"centre_xy": (650, 500), "zoom": 2.2, "roll_deg": -20},
        {"centre_xy": (750, 450), "zoom": 0.55},
    ],
)
def test_two_views_of_a_wall_are_laid_together(view):
    own, other = aim_at((600, 450), SHAPE), aim_at(photo_shape=SHAPE, **view)
    true = other @ np.linalg.inv(own)
    relit = shoot(bare_wall() * np.linspace(0.5, 1.1, 1500)[:, None].astype("f"), other, SHAPE)

    found = register(find_features(photo()), find_features(relit))

    shared_xy = GRID[lands_inside(true, GRID, SIZE)]
    assert transform(found.homography, shared_xy) == pytest.approx(
        transform(true, shared_xy), abs=0.7
    )
    assert found.invert().transform(transform(true, shared_xy)) == pytest.approx(shared_xy, abs=1)
    assert found.is_flat
    assert found.residual_px < 0.5


def test_a_lens_that_distorts_is_allowed_for():
    def distort(points_xy):
        offsets = points_xy - (319.5, 239.5)
        return points_xy + 0.03 * offsets * (offsets**2).sum(axis=-1, keepdims=True) / 400**2

    pixels_xy = np.dstack(np.meshgrid(np.arange(640.0), np.arange(480.0)))
    bent = cv2.remap(photo(), distort(pixels_xy).astype("f"), None, cv2.INTER_CUBIC)

    found = register(find_features(bent), find_features(photo(centre_xy=(700, 450))))

    shared_xy = GRID[GRID[:, 0] > 130]
    assert found.transform(shared_xy) == pytest.approx(distort(shared_xy) - (100, 0), abs=1)
    assert found.is_flat


def stamp(rgb, seed):
    cv2.putText(rgb, "17/03/2015 14:15", (250, 440), 0, 1.2, (255, 140, 0), 3)


def card(rgb, seed):
    picture = np.asarray(card_picture(30, 130))[..., None]
    rgb[100 + 30 * seed :, 150 + 70 * seed :][: len(picture), : picture.shape[1]] = picture


def monitor(rgb, seed):
    rgb[150:, 200 - 60 * seed :][:130, :220] = photo(9)[:130, :220] // 2 + 120
    cv2.putText(rgb, "20 10 0 10", (210 - 60 * seed, 220), 0, 1, (0, 0, 0), 2)


def formwork(rgb, seed):
    rgb[:, 40::90] = rgb[:, 41::90] = rgb[60::170] = rgb[61::170] = 70
    for x in range(85, 640, 180):
        for y in range(130, 480, 170):
            cv2.circle(rgb, (x, y), 9, (40, 40, 40), -1)


@pytest.mark.parametrize("paint", [stamp, card, monitor, formwork])
def test_what_two_walls_have_in_common_is_no_evidence(paint):
    photos = [photo(seed) for seed in (0, 1)]
    for seed, rgb in enumerate(photos):
        paint(rgb, seed)
    first, second = map(find_features, photos)

    assert register(first, second) is None
    assert refine(first, second, np.eye(3)) is None


def test_a_stamp_does_not_hide_the_true_overlap():
    photos = photo(), photo(centre_xy=(1050, 450))
    for rgb in photos:
        stamp(rgb, 0)

    found = register(*map(find_features, photos))

    assert found.transform(np.array([[550.0, 200]])) == pytest.approx(np.array([[100, 200]]), abs=1)


def test_a_step_in_the_wall_is_not_flat():
    moved = photo(centre_xy=(650, 450))
    moved[170:310] = photo(centre_xy=(657, 450))[170:310]

    assert not register(find_features(photo()), find_features(moved)).is_flat


def test_hidden_parts_have_no_keypoints_and_blank_photos_match_nothing():
    hidden = np.zeros(SHAPE, bool)
    hidden[:, :300] = True
    blank = find_features(np.full(SHAPE, 128, np.uint8))

    assert find_features(photo(), hidden).keypoints.frames[:, 0].min() > 299
    assert register(blank, blank) is None
    assert shortlist_pairs([blank.keypoints] * 3) == []


def test_stored_features_register_as_fresh_ones_do():
    first, second = find_features(photo()), find_features(photo(centre_xy=(800, 450)))
    stored = Features.from_bytes(first.to_bytes())

    assert stored.size_px == SIZE
    assert register(stored, second).homography == pytest.approx(register(first, second).homography)


def test_the_shortlist_leads_with_the_true_pairs():
    left, right = (
        [find_features(photo(seed, (x, 450), roll_deg=x % 90)).keypoints for seed in range(3)]
        for x in (540, 800)
    )

    assert {pair[:2] for pair in shortlist_pairs(left + right)[:3]} == {(0, 3), (1, 4), (2, 5)}
    assert {pair[:2] for pair in shortlist_pairs(left, right[::-1], per_photo=1)} == {
        (0, 2),
        (1, 1),
        (2, 0),
    }


@pytest.mark.parametrize(
    "homography",
    [
        np.diag([-1.0, 1, 1]),
        np.diag([1, 0.05, 1]),
        np.diag([30.0, 30, 1]),
        np.eye(3) - [[0], [0], [0.004]] * np.eye(3)[0],
    ],
)
def test_mirrored_collapsed_and_folded_fits_are_implausible(homography):
    assert not is_plausible(homography, GRID)


@given(st.floats(0.3, 3), st.floats(0, 45), st.floats(0, 360), st.floats(0, 360))
def test_a_homographys_steps_are_its_derivatives(zoom, tilt_deg, towards_deg, roll_deg):
    view = aim_at(
        (320, 240),
        SHAPE,
        zoom=zoom,
        tilt_deg=tilt_deg / zoom**0.5 / 2,
        towards_deg=towards_deg,
        roll_deg=roll_deg,
    )
    steps = (
        np.stack(
            [transform(view, GRID + 1e-4 * step) - transform(view, GRID) for step in np.eye(2)], 2
        )
        / 1e-4
    )

    assert jacobians(view, GRID) == pytest.approx(steps, rel=1e-3, abs=1e-3)
    assert magnification(view, GRID) ** 2 == pytest.approx(np.linalg.det(steps), rel=1e-3)


def test_real_visits_are_joined_and_a_shared_date_stamp_is_not(data):
    bridges = data / "field/bridges"
    with (bridges / "pairs.csv").open() as file:
        (row,) = (row for row in csv.reader(file) if row[:2] == ["644.jpg", "650.jpg"])
    earlier, later, stamped, other = (
        find_features(read_photo(bridges / f"images/{name}.jpg")) for name in (644, 650, 586, 594)
    )

    found = register(earlier, later)

    true_xy = transform(np.array(row[2:], float).reshape(3, 3), found.first_xy)
    assert np.median(np.hypot(*(found.transform(found.first_xy) - true_xy).T)) < 3
    assert register(stamped, other) is None

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from judges import TILING, by_darkness, literal_segmenter, photo_of
from scipy import ndimage
from scipy.sparse import coo_array, csgraph

from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.polylines import length_px
from cracktrace.core.pyramid import count_spare_octaves
from cracktrace.core.region import Region
from cracktrace.pipeline.detectors import ModelFinder
from cracktrace.pipeline.examining import examine
from cracktrace.segment.card import Decision
from cracktrace.segment.links import Links
from cracktrace.segment.segmenter import Segmenter


def count_pieces(mask):
    return ndimage.label(mask, np.ones((3, 3)))[1]


def examined(probability, segmenter=None, **options):
    detector = ModelFinder(segmenter or literal_segmenter())
    return examine(photo_of(probability), PhotoFacts(), detector, **options)


@given(st.integers(0, 1000), st.integers(2, 40), st.floats(3, 300))
def test_sums_within_reach_fall_off_with_the_distance_along_a_forest(seed, count, reach_px):
    rng = np.random.default_rng(seed)
    other = np.flatnonzero(rng.random(count) < 0.8)[1:]
    one, costs_px = (rng.random(len(other)) * other).astype(int), rng.uniform(1, 30, len(other))
    values = rng.normal(size=(count, 2))
    apart_px = csgraph.shortest_path(coo_array((costs_px, (one, other)), (count,) * 2), "D", False)
    sums = Links(count, one, other, costs_px, costs_px > 0).sum_within(reach_px, values)

    assert sums == pytest.approx(np.exp(-apart_px / reach_px) @ values, abs=1e-6)


def test_a_line_is_counted_doubtful_faint_or_nothing_by_its_probability():
    probability = np.full((150, 400), 0.06)  # Pure white would be taken for bars round it.
    for row, level in ((20, 0.9), (50, 0.6), (80, 0.25), (110, 0.1)):
        probability[row : row + 3, 20:380] = level
    probability[135:138, 20:100] = 0.6  # Too short to hold up a report.
    found = examined(probability)
    counted, doubtful = sorted(found.tracings, key=lambda crack: crack.widest_xy[1])

    assert (counted.confidence, doubtful.confidence) == (0.9, 0.6)
    assert (counted.is_doubtful, doubtful.is_doubtful) == (False, True)
    assert "to_check" in doubtful.flags
    assert doubtful.width_max is None
    assert [
        (round(line.points_xy[:, 1].mean()), length_px(line.points_xy), line.probability)
        for line in found.faint_lines
    ] == [
        (81, pytest.approx(360, abs=10), pytest.approx(0.25, abs=0.01)),
        (136, pytest.approx(80, abs=10), pytest.approx(0.6, abs=0.01)),
    ]


def test_a_higher_sensitivity_counts_fainter_lines_and_keeps_their_confidence():
    probability = np.zeros((150, 140))
    for row, level in ((20, 0.98), (50, 0.8), (80, 0.55), (110, 0.2)):
        probability[row : row + 3, 10:130] = level
    found = [examined(probability, literal_segmenter().at_sensitivity(s)) for s in (0, 0.5, 0.7, 1)]

    assert [len(one.tracings) for one in found] == [1, 2, 3, 4]
    assert sorted(crack.confidence for crack in found[-1].tracings) == [0.2, 0.55, 0.8, 0.98]


def test_a_false_line_is_not_kept_for_touching_a_true_one():
    probability = np.zeros((150, 400))
    probability[20:140, 200:203] = 0.2
    probability[20:23, 20:380] = 0.95
    mask = literal_segmenter().mask(photo_of(probability))

    assert mask[21, 20:380].all()
    assert not mask[34:].any()


def test_a_gap_is_followed_along_its_likeliest_path_and_neighbours_stay_apart():
    probability = np.zeros((150, 400))
    probability[40:43, 20:180] = probability[40:43, 220:380] = 0.95
    x = np.arange(176, 224)
    dip = np.rint(41 + 7 * np.sin((x - 176) / 48 * np.pi)).astype(int)
    probability[dip, x] = np.maximum(probability[dip, x], 0.14)  # Too faint for a candidate.
    probability[100:103, 20:380] = probability[115:118, 20:380] = 0.95
    mask = literal_segmenter().mask(photo_of(probability))

    assert (count_pieces(mask[:70]), count_pieces(mask[70:])) == (1, 2)
    assert mask[dip, x].mean() > 0.9


@pytest.mark.parametrize(("other_px", "pieces"), [(60, 1), (300, 2)])
def test_an_unlikely_gap_is_closed_only_for_a_piece_that_cannot_stand_alone(other_px, pieces):
    probability = np.zeros((80, 700))
    probability[40:43, 20:320] = probability[40:43, 370 : 370 + other_px] = 0.95
    one_in_four = literal_segmenter(gap={"base": np.log(1 / 3)}, min_gap=0.15)

    assert count_pieces(one_in_four.mask(photo_of(probability))) == pieces


def test_a_faint_fringe_does_not_fatten_a_crack():
    probability = np.zeros((60, 200))
    probability[19:24, 10:190] = 0.25
    probability[20:23, 10:190] = 0.95

    assert np.array_equal(literal_segmenter().mask(photo_of(probability)), probability > 0.5)


@pytest.mark.parametrize("width_px", [50, 90, 240])
def test_an_opening_too_wide_for_the_network_is_found_at_a_smaller_size(width_px):
    def see_narrow_lines(tile):
        dark = (tile[..., 0] < 128).view(np.uint8)
        return {"crack": 1.0 * (dark > cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((41, 41))))}

    probability = np.random.default_rng(0).uniform(0, 0.3, (1024, 1536))
    probability[384 : 384 + width_px] = 0.9
    (crack,) = examined(probability, literal_segmenter(see_narrow_lines)).tracings

    assert crack.length_px == pytest.approx(1536, rel=0.03)
    assert crack.width_max_px == pytest.approx(width_px, rel=0.05)


@given(st.integers(8, 40), st.floats(0, 3.14))
def test_a_hairline_stays_joined_to_a_wide_crack_whose_edges_are_smoothed(width_px, angle_rad):
    drawn, turn = np.zeros((150, 150), np.uint8), np.exp(1j * angle_rad)
    for start, end, own_px in ((-60, 60, width_px), (0, 70j, 2)):
        ends = [75 + 75j + turn * place for place in (start, end)]
        cv2.line(drawn, *((round(z.real), round(z.imag)) for z in ends), 1, own_px)
    mask = literal_segmenter().mask(photo_of(0.95 * drawn))

    assert count_pieces(mask) == 1
    assert (mask & (drawn > 0)).sum() > 0.95 * drawn.sum()


def test_faint_lines_and_confidence_keep_their_places_in_a_region():
    probability = np.zeros((300, 600))
    probability[150:153], probability[200:203], probability[230:233] = 0.9, 0.8, 0.25
    found = examined(probability, region=Region.parse("0.5,0.4,1,0.9"))
    (faint,) = found.faint_lines

    assert {round(c.widest_xy[1]): c.confidence for c in found.tracings} == {151: 0.9, 201: 0.8}
    assert faint.points_xy[:, 1] == pytest.approx(231, abs=1)
    assert faint.points_xy[:, 0].min() == pytest.approx(300, abs=5)


def test_without_a_judge_the_mask_is_a_plain_threshold():
    probability = np.random.default_rng(0).random((200, 200))
    photo = photo_of(probability)

    assert np.array_equal(
        Segmenter(by_darkness, TILING, Decision()).mask(photo), photo[..., 0] < 128
    )


@pytest.mark.parametrize(("zoom", "octaves"), [(1, 0), (2, 1), (4, 2)])
def test_an_enlarged_picture_has_octaves_to_spare(zoom, octaves):
    sharp = np.random.default_rng(0).normal(140, 12, (400, 400)).clip(0, 255).astype(np.uint8)
    enlarged = cv2.resize(sharp, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)

    assert count_spare_octaves(enlarged) == octaves


def test_one_sharp_hairline_on_smooth_paint_keeps_the_picture_at_full_size():
    paint = np.full((1000, 1400), 200, np.uint8)
    paint[100, 200:600] = 150

    assert count_spare_octaves(paint) == 0

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cracktrace.research.metrics.counts import Counts, count_centre_lines, count_pixels
from cracktrace.research.metrics.lines import match_lines
from cracktrace.research.metrics.paired import adjust_holm, compare, sign_flip_p


def line(row, columns=slice(10, 90), rows=1):
    mask = np.zeros((60, 100), bool)
    mask[row : row + rows, columns] = True
    return mask


def test_scores_from_counts():
    counts = Counts(hit=6, spurious=2, missed=4)

    assert (counts.precision, counts.recall, counts.iou, counts.f1) == (0.75, 0.6, 0.5, 2 / 3)
    assert Counts().f1 is None


@given(st.integers(0, 1000))
def test_pixel_counts_match_set_arithmetic(seed):
    masks = np.random.default_rng(seed).random((2, 9, 14)) < 0.3
    predicted, label = (set(np.flatnonzero(mask)) for mask in masks)

    assert count_pixels(*masks) == Counts(
        len(predicted & label), len(predicted - label), len(label - predicted)
    )


def test_centre_lines_match_within_four_pixels():
    assert count_centre_lines(line(24), line(20)) == Counts(80, 0, 0)
    assert count_centre_lines(line(25), line(20)) == Counts(0, 80, 80)
    assert count_centre_lines(line(20, slice(10, 50)), line(20)) == Counts(44, 0, 36)
    assert count_centre_lines(line(20, slice(0)), line(20)) == Counts(0, 0, 80)


def test_cliou_ignores_how_wide_a_label_is_drawn():
    assert count_centre_lines(line(23), line(20, rows=7)).iou == 1


def test_holm_and_sign_flips_give_the_worked_values():
    assert adjust_holm([0.01, 0.04, 0.03, 0.005, 0.2]) == pytest.approx(
        [0.04, 0.09, 0.09, 0.025, 0.2]
    )
    assert sign_flip_p(np.array([1.0, 2, 3, -1])) == 6 / 16
    assert sign_flip_p(np.ones(60)) == 1 / 100_001


def test_a_real_gain_is_significant_and_noise_or_a_tie_is_not():
    noise = np.random.default_rng(0).normal(size=100)
    noise = (noise - noise.mean()) / noise.std()
    result = compare({"gain": noise + 0.5, "noise": noise, "tie": np.zeros(100)})

    assert [c.is_significant for c in result.values()] == [True, False, False]
    assert (result["gain"].low, result["gain"].high) == pytest.approx((0.304, 0.696), abs=0.01)
    assert (result["tie"].win_rate, result["tie"].p) == (0, 1)


def test_whole_photos_count_lines_false_cracks_and_the_longest_piece():
    label, found = np.zeros((2, 100, 400), bool)
    label[20, :300] = label[80, :50] = True
    found[28, :192] = found[20, 250:300] = found[60, 300:340] = True
    match = match_lines(found, label)

    assert match.counts == Counts(hit=192 + 58, spurious=40, missed=50 + 50)
    assert (match.false_cracks, match.whole) == (1, 192 / 300)
    assert match_lines(found & False, label).whole == 0
    assert match_lines(found, label & False).whole is None

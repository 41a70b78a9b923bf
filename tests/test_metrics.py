import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cracktrace.metrics.counts import Counts, centre_line_counts, pixel_counts
from cracktrace.metrics.tally import Tally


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

    assert pixel_counts(*masks) == Counts(
        len(predicted & label), len(predicted - label), len(label - predicted)
    )


def test_centre_lines_match_within_four_pixels():
    assert centre_line_counts(line(24), line(20)) == Counts(80, 0, 0)
    assert centre_line_counts(line(25), line(20)) == Counts(0, 80, 80)
    assert centre_line_counts(line(20, slice(10, 50)), line(20)) == Counts(44, 0, 36)
    assert centre_line_counts(line(20, slice(0)), line(20)) == Counts(0, 0, 80)


def test_cliou_ignores_how_wide_a_label_is_drawn():
    assert centre_line_counts(line(23), line(20, rows=7)).iou == 1


def test_counts_are_pooled_and_false_alarms_need_a_crack_free_image():
    tally, empty = Tally(), line(0, slice(0))
    tally.add(line(5, slice(10)), empty)
    tally.add(empty, empty)

    assert {k: v for k, v in tally.scores().items() if v is not None} == {"false_alarm_rate": 0.5}

    tally.add(line(20), line(20))
    tally.add(empty, line(20, slice(20)))

    assert tally.scores()["f1"] == pytest.approx(160 / (160 + 10 + 20))
    assert tally.scores()["false_alarm_rate"] == 0.5

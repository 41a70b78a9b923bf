import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from judges import LITERAL

from cracktrace.segment.card import Decision, Screening, Tiling
from cracktrace.segment.decision import decide
from cracktrace.segment.screening import cover_cells
from cracktrace.segment.segmenter import Segmenter

JUDGE = LITERAL.model_copy(update={"crack": {"length": 5, "base": -20}})  # Pores are too short.
TILING = Tiling(multiple_px=32, context_px=64, tile_px=1024)
DECISION = Decision(judge=JUDGE, screening=Screening(min_area_px2=10**6))


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=30)), st.integers(0, 3))
def test_windows_cover_each_wanted_cell_once_and_cost_no_more_than_all(is_wanted, margin):
    cost, windows = cover_cells(is_wanted, margin)
    times = np.zeros(is_wanted.shape, int)
    for window in windows:
        times[window] += 1

    assert (times[is_wanted] == 1).all()
    assert times.max() <= 1
    assert times.sum() <= cost <= is_wanted.size


def run(photo, decision):
    """Take black for crack and blue for sealant. Return the passes, and the work per pixel."""
    seen_px2 = []

    def network(tile):
        seen_px2.append(tile[..., 0].size)
        return {
            "crack": 1 - tile[..., 2] / 255,
            "sealed": (tile[::4, ::4, 2] > tile[::4, ::4, 0]) * 1.0,
        }

    return Segmenter(network, TILING, decision).run_passes(photo), sum(seen_px2) / photo[
        ..., 0
    ].size


@pytest.mark.parametrize("shape", [(1536, 2048), (1501, 2003)])
def test_a_large_photo_gives_the_same_cracks_and_sealant_for_half_the_work(shape):
    photo = np.full((*shape, 3), 255, np.uint8)
    cv2.line(photo, (100, 0), (shape[1], 1300), (0, 0, 0), 2)
    cv2.line(photo, (50, 1400), (600, shape[0]), (0, 0, 255), 30)
    for x in range(900, 2000, 60):  # Pores.
        cv2.circle(photo, (x, 100), 4, (0, 0, 0), -1)
    whole, whole_work = run(photo, DECISION.model_copy(update={"screening": None}))
    screened, work = run(photo, DECISION)

    assert decide(whole, DECISION).mask[650].any()
    assert np.array_equal(decide(screened, DECISION).mask, decide(whole, DECISION).mask)
    assert whole.sealant.any()
    assert np.array_equal(screened.sealant, whole.sealant)
    assert work < whole_work / 2


@pytest.mark.parametrize(("clear_px", "is_found"), [(150, True), (1500, False)])
def test_all_is_looked_at_where_much_of_a_crack_vanishes_at_half_size(clear_px, is_found):
    photo = np.full((1024, 2048, 3), 255, np.uint8)
    photo[100:102, :clear_px] = photo[[80, 120], :200] = photo[900, 500:1500] = 0

    def network(tile):
        return {"crack": (tile[..., 0] < 50) * 1.0}

    assert Segmenter(network, TILING, DECISION).mask(photo)[900].any() == is_found


def bare(*shape):
    return np.random.default_rng(0).integers(246, 256, (*shape, 1), np.uint8).repeat(3, axis=2)


def test_a_bare_photo_is_seen_at_its_smaller_sizes_alone():
    passes, work = run(bare(1024, 2048), DECISION)

    assert not decide(passes, DECISION).mask.any()
    assert work == 1 / 4 + 1 / 16 + 1 / 64


@pytest.mark.parametrize(("side_px", "sensitivity"), [(512, 0.5), (1024, 0.6)])
def test_a_small_picture_or_a_raised_sensitivity_is_not_screened(side_px, sensitivity):
    assert run(bare(side_px, side_px), DECISION.at_sensitivity(sensitivity))[1] > 1.3

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from cracktrace.research.synthetic import coatings, distractors, finishes
from cracktrace.research.synthetic.layering import paint_enlarged, paint_in_front
from cracktrace.research.synthetic.random_scenes import add_brittle_crack, add_random_cracks
from cracktrace.research.synthetic.strokes import Stroke, draw


@given(st.floats(0.4, 20), st.floats(-0.6, 0.6))
def test_a_stroke_covers_its_width_times_its_length(width_px, slope):
    canvas = np.zeros((300, 200, 3), np.float32)
    ends_xy = np.array([[-50, 150.3 - 150 * slope], [250, 150.3 + 150 * slope]])
    draw(canvas, Stroke.through(ends_xy, width_px), np.ones(3))

    assert canvas[..., 0].sum() == pytest.approx(
        width_px * 200 * np.hypot(1, slope), rel=0.02, abs=3
    )


@given(st.integers(0, 1000))
@pytest.mark.parametrize("add_crack", [add_random_cracks, add_brittle_crack])
def test_a_random_cracks_mask_lies_on_a_dark_or_pale_line(add_crack, seed):
    canvas = np.full((128, 128, 3), 130, np.float32)
    mask = add_crack(np.random.default_rng(seed), canvas)
    beside = ndimage.binary_dilation(mask, iterations=3) & ~mask
    contrast = np.abs(canvas[mask][:, 1] / np.median(canvas[beside][:, 1]) - 1)

    assert np.percentile(contrast, 90) > 0.02


def test_distractors_are_seeded_and_finite():
    canvases = np.full((2, 96, 128, 3), 160, np.float32)
    for canvas in canvases:
        rng = np.random.default_rng(1)
        for factor in (1, 2, 4) * 50:
            paint_enlarged(rng, canvas, distractors.pick_distractor(rng), factor)

    assert np.array_equal(*canvases)
    assert np.isfinite(canvases).all()
    assert canvases.std() > 1


@given(st.integers(0, 1000))
def test_worked_surfaces_have_marks_and_no_light_below_black(seed):
    rng, flat = np.random.default_rng(seed), np.full((3, 96, 128, 3), 160, np.float32)
    coatings.paint_weld(rng, flat[2])
    coated = coatings.render_painted_steel(rng, (96, 128)), coatings.render_tiles(rng, flat[2])
    finishes.paint_tining(rng, flat[0])
    finishes.add_scan_lines(rng, flat[1])

    for canvas in (*flat, *coated, finishes.render_metal(rng, (96, 128))):
        assert canvas.shape == (96, 128, 3)
        assert 0 < canvas[..., 1].min() < canvas[..., 1].max() < np.inf


@pytest.mark.parametrize("factor", [1, 2, 4])
def test_a_thing_in_front_hides_what_it_covers_and_a_light_shadow_does_not(factor):
    def paint(rng, canvas):
        canvas[: len(canvas) // 4] = rng.uniform(50, 200)
        canvas[-len(canvas) // 4 :] *= 0.7

    canvas = np.full((128, 96, 3), 160, np.float32)
    is_hidden = paint_in_front(np.random.default_rng(0), canvas, paint, factor)

    assert is_hidden[:30].all()
    assert not is_hidden[34:].any()
    assert canvas[-20:] == pytest.approx(112, abs=0.1)

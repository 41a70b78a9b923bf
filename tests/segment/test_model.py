import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, sound_concrete
from scipy import ndimage

import cracktrace
from cracktrace.core.polylines import smooth
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_painting import paint_cracks
from cracktrace.research.synthetic.crack_shapes import grow_line, open_crack
from cracktrace.research.synthetic.noise import wave
from cracktrace.research.synthetic.strokes import Stroke, blend, draw, footprint
from cracktrace.segment.model import BUNDLED_MODEL, bundled_model


def test_a_crack_too_wide_for_the_native_pass_is_found_whole():
    rng = np.random.default_rng(0)
    canvas = surfaces.concrete(rng, (600, 1200))
    line_xy = grow_line(rng, np.array([0.0, 300]), 0, 1400, grain_px=25)
    truth = paint_cracks(
        rng, canvas, [open_crack(rng, line_xy, 60, tapers=(False, False))], darkness=0.85
    )
    result = cracktrace.inspect(photograph(rng, canvas))

    assert len(result.cracks) == 1
    assert (result.mask & truth).sum() > 0.8 * (result.mask | truth).sum()


def test_a_wide_crack_with_smooth_banks_is_found_and_measured():
    photo, _, truth = cracked_concrete(1, (700, 1500), 40)
    (crack,) = cracktrace.inspect(photo, mm_per_px=0.5).cracks

    assert crack.width_mean_mm == pytest.approx(20, rel=0.12)
    # A wide crack swallows the small turns of the line that drew it.
    assert crack.length_mm == pytest.approx(truth.length_px / 2, rel=0.12)


@pytest.mark.parametrize("width_px", [1.5, 4])
def test_a_rendered_crack_is_found_and_measured(width_px):
    photo, _, truth = cracked_concrete(1, (300, 600), width_px)
    result = cracktrace.inspect(photo, mm_per_px=0.5)
    (crack,) = result.cracks

    assert ndimage.label(result.mask, np.ones((3, 3)))[1] == 1
    assert 0.8 < crack.confidence <= 1
    assert crack.width_mean_mm == pytest.approx(width_px / 2, rel=0.12)
    assert crack.width_max_mm == pytest.approx(width_px / 2, rel=0.25)
    assert crack.length_mm == pytest.approx(truth.length_px / 2, rel=0.04)


@pytest.mark.parametrize("width_px", [130, 200, 300])
def test_an_opening_of_up_to_a_quarter_of_the_photo_is_one_crack_of_that_width(width_px):
    rng, (rows, columns) = np.random.default_rng(width_px), np.ogrid[:1200, :1800]
    canvas, middle = surfaces.concrete(rng, (1200, 1800)), 600 + 60 * wave(rng, 1800, 200)
    middle += 12 * wave(rng, 1800, 25)
    canvas[np.abs(rows - middle[columns]) < width_px / 2] = 20
    (crack,) = cracktrace.inspect(photograph(rng, canvas)).cracks

    assert crack.width_max_px == pytest.approx(width_px, rel=0.1)
    assert crack.length_px == pytest.approx(1800, rel=0.15)


def test_a_damp_patch_neither_hides_a_crack_nor_is_its_width():
    photo, _, truth = cracked_concrete(2, (500, 1400), 2.5)
    wet = cv2.polylines(
        np.zeros((500, 1400), np.float32), [truth.points_xy[450:950].astype("i4")], False, 1, 50
    )
    damp = photo * (1 - cv2.GaussianBlur(wet, (0, 0), 5)[..., None] * np.array([0.55, 0.62, 0.7]))
    (crack,) = cracktrace.inspect(damp.astype(np.uint8)).cracks

    assert crack.length_px == pytest.approx(truth.length_px, rel=0.06)
    assert crack.width_max_px < 4


BLACK, OTHER_INKS = (35, 35, 45), [(180, 35, 35), (30, 55, 165), (235, 235, 225)]


def beside_a_pen_line(ink):
    photo, _, truth = cracked_concrete(3, (400, 800), 2)
    canvas = photo.astype(np.float32)
    pen = footprint(
        Stroke.through(smooth(truth.points_xy, 10) + np.array([0, 32]), 9), canvas.shape
    )
    blend(canvas, pen.pixels, np.array(ink), 0.88 * pen.coverage)
    return cracktrace.inspect(photograph(np.random.default_rng(0), canvas, blur_px=0.4)), truth


@pytest.mark.parametrize("ink", [BLACK, *OTHER_INKS])
def test_a_pen_line_is_not_the_width_of_the_crack_beside_it(ink):
    assert beside_a_pen_line(ink)[0].widest.width_max_px == pytest.approx(2, abs=0.7)


KNOWN_FAULT = pytest.mark.xfail(strict=True, reason="Part of a wavy black line is still traced.")


@pytest.mark.parametrize("ink", [pytest.param(BLACK, marks=KNOWN_FAULT), *OTHER_INKS])
def test_a_pen_line_beside_a_crack_adds_no_length(ink):
    result, truth = beside_a_pen_line(ink)

    assert sum(crack.length_px for crack in result.cracks) == pytest.approx(
        truth.length_px, rel=0.1
    )


def test_a_bright_crack_in_dark_metal_is_found():
    rng, (_, _, truth) = np.random.default_rng(0), cracked_concrete(4, (300, 600), 2.5)
    canvas = 60 + 5 * rng.standard_normal((1, 600, 1)) + np.zeros((300, 600, 3))  # Machining marks.
    draw(canvas, truth, np.full(3, 170.0))
    (crack,) = cracktrace.inspect(photograph(rng, canvas.astype(np.float32))).cracks

    assert crack.length_px == pytest.approx(truth.length_px, rel=0.08)


def test_a_soft_photo_of_four_times_the_pixels_gives_the_same_crack():
    photo = cracked_concrete(5, (400, 900), 3)[0]
    (crack,) = cracktrace.inspect(photo, mm_per_px=0.2).cracks
    enlarged = cv2.resize(photo, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    (again,) = cracktrace.inspect(enlarged, mm_per_px=0.1).cracks

    assert again.length_mm == pytest.approx(crack.length_mm, rel=0.02)
    assert again.width_max_mm == pytest.approx(crack.width_max_mm, rel=0.08)


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (17, 9), (300, 400)])
def test_sound_concrete_of_any_size_has_no_cracks(shape):
    result = cracktrace.inspect(sound_concrete(shape=(500, 500))[: shape[0], : shape[1]])

    assert result.cracks == ()
    assert result.mask.shape == shape
    assert not result.mask.any()


def test_the_bundled_file_is_small_and_credits_its_data():
    card = bundled_model().card

    assert BUNDLED_MODEL.stat().st_size < 10_000_000
    assert len(card.trained_on) == 22
    assert all(credit.authors and credit.licence for credit in card.trained_on)
    assert b"site-packages" not in BUNDLED_MODEL.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"format_version":4', b'"format_version":9', "newer cracktrace"),
        (b'"tiling"', b'"tilinx"', "damaged"),
        (b"\ncracktrace", b"\nsomethings", "no cracktrace model card"),
    ],
)
def test_a_model_that_cannot_be_understood_is_refused(tmp_path, old, new, cause):
    (tmp_path / "m.onnx").write_bytes(BUNDLED_MODEL.read_bytes().replace(old, new))

    with pytest.raises(cracktrace.UsageError, match=cause):
        cracktrace.Model(tmp_path / "m.onnx")


def test_inspection_starts_onnx_runtime_silenced_and_needs_no_torch():
    program = """
import os, sys
seen = []
class Watch:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            seen.append(os.environ["ORT_DISABLE_TELEMETRY"])
sys.meta_path.insert(0, Watch())
import cracktrace, numpy
cracktrace.inspect(numpy.zeros((40, 40, 3), "uint8"))
print(seen, "torch" in sys.modules)
"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}

    assert subprocess.check_output([sys.executable, "-c", program], env=environment).split() == [
        b"['1']",
        b"False",
    ]

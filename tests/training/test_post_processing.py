from types import SimpleNamespace

import numpy as np
import pytest
from fixtures import cracked_concrete

import cracktrace
from cracktrace.research.evaluation.protocols import find_protocol
from cracktrace.research.training.fitting.post_processing import pick_post_processing
from cracktrace.segment.card import Decision, PostProcessing, Tiling
from cracktrace.segment.segmenter import Segmenter

WIDE, THIN, SPECK = np.s_[10:20, 10:110], np.s_[50:52, 10:110], np.s_[100:105, 100:105]


def paint(*marks):
    picture = np.zeros((128, 128), np.float32)
    for window, value in marks:
        picture[window] = value
    return picture


@pytest.mark.parametrize(
    ("crack", "predicted", "expected"),
    [
        ([WIDE], [(WIDE, 0.9)], (0.5, 3, 30)),  # Nothing beats the paper's values.
        ([WIDE], [(WIDE, 0.35)], (0.3, 3, 30)),
        ([WIDE], [(WIDE, 0.9), (np.s_[60:80, :50], 0.65)], (0.7, 3, 30)),
        ([WIDE, THIN], [(WIDE, 0.9), (THIN, 0.9)], (0.5, 0, 30)),
        ([WIDE], [(WIDE, 0.9), (np.s_[60:64, :100], 0.9)], (0.5, 5, 30)),
        ([WIDE, SPECK], [(WIDE, 0.9), (SPECK, 0.9)], (0.5, 3, 10)),
        ([WIDE], [(WIDE, 0.9), (np.s_[60:67, 60:67], 0.9)], (0.5, 3, 60)),
    ],
)
def test_the_values_that_recover_the_label_are_picked(crack, predicted, expected):
    label = paint(*((window, 1) for window in crack)) > 0
    sample = SimpleNamespace(load=lambda: (None, label))
    predictor = SimpleNamespace(raw=lambda *_, **__: paint(*predicted))
    picked = pick_post_processing([sample], predictor, find_protocol("cghn-net", 0))
    rules = picked.post_processing

    assert (picked.threshold, rules.opening_px, rules.min_area_px2) == expected


@pytest.mark.parametrize("shrink", [1, 2])
@pytest.mark.parametrize(
    ("opening_px", "min_area_px2", "kept"),
    [(3, 30, [1, 0, 0]), (0, 30, [1, 1, 0]), (3, 25, [1, 0, 1])],
)
def test_inspection_post_processes_in_the_networks_pixels(shrink, opening_px, min_area_px2, kept):
    drawn = paint((WIDE, 255), (THIN, 255), (SPECK, 255)).astype(np.uint8)
    rgb = np.dstack([drawn.repeat(shrink, 0).repeat(shrink, 1)] * 3)
    rules = PostProcessing(opening_px=opening_px, min_area_px2=min_area_px2)
    mask = Segmenter(
        lambda tile: {"crack": tile[..., 0] / 255},
        Tiling(multiple_px=1, context_px=0, tile_px=256, shrink=shrink),
        Decision(post_processing=rules),
    ).mask(rgb)

    shares = [mask[::shrink, ::shrink][window].mean() for window in (WIDE, THIN, SPECK)]
    assert shares == pytest.approx(kept, abs=0.01)
    assert not mask[rgb[..., 0] == 0].any()


def test_a_trained_model_carries_its_picks_into_inspect_and_evaluate(
    cli, dataset, recipe, tmp_path
):
    command = ("train", dataset, "--out", tmp_path / "run", "--recipe")
    trained = cli(*command, recipe("validation.checks = 0"))
    model, photo = cracktrace.Model(tmp_path / "run/model.onnx"), cracked_concrete()[0]
    scores, rules = model.card.validation_scores, model.card.decision.post_processing
    result = cracktrace.evaluate(dataset, model=model, protocol="cghn-net", split="test")

    assert f"least area of {rules.min_area_px2} px" in trained.err
    assert scores["picked_iou"] >= max(scores["iou"], scores["raw_iou"])
    assert f"least area of {rules.min_area_px2} px" in result.protocol_note
    assert cracktrace.inspect(photo, model=model).mask.any()

    cli(*command, recipe("validation.checks = 0\ndecision.post_processing.min_area_px2 = 99999"))
    assert not cracktrace.inspect(photo, model=tmp_path / "run/model.onnx").mask.any()

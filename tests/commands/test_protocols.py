import json

import numpy as np
import pytest
from fixtures import save, sound_concrete

from cracktrace import evaluate
from cracktrace.research.evaluation.predictors import ModelPredictor
from cracktrace.segment.card import Decision, Tiling
from cracktrace.segment.segmenter import Segmenter


@pytest.fixture
def scores(cli, tmp_path):
    def run(protocol, *pairs):
        for number, (label, predicted) in enumerate(pairs):
            save(tmp_path / f"set/images/{number}.png", sound_concrete(shape=label.shape[:2]))
            save(tmp_path / f"set/masks/{number}.png", label)
            save(tmp_path / f"guess/{number}.png", predicted)
        arguments = (tmp_path / "set", "--predictions", tmp_path / "guess", "--protocol", protocol)
        result = json.loads(cli("evaluate", *arguments, "--json").out)
        assert result["protocol"] == protocol
        return result["datasets"][0]

    return run


def boxes(*windows, side_px=256):
    mask = np.zeros((side_px, side_px), bool)
    for window in windows:
        mask[window] = True
    return mask


WIDE, THIN, SPECK = np.s_[10:20, :100], np.s_[50:52, :100], np.s_[100:105, 100:105]


def test_pooled_counts_include_crack_free_images(scores):
    row = scores(
        "pooled",
        (boxes(WIDE), boxes(WIDE)),
        (boxes(THIN), boxes()),
        (boxes(), boxes(SPECK)),
        (boxes(), boxes()),
    )
    background = 4 * 256**2 - 1000

    assert row["f1"] == pytest.approx(2000 / (2000 + 200 + 25))
    assert row["two_class_miou"] == pytest.approx(
        (1000 / 1225 + (background - 225) / background) / 2
    )
    assert row["false_alarm_rate"] == 0.5


def test_cghn_net_averages_images_before_and_after_clean_up(scores):
    pairs = [
        (boxes(WIDE, THIN), boxes(WIDE, THIN, SPECK)),
        (boxes(WIDE), boxes()),
        (boxes(), boxes(SPECK)),
    ]
    row = scores("cghn-net", *pairs)

    assert row["raw_iou"] == pytest.approx(1200 / 1225 / 2)
    assert row["iou"] == pytest.approx(1000 / 1200 / 2)
    assert (row["precision"], row["fp_area"]) == (0.5, 0)
    assert row["raw_fp_area"] == pytest.approx(25 / 256**2 / 2)
    assert (row["raw_false_alarm_rate"], row["false_alarm_rate"]) == (1, 0)
    assert scores("cghn-net-no-opening", *pairs)["iou"] == 0.5


def test_cghn_net_reads_red_strokes_and_halves_them(scores):
    label, unmarked = sound_concrete(shape=(512, 512)), sound_concrete(shape=(512, 512))
    label[20:40, :200] = (151, 79, 79)
    label[300:320] = (150, 0, 0)
    row = scores("cghn-net", (label, boxes(WIDE)), (unmarked, boxes(side_px=512)))

    assert (row["iou"], row["crack_free_images"]) == (1, 1)


def test_bgcrack_gives_the_worked_soft_dice(scores):
    label = np.tile([False, False, True, True], (4, 1))
    row = scores("bgcrack", (label, np.tile(np.array([26, 51, 179, 229], np.uint8), (4, 1))))

    assert row["soft_mi_dice"] == pytest.approx(0.820513, abs=1e-3)
    assert row["mi_iou"] == 1


def test_bgcrack_averages_over_images_with_empty_labels_too(scores):
    alarm = scores("bgcrack", (boxes(WIDE), boxes(WIDE)), (boxes(), boxes(SPECK)))
    quiet = scores("bgcrack", (boxes(WIDE), boxes(SPECK)), (boxes(), boxes()))

    for row in (alarm, quiet):
        assert (row["mi_iou"], row["soft_mi_dice"]) == pytest.approx((0.5, 0.5), abs=1e-6)
    assert (alarm["false_alarm_rate"], quiet["false_alarm_rate"]) == (1, 0)


@pytest.mark.parametrize(("size_px", "iou"), [(None, 0), (512, 1), (0, 1)])
def test_cghn_net_scores_at_the_size_that_is_asked_for(tmp_path, size_px, iou):
    # Four pixels wide, so that it survives the opening only if it is not halved first.
    line = boxes(np.s_[100:104], side_px=512)
    save(tmp_path / "set/images/a.png", sound_concrete(shape=line.shape))
    for folder in ("set/masks", "guess"):
        save(tmp_path / folder / "a.png", line)
    options = {"protocol": "cghn-net", "size_px": size_px, "warn": print}
    result = evaluate(tmp_path / "set", predictions=tmp_path / "guess", **options)

    assert result.datasets[0].scores["iou"] == iou


def test_soft_scores_see_unrounded_probabilities():
    tiling = Tiling(multiple_px=1, context_px=0, tile_px=64)
    faint = Segmenter(
        lambda tile: {"crack": np.full(tile.shape[:2], 1e-4, np.float32)}, tiling, Decision()
    )

    assert ModelPredictor(faint).raw(None, sound_concrete()) == pytest.approx(1e-4)


def test_ois_lets_each_image_pick_its_threshold_and_ods_does_not(scores):
    def guess(crack, speck):
        return (boxes(WIDE) * crack + boxes(SPECK) * speck).astype(np.uint8)

    row = scores("best-threshold", (boxes(WIDE), guess(200, 150)), (boxes(WIDE), guess(100, 50)))

    assert row["ois"] == 1
    assert row["ods"] == pytest.approx(4000 / 4025)
    assert 50 / 255 < row["ods_threshold"] < 100 / 255


def test_a_misspelt_protocol_is_corrected(cli, tmp_path):
    assert "Did you mean cghn-net?" in cli("evaluate", tmp_path, "--protocol", "cghnnet").err


def test_a_hairline_that_resizing_erases_does_not_make_its_photo_crack_free(scores):
    pairs = [(boxes(np.s_[row], side_px=512),) * 2 for row in (100, 101)]
    row = scores("cghn-net-no-opening", *pairs)

    assert (row["dice"], row["crack_free_images"]) == (1, 0)

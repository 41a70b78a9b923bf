import json

import numpy as np
import pytest
from fixtures import labelled_set, save, sound_concrete
from label_writers import coco, photo, write

from cracktrace.research.evaluation.api import evaluate


def stripe(columns):
    mask = np.zeros((40, 100), bool)
    mask[20, columns] = True
    return mask


@pytest.fixture
def scored(tmp_path):
    for name in ("a", "b"):
        save(tmp_path / f"set/images/{name}.jpg", sound_concrete(shape=(40, 100)))
        save(tmp_path / f"set/masks/{name}.png", stripe(slice(10, 90)))
    save(tmp_path / "guess/a.png", stripe(slice(0, 90)))
    save(tmp_path / "guess/b.png", stripe(slice(10, 50)).astype(np.uint8))
    return ("evaluate", tmp_path / "set", "--predictions", tmp_path / "guess")


def test_predictions_get_the_scores_worked_by_hand(cli, scored):
    (row,) = json.loads(cli(*scored, "--json").out)["datasets"]

    assert row["precision"] == pytest.approx(120 / 130)
    assert row["recall"] == pytest.approx(120 / 160)
    assert row["f1"] == pytest.approx(240 / 290)
    assert row["iou"] == pytest.approx(120 / 170)
    assert row["cliou"] == pytest.approx(124 / (124 + 6 + 36))
    assert row["false_alarm_rate"] is None
    assert "0.828" in cli(*scored).out


def test_a_missing_prediction_gives_no_score(cli, scored, tmp_path):
    (tmp_path / "guess/b.png").unlink()
    run = cli(*scored, "--json")

    assert (run.status, run.out) == (1, "")
    assert "b.jpg" in run.err


def test_a_dark_red_mask_is_a_mask_and_black_on_white_is_refused(cli, scored, tmp_path):
    save(tmp_path / "guess/b.png", stripe(slice(10, 50)) * np.uint8(100))
    assert "0.828" in cli(*scored).out

    save(tmp_path / "guess/b.png", ~stripe(slice(10, 50)))
    assert "black on white" in cli(*scored).err


def test_every_unpaired_file_is_named(cli, scored, tmp_path):
    (tmp_path / "set/masks/b.png").rename(tmp_path / "set/masks/c.png")
    run = cli(*scored)

    assert run.status == 2
    assert "b.jpg" in run.err
    assert "c.png" in run.err


def test_the_model_is_scored_on_labelled_and_crack_free_sets(cli, tmp_path):
    labelled_set(tmp_path / "walls", 2, (200, 320))
    save(tmp_path / "sound/Uncracked/a.png", sound_concrete())
    save(tmp_path / "sound/cracked/unlabelled.png", sound_concrete())
    result = json.loads(cli("evaluate", tmp_path / "walls", tmp_path / "sound", "--json").out)
    walls, sound = result["datasets"]

    assert result["mean_cliou"] == walls["cliou"] > 0.9
    assert (sound["images"], sound["false_alarm_rate"], sound["f1"]) == (1, 0, None)


def test_unlabelled_photos_are_crack_free_only_if_the_user_says_so(cli, tmp_path):
    folder = labelled_set(tmp_path, 2, (200, 320)) / "images"
    refused = cli("evaluate", folder)
    (row,) = json.loads(cli("evaluate", "--crack-free", folder, "--json").out)["datasets"]

    assert refused.status == 2
    assert row["false_alarm_rate"] == 1


def test_no_photo_is_left_out_silently(cli, tmp_path):
    for name in ("set/images/a.png", "set/labels/a.png", "set/uncracked/b.png"):
        save(tmp_path / name, sound_concrete())
    (row,) = json.loads(cli("evaluate", "--crack-free", tmp_path / "set", "--json").out)["datasets"]

    assert row["images"] == 3


def test_labelled_and_crack_free_photos_may_share_a_name(cli, tmp_path):
    for name in ("images", "uncracked"):
        save(tmp_path / f"set/{name}/1.jpg", sound_concrete(shape=(40, 100)))
        save(tmp_path / f"guess/{name}/1.png", stripe(slice(50 * (name == "images"))))
    save(tmp_path / "set/masks/1.png", stripe(slice(50)))
    run = cli("evaluate", tmp_path / "set", "--predictions", tmp_path / "guess", "--json")
    (row,) = json.loads(run.out)["datasets"]

    assert (row["f1"], row["false_alarm_rate"]) == (1, 0)


@pytest.mark.parametrize(
    ("prediction", "other"), [("_pre", "_lab"), ("_pred", ""), ("", "_gt"), ("_pred", "_mask")]
)
def test_labels_saved_beside_predictions_are_named_and_not_scored(
    cli, scored, tmp_path, prediction, other
):
    for name in "ab":
        (tmp_path / f"guess/{name}.png").rename(tmp_path / f"guess/{name}{prediction}.png")
        save(tmp_path / f"guess/{name}{other}.png", stripe(slice(10, 90)))
    run = cli(*scored)
    (tmp_path / f"guess/b{prediction}.png").unlink()

    assert "0.828" in run.out
    assert f"a{other}.png, b{other}.png" in run.err
    assert cli(*scored).status == 1


@pytest.mark.parametrize(
    ("prediction", "other"),
    [("{}_unet", "{}_lab"), ("{}_unet", "{}"), ("unet/{}", "{}"), ("unet/{}", "truth/{}")],
)
def test_where_names_leave_it_open_both_files_are_named(cli, scored, tmp_path, prediction, other):
    for name in "ab":
        (tmp_path / f"guess/{name}.png").unlink()
        save(tmp_path / f"guess/{prediction.format(name)}.png", stripe(slice(0, 50)))
        save(tmp_path / f"guess/{other.format(name)}.png", stripe(slice(10, 90)))
    run = cli(*scored)

    assert (bool(run.status), run.out) == (True, "")
    assert all(f"{name.format('a')}.png" in run.err for name in (prediction, other))


def test_a_copy_of_the_photo_is_no_prediction(cli, scored, tmp_path):
    save(tmp_path / "guess/b.png", sound_concrete(shape=(40, 100)))

    assert "b.png, shows the photo itself" in cli(*scored).err


def test_photos_that_an_export_lists_without_shapes_are_counted_aloud(cli, tmp_path):
    content = coco(["a.jpg", "b.jpg", "c.jpg"])
    del content["annotations"][1:]
    write(tmp_path / "all.json", content)
    for name in ("a", "b", "c", "uncracked/d"):
        photo(tmp_path / f"{name}.jpg")
    run = cli("evaluate", tmp_path, "--json")

    assert json.loads(run.out)["datasets"][0]["empty_labels"] == 2
    assert all(text in run.err for text in ("2 of 4 photos (b.jpg, c.jpg)", "drawn as lines"))


def test_python_gets_what_the_command_prints(cli, scored, tmp_path):
    steps = []
    result = evaluate(
        str(tmp_path / "set"),
        predictions=tmp_path / "guess",
        progress=lambda done, total, _: steps.append((done, total)),
    )

    assert result.to_dict() == json.loads(cli(*scored, "--json").out)
    assert result.datasets[0].image_scores["b.jpg"]["recall"] == 0.5
    assert steps == [(1, 2), (2, 2)]

import hashlib

import numpy as np
import pytest
import torch
from fixtures import bar, cracked_concrete, labelled_set, save, shaded, sound_concrete

from cracktrace import UsageError
from cracktrace.nn import load_run
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS
from cracktrace.research.training.data.augment import crop_at_random, pick_focus
from cracktrace.research.training.data.crops import CropSampler
from cracktrace.research.training.data.epochs import EpochSampler
from cracktrace.research.training.data.labels import CRACK, FALSE_ALARM, UNKNOWN, label_dark_pixels
from cracktrace.research.training.data.photo_cache import LabelledPhoto, PhotoCache
from cracktrace.research.training.data.pseudo_labels import make_pseudo_label
from cracktrace.research.training.data.split import load_training_data
from cracktrace.research.training.fitting import feeding
from cracktrace.research.training.recipe import Source, load_recipe
from cracktrace.segment.model import Model


def split_of(folder, **source):
    recipe = load_recipe("tracenet").model_copy(update={"sources": (Source(**source),)})
    return load_training_data(folder, recipe).splits[0]


def test_the_steelcrack_layout_gives_its_own_splits_and_edge_files(tmp_path, recipe):
    edges = np.zeros((64, 64), bool)
    edges[5] = True
    for split, count in (("Train", 3), ("Validation", 2), ("Test", 1)):
        labelled_set(tmp_path / split, count, (64, 64), first_seed=10 * count)
        for number in range(10 * count, 11 * count):
            save(tmp_path / split / f"edges/{number}.png", edges)
    split = split_of(tmp_path)
    batch = EpochSampler(load_recipe(str(recipe('input.augmentation = "none"'))), [split]).batch(0)

    assert {s.photo.path.parts[-3] for s in split.training} == {"Train"}
    assert [s.photo.path.parts[-3] for s in split.validation] == ["Validation"] * 2
    assert (batch["edges"] == edges).all()


def test_an_epoch_shows_every_photo_once_in_a_new_order(tmp_path, recipe):
    for number in range(8):
        save(tmp_path / f"images/{number}.png", np.full((64, 64), number, np.uint8))
        save(tmp_path / f"masks/{number}.png", np.eye(64, dtype=bool))
    split = split_of(tmp_path, validation_share=0)
    epochs = EpochSampler(load_recipe(str(recipe('input.augmentation = "none"'))), [split])
    seen = np.concatenate([epochs.batch(step)["photos"][:, 0, 0, 0] for step in range(4)]).tolist()

    assert sorted(seen[:8]) == sorted(seen[8:]) == list(range(8))
    assert seen[:8] != seen[8:]


@pytest.mark.parametrize(
    ("stream", "changes"),
    [
        (EpochSampler, "input = { resize_px = 80, near_crack_share = 1 }"),
        (CropSampler, 'input.augmentation = "tracenet"'),
    ],
)
def test_labels_follow_their_photos_through_augmentation(
    dataset, recipe, stream, changes, monkeypatch
):
    monkeypatch.setattr("cracktrace.research.training.data.scenes.fade_crack", lambda *_: None)
    batches = stream(load_recipe(str(recipe(changes))), [split_of(dataset)])
    for step in range(5):
        for photo, label in zip(*batches.batch(step).values(), strict=True):
            if (label == CRACK).sum() > 50:
                assert photo[label == CRACK].mean() < 0.8 * photo[label != CRACK].mean()
    assert np.array_equal(
        batches.batch(1)["photos"][1::2], batches.batch(1, slice(1, None, 2))["photos"]
    )


def test_a_loose_label_is_narrowed_to_the_crack_or_marked_unknown():
    crack, loose = bar(60, 4, side_px=160), bar(140, 14, side_px=160) > 0.5
    label = label_dark_pixels(shaded(crack), loose)

    assert (label[:, 80] == CRACK).sum() == pytest.approx(4, abs=1)
    assert (label[loose[:, 20], 20] == UNKNOWN).all()
    assert not label[~loose].any()


def test_a_teacher_labels_cracked_photos_and_leaves_a_blank_one_unknown():
    (photo, mask, _), teacher = cracked_concrete(), load_run("bundled")
    cracks = make_pseudo_label(teacher, photo) == CRACK

    assert (cracks & mask).sum() > 0.7 * (cracks | mask).sum()
    assert (make_pseudo_label(teacher, sound_concrete()) == UNKNOWN).all()


def test_a_recipe_trains_its_teacher_first_and_credits_model_labels(cli, tmp_path):
    labelled_set(tmp_path / "set/labelled", 3)
    save(tmp_path / "set/labelled/cracked/a.png", cracked_concrete(9)[0])
    quick = 'base = "tracenet"\npick_thresholds = false\nschedule.steps = 2\ninput.crop_px = 64\n'
    first = '[[sources]]\nfolder = "labelled"\n'
    second = '[[sources]]\nfolder = "labelled/cracked"\nlabels = "model"\n'
    (tmp_path / "teacher.toml").write_text(quick + first)
    student = f"teacher = '{tmp_path / 'teacher.toml'}'\nstart = 'teacher'\nmix.transplanted = 1\n"
    student += "loss.teacher_share = 0.5\n"
    (tmp_path / "student.toml").write_text(student + quick + first + second)
    run = cli(
        "train", tmp_path / "set", "--recipe", tmp_path / "student.toml", "--out", tmp_path / "run"
    )
    card = Model(tmp_path / "run/model.onnx").card

    assert run.status == 0
    assert card.started_from.startswith("a teacher of 2 steps")
    assert card.trained_on[1].note == "1 photo, model-labelled."
    assert run.err.count("not read") == 1  # By the teacher.


def test_a_recipe_cannot_teach_itself(cli, tmp_path):
    labelled_set(tmp_path / "set", 3)
    recipe = tmp_path / "own.toml"
    recipe.write_text(f"base = 'tracenet'\nteacher = '{recipe}'\n")
    run = cli("train", tmp_path / "set", "--recipe", recipe, "--out", tmp_path / "run")

    assert run.status == 2
    assert "circle" in run.err


def test_crops_dwell_on_a_false_alarm_and_teach_it_as_background():
    rgb, label = np.full((900, 900, 3), 200, np.uint8), np.zeros((900, 900), np.uint8)
    rgb[40:50, 40:90], label[40:50, 40:90] = 0, FALSE_ALARM
    photo, rng = (
        LabelledPhoto(rgb, label, np.zeros(label.shape, np.int16)),
        np.random.default_rng(0),
    )
    crops = [
        crop_at_random(rng, photo, 96, zoom=1, focus=pick_focus(rng, photo, ())) for _ in range(20)
    ]

    assert sum(crop.canvas.min() < 50 for crop in crops) > 8
    assert set(np.unique([crop.label for crop in crops])) == {0, FALSE_ALARM}


def test_pen_strokes_keep_their_middle_and_a_class_map_marks_the_rest(tmp_path):
    strokes, classes = np.zeros((64, 64), bool), np.zeros((64, 64), np.uint8)
    strokes[10:19], classes[30:40], classes[50:60] = True, 150, 90
    save(tmp_path / "images/a.png", sound_concrete(shape=(64, 64)))
    save(tmp_path / "masks/a.png", strokes)
    table = {"folder": "classes", "unknown": [150], "false_alarm": [90]}
    split = split_of(tmp_path, labels="strokes", classes=table)
    photos = PhotoCache([(split.training[0], split)])

    with pytest.raises(UsageError, match="needs a class map"):
        photos[0]
    save(tmp_path / "classes/a.png", classes)
    column = photos[0].label[:, 32]
    assert np.flatnonzero(column == CRACK).tolist() == [12, 13, 14, 15, 16]
    assert np.flatnonzero(column == UNKNOWN).tolist() == [10, 11, 17, 18, *range(30, 40)]
    assert np.flatnonzero(column == FALSE_ALARM).tolist() == list(range(50, 60))


@pytest.mark.parametrize("zoom", [0.2, 1, 3])
def test_a_label_follows_its_photo_however_often_it_is_mirrored(zoom):
    label = np.zeros((60, 90), np.uint8)
    label[10:35, 20:60] = CRACK
    rgb = np.dstack([np.where(label, 0, 200).astype(np.uint8)] * 3)
    for seed in range(8):
        photo = LabelledPhoto(rgb, label, label.astype(np.int16))
        crop, *labels = crop_at_random(np.random.default_rng(seed), photo, 256, zoom=zoom)

        assert all(((crop[..., 0] < 100) == (own == CRACK)).mean() > 0.95 for own in labels)


def test_replayed_crops_are_the_latest_and_keep_their_labels(monkeypatch):
    monkeypatch.setattr(feeding, "_MOST_KEPT_BYTES", 4 * 4 * 64**2)

    def batch(level):
        labels = torch.rand(2, 64, 64) < 0.5
        photos = (level * labels[..., None].expand(-1, -1, -1, 3)).to(torch.uint8)
        return {"photos": photos, "labels": labels}

    torch.manual_seed(0)
    replay = feeding.Replay(batch(0))
    replay.add(batch(200))
    replay.add(batch(200))
    for _ in range(20):
        photos, labels = replay.draw().values()

        assert photos.shape == (2, 32, 32, 3)
        assert torch.equal(photos[..., 1] > 80, labels)


@pytest.mark.parametrize("zoom", [0.5, 0.75, 1.5])
def test_a_crop_that_is_shown_at_another_scale_keeps_its_answers(zoom, monkeypatch):
    monkeypatch.setattr(feeding, "_MOST_KEPT_BYTES", 0)
    crack = torch.zeros(1, 192, 192, dtype=torch.bool)
    crack[:, :, 80:112] = True
    parts = {"photos": (200 * crack[..., None].expand(-1, -1, -1, 3)), "labels": CRACK * crack}
    parts |= {"taught": 255 * crack, "areas": 8 * crack}
    torch.manual_seed(0)
    photos, labels, taught, areas = (
        feeding.Replay({k: v.byte() for k, v in parts.items()}).draw(zoom).values()
    )
    shown = photos[..., 1] > photos[..., 1].max() / 2

    assert shown.sum() / len(shown[0]) == pytest.approx(32 * zoom, abs=1.5)
    assert all(
        (own != shown).float().mean() < 0.02 for own in (labels == CRACK, taught > 127, areas == 8)
    )


def test_a_recipe_checks_the_release_that_it_starts_from(cli, tmp_path):
    labelled_set(tmp_path / "set", 3)
    right = hashlib.sha256(BUNDLED_WEIGHTS.read_bytes()).hexdigest()
    for sha256, status in (("0" * 64, 2), (right, 0)):
        (tmp_path / "r.toml").write_text(
            f"start = 'release'\nrelease = {{ file = '{BUNDLED_WEIGHTS}', sha256 = '{sha256}' }}\n"
            "network.name = 'tracenet2'\ninput.crop_px = 64\n"
            "schedule = { steps = 2, batch_size = 2, optimiser = 'muon', learning_rate = 1e-5 }"
        )
        run = cli(
            "train", tmp_path / "set", "--recipe", tmp_path / "r.toml", "--out", tmp_path / "run"
        )

        assert run.status == status
    assert right in Model(tmp_path / "run/model.onnx").card.started_from

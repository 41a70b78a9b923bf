import re

import numpy as np
import pytest
from fixtures import bar, cracked_concrete, labelled_set, save, shaded

from cracktrace.training.crops import Crops
from cracktrace.training.epochs import Epochs
from cracktrace.training.labels import CRACK, UNKNOWN, narrowed_label
from cracktrace.training.recipe import Source, load_recipe
from cracktrace.training.split import split_source


def test_crops_of_one_photo_stay_on_one_side(tmp_path):
    for name in (f"{photo}-{crop}.png" for photo in range(10) for crop in range(3)):
        for folder in ("images", "masks"):
            save(tmp_path / folder / name, np.zeros((4, 4), np.uint8))
    split = split_source(tmp_path, Source(validation_share=0.2, group_pattern=re.compile("^[^-]+")))
    training, validation = (
        {s.photo.name[0] for s in part} for part in (split.training, split.validation)
    )

    assert (len(training), len(validation), len(training | validation)) == (8, 2, 10)


def test_the_steelcrack_layout_gives_its_own_splits_and_edge_files(tmp_path, recipe):
    edges = np.zeros((64, 64), bool)
    edges[5] = True
    for split, count in (("Train", 3), ("Validation", 2), ("Test", 1)):
        labelled_set(tmp_path / split, count, (64, 64))
        for number in range(count):
            save(tmp_path / split / f"edges/{number}.png", edges)
    split = split_source(tmp_path, Source())
    _, _, batch_edges = Epochs(
        load_recipe(str(recipe('input.augmentation = "none"'))), [split]
    ).batch(0)

    assert {s.photo.path.parts[-3] for s in split.training} == {"Train"}
    assert [s.photo.path.parts[-3] for s in split.validation] == ["Validation"] * 2
    assert (batch_edges == edges).all()


def test_an_epoch_shows_every_photo_once_in_a_new_order(tmp_path, recipe):
    for number in range(8):
        save(tmp_path / f"images/{number}.png", np.full((64, 64), number, np.uint8))
        save(tmp_path / f"masks/{number}.png", np.zeros((64, 64), bool))
    split = split_source(tmp_path, Source(validation_share=0))
    epochs = Epochs(load_recipe(str(recipe('input.augmentation = "none"'))), [split])
    seen = np.concatenate([epochs.batch(step)[0][:, 0, 0, 0] for step in range(4)]).tolist()

    assert sorted(seen[:8]) == sorted(seen[8:]) == list(range(8))
    assert seen[:8] != seen[8:]


@pytest.mark.parametrize(
    ("stream", "changes"),
    [
        (Epochs, "input = { resize_px = 80, near_crack_share = 1 }"),
        (Crops, 'input.augmentation = "tracenet"'),
    ],
)
def test_labels_follow_their_photos_through_augmentation(dataset, recipe, stream, changes):
    batches = stream(load_recipe(str(recipe(changes))), [split_source(dataset, Source())])
    for step in range(5):
        for photo, label in zip(*batches.batch(step), strict=True):
            if (label == CRACK).sum() > 50:
                assert photo[label == CRACK].mean() < 0.8 * photo[label != CRACK].mean()
    assert np.array_equal(batches.batch(1)[0], batches.batch(1)[0])


def test_a_loose_label_is_narrowed_to_the_crack_or_marked_unknown():
    crack, loose = bar(60, 4, side_px=160), bar(140, 14, side_px=160) > 0.5
    label = narrowed_label(shaded(crack), loose)

    assert (label[:, 80] == CRACK).sum() == pytest.approx(4, abs=1)
    assert (label[loose[:, 20], 20] == UNKNOWN).all()
    assert not label[~loose].any()


def test_red_strokes_are_never_taken_for_a_plain_mask(cli, tmp_path):
    photo, mask, _ = cracked_concrete()
    save(tmp_path / "images/a.png", photo // 2)
    save(tmp_path / "masks/a.png", np.where(mask[..., None], np.uint8([255, 0, 0]), photo // 2))

    assert "drawn over the photo" in cli("evaluate", tmp_path).err

import numpy as np
import pytest
from fixtures import bar, labelled_set, save, shaded

from cracktrace.training.crops import Crops
from cracktrace.training.epochs import Epochs
from cracktrace.training.labels import CRACK, UNKNOWN, narrowed_label
from cracktrace.training.recipe import Source, load_recipe
from cracktrace.training.split import training_data


def split_of(folder, **source):
    recipe = load_recipe("tracenet").model_copy(update={"sources": (Source(**source),)})
    return training_data(folder, recipe).splits[0]


def test_the_steelcrack_layout_gives_its_own_splits_and_edge_files(tmp_path, recipe):
    edges = np.zeros((64, 64), bool)
    edges[5] = True
    for split, count in (("Train", 3), ("Validation", 2), ("Test", 1)):
        labelled_set(tmp_path / split, count, (64, 64), first_seed=10 * count)
        for number in range(10 * count, 11 * count):
            save(tmp_path / split / f"edges/{number}.png", edges)
    split = split_of(tmp_path)
    _, _, batch_edges = Epochs(
        load_recipe(str(recipe('input.augmentation = "none"'))), [split]
    ).batch(0)

    assert {s.photo.path.parts[-3] for s in split.training} == {"Train"}
    assert [s.photo.path.parts[-3] for s in split.validation] == ["Validation"] * 2
    assert (batch_edges == edges).all()


def test_an_epoch_shows_every_photo_once_in_a_new_order(tmp_path, recipe):
    for number in range(8):
        save(tmp_path / f"images/{number}.png", np.full((64, 64), number, np.uint8))
        save(tmp_path / f"masks/{number}.png", np.eye(64, dtype=bool))
    split = split_of(tmp_path, validation_share=0)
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
    batches = stream(load_recipe(str(recipe(changes))), [split_of(dataset)])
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

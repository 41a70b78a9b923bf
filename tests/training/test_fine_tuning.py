import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from fixtures import bar, cracked_concrete, labelled_set, save, sound_concrete
from judges import literal_segmenter, photo_of

import cracktrace
from cracktrace.core.progress import silent
from cracktrace.research.training.data.pieces import Pieces
from cracktrace.research.training.data.split import load_training_data
from cracktrace.research.training.fitting.refitting import ValidationSet
from cracktrace.research.training.judge.regression import Rows, fit_regression
from cracktrace.research.training.recipe import load_recipe
from cracktrace.segment.model import bundled_model

RECIPE = load_recipe("tracenet")


def add(folder, name, seed, change=lambda pixels: pixels):
    photo, mask, _ = cracked_concrete(seed, (96, 128))
    save(folder / f"images/{name}.png", change(photo))
    save(folder / f"masks/{name}.png", change(mask))


def names(samples):
    return {sample.photo.name.removesuffix(".png") for sample in samples}


@pytest.mark.parametrize("length_px", [142, 78])
def test_the_default_is_to_fine_tune_and_compare_with_the_bundled_model(cli, tmp_path, length_px):
    dataset = labelled_set(tmp_path / "set", 6, (96, length_px + 50))
    result = cli("train", dataset, "--out", tmp_path / "run", "--minutes", 0.05)
    model = cracktrace.Model(tmp_path / "run/model.onnx")
    bundled, new = map(float, re.search(r"clIoU +(\S+) +(\S+)", result.err).groups())

    assert result.status == 0
    assert 0 < model.card.steps < 100
    assert bundled_model().sha256 in model.card.started_from
    assert model.card.trained_on[0].note.startswith("5 photos, 5 with cracks; 1 more held out")
    assert new == round(model.card.validation_scores["cliou"], 3) > 0.7
    assert bundled > 0.7
    assert len(cracktrace.inspect(cracked_concrete()[0], model=model).cracks) == 1


def test_a_model_that_has_learnt_nothing_is_called_no_better(cli, dataset, tmp_path):
    recipe = tmp_path / "r.toml"
    recipe.write_text(
        'base = "tracenet"\npick_thresholds = false\n'
        "schedule = { steps = 1, learning_rate = 1e-9, batch_norm_momentum = 1e-9 }"
    )

    assert "no better" in cli("train", dataset, "--out", tmp_path / "run", "--recipe", recipe).err


@pytest.mark.parametrize("pattern", [None, "^[^-]+"])
def test_crops_of_one_photo_stay_on_one_side(tmp_path, pattern):
    for seed in range(30):
        add(tmp_path, f"w{seed // 3}-{seed % 3}", seed)
    data = load_training_data(tmp_path, RECIPE.reading_with(None, pattern and re.compile(pattern)))
    training, validation = ({n[1] for n in names(p)} for p in (data.training, data.validation))

    assert (len(training), len(validation), len(training | validation)) == (8, 2, 10)


def test_near_duplicates_stay_on_one_side_whatever_their_names(tmp_path):
    for seed in range(10):
        add(tmp_path, f"{seed}", seed)
        add(tmp_path, f"turned {seed}", seed, np.rot90)
    data = load_training_data(tmp_path, RECIPE)

    assert (len(data.training), len(data.validation)) == (16, 4)
    assert len({name[-1] for name in names(data.validation)}) == 2


def test_duplicates_of_scored_photos_are_left_out_and_shared_groups_warned_of(tmp_path):
    labelled_set(tmp_path / "train", 5)
    add(tmp_path / "val", "v", 1, np.fliplr)
    add(tmp_path / "test", "4-2", 9)
    for folder in ("images", "masks"):
        shutil.copy(tmp_path / f"train/{folder}/2.png", tmp_path / f"test/{folder}/t.png")
    save(tmp_path / "test/images/unlabelled.png", sound_concrete())
    said = []
    data = load_training_data(tmp_path, RECIPE, warn=said.append)

    assert names(data.training) == {"0", "3", "4"}
    assert any("Left out 2 training photos" in line and "1.png, 2.png" in line for line in said)
    assert any("photo 4 spans splits" in line for line in said)

    official = RECIPE.model_copy(update={"official_split": True})
    data = load_training_data(tmp_path, official, warn=said.append)

    assert len(data.training) == 5
    assert sorted(leak.kind for leak in data.leaks) == [
        "duplicate",
        "near-duplicate",
        "shared-group",
    ]
    assert "kept as it is, with 3 leaks" in said[-1]


def test_an_unreadable_label_stops_the_run_before_anything_is_written(cli, tmp_path):
    labelled_set(tmp_path / "set")
    (tmp_path / "set/masks/2.png").write_text("broken")
    result = cli("train", tmp_path / "set", "--out", tmp_path / "run")

    assert (result.status, (tmp_path / "run").exists()) == (2, False)
    assert "2.png" in result.err


def test_a_large_photo_is_drawn_as_often_as_a_small_one_and_mostly_near_its_crack(tmp_path):
    labelled_set(tmp_path / "set/train", 1)
    labelled_set(tmp_path / "set/val", 1, first_seed=1)
    mask = np.zeros((1500, 2100), bool)
    mask[100:105, 50:600] = True
    save(tmp_path / "set/train/images/large.jpg", np.where(mask, 20, 180).astype(np.uint8))
    save(tmp_path / "set/train/masks/large.png", mask)
    data = load_training_data(tmp_path / "set", RECIPE)
    weights = Pieces(data, tmp_path, silent).for_training(data.splits[0]).weights
    large = {p: weight for p, weight in weights.items() if p.photo.name == "large.jpg"}
    rgb, label = max(large, key=large.get).load()

    assert sum(large.values()) == pytest.approx(1) == sum(weights.values()) - 1
    assert sum(piece.load()[1].size for piece in large) == mask.size
    assert label.sum() == mask.sum()
    assert rgb[label].max() < 60


def held_out_bars(*certainties):
    """Each photo's crack is as dark as the network is sure of it."""
    label = bar(400, 5) > 0.5
    samples = [
        SimpleNamespace(
            photo=SimpleNamespace(name=str(number)),
            load=lambda share=share: (photo_of(share * label), label),
        )
        for number, share in enumerate(certainties)
    ]
    return ValidationSet(samples, SimpleNamespace(of=lambda one: [(one, True)]))


def test_the_decision_is_refitted_to_find_a_crack_that_the_network_is_unsure_of():
    held_out, unsure = held_out_bars(0.4, 0.4), literal_segmenter()
    decision, scores = held_out.refit_decision(unsure)

    assert held_out.scores(unsure)["f1"] == 0
    assert scores["f1"] > 0.95
    assert held_out.scores(replace(unsure, decision=decision))["f1"] > 0.95


def test_no_photo_is_scored_with_a_decision_that_was_fitted_on_it():
    held_out, unsure = held_out_bars(0.2, 1), literal_segmenter()
    decision, scores = held_out.refit_decision(unsure)

    assert held_out.scores(replace(unsure, decision=decision))["recall"] > 0.95
    assert scores["recall"] == pytest.approx(0.5, abs=0.02)


def test_a_term_that_hardly_varies_in_a_refit_overrules_nothing_elsewhere():
    is_true = np.arange(400) % 2 == 0
    terms = {"own": np.where(is_true, 0.5, -0.5), "far": np.where(is_true, 3.0, 3.02)}
    fitted = fit_regression(Rows(terms, is_true, np.ones(400)), {"own": 1.0}, pull=0.03)

    # A sure point of another photo, whose `far` is greater.
    assert 4 * fitted["own"] + 5 * fitted["far"] + fitted["base"] > 4

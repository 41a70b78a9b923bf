import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from fixtures import labelled_set, save, table
from safetensors.torch import load_file

from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS, read_metadata, save_checkpoint
from cracktrace.nn.registry import build_network
from cracktrace.research.training import run
from cracktrace.research.training.data.split import load_training_data
from cracktrace.research.training.fitting import loop, start
from cracktrace.research.training.recipe import Recipe, load_recipe
from cracktrace.segment.model import bundled_model


def same_weights(first, second, **tolerance):
    a, b = (load_file(folder / "checkpoint.safetensors") for folder in (first, second))
    return all(torch.allclose(a[key], b[key], **tolerance or {"rtol": 0, "atol": 0}) for key in a)


def train(dataset, out, recipe, **options):
    return run.train(load_training_data(dataset, recipe), out, recipe, **options).card


def test_the_bundled_weights_are_of_the_built_in_recipe():
    recipe = load_recipe("tracenet-open")

    assert (
        Recipe.model_validate(read_metadata(BUNDLED_WEIGHTS)["recipe"]).schedule == recipe.schedule
    )
    assert bundled_model().card.kinds == ("crack", "sealed", *recipe.network.settings["areas"])


def test_the_kept_weights_are_the_mean_of_the_last_steps_even_after_a_stop(
    dataset, recipe, tmp_path, monkeypatch
):
    def note_weights(done, total, note):
        if note.startswith("loss"):
            seen[done] = load_file(tmp_path / "checkpoint.safetensors")[
                "network/body.0.weight"
            ].clone()
            if done == 10:
                raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    changes = 'validation.checks = 0\nschedule = { averaged_share = 0.35, optimiser = "muon" }'
    settings, seen = load_recipe(str(recipe(changes))), {}
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path, settings, progress=note_weights)
    train(dataset, tmp_path, settings, progress=note_weights)
    kept = load_file(tmp_path / "weights.safetensors")["network/body.0.weight"]

    assert torch.allclose(kept, sum(seen[step] for step in (9, 10, 11, 12)) / 4, atol=1e-6)
    assert not torch.allclose(kept, seen[12], atol=1e-4)


def test_a_stopped_run_ends_exactly_as_an_unbroken_one(dataset, recipe, tmp_path):
    def stop(done, total, note):
        if done == 6:
            raise KeyboardInterrupt

    settings, steps = load_recipe(str(recipe())), []
    card = train(dataset, tmp_path / "whole", settings)
    with pytest.raises(KeyboardInterrupt):
        train(dataset, tmp_path / "broken", settings, progress=stop)
    train(dataset, tmp_path / "broken", settings, progress=lambda done, *_: steps.append(done))
    curves = table(tmp_path / "whole/curves.csv")
    checks = {
        int(row["step"]): float(row["validation_iou"]) for row in curves if row["validation_iou"]
    }

    assert steps == list(range(5, 13))
    assert same_weights(tmp_path / "whole", tmp_path / "broken")
    assert curves == table(tmp_path / "broken/curves.csv")
    assert list(checks) == [4, 8, 12]
    assert card.steps == max(checks, key=checks.get)
    assert card.validation_scores["iou"] == pytest.approx(max(checks.values()), abs=0.01)


def test_the_best_checkpoint_is_kept_and_not_the_last(dataset, recipe, tmp_path, monkeypatch):
    scores, real_fit = iter([0.2, 0.9, 0.5]), loop.fit
    monkeypatch.setattr(
        run, "fit", lambda job, *rest: real_fit(replace(job, validate=lambda: next(scores)), *rest)
    )

    assert train(dataset, tmp_path / "run", load_recipe(str(recipe()))).steps == 8


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(
    cli, dataset, recipe, tmp_path, monkeypatch
):
    factors, forward = iter([1.0] * 5 + [float("nan")]), loop.Objective.forward
    monkeypatch.setattr(
        loop.Objective, "forward", lambda own, **given: forward(own, **given) * next(factors)
    )
    result = cli("train", dataset, "--out", tmp_path / "run", "--recipe", recipe())
    checkpoint = tmp_path / "run/checkpoint.safetensors"

    assert result.status == 1
    assert "after step 5" in result.err
    assert len(read_metadata(checkpoint)["history"]["losses"]) == 4
    assert all(value.isfinite().all() for value in load_file(checkpoint).values())
    assert not (tmp_path / "run/model.onnx").exists()


def test_two_processes_learn_what_one_does(cli, dataset, recipe, tmp_path):
    # Without batch norm and dropout, and with a loss per image, the split cannot matter.
    plain = 'network.name = "plugin:Plain"\nloss.base = "bgcrack"\n'
    teacher = recipe(plain).rename(tmp_path / "teacher.toml")
    path = recipe(
        f"{plain}input.augmentation = 'tracenet'\nstart = 'teacher'\nteacher = '{teacher}'"
    )
    arguments = ["train", dataset, "--recipe", path, "--device", "cpu", "--out"]
    cli(*arguments, tmp_path / "one")
    command = [sys.executable, "-m", "cracktrace", *arguments, tmp_path / "two", "--devices", "2"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    two = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)

    assert two.returncode == 0, two.stderr
    assert two.stderr.count("Model:") == 1
    assert same_weights(tmp_path / "one", tmp_path / "two", rtol=1e-2, atol=1e-3)


def test_mixed_precision_trains(cli, dataset, recipe, tmp_path):
    result = cli(
        "train",
        dataset,
        "--out",
        tmp_path / "run",
        "--recipe",
        recipe(),
        "--device",
        "cpu",
        "--mixed-precision",
    )
    losses = [float(row["loss"]) for row in table(tmp_path / "run/curves.csv")]

    assert result.status == 0
    assert losses[-1] < losses[0]


def test_empty_labels_are_refused(cli, tmp_path):
    labelled_set(tmp_path / "set")
    for path in (tmp_path / "set/masks").iterdir():
        save(path, np.zeros((96, 128), bool))

    assert (
        "No training mask holds a crack"
        in cli("train", tmp_path / "set", "--out", tmp_path / "run").err
    )


def test_another_run_or_model_is_never_overwritten(cli, dataset, recipe, tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/model.onnx").write_text("theirs")
    cli("train", dataset, "--out", tmp_path / "run", "--recipe", recipe())

    for folder in ("run", "theirs"):
        before = (tmp_path / folder / "model.onnx").read_bytes()
        assert (
            cli("train", dataset, "--out", tmp_path / folder, "--recipe", recipe("seed = 1")).status
            == 2
        )
        assert (tmp_path / folder / "model.onnx").read_bytes() == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("schedule.learning_rat = 1", "Did you mean schedule.learning_rate?"),
        ("batch_size = 4", "Did you mean schedule.batch_size?"),
        ("[[sources]]\nfoldr = 'x'", "Did you mean sources.folder?"),
        ("loss.tau = 1.5", "loss.tau: Input should be less than 1"),
        ("validation.score = 'fp_area'", "dice, iou"),
        ("network.name = 'bgcrak'", "Did you mean bgcrack?"),
        ("network = { name = 'bgcrack', hfi = false }", "Did you mean hfie?"),
        ("network = { name = 'unet', gate = 'csgs' }", "'cgsg'"),
        ("network = { name = 'os:system', command = 'true' }", "not a subclass"),
        ("network.name = 'plugin:TwoClasses'", "must return crack logits"),
        ("input.crop_px = 50", "multiple of 32"),
        ("start = 'bundled'", "only the whole tracenet"),
        ("[schedule", "not TOML"),
    ],
)
def test_a_faulty_recipe_names_its_fault(cli, dataset, recipe, tmp_path, changes, message):
    result = cli("train", dataset, "--out", tmp_path / "run", "--recipe", recipe(changes))

    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    "command",
    [["train", "x", "--out", "y"], ["profile", "unet"], ["explain", "x", "y", "--out", "z"]],
)
def test_without_the_extra_the_install_command_is_given(command):
    program = "import sys; sys.modules['torch'] = None; import cracktrace.__main__"
    result = subprocess.run(
        [sys.executable, "-c", program, *command], capture_output=True, text=True
    )

    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert 'pip install ".[train]"' in result.stderr


def test_fine_tuning_that_began_on_an_earlier_bundled_network_keeps_it(
    dataset, tmp_path, monkeypatch
):
    def stop(done, total, note):
        if note.startswith("loss"):
            raise KeyboardInterrupt

    path, earlier = tmp_path / "r.toml", tmp_path / "earlier.safetensors"
    path.write_text('start = "bundled"\ninput.crop_px = 64\nschedule = { steps = 3, showings = 2 }')
    settings = load_recipe(str(path))
    stored = {"recipe": settings.model_dump(mode="json")}
    save_checkpoint(earlier, build_network(settings.network, settings.input), None, stored)
    with monkeypatch.context() as patch:
        patch.setattr(start, "BUNDLED_WEIGHTS", earlier)
        patch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
        with pytest.raises(KeyboardInterrupt):
            train(dataset, tmp_path / "run", settings, progress=stop)
    card = train(dataset, tmp_path / "run", settings)

    assert (card.network, card.steps) == ("tracenet", 3)

"""What earlier releases stored must still open. The files were written by those releases."""

import shutil
from pathlib import Path

import pytest
from fixtures import cracked_concrete, table
from plugin import Plain

import cracktrace
from cracktrace.nn.checkpoint import read_metadata
from cracktrace.research.training.data.split import load_training_data
from cracktrace.research.training.fitting import loop
from cracktrace.research.training.fitting.model_card import build_model_card
from cracktrace.research.training.fitting.start import name_network
from cracktrace.research.training.recipe import load_recipe


@pytest.fixture(params=["0.1.0", "0.2.0", "0.3.0"])
def stored(request, tmp_path):
    released = Path(__file__).parents[1] / "released"
    shutil.copytree(released / "0.1.0/data", tmp_path / "stored/data")
    return shutil.copytree(released / request.param, tmp_path / "stored", dirs_exist_ok=True)


def test_a_stopped_run_is_carried_on_with_its_own_split(cli, stored):
    before = read_metadata(stored / "stopped-run/checkpoint.safetensors")["history"]["losses"]
    for options in ([], ["--recipe", stored / "recipe.toml"]):
        assert cli("train", stored / "data", "--out", stored / "stopped-run", *options).status == 0
    after = read_metadata(stored / "stopped-run/checkpoint.safetensors")
    unbroken = read_metadata(stored / "study/runs/plain/seed-0/checkpoint.safetensors")

    assert after["history"]["losses"][: len(before)] == before
    assert after["history"]["losses"] == pytest.approx(unbroken["history"]["losses"], rel=1e-3)


def test_a_study_and_a_model_open_without_training(cli, stored, monkeypatch):
    monkeypatch.delattr(loop, "feed_batches")
    model = cracktrace.Model(stored / "study/runs/plain/seed-0/model.onnx")

    assert cli("study", stored / "study.toml", "--out", stored / "study").status == 0
    assert {row["variant"] for row in table(stored / "study/summary.csv")} == {"plain"}
    assert {(row["steps"], row["trained_on"]) for row in table(stored / "study/summary.csv")} == {
        ("8", "not recorded")
    }
    assert cracktrace.inspect(cracked_concrete()[0], model=model).mask.shape == (200, 320)


def test_a_run_that_stored_no_hash_is_known_by_its_exported_model(cli, stored, monkeypatch):
    monkeypatch.setattr(
        Plain, "forward", lambda own, x: 2 * own._conv_forward(x, own.weight, own.bias)
    )
    result = cli("study", stored / "study.toml", "--out", stored / "study", "--seeds", 0, 1)

    assert "The code of plugin:Plain has changed" in result.err
    assert not (stored / "study/runs/plain/seed-1").exists()


@pytest.mark.parametrize("network", ["tracenet", "tracenet2"])
def test_a_fine_tuning_of_an_earlier_network_is_not_credited_with_todays_data(dataset, network):
    earlier = {"recipe": {"network": {"name": network}}}
    recipe, bundled = name_network(load_recipe("tracenet"), None, earlier), cracktrace.Model().card
    card = build_model_card(load_training_data(dataset, recipe), recipe, bundled.tiling, None)

    assert card.started_from == "the bundled model of an earlier version"
    assert "streets" not in {credit.name for credit in card.trained_on}
    assert card.decision == bundled.decision

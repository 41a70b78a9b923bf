"""What earlier releases stored must still open. The files were written by those releases."""

import shutil
from pathlib import Path

import pytest
from fixtures import cracked_concrete, table

import cracktrace
from cracktrace.nn.checkpoint import read_metadata
from cracktrace.segment.card import Decision
from cracktrace.training.data.split import load_training_data
from cracktrace.training.fitting.model_card import build_model_card
from cracktrace.training.fitting.start import name_network
from cracktrace.training.recipe import load_recipe
from cracktrace.training.study import runner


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
    monkeypatch.delattr(runner, "train")
    model = cracktrace.Model(stored / "study/runs/plain/seed-0/model.onnx")

    assert cli("study", stored / "study.toml", "--out", stored / "study").status == 0
    assert {row["variant"] for row in table(stored / "study/summary.csv")} == {"plain"}
    assert cracktrace.inspect(cracked_concrete()[0], model=model).mask.shape == (200, 320)


def test_a_fine_tuning_of_the_earlier_network_keeps_that_networks_thresholds(dataset):
    earlier = {"recipe": {"network": {"name": "tracenet"}}}
    recipe = name_network(load_recipe("tracenet"), None, earlier)
    tiling = cracktrace.Model().card.tiling
    card = build_model_card(load_training_data(dataset, recipe), recipe, tiling, None)

    assert {"cracksc", "paveseg"} & {credit.name for credit in card.trained_on} == {"cracksc"}
    assert card.decision == Decision(  # From the card of 0.2.0's bundled model.
        coarse_factor=3,
        coarse_min_width_px=5,
        threshold=0.35,
        link_threshold=0.25,
        sure_threshold=0.7,
        min_sure_extent_px=24,
        min_evidence=8.7,
        min_elongation=4,
        max_gap_px=40,
    )

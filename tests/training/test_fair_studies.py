"""A study's comparison is fair, or its tables and figures say why not."""

import re
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fixtures import cracked_concrete, save, table
from scipy.special import logit

from cracktrace.core.progress import silent
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.evaluation.analysis import Analysis, Run, SetScores
from cracktrace.research.evaluation.protocols import PROTOCOLS
from cracktrace.research.training.explain.hard_negatives import trace_mining
from cracktrace.research.training.fitting import loop
from cracktrace.research.training.recipe import Input, Loss
from cracktrace.research.training.study import method_figures, report
from cracktrace.research.training.study.conditions import describe_leaks
from cracktrace.research.training.study.costs import measure_costs
from cracktrace.research.training.study.examples import Examples, FigureChoice
from cracktrace.research.training.study.plan import Overrides, load_study
from cracktrace.research.training.study.runner import load_study_data

NETWORK = """
from torch import nn
class Mine(nn.Sequential):
    def __init__(self):
        super().__init__(nn.Conv2d(3, {width}, 1), nn.{activation}(), nn.Conv2d({width}, 1, 1))
"""


@pytest.fixture
def quick(monkeypatch):
    """Leave out the figures, and time a network only once."""
    monkeypatch.setattr(report, "write_figures", lambda *_: {})
    monkeypatch.setattr("cracktrace.nn.profile._QUICK_S", 0)


@pytest.fixture
def write_network(tmp_path, monkeypatch):
    def write(width=4, activation="ReLU", more=""):
        (tmp_path / "mine.py").write_text(NETWORK.format(width=width, activation=activation) + more)
        sys.modules.pop("mine", None)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    sys.modules.pop("mine", None)


@pytest.mark.usefixtures("quick")
def test_a_changed_network_is_no_further_seed(cli, dataset, recipe, tmp_path, write_network):
    file, out = tmp_path / "study.toml", tmp_path / "out"
    settings = recipe('network.name = "mine:Mine"\nvalidation.checks = 0\nschedule.steps = 2')
    file.write_text('recipe = "recipe.toml"\nseeds = [42]\nvariants = [{ name = "a" }]')
    command = ("study", file, "--data", dataset, "--out", out)
    write_network()
    assert cli(*command).status == 0

    for change in ({"width": 6}, {"activation": "Tanh"}):
        write_network(**change)
        for result in (
            cli(*command, "--seeds", 1, 42),
            cli("train", dataset, "--recipe", settings, "--out", out / "runs/a/seed-42"),
        ):
            assert result.status == 2
            assert "The code of mine:Mine has changed" in result.err
        assert not (out / "runs/a/seed-1").exists()

    write_network(more="\n# A comment, and another network.\nclass Next(Mine): pass\n")
    assert cli(*command).status == 0
    assert table(out / "costs.csv")[0]["parameters"] == str(4 * 4 + 5)

    write_network(width=6)
    study = load_study(str(file), Overrides(dataset), out)
    assert measure_costs(study, out, torch.device("cpu"), silent)["a"].parameters == 4 * 6 + 7


@pytest.mark.parametrize("name", ["cghn-net-comparison", "bgcrack-comparison"])
def test_an_added_baseline_is_trained_as_the_others_are(name, tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(f'base = "{name}"\nvariants = [{{ name = "FPN", network.name = "smp:FPN" }}]')
    ours, *baselines = load_study(str(file), Overrides(tmp_path), tmp_path / "out").variants
    terms = {one.recipe.model_dump_json(exclude={"network"}) for one in baselines}

    assert (baselines[-1].name, len(terms)) == ("FPN", 1)
    assert ours.recipe.loss != baselines[-1].recipe.loss


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_study_keeps_the_baseline_that_it_trained(tmp_path, version):
    file = tmp_path / "mine.toml"
    file.write_text('base = "cghn-net-comparison"\nvariants = [{ name = "FPN" }]')
    (tmp_path / "study.json").write_text(f'{{"format_version": {version}}}')
    variants = load_study(str(file), Overrides(tmp_path), tmp_path).variants

    assert [one.recipe.loss.mining for one in variants] == ["hnbs", *["none"] * 5, "hnbs"]


@pytest.mark.usefixtures("quick")
def test_every_table_states_the_terms(cli, dataset, recipe, tmp_path, monkeypatch):
    # A step takes 8 s of this clock in the first run and 20 s in the second, and nothing is learnt.
    now_s, forward = [0], loop.Objective.forward

    def step(objective, **batch):
        now_s[0] += 8 if objective.settings.tau == 0.35 else 20
        return 0 * forward(objective, **batch)

    monkeypatch.setattr(loop.Objective, "forward", step)
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=lambda: now_s[0]))
    data, file, out = tmp_path / "data", tmp_path / "study.toml", tmp_path / "out"
    shutil.copytree(dataset, data)
    for kind in ("images", "masks"):
        shutil.copy(data / f"Test/{kind}/6.png", data / f"Train/{kind}/copy.png")
    recipe('network.name = "plugin:Plain"\nvalidation.checks = 0')
    file.write_text(
        'recipe = "recipe.toml"\nseeds = [0]\nchanges.loss.rho = 0.01\n'
        'variants = [{ name = "fast" }, { name = "slow", loss.tau = 0.25 }]'
    )
    options = ("--minutes", 1, "--official-split", "--set", "input.crop_px=32", "--device", "cpu")
    result = cli("study", file, "--data", data, "--out", out, *options)
    terms = (
        "fast. Settings: loss.tau=0.35. Steps: 8.",
        "slow. Settings: loss.tau=0.25. Steps: 3.",
        "Overrides: loss.rho=0.01, official_split=true, input.crop_px=32. Time limit: 1 min.",
        "Trained on: cpu",
        "Leaks: 1, all kept. Scored at: the photos' size.",
    )

    for name, start in (("results.md", "\n## "), ("results.tex", r"\begin{table}")):
        tables = (out / name).read_text("utf-8").replace("\\_", "_").split(start)[1:]
        assert len(tables) > 10
        assert all(term in one for one in tables for term in terms)
    for name in ("summary", "per-seed", "per-image", "costs"):
        rows = table(out / f"{name}.csv")
        assert {(row["variant"], row["steps"]) for row in rows} == {("fast", "8"), ("slow", "3")}
    assert table(out / "comparisons.csv")[0]["against_steps"] == "3"
    assert "The runs differ in their steps" in result.err
    assert "No variant is best on validation: all tie in IoU" in result.err
    assert not re.search(r"\*\*|Best on", (out / "results.md").read_text("utf-8"))


def analyse(images_by_run, key):
    """Each run is given by its variant and seed, with one score for each image."""
    runs = [
        Run(
            variant,
            str(seed),
            {"set": SetScores({key: np.mean(values)}, [{key: value} for value in values])},
            PROTOCOLS["cghn-net"],
        )
        for (variant, seed), values in images_by_run.items()
    ]
    return Analysis(runs[0].variant, runs, {"set": []})


@pytest.mark.parametrize(
    ("key", "means", "best"),
    [
        ("iou", (0.5, 0.7, 0.6), ["b"]),
        ("fp_area", (0.5, 0.7, 0.6), ["a"]),
        ("iou", (0.70001, 0.70002, 0.6), ["a", "b"]),
        ("iou", (0, 0, 0), []),
    ],
)
def test_the_best_is_whoever_leads_in_the_digits_shown(key, means, best):
    runs = {(name, 0): [mean] for name, mean in zip("abc", means, strict=True)}

    assert analyse(runs, key).find_best("set", key) == best


@pytest.mark.parametrize(("seed", "shown"), [(1, ["8.png", "6.png"]), (2, ["7.png"])])
def test_images_are_ranked_by_the_seed_that_is_drawn(dataset, monkeypatch, seed, shown):
    samples = [read_dataset(dataset).part("test")[n] for n in (1, 2, 3)]
    samples.sort(key=lambda sample: sample.photo.name)
    analysis = analyse({("a", 1): [0.1, 0, 0.2], ("a", 2): [0, 0.9, 0]}, "crack_free_fp_area")
    monkeypatch.setattr(Examples, "map_errors", lambda *_: [])
    grid = Examples(None, analysis, {"set": samples}, FigureChoice(seed), None).show_crack_free()

    assert [sample.photo.name for sample in samples] == ["6.png", "7.png", "8.png"]
    assert grid.rows == shown
    assert f"seed {seed}" in grid.caption


def test_the_stages_of_hnbs_are_those_of_the_worked_example():
    probability = np.array([[0.9, 0.6, 0.8, 0.36], [0.2, 0.5, 0.1, 0.34]], np.float32)
    label = np.array([[1, 1, 0, 0], [0, 0, 0, 0]], bool)
    stages = trace_mining(logit(probability), label, Loss(base="cghn-net", rho=0.4))

    assert (stages.background == ~label).all()
    assert probability[stages.candidates] == pytest.approx([0.8, 0.36, 0.5])
    assert probability[stages.selected] == pytest.approx([0.8, 0.5])


def test_the_annotation_and_each_augmentation_are_shown_as_they_are(tmp_path):
    rgb, mask, _ = cracked_concrete(shape=(128, 128))
    drawn = np.where(mask[..., None], np.array([200, 30, 30], np.uint8), rgb)
    save(tmp_path / "images/a.png", rgb)
    save(tmp_path / "masks/a.png", drawn)
    (sample,) = read_dataset(tmp_path, red_strokes=True).samples
    panels = dict(method_figures.show_annotation(sample).columns)
    views = [own for _, own in method_figures.show_augmentation(sample, Input()).columns]
    plain, turned, darker, lighter, noisy = (photo.astype(float) for photo, _ in views)

    assert (panels["Annotation"][0] == drawn).all()
    assert (panels["Mask"][0][..., 0] == 255 * mask).all()
    assert (plain == rgb).all()
    assert (turned == np.rot90(rgb)).all()
    assert (views[1][1][..., 0] == 255 * np.rot90(mask)).all()
    assert [darker.mean(), lighter.mean()] == pytest.approx(rgb.mean() * np.array([0.8, 1.2]), 0.01)
    assert (noisy - plain).std() == pytest.approx(10, rel=0.05)


def test_leaks_that_were_left_out_are_told_from_those_that_remain(dataset, tmp_path):
    data = shutil.copytree(dataset, tmp_path / "data")
    for kind in ("images", "masks"):
        (data / "val" / kind).mkdir(parents=True)
        shutil.copy(data / f"Test/{kind}/6.png", data / f"Train/{kind}/copy.png")
        shutil.copy(data / f"Test/{kind}/7.png", data / f"val/{kind}/twin.png")
    study = load_study("cghn-net-sweep", Overrides(data), tmp_path / "out")
    photos = load_study_data(study, tmp_path / "out", silent, print)

    assert describe_leaks(study, photos) == "2 found, 1 kept"

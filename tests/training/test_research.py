import json
import re
import shutil
from statistics import fmean, stdev

import numpy as np
import pytest
import torch
from fixtures import cracked_concrete, save, sound_concrete, table
from PIL import Image
from pypdf import PdfReader

import cracktrace
from cracktrace import UsageError
from cracktrace.core.progress import silent
from cracktrace.nn import load_run, profile
from cracktrace.nn.checkpoint import BUNDLED_WEIGHTS
from cracktrace.nn.registry import build_network
from cracktrace.research.training.explain.maps import explain_tile, grad_cam
from cracktrace.research.training.fitting.identity import hash_run
from cracktrace.research.training.recipe import Input
from cracktrace.research.training.study import runner
from cracktrace.research.training.study.costs import measure_costs
from cracktrace.research.training.study.examples import Examples, FigureChoice
from cracktrace.research.training.study.plan import Overrides, load_study

STUDY = """
recipe = "recipe.toml"
seeds = [1, 2]
reference = "=trained_50%|$x"
crack_free = ["sound"]

[[variants]]
name = "untrained"
schedule.learning_rate = 1e-9

[[variants]]
name = "=trained_50%|$x"
schedule.steps = 40
"""


def test_a_study_compares_its_variants_and_resumes(cli, dataset, recipe, tmp_path, monkeypatch):
    recipe("validation.checks = 0")
    save(tmp_path / "sound/a.png", sound_concrete())
    (tmp_path / "study.toml").write_text(STUDY)
    out = tmp_path / "out"
    command = ("study", tmp_path / "study.toml", "--data", dataset, "--out", out)
    result = cli(*command)
    dice = {}
    for row in table(out / "per-image.csv"):
        if row["set"] == "test":
            dice.setdefault(row["variant"], {}).setdefault(row["seed"], []).append(
                float(row["dice"])
            )
    trained, untrained = (
        [fmean(v) for v in dice[name].values()] for name in ("'=trained_50%|$x", "untrained")
    )
    summary = {(r["set"], r["variant"], r["score"]): r for r in table(out / "summary.csv")}
    paired = {(r["set"], r["score"]): r for r in table(out / "comparisons.csv")}

    assert "Best on validation: =trained" in result.err
    assert float(summary["test", "'=trained_50%|$x", "dice"]["mean"]) == pytest.approx(
        fmean(trained)
    )
    assert float(summary["test", "'=trained_50%|$x", "dice"]["sd"]) == pytest.approx(stdev(trained))
    assert float(paired["test", "dice"]["gain"]) == pytest.approx(fmean(trained) - fmean(untrained))
    assert (float(paired["test", "dice"]["p"]), float(paired["test", "dice"]["win_rate"])) == (
        2 / 32,
        1,
    )
    assert float(paired["crack-free sound", "false_alarm_rate"]["gain"]) >= 0
    assert r"=trained\_50\%\textbar{}\$x &" in (out / "results.tex").read_text("utf-8")
    assert r"| =trained\_50%\|\$x |" in (out / "results.md").read_text("utf-8")
    figures = "scores predictions false-alarms crack-free annotation augmentation hard-negatives"
    for name in figures.split():
        assert Image.open(out / f"{name}.png").width > 500
    text = {
        name: PdfReader(out / f"{name}.pdf").pages[0].extract_text() for name in figures.split()
    }
    assert all(word in text["augmentation"] for word in ("90°", "0.8", "1.2", "noise"))
    assert all(word in text["predictions"] for word in ("seed 1", "=trained_50%|$x", "6.png"))
    cost = table(out / "costs.csv")[0]
    assert f"& {float(cost['latency_ms']):.2f} $" in (out / "results.tex").read_text("utf-8")
    assert f"| {float(cost['peak_memory_mb']):.1f} |" in (out / "results.md").read_text("utf-8")
    seeds = [r for r in table(out / "per-seed.csv") if r["set"] == "test" and "=" in r["variant"]]
    assert [float(row["dice"]) for row in seeds] == pytest.approx(trained)
    assert f"| 2 | {trained[1]:.4f} |" in (out / "results.md").read_text("utf-8")
    # Tiny's 3 x 3 and 1 x 1 convolutions and its batch norm, at 64 x 64.
    assert {(r["parameters"], r["gmacs"]) for r in table(out / "costs.csv")} == {
        (str(8 * 28 + 16 + 9), str((8 * 27 + 8) * 64**2 / 1e9))
    }

    before, retrained, train = table(out / "summary.csv"), [], runner.train
    (out / "runs/untrained/seed-2/scores.json").unlink()
    monkeypatch.setattr(
        runner, "train", lambda *a, **k: retrained.append(a[1].name) or train(*a, **k)
    )

    assert cli(*command, "--figure-seed", 2, "--figure-images", 7, "9.png").status == 0
    shown = PdfReader(out / "predictions.pdf").pages[0].extract_text()
    assert re.findall(r"\d+\.png|seed \d", shown) == ["7.png", "9.png", "seed 2"]
    assert retrained == ["seed-2"]
    assert table(out / "summary.csv") == before

    assert "begun without --official-split" in cli(*command, "--official-split").err
    recipe("validation.checks = 1")
    assert "other data or settings" in cli(*command).err


def test_each_variant_is_scored_and_shown_at_its_own_size(cli, dataset, recipe, tmp_path):
    recipe()
    variants = ", ".join(
        f'{{ name = "{px} px", input = {{ resize_px = {px}, crop_px = 64 }} }}' for px in (64, 192)
    )
    file, out = tmp_path / "study.toml", tmp_path / "out"
    file.write_text(f'recipe = "recipe.toml"\nseeds = [1, 2]\nvariants = [{variants}]')
    result = cli("study", file, "--data", dataset, "--out", out, "--seeds", 7, "--steps", 40)
    study = load_study(str(file), Overrides(dataset, seeds=[7]), out)
    sets = runner.load_scored_sets(study, runner.load_study_data(study, out, silent, print))
    errors = dict(Examples(study, None, sets, FigureChoice(7), out).map_errors(sets["test"]))
    rows = [row for row in table(out / "per-image.csv") if row["set"] == "test"]

    for px in (64, 192):
        scored = [float(row["iou"]) for row in rows if row["variant"] == f"{px} px"]
        model = out / f"runs/{px}-px/seed-7/model.onnx"
        alone = cracktrace.evaluate(dataset, model=model, protocol="cghn-net", split="test")

        assert {one.shape for one in errors[f"{px} px"]} == {(px, px)}
        assert [(one == 3).sum() / (one > 0).sum() for one in errors[f"{px} px"]] == scored
        assert alone.datasets[0].scores["iou"] == pytest.approx(fmean(scored))
        assert f"{px} x {px}" in alone.protocol_note
    assert fmean(scored) > 0.3
    assert "No variant is named best" in result.err
    assert table(out / "comparisons.csv") == []
    assert r"\textbf" not in (latex := (out / "results.tex").read_text("utf-8"))
    assert latex.count("Scored at: 192 x 192 px") == latex.count(r"\begin{table}")


def test_a_shipped_study_is_copied_based_on_and_shrunk(cli, tmp_path):
    copy = tmp_path / "mine/copy.toml"
    assert [cli("study", "bgcrack-comparison", "--copy-to", copy).status for _ in "12"] == [0, 2]
    (tmp_path / "more.toml").write_text(
        'base = "mine/copy.toml"\ndata = "set"\nchanges.schedule.batch_size = 3\n'
        'variants = [{ name = "SCRN", network.units = 2 },'
        '{ name = "FPN", network.name = "smp:FPN" }]'
    )
    file, out = str(tmp_path / "more.toml"), tmp_path / "out"
    whole = load_study(file, Overrides(), out)
    changes = {"seeds": [5], "steps": 7, "settings": ["input.crop_px = 64", "loss.mining=ohem"]}
    small = load_study(file, Overrides(variants=["scrn", "unet++"], **changes), out)
    scrn = small.variants[0].recipe

    assert (len(whole.variants), whole.seeds, whole.data) == (12, (0, 1, 2), tmp_path / "set")
    assert [variant.name for variant in small.variants] == ["SCRN", "U-Net++"]
    assert (whole.reference, small.reference, small.seeds) == ("BGCrack", "SCRN", (5,))
    assert (scrn.network.name, scrn.network.settings) == ("scrn", {"units": 2})
    assert (scrn.schedule.total_steps(1), scrn.schedule.batch_size) == (7, 3)
    assert (scrn.input.crop_px, scrn.loss.mining, scrn.loss.gradient_weight) == (64, "ohem", 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--variants", "B7"], "Choose from: CGHN-Net; B0;"),
        (["--seeds", "one"], "whole numbers"),
        (["--seeds", "1,1"], "Seeds must differ"),
        (["--steps", "0"], "give steps or epochs"),
        (["--set", "schedule.epoch=2"], "Did you mean schedule.epochs"),
        (["--set", "fast"], "KEY=VALUE"),
        (["--set", "seed=3"], "Choose them with --seeds"),
        (["--set", "start=imagenet"], "CGHN-Net: cghn-net has no pretrained encoder"),
        (["--figure-seed", "3"], "must be one of 42, 2025, 2026"),
        (["--figure-images", "0.png"], "no 0.png among the images of test"),
        (["--devices", "3"], "cannot be split evenly 3 ways"),
    ],
)
def test_a_wrong_option_stops_a_study_before_it_writes(cli, dataset, tmp_path, options, message):
    result = cli(
        "study", "cghn-net-ablations", "--data", dataset, "--out", tmp_path / "o", *options
    )

    assert (result.status, (tmp_path / "o").exists()) == (2, False)
    assert message in result.err


def test_a_copy_drops_no_option_in_silence(cli, tmp_path):
    result = cli("study", "cghn-net-ablations", "--copy-to", tmp_path / "a.toml", "--seeds", 0)

    assert (result.status, (tmp_path / "a.toml").exists()) == (2, False)


def test_costs_are_those_of_the_network_that_the_starting_weights_bring(tmp_path):
    (tmp_path / "a.toml").write_text(
        'recipe = "tracenet"\nseeds = [0]\nvariants = [{ name = "a", input.crop_px = 64 }]'
    )
    study = load_study(str(tmp_path / "a.toml"), Overrides(tmp_path), tmp_path / "out")
    (run := tmp_path / "out/runs/a/seed-0").mkdir(parents=True)
    shutil.copy(BUNDLED_WEIGHTS, run / "weights.safetensors")
    costs = measure_costs(study, tmp_path / "out", torch.device("cpu"), silent)

    assert costs["a"].parameters == sum(p.numel() for p in load_run("bundled").parameters())


@pytest.mark.parametrize(
    ("name", "hashes_of_0_2_0"),
    {
        "cghn-net-comparison": "913f5e f61cd1 c2c2e6 043048 03af14 161648",
        "cghn-net-ablations": "913f5e ec8cc4 17ff8c def723 95a29a 925663",
        "cghn-net-sweep": "fae01f dc4805 9aa808 87997c dc690c b73181 fbce04",
        "bgcrack-comparison": "aa6355 241953 487c92 c5964a d813b3 b14fc2 2dbe6d 25c2eb",
        "bgcrack-ablations": "aa6355 337291 e47f06 1afc3d 6e4bd0 62d104",
        "tracenet-ablations": "d29263 bc013a 4e0d13 afe037 11bcbc",
    }.items(),
)
def test_a_shipped_study_still_knows_the_runs_of_an_earlier_version(
    name, hashes_of_0_2_0, tmp_path
):
    (tmp_path / "study.json").write_text('{"format_version": 1}')
    variants = load_study(name, Overrides(tmp_path), tmp_path).variants

    assert [hash_run(variant.recipe, [])[:6] for variant in variants] == hashes_of_0_2_0.split()


@pytest.mark.parametrize(
    "name",
    [
        "cghn-net-comparison",
        "cghn-net-ablations",
        "cghn-net-sweep",
        "bgcrack-comparison",
        "bgcrack-ablations",
        "tracenet-ablations",
    ],
)
def test_every_shipped_study_builds_distinct_variants(name, dataset):
    study = load_study(name, Overrides(data=dataset), dataset / "none")
    for variant in study.variants:
        with torch.device("cpu" if "cghn" in name else "meta"):  # SegFormer needs real tensors.
            build_network(variant.recipe.network, variant.recipe.input)

    assert (
        len({variant.recipe.model_dump_json() for variant in study.variants})
        == len(study.variants)
        >= 5
    )
    assert (
        "test"
        in runner.load_scored_sets(
            study, runner.load_study_data(study, dataset / "none", silent, print)
        )
    ) == ("sweep" not in name)


def test_profile_gives_the_papers_operation_counts(cli):
    cghn, bgcrack = json.loads(
        cli("profile", "cghn-net", "bgcrack", "--device", "cpu", "--json").out
    )

    assert (cghn["network"], cghn["size_px"], cghn["parameters"]) == ("cghn-net", 256, 7_812_068)
    assert cghn["gmacs"] == pytest.approx(37.568, abs=5e-4)
    # The published total has 0.007 for the gradient loss's convolution, which inference omits.
    assert bgcrack["gmacs"] == pytest.approx(13.43 - 0.007, abs=0.01)
    assert bgcrack["gmacs_as_bgcrack"] == pytest.approx(15.76, abs=0.02)
    assert bgcrack["frames_per_s"] == pytest.approx(1000 / bgcrack["latency_ms"])


def test_peak_memory_is_what_must_be_alive_at_once():
    result = profile.profile("plugin:Plain", torch.device("cpu"), size_px=32, paper=True)

    assert result.peak_memory_mb * 1e6 == pytest.approx(4 * (28 + 3 * 32**2 + 32**2))
    assert result.protocol == "paper"


def test_grad_cam_lights_the_channel_that_makes_the_crack():
    features = torch.zeros(1, 2, 4, 4)
    features[0, 0, 1], features[0, 1, 3] = 2, 5
    features.requires_grad_()
    logits = 3 * features[:, :1] - features[:, 1:] - 1

    name, heat = grad_cam(logits, {"used": features, "beside the point": 2 * features})

    assert (name, heat[0, 0, :, 0].tolist()) == ("used", [0, 1, 0, 0])


def test_grad_cam_is_taken_deep_inside_unless_a_layer_is_named():
    torch.manual_seed(0)
    network = build_network(profile.parse_network("cghn-net,widths=[8,16,24,32]"), Input()).eval()
    photo = cracked_concrete(shape=(64, 128))[0]
    deep, named = (explain_tile(network, photo, layer=n) for n in (None, "decoder.2"))

    assert (deep.layers, named.layers) == ({"crack": "bottleneck"}, {"crack": "decoder.2"})
    assert len(deep.gates) == len(named.gates) == 3
    with pytest.raises(UsageError, match="Did you mean bottleneck"):
        explain_tile(network, photo, layer="botleneck")


def test_each_output_is_explained_in_its_own_decoder():
    network = build_network(profile.parse_network("bgcrack"), Input()).eval()
    photo = cracked_concrete(shape=(64, 128))[0]

    assert explain_tile(network, photo).layers == {
        "crack": "body_decoder.levels.1",
        "edge": "edge_decoder.levels.1",
    }


def test_explain_draws_each_map_where_the_crack_is(cli, tmp_path):
    photo, mask, _ = cracked_concrete(shape=(150, 300), width_px=6)
    labelled = mask & (np.arange(300) < 150)
    command = ("explain", "bundled", save(tmp_path / "a.png", photo), "--out", tmp_path / "out")
    cli(*command)
    result = cli(*command, "--mask", save(tmp_path / "m.png", labelled))
    pictures = {path.stem: np.asarray(Image.open(path)) for path in tmp_path.glob("out/*.png")}
    chosen = (pictures["hnbs-pixels"] == (0, 255, 255)).all(axis=2)

    assert result.status == 0
    assert {"overview", "hnbs-stages", "crack-probability"} < set(pictures)
    assert pictures["crack-grad-cam"][mask].mean() > pictures["crack-grad-cam"][~mask].mean()
    assert chosen.sum() > 100
    assert (mask & ~labelled)[chosen].mean() > 0.9

    (tmp_path / "out/overview.pdf").rename(tmp_path / "ours.pdf")
    (tmp_path / "out/overview.pdf").write_text("theirs")
    assert cli(*command).status == 2
    (tmp_path / "ours.pdf").replace(tmp_path / "out/overview.pdf")
    save(tmp_path / "out/photo.png", photo)
    assert cli(*command).status == 2

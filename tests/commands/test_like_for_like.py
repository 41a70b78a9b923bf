"""A method is never better than its own predictions, however they were saved."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnx.parser
import pytest
from fixtures import cracked_concrete, save, table
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import cracktrace
from cracktrace.research.evaluation.protocols import PROTOCOLS
from cracktrace.segment.card import ModelCard

SIZE_PX = 64
# The probability is a half at this grey level, and falls as the photo gets lighter.
DARKNESS = """
<ir_version: 8, opset_import: ["": 13]>
darkness (float[1, 3, H, W] rgb) => (float[1, 1, H, W] crack) <float half = {%d}, float k = {12}> {
    grey = ReduceMean<axes = [1]>(rgb)
    depth = Sub(half, grey)
    logits = Div(depth, k)
    crack = Sigmoid(logits)
}
"""
DECISIONS = {
    "plain": {},
    "picked": {"threshold": 0.3, "post_processing": {"opening_px": 0, "min_area_px2": 10}},
}
PHOTO_FORMS = ("maps", "deep maps", "masks", "masks of ones", "JPEG masks", "inspected masks")
FORMS = ("model", "seeds", *PHOTO_FORMS, "square maps", "square masks")


def write_model(path, *, half=90, shrink=1, decision="plain", **card):
    tiling = {"multiple_px": 1, "context_px": 0, "tile_px": 512, "shrink": shrink}
    fields = {"network": "darkness", "square_px": SIZE_PX, **card}
    card = ModelCard(tiling=tiling, decision=DECISIONS[decision], **fields)
    graph = onnx.parser.parse_model(DARKNESS % half)
    onnx.helper.set_model_props(graph, {"cracktrace": card.model_dump_json()})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(graph, path)
    return path


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root, photos = tmp_path_factory.mktemp("set"), {}
    for number in range(3):
        photos[number], mask, _ = cracked_concrete(number, (96, 144), 5 + 2 * number)
        save(root / f"masks/{number}.png", mask)
    # Crack-free, and so light that its map holds only the levels 0 and 1.
    photos[3] = np.full((96, 144, 3), 220, np.uint8)
    photos[3][30:60, 40:90] = 160
    save(root / "masks/3.png", np.zeros((96, 144), bool))
    for number, rgb in photos.items():
        save(root / f"images/{number}.png", rgb)
    return root, photos


def save_as(form, model_file, photos, folder):
    """Do what a researcher's test script does, through the public interface."""
    if form in ("model", "seeds"):
        for place in [folder] if form == "model" else [folder / f"seed-{n}" for n in range(3)]:
            place.mkdir(parents=True)
            (place / "model.onnx").write_bytes(model_file.read_bytes())
        return folder
    model = cracktrace.Model(model_file)
    for number, rgb in photos.items():
        if form.startswith("square"):
            probability = model.predict(cv2.resize(rgb, (SIZE_PX, SIZE_PX)))
        else:
            probability = model.predict_maps(rgb)["crack"]
        picture = probability > 0.5
        if form == "inspected masks":
            picture = cracktrace.inspect(rgb, model=model).mask
        elif form == "masks of ones":
            picture = picture.astype(np.uint8)
        elif form == "deep maps":
            picture = np.rint(65535 * probability).astype(np.uint16)
        elif form.endswith("maps"):
            picture = np.rint(255 * probability).astype(np.uint8)
        save(folder / f"{number}.{'jpg' if 'JPEG' in form else 'png'}", picture, quality=90)
    return folder


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    forms=st.tuples(st.sampled_from(FORMS), st.sampled_from(FORMS)),
    protocol=st.sampled_from(list(PROTOCOLS)),
    decision=st.sampled_from(list(DECISIONS)),
    shrink=st.sampled_from([1, 1.8]),
)
@example(("maps", "masks"), "bgcrack", "plain", 1)
@example(("model", "maps"), "cghn-net", "picked", 1.8)
@example(("model", "inspected masks"), "cghn-net", "picked", 1.8)
@example(("model", "masks"), "cghn-net", "picked", 1.8)
@example(("model", "square maps"), "cghn-net", "picked", 1.8)
@example(("seeds", "deep maps"), "bgcrack", "plain", 1.8)
def test_a_method_does_not_differ_from_its_own_predictions(
    cli, photos, forms, protocol, decision, shrink
):
    has_model = bool({"model", "seeds"} & set(forms))
    # Masks that were post-processed are another method than the maps that they came from.
    decision = "plain" if "inspected masks" in forms and not has_model else decision
    options = []
    if has_model and any(form in PHOTO_FORMS and "masks" in form for form in forms):
        options = ["--model-masks", "inspect" if "inspected masks" in forms else "threshold"]
    with tempfile.TemporaryDirectory() as scratch:
        model = write_model(Path(scratch, "m.onnx"), shrink=shrink, decision=decision)
        folders = [
            save_as(f, model, photos[1], Path(scratch, n)) for f, n in zip(forms, "ab", strict=True)
        ]
        out = Path(scratch, "out")
        result = cli("paired", photos[0], *folders, "--protocol", protocol, "--out", out, *options)

        is_square = any(form.startswith("square") for form in forms)
        if is_square and (set(forms) & set(PHOTO_FORMS) or "cghn" not in protocol):
            assert result.status != 0
            assert "size" in result.err
            return
        assert result.status == 0, result.err
        assert {float(row["gain"]) for row in table(out / "comparisons.csv")} == {0}
        assert "**" not in (out / "results.md").read_text("utf-8")
        # Two empty predictions would not differ either.
        headline = PROTOCOLS[protocol].higher_is_better[0]
        assert all(float(row[headline]) > 0.2 for row in table(out / "per-seed.csv"))


def test_methods_that_do_differ_still_do_in_a_common_form(cli, photos, tmp_path):
    ours = write_model(tmp_path / "ours.onnx")
    blind = save_as(
        "masks", write_model(tmp_path / "m.onnx", half=0), photos[1], tmp_path / "blind"
    )
    result = cli(
        "paired", photos[0], ours, blind, "--protocol", "cghn-net", "--out", tmp_path / "o"
    )
    dice = table(tmp_path / "o/comparisons.csv")[0]

    assert (dice["score"], dice["win_rate"], dice["against_scored_at"]) == (
        "dice",
        "1.0",
        "64 x 64 px",
    )
    assert "the model's probability maps thresholded at 0.5" in result.out


def test_a_model_with_two_kinds_of_mask_is_not_compared_by_a_guess(cli, photos, tmp_path):
    model = write_model(tmp_path / "m.onnx", decision="picked")
    command = (
        "paired",
        photos[0],
        model,
        save_as("inspected masks", model, photos[1], tmp_path / "a"),
    )

    assert "--model-masks threshold" in cli(*command, "--protocol", "bgcrack").err
    assert "the masks that inspect reports, by threshold 0.3" in cli(*command).out


def test_models_of_two_sizes_need_one_to_be_chosen(cli, photos, tmp_path):
    models = [write_model(tmp_path / f"{px}.onnx", square_px=px) for px in (64, 128)]
    command = ("paired", photos[0], *models, "--protocol", "cghn-net")

    assert "64 px (64.onnx), 128 px (128.onnx)" in cli(*command).err
    chosen = cli(*command, "--size-px", 128, "--out", tmp_path / "out")
    assert "64.onnx. Trained at: 64 x 64 px." in chosen.out
    assert {float(row["gain"]) for row in table(tmp_path / "out/comparisons.csv")} == {0}


@pytest.mark.parametrize("change", [{"network": "other"}, {"own_code_sha256": "b"}])
def test_different_networks_are_not_seeds_of_one_method(cli, photos, tmp_path, change):
    write_model(tmp_path / "ours/seed-0/model.onnx", own_code_sha256="a")
    write_model(tmp_path / "ours/seed-1/model.onnx", **change)
    result = cli("paired", photos[0], tmp_path / "ours", write_model(tmp_path / "theirs.onnx"))

    assert "are of different networks" in result.err


@pytest.mark.parametrize("form", ["maps", "deep maps"])
def test_a_faint_map_is_no_mask(photos, tmp_path, form):
    folder = save_as(form, write_model(tmp_path / "m.onnx"), photos[1], tmp_path / "maps")
    if form == "deep maps":
        save(folder / "3.png", np.resize(np.arange(250, dtype=np.uint16), (96, 144)))
    else:
        assert np.unique(cv2.imread(str(folder / "3.png"))).tolist() == [0, 1]
    result = cracktrace.evaluate(photos[0], predictions=folder, warn=print)

    assert result.datasets[0].scores["false_alarm_rate"] == 0


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("option", ["model", "predictions"])
def test_a_sensitivity_moves_the_scores_or_is_said_not_to(photos, tmp_path, protocol, option):
    source, said = write_model(tmp_path / "m.onnx", decision="picked"), []
    if option == "predictions":
        source = save_as("maps", source, photos[1], tmp_path / "maps")
    options = {option: source, "protocol": protocol, "warn": said.append}
    usual, raised = (cracktrace.evaluate(photos[0], sensitivity=s, **options) for s in (0.5, 0.9))
    has_effect = (protocol, option) == ("pooled", "model")

    assert (usual.datasets != raised.datasets) == has_effect
    assert ("sensitivity of 0.9" in raised.protocol_note) == has_effect
    assert sum("has no effect" in line for line in said) == (not has_effect)

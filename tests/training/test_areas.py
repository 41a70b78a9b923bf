"""Kinds of area, and the weak labels that they and cracks are learnt from."""

import json

import numpy as np
import pytest
import torch
from fixtures import cracked_concrete, save, sound_concrete

import cracktrace
from cracktrace.nn import load_run
from cracktrace.research.training.data.areas import ABSENT, PRESENT, UNLABELLED, find_present
from cracktrace.research.training.data.labels import BACKGROUND, CRACK, UNKNOWN
from cracktrace.research.training.data.photo_cache import LabelledPhoto, PhotoCache
from cracktrace.research.training.data.pseudo_labels import draw_best_line
from cracktrace.research.training.data.scenes import Scenes
from cracktrace.research.training.data.split import load_training_data
from cracktrace.research.training.recipe import Source, load_recipe
from cracktrace.research.training.tracenet_loss import area_loss, teacher_loss

KINDS = ("road", "pothole", "patch")


def first_photo(root, **source):
    sources = (Source(validation_share=0, **source),)
    recipe = load_recipe("tracenet").model_copy(update={"sources": sources})
    (split,) = load_training_data(root, recipe).splits
    return PhotoCache([(split.training[0], split)], labeller=load_run("bundled"), area_kinds=KINDS)[
        0
    ]


def states(photo, row, column):
    return [photo.areas[row, column] >> 2 * number & 3 for number in range(len(KINDS))]


@pytest.mark.parametrize(
    "table",
    [
        "image,kind,left,top,right,bottom\na.png,longitudinal,0,40,160,160\na.png,pothole,220,0,300,40",
        "Boxes\n\nFile name;Class;xmin;ymin;xmax;ymax\n"
        "A;Longitudinal;0;40;160;160\na;POTHOLE;220;0;300,2;40",
    ],
)
def test_a_box_holds_the_models_line_and_all_outside_is_sound(tmp_path, table):
    rgb, mask, _ = cracked_concrete()
    save(tmp_path / "images/a.png", rgb)
    (tmp_path / "boxes.csv").write_text(table)
    photo = first_photo(tmp_path, boxes={"on_road": True})

    assert (photo.label[:, :150][mask[:, :150]] == CRACK).mean() > 0.8
    assert (photo.label[50:, 175:] == BACKGROUND).all()
    assert (photo.label[:40, 220:300] == UNKNOWN).all()
    # No box is a patch, so nothing is known of patches.
    assert states(photo, 20, 260) == [PRESENT, PRESENT, UNLABELLED]
    assert states(photo, 1, 221) == [PRESENT, UNLABELLED, UNLABELLED]
    assert states(photo, 190, 260) == [UNLABELLED, ABSENT, UNLABELLED]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("b.png,pothole,0,0,9,9", "names no photo"), ("a.png,pothole,0.1,0.1,0.4,0.5", "in pixels")],
)
def test_a_box_that_cannot_be_placed_stops_the_run(cli, tmp_path, row, cause):
    save(tmp_path / "set/images/a.png", sound_concrete())
    (tmp_path / "set/boxes.csv").write_text(f"image,kind,left,top,right,bottom\n{row}")
    run = cli("train", tmp_path / "set", "--out", tmp_path / "run")

    assert run.status == 2
    assert cause in run.err
    assert "line 2" in run.err


def test_a_class_map_gives_cracks_areas_and_the_lane(tmp_path):
    rgb, classes = np.full((64, 96, 3), 120, np.uint8), np.zeros((64, 96), np.uint8)
    rgb[:, 76:] = 40, 160, 40  # A verge, beyond a next lane that is as grey as this one.
    classes[10:13, :48], classes[30:50, 10:30], classes[:, 48:] = 30, 60, 255
    save(tmp_path / "images/a.png", rgb)
    save(tmp_path / "classes/a.png", classes)
    table = {"folder": "classes", "crack": [30], "outside": [255], "areas": {"pothole": [60]}}
    photo = first_photo(tmp_path, folder="images", labels="classes", classes=table, lacks=["patch"])

    assert np.array_equal(photo.label == CRACK, classes == 30)
    assert [states(photo, 40, column) for column in (20, 40, 55, 90)] == [
        [PRESENT, PRESENT, ABSENT],
        [PRESENT, ABSENT, ABSENT],
        [UNLABELLED, UNLABELLED, ABSENT],
        [ABSENT, UNLABELLED, ABSENT],
    ]


def test_shapes_that_are_named_for_a_kind_of_area_label_it(tmp_path):
    save(tmp_path / "a.png", sound_concrete(shape=(64, 96)))
    shapes = [
        {"label": "crack", "shape_type": "linestrip", "points": [[5, 10], [90, 10]]},
        {
            "label": "Pothole",
            "shape_type": "polygon",
            "points": [[9, 30], [40, 30], [40, 60], [9, 60]],
        },
    ]
    drawing = {"shapes": shapes, "imagePath": "a.png", "imageHeight": 64, "imageWidth": 96}
    (tmp_path / "a.json").write_text(json.dumps(drawing))
    photo = first_photo(tmp_path, reading={"crack_class": ["crack"]})

    assert (photo.label[10, 50], photo.label[45, 25]) == (CRACK, BACKGROUND)
    assert [states(photo, 45, column)[1] for column in (25, 70)] == [PRESENT, ABSENT]


def test_only_labelled_areas_pull_on_their_own_maps():
    logits, codes = torch.zeros(1, 2, 1, 3, requires_grad=True), torch.zeros(1, 1, 16, 48).short()
    codes[..., :16], codes[..., 16:32] = PRESENT, ABSENT << 2
    area_loss(logits, codes).backward()

    assert logits.grad.sign()[0, :, 0].tolist() == [[-1, 0, 0], [0, 1, 0]]


def test_the_teachers_loss_is_least_at_the_teachers_answer():
    taught = torch.rand(2, 1, 20, 20, generator=torch.Generator().manual_seed(0)) * 0.9 + 0.05
    logits = taught.logit().requires_grad_()
    teacher_loss(logits, taught).backward()

    assert logits.grad.abs().max() < 1e-8


def test_a_new_kind_is_learnt_from_boxes_and_named_in_the_model(cli, tmp_path):
    def spalled(seed):
        rgb, left = sound_concrete(seed, (128, 128)), 8 + 9 * (seed % 6)
        rgb[32:96, left : left + 64] = 200, 40, 40
        return rgb, left

    rows = ["image,kind,left,top,right,bottom"]
    for seed in range(6):
        rgb, left = spalled(seed)
        save(tmp_path / f"set/images/{seed}.png", rgb)
        rows.append(f"{seed}.png,spall,{left},32,{left + 64},96")
    (tmp_path / "set/boxes.csv").write_text("\n".join(rows))
    (tmp_path / "r.toml").write_text(
        'base = "tracenet"\nnetwork.areas = ["pothole", "spall"]\ninput.crop_px = 128\n'
        "mix = { rendered = 0, crack_free = 0, painted_share = 0 }\n"
        "schedule = { steps = 60, learning_rate = 5e-3, averaged_share = 0.2 }\n"
        "sources = [{ boxes = {}, validation_share = 0 }]"
    )
    run = cli("train", tmp_path / "set", "--recipe", tmp_path / "r.toml", "--out", tmp_path / "run")
    model, (rgb, left) = cracktrace.Model(tmp_path / "run/model.onnx"), spalled(9)
    maps = model.predict_maps(rgb)

    assert run.status == 0
    assert model.card.kinds == tuple(maps) == ("crack", "sealed", "pothole", "spall")
    assert {own.shape for own in maps.values()} == {(128, 128)}
    assert maps["spall"][64, left + 32] > 0.5 > maps["spall"][5, 5]


@pytest.mark.parametrize("is_upright", [False, True])
def test_the_line_through_a_box_is_its_darkest_path(is_upright):
    rng, columns = np.random.default_rng(0), np.arange(200)
    rows = np.rint(20 + 8 * np.sin(columns / 25)).astype(int)
    grey = rng.normal(140, 4, (40, 200))
    grey[rows, columns] -= 25
    grey[rows + 1, columns] -= 25
    rgb = np.dstack([grey.T if is_upright else grey] * 3).astype(np.uint8)
    draw_best_line(rgb, label := np.full(rgb.shape[:2], BACKGROUND, np.uint8))
    found_rows, found_columns = np.nonzero((label.T if is_upright else label) == CRACK)

    assert len(set(found_columns)) == 200
    assert np.abs(found_rows - rows[found_columns] - 0.5).max() <= 3


def test_rendered_distress_is_labelled_as_its_kind():
    blank = np.zeros((64, 64), np.uint8)
    photo = LabelledPhoto(np.dstack([blank] * 3), blank, blank.astype(np.int16))
    scenes = Scenes(160, lambda _: photo, area_kinds=KINDS)
    crops = [scenes.make_distressed(np.random.default_rng(seed)) for seed in range(12)]
    shares = np.array([[find_present(c.areas, n).mean() for n in range(3)] for c in crops])

    assert (shares[:, 0] == 1).all()
    assert (shares[:, 1:] > 0).any(axis=0).all()
    assert (shares[:, 1:] == 0).any(axis=0).all()

import base64
import json

import numpy as np
import pytest
from fixtures import cracked_concrete, save, sound_concrete
from label_writers import (
    MASK,
    OUTLINE,
    SHAPE,
    coco,
    cvat,
    exif,
    labelme,
    photo,
    run_lengths,
    write,
    yolo,
)
from PIL import Image, ImageOps
from pycocotools import mask as coco_mask

from cracktrace import CracktraceError
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.datasets.rules import LabelRules
from cracktrace.sources.orientation import as_stored, turned_upright

ONES = MASK.astype(np.uint8)
PACKED = coco_mask.encode(np.asfortranarray(ONES))["counts"].decode()
CVAT_RUNS = ", ".join(map(str, run_lengths(MASK[10:40, 10:50].ravel())))


def only_mask(folder, **rules):
    (sample,) = read_dataset(folder, LabelRules(**rules)).to_score(None, print)
    return sample.load()[1]


def painted(colour, ground=None):
    ground = sound_concrete(0, SHAPE) if ground is None else ground
    return np.where(MASK[..., None], np.uint8(colour), ground)


def palette(indices):
    image = Image.fromarray(indices).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    return image


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("masks/a.png", ONES),
        ("masks/a_GT.jpg", ONES * 255),
        ("SegmentationClass/a.png", palette(ONES)),
        ("labels/a.png", painted((255, 0, 0))),
        ("images/a.json", labelme("a.png")),
        ("annotations/renamed.json", labelme("A.PNG")),
        ("annotations/instances.json", coco(["C:\\data\\batch 1\\a.jpg"])),
        ("x.json", coco(["a.png"], {"size": SHAPE, "counts": run_lengths(MASK.T.ravel())})),
        ("x.json", coco(["a.png"], {"size": SHAPE, "counts": PACKED})),
        ("annotations.xml", cvat("a.png")),
        (
            "annotations.xml",
            cvat(
                "a.png",
                f'<mask label="c" rle="{CVAT_RUNS}" left="10" top="10" width="40" height="30"/>',
            ),
        ),
        ("labels/a.txt", yolo()),
        ("images/a.txt", "\ufeff" + yolo()),
    ],
)
def test_the_same_crack_gives_the_same_mask_in_any_format(tmp_path, name, content):
    photo(tmp_path / "images/a.png")
    (write if isinstance(content, str | dict) else save)(tmp_path / name, content)

    assert np.array_equal(only_mask(tmp_path), MASK)


def test_labelme_files_may_hold_their_photos_and_patches_of_mask(tmp_path):
    content = labelme(
        "a.png", [("crack", "mask", [(10, 10), (49, 39)])], embedded=photo(tmp_path / "a.png")
    )
    patch = save(tmp_path / "patch.png", ONES[10:40, 10:50])
    content["shapes"][0]["mask"] = base64.b64encode(patch.read_bytes()).decode()
    write(tmp_path / "set/a.json", content)
    rgb, mask = read_dataset(tmp_path / "set").samples[0].load()

    assert np.array_equal(rgb, sound_concrete(0, SHAPE))
    assert np.array_equal(mask, MASK)


def test_a_line_is_drawn_at_the_width_asked_for_and_background_erases(tmp_path):
    photo(tmp_path / "a.png")
    hole = [(30, 0), (39, 0), (39, 59), (30, 59)]
    shapes = [("crack", "linestrip", [(5, 20), (70, 20)]), ("_background_", "polygon", hole)]
    write(tmp_path / "a.json", labelme("a.png", shapes))

    assert only_mask(tmp_path)[:, 20].sum() == 5
    assert only_mask(tmp_path, line_width_px=9)[:, [20, 35]].sum(axis=0).tolist() == [9, 0]


def test_red_paint_on_the_surface_is_not_a_stroke(tmp_path):
    wall = sound_concrete(0, SHAPE)
    wall[45:, 60:] = (220, 20, 20)
    save(tmp_path / "images/a.jpg", wall, quality=95)
    save(tmp_path / "masks/a.jpg", painted((255, 0, 0), wall), quality=90)

    assert (only_mask(tmp_path) != MASK).sum() < 0.1 * MASK.sum()


JOINT = np.pad(np.ones((5, 80), np.uint8), ((50, 5), (0, 0)))
TWO_CLASSES = [("crack", "polygon", OUTLINE), ("Joint", "rectangle", [(0, 50), (79, 54)])]


@pytest.mark.parametrize(
    ("name", "content", "message", "rules"),
    [
        (
            "a.png",
            ONES * 255 + JOINT * 204,
            "0, 204, 255.*`crack_class`",
            {"crack_class": ("255",)},
        ),
        ("a.png", ONES + JOINT * 2, "0, 1, 2.*`crack_class`", {"crack_class": ("1",)}),
        ("a.png", palette(ONES * 2 + JOINT), "0, 1, 2.*`crack_class`", {"crack_class": ("2",)}),
        (
            "a.png",
            np.dstack([ONES * 200, JOINT * 200, JOINT * 0]),
            "#00c800, #c80000.*`crack_class`",
            {"crack_class": ("#C80000",)},
        ),
        ("a.png", 255 - ONES * 255, "`black_on_white`", {"black_on_white": True}),
        ("a.png", 1 - ONES, "`black_on_white`", {"black_on_white": True}),
        ("a.jpg", 255 - ONES * 255, "`black_on_white`", {"black_on_white": True}),
        (
            "a.png",
            painted((0, 0, 255)),
            "no red strokes.*`crack_class`",
            {"crack_class": ("#0000ff",)},
        ),
        (
            "a.png",
            np.kron(MASK, np.ones((2, 2), bool)),
            "160 x 120.*`resize_labels`",
            {"resize_labels": True},
        ),
        (
            "a.json",
            labelme("a.png", TWO_CLASSES),
            "joint.*`crack_class`",
            {"crack_class": ("CRACK",)},
        ),
    ],
)
def test_an_open_meaning_names_the_file_and_the_option_that_settles_it(
    tmp_path, name, content, message, rules
):
    photo(tmp_path / "images/a.png")
    (write if isinstance(content, dict) else save)(tmp_path / "labels" / name, content)

    with pytest.raises(CracktraceError, match=f"{name}.*{message}"):
        only_mask(tmp_path)
    assert np.array_equal(only_mask(tmp_path, **rules), MASK)


def test_a_mask_that_shows_only_the_other_class_is_not_taken_for_a_crack(cli, tmp_path):
    for name, levels in (("a", ONES * 255), ("b", JOINT * 204)):
        photo(tmp_path / f"images/{name}.png")
        save(tmp_path / f"masks/{name}.png", levels)
    settled = json.loads(cli("evaluate", tmp_path, "--crack-class", 255, "--json").out)

    assert "255 (in a.png), 204 (in b.png)" in cli("evaluate", tmp_path).err
    assert settled["datasets"][0]["crack_free_images"] == 1
    assert "No label holds the class 7" in cli("evaluate", tmp_path, "--crack-class", 7).err


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turning_agrees_with_pillow(orientation):
    image = Image.fromarray(ONES)
    image.getexif()[0x0112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(image))

    assert np.array_equal(turned_upright(ONES, orientation), upright)
    assert np.array_equal(as_stored(upright, orientation), ONES)


@pytest.mark.parametrize(("orientation", "quarters"), [(6, -1), (3, 2)])
@pytest.mark.parametrize("tool", ["mask", "yolo"])
def test_a_label_drawn_before_rotation_is_named_and_then_turned(
    tmp_path, orientation, quarters, tool
):
    save(tmp_path / "images/a.jpg", painted((20, 20, 20)), exif=exif(orientation))
    if tool == "mask":
        save(tmp_path / "labels/a.png", MASK)
    else:
        write(tmp_path / "labels/a.txt", yolo())

    with pytest.raises(CracktraceError, match="`drawn_on` stored"):
        only_mask(tmp_path)
    assert np.array_equal(only_mask(tmp_path, drawn_on="stored"), np.rot90(MASK, quarters))


def test_a_label_drawn_after_rotation_needs_no_option(tmp_path):
    rgb, mask, _ = cracked_concrete()
    save(tmp_path / "images/a.jpg", rgb, exif=exif(6))
    save(tmp_path / "masks/a.png", np.rot90(mask, -1))

    assert np.array_equal(only_mask(tmp_path), np.rot90(mask, -1))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"shapes": [', "a.json cannot be read"),
        ("a.json", "[" * 100_000, "a.json cannot be read"),
        ("a.json", {"shapes": [{"label": "crack"}]}, "shapes.0.points"),
        ("a.json", labelme("a.png", [("crack", "polygon", [(1e30, 0)] * 3)]), "far outside"),
        ("x.json", coco(["a.png"], []), "with a box"),
        ("x.json", coco(["a.png"], {"size": SHAPE, "counts": [3, 4]}), "do not add up"),
        ("x.json", coco(["a.png"], {"size": SHAPE, "counts": PACKED[:9]}), "x.json cannot be read"),
        ("a.txt", "0 0.5 0.5 0.2 0.2", "with a box"),
        ("a.txt", "0 10 10 49 10 49 14", "line 1 is in pixels"),
        ("a.txt", "\n0 0,5 0,5", "line 2"),
        ("x.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("x.xml", "<annotations><image/></annotations>", "lacks 'name'"),
    ],
)
def test_a_bad_label_file_is_named_with_its_cause(tmp_path, name, content, message):
    photo(tmp_path / "a.png")
    write(tmp_path / name, content)

    with pytest.raises(CracktraceError, match=message):
        only_mask(tmp_path)


def test_real_labelme_polygons_match_that_tools_own_export(data):
    drawn, exported = (
        read_dataset(data / "labels" / name).samples for name in ("labelme/polygons", "voc-palette")
    )

    assert len(drawn) == 5
    for one, other in zip(drawn, exported, strict=True):
        assert (one.load()[1] != other.load()[1]).mean() < 0.001


@pytest.mark.parametrize(
    ("name", "pixels", "classes"),
    [
        ("a.png", ONES.astype(np.uint16) * 2 + JOINT, ("2",)),
        ("a.png", np.dstack([ONES * 0] * 3 + [ONES * 255]), ("#000000",)),
        ("a.jpg", 255 - ONES * 255, ("0",)),
        ("a.jpg", ONES * 255 + JOINT * 150, ("255",)),
        ("a.png", painted((255, 255, 255)), ("#ffffff",)),
        ("a.png", painted((255, 0, 0)), ("#0000ff", "#ff0000")),
    ],
)
def test_a_class_is_picked_from_any_kind_of_picture(tmp_path, name, pixels, classes):
    photo(tmp_path / "images/a.png")
    save(tmp_path / "masks" / name, pixels)

    assert np.array_equal(only_mask(tmp_path, crack_class=classes), MASK)


def test_two_colours_in_a_jpeg_are_two_classes(tmp_path):
    photo(tmp_path / "images/a.png")
    save(tmp_path / "masks/a.jpg", np.dstack([ONES * 200, JOINT * 200, JOINT * 0]), quality=95)

    with pytest.raises(CracktraceError, match="several classes"):
        only_mask(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", labelme("a.png", [("no_crack", "polygon", OUTLINE)]), "only class"),
        ("x.xml", cvat("a.png", '<tag label="crack"/>'), "with a tag"),
        ("x.json", coco(["a.png"], [[0.1, 0.1, 0.5, 0.1, 0.5, 0.4]]), "not in pixels"),
    ],
)
def test_a_label_that_traces_no_crack_is_not_taken_for_one(tmp_path, name, content, message):
    photo(tmp_path / "a.png")
    write(tmp_path / name, content)

    with pytest.raises(CracktraceError, match=message):
        only_mask(tmp_path)

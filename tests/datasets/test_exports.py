"""The files and folders that labelling tools' own exporters write."""

import base64
import io
import zlib

import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, save, sound_concrete
from label_writers import (
    MASK,
    OUTLINE,
    SHAPE,
    coco,
    label_studio,
    labelme,
    packed_brush,
    supervisely,
    via,
    write,
    yolo,
)
from PIL import Image

from cracktrace import CracktraceError
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.datasets.rules import LabelRules

PHOTO = sound_concrete(0, SHAPE)
ONES = MASK.astype(np.uint8)
JOINT = np.pad(np.ones((5, 80), np.uint8), ((50, 5), (0, 0)))
GREEN_OVER_PHOTO = np.where(MASK[..., None], np.uint8((0, 255, 0)), PHOTO)
PERCENTS = (100 * np.array(OUTLINE) / SHAPE[::-1]).round(3).tolist()
POLYGON = ("polygonlabels", {"points": PERCENTS, "polygonlabels": ["Crack"]})
BRUSH = ("brushlabels", {"format": "rle", "rle": packed_brush(MASK), "brushlabels": ["Crack"]})
UPLOAD = "/data/upload/1/0a1b2c3d-wall_1.jpg"


def lay_out(root, files):
    for name, content in files.items():
        (write if isinstance(content, str | dict | list) else save)(root / name, content)
    return root


def only_mask(folder, **rules):
    (sample,) = read_dataset(folder, LabelRules(**rules)).to_score(None, print)
    return sample.load()[1]


def bitmap():
    file = io.BytesIO()
    patch = Image.fromarray(ONES[10:40, 10:50]).convert("P")
    patch.putpalette([0, 0, 0, 255, 255, 255])
    patch.save(file, "PNG", transparency=0)
    return {"origin": [10, 10], "data": base64.b64encode(zlib.compress(file.getvalue())).decode()}


def coloured(indices, *colours):
    return np.uint8(colours)[indices]


def with_palette(indices):
    image = Image.fromarray(indices).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0] + [0] * 756 + [224, 224, 192])
    return image


def object_xml(corner):
    corners = "".join(corner.format(n=n, x=x, y=y) for n, (x, y) in enumerate(OUTLINE, start=1))
    return (
        f"<annotation><object><name>crack</name><polygon>{corners}</polygon></object></annotation>"
    )


LABELS_OF_WALL_1 = {
    "Label Studio": {"project.json": [label_studio(UPLOAD, POLYGON)]},
    "Label Studio, brush": {
        "project.json": [label_studio("/data/local-files/?d=job/wall%20(1).jpg", BRUSH)],
        "task-1-annotation-1-by-1-tag-Crack-0.png": MASK,
    },
    "Label Studio, class apart, and a skipped task": {
        "project.json": [
            label_studio(UPLOAD, was_cancelled=True),
            label_studio(
                "https://bucket.invalid/wall%20(1).jpg?signature=1",
                ("polygon", {"points": PERCENTS}),
                ("labels", {"points": PERCENTS, "labels": ["Crack"]}),
            ),
        ]
    },
    "Label Studio, JSON-MIN": {
        "project.json": [
            {
                "image": UPLOAD,
                "annotation_id": 1,
                "tag": [{**POLYGON[1], "original_width": 80, "original_height": 60}],
            }
        ]
    },
    "Label Studio, COCO": {"result.json": coco(["images/1/0a1b2c3d-wall_1.jpg"])},
    "Label Studio, YOLO": {"labels/0a1b2c3d__wall_1.txt": yolo(), "classes.txt": "Crack"},
    "VIA": {"via.json": via("wall (1).jpg", {"depth": "2", "damage": {"crack": True}})},
    "VIA project": {"via.json": {"_via_img_metadata": via("wall (1).jpg", {})}},
    "Supervisely": {"ann/wall (1).jpg.json": supervisely(points={"exterior": OUTLINE})},
    "Supervisely, bitmap": {"ann/wall (1).jpg.json": supervisely(bitmap=bitmap())},
    "Roboflow, VOC": {"img/wall (1).xml": object_xml("<x{n}>{x}</x{n}><y{n}>{y}</y{n}>")},
    "CVAT, LabelMe": {"img/wall (1).xml": object_xml("<pt><x>{x}</x><y>{y}</y></pt>")},
    "PNG beside JPEG": {"img/wall (1).png": ONES},
    "overlay and shapes": {
        "img/wall (1)-seg.jpg": GREEN_OVER_PHOTO,
        "img/wall (1).json": labelme("a.jpg"),
    },
    "overlay and mask": {
        "img/wall (1)_seg.png": GREEN_OVER_PHOTO,
        "img/wall (1)_overlay.png": GREEN_OVER_PHOTO,
        "img/wall (1)-crack_mask.png": MASK,
    },
    "prediction and shapes": {"img/wall (1)_pred.png": JOINT, "all.json": coco(["wall (1).jpg"])},
    "mask with a prefix": {"gt/gt_wall (1).png": MASK},
}


@pytest.mark.parametrize("files", LABELS_OF_WALL_1.values(), ids=LABELS_OF_WALL_1)
def test_every_export_gives_the_same_mask(tmp_path, files):
    assert np.array_equal(only_mask(lay_out(tmp_path, {"img/wall (1).jpg": PHOTO} | files)), MASK)


def exports_with_class_names(indices):
    colours = coloured(indices, (0, 0, 0), (61, 245, 61), (250, 50, 83))
    return {
        "CVAT, segmentation mask": {
            "JPEGImages/a.jpg": PHOTO,
            "SegmentationClass/a.png": coloured(indices, (255,) * 3, (9, 9, 9), (250, 50, 83)),
            "SegmentationObject/a.png": JOINT,
            "ImageSets/Segmentation/default.txt": "a\n",
            "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:255,255,255::\n"
            "crack:250,50,83::\njoint:9,9,9::\n",
        },
        "CVAT, CamVid": {
            "default/a.jpg": PHOTO,
            "defaultannot/a.png": colours,
            "default.txt": "/default/a.jpg defaultannot/a.png\n",
            "label_colors.txt": "0 0 0 background\r\n61 245 61 joint\r\n250 50 83 Crack\r\n",
        },
        "CamVid": {
            "train/a.png": PHOTO,
            "train_labels/a_L.png": colours,
            "class_dict.csv": "name,r,g,b\nJoint,61,245,61\nCrack,250,50,83\nVoid,0,0,0\n",
        },
        "Roboflow": {
            "valid/a_jpg.rf.1f.jpg": PHOTO,
            "valid/a_jpg.rf.1f_mask.png": indices,
            "valid/_classes.csv": "Pixel Value, Class\n0, background\n1, joint\n2, crack",
            "README.roboflow.txt": "Exported.",
        },
        "LabelMe, VOC": {
            "JPEGImages/a.jpg": PHOTO,
            "SegmentationClass/a.png": with_palette(indices + 255 * np.roll(JOINT, -7, axis=0)),
            "class_names.txt": "__ignore__\n_background_\njoint\ncrack",
        },
        "LabelMe, one folder per photo": {
            "a_json/img.png": PHOTO,
            "a_json/label.png": with_palette(indices),
            "a_json/label_viz.png": GREEN_OVER_PHOTO,
            "a_json/label_names.txt": "_background_\njoint\ncrack\n",
        },
        "Supervisely, masks": {
            "ds0/img/a.jpg": PHOTO,
            "ds0/masks_machine/a.png": np.dstack([indices] * 3),
            "ds0/masks_human/a.png": GREEN_OVER_PHOTO,
            "ds0/masks_instances/a/crack_0.png": MASK,
            "obj_class_to_machine_color.json": {"joint": [1, 1, 1], "crack": [2, 2, 2]},
        },
    }


@pytest.mark.parametrize("tool", exports_with_class_names(ONES))
def test_masks_classes_go_by_the_names_in_the_label_map(tmp_path, tool):
    cracks, joints, both = (
        lay_out(tmp_path / str(n), exports_with_class_names(indices)[tool])
        for n, indices in enumerate((2 * ONES, JOINT, 2 * ONES + JOINT))
    )

    assert np.array_equal(only_mask(cracks), MASK)
    assert np.array_equal(only_mask(both, crack_class=("CRACK",)), MASK)
    assert not only_mask(joints, crack_class=("crack",)).any()
    for folder in (joints, both):
        with pytest.raises(CracktraceError, match=r"joint.*`crack_class`"):
            only_mask(folder)
    with pytest.raises(CracktraceError, match="No label has the class crak"):
        only_mask(both, crack_class=("crak",))


@pytest.mark.parametrize(
    "names",
    [
        {"classes.txt": "crack\njoint"},
        {"classes.txt": "背景\ncrack"},
        {"_classes.csv": "filename, crack\na.jpg, 1"},
    ],
)
@pytest.mark.parametrize("mask", [MASK, ONES])
def test_a_list_of_classes_does_not_spoil_plain_masks(tmp_path, names, mask):
    lay_out(tmp_path, {"images/a.jpg": PHOTO, "masks/a.png": mask} | names)

    assert np.array_equal(only_mask(tmp_path, crack_class=("crack",)), MASK)


def test_crack500s_folders_name_its_splits(tmp_path):
    for split in ("train", "val"):
        lay_out(tmp_path, {f"{split}crop/{split}.jpg": PHOTO, f"{split}crop/{split}.png": MASK})

    assert [s.split for s in read_dataset(tmp_path).samples] == ["train", "validation"]


def test_cvats_subsets_tell_photos_of_one_name_apart(tmp_path):
    for day in ("monday", "friday"):
        files = {f"images/{day}/a.jpg": PHOTO, f"annotations/instances_{day}.json": coco(["a.jpg"])}
        lay_out(tmp_path, files)
    samples = read_dataset(tmp_path).to_score(None, print)

    assert [s.label_path.stem for s in samples] == ["instances_friday", "instances_monday"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"masks/task-1-annotation-1-by-1-tag-c-0.png": MASK}, "c-0.png: Label Studio.*as JSON"),
        ({"default.json": {"items": [], "categories": {}}}, "default.json: Datumaro.*for images"),
        ({"Annotations/a.xml": "<annotation><object/></annotation>"}, "a.xml: Pascal VOC"),
        ({"labels/a.mat": "MATLAB"}, "a.mat: .*as a PNG"),
        ({"a.json": {"outlines": []}}, "a.json: not a label format.*COCO"),
        ({"images/a.png": PHOTO}, "no labelled photos"),
        ({"p.json": [{"data": {"image": "a.jpg"}, "predictions": [{}]}]}, "no labelled photos"),
        ({"p.json": [label_studio("a.jpg", POLYGON)] * 2}, "labelled twice"),
        ({"p.json": [label_studio("a.jpg", ("brush", {"rle": [0, 0, 75]}))]}, "cut short"),
        ({"p.json": [label_studio("a.jpg", ("choices", {"choices": ["Crack"]}))]}, "with a tag"),
        ({"ann/a.jpg.json": supervisely(bitmap={"origin": [0, 0], "data": "AAAA"})}, "a.jpg.json"),
    ],
)
def test_what_cannot_be_read_is_named_with_the_way_out(tmp_path, files, message):
    with pytest.raises(CracktraceError, match=message):
        only_mask(lay_out(tmp_path, {"images/a.jpg": PHOTO} | files))


def square(left, top, side=10):
    return [(left, top), (left + side, top), (left + side, top + side), (left, top + side)]


def as_yolo(outline):
    return "0 " + " ".join(f"{share:.6f}" for share in (np.array(outline) / SHAPE[::-1]).ravel())


@pytest.mark.parametrize("second", [(5, 35), (31, 40), (40, 5)])
def test_a_corridor_between_pieces_is_no_crack(tmp_path, second):
    a, b, c = square(5, 5), square(*second), square(62, 22)
    # Out through half of the second piece to the third, and back through its other half.
    outline = [*a[2:], *a[:3], *b[:3], *c, c[0], *b[2:], b[0]]
    expected = np.zeros(SHAPE, bool)
    for left, top in (a[0], b[0], c[0]):
        expected[top : top + 11, left : left + 11] = True
    lay_out(tmp_path, {"a.jpg": PHOTO, "a.txt": as_yolo(outline)})

    assert np.array_equal(only_mask(tmp_path), expected)


@pytest.mark.parametrize("tool", ["yolo", "supervisely"])
def test_a_hole_stays_a_hole(tmp_path, tool):
    outer, inner = square(5, 5, 50), square(25, 20)
    label = {"a.txt": as_yolo([*outer, outer[0], inner[0], *inner[::-1]])}
    if tool == "supervisely":
        label = {"a.jpg.json": supervisely(points={"exterior": outer, "interior": [inner]})}
    mask = only_mask(lay_out(tmp_path, {"a.jpg": PHOTO} | label))

    assert not mask[21:30, 26:35].any()
    assert mask.sum() == 51**2 - 9**2


@pytest.mark.parametrize("width_px", [1, 1.5])
def test_an_outline_traced_round_a_hairline_is_kept(tmp_path, width_px):
    mask = cracked_concrete(3, SHAPE, width_px)[1]
    outlines, _ = cv2.findContours(mask * np.uint8(1), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    lines = [
        as_yolo(np.tile(outline[:, 0], (3 if len(outline) < 3 else 1, 1))) for outline in outlines
    ]

    assert np.array_equal(
        only_mask(lay_out(tmp_path, {"a.jpg": PHOTO, "a.txt": "\n".join(lines)})), mask
    )


def test_closed_outlines_in_a_row_are_separate_pieces(tmp_path):
    pieces = square(5, 5), square(30, 40), square(62, 10)
    outline = [corner for piece in pieces for corner in (*piece, piece[0])]
    lay_out(tmp_path, {"a.jpg": PHOTO, "a.txt": as_yolo(outline)})

    assert only_mask(tmp_path).sum() == 3 * 11**2

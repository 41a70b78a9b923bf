import json
import re

import pytest
from fixtures import save
from label_writers import MASK, coco, cvat, photo, write, yolo

from cracktrace.research.datasets.groups import group_of
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.research.datasets.rules import LabelRules


def splits(folder, **rules):
    dataset = read_dataset(folder, LabelRules(**rules))
    assert not [finding.message for finding in dataset.findings if finding.is_fault]
    return sorted((s.split or "", s.photo.name, int(s.load()[1].sum())) for s in dataset.samples)


FULL = int(MASK.sum())


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        ("{}/images/é.jpg", "{}/masks/é.png"),
        ("images/{}/é.jpg", "labels/{}/é_mask.png"),
        ("{}_img/é.jpg", "{}_lab/é.png"),
        ("{}Images/é.jpg", "{} Ground Truth/É_GT.bmp"),
        ("export/{}/é.jpg", "export/{}/é_mask.png"),
    ],
)
def test_the_usual_layouts_give_the_same_splits(tmp_path, photos, masks):
    for split, mask in (("Train", MASK), ("VALID", MASK[:, ::-1] & MASK), ("test", ~MASK & MASK)):
        photo(tmp_path / photos.format(split))
        save(tmp_path / masks.format(split), mask)

    assert splits(tmp_path) == [
        ("test", "é.jpg", 0),
        ("train", "é.jpg", FULL),
        ("validation", "é.jpg", 100),
    ]


def test_voc_takes_its_splits_from_the_lists_for_segmentation(tmp_path):
    for name in "ab":
        photo(tmp_path / f"JPEGImages/{name}.jpg")
        save(tmp_path / f"SegmentationClass/{name}.png", MASK)
        save(tmp_path / f"SegmentationObject/{name}.png", ~MASK)
        photo(tmp_path / f"SegmentationClassVisualization/{name}.jpg")
    for name, text in (
        ("Segmentation/train", "a\r\n"),
        ("Segmentation/val", "b"),
        ("Main/test", "a"),
    ):
        write(tmp_path / f"ImageSets/{name}.txt", text)
    write(tmp_path / "ImageSets/Segmentation/trainval.txt", "a\nb")

    assert splits(tmp_path) == [("train", "a.jpg", FULL), ("validation", "b.jpg", FULL)]


def test_yolo_finds_another_machines_folders_and_its_class_names(tmp_path):
    for folder in ("north", "south"):
        photo(tmp_path / f"{folder}/images/a.jpg")
    write(tmp_path / "north/labels/a.txt", yolo(1))
    write(tmp_path / "south/labels/a.txt", yolo(0))
    settings = "train: D:\\me\\north\\images\nval: /home/me/south/images\ntest: ../gone/images\n"
    write(tmp_path / "data.yaml", settings + "names:\n  0: joint\n  1: crack\n")

    assert splits(tmp_path, crack_class=("crack",)) == [
        ("train", "a.jpg", FULL),
        ("validation", "a.jpg", 0),
    ]


@pytest.mark.parametrize("photo_folders", [("train2017", "val2017"), ("images", "images")])
def test_coco_and_cvat_files_name_their_splits(tmp_path, photo_folders):
    for folder, name in zip(photo_folders, "ab", strict=True):
        photo(tmp_path / folder / f"{name}.jpg")
    write(tmp_path / "annotations/instances_train2017.json", coco(["a.jpg"]))
    write(tmp_path / "annotations/job.xml", cvat("b.jpg", subset="Validation"))

    assert splits(tmp_path) == [("train", "a.jpg", FULL), ("validation", "b.jpg", FULL)]


def test_a_folder_that_only_mentions_a_test_is_no_split(tmp_path):
    photo(tmp_path / "images/test site 3/a.jpg")
    save(tmp_path / "masks/test site 3/a.png", MASK)

    assert splits(tmp_path) == [("", "test site 3/a.jpg", FULL)]


@pytest.mark.parametrize("label", ["labels/a.txt", "masks/a.png", "all.json"])
def test_a_photo_without_a_label_is_crack_free_only_if_the_user_says_so(cli, tmp_path, label):
    for name in ("images/a.jpg", "images/b.jpg", "No cracks/c.jpg"):
        photo(tmp_path / name)
    if label.endswith("png"):
        save(tmp_path / label, MASK)
    else:
        write(tmp_path / label, yolo() if label.endswith("txt") else coco(["a.jpg"]))
    refused = cli("evaluate", tmp_path)

    assert refused.status == 2
    assert re.search("b.jpg has no label.*--unpaired", refused.err)
    assert [name[-5] for _, name, _ in splits(tmp_path, unpaired="skip")] == ["c", "a"]
    assert [size for *_, size in splits(tmp_path, unpaired="crack-free")] == [0, FULL, 0]


def test_evaluate_scores_the_test_split_unless_told_otherwise(cli, tmp_path):
    for name in ("train/a", "train/b", "test/a"):
        photo(tmp_path / f"images/{name}.jpg")
        save(tmp_path / f"masks/{name}.png", MASK)

    def scored(*options):
        (row,) = json.loads(cli("evaluate", tmp_path, "--json", *options).out)["datasets"]
        return row["split"], row["images"]

    assert scored() == ("test", 1)
    assert scored("--split", "train") == ("train", 2)
    assert scored("--split", "all", "--predictions", tmp_path / "masks") == (None, 3)


@pytest.mark.parametrize(
    ("name", "pattern", "group"),
    [
        ("11142.jpg", "^[^-]+", "11142"),
        ("uncracked/11142-3.jpg", "^[^-]+", "11142"),
        ("km12_0031.jpg", r"(km\d+)_\d+", "km12"),
        ("IMG_0001.jpg", None, "IMG_0001"),
        ("IMG_0001_512_1024.jpg", None, "IMG_0001"),
        ("DSC00550b.jpg", None, "DSC00550"),
        ("20231015_154943.jpg", None, "20231015_154943"),
        ("wall_jpg.rf.ada5a226.jpg", None, "wall"),
    ],
)
def test_crops_share_a_group(name, pattern, group):
    assert group_of(name, pattern and re.compile(pattern)) == group


@pytest.mark.parametrize("root", ["crack_noncrack", "Positive-Negative"])
def test_a_folder_named_for_both_kinds_is_not_crack_free(tmp_path, root):
    for name in ("images/a.jpg", "uncracked/b.jpg", "uncracked/c.jpg"):
        photo(tmp_path / root / name)
    for name, mask in (
        ("masks/a", MASK),
        ("masks/b", ~MASK & MASK),
        ("uncracked/c_GT", ~MASK & MASK),
    ):
        save(tmp_path / root / f"{name}.png", mask)

    assert [size for *_, size in splits(tmp_path / root)] == [FULL, 0, 0]


def test_the_nearest_class_names_hold_and_lists_tell_folders_apart(tmp_path):
    write(tmp_path / "data.yaml", "names: [crack, joint]")
    write(tmp_path / "set/export/data.yaml", "names: [joint, crack]")
    for site, split in (("s1", "train"), ("s2", "val")):
        photo(tmp_path / f"set/export/images/{site}/test.jpg")
        write(tmp_path / f"set/export/labels/{site}/test.txt", yolo(1))
        write(tmp_path / f"set/export/{split}.txt", f"./images/{site}/test.jpg")

    assert splits(tmp_path / "set", crack_class=("crack",)) == [
        ("train", "s1/test.jpg", FULL),
        ("validation", "s2/test.jpg", FULL),
    ]


def test_a_label_for_another_sites_photo_of_the_same_name_is_not_used(cli, tmp_path):
    photo(tmp_path / "images/north/1.jpg")
    write(tmp_path / "all.json", coco(["south/1.jpg"]))

    assert "1.jpg has no label" in cli("evaluate", tmp_path).err

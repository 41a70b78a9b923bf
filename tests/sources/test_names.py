import os

import pytest
from label_writers import write

from cracktrace import ImageError
from cracktrace.datasets.reader import read_dataset
from cracktrace.sources.discovery import find_photos
from cracktrace.sources.pairing import MaskFolder


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def names(*inputs):
    return [photo.name for photo in find_photos(inputs).photos]


def pairs(tmp_path, photo_names, mask_names):
    photos = find_photos([touch(tmp_path / "p", *photo_names)]).photos
    masks = MaskFolder(touch(tmp_path / "m", *mask_names), photos)
    return {p.name: masks.mask_of(p).relative_to(tmp_path / "m").as_posix() for p in photos}


def test_system_files_are_passed_over(tmp_path):
    touch(tmp_path, "a.JPG", "x/y/b.tiff", "Thumbs.db", "._a.JPG", "__MACOSX/c.jpg", "notes.txt")

    assert names(tmp_path) == ["a.JPG", "x/y/b.tiff"]
    assert find_photos([tmp_path]).other_files == [tmp_path / "notes.txt"]


def test_equal_names_in_two_inputs_gain_their_folders(tmp_path):
    touch(tmp_path, "north/day1/a.jpg", "south/day1/a.jpg")

    assert names(tmp_path / "north/day1", tmp_path / "south/day1") == [
        "north/day1/a.jpg",
        "south/day1/a.jpg",
    ]


def test_a_photo_reached_twice_is_listed_once(tmp_path):
    touch(tmp_path, "x/a.jpg")
    (tmp_path / "x/loop").symlink_to(tmp_path)

    assert names(tmp_path, tmp_path / "x/a.jpg") == ["x/a.jpg"]


def test_masks_pair_by_name_and_not_by_order(tmp_path):
    expected = {
        "1.jpg": "1.PNG",
        "10.jpg": "10_mask.png",
        "Deck.JPG": "deck.bmp",
        "a.jpg": "a.jpg.png",
        "a.png": "a.png.png",
        "x/b.jpg": "x/b.png",
        "y/b.jpg": "y/b.png",
        "z/c.jpg": "c.png",
    }

    assert pairs(tmp_path, expected, [*expected.values(), "0.png"]) == expected


@pytest.mark.parametrize(
    ("photo_names", "mask_names"),
    [
        (["a.jpg", "a.png"], ["a.png"]),
        (["x/a.jpg", "y/a.jpg"], ["a.png"]),
        (["x/a.jpg", "y/a.jpg"], ["x/a.png"]),
        (["x/a.jpg"], ["y/a.png"]),
        (["a.jpg"], ["a.png", "a.bmp"]),
    ],
)
def test_a_photo_never_gets_a_mask_that_may_be_anothers(tmp_path, photo_names, mask_names):
    with pytest.raises(ImageError, match=r"unclear|no mask"):
        pairs(tmp_path, photo_names, mask_names)


@pytest.mark.skipif(os.name == "nt", reason="It makes a named pipe")
def test_pipes_and_devices_are_passed_over_even_when_named(tmp_path):
    touch(tmp_path, "a.jpg")
    for name in ("p.jpg", "a.json", "data.yaml"):
        os.mkfifo(tmp_path / name)
    (tmp_path / "d.png").symlink_to(os.devnull)
    write(tmp_path / "a.txt", "")

    assert names(tmp_path) == names(tmp_path / "a.jpg", tmp_path / "p.jpg") == ["a.jpg"]
    assert [sample.label_path.name for sample in read_dataset(tmp_path).samples] == ["a.txt"]

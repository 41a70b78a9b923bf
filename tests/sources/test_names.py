import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from label_writers import write

from cracktrace import ImageError, UsageError
from cracktrace.files.photo_rows import PhotoRows
from cracktrace.files.spreadsheet import Row
from cracktrace.research.datasets.contents import DatasetFile
from cracktrace.research.datasets.layout import LayoutPosition
from cracktrace.research.datasets.photo_finder import PhotoFinder
from cracktrace.research.datasets.reader import read_dataset
from cracktrace.sources.discovery import PhotoFile, find_photos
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


def table_rows(*cells):
    return [Row({"photo": name, "n": str(n)}, f"line {n}") for n, name in enumerate(cells)]


def stored(*names):
    return [
        SimpleNamespace(
            id=n,
            name=name,
            source=f"/job/{name.partition('/0')[0]}",
            frame=0 if "/0" in name else None,
        )
        for n, name in enumerate(names)
    ]


def test_a_frames_row_comes_before_its_videos_and_unused_rows_are_named():
    rows = PhotoRows(table_rows("a.mp4/1", "A", "elsewhere/b.mp4"))
    found = dict(rows.matches(stored("a.mp4/000000", "a.mp4/000001", "b.mp4/000000")))

    assert {n: row.where for n, row in found.items()} == {0: "line 1", 1: "line 0"}
    assert rows.unmatched() == ["elsewhere/b.mp4"]


def test_a_row_never_serves_two_videos():
    with pytest.raises(UsageError, match=r"could be x/a\.mp4 or y/a\.mp4"):
        list(PhotoRows(table_rows("a.mp4")).matches(stored("x/a.mp4/000000", "y/a.mp4/000000")))


def match_rows(names):
    found = PhotoRows(table_rows(*(f"D:/job/{name}" for name in names))).matches(stored(*names))
    return [int(row.cells["n"]) for _, row in sorted(found)]


def match_masks(names):
    photos = [PhotoFile(name, Path(name)) for name in names]
    masks = [PhotoFile(f"masks/{name}.png", Path(str(n))) for n, name in enumerate(names)]
    folder = MaskFolder(masks, photos)
    return [int(folder.mask_of(photo).name) for photo in photos]


def match_listed(names):
    photos = [DatasetFile(Path(n), LayoutPosition(below=Path(n).parent.parts)) for n in names]
    finder, numbers = PhotoFinder(photos), {photo: n for n, photo in enumerate(photos)}
    return [
        numbers[photo] for name in names for photo in finder.find(f"C:/{name}", LayoutPosition())
    ]


@pytest.mark.parametrize("match", [match_rows, match_masks, match_listed])
def test_photos_that_all_share_a_name_are_matched_in_linear_time(match):
    seconds = []
    for count in (500, 4000):
        started = time.process_time()
        assert match([f"pier {n}/photo.jpg" for n in range(count)]) == list(range(count))
        seconds.append(time.process_time() - started)

    assert seconds[1] < 16 * seconds[0] + 0.5

"""A second run deletes a result that it cannot make again only when told to."""

import shutil

import pytest
from fixtures import cracked_concrete, save, save_video, table

import cracktrace
from cracktrace.results.originals import find_original


def stored(out):
    paths = [out / "images.csv", out / "cracks.csv", out / "report.html", *out.glob("masks/**/*.*")]
    return {path: path.read_bytes() for path in paths}


def unplug(root):
    (root / "in/deck/b.png").unlink()
    (root / "in/deck/b.png").symlink_to(root / "drive/b.png")


@pytest.mark.parametrize(
    "mishap",
    [
        lambda root: (root / "in/deck/b.png").rename(root / "b.png"),
        lambda root: (root / "in/deck/b.png").rename(root / "in/deck/c.png"),
        lambda root: shutil.rmtree(root / "in/deck"),
        lambda root: (root / "in/deck/b.png").write_bytes(b""),
        lambda root: (root / "masks/deck/b.png").unlink(),
        unplug,
    ],
    ids=["moved", "renamed", "folder gone", "unreadable", "mask gone", "broken link"],
)
def test_results_outlast_their_photos(cli, tmp_path, mishap):
    photo, mask, _ = cracked_concrete(0, (96, 128))
    for name in ("a", "deck/b"):
        save(tmp_path / f"in/{name}.png", photo)
        save(tmp_path / f"masks/{name}.png", mask)
    out = tmp_path / "out"
    command = ("inspect", tmp_path / "in", "--out", out, "--masks", tmp_path / "masks")
    cli(*command)
    before = stored(out)
    mishap(tmp_path)
    refused = cli(*command)

    assert refused.status == 2
    assert all(text in refused.err for text in ("1 photo ", "b.png", "--overwrite"))
    assert stored(out) == before
    cli(*command, "--overwrite")
    assert [row["image"] for row in table(out / "cracks.csv")] == ["a.png"]


def test_a_longer_frame_step_drops_no_frame_unasked(cli, tmp_path):
    save_video(tmp_path / "a.mp4", [cracked_concrete(seed, (96, 128))[0] for seed in range(4)])
    command = ("inspect", tmp_path / "a.mp4", "--out", tmp_path / "out", "--frame-step")

    assert [cli(*command, step).status for step in (2, 1, 2)] == [0, 0, 2]
    assert len(table(tmp_path / "out/images.csv")) == 4


@pytest.mark.parametrize("new_place", ["", "backup/2026"])
def test_moved_photos_are_found_by_their_folders_and_content(cli, tmp_path, new_place):
    for seed, side in enumerate(("north", "south")):
        save(tmp_path / f"in/{side}/a.png", cracked_concrete(seed, (96, 128))[0])
    cli("inspect", tmp_path / "in", "--out", tmp_path / "out")
    moved = tmp_path / "drive" / new_place
    shutil.move(tmp_path / "in", moved)
    results = cracktrace.open_results(tmp_path / "out")
    found = [find_original(photo.record, tmp_path / "drive") for photo in results]

    assert found == [moved / "north/a.png", moved / "south/a.png"]

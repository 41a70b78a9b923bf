import os
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from fixtures import bar, cracked_concrete, save, shaded, sound_concrete, table
from PIL import Image

import cracktrace
from cracktrace.demo.scenes import build_wall
from cracktrace.results.folder import ResultsFolder
from cracktrace.results.writer import open_writer


@pytest.fixture
def photos(tmp_path):
    save(tmp_path / "photos/deck/cracked.png", cracked_concrete()[0])
    save(tmp_path / "photos/sound.JPG", sound_concrete())
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "results"


def files(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def test_a_folder_gives_masks_tables_and_a_report(cli, photos, out):
    run = cli("inspect", photos, "--out", out, "--mm-per-px", "0.2")
    images = {row["image"]: row for row in table(out / "images.csv")}
    (crack,) = table(out / "cracks.csv")

    assert (run.status, run.out) == (0, "")
    assert str(out / "report.html") in run.err
    assert {name: row["cracks"] for name, row in images.items()} == {
        "deck/cracked.png": "1",
        "sound.JPG": "0",
    }
    assert float(crack["width_mean_mm"]) == pytest.approx(0.8, abs=0.06)
    assert float(crack["length_mm"]) == pytest.approx(
        0.2 * cracked_concrete()[2].length_px, rel=0.04
    )
    saved = np.asarray(Image.open(out / images["deck/cracked.png"]["mask"]))
    assert np.array_equal(saved, cracktrace.inspect(photos / "deck/cracked.png").mask * 255)


def test_without_a_scale_there_is_no_millimetre(cli, photos, out):
    run = cli("inspect", photos, "--out", out)
    rows = table(out / "images.csv") + table(out / "cracks.csv")
    text = re.sub(
        r"<style>.*</style>|base64,[^\"]*", "", (out / "report.html").read_text("utf-8"), flags=re.S
    )

    assert {value for row in rows for key, value in row.items() if "mm" in key} == {""}
    assert not re.search(r"\d ?mm?\b", text + run.err)
    assert cracktrace.inspect(photos / "deck/cracked.png").cracks[0].length_mm is None


def test_masks_made_elsewhere_are_measured(cli, tmp_path, out):
    for name in ("a", "unlabelled"):
        save(tmp_path / f"in/{name}.png", shaded(bar(300, 3, 45, side_px=300)))
    save(tmp_path / "in/labels/a.png", (bar(300, 10, 45, side_px=300) > 0.5).astype(np.uint8))
    save(tmp_path / "in/labels/stray.png", np.zeros((5, 5), bool))
    run = cli("inspect", tmp_path / "in", "--masks", tmp_path / "in/labels", "--out", out)
    (crack,) = table(out / "cracks.csv")

    assert run.status == 1
    assert "stray.png" in run.err
    assert [row["status"] for row in table(out / "images.csv")] == ["ok", "failed"]
    assert float(crack["length_px"]) == pytest.approx(300, rel=0.01)
    assert float(crack["width_mean_px"]) == pytest.approx(3, abs=0.2)


def test_bad_files_fail_and_the_rest_finish(cli, photos, out):
    whole = (photos / "sound.JPG").read_bytes()
    for name, content in {"cut.jpg": whole[:900], "empty.png": b"", "text.tif": b"hello"}.items():
        (photos / name).write_bytes(content)
    (photos / "gone.jpg").symlink_to("nowhere")
    run = cli("inspect", photos, "--out", out)
    failed = {row["image"]: row for row in table(out / "images.csv") if row["status"] == "failed"}

    assert run.status == 1
    assert set(failed) == {"cut.jpg", "empty.png", "text.tif", "gone.jpg"}
    assert all(row["error"] and row["cracks"] == row["mask"] == "" for row in failed.values())
    assert "truncated" in failed["cut.jpg"]["error"]
    assert "cut.jpg" in (out / "report.html").read_text("utf-8")
    assert len(table(out / "cracks.csv")) == 1


def test_similar_names_keep_their_own_masks(cli, tmp_path, out):
    names = [
        "a.jpg",
        "a.png",
        "A.JPG",
        "a.jpg.png",
        "x/a.jpg",
        "b.jpg",
        "b.png/c.jpg",
        "裂缝é.bmp",
        "n" * 251 + ".jpg",
    ]
    for height, name in enumerate(names, start=10):
        save(tmp_path / "in" / name, sound_concrete(shape=(height, 20)))
    cli("inspect", tmp_path / "in", "--out", out)
    rows = {row["image"]: row["mask"] for row in table(out / "images.csv")}

    assert len({mask.lower() for mask in rows.values()}) == len(names)
    for height, name in enumerate(names, start=10):
        assert np.asarray(Image.open(out / rows[name])).shape == (height, 20)


def test_names_stay_text(cli, tmp_path, out):
    for name in (
        '=HYPERLINK("x").png',
        '"><img src=x onerror=alert(1)>.png',
        os.fsdecode(b"\xe9.png"),
    ):
        save(tmp_path / "in" / name, cracked_concrete()[0])
    run = cli("inspect", tmp_path / "in", "--out", out, "--title", "<script>")
    page = (out / "report.html").read_text("utf-8")

    assert run.status == 0
    assert "<img src=x" not in page
    assert "<script" not in page
    assert "&lt;img src=x" in page
    for name in ("images.csv", "cracks.csv"):
        assert {'./=HYPERLINK("x").png', r"\xe9.png"} < {row["image"] for row in table(out / name)}


@pytest.mark.parametrize("place", ["results", "."])
def test_results_inside_the_input_are_not_input(cli, photos, place):
    for out in (photos / place, photos / place, photos / "second"):
        assert cli("inspect", photos, "--out", out).status == 0
        assert len(table(out / "images.csv")) == 2


def test_a_rerun_removes_its_own_stale_files_and_no_others(cli, photos, out):
    theirs = {"notes.txt": b"1", "masks/mine.png": b"2", "report/letter.html": b"3"}
    cli("inspect", photos, "--out", out)
    for name, content in theirs.items():
        (out / name).write_bytes(content)
    (photos / "deck/cracked.png").unlink()

    assert cli("inspect", photos, "--out", out, "--overwrite").status == 0
    assert theirs.items() <= files(out).items()
    assert not (out / "masks/deck").exists()
    assert table(out / "cracks.csv") == []


@pytest.mark.parametrize(
    "name", ["report.html", "cracks.csv", "masks/sound.png", "inspection.sqlite"]
)
def test_someone_elses_file_is_never_overwritten(cli, photos, out, name):
    (out / name).parent.mkdir(parents=True)
    (out / name).write_bytes(b"a year of work")

    assert cli("inspect", photos, "--out", out, "--overwrite").status == 2
    assert files(out) == {name: b"a year of work"}


def test_a_file_in_the_place_of_a_failed_photos_mask_is_not_ours(cli, photos, out):
    (photos / "bad.jpg").write_text("not a photo")
    cli("inspect", photos, "--out", out)
    (out / "masks/bad.png").write_text("theirs")
    cli("inspect", photos, "--out", out)

    assert (out / "masks/bad.png").read_text() == "theirs"


def test_photos_in_the_output_folder_are_not_dropped_silently(cli, photos):
    assert "not inspected" in cli("inspect", photos, "--out", photos / "deck").err


def test_masks_may_lie_beside_their_photos(cli, tmp_path, out):
    photo, mask, _ = cracked_concrete()
    save(tmp_path / "in/a.jpg", photo)
    save(tmp_path / "in/a_mask.png", mask)

    assert cli("inspect", tmp_path / "in", "--masks", tmp_path / "in", "--out", out).status == 0
    assert [row["image"] for row in table(out / "cracks.csv")] == ["a.jpg"]


def test_the_demo_leaves_real_results_alone(cli, photos, out):
    cli("inspect", photos, "--out", out)
    before = files(out)

    assert cli("demo", "--out", out).status == 2
    assert files(out) == before


def test_results_of_other_photos_are_replaced_only_on_request(cli, photos, out):
    cli("inspect", photos, "--out", out)
    before = files(out)

    assert "--overwrite" in cli("inspect", photos / "deck", "--out", out).err
    assert cli("inspect", photos, "--out", out, "--masks", out / "masks").status == 2
    assert files(out) == before
    assert cli("inspect", photos / "deck", "--out", out, "--overwrite").status == 0
    assert len(table(out / "images.csv")) == 1


def test_a_stopped_run_calls_no_unseen_photo_crack_free(photos, out):
    def stop_at_second(done, total, note):
        if done == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cracktrace.inspect_files(photos, out, progress=stop_at_second)

    assert [row["status"] for row in table(out / "images.csv")] == ["ok", "failed"]


def test_a_folder_in_use_or_from_a_newer_version_is_left_alone(cli, photos, out, monkeypatch):
    cli("inspect", photos, "--out", out)
    monkeypatch.setattr("cracktrace.results.connection.WRITER_WAIT_S", 0)
    with open_writer(ResultsFolder(out)):
        assert "Another run" in cli("inspect", photos, "--out", out).err
    with closing(sqlite3.connect(out / "inspection.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")

    assert "newer cracktrace" in cli("inspect", photos, "--out", out).err
    assert len(table(out / "images.csv")) == 2


def test_the_database_returns_the_geometry(photos, out):
    cracktrace.inspect_files(photos, out, mm_per_px=2)
    (expected,) = cracktrace.inspect(photos / "deck/cracked.png", mm_per_px=2).cracks
    (crack,) = cracktrace.open_results(out).photo("deck/cracked.png").cracks

    assert (crack.length_mm, crack.flags) == (expected.length_mm, expected.flags)
    assert np.allclose(crack.branches[0].points_xy, expected.branches[0].points_xy)
    assert np.allclose(crack.branches[0].width_px, expected.branches[0].width_px, equal_nan=True)


def test_a_decimal_comma_is_understood(cli, photos, out):
    cli("inspect", photos / "sound.JPG", "--out", out, "--mm-per-px", "0,25")

    assert table(out / "images.csv")[0]["mm_per_px"] == "0.25"


@pytest.mark.parametrize(
    "options",
    [
        *(["--mm-per-px", value] for value in ("0", "-1", "nan", "inf", "1e9", "fine")),
        ["--model", __file__],
        ["--model", "missing.onnx"],
        ["--masks", "missing"],
        *(["--marker-mm", value] for value in ("0", "-5", "1e6")),
        *(["--distance-m", value] for value in ("0", "-2", "2000")),
        *(["--roi", value] for value in ("1,2,3", "50,0,10,10", "0,0,50%,200", "top")),
        ["--mm-per-px", "1", "--marker-mm", "50"],
        ["--standard", "mbei"],
        ["--track", "missing.gpx"],
        ["--workers", "0"],
        ["--colour"],
        ["missing.jpg"],
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(cli, photos, out, options):
    run = cli("inspect", photos, *options, "--out", out)

    assert (run.status, run.out) == (2, "")
    assert "Error" in run.err
    assert not out.exists()


def test_the_demo_counts_the_walls_cracks_once_and_grades_them(cli, out):
    run = cli("demo", "--out", out)
    cracks = sorted(table(out / "element_cracks.csv"), key=lambda c: -float(c["length_mm"]))
    long, wide, fine = build_wall().cracks

    assert run.status == 0
    assert "Beside the rendered truth" in (out / "report.html").read_text("utf-8")
    assert [crack["grade"].split()[0] for crack in cracks] == ["over", "within", "over"]
    for crack, true in zip(cracks, (long, fine, wide), strict=True):
        assert float(crack["length_mm"]) == pytest.approx(true.length_mm, abs=2.5)
        assert float(crack["width_max_low_mm"]) < true.width_max_mm
        assert float(crack["width_max_high_mm"]) > true.width_max_mm
    assert [row["rating"] for row in table(out / "drive/sections.csv")] == ["good", "fair", "poor"]
    new, opened, longer, still = table(out / "changes/changes.csv")
    assert [row["status"] for row in (new, longer, still)] == ["new", "grown", "unchanged"]
    assert opened["crack_id"] == cracks[0]["crack_id"]
    assert float(opened["opening_change_mm"]) == pytest.approx(0.2, abs=0.02)
    assert float(longer["length_change_mm"]) == pytest.approx(30, abs=5)

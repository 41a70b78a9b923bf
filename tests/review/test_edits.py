import io
import shutil

import cv2
import numpy as np
import pytest
import rasterio
from fixtures import cracked_concrete, save, table
from PIL import Image
from pydantic import TypeAdapter

import cracktrace
from cracktrace import UsageError
from cracktrace.core.errors import ImageError
from cracktrace.core.polylines import length_px
from cracktrace.review.desk import Desk, StaleError
from cracktrace.review.edits import Edit

A = 2


def edit(desk, image_id=A, **change):
    return desk.edit(
        image_id, desk.detail(image_id)["revision"], TypeAdapter(Edit).validate_python(change)
    )


def roughly(line_xy):
    corners = np.linspace(0, len(line_xy) - 1, 7, dtype=int)
    return {"kind": "draw", "points_xy": (line_xy[corners] + (0, 6)).tolist(), "reach_px": 22}


def number_at(desk, y):
    return min(desk.detail(A)["cracks"], key=lambda crack: abs(crack["widest"][1] - y))["number"]


def mask_of(out):
    return np.asarray(Image.open(out / "masks/a.png")) > 0


@pytest.fixture
def reviewed(results):
    """The first crack is rejected, the second accepted with a note, and the third drawn."""
    out, lines = results
    desk = Desk(out, None)
    edit(desk, kind="reject", crack=number_at(desk, 80))
    edit(desk, kind="note", crack=number_at(desk, 240), text="=1+1 <script>")
    edit(desk, **roughly(lines[2]))
    edit(desk, kind="scale", points_xy=[(0, 0), (300, 400)], distance_mm="250,0")
    edit(desk, kind="done")
    desk.write_outputs()
    return desk


def test_tables_masks_and_the_report_follow_the_edits(results, reviewed):
    out, lines = results
    kept, drawn = table(out / "cracks.csv")
    photo, page = table(out / "images.csv")[1], (out / "report.html").read_text("utf-8")
    truth = cracked_concrete(3, (160, 400), 6)[1]

    assert (kept["review"], kept["note"], drawn["review"]) == (
        "accepted",
        "'=1+1 <script>",
        "added",
    )
    assert float(drawn["length_mm"]) == pytest.approx(0.5 * length_px(lines[2]), rel=0.05)
    assert float(drawn["width_mean_mm"]) == pytest.approx(3, abs=0.15)
    assert [photo[key] for key in ("cracks", "reviewed", "rejected_cracks", "scale_source")] == [
        "2",
        "yes",
        "1",
        "reviewer",
    ]
    assert not mask_of(out)[:160].any()
    assert (mask_of(out)[320:] & truth).sum() > 0.75 * (mask_of(out)[320:] | truth).sum()
    assert all(
        text in page
        for text in ("1 crack rejected, 1 added", "Added by the reviewer", "&lt;script&gt;")
    )


def test_undoing_everything_gives_the_models_own_result_back(results):
    out, lines = results
    before, desk = (
        (table(out / "cracks.csv"), table(out / "images.csv"), mask_of(out)),
        Desk(out, None),
    )
    for change in (
        {"kind": "reject", "crack": 1},
        roughly(lines[2]),
        {"kind": "reject", "crack": 3},
        {"kind": "done"},
    ):
        edit(desk, **change)
        desk.write_outputs()
    for _ in range(4):
        edit(desk, kind="undo")
    desk.write_outputs()

    assert (table(out / "cracks.csv"), table(out / "images.csv")) == before[:2]
    assert np.array_equal(mask_of(out), before[2])
    with pytest.raises(UsageError, match="nothing to undo"):
        edit(desk, kind="undo")


def test_a_traced_crack_is_not_drawn_twice_and_a_stale_page_saves_nothing(results):
    out, lines = results
    desk = Desk(out, None)
    stale = desk.detail(A)["revision"]
    edit(desk, kind="accept", crack=1)

    with pytest.raises(UsageError, match="traced already"):
        edit(desk, **roughly(lines[0]))
    with pytest.raises(StaleError):
        desk.edit(A, stale, TypeAdapter(Edit).validate_python({"kind": "reject", "crack": 1}))
    assert [crack["review"] for crack in desk.detail(A)["cracks"]] == ["accepted", None]
    desk.write_outputs()


def test_inspecting_again_never_discards_a_review(cli, results, reviewed, tmp_path):
    out, photo = results[0], tmp_path / "in/a.png"
    command, before = (
        ["inspect", tmp_path / "in", "--out", out, "--standard", "ltpp", "--overwrite"],
        table(out / "cracks.csv"),
    )
    masks, content = ["--masks", tmp_path / "masks"], photo.read_bytes()
    photo.write_bytes(content)  # As copying it back would.

    assert cli(*command, *masks).status == 0
    refusals = [cli(*command), cli(*command, *masks, "--marker-mm", 50)]
    save(photo, cracked_concrete(7, (480, 400))[0])
    refusals.append(cli(*command, *masks))
    photo.unlink()
    refusals.append(cli(*command, *masks))

    assert [(run.status, "of reviewed photos" in run.err) for run in refusals] == [(2, True)] * 4
    assert table(out / "cracks.csv") == before


def test_only_the_untraced_part_of_a_drawing_is_added(tmp_path):
    rgb, mask, stroke = cracked_concrete(1, (160, 400), 4)
    mask[:, 150:] = False
    save(tmp_path / "in/a.png", rgb)
    save(tmp_path / "masks/a.png", mask)
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks")
    desk = Desk(tmp_path / "out", None)
    edit(desk, 1, **roughly(stroke.points_xy))
    desk.write_outputs()

    (photo,) = table(tmp_path / "out/images.csv")
    assert float(photo["length_px"]) == pytest.approx(length_px(stroke.points_xy), rel=0.06)


def test_a_redrawn_crack_is_neither_counted_twice_nor_taught_as_false(cli, results, tmp_path):
    desk = Desk(results[0], None)
    number = number_at(desk, 80)
    edit(desk, kind="reject", crack=number)
    edit(desk, **roughly(results[1][0]))
    with pytest.raises(UsageError, match="Crack 3 was drawn in its place"):
        edit(desk, kind="accept", crack=number)
    edit(desk, kind="done")
    desk.write_outputs()

    assert cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set").status == 0
    assert not (tmp_path / "set/rejected").exists()


def test_edits_that_make_no_sense_are_refused(results, tmp_path):
    out, lines = results
    out = out.with_name("top")
    cracktrace.inspect_files(tmp_path / "in", out, masks=tmp_path / "masks", roi="0,0,100%,60%")
    desk = Desk(out, None)
    image_id = desk.listing("name")["photos"][1]["id"]
    for change, cause in (
        (roughly(lines[2]), "outside the region"),
        ({"kind": "draw", "points_xy": [(0, -50), (300, -50)], "reach_px": 9}, "outside the photo"),
        ({"kind": "scale", "points_xy": [(0, 0), (300, 0)], "distance_mm": "1,000"}, "Type 1000"),
    ):
        with pytest.raises(UsageError, match=cause):
            edit(desk, image_id, **change)


def test_the_tables_catch_up_after_a_kill_whatever_ran_between(cli, results, tmp_path, monkeypatch):
    monkeypatch.setattr(Desk, "_write_outputs_soon", lambda desk: None)
    desk = Desk(results[0], None)
    edit(desk, kind="reject", crack=1)
    edit(desk, kind="done")
    cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set")
    Desk(results[0], None)

    assert [crack["crack"] for crack in table(results[0] / "cracks.csv")] == ["2"]


def test_deleted_masks_cost_no_table(cli, results, reviewed):
    before = table(results[0] / "cracks.csv")
    shutil.rmtree(results[0] / "masks")
    edit(reviewed, kind="note", crack=3, text="wet")
    reviewed.write_outputs()

    assert len(table(results[0] / "cracks.csv")) == len(before)
    with pytest.raises(ImageError, match=r"a\.png"):
        edit(reviewed, kind="reject", crack=number_at(reviewed, 240))


def test_another_photo_of_the_same_name_and_size_is_noticed(tmp_path):
    rgb, mask, _ = cracked_concrete(1, (160, 400))
    save(tmp_path / "in/a.bmp", rgb)
    save(tmp_path / "masks/a.png", mask)
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks")
    save(tmp_path / "in/a.bmp", rgb[::-1])

    assert "has changed" in Desk(tmp_path / "out", None).detail(1)["missing"]


def test_a_photo_that_has_moved_says_how_to_point_to_it(results, tmp_path):
    shutil.move(tmp_path / "in", tmp_path / "elsewhere")
    lost, found = Desk(results[0], None), Desk(results[0], tmp_path / "elsewhere")

    assert "--photos" in lost.detail(A)["missing"]
    assert "missing" not in found.detail(A)
    assert {Image.open(io.BytesIO(desk.tile(A, 0, 0, 0))).size for desk in (lost, found)} == {
        (400, 480)
    }


def test_the_exported_set_is_read_with_its_hard_negatives(cli, results, reviewed, tmp_path):
    from cracktrace.datasets.reader import read_dataset

    run = cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set")
    dataset = read_dataset(tmp_path / "set")
    (sample,) = dataset.samples
    rgb, mask = sample.load()

    assert (run.status, dataset.findings) == (0, [])
    assert np.array_equal(mask, mask_of(results[0]))
    assert np.array_equal(sample.load_rejected(rgb)[:160], cracked_concrete(1, (160, 400), 4)[1])
    assert cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set").status == 2


def test_a_mosaic_is_shown_corrected_and_exported(cli, tmp_path):
    rgb, mask, _ = cracked_concrete(1, (200, 2600))
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.002, 0, 5e5, 0, -0.002, 5e6)}
    with rasterio.open(
        tmp_path / "m.tif", "w", "GTiff", 2600, 200, 3, dtype="uint8", **place
    ) as file:
        file.write(np.moveaxis(rgb, -1, 0))
    save(tmp_path / "masks/m.png", mask)
    cracktrace.inspect_files(tmp_path / "m.tif", tmp_path / "out", masks=tmp_path / "masks")
    desk = Desk(tmp_path / "out", None)
    edit(desk, 1, kind="reject", crack=1)
    edit(desk, 1, kind="done")
    desk.write_outputs()
    cli("export", tmp_path / "out", "--format", "dataset", "--out", tmp_path / "set")
    pieces = [np.asarray(Image.open(path)) for path in (tmp_path / "set/rejected").iterdir()]

    for halvings, column in ((0, 2), (1, 1), (3, 0)):
        part = rgb[:, (512 * column) << halvings :][:, : 512 << halvings]
        expected = cv2.resize(
            part, None, fx=0.5**halvings, fy=0.5**halvings, interpolation=cv2.INTER_AREA
        )
        assert (
            np.abs(
                np.asarray(Image.open(io.BytesIO(desk.tile(1, halvings, column, 0))), int)
                - expected
            ).mean()
            < 5
        )
    with rasterio.open(tmp_path / "out/masks/m.tif") as file:
        assert not file.read(1).any()
    assert sum(np.count_nonzero(piece) for piece in pieces) == mask.sum()

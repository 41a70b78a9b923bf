import io
import shutil

import cv2
import numpy as np
import pytest
import rasterio
from fixtures import HOSTILE, cracked_concrete, save, sound_concrete, table
from PIL import Image
from pydantic import TypeAdapter

import cracktrace
from cracktrace import UsageError
from cracktrace.core.polylines import length_px
from cracktrace.review.edits import Edit
from cracktrace.review.session import ReviewSession, StaleError

A = 2


def edit(session, image_id=A, **change):
    return session.edit(
        image_id, session.detail(image_id)["revision"], TypeAdapter(Edit).validate_python(change)
    )


def roughly(line_xy):
    corners = np.linspace(0, len(line_xy) - 1, 7, dtype=int)
    return {"kind": "draw", "points_xy": (line_xy[corners] + (0, 6)).tolist(), "reach_px": 22}


def number_at(session, y):
    return min(session.detail(A)["cracks"], key=lambda crack: abs(crack["widest"][1] - y))["number"]


def mask_of(out):
    return np.asarray(Image.open(out / "masks/a.png")) > 0


@pytest.fixture
def reviewed(results):
    """The first crack is rejected, the second accepted with a note, and the third drawn."""
    out, lines = results
    session = ReviewSession(out, None)
    edit(session, kind="reject", crack=number_at(session, 80))
    edit(session, kind="note", crack=number_at(session, 240), text="=1+1 <script>")
    edit(session, **roughly(lines[2]))
    edit(session, kind="scale", points_xy=[(0, 0), (300, 400)], distance_mm="250,0")
    edit(session, kind="done")
    session.write_outputs()
    return session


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
    before, session = (
        (table(out / "cracks.csv"), table(out / "images.csv"), mask_of(out)),
        ReviewSession(out, None),
    )
    for change in (
        {"kind": "reject", "crack": 1},
        roughly(lines[2]),
        {"kind": "reject", "crack": 3},
        {"kind": "done"},
    ):
        edit(session, **change)
        session.write_outputs()
    for _ in range(4):
        edit(session, kind="undo")
    session.write_outputs()

    assert (table(out / "cracks.csv"), table(out / "images.csv")) == before[:2]
    assert np.array_equal(mask_of(out), before[2])
    with pytest.raises(UsageError, match="nothing to undo"):
        edit(session, kind="undo")


def test_a_traced_crack_is_not_drawn_twice_and_a_stale_page_saves_nothing(results):
    out, lines = results
    session = ReviewSession(out, None)
    stale = session.detail(A)["revision"]
    edit(session, kind="accept", crack=1)

    with pytest.raises(UsageError, match="traced already"):
        edit(session, **roughly(lines[0]))
    with pytest.raises(StaleError):
        session.edit(A, stale, TypeAdapter(Edit).validate_python({"kind": "reject", "crack": 1}))
    assert [crack["review"] for crack in session.detail(A)["cracks"]] == ["accepted", None]
    session.write_outputs()


def rename(root):
    for folder in ("in", "masks"):
        (root / folder / "a.png").rename(root / folder / "pier.png")
    return [], "pier.png"


def add_a_folder_with_the_same_names(root):
    save(root / "more/a.png", sound_concrete())
    for name in ("a.png", HOSTILE):
        save(root / "masks/more" / name, np.zeros((120, 160), bool))
        (root / "masks/in").mkdir(exist_ok=True)
        (root / "masks" / name).rename(root / "masks/in" / name)
    return [root / "more"], "in/a.png"


def delete_the_masks(root):
    shutil.rmtree(root / "out/masks")
    return [], "a.png"


def copy_it_back(root):
    (root / "in/a.png").write_bytes((root / "in/a.png").read_bytes())
    return [], "a.png"


def replace_the_photo(root):
    save(root / "in/a.png", cracked_concrete(7, (480, 400))[0])
    return [], "a (reviewed).png"


def edit_its_tags(root):
    save(root / "in/a.png", np.asarray(Image.open(root / "in/a.png")), dpi=(300, 300))
    return [], "a.png"


def delete_the_photo(root):
    (root / "in/a.png").unlink()
    return ["--overwrite"], "a.png"


@pytest.mark.parametrize(
    ("change", "is_told"),
    [
        (rename, True),
        (add_a_folder_with_the_same_names, True),
        (delete_the_masks, False),
        (copy_it_back, False),
        (edit_its_tags, False),
        (replace_the_photo, True),
        (delete_the_photo, True),
        (lambda root: (["--marker-mm", 50], "a.png"), False),
        (lambda root: (["--roi", "0,0,50%,50%"], "a.png"), True),
    ],
)
def test_a_review_neither_blocks_a_run_nor_is_lost(
    cli, results, reviewed, tmp_path, change, is_told
):
    out, mask = results[0], mask_of(results[0])
    before = [row | {"image": None} for row in table(out / "cracks.csv")]
    more, name = change(tmp_path)
    options = ("--out", out, "--standard", "ltpp", "--masks", tmp_path / "masks")
    for _ in range(2):
        run = cli("inspect", tmp_path / "in", *more, *options)
        (image,) = (row for row in table(out / "images.csv") if row["image"] == name)
        after = [row | {"image": None} for row in table(out / "cracks.csv") if row["image"] == name]

        assert (run.status, "1 reviewed photo stay" in run.err) == (0, is_told)
        assert (image["reviewed"], after) == ("yes", before)
        assert np.array_equal(np.asarray(Image.open(out / image["mask"])) > 0, mask)
        assert len(list((out / "masks").rglob("*.png"))) == len(table(out / "images.csv"))


def test_a_reviewed_photo_that_has_left_keeps_its_own_scale_and_meets_no_table(tmp_path):
    for seed, day in enumerate(("may", "june")):
        save(tmp_path / day / "a.png", cracked_concrete(seed)[0])
    cracktrace.inspect_files(tmp_path / "may", tmp_path / "out", mm_per_px=0.05)
    edit(ReviewSession(tmp_path / "out", None), 1, kind="done")
    (tmp_path / "scales.csv").write_text("image,mm_per_px\na,2\n")
    for given, mm_per_px in ((0.5, 0.5), (tmp_path / "scales.csv", 2)):
        cracktrace.inspect_files(tmp_path / "june", tmp_path / "out", mm_per_px=given, warn=print)
        scales = {one.name: one.mm_per_px for one in cracktrace.open_results(tmp_path / "out")}

        assert scales == {"a.png": mm_per_px, "a (reviewed).png": 0.05}


def test_of_two_identical_photos_the_reviewed_one_is_known_after_a_move(tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.png", cracked_concrete()[0])
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out")
    edit(ReviewSession(tmp_path / "out", None), 2, kind="done")
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "in/b.png", tmp_path / "moved/c.png")
    cracktrace.inspect_files(tmp_path / "moved", tmp_path / "out", overwrite=True)

    assert [(p.name, p.reviewed) for p in cracktrace.open_results(tmp_path / "out")] == [
        ("c.png", "yes")
    ]


def test_only_the_untraced_part_of_a_drawing_is_added(tmp_path):
    rgb, mask, stroke = cracked_concrete(1, (160, 400), 4)
    mask[:, 150:] = False
    save(tmp_path / "in/a.png", rgb)
    save(tmp_path / "masks/a.png", mask)
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks")
    session = ReviewSession(tmp_path / "out", None)
    edit(session, 1, **roughly(stroke.points_xy))
    session.write_outputs()

    (photo,) = table(tmp_path / "out/images.csv")
    assert float(photo["length_px"]) == pytest.approx(length_px(stroke.points_xy), rel=0.06)


def test_a_redrawn_crack_is_neither_counted_twice_nor_taught_as_false(cli, results, tmp_path):
    session = ReviewSession(results[0], None)
    number = number_at(session, 80)
    edit(session, kind="reject", crack=number)
    edit(session, **roughly(results[1][0]))
    with pytest.raises(UsageError, match="Crack 3 was drawn in its place"):
        edit(session, kind="accept", crack=number)
    edit(session, kind="done")
    session.write_outputs()

    assert cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set").status == 0
    assert not (tmp_path / "set/rejected").exists()


def test_edits_that_make_no_sense_are_refused(results, tmp_path):
    out, lines = results
    out = out.with_name("top")
    cracktrace.inspect_files(tmp_path / "in", out, masks=tmp_path / "masks", roi="0,0,100%,60%")
    session = ReviewSession(out, None)
    image_id = session.listing("name")["photos"][1]["id"]
    for change, cause in (
        (roughly(lines[2]), "outside the region"),
        ({"kind": "draw", "points_xy": [(0, -50), (300, -50)], "reach_px": 9}, "outside the photo"),
        ({"kind": "scale", "points_xy": [(0, 0), (300, 0)], "distance_mm": "1,000"}, "Type 1000"),
    ):
        with pytest.raises(UsageError, match=cause):
            edit(session, image_id, **change)


def test_the_tables_catch_up_after_a_kill_whatever_ran_between(cli, results, tmp_path, monkeypatch):
    monkeypatch.setattr(ReviewSession, "_write_outputs_soon", lambda session: None)
    session = ReviewSession(results[0], None)
    edit(session, kind="reject", crack=1)
    edit(session, kind="done")
    cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set")
    ReviewSession(results[0], None)

    assert [crack["crack"] for crack in table(results[0] / "cracks.csv")] == ["2"]


def test_deleted_masks_cost_nothing(results, reviewed):
    before = mask_of(results[0])
    shutil.rmtree(results[0] / "masks")
    edit(reviewed, kind="reject", crack=number_at(reviewed, 240))
    reviewed.write_outputs()

    assert len(table(results[0] / "cracks.csv")) == 1
    assert np.array_equal(mask_of(results[0]), before & (np.arange(480) >= 320)[:, None])


def test_another_photo_of_the_same_name_and_size_is_noticed(tmp_path):
    rgb, mask, _ = cracked_concrete(1, (160, 400))
    save(tmp_path / "in/a.bmp", rgb)
    save(tmp_path / "masks/a.png", mask)
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks")
    save(tmp_path / "in/a.bmp", rgb[::-1])

    assert "has changed" in ReviewSession(tmp_path / "out", None).detail(1)["missing"]


def test_a_photo_that_has_moved_says_how_to_point_to_it(results, tmp_path):
    shutil.move(tmp_path / "in", tmp_path / "elsewhere")
    lost, found = ReviewSession(results[0], None), ReviewSession(results[0], tmp_path / "elsewhere")

    assert "`photos`" in lost.detail(A)["missing"]
    assert "missing" not in found.detail(A)
    assert {Image.open(io.BytesIO(session.tile(A, 0, 0, 0))).size for session in (lost, found)} == {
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
    session = ReviewSession(tmp_path / "out", None)
    edit(session, 1, kind="reject", crack=1)
    edit(session, 1, kind="done")
    session.write_outputs()
    cli("export", tmp_path / "out", "--format", "dataset", "--out", tmp_path / "set")
    pieces = [np.asarray(Image.open(path)) for path in (tmp_path / "set/rejected").iterdir()]

    for halvings, column in ((0, 2), (1, 1), (3, 0)):
        part = rgb[:, (512 * column) << halvings :][:, : 512 << halvings]
        expected = cv2.resize(
            part, None, fx=0.5**halvings, fy=0.5**halvings, interpolation=cv2.INTER_AREA
        )
        assert (
            np.abs(
                np.asarray(Image.open(io.BytesIO(session.tile(1, halvings, column, 0))), int)
                - expected
            ).mean()
            < 5
        )
    with rasterio.open(tmp_path / "out/masks/m.tif") as file:
        assert not file.read(1).any()
    assert sum(np.count_nonzero(piece) for piece in pieces) == mask.sum()

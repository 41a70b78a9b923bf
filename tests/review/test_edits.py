import re
import shutil
import time

import numpy as np
import pytest
from fixtures import HOSTILE, cracked_concrete, save, sound_concrete, table
from PIL import Image
from reviewing import number_at, roughly

import cracktrace
from cracktrace import UsageError, open_review
from cracktrace.core.polylines import length_px
from cracktrace.review.edits import Accept, AcceptRest, Draw, Erase, Note, Reject, SetScale
from cracktrace.review.session import StaleError

A = "a.png"


def mask_of(out):
    return np.asarray(Image.open(out / "masks/a.png")) > 0


@pytest.fixture
def reviewed(results):
    """The first crack is rejected, the second accepted with a note, and the third drawn."""
    out, lines = results
    session = open_review(out)
    session.edit(A, Reject(cracks=[number_at(session, 80)]))
    session.edit(A, Note(crack=number_at(session, 240), text="=1+1 <script>"))
    session.edit(A, roughly(lines[2]))
    session.edit(A, SetScale(points_xy=[(0, 0), (300, 400)], distance="250,0"))
    session.edit(A, AcceptRest())
    session.publish()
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
    assert "&lt;script&gt;" in page
    assert re.findall(r">(\d)</td>", page.partition("Not reviewed")[2])[:4] == ["1", "1", "1", "0"]


def test_undoing_gives_the_models_own_result_back_and_redoing_the_review(results):
    out, lines = results

    def published():
        session.publish()
        return table(out / "cracks.csv"), table(out / "images.csv"), mask_of(out).tobytes()

    session = open_review(out)
    states, steps = [published()], []
    for edit in (
        Reject(cracks=[number_at(session, 80)]),
        roughly(lines[2]),
        Erase(points_xy=lines[1][150:200].tolist()),
        AcceptRest(),
    ):
        steps.append(session.edit(A, edit).description)
        states.append(published())
    session = open_review(out)  # The history is stored too.

    for step, state in zip(steps[::-1], states[-2::-1], strict=True):
        assert (session.undo().description, published()) == (step, state)
    with pytest.raises(UsageError, match="nothing to undo"):
        session.undo()
    for step, state in zip(steps, states[1:], strict=True):
        assert (session.redo().description, published()) == (step, state)
    session.undo()
    session.edit(A, Reject(cracks=[3]))
    assert session.next_redo is None


def test_a_traced_crack_is_not_drawn_twice_and_a_stale_page_saves_nothing(results):
    out, lines = results
    session = open_review(out)
    stale = session.find_record(A).state
    first = session.edit(A, Accept(cracks=[1]))
    session.edit(A, Note(crack=1, text="from another tab"))

    with pytest.raises(UsageError, match="traced already"):
        session.edit(A, roughly(lines[0]))
    with pytest.raises(StaleError):
        session.edit(A, Reject(cracks=[1]), revision=stale)
    with pytest.raises(StaleError, match="note on crack 1"):
        session.undo(first.number)
    assert [crack.review for crack in session.results.photo(A).cracks] == ["accepted", None]


def test_a_photo_is_reviewed_while_the_run_goes_on(tmp_path):
    for seed in range(3):
        rgb, mask, _ = cracked_concrete(seed)
        save(tmp_path / f"in/{seed}.png", rgb)
        save(tmp_path / f"masks/{seed}.png", mask)

    def review_meanwhile(done, total, note):
        if done == 1:
            time.sleep(1.1)  # Results are stored about once a second.
        if done == 2:
            open_review(tmp_path / "out").edit("0.png", Reject(cracks=[1]))

    options = {"masks": tmp_path / "masks", "workers": None, "progress": review_meanwhile}
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", **options)

    assert [crack["image"] for crack in table(tmp_path / "out/cracks.csv")] == ["1.png", "2.png"]
    assert not np.asarray(Image.open(tmp_path / "out/masks/0.png")).any()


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
    return [], "a.png"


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


@pytest.mark.parametrize("change", [replace_the_photo, delete_the_photo])
def test_a_review_leaves_the_figures_with_its_photo_and_returns_with_it(
    cli, results, reviewed, tmp_path, change
):
    out, path = results[0], tmp_path / "in/a.png"
    content, before = path.read_bytes(), table(out / "cracks.csv")
    inspect = ("inspect", tmp_path / "in", "--out", out, "--masks", tmp_path / "masks")

    assert "Set aside" in cli(*inspect, *change(tmp_path)[0]).err
    assert not any(row["review"] for row in table(out / "cracks.csv"))
    path.write_bytes(content)
    cli(*inspect, "--overwrite")
    assert table(out / "cracks.csv") == before


def test_a_reviewed_photo_that_has_left_keeps_its_own_scale_and_meets_no_table(tmp_path):
    for seed, day in enumerate(("may", "june")):
        save(tmp_path / day / "a.png", cracked_concrete(seed)[0])
    cracktrace.inspect_files(tmp_path / "may", tmp_path / "out", mm_per_px=0.05)
    open_review(tmp_path / "out").edit(1, AcceptRest())
    (tmp_path / "scales.csv").write_text("image,mm_per_px\na,2\n")
    for given, mm_per_px in ((0.5, 0.5), (tmp_path / "scales.csv", 2)):
        cracktrace.inspect_files(tmp_path / "june", tmp_path / "out", mm_per_px=given, warn=print)
        scales = {one.name: one.mm_per_px for one in cracktrace.open_results(tmp_path / "out")}

        assert scales == {"a.png": mm_per_px, "a (reviewed).png": 0.05}


def test_of_two_identical_photos_the_reviewed_one_is_known_after_a_move(tmp_path):
    for name in "ab":
        save(tmp_path / f"in/{name}.png", cracked_concrete()[0])
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out")
    open_review(tmp_path / "out").edit(2, AcceptRest())
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "in/b.png", tmp_path / "moved/c.png")
    cracktrace.inspect_files(tmp_path / "moved", tmp_path / "out", overwrite=True)

    assert [(p.name, p.reviewed) for p in cracktrace.open_results(tmp_path / "out")] == [
        ("c.png", "yes")
    ]


def test_a_redrawn_crack_is_neither_counted_twice_nor_taught_as_false(cli, results, tmp_path):
    session = open_review(results[0])
    number = number_at(session, 80)
    session.edit(A, Reject(cracks=[number]))
    session.edit(A, roughly(results[1][0]))
    with pytest.raises(UsageError, match=f"no crack {number}"):
        session.edit(A, Accept(cracks=[number]))
    session.edit(A, AcceptRest())
    session.publish()

    assert cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set").status == 0
    assert not (tmp_path / "set/rejected").exists()


def test_edits_that_make_no_sense_are_refused_and_change_nothing(results, tmp_path):
    out, lines = results
    out = out.with_name("top")
    cracktrace.inspect_files(tmp_path / "in", out, masks=tmp_path / "masks", roi="0,0,100%,60%")
    session = open_review(out)
    for edit, cause in (
        (roughly(lines[2]), "outside the region"),
        (Draw(points_xy=[(0, -50), (300, -50)]), "outside the photo"),
        (Erase(points_xy=[(5, 5)]), "no crack at that point"),
        (Reject(cracks=[1, 9]), "no crack 9"),
        (SetScale(points_xy=[(0, 0), (300, 0)], distance="1,000"), "Type 1000"),
        (SetScale(points_xy=[(0, 0), (420, 0)], distance="4 in"), "lie on the photo"),
    ):
        with pytest.raises(UsageError, match=cause):
            session.edit(A, edit)
    assert (session.next_undo, session.is_published) == (None, True)


def test_the_tables_catch_up_after_a_kill_whatever_ran_between(cli, results, tmp_path):
    session = open_review(results[0])
    session.edit(A, Reject(cracks=[1]))
    session.edit(A, AcceptRest())
    cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set")
    open_review(results[0]).publish()

    assert [crack["crack"] for crack in table(results[0] / "cracks.csv")] == ["2"]


def test_deleted_masks_cost_nothing(results, reviewed):
    before = mask_of(results[0])
    shutil.rmtree(results[0] / "masks")
    reviewed.edit(A, Reject(cracks=[number_at(reviewed, 240)]))
    reviewed.publish()

    assert len(table(results[0] / "cracks.csv")) == 1
    assert np.array_equal(mask_of(results[0]), before & (np.arange(480) >= 320)[:, None])


def test_the_exported_set_is_read_with_its_hard_negatives(cli, results, reviewed, tmp_path):
    from cracktrace.research.datasets.reader import read_dataset

    run = cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set")
    dataset = read_dataset(tmp_path / "set")
    (sample,) = dataset.samples
    rgb, mask = sample.load()

    assert (run.status, dataset.findings) == (0, [])
    assert np.array_equal(mask, mask_of(results[0]))
    assert np.array_equal(sample.load_rejected(rgb)[:160], cracked_concrete(1, (160, 400), 4)[1])
    assert cli("export", results[0], "--format", "dataset", "--out", tmp_path / "set").status == 2


def test_a_review_that_was_opened_as_a_run_began_sees_its_results(tmp_path):
    save(tmp_path / "in/a.png", sound_concrete())
    (tmp_path / "out").mkdir()
    (tmp_path / "out/inspection.sqlite").touch()
    session = open_review(tmp_path / "out")
    assert session.read_index().entries == []
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out")

    assert [entry.name for entry in session.read_index().entries] == ["a.png"]

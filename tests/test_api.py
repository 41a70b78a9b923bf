"""Results as a program sees them."""

import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import pytest
from fixtures import cracked_concrete, save, save_video, sound_concrete
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import cracktrace
from cracktrace.core.outline import Outline


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate(("b.png", "=c.png", "d.png")):
        save(tmp_path / "in" / name, cracked_concrete(seed, width_px=3 + 2 * seed)[0])
    save(tmp_path / "in/e.png", sound_concrete())
    return tmp_path / "in"


def ids(out):
    return {
        photo.name: (photo.id, [crack.id for crack in photo.cracks])
        for photo in cracktrace.open_results(out)
    }


def test_rows_are_the_tables_as_numbers(photos, tmp_path):
    (photos / "f.jpg").write_text("not a photo")
    cracktrace.inspect_files(photos, tmp_path / "out", mm_per_px=0.1, standard="mbei-rc")
    results = cracktrace.open_results(tmp_path / "out")

    for rows, name in ((results.crack_rows(), "cracks"), (results.photo_rows(), "images")):
        frame, saved = pandas.DataFrame(rows), pandas.read_csv(tmp_path / f"out/{name}.csv")
        numbers = saved.dropna(axis="columns", how="all").select_dtypes("number").columns
        assert list(frame) == list(saved)
        assert {"length_mm", "width_max_mm", "length_mm_CS2"} < set(numbers)
        pandas.testing.assert_frame_equal(frame[numbers], saved[numbers], check_dtype=False)
        assert frame["image"][0] == "=c.png"
    failed = results.photo("f.jpg")
    assert (len(results), failed.status, failed.is_surveyed) == (5, "failed", False)
    with pytest.raises(cracktrace.ImageError, match="no result"):
        failed.mask.any()
    with pytest.raises(cracktrace.UsageError, match="no photo"):
        results.photo("g.jpg")


def test_a_stored_photo_gives_its_mask_and_its_widths(photos, tmp_path):
    cracktrace.inspect_files(photos, tmp_path / "out", mm_per_px=0.1)
    saved = np.asarray(Image.open(tmp_path / "out/masks/d.png")) > 0
    shutil.rmtree(tmp_path / "out/masks")
    photo = cracktrace.open_results(tmp_path / "out").photo("d.png")
    widths = pandas.DataFrame(photo.width_rows())

    assert np.array_equal(photo.mask, saved)
    assert widths["width_mm"].median() == pytest.approx(0.7, abs=0.04)
    assert widths["along_px"].max() == pytest.approx(photo.cracks[0].length_px, abs=0.01)
    assert set(widths["crack_id"]) == {photo.cracks[0].id}


def test_a_result_draws_itself_and_travels_between_processes(photos, tmp_path):
    cracktrace.inspect_files(photos, tmp_path / "out")
    stored = cracktrace.open_results(tmp_path / "out").photo("b.png")
    in_memory = pickle.loads(pickle.dumps(cracktrace.inspect(photos / "b.png")))

    for result in (stored, in_memory):
        picture = np.asarray(result.plot()).astype(int)
        x, y = (cracked_concrete(0)[2].points_xy[130] * picture.shape[1] / 320).astype(int)
        assert (picture[y - 6 : y + 7, x, 0] - picture[y - 6 : y + 7, x, 1]).max() > 150
        assert result._repr_jpeg_().startswith(b"\xff\xd8")


def test_ids_survive_new_photos_new_names_and_new_settings(photos, tmp_path):
    out = tmp_path / "out"
    cracktrace.inspect_files(photos, out)
    before = ids(out)
    shutil.copy(photos / "b.png", photos / "0.png")
    (photos / "d.png").rename(photos / "a.png")
    (photos / "e.png").unlink()
    reused = cracktrace.inspect_files(photos, out, overwrite=True).reused
    cracktrace.inspect_files(photos, out, roi="0,0,90%,100%", warn=print)
    after = ids(out)

    assert reused == 3
    assert [after[name] for name in ("=c.png", "b.png", "a.png")] == [
        before[name] for name in ("=c.png", "b.png", "d.png")
    ]
    assert after["0.png"][0] == 5
    assert len({crack_id for _, own in after.values() for crack_id in own}) == 4
    assert sorted(path.name for path in (out / "masks").iterdir()) == sorted(after)


def test_a_copy_under_a_photos_old_name_gets_ids_of_its_own(photos, tmp_path):
    cracktrace.inspect_files(photos, tmp_path / "out")
    (photos / "b.png").rename(photos / "z.png")
    cracktrace.inspect_files(photos, tmp_path / "out")
    shutil.copy(photos / "z.png", photos / "b.png")
    cracktrace.inspect_files(photos, tmp_path / "out")

    assert (
        len({row["crack_id"] for row in cracktrace.open_results(tmp_path / "out").crack_rows()})
        == 4
    )


def test_an_edit_that_a_large_files_mark_misses_is_inspected(tmp_path, monkeypatch):
    monkeypatch.setattr("cracktrace.results.matching.WHOLLY_MARKED_BYTES", 0)
    for module in ("results.matching", "pipeline.jobs"):
        monkeypatch.setattr(f"cracktrace.{module}.hash_content", lambda path: "the samples")
    counts = []
    for photo in (sound_concrete(shape=(200, 320)), cracked_concrete()[0]):
        counts.append(
            cracktrace.inspect_files(save(tmp_path / "a.bmp", photo), tmp_path / "out").cracks
        )

    assert counts == [0, 1]


def test_deleted_previews_are_made_again(photos, tmp_path):
    cracktrace.inspect_files(photos, tmp_path / "out")
    before = (tmp_path / "out/report.html").read_bytes()
    shutil.rmtree(tmp_path / "out/report")

    assert cracktrace.inspect_files(photos, tmp_path / "out").reused == 4
    assert (tmp_path / "out/report.html").read_bytes() == before


def test_two_threads_can_read_one_video(tmp_path):
    save_video(tmp_path / "a.mp4", [cracked_concrete(seed, (128, 256))[0] for seed in range(12)])

    def inspect(name):
        cracktrace.inspect_files(tmp_path / "a.mp4", tmp_path / name)
        return (tmp_path / name / "cracks.csv").read_bytes()

    with ThreadPoolExecutor() as pool:
        assert set(pool.map(inspect, "abc")) == {inspect("alone")}


def test_a_run_in_a_thread_can_be_read_cancelled_and_carried_on(photos, tmp_path, monkeypatch):
    monkeypatch.setattr("cracktrace.batch.work._COMMIT_EVERY_S", 0)
    out, cancel, has_two, was_read = tmp_path / "out", *(threading.Event() for _ in range(3))

    def progress(done, total, name):
        if done == 2:
            has_two.set()
            was_read.wait(30)

    with ThreadPoolExecutor() as pool:
        run = pool.submit(
            cracktrace.inspect_files, photos, out, workers=1, progress=progress, cancel=cancel
        )
        assert has_two.wait(60)
        results = cracktrace.open_results(out)
        half_read = results.crack_rows()
        seen = [next(half_read)["image"], *(photo.status for photo in results)]
        cancel.set()
        was_read.set()
        with pytest.raises(cracktrace.CancelledError):
            run.result()

    assert seen == ["=c.png", "ok", "ok", "pending", "pending"]
    assert cracktrace.inspect_files(photos, out).reused == 2
    assert [row["image"] for row in half_read] == ["b.png", "d.png"]


def test_the_report_of_a_stopped_run_is_a_draft_with_nothing_to_review(tmp_path):
    for name in "abc":
        save(tmp_path / f"bare/{name}.png", np.full((64, 64, 3), 150, np.uint8))
    out, cancel = tmp_path / "out", threading.Event()

    def stop(done, total, name):
        if done == 1:
            cancel.set()

    with pytest.raises(cracktrace.CancelledError):
        cracktrace.inspect_files(tmp_path / "bare", out, workers=1, progress=stop, cancel=cancel)
    stopped = (out / "report.html").read_text("utf-8")
    cracktrace.inspect_files(tmp_path / "bare", out)

    assert "DRAFT" in stopped
    assert "2 photos still to be inspected" in stopped
    assert "DRAFT" not in (out / "report.html").read_text("utf-8")


def test_wrong_calls_are_told_so(tmp_path, photos):
    with pytest.raises(cracktrace.UsageError, match="not a results folder"):
        cracktrace.open_results(tmp_path)
    with pytest.raises(cracktrace.UsageError, match="Did you mean mm_per_px"):
        cracktrace.inspect_files(photos, tmp_path / "out", mm_per_pix=1)
    cracktrace.inspect_files(photos / "b.png", tmp_path / "out")
    with cracktrace.open_results(tmp_path / "out") as results:
        photo = results.photo(1)
    with pytest.raises(cracktrace.UsageError, match="closed"):
        photo.mask.any()
    with pytest.raises(cracktrace.UsageError, match="one of docx"):
        cracktrace.export_results(tmp_path / "out", tmp_path / "a.svg", format="svg")


@given(st.integers(0, 10_000))
def test_an_outline_keeps_every_pixel_in_any_window(seed):
    rng = np.random.default_rng(seed)
    mask = rng.random((20, 30)) < rng.random()
    outline = Outline.unpack(Outline.from_pixels(np.argwhere(mask)[:, ::-1]).pack())
    rows, columns = (range(*sorted(rng.integers(0, side + 1, 2))) for side in mask.shape)

    assert np.array_equal(
        outline.paint(rows, columns), mask[rows.start : rows.stop, columns.start : columns.stop]
    )

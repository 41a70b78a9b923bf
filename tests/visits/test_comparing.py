"""The command and the function: their files, their messages and what they leave alone."""

import re
import shutil
import threading

import numpy as np
import pandas
import pytest
from fixtures import HOSTILE, save, table
from visiting import LONG, MIDDLE, SHAPE, SHORT, TURNED, statuses, visit, wall
from walls import bare_wall, shoot

import cracktrace
from cracktrace.core.homography import transform
from cracktrace.research.synthetic.movement import move_bank
from cracktrace.research.synthetic.tilted_view import aim_at
from cracktrace.visits.maps import draw_maps


@pytest.fixture(scope="module")
def second(tmp_path_factory):
    canvas = move_bank(wall(LONG, SHORT), LONG.points_xy, 2)
    folder = tmp_path_factory.mktemp("visits") / "second"
    return visit(folder, canvas, [LONG, SHORT], TURNED, date="2026-03-01", project=HOSTILE)


def snapshot(*folders):
    return {path: path.read_bytes() for one in folders for path in one.rglob("*") if path.is_file()}


def test_the_command_writes_its_tables_and_leaves_the_visits_alone(cli, first, second, tmp_path):
    before = snapshot(first, second)

    done = cli("compare", first, second, "--out", tmp_path)

    assert (done.status, snapshot(first, second)) == (0, before)
    assert "1 new, 1 grown, 0 to check, 0 not found" in done.err
    (pair,), (new, grown) = table(tmp_path / "pairs.csv"), table(tmp_path / "changes.csv")
    homography = np.array([float(pair[f"h{i}{j}"]) for i in "123" for j in "123"]).reshape(3, 3)
    own_xy, true_xy = (transform(aim_at(MIDDLE, SHAPE, **v), LONG.points_xy) for v in ({}, TURNED))
    assert (pair["earlier_image"], pair["later_image"]) == ("first-0.jpg", "second-0.jpg")
    assert transform(homography, own_xy) == pytest.approx(true_xy, abs=2)
    assert (new["status"], grown["status"]) == ("new", "grown")
    assert float(grown["opening_change_low_mm"]) < 1 < float(grown["opening_change_high_mm"])
    assert float(grown["opening_per_year_mm"]) == pytest.approx(1, abs=0.06)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index("Before and after") < page.index("Maps") < page.index("Method")
    assert int(re.search(r'alt="A map of the changes" width="(\d+)"', page)[1]) > 600
    assert HOSTILE not in page
    assert "onerror=&#34;" in page


def test_a_comparison_opens_again_with_its_rows_and_aligned_pictures(first, second, tmp_path):
    steps = []
    made = cracktrace.compare(
        first, second, out=tmp_path, progress=lambda *step: steps.append(step)
    )

    opened = cracktrace.open_comparison(tmp_path)

    assert opened == made
    assert [done for done, _, _ in steps] == list(range(1, steps[0][1] + 1))
    for rows, name in ((opened.change_rows(), "changes"), (opened.pair_rows(), "pairs")):
        assert list(pandas.DataFrame(rows)) == list(pandas.read_csv(tmp_path / f"{name}.csv"))
    before, after = (
        np.array(one.convert("L"), float) for one in opened.read_aligned(opened.pairs[0])
    )
    assert before.shape == after.shape == SHAPE
    above = np.s_[50:130, 100:540]
    assert np.corrcoef(*(np.diff(one[above]).ravel() for one in (before, after)))[0, 1] > 0.6
    new = opened.changes[0]
    before, after = opened.read_aligned(opened.pairs[0], new.spot.box, 300)
    assert after.size == (300, 300)
    assert np.min(np.array(after)[130:170]) < 70 < np.min(np.array(before)[130:170])


@pytest.mark.slow
def test_workers_give_the_same(first, second, tmp_path):
    alone, shared = (cracktrace.compare(first, second, out=tmp_path, workers=n) for n in (1, 2))

    assert shared.changes == alone.changes


def test_photos_pair_by_what_they_show(tmp_path):
    def survey(name, seeds, view):
        for number, seed in enumerate(seeds):
            visit(tmp_path / f"{name}{number}", bare_wall(seed), [], view, shape=(300, 400))
        return cracktrace.inspect_files(sorted(tmp_path.glob(f"{name}?/photos/*")), tmp_path / name)

    survey("a", range(8), {}), survey("b", [5, 3, 9, 0, 6, 1], TURNED)

    comparison = cracktrace.compare(tmp_path / "a", tmp_path / "b", out=tmp_path / "changes")

    pairs = [pair.earlier.name[:2] + pair.later.name[:2] for pair in comparison.pairs]
    assert pairs == ["a5b0", "a3b1", "a0b3", "a6b4", "a1b5"]
    assert [len(one.unpaired) for one in comparison.visits] == [3, 1]


def test_visits_with_nothing_in_common_write_nothing(cli, first, tmp_path):
    other = visit(tmp_path / "other", wall(LONG, base=bare_wall(1)), [LONG])

    done = cli("compare", first, other, "--out", tmp_path / "changes")

    assert done.status == 2
    assert "same structure" in done.err
    assert not (tmp_path / "changes").exists()


def test_moved_photos_are_asked_for_and_missing_ones_named(cli, first, tmp_path):
    later = visit(tmp_path / "later", wall(LONG), [LONG], TURNED, {"centre_xy": (900, 450)})
    call = "compare", first, later, "--out", tmp_path / "changes"
    moved = shutil.move(tmp_path / "later/photos", tmp_path / "archive")

    lost, found = cli(*call), cli(*call, "--photos", tmp_path / "later", "--photos", moved)
    (moved / "later-1.jpg").unlink()
    partly = cli(*call, "--photos", moved)

    assert (lost.status, found.status, partly.status) == (2, 0, 1)
    assert "name their folder with --photos" in lost.err
    assert "later-1.jpg" in (tmp_path / "changes/report.html").read_text("utf-8")


def test_renamed_photos_are_found_by_their_content(first, tmp_path):
    later = visit(tmp_path / "later", wall(LONG), [LONG], TURNED)
    (tmp_path / "later/photos/later-0.jpg").rename(tmp_path / "later/photos/Pier 2 north.jpg")

    comparison = cracktrace.compare(first, later, out=tmp_path / "changes", photos=later.parent)

    assert statuses(comparison) == ["unchanged"]


def test_an_unfinished_run_is_refused(cli, first, tmp_path):
    visit(tmp_path / "later", wall(), [], {}, TURNED)
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(cracktrace.CancelledError):
        cracktrace.inspect_files(tmp_path / "later/photos", tmp_path / "half", cancel=cancel)

    done = cli("compare", first, tmp_path / "half", "--out", tmp_path / "changes")

    assert done.status == 2
    assert "unfinished" in done.err
    assert "again" in done.err


def test_a_run_that_stopped_in_its_search_for_overlaps_is_refused(cli, first, tmp_path):
    for name in "ab":
        save(tmp_path / f"photos/{name}.jpg", shoot(wall(LONG), np.eye(3), (900, 1200)))
    call = "compare", first, tmp_path / "half", "--out", tmp_path / "changes"

    def stop(done, total, note):
        if "overlaps" in note:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cracktrace.inspect_files(tmp_path / "photos", tmp_path / "half", progress=stop)
    stopped = cli(*call)
    cracktrace.inspect_files(tmp_path / "photos", tmp_path / "half")

    assert (stopped.status, cli(*call).status) == (2, 0)
    assert "unfinished" in stopped.err


def test_the_map_takes_its_scale_bar_from_the_earlier_visit(revisit):
    comparison = revisit(wall(LONG, SHORT), [LONG, SHORT], {"zoom": 1.25})

    (only,) = draw_maps(comparison)

    label, share = only.figure.scale_bar
    assert re.fullmatch(r"about \d+ mm", label)
    assert int(label.split()[1]) / share == pytest.approx(SHAPE[1] * 0.5 / 1.25, rel=0.02)


def test_cancelling_writes_nothing(first, second, tmp_path):
    cancel = threading.Event()
    cancel.set()

    with pytest.raises(cracktrace.CancelledError):
        cracktrace.compare(first, second, out=tmp_path, cancel=cancel)

    assert not any(tmp_path.iterdir())


def test_wrong_calls_say_what_to_do(cli, first, second, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    out = "--out", tmp_path / "changes"
    calls = {
        "two or more": (first, *out),
        "not a results folder": (first, first.parent / "photos", *out),
        "oldest to the newest": (second, first, *out),
        "stay as they are": (first, second, "--out", second),
        "not from a cracktrace run": (first, second, "--out", tmp_path),
        "one date for each": (first, second, *out, "--dates", "2025-01-02"),
        "two days": (first, second, *out, "--dates", "2025-01-02", "03/04/2026"),
        "takes a folder": (first, second, *out, "--photos", tmp_path / "nowhere"),
    }
    for words, arguments in calls.items():
        done = cli("compare", *arguments)
        assert (done.status, words in done.err) == (2, True), done.err
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]
    with pytest.raises(cracktrace.UsageError, match="no comparison"):
        cracktrace.open_comparison(tmp_path)


def test_given_dates_come_first(first, second, tmp_path):
    comparison = cracktrace.compare(second, first, out=tmp_path, dates=["2020-01-01", "2022-01-01"])

    assert statuses(comparison) == ["not_found", "unchanged"]
    assert comparison.changes[1].opening_per_year.mm == pytest.approx(-0.5, abs=0.04)


def test_scales_that_cannot_both_be_right_are_told(revisit):
    comparison = revisit(wall(LONG), [LONG], {"zoom": 1.25}, mm_per_px=0.5)

    assert statuses(comparison) == ["unchanged"]
    assert "1.25 times as large" in comparison.warnings[0]

"""Overlapping views that are cut from one picture give what the uncut picture gives."""

import shutil
from functools import cache

import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, save, table
from reviewing import render

import cracktrace
from cracktrace.review import edits

# Each one's ends and its width. At 0.1 mm a pixel, they are 118, 100 and 60 mm long.
LINES = ((60, 100), (1240, 100), 3), ((150, 250), (1150, 250), 6), ((400, 400), (1000, 400), 4)
LEFTS, WIDTH_PX = {"a": 0, "b": 300, "c": 600}, 700
SET_UP = {"mm_per_px": 0.1, "standard": "mbei-rc", "workers": 1, "warn": print}


@cache
def draw_wall():
    return render(*(([a, b], width) for a, b, width in LINES), shape=(480, 1300))


def put(root, name, left, width_px=WIDTH_PX):
    for folder, picture in zip(("in", "masks"), draw_wall(), strict=True):
        save(root / folder / f"{name}.png", picture[:, left : left + width_px])


def inspect(root, **options):
    cracktrace.inspect_files(root / "in", root / "out", masks=root / "masks", **SET_UP | options)


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("views")
    put(root / "uncut", "wall/whole", 0, 1300)
    for name, left in LEFTS.items():
        put(root / "cut", f"wall/{name}", left)
    for name in ("cut", "uncut"):
        inspect(root / name)
    return root


def plan_edits(rng, count):
    """Return edits as (kind, from x, to x, y), none of them near another or a crack's end."""
    places = [(x, a[1]) for a, b, _ in LINES for x in range(a[0] + 90, b[0] - 130, 190)]
    chosen = rng.choice(len(places), count, replace=False)
    kinds = rng.choice(["erase", "split", "gauge", "redraw"], count)
    return [
        (kind, x, x + int(rng.integers(40, 90)), y)
        for kind, (x, y) in zip(kinds, np.take(places, chosen, axis=0).tolist(), strict=True)
    ]


def apply(review, photo, left, kind, start, stop, y):
    stroke = [(start - left, y), (stop - left, y)]
    made = {
        "erase": [edits.Erase(points_xy=stroke)],
        "split": [edits.Split(points_xy=stroke[:1])],
        "gauge": [edits.EnterGauge(xy=stroke[0], width="2 mm")],
        "redraw": [edits.Erase(points_xy=stroke), edits.Draw(points_xy=stroke)],
    }
    for edit in made[kind]:
        review.edit(f"wall/{photo}.png", edit)


def choose_view(rng, start, stop, lefts=LEFTS):
    return rng.choice([n for n, x in lefts.items() if x + 30 < start and stop < x + WIDTH_PX - 30])


def list_cracks(results):
    (element,) = cracktrace.read_elements(results)
    return sorted((c.figures.length_mm, c.figures.width_max_mm) for c in element.worst)


def check_alike(found, expected):
    assert [mm for mm, _ in found] == pytest.approx([mm for mm, _ in expected], abs=1)
    assert [mm for _, mm in found] == pytest.approx([mm for _, mm in expected], rel=0.1)


def add_up(results):
    return cracktrace.read_elements(results)[0].quantities.open.length_mm


@pytest.mark.parametrize("seed", range(4))
def test_edits_in_any_view_give_what_they_give_the_uncut_picture(jobs, tmp_path, seed):
    rng, root = np.random.default_rng(seed), shutil.copytree(jobs, tmp_path / "jobs")
    cut, uncut = (cracktrace.open_review(root / name / "out") for name in ("cut", "uncut"))

    for kind, start, stop, y in plan_edits(rng, 5):
        view, before_mm = choose_view(rng, start, stop), add_up(cut.results)
        apply(cut, view, LEFTS[view], kind, start, stop, y)
        apply(uncut, "whole", 0, kind, start, stop, y)

        touched_mm = 0.1 * (stop - start) if kind == "erase" else 0
        assert before_mm - add_up(cut.results) == pytest.approx(touched_mm, abs=0.8)
        check_alike(list_cracks(cut.results), list_cracks(uncut.results))


@pytest.mark.parametrize("seed", range(2))
def test_the_order_of_photos_and_edits_does_not_matter(jobs, tmp_path, seed):
    rng, root = np.random.default_rng(seed), shutil.copytree(jobs / "cut", tmp_path / "at once")
    planned = [(choose_view(rng, *one[1:3]), one) for one in plan_edits(rng, 4)]
    at_once = cracktrace.open_review(root / "out")
    for view, one in planned:
        apply(at_once, view, LEFTS[view], *one)

    for name in ("cab", "acb")[seed]:
        put(tmp_path, f"wall/{name}", LEFTS[name])
        inspect(tmp_path)
        by_turns = cracktrace.open_review(tmp_path / "out")
        for one in (one for view, one in reversed(planned) if view == name):
            apply(by_turns, name, LEFTS[name], *one)

    check_alike(list_cracks(by_turns.results), list_cracks(at_once.results))


def test_a_photo_that_misses_an_accepted_crack_does_not_lower_it(tmp_path):
    put(tmp_path, "wall/a", 300)
    inspect(tmp_path)
    review = cracktrace.open_review(tmp_path / "out")
    for crack in review.results.photo(1).cracks:
        review.edit(1, edits.Accept(cracks=[crack.number]))
    before = list_cracks(review.results)
    for name in "bc":
        put(tmp_path, f"wall/{name}", 300)
        save(tmp_path / f"masks/wall/{name}.png", np.zeros((480, WIDTH_PX), bool))

    inspect(tmp_path)

    check_alike(list_cracks(review.results), before)


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_to_the_files_the_outputs_are_a_fresh_projects(jobs, tmp_path, seed):
    rng, root = np.random.default_rng(seed), shutil.copytree(jobs / "cut", tmp_path / "job")
    for step, action in enumerate(rng.permutation(["add", "replace", "move", "rename", "remove"])):
        names = sorted(p.relative_to(root / "in") for p in (root / "in").rglob("*.png"))
        name = rng.choice(names).with_suffix("")
        if action in ("add", "replace"):
            put(root, f"wall/new{step}" if action == "add" else name, int(rng.integers(600)))
        elif action == "move":
            root = root.rename(tmp_path / "elsewhere")
        else:
            for folder in ("in", "masks"):
                target = root / folder / "pier" if action == "rename" else tmp_path / folder
                target.mkdir(exist_ok=True)
                (root / folder / f"{name}.png").rename(target / f"{step}.png")
        inspect(root, overwrite=True)
    fresh = shutil.copytree(root, tmp_path / "fresh", ignore=shutil.ignore_patterns("out"))
    inspect(fresh)

    for name, same, near in (
        ("elements", ("element", "photos", "cracks", "grade"), ("length_mm", "width_max_mm")),
        ("images", ("image", "cracks", "grade"), ("length_mm",)),
    ):
        found, expected = (table(one / f"out/{name}.csv") for one in (root, fresh))
        for row, true in zip(found, expected, strict=True):
            assert [row[key] for key in same] == [true[key] for key in same]
            assert [float(row[k]) for k in near] == pytest.approx(
                [float(true[k]) for k in near], rel=0.01
            )


def test_a_removed_photo_is_in_no_figure_and_comes_back_with_its_review(jobs, tmp_path):
    root = shutil.copytree(jobs / "cut", tmp_path / "job")
    with cracktrace.open_review(root / "out") as review:
        apply(review, "c", 600, "gauge", 1100, 1100, 100)
    before = table(root / "out/elements.csv")[0]

    cracktrace.report_again(root / "out", remove=["c.png"])
    inspect(root)
    without = table(root / "out/elements.csv")[0]
    cracktrace.report_again(root / "out", restore=["c.png"])
    after = table(root / "out/elements.csv")[0]

    assert (without["photos"], float(without["length_mm"])) == ("2", pytest.approx(239, abs=2))
    assert float(without["width_max_mm"]) < 0.7
    assert (after["width_max_mm"], after["cracks"]) == (before["width_max_mm"], "3")


def test_an_edit_on_the_map_holds_in_the_photos(jobs, tmp_path):
    review = cracktrace.open_review(shutil.copytree(jobs / "cut", tmp_path / "job") / "out")

    review.edit_map(1, edits.Erase(points_xy=[(500, 250), (600, 250)]))

    assert add_up(review.results) == pytest.approx(268, abs=1.5)
    assert [len(photo.cracks) for photo in review.results] == [4, 4, 3]


def test_a_soft_shot_changes_neither_length_nor_width(tmp_path):
    rgb = cracked_concrete(shape=(900, 1100), width_px=2)[0]
    for name in ("alone", "both"):
        save(tmp_path / f"in/{name}/sharp.png", rgb)
    save(tmp_path / "in/both/soft.png", cv2.GaussianBlur(rgb, (0, 0), 2)[16:, 16:])
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", mm_per_px=0.1)
    alone, both = table(tmp_path / "out/elements.csv")

    assert both["unplaced_photos"] == "0"
    assert float(both["length_mm"]) == pytest.approx(float(alone["length_mm"]), rel=0.02)
    assert float(alone["length_mm"]) > 50
    assert float(both["width_max_mm"]) == pytest.approx(float(alone["width_max_mm"]), rel=0.02)


@pytest.mark.parametrize("seed", range(2))
def test_a_photo_that_is_removed_leaves_its_edits_to_the_others(jobs, tmp_path, seed):
    out = shutil.copytree(jobs / "cut", tmp_path / "job") / "out"
    planned = [one for one in plan_edits(np.random.default_rng(seed), 12) if 330 < one[1] < 880]
    with cracktrace.open_review(out) as review:
        for one in planned:
            apply(review, "b", LEFTS["b"], *one)
        outline_xy = [(60, 300), (160, 300), (160, 350), (60, 350)]
        review.edit("wall/b.png", edits.OutlineFinding(finding="rust", points_xy=outline_xy))
        before = list_cracks(review.results)

    for change in ("remove", "restore"):
        cracktrace.report_again(out, **{change: ["b.png"]})
        with cracktrace.open_results(out) as results:
            check_alike(list_cracks(results), before)
            (rust,) = (one for one in cracktrace.read_defects(results) if one.kind == "rust")
            assert rust.area_mm2 == pytest.approx(50, rel=0.05)
    assert len(before) > len(LINES)

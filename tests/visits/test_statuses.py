"""What is claimed of a crack, and what is not."""

import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest
from visiting import LONG, SHAPE, SHORT, TURNED, crack, holds, part, statuses, visit, wall
from walls import bare_wall

import cracktrace
from cracktrace.research.synthetic.strokes import Stroke
from cracktrace.review.edits import Draw, Reject

HAIRLINE = crack((620, 560), (800, 580), width_px=0.7, seed=1)


def test_a_crack_that_looks_wider_though_its_banks_have_not_moved_is_to_check(revisit):
    stained = wall(Stroke(LONG.points_xy, 2 * LONG.width_px), level=60)
    (change,) = revisit(stained, [LONG]).changes

    assert (change.status, change.length.mm, change.flags) == ("to_check", 0, ("wider",))
    assert change.opening.mm == pytest.approx(0, abs=0.05)


def test_a_new_crack_is_measured_by_the_earlier_visits_scale(revisit):
    new, old = revisit(wall(LONG, SHORT), [LONG, SHORT], TURNED | {"zoom": 1.15}).changes

    assert (new.status, old.status) == ("new", "unchanged")
    assert new.length.mm == pytest.approx(0.5 * SHORT.length_px, rel=0.06)
    assert holds(new.length, 0.5 * SHORT.length_px)


def test_a_longer_crack_keeps_its_id(revisit, tmp_path):
    stub = part(LONG, 0, -150)
    earlier = visit(tmp_path / "stub", wall(stub), [stub])
    (change,) = revisit(wall(LONG), [LONG], earlier=earlier).changes

    assert (change.status, change.length.mm) == ("grown", None)
    assert change.length.px == pytest.approx(150, abs=20)
    assert holds(change.length, 150)
    assert change.crack_id == next(cracktrace.open_results(earlier).crack_rows())["crack_id"]


def test_what_was_only_traced_differently_has_not_changed(revisit, tmp_path):
    canvas = wall(LONG, SHORT)
    earlier = visit(tmp_path / "missed", canvas, [part(LONG, 0, 150), part(LONG, 220, 330)])
    long, short = revisit(canvas, [LONG, SHORT], earlier=earlier).changes
    backwards = cracktrace.compare(tmp_path / "later/results", earlier, out=tmp_path / "back")

    assert [long.status, short.status, *statuses(backwards)] == ["unchanged"] * 4
    assert [len(ids) for ids in long.crack_ids] == [2, 1]
    assert short.flags == ("not_traced",)
    assert [change.not_found.px for change in backwards.changes] == [0, 0]


def test_a_hairline_that_went_untraced_and_has_opened_wide_is_not_new(revisit, tmp_path):
    hairline, gaping = (Stroke(LONG.points_xy, np.full(len(LONG.width_px), px)) for px in (0.4, 14))
    earlier = visit(tmp_path / "faint", wall(hairline, level=100), [])
    (change,) = revisit(wall(gaping), [gaping], earlier=earlier).changes

    assert (change.length.px, change.flags) == (0, ("not_traced",))


def test_nothing_is_new_where_the_earlier_photo_does_not_reach(revisit):
    beyond = crack((1110, 300), (1150, 560))
    comparison = revisit(wall(LONG, beyond), [LONG, beyond], {"centre_xy": (950, 450)})

    assert statuses(comparison) == ["unchanged", "not_covered"]
    assert [change.flags for change in comparison.changes] == [("partly_covered",), ("outside",)]
    assert comparison.changes[1].length is None


@pytest.mark.parametrize("fault", ["soft", "coarse", "hidden", "chalked"])
def test_nothing_is_new_where_the_earlier_photo_could_not_have_shown_it(revisit, tmp_path, fault):
    faint = wall(HAIRLINE, base=wall(LONG), level=90)
    canvas, view = faint.copy(), {}
    if fault == "soft":
        canvas[500:640] = cv2.GaussianBlur(canvas[500:640], (0, 0), 4)
    elif fault == "coarse":
        canvas, view = cv2.GaussianBlur(canvas, (0, 0), 1.5), {"zoom": 0.45}
    elif fault == "hidden":
        canvas[530:610, 590:830] = bare_wall(1)[:80, :240]
    else:
        canvas = wall(Stroke(HAIRLINE.points_xy, 6 * HAIRLINE.width_px), base=canvas, level=250)
    earlier = visit(tmp_path / fault, canvas, [LONG], view)

    comparison = revisit(faint, [LONG, SHORT], earlier=earlier)

    assert len(comparison.changes) == 2
    assert {"new", "grown"}.isdisjoint(statuses(comparison))


@pytest.mark.parametrize(("repair", "flag"), [("filled", "gone"), ("patched", "unlike")])
def test_a_crack_never_heals_in_silence(revisit, repair, flag):
    canvas = wall()
    if repair == "patched":
        canvas[350:430, 480:1020] = bare_wall(1)[:80, :540]
    (change,) = revisit(canvas, []).changes

    assert (change.status, change.flags, change.length) == ("not_found", (flag,), None)
    assert change.not_found.mm == pytest.approx(0.5 * LONG.length_px, rel=0.1)


def test_a_part_that_is_gone_is_told_and_not_subtracted(revisit):
    stub = part(LONG, 0, -150)
    (change,) = revisit(wall(stub), [stub]).changes

    assert (change.status, change.length.px, change.flags) == ("unchanged", 0, ("partly_found",))
    assert change.not_found.mm == pytest.approx(75, abs=10)


def test_a_sealed_crack_has_neither_healed_nor_grown(first, tmp_path):
    sealant = Stroke.through(np.array([(440, 390), (1060, 412)]), 50)
    later = visit(tmp_path / "sealed", wall(sealant), [sealant], TURNED)
    with closing(sqlite3.connect(later / "inspection.sqlite")) as database, database:
        database.execute("UPDATE cracks SET flags = 'sealed'")

    (change,) = cracktrace.compare(first, later, out=tmp_path / "changes").changes

    assert (change.status, change.length.px, change.not_found.px) == ("unchanged", 0, 0)
    assert "just_sealed" in change.flags


def test_reviews_of_both_visits_hold(tmp_path):
    joint, mark = crack((520, 270), (900, 275), seed=2), crack((900, 520), (1000, 620), seed=3)
    earlier = visit(tmp_path / "a", wall(LONG, joint), [LONG, joint])
    later = visit(tmp_path / "b", wall(LONG, joint, mark, SHORT), [LONG, joint, mark])
    with cracktrace.open_review(earlier) as review:
        review.edit(1, Reject(cracks=[2]))
    with cracktrace.open_review(later) as review:
        review.edit(1, Reject(cracks=[1, 3]))
        review.edit(1, Draw(points_xy=(SHORT.points_xy[::10] - (430, 210)).tolist()))

    comparison = cracktrace.compare(earlier, later, out=tmp_path / "changes")

    drawn, long = comparison.changes
    assert (drawn.status, round(drawn.xy[1], -2)) == ("new", 400)
    assert (long.status, long.flags) == ("not_found", ("rejected_later",))
    assert comparison.left_out == 1


@pytest.mark.parametrize("is_grouped", [False, True])
def test_a_crack_in_several_photos_is_one_row_and_counts_once(revisit, tmp_path, is_grouped):
    # A run groups photos of a megapixel and more.
    shape, size = ((900, 1200), 1.9) if is_grouped else (SHAPE, 1)
    stub = part(LONG, 0, -200)
    views = [
        {"centre_xy": (620, 450), "zoom": size},
        {"centre_xy": (860, 470), "zoom": size, "roll_deg": 5},
    ]
    earlier = visit(tmp_path / "stub", wall(stub), [stub], *views, shape=shape, mm_per_px=1 / size)
    views = [
        {"centre_xy": (x, 460), "zoom": size * zoom}
        for x, zoom in ((600, 1), (780, 0.9), (900, 1.2))
    ]

    comparison = revisit(wall(LONG, SHORT), [LONG, SHORT], *views, earlier=earlier, shape=shape)

    new, grown = comparison.changes
    assert (len(comparison.pairs), new.status, grown.status) == (6, "new", "grown")
    assert new.length.mm == pytest.approx(SHORT.length_px, rel=0.08)
    assert grown.length.mm == pytest.approx(200, rel=0.1)
    assert grown.traced.mm == pytest.approx(LONG.length_px, rel=0.05)


@pytest.mark.slow
def test_a_real_crack_in_other_years_and_light_has_no_new_length(data, tmp_path):
    for name in ("626", "654"):
        cracktrace.inspect_files(data / f"field/bridges/images/{name}.jpg", tmp_path / name)

    comparison = cracktrace.compare(tmp_path / "626", tmp_path / "654", out=tmp_path / "changes")

    compared = [change for change in comparison.changes if change.length]
    assert sum(change.traced.px for change in compared) > 1500
    assert sum(change.length.px for change in compared) == 0

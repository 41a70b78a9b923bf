"""Erasing, drawing, joining and splitting, on rendered cracks of known length and width."""

from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from fixtures import cracked_concrete, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reviewing import check_mask, edit_at_random, render, roughly, save_mosaic
from scipy import ndimage
from scipy.spatial import KDTree

import cracktrace
from cracktrace import UsageError
from cracktrace.core.cracks import Branch, Width
from cracktrace.core.polylines import length_px
from cracktrace.core.readings import join_points
from cracktrace.defects import networks
from cracktrace.geometry.cracks import build_crack
from cracktrace.geometry.snapping import snap_line
from cracktrace.results.version_4 import limit_widths
from cracktrace.review.drawing import NoCrackError
from cracktrace.review.edits import DismissWidth, Draw, Erase, Join, Note, Split


def open_on(folder, rgb, mask):
    save(folder / "in/a.png", rgb)
    save(folder / "masks/a.png", mask)
    cracktrace.inspect_files(folder / "in", folder / "out", masks=folder / "masks", mm_per_px=0.1)
    return cracktrace.open_review(folder / "out")


def cracks_of(session):
    return session.results.photo(1).cracks


@pytest.fixture
def forked(tmp_path):
    """A crack of 560 x 4 px, with a branch of 180 x 9 px."""
    return open_on(tmp_path, *render(([(40, 60), (600, 60)], 4), ([(300, 60), (300, 240)], 9)))


@pytest.mark.parametrize("points_xy", [[(303, 170)], [(301, 250), (298, 150), (300, 62)]])
def test_erasing_a_wide_branch_leaves_one_narrow_crack_and_its_mask(forked, tmp_path, points_xy):
    (before,) = cracks_of(forked)
    forked.edit(1, Erase(points_xy=points_xy))
    forked.publish()
    (crack,), mask = cracks_of(forked), np.asarray(Image.open(tmp_path / "out/masks/a.png")) > 0

    assert before.width_max_mm == pytest.approx(0.9, abs=0.08)
    assert (crack.number, crack.id, len(crack.branches)) == (1, before.id, 1)
    assert crack.length_mm == pytest.approx(56, abs=1)
    assert crack.width_max_mm == pytest.approx(0.4, abs=0.06)
    assert not mask[70:].any()
    assert mask[59:62, 45:595].any(axis=0).all()


def test_erasing_a_middle_stretch_leaves_two_cracks_and_erasing_all_rejects(forked):
    step = forked.edit(1, Erase(points_xy=[(130, 62), (190, 58)], reach_px=10))
    first, second = cracks_of(forked)

    assert (first.length_px, second.length_px) == pytest.approx((400 + 190, 90), abs=4)
    assert (step.cracks, second.review, first.id != second.id) == ((1, 2), None, True)
    forked.edit(1, Erase(points_xy=[(60, 60)]))
    assert [crack.number for crack in forked.results.photo(1).rejected_cracks] == [2]


def test_a_false_width_is_dropped_and_the_next_widest_stands(forked):
    forked.edit(1, DismissWidth(crack=1))
    (crack,) = cracks_of(forked)

    assert crack.length_mm == pytest.approx(74, abs=1.5)
    assert crack.width_max_mm == pytest.approx(0.4, abs=0.06)
    assert crack.needs_review


def test_a_split_shares_out_the_length_and_the_mask_and_a_join_mends_it(forked):
    (whole,), mask = cracks_of(forked), forked.results.photo(1).mask
    forked.edit(1, Split(points_xy=[(500, 64)]))
    lengths_px = [crack.length_px for crack in cracks_of(forked)]

    assert lengths_px == pytest.approx([460 + 180, 100], abs=8)
    assert np.array_equal(forked.results.photo(1).mask, mask)
    forked.edit(1, Note(crack=2, text="damp"))
    forked.edit(1, Join(cracks=[2, 1]))
    (crack,) = cracks_of(forked)
    assert (crack.id, crack.note, len(crack.branches)) == (whole.id, "damp", 3)
    assert crack.length_px == pytest.approx(whole.length_px, abs=2)


def test_a_loop_is_split_only_across_both_its_sides(tmp_path):
    ring_xy = [(100, 60), (500, 60), (500, 240), (100, 240), (100, 60)]
    session = open_on(tmp_path, *render((ring_xy, 4)))
    with pytest.raises(UsageError, match="loop"):
        session.edit(1, Split(points_xy=[(200, 60)]))
    session.edit(1, Split(points_xy=[(200, 20), (200, 280)]))

    assert [crack.length_px for crack in cracks_of(session)] == pytest.approx([780, 380], abs=20)


@pytest.mark.parametrize("gap_px", [7, 24, 150])
@pytest.mark.parametrize("how", ["all along", "across the gap", "join"])
def test_two_pieces_become_one_crack_as_if_traced_whole(tmp_path, gap_px, how):
    rgb, mask, stroke = cracked_concrete(1, (160, 640), 4)
    pieces, line_xy = mask.copy(), stroke.points_xy
    pieces[:, 250 : 250 + gap_px] = False
    session = open_on(tmp_path, rgb, pieces)
    across_xy = line_xy[(line_xy[:, 0] > 243) & (line_xy[:, 0] < 257 + gap_px)]
    edits = {"all along": roughly(line_xy), "across the gap": roughly(across_xy)}
    assert len(cracks_of(session)) == 2
    session.edit(1, edits.get(how, Join(cracks=[1, 2])))
    (crack,), joined = cracks_of(session), session.results.photo(1).mask

    assert (crack.number, crack.review, len(crack.branches)) == (1, None, 1)
    (whole,) = cracktrace.inspect(rgb, mask=mask).cracks
    assert crack.length_px == pytest.approx(whole.length_px, rel=0.015)
    assert crack.width_mean_px == pytest.approx(4, abs=0.3)
    assert crack.branches[0].is_sound.mean() > 0.97
    assert ndimage.label(joined, np.ones((3, 3)))[1] == 1
    assert (joined & mask).sum() > 0.85 * (joined | mask).sum()


def test_a_drawn_branch_meets_the_side_of_a_crack(tmp_path):
    trunk = [(40, 60), (600, 60)], 4
    rgb, _ = render(trunk, ([(300, 60), (300, 240)], 6))
    session = open_on(tmp_path, rgb, render(trunk)[1])
    session.edit(1, Draw(points_xy=[(306, 240), (305, 68)]))
    (crack,) = cracks_of(session)

    assert (len(crack.branches), crack.length_px) == (3, pytest.approx(740, abs=10))
    assert crack.width_max_px == pytest.approx(6, abs=0.6)


def test_a_stroke_on_bare_concrete_is_kept_only_when_asked_and_has_no_width(forked):
    stroke_xy = [(360, 150), (480, 180), (600, 160)]
    with pytest.raises(NoCrackError):
        forked.edit(1, Draw(points_xy=stroke_xy))
    step = forked.edit(1, Draw(points_xy=stroke_xy, as_drawn=True))
    crack = cracks_of(forked)[1]

    assert (crack.review, crack.width_max) == ("added", None)
    assert crack.length_px == pytest.approx(length_px(np.array(stroke_xy)), rel=0.02)
    assert "no opening" in step.remark


@pytest.mark.parametrize("width_px", [1.5, 5, 16, 30])
def test_a_line_snaps_to_the_crack_and_not_to_a_darker_stain(width_px):
    rgb, _, stroke = cracked_concrete(2, (300, 500), width_px)
    across = (np.arange(300)[:, None] - stroke.points_xy[:, 1].max() - 45 - width_px) / 18
    grey = (rgb.mean(axis=2) * (1 - 0.9 * np.exp(-(across**2) / 2))).astype(np.uint8)
    rough_xy = stroke.points_xy[[5, len(stroke.points_xy) // 2, -5]] + (0, 14)
    line = snap_line(grey, rough_xy, 70)

    assert line.clarity.mean() > 0.6
    assert np.percentile(KDTree(stroke.points_xy).query(line.points_xy)[0], 90) < 2 + width_px / 5


def test_the_stain_beside_a_real_crack_does_not_draw_the_line(data):
    grey = np.asarray(Image.open(data / "field/bridges/images/bridge-1.jpg").convert("L"))
    label = np.asarray(Image.open(data / "field/bridges/masks/bridge-1.png"))[:500, :2400] > 0
    line = snap_line(grey, np.array([(2110, 5), (2090, 200), (2045, 350)], float), 70)

    assert KDTree(np.argwhere(label)[:, ::-1]).query(line.points_xy)[0].max() < 8


@given(st.lists(st.integers(1, 198), max_size=8), st.randoms())
def test_branches_cut_anywhere_fuse_into_the_same_line(places, random):
    line = Branch.unread(np.column_stack([np.arange(200.0), np.sin(np.arange(200) / 9)]))
    line = replace(line, width_px=np.arange(200.0) % 7)
    cuts = sorted({0, *places, 199})
    branches = [line.take(np.s_[start : stop + 1]) for start, stop in pairwise(cuts)]
    branches = [branch.take(np.s_[:: random.choice([1, -1])]) for branch in branches]
    random.shuffle(branches)
    (fused,) = networks.fuse(branches, networks.find_nodes(branches))
    fused = fused.take(np.argsort(fused.points_xy[:, 0]))

    assert len(networks.group_connected(branches)) == 1
    assert np.array_equal(fused.to_table(), line.to_table(), equal_nan=True)
    assert len(networks.find_tips(branches)) == 2


def test_a_mosaics_crack_is_cut_in_two_and_not_at_its_seams(tmp_path):
    rgb, mask, stroke = cracked_concrete(1, (200, 2600))
    save_mosaic(tmp_path / "m.tif", rgb)
    save(tmp_path / "masks/m.png", mask)
    cracktrace.inspect_files(tmp_path / "m.tif", tmp_path / "out", masks=tmp_path / "masks")
    with cracktrace.open_review(tmp_path / "out") as session:
        session.edit(1, Erase(points_xy=stroke.points_xy[500:600].tolist()))
        long, short = (join_points(crack.branches)[:, 0] for crack in cracks_of(session))
        painted = session.results.photo(1).mask

    assert short.max() < stroke.points_xy[500, 0] < stroke.points_xy[600, 0] < long.min()
    assert long.max() == pytest.approx(stroke.points_xy[-1, 0], abs=4)
    assert np.array_equal(np.asarray(Image.open(tmp_path / "out/masks/m.tif")) > 0, painted)


def test_a_crack_that_runs_out_of_a_planes_reach_keeps_its_far_part(tmp_path):
    session = open_on(tmp_path, *render(([(320, 10), (320, 290)], 4)))
    cracktrace.report_again(tmp_path / "out", plane="280,150 360,150 520,290 120,290 1x3m")
    assert cracks_of(session)[0].length_px < 200
    session.edit(1, Erase(points_xy=[(320, 260), (320, 295)], reach_px=5))
    cracktrace.report_again(tmp_path / "out", plane="none", mm_per_px=0.1)

    assert cracks_of(session)[0].length_px == pytest.approx(245, abs=4)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_mask_holds_the_cracks_and_undoing_restores_all(tmp_path, seed):
    lines = [(40, 60), (600, 90)], [(300, 75), (330, 260)], [(60, 200), (250, 230)]
    session = open_on(tmp_path, *render(*zip(lines, (4, 9, 2), strict=True)))
    rows, mask = list(session.results.crack_rows()), session.results.photo(1).mask
    rng = np.random.default_rng(seed)
    for _ in range(25):
        with suppress(UsageError):
            session.edit(1, edit_at_random(rng, session.results.photo(1, with_rejected=True)))
        check_mask(session.results.photo(1))
    while session.next_undo:
        session.undo()

    assert list(session.results.crack_rows()) == rows
    assert np.array_equal(session.results.photo(1).mask, mask)


def test_single_readings_of_an_earlier_version_set_no_width_once_the_widest_is_erased():
    """They were stored as read, and the greatest width was that of their running median."""
    width_px = np.full(300, 4.0)
    width_px[50:55], width_px[150:200], width_px[170] = 12, 6, 9
    table = np.column_stack([np.arange(300), np.zeros(300), *[width_px] * 3, np.ones(300)])
    crack = build_crack([Branch.from_table(table)], leaves_photo=False)
    (limited,) = limit_widths(replace(crack, width_max=Width(6, (5, 7), (175, 0))))

    assert (limited.width_px[:140].max(), limited.width_px[140:].max()) == pytest.approx((4, 6))

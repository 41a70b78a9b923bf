"""Opening and sliding, against banks that were moved by a known amount."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from visiting import LONG, MIDDLE, SHAPE, TURNED, crack, holds, visit, wall

from cracktrace.core.homography import transform
from cracktrace.research.synthetic.movement import move_bank
from cracktrace.research.synthetic.strokes import Stroke
from cracktrace.research.synthetic.tilted_view import aim_at
from cracktrace.visits.movement import Sample, Shifts
from cracktrace.visits.parallax import view_change
from cracktrace.visits.values import Delta


@pytest.mark.parametrize(("opening_px", "zoom"), [(0.7, 1), (1.5, 1.25), (3, 0.8)])
def test_an_opening_is_read_to_a_tenth_of_a_pixel(revisit, opening_px, zoom):
    moved = move_bank(wall(LONG), LONG.points_xy, opening_px)
    (change,) = revisit(moved, [LONG], TURNED | {"zoom": zoom}).changes

    assert (change.status, change.length.px) == ("grown", 0)
    banks_xy = transform(
        aim_at(MIDDLE, SHAPE, zoom=zoom, **TURNED), np.array([(750, 390), (750, 391)])
    )
    assert change.opening.px == pytest.approx(opening_px * math.dist(*banks_xy), abs=0.1)
    assert change.opening.mm == pytest.approx(0.5 * opening_px, abs=0.05)
    assert holds(change.opening, 0.5 * opening_px)
    assert holds(change.sliding, 0)


def test_a_wide_opening_is_not_lost_in_the_registration(revisit):
    (change,) = revisit(move_bank(wall(LONG), LONG.points_xy, 9), [LONG], {"roll_deg": 20}).changes

    assert change.opening.px == pytest.approx(9, abs=0.15)
    assert holds(change.opening, 4.5)


@pytest.mark.parametrize("roll_deg", [0, 170])
def test_sliding_has_one_sign_whichever_way_up(revisit, roll_deg):
    # Looking down the picture from the upper bank, its left is on one's right.
    canvas = wall(LONG)
    rows, columns = np.indices(canvas.shape[:2])
    is_below = rows > np.interp(columns, *LONG.points_xy.T)
    moved = np.where(is_below[..., None], np.roll(canvas, -2, axis=1), canvas)
    (change,) = revisit(moved, [LONG], {"roll_deg": roll_deg}).changes

    assert change.status == "grown"
    assert (change.sliding.px, change.opening.px) == pytest.approx((2, 0), abs=0.15)


@pytest.mark.parametrize("sliding_px", [0, 2])
def test_a_crack_that_has_closed_is_said_to(revisit, tmp_path, sliding_px):
    earlier = visit(tmp_path / "open", move_bank(wall(LONG), LONG.points_xy, 2, sliding_px), [LONG])
    comparison = revisit(wall(LONG), [LONG], earlier=earlier)

    (change,) = comparison.changes
    assert (change.status, change.flags) == ("unchanged", ("closed",))
    assert change.opening.px == pytest.approx(-2, abs=0.15)
    assert "closer together" in (comparison.folder / "report.html").read_text("utf-8")


def test_a_network_is_reported_by_the_path_that_has_opened(revisit, tmp_path):
    strokes = [
        LONG,
        *(crack(LONG.points_xy[at], (500 + at, 680), seed=at) for at in (110, 260, 400)),
    ]
    earlier = visit(tmp_path / "still", wall(*strokes), strokes)
    comparison = revisit(move_bank(wall(*strokes), LONG.points_xy, 2), strokes, {}, earlier=earlier)

    (change,) = comparison.changes
    assert change.opening.px == pytest.approx(2, abs=0.15)
    widened_xy = np.concatenate([mark.points_xy for mark in change.marks if mark.kind == "widened"])
    assert widened_xy[:, 1].max() < 230


def test_a_step_between_the_banks_seen_from_aside_is_no_growth(revisit):
    # A bank 1.5 px below the other shifts by that times the tangent of the camera's angle.
    shift_px = 1.5 * np.tan(np.radians(30))
    seen = move_bank(wall(LONG), LONG.points_xy, shift_px)
    (change,) = revisit(seen, [LONG], {"tilt_deg": 30}).changes

    assert change.status == "unchanged"
    assert change.opening.mm == pytest.approx(0.5 * shift_px, abs=0.08)


def test_an_edge_that_only_the_earlier_visit_took_for_a_crack_has_not_grown(revisit):
    # It is a step of 4 px, seen from 30 degrees aside.
    seen = move_bank(wall(LONG), LONG.points_xy, 4 * np.tan(np.radians(30)))
    (change,) = revisit(seen, [], {"tilt_deg": 30}).changes

    assert (change.status, change.flags) == ("unchanged", ("not_traced",))


@pytest.mark.parametrize(("towards_deg", "status"), [(0, "unchanged"), (90, "grown")])
def test_a_groove_that_is_newly_traced_has_grown_only_if_the_view_cannot_explain_it(
    revisit, tmp_path, towards_deg, status
):
    # A step of 8 px, seen from 20 degrees across it, shifts this far. From along it, it slides.
    seen = move_bank(wall(LONG), LONG.points_xy, 8 * np.tan(np.radians(20)))
    earlier = visit(tmp_path / "untraced", wall(LONG), [])
    view = {"tilt_deg": 20, "towards_deg": towards_deg}
    (change,) = revisit(seen, [LONG], view, earlier=earlier).changes

    assert change.status == status


def test_banks_without_texture_give_no_opening(revisit, tmp_path):
    band = Stroke.through(LONG.points_xy[[0, -1]], 260)
    painted = wall(LONG, base=cv2.GaussianBlur(wall(band, level=170), (0, 0), 0.5))
    views = [{"zoom": 0.9}]
    earlier = visit(tmp_path / "painted", painted, [LONG], *views)
    (change,) = revisit(painted, [LONG], *views, earlier=earlier).changes

    assert (change.status, change.opening, change.flags) == ("unchanged", None, ("no_texture",))


@given(st.floats(0, 45), st.floats(0, 360), st.floats(-180, 180))
def test_the_change_of_view_is_the_tangent_of_the_tilt(tilt_deg, towards_deg, roll_deg):
    square, tilted = (
        aim_at(MIDDLE, SHAPE),
        aim_at(MIDDLE, SHAPE, tilt_deg=tilt_deg, towards_deg=towards_deg, roll_deg=roll_deg),
    )
    camera = np.array([[512, 0, 320], [0, 512, 240], [0, 0, 1.0]])
    middle_xy = transform(square, np.array([MIDDLE]))[0]

    change = view_change(tilted @ np.linalg.inv(square), (camera, camera), middle_xy)

    assert np.hypot(*change) == pytest.approx(np.tan(np.radians(tilt_deg)), abs=0.005)


def test_intervals_cover_noisy_readings_and_one_stray_decides_nothing():
    rng, covered, alarms = np.random.default_rng(0), [], []
    for true_px in [0, 0.5, 2] * 60:
        shifts_px = rng.normal(true_px, 0.25, 8)
        shifts_px[3] = true_px or 2
        shifts = Shifts(
            [[Sample(px, 0.25, 1, 0.7 * (true_px == 0), 280, None, 0) for px in shifts_px]]
        )
        typical = shifts.estimate(shifts.find_moved())
        covered.append(holds(typical, true_px))
        alarms += [shifts.estimate_greatest(typical).sign] * (true_px == 0)

    assert np.mean(covered) >= 0.93
    assert not any(alarms)


def test_a_monitor_across_a_crack_does_not_give_its_opening():
    shifts = Shifts([[Sample(px, 0.05, 1, 1, 280, None, 0) for px in (1, -4.8, 1, 1, 1)]])

    assert shifts.estimate(shifts.find_moved()).px == pytest.approx(1, abs=0.05)


def test_independent_errors_add_in_quadrature():
    total = Delta.scaled(1, (-2, 4), 0.5, 0) + Delta.scaled(2, (-2, 6), 0.5, 0)

    assert total == Delta(3, (-2, 8), 1.5, (-1, 4))
    assert total * -2 == Delta(-6, (-16, 4), -3, (-8, 2))
    assert Delta.scaled(10, (7, 13), 2, 0.4).interval_mm == (10, 30)

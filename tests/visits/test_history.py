"""Three visits and more, and their dates."""

from datetime import date

import pytest
from fixtures import table
from visiting import LONG, SHORT, TURNED, holds, statuses, visit, wall

import cracktrace
from cracktrace.research.synthetic.movement import move_bank
from cracktrace.review import edits
from cracktrace.visits.dates import read_dates


def opened(opening_px, *strokes):
    return move_bank(wall(LONG, *strokes), LONG.points_xy, opening_px)


def test_a_crack_has_one_history_and_a_rate(first, tmp_path):
    visits = [
        first,
        visit(tmp_path / "b", opened(1), [LONG], TURNED, taken="2026:03:01 09:00:00"),
        visit(tmp_path / "c", opened(2, SHORT), [LONG, SHORT], {"zoom": 1.1}, date="1 March 2027"),
        visit(
            tmp_path / "d",
            opened(3, SHORT),
            [LONG, SHORT],
            date="01.03.2028",
            taken="2028:03:02 09:00:00",
        ),
    ]

    comparison = cracktrace.compare(*visits, out=tmp_path / "changes")

    short, long = comparison.changes
    assert [one.date for one in comparison.visits] == [
        date(year, 3, 1) for year in range(2025, 2029)
    ]
    assert (short.status, long.status) == ("new", "grown")
    assert [len(ids) for ids in short.crack_ids] == [0, 0, 1, 1]
    assert short.crack_id == short.crack_ids[2][0]
    assert short.length.mm == pytest.approx(0.5 * SHORT.length_px, rel=0.06)
    assert long.opening_per_year.mm == pytest.approx(0.5, abs=0.03)
    assert holds(long.opening_per_year, 0.5)
    rows = [r for r in table(comparison.folder / "history.csv") if r["crack_id"] == long.crack_id]
    assert [float(r["opening_change_mm"]) for r in rows] == pytest.approx([0.5, 1, 1.5], abs=0.06)
    assert "Opening, mm" in (comparison.folder / "report.html").read_text("utf-8")


def test_a_crack_outlasts_a_visit_that_missed_it(tmp_path):
    both, up, down = [LONG, SHORT], {"centre_xy": (750, 260)}, {"centre_xy": (750, 690)}
    visits = [
        visit(tmp_path / "a", wall(*both), both, up),
        visit(tmp_path / "b", opened(1, SHORT), both),
        visit(tmp_path / "c", opened(2, SHORT), both, up),
        visit(tmp_path / "d", opened(2, SHORT), both, down),
    ]

    comparison = cracktrace.compare(*visits, out=tmp_path / "changes")

    short, long = comparison.changes
    assert statuses(comparison) == ["unchanged", "not_covered"]
    assert (short.visits, [len(ids) for ids in short.crack_ids]) == ((1, 3), [0, 1, 0, 1])
    assert long.opening.px == pytest.approx(2, abs=0.15)
    assert "not_in_last_visit" in long.flags
    assert long.opening_per_year is None
    page = (comparison.folder / "report.html").read_text("utf-8")
    assert "Greatest widening" in page
    assert "No crack that could be compared" not in page


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("2026-05-04", [(2026, 5, 4)]),
        ("2026/05/04 10:00", [(2026, 5, 4)]),
        (" 4 May 2026", [(2026, 5, 4)]),
        ("May 4th, 2026", [(2026, 5, 4)]),
        ("14.05.2026", [(2026, 5, 14)]),
        ("May 2026", [(2026, 5, 15)]),
        ("04/05/2026", [(2026, 4, 5), (2026, 5, 4)]),
        ("4 May", []),
        ("last spring", []),
        ("9" * 5000, []),
        ("", []),
    ],
)
def test_dates_as_people_type_them(text, days):
    assert read_dates(text) == {date(*day) for day in days}


def test_a_crack_that_has_closed_and_is_no_longer_traced_is_reported(tmp_path):
    visits = [
        visit(tmp_path / "a", opened(2), [LONG], date="2025-03-01"),
        visit(tmp_path / "b", opened(2), [LONG], TURNED, date="2026-03-01"),
        visit(tmp_path / "c", wall(LONG), [], date="2027-03-01"),
    ]

    (change,) = cracktrace.compare(*visits, out=tmp_path / "changes").changes

    assert change.opening.px == pytest.approx(-2, abs=0.15)
    assert (change.length, change.length_per_year) == (None, None)
    assert "closer together" in (tmp_path / "changes/report.html").read_text("utf-8")


def test_a_line_that_was_rejected_at_last_adds_no_new_length(first, tmp_path):
    second, third = (
        visit(tmp_path / name, wall(LONG, SHORT), [LONG, SHORT], TURNED) for name in "bc"
    )
    with cracktrace.open_review(third) as review:
        review.edit("c-0.jpg", edits.Reject(cracks=[2]))

    comparison = cracktrace.compare(first, second, third, out=tmp_path / "changes")

    assert statuses(comparison) == ["not_found", "unchanged"]
    assert comparison.changes[0].length is None
    assert "New length in all" not in (comparison.folder / "report.html").read_text("utf-8")

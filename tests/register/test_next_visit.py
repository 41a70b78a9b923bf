"""A visit that starts from the last."""

import cv2
import ezdxf
import numpy as np
import pytest
from fixtures import save, table
from piers import LONG, SHAPE, SHORT, inspect_piers, photograph_piers, read_register
from reviewing import render

import cracktrace
from cracktrace.results.documents import LAST_VISIT
from cracktrace.review import edits
from cracktrace.survey.last_visit import update_visit

A = "Wall 2/a.png"
NEW = [(350, 380), (560, 400)], 4


def photograph_again(root, *lines):
    """The wall alone, a little turned and nearer, in a folder of another name."""
    view = cv2.getRotationMatrix2D((320, 240), 3, 1.08)
    photo, mask = (
        cv2.warpAffine(one.astype(np.uint8), view, SHAPE[::-1], borderMode=cv2.BORDER_REPLICATE)
        for one in render(*lines, shape=SHAPE)
    )
    save(root / "in/DCIM/b.png", photo)
    save(root / "masks/DCIM/b.png", mask > 0)
    return root


def test_numbers_scales_findings_and_pins_carry_over_and_each_has_its_course(review, out, tmp_path):
    review.edit(A, edits.EnterGauge(xy=(300, 100), width="12 mm"))
    review.edit(
        A,
        edits.OutlineFinding(
            finding="spall", points_xy=[(400, 200), (450, 200), (450, 250), (400, 250)]
        ),
    )
    review.register.edit("W2-002", location="Under the bearing")
    review.drawings.add(save(tmp_path / "plan.png", np.full((300, 400), 255, np.uint8)))
    review.drawings.pin("plan", (50, 50), photo=A)
    cracktrace.report_again(out, date="2025-05-01")
    later = photograph_again(tmp_path / "later", LONG, ([(100, 300), (420, 300)], 3), NEW)

    inspect_piers(later, previous=out, date="2026-05-01")
    inspect_piers(later, previous=out)
    first = read_register(later / "out")
    with cracktrace.open_review(later / "out") as session:
        place_xy = session.results.photo(1).cracks[0].widest_xy
        session.edit(1, edits.EnterGauge(xy=place_xy, width="13 mm"))
        session.register.edit("B-001", status="repaired")

    register, page = read_register(later / "out"), (later / "out/report.html").read_text("utf-8")
    assert {number: row["status"] for number, row in first.items()} == {
        "W2-001": "unchanged",
        "W2-002": "grown",
        "W2-003": "to check",
        "W2-004": "new",
        "B-001": "not seen",
    }
    assert float(first["W2-002"]["length_mm"]) == pytest.approx(640, rel=0.03)
    assert float(first["W2-003"]["area_mm2"]) == pytest.approx(10_000, rel=0.05)
    assert (first["W2-002"]["location"], first["W2-002"]["element"]) == (
        "Under the bearing",
        "Wall 2",
    )
    assert (register["W2-001"]["status"], register["B-001"]["status"]) == ("grown", "repaired")
    assert register["W2-001"]["gauge_readings_mm"] == "2025-05-01: 12; 2026-05-01: 13"
    for text in ("Last visit, 2025-05-01", "the places of Beam/a.png", "plan, with 4 defects"):
        assert text in page


def test_a_rejected_line_stays_rejected_until_this_visit_accepts_it(review, out, tmp_path):
    review.register.remove("W2-002")
    later = photograph_again(tmp_path / "later", LONG, SHORT, NEW)
    inspect_piers(later, mm_per_px=1.85)

    cracktrace.report_again(later / "out", previous=out)
    (rejected,), listed = table(later / "out/rejected.csv"), sorted(read_register(later / "out"))
    cracktrace.open_review(later / "out").edit(1, edits.Accept(cracks=[int(rejected["crack"])]))
    cracktrace.report_again(later / "out", previous=out)

    assert listed == ["B-001", "W2-001", "W2-003"]
    assert not (later / "out/rejected.csv").exists()


def test_notes_ties_and_an_urgent_defect_that_is_not_seen_again_carry_over(review, out, tmp_path):
    spall = edits.OutlineFinding(finding="spall", points_xy=[(9, 9), (60, 9), (60, 50)])
    review.edit("Beam/a.png", spall)
    review.register.edit("B-002", grade="CS4", reason="It hangs over the road")
    review.register.edit("W2-001", note="Tell-tale 2")
    review.drawings.add(save(tmp_path / "plan.png", np.full((480, 640), 255, np.uint8)))
    for corner in ((1, 1), (638, 478)):  # The later photo shows neither.
        review.drawings.pin("plan", corner, photo=A, photo_xy=corner)
    later = photograph_again(tmp_path / "later", LONG, SHORT)

    inspect_piers(later, previous=out)

    register, marked = read_register(later / "out"), tmp_path / "marked.dxf"
    assert register["W2-001"]["note"] == "Tell-tale 2"
    assert [register["B-002"][name] for name in ("status", "grade", "priority", "reason")] == [
        *("not seen", "CS4", "urgent", "It hangs over the road")
    ]
    cracktrace.export_results(later / "out", marked)
    lines = ezdxf.readfile(marked).modelspace().query("LWPOLYLINE")
    columns = np.vstack([line.get_points("xy") for line in lines])[:, 0]
    assert (columns.min(), columns.max()) == pytest.approx((100, 500), abs=4)


def test_the_last_visit_follows_a_renamed_element_and_a_removed_photo(out, tmp_path):
    inspect_piers(later := photograph_again(tmp_path / "later", LONG), previous=out)
    with cracktrace.open_results(later / "out") as results:
        visit, ids = LAST_VISIT.read(results.database)[""], results.database.element_ids()

    now = update_visit(visit, {ids["Wall 2"]: "East wall"}, kept=())

    assert (visit.not_photographed, now.not_photographed) == (["Beam/a.png"], ["Beam/a.png", A])
    assert (now.defects["W2-002"].element, now.defects["W2-002"].strokes) == ("East wall", {})
    assert "East wall" in now.states


def test_a_rejected_stub_does_not_cut_the_crack_that_runs_through_it_later(tmp_path):
    first = photograph_piers(tmp_path / "first", **{"Wall 2": [([(280, 100), (330, 100)], 6)]})
    inspect_piers(first)
    with cracktrace.open_review(first / "out") as review:
        review.register.remove("W2-001")

    inspect_piers(later := photograph_again(tmp_path / "later", LONG), previous=first / "out")

    (crack,) = table(later / "out/cracks.csv")
    assert float(crack["length_mm"]) == pytest.approx(800, rel=0.03)

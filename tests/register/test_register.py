"""Numbers that last, defects by hand, condition states, and the bill."""

import csv

import cv2
import numpy as np
import pytest
from fixtures import save, table
from piers import inspect_piers, read_register
from reviewing import render

import cracktrace
from cracktrace import UsageError
from cracktrace.core.polylines import enclosed_area
from cracktrace.grading.repairs import read_repairs
from cracktrace.review import edits
from cracktrace.review.findings import snap_outline

A = "Wall 2/a.png"
REPAIRS = """Kind;From (mm);To (mm);Treatment;Unit;Rate
crack;0;10;Inject;m;€ 50,5
crack;10;;Rout and seal;m;20
Spalls;;;Patch;m2;1000
"""


def read_states(out, element="Wall 2"):
    row = next(one for one in table(out / "elements.csv") if one["element"] == element)
    return {k[9:]: float(size) for k, size in row.items() if k.startswith("quantity_") and size}


def test_each_defect_has_a_number_a_place_and_a_size(out):
    register = read_register(out)
    long = register["W2-001"]

    assert list(register) == ["B-001", "W2-001", "W2-002"]
    assert (long["kind"], long["grade"], long["priority"]) == ("crack", "CS3", "high")
    assert long["location"] == "Top of a.png: 1.97 ft across, 0.66 ft down"
    assert float(long["length_mm"]) == pytest.approx(800, rel=0.02)


def test_numbers_outlast_edits_and_a_renamed_element_and_are_not_given_twice(review, out):
    review.edit(A, edits.Split(points_xy=[(400, 100)]))
    review.register.remove("w2-002")
    review.publish()
    for folder in ("in", "masks"):
        (out.parent / folder / "Wall 2").rename(out.parent / folder / "Abutment")
    inspect_piers(out.parent, mm_per_px=2)

    lengths = {number: float(row["length_mm"]) for number, row in read_register(out).items()}
    assert lengths == pytest.approx({"W2-001": 600, "W2-003": 200, "B-001": 400}, abs=15)


def test_all_defects_feed_the_states_each_foot_once_and_the_unseen_is_apart(review, out):
    """The photo is 4.2 ft wide, and its cracks reach from the first foot into the fourth."""
    review.register.edit("W2-001", grade="cs2", reason="Only the paint is open")
    spall = [(470, 200), (520, 200), (520, 250), (470, 250)]
    review.edit(A, edits.OutlineFinding(finding="spall", points_xy=spall))
    review.publish()
    small = read_states(out)
    review.register.edit("W2-003", grade="CS4", reason="It hangs over the road")
    review.register.add("wall 2", "rust", length="500 mm")
    review.publish()

    assert small == {"CS1": 16, "CS2": 2, "CS3": 2, "CS4": 0, "unrated": 0} | {
        "found_sound": 0.2,
        "not_photographed": 15.8,
    }
    assert [read_states(out)[f"CS{n}"] for n in (1, 2, 3, 4)] == [14, 1, 4, 1]
    assert read_register(out)["W2-003"]["priority"] == "urgent"
    assert table(out / "elements.csv")[1]["grade"] == "CS4"


@pytest.mark.parametrize(("number", "grade"), [(110, "CS1"), (109, "CS2"), (107, "CS3")])
def test_an_element_is_graded_by_its_material(out, number, grade):
    cracktrace.report_again(out, mm_per_px=0.06, elements=[{"element": "Beam", "number": number}])

    assert read_register(out)["B-001"]["grade"] == grade


@pytest.mark.parametrize(("mm_per_px", "lines", "grade"), [(0.08, 4, "CS3"), (0.08, 1, "CS1")])
def test_hairline_map_cracking_is_graded_by_its_spacing(mm_per_px, lines, grade):
    places = np.linspace(40, 260, lines + 2)[1:-1]
    grid = [([(20, y), (280, y)], 2.5) for y in places] + [
        ([(x, 20), (x, 280)], 2.5) for x in places
    ]
    photo, mask = render(*grid, shape=(300, 300))

    (crack,) = cracktrace.inspect(photo, mask=mask, mm_per_px=mm_per_px, standard="mbei-rc").cracks

    assert crack.grade == grade


def test_each_of_several_columns_is_rated(tmp_path):
    for seed in range(3):
        photo, mask = render(([(50, 100), (400, 100 + 30 * seed)], 6))
        save(tmp_path / f"in/Columns/{seed}.png", photo)
        save(tmp_path / f"masks/Columns/{seed}.png", mask)

    inspect_piers(
        tmp_path, mm_per_px=1, standard="mbei-rc", elements=[{"element": "Columns", "total": 6}]
    )

    states = read_states(tmp_path / "out", "Columns")
    assert (states["CS3"], states["CS1"], states["not_photographed"]) == (3, 3, 3)


def test_a_bulk_edit_is_stored_whole_or_not_at_all_with_who_and_when(review, out):
    pin = edits.OutlineFinding(finding="steel crack", points_xy=[(600, 400)])
    review.edit(A, pin)
    with pytest.raises(UsageError, match="W2-001 has its severity from the photos"):
        review.register.edit(["W2-003", "W2-001"], severity="moderate")
    review.register.edit(["W2-003", "W2-001"], note="=Seen", action="Watch", priority="Low")
    review.publish()

    register, decisions = read_register(out), table(out / "decisions.csv")
    assert {
        (register[n]["note"], register[n]["action"], register[n]["priority"])
        for n in ("W2-001", "W2-003")
    } == {("'=Seen", "Watch", "low")}
    assert (register["W2-003"]["grade"], register["W2-003"]["length_mm"]) == ("CS3", "")
    assert (
        table(out / "findings.csv")[0]["note"] == table(out / "cracks.csv")[1]["note"] == "'=Seen"
    )
    assert {(row["by"], row["time"][:2]) for row in decisions} == {("Tester", "20")}


def test_an_edited_copy_of_the_table_changes_only_what_differs(cli, out, tmp_path):
    text = (out / "defects.csv").read_text("utf-8-sig").replace(",high,", ",Urgent,", 1)
    (tmp_path / "mine.csv").write_text(text + ",Deck,Spall,At the joint,,,250000\n")

    run = cli("register", out, "--table", tmp_path / "mine.csv")

    register = read_register(out)
    assert (run.status, "2 rows" in run.err) == (0, True)
    assert [row["priority"] for row in register.values()] == ["urgent", "high", "high", "high"]
    assert (register["D-001"]["area_mm2"], register["D-001"]["grade"]) == ("250000.0", "CS3")


def test_the_bill_prices_each_band_by_element_and_adds_up(review, out, tmp_path):
    (tmp_path / "rates.csv").write_text(REPAIRS, "utf-8")
    review.register.add("Beam", "spall", area="0.25 m2")
    review.register.add("Beam", "spall")
    cracktrace.report_again(out, repairs=tmp_path / "rates.csv", units="mm")

    *items, total = table(out / "bill.csv")
    amounts = {
        (row["element"], row["treatment"]): float(row["amount"]) for row in items if row["amount"]
    }
    assert amounts == pytest.approx(
        {
            ("Beam", "Inject"): 20.2,
            ("Beam", "Patch"): 250,
            ("Wall 2", "Inject"): 20.2,
            ("Wall 2", "Rout and seal"): 16,
        },
        rel=0.03,
    )
    assert float(total["amount"]) == pytest.approx(sum(amounts.values()))
    assert f"at least €{sum(amounts.values()):.2f}" in (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("from,to,treatment\n0,0.3,Seal\n", "in mm or in inches"),
        ("from_mm,to_mm,treatment\n0,0.5,Seal\n0.3,1,Inject\n", "two treatments"),
        ("to_mm,treatment,rate\n0.5,Seal,12\n", "what its rate is for"),
        ("kind,treatment\nspal,Patch\n", "Did you mean spall"),
    ],
)
def test_an_unclear_table_of_repairs_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)

    with pytest.raises(UsageError, match=cause):
        read_repairs(tmp_path / "a.csv")


def test_bands_that_give_one_end_run_on_to_the_next(tmp_path):
    (tmp_path / "a.csv").write_text("Up to (in),Action,Rate per ft\n,Rout,9\n0.01,Coat,2\n")

    bands = [(one.treatment, one.from_mm, one.to_mm) for one in read_repairs(tmp_path / "a.csv")]

    assert bands == [("Coat", 0, 0.254), ("Rout", 0.254, None)]


@pytest.mark.parametrize(("contrast", "radius_px"), [(0.55, 70), (1, 82)])
def test_an_outline_snaps_to_an_edge_if_there_is_one(contrast, radius_px):
    photo = render(shape=(300, 400))[0]
    inside = cv2.circle(np.zeros((300, 400), np.uint8), (200, 150), 70, 1, -1) > 0
    photo[inside] = photo[inside] * contrast
    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    loop_xy = (200, 150) + 82 * np.c_[np.cos(turns), np.sin(turns)]

    ring_xy = snap_outline(lambda rows, columns: photo[np.ix_(rows, columns)], (400, 300), loop_xy)

    assert enclosed_area(ring_xy) == pytest.approx(np.pi * radius_px**2, rel=0.05)


def test_a_general_view_is_shown_and_not_measured_until_it_is_restored(out):
    save(out.parent / "in/Beam/far.png", render()[0])
    save(out.parent / "masks/Beam/far.png", render()[1])
    inspect_piers(out.parent, general_views=["Wall 2/a.png: From <the> north", "far.png"])
    inspect_piers(out.parent, mm_per_px=2)
    page, listed = (out / "report.html").read_text("utf-8"), list(read_register(out))
    photos = len(table(out / "images.csv"))
    cracktrace.report_again(out, restore=[A])
    inspect_piers(out.parent, mm_per_px=2)

    assert (listed, photos, "From &lt;the&gt; north" in page) == (["B-001"], 1, True)
    assert list(read_register(out)) == ["B-001", "W2-001", "W2-002"]


def test_joining_cracks_loses_no_structural_review_until_a_person_takes_it_back(review, out):
    review.register.edit("W2-002", grade="CS4", reason="Bearing failing", action="Prop")
    review.edit(A, edits.Draw(points_xy=[(200, 100), (200, 300)]))
    (joined,) = (one for one in cracktrace.read_defects(review.results) if one.element == "Wall 2")
    review.register.edit("W2-001", grade="")
    review.publish()

    assert (joined.number, joined.grade, joined.priority) == ("W2-001", "CS4", "urgent")
    assert (joined.reason, joined.action) == ("Bearing failing", "Prop")
    assert read_register(out)["W2-001"]["grade"] == "CS3"


def test_an_old_copy_of_the_table_takes_no_later_decision_back(review, out, tmp_path):
    old, mine = (out / "defects.csv").read_text("utf-8-sig"), tmp_path / "mine.csv"
    review.register.edit("W2-001", grade="CS4", reason="It moves")
    mine.write_text(old.replace("B-001,Beam,crack,", "B-001,Beam,crack,Soffit ") + ",Deck,Spall\n")
    mine.write_text(mine.read_text().replace('Soffit "', '"Soffit '))
    taken = review.register.take_table(mine)
    review.publish()

    assert (taken, read_register(out)["W2-001"]["grade"]) == (2, "CS4")
    with pytest.raises(UsageError, match="in the register already, as D-001"):
        review.register.take_table(mine)
    mine.write_text(old.replace(",high,", ",low,"))
    with pytest.raises(UsageError, match="has changed since this table was copied"):
        review.register.take_table(mine)


def test_a_corrected_size_is_taken_or_refused_and_never_ignored(review, out, tmp_path):
    review.register.add("Deck", "spall", area="0.4 m2")
    review.edit(A, edits.OutlineFinding(finding="spall", points_xy=[(9, 9), (60, 9), (60, 50)]))
    (tmp_path / "a.csv").write_text("defect,element,area (m2)\nD-001,Beam,2.5\n")
    review.register.take_table(tmp_path / "a.csv")
    review.publish()

    moved = read_register(out)["D-001"]
    assert (moved["element"], float(moved["area_mm2"])) == ("Beam", 2.5e6)
    with pytest.raises(UsageError, match="W2-003 has its area from the photos"):
        review.register.edit("W2-003", area="1.5 m2")


def test_a_typed_treatment_takes_the_rate_of_its_own_kind(review, out, tmp_path):
    rates = "kind,treatment,unit,rate\nspall,Patch,m2,900\ndelamination,Patch,m2,700\n"
    (tmp_path / "rates.csv").write_text(rates)
    review.register.add("Deck", "delamination", area="1 m2", action="patch")
    cracktrace.report_again(out, repairs=tmp_path / "rates.csv", units="mm")

    page = (out / "report.html").read_text("utf-8")
    assert "at least 700.00" in page
    assert "No treatment is chosen yet for B-001, W2-001" in page


def test_the_graver_entry_holds_for_joined_cracks_and_an_undo_parts_them_again(review, out):
    review.register.edit("W2-001", status="repaired", priority="low", action="Monitor")
    review.register.edit("W2-002", grade="CS4", reason="Bearing", priority="high", action="Prop")
    review.edit(A, edits.Draw(points_xy=[(200, 100), (200, 300)]))
    review.register.edit("W2-001", location="Under the bearing")
    joined = cracktrace.read_defects(review.results)[-1]
    review.undo()
    parted = cracktrace.read_defects(review.results)[-2]

    assert (joined.is_standing, joined.priority, joined.action) == (True, "high", "Prop")
    assert (parted.number, parted.grade, parted.status) == ("W2-001", "CS3", "repaired")


def test_one_copy_is_edited_and_given_twice_with_its_sizes_rounded(review, out, tmp_path):
    rows, mine = table(out / "defects.csv"), tmp_path / "mine.csv"
    for number, change in enumerate([{"grade": "CS4", "reason": "It moves"}, {"note": "Damp"}]):
        rows[number] |= change | {"length_ft": f"{float(rows[number]['length_ft']):.1f}"}
        with mine.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])

        assert review.register.take_table(mine) == 1


def test_a_reason_alone_grades_nothing_and_an_areas_reason_is_kept(review):
    number = review.register.add("Deck", "spall", length="300 mm")
    review.register.edit(number, grade="CS2", reason="Only the paint")

    assert cracktrace.read_defects(review.results)[-1].note == "Only the paint"
    with pytest.raises(UsageError, match="A reason goes with a grade"):
        review.register.edit("W2-001", reason="Damp")

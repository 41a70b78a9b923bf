"""A crack in several photos is one crack, measured where it shows best."""

from dataclasses import replace
from threading import Event

import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, save
from walls import LONG_MM, MM_PER_PX, SHAPE, SHORT_MM, VIEWS, Survey, cover_wall

import cracktrace
from cracktrace.assessment.parts import keep_part
from cracktrace.core.cracks import Branch
from cracktrace.core.homography import transform
from cracktrace.core.lens import Barrel
from cracktrace.core.polylines import length_px
from cracktrace.pipeline import examining
from cracktrace.research.synthetic.tilted_view import aim_at
from cracktrace.review.edits import Accept, EnterGauge, OverrideGrade, Reject
from cracktrace.sources.mask import read_mask
from cracktrace.sources.photo import read_photo
from cracktrace.survey import search

TRUE_MM = LONG_MM + SHORT_MM


def lengths_mm(survey):
    return [float(row["length_mm"]) for row in survey.table("elements")]


def test_each_crack_is_counted_once_under_one_id(covered):
    (element,), once = covered.table("elements"), covered.table("element_cracks")
    sightings = covered.table("cracks")

    assert (element["element"], element["photos"], element["cracks"]) == ("wall", "6", "2")
    assert sorted(float(c["length_mm"]) for c in once) == pytest.approx(
        [SHORT_MM, LONG_MM], rel=0.03
    )
    assert float(element["length_mm_CS3"]) == pytest.approx(LONG_MM, rel=0.03)
    assert float(element["width_max_mm"]) == pytest.approx(2, abs=0.2)
    assert element["may_count_twice"] == "no"
    assert {c["crack_id"] for c in sightings} == {c["crack_id"] for c in once}
    assert sum(float(c["length_mm"]) for c in sightings) > 2 * TRUE_MM
    assert sum(float(g["length_mm"]) for g in covered.table("grades")) == pytest.approx(
        float(element["length_mm"]), rel=1e-4
    )
    assert not any("leaves_photo" in crack["flags"] for crack in once)


def test_a_stretch_is_measured_in_the_closest_photo(results):
    photo = results.photo("wall/2.jpg")
    points = Branch.join([branch for crack in photo.cracks for branch in crack.branches])
    x = transform(np.linalg.inv(VIEWS["2.jpg"]), points.points_xy)[:, 0]
    at_middle = list(
        {photo.surface.records[key].name for key in points.photo_ids[abs(x - 750) < 20]}
    )

    assert at_middle == ["wall/5.jpg"]


def test_a_cards_scale_carries_with_a_wider_interval_and_its_source(covered, results):
    rows = covered.table("images")

    assert [row["scale_source"] for row in rows] == ["marker"] + ["carried"] * 5
    assert {row["scale_from"] for row in rows[1:]} == {"wall/1.jpg"}
    margins = []
    for photo in results:
        ends_xy = np.array([[100.0, 100], [540, 380]])
        true_mm = MM_PER_PX * np.hypot(
            *np.diff(transform(np.linalg.inv(VIEWS[photo.name[5:]]), ends_xy), axis=0).T
        )
        scale = photo.assessment.scale
        margins.append(scale.margin_at(ends_xy).mean())
        assert np.hypot(*np.diff(scale.on_surface(ends_xy), axis=0).T) == pytest.approx(
            true_mm, rel=0.03
        )
    assert margins[0] < margins[1] < margins[2]
    assert "Scale carried from wall/1.jpg" in covered.report()


def test_a_verdict_in_one_photo_holds_in_all_and_ends_the_draft(covered, tmp_path):
    survey = covered.copy(tmp_path)
    ids = {c["crack_id"]: float(c["length_mm"]) for c in survey.table("element_cracks")}
    long, short = sorted(ids, key=ids.get, reverse=True)
    assert "This is a draft" in survey.report()

    with cracktrace.open_review(survey.out) as review:
        for crack_id, verdict in ((long, Reject), (short, Accept)):
            row = next(c for c in covered.table("cracks") if c["crack_id"] == crack_id)
            review.edit(row["image"], verdict(cracks=[int(row["crack"])]))

    assert {(c["crack_id"], c["review"]) for c in survey.table("cracks")} == {(short, "accepted")}
    assert lengths_mm(survey) == pytest.approx([SHORT_MM], rel=0.03)
    assert "draft" not in survey.report().partition("</style>")[2].lower()


def test_a_gauge_reading_and_a_grade_in_a_poor_view_are_the_whole_cracks(covered, tmp_path):
    survey = covered.copy(tmp_path)
    x, y = transform(VIEWS["2.jpg"], np.array([[770, 380 + 25 * np.sin(11)]]))[0]

    with cracktrace.open_review(survey.out) as review:
        review.edit("wall/2.jpg", EnterGauge(xy=(x, y), width="3 mm"))
        review.edit("wall/2.jpg", OverrideGrade(crack=2, grade="CS3", reason="Leaking"))
        (element,) = cracktrace.read_elements(cracktrace.open_results(survey.out))

    assert element.quantities.width_max.mm == 3
    assert [crack.figures.grade for crack in element.worst] == ["CS3", "CS3"]
    assert element.quantities.open.length_mm == pytest.approx(TRUE_MM, rel=0.03)


@pytest.mark.parametrize("is_gauged", [True, False])
def test_a_correction_in_two_photos_reaches_every_stretch_once(covered, tmp_path, is_gauged):
    survey = covered.copy(tmp_path)

    with cracktrace.open_review(survey.out) as review:
        for name in ("2.jpg", "5.jpg"):
            x, y = transform(VIEWS[name], np.array([[770, 380 + 25 * np.sin(11)]]))[0]
            gauge = EnterGauge(xy=(x, y), width="0.8 mm", is_widest=True)
            grade = OverrideGrade(crack=1, grade="CS2", reason="Only the paint is open so wide")
            review.edit(f"wall/{name}", gauge if is_gauged else grade)

    (row,) = survey.table("elements")
    assert (row["grade"], row["length_mm_CS3"]) == ("CS2", "0.0")
    assert float(row["length_mm_CS2"]) == pytest.approx(TRUE_MM, rel=0.03)


def test_a_new_photo_is_compared_alone_and_takes_ids_and_verdicts(tmp_path, monkeypatch):
    survey = cover_wall(tmp_path, ["2.jpg", "3.jpg"])
    survey.inspect()
    before = {(c["image"], c["crack"]): c["crack_id"] for c in survey.table("cracks")}
    with cracktrace.open_review(survey.out) as review:
        review.edit("wall/2.jpg", Reject(cracks=[1]))
    compared = []
    monkeypatch.setattr(
        search, "register", lambda *pair, real=search.register: compared.append(1) or real(*pair)
    )

    survey.add("wall/0.jpg", aim_at((900, 500), SHAPE))
    summary = survey.inspect()
    survey.inspect()

    assert (summary.reused, len(compared)) == (2, 2)
    assert {c["crack_id"] for c in survey.table("cracks")} == {before["wall/2.jpg", "2"]}
    assert [c["image"] for c in survey.table("cracks")] == [
        "wall/0.jpg",
        "wall/2.jpg",
        "wall/3.jpg",
    ]


def test_a_stopped_search_carries_on(tmp_path, monkeypatch):
    survey, cancel, compared = cover_wall(tmp_path, ["1.jpg", "2.jpg", "3.jpg"]), Event(), []

    def register(*pair, real=search.register):
        cancel.set()
        compared.append(tuple(one.texture_jpeg for one in pair))
        return real(*pair)

    monkeypatch.setattr(search, "register", register)
    monkeypatch.setattr(search, "_PAIRS_AT_ONCE", 1)
    with pytest.raises(cracktrace.CancelledError):
        survey.inspect(cancel=cancel)
    stopped = survey.table("elements")[0]
    survey.inspect()

    assert (stopped["may_count_twice"], stopped["unplaced_photos"]) == ("yes", "1")
    assert survey.table("elements")[0]["may_count_twice"] == "no"
    assert len(set(compared)) == len(compared)


def test_without_the_search_totals_say_that_they_may_count_twice(tmp_path):
    survey = cover_wall(tmp_path, ["2.jpg", "3.jpg"])
    found = []
    for overlaps in (False, True, False):
        survey.inspect(overlaps=overlaps)
        (row,) = survey.table("elements")
        found.append((row["cracks"], row["may_count_twice"], row["length_mm"], bool(row["maps"])))

    assert found == [("4", "yes", "", False), ("2", "no", "", True), ("4", "yes", "", False)]
    assert "Not searched for overlaps: 2.jpg, 3.jpg." in survey.report()
    assert not list(survey.out.glob("report/map-*"))


def test_only_photos_of_one_surface_in_one_element_are_joined(tmp_path):
    survey = cover_wall(tmp_path, ["1.jpg", "2.jpg"])
    survey.add("wall/same card and cracks on another wall.jpg", VIEWS["1.jpg"], wall=1)
    survey.add("pier/deep/1.jpg", VIEWS["1.jpg"])
    survey.add("loose.jpg", VIEWS["2.jpg"])

    survey.inspect()
    rows = {row["element"]: row for row in survey.table("elements")}
    cracktrace.report_again(survey.out, photo_elements={"loose.jpg": "pier"})

    assert {name: (row["photos"], row["groups"]) for name, row in rows.items()} == {
        "in": ("1", "0"),
        "pier": ("1", "0"),
        "wall": ("3", "1"),
    }
    assert "no overlap was found: same card" in rows["wall"]["overlap_notes"]
    assert [row["may_count_twice"] for row in rows.values()] == ["no", "no", "yes"]
    assert [(r["element"], r["groups"]) for r in survey.table("elements")] == [
        ("pier", "1"),
        ("wall", "1"),
    ]


def test_scales_that_the_overlap_contradicts_are_said_to(tmp_path):
    survey = cover_wall(tmp_path, ["2.jpg", "5.jpg"])
    survey.inspect(mm_per_px=0.5)

    assert "so some are wrong" in survey.table("elements")[0]["overlap_notes"]


@pytest.mark.parametrize("photos", [2, 3])
def test_a_faint_line_that_other_photos_deny_is_doubtful_until_accepted(
    tmp_path, monkeypatch, photos
):
    survey = Survey(tmp_path)
    for number in range(photos):
        survey.add(f"wall/{number}.jpg", aim_at((900 + 20 * number, 480), SHAPE), seed=number)
    mask = read_mask(tmp_path / "masks/wall/0.png", SHAPE).copy()
    mask[400:403, 100:250] = True
    save(tmp_path / "masks/wall/0.png", mask)

    def measure_as_a_model(*arguments, real=examining.measure_cracks):
        tracings, outlines = real(*arguments)
        return tuple(replace(one, confidence=0.9) for one in tracings), outlines

    monkeypatch.setattr(examining, "measure_cracks", measure_as_a_model)
    survey.inspect()
    (before,) = survey.table("elements")
    with cracktrace.open_review(survey.out) as review:
        review.edit("wall/0.jpg", Accept(cracks=[3]))
    (after,) = survey.table("elements")

    assert [(row["cracks"], row["doubtful_cracks"]) for row in (before, after)] == [
        ("2", "1"),
        ("3", "0"),
    ]


def test_overlaps_measure_the_lens_unless_they_are_from_one_spot(tmp_path):
    """Each photo's corners are drawn in by 8%, and nothing says so."""
    survey, lens = cover_wall(tmp_path, ["1.jpg", "2.jpg", "4.jpg"]), Barrel(SHAPE[::-1], 0.08)
    survey.add("same spot/1.jpg", VIEWS["1.jpg"])
    survey.add("same spot/again.jpg", VIEWS["1.jpg"], seed=1)
    pixels_xy = np.dstack(np.meshgrid(*map(np.arange, SHAPE[::-1])))
    for path in tmp_path.glob("*/*/*.*"):
        bent = cv2.remap(
            cv2.imread(str(path)),
            lens.undistort(pixels_xy).astype("f"),
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        cv2.imwrite(str(path), bent)

    survey.inspect(marker_mm=60, camera=None)

    ends_xy = np.array([[520.0, 60], [600, 60]])
    on_wall = transform(np.linalg.inv(VIEWS["1.jpg"]), lens.undistort(ends_xy))
    results = cracktrace.open_results(survey.out)
    measured, assumed = (
        results.photo(f"{one}/1.jpg").assessment.scale for one in ("wall", "same spot")
    )
    assert length_px(measured.on_surface(ends_xy)) == pytest.approx(
        MM_PER_PX * length_px(on_wall), rel=0.03
    )
    assert measured.margin_at(ends_xy).max() < 0.2 < assumed.margin_at(ends_xy).min()


def test_a_renamed_element_keeps_its_findings(tmp_path):
    survey = cover_wall(tmp_path, ["2.jpg"])
    survey.inspect()
    with cracktrace.open_review(survey.out) as review:
        review.write_notes("wall", findings="Damp")
    for folder in ("in", "masks"):
        (tmp_path / folder / "wall").rename(tmp_path / folder / "north wall")

    survey.inspect()

    assert [(r["element"], r["findings"]) for r in survey.table("elements")] == [
        ("north wall", "Damp")
    ]


def test_a_group_with_a_step_in_it_is_said_not_to_be_flat(tmp_path):
    survey = Survey(tmp_path)
    for name, x in (("a", 700), ("b", 750), ("step", 757)):
        survey.add(f"wall/{name}.jpg", aim_at((x, 450), SHAPE))
    stepped, step = (read_photo(tmp_path / f"in/wall/{name}.jpg").copy() for name in ("b", "step"))
    stepped[220:380] = step[220:380]
    save(tmp_path / "in/wall/b.jpg", stepped, quality=93)
    (tmp_path / "in/wall/step.jpg").unlink()

    survey.inspect()

    (row,) = survey.table("elements")
    assert (row["groups"], row["cracks"], row["may_count_twice"]) == ("1", "2", "yes")
    assert "is not flat" in row["overlap_notes"]


def test_the_parts_of_a_crack_add_up_to_its_length():
    photo, mask, _ = cracked_concrete()
    (crack,) = cracktrace.inspect(photo, mask=mask).cracks
    is_kept = np.arange(len(crack.branches[0].points_xy)) // 20 % 2 == 0
    parts = [keep_part(crack, own, None) for own in (is_kept, ~is_kept)]

    assert sum(part.length_px for part in parts) == pytest.approx(crack.length_px, abs=0.1)

"""Results folders as earlier releases wrote them open with their figures and reviews whole."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from fixtures import table
from PIL import Image

import cracktrace
from cracktrace.app.projects import Project
from cracktrace.review.edits import Split

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(
    ("folder", "status"),
    [
        ("0.1.0/results", 1),
        ("0.2.0/results", 0),
        ("0.2.0/survey-results", 0),
    ],
)
def test_every_stored_figure_is_kept(cli, tmp_path, folder, status):
    out = shutil.copytree(RELEASED / folder, tmp_path / "results")

    assert cli("report", out).status == status  # A photo of 0.1.0 is broken.
    for name in ("images.csv", "cracks.csv"):
        for before, after in zip(table(RELEASED / folder / name), table(out / name), strict=True):
            # Length per class is derived, and is now counted stretch by stretch.
            stored = {key: cell for key, cell in before.items() if not key.startswith("length_mm_")}
            # Notes are worded in the report's units.
            assert (stored | {"notes": ""}).items() <= (after | {"notes": ""}).items()
            if classes := [float(after[key]) for key in after if key.startswith("length_mm_")]:
                assert sum(classes) == pytest.approx(float(before["length_mm"]), rel=1e-4)


def test_results_of_version_1_can_be_graded_and_replaced(cli, tmp_path):
    out = shutil.copytree(RELEASED / "0.1.0/results", tmp_path / "results")

    assert cli("report", out, "--standard", "jtg-5210", "--mm-per-px", 1).status == 1
    assert "<h1>Stored</h1>" in (out / "report.html").read_text("utf-8")
    assert table(out / "cracks.csv")[0]["grade"] == "heavy"
    assert cli("inspect", RELEASED / "0.1.0/photos", "--out", out, "--overwrite").status == 1


def test_a_review_of_version_2_can_be_undone_to_its_start(tmp_path):
    out = shutil.copytree(RELEASED / "0.2.0/results", tmp_path / "results")
    session = cracktrace.open_review(out, photos=RELEASED / "0.2.0/photos")

    def verdicts():
        return [crack.review for crack in session.results.photo(2, with_rejected=True).cracks]

    states = [verdicts()]
    while session.next_undo:
        session.undo()
        states.append(verdicts())
    session.publish()

    assert states[0] == ["rejected", "accepted", "added"]
    assert states[5:] == [["rejected", None], [None, None]]


def test_a_crack_of_version_1_is_split_and_restored_with_its_figures_and_mask(tmp_path):
    out = shutil.copytree(RELEASED / "0.1.0/results", tmp_path / "results")
    session = cracktrace.open_review(out)
    photo = session.results.photo("cracked.jpg")
    (crack,), mask = photo.cracks, photo.mask
    line_xy = max((branch.points_xy for branch in crack.branches), key=len)
    session.edit(photo.id, Split(points_xy=[line_xy[len(line_xy) // 2].tolist()]))
    session.publish()
    halves = session.results.photo(photo.id)

    assert sum(half.length_px for half in halves.cracks) == pytest.approx(crack.length_px, abs=3)
    assert halves.widest.width_max_px == pytest.approx(crack.width_max_px)
    assert np.array_equal(halves.mask, mask)
    session.undo()
    assert np.array_equal(session.results.photo(photo.id).mask, mask)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "folder", ["0.1.0/results", "0.2.0/results", "0.2.0/survey-results", "0.3.0/Later/results"]
)
def test_reading_exporting_and_looking_change_nothing(tmp_path, folder):
    out = shutil.copytree(RELEASED / folder, tmp_path / "results")
    before, results = files(out), cracktrace.open_results(out)
    cracktrace.export_results(out, tmp_path / "a.dxf", format="dxf")
    cracktrace.open_review(out).read_index()

    for row, stored in zip(results.crack_rows(), table(out / "cracks.csv"), strict=True):
        record = results.database.find_record(image_id=row["image_id"])
        # Overlapping photos show their surface's reading. Each one's own is still stored.
        own = [
            round(one.width_max_px, 3)
            for one in results.database.sightings(record)
            if one.width_max_px
        ]
        assert float(stored["width_max_px"]) in (own if record.group_id else [row["width_max_px"]])
    for stored in filter(lambda row: row["mask"], table(out / "images.csv")):
        mask = np.asarray(Image.open(out / stored["mask"])) > 0
        differing_yx = np.argwhere(results.photo(int(stored["image_id"])).mask != mask).tolist()
        # An erased branch is cut off anew, and one pixel at its root falls on the other side.
        assert differing_yx == ([[382, 450]] if stored["image"] == "Pier/2.jpg" else [])
    assert files(out) == before


@pytest.mark.parametrize("keep_masks", [True, False])
def test_after_an_upgrade_a_run_keeps_the_reviewed_photo_and_redoes_the_rest(
    cli, tmp_path, keep_masks
):
    out = shutil.copytree(RELEASED / "0.2.0/results", tmp_path / "results")
    before = [row for row in cracktrace.open_results(out).crack_rows() if row["review"]]
    if not keep_masks:
        shutil.rmtree(out / "masks")
    run = cli(
        "inspect",
        RELEASED / "0.2.0/photos",
        "--out",
        out,
        "--mm-per-px",
        0.1,
        "--standard",
        "mbei-rc",
    )
    results = cracktrace.open_results(out)
    mask, stored = (
        np.asarray(Image.open(one / "masks/reviewed.png")) > 0
        for one in (out, RELEASED / "0.2.0/results")
    )

    assert (run.status, "reviewed.jpg" in run.err) == (0, True)
    assert [row for row in results.crack_rows() if row["image"] == "reviewed.jpg"] == before
    assert [(photo.id, len(photo.cracks)) for photo in results] == [(1, 0), (2, 2), (3, 1)]
    assert (mask & stored).sum() >= (1 if keep_masks else 0.8) * (mask | stored).sum()


def test_reviews_of_overlapping_photos_of_version_3_keep_their_totals_and_can_be_undone(tmp_path):
    stored = RELEASED / "0.3.0/Later"
    out = shutil.copytree(stored / "results", tmp_path / "results")
    cracktrace.report_again(out)

    for name in ("elements", "element_cracks", "gauge_readings", "findings", "rejected"):
        before, after = (table(one / f"{name}.csv") for one in (stored / "results", out))
        # A rejected crack had a row for each photo, and a finding had one for its own photo only.
        count = 1 if name in ("findings", "rejected") else None
        for old, new in zip(before[:count], after[:count], strict=True):
            for key, cell in old.items():
                # The photos are merged anew, which moves a sum by a pixel or so.
                assert new[key] == cell or float(new[key]) == pytest.approx(float(cell), rel=0.002)
    with cracktrace.open_review(out, photos=stored / "photos") as session:
        while session.next_undo:
            session.undo()
    assert [row["cracks"] for row in table(out / "elements.csv")] == ["3"]


def test_a_project_and_a_comparison_of_version_3_open():
    project = Project(RELEASED / "0.3.0/Later")
    comparison = cracktrace.open_comparison(project.comparison)

    assert (project.read().name, project.read().draft) == ("Later", None)
    assert comparison.counts == {"new": 1, "not_found": 1, "unchanged": 1}


@pytest.mark.parametrize("number", [0, 1])
def test_a_shape_that_one_photo_has_replaced_stays_one_crack_with_the_rest(tmp_path, number):
    """Version 3 stored each correction as a new shape, in its own photo."""
    out = shutil.copytree(RELEASED / "0.3.0/Earlier/results", tmp_path / "results")
    before = table(out / "element_cracks.csv")
    with closing(sqlite3.connect(out / "inspection.sqlite")) as sql, sql:
        (image,) = sql.execute("SELECT id FROM images ORDER BY id").fetchall()[number]
        for name, column in (("cracks", "number"), ("branches", "crack"), ("outlines", "crack")):
            own = f"FROM {name} WHERE image = {image} AND {column} = 1"
            sql.execute(f"CREATE TEMP TABLE copy AS SELECT * {own}")
            sql.execute(f"UPDATE copy SET {column} = -9" + ", id = NULL" * (name == "cracks"))
            sql.execute(f"INSERT INTO {name} SELECT * FROM copy")
            sql.execute("DROP TABLE copy")
        sql.execute("UPDATE images SET review = ? WHERE id = ?", ('{"shapes": {"1": -9}}', image))

    cracktrace.report_again(out)

    lengths = [
        {row["crack_id"]: float(row["length_px"] or row["length_mm"]) for row in rows}
        for rows in (before, table(out / "element_cracks.csv"))
    ]
    assert lengths[1] == pytest.approx(lengths[0], rel=0.01)

"""Results folders as earlier releases wrote them open with their figures and reviews whole."""

import shutil
from pathlib import Path

import pytest
from fixtures import table

from cracktrace.review.desk import Desk
from cracktrace.review.edits import Step

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize(
    ("folder", "status"),
    [("0.1.0/results", 1), ("0.2.0/results", 0), ("0.2.0/survey-results", 0)],
)
def test_every_stored_figure_is_kept(cli, tmp_path, folder, status):
    out = shutil.copytree(RELEASED / folder, tmp_path / "results")

    assert cli("report", out).status == status  # A photo of 0.1.0 is broken.
    for name in ("images.csv", "cracks.csv"):
        for before, after in zip(table(RELEASED / folder / name), table(out / name), strict=True):
            # Length per class is derived, and is now counted stretch by stretch.
            stored = {key: cell for key, cell in before.items() if not key.startswith("length_mm_")}
            assert stored.items() <= after.items()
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
    desk = Desk(out, RELEASED / "0.2.0/photos")
    reviewed = desk.detail(2)
    for _ in range(5):
        undone = desk.edit(2, desk.detail(2)["revision"], Step(kind="undo"))
    first = desk.edit(2, undone["revision"], Step(kind="undo"))
    desk.write_outputs()

    assert [crack["review"] for crack in reviewed["cracks"]] == ["rejected", "accepted", "added"]
    assert [crack["review"] for crack in undone["cracks"]] == ["rejected", None]
    assert [crack["review"] for crack in first["cracks"]] == [None, None]

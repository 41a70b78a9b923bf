import re
import shutil

import cv2
import numpy as np
import pytest
from fixtures import bar, save, shaded, table

import cracktrace
from cracktrace import Flag, PhotoFlag, UsageError
from cracktrace.grading.standard import load_standard


@pytest.mark.parametrize(
    ("name", "widths_mm", "grades"),
    [
        ("mbei-rc", [0.3047, 0.3048, 1.27, 1.2701], "CS1 CS2 CS2 CS3"),
        ("MBEI_PSC", [0.1015, 0.1016, 0.2286, 0.2287], "CS1 CS2 CS2 CS3"),
        ("ltpp", [6, 6.01, 19, 19.01], "low moderate moderate high"),
        ("astm-d6433", [9.99, 10, 75, 75.01], "low medium medium high"),
        ("jtg-5210", [3, 3.01], "light heavy"),
        ("aci-224r-dry", [0.41, 0.411], "within over"),
        ("aci-224r-humid", [0.3, 0.301], "within over"),
        ("aci-224r-deicing", [0.18, 0.181], "within over"),
        ("aci-224r-seawater", [0.15, 0.151], "within over"),
        ("aci-224r-water-retaining", [0.1, 0.101], "within over"),
        ("ec2-xc1", [0.4, 0.401], "within over"),
        ("ec2-xs3", [0.3, 0.301], "within over"),
    ],
)
def test_each_limit_belongs_to_the_class_that_the_standard_says(name, widths_mm, grades):
    standard = load_standard(name)

    assert [standard.names[standard.rank_of(w)].split()[0] for w in widths_mm] == grades.split()


def inspected(cover, **options):
    return cracktrace.inspect(shaded(cover), mask=cover > 0.4, **options)


def test_an_interval_that_spans_a_limit_is_said_to():
    clear, close = (
        inspected(bar(100, 6), mm_per_px=s, standard="ec2-xd").cracks[0] for s in (0.1, 0.052)
    )

    assert (clear.grade, clear.possible_grades, clear.flags) == ("over limit", ("over limit",), ())
    assert (close.grade, len(close.possible_grades)) == ("over limit", 2)
    assert close.flags == (Flag.GRADE_UNCERTAIN,)


def test_ltpp_grades_a_longitudinal_crack_by_its_mean_width_and_others_the_greatest():
    cover = np.maximum(bar(240, 4, side_px=300), bar(50, 12, side_px=300))

    assert inspected(cover, mm_per_px=1, standard="ltpp", axis_deg=0).cracks[0].grade == "low"
    assert inspected(cover, mm_per_px=1, standard="astm-d6433").cracks[0].grade == "medium"


def test_a_coarse_photo_says_how_close_to_shoot():
    result = inspected(bar(100, 6), mm_per_px=0.6, standard="ec2-xd")

    assert result.flags == (PhotoFlag.LOW_RESOLUTION,)
    assert "0.15 mm per pixel. Shoot from 25% of the distance" in result.notes[0]


@pytest.mark.parametrize(
    ("degrees", "axis_deg", "expected"),
    [
        (80, 90, "longitudinal"),
        (170, 90, "transverse"),
        (135, 90, "diagonal"),
        (170, 0, "longitudinal"),
    ],
)
def test_types_go_by_the_stated_axis(degrees, axis_deg, expected):
    assert inspected(bar(100, 4, degrees), axis_deg=axis_deg).cracks[0].type == expected


def test_cells_are_a_pattern_and_a_fork_is_not():
    cells, fork = np.zeros((2, 300, 300), np.uint8)
    for at in range(30, 300, 80):
        cells[at : at + 4, 30:274] = cells[30:274, at : at + 4] = 1
    cv2.polylines(
        fork, [np.array([[150, 10], [150, 290]]), np.array([[150, 150], [200, 280]])], False, 1, 3
    )

    assert [inspected(cover).cracks[0].type for cover in (cells, fork)] == [
        "pattern",
        "longitudinal",
    ]


OWN = 'unit = "Inches"\nclasses = [{ name = "=fine", below = "0,1" }, { name = "<b>" }]\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("below", "belov", "Did you mean classes.below"),
        ('"<b>" }', '"x", up_to = 9 }', "the last class neither"),
        ('{ name = "<b>"', '{ name = "x", below = 0.05 }, { name = "y"', "narrowest to the widest"),
        ('"0,1"', "-1", "greater than 0"),
        ("Inches", "cm", "'mm' or 'in'"),
    ],
)
def test_a_faulty_standard_names_its_fault(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(OWN.replace(old, new))

    with pytest.raises(UsageError, match=message):
        load_standard(tmp_path / "own.toml")


def test_results_are_graded_again_without_their_photos(cli, tmp_path):
    for name, length_px, width_px in (("a", 100, 4), ("b", 200, 4), ("c", 150, 10)):
        save(tmp_path / f"in/{name}.png", shaded(bar(length_px, width_px)))
        save(tmp_path / f"masks/{name}.png", bar(length_px, width_px) > 0.5)
    out = tmp_path / "out"
    cli(
        "inspect",
        tmp_path / "in",
        "--masks",
        tmp_path / "masks",
        "--out",
        out,
        "--project",
        "A & B",
    )
    shutil.rmtree(tmp_path / "in")
    (tmp_path / "own.toml").write_text(OWN)
    cli("report", out, "--mm-per-px", 0.5)
    run = cli(
        "report", out, "--standard", tmp_path / "own.toml", "--inspector", "<i>", "--date", "4 May"
    )
    page = (out / "report.html").read_text("utf-8")
    totals = {row["grade"]: float(row["length_mm"]) for row in table(out / "grades.csv")}

    assert run.status == 0
    assert totals == pytest.approx({"'=fine": 150, "<b>": 75}, rel=0.02)
    assert [round(float(r["length_mm_<b>"])) for r in table(out / "images.csv")] == [0, 0, 75]
    assert float(table(out / "cracks.csv")[2]["width_max_in"]) == pytest.approx(5 / 25.4, rel=0.02)
    assert all(text in page for text in ("A &amp; B", "&lt;i&gt;", "4 May", "under 0.1 in"))
    assert not re.search(r"<b>\s*</span>|<i>\s*<small", page)

    cli("report", out, "--standard", "none")
    assert not (out / "grades.csv").exists()


def test_someone_elses_grades_table_is_left_alone(cli, tmp_path):
    save(tmp_path / "a.png", shaded(bar(100, 4)))
    cli("inspect", tmp_path / "a.png", "--out", tmp_path / "out")
    (tmp_path / "out/grades.csv").write_text("mine")

    assert cli("report", tmp_path / "out", "--standard", "ltpp").status == 2
    assert cli("inspect", tmp_path / "a.png", "--out", tmp_path / "out").status == 0
    assert (tmp_path / "out/grades.csv").read_text() == "mine"

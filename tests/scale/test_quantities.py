"""Length is counted stretch by stretch, and doubt decides nothing."""

import re

import ezdxf
import numpy as np
import pytest
from fixtures import cracked_concrete, save, shaded, table
from judges import literal_model

import cracktrace
from cracktrace import Flag
from cracktrace.review.edits import Accept, AcceptRest, DismissWidth


def stepped(*widths_px, step_px=300):
    """A level crack whose width changes every step, under a mask that is 14 px wide."""
    cover, mask = np.zeros((2, 120, len(widths_px) * step_px + 40))
    for number, width_px in enumerate(widths_px):
        cover[60 - width_px // 2 :][:width_px, 20 + number * step_px :][:, :step_px] = 1
    mask[53:67, 20:-20] = 1
    return shaded(cover), mask > 0


def test_each_stretch_counts_in_its_own_class_everywhere(cli, tmp_path):
    photo, mask = stepped(2, 6, 16, 0)
    save(tmp_path / "in/a.png", photo)
    save(tmp_path / "masks/a.png", mask)
    out = tmp_path / "out"
    options = ("--masks", tmp_path / "masks", "--mm-per-px", 0.1, "--standard", "mbei-rc")
    cli("inspect", tmp_path / "in", "--out", out, *options)
    cli("export", out, "--format", "dxf", "--out", tmp_path / "a.dxf")
    (crack,), (image,) = table(out / "cracks.csv"), table(out / "images.csv")
    totals = {row["grade"]: row for row in table(out / "grades.csv")}
    drawn = {
        line.dxf.layer.rpartition("_")[2].lower(): np.ptp(np.array(line.get_points())[:, 0])
        for line in ezdxf.readfile(tmp_path / "a.dxf").modelspace().query("LWPOLYLINE")
    }

    assert crack["grade"] == image["grade"] == "CS3"
    assert [row["cracks"] for row in totals.values()] == ["0", "0", "1", "0"]
    for name in ("CS1", "CS2", "CS3", "unknown"):
        lengths_mm = (
            crack[f"length_mm_{name}"],
            image[f"length_mm_{name}"],
            totals[name]["length_mm"],
        )
        assert [*map(float, lengths_mm), drawn[name.lower()]] == pytest.approx([30] * 4, rel=0.05)
    for part in (out / "report.html").read_text("utf-8").split("Photo log"):
        colours = set(re.findall('<path class="crack" stroke="(.*?)"', part))
        assert len(colours - {"#ffe600"}) == 4, "and the calipers' yellow"


@pytest.mark.parametrize(
    ("wide_steps", "axis_deg", "grade"), [(1, 90, "low"), (3, 90, "moderate"), (3, 0, "low")]
)
def test_ltpp_rates_a_transverse_crack_by_its_worst_tenth(wide_steps, axis_deg, grade):
    photo, mask = stepped(*[10] * wide_steps, *[4] * (16 - wide_steps), step_px=100)
    result = cracktrace.inspect(photo, mask=mask, mm_per_px=1, standard="ltpp", axis_deg=axis_deg)
    (crack,) = result.cracks

    assert crack.grade == grade
    assert crack.length_mm_by_grade["moderate"] == pytest.approx(100 * wide_steps, abs=10)


def test_no_class_may_be_called_unknown(tmp_path):
    (tmp_path / "ours.toml").write_text('classes = [{name = "A", below = 1}, {name = "Unknown"}]')

    with pytest.raises(cracktrace.UsageError, match="Rename the class"):
        cracktrace.inspect(stepped(2)[0], standard=tmp_path / "ours.toml")


@pytest.fixture
def doubted(tmp_path):
    """A network is sure of a 2 px crack. It half believes a 9 px band that carries the crack on
    in a.png, and that lies alone in b.png."""
    believed = {}
    for name, widths_px in {"a": (2, 2, 9), "b": (0, 9, 0)}.items():
        photo, _ = stepped(*widths_px)
        save(tmp_path / f"in/{name}.png", photo)
        probability = believed[photo.tobytes()] = np.zeros(photo.shape[:2], np.float32)
        if name == "a":
            probability[58:62, 20:620], probability[56:65, 620:920] = 0.99, 0.55
        else:
            probability[56:65, 320:620] = 0.55

    # A reading is believed as far as the network believes its place.
    model = literal_model(lambda rgb: {"crack": believed[rgb.tobytes()]}, reading={"point": 1})
    options = {"model": model, "mm_per_px": 0.1, "standard": "ec2-xc2"}
    return cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", **options), tmp_path / "out"


def test_doubt_is_listed_and_flagged_but_sets_no_figure(doubted):
    summary, out = doubted
    crack, band = table(out / "cracks.csv")
    a, b = table(out / "images.csv")
    front = (out / "report.html").read_text("utf-8").partition("Photo log")[0]

    assert summary.totals.quantities.width_max.mm == pytest.approx(0.2, abs=0.03)
    assert (a["grade"], a["length_mm_over limit"], a["to_check"]) == ("within limit", "0.0", "1")
    assert float(a["length_mm_unknown"]) == pytest.approx(30, rel=0.15)
    assert (b["grade"], b["width_max_mm"], b["doubtful_cracks"]) == ("", "", "1")
    assert (float(b["length_mm"]), float(b["doubtful_length_mm"])) == pytest.approx((0, 30), abs=1)
    assert [Flag.DOUBTFUL in row["flags"].split() for row in (crack, band)] == [False, True]
    for row in (crack, band):
        assert Flag.TO_CHECK in row["flags"].split()
        assert float(row["width_doubtful_mm"]) == pytest.approx(0.9, abs=0.05)
        assert row["grade_if_accepted"] == "over limit"
    assert front.partition("<h2>To check")[2].count("data:image/jpeg") == 2


@pytest.mark.parametrize(
    ("edit", "grades", "to_check", "band_mm"),
    [
        (Accept(cracks=[1]), ["over limit", "over limit"], "0", 30),
        (DismissWidth(crack=1), ["within limit", ""], "0", 30),
        (AcceptRest(), ["within limit", ""], "1", 0),
    ],
)
def test_only_a_verdict_on_a_doubtful_width_lets_it_count(doubted, edit, grades, to_check, band_mm):
    out = doubted[1]
    with cracktrace.open_review(out) as review:
        for image_id in (1, 2):
            review.edit(image_id, edit)
    images = table(out / "images.csv")

    assert [image["grade"] for image in images] == grades
    assert [image["to_check"] for image in images] == [to_check] * 2
    assert [float(image["length_mm"]) for image in images] == pytest.approx([90, band_mm], abs=1)
    assert (out / "report.html").read_text("utf-8").count('width="100" height="100"') >= 2


def test_doubts_outlast_a_later_search_for_a_marker(doubted, tmp_path):
    out = doubted[1]
    before = table(out / "cracks.csv")
    cracktrace.inspect_files(tmp_path / "in", out, marker_mm=50)

    for old, new in zip(before, table(out / "cracks.csv"), strict=True):
        for column in ("confidence", "width_max_px", "width_doubtful_px"):
            assert old[column] == new[column]


def test_a_clear_crack_that_the_model_finds_is_in_no_doubt():
    (crack,) = cracktrace.inspect(cracked_concrete(width_px=6)[0]).cracks

    assert crack.flags == ()
    assert crack.width_max_px == pytest.approx(6, abs=0.5)

"""Lines that a model has only just failed to count, from the run to the review and the report."""

import numpy as np
import pytest
from fixtures import save, table
from judges import literal_model
from reviewing import render, save_mosaic

import cracktrace
from cracktrace.review.edits import Accept, TakeIn


@pytest.fixture(autouse=True)
def _stay_in_this_process(monkeypatch):
    monkeypatch.setattr("cracktrace.batch.runners._default_workers", lambda *_: 0)


def inspect(tmp_path, *lines, name="a.png"):
    """Each line is its corners and the probability that the network gives it."""
    rgb = render(*((corners, 4) for corners, _ in lines), shape=(150, 2000))[0]
    rgb[..., 2] = 0
    for corners, probability in lines:
        rgb[..., 2][render((corners, 4), shape=(150, 2000))[1]] = round(255 * probability)
    (tmp_path / "in").mkdir()
    (save_mosaic if name.endswith("tif") else save)(tmp_path / "in" / name, rgb)
    model = literal_model(lambda tile: {"crack": tile[..., 2] / 255})
    options = {"model": model, "standard": "ec2-xc2"}
    scale = {} if name.endswith("tif") else {"mm_per_px": 0.1}
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", **options, **scale)
    return cracktrace.open_review(tmp_path / "out")


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_faint_line_is_taken_in_measured_and_given_back_by_undo(tmp_path, name):
    session = inspect(tmp_path, ([(1600, 50), (1900, 90)], 0.25), name=name)
    photo = session.results.photo(name)
    (number,) = photo.faint_lines

    assert not photo.cracks
    assert session.edit(name, TakeIn(line=number)).description == "Took in crack 1"
    photo = session.results.photo(name)
    (crack,) = photo.cracks
    assert crack.length_px == pytest.approx(np.hypot(300, 40), abs=10)
    assert crack.width_mean_px == pytest.approx(4, abs=0.7)
    assert not photo.faint_lines
    with pytest.raises(cracktrace.UsageError, match="no faint line"):
        session.edit(name, TakeIn(line=number))
    session.undo()
    assert list(session.results.photo(name).faint_lines) == [number]


def test_a_faint_line_that_carries_on_from_a_crack_lengthens_it(tmp_path):
    session = inspect(tmp_path, ([(400, 70), (700, 70)], 0.25), ([(100, 70), (400, 70)], 0.95))
    session.edit("a.png", TakeIn(line=1))
    (crack,) = session.results.photo("a.png").cracks

    assert crack.length_px == pytest.approx(600, abs=10)


def test_a_long_line_that_just_fails_is_to_check_until_it_is_judged(tmp_path):
    session = inspect(tmp_path, ([(100, 30), (700, 30)], 0.95), ([(100, 110), (500, 110)], 0.6))
    out = tmp_path / "out"

    assert "<h2>To check" in (out / "report.html").read_text("utf-8")
    assert [crack.needs_review for crack in session.results.photo("a.png").cracks] == [True, True]
    assert float(table(out / "elements.csv")[0]["length_mm"]) == pytest.approx(60, abs=1)
    session.edit("a.png", Accept(cracks=[2]))
    session.publish()
    assert "<h2>To check" not in (out / "report.html").read_text("utf-8")
    assert float(table(out / "elements.csv")[0]["length_mm"]) == pytest.approx(100, abs=1.5)

"""A rectangle of known size gives true sizes at any tilt."""

import cv2
import numpy as np
import pytest
from fixtures import save, shaded, table
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from walls import LONG_MM, MM_PER_PX, SHORT_MM, VIEWS, cover_wall

import cracktrace
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.homography import transform
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.research.synthetic.tilted_view import aim_at

# From 1.5 m above a road, with the horizon at row 150: millimetres across and ahead to pixels.
FORWARD = np.array([[700.0, 480, 0], [0, 150, 700 * 1500], [0, 1, 0]])
LANE_MM = np.array([[-1500.0, 7000], [1500, 7000], [1500, 4000], [-1500, 4000]])


def plane_text(corners_xy, size):
    return " ".join(f"{x:.2f},{y:.2f}" for x, y in corners_xy) + f" {size}"


def forward_frame():
    """A crack 30 mm wide from 3.5 m ahead to the horizon, and a wire in the sky."""
    cover = np.zeros((540 * 4, 960 * 4), np.uint8)
    ring_xy = transform(FORWARD, np.array([[585.0, 3500], [615, 3500], [615, 9e4], [585, 9e4]]))
    cv2.fillPoly(cover, [np.rint(4 * ring_xy + 1.5).astype(np.int32)], 255)
    cover[200:212, 400:2000] = 255
    cover = cv2.resize(cover, (960, 540), interpolation=cv2.INTER_AREA) / 255
    return shaded(cover), cover > 0.1


@given(st.floats(0, 40), st.floats(0, 360), st.integers(0, 3), st.booleans())
def test_sizes_are_true_whichever_corner_comes_first_and_whichever_way_round(
    tilt, towards, first, back
):
    view = aim_at((0, 0), (1200, 1600), tilt_deg=tilt, towards_deg=towards)
    ring_mm = np.roll([[-300.0, -200], [300, -200], [300, 200], [-300, 200]], first, axis=0)
    ring_mm = ring_mm[::-1] if back else ring_mm
    size = "x".join(str(np.hypot(*side)) for side in np.diff(ring_mm[:3], axis=0))
    scaling = Scaling(plane=Plane.parse(plane_text(transform(view, ring_mm), size)))

    scale = scaling.scale_of(PhotoFacts(), (1600, 1200))

    found_mm = scale.on_surface(transform(view, np.array([[-400.0, 0], [0, 300], [0, 0]])))
    assert np.hypot(*(found_mm[0] - found_mm[1])) == pytest.approx(500, rel=1e-3)
    assert np.linalg.det(found_mm[:2] - found_mm[2]) < 0, "the surface is mirrored"


@pytest.mark.parametrize(
    "text",
    [
        "10,20 110,20 110,90 10,90 1200x800mm",
        "10,20,110,20,110,90,10,90,1200,800",
        "(10, 20), (110, 20), (110, 90), (10, 90); 1.2 \N{MULTIPLICATION SIGN} 0.8 m",
        "10 20 110 20 110 90 10 90 120 cm by 0,8m",
        "10.0,20;110,20;110,90;10,90 1200 800",
    ],
)
def test_a_plane_is_read_as_people_type_it(text):
    assert Plane.parse(text) == Plane(((10, 20), (110, 20), (110, 90), (10, 90)), (1200, 800))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("10,20 110,20 10,90 110,90 1200x800", "These cross"),
        ("10,20 60,20 110,20 10,90 1200x800", "in a line"),
        ("10,20 110,20 110,90 10,90", "four corners"),
        ("10,20 110,20 110,90 10,90 1200", "size cannot be read"),
        ("10,20 110,20 110,90 10,90 12x8 bananas", "a length such as"),
        ("10%,20 110,20 110,90 10,90 12x8", "all in percent"),
        ("1 " * 100_000, "four corners"),
    ],
    ids=range(7),
)
def test_a_plane_that_cannot_be_is_refused(cli, tmp_path, text, cause):
    run = cli("inspect", tmp_path, "--out", tmp_path / "out", "--plane", text)

    assert (run.status, cause in run.err) == (2, True)
    assert not (tmp_path / "out").exists()


def test_one_photos_plane_squares_its_whole_group_and_can_be_taken_back(cli, tmp_path):
    survey = cover_wall(tmp_path, ["1.jpg", "2.jpg", "3.jpg"])
    survey.inspect()
    ring_xy = transform(
        VIEWS["2.jpg"], np.array([[550.0, 420], [950, 420], [950, 720], [550, 720]])
    )
    size = f"{400 * MM_PER_PX}x{300 * MM_PER_PX}"

    cli("report", survey.out, "--plane", f"2.JPG: {plane_text(ring_xy, size)}")
    sources, (row,) = [r["scale_source"] for r in survey.table("images")], survey.table("elements")
    cli("report", survey.out, "--plane", "none")

    assert sources == ["carried", "plane", "carried"]
    assert float(row["length_mm"]) == pytest.approx(LONG_MM + SHORT_MM, rel=0.02)
    assert {r["mm_per_px"] for r in survey.table("images")} == {""}


def test_a_forward_view_leaves_out_the_distance_and_the_sky():
    photo, mask = forward_frame()

    result = cracktrace.inspect(
        photo, mask=mask, plane=plane_text(transform(FORWARD, LANE_MM), "3x3m")
    )

    (crack,) = result.cracks
    # At eight times the camera's height, a pixel is eight times deeper than wide.
    assert crack.length_mm == pytest.approx(12_000 - 3500, rel=0.08)
    assert crack.width_mean_mm == pytest.approx(30, rel=0.15)
    assert result.mask[260:].any()
    assert not result.mask[:230].any()


def test_a_roads_density_is_per_area_within_reach(cli, tmp_path):
    photo, mask = forward_frame()
    for number in (1, 2):
        save(tmp_path / f"in/{number}.png", photo)
        save(tmp_path / f"masks/{number}.png", mask)
    (tmp_path / "track.csv").write_text("image,chainage_m\n1.png,0\n2.png,5\n")
    options = "--masks", tmp_path / "masks", "--track", tmp_path / "track.csv"
    plane = plane_text(transform(FORWARD, LANE_MM), "3x3m")

    cli("inspect", tmp_path / "in", "--out", tmp_path / "out", "--plane", plane, *options)

    # The foot of the frame is 2.7 m ahead, and the view is 960 / 700 times as wide as it is far.
    area_m2 = 960 / 700 * (12**2 - 2.7**2) / 2
    (section,), (element,) = (
        table(tmp_path / f"out/{name}.csv") for name in ("sections", "elements")
    )
    assert float(section["crack_m_per_m2"]) == pytest.approx(8.5 / area_m2, rel=0.1)
    assert (element["photos"], element["length_mm"]) == ("2", "")
    assert not np.array(Image.open(tmp_path / "out/masks/1.png"))[:230].any()


def test_a_plane_that_does_not_fit_a_photo_gives_it_no_scale():
    photo, mask = forward_frame()

    result = cracktrace.inspect(photo, mask=mask, plane="10,20 1500,20 1500,400 10,400 3x1m")

    assert result.mm_per_px is None
    assert "lies outside its 960 x 540 px" in result.notes[-1]


@pytest.mark.parametrize("first", range(4))
def test_a_crack_along_the_verge_is_longitudinal_though_it_slants_in_the_frame(first):
    cover = np.zeros((540, 960), np.uint8)
    ends_xy = transform(FORWARD, np.array([[2900.0, 4400], [2900, 4900]]))
    cv2.line(cover, *np.rint(ends_xy).astype(int).tolist(), 1, 3)
    plane = plane_text(transform(FORWARD, np.roll(LANE_MM, first, axis=0)), "3x3m")

    (crack,) = cracktrace.inspect(shaded(cover), mask=cover > 0, plane=plane).cracks

    assert crack.type == "longitudinal"

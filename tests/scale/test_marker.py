import re

import cv2
import numpy as np
import pytest
from fixtures import cracked_concrete, save, table
from pypdf import PdfReader

import cracktrace
from cracktrace import Flag, PhotoFlag
from cracktrace.calibration.marker import find_markers, marker_cells
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.strokes import Stroke, draw
from cracktrace.research.synthetic.tilted_view import view_homography, view_tilted

# On the surface, a pixel is 0.25 mm, and the marker 120 px or 30 mm.
SURFACE, PHOTO = (900, 1300), (700, 1000)
NEAR, FAR = [(500, 300), (640, 330)], [(880, 330), (850, 570)]


def scene(tilt_deg=0, towards_deg=0, *, dictionary=cv2.aruco.DICT_4X4_50, border_px=30):
    rng = np.random.default_rng(1)
    canvas, drawn = surfaces.concrete(rng, SURFACE), np.zeros((*SURFACE, 3), np.float32)
    for ends in (NEAR, FAR):
        draw(canvas, Stroke.through(ends, 8), np.full(3, 20.0))
        draw(drawn, Stroke.through(ends, 9), np.ones(3))
    marker = cv2.resize(marker_cells(dictionary, 7), (120, 120), interpolation=cv2.INTER_NEAREST)
    card = np.pad(marker, border_px, constant_values=255)
    canvas[420 - border_px : 540 + border_px, 440 - border_px : 560 + border_px] = (
        20 + 0.85 * card[..., None]
    )
    view = view_homography(SURFACE, PHOTO, zoom=1, tilt_deg=tilt_deg, towards_deg=towards_deg)
    photo = photograph(rng, view_tilted(canvas, view, PHOTO), jpeg_quality=90)
    return photo, cv2.warpPerspective(drawn, view, PHOTO[::-1])[..., 0] > 0.5


def length_mm(ends):
    return 0.25 * np.hypot(*np.subtract(*ends))


@pytest.mark.parametrize(
    ("tilt_deg", "towards_deg"), [(0, 0), (20, 45), (35, 90), (35, -90), (35, 10)]
)
def test_tilt_is_corrected_and_the_interval_widens_with_distance(tilt_deg, towards_deg):
    photo, mask = scene(tilt_deg, towards_deg)
    near, far = sorted(
        cracktrace.inspect(photo, mask=mask, marker_mm=30).cracks, key=lambda c: c.widest_xy[0]
    )

    def scales_part(crack):
        in_mm = (crack.width_mean_interval_mm[1] / crack.width_mean_mm - 1) ** 2
        return in_mm - (crack.width_mean_interval_px[1] / crack.width_mean_px - 1) ** 2

    assert [near.length_mm, far.length_mm] == pytest.approx(
        [length_mm(NEAR), length_mm(FAR)], rel=0.02
    )
    assert [near.width_mean_mm, far.width_max_mm] == pytest.approx([2, 2], rel=0.05)
    assert scales_part(far) > 1.5 * scales_part(near) > 0


@pytest.mark.parametrize(
    ("dictionary", "border_px"), [(cv2.aruco.DICT_4X4_50, 30), (cv2.aruco.DICT_6X6_250, 70)]
)
def test_the_card_is_never_a_crack_even_if_a_mask_says_so(dictionary, border_px):
    photo, mask = scene(dictionary=dictionary, border_px=border_px)
    outlined = mask.astype(np.uint8)
    for out_px in (0, border_px):
        cv2.rectangle(outlined, (290 - out_px, 320 - out_px), (410 + out_px, 440 + out_px), 1, 3)

    assert np.array_equal(cracktrace.inspect(photo, mask=outlined, marker_mm=30).mask, mask)


def test_a_photo_without_a_card_gets_pixels_and_never_anothers_scale(cli, tmp_path):
    save(tmp_path / "in/a.png", scene()[0])
    save(tmp_path / "in/b.png", cracked_concrete()[0])
    run = cli(
        "inspect",
        tmp_path / "in",
        "--out",
        tmp_path / "out",
        "--marker-mm",
        30,
        "--standard",
        "ltpp",
    )
    with_card, without = table(tmp_path / "out/images.csv")
    crack = table(tmp_path / "out/cracks.csv")[-1]

    assert float(with_card["mm_per_px"]) == pytest.approx(0.25, rel=0.005)
    assert (without["mm_per_px"], without["flags"]) == ("", "no_scale")
    assert (crack["length_mm"], crack["grade"], crack["flags"]) == ("", "", "no_scale")
    assert re.search("b.png.*No marker card", run.err)


def test_markers_of_two_sizes_give_no_scale():
    photo, mask = scene()
    photo[500:620, 100:220] = cv2.resize(
        photo[290:470, 260:440], (120, 120), interpolation=cv2.INTER_AREA
    )
    result = cracktrace.inspect(photo, mask=mask, marker_mm=30)

    assert (result.mm_per_px, result.flags) == (None, (PhotoFlag.NO_SCALE,))
    assert Flag.NO_SCALE in result.cracks[0].flags


def test_finished_results_get_a_marker_scale_without_inference(cli, tmp_path, monkeypatch):
    photo = scene(25, 30)[0]
    photo[:200, :320] = cracked_concrete()[0]
    save(tmp_path / "in/a.png", photo)
    cli("inspect", tmp_path / "in", "--out", tmp_path / "fresh", "--marker-mm", 30)
    cli("inspect", tmp_path / "in", "--out", tmp_path / "out")
    monkeypatch.setattr("cracktrace.segment.segmenter.probability_maps", None)

    assert "--marker-mm" in cli("report", tmp_path / "out", "--marker-mm", 60).err
    assert cli("inspect", tmp_path / "in", "--out", tmp_path / "out", "--marker-mm", 60).status == 0
    assert cli("report", tmp_path / "out", "--marker-mm", 30).status == 0
    assert table(tmp_path / "out/cracks.csv") == table(tmp_path / "fresh/cracks.csv") != []


@pytest.mark.parametrize(
    ("side_mm", "paper", "width_mm"), [(80, "a4", 210), (33.3, "letter", 215.9)]
)
def test_the_pdf_prints_the_marker_and_the_ruler_at_true_size(
    cli, tmp_path, side_mm, paper, width_mm
):
    cli("marker", "--out", tmp_path / "m.pdf", "--marker-mm", side_mm, "--paper", paper)
    (page,) = PdfReader(tmp_path / "m.pdf").pages
    grey = np.asarray(page.images[0].image.convert("L"))
    mm_per_px = float(page.mediabox.width) / 72 * 25.4 / grey.shape[1]
    corners_xy = find_markers(grey).corners_xy
    ticks = np.flatnonzero(grey[round(43 / mm_per_px)] == 0)

    assert grey.shape[1] * mm_per_px == pytest.approx(width_mm, abs=0.05)
    assert np.ptp(corners_xy, axis=0) * mm_per_px == pytest.approx([side_mm] * 2, abs=0.03)
    assert np.ptp(ticks) * mm_per_px == pytest.approx(150, abs=0.2)
    assert cli("marker", "--out", tmp_path / "m.pdf").status == 2


@pytest.mark.parametrize("gap_px", [0, 5, 12, 20])
def test_a_card_in_the_photos_corner_is_found(gap_px):
    corners_xy = find_markers(scene()[0][290 - gap_px :, 260 - gap_px :, 1].copy()).corners_xy

    assert np.ptp(corners_xy, axis=0) == pytest.approx([120, 120], abs=0.3)


@pytest.mark.parametrize(
    ("name", "number"),
    [
        *((f"{bits}X{bits}_1000", 999) for bits in range(4, 8)),
        *((f"APRILTAG_{family}", 7) for family in ("16H5", "25H9", "36H10", "36H11")),
        ("ARUCO_ORIGINAL", 7),
        ("ARUCO_MIP_36H12", 7),
        ("5X5_50", 47),  # It passes for an AprilTag too.
    ],
)
def test_every_kind_of_marker_is_found_once(name, number):
    cells = marker_cells(getattr(cv2.aruco, f"DICT_{name}"), number)
    marker = np.kron(cells, np.ones((12, 12), np.uint8))
    markers = find_markers(cv2.GaussianBlur(np.pad(marker, 40, constant_values=255), (0, 0), 0.8))

    assert np.ptp(markers.corners_xy, axis=0) == pytest.approx(marker.shape, abs=0.2)
    assert len(markers.outlines_xy) == 1

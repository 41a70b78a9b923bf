"""Files that state their scale, and panoramas, which can have none."""

from dataclasses import replace

import pytest
import tifffile
from fixtures import bar, save, shaded
from PIL import ExifTags, Image

import cracktrace
from cracktrace.calibration.plane import Plane
from cracktrace.calibration.scaling import Scaling
from cracktrace.sources.photo import read_photo_and_facts

CRACK = bar(200, 5)
GREY = shaded(CRACK)[..., 1]
CARD_XY = [(500, 100), (600, 100), (600, 200), (500, 200)]
WAYS = [
    Scaling(marker_mm=100),
    Scaling(mm_per_px=1),
    Scaling(distance_m=1),
    Scaling(plane=Plane.parse("500,100 600,100 600,200 500,200 100x100")),
]


def imagej(unit, across, down=None):
    return {"imagej": True, "resolution": (across, down or across), "metadata": {"unit": unit}}


def ome(**pixels):
    return {"ome": True, "metadata": {f"PhysicalSize{key}": own for key, own in pixels.items()}}


def measured(tmp_path, tags, **options):
    tifffile.imwrite(tmp_path / "a.tif", GREY, **tags)
    return cracktrace.inspect(tmp_path / "a.tif", mask=CRACK > 0.5, **options).cracks[0]


@pytest.mark.parametrize(
    "tags",
    [
        *(imagej(unit, 0.05) for unit in ("micron", "um")),
        {"description": "ImageJ=1.54\nunit=\\u00B5m", "metadata": None, "resolution": (0.05, 0.05)},
        imagej("mm", 50),
        imagej("cm", 500),
        imagej("nm", 5e-5),
        ome(X=20, Y=20),
        ome(X=20, Y=20, XUnit="µm", YUnit="µm"),
        ome(X=0.02, Y=0.02, XUnit="mm", YUnit="mm"),
        {"extratags": [(34682, "s", 0, "[Scan]\r\nPixelWidth=2e-005\r\nPixelHeight=2e-005\r\n")]},
    ],
)
def test_a_microscopes_file_brings_its_scale(tmp_path, tags):
    crack = measured(tmp_path, tags)

    assert (crack.length_mm, crack.width_mean_mm) == pytest.approx((4, 0.1), rel=0.05)


def test_pixels_that_are_not_square_are_measured_each_way(tmp_path):
    crack = measured(tmp_path, imagej("mm", 50, 25))

    assert (crack.length_mm, crack.width_mean_mm) == pytest.approx((4, 0.2), rel=0.05)


def test_a_given_scale_comes_before_the_files(tmp_path):
    crack = measured(tmp_path, imagej("mm", 50), mm_per_px=1)

    assert crack.length_mm == pytest.approx(200, rel=0.02)


@pytest.mark.parametrize(
    "tags",
    [
        {"resolution": (300, 300), "resolutionunit": "inch"},
        imagej("inch", 300),
        imagej("cm", 72 / 2.54),
        imagej("pixel", 1),
        imagej("mm", 0),
        {"imagej": True},
        ome(),
        {"description": "<OME><Pixels", "metadata": None},
    ],
)
def test_a_resolution_for_printing_is_no_scale(tmp_path, tags):
    assert measured(tmp_path, tags).length_mm is None


def scales(tmp_path, size_px, xmp="", **tags):
    exif = Image.Exif()
    exif.update({ExifTags.Base[name]: value for name, value in tags.items()})
    packet = f"<x><rdf:Description {xmp}/></x>".encode()
    path = save(tmp_path / "a.jpg", Image.new("L", size_px, 150), exif=exif, xmp=packet)
    facts = replace(read_photo_and_facts(path)[1], marker_xy=CARD_XY)
    return [way.scale_of(facts, size_px) for way in WAYS]


@pytest.mark.parametrize(
    ("size_px", "marks"),
    [
        ((1200, 600), {"Make": "Apple", "CustomRendered": 6}),
        ((1200, 600), {"xmp": 'GPano:ProjectionType="equirectangular"'}),
        ((1200, 600), {"xmp": 'GPano:ProjectionType="cylindrical"'}),
        ((1200, 600), {"xmp": 'aux:IsMergedPanorama="True"', "Software": "Lightroom"}),
        ((1200, 600), {"Make": "RICOH", "Model": "RICOH THETA Z1"}),
        ((1600, 600), {"Make": "SONY"}),
        ((700, 2400), {"FocalLength": 4.2}),
        ((2400, 600), {"Make": "HUAWEI", "ExifImageWidth": 800, "ExifImageHeight": 600}),
    ],
)
def test_a_panorama_gets_no_scale(tmp_path, size_px, marks):
    assert all("It is a panorama" in scale for scale in scales(tmp_path, size_px, **marks))


def test_a_card_does_not_scale_what_may_be_a_panorama_without_its_tags(tmp_path):
    by_card, given, _, by_plane = scales(tmp_path, (2000, 600))

    assert "panorama's shape" in by_card
    assert (given.mm_per_px, by_plane.mm_per_px) == pytest.approx((1, 1))


@pytest.mark.parametrize(
    ("size_px", "marks"),
    [
        ((1300, 600), {"Make": "Apple", "CustomRendered": 3}),
        ((2000, 600), {"Make": "Apple", "ExifImageWidth": 4032, "ExifImageHeight": 3024}),
        ((1200, 600), {"xmp": 'GPano:ProjectionType="rectilinear"'}),
    ],
)
def test_a_wide_photo_and_a_crop_keep_their_cards_scale(tmp_path, size_px, marks):
    assert scales(tmp_path, size_px, **marks)[0].mm_per_px == pytest.approx(1)

import json
import sqlite3
import struct
from contextlib import closing

import cv2
import ezdxf
import numpy as np
import pyproj
import pytest
import rasterio
import shapely
import tifffile
from fixtures import cracked_concrete, save, shaded, table
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine

import cracktrace
from cracktrace.pipeline import tiles
from cracktrace.pipeline.jobs import Examiner
from cracktrace.sources.mosaic import open_mosaic, read_window
from cracktrace.sources.photo import read_photo

UTM = ("EPSG:32633", Affine(0.002, 0, 500_000, 0, -0.002, 5_761_000))


def geotiff(path, rgb, crs=UTM[0], transform=UTM[1], **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width, count = rgb.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, crs, transform, rgb.dtype, **options
    ) as file:
        file.write(np.moveaxis(rgb, -1, 0))
    return path


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "TILE_PX", 192)


def measured(folder, cover, rgb=None, *place, **options):
    geotiff(folder / "in/m.tif", shaded(cover) if rgb is None else rgb, *place, **options)
    save(folder / "masks/m.png", cover > 0.5)
    summary = cracktrace.inspect_files(
        folder / "in", folder / "out", masks=folder / "masks", standard="ltpp"
    )
    assert summary.failed == []
    return table(folder / "out/cracks.csv")


def corner_cover():
    """500 px east and then 300 px south, 5 px wide."""
    cover = np.zeros((400, 600))
    cover[48:53, 50:553] = cover[48:351, 548:553] = 1
    return cover


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_seams_change_no_count_and_no_length(tmp_path_factory, seed):
    rng, cover = np.random.default_rng(seed), np.zeros((500, 620), np.uint8)
    for corners in rng.integers(10, 490, (2, 3, 2)):
        cv2.polylines(cover, [corners.astype(np.int32)], False, 1, 3)
    cv2.circle(cover, (384, 384), int(rng.integers(20, 90)), 1, 3)
    cover[190:194, 500:600] = cover[20:120, 574:578] = 1  # Along a seam.
    whole = cracktrace.inspect(shaded(cover), mask=cover)
    folder = tmp_path_factory.mktemp("seams")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "TILE_PX", 192)
        cracks = measured(folder, cover)

    lengths_px = [crack.length_px for crack in whole.cracks]
    assert [float(c["length_px"]) for c in cracks] == pytest.approx(lengths_px, rel=0.004, abs=1)
    assert sorted(c["type"] for c in cracks) == sorted(crack.type for crack in whole.cracks)
    with rasterio.open(folder / "out/masks/m.tif") as mask:
        assert np.array_equal(mask.read(1), cover * 255)
        assert (mask.profile["tiled"], mask.crs, mask.transform) == (True, *UTM)


def test_the_model_finds_one_crack_across_tiles(tmp_path, small_tiles):
    rgb, _, truth = cracked_concrete(1, (400, 900))
    cracktrace.inspect_files(geotiff(tmp_path / "m.tif", rgb), tmp_path / "out")
    (crack,) = table(tmp_path / "out/cracks.csv")

    assert float(crack["length_px"]) == pytest.approx(
        cracktrace.inspect(rgb).cracks[0].length_px, rel=0.005
    )
    assert float(crack["length_mm"]) == pytest.approx(2 * truth.length_px, rel=0.06)


# At 52 degrees north on WGS 84, a degree is 68,678 m east and 111,267 m north.
PLACES = {
    "utm": (*UTM, 800 * 2 / 0.9996),
    "feet": ("EPSG:2263", Affine(0.01, 0, 984_250, 0, -0.01, 200_000), 800 * 3.048),
    "degrees": (
        "EPSG:4326",
        Affine(2e-8, 0, 13, 0, -2e-8, 52),
        2e-5 * (500 * 68_678 + 300 * 111_267),
    ),
    "mercator": ("EPSG:3857", Affine(0.004, 0, 0, 0, -0.004, 6_800_125), 800 * 4 * 0.6165),
    "turned": (UTM[0], UTM[1] @ Affine.rotation(30), 800 * 2),
}


@pytest.mark.parametrize("name", PLACES)
def test_every_coordinate_system_gives_true_millimetres_and_every_export_reads_back(
    cli, tmp_path, name
):
    crs, transform, length_mm = PLACES[name]
    (crack,) = measured(tmp_path, corner_cover(), None, crs, transform)
    for kind in ("geojson", "gpkg", "dxf"):
        assert (
            cli(
                "export", tmp_path / "out", "--format", kind, "--out", tmp_path / f"c.{kind}"
            ).status
            == 0
        )
    (feature,) = json.loads((tmp_path / "c.geojson").read_text())["features"]
    with closing(sqlite3.connect(tmp_path / "c.gpkg")) as package:
        ((blob, grade, width_mm),) = package.execute("SELECT geom, grade, width_max_mm FROM cracks")
    drawing = ezdxf.readfile(tmp_path / "c.dxf")
    (line,) = drawing.modelspace().query("LWPOLYLINE")
    unit_mm = {6: 1000, 21: 304.8}[drawing.units]
    on_earth = shapely.geometry.shape(feature["geometry"])
    # A GeoPackage's header has 8 bytes and a box of four doubles.
    in_package = shapely.from_wkb(blob[8 + struct.calcsize("4d") :])

    assert float(crack["length_mm"]) == pytest.approx(length_mm, rel=0.005)
    assert 1000 * pyproj.Geod(ellps="WGS84").geometry_length(on_earth) == pytest.approx(
        length_mm, rel=0.005
    )
    assert shapely.LineString(line.get_points("xy")).length * unit_mm == pytest.approx(
        length_mm, rel=0.005
    )
    assert in_package.distance(shapely.Point(transform @ (300.5, 50.5))) < 0.1 * abs(transform.a)
    assert grade == feature["properties"]["grade"] == crack["grade"] == "moderate"
    assert width_mm == feature["properties"]["width_max_mm"] == float(crack["width_max_mm"])
    assert (1000, "grade=moderate") in line.get_xdata("CRACKTRACE")
    assert (
        cli("export", tmp_path / "out", "--format", "dxf", "--out", tmp_path / "c.dxf").status == 2
    )


@pytest.mark.parametrize("kind", ["nodata", "alpha", "both", "undeclared", "deep"])
def test_no_data_is_no_crack_and_a_black_crack_is_not_no_data(tmp_path, kind):
    rgb, mask, truth = cracked_concrete(1, (400, 600), 6)
    rgb[mask] = 0
    y, x = np.indices(mask.shape)
    outside = (y + x / 4 < 100) | (y > 385 + 6 * np.sin(x / 9))
    rgb[outside] = 0
    if kind in ("alpha", "both"):
        rgb = np.dstack([rgb, ~outside * np.uint8(255)])
    options = {"nodata": 0} if kind in ("nodata", "both") else {}
    options |= {"alpha": "yes", "photometric": "rgb"} if rgb.shape[2] == 4 else {}
    path = geotiff(tmp_path / "m.tif", rgb * np.uint16(16) if kind == "deep" else rgb, **options)
    cracktrace.inspect_files(path, tmp_path / "out")
    (crack,) = table(tmp_path / "out/cracks.csv")

    assert float(crack["length_px"]) == pytest.approx(truth.length_px, rel=0.05)
    assert float(crack["width_mean_px"]) == pytest.approx(6, abs=0.6)


@pytest.mark.parametrize(("crack", "nodata"), [(255, 255), (1, 255), (1, None)])
def test_a_geotiff_mask_is_read_whatever_its_no_data_value(tmp_path, crack, nodata):
    mask = (corner_cover() * crack).astype(np.uint8)
    mask[200:, :300] = nodata or 0
    geotiff(tmp_path / "masks/m.tif", mask[..., None], nodata=nodata)
    geotiff(tmp_path / "in/m.tif", 255 - shaded(corner_cover())[..., :1], photometric="miniswhite")
    cracktrace.inspect_files(tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks")
    (found,) = table(tmp_path / "out/cracks.csv")

    assert [float(found[key]) for key in ("length_px", "width_mean_px")] == pytest.approx(
        [800, 5], rel=0.02
    )


def test_a_stopped_mosaic_keeps_its_finished_tiles(tmp_path, small_tiles, monkeypatch):
    path, numbers, call = (
        geotiff(tmp_path / "m.tif", cracked_concrete(1, (300, 500))[0]),
        [],
        Examiner.__call__,
    )
    monkeypatch.setattr(
        Examiner, "__call__", lambda s, job: numbers.append(job.number) or call(s, job)
    )

    def stop(done, total, note):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cracktrace.inspect_files(path, tmp_path / "out", progress=stop)

    assert cracktrace.inspect_files(path, tmp_path / "out").cracks == 1
    assert numbers == list(range(6))


def test_a_coarse_or_truncated_mosaic_is_said_to_be(cli, tmp_path):
    rgb = shaded(corner_cover())
    geotiff(tmp_path / "in/coarse.tif", rgb, UTM[0], UTM[1] @ Affine.scale(250))
    whole = geotiff(tmp_path / "in/cut.tif", rgb).read_bytes()
    (tmp_path / "in/cut.tif").write_bytes(whole[: len(whole) // 2])
    run = cli("inspect", tmp_path / "in", "--out", tmp_path / "out")
    coarse, cut = table(tmp_path / "out/images.csv")

    assert run.status == 1
    assert "too coarse for cracks: a pixel is 500 mm" in coarse["error"]
    assert "truncated" in cut["error"]


def test_the_real_orthophoto_is_too_coarse(cli, data, tmp_path):
    assert (
        "too coarse" in cli("inspect", data / "field/webodm-orthophoto.tif", "--out", tmp_path).err
    )


def test_a_plain_photo_is_drawn_in_millimetres_with_its_loop_but_put_on_no_map(cli, tmp_path):
    cover = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 60, 1, 4)
    save(tmp_path / "in/a.png", shaded(cover))
    save(tmp_path / "masks/a.png", cover)
    cracktrace.inspect_files(
        tmp_path / "in", tmp_path / "out", masks=tmp_path / "masks", mm_per_px=0.5
    )
    cli("export", tmp_path / "out", "--format", "dxf", "--out", tmp_path / "a.dxf")
    (line,) = ezdxf.readfile(tmp_path / "a.dxf").modelspace().query("LWPOLYLINE")
    ring = shapely.LineString(line.get_points("xy"))

    assert ring.is_ring
    assert ring.length == pytest.approx(np.pi * 60, rel=0.015)
    assert (
        cli("export", tmp_path / "out", "--format", "gpkg", "--out", tmp_path / "a.gpkg").status
        == 2
    )
    assert not (tmp_path / "a.gpkg").exists()


@pytest.mark.parametrize(
    ("factor", "options"), [(257, {"nodata": 0, "tiled": True}), (4.3, {}), (1 / 255, {})]
)
def test_a_deep_corridor_is_shown_as_a_photo_of_it_would_be(tmp_path, factor, options):
    strip = (cracked_concrete(1, (40, 320))[0] * float(factor)).astype("u2" if factor > 1 else "f4")
    whole = np.zeros((1800, 1800, 3), strip.dtype)
    whole[1450:1490, 560:880] = strip
    mosaic = open_mosaic(geotiff(tmp_path / "m.tif", whole, compress="lzw", **options))
    shown, _ = read_window(mosaic, range(1450, 1490), range(560, 880))

    assert np.abs(shown - read_photo(strip).astype(int)).max() <= 2
    assert 100 < shown.mean() < 200


RASTER_TYPE, MODEL_TYPE, UNIT = (1025, 0, 1, 1), (1024, 0, 1, 1), (3076, 0, 1)


@pytest.mark.parametrize(
    ("keys", "mm_per_px"),
    [
        ((), 1.98),
        (RASTER_TYPE, 1.98),
        (MODEL_TYPE, 1.98),
        ((*MODEL_TYPE, *UNIT, 9002), 1.98),
        ((*UNIT, 9001), 2),
    ],
)
def test_only_a_named_unit_overrules_the_user_and_that_is_said(cli, tmp_path, keys, mm_per_px):
    path, keys = tmp_path / "m.tif", (1, 1, 0, len(keys) // 4, *keys)
    tags = [(33550, "d", 3, (0.002, 0.002, 0)), (33922, "d", 6, (0, 0, 0, 7, 9, 0))]
    pixels = shaded(corner_cover()[:100, :100])
    tifffile.imwrite(path, pixels, extratags=[*tags, (34735, "H", len(keys), keys)])
    run = cli("inspect", path, "--out", tmp_path / "out", "--mm-per-px", 1.98, "--roi", "0,0,50,50")

    assert float(table(tmp_path / "out/images.csv")[0]["mm_per_px"]) == mm_per_px
    assert ("--mm-per-px does not apply" in run.err) == (mm_per_px == 2)
    assert "m.tif: --roi does not apply" in run.err


def test_options_without_effect_are_named(cli, tmp_path):
    save(tmp_path / "in/a.png", shaded(corner_cover()))
    save(tmp_path / "masks/a.png", corner_cover() > 0)
    idle = {"--sensitivity": 0.7, "--frame-step": 2, "--scale-error-percent": 3}
    command = ("inspect", tmp_path / "in", "--out", tmp_path / "out", "--masks", tmp_path / "masks")

    assert not any(name in cli(*command).err for name in idle)
    said = cli(*command, *(word for pair in idle.items() for word in pair)).err
    assert all(name in said for name in idle)


def with_world_file(path, ending, pixels):
    path.with_suffix(ending).parent.mkdir(exist_ok=True)
    path.with_suffix(ending).write_text(
        "0.0005\r\n0\r\n0\r\n-0.0005\r\n500000.00025\r\n5400000\r\n"
    )
    return save(path, pixels)


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("m.tif", ".tfw"),
        ("m.jpg", ".jgw"),
        ("M.JPG", ".JGW"),
        ("m.jpeg", ".jpegw"),
        ("m.png", ".pgw"),
        ("m.bmp", ".wld"),
    ],
)
def test_a_world_file_gives_a_scale_and_a_place(cli, tmp_path, name, ending):
    path = with_world_file(tmp_path / "in" / name, ending, shaded(corner_cover()))
    path.with_suffix(".prj").write_text(pyproj.CRS("EPSG:32632").to_wkt("WKT1_ESRI"))
    save(tmp_path / "masks/m.png", corner_cover() > 0)
    cli("inspect", path, "--out", tmp_path / "out", "--masks", tmp_path / "masks")
    cli("export", tmp_path / "out", "--format", "geojson", "--out", tmp_path / "c.geojson")
    (feature,) = json.loads((tmp_path / "c.geojson").read_text())["features"]
    on_line = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform(
        500_000.15, 5_400_000 - 0.025
    )

    assert feature["properties"]["length_mm"] == pytest.approx(400, rel=0.005)
    assert shapely.geometry.shape(feature["geometry"]).distance(shapely.Point(on_line)) < 2e-9


def test_a_world_file_alone_gives_no_scale_and_asks_for_the_unit(tmp_path):
    path = with_world_file(tmp_path / "m.png", ".pgw", shaded(corner_cover()[:100, :100]))
    with pytest.warns(UserWarning, match="`distance_m` does not apply"):
        result = cracktrace.inspect(path, distance_m=2)

    assert result.mm_per_px is None
    assert "metres, pass `mm_per_px` 0.5; if feet, 0.1524" in result.notes[0]


def test_a_truncated_picture_with_a_world_file_fails(tmp_path):
    path = with_world_file(tmp_path / "m.jpg", ".jgw", cracked_concrete()[0])
    path.write_bytes(path.read_bytes()[:3000])

    with pytest.raises(cracktrace.ImageError, match="truncated"):
        cracktrace.inspect(path)


def test_python_and_the_command_agree_on_a_geotiff(tmp_path, small_tiles):
    path = geotiff(tmp_path / "m.tif", cracked_concrete(1, (180, 320))[0])
    cracktrace.inspect_files(path, tmp_path / "out")
    (row,), result = table(tmp_path / "out/cracks.csv"), cracktrace.inspect(path)

    for column in ("length_mm", "width_mean_mm", "width_max_mm"):
        assert getattr(result.cracks[0], column) == pytest.approx(float(row[column]), rel=0.002)
    with rasterio.open(tmp_path / "out/masks/m.tif") as mask:
        assert np.array_equal(result.mask, mask.read(1) > 0)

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
from fixtures import cracked_concrete, save, shaded, table
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine

import cracktrace
from cracktrace.pipeline import tiles
from cracktrace.pipeline.jobs import Examiner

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

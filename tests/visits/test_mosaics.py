"""Mosaics, whose coordinates are only roughly right."""

import cv2
import numpy as np
import pytest
from fixtures import save
from visiting import LONG, SHORT, crack, label, statuses, wall
from walls import bare_wall

import cracktrace
from cracktrace.core.homography import transform
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.movement import move_bank
from cracktrace.visits import mosaics

rasterio = pytest.importorskip("rasterio")
pyproj = pytest.importorskip("pyproj")

UTM = "EPSG:32633"
CORNER = rasterio.Affine(0.002, 0, 500_000, 0, -0.002, 5_760_000)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(mosaics, "_TILE_PX", 400)
    monkeypatch.setattr(mosaics, "_VIEW_PX", 400)


def fly(folder, canvas, traced, place=CORNER, crs=UTM, zoom=1.0, shown=np.s_[:]):
    rgb, alpha = photograph(np.random.default_rng(0), canvas), np.zeros(canvas.shape[:2], np.uint8)
    alpha[shown] = 255
    bands, cover = (
        cv2.resize(one, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        for one in (np.dstack([rgb, alpha]), label(traced, canvas.shape))
    )
    (folder / "in").mkdir(parents=True)
    size, place = bands.shape[1::-1], place @ rasterio.Affine.scale(1 / zoom)
    kinds = {"photometric": "rgb", "alpha": "yes"}
    with rasterio.open(
        folder / "in/m.tif", "w", "GTiff", *size, 4, crs, place, "uint8", **kinds
    ) as file:
        file.write(np.moveaxis(bands, -1, 0))
    save(folder / "masks/m.png", cover > 0.3)
    cracktrace.inspect_files(folder / "in", folder / "results", masks=folder / "masks", workers=1)
    return folder / "results"


def test_mosaics_pair_by_coordinates_and_then_by_content(tmp_path):
    beyond = crack((1250, 200), (1300, 500))
    earlier = fly(tmp_path / "a", wall(LONG), [LONG], shown=np.s_[:, :1150])
    # In another system, and 0.7 m off: farther than a tile overlaps its own place.
    to_site = pyproj.Transformer.from_crs(UTM, "EPSG:32632", always_xy=True)
    corners = [to_site.transform(*CORNER @ xy) for xy in ((330, 100), (331, 100), (330, 101))]
    origin, right, down = np.array(corners)
    place = rasterio.Affine(*np.column_stack([right - origin, down - origin, origin]).flat)
    canvas = move_bank(wall(LONG, SHORT, beyond), LONG.points_xy, 2)
    later = fly(tmp_path / "b", canvas, [LONG, SHORT, beyond], place, "EPSG:32632", zoom=0.8)

    comparison = cracktrace.compare(earlier, later, out=tmp_path / "changes")

    new, grown, _ = comparison.changes
    assert statuses(comparison) == ["new", "grown", "not_covered"]
    assert comparison.changes[2].flags == ("outside",)
    assert grown.opening.mm == pytest.approx(4, abs=0.4)
    assert new.length.mm == pytest.approx(2 * SHORT.length_px, rel=0.08)
    landed_xy = transform(np.array(comparison.pairs[0].homography), LONG.points_xy)
    assert landed_xy == pytest.approx(0.8 * LONG.points_xy, abs=2)


@pytest.mark.parametrize("fault", ["elsewhere", "resurfaced"])
def test_coordinates_or_content_alone_make_no_pair(tmp_path, fault):
    earlier = fly(tmp_path / "a", wall(LONG), [LONG])
    place = CORNER @ rasterio.Affine.translation(50_000 * (fault == "elsewhere"), 0)
    later = fly(
        tmp_path / "b", wall(LONG, base=bare_wall(int(fault == "resurfaced"))), [LONG], place
    )

    with pytest.raises(cracktrace.UsageError, match="overlap on the map"):
        cracktrace.compare(earlier, later, out=tmp_path / "changes")

"""What the tests of the review share."""

import numpy as np
import rasterio
from scipy.spatial import KDTree

from cracktrace.core.polylines import resample
from cracktrace.core.readings import join_points
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.strokes import Stroke, draw
from cracktrace.review import edits


def roughly(line_xy):
    corners = np.linspace(0, len(line_xy) - 1, 7, dtype=int)
    return edits.Draw(points_xy=(line_xy[corners] + (0, 6)).tolist(), reach_px=22)


def number_at(session, y):
    cracks = session.results.photo("a.png").cracks
    return min(cracks, key=lambda crack: abs(crack.widest_xy[1] - y)).number


def save_mosaic(path, rgb):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(0.002, 0, 5e5, 0, -0.002, 5e6)}
    with rasterio.open(path, "w", "GTiff", *rgb.shape[1::-1], 3, dtype="uint8", **place) as file:
        file.write(np.moveaxis(rgb, -1, 0))


def render(*lines, shape=(300, 640)):
    """Each line is its corners and its width."""
    rng, mask = np.random.default_rng(1), np.zeros(shape, bool)
    canvas = surfaces.concrete(rng, mask.shape)
    for corners_xy, width_px in lines:
        stroke = Stroke.through(resample(np.array(corners_xy, float)), width_px)
        area = draw(canvas, stroke, np.full(3, 25.0))
        mask[area.pixels] |= area.coverage >= 0.5
    return photograph(rng, canvas), mask


def edit_at_random(rng, photo):
    crack, other = rng.choice(photo.cracks, 2)
    line_xy = rng.choice(crack.branches).points_xy
    start, stop = np.sort(rng.integers(len(line_xy), size=2))
    along_xy = (line_xy[start : stop + 1 : 5] + rng.normal(0, 2, 2)).tolist()
    away_xy = [along_xy[0], (along_xy[0] + rng.normal(0, 80, 2)).tolist()]
    choices = [
        edits.Erase(points_xy=along_xy, reach_px=rng.uniform(3, 30)),
        edits.Erase(points_xy=along_xy[:1]),
        edits.Split(points_xy=along_xy[:1]),
        edits.Split(points_xy=away_xy),
        edits.Draw(points_xy=along_xy),
        edits.Draw(points_xy=away_xy, as_drawn=True),
        edits.Draw(points_xy=[along_xy[0], other.widest_xy]),
        edits.Join(cracks=[crack.number, other.number]),
        edits.Reject(cracks=[crack.number]),
        edits.Accept(cracks=[crack.number]),
        edits.DismissWidth(crack=crack.number),
        edits.EnterGauge(xy=along_xy[0], width="0.4 mm", is_widest=rng.random() < 0.5),
    ]
    return choices[rng.integers(len(choices))]


def check_mask(photo, widest_px=9):
    """Every line lies on the mask, and every pixel of the mask beside a line."""
    lines_xy = [join_points(crack.branches) for crack in photo.cracks]
    points_xy, pixels_xy = np.vstack([np.empty((0, 2)), *lines_xy]), photo.outline.pixels_xy
    assert KDTree(pixels_xy).query(points_xy)[0].max(initial=0) <= widest_px / 2
    assert KDTree(points_xy).query(pixels_xy)[0].max(initial=0) <= widest_px + 6
    assert len({crack.id for crack in photo.cracks}) == len(photo.cracks)

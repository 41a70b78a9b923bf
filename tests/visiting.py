"""Visits to a rendered wall. Their masks are given, so that no model decides what is traced."""

import cv2
import numpy as np
from fixtures import save
from PIL import Image
from walls import bare_wall, shoot

import cracktrace
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.strokes import Stroke, draw
from cracktrace.research.synthetic.tilted_view import aim_at

SHAPE, MIDDLE = (480, 640), (750, 450)
TURNED = {"tilt_deg": 10, "towards_deg": 50, "roll_deg": 6}


def crack(start_xy, end_xy, width_px=3.0, seed=0):
    """A ragged line from one point to another."""
    chord = complex(*np.subtract(end_xy, start_xy))
    line = grow_line(
        np.random.default_rng(seed), np.zeros(2), 0, abs(chord), grain_px=3, smooth=True
    )
    line = line @ (1, 1j)
    line = line * chord / line[-1]
    return Stroke.through(np.column_stack([line.real, line.imag]) + start_xy, width_px)


def part(stroke, start, stop):
    return Stroke(stroke.points_xy[start:stop], stroke.width_px[start:stop])


LONG = crack((500, 380), (1000, 400))
SHORT = crack((620, 560), (800, 580), seed=1)


def wall(*strokes, level=30, base=None):
    canvas = (bare_wall() if base is None else base).copy()
    for stroke in strokes:
        draw(canvas, stroke, np.full(3, float(level)))
    return canvas


def label(strokes, shape):
    canvas = np.zeros((*shape[:2], 3), np.float32)
    for stroke in strokes:
        draw(canvas, stroke, np.ones(3))
    return canvas[..., 0]


def visit(
    folder, canvas, traced, *views, shape=SHAPE, taken=None, gain=1.0, blur_px=0.6, **options
):
    """Photograph a wall once for each view, which holds arguments of `aim_at`, and inspect that."""
    exif, cover = Image.Exif(), label(traced, canvas.shape)
    if taken:
        exif.get_ifd(0x8769)[0x9003] = taken
    for number, view in enumerate(views or [{}]):
        name, view = (
            f"{folder.name}-{number}",
            aim_at(**{"centre_xy": MIDDLE, "photo_shape": shape} | view),
        )
        seed = list(name.encode())
        rgb = shoot(canvas, view, shape, gain=gain, seed=seed, blur_px=blur_px)
        save(folder / "photos" / f"{name}.jpg", rgb, quality=92, exif=exif)
        save(folder / "masks" / f"{name}.png", cv2.warpPerspective(cover, view, shape[::-1]) > 0.3)
    cracktrace.inspect_files(
        folder / "photos", folder / "results", masks=folder / "masks", **options
    )
    return folder / "results"


def statuses(comparison):
    return [str(change.status) for change in comparison.changes]


def holds(delta, true):
    return delta.interval[0] <= true <= delta.interval[1]

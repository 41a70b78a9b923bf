"""Generated inputs whose right answers are known."""

import csv

import numpy as np
import pytest
from PIL import Image

from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line
from cracktrace.research.synthetic.strokes import Stroke, draw

HOSTILE = '<img src=x onerror="window.ran=1">.png'


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(pixels, np.ndarray):
        pixels = Image.fromarray(pixels * np.uint8(255) if pixels.dtype == bool else pixels)
    pixels.save(path, **options)
    return path


def save_video(path, frames):
    av = pytest.importorskip("av")
    with av.open(path, "w") as video:
        height, width, _ = frames[0].shape
        stream = video.add_stream("mpeg4", rate=10, width=width, height=height)
        for rgb in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
        video.mux(stream.encode())


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def bar(length_px, width_px, degrees=0.0, *, side_px=None):
    """A rectangle through the middle of a square, as each pixel's covered share."""
    side_px = side_px or int(length_px + 2 * width_px + 40)
    y, x = np.indices((side_px, side_px)) - side_px / 2 + 0.2
    turned = (x - 1j * y) * np.exp(-1j * np.radians(degrees))
    along = np.clip(length_px / 2 + 0.5 - np.abs(turned.real), 0, 1)
    across = np.abs(turned.imag)
    return along * np.clip(
        np.minimum(across + 0.5, width_px / 2) - np.maximum(across - 0.5, -width_px / 2), 0, 1
    )


def shaded(cover, *, floor=20, surface=170, blur_px=0.7):
    canvas = np.repeat((surface + (floor - surface) * cover.astype(float))[..., None], 3, axis=2)
    return photograph(np.random.default_rng(0), canvas.astype(np.float32), blur_px=blur_px)


def cracked_concrete(seed=0, shape=(200, 320), width_px=4.0):
    """Return a photo with one crack, the crack's mask and its centre line."""
    rng = np.random.default_rng(seed)
    canvas = surfaces.concrete(rng, shape)
    start_xy = np.array([25.0, shape[0] / 2])
    line_xy = grow_line(rng, np.zeros(2), 0, shape[1] - 50, grain_px=4)
    line_xy[:, 1] -= np.linspace(0, line_xy[-1, 1], len(line_xy))
    stroke = Stroke.through(start_xy + line_xy, width_px)
    area = draw(canvas, stroke, np.full(3, 25.0))
    mask = np.zeros(shape, bool)
    mask[area.pixels] = area.coverage >= 0.5
    return photograph(rng, canvas), mask, stroke


def sound_concrete(seed=0, shape=(120, 160)):
    rng = np.random.default_rng(seed)
    return photograph(rng, surfaces.concrete(rng, shape))


def labelled_set(folder, count=4, shape=(96, 128), *, first_seed=0):
    for seed in range(first_seed, first_seed + count):
        photo, mask, _ = cracked_concrete(seed, shape)
        save(folder / "images" / f"{seed}.png", photo)
        save(folder / "masks" / f"{seed}.png", mask)
    return folder

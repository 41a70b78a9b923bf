"""Rendered walls, and photos of them whose places are known."""

import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from fixtures import save, table

import cracktrace
from cracktrace.export.marker_card import card_picture
from cracktrace.research.synthetic import surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.strokes import Stroke, draw
from cracktrace.research.synthetic.tilted_view import aim_at

SHAPE = (480, 640)
MM_PER_PX = 0.5
_ALONG = np.arange(250.0, 1250)
# Their widths are 2 mm and 1 mm.
LONG = Stroke.through(np.column_stack([_ALONG, 380 + 25 * np.sin(_ALONG / 70)]), 4.0)
SHORT = Stroke.through(np.linspace((880, 520), (1120, 660), 279), 2.0)
LONG_MM, SHORT_MM = LONG.length_px * MM_PER_PX, SHORT.length_px * MM_PER_PX
VIEWS = {
    f"{number}.jpg": aim_at(
        (x, y), SHAPE, zoom=zoom, tilt_deg=12, towards_deg=70 * number, roll_deg=number - 3
    )
    for number, (x, y, zoom) in enumerate(
        [
            (420, 560, 1.0),
            (750, 560, 1.05),
            (1080, 560, 1.0),
            (420, 320, 1.1),
            (750, 350, 1.4),
            (1080, 320, 1.05),
        ],
        start=1,
    )
}


@cache
def bare_wall(seed=0, shape=(900, 1500)):
    """A float canvas, which its callers must not paint on."""
    return surfaces.concrete(np.random.default_rng(seed), shape)


@cache
def cracked_wall(seed=0):
    """Return a wall with two cracks and a 60 mm card that only 1.jpg shows, and its mask."""
    canvas = bare_wall(seed).copy()
    mask = np.zeros(canvas.shape[:2], np.float32)
    for stroke in (LONG, SHORT):
        draw(canvas, stroke, np.full(3, 25.0))
        cv2.polylines(mask, [np.rint(stroke.points_xy).astype(np.int32)], False, 1, 4)
    card = np.asarray(card_picture(60, 120))[..., None]
    canvas[550:, 220:][: card.shape[0], : card.shape[1]] = 25 + 0.82 * card
    return canvas, mask


def shoot(canvas, view, shape, *, gain=1.0, seed=0, blur_px=0.6):
    seen = cv2.warpPerspective(canvas, view, shape[::-1], borderValue=(90, 90, 90))
    return photograph(np.random.default_rng(seed), seen * np.float32(gain), blur_px=blur_px)


@dataclass(frozen=True)
class Survey:
    """Photos in `root/in` with their true masks, and the results of inspecting them."""

    root: Path

    @property
    def out(self):
        return self.root / "out"

    def add(self, name, view, *, wall=0, **options):
        canvas, mask = cracked_wall(wall)
        save(self.root / "in" / name, shoot(canvas, view, SHAPE, **options), quality=93)
        seen = cv2.warpPerspective(mask, view, SHAPE[::-1]) > 0.5
        save((self.root / "masks" / name).with_suffix(".png"), seen)

    def inspect(self, **options):
        # A rendering has no lens to distort it.
        camera = {"width_px": SHAPE[1], "height_px": SHAPE[0], "fx": 512, "k1": 0}
        given = {"masks": self.root / "masks", "camera": camera, "warn": print}
        return cracktrace.inspect_files(self.root / "in", self.out, **given | options)

    def copy(self, root):
        """The copy's results are read and reported again, but belong to the original's photos."""
        shutil.copytree(self.out, root / "out")
        return replace(self, root=root)

    def table(self, name):
        return table(self.out / f"{name}.csv")

    def report(self):
        return (self.out / "report.html").read_text("utf-8")


def cover_wall(root, names=tuple(VIEWS), folder="wall"):
    survey = Survey(root)
    for seed, name in enumerate(names):
        survey.add(f"{folder}/{name}", VIEWS[name], seed=seed, gain=0.85 + 0.05 * seed)
    return survey

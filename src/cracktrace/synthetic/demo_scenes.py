"""The three surfaces that ``cracktrace demo`` inspects, with the truth about their cracks."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.synthetic import distractors, surfaces
from cracktrace.synthetic.camera import photograph
from cracktrace.synthetic.crack_shapes import grow_line, open_crack
from cracktrace.synthetic.strokes import Stroke, draw
from cracktrace.synthetic.tilted_view import view_homography, view_tilted

SURFACE_MM_PER_PX = 0.1
_SURFACE_SHAPE, _PHOTO_SHAPE = (1700, 2500), (1000, 1600)
_CARD_AT = np.s_[880:, 1460:]
# The greatest width is one that holds over this many of the surface's pixels.
_SUSTAINED_PX = 29


@dataclass(frozen=True, slots=True, eq=False)
class TrueCrack:
    """``points_xy`` is its centre line in the photo."""

    points_xy: Floats
    length_mm: float
    width_mean_mm: float
    width_max_mm: float


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    rgb: Rgb
    cracks: list[TrueCrack]


def demo_scenes(card: Grey) -> dict[str, Scene]:
    """Return a cracked wall, a cracked slab and a sound wall, each with this card on it."""
    rng = np.random.default_rng(3)
    wall = _cast_wall(rng)
    trunk = _crack(rng, wall, (520, 480), 0.12, 1500, 7.0)
    wall_cracks = [
        [trunk, _crack(rng, wall, trunk.points_xy[420], 1.2, 420, 3.5)],
        [_crack(rng, wall, (560, 1230), -0.1, 700, 2.8)],
        [_crack(rng, wall, (560, 720), 1.3, 330, 1.3)],
    ]
    slab = surfaces.concrete(rng, _SURFACE_SHAPE)
    distractors.paint_pores(rng, slab)
    slab_cracks = [
        [_crack(rng, slab, (1150, 440), 1.65, 900, 13.0)],
        [_crack(rng, slab, (1400, 520), 0.15, 520, 2.0)],
    ]
    return {
        "wall": _scene(rng, wall, wall_cracks, card, 22, 80),
        "slab": _scene(rng, slab, slab_cracks, card, 25, -15),
        "sound-wall": _scene(rng, _cast_wall(rng), [], card, 12, 40),
    }


def _scene(
    rng: np.random.Generator,
    canvas: Floats,
    cracks: list[list[Stroke]],
    card: Grey,
    tilt_deg: float,
    towards_deg: float,
) -> Scene:
    canvas[_CARD_AT][: card.shape[0], : card.shape[1]] = 25 + 0.82 * card[..., None]
    view = view_homography(
        _SURFACE_SHAPE,
        _PHOTO_SHAPE,
        zoom=0.86,
        tilt_deg=tilt_deg,
        towards_deg=towards_deg,
        roll_deg=2,
    )
    truths = []
    for strokes in cracks:
        points_xy = np.concatenate([stroke.points_xy for stroke in strokes])
        greatest_px = max(ndimage.median_filter(s.width_px, _SUSTAINED_PX).max() for s in strokes)
        mean_px = np.concatenate([stroke.width_px for stroke in strokes]).mean()
        sizes_px = (sum(stroke.length_px for stroke in strokes), mean_px, greatest_px)
        in_photo_xy = cv2.perspectiveTransform(points_xy[None], view)[0]
        truths.append(TrueCrack(in_photo_xy, *(float(px * SURFACE_MM_PER_PX) for px in sizes_px)))
    return Scene(photograph(rng, view_tilted(canvas, view, _PHOTO_SHAPE), blur_px=0.55), truths)


def _cast_wall(rng: np.random.Generator) -> Floats:
    canvas = surfaces.concrete(rng, _SURFACE_SHAPE)
    for paint in (distractors.paint_run_off, distractors.paint_pores):
        paint(rng, canvas)
    return canvas


def _crack(
    rng: np.random.Generator,
    canvas: Floats,
    start_xy: Floats | tuple[float, float],
    heading_rad: float,
    length_px: float,
    width_px: float,
) -> Stroke:
    line_xy = grow_line(
        rng, np.array(start_xy, float), heading_rad, length_px, grain_px=7 + width_px
    )
    stroke = open_crack(rng, line_xy, width_px, tapers=(True, True))
    draw(canvas, stroke, np.array([24.0, 21.0, 19.0]))
    return stroke

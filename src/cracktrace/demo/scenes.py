"""The wall that ``cracktrace demo`` inspects, the truth about its cracks, and photos of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from cracktrace.core.arrays import Floats, Grey, Rgb
from cracktrace.research.synthetic import distractors, surfaces
from cracktrace.research.synthetic.camera import photograph
from cracktrace.research.synthetic.crack_shapes import grow_line, open_crack
from cracktrace.research.synthetic.movement import move_bank
from cracktrace.research.synthetic.strokes import Stroke, draw
from cracktrace.research.synthetic.tilted_view import aim_at, view_tilted

WALL_MM_PER_PX = 0.1
PHOTO_SHAPE = (960, 1280)
_WALL_SHAPE = (2200, 3800)
_CARD_AT = np.s_[1200:, 1700:]
# Two rows of three, as one would walk along the wall.
_PHOTO_CENTRES_XY = [(x, y) for y in (780, 1420) for x in (1020, 1900, 2780)]
_CRACK_COLOUR = np.array([24.0, 21.0, 19.0])
# The greatest width is one that holds over this many of the wall's pixels.
_SUSTAINED_PX = 29
_OPENED_PX = 2


@dataclass(frozen=True, slots=True, eq=False)
class TrueCrack:
    """``strokes`` are its branches, in the wall's pixels."""

    name: str
    strokes: Sequence[Stroke]

    @property
    def points_xy(self) -> Floats:
        return np.concatenate([stroke.points_xy for stroke in self.strokes])

    @property
    def length_mm(self) -> float:
        return WALL_MM_PER_PX * sum(stroke.length_px for stroke in self.strokes)

    @property
    def width_max_mm(self) -> float:
        widths_px = (ndimage.median_filter(one.width_px, _SUSTAINED_PX) for one in self.strokes)
        return WALL_MM_PER_PX * float(max(map(np.max, widths_px)))


class Wall(NamedTuple):
    """``concrete`` is a float canvas, without the cracks or the card."""

    concrete: Floats
    cracks: list[TrueCrack]


class TrueChange(NamedTuple):
    name: str
    status: str
    points_xy: Floats
    length_mm: float
    opening_mm: float


class Shot(NamedTuple):
    """``view`` takes the wall's pixels to the photo's."""

    rgb: Rgb
    view: Floats


def build_wall() -> Wall:
    # Each has its own numbers, so that a change to the concrete moves no crack.
    rng, concrete_rng = np.random.default_rng(3), np.random.default_rng(4)
    concrete = surfaces.concrete(concrete_rng, _WALL_SHAPE)
    for paint in (distractors.paint_run_off, distractors.paint_pores):
        paint(concrete_rng, concrete)
    trunk = _grow_crack(rng, (560, 620), 0.1, 2900, 6.0)
    cracks = [
        TrueCrack("long", [trunk, _grow_crack(rng, trunk.points_xy[620], 1.35, 800, 3.5)]),
        TrueCrack("wide", [_grow_crack(rng, (2750, 1170), 1.9, 620, 11.0)]),
        TrueCrack(
            "fine", [Stroke.through(grow_line(rng, np.array([620, 1680]), 0, 900, grain_px=9), 2.2)]
        ),
    ]
    return Wall(concrete, cracks)


def age_wall(wall: Wall) -> tuple[Wall, list[TrueChange]]:
    """Return the wall a year later, with its cracks painted on, and what has become of each."""
    rng, canvas = np.random.default_rng(5), wall.concrete.copy()
    long, wide, fine = wall.cracks
    onward = _grow_crack(rng, fine.points_xy[-25], 0.7, 325, 2.2)
    new = _grow_crack(rng, (1500, 1000), -0.15, 550, 2.5)
    for stroke in (*long.strokes, *wide.strokes, *fine.strokes, onward, new):
        draw(canvas, stroke, _CRACK_COLOUR)
    changes = [
        TrueChange(long.name, "grown", long.points_xy, 0, _OPENED_PX * WALL_MM_PER_PX),
        TrueChange(fine.name, "grown", fine.points_xy, (onward.length_px - 25) * WALL_MM_PER_PX, 0),
        TrueChange("new", "new", new.points_xy, new.length_px * WALL_MM_PER_PX, 0),
        TrueChange(wide.name, "unchanged", wide.points_xy, 0, 0),
    ]
    return Wall(move_bank(canvas, long.strokes[0].points_xy, _OPENED_PX), []), changes


def paint_wall(wall: Wall) -> Floats:
    canvas = wall.concrete.copy()
    for stroke in (stroke for crack in wall.cracks for stroke in crack.strokes):
        draw(canvas, stroke, _CRACK_COLOUR)
    return canvas


def photograph_wall(wall: Wall, card: Grey, seed: int = 0) -> Iterator[Shot]:
    """Yield six overlapping photos, each at its own angle and light. One shows the card."""
    rng, canvas = np.random.default_rng(seed), paint_wall(wall)
    canvas[_CARD_AT][: card.shape[0], : card.shape[1]] = 25 + 0.82 * card[..., None]
    for centre_xy in _PHOTO_CENTRES_XY:
        view = aim_at(
            centre_xy,
            PHOTO_SHAPE,
            zoom=rng.uniform(0.84, 0.92),
            tilt_deg=rng.uniform(6, 16),
            towards_deg=rng.uniform(0, 360),
            roll_deg=rng.uniform(-3, 3),
        )
        seen = view_tilted(canvas, view, PHOTO_SHAPE) * np.float32(rng.uniform(0.88, 1.08))
        yield Shot(photograph(rng, seen, blur_px=0.55), view)


def _grow_crack(
    rng: Generator,
    start_xy: Floats | tuple[float, float],
    heading_rad: float,
    length_px: float,
    width_px: float,
) -> Stroke:
    line_xy = grow_line(
        rng, np.array(start_xy, float), heading_rad, length_px, grain_px=7 + width_px
    )
    return open_crack(rng, line_xy, width_px, tapers=(True, True))

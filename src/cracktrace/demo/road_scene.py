"""A known road, the truth about each part of it, and what a camera on a car sees of it."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import shapely
from numpy.random import Generator
from scipy.spatial import Voronoi

from cracktrace.core.arrays import Floats, Rgb
from cracktrace.core.homography import transform
from cracktrace.research.synthetic.noise import blotches, clouds

LANE_M, HEIGHT_M = 3.5, 1.5
NEAR_M, FAR_M = 2.4, 7.0
"""How far ahead the lane is marked."""
BLOCK_M = 20
KEY_COLOURS = {
    "sealed": (20, 20, 220),
    "alligator": (60, 200, 60),
    "pothole": (220, 30, 30),
    "patch": (220, 220, 40),
}
"""A keyed road shows each distress in a colour of its own, which takes no model to tell."""

_PITCH_DEG, _FOCAL_PER_WIDTH = 14, 0.6
_PX_PER_M, _HALF_WIDTH_M, _TILE_M, _VIEW_M = 250, 3.2, 10, (1, 30)
_TILE_SHAPE = (_TILE_M * _PX_PER_M, round(2 * _HALF_WIDTH_M * _PX_PER_M))
_SUBPIXEL_BITS = 4
_NATURAL = {
    "sealed": (24, 24, 27),
    "alligator": None,
    "pothole": (52, 47, 42),
    "patch": (72, 72, 76),
}
_CRACK_COLOUR, _VERGE = (34, 32, 30), (84, 104, 62)


@dataclass(frozen=True, slots=True)
class TrueDistress:
    """``shape`` is in metres right of the lane's middle, and along the road."""

    kind: str
    shape: shapely.Geometry
    width_m: float = 0


def lay_out_road(blocks: int, seed: int = 0) -> list[TrueDistress]:
    """Return the distress of so many blocks of 20 m, which are good, fair and poor in turn."""
    rng, laid = np.random.default_rng(seed), []
    for block in range(blocks):
        at, side = block * BLOCK_M, rng.choice([-1, 1])
        laid.append(TrueDistress("transverse", _wander(rng, (-1.5, at + 8), (1.5, at + 8.2)), 0.02))
        if block % 3 == 0:
            laid += [
                TrueDistress("sealed", _wander(rng, (0.1, at + 10), (0, at + 17)), 0.05),
                TrueDistress("patch", shapely.box(-1.5, at + 12, -0.5, at + 14.5)),
            ]
        elif block % 3 == 1:
            line = _wander(rng, (0.9 * side, at + 9.5), (0.8 * side, at + 18.5))
            laid += [
                TrueDistress("longitudinal", line, 0.012),
                TrueDistress("transverse", _wander(rng, (-1.4, at + 4), (0.6, at + 3.8)), 0.025),
            ]
        else:
            line = _wander(rng, (-0.9 * side, at + 9), (-0.9 * side, at + 19))
            laid += [
                TrueDistress("longitudinal", line, 0.025),
                TrueDistress("alligator", shapely.box(0.3 * side, at + 10, 1.5 * side, at + 18)),
            ]
        if block % 3:
            hole = shapely.Point(rng.uniform(-1, 1), at + 6).buffer(rng.uniform(0.2, 0.3))
            laid.append(TrueDistress("pothole", hole))
    return laid


def measure_truth(laid: list[TrueDistress], start_m: float, end_m: float) -> dict[str, float]:
    """Return a section's quantities under the names of sections.csv."""
    section = shapely.box(-LANE_M / 2, start_m, LANE_M / 2, end_m)
    truth = dict.fromkeys(("longitudinal_m", "transverse_m", "sealed_m", "alligator_m2"), 0.0)
    truth |= dict.fromkeys(("patch_m2", "pothole_m2", "potholes", "cracking_percent"), 0.0)
    for one in laid:
        if not (part := one.shape.intersection(section)).is_empty:
            truth[f"{one.kind}_m" if one.width_m else f"{one.kind}_m2"] += part.area or part.length
            truth["potholes"] += one.kind == "pothole"
            if one.kind in ("longitudinal", "alligator"):  # Each lies in one wheel path, alone.
                path_m2 = (part.bounds[3] - part.bounds[1]) * 39 * 0.0254
                truth["cracking_percent"] += 100 * path_m2 / section.area
    return truth


def _wander(
    rng: Generator, start: tuple[float, float], end: tuple[float, float]
) -> shapely.LineString:
    points = np.linspace(start, end, int(np.hypot(*np.subtract(end, start)) / 0.12) + 2)
    return shapely.LineString(points + rng.normal(0, 0.012, points.shape))


class RoadCamera:
    """It looks ahead from the middle of the lane, over a bonnet."""

    def __init__(
        self, laid: list[TrueDistress], size_px: tuple[int, int], *, is_keyed: bool = False
    ) -> None:
        self._laid, self._size_px, self._is_keyed = laid, size_px, is_keyed
        self._asphalt = _pave(np.random.default_rng(1), 0.5 if is_keyed else 1)
        self._paint_tile = lru_cache(maxsize=5)(self._paint)

    @property
    def lane(self) -> str:
        """The marks that a user would make."""
        marks_m = np.array([[x * LANE_M / 2, y] for x in (-1, 1) for y in (NEAR_M, FAR_M)])
        return " ".join(f"{x:.0f},{y:.0f}" for x, y in transform(self._aim(0), marks_m))

    def photograph(self, at_m: float, *, sway_m: float = 0, nod_deg: float = 0) -> Rgb:
        width, height = self._size_px
        rgb = np.full((height, width, 3), (150, 165, 180), np.uint8)
        first, last = ((at_m + ahead_m) // _TILE_M for ahead_m in _VIEW_M)
        for number in range(int(last), int(first) - 1, -1):
            start_m = number * _TILE_M - at_m
            halvings = 0 if start_m < 7 else 1 if start_m < 14 else 2
            tile, step_m = self._paint_tile(number)[halvings], 2**halvings / _PX_PER_M
            behind = max(0, int((_VIEW_M[0] - start_m) / step_m))
            to_road = np.array(
                [
                    [step_m, 0, -_HALF_WIDTH_M - sway_m],
                    [0, step_m, start_m + behind * step_m],
                    [0, 0, 1],
                ]
            )
            to_photo = self._aim(nod_deg) @ to_road
            ends = transform(to_photo, np.array([[0, len(tile) - behind], [0, 0]]))[:, 1]
            top, bottom = np.rint(ends).clip(0, height).astype(int).tolist()
            if bottom > top and behind < len(tile):
                # Twice as many rows are drawn, as a sensor gathers all the road in each.
                to_band = np.array([[1, 0, 0], [0, 2, 0.5 - 2 * top], [0, 0, 1]]) @ to_photo
                band = cv2.warpPerspective(
                    tile[behind:],
                    to_band,
                    (width, 2 * (bottom - top)),
                    borderMode=cv2.BORDER_REPLICATE,
                )
                rgb[top:bottom] = cv2.resize(
                    band, (width, bottom - top), interpolation=cv2.INTER_AREA
                )
        cv2.ellipse(
            rgb, (width // 2, height), (width * 2 // 3, height // 12), 0, 0, 360, (40, 50, 70), -1
        )
        return rgb

    def _aim(self, nod_deg: float) -> Floats:
        """Return the homography from metres right and ahead to pixels."""
        (width, height), pitch = self._size_px, np.radians(_PITCH_DEG + nod_deg)
        focal_px, sin, cos = _FOCAL_PER_WIDTH * width, np.sin(pitch), np.cos(pitch)
        lens = np.array([[focal_px, 0, width / 2], [0, focal_px, height / 2], [0, 0, 1]])
        return np.asarray(lens @ [[1, 0, 0], [0, -sin, HEIGHT_M * cos], [0, cos, HEIGHT_M * sin]])

    def _paint(self, number: int) -> list[Rgb]:
        """Return ten metres of road at full, half and quarter size."""
        tile = np.roll(self._asphalt, 777 * number, axis=0)
        window = shapely.box(
            -_HALF_WIDTH_M, number * _TILE_M - 1, _HALF_WIDTH_M, (number + 1) * _TILE_M + 1
        )

        def place(shape: shapely.Geometry) -> list[Floats]:
            points_m = shapely.get_coordinates(shape) - (-_HALF_WIDTH_M, number * _TILE_M)
            return [np.rint(points_m * _PX_PER_M * 2**_SUBPIXEL_BITS).astype(np.int32)]

        def fill(canvas: Rgb, shape: shapely.Geometry, colour: tuple[int, int, int]) -> None:
            cv2.fillPoly(canvas, place(shape), colour, cv2.LINE_8, _SUBPIXEL_BITS)

        dark = (0, 0, 0) if self._is_keyed else _CRACK_COLOUR
        for one in (one for one in self._laid if one.shape.intersects(window)):
            colour = (KEY_COLOURS if self._is_keyed else _NATURAL).get(one.kind, dark)
            if one.width_m:
                # A polygon is filled with its outline, which adds a pixel.
                band = one.shape.buffer((one.width_m - 1 / _PX_PER_M) / 2)
                fill(tile, band, colour or dark)
            elif colour is not None:
                fill(flat := tile.copy(), one.shape, colour)
                tile = cv2.addWeighted(tile, 0.3, flat, 0.7, 0)
            if one.kind == "alligator":
                for edge in _break_up(one.shape):
                    fill(tile, edge.buffer(0.004), dark)
        half = cv2.pyrDown(tile)
        return [tile, half, cv2.pyrDown(half)]


def _pave(rng: Generator, roughness: float) -> Rgb:
    light = 0.03 * clouds(rng, _TILE_SHAPE, 150) + 0.1 * blotches(rng, _TILE_SHAPE, 2.5)
    light += 0.05 * blotches(rng, _TILE_SHAPE, 7)
    across_m = abs(np.arange(_TILE_SHAPE[1]) / _PX_PER_M - _HALF_WIDTH_M)[:, None]
    colours = np.where(
        (across_m > LANE_M / 2) & (across_m < LANE_M / 2 + 0.12), 205, (124, 122, 120)
    )
    paved = ((1 + roughness * light[..., None]) * colours.astype(np.float32)).clip(0, 255)
    return np.asarray(np.where(across_m > 2.7, _VERGE, paved), np.uint8)


def _break_up(area: shapely.Geometry) -> list[shapely.Geometry]:
    """Return the cracks between pieces of about a quarter of a metre."""
    rng, bounds = np.random.default_rng(2), np.reshape(area.buffer(0.5).bounds, (2, 2))
    cells = Voronoi(
        rng.uniform(bounds[0], bounds[1], (int(np.ptp(bounds, axis=0).prod() / 0.06), 2))
    )
    edges = (shapely.LineString(cells.vertices[e]) for e in cells.ridge_vertices if min(e) >= 0)
    return [part for edge in edges if (part := edge.intersection(area)).length]

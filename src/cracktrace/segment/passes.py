"""What a network saw of a picture, at each size of its pyramid."""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Ints, Mask

_LOG_ODDS = np.log(np.arange(1, 257) / np.arange(256, 0, -1))
_NEXT_PIXELS = np.array([-1, 0, 1])[:, None, None]


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    """One size of the picture, with the crack's probability from 0 to 255.

    Attributes:
        factor: How many of the picture's pixels one of its own spans.
    """

    grey: Grey
    crack: Grey
    factor: float

    def to_picture(self, own_xy: Floats | Ints) -> Floats:
        return np.asarray((own_xy + 0.5) * self.factor - 0.5)

    def from_picture(self, points_xy: Floats) -> Floats:
        return np.asarray((points_xy + 0.5) / self.factor - 0.5)

    def read_log_odds(self, points_xy: Floats) -> Floats:
        """Return the highest log-odds within one of its own pixels of each point."""
        own_xy = np.rint(self.from_picture(points_xy)).astype(int).T + _NEXT_PIXELS
        last_xy = np.array(self.crack.shape)[::-1, None] - 1
        columns, rows = np.minimum(np.maximum(own_xy, 0), last_xy).swapaxes(0, 1)
        levels = self.crack.take((rows * self.crack.shape[1])[:, None] + columns)
        return np.asarray(_LOG_ODDS[levels.max(axis=(0, 1))])


@dataclass(frozen=True, slots=True, eq=False)
class Passes:
    """
    Attributes:
        levels: The finest first. Each is half the size of the one before.
        shape: The picture's.
        whole_px2: The area of all the mosaic that the picture is a tile of, or else its own.
        sealant: Its probability at ``SEALED_STRIDE``, from a network that sees it.
        areas: The finest level's further maps, at ``AREA_STRIDE`` of its pixels.
        spare_octaves: How often the picture could be halved without loss, if that was tried.
    """

    levels: list[Level]
    shape: tuple[int, int]
    whole_px2: int
    sealant: Grey | None = None
    areas: dict[str, Grey] = field(default_factory=dict)
    spare_octaves: int | None = None

    @property
    def probability(self) -> Grey:
        """The finest map, at the picture's size."""
        finest = self.levels[0]
        return (
            finest.crack if finest.factor == 1 else enlarge(finest.crack, finest.factor, self.shape)
        )

    def keep_inside(self, inside: Mask) -> Self:
        """Return the passes with no crack outside a mask of the picture's shape."""
        levels = []
        for level in self.levels:
            size = level.crack.shape[::-1]
            own = cv2.resize(inside.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
            levels.append(replace(level, crack=level.crack * own))
        return replace(self, levels=levels)


def enlarge(
    levels: Grey, factor: float, shape: tuple[int, ...], origin_xy: Ints | None = None
) -> Grey:
    """Return a window of the picture, at its own size, from a map that is this much smaller."""
    offset_xy = (0.5 + (np.zeros(2) if origin_xy is None else origin_xy)) / factor - 0.5
    to_map = np.array([[1 / factor, 0, offset_xy[0]], [0, 1 / factor, offset_xy[1]]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(levels, to_map, shape[1::-1], None, flags, cv2.BORDER_REPLICATE)

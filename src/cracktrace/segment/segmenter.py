"""A network with its tiling and thresholds, whatever runs it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.numbers import checked_number
from cracktrace.core.polylines import pixels_under
from cracktrace.segment.card import Decision, Tiling
from cracktrace.segment.decision import crack_mask, fused
from cracktrace.segment.tiling import Network, probability_map

# A picture smaller than this shows the network too little to judge.
_MIN_COARSE_SIDE_PX = 32


@dataclass(frozen=True, slots=True, eq=False)
class Passes:
    """``maps`` holds what each pass saw alone, the finest first, and its size over the photo's."""

    probability: Grey
    maps: list[tuple[Grey, float]]
    origin_xy: tuple[int, int] = (0, 0)

    def along(self, points_xy: Floats) -> list[Floats]:
        """Return each pass's highest probability, from 0 to 1, within a pixel of each point."""
        around_xy = np.indices((3, 3)).reshape(2, -1).T[:, None] - 1
        places_xy = points_xy - self.origin_xy + 0.5
        return [
            levels[pixels_under((places_xy * zoom - 0.5 + around_xy).reshape(-1, 2), levels.shape)]
            .reshape(len(around_xy), -1)
            .max(axis=0)
            / 255
            for levels, zoom in self.maps
        ]


@dataclass(frozen=True, slots=True)
class Segmenter:
    network: Network
    tiling: Tiling
    decision: Decision

    def run_passes(self, rgb: Rgb) -> Passes:
        """Run the network at its own scale, and again at a smaller one for wide cracks."""
        seen = shrunk(rgb, self.tiling.shrink)
        result = probability_map(self.network, seen, self.tiling)
        zoom, factor = seen.shape[1] / rgb.shape[1], self.decision.coarse_factor
        maps = [(result, zoom)]
        if factor > 1 and min(result.shape) >= factor * _MIN_COARSE_SIDE_PX:
            coarse = probability_map(self.network, in_blocks(seen, factor), self.tiling)
            result = fused(result, coarse, self.decision.coarse_min_width_px)
            maps.append((coarse, zoom / factor))
        return Passes(cv2.resize(result, rgb.shape[1::-1], interpolation=cv2.INTER_LINEAR), maps)

    def probability(self, rgb: Rgb) -> Grey:
        return self.run_passes(rgb).probability

    def at_sensitivity(self, sensitivity: float) -> "Segmenter":
        return replace(self, decision=self.decision.at_sensitivity(sensitivity))

    def mask(self, rgb: Rgb) -> Mask:
        return crack_mask(self.probability(rgb), self.decision)


def in_blocks(rgb: Rgb, factor: int) -> Rgb:
    """Average square blocks of pixels, which is three times as quick as shrinking by any ratio."""
    below, right = (-side % factor for side in rgb.shape[:2])
    whole = (
        cv2.copyMakeBorder(rgb, 0, below, 0, right, cv2.BORDER_REFLECT) if below or right else rgb
    )
    return shrunk(whole, factor)


def checked_sensitivity(given: object) -> float:
    return checked_number(given, "The sensitivity", (0, 1), "inclusive")


def shrunk(rgb: Rgb, factor: float) -> Rgb:
    if factor == 1:
        return rgb
    size = [max(1, int(side / factor)) for side in (rgb.shape[1], rgb.shape[0])]
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)

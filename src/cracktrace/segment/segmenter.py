"""A network with its tiling and its decision, whatever runs it."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.core.arrays import Grey, Mask, Rgb
from cracktrace.core.numbers import checked_number
from cracktrace.core.pyramid import count_spare_octaves, halve
from cracktrace.segment.card import Decision, Tiling
from cracktrace.segment.decision import decide
from cracktrace.segment.passes import Level, Passes, enlarge
from cracktrace.segment.screening import choose_windows, is_half_size_blind
from cracktrace.segment.tiling import (
    SEALED_STRIDE,
    Maps,
    Network,
    probability_maps,
    probability_maps_in,
)

# A picture smaller than this shows the network too little to judge.
_MIN_SIDE_PX = 80
_SEALED_LEVEL = 127
_CELL_PX = 32


@dataclass(frozen=True, slots=True)
class Segmenter:
    network: Network
    tiling: Tiling
    decision: Decision

    def run_passes(self, rgb: Rgb) -> Passes:
        """Run the network at the picture's own resolution and, for a judge, at each half of it."""
        pictures = [shrink_by(rgb, self.tiling.shrink)]
        while self.decision.judge and min(pictures[-1].shape[:2]) >= 2 * _MIN_SIDE_PX:
            pictures.append(halve(pictures[-1]))
        greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in pictures]
        spare = count_spare_octaves(greys[0]) if self.decision.judge else 0
        factor = 2**spare * rgb.shape[1] / pictures[0].shape[1]
        pictures, greys = pictures[spare:], greys[spare:]

        smaller = [probability_maps(self.network, own, self.tiling) for own in pictures[1:]]
        finest = self._run_full_size(pictures[0], smaller[0] if smaller else None)
        maps, sealant = [own["crack"] for own in smaller], finest.get("sealed")
        if sealant is not None:
            maps = _hold_down_under(sealant, maps, finest["crack"])
            if factor != 1:
                sealant = enlarge(sealant, factor, rgb[::SEALED_STRIDE, ::SEALED_STRIDE].shape)
        levels = [
            Level(grey, crack, factor * 2**number)
            for number, (grey, crack) in enumerate(
                zip(greys, [finest["crack"], *maps], strict=True)
            )
        ]
        areas = {kind: own for kind, own in finest.items() if kind not in ("crack", "sealed")}
        known = spare if self.decision.judge and self.tiling.shrink == 1 else None
        return Passes(levels, (rgb.shape[0], rgb.shape[1]), rgb[..., 0].size, sealant, areas, known)

    def _run_full_size(self, rgb: Rgb, half_maps: Maps | None) -> Maps:
        rules, tiling = self.decision.screening, self.tiling
        if rules and half_maps and rgb[..., 0].size >= rules.min_area_px2:
            windows = choose_windows(half_maps, rules, math.lcm(tiling.multiple_px, _CELL_PX))
            if windows is not None:
                maps = probability_maps_in(windows, self.network, rgb, tiling, rules.context_px)
                if not is_half_size_blind(maps["crack"], half_maps["crack"], rules):
                    return maps
        return probability_maps(self.network, rgb, tiling)

    def probability(self, rgb: Rgb) -> Grey:
        return self.run_passes(rgb).probability

    def at_sensitivity(self, sensitivity: float) -> "Segmenter":
        return replace(self, decision=self.decision.at_sensitivity(sensitivity))

    def mask(self, rgb: Rgb) -> Mask:
        return decide(self.run_passes(rgb), self.decision).mask


def _hold_down_under(sealant: Grey, smaller: list[Grey], finest: Grey) -> list[Grey]:
    """Seen smaller, a band of sealant looks like an open crack. So there the finest map holds."""
    if sealant.max() <= _SEALED_LEVEL:
        return smaller
    wider = [cv2.dilate(one, np.ones((5, 5), np.uint8)) for one in (sealant, finest)]
    held = []
    for levels in smaller:
        around, fine = (cv2.resize(one, levels.shape[::-1]) for one in wider)
        held.append(np.where(around > _SEALED_LEVEL, np.minimum(levels, fine), levels))
    return held


def checked_sensitivity(given: object) -> float:
    return checked_number(given, "The sensitivity", (0, 1), "inclusive")


def shrink_by(rgb: Rgb, factor: float) -> Rgb:
    if factor == 1:
        return rgb
    size = [max(1, int(side / factor)) for side in (rgb.shape[1], rgb.shape[0])]
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)

"""A user's own detector, which gives a probability map for each kind of defect that it names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.pipeline.detectors import Detection, decide_cracks
from cracktrace.pipeline.road_surface import ROAD, find_road, outline_areas
from cracktrace.segment.card import Decision, Sealant
from cracktrace.segment.passes import Level, Passes
from cracktrace.segment.tiling import SEALED_STRIDE

_LINES = ("crack", "sealed")


@runtime_checkable
class Detector(Protocol):
    """The kinds "crack" and "sealed" are traced as lines, and any other is outlined as an area.

    With a ``name`` that changes whenever its answers do, a later run knows what to inspect again.
    """

    @property
    def kinds(self) -> Sequence[str]: ...

    def predict_maps(self, rgb: Rgb) -> Mapping[str, Floats]:
        """Return, for each kind, a probability from 0 to 1 for each pixel of (H, W, 3) uint8."""


def name_detector(detector: object) -> str:
    if not isinstance(detector, Detector):
        raise UsageError("A `detector` has the attribute kinds, and the method predict_maps(rgb).")
    return str(getattr(detector, "name", type(detector).__qualname__))


@dataclass(frozen=True, slots=True)
class PlugInFinder:
    detector: Detector
    decision: Decision
    is_on_road: bool = False

    def detect(self, rgb: Rgb, inside: Mask | None) -> Detection:
        maps = self._read_maps(rgb)
        crack, sealant = maps.get("crack", np.zeros(rgb.shape[:2], np.uint8)), maps.get("sealed")
        middles = slice(SEALED_STRIDE // 2, None, SEALED_STRIDE)
        passes = Passes(
            [Level(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), crack, 1)],
            (rgb.shape[0], rgb.shape[1]),
            crack.size,
            None if sealant is None else sealant[middles, middles].copy(),
        )
        areas = {kind: own for kind, own in maps.items() if kind not in _LINES}
        road = find_road(areas, inside, is_lane=True) if self.is_on_road else inside
        findings = outline_areas(areas, road, self.decision.threshold)
        # A lane's ends cut a sealed crack short, so its length there says nothing.
        rules = {"sealant": Sealant(min_length_px=0, min_elongation=2)} if self.is_on_road else {}
        decision = self.decision.model_copy(update=rules)
        return replace(decide_cracks(passes, decision, road), findings=findings, road=road)

    def detect_in_tile(self, rgb: Rgb, valid: Mask, margin_px: int, mosaic_px2: int) -> Detection:
        if others := set(self.detector.kinds) - {*_LINES, ROAD}:
            raise CracktraceError(f"In a mosaic, a detector can find lines, but not {min(others)}.")
        return self.detect(rgb, valid)

    def _read_maps(self, rgb: Rgb) -> dict[str, Grey]:
        given, maps = self.detector.predict_maps(rgb), {}
        for kind in self.detector.kinds:
            own = np.asarray(given.get(kind, ()), np.float32)
            # NaN would otherwise pass as a photo without defects.
            if own.shape != rgb.shape[:2] or not 0 <= own.min() <= own.max() <= 1:
                raise CracktraceError(f"The detector gave no probability of {kind} for each pixel.")
            maps[kind] = np.rint(255 * own).astype(np.uint8)
        return maps

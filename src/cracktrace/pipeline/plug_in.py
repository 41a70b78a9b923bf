"""A user's own detector, which gives a probability map for each kind of defect that it names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import CracktraceError, UsageError
from cracktrace.core.findings import Finding
from cracktrace.pipeline.detectors import Detection, decide_cracks
from cracktrace.segment.card import Decision
from cracktrace.segment.passes import Level, Passes
from cracktrace.segment.tiling import SEALED_STRIDE

_LINES = ("crack", "sealed")
# The one kind of area that is no defect.
_SURFACE = "road"
_MIN_AREA_PX2, _TOLERANCE_PX = 16**2, 1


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
        findings = [
            finding
            for kind in maps
            if kind not in (*_LINES, _SURFACE)
            for finding in self._outline(
                kind, maps[kind] if inside is None else maps[kind] * inside
            )
        ]
        return replace(decide_cracks(passes, self.decision, inside), findings=findings)

    def detect_in_tile(self, rgb: Rgb, valid: Mask, margin_px: int, mosaic_px2: int) -> Detection:
        if others := set(self.detector.kinds) - {*_LINES, _SURFACE}:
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

    def _outline(self, kind: str, levels: Grey) -> Iterator[Finding]:
        mask = (levels > 255 * self.decision.threshold).view(np.uint8)
        for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            corners_xy = cv2.approxPolyDP(contour, _TOLERANCE_PX, True)[:, 0].astype(float)
            if cv2.contourArea(contour) >= _MIN_AREA_PX2 and len(corners_xy) > 2:
                yield Finding(0, kind, tuple(map(tuple, corners_xy.tolist())), source="model")

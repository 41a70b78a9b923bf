"""A road seen ahead is foreshortened, so that cracks across it look thin and straight."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.core.arrays import Floats, Mask, Rgb
from cracktrace.pipeline.detectors import Detection, Finder

_FACTOR = 2


@dataclass(frozen=True, slots=True)
class StretchingFinder:
    """Looks at a frame that is stretched upwards, and answers in the frame's own pixels."""

    finder: Finder

    def detect(self, rgb: Rgb, inside: Mask | None) -> Detection:
        tall = cv2.resize(rgb, None, fx=1, fy=_FACTOR, interpolation=cv2.INTER_CUBIC)
        found = self.finder.detect(tall, None if inside is None else inside.repeat(_FACTOR, axis=0))
        rate = found.rate
        return replace(
            found,
            mask=_squeeze(found.mask),
            rate=rate and (lambda points_xy: rate(_scale_rows(points_xy, _FACTOR))),
            faint_lines=[
                replace(line, points_xy=_scale_rows(line.points_xy, 1 / _FACTOR))
                for line in found.faint_lines
            ],
            sealed=None if found.sealed is None else _squeeze(found.sealed),
            road=None if found.road is None else _squeeze(found.road),
            findings=[
                replace(one, outline_xy=tuple((x, y / _FACTOR) for x, y in one.outline_xy))
                for one in found.findings
            ],
        )

    def detect_in_tile(self, rgb: Rgb, valid: Mask, margin_px: int, mosaic_px2: int) -> Detection:
        """A mosaic is seen from above."""
        return self.finder.detect_in_tile(rgb, valid, margin_px, mosaic_px2)


def _squeeze(mask: Mask) -> Mask:
    return np.asarray(mask.reshape(-1, _FACTOR, mask.shape[1]).any(axis=1))


def _scale_rows(points_xy: Floats, factor: float) -> Floats:
    return np.asarray((points_xy + 0.5) * (1, factor) - 0.5)

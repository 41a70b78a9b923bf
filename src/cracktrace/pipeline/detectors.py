"""Where the cracks in a picture are: by a model, or by a mask that is given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np

from cracktrace.core.arrays import Mask, Rgb
from cracktrace.core.cracks import Tracing
from cracktrace.core.faint_lines import FaintLine
from cracktrace.core.findings import Finding
from cracktrace.pipeline.road_surface import find_road, outline_areas
from cracktrace.pipeline.sealant import draw_sealed_lines
from cracktrace.segment.card import Decision, Judge
from cracktrace.segment.decision import Rate, decide
from cracktrace.segment.passes import Passes, enlarge
from cracktrace.segment.segmenter import Segmenter
from cracktrace.segment.tiling import AREA_STRIDE

_MIN_AREA_PROBABILITY = 0.5
# The network mirrors a picture at its edge, and the mirrored grain can pass for a crack.
_LANE_MARGIN_PX = 32


@dataclass(frozen=True, slots=True, eq=False)
class Detection:
    """
    Attributes:
        rate: Says how sure a model is of each place. A given mask has none.
        judge: Weighs the readings of a model that has one.
        earlier: The cracks that a network's mask was made from, whose doubts still hold.
        sealed: The part of the mask that is sealed cracks, if there are any.
        road: The part that was searched, where it was searched as a road.
        spare_octaves: How often the picture can be halved without loss, if that is known.
    """

    mask: Mask
    rate: Rate | None = None
    judge: Judge | None = None
    faint_lines: Sequence[FaintLine] = ()
    earlier: Sequence[Tracing] = ()
    sealed: Mask | None = None
    findings: Sequence[Finding] = ()
    road: Mask | None = None
    spare_octaves: int | None = None


class Finder(Protocol):
    def detect(self, rgb: Rgb, inside: Mask | None) -> Detection:
        """Look at a whole picture, or at the part of it that is ``inside``."""

    def detect_in_tile(self, rgb: Rgb, valid: Mask, margin_px: int, mosaic_px2: int) -> Detection:
        """Look at a mosaic's tile, with a margin that its neighbours see too."""


@dataclass(frozen=True, slots=True, eq=False)
class MaskFinder:
    mask: Mask
    earlier: Sequence[Tracing] = ()
    faint_lines: Sequence[FaintLine] = ()

    def detect(self, rgb: Rgb, inside: Mask | None) -> Detection:
        mask = self.mask if inside is None else self.mask & inside
        return Detection(mask, earlier=self.earlier, faint_lines=self.faint_lines)

    def detect_in_tile(self, rgb: Rgb, valid: Mask, margin_px: int, mosaic_px2: int) -> Detection:
        return self.detect(rgb, valid)


@dataclass(frozen=True, slots=True)
class ModelFinder:
    """``is_lane`` says that all that it is shown is meant to be road."""

    segmenter: Segmenter
    is_on_road: bool = False
    is_lane: bool = False

    def detect(self, rgb: Rgb, inside: Mask | None) -> Detection:
        if inside is None:
            return self._detect_whole(rgb, None)
        left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
        margin_px = _LANE_MARGIN_PX * self.is_lane
        right, bottom = np.minimum(
            [left + width + margin_px, top + height + margin_px], inside.shape[::-1]
        )
        left, top = max(0, left - margin_px), max(0, top - margin_px)
        found = self._detect_whole(rgb[top:bottom, left:right], inside[top:bottom, left:right])
        around = (top, inside.shape[0] - bottom), (left, inside.shape[1] - right)
        rate = found.rate
        return replace(
            found,
            mask=np.pad(found.mask, around),
            rate=rate and (lambda points_xy: rate(points_xy - (left, top))),
            faint_lines=[line.moved((left, top)) for line in found.faint_lines],
            sealed=None if found.sealed is None else np.pad(found.sealed, around),
            road=None if found.road is None else np.pad(found.road, around),
            findings=[
                replace(one, outline_xy=tuple((x + left, y + top) for x, y in one.outline_xy))
                for one in found.findings
            ],
        )

    def _detect_whole(self, rgb: Rgb, inside: Mask | None) -> Detection:
        decision = self.segmenter.decision
        if not self.is_on_road:
            return decide_cracks(self.segmenter.run_passes(rgb), decision, inside)
        # Screening would leave the maps of areas blank away from any line.
        whole = replace(self.segmenter, decision=decision.model_copy(update={"screening": None}))
        passes = whole.run_passes(rgb)
        factor = AREA_STRIDE * passes.levels[0].factor
        maps = {kind: enlarge(own, factor, passes.shape) for kind, own in passes.areas.items()}
        road = find_road(maps, inside, is_lane=self.is_lane)
        findings = outline_areas(maps, road, _MIN_AREA_PROBABILITY)
        return replace(decide_cracks(passes, decision, road), findings=findings, road=road)

    def detect_in_tile(self, rgb: Rgb, valid: Mask, margin_px: int, mosaic_px2: int) -> Detection:
        segmenter, tiling = self.segmenter, self.segmenter.tiling
        if tiling.context_px >= margin_px and not tiling.fixed_size:
            # The network's own tiles overlap widely, so cutting this one up would double the work.
            whole = tiling.model_copy(update={"tile_px": max(*valid.shape, tiling.tile_px)})
            segmenter = replace(segmenter, tiling=whole)
        return decide_cracks(
            replace(segmenter.run_passes(rgb), whole_px2=mosaic_px2), segmenter.decision, valid
        )


def decide_cracks(passes: Passes, decision: Decision, inside: Mask | None) -> Detection:
    mask, rate, faint_lines = decide(
        passes if inside is None else passes.keep_inside(inside), decision
    )
    sealed = None
    if passes.sealant is not None:
        sealed = draw_sealed_lines(passes.sealant, decision.sealant, mask)
    mask = mask if sealed is None else mask | sealed
    mask = mask if inside is None else mask & inside
    return Detection(
        mask, rate, decision.judge, faint_lines, sealed=sealed, spare_octaves=passes.spare_octaves
    )

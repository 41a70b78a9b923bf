"""Segment, trace and measure one picture, in pixels."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cracktrace.calibration.marker import find_markers
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.pieces import connected_pieces
from cracktrace.core.polylines import pixels_under
from cracktrace.core.region import Region
from cracktrace.core.results import Crack
from cracktrace.geometry.cracks import measure_cracks
from cracktrace.segment.decision import confidence, crack_mask
from cracktrace.segment.segmenter import Segmenter
from cracktrace.sources.quality import quality_faults

# What a card leaves of a piece is no crack if it is shorter than this.
_REMNANT_PX = 32


@dataclass(frozen=True, slots=True, eq=False)
class Examined:
    mask: Mask
    cracks: tuple[Crack, ...]
    facts: PhotoFacts


def examine(
    rgb: Rgb,
    facts: PhotoFacts,
    finder: Segmenter | Mask,
    *,
    region: Region | None = None,
    with_marker: bool = False,
    confidences: Grey | None = None,
) -> Examined:
    """Find the cracks with a network, or take them from a mask, with their earlier confidences."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    inside = None if region is None else region.mask(grey.shape)
    if isinstance(finder, Segmenter):
        probability = (
            finder.probability(rgb) if inside is None else _probability_within(finder, rgb, inside)
        )
        mask = crack_mask(probability, finder.decision)
    else:
        mask, probability = finder if inside is None else finder & inside, None
    area_px2 = grey.size if inside is None else int(np.count_nonzero(inside))
    hidden, local_scale = None if inside is None else ~inside, None

    if with_marker:
        markers = find_markers(grey)
        corners_xy = None if markers.corners_xy is None else markers.corners_xy.tolist()
        facts = replace(facts, marker_xy=corners_xy, marker_fault=markers.fault)
        if markers.outlines_xy:
            cards = _filled(markers.outlines_xy, grey.shape)
            mask, hidden = _without(mask, cards), cards if hidden is None else hidden | cards
        scale = Scaling(marker_mm=1).scale_of(facts, (grey.shape[1], grey.shape[0]))
        local_scale = None if isinstance(scale, str) else scale.across

    facts = replace(facts, faults=list(map(str, quality_faults(grey, inside))), area_px2=area_px2)
    cracks = measure_cracks(mask, grey, hidden=hidden, local_scale=local_scale)
    if probability is not None:
        cracks = tuple(rated(crack, _mean_along(crack, probability)) for crack in cracks)
    elif confidences is not None:
        cracks = tuple(replace(c, confidence=round(_mean_along(c, confidences), 2)) for c in cracks)
    return Examined(mask, cracks, facts)


def rated(crack: Crack, mean_probability: float) -> Crack:
    sizes_px = crack.length_px, crack.width_mean_px
    return replace(crack, confidence=confidence(mean_probability, *sizes_px))


def _mean_along(crack: Crack, levels: Grey) -> float:
    points_xy = np.concatenate([branch.points_xy for branch in crack.branches])
    return float(levels[pixels_under(points_xy, levels.shape)].mean()) / 255


def _probability_within(segmenter: Segmenter, rgb: Rgb, inside: Mask) -> Grey:
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    window, probability = (
        np.s_[top : top + height, left : left + width],
        np.zeros(inside.shape, np.uint8),
    )
    probability[window] = segmenter.probability(rgb[window]) * inside[window]
    return probability


def _filled(outlines_xy: list[Floats], shape: tuple[int, ...]) -> Mask:
    covered = np.zeros(shape, np.uint8)
    for outline_xy in outlines_xy:
        cv2.fillPoly(covered, [np.rint(outline_xy.clip(-1e6, 1e6)).astype(np.int32)], 1)
    return covered.view(bool)


def _without(mask: Mask, cards: Mask) -> Mask:
    rest = mask & ~cards
    pieces, boxes = connected_pieces(rest)
    is_remnant = np.zeros(len(boxes), bool)
    is_remnant[pieces[cv2.dilate(cards.view(np.uint8), np.ones((3, 3), np.uint8)) > 0]] = True
    is_remnant &= np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) < _REMNANT_PX
    rest[rest] = ~is_remnant[pieces[rest]]
    return rest

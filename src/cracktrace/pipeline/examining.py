"""Segment, trace and measure one picture, in pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from cracktrace.calibration.marker import find_markers
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import ImageError
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.pieces import connected_pieces
from cracktrace.core.polylines import pixels_under
from cracktrace.core.region import Region
from cracktrace.core.results import Crack
from cracktrace.geometry.cracks import build_crack, number_cracks, trace_pieces
from cracktrace.pipeline.doubt import build_rated_crack, inherit_doubts, support_along
from cracktrace.segment.decision import crack_mask
from cracktrace.segment.gauge import read_strip
from cracktrace.segment.segmenter import Passes, Segmenter
from cracktrace.sources.quality import picture_window, quality_faults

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
    earlier: Sequence[Crack] = (),
) -> Examined:
    """Find the cracks with a network, or take them from a mask, with their earlier doubts."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    inside = _inside(grey, region)
    if isinstance(finder, Segmenter):
        passes = finder.run_passes(rgb) if inside is None else _passes_within(finder, rgb, inside)
        mask = crack_mask(passes.probability, finder.decision)
    else:
        mask, passes = finder if inside is None else finder & inside, None
    area_px2 = grey.size if inside is None else int(np.count_nonzero(inside))
    hidden, local_scale = None if inside is None else ~inside, None

    if with_marker:
        markers = find_markers(grey)
        corners_xy = None if markers.corners_xy is None else markers.corners_xy.tolist()
        facts = replace(
            facts, marker_xy=corners_xy, marker_fault=markers.fault, marker_code=markers.code
        )
        if markers.outlines_xy:
            cards = _filled(markers.outlines_xy, grey.shape)
            mask, hidden = _without(mask, cards), cards if hidden is None else hidden | cards
        scale = Scaling(marker_mm=1).scale_of(facts, (grey.shape[1], grey.shape[0]))
        local_scale = None if isinstance(scale, str) else scale.across

    facts = replace(facts, faults=list(map(str, quality_faults(grey, inside))), area_px2=area_px2)
    cracks, support = [], partial(support_along, passes) if passes else None
    for piece in trace_pieces(mask, hidden):
        branches = piece.measure(grey, read_strip, support)
        if passes is None:
            build = partial(build_crack, branches)
        else:
            under = pixels_under(np.concatenate(piece.lines_xy), grey.shape)
            mask_px = float(np.concatenate(piece.mask_widths_px).mean())
            build = partial(
                build_rated_crack, branches, passes.probability[under].mean() / 255, mask_px
            )
        cracks.append(build(leaves_photo=piece.leaves_photo, local_scale=local_scale))
    if earlier:
        cracks = inherit_doubts(cracks, earlier, local_scale)
    return Examined(mask, number_cracks(cracks), facts)


def _inside(grey: Grey, region: Region | None) -> Mask | None:
    """Return the region of interest, less any black bars around the picture; None for all."""
    window = picture_window(grey)
    if grey[window].shape == grey.shape:
        return None if region is None else region.mask(grey.shape)
    inside = np.zeros(grey.shape, bool)
    inside[window] = True if region is None else region.mask(grey.shape)[window]
    if not inside.any():
        raise ImageError("The region of interest lies on the bars around this picture.")
    return inside


def _passes_within(segmenter: Segmenter, rgb: Rgb, inside: Mask) -> Passes:
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    passes, probability = segmenter.run_passes(rgb[window]), np.zeros(inside.shape, np.uint8)
    probability[window] = passes.probability * inside[window]
    return Passes(probability, passes.maps, (left, top))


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

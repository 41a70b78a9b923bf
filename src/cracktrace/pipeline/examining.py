"""Detect and measure the cracks in one photo or frame, in pixels."""

from dataclasses import replace

import cv2
import numpy as np

from cracktrace.calibration.marker import find_markers
from cracktrace.calibration.scaling import Scaling
from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.errors import ImageError
from cracktrace.core.measurement import Measurement
from cracktrace.core.photo_facts import PhotoFacts
from cracktrace.core.pieces import connected_pieces
from cracktrace.core.region import Region
from cracktrace.pipeline.detectors import Finder
from cracktrace.pipeline.measuring import measure_cracks
from cracktrace.pipeline.road_surface import trace_outlines
from cracktrace.registration.features import MIN_PIXELS, find_features
from cracktrace.sources.quality import picture_window, quality_faults

# What a card leaves of a piece is no crack if it is shorter than this.
_REMNANT_PX = 32


def examine(
    rgb: Rgb,
    facts: PhotoFacts,
    finder: Finder,
    *,
    region: Region | None = None,
    lane: Region | None = None,
    with_marker: bool = False,
    with_features: bool = False,
) -> Measurement:
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    size_px, inside = (grey.shape[1], grey.shape[0]), _inside(grey, region)
    if lane is not None:
        inside = lane.mask(grey.shape) if inside is None else lane.mask(grey.shape) & inside
    detection = finder.detect(rgb, inside)
    if (road := detection.road) is not None:
        if lane is not None and inside is not None:
            facts = replace(facts, off_road_xy=[o.tolist() for o in trace_outlines(inside & ~road)])
        inside = road
    area_px2 = grey.size if inside is None else int(np.count_nonzero(inside))
    hidden, cards, local_scale = None if inside is None else ~inside, None, None

    if with_marker:
        markers = find_markers(grey)
        corners_xy = None if markers.corners_xy is None else markers.corners_xy.tolist()
        facts = replace(
            facts, marker_xy=corners_xy, marker_fault=markers.fault, marker_code=markers.code
        )
        if markers.outlines_xy:
            cards = _fill_outlines(markers.outlines_xy, grey.shape)
            detection = replace(detection, mask=_without(detection.mask, cards))
            hidden = cards if hidden is None else hidden | cards
        scale = Scaling(marker_mm=1).scale_of(facts, size_px)
        local_scale = None if isinstance(scale, str) else scale.across

    facts = replace(
        facts,
        faults=list(map(str, quality_faults(grey, inside))),
        area_px2=area_px2,
        spare_octaves=detection.spare_octaves or 0,
    )
    tracings, outlines = measure_cracks(grey, detection, hidden, local_scale)
    found = Measurement(
        size_px,
        facts,
        tracings,
        outlines,
        faint_lines=detection.faint_lines,
        findings=detection.findings,
    )
    if with_features and grey.size >= MIN_PIXELS and not facts.is_panorama:
        return replace(found, features=find_features(grey, cards).to_bytes())
    return found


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


def _fill_outlines(outlines_xy: list[Floats], shape: tuple[int, ...]) -> Mask:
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

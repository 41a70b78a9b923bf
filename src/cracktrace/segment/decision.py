"""From a network's probabilities to the mask of the cracks, and how sure each part of it is."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from cracktrace.core.arrays import Floats, Mask
from cracktrace.core.blocks import apply_by_blocks
from cracktrace.core.faint_lines import FaintLine
from cracktrace.core.pieces import list_piece_pixels
from cracktrace.core.polylines import pixels_under
from cracktrace.segment.candidates import Candidates, find_candidates
from cracktrace.segment.card import Decision, Judge
from cracktrace.segment.evidence import gather_evidence
from cracktrace.segment.faint import list_faint_lines
from cracktrace.segment.judging import Scene, describe_cracks, join_lines, weigh
from cracktrace.segment.links import link_points
from cracktrace.segment.painting import paint_lines
from cracktrace.segment.passes import Passes, enlarge
from cracktrace.segment.post_processing import post_process

# A doubtful line keeps this far from a counted crack, so that the two never become one.
_CLEARANCE = np.ones((7, 7), np.uint8)
_CRUMB_PX2 = 48


class Ratings(NamedTuple):
    """How sure a model is of some places on its cracks.

    Attributes:
        log_odds: That the place itself lies on a crack.
        confidence: That its whole line is a crack.
        is_counted: Otherwise its line is doubtful.
    """

    log_odds: Floats
    confidence: Floats
    is_counted: Mask


Rate: TypeAlias = Callable[[Floats], Ratings]


class Decided(NamedTuple):
    """``mask`` holds the counted and the doubtful cracks."""

    mask: Mask
    rate: Rate | None = None
    faint_lines: Sequence[FaintLine] = ()


def decide(passes: Passes, decision: Decision) -> Decided:
    if (judge := decision.judge) is None:
        return Decided(_apply_threshold(passes, decision), partial(_rate_plainly, passes))
    candidates = find_candidates(passes, decision.threshold)
    if not len(points := candidates.points):
        return Decided(np.zeros(passes.shape, bool))
    links = link_points(points)
    terms, outwards = gather_evidence(passes, points, links)
    scene = Scene(passes, points, links, outwards, weigh(terms, judge.point))
    return decide_scene(scene, candidates, judge)


def _apply_threshold(passes: Passes, decision: Decision) -> Mask:
    level, finest = int(255 * decision.threshold), passes.levels[0]
    mask = passes.probability > level
    if decision.post_processing is not None:
        # It was picked at the network's size. The enlarged map still draws the outline.
        kept = post_process(finest.crack > level, decision.post_processing)
        mask &= enlarge(kept * np.uint8(255), finest.factor, passes.shape) > 0
    return mask


def _rate_plainly(passes: Passes, points_xy: Floats) -> Ratings:
    log_odds = passes.levels[0].read_log_odds(points_xy)
    return Ratings(log_odds, expit(log_odds), np.ones(len(log_odds), bool))


def decide_scene(scene: Scene, candidates: Candidates, judge: Judge) -> Decided:
    probability, length_px = expit(scene.log_odds), scene.points.length_px
    lines = join_lines(scene, probability >= judge.min_point, judge)
    rated = expit(weigh(describe_cracks(scene, lines), judge.crack))
    is_long = lines.total(length_px) >= judge.doubtful_px
    counted = lines.select(rated >= judge.min_crack)
    doubtful = lines.select((rated < judge.min_crack) & (rated >= judge.min_doubtful) & is_long)
    mask = paint_lines(scene, candidates, counted)
    if len(doubtful.members):
        near_counted = apply_by_blocks(_add_clearance, mask, bool)
        mask |= paint_lines(scene, candidates, doubtful) > near_counted

    confidence = np.zeros(len(probability))
    for reported in (counted, doubtful):
        confidence[reported.members] = rated[reported.groups]
    own = np.flatnonzero(confidence)
    places = KDTree(scene.points.xy[own])
    _drop_crumbs(mask, places, _CRUMB_PX2 * scene.points.factor[own] ** 2)
    is_free = (confidence == 0) & ~mask[pixels_under(scene.points.xy, mask.shape)]
    faint_lines = list_faint_lines(scene, is_free & (probability >= judge.min_faint), judge)

    def rate(points_xy: Floats) -> Ratings:
        nearest = own[places.query(points_xy)[1]]
        return Ratings(
            scene.log_odds[nearest], confidence[nearest], confidence[nearest] >= judge.min_crack
        )

    return Decided(mask, rate, faint_lines)


def _add_clearance(mask: Mask) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), _CLEARANCE) > 0)


def _drop_crumbs(mask: Mask, places: KDTree, least_px2: Floats) -> None:
    """Painting and the clearance can part a few of a level's pixels from their line."""
    pieces = list_piece_pixels(mask)
    firsts = np.unique(pieces.owners, return_index=True)[1]
    is_crumb = pieces.count_pixels() < least_px2[places.query(pieces.pixels_xy[firsts])[1]]
    mask[pieces.select(is_crumb[pieces.owners]).at] = False

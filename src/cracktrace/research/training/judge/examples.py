"""A labelled picture as a network saw it, and what is true of its points, gaps and readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from cracktrace.core.arrays import Floats, Grey, Mask, Rgb
from cracktrace.core.skeleton import half_widths_px, thin
from cracktrace.geometry.cracks import trace_pieces
from cracktrace.geometry.width import WidthProfile, read_widths
from cracktrace.pipeline.doubt import describe_readings
from cracktrace.research.metrics.counts import CENTRE_LINE_TOLERANCE_PX
from cracktrace.research.metrics.lines import NEAR_PX
from cracktrace.research.training.judge.regression import Rows
from cracktrace.segment.candidates import Candidates, find_candidates
from cracktrace.segment.card import Judge
from cracktrace.segment.decision import Decided, decide_scene
from cracktrace.segment.evidence import Evidence, gather_evidence
from cracktrace.segment.gaps import sample_gaps
from cracktrace.segment.gauge import read_strip
from cracktrace.segment.judging import Scene, describe_cracks, join_lines, list_gaps, weigh
from cracktrace.segment.links import Links, link_points
from cracktrace.segment.passes import Passes
from cracktrace.segment.segmenter import Segmenter

# A line is the labelled crack only up to this many times the label's width, plus a level's blur.
_WIDER, _BLUR_PX = 2, 4
# A reading is true up to this many times the label's greatest width close by, plus these pixels.
_READ_WIDER, _READ_SLACK_PX, _CLOSE_POINTS = 1.25, 2, 25
# A pen's stroke is wider than its crack.
_SHARE_OF_STROKE = 0.75


@dataclass(frozen=True, eq=False)
class Example:
    """
    Attributes:
        part: The set that it is from. Each set weighs ``weight`` in all, whatever its size.
        group: Photos of one wall share it, and are left out together.
        zoom: How much it was enlarged.
        is_stroked: Its label is a pen's stroke, which may lie beside the crack.
    """

    passes: Passes
    grey: Grey
    label: Mask
    outline_share: float
    part: str = ""
    weight: float = 1
    group: str = ""
    zoom: float = 1
    is_stroked: bool = False

    @classmethod
    def see(cls, segmenter: Segmenter, rgb: Rgb, label: Mask, **about: object) -> "Example":
        passes = segmenter.run_passes(rgb)
        finest = passes.levels[0]
        grey = finest.grey if finest.factor == 1 else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
        return cls(passes, grey, label, segmenter.decision.threshold, **about)  # type: ignore[arg-type]

    @cached_property
    def candidates(self) -> Candidates:
        return find_candidates(self.passes, self.outline_share)

    @property
    def has_candidates(self) -> bool:
        return bool(len(self.candidates.chosen))

    def decide(self, judge: Judge) -> Decided:
        if not self.has_candidates:
            return Decided(np.zeros_like(self.label))
        return decide_scene(self._judge_points(judge), self.candidates, judge)

    def list_points(self, _judge: Judge) -> Rows:
        points = self.candidates.points
        # Coarse lines have few points, and would be lost among the fine ones.
        return Rows(self._evidence.terms, self._is_true, points.length_px * np.sqrt(points.factor))

    def list_gaps(self, judge: Judge) -> Rows:
        scene = self._judge_points(judge)
        lines, terms = list_gaps(scene, expit(scene.log_odds) >= judge.min_point)
        across_xy = sample_gaps(scene.points, lines.gaps)
        is_near = self._match(across_xy.reshape(-1, 2))[0].reshape(across_xy.shape[:2])
        is_true = (is_near.mean(axis=1) > 0.7) & self._is_true[np.array(lines.gaps)].all(axis=0)
        return Rows(terms, is_true, np.ones(len(is_true)))

    def list_cracks(self, judge: Judge) -> Rows:
        scene = self._judge_points(judge)
        lines, length_px = (
            join_lines(scene, expit(scene.log_odds) >= judge.min_point, judge),
            scene.points.length_px,
        )
        is_true = lines.total(length_px * self._is_true) > lines.total(length_px) / 2
        return Rows(describe_cracks(scene, lines), is_true, np.ones(len(is_true)))

    def list_readings(self, judge: Judge) -> Rows | None:
        """The widest readings weigh most, since a photo's greatest width is one of them."""
        mask, rate, _ = self.decide(judge)
        factor, parts = 2 ** int(np.log2(self.passes.levels[0].factor)), []

        def note(readings: Sequence[WidthProfile]) -> Floats:
            assert rate is not None
            line_xy = np.concatenate([one.line_xy for one in readings])
            width_px = np.concatenate([one.widths_px[0] for one in readings])
            own = np.flatnonzero(np.isfinite(width_px))[:: 4 * factor]
            is_near, label_px = self._match(line_xy[own], _CLOSE_POINTS)
            most_px = _READ_WIDER * label_px + _READ_SLACK_PX * self.zoom
            if self.is_stroked:
                most_px = _SHARE_OF_STROKE * label_px
            terms = {key: one[own] for key, one in describe_readings(rate, readings).items()}
            parts.append(Rows(terms, is_near & (width_px[own] <= most_px), width_px[own] ** 2))
            return np.zeros(len(line_xy))

        for piece in trace_pieces(mask):
            lines = piece.lines_xy, piece.mask_widths_px
            read_widths(self.grey, *lines, read_strip, note, factor=factor)
        if not parts:
            return None
        rows = Rows.join(parts)
        return rows._replace(weights=rows.weights / rows.weights.sum(initial=1e-9))

    @cached_property
    def _links(self) -> Links:
        return link_points(self.candidates.points)

    @cached_property
    def _evidence(self) -> Evidence:
        return gather_evidence(self.passes, self.candidates.points, self._links)

    def _judge_points(self, judge: Judge) -> Scene:
        terms, outwards = self._evidence
        log_odds = weigh(terms, judge.point)
        return Scene(self.passes, self.candidates.points, self._links, outwards, log_odds)

    @cached_property
    def _is_true(self) -> Mask:
        points = self.candidates.points
        is_near, label_px = self._match(points.xy)
        most_px = _WIDER * label_px + _BLUR_PX * (1 + points.factor)
        return np.asarray(is_near & (points.width_px * points.factor <= most_px))

    @cached_property
    def _centre_line(self) -> tuple[KDTree, Floats]:
        line = np.nonzero(thin(self.label))
        return KDTree(np.column_stack(line[::-1])), np.append(
            2 * half_widths_px(self.label)[line], 0
        )

    def _match(self, points_xy: Floats, neighbours: int = 1) -> tuple[Mask, Floats]:
        """Say which places lie on the label, and how wide it is at most at its nearest points."""
        line, widths_px = self._centre_line
        apart_px, nearest = line.query(points_xy, range(1, neighbours + 1))
        radius_px = widths_px[nearest[:, 0]] / 2
        reach_px = np.maximum(CENTRE_LINE_TOLERANCE_PX * self.zoom, radius_px)
        if self.is_stroked:
            reach_px = NEAR_PX * self.zoom + radius_px
        return apart_px[:, 0] <= reach_px, widths_px[nearest].max(axis=1, initial=0)

"""Picking a model's thresholds on validation photos, and comparing it with the bundled model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import zip_longest

import numpy as np

from cracktrace.core.wording import counted
from cracktrace.datasets.sample import Sample
from cracktrace.evaluation.protocols import (
    ImageResult,
    Scores,
    compare_masks,
    score_pooled,
    summarise_pooled,
)
from cracktrace.segment.card import Decision
from cracktrace.segment.segmenter import Passes, Segmenter
from cracktrace.training.data.pieces import Pieces

# Each candidate is scored on all of it, so this keeps picking to well under a minute.
_MOST_PX2 = 12_000_000
_FALSE_ALARM_COST = 0.2
# Smaller gains on a few photos are chance, and the settings before were chosen on many.
_MIN_GAIN = 0.001
MIN_BETTER = 0.005

_OUTLINES = (
    (0.25, 0.1),
    (0.35, 0.1),
    (0.35, 0.2),
    (0.5, 0.2),
    (0.5, 0.5),
    (0.65, 0.2),
    (0.65, 0.5),
    (0.65, 0.65),
)
# For a model that starts without a bound on the evidence.
_USUAL_EVIDENCE = 8.7


class ValidationSet:
    """The validation photos in memory. Where they are too many or too large, a fixed choice."""

    def __init__(self, samples: Sequence[Sample], pieces: Pieces) -> None:
        everything = [piece for sample in samples for piece in pieces.of(sample)]
        self._views, self._names, area_px2 = [], [], 0
        for piece in _alternate(everything):
            if area_px2 >= _MOST_PX2:
                break
            self._views.append(piece.load())
            self._names.append(piece.photo.name)
            area_px2 += self._views[-1][1].size
        self.description = counted(len(samples), "validation photo")
        if not len(samples) == len(everything) == len(self._views):
            parts = "of the" if len(samples) == len(everything) else "pieces of the"
            self.description = f"{len(self._views)} {parts} {self.description}"

    def scores(self, segmenter: Segmenter) -> Scores:
        return score_pooled((segmenter.mask(rgb), label) for rgb, label in self._views)

    def pick_decision(self, segmenter: Segmenter) -> tuple[Decision, Scores]:
        """Return the best decision, and scores that picking it does not flatter.

        For those, each half of the photos gets the decision that the other half picks.
        """

        @cache
        def run_passes(view: int, min_width_px: int) -> Passes:
            scales = segmenter.decision.model_copy(update={"coarse_min_width_px": min_width_px})
            return replace(segmenter, decision=scales).run_passes(self._views[view][0])

        @cache
        def result(view: int, decision: Decision) -> ImageResult:
            seen = run_passes(view, decision.coarse_min_width_px)
            return compare_masks(seen.decide(decision), self._views[view][1])

        def pick(views: Sequence[int]) -> Decision:
            if not any(self._views[view][1].any() for view in views):
                return segmenter.decision
            return _climb(
                segmenter.decision,
                lambda decision: merit(summarise_pooled([result(n, decision) for n in views])),
            )

        first, second = self._halves()
        results = []
        for scored, other in ((first, second), (second, first)):
            decision = pick(other)
            results += [result(view, decision) for view in scored]
        return pick(range(len(self._views))), summarise_pooled(results)

    def _halves(self) -> tuple[list[int], list[int]]:
        """Deal the photos out in turn, the cracked ones first. A photo's pieces stay together."""
        views = sorted(range(len(self._views)), key=lambda view: not self._views[view][1].any())
        halves: tuple[list[int], list[int]] = ([], [])
        half_of: dict[str, int] = {}
        for view in views:
            halves[half_of.setdefault(self._names[view], len(half_of) % 2)].append(view)
        return halves


def merit(scores: Scores) -> float:
    """Weigh the outline, the centre line and false alarms in one number."""
    found = ((scores["f1"] or 0) + (scores["cliou"] or 0)) / 2
    return found - _FALSE_ALARM_COST * (scores["false_alarm_rate"] or 0)


def _list_rounds(start: Decision) -> list[list[dict[str, float]]]:
    """Each round tries its changes on the best decision so far.

    The coarse pass stays on: a few photos without a wide crack do not show that none will come.
    """
    evidence = _USUAL_EVIDENCE if start.min_evidence is None else start.min_evidence
    return [
        [
            {"coarse_min_width_px": width_px, "threshold": threshold, "link_threshold": link}
            for width_px in (start.coarse_min_width_px, start.coarse_min_width_px + 4)
            for threshold, link in _OUTLINES
        ],
        [{"min_evidence": round(evidence + step, 2)} for step in (-3.7, -2.2, -1.2, -0.4, 0.8)],
        [{"sure_threshold": sure} for sure in (0.5, 0.9)],
        [{"min_sure_extent_px": extent_px} for extent_px in (8, 48)],
    ]


def _climb(best: Decision, merit_of: Callable[[Decision], float]) -> Decision:
    best_merit = merit_of(best)
    for changes in _list_rounds(best):
        tried = {one: merit_of(one) for one in (best.model_copy(update=c) for c in changes)}
        winner = max(tried, key=tried.__getitem__)
        if tried[winner] >= best_merit + _MIN_GAIN:
            best, best_merit = winner, tried[winner]
    return best


def _alternate(pieces: list[tuple[Sample, bool]]) -> Iterator[Sample]:
    """Shuffle, and take turns between pieces with cracks and without."""
    shuffled = [pieces[number] for number in np.random.default_rng(0).permutation(len(pieces))]
    kinds = (
        [piece for piece, has_crack in shuffled if has_crack == kind] for kind in (True, False)
    )
    return (piece for pair in zip_longest(*kinds) for piece in pair if piece is not None)

"""Refitting a model's decision on validation photos, and comparing it with the bundled model."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from cracktrace.core.wording import counted
from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.protocols import Scores, score_pooled
from cracktrace.research.training.data.pieces import Pieces
from cracktrace.research.training.judge.examples import Example
from cracktrace.research.training.judge.fitting import fit_judge
from cracktrace.segment.card import Decision, Judge
from cracktrace.segment.model import bundled_model
from cracktrace.segment.segmenter import Segmenter

# This keeps refitting to well under a minute.
_MOST_PX2 = 12_000_000
_FALSE_ALARM_COST = 0.2
MIN_BETTER = 0.005


class ValidationSet:
    """The validation photos in memory. Where they are too many or too large, a fixed choice."""

    def __init__(self, samples: Sequence[DatasetSample], pieces: Pieces) -> None:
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

    def refit_decision(self, segmenter: Segmenter) -> tuple[Decision, Scores]:
        """Return the decision, moved as far as these photos bear out, and unflattered scores.

        For those, each half of the photos gets the decision that the other half gives.
        """
        decision = segmenter.decision if segmenter.decision.judge else bundled_model().card.decision
        assert decision.judge is not None
        earlier, judged = decision.judge, Segmenter(segmenter.network, segmenter.tiling, decision)
        examples = [Example.see(judged, rgb, label) for rgb, label in self._views]
        halves = [[examples[view] for view in half] for half in self._halves()]

        def score(judges: Sequence[Judge]) -> Scores:
            pairs = zip(halves, judges, strict=True)
            return score_pooled(
                (one.decide(own).mask, one.label) for half, own in pairs for one in half
            )

        kept = score([earlier, earlier])
        stages = ("point", "gap", "crack")
        refitted = score([fit_judge(other, earlier, stages=stages) for other in halves[::-1]])
        if selection_score(refitted) < selection_score(kept):
            return decision, kept
        fitted_on = f"{earlier.fitted_on}; then {self.description}"
        judge = fit_judge(examples, earlier, stages=stages)
        judge = judge.model_copy(update={"fitted_on": fitted_on})
        return decision.model_copy(update={"judge": judge}), refitted

    def _halves(self) -> tuple[list[int], list[int]]:
        """Deal the photos out in turn, the cracked ones first. A photo's pieces stay together."""
        views = sorted(range(len(self._views)), key=lambda view: not self._views[view][1].any())
        halves: tuple[list[int], list[int]] = ([], [])
        half_of: dict[str, int] = {}
        for view in views:
            halves[half_of.setdefault(self._names[view], len(half_of) % 2)].append(view)
        return halves


def selection_score(scores: Scores) -> float:
    """Weigh the outline, the centre line and false alarms in one number."""
    found = ((scores["f1"] or 0) + (scores["cliou"] or 0)) / 2
    return found - _FALSE_ALARM_COST * (scores["false_alarm_rate"] or 0)


def _alternate(pieces: list[tuple[DatasetSample, bool]]) -> Iterator[DatasetSample]:
    """Shuffle, and take turns between pieces with cracks and without."""
    shuffled = [pieces[number] for number in np.random.default_rng(0).permutation(len(pieces))]
    kinds = (
        [piece for piece, has_crack in shuffled if has_crack == kind] for kind in (True, False)
    )
    return (piece for pair in zip_longest(*kinds) for piece in pair if piece is not None)

"""Several methods' runs, as means over seeds and as paired comparisons."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.research.evaluation.protocols import CRACK_FREE_SCORES, Protocol, Scores, is_falling
from cracktrace.research.metrics.paired import PairedTest, compare


@dataclass(frozen=True, slots=True)
class SetScores:
    """One run's scores on one set: the protocol's summary, and each image's own."""

    summary: Scores
    images: list[dict[str, float]]


@dataclass(frozen=True, slots=True)
class Run:
    variant: str
    seed: str
    sets: dict[str, SetScores]


@dataclass(frozen=True)
class Analysis:
    """
    Attributes:
        reference: The variant that every other is compared with.
        image_names: By set, in the order of each run's scores.
    """

    protocol: Protocol
    reference: str
    runs: list[Run]
    image_names: dict[str, list[str]]

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(run.variant for run in self.runs))

    def runs_of(self, variant: str) -> list[Run]:
        return [run for run in self.runs if run.variant == variant]

    def score_keys(self, set_name: str) -> list[str]:
        """Return the scores that some run has. A crack-free set has only its false alarms."""
        scored = [run.sets[set_name] for run in self.runs]
        keys = [k for k in scored[0].summary if any(s.summary[k] is not None for s in scored)]
        return [key for key in keys if self._applies(key, set_name)]

    def by_seed(self, variant: str, set_name: str, key: str) -> list[float | None]:
        return [run.sets[set_name].summary[key] for run in self.runs_of(variant)]

    def mean_and_sd(
        self, variant: str, set_name: str, key: str
    ) -> tuple[float | None, float | None]:
        by_seed = self.by_seed(variant, set_name, key)
        values = [value for value in by_seed if value is not None]
        if len(values) < len(by_seed):  # A mean of the defined ones would flatter.
            return None, None
        return fmean(values), stdev(values) if len(values) > 1 else None

    def best(self, set_name: str, key: str) -> str:
        return max(self.variants, key=lambda name: self.mean_and_sd(name, set_name, key)[0] or 0)

    def by_image(self, variant: str, set_name: str, key: str) -> Floats:
        """Return each image's score, averaged over seeds; NaN where the score does not apply."""
        runs = (run.sets[set_name].images for run in self.runs_of(variant))
        return np.asarray(
            np.mean([[image.get(key, np.nan) for image in images] for images in runs], axis=0)
        )

    @cached_property
    def comparisons(self) -> dict[str, dict[str, dict[str, PairedTest]]]:
        """By set, other variant and score. A positive gain favours the reference."""
        others = [variant for variant in self.variants if variant != self.reference]
        return {
            set_name: {other: self._compare(other, set_name) for other in others}
            for set_name in self.image_names
        }

    def _compare(self, other: str, set_name: str) -> dict[str, PairedTest]:
        gains = {}
        for key in self.protocol.compared:
            ours, theirs = (self.by_image(name, set_name, key) for name in (self.reference, other))
            gain = theirs - ours if is_falling(key) else ours - theirs
            if self._applies(key, set_name) and np.isfinite(gain).any():
                gains[key] = gain[np.isfinite(gain)]
        return compare(gains)

    def _applies(self, key: str, set_name: str) -> bool:
        images = self.runs[0].sets[set_name].images
        has_cracks = any("false_alarm_rate" not in image for image in images)
        return has_cracks or key.removeprefix("raw_") in CRACK_FREE_SCORES

"""Several methods' runs, as means over seeds and as paired comparisons."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, stdev

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.research.evaluation.protocols import (
    CRACK_FREE_SCORES,
    Protocol,
    Scores,
    is_lower_better,
    split_stage,
)
from cracktrace.research.evaluation.scoring import count_decimals
from cracktrace.research.metrics.paired import PairedTest, compare

DECIMALS = 4
# Averaging over seeds leaves rounding errors, whose signs a test would count.
_GAIN_DECIMALS = 12


@dataclass(frozen=True, slots=True)
class SetScores:
    """One run's scores on one set: the protocol's summary, and each image's own."""

    summary: Scores
    images: list[dict[str, float]]


@dataclass(frozen=True, slots=True)
class Run:
    """``conditions`` is all that a reader must know to compare it, such as its steps."""

    variant: str
    seed: str
    sets: dict[str, SetScores]
    protocol: Protocol
    conditions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Analysis:
    """
    Attributes:
        reference: The variant that every other is compared with.
        image_names: By set, in the order of each run's scores.
    """

    reference: str
    runs: list[Run]
    image_names: dict[str, list[str]]

    @property
    def protocol(self) -> Protocol:
        """The reference's. Another variant's may differ in its size."""
        return self.runs_of(self.reference)[0].protocol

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

    @property
    def off_size(self) -> list[str]:
        """The variants that are scored at another size than the reference, and so not compared."""
        size_px = self.protocol.square_px
        return [one for one in self.variants if self.runs_of(one)[0].protocol.square_px != size_px]

    def find_best(self, set_name: str, key: str) -> list[str]:
        """Return those that lead, to the digits that are shown. If all would, none does."""
        decimals, sign = count_decimals(key, DECIMALS), -1 if is_lower_better(key) else 1
        means = {
            name: round(sign * mean, decimals)
            for name in self.variants
            if (mean := self.mean_and_sd(name, set_name, key)[0]) is not None
        }
        if self.off_size or len(set(means.values())) < 2 or key == "ods_threshold":
            return []
        return [name for name, mean in means.items() if mean == max(means.values())]

    @cached_property
    def conditions(self) -> dict[str, dict[str, str]]:
        """By variant and topic. Where seeds differ, each is named."""
        stated = [{**run.conditions, "scored at": run.protocol.scoring_size} for run in self.runs]
        topics = dict.fromkeys(topic for own in stated for topic in own)
        return {
            variant: {
                topic: _state_by_seed(
                    {
                        run.seed: own.get(topic, "")
                        for run, own in zip(self.runs, stated, strict=True)
                        if run.variant == variant
                    }
                )
                for topic in topics
            }
            for variant in self.variants
        }

    def describe_conditions(self) -> list[str]:
        """Return a line for each variant with what sets it apart, and one for what all share."""
        shared = {
            topic: text
            for topic, text in self.conditions[self.reference].items()
            if all(own[topic] == text for own in self.conditions.values())
        }
        apart = [
            (variant, {topic: text for topic, text in own.items() if topic not in shared})
            for variant, own in self.conditions.items()
        ]
        lines = [
            " ".join(
                [f"{name}.", *(f"{t.capitalize()}: {text}." for t, text in own.items() if text)]
            )
            for name, own in [*apart, ("All variants", shared)]
            if any(own.values())
        ]
        if self.off_size:
            lines.append(
                "Scores at different sizes cannot be compared, so none is marked best, and "
                f"{self.reference} is not tested against {', '.join(self.off_size)}."
            )
        return lines

    def by_image(self, variant: str, set_name: str, key: str) -> Floats:
        """Return each image's score, averaged over seeds; NaN where the score does not apply."""
        runs = (run.sets[set_name].images for run in self.runs_of(variant))
        return np.asarray(
            np.mean([[image.get(key, np.nan) for image in images] for images in runs], axis=0)
        )

    @cached_property
    def comparisons(self) -> dict[str, dict[str, dict[str, PairedTest]]]:
        """By set, other variant and score. A positive gain favours the reference."""
        others = [
            variant for variant in self.variants if variant not in (self.reference, *self.off_size)
        ]
        return {
            set_name: {other: self._compare(other, set_name) for other in others}
            for set_name in self.image_names
        }

    def _compare(self, other: str, set_name: str) -> dict[str, PairedTest]:
        gains = {}
        for key in self.protocol.compared:
            ours, theirs = (self.by_image(name, set_name, key) for name in (self.reference, other))
            gain = (
                np.round(theirs - ours if is_lower_better(key) else ours - theirs, _GAIN_DECIMALS)
                + 0.0
            )
            if self._applies(key, set_name) and np.isfinite(gain).any():
                gains[key] = gain[np.isfinite(gain)]
        return compare(gains)

    def _applies(self, key: str, set_name: str) -> bool:
        images = self.runs[0].sets[set_name].images
        has_cracks = any("false_alarm_rate" not in image for image in images)
        return has_cracks or split_stage(key)[1] in CRACK_FREE_SCORES


def _state_by_seed(texts: Mapping[str, str]) -> str:
    if len(set(texts.values())) == 1:
        return next(iter(texts.values()))
    return ", ".join(f"{text or 'none'} (seed {seed})" for seed, text in texts.items())

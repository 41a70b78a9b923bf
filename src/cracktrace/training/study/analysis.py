"""A study's runs as means over seeds and as paired comparisons."""

from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np

from cracktrace.core.arrays import Floats
from cracktrace.evaluation.protocols import PROTOCOLS, Protocol, is_falling
from cracktrace.metrics.paired import Comparison, compare
from cracktrace.training.study.plan import Study
from cracktrace.training.study.runner import VALIDATION, Run


@dataclass(frozen=True, slots=True)
class Analysis:
    study: Study
    runs: list[Run]

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.study.shared_recipe.validation.protocol]

    @property
    def variants(self) -> list[str]:
        return [variant.name for variant in self.study.variants]

    @property
    def set_names(self) -> list[str]:
        return list(self.runs[0].sets)

    def score_keys(self, set_name: str) -> list[str]:
        """Return the scores that are defined for at least one run."""
        summaries = [run.sets[set_name].summary for run in self.runs]
        return [key for key in summaries[0] if any(s[key] is not None for s in summaries)]

    def by_seed(self, variant: str, set_name: str, key: str) -> list[float | None]:
        return [run.sets[set_name].summary[key] for run in self.runs if run.variant == variant]

    def mean_and_sd(
        self, variant: str, set_name: str, key: str
    ) -> tuple[float | None, float | None]:
        values = [value for value in self.by_seed(variant, set_name, key) if value is not None]
        if len(values) < len(self.study.seeds):  # A mean of the defined ones would flatter.
            return None, None
        return fmean(values), stdev(values) if len(values) > 1 else None

    def selected(self) -> str:
        """Return the variant that does best on validation. No other set has a say."""
        key = self.study.shared_recipe.validation.score
        return max(self.variants, key=lambda name: self.mean_and_sd(name, VALIDATION, key)[0] or 0)

    def by_image(self, variant: str, set_name: str, key: str) -> Floats:
        """Return each image's score, averaged over seeds; NaN where the score does not apply."""
        runs = (run.sets[set_name].images for run in self.runs if run.variant == variant)
        return np.asarray(
            np.mean([[image.get(key, np.nan) for image in images] for images in runs], axis=0)
        )

    def comparisons(self, other: str, set_name: str) -> dict[str, Comparison]:
        """Compare the reference with another variant. A positive gain favours the reference."""
        gains = {}
        for key in self.protocol.compared:
            gain = self.by_image(self.study.reference, set_name, key) - self.by_image(
                other, set_name, key
            )
            if np.isfinite(gain).any():
                gains[key] = gain[np.isfinite(gain)] * (-1 if is_falling(key) else 1)
        return compare(gains)

"""Paired comparison of two models over the same images, as in CGHN-Net's paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from cracktrace.core.arrays import Floats

_RESAMPLES, _SIGN_FLIPS, _BATCH = 10_000, 100_000, 1_000


@dataclass(frozen=True, slots=True)
class PairedTest:
    """A mean gain with its 95% bootstrap interval and its two-sided sign-flip test."""

    gain: float
    low: float
    high: float
    p: float
    p_holm: float
    win_rate: float

    @property
    def is_significant(self) -> bool:
        return self.p_holm < 0.05 and (self.low > 0 or self.high < 0)


def compare(gains: Mapping[str, Floats]) -> dict[str, PairedTest]:
    """Test each score's gains per image, correcting for the number of scores."""
    p_values = [sign_flip_p(values) for values in gains.values()]
    return {
        name: PairedTest(
            float(values.mean()), *_interval(values), p, p_holm, float((values > 0).mean())
        )
        for (name, values), p, p_holm in zip(
            gains.items(), p_values, adjust_holm(p_values), strict=True
        )
    }


def sign_flip_p(gains: Floats) -> float:
    """Return how often random signs give as large a mean. Few images get every combination."""
    # SciPy's two-sided p doubles one tail; the paper counts absolute means.
    if len(gains) < 2:
        return 1.0
    result = stats.permutation_test(
        (gains,),
        lambda values, axis: np.abs(values.mean(axis=axis)),
        permutation_type="samples",
        alternative="greater",
        n_resamples=_SIGN_FLIPS,
        batch=_BATCH,
        rng=0,
    )
    return float(result.pvalue)


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted]


def _interval(gains: Floats) -> tuple[float, float]:
    if len(gains) < 2:
        return float(gains[0]), float(gains[0])
    result = stats.bootstrap(
        (gains,), np.mean, n_resamples=_RESAMPLES, batch=_BATCH, method="percentile", rng=0
    )
    return float(result.confidence_interval.low), float(result.confidence_interval.high)

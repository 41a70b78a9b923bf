"""Logistic regression on named terms, by Newton's method."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cracktrace.core.arrays import Floats, Mask
from cracktrace.segment.card import BASE
from cracktrace.segment.evidence import Terms

_ROUNDS = 10
# The pull towards the prior is at least as strong as this many rows, which steadies a small fit.
_PRIOR_ROWS = 3
# A refit sees a few like photos, and terms vary by about this much more among all photos. Without
# it, a term that hardly varies in those few takes a weight that overrules the rest elsewhere.
_WIDER_SPREAD = 1.0


class Rows(NamedTuple):
    terms: Terms
    is_true: Mask
    weights: Floats

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        terms = {key: np.concatenate([own.terms[key] for own in parts]) for key in parts[0].terms}
        is_true, weights = (np.concatenate([own[field] for own in parts]) for field in (1, 2))
        return cls(terms, is_true, weights)

    def sample(self, count: int, total_weight: float) -> "Rows":
        """Return at most so many rows, evenly spaced, with this weight in all."""
        own = slice(None, None, -(-len(self.is_true) // count))
        weights = self.weights[own] * total_weight / self.weights[own].sum()
        return Rows({key: one[own] for key, one in self.terms.items()}, self.is_true[own], weights)


def fit_regression(rows: Rows, prior: Mapping[str, float], pull: float) -> dict[str, float]:
    """Return the weights. A ridge penalty on the standardised terms pulls them to the prior's."""
    weights, terms = rows.weights / rows.weights.sum(), np.column_stack(list(rows.terms.values()))
    mean = weights @ terms
    spread = np.sqrt(weights @ (terms - mean) ** 2) + (_WIDER_SPREAD if prior else 0.01)
    design = np.c_[(terms - mean) / spread, np.ones(len(terms))]
    start = np.array([prior.get(name, 0) for name in (*rows.terms, BASE)])
    offset, change = terms @ start[:-1] + start[-1], np.zeros(len(start))
    ridge = pull + _PRIOR_ROWS / len(terms)
    for _ in range(_ROUNDS):
        probability = expit(offset + design @ change)
        gradient = design.T @ (weights * (probability - rows.is_true)) + ridge * change
        hessian = (design.T * (weights * probability * (1 - probability))) @ design
        step = np.linalg.solve(hessian + ridge * np.eye(len(start)), gradient)
        change -= step / max(1, np.abs(step).max())  # Far from the optimum, Newton overshoots.
    slopes = change[:-1] / spread
    fitted = start + np.r_[slopes, change[-1] - slopes @ mean]
    return dict(zip((*rows.terms, BASE), fitted.round(4).tolist(), strict=True))

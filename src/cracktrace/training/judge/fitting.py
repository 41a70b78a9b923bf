"""The judge's four regressions, each fitted on what the ones before it leave."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from cracktrace.core.progress import Progress, silent
from cracktrace.segment.card import Judge
from cracktrace.training.judge.examples import Example
from cracktrace.training.judge.regression import Rows, fit_regression

STAGES: dict[str, Callable[[Example, Judge], Rows | None]] = {
    "point": Example.list_points,
    "gap": Example.list_gaps,
    "crack": Example.list_cracks,
    "reading": Example.list_readings,
}
BLANK = Judge(point={}, gap={}, crack={}, reading={})
# How hard the weights are pulled towards none, and towards those that a model had before.
_PULL, _PULL_TO_EARLIER = 0.006, 0.03
_ROWS_PER_SET = 12_000


def fit_judge(
    examples: Sequence[Example],
    earlier: Judge = BLANK,
    *,
    stages: Collection[str] = STAGES,
    without: Collection[str] = (),
    progress: Progress = silent,
) -> Judge:
    """Fit from nothing, or move an earlier judge only as far as the examples bear out.

    Args:
        without: Terms whose names hold one of these are left out, for an ablation.
    """
    judge, pull = earlier, _PULL_TO_EARLIER if earlier.point else _PULL
    for number, stage in enumerate(stages):
        progress(number, len(stages), f"fitting each {stage}")
        by_set: dict[tuple[str, float], list[Rows]] = defaultdict(list)
        for example in examples:
            rows = STAGES[stage](example, judge) if example.has_candidates else None
            if rows is not None and len(rows.is_true):
                by_set[example.part, example.weight].append(rows)
        if by_set:
            terms, is_true, weights = Rows.join(
                [
                    Rows.join(own).sample(_ROWS_PER_SET, weight)
                    for (_, weight), own in by_set.items()
                ]
            )
            terms = {key: own for key, own in terms.items() if not any(w in key for w in without)}
            fitted = fit_regression(Rows(terms, is_true, weights), getattr(earlier, stage), pull)
            judge = judge.model_copy(update={stage: fitted})
    return judge

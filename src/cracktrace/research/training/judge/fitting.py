"""The judge's four regressions, each fitted on what the ones before it leave."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from cracktrace.core.progress import Progress, silent
from cracktrace.research.training.judge.examples import Example
from cracktrace.research.training.judge.regression import Rows, fit_regression
from cracktrace.segment.card import Judge

STAGES: dict[str, Callable[[Example, Judge], Rows | None]] = {
    "point": Example.list_points,
    "gap": Example.list_gaps,
    "crack": Example.list_cracks,
    "reading": Example.list_readings,
}
BLANK = Judge(point={}, gap={}, crack={}, reading={})
# How hard the weights are pulled towards none, and towards those that a model had before.
_PULL, _PULL_TO_EARLIER = 0.002, 0.03
_ROWS_PER_SET = 12_000


def fit_judge(
    examples: Sequence[Example],
    earlier: Judge = BLANK,
    *,
    stages: Collection[str] = STAGES,
    progress: Progress = silent,
) -> Judge:
    """Fit from nothing, or move an earlier judge only as far as the examples bear out."""
    judge = earlier
    for number, stage in enumerate(stages):
        progress(number, len(stages), f"fitting each {stage}")
        if listed := list_rows(examples, stage, judge):
            judge = judge.model_copy(update={stage: fit_stage(listed, getattr(earlier, stage))})
    return judge


def list_rows(examples: Sequence[Example], stage: str, judge: Judge) -> dict[Example, Rows]:
    listed = {one: STAGES[stage](one, judge) for one in examples if one.has_candidates}
    return {one: rows for one, rows in listed.items() if rows is not None and len(rows.is_true)}


def fit_stage(listed: Mapping[Example, Rows], prior: Mapping[str, float]) -> dict[str, float]:
    by_set: dict[tuple[str, float], list[Rows]] = defaultdict(list)
    for example, rows in listed.items():
        by_set[example.part, example.weight].append(rows)
    sets = [Rows.join(own).sample(_ROWS_PER_SET, weight) for (_, weight), own in by_set.items()]
    return fit_regression(Rows.join(sets), prior, _PULL_TO_EARLIER if prior else _PULL)

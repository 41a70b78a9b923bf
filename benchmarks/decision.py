"""The fitted decision on photos that it was not fitted on, and what each of its parts is worth.

python benchmarks/decision.py DATA [--model FILE] [--ablate]     (needs the train extra)

Each set is scored by a fit without it. The bridges are left out in four folds of whole walls. The
gaps and cracks that the folds are fitted on are listed once, by the fit on everything.
"""

import argparse
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
from model import SUITE
from scipy.special import expit

from cracktrace.research.metrics.counts import Counts, count_centre_lines
from cracktrace.research.metrics.lines import match_lines
from cracktrace.research.training.judge.fitting import BLANK, fit_stage, list_rows
from cracktrace.research.training.judge.plan import load_plan, see_examples
from cracktrace.segment.judging import weigh
from cracktrace.segment.model import load_model

BRIDGES, WALLS, FOLDS = "field/bridges", "research/walls", 4
SCORED = (BRIDGES, WALLS, *(f"research/{name}" for name in SUITE))
TERMS = {
    "the smaller sizes' evidence": ("half", "quarter"),
    "the finer sizes' evidence": ("fine", "denied"),
    "finer lines beside and within": ("beside", "around"),
    "straightness": ("wander", "ruled"),
    "the reaches that do not turn": ("along",),
    "the picture's size": ("picture",),
}
BOUNDS = {
    "closing gaps": {"min_gap": 1},
    "judging whole cracks": {"min_crack": 0},
    "doubtful lines": {"min_doubtful": 1},
}


def assign_folds(examples):
    """A set's enlargements are left out with it."""
    walls = sorted({one.group for one in examples if one.part == BRIDGES})
    return {
        one: walls.index(one.group) % FOLDS
        if one.part == BRIDGES
        else one.part.split("/")[:2][-1].split(",")[0]
        for one in examples
    }


def fit_folds(listed, folds, without=()):
    """Return the judge for each fold that is scored."""

    def fit(stage, fold):
        kept = {
            one: rows._replace(
                terms={k: v for k, v in rows.terms.items() if not any(w in k for w in without)}
            )
            for one, rows in listed[stage].items()
            if folds[one] != fold
        }
        return fit_stage(kept, {})

    scored = {fold for one, fold in folds.items() if one.part in SCORED}
    return {own: BLANK.model_copy(update={s: fit(s, own) for s in listed}) for own in scored}


def score(name, masks):
    """``masks`` yields examples with what was decided in them."""
    matches, lines, alarms = [], defaultdict(Counts), []
    for one, mask in masks:
        if one.part == BRIDGES:
            matches.append(match_lines(mask, one.label))
        elif one.part == WALLS:
            alarms.append(mask.any())
        else:
            lines[one.part] += count_centre_lines(mask, one.label)
    print(
        f"{name:38}{sum((match.counts for match in matches), Counts()).iou:9.3f}"
        f"{sum(match.main_found < 0.5 for match in matches):8}"
        f"{fmean(match.false_cracks for match in matches):7.2f}"
        f"{fmean(match.whole for match in matches):7.2f}"
        f"{fmean(own.iou for own in lines.values()):7.3f}{fmean(alarms):7.1%}",
        flush=True,
    )


def calibrate(listed, folds, judges):
    """Set the probabilities of the bridges' points and cracks against the share that is true."""
    for stage in ("point", "crack"):
        own = {one: rows for one, rows in listed[stage].items() if one.part == BRIDGES}
        weights = (getattr(judges[folds[one]], stage) for one in own)
        said = expit(np.concatenate(list(map(weigh, (r.terms for r in own.values()), weights))))
        is_true, fifth = (
            np.concatenate([rows.is_true for rows in own.values()]),
            (5 * said).astype(int),
        )
        shares = (
            f"{said[fifth == n].mean():.2f}: {is_true[fifth == n].mean():.2f}"
            for n in np.unique(fifth)
        )
        print(f"A {stage}'s probability and the share that is true:", ", ".join(shares))


def main(examples, *, ablate):
    folds, listed, judge = assign_folds(examples), {}, BLANK
    for stage in ("point", "gap", "crack"):
        listed[stage] = list_rows(examples, stage, judge)
        judge = judge.model_copy(update={stage: fit_stage(listed[stage], {})})
    judges, scored = fit_folds(listed, folds), [one for one in examples if one.part in SCORED]

    def run(name, own=judges, bounds=None, change=lambda one: one, context=None):
        with context or nullcontext():
            score(
                name,
                (
                    (one, change(one).decide(own[folds[one]].model_copy(update=bounds)).mask)
                    for one in scored
                ),
            )

    calibrate(listed, folds, judges)
    print(f"{'':38} line IoU  missed  false  whole  suite  walls")
    run("Left out")
    if not ablate:
        return
    for name, words in TERMS.items():
        run(f"Without {name}", fit_folds(listed, folds, words))
    for name, bounds in BOUNDS.items():
        run(f"Without {name}", bounds=bounds)
    run("Without smoothing", context=patch("cracktrace.segment.painting._SMOOTHING_SIDES_PX", ()))
    finest_alone = patch("cracktrace.segment.candidates._choose_between", lambda _, fine, __: fine)
    run("Without lines from smaller sizes", change=replace, context=finest_alone)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--ablate", action="store_true", help="leave out each part in turn")
    given = parser.parse_args()
    segmenter = load_model(given.model).segmenter
    main(list(see_examples(given.data, load_plan("development"), segmenter)), ablate=given.ablate)

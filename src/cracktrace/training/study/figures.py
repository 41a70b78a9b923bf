"""A study's plots: scores by seed, and predictions side by side."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cracktrace.datasets.sample import Sample
from cracktrace.evaluation.scoring import format_score_name
from cracktrace.segment.model import Model
from cracktrace.segment.segmenter import shrink_by
from cracktrace.training.study.analysis import Analysis
from cracktrace.training.study.runner import TEST, VALIDATION

SCORES_PNG, PREDICTIONS_PNG = "scores.png", "predictions.png"
_EXAMPLES, _EXAMPLE_PX = 5, 600
# Background, spurious, missed, hit.
_ERROR_COLOURS = np.array([(0, 0, 0), (255, 120, 40), (60, 150, 255), (255, 255, 255)], np.uint8)


def write_figures(analysis: Analysis, sets: dict[str, list[Sample]], out: Path) -> None:
    with matplotlib.rc_context({"text.parse_math": False}):  # Names are text, dollar signs too.
        _scores(analysis).savefig(out / SCORES_PNG, dpi=120)
        set_name = TEST if TEST in sets else VALIDATION
        _predictions(analysis, set_name, sets[set_name]).savefig(out / PREDICTIONS_PNG, dpi=110)


def _scores(analysis: Analysis) -> Figure:
    wanted = (analysis.study.shared_recipe.validation.score, "false_alarm_rate")
    panels = [
        (name, key)
        for name in analysis.set_names
        for key in wanted
        if key in analysis.score_keys(name)
    ]
    figure = Figure(
        figsize=(2 + 3 * len(panels), 1.3 + 0.4 * len(analysis.variants)), layout="constrained"
    )
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (name, key) in zip(all_axes, panels, strict=True):
        for row, variant in enumerate(analysis.variants):
            values = np.array(analysis.by_seed(variant, name, key), float)
            axes.plot(values, np.full(len(values), row), "o", color="C0", alpha=0.5)
            axes.plot(values.mean(), row, "|", color="black", markersize=18)
        axes.set(title=name, xlabel=format_score_name(key))
        axes.locator_params(axis="x", nbins=4)
    all_axes[0].set_yticks(range(len(analysis.variants)), analysis.variants)
    all_axes[0].set_ylim(len(analysis.variants) - 0.5, -0.5)
    figure.supxlabel(
        f"One dot per seed; bars are means. Protocol: {analysis.protocol.name}.", size="small"
    )
    return figure


def _predictions(analysis: Analysis, set_name: str, samples: list[Sample]) -> Figure:
    """Show images from hardest to easiest over all variants, so that none is picked to please."""
    key = analysis.protocol.compared[0]
    ease = np.mean([analysis.by_image(name, set_name, key) for name in analysis.variants], axis=0)
    ranked = np.argsort(ease)[: max(1, np.isfinite(ease).sum())]
    chosen = ranked[np.linspace(0, len(ranked) - 1, min(_EXAMPLES, len(ranked)), dtype=int)]
    examples = [samples[index].load() for index in chosen]
    columns = [
        ("Photo", [rgb for rgb, _ in examples]),
        ("Label", [_ERROR_COLOURS[3 * label] for _, label in examples]),
    ]
    for run in analysis.runs:
        if run.seed == analysis.study.seeds[0]:
            segmenter = Model(run.model).segmenter
            errors = [_ERROR_COLOURS[segmenter.mask(rgb) + 2 * label] for rgb, label in examples]
            columns.append((run.variant, errors))

    figure = Figure(figsize=(2.4 * len(columns), 0.7 + 1.9 * len(chosen)), layout="constrained")
    grid = figure.subplots(len(chosen), len(columns), squeeze=False)
    for column, (title, pictures) in zip(grid.T, columns, strict=True):
        column[0].set_title(title, size="medium")
        for axes, picture in zip(column, pictures, strict=True):
            axes.imshow(shrink_by(picture, max(1, max(picture.shape) / _EXAMPLE_PX)))
            axes.set_axis_off()
    figure.supxlabel(
        f"{set_name.capitalize()} images, hardest first; full-size masks of the first seed. "
        "White: right. Orange: spurious. Blue: missed.",
        size="small",
    )
    return figure

"""A study's plots: scores by seed, and sheets of example images."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cracktrace.research.datasets.sample import DatasetSample
from cracktrace.research.evaluation.analysis import Analysis
from cracktrace.research.evaluation.scoring import format_score_name
from cracktrace.research.training.data.split import TrainingData
from cracktrace.research.training.picture_grids import (
    SUFFIXES,
    PictureGrid,
    figure_style,
    plot_grid,
    save_figure,
)
from cracktrace.research.training.study import method_figures
from cracktrace.research.training.study.examples import Examples, FigureChoice
from cracktrace.research.training.study.plan import Study

_TITLES = {
    "scores": "Scores by seed",
    "predictions": "Predictions",
    "false-alarms": "False alarms",
    "crack-free": "Crack-free images",
    "annotation": "Annotation",
    "augmentation": "Augmentation",
    "hard-negatives": "Selection of hard negatives",
}


def write_figures(
    study: Study,
    analysis: Analysis,
    data: TrainingData,
    sets: dict[str, list[DatasetSample]],
    choice: FigureChoice,
    out: Path,
) -> dict[str, str]:
    """Return the names of the PNG files that were written, by title."""
    for name, suffix in product(_TITLES, SUFFIXES):
        (out / name).with_suffix(suffix).unlink(missing_ok=True)
    written = ["scores"]
    with figure_style():
        save_figure(_plot_scores(analysis, study.shared_recipe.validation.score), out / "scores")
        for name, grid in _make_grids(Examples(study, analysis, sets, choice, out), data):
            if grid.rows:
                save_figure(plot_grid(grid), out / name)
                written.append(name)
    return {_TITLES[name]: f"{name}.png" for name in written}


def _make_grids(examples: Examples, data: TrainingData) -> Iterator[tuple[str, PictureGrid]]:
    yield "predictions", examples.show_predictions()
    yield "false-alarms", examples.show_false_alarms()
    yield "crack-free", examples.show_crack_free()
    longest = max(data.training, key=lambda one: data.audit.statistics[one].outline_px)
    sample, variants = (
        (*examples.list_chosen(with_cracks=True), longest)[0],
        examples.study.variants,
    )
    if examples.analysis.protocol.red_strokes:
        yield "annotation", method_figures.show_annotation(sample)
    if augmented := [one for one in variants if one.recipe.input.augmentation == "cghn-net"]:
        yield "augmentation", method_figures.show_augmentation(sample, augmented[0].recipe.input)
    if mining := [one for one in variants if one.recipe.loss.mining == "hnbs"]:
        run = (mining[0], examples.choice.seed, examples.out)
        yield "hard-negatives", method_figures.show_hard_negatives(sample, *run)


def _plot_scores(analysis: Analysis, score: str) -> Figure:
    wanted = (score, "false_alarm_rate")
    panels = [
        (name, key)
        for name in analysis.image_names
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
